//! A stable merge sort of segments in shared memory, whose time does not depend on the keys.

use core::ops::Range;

use warpkit_device::prelude::*;

use super::{
    Widths,
    heads::Segments,
    share::{Share, tiles},
    staged::Staged,
};
use crate::key::Bits;

/// Sorts each segment of the first `len` keys, which are at most `ROWS` for each thread. A barrier
/// comes before the call, and one ends it.
///
/// # Safety
///
/// `len` is within the capacity.
#[inline]
pub(super) unsafe fn merge_sort<W: Widths, const ROWS: usize>(
    staged: &Staged<W>,
    len: u32,
    segments: impl Segments,
) {
    // The most keys that a thread sorts by itself: odd, and at least half of its stretch.
    let longest = (ROWS.div_ceil(2) | 1).max(9).min(ROWS);
    let t = thread::opaque(thread::thread_idx_x() as u32);
    let each = (len.div_ceil(thread::block_dim_x() as u32) | 1).max(5).min(ROWS as u32);
    let (first, last) = (len.min(t * each), len.min((t + 1) * each));
    // SAFETY: every index below is at most `len`, and a slot follows the last key.
    let at = |index: u32| unsafe { staged.get(index as usize) };
    // SAFETY: as above.
    let put = |index: usize, item| unsafe { staged.set(index, item) };

    // Each thread sorts runs of its own stretch.
    for skip in tiles(last - first, longest as u32) {
        let (first, last) = (first + skip, last.min(first + skip + longest as u32));
        let (mut start, mut joined) = (first, 0u32);
        while start < last {
            let end = segments.around(start).1.max(start + 1).min(last);
            joined |= ((1 << (end - start - 1)) - 1) << (start - first);
            start = end;
        }
        // SAFETY: as above.
        unsafe { sort_run::<W, ROWS>(staged, first..last, longest, joined) };
    }
    thread::sync_threads();

    // Each round merges the stretches of so many threads with as many more. None stands for the
    // two runs of one thread.
    let mut threads = u32::from(each <= longest as u32);
    while threads * each < len {
        let (start, middle, end) = if threads == 0 {
            (first, first + longest as u32, last)
        } else {
            let middle = (t & !(2 * threads - 1) | threads) * each;
            (middle - threads * each, middle, middle + threads * each)
        };
        // Only the segment that lies on both sides has anything to merge.
        let segment =
            if middle < len.min(end) { segments.around(middle) } else { (middle, middle) };
        let (start, end) = (start.max(segment.0), end.min(segment.1));
        let mut mine = [(W::Key::ZERO, 0); ROWS];
        let (from, to) = (first.max(start), last.min(end));
        let (from, to) = if start < middle && from < to { (from, to) } else { (0, 0) };
        if from < to {
            // How many of the keys before `from` come from the left (Odeh et al., Merge Path, 2012).
            let (mut left, mut limit) =
                (start + from.saturating_sub(end - middle + start), middle.min(from));
            while left < limit {
                let probe = (left + limit) / 2;
                let goes_first = at(probe).0 <= at(middle + from - probe - 1).0;
                (left, limit) = if goes_first { (probe + 1, limit) } else { (left, probe) };
            }
            let mut right = middle + from - left;
            let (mut a, mut b) = (at(left), at(right));
            Share::<ROWS>::first_rows(to - from).roughly_each(|nth| {
                let takes_left = (right >= end) | (left < middle) & (a.0 <= b.0);
                mine[nth] = if takes_left { a } else { b };
                let after = if takes_left { left } else { right } + 1;
                let next = at(after.min(end));
                (left, a) = if takes_left { (after, next) } else { (left, a) };
                (right, b) = if takes_left { (right, b) } else { (after, next) };
            });
        }
        thread::sync_threads();
        let rows = Share::<ROWS>::first_rows(to - from);
        rows.roughly_each(|nth| {
            if rows.has(nth) {
                put(from as usize + nth, mine[nth]);
            }
        });
        thread::sync_threads();
        threads = (2 * threads).max(1);
    }
}

/// One thread sorts at most `longest` keys, a constant up to `ROWS`, by swapping neighbours. Only
/// those keys swap with the next whose bit is set in `joined`.
///
/// # Safety
///
/// The positions are within the capacity.
#[inline]
pub(super) unsafe fn sort_run<W: Widths, const ROWS: usize>(
    staged: &Staged<W>,
    Range { start, end }: Range<u32>,
    longest: usize,
    joined: u32,
) {
    let (rows, mut run) = (Share::<ROWS>::first_rows(end - start), [(W::Key::MAX, 0); ROWS]);
    for (nth, item) in run[..longest].iter_mut().enumerate() {
        if rows.has(nth) {
            // SAFETY: the caller's promise.
            *item = unsafe { staged.get(start as usize + nth) };
        }
    }
    for _ in tiles(end - start, 2) {
        for parity in 0..2 {
            for pair in 0..(longest - parity) / 2 {
                let left = 2 * pair + parity;
                let (a, b) = (run[left], run[left + 1]);
                let swaps = (joined & 1 << left != 0) & (b.0 < a.0);
                (run[left], run[left + 1]) = if swaps { (b, a) } else { (a, b) };
            }
        }
    }
    let rows = rows.afresh();
    for (nth, &item) in run[..longest].iter().enumerate() {
        if rows.has(nth) {
            // SAFETY: the caller's promise.
            unsafe { staged.set(start as usize + nth, item) };
        }
    }
}
