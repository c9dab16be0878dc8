//! Work that is recorded once and replayed at the cost of one launch.

use std::{fmt, ops::Range, sync::Arc};

use parking_lot::Mutex;

use crate::{
    Device, Error, Result, Stream,
    backend::{Command, RawGraph},
    ordering::{Allocation, Touch, hull},
};

/// Launches, copies, fills and primitives, ready to replay.
///
/// A graph keeps its buffers alive, and each replay is ordered with their other uses like any other
/// work. Arguments passed by value are those of the recording.
///
/// ```
/// use warpkit::{Device, Grid, lessons::vector_add::vector_add};
///
/// let stream = Device::simulator().stream()?;
/// let (mut items, mut doubled) = (stream.upload(&[1.0, 2.0])?, stream.zeros(2)?);
/// let (double, ()) = stream.record(|stream| {
///     stream.launch(vector_add, Grid::covering(2), (&items, &items, &mut doubled))?;
///     stream.copy(&doubled, &mut items)
/// })?;
/// for _ in 0..3 {
///     stream.replay(&double)?;
/// }
/// assert_eq!(stream.download(&items)?, [8.0, 16.0]);
/// # Ok::<(), warpkit::Error>(())
/// ```
pub struct Graph {
    device: Device,
    /// The driver does not let two threads launch one graph at once.
    raw: Mutex<RawGraph>,
    held: Vec<Held>,
}

/// A [`Touch`] that keeps its allocation alive.
struct Held {
    allocation: Arc<Allocation>,
    bytes: Range<usize>,
    writes: bool,
}

#[derive(Default)]
pub(crate) struct Recording {
    commands: Vec<Command<'static>>,
    held: Vec<Held>,
}

impl Recording {
    pub fn add(&mut self, device: &Device, touches: &[Touch], command: &Command) -> Result<()> {
        if touches.iter().any(|touch| touch.allocation.device != *device) {
            return Err(Error::WrongDevice("buffer"));
        }
        for Touch { allocation, bytes, writes } in touches.iter().cloned() {
            let alike = |held: &&mut Held| {
                Arc::ptr_eq(&held.allocation, allocation) && held.writes == writes
            };
            match self.held.iter_mut().find(alike) {
                Some(held) => held.bytes = hull(&held.bytes, &bytes),
                None => self.held.push(Held { allocation: allocation.clone(), bytes, writes }),
            }
        }
        self.commands.push(command.to_kept());
        Ok(())
    }
}

impl Stream {
    /// Records what `work` queues on the stream that it is given, and runs none of it.
    ///
    /// Also returns what `work` returns, typically buffers that each replay fills. `work` cannot
    /// upload, download or wait; copy to and from [`Pinned`](crate::Pinned) memory instead.
    pub fn record<R>(&self, work: impl FnOnce(&Stream) -> Result<R>) -> Result<(Graph, R)> {
        let recorder =
            Stream::on(self.live("record another graph")?.clone(), Some(Recording::default()));
        let result = work(&recorder)?;
        let recording =
            recorder.recording.as_ref().map(|recording| std::mem::take(&mut *recording.lock()));
        let (Recording { commands, held }, device) = (recording.unwrap_or_default(), self.device());
        let raw = Mutex::new(device.backend().create_graph(&commands)?);
        Ok((Graph { device: device.clone(), raw, held }, result))
    }

    /// Queues all of the graph's work. Any stream of its device can replay it.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        if graph.device != *self.device() {
            return Err(Error::WrongDevice("graph"));
        }
        let queue = self.live("replay another graph")?;
        let touches = graph.held.iter().map(|held| Touch {
            allocation: &held.allocation,
            bytes: held.bytes.clone(),
            writes: held.writes,
        });
        queue.ordered(&mut touches.collect::<Vec<_>>(), || {
            let raw = graph.raw.lock();
            // SAFETY: the graph holds all the memory of its commands, and it is locked.
            unsafe { graph.device.backend().launch_graph(queue.raw, *raw) }
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.device.backend().destroy_graph(*self.raw.get_mut());
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Graph").field(&self.device).finish()
    }
}
