//! A stable radix sort in shared memory, lowest digit first, over just the bits that decide the order.

use warpkit_device::prelude::*;

use super::{
    Widths,
    lane_order::LaneOrder,
    lean::{me, sum_before},
    share::Share,
    splitter::digit,
    staged::Staged,
    work::DIGITS,
};
use crate::{block, key::Bits};

/// How far apart the warps' counters lie, so that a digit's are in different banks.
const STRIDE: usize = DIGITS + 2;
/// How many counters each thread looks after.
const COUNTERS_EACH: usize = DIGITS / warp::SIZE;

/// The words of shared memory in which a block of so many `threads` counts.
#[inline]
pub(super) const fn counter_words(threads: usize) -> usize {
    threads / warp::SIZE * STRIDE
}

/// The digits that are still to sort by.
#[derive(Clone, Copy)]
pub(super) struct Digits<K> {
    /// They are those of each key's distance from this one.
    least: K,
    /// The bits that may decide between two distances.
    deciding: K,
}

impl<K: Bits> Digits<K> {
    /// Those of the block's `keys`, of which `least` is the smallest.
    #[inline]
    pub fn of<const ROWS: usize>(mine: Share<ROWS>, keys: &[K; ROWS], least: K) -> Self {
        let mut varying = K::ZERO;
        mine.roughly_each(|row| varying = varying | keys[row].minus(least));
        Self { least, deciding: block::reduce(varying, |a, b| a | b) }
    }

    /// Drops the bits that the first `len` keys, which are nearly in order, show to decide nothing. A
    /// few values then take one pass, however wide they are. This is a barrier.
    ///
    /// Only the highest bit in which two keys differ decides between them, and neighbours in order
    /// show every such bit. Where the order breaks, the lower bits may decide too.
    ///
    /// # Safety
    ///
    /// `len` is within the capacity.
    #[inline]
    pub unsafe fn narrow<W: Widths<Key = K>>(&mut self, staged: &Staged<W>, len: u32) {
        // SAFETY: every position below is less than `len`.
        let distance = |at: u32| unsafe { staged.get(at as usize).0 }.minus(self.least);
        let (mut position, mut shown) = (me() as u32 + 1, K::ZERO);
        while position < len {
            let (left, right) = (distance(position - 1), distance(position));
            if left != right {
                let differing = K::MAX >> (K::BITS - (left ^ right).width());
                shown = shown | if left < right { differing ^ (differing >> 1) } else { differing };
            }
            position = thread::opaque(position + thread::block_dim_x() as u32);
        }
        self.deciding = self.deciding & block::reduce(shown, |a, b| a | b);
    }
}

impl<K: Bits> Iterator for Digits<K> {
    /// Where the digit begins.
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        if self.deciding == K::ZERO {
            return None;
        }
        let shift = (self.deciding & K::ZERO.minus(self.deciding)).width() - 1;
        self.deciding = self.deciding & !(K::truncate(DIGITS as u64 - 1) << shift);
        Some(shift)
    }
}

/// Sorts the first `len` keys, which are at most `ROWS` for each thread. A barrier comes before the
/// call, and one ends it.
///
/// # Safety
///
/// `len` is within the capacity.
#[inline]
pub(super) unsafe fn radix_sort<W: Widths, const ROWS: usize>(
    staged: &Staged<W>,
    len: u32,
    digits: Digits<W::Key>,
    counters: Shared<u32>,
) {
    let counters = counters.slice(..counter_words(thread::block_dim_x()));
    // Equal keys alone cannot be told apart, so they have no order to keep in the first pass.
    let mut keeps_order = W::PAIRS;
    for shift in digits {
        let digit_of = |key: W::Key| digit(key.minus(digits.least), shift);
        let (own, lane) = (counters.slice(me() / warp::SIZE * STRIDE..), me() % warp::SIZE);
        let own = own.slice(..=DIGITS);
        for nth in 0..COUNTERS_EACH {
            own.set(nth * warp::SIZE + lane, 0);
        }
        // The last counter is for lanes with no item.
        if lane == 0 {
            own.set(DIGITS, 0);
        }
        warp::sync_warp(warp::ALL);

        let (mine, mut items) = (Share::<ROWS>::of_warp(len), [(W::Key::ZERO, 0); ROWS]);
        mine.in_groups(
            |row| match mine.has(row) {
                // SAFETY: the position is below `len`.
                true => unsafe { staged.get(mine.position(row)) },
                false => Default::default(),
            },
            |row, item| {
                items[row] = item;
                own.atomic(if mine.has(row) { digit_of(item.0) } else { DIGITS })
                    .fetch_add(1, Ordering::Relaxed);
            },
        );
        thread::sync_threads();
        counts_to_starts(counters);
        thread::sync_threads();

        let (mine, lane_order) = (mine.afresh(), LaneOrder::new());
        let rows = Share::<ROWS>::first_rows(len.div_ceil(thread::block_dim_x() as u32));
        for (row, &item) in items.iter().enumerate() {
            if !rows.has(row) {
                break;
            }
            let position = if keeps_order {
                lane_order.take(own, digit_of(item.0) as u32)
            } else {
                own.atomic(digit_of(item.0)).fetch_add(mine.has(row).into(), Ordering::Relaxed)
            };
            if mine.has(row) {
                // SAFETY: the counters hand out each position below `len` once.
                unsafe { staged.set(position as usize, item) };
            }
        }
        thread::sync_threads();
        keeps_order = true;
    }
}

/// Turns the counts into where each begins, in the order of digits and then of warps.
#[inline]
fn counts_to_starts(counters: Shared<u32>) {
    let (first, warps) = (me() * COUNTERS_EACH, thread::block_dim_x() / warp::SIZE);
    let mine = counters.slice(first % warps * STRIDE + first / warps..);
    let counts: [u32; COUNTERS_EACH] = core::array::from_fn(|nth| mine.get(nth * STRIDE));
    let (mut start, _) = sum_before(counts.iter().sum::<u32>(), false);
    for (nth, count) in counts.into_iter().enumerate() {
        mine.set(nth * STRIDE, start);
        start += count;
    }
}
