//! Tells from a sample whether many common values or tight clusters lie all over the keys' range.
//!
//! Each such lump keeps its bucket too long for a job, level after level, so those keys are better
//! sorted in [`passes`](super::passes). Every block must reach the same verdict, so it rests only on
//! counts, which do not depend on the order of the threads.

use warpkit_device::prelude::*;

use super::{
    PARTITION_THREADS, Plan,
    lean::{clear, me},
};
use crate::{
    key::Bits,
    sample::slot,
    tuning::{SORT_LEAST_SAMPLE, SORT_LUMPS},
};

const SLOTS: usize = 2 * SORT_LEAST_SAMPLE;
/// A slot counts values in its low half and lumps in its high half.
const LUMP: u32 = 1 << 16;

/// How often the sample has each hash of a key, and of its high bits.
pub(super) struct Lumps {
    counts: Shared<u32>,
    votes: Shared<u32>,
    /// One if this thread's part of the sample counts. A long sample is thinned out.
    weight: u32,
    /// The low bits in which the keys of a lump can differ.
    lump_bits: u32,
    is_long: bool,
    last_key: u32,
}

impl Lumps {
    /// Counts in `words`, after a barrier.
    #[inline]
    pub fn new(words: Shared<u32>, plan: Plan) -> Self {
        let (counts, votes) = (words.slice(..SLOTS), shared_array![u32; 4]);
        clear(counts);
        clear(votes);
        let thinning = plan.samples as usize / SORT_LEAST_SAMPLE;
        let weight = (me() & thinning.wrapping_sub(1) == 0).into();
        let lump_bits = if plan.whole > SORT_LUMPS.short { SORT_LUMPS.cluster_bits } else { 0 };
        Self {
            counts,
            votes,
            weight,
            lump_bits,
            is_long: plan.whole > SORT_LUMPS.long,
            last_key: 0,
        }
    }

    #[inline]
    pub fn add(&mut self, key: u32) {
        for (bits, one) in [(key, 1), (key >> self.lump_bits, LUMP)] {
            self.counts.atomic(slot::<SLOTS>(bits)).fetch_add(self.weight * one, Ordering::Relaxed);
        }
        self.last_key = key;
    }

    /// The verdict, after a barrier. The whole block calls this.
    #[inline]
    pub fn are_many(self) -> bool {
        let mine = (0..SLOTS / PARTITION_THREADS).map(|row| row * PARTITION_THREADS + me());
        let (value, lump) = mine
            .map(|slot| self.counts.get(slot))
            .fold((0, 0), |most, count| (most.0.max(count % LUMP), most.1.max(count / LUMP)));
        if !thread::sync_threads_or(lump >= SORT_LUMPS.largest) {
            return false;
        }

        let region = (self.last_key ^ self.last_key.spread_sign()) >> SORT_LUMPS.region_bits;
        let is_apart = warp::match_any(warp::ALL, region).count_ones() <= warp::SIZE as u32 / 2;
        let is_common = self.is_long && value >= SORT_LUMPS.size;
        let votes = [value > 0, is_apart, lump >= SORT_LUMPS.size, is_common];
        for (nth, &vote) in votes.iter().enumerate() {
            self.votes.atomic(nth).fetch_add(vote.into(), Ordering::Relaxed);
        }
        thread::sync_threads();
        let [values, apart, lumps, common] = [0, 1, 2, 3].map(|nth| self.votes.get(nth));
        // Levels are quick for a few values, for one common value and for a narrow range.
        values >= SORT_LUMPS.values
            && apart >= PARTITION_THREADS as u32 / 2
            && lumps >= SORT_LUMPS.lumps + 2 * common
    }
}
