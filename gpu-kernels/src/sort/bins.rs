//! Spreads the keys of a job over at least as many bins as there are keys, in order.

use warpkit_device::prelude::*;

use super::{
    heads::Segments,
    lean::{clear, me, sum_before},
};
use crate::key::Bits;

/// Maps keys onto `0..2^32`, in order, so that the job's smallest and largest lie at the ends.
#[derive(Clone, Copy, Default)]
pub(super) struct Scale<K> {
    least: K,
    shift: u32,
    factor: u32,
}

impl<K: Bits> Scale<K> {
    #[inline]
    pub fn between(least: K, greatest: K) -> Self {
        let span = greatest.minus(least);
        let shift = span.width().saturating_sub(20);
        Self { least, shift, factor: u32::MAX / ((span >> shift).into() as u32).saturating_add(1) }
    }

    #[inline]
    pub fn to_words(self) -> [u32; 4] {
        let least: u64 = self.least.into();
        [least as u32, (least >> 32) as u32, self.shift, self.factor]
    }

    #[inline]
    pub fn from_words([low, high, shift, factor]: [u32; 4]) -> Self {
        Self { least: K::truncate(u64::from(high) << 32 | u64::from(low)), shift, factor }
    }

    /// The key's bin, of the `bins` from `first` on.
    #[inline]
    pub fn bin(self, key: K, (first, bins): (u32, u32)) -> u32 {
        let fraction = (key.minus(self.least) >> self.shift).into() as u32;
        let fraction = fraction.wrapping_mul(self.factor);
        first.wrapping_add(((u64::from(fraction) * u64::from(bins)) >> 32) as u32)
    }

    /// Whether different keys never share one of so many bins.
    #[inline]
    pub fn separates(self, bins: u32) -> bool {
        (u64::from(self.factor) * u64::from(bins)) >> 32 != 0
    }
}

/// A 16-bit counter for each bin of a job of up to `ROWS` rows, and one more.
#[derive(Clone, Copy)]
pub(super) struct Bins<const ROWS: usize>(Shared<u32>);

/// How many words of [`Bins`] each thread looks after. Odd, so that they use different banks.
#[inline]
pub(super) const fn words_each(rows: usize) -> usize {
    (rows / 2 + 1) | 1
}

/// A key's bin, and how many keys came to it before.
#[derive(Clone, Copy, Default)]
pub(super) struct Seat(u32);

impl Seat {
    #[inline]
    pub fn bin(self) -> u32 {
        self.0 & 0xffff
    }

    #[inline]
    pub fn earlier(self) -> u32 {
        self.0 >> 16
    }
}

impl<const ROWS: usize> Bins<ROWS> {
    /// Empty bins at the front of `words`. They are usable after a barrier.
    #[inline]
    pub fn new(words: Shared<u32>) -> Self {
        let words = words.slice(..words_each(ROWS) * thread::block_dim_x());
        clear(words);
        Self(words)
    }

    #[inline]
    pub fn count(self) -> u32 {
        2 * self.0.len() as u32 - 1
    }

    /// A segment's first bin, and how many it has: one for each key, or all if it is the only one.
    #[inline]
    pub fn of_segment<S: Segments>(self, (start, end): (u32, u32)) -> (u32, u32) {
        if S::SEVERAL { (start, end.wrapping_sub(start)) } else { (0, self.count()) }
    }

    /// Counts a key in its bin, if it is `real`: adding zero costs less than a branch.
    ///
    /// # Safety
    ///
    /// `bin` is below [`count`](Self::count).
    #[inline]
    #[track_caller]
    pub unsafe fn take_seat(self, real: bool, bin: u32) -> Seat {
        // SAFETY: the caller's promise.
        let word = unsafe { self.0.atomic_unchecked(bin as usize / 2) };
        // This rotation swaps the bin's half of the word with the high one.
        let turn = bin * 16 + 16;
        let before = word.fetch_add((u32::from(real) << 16).rotate_left(turn), Ordering::Relaxed);
        Seat(before.rotate_left(turn) & 0xffff_0000 | bin)
    }

    /// Turns the counts into where each bin starts. Returns whether any bin has a `crowd` of keys,
    /// which is a power of two.
    #[inline]
    pub fn counts_to_starts(self, crowd: u32) -> bool {
        let mine = self.0.slice(me() * words_each(ROWS)..);
        let (mut halves, mut any) = (0, 0);
        for nth in 0..words_each(ROWS) {
            let word = mine.get(nth);
            (halves, any) = (halves + word, any | word);
        }
        let both = |word: u32| word.wrapping_mul(0x1_0001) >> 16;
        let (mut start, crowded) = sum_before(both(halves), any & !((crowd - 1) * 0x1_0001) != 0);
        for nth in 0..words_each(ROWS) {
            // Reading it again spares a register, when the keys take most of them.
            let word = mine.get(nth);
            mine.set(nth, start * 0x1_0001 + (word << 16));
            start += both(word);
        }
        crowded
    }

    /// Where a bin starts, which is where the one before it ends.
    ///
    /// # Safety
    ///
    /// `bin` is at most [`count`](Self::count).
    #[inline]
    #[track_caller]
    unsafe fn start(self, bin: u32) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<u16>().get_unchecked(bin as usize).into() }
    }

    /// Where a bin starts and ends.
    ///
    /// # Safety
    ///
    /// `bin` is below [`count`](Self::count).
    #[inline]
    #[track_caller]
    pub unsafe fn bounds(self, bin: u32) -> (u32, u32) {
        // SAFETY: the caller's promise.
        unsafe { (self.start(bin), self.start(bin + 1)) }
    }

    /// Where a key goes, so that all are in the order of their bins.
    #[inline]
    #[track_caller]
    pub fn position(self, seat: Seat) -> u32 {
        // SAFETY: only a bin that is there has seats.
        unsafe { self.start(seat.bin()) + seat.earlier() }
    }
}
