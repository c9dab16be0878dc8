//! Copies between ordinary host slices and the device.

use bytemuck::Pod;

use crate::{
    Buffer, Error, Result, Slice, SliceMut, Stream,
    crew::THREADS,
    ordering::Touch,
    staging::{Direction, Transfer},
};

/// These many threads fill the link, and more get in each other's way.
const UPLOAD_THREADS: usize = 12;
const DOWNLOAD_THREADS: usize = 8;

/// Copies of ordinary host memory. Each waits for the stream, and a large one uses several threads.
/// To copy without waiting, use [`Pinned`](crate::Pinned) memory.
impl Stream {
    /// A new buffer with a copy of `items`. They may change as soon as this returns.
    pub fn upload<T: Pod>(&self, items: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.allocate(items.len())?;
        self.upload_into(items, &mut buffer)?;
        Ok(buffer)
    }

    /// Copies `items` into a device slice of the same length.
    pub fn upload_into<'a, T: Pod>(
        &self,
        items: &[T],
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.upload_among(items, to.into(), 1)
    }

    /// Waits for the work that writes `items`, and returns a copy of them.
    pub fn download<'a, T: Pod>(&self, items: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        let items = items.into();
        let mut copy = Vec::<T>::with_capacity(items.len());
        let to = copy.as_mut_ptr().expose_provenance();
        // The new pages' faults take longer than the copy, so this has work for every thread.
        // SAFETY: there is room for the items, and the transfer writes them all.
        unsafe {
            self.transfer(Direction::Download, items.touch(), to, *THREADS)?;
            copy.set_len(items.len());
        }
        Ok(copy)
    }

    /// Waits for the work that writes `items`, and copies them into a slice of the same length.
    pub fn download_into<'a, T: Pod>(
        &self,
        items: impl Into<Slice<'a, T>>,
        to: &mut [T],
    ) -> Result<()> {
        self.download_among(items.into(), to, 1)
    }

    /// An upload by one of `sharers` threads that share the cores.
    pub(crate) fn upload_among<T: Pod>(
        &self,
        items: &[T],
        to: SliceMut<T>,
        sharers: usize,
    ) -> Result<()> {
        Error::check_length("the upload's destination", to.len(), items.len())?;
        let from = items.as_ptr().expose_provenance();
        let threads = THREADS.div_ceil(sharers).min(UPLOAD_THREADS);
        // SAFETY: `items` is borrowed, and as long as the slice.
        unsafe { self.transfer(Direction::Upload, to.touch(), from, threads) }
    }

    /// A download by one of `sharers` threads that share the cores.
    pub(crate) fn download_among<T: Pod>(
        &self,
        items: Slice<T>,
        to: &mut [T],
        sharers: usize,
    ) -> Result<()> {
        Error::check_length("the download's destination", to.len(), items.len())?;
        let to = to.as_mut_ptr().expose_provenance();
        let threads = THREADS.div_ceil(sharers).min(DOWNLOAD_THREADS);
        // SAFETY: `to` is borrowed mutably, and as long as the slice.
        unsafe { self.transfer(Direction::Download, items.touch(), to, threads) }
    }

    /// # Safety
    ///
    /// `host` is as many bytes as `touch` has, valid to read for an upload and to write for a download.
    unsafe fn transfer(
        &self,
        direction: Direction,
        touch: Touch,
        host: usize,
        threads: usize,
    ) -> Result<()> {
        let queue =
            self.live(if direction == Direction::Upload { "upload" } else { "download" })?;
        let (device, bytes) = (touch.allocation.address + touch.bytes.start, touch.bytes.len());
        if bytes == 0 {
            return self.synchronize();
        }
        let transfer = Transfer { direction, host, device, bytes };
        // SAFETY: the caller vouches for the host's side, and `ordered` for the device's.
        queue.ordered(&mut [touch], || unsafe { transfer.run(queue, threads) })?;
        self.device().complaints().check()
    }
}
