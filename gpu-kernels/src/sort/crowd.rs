//! Tells when so many keys share bins that another sort is quicker.
//!
//! Ranking takes a comparison for each *meeting*, which is a pair of keys in one bin.

use warpkit_device::prelude::*;

use super::{
    Widths,
    bins::Seat,
    lean::{clear, me},
    share::Share,
    staged::Staged,
    work::DIGITS,
};
use crate::{block, key::Bits, tuning};

/// The rows whose keys a thread compares with each other at first sight.
const SAMPLED_ROWS: usize = 4;

/// What makes a crowd in one job. Every thread of the block makes each call.
#[derive(Clone, Copy)]
pub(super) struct Crowd {
    len: u32,
    /// The bits in the distance from the smallest key to the largest.
    bits: u32,
}

impl Crowd {
    /// For keys that need no ranking, however full their bins.
    pub const ANY: Self = Self { len: 0, bits: 0 };

    #[inline]
    pub fn of(len: u32, span: impl Bits) -> Self {
        Self { len, bits: span.width() }
    }

    /// Whether the keys of a single segment have so few values to choose from that they must crowd.
    #[inline]
    pub fn is_certain(self) -> bool {
        self.is_made_by((self.len * self.len / 2).unbounded_shr(self.bits))
    }

    /// Whether a sample of this warp's keys already shows a crowd, which spares filling the bins.
    /// Keys alone that are equal do not count, since the bins may be all that they need.
    #[inline]
    pub fn shows_in<W: Widths, const ROWS: usize>(self, keys: &[W::Key; ROWS]) -> bool {
        let threads = thread::block_dim_x();
        // Among many jobs, the look would cost those that are not crowded more than it saves.
        if thread::grid_dim_x() > 1 || (self.len as usize) < SAMPLED_ROWS * threads {
            return false;
        }
        // About the width of a bin.
        let near = !(W::Key::MAX << self.bits.saturating_sub((ROWS * threads).ilog2()));
        let meet = |a: W::Key, b| (a ^ b <= near) & (W::PAIRS | (a != b));
        let mut meets = false;
        for row in 1..SAMPLED_ROWS {
            for earlier in 0..row {
                meets |= meet(keys[row], keys[earlier]);
            }
        }
        // Sorted keys crowd with their neighbours, and not with those of other rows.
        let last = keys[SAMPLED_ROWS - 1];
        let meets_first =
            meet(last, warp::shuffle(warp::ALL, last, 0)) | me().is_multiple_of(warp::SIZE);
        let lanes = warp::ballot(warp::ALL, meets).count_ones();
        warp::all(warp::ALL, meets_first) | (lanes >= tuning::sort_crowd_lanes(W::Key::BITS))
    }

    /// There is no crowd unless some bin has this many keys, a power of two. In a job with `several`
    /// segments that is all that it takes.
    #[inline]
    pub fn suspect(self, several: bool) -> u32 {
        if self.len == 0 { 1 << 15 } else { tuning::sort_crowd(self.len, several) }
    }

    /// Whether the keys that have taken these `seats` are a crowd.
    #[inline]
    pub fn fills<const ROWS: usize>(self, mine: Share<ROWS>, seats: &[Seat; ROWS]) -> bool {
        let mut meetings = 0;
        mine.roughly_each(|row| meetings += if mine.has(row) { seats[row].earlier() } else { 0 });
        self.is_made_by(block::reduce(meetings, |a, b| a + b))
    }

    /// Whether so many meetings take longer than a radix sort.
    #[inline]
    pub fn is_made_by(self, meetings: u32) -> bool {
        meetings > self.bits.div_ceil(DIGITS.ilog2()) * tuning::sort_pass_meetings(self.len)
    }
}

/// A bit for each position of a job, set where a bin starts whose keys are out of order.
///
/// A crowd is often a few values many times over. Keys alone then need ranking only in the few bins
/// that two values share.
#[derive(Clone, Copy)]
pub(super) struct Disorder(pub Shared<u32>);

impl Disorder {
    /// Sets the bits for the first `len` keys, and returns the meetings in those bins. `bin_of` gives
    /// the start and end of a key's bin. This is a barrier.
    ///
    /// # Safety
    ///
    /// `len` is within the capacity, and so are the bins.
    #[inline]
    pub unsafe fn find<W: Widths>(
        self,
        staged: &Staged<W>,
        len: u32,
        bin_of: impl Fn(W::Key) -> (u32, u32),
    ) -> u32 {
        clear(self.0);
        thread::sync_threads();
        // SAFETY: every position below is less than `len`.
        let key_at = |position: u32| unsafe { staged.get(position as usize).0 };
        let mut position = me() as u32 + 1;
        while position < len {
            let key = key_at(position);
            if key_at(position - 1) > key {
                let start = bin_of(key).0;
                // SAFETY: there is a bit for each position. After a check here, ptxas would test at
                // every vote of the kernel whether the warp is still together.
                let word = unsafe { self.0.atomic_unchecked(start as usize / 32) };
                word.fetch_or(1 << (start % 32), Ordering::Relaxed);
            }
            position = thread::opaque(position + thread::block_dim_x() as u32);
        }
        thread::sync_threads();

        let mut meetings = 0;
        for word in thread::strided(me(), len.div_ceil(32) as usize, thread::block_dim_x()) {
            let mut bits = self.0.get_or(word, 0);
            while bits != 0 {
                let (start, end) = bin_of(key_at(32 * word as u32 + bits.trailing_zeros()));
                (meetings, bits) = (meetings + (end - start).pow(2) / 2, bits & (bits - 1));
            }
        }
        block::reduce(meetings, |a, b| a + b)
    }

    /// Whether it has the bin that begins at `start`.
    #[inline]
    pub fn has(self, start: u32) -> bool {
        self.0.get_or(start as usize / 32, 0) >> (start % 32) & 1 != 0
    }
}
