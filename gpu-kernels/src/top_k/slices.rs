//! A large k of a few rows that are not long, in one launch.
//!
//! With the whole device to spare, every block reads its whole row. All of them sort the same few
//! pivots, and each keeps the slice of the order that lies between two.

use warpkit_device::prelude::*;

use super::{Entry, Params, Row, Rows, Stretch, ranking::sort_pivots};
use crate::{
    block,
    key::Bits,
    sample,
    tuning::top_k::{PIVOTS, SWEEP_RUNS},
};

/// How many slices of a row are all but sure to hold its top `k`.
pub fn slices(Rows { columns, k }: Rows) -> usize {
    sample::covering(k * PIVOTS / columns).min(PIVOTS + 1)
}

/// The grid's x is the row, which has at least [`PIVOTS`] items, and its y is the slice.
/// Launch-sized shared memory holds three padded lists.
#[inline]
pub fn slice<B: Bits, E: Entry, const R: usize>((input, coding, rows, values, indices): Params<B>) {
    let (t, slice) = (thread::thread_idx_x(), thread::block_idx_y());
    let row = Row::<B, R>::new(rows.input(input), coding);
    let memory = shared::dynamic::<E>();
    let third = memory.len() / 6 * 2;
    let (kept, memory) = (memory.slice(..third), memory.slice(third..));
    let count = shared_array![u32; 1].atomic(0);
    if t == 0 {
        count.store(0, Ordering::Relaxed);
    }

    row.prefetch_sweep(t, thread::block_dim_x());
    let pivots = sort_pivots(|i| row.entry::<E>(sample::index(i, rows.columns / PIVOTS)));
    let floor = if slice == 0 { E::zeroed() } else { pivots.get(slice - 1) };
    let limit = pivots.get_or(slice, E::NONE);

    let mut ahead = 0;
    for first in thread::strided(t, row.run_count(), SWEEP_RUNS * thread::block_dim_x()) {
        let sweep = row.sweep(first, thread::block_dim_x());
        let (before, under) = (sweep.under(floor), sweep.under(limit));
        ahead += before.count_ones();
        let mut pending = under & !before;
        if pending != 0 {
            let mut slot = count.fetch_add(pending.count_ones(), Ordering::Relaxed) as usize;
            while pending != 0 && slot < kept.len() {
                kept.set(slot, row.entry(sweep.index(pending.trailing_zeros() as usize)));
                (slot, pending) = (slot + 1, pending & (pending - 1));
            }
        }
    }
    let rank = block::reduce(ahead, |a, b| a + b) as usize;
    let len = count.load(Ordering::Relaxed) as usize;
    let is_last = slice + 1 == thread::grid_dim_y();
    Stretch { rank, len, is_last }.write(kept, || floor, row, memory, (rows, values, indices));
}
