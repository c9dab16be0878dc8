use warpkit_device::prelude::*;

/// Counts this block in `counters[index]`, and tells its threads whether it is the last of `blocks`
/// to get here. No block waits for another.
///
/// The last block sees what thread 0 of each wrote before the call, and what other threads wrote
/// before a barrier that precedes it. The counter is zero before and after.
///
/// ```
/// use gpu_kernels::block;
/// use warpkit_device::prelude::*;
///
/// /// Leaves the sum of the items in `sums[0]`. The grid has at most 256 blocks.
/// #[kernel(block = 256)]
/// pub fn total(items: In<u32>, sums: Out<u32>, counter: Out<u32>) {
///     let (t, add) = (thread::thread_idx_x(), |a, b| a + b);
///     let sum = block::reduce(items.get_or(thread::index_1d(), 0), add);
///     if t == 0 {
///         sums.set(thread::block_idx_x(), sum);
///     }
///     if block::arrives_last(counter, 0, thread::grid_dim_x()) {
///         let sum = block::reduce(sums.get_or(t, 0), add);
///         if t == 0 {
///             sums.set(0, sum);
///         }
///     }
/// }
/// ```
#[inline]
#[track_caller]
pub fn arrives_last(counters: Out<u32>, index: usize, blocks: usize) -> bool {
    let mut last = false;
    if thread::rank() == 0 {
        let counter = counters.atomic(index);
        last = counter.fetch_add(1, Ordering::AcqRel) as usize == blocks - 1;
        if last {
            counter.store(0, Ordering::Relaxed);
        }
    }
    thread::sync_threads_or(last)
}
