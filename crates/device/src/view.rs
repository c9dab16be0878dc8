//! Views of the memory that threads share.
//!
//! A view reads and writes whole plain-data values, checks bounds, and never hands out a
//! reference. A race is therefore a wrong value, which the simulator reports, and never broken
//! Rust state.

use core::{
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

use bytemuck::Pod;

use crate::target::{self, Place};

/// Global memory that the kernel only reads. The host passes `&buffer`.
pub type In<T> = View<T, ReadOnly>;
/// Global memory that the kernel reads and writes. The host passes `&mut buffer`.
pub type Out<T> = View<T, Global>;
/// The block's shared memory, from [`shared_array!`](crate::shared_array) or
/// [`shared::dynamic`](crate::shared::dynamic).
pub type Shared<T> = View<T, OnChip>;

/// Where a [`View`] points.
pub trait Space: sealed::Sealed + 'static {
    /// Whether this is shared memory rather than global memory.
    const SHARED: bool;
}

/// A [`Space`] that a kernel can write.
#[diagnostic::on_unimplemented(
    message = "an `In<T>` is read-only",
    note = "take an `Out<T>` to write"
)]
pub trait Writable: Space {}

/// The space of [`In`].
pub enum ReadOnly {}
/// The space of [`Out`].
pub enum Global {}
/// The space of [`Shared`].
pub enum OnChip {}

impl Space for ReadOnly {
    const SHARED: bool = false;
}
impl Space for Global {
    const SHARED: bool = false;
}
impl Space for OnChip {
    const SHARED: bool = true;
}
impl Writable for Global {}
impl Writable for OnChip {}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::ReadOnly {}
    impl Sealed for super::Global {}
    impl Sealed for super::OnChip {}
}

/// An array in the memory space `S`. Name it as [`In`], [`Out`] or [`Shared`].
///
/// ```
/// use warpkit_device::prelude::*;
///
/// #[kernel]
/// pub fn differences(input: In<i32>, output: Out<i32>) {
///     let next = input.slice(1..);
///     for i in thread::grid_stride(next.len()) {
///         output.set(i, next.get(i) - input.get(i));
///     }
/// }
/// ```
pub struct View<T, S> {
    address: usize,
    len: usize,
    /// Neither `Send` nor `Sync`, so that no static can carry a view out of its launch.
    marker: PhantomData<*const (T, S)>,
}

impl<T, S> Clone for View<T, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, S> Copy for View<T, S> {}

impl<T: Pod, S: Space> View<T, S> {
    /// # Safety
    ///
    /// `len` aligned items at `address` are the launch's to use as `S` allows.
    #[inline]
    pub(crate) unsafe fn from_raw(address: usize, len: usize) -> Self {
        Self { address, len, marker: PhantomData }
    }

    /// The number of items.
    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The address of the first item, for working out its alignment.
    #[inline]
    pub fn address(self) -> usize {
        self.address
    }

    /// Reads an item. Panics if `index` is out of bounds.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        self.check(index);
        // SAFETY: just checked.
        unsafe { self.get_unchecked(index) }
    }

    /// Reads an item, or returns `default` if `index` is out of bounds.
    #[inline]
    #[track_caller]
    pub fn get_or(self, index: usize, default: T) -> T {
        if index < self.len { self.get(index) } else { default }
    }

    /// Asks for an item's line of global memory to be brought into the L2 cache, and does not wait.
    /// It is only a hint, and an `index` out of bounds is ignored.
    #[inline]
    pub fn prefetch(self, index: usize) {
        if index < self.len {
            target::prefetch(self.place(index, 1));
        }
    }

    /// The items in `range`. Panics if it is out of bounds.
    #[inline]
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let (start, end) = ends(range, self.len);
        if end > self.len {
            self.out_of_bounds(end - 1, self.len);
        }
        if start > end {
            self.out_of_bounds(start, end);
        }
        // SAFETY: the range lies within this view.
        unsafe { Self::from_raw(self.address + start * size_of::<T>(), end - start) }
    }

    /// At most `count` items from `start` on: fewer, or none, where the view ends first.
    #[inline]
    pub fn window(self, start: usize, count: usize) -> Self {
        let start = start.min(self.len);
        // SAFETY: both ends are clamped to this view.
        unsafe {
            Self::from_raw(self.address + start * size_of::<T>(), count.min(self.len - start))
        }
    }

    /// The items from `start` on, or none. Their address is worked out here, once, so unchecked
    /// accesses at constant distances from it take no arithmetic.
    #[inline]
    pub fn skip(self, start: usize) -> Self {
        let address = self.address.wrapping_add(start.wrapping_mul(size_of::<T>()));
        let address = if S::SHARED { address } else { target::opaque_address(address) };
        // SAFETY: the view has items only if `start` lies within this one.
        unsafe { Self::from_raw(address, self.len.saturating_sub(start)) }
    }

    /// The same bytes as whole items of another type. Panics if they are not aligned for it.
    #[inline]
    #[track_caller]
    pub fn cast<U: Pod>(self) -> View<U, S> {
        let aligned =
            align_of::<U>() <= align_of::<T>() || self.address.is_multiple_of(align_of::<U>());
        assert!(aligned, "the view is not aligned for the type that it is cast to");
        let len = (self.len * size_of::<T>()).checked_div(size_of::<U>()).unwrap_or(0);
        // SAFETY: the bytes are the same and aligned, and any bytes make a valid `Pod`.
        unsafe { View::from_raw(self.address, len) }
    }

    /// Reads an item with no bounds check on the GPU. The simulator still checks.
    ///
    /// # Safety
    ///
    /// `index` is in bounds.
    #[inline]
    #[track_caller]
    pub unsafe fn get_unchecked(self, index: usize) -> T {
        // SAFETY: the caller keeps the index in bounds, and every item is aligned.
        unsafe { target::load(self.place(index, 1), align_of::<T>()) }
    }

    /// Reads `N` neighbouring items in the widest accesses that their size allows, up to 16 bytes.
    ///
    /// # Safety
    ///
    /// The items are in bounds, and the first is aligned to [`access_width::<T, N>()`](access_width).
    #[inline]
    #[track_caller]
    pub unsafe fn load_array<const N: usize>(self, index: usize) -> [T; N] {
        // SAFETY: the caller's promise.
        unsafe { target::load(self.place(index, N), access_width::<T, N>()) }
    }

    /// Where `count` items from `index` on lie. Only the simulator checks that they are in bounds.
    #[inline]
    #[track_caller]
    pub(crate) fn place(self, index: usize, count: usize) -> Place {
        if target::CHECKS_EVERY_ACCESS && count > 0 {
            self.check(index.saturating_add(count - 1));
        }
        Place { shared: S::SHARED, base: self.address, offset: index.wrapping_mul(size_of::<T>()) }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn check(self, index: usize) {
        if index >= self.len {
            self.out_of_bounds(index, self.len);
        }
    }

    #[inline]
    #[track_caller]
    fn out_of_bounds(self, index: usize, len: usize) -> ! {
        target::out_of_bounds(
            Place { shared: S::SHARED, base: self.address, offset: 0 },
            index,
            len,
        )
    }
}

impl<T: Pod, S: Writable> View<T, S> {
    /// Writes an item. Panics if `index` is out of bounds.
    #[inline]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        self.check(index);
        // SAFETY: just checked.
        unsafe { self.set_unchecked(index, value) }
    }

    /// Writes an item with no bounds check on the GPU. The simulator still checks.
    ///
    /// # Safety
    ///
    /// `index` is in bounds.
    #[inline]
    #[track_caller]
    pub unsafe fn set_unchecked(self, index: usize, value: T) {
        // SAFETY: the caller keeps the index in bounds, and every item is aligned.
        unsafe { target::store(self.place(index, 1), align_of::<T>(), value) }
    }

    /// Writes `N` neighbouring items in the widest accesses that their size allows.
    ///
    /// # Safety
    ///
    /// As for [`load_array`](Self::load_array).
    #[inline]
    #[track_caller]
    pub unsafe fn store_array<const N: usize>(self, index: usize, values: [T; N]) {
        // SAFETY: the caller's promise.
        unsafe { target::store(self.place(index, N), access_width::<T, N>(), values) }
    }
}

impl<T: Pod> Out<T> {
    /// The same memory, for a function that only reads.
    #[inline]
    pub fn read_only(self) -> In<T> {
        // SAFETY: the same memory, with fewer rights.
        unsafe { View::from_raw(self.address, self.len) }
    }
}

/// The bytes that one access to `[T; N]` moves: the largest power of two, up to 16, that divides
/// the array's size.
///
/// ```
/// use warpkit_device::view::access_width;
///
/// assert_eq!((access_width::<f32, 8>(), access_width::<f32, 3>()), (16, 4));
/// ```
#[inline]
pub const fn access_width<T, const N: usize>() -> usize {
    1 << (size_of::<[T; N]>() | 16).trailing_zeros()
}

/// Where `range` starts and ends in `len` items, neither of them checked.
#[doc(hidden)]
#[inline]
pub fn ends(range: impl RangeBounds<usize>, len: usize) -> (usize, usize) {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    (start, end)
}
