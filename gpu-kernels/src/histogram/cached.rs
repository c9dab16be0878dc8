//! Counting in global memory, for more bins than shared memory holds.

use warpkit_device::prelude::*;

use super::{Binning, NOWHERE, Params, counts::Counts, for_each_bin};
use crate::{sample, tuning::HISTOGRAM_CACHE_SLOTS as SLOTS};

/// Adds to counts that have been cleared. The grid's x picks a share of the items, and its y a
/// window of the bins, so that the counts in use at any time stay in the L2 cache.
///
/// Atomics on one global address take turns, so each slot of a small table in shared memory counts
/// for the first bin that hashes to it. A common bin is all but sure to come first.
#[inline]
pub fn count_through_cache<T: Pod, B: Binning<T>, const V: usize, const K: usize>(
    (input, binning, edges, layout, counts, _, complaints): Params<T, B>,
) {
    let counts = Counts::new(counts, layout.wide);
    let (owners, totals) = (shared_array![u32; SLOTS], shared_array![u32; SLOTS]);
    let placer = binning.prepare(edges, complaints);
    for slot in thread::block_stride(SLOTS) {
        owners.set(slot, NOWHERE);
        totals.set(slot, 0);
    }
    thread::sync_threads();

    let first_bin = thread::block_idx_y() as u32 * layout.window;
    let window = layout.window.min((counts.bins() as u32).saturating_sub(first_bin));
    let share = layout.share as usize;
    let items = input.window(thread::block_idx_x() * share, share);
    for_each_bin::<T, V, K>(items, thread::block_dim_x(), placer, |bin| {
        if bin.wrapping_sub(first_bin) >= window {
            return;
        }
        let slot = sample::slot::<SLOTS>(bin);
        let mut owner = owners.atomic(slot).load(Ordering::Relaxed);
        if owner == NOWHERE {
            let claim = owners.atomic(slot).compare_exchange(NOWHERE, bin, Ordering::Relaxed);
            owner = claim.err().unwrap_or(bin);
        }
        if owner == bin {
            totals.atomic(slot).fetch_add(1, Ordering::Relaxed);
        } else {
            counts.add(bin, 1, false);
        }
    });
    thread::sync_threads();

    for slot in thread::block_stride(SLOTS) {
        counts.add(owners.get(slot), totals.get(slot), false);
    }
}
