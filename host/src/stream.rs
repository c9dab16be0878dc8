//! A queue of work for a device.

use std::{
    fmt,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use bytemuck::Pod;
use parking_lot::Mutex;

use crate::{
    Buffer, Device, Error, Result, SliceMut,
    backend::Command,
    graph::Recording,
    ordering::{Allocation, Queue, Touch},
    scalar::RecentScalars,
};

/// Scratch grows by whole steps, so all of it can be cast to any number type.
const STATE_STEP: usize = 4096;

/// The kinds of scratch that a stream keeps from one call to the next.
pub(crate) enum State {
    Histogram,
    LookBack,
    Reduce,
    RowReduce,
    SegmentedReduce,
    Sort,
    // Being last, this one gives their number.
    Sweep,
}

/// A queue of work. Its calls return at once and run in order; different streams run at the same
/// time, except where they share a buffer that one of them writes.
///
/// ```
/// let device = warpkit::Device::simulator();
/// let (first, second) = (device.stream()?, device.stream()?);
/// let mut items = first.zeros::<u32>(3)?;
/// first.fill(&mut items, 7)?;
/// assert_eq!(second.download(&items)?, [7, 7, 7]); // waits for the fill
/// # Ok::<(), warpkit::Error>(())
/// ```
pub struct Stream {
    pub(crate) queue: Arc<Queue>,
    /// Where work goes instead of the queue, on the stream that [`Stream::record`] lends out.
    pub(crate) recording: Option<Mutex<Recording>>,
    states: [Mutex<Option<Buffer<u8>>>; State::Sweep as usize + 1],
    pub(crate) scalars: RecentScalars,
}

impl Device {
    /// A new stream.
    pub fn stream(&self) -> Result<Stream> {
        Ok(Stream::on(Queue::new(self)?, None))
    }
}

impl Stream {
    pub(crate) fn on(queue: Arc<Queue>, recording: Option<Recording>) -> Self {
        queue.device.counters().streams.fetch_add(recording.is_none().into(), Relaxed);
        let recording = recording.map(Mutex::new);
        Self { queue, recording, states: Default::default(), scalars: Default::default() }
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.queue.device
    }

    /// Waits for all of its work, and returns the failure of any of it.
    pub fn synchronize(&self) -> Result<()> {
        self.device().backend().synchronize_stream(self.live("wait for a stream")?.raw)?;
        self.device().complaints().check()
    }

    /// Whether all of its work has ended.
    pub fn is_idle(&self) -> Result<bool> {
        self.device().backend().stream_is_idle(self.live("query a stream")?.raw)
    }

    /// A buffer of `len` items whose bytes are all zero.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, T::zeroed())
    }

    /// A buffer of `len` copies of `value`.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(len)?;
        self.fill(&mut buffer, value)?;
        Ok(buffer)
    }

    /// A buffer of `len` items with whatever the memory held, for output that is written in full.
    /// The simulator reports a kernel that reads an item before anything wrote it.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(
            Allocation::on_device(&self.queue, len as u128 * size_of::<T>() as u128)?,
            len,
        ))
    }

    /// The queue, for an `action` that cannot be part of a graph.
    pub(crate) fn live(&self, action: &'static str) -> Result<&Arc<Queue>> {
        if self.recording.is_some() { Err(Error::Recording(action)) } else { Ok(&self.queue) }
    }

    /// Queues `command`, or records it.
    ///
    /// # Safety
    ///
    /// `touches` covers all the memory that the command uses.
    pub(crate) unsafe fn submit(&self, touches: &mut [Touch], command: &Command) -> Result<()> {
        match &self.recording {
            Some(recording) => recording.lock().add(self.device(), touches, command),
            // SAFETY: the caller's promise.
            None => unsafe { self.submit_now(touches, command) },
        }
    }

    /// # Safety
    ///
    /// As for [`submit`](Self::submit).
    unsafe fn submit_now(&self, touches: &mut [Touch], command: &Command) -> Result<()> {
        let (backend, raw) = (self.device().backend(), self.queue.raw);
        // SAFETY: `ordered` keeps conflicting work and frees away from the memory that it touches.
        self.queue.ordered(touches, || unsafe { backend.enqueue(raw, command) })
    }

    /// Lends `work` the first `len` items of the scratch that this stream keeps for a `kind` of work.
    ///
    /// The scratch holds what the last call's kernels left in it. It is all zeros on the first call,
    /// after it has grown and after a call has failed. Kernels that leave their counters as they
    /// found them therefore need no launch to clear them, and can be replayed from a graph.
    pub(crate) fn with_state<T: Pod, R>(
        &self,
        kind: State,
        len: usize,
        work: impl FnOnce(SliceMut<T>) -> Result<R>,
    ) -> Result<R> {
        let bytes = len * size_of::<T>();
        self.with_whole_state(kind, bytes, |state| work(state.into_slice(..bytes).cast()))
    }

    /// [`with_state`](Self::with_state), lending all of the scratch: `bytes` or more.
    pub(crate) fn with_whole_state<R>(
        &self,
        kind: State,
        bytes: usize,
        work: impl FnOnce(SliceMut<u8>) -> Result<R>,
    ) -> Result<R> {
        let mut slot = self.states[kind as usize].lock();
        let kept = slot.take().filter(|state| state.len() >= bytes);
        let mut state = kept.map_or_else(|| self.new_state(bytes), Ok)?;
        let result = work(state.slice_mut(..))?;
        *slot = Some(state);
        Ok(result)
    }

    /// Zeroed now even while recording, so that a replay has nothing to clear.
    fn new_state(&self, bytes: usize) -> Result<Buffer<u8>> {
        let mut state =
            self.allocate((bytes + bytes / 8).next_multiple_of(STATE_STEP).max(STATE_STEP))?;
        let (bytes, all) = (state.len(), SliceMut::from(&mut state));
        let zero = Command::Fill { to: all.address(), bytes, pattern: (&[0]).into() };
        // SAFETY: the command fills just this slice.
        unsafe { self.submit_now(&mut [all.touch()], &zero) }?;
        Ok(state)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.device().counters().streams.fetch_sub(self.recording.is_none().into(), Relaxed);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(self.device()).finish()
    }
}
