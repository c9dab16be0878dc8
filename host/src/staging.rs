//! Moves ordinary host memory over the link in pieces, through reused pinned memory.
//!
//! A lane has two pinned halves, and the host copies one while the device copies the other. One core
//! is far slower than the link, so a [`Crew`] does the host's copies. Only the calling thread talks
//! to the driver, whose locks are slow when many threads want them.

use parking_lot::Mutex;

use crate::{
    Result,
    backend::{Backend, Command},
    crew::{Crew, Reader},
    ordering::{Marker, Queue},
};

/// Below this, the driver's calls for a piece take longer than overlapping it saves.
const SMALLEST_PIECE: usize = 512 << 10;
const LARGEST_PIECE: usize = 8 << 20;
/// Enough to pay for waking a thread.
const BYTES_PER_THREAD: usize = 256 << 10;
/// The driver sends an upload this small inside its command, which is faster than any copy.
const INLINE_UPLOAD: usize = 16 << 10;
/// The most pinned memory that a device keeps between transfers.
const KEPT_BYTES: usize = 96 << 20;

struct Lane {
    address: usize,
    half_bytes: usize,
}

/// A device's idle lanes, the least recently used first.
#[derive(Default)]
pub struct Lanes(Mutex<Vec<Lane>>);

impl Lanes {
    /// `None` if the system will pin no more.
    fn take(&self, backend: &dyn Backend, half_bytes: usize) -> Result<Option<Lane>> {
        let mut idle = self.0.lock();
        if let Some(fits) = idle.iter().rposition(|lane| lane.half_bytes >= half_bytes) {
            return Ok(Some(idle.remove(fits)));
        }
        drop(idle);
        Ok(backend.allocate_pinned(2 * half_bytes)?.map(|address| Lane { address, half_bytes }))
    }

    /// # Safety
    ///
    /// No copy is using the lane.
    unsafe fn put_back(&self, backend: &dyn Backend, lane: Lane) {
        self.0.lock().push(lane);
        self.shrink(backend, KEPT_BYTES);
    }

    /// Frees idle lanes until they hold at most `bytes`.
    pub fn shrink(&self, backend: &dyn Backend, bytes: usize) {
        let excess = || {
            let mut idle = self.0.lock();
            let held: usize = idle.iter().map(|lane| 2 * lane.half_bytes).sum();
            (held > bytes).then(|| idle.remove(0))
        };
        // SAFETY: an idle lane is not in use.
        std::iter::from_fn(excess).for_each(|lane| unsafe { backend.free_pinned(lane.address) });
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Upload,
    Download,
}

/// A copy between `bytes` bytes of host memory and as many on the device.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub direction: Direction,
    pub host: usize,
    pub device: usize,
    pub bytes: usize,
}

/// A piece that the device is copying to or from `half`.
struct InFlight {
    piece: Transfer,
    half: usize,
    /// The last piece needs no event, since the queue's end is its end.
    end: Option<Marker>,
}

impl Transfer {
    /// Does the copy after the queue's earlier work, and waits for it.
    ///
    /// # Safety
    ///
    /// Both sides are valid, and nothing else writes them or reads the destination meanwhile.
    pub unsafe fn run(self, queue: &Queue, most_threads: usize) -> Result<()> {
        let (backend, lanes) = (queue.device.backend(), queue.device.lanes());
        let piece_bytes = (self.bytes / 8).next_power_of_two().clamp(SMALLEST_PIECE, LARGEST_PIECE);
        let inline = self.direction == Direction::Upload && self.bytes <= INLINE_UPLOAD;
        let Some(lane) = (if inline { None } else { lanes.take(backend, piece_bytes)? }) else {
            // SAFETY: the caller's promise, which lasts past the wait.
            unsafe { self.enqueue(queue, self.host) }?;
            return backend.synchronize_stream(queue.raw);
        };
        let threads = (self.bytes / BYTES_PER_THREAD).clamp(1, most_threads);
        let halves = [lane.address, lane.address + piece_bytes];
        // SAFETY: the caller's promise, and the halves are ours.
        let result = unsafe { self.run_in_pieces(queue, halves, piece_bytes, threads) };
        if result.is_err() {
            let _ = backend.synchronize_stream(queue.raw);
        }
        // SAFETY: the copies have ended, or the context has.
        unsafe { lanes.put_back(backend, lane) };
        result
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run), and the same goes for `piece_bytes` at each of `halves`.
    unsafe fn run_in_pieces(
        self,
        queue: &Queue,
        halves: [usize; 2],
        piece_bytes: usize,
        threads: usize,
    ) -> Result<()> {
        let backend = queue.device.backend();
        if threads > 1 {
            // The crew would spin for as long as earlier kernels run.
            backend.synchronize_stream(queue.raw)?;
        }
        let reader =
            if self.direction == Direction::Upload { Reader::Device } else { Reader::Host };
        let mut crew = Crew::new(threads, reader);
        let mut earlier: Option<InFlight> = None;
        for (index, start) in (0..self.bytes).step_by(piece_bytes).enumerate() {
            let (half, bytes) = (halves[index % 2], piece_bytes.min(self.bytes - start));
            let piece =
                Self { host: self.host + start, device: self.device + start, bytes, ..self };
            // SAFETY: the piece is part of the whole, and the half's last piece is finished.
            unsafe {
                if self.direction == Direction::Upload {
                    crew.copy(piece.host, half, bytes);
                }
                piece.enqueue(queue, half)?;
                let end = (start + bytes < self.bytes).then(|| queue.mark(false)).transpose()?;
                if let Some(earlier) = earlier.replace(InFlight { piece, half, end }) {
                    earlier.finish(queue, &mut crew)?;
                }
            }
        }
        // SAFETY: as above.
        earlier.map_or(Ok(()), |last| unsafe { last.finish(queue, &mut crew) })
    }

    /// Queues the copy between the device's side and `host`.
    ///
    /// # Safety
    ///
    /// Both stay valid and clear of conflicting work until it has run.
    unsafe fn enqueue(self, queue: &Queue, host: usize) -> Result<()> {
        let Self { device, bytes, .. } = self;
        let command = match self.direction {
            Direction::Upload => Command::Upload { to: device, from: host, bytes },
            Direction::Download => Command::Copy { to: host, from: device, bytes },
        };
        // SAFETY: the caller's promise.
        unsafe { queue.device.backend().enqueue(queue.raw, &command) }
    }
}

impl InFlight {
    /// # Safety
    ///
    /// The piece's host memory and its half are still the caller's.
    unsafe fn finish(self, queue: &Queue, crew: &mut Crew) -> Result<()> {
        match &self.end {
            Some(end) => queue.device.backend().synchronize_event(end.raw)?,
            None => queue.device.backend().synchronize_stream(queue.raw)?,
        }
        if self.piece.direction == Direction::Download {
            // SAFETY: the caller's promise, and the device has filled the half.
            unsafe { crew.copy(self.half, self.piece.host, self.piece.bytes) };
        }
        Ok(())
    }
}
