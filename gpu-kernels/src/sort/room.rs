//! The shared memory in which a block sorts a job.

use warpkit_device::prelude::*;

use super::{
    Job, Widths,
    bins::{Bins, Scale, words_each},
    crowd::Disorder,
    heads::Heads,
    items::{Pairs, carve},
    lean::{Quad, me},
    radix::counter_words,
    staged::{PROBE, Staged},
};
use crate::{key::Bits, tuning::Finishing};

/// The words that hold the bins, and then perhaps the counters of a radix sort.
#[inline]
const fn counting_words(rows: usize, threads: usize) -> usize {
    let (bins, counters) = (words_each(rows) * threads, counter_words(threads));
    if bins > counters { bins } else { counters }
}

/// The shared memory of [`finish`](super::finish) in blocks of this `shape`, for jobs of `rows` rows,
/// or of [`windows`](super::windows) if they are `segmented`.
pub const fn finish_shared_bytes<W: Widths>(
    shape: Finishing,
    rows: usize,
    segmented: bool,
) -> usize {
    let Finishing { threads, rows: most, .. } = shape;
    let tag = if W::PAIRS || segmented { size_of::<u16>() } else { 0 };
    let words = counting_words(most, threads) + Heads::words(most * threads);
    words * size_of::<u32>() + (rows * threads + PROBE) * (W::BYTES + tag)
}

/// The parts of that memory, for one job of up to `ROWS` rows.
pub(super) struct Room<W: Widths, const ROWS: usize> {
    pub bins: Bins<ROWS>,
    /// A radix sort counts where the bins were.
    pub counters: Shared<u32>,
    /// For [`Heads`]. A job with one segment has none, and keeps its [`Disorder`] here.
    pub heads: Shared<u32>,
    pub staged: Staged<W>,
    // What only the last step needs waits here, while the keys take the registers.
    start: Shared<usize>,
    scale: Shared<Quad>,
}

impl<W: Widths, const ROWS: usize> Room<W, ROWS> {
    /// Room for a `job` of at most `capacity` items, usable after a barrier.
    #[inline]
    pub fn new(job: Job, capacity: u32, segmented: bool) -> Self {
        let (capacity, threads) = (thread::opaque(capacity), thread::block_dim_x());
        let slots = capacity as usize + PROBE;
        assert!(
            job.len <= capacity.min((ROWS * threads) as u32),
            "a job is too long for its block"
        );
        let mut memory = shared::dynamic();
        let counters = carve(&mut memory, counting_words(ROWS, threads));
        let room = Self {
            bins: Bins::new(counters),
            counters,
            heads: carve(&mut memory, Heads::words(ROWS * threads)),
            staged: Staged {
                items: Pairs::carve(&mut memory, slots),
                tags: carve(&mut memory, if W::PAIRS || segmented { slots } else { 0 }),
            },
            start: shared_array![usize; 1],
            scale: shared_array![Quad; 1],
        };
        if me() < PROBE {
            // SAFETY: the slots are there for this.
            unsafe { room.staged.set(job.len as usize + me(), (W::Key::MAX, u16::MAX.into())) };
        } else if me() == PROBE {
            room.start.set(0, job.start);
        }
        room
    }

    #[inline]
    pub fn disorder(&self) -> Disorder {
        Disorder(self.heads)
    }

    /// The index of the job's first item.
    #[inline]
    pub fn start(&self) -> usize {
        self.start.get(0)
    }

    /// Every thread calls this. After a barrier, [`scale`](Self::scale) gives it back.
    #[inline]
    pub fn keep_scale(&self, scale: Scale<W::Key>) {
        if me() == 0 {
            self.scale.set(0, Quad(scale.to_words()));
        }
    }

    #[inline]
    pub fn scale(&self) -> Scale<W::Key> {
        Scale::from_words(self.scale.get(0).0)
    }
}
