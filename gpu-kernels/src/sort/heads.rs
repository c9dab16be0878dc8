//! Where the segments of a job start and end.

use warpkit_device::prelude::*;

use super::{
    Window,
    lean::{clear, me},
};
use crate::offsets::Offsets;

/// How a job divides into segments, which stay where they are.
pub(super) trait Segments: Copy {
    /// Whether there can be more than one.
    const SEVERAL: bool;

    /// Where the segment of the item at `position` starts and ends, both within the job.
    #[inline]
    fn around(self, position: u32) -> (u32, u32) {
        self.around_lane(position / 32, position % 32)
    }

    /// [`around`](Self::around) position `32 * run + lane`.
    fn around_lane(self, run: u32, lane: u32) -> (u32, u32);

    /// Whether there are several, and none is longer than `most`. If several, this is a barrier.
    #[inline]
    fn are_short(self, _most: usize) -> bool {
        false
    }

    /// Calls `work` with the start and end of each of this thread's share of several.
    #[inline]
    fn each(self, _work: impl FnMut(u32, u32)) {}
}

/// A single segment of this length.
impl Segments for u32 {
    const SEVERAL: bool = false;

    #[inline]
    fn around_lane(self, _: u32, _: u32) -> (u32, u32) {
        (0, self)
    }
}

/// Two words for each 32 positions of a job: the bounds of the segment that reaches their first
/// from before, and a bit for each at which a segment starts.
#[derive(Clone, Copy)]
pub(super) struct Heads {
    words: Shared<u32>,
    /// The low words of the job's offsets, so many words apart.
    offsets: (In<u32>, usize),
    start: u32,
}

impl Heads {
    #[inline]
    pub const fn words(len: usize) -> usize {
        2 * (len / 32 + 2)
    }

    /// Those of the segments `from..to`, usable after [`are_short`](Segments::are_short) has said
    /// no and a barrier.
    #[inline]
    pub fn new(words: Shared<u32>, offsets: Offsets, from: Window, to: Window) -> Self {
        clear(words);
        let (low_words, step) = offsets.low_words();
        let offsets = (low_words.slice(from.segment * step..=to.segment * step), step);
        Self { words, offsets, start: thread::opaque(from.start as u32) }
    }

    #[inline]
    fn mark(self, start: u32, end: u32) {
        let mut run = end / 32;
        self.words.atomic(2 * run as usize + 1).fetch_or(1 << (end % 32), Ordering::Relaxed);
        while run > start / 32 {
            self.words.set(2 * run as usize, start | end << 16);
            run = thread::opaque(run - 1);
        }
    }
}

impl Segments for Heads {
    const SEVERAL: bool = true;

    #[inline]
    fn are_short(self, most: usize) -> bool {
        let mut longest = 0;
        if most > 0 {
            self.each(|start, end| longest = longest.max(end - start));
        }
        let short = thread::sync_threads_and(longest as usize <= most) && most > 0;
        if !short {
            self.each(|start, end| self.mark(start, end));
        }
        short
    }

    #[inline]
    fn each(self, mut work: impl FnMut(u32, u32)) {
        let (words, step) = self.offsets;
        for index in thread::strided((me() + 1) * step, words.len(), thread::block_dim_x() * step) {
            // SAFETY: both are below the length.
            let [start, end] = [index - step, index].map(|at| unsafe { words.get_unchecked(at) });
            work(start.wrapping_sub(self.start), end.wrapping_sub(self.start));
        }
    }

    #[inline]
    fn around_lane(self, run: u32, lane: u32) -> (u32, u32) {
        let (at, up_to_mine) = (2 * run as usize, u32::MAX >> (31 - lane));
        let halves = self.words.cast::<u16>();
        // SAFETY: positions lie in the block's rows, and a run follows the last.
        unsafe {
            let heads = self.words.get_unchecked(at + 1);
            let (below, above) = (heads & up_to_mine, (heads & !up_to_mine).reverse_bits());
            let (before, after) = (halves.get_unchecked(2 * at), halves.get_unchecked(2 * at + 5));
            let highest = |bits: u32| thread::opaque(31u32.wrapping_sub(bits.leading_zeros()));
            let (start, end) = (
                (32 * run).wrapping_add(highest(below)),
                (32 * run + 31).wrapping_sub(highest(above)),
            );
            (
                if below == 0 { before.into() } else { start },
                if above == 0 { after.into() } else { end },
            )
        }
    }
}
