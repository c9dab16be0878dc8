//! Segmented sort. The items are cut into windows, and a block sorts together the segments that
//! start in its window. A segment that is too long for a block is a range for the partition.

use warpkit_device::prelude::*;

use super::{
    Chunk, Items, Job, Plan, Widths,
    finish::sort_job,
    heads::Heads,
    splitter::Splitter,
    work::{REFUSED, Range, Work},
};
use crate::{complaint::Complaint, offsets::Offsets};

/// The first segment that starts in a window or after it.
#[plain]
#[repr(align(16))]
pub struct Window {
    pub(super) segment: usize,
    pub(super) start: usize,
}

/// How many stretches between offsets a thread of [`survey`] takes.
pub const SURVEY_STRETCHES: usize = 4;

/// Checks the offsets, fills in the `table` of windows, and lists the long segments.
///
/// The table has an entry for each window that an offset can lie in, and one more.
#[kernel(block = 256)]
pub fn survey(
    offsets: In<u32>,
    wide: bool,
    len: usize,
    plan: Plan,
    control: Out<u32>,
    chunks: Out<Chunk>,
    table: Out<Window>,
    complaints: Out<u32>,
) {
    let offsets = Offsets::new(offsets, wide);
    let work = Work { plan, control, chunks, jobs: chunks.window(0, 0).cast() };
    let segments = offsets.segments();
    // The stretches between offsets: the segments, and the items before and after them.
    let first = thread::index_1d() * SURVEY_STRETCHES;
    let bounds: [usize; SURVEY_STRETCHES + 1] =
        offsets.get_each(core::array::from_fn(|nth| (first + nth).wrapping_sub(1)));
    let (mut start, mut notable) = (bounds[0], 0u32);
    for nth in 0..SURVEY_STRETCHES {
        let (stretch, end) = (first + nth, bounds[nth + 1]);
        let usual = (start <= end) & (end <= len) & ((start ^ end) >> plan.window_bits == 0);
        let inner = (1..=segments).contains(&stretch);
        notable |= u32::from(!(usual & inner) & (stretch < segments + 2)) << nth;
        start = end;
    }
    while notable != 0 {
        let stretch = first + notable.trailing_zeros() as usize;
        notable &= notable - 1;
        let [start, end] = offsets.get_each([stretch.wrapping_sub(1), stretch]);
        let (is_first, is_last) = (stretch == 0, stretch > segments);
        let end = if is_last { len } else { end };
        if start > end || end > len {
            control.atomic(REFUSED).store(1, Ordering::Relaxed);
            Complaint::Offsets.file(complaints);
            continue;
        }
        // Bad offsets could make every other stretch a long one.
        let long = end - start > plan.capacity as usize;
        if long && control.atomic(REFUSED).load(Ordering::Relaxed) != 0 {
            continue;
        }
        let outside = is_first || is_last;
        if outside || long {
            let splitter = Splitter::of_low(if outside { 0 } else { plan.bits });
            work.add_range(0, Range { start, len: end - start, place: plan.place, splitter });
        }
        let after = |offset: usize| (offset >> plan.window_bits) + 1;
        let from = if is_first { 0 } else { after(start) };
        let (to, next) = if is_last {
            (table.len(), Window { segment: segments, start })
        } else {
            (after(end), Window { segment: stretch, start: end })
        };
        // Bad offsets can make several threads write one entry.
        let words = table.slice(from..to).cast::<u64>();
        for index in thread::strided(1, words.len(), 2) {
            words.atomic(index - 1).store(next.segment as u64, Ordering::Relaxed);
            words.atomic(index).store(next.start as u64, Ordering::Relaxed);
        }
    }
}

/// Sorts the segments that start in this block's window, but for one that is too long.
#[inline]
pub fn windows<W: Widths, const ROWS: usize>(
    items: Items<W>,
    plan: Plan,
    control: In<u32>,
    table: In<Window>,
    offsets: Offsets,
) {
    if control.get(REFUSED) != 0 {
        return;
    }
    let capacity = plan.capacity as usize;
    let mut last_part = false;
    loop {
        let [mut from, mut to] = [0, 1].map(|next| table.get(thread::block_idx_x() + next));
        // Only the last segment reaches past the window. If it does not fit, it goes by itself.
        if to.start - from.start > capacity {
            let last = Window { segment: to.segment - 1, start: offsets.get(to.segment - 1) };
            (from, to) = if last_part { (last, to) } else { (from, last) };
        } else {
            last_part = true;
        }
        let len = to.start - from.start;
        if (1..=capacity).contains(&len) {
            let job = Job { start: from.start, len: len as u32, place: plan.place };
            sort_job::<W, ROWS, _>(items, job, plan.capacity, |words| {
                Heads::new(words, offsets, from, to)
            });
        }
        if last_part {
            return;
        }
        last_part = true;
    }
}
