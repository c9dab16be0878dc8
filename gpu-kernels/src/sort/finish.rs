//! Sorts a few thousand items in one block.
//!
//! The keys fall into at least as many bins as there are keys, by where they lie between the smallest and
//! the largest. A key's rank is then its bin's start, plus the few keys of the bin that precede it.
//! That costs the same for any width of key. Keys that crowd into few bins take a radix sort
//! instead, or a merge sort if the job has several segments.

use warpkit_device::prelude::*;

use super::{
    CONTROL_WORDS, Items, Job, Place, Plan, Widths,
    arrange::{Held, Unranked, arrange, sort_short_segments},
    bins::Scale,
    heads::Segments,
    lean::me,
    room::Room,
    share::Share,
    staged::rank_in_bin,
};
use crate::key::Bits;

/// Sorts the listed jobs, or with no list the whole input, and leaves `control` for the next sort.
/// With each job, it prefetches the one that is so many `ahead`.
#[inline]
pub fn finish<W: Widths, const ROWS: usize>(
    items: Items<W>,
    plan: Plan,
    control: Out<u32>,
    jobs: In<Job>,
    ahead: u32,
) {
    let whole = Job { start: 0, len: plan.whole as u32, place: plan.place };
    if thread::block_idx_x() == 0 {
        let control = control.window(0, CONTROL_WORDS);
        thread::block_stride(control.len()).for_each(|index| control.set(index, 0));
    }
    let count = || jobs.cast::<u32>().get_or(0, 1);
    let nth = |index: u32| jobs.get_or(index as usize + 1, whole);
    let mut index = thread::block_idx_x() as u32;
    while index < count() {
        let job = nth(index);
        sort_job::<W, ROWS, _>(items, job, plan.capacity, |_| {
            if ahead > 0 && index + ahead < count() {
                let Job { start, len, place } = nth(index + ahead);
                let later = items.source(place, start, len);
                later.prefetch_keys(0, len);
                later.prefetch_values(0, len);
            }
            job.len
        });
        index += thread::grid_dim_x() as u32;
    }
}

/// `segments` is called while the keys load, with the [`Room`]'s memory for heads.
#[inline]
pub(super) fn sort_job<W: Widths, const ROWS: usize, S: Segments>(
    items: Items<W>,
    job @ Job { start, len, place }: Job,
    capacity: u32,
    segments: impl FnOnce(Shared<u32>) -> S,
) {
    let (source, mine) = (items.source(place, start, len), Share::<ROWS>::of_block(len));
    let (mut keys, values) = (source.keys(0, mine), source.values(0, mine));
    let room = Room::<W, ROWS>::new(job, capacity, S::SEVERAL);
    let segments = segments(room.heads);

    // Keys stay in registers for now, and values wait in their first order.
    let (mut least, mut greatest, mine, first) =
        (W::Key::MAX, W::Key::ZERO, mine.afresh(), keys[0]);
    mine.roughly_each(|row| {
        keys[row] = items.coding.encode(if mine.has(row) { keys[row] } else { first });
        (least, greatest) = (least.min(keys[row]), greatest.max(keys[row]));
        if W::PAIRS && mine.has(row) {
            // SAFETY: the position is below `len`.
            unsafe { room.staged.items.values.set_unchecked(mine.position(row), values[row]) };
        }
    });
    let held = Held { len, mine, keys, least, greatest };

    let unranked = if segments.are_short(W::SHAPE.short) {
        sort_short_segments(&room, &held, segments);
        Unranked::None
    } else {
        arrange(&room, &held, segments)
    };
    write_out(items, &room, len, segments, unranked);
    thread::sync_threads();
}

/// Finds the ranks that are missing, and writes each staged item at its rank in the output.
#[inline]
fn write_out<W: Widths, const ROWS: usize, S: Segments>(
    items: Items<W>,
    room: &Room<W, ROWS>,
    len: u32,
    segments: S,
    unranked: Unranked,
) {
    let Room { staged, bins, .. } = room;
    let target = items.target(Place::OUTPUT, room.start(), len as usize);
    let scale = if unranked == Unranked::None { Scale::default() } else { room.scale() };
    let mut position = me() as u32;
    while position < len {
        // SAFETY: positions, ranks and origins are below `len`, and the key has been in this bin.
        unsafe {
            let (key, origin) = staged.get(position as usize);
            let bin = || {
                bins.bounds(if S::SEVERAL && !W::PAIRS {
                    staged.tags.get_unchecked(position as usize).into()
                } else {
                    scale.bin(key, bins.of_segment::<S>(segments.around(position)))
                })
            };
            let rank = || rank_in_bin(staged, S::SEVERAL, bin(), position, (key, origin));
            // Two copies keep the test for disorder out of the usual way.
            let rank = match unranked {
                Unranked::All => rank(),
                Unranked::InDisorder if room.disorder().has(bin().0) => rank(),
                _ => position,
            };
            let value = staged.items.value(origin as usize);
            target.set(rank as usize, items.coding.decode(key), value);
        }
        position = thread::opaque(position + thread::block_dim_x() as u32);
    }
}
