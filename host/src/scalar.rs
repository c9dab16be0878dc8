//! A single value on the device.

use std::{ops::Deref, sync::Arc};

use bytemuck::Pod;
use parking_lot::Mutex;

use crate::{Buffer, Result, Stream, ordering::Allocation};

/// A result that stays on the device until [`Stream::read`] asks for it, so that calls chain with
/// no round trip. `&*scalar` is a buffer of one item, to pass to a kernel.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let total = stream.sum(&stream.upload(&[1.5f32, 2.0])?)?;
/// assert_eq!(stream.read(&total)?, 3.5);
/// # Ok::<(), warpkit::Error>(())
/// ```
#[derive(Debug)]
pub struct Scalar<T>(pub(crate) Buffer<T>);

impl<T> Deref for Scalar<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

/// A stream's latest results. A loop has dropped one of them by its next call, and taking that again
/// spares a small call a tenth of its time.
#[derive(Default)]
pub(crate) struct RecentScalars(Mutex<[Option<Arc<Allocation>>; 2]>);

impl Stream {
    /// Room for a result.
    pub(crate) fn scalar<T: Pod>(&self) -> Result<Scalar<T>> {
        // Another stream may still be reading an old result, and the new one should not wait for that.
        if !self.device().has_one_stream() {
            return self.allocate(1).map(Scalar);
        }
        let mut recent = self.scalars.0.lock();
        let is_free =
            |old: &&Arc<Allocation>| Arc::strong_count(old) == 1 && old.bytes == size_of::<T>();
        if let Some(free) = recent.iter().flatten().find(is_free) {
            return Ok(Scalar(Buffer::new(free.clone(), 1)));
        }
        let new = self.allocate(1)?;
        *recent = [recent[1].take(), Some(new.allocation.clone())];
        Ok(Scalar(new))
    }

    /// Waits for the value, and returns it.
    pub fn read<T: Pod>(&self, scalar: &Scalar<T>) -> Result<T> {
        let mut value = [T::zeroed()];
        self.download_into(&scalar.0, &mut value)?;
        Ok(value[0])
    }
}
