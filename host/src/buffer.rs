//! Typed memory, and borrowed parts of it.

use std::{fmt, marker::PhantomData, ops::RangeBounds, sync::Arc};

use bytemuck::Pod;

use crate::{
    Device,
    ordering::{Allocation, Touch},
};

/// Where a [`Buffer`] lies: [`OnDevice`] or [`OnHost`].
pub trait Location: sealed::Sealed {}
/// In the device's global memory.
pub enum OnDevice {}
/// In page-locked host memory. See [`Pinned`](crate::Pinned).
pub enum OnHost {}

impl Location for OnDevice {}
impl Location for OnHost {}

mod sealed {
    pub trait Sealed {
        const ON_DEVICE: bool;
    }
    impl Sealed for super::OnDevice {
        const ON_DEVICE: bool = true;
    }
    impl Sealed for super::OnHost {
        const ON_DEVICE: bool = false;
    }
}

/// An array in device memory, from [`Stream::upload`](crate::Stream::upload) or
/// [`Stream::zeros`](crate::Stream::zeros).
///
/// Passing `&buffer` is a read and `&mut buffer` a write, and work on different streams is ordered
/// by that. A buffer can be dropped at any time: its memory is freed after its last use has run.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let mut items = stream.upload(&[1, 2, 3, 4, 5])?;
/// let (front, back) = items.split_at_mut(2);
/// stream.copy(&front, back.into_slice(1..))?;
/// assert_eq!(stream.download(&items)?, [1, 2, 3, 1, 2]);
/// # Ok::<(), warpkit::Error>(())
/// ```
pub struct Buffer<T, L = OnDevice> {
    pub(crate) allocation: Arc<Allocation>,
    len: usize,
    marker: PhantomData<fn() -> (T, L)>,
}

/// Part of a [`Buffer`], to read. Methods that take one also take `&buffer`.
pub struct Slice<'a, T, L = OnDevice> {
    allocation: &'a Arc<Allocation>,
    /// In bytes.
    offset: usize,
    len: usize,
    marker: PhantomData<fn() -> (T, L)>,
}

/// Part of a [`Buffer`], to write. Methods that take one also take `&mut buffer`.
pub struct SliceMut<'a, T, L = OnDevice>(Slice<'a, T, L>);

impl<T: Pod, L: Location> Buffer<T, L> {
    pub(crate) fn new(allocation: Arc<Allocation>, len: usize) -> Self {
        const { assert!(align_of::<T>() <= 256, "a buffer's items are aligned to at most 256 bytes") };
        Self { allocation, len, marker: PhantomData }
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that it belongs to.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// The items in `range`. Panics if it is out of bounds, as indexing a slice does.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, L> {
        Slice::from(self).slice(range)
    }

    /// The items in `range`, to write. Panics if it is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, L> {
        SliceMut(self.slice(range))
    }

    /// The items before `middle` and the rest, which two streams can write at the same time.
    /// Panics if `middle` is past the end.
    #[track_caller]
    pub fn split_at_mut(&mut self, middle: usize) -> (SliceMut<'_, T, L>, SliceMut<'_, T, L>) {
        SliceMut::from(self).split_at(middle)
    }
}

impl<'a, T: Pod, L: Location> Slice<'a, T, L> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The items in `range`. Panics if it is out of bounds.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let (start, end) = warpkit_device::view::ends(range, self.len);
        assert!(
            start <= end && end <= self.len,
            "{start}..{end} is out of range for {} items",
            self.len
        );
        Self { offset: self.offset + start * size_of::<T>(), len: end - start, ..self }
    }

    /// The same bytes as items of another type. Panics unless they are whole, aligned items.
    #[track_caller]
    pub fn cast<U: Pod>(self) -> Slice<'a, U, L> {
        let Self { allocation, offset, .. } = self;
        let fits = self.bytes().is_multiple_of(size_of::<U>())
            && self.address().is_multiple_of(align_of::<U>());
        assert!(fits, "the slice is not a whole number of aligned {}", std::any::type_name::<U>());
        Slice { allocation, offset, len: self.bytes() / size_of::<U>(), marker: PhantomData }
    }

    /// Its bytes, if a kernel can take them.
    pub(crate) fn device_bytes(self) -> Option<Slice<'a, u8>> {
        let Self { allocation, offset, .. } = self;
        L::ON_DEVICE.then_some(Slice { allocation, offset, len: self.bytes(), marker: PhantomData })
    }

    /// No items, for an input that a kernel does not use.
    pub(crate) fn nothing<U>(self) -> Slice<'a, U, L> {
        Slice { allocation: self.allocation, offset: 0, len: 0, marker: PhantomData }
    }

    /// No items, for an output that a kernel does not use.
    pub(crate) fn nothing_mut<U>(self) -> SliceMut<'a, U, L> {
        SliceMut(self.nothing())
    }

    pub(crate) fn address(&self) -> usize {
        self.allocation.address + self.offset
    }

    pub(crate) fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    pub(crate) fn touch(&self) -> Touch<'a> {
        Touch {
            allocation: self.allocation,
            bytes: self.offset..self.offset + self.bytes(),
            writes: false,
        }
    }
}

impl<'a, T: Pod, L: Location> SliceMut<'a, T, L> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The items in `range`, to read. Panics if it is out of bounds.
    #[track_caller]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T, L> {
        self.0.slice(range)
    }

    /// The items in `range`, to write. Panics if it is out of bounds.
    #[track_caller]
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T, L> {
        SliceMut(self.0.slice(range))
    }

    /// [`slice_mut`](Self::slice_mut), for as long as the buffer is borrowed.
    #[track_caller]
    pub fn into_slice(self, range: impl RangeBounds<usize>) -> Self {
        Self(self.0.slice(range))
    }

    /// The items before `middle` and the rest. Panics if `middle` is past the end.
    #[track_caller]
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self(self.0.slice(..middle)), Self(self.0.slice(middle..)))
    }

    /// The same bytes as items of another type. Panics unless they are whole, aligned items.
    #[track_caller]
    pub fn cast<U: Pod>(self) -> SliceMut<'a, U, L> {
        SliceMut(self.0.cast())
    }

    pub(crate) fn device_bytes(&mut self) -> Option<SliceMut<'_, u8>> {
        self.0.device_bytes().map(SliceMut)
    }

    /// The same items as an input, for work that runs in place. It takes care of the overlap.
    pub(crate) fn alias(&self) -> Slice<'a, T, L> {
        self.0
    }

    pub(crate) fn address(&self) -> usize {
        self.0.address()
    }

    pub(crate) fn touch(&self) -> Touch<'a> {
        Touch { writes: true, ..self.0.touch() }
    }
}

impl<T, L> Clone for Slice<'_, T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, L> Copy for Slice<'_, T, L> {}

impl<'a, T, L> From<&'a Buffer<T, L>> for Slice<'a, T, L> {
    fn from(buffer: &'a Buffer<T, L>) -> Self {
        Self { allocation: &buffer.allocation, offset: 0, len: buffer.len, marker: PhantomData }
    }
}

impl<'a, T, L> From<&'a SliceMut<'_, T, L>> for Slice<'a, T, L> {
    fn from(slice: &'a SliceMut<'_, T, L>) -> Self {
        slice.0
    }
}

impl<'a, T, L> From<&'a mut Buffer<T, L>> for SliceMut<'a, T, L> {
    fn from(buffer: &'a mut Buffer<T, L>) -> Self {
        Self(Slice::from(&*buffer))
    }
}

impl<'a, T, L> From<&'a mut SliceMut<'_, T, L>> for SliceMut<'a, T, L> {
    fn from(slice: &'a mut SliceMut<'_, T, L>) -> Self {
        Self(slice.0)
    }
}

impl<T, L> fmt::Debug for Slice<'_, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] of {:?}", std::any::type_name::<T>(), self.len, self.allocation.device)
    }
}

impl<T, L> fmt::Debug for SliceMut<'_, T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T, L> fmt::Debug for Buffer<T, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Slice::from(self).fmt(f)
    }
}
