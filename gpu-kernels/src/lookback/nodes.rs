//! Writes and reads the nodes of the tree, whose every word carries a stamp.

use core::array::from_fn;

use warpkit_device::{
    atomic::Atomic,
    bytemuck::{bytes_of, bytes_of_mut},
    prelude::{Ordering::Relaxed, Pod, thread},
};

use super::{Published, SECTOR_WORDS, first_word, node_words};
use crate::{tuning, warp};

/// The words of a node that a warp waits for together.
const BATCH_WORDS: usize = 4 * SECTOR_WORDS;

impl<T: Pod> Published<T> {
    #[inline]
    fn word(&self, node: u32, word: usize) -> Atomic<u64> {
        // SAFETY: `publish` saw that there are words for every node, and the tile is in the grid.
        unsafe { self.tile.states.atomic_unchecked(first_word::<T>(node) + word) }
    }

    /// A whole warp calls this with one value, and each lane writes a word.
    #[inline]
    pub(super) fn write(&self, node: u32, value: T) {
        for round in 0..node_words::<T>().div_ceil(warp::SIZE) {
            let (own, mut bits) = (round * warp::SIZE + warp::lane_id(), 0);
            for (word, bytes) in bytes_of(&value).chunks(4).enumerate() {
                bits = if word == own { warp::rows::word(bytes) } else { bits };
            }
            if own < node_words::<T>() {
                self.word(node, own)
                    .store(u64::from(self.tile.stamp) << 32 | u64::from(bits), Relaxed);
            }
        }
    }

    /// Gives each of the warp's first `count` lanes the value of its `node`.
    ///
    /// A team of lanes reads a node's words together, and the teams take the nodes in rounds. A lane
    /// that read all of its own would ask for each sector several times, and those requests take a
    /// share of the L2 cache's bandwidth from the input.
    #[inline]
    pub(super) fn wait_for(&self, node: u32, count: u32) -> T {
        let (mut value, lane) = (self.total, warp::lane_id());
        let team = size_of::<T>().div_ceil(4).next_power_of_two().min(SECTOR_WORDS);
        let owner = |round: usize| (round * warp::SIZE + lane) / team;
        let of_lane =
            |value, lane| if team == 1 { value } else { warp::shuffle(warp::ALL, value, lane) };
        let nodes: [_; SECTOR_WORDS] =
            from_fn(|round| if round < team { of_lane(node, owner(round)) } else { 0 });

        for (batch, bytes) in bytes_of_mut(&mut value).chunks_mut(4 * BATCH_WORDS).enumerate() {
            let slots = bytes.len().div_ceil(4).next_multiple_of(team);
            let is_wanted = |slot| (owner(slot % team) as u32) < count;
            let words = self.poll(slots, is_wanted, |slot| {
                let word = batch * BATCH_WORDS + slot / team * team + lane % team;
                self.word(nodes[slot % team], word).load(Relaxed)
            });
            for (word, bytes) in bytes.chunks_mut(4).enumerate() {
                let (reader, mut bits) = (lane * team + word % team, 0);
                for round in 0..team {
                    let read = of_lane(words[word / team * team + round], reader % warp::SIZE);
                    bits = if round == reader / warp::SIZE { read } else { bits };
                }
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
            }
        }
        value
    }

    /// Waits for the wanted ones of so many words, and returns their bits.
    ///
    /// The warp leaves the loop together: lanes that drift apart make every later shuffle slow.
    #[inline]
    #[allow(clippy::needless_range_loop, reason = "only constant indices keep arrays in registers")]
    fn poll(
        &self,
        slots: usize,
        is_wanted: impl Fn(usize) -> bool,
        load: impl Fn(usize) -> u64,
    ) -> [u32; BATCH_WORDS] {
        let stamp = self.tile.stamp;
        let is_stale = |seen: u64| (seen >> 32) as u32 != stamp;
        let mut seen: [u64; BATCH_WORDS] =
            from_fn(|slot| u64::from(stamp ^ u32::from(slot < slots && is_wanted(slot))) << 32);
        loop {
            for slot in 0..slots {
                if is_stale(seen[slot]) {
                    seen[slot] = load(slot);
                }
            }
            if !warp::any(warp::ALL, (0..slots).fold(false, |any, slot| any | is_stale(seen[slot])))
            {
                return from_fn(|slot| seen[slot] as u32);
            }
            thread::nanosleep(tuning::LOOKBACK_PAUSE_NS);
        }
    }
}
