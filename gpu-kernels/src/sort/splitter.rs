//! Which of a range's 256 buckets each key belongs in.

use warpkit_device::prelude::*;

use super::{Items, Plan, Widths, lean::me, quantiles, share::Share, work::DIGITS};
use crate::key::{Bits, Coding};

const DIGIT_BITS: u32 = DIGITS.ilog2();

/// The byte of `key` from bit `shift` up.
#[inline]
pub(super) fn digit<K: Bits>(key: K, shift: u32) -> usize {
    (key >> shift).into() as usize % DIGITS
}

/// How the keys of a range give their digits: by their highest unsettled byte, or by [`quantiles`].
///
/// The lowest byte holds [`bits`](Self::bits), and the next the digit of the first bucket. From there
/// the digits wrap around, so 256 neighbouring ones need not begin at a multiple of 256.
#[plain]
pub(super) struct Splitter(u32);

impl Splitter {
    /// The digits come from the lines of [`quantiles`], which this block has fitted.
    const LINES: u32 = 1 << 16;
    /// Those lines are around a pivot.
    const PIVOT: u32 = 1 << 17;

    /// For keys that agree in all but so many low `bits`.
    #[inline]
    pub fn of_low(bits: u32) -> Self {
        Self(bits)
    }

    /// For encoded keys between two of one sign. A digit that is not the last has `fewer` bits.
    #[inline]
    fn between(least: u32, greatest: u32, fewer: u32) -> Self {
        let mut shift = (greatest - least).width().saturating_sub(DIGIT_BITS);
        shift += u32::from((greatest >> shift) - (least >> shift) >= DIGITS as u32);
        if shift > 0 {
            shift = (shift + fewer).min(u32::BITS - DIGIT_BITS);
        }
        let bits = if least == greatest { 0 } else { shift + DIGIT_BITS };
        Self((digit(least, shift) as u32) << 8 | bits)
    }

    /// For all the keys of a sort, if a sample shows that their top byte would split them unevenly.
    /// The whole block calls this, and can use the result after a barrier. It can `see` each key.
    #[inline]
    pub fn from_sample<W: Widths>(
        items: Items<W>,
        plan: Plan,
        see: impl FnMut(u32),
    ) -> Option<Self> {
        quantiles::fit(items, plan, see).then_some(Self(Self::LINES | W::Key::BITS))
    }

    /// For a range after the first, around one of its keys. The whole block calls this, and a barrier
    /// ends it.
    #[inline]
    pub fn around<K: Bits>(self, pivot: K, coding: Coding<K>) -> Self {
        quantiles::fit_around(pivot, coding);
        Self(self.0 | Self::LINES | Self::PIVOT)
    }

    /// The same splitter, which the compiler then knows to have no lines.
    #[inline]
    pub fn by_byte_if(self, certain: bool) -> Self {
        if certain { Self::of_low(self.bits()) } else { self }
    }

    #[inline]
    fn has_lines<K: Bits>(self) -> bool {
        K::BITS == 32 && self.0 & Self::LINES != 0
    }

    /// How many low bits are unsettled. With none, the items only have to reach the output.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0 % 256
    }

    /// How many lie below the digit.
    #[inline]
    pub fn shift(self) -> u32 {
        self.bits().saturating_sub(DIGIT_BITS)
    }

    /// For the keys in this pair of threads' bucket. Those of the first level can take `fewer` bits.
    #[inline]
    pub fn of_my_bucket<K: Bits>(self, coding: Coding<K>, fewer: u32) -> Self {
        if !self.has_lines::<K>() {
            Self::of_low(self.shift() + fewer)
        } else if self.0 & Self::PIVOT == 0 {
            // SAFETY: this block has fitted the lines.
            let (least, greatest) = unsafe { quantiles::bounds(me() / 2, coding) };
            Self::between(least, greatest, fewer)
        } else if me() / 2 == quantiles::PIVOT_BUCKET {
            Self::of_low(0)
        } else {
            Self(self.0 & !(Self::LINES | Self::PIVOT))
        }
    }

    /// The digit whose bucket is this pair of threads', given `any` key of the range.
    ///
    /// A range's keys either have one sign or have it in their byte. Coding them would therefore only
    /// permute the digits, and permuting the buckets instead costs nothing for each key.
    #[inline]
    pub fn my_digit<K: Bits>(self, any: K, coding: Coding<K>) -> usize {
        let (any, shift) = (coding.encode(any), self.shift());
        let wanted = digit((self.0 >> 8) + me() as u32 / 2, 0);
        let change = K::truncate((digit(any, shift) ^ wanted) as u64) << shift;
        if self.has_lines::<K>() { me() / 2 } else { digit(coding.decode(any ^ change), shift) }
    }

    /// [`Share::in_groups`], which also gives `start` the row's key, not encoded, and its digit.
    #[inline]
    pub fn in_groups<K: Bits, T: Copy + Default, const N: usize>(
        self,
        mine: Share<N>,
        key: impl Fn(usize) -> K,
        start: impl Fn(usize, K, usize) -> T,
        end: impl FnMut(usize, T),
    ) {
        if self.has_lines::<K>() {
            // SAFETY: this block has fitted the lines.
            let start = |row, key| start(row, key, unsafe { quantiles::bucket(key) });
            mine.in_groups(|row| start(row, key(row)), end);
        } else {
            let start = |row, key| start(row, key, digit(key, self.shift()));
            mine.in_groups(|row| start(row, key(row)), end);
        }
    }
}
