//! Counts the digits of each chunk, and tells a chunk how many the ones before it have.

use core::marker::PhantomData;

use warpkit_device::prelude::*;

use super::{
    CONTROL_WORDS, Chunk, Items, PARTITION_THREADS, TALLY_WORDS, Widths,
    lean::{clear, extremes, me},
    share::{Share, tiles},
    splitter::Splitter,
    team::Team,
    work::{DIGITS, Task},
};
use crate::{block, key::Bits};

const WARPS: usize = PARTITION_THREADS / warp::SIZE;

/// Several counters for each digit, in shared memory. Two neighbouring threads look after
/// half of a digit's each.
///
/// For pairs and in a `PASS` each warp has its own, which keeps equal digits in order. Otherwise the
/// order cannot be seen, so the lanes are spread over the copies, and a common digit is no bottleneck.
pub(super) struct Counters<W, const PASS: bool = false>(Shared<u32>, PhantomData<W>);

impl<W, const PASS: bool> Clone for Counters<W, PASS> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W, const PASS: bool> Copy for Counters<W, PASS> {}

impl<W: Widths, const PASS: bool> Counters<W, PASS> {
    /// Whether equal digits keep their order.
    pub const ORDERED: bool = W::PAIRS || PASS;
    const COPIES: usize = if Self::ORDERED { WARPS } else { WARPS / 2 };
    /// Puts a digit's copies in different banks, and leaves room for one that no key has.
    const STRIDE: usize = DIGITS + 32 / Self::COPIES;

    #[inline]
    pub fn new() -> Self {
        Self(shared_array![u32; WARPS * DIGITS + 32], PhantomData)
    }

    /// Their memory, for another use.
    #[inline]
    pub fn words(self) -> Shared<u32> {
        self.0
    }

    /// The copy that this thread counts in.
    #[inline]
    pub fn mine(self) -> Shared<u32> {
        let copy = if Self::ORDERED { me() / warp::SIZE } else { me() } % Self::COPIES;
        self.0.slice(copy * Self::STRIDE..).slice(..=DIGITS)
    }

    /// Counts this thread's keys, and passes each row's digit to `then`.
    #[inline]
    pub fn count<const N: usize>(
        self,
        mine: Share<N>,
        keys: &[W::Key; N],
        splitter: Splitter,
        mut then: impl FnMut(usize, usize),
    ) {
        let copy = self.mine();
        let add = |row, digit| {
            copy.atomic(if mine.has(row) { digit } else { DIGITS }).fetch_add(1, Ordering::Relaxed);
            then(row, digit);
        };
        splitter.in_groups(mine, |row| keys[row], |_, _, digit| digit, add);
    }

    /// The counters of `digit` that this thread looks after: the index of each, and its count.
    #[inline]
    fn read(self, digit: usize) -> [(usize, u32); WARPS / 2] {
        let first = me() % 2 * (Self::COPIES / 2) * Self::STRIDE + digit % DIGITS;
        core::array::from_fn(|nth| {
            let index = first + nth * Self::STRIDE;
            (index, if nth < Self::COPIES / 2 { self.0.get(index) } else { 0 })
        })
    }

    /// This thread's half of the count of `digit`.
    #[inline]
    pub fn half(self, digit: usize) -> u32 {
        self.read(digit).iter().map(|&(_, count)| count).sum()
    }

    /// Turns this thread's counts into where each begins, the first at `start`.
    #[inline]
    pub fn counts_to_starts(self, digit: usize, mut start: u32) {
        // Reading them again spares registers, when the keys take most of them.
        for &(index, count) in &self.read(digit)[..Self::COPIES / 2] {
            self.0.set(index, start);
            start += count;
        }
    }

    #[inline]
    pub fn clear(self) {
        clear(self.0.slice(..Self::COPIES * Self::STRIDE));
    }
}

/// Writes the chunk's tally.
#[inline]
pub(super) fn count<W: Widths, const ROWS: usize>(
    items: Items<W>,
    task: Shared<Task>,
    counters: Counters<W>,
    tallies: Out<u32>,
) {
    let Task { chunk, start, len, .. } = task.get(0);
    let range = chunk.range();
    let first = items.key(range.place, range.start);
    let source = items.source(range.place, start, len);
    let mut varying = W::Key::ZERO;
    counters.clear();
    thread::sync_threads();
    for done in tiles(len, (ROWS * PARTITION_THREADS) as u32) {
        let mine = Share::<ROWS>::of_block(len - done);
        let (keys, mine) = (source.keys(done, mine), mine.afresh());
        counters.count(mine, &keys, range.splitter, |row, _| {
            varying = if mine.has(row) { varying | (keys[row] ^ first) } else { varying };
        });
    }
    let (_, varying_bits) = extremes(0, varying.width());
    let half = counters.half(range.splitter.my_digit(first, items.coding));
    Team::<W>::reset(task.get(0), tallies);
    let (t, total) = (me(), half + warp::shuffle_xor(warp::ALL, half, 1));
    if t % 2 == 0 || t == 1 {
        let (index, word) = if t == 1 { (DIGITS, varying_bits) } else { (t / 2, total) };
        tallies.set(task.get(0).listed as usize * TALLY_WORDS + index, word);
    }
}

/// The tallies of a range's chunks, as one chunk sees them.
///
/// Chunks form groups of about the square root of their number. The last of a group to be counted
/// turns the group's tallies into running totals, so no chunk has more than a few dozen to add up.
#[derive(Clone, Copy)]
pub(super) struct Tallies {
    words: Out<u32>,
    first_listed: u32,
    leader: u32,
    index: u32,
    count: u32,
    /// A group has two to this power chunks.
    group_bits: u32,
}

/// Tallies that each of a digit's two threads reads at a time. One alone reads twice as many.
const BATCH: usize = 8;

impl Tallies {
    #[inline]
    pub fn of(Task { chunk, listed, leader, .. }: Task, all: Out<u32>) -> Self {
        let Chunk { index, count, .. } = chunk;
        let words = all
            .slice((listed - index) as usize * TALLY_WORDS..)
            .slice(..count as usize * TALLY_WORDS);
        assert!(index < count && leader < count, "a chunk is not one of its range's");
        let group_bits = if count <= 32 { 0 } else { (count.ilog2() / 2).min(7) };
        Self { words, first_listed: listed - index, leader, index, count, group_bits }
    }

    /// The count of `digit` in the tally of `chunk`, or of the last. Loads that have no condition
    /// overlap.
    #[inline]
    fn count_of(self, chunk: u32, digit: usize) -> u32 {
        let index = chunk.min(self.count - 1) * TALLY_WORDS as u32 + digit as u32;
        // SAFETY: the chunk is one of the range's.
        unsafe { self.words.get_unchecked(index as usize) }
    }

    /// Follows [`count`].
    #[inline]
    pub fn fold_group(self, control: Out<u32>) {
        if self.group_bits == 0 {
            return;
        }
        let (first, t) = (self.index >> self.group_bits << self.group_bits, me());
        let end = self.count.min(first + (1 << self.group_bits));
        let counter = CONTROL_WORDS + (self.first_listed + first) as usize;
        thread::sync_threads();
        if !block::arrives_last(control, counter, (end - first) as usize) || t >= DIGITS {
            return;
        }
        let mut total = 0;
        for batch in thread::strided(first as usize, end as usize, 2 * BATCH) {
            let chunk = |nth: usize| (batch + nth) as u32;
            let counts: [u32; 2 * BATCH] =
                core::array::from_fn(|nth| self.count_of(chunk(nth).min(end - 1), t));
            for (nth, count) in counts.iter().enumerate() {
                if chunk(nth) < end {
                    total += count;
                    let index = chunk(nth) * TALLY_WORDS as u32 + t as u32;
                    // SAFETY: the chunk is one of the range's.
                    unsafe { self.words.set_unchecked(index as usize, total) };
                }
            }
        }
    }

    /// How many keys have this thread's digit: in the chunks before the team, and in all of them.
    #[inline]
    pub fn of_digit(self) -> (usize, usize) {
        let (digit, half) = (me() / 2, me() % 2);
        let my_group = self.leader >> self.group_bits;
        let follows = half == 0 && self.leader > my_group << self.group_bits;
        let in_group = self.count_of(self.leader.saturating_sub(1), digit) as usize;
        let (groups, mut earlier, mut total) = (((self.count - 1) >> self.group_bits) + 1, 0, 0);
        for batch in thread::strided(half, groups as usize, 2 * BATCH) {
            let group = |nth: usize| (batch + 2 * nth) as u32;
            let counts: [u32; BATCH] = core::array::from_fn(|nth| {
                self.count_of(((group(nth) + 1) << self.group_bits) - 1, digit)
            });
            for (nth, &count) in counts.iter().enumerate() {
                total += if group(nth) < groups { count as usize } else { 0 };
                earlier += if group(nth) < my_group { count as usize } else { 0 };
            }
        }
        let both = |half: usize| half + warp::shuffle_xor(warp::ALL, half, 1);
        (both(earlier + if follows { in_group } else { 0 }), both(total))
    }

    /// How many low bits of the range's keys are not the same in all.
    #[inline]
    pub fn varying_bits(self) -> u32 {
        let mine = thread::strided(me(), self.count as usize, PARTITION_THREADS);
        let widest = mine.fold(0, |bits, chunk| self.count_of(chunk as u32, DIGITS).max(bits));
        extremes(0, widest).1
    }
}
