//! Memory that knows who used it last, and so orders the streams that share it.
//!
//! An allocation lists its uses that may still be running. New work waits for those on other
//! streams that overlap it, unless both only read.

mod allocation;

use std::{ops::Range, sync::Arc};

use smallvec::SmallVec;

pub use self::allocation::Allocation;
use crate::{
    Device, Error, Result,
    backend::{RawEvent, RawStream},
};

/// Past this many uses, an allocation merges them and drops those that have ended.
const MAX_USES: usize = 16;

/// Keeps something of another library's alive until it is dropped.
pub type Keeper = Box<dyn Send + Sync>;

/// A backend's stream, alive for as long as anything may have to wait for it.
pub struct Queue {
    pub device: Device,
    pub raw: RawStream,
    /// Set if another library made the stream.
    keeper: Option<Keeper>,
}

/// A backend's event.
pub struct Marker {
    pub device: Device,
    pub raw: RawEvent,
}

impl Queue {
    pub fn new(device: &Device) -> Result<Arc<Self>> {
        let raw = device.backend().create_stream()?;
        Ok(Arc::new(Self { raw, device: device.clone(), keeper: None }))
    }

    pub fn foreign(device: &Device, raw: RawStream, keeper: Keeper) -> Arc<Self> {
        Arc::new(Self { raw, device: device.clone(), keeper: Some(keeper) })
    }

    pub fn mark(&self, timed: bool) -> Result<Marker> {
        Ok(Marker {
            raw: self.device.backend().record_event(self.raw, timed)?,
            device: self.device.clone(),
        })
    }

    /// Calls `enqueue` once this queue waits for every earlier use that conflicts with `touches`.
    ///
    /// The allocations stay locked meanwhile, because a graph uses its buffers with no borrow that
    /// would keep other threads away.
    pub fn ordered<T>(
        self: &Arc<Self>,
        touches: &mut [Touch],
        enqueue: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if touches.iter().any(|touch| touch.allocation.device != self.device) {
            return Err(Error::WrongDevice("buffer"));
        }
        // Locking in the order of addresses cannot deadlock.
        touches.sort_unstable_by_key(|touch| Arc::as_ptr(touch.allocation));
        let mut locked = SmallVec::<[_; 8]>::new();
        for group in touches.chunk_by(|a, b| Arc::ptr_eq(a.allocation, b.allocation)) {
            let mut uses = group[0].allocation.uses();
            group.iter().try_for_each(|touch| uses.wait_on(self, &touch.bytes, touch.writes))?;
            locked.push((uses, group));
        }
        // Even a failed call may have queued some of its work.
        let result = enqueue();
        let end = self.mark_if_shared();
        while let Some((mut uses, group)) = locked.pop() {
            for Touch { bytes, writes, .. } in group.iter().cloned() {
                if end.is_some() || !uses.widen(self, &bytes, writes) {
                    uses.add(Use { queue: self.clone(), bytes, writes, end: end.clone() });
                }
            }
        }
        result
    }

    /// With several streams, an event right after the work spares a later waiter from also waiting
    /// for what followed it. Without one, a waiter records it late, which is slower but as right.
    #[inline]
    fn mark_if_shared(&self) -> Option<Arc<Marker>> {
        if self.device.has_one_stream() { None } else { self.mark(false).ok().map(Arc::new) }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        match self.keeper {
            None => self.device.backend().destroy_stream(self.raw),
            Some(_) => self.device.backend().forget_stream(self.raw),
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        self.device.backend().destroy_event(self.raw);
    }
}

/// The bytes of an allocation that some work reads or writes.
#[derive(Clone)]
pub struct Touch<'a> {
    pub allocation: &'a Arc<Allocation>,
    pub bytes: Range<usize>,
    pub writes: bool,
}

struct Use {
    queue: Arc<Queue>,
    bytes: Range<usize>,
    writes: bool,
    /// An event at or after the end of the use.
    end: Option<Arc<Marker>>,
}

impl Use {
    fn conflicts(&self, bytes: &Range<usize>, writes: bool) -> bool {
        (writes || self.writes) && self.bytes.start < bytes.end && bytes.start < self.bytes.end
    }

    fn end(&mut self) -> Result<RawEvent> {
        match &self.end {
            Some(end) => Ok(end.raw),
            None => Ok(self.end.insert(Arc::new(self.queue.mark(false)?)).raw),
        }
    }

    fn has_ended(&self) -> bool {
        let backend = self.queue.device.backend();
        let ended = match &self.end {
            Some(end) => backend.event_is_done(end.raw),
            None => backend.stream_is_idle(self.queue.raw),
        };
        ended.unwrap_or(false)
    }
}

/// The uses of one allocation, oldest first.
#[derive(Default)]
pub struct Uses {
    queued: SmallVec<[Use; 2]>,
    /// Borrows of pinned memory by the host.
    pub host_readers: usize,
    pub host_writes: bool,
}

impl Uses {
    fn wait_on(&mut self, queue: &Arc<Queue>, bytes: &Range<usize>, writes: bool) -> Result<()> {
        if self.host_writes || (writes && self.host_readers > 0) {
            return Err(Error::PinnedInUse);
        }
        self.queued
            .iter_mut()
            .filter(|earlier| {
                !Arc::ptr_eq(&earlier.queue, queue) && earlier.conflicts(bytes, writes)
            })
            .try_for_each(|earlier| queue.device.backend().wait_event(queue.raw, earlier.end()?))
    }

    /// Blocks until the host may read all of the allocation, or write it.
    pub fn wait_on_host(&mut self, device: &Device, writes: bool) -> Result<()> {
        for earlier in self.queued.iter_mut().filter(|earlier| writes || earlier.writes) {
            device.backend().synchronize_event(earlier.end()?)?;
        }
        self.queued.retain(|earlier| !writes && !earlier.writes);
        Ok(())
    }

    /// Counts new work into a like use that has no end yet, if no other queue has a use. That is
    /// all that a program on one stream ever needs.
    fn widen(&mut self, queue: &Arc<Queue>, bytes: &Range<usize>, writes: bool) -> bool {
        let alone = self.queued.iter().all(|old| Arc::ptr_eq(&old.queue, queue));
        let open = |old: &&mut Use| alone && old.end.is_none() && old.writes == writes;
        self.queued.iter_mut().find(open).map(|old| old.bytes = hull(&old.bytes, bytes)).is_some()
    }

    fn add(&mut self, new: Use) {
        // Whoever would wait for a replaced use waits for the new one, which comes after it.
        self.queued.retain(|old| {
            let covered = new.bytes.start <= old.bytes.start && old.bytes.end <= new.bytes.end;
            !(covered && (new.writes || (!old.writes && Arc::ptr_eq(&old.queue, &new.queue))))
        });
        if self.queued.len() >= MAX_USES {
            self.shorten();
        }
        self.queued.push(new);
    }

    /// Leaves one read and one write for each stream, which can only make later work wait more.
    #[cold]
    fn shorten(&mut self) {
        for later in std::mem::take(&mut self.queued) {
            let alike = |old: &&mut Use| {
                Arc::ptr_eq(&old.queue, &later.queue) && old.writes == later.writes
            };
            match self.queued.iter_mut().find(alike) {
                Some(old) => *old = Use { bytes: hull(&old.bytes, &later.bytes), ..later },
                None => self.queued.push(later),
            }
        }
        if self.queued.len() > MAX_USES / 2 {
            self.queued.retain(|old| !old.has_ended());
        }
    }
}

pub fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}
