//! A look at one 32-bit key of a range for each lane, which tells whether bytes would split it badly.

use warpkit_device::prelude::*;

use super::{
    Items, Plan, Widths,
    lean::me,
    work::{DIGITS, Range, Task},
};
use crate::{
    key::Bits,
    sample,
    tuning::{
        SORT_CLOSE_GLANCE, SORT_LEAST_SAMPLE, SORT_LUMPS, SORT_PIVOT_GLANCE, SORT_PIVOT_LEVELS,
        SORT_UNEVEN_GLANCE,
    },
};

/// Which of `len` keys this lane looks at.
#[inline]
fn index(len: usize) -> usize {
    sample::index(me() % warp::SIZE, len / warp::SIZE)
}

/// Whether the task calls for a sample, on the first level, or for a pivot, on a later one. A block
/// keeps the sample of its first task. A whole warp calls this, and all of a range's tasks agree.
#[inline]
pub(super) fn is_uneven<W: Widths>(
    items: Items<W>,
    plan: Plan,
    task: Task,
    is_first: bool,
) -> bool {
    let (range, level) = (task.chunk.range(), task.phase / 2);
    if plan.samples == 0 || task.tasks == 0 {
        false
    } else if level == 0 {
        // Only a short sort lacks the time for a sample that may be of no use.
        is_first && (plan.samples as usize > SORT_LEAST_SAMPLE || looks_uneven(items, plan))
    } else {
        // Even keys are spared the look, and the last byte settles any keys.
        let is_even = level == 1 && range.len <= plan.whole / DIGITS * 17 / 16;
        let may_pay = !is_even && range.splitter.shift() > 0 && level <= SORT_PIVOT_LEVELS;
        may_pay && pivot(items, range).is_some()
    }
}

/// Whether many keys share their top byte, or a few lie close to another.
#[inline]
fn looks_uneven<W: Widths>(items: Items<W>, plan: Plan) -> bool {
    let key = items.key(plan.place, index(plan.whole)).into() as u32;
    let sharers = warp::match_any(warp::ALL, key >> 24);
    // A second match would take as long as the load.
    let others = sharers & !(1 << warp::lane_id());
    let other = warp::shuffle(warp::ALL, key, others.trailing_zeros() as usize % warp::SIZE);
    let is_close = others != 0 && (key ^ other).width() <= SORT_LUMPS.cluster_bits;
    warp::any(warp::ALL, sharers.count_ones() >= SORT_UNEVEN_GLANCE)
        | (warp::ballot(warp::ALL, is_close).count_ones() >= SORT_CLOSE_GLANCE)
}

/// A key, not encoded, that most of the range's items seem to have. Bytes would move them all again
/// for as long as any other key is left among them. A whole warp calls this.
#[inline]
pub(super) fn pivot<W: Widths>(items: Items<W>, range: Range) -> Option<W::Key> {
    let key = items.key(range.place, range.start + index(range.len));
    let is_common = warp::match_any(warp::ALL, key).count_ones() >= SORT_PIVOT_GLANCE;
    let lanes = warp::ballot(warp::ALL, is_common);
    let common = warp::shuffle(warp::ALL, key, lanes.trailing_zeros() as usize % warp::SIZE);
    (lanes != 0).then_some(common)
}
