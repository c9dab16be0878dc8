//! First buckets of about equal size, for 32-bit keys that their top byte would split unevenly.
//!
//! The keys' values are cut into cells: a power of two each for floats and for small integers, and a
//! 512th of all for large ones. A sample tells each cell's share of the buckets, and the cell spreads
//! its keys evenly over that share. Whatever the sample, a later key never has an earlier bucket.
//!
//! The same lines can cut a later range in three, around a key that most of its items have.

use warpkit_device::prelude::*;

use super::{
    Items, PARTITION_THREADS, Plan, Widths,
    lean::{me, sum_before},
    share::tiles,
    work::DIGITS,
};
use crate::{
    key::{Bits, Coding},
    sample,
    tuning::{SORT_LEAST_SAMPLE, sort_uneven_cell},
};

/// The cells of the keys of one sign.
const CELLS: usize = 288;
/// The quantiles take so much from the front of the partition's dynamic shared memory.
pub const QUANTILE_BYTES: usize = 2 * CELLS * size_of::<Line>();
/// The bucket of a pivot.
pub(super) const PIVOT_BUCKET: usize = 1;
/// Buckets are worked out with so many bits after the point.
const POINT: u32 = u32::BITS - DIGITS.ilog2();

/// A cell's keys, held between the least and the greatest of its sample, have the bucket
/// `key * slope + offset`. Until that is known, `slope` counts the sample.
#[plain]
#[repr(align(16))]
struct Line {
    least: u32,
    greatest: u32,
    slope: u32,
    offset: u32,
}

/// Rises with a key's bits, read as a signed integer.
#[inline]
fn cell(key: u32) -> usize {
    let size = key ^ key.spread_sign();
    let rank = (size >> 23) + size.width();
    (rank ^ key.spread_sign()).wrapping_add(CELLS as u32) as usize
}

/// The bucket of a key that is not encoded.
///
/// # Safety
///
/// In this block, [`fit`] has returned `true` or [`fit_around`] has been called.
#[inline]
pub(super) unsafe fn bucket<K: Bits>(key: K) -> usize {
    let key = key.into() as u32;
    // SAFETY: a rank is at most 255 + 31, and `fill` found room for the cells of both signs.
    let line: Line = unsafe { shared::dynamic().get_unchecked(cell(key)) };
    let key = key.max(line.least).min(line.greatest);
    (key.wrapping_mul(line.slope).wrapping_add(line.offset) >> POINT) as usize
}

/// The least and the greatest encoded key that the `wanted` bucket can have. They have one sign.
///
/// # Safety
///
/// As for [`bucket`].
#[inline]
pub(super) unsafe fn bounds<K: Bits>(wanted: usize, coding: Coding<K>) -> (u32, u32) {
    // SAFETY: the caller's promise.
    let bucket = |key: u32| unsafe { bucket(coding.decode(K::truncate(key.into()))) };
    let (mut least, mut greatest, mut bit) = (u32::MAX, 0, 1 << 31);
    while bit != 0 {
        least ^= if bucket(least ^ bit) >= wanted { bit } else { 0 };
        greatest ^= if bucket(greatest ^ bit) <= wanted { bit } else { 0 };
        bit = thread::opaque(bit >> 1);
    }
    (least, greatest)
}

/// Gives the keys before a `pivot`, those equal to it and those after it a bucket each, if they have
/// its sign. None is encoded. The whole block calls this, and a barrier ends it.
#[inline]
pub(super) fn fit_around<K: Bits>(pivot: K, coding: Coding<K>) {
    let backwards = (coding.encode(pivot) ^ pivot).into() % 2 == 1;
    let (pivot, one) = (pivot.into() as u32, 1u32 << POINT);
    let slope = if backwards { one.wrapping_neg() } else { one };
    let offset = ((PIVOT_BUCKET as u32) << POINT).wrapping_sub(pivot.wrapping_mul(slope));
    fill(Line { least: pivot.saturating_sub(1), greatest: pivot.saturating_add(1), slope, offset });
}

/// Gives every cell this `line`. A barrier ends this.
#[inline]
fn fill(line: Line) -> Shared<Line> {
    let lines = shared::dynamic::<Line>().slice(..2 * CELLS);
    for cell in [me(), me() + PARTITION_THREADS] {
        if cell < lines.len() {
            lines.set(cell, line);
        }
    }
    thread::sync_threads();
    lines
}

/// Fits a line to each cell's sample, or returns `false` if the top byte splits the keys well enough.
/// Every block takes the same sample, so all agree. The lines are usable after a barrier.
#[inline]
pub(super) fn fit<W: Widths>(items: Items<W>, plan: Plan, mut see: impl FnMut(u32)) -> bool {
    let lines = fill(Line { least: u32::MAX, greatest: 0, slope: 0, offset: 0 });
    each_sampled(items, plan, |key| {
        see(key);
        let [least, greatest, count] =
            [0, 1, 2].map(|word| lines.cast::<u32>().atomic(4 * cell(key) + word));
        count.fetch_add(1, Ordering::Relaxed);
        // Atomics on one word take turns, and most would change nothing.
        if key < least.load(Ordering::Relaxed) {
            least.fetch_min(key, Ordering::Relaxed);
        }
        if key > greatest.load(Ordering::Relaxed) {
            greatest.fetch_max(key, Ordering::Relaxed);
        }
    });
    thread::sync_threads();

    // Each thread has two cells, in the order of the sort. A sign's cells can run backwards.
    let (half, nth) = ((2 * me() / CELLS) as u32, 2 * me() % CELLS);
    let first_key = items.coding.decode(W::Key::truncate((half << 31).into())).into() as u32;
    let backwards = first_key % 2 == 1;
    let cells = [nth, nth + 1]
        .map(|nth| cell(first_key) / CELLS * CELLS + if backwards { CELLS - 1 - nth } else { nth });
    let counts = cells.map(|cell| if half < 2 { lines.get(cell).slope } else { 0 });
    let crowded = counts[0].max(counts[1]) > sort_uneven_cell(plan.samples);
    let (before, uneven) = sum_before(counts[0] + counts[1], crowded);

    // One bucket is skipped between the signs, so that none has both.
    let each = (u32::MAX - (1 << POINT)) / plan.samples;
    let spread = |cell: usize, before: u32| {
        let Line { least, greatest, slope: count, .. } = lines.get(cell);
        let step = count * each / (greatest.saturating_sub(least) + 1);
        let (first, slope) =
            if backwards { (greatest, step.wrapping_neg()) } else { (least, step) };
        // In the middle of its step, a common value has a bucket to itself.
        let start = before * each + (half << POINT) + step / 2;
        let offset = start.wrapping_sub(first.wrapping_mul(slope));
        lines.set(cell, Line { least, greatest, slope, offset });
    };
    if uneven && half < 2 {
        spread(cells[0], before);
        spread(cells[1], before + counts[0]);
    }
    uneven
}

/// Calls `work` with this thread's keys of the sample.
#[inline]
fn each_sampled<W: Widths>(items: Items<W>, plan: Plan, mut work: impl FnMut(u32)) {
    /// So many neighbouring threads read neighbouring keys, which come in one access.
    const RUN: usize = 4;
    const ROWS: usize = SORT_LEAST_SAMPLE / PARTITION_THREADS;
    let stride = (RUN * plan.whole) >> plan.samples.trailing_zeros();
    for done in tiles(plan.samples, SORT_LEAST_SAMPLE as u32) {
        let keys: [_; ROWS] = core::array::from_fn(|row| {
            let nth = done as usize + row * PARTITION_THREADS + me();
            let at = sample::index(nth / RUN, stride) ^ (nth % RUN);
            items.key(plan.place, at.min(plan.whole - 1))
        });
        keys.into_iter().for_each(|key| work(key.into() as u32));
    }
}
