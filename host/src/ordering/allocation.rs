//! A block of memory: who it came from, and freeing it after its last use.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use parking_lot::{Mutex, MutexGuard};

use super::{Keeper, Queue, Use, Uses};
use crate::{Device, Error, Result};

/// Who frees an allocation.
enum Owner {
    Pool,
    Pinned,
    Foreign {
        _keeper: Keeper,
    },
    /// There are no bytes.
    Nobody,
}

/// Device or pinned memory. Dropping it frees it after its last use.
pub struct Allocation {
    pub device: Device,
    pub address: usize,
    pub bytes: usize,
    owner: Owner,
    uses: Mutex<Uses>,
}

impl Allocation {
    fn unused(device: &Device, address: usize, bytes: usize, owner: Owner) -> Self {
        Self { device: device.clone(), address, bytes, owner, uses: Mutex::default() }
    }

    /// `asked` bytes of device memory. Allocating counts as a write, since the pool may hand out memory
    /// that earlier work on the queue is still using.
    pub fn on_device(queue: &Arc<Queue>, asked: u128) -> Result<Arc<Self>> {
        let (device, backend) = (&queue.device, queue.device.backend());
        let bytes = usize::try_from(asked).unwrap_or(usize::MAX);
        if bytes == 0 {
            return Ok(Self::empty(device));
        }
        let fits = bytes <= device.properties().memory_bytes;
        let Some(address) = fits.then(|| backend.allocate(queue.raw, bytes)).transpose()?.flatten()
        else {
            return Err(Error::OutOfMemory { asked, free: backend.free_memory()? });
        };
        device.counters().buffer_bytes.fetch_add(bytes, Relaxed);
        Ok(Self::written_on(queue, address, bytes, Owner::Pool))
    }

    /// Another library's device memory, which earlier work on the queue may be writing.
    pub fn foreign(queue: &Arc<Queue>, address: usize, bytes: usize, keeper: Keeper) -> Arc<Self> {
        Self::written_on(queue, address, bytes, Owner::Foreign { _keeper: keeper })
    }

    fn written_on(queue: &Arc<Queue>, address: usize, bytes: usize, owner: Owner) -> Arc<Self> {
        let mut allocation = Self::unused(&queue.device, address, bytes, owner);
        let (queue, end) = (queue.clone(), queue.mark_if_shared());
        allocation.uses.get_mut().queued.push(Use { queue, bytes: 0..bytes, writes: true, end });
        Arc::new(allocation)
    }

    /// `asked` bytes of page-locked host memory with unspecified contents.
    pub fn pinned(device: &Device, asked: u128) -> Result<Arc<Self>> {
        let refusal = Error::OutOfPinnedMemory { asked };
        let Ok(bytes) = isize::try_from(asked).map(isize::cast_unsigned) else {
            return Err(refusal);
        };
        if bytes == 0 {
            return Ok(Self::empty(device));
        }
        let address = device.backend().allocate_pinned(bytes)?.ok_or(refusal)?;
        Ok(Arc::new(Self::unused(device, address, bytes, Owner::Pinned)))
    }

    /// Its address is not null and is aligned like any other, as a Rust slice requires.
    fn empty(device: &Device) -> Arc<Self> {
        Arc::new(Self::unused(device, 256, 0, Owner::Nobody))
    }

    pub fn uses(&self) -> MutexGuard<'_, Uses> {
        self.uses.lock()
    }

    /// If it cannot be ordered, the context is lost, and the memory with it.
    fn free(&mut self) -> Result<()> {
        let (uses, backend) = (self.uses.get_mut(), self.device.backend());
        match self.owner {
            Owner::Nobody => {}
            Owner::Foreign { .. } => uses.wait_on_host(&self.device, true)?,
            Owner::Pinned => {
                uses.wait_on_host(&self.device, true)?;
                // SAFETY: every use has ended.
                unsafe { backend.free_pinned(self.address) };
            }
            Owner::Pool => {
                self.device.counters().buffer_bytes.fetch_sub(self.bytes, Relaxed);
                let last = uses.queued.pop().expect("the latest use is always kept").queue;
                uses.wait_on(&last, &(0..self.bytes), true)?;
                // SAFETY: `last` now waits for every use on other queues.
                unsafe { backend.free(last.raw, self.address, self.bytes) };
            }
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let _ = self.free();
    }
}
