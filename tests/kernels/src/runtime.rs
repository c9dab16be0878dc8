//! Kernels that are slow, or that fail, on purpose.

use warpkit_device::prelude::*;

/// Copies after about `microseconds`, which gives other streams time to get in the way.
#[kernel]
pub fn slow_copy(input: In<u32>, output: Out<u32>, microseconds: u32) {
    (0..microseconds.div_ceil(100)).for_each(|_| thread::nanosleep(100_000));
    thread::grid_stride(output.len()).for_each(|i| output.set(i, input.get(i)));
}

/// Adds one to each item.
#[kernel]
pub fn increment(items: Out<u32>) {
    thread::grid_stride(items.len()).for_each(|i| items.set(i, items.get(i) + 1));
}

/// The line of [`no_bounds_check`]'s store.
pub const STORE_LINE: u32 = line!() + 5;

/// Every thread stores, however few items there are.
#[kernel]
pub fn no_bounds_check(output: Out<u32>) {
    output.set(thread::index_1d(), 1);
}

/// The line of [`insist`]'s assertion.
pub const ASSERT_LINE: u32 = line!() + 5;

/// Panics in the threads from `first` on.
#[kernel]
pub fn insist(first: usize) {
    assert!(thread::index_1d() < first, "this thread is one too many");
}

/// The line of [`long_kernel`]'s assertion. Its store is on the next.
pub const LONG_LINE: u32 = line!() + 7;

/// So long that the build turns its panics into jumps. It panics if `insists`, and else stores.
#[kernel]
pub fn long_kernel(output: Out<u32>, insists: bool) {
    let mut mixed = thread::index_1d() as u32;
    (0..60).for_each(|_| (0..60).for_each(|_| mixed = thread::opaque(mixed ^ mixed >> 1)));
    assert!(!insists, "it insists");
    output.set(thread::index_1d(), mixed);
}

/// Stores far out of bounds with no check, so that only the hardware can notice.
#[kernel]
pub fn wild_store(output: Out<u32>) {
    // SAFETY: none; the test expects the device to fault.
    unsafe { output.set_unchecked(1 << 44, 1) };
}
