//! How a block learns, within one launch, what all the tiles before its own add up to.
//!
//! This is the single pass of Merrill and Garland's decoupled look-back, with two differences.
//!
//! **The tree is fixed.** Each tile publishes its total, the last tile of each *group* of 32 the
//! group's total, and the last tile of each *span* of 32 groups the total of everything so far. A
//! tile combines a span's node, the groups since, and the tiles of the last few groups. Timing never
//! changes the association, so floats get the same bits on every run, and the only serial chain has
//! one link for 1,024 tiles.
//!
//! **Nothing is cleared.** The counter that hands out tiles also numbers the launches, and every
//! 32 bits of a node share an atomic word with that number, its *stamp*. A word with another stamp
//! is not yet written, whatever launch or type left it, and no fence is needed.
//!
//! A node fills whole sectors of memory, is written by one instruction, and is prefetched long
//! before. A part of a sector that has left the L2 cache would have to wait for DRAM, behind all the
//! input, and every later tile with it.

mod nodes;
mod prefetch;

pub(crate) use prefetch::Prefetch;
use warpkit_device::{
    prelude::{Ordering::Relaxed, Out, Pod, shared_array, thread},
    view::{Space, View},
};

use crate::{
    block,
    tuning::{self, RECENT_GROUPS},
    warp::{
        self,
        rows::{get_whole, set_whole},
    },
};

const GROUP: u32 = warp::SIZE as u32;
const SPAN: u32 = GROUP * GROUP;
/// The counter has a line of memory to itself.
const COUNTER_WORDS: usize = 16;
const SECTOR_WORDS: usize = 4;
/// Stamps wrap after 2^32 launches, so this often a launch renews the ones that it does not write.
const RENEWAL_PERIOD: u32 = 1 << 30;

/// The words of state that a launch of `tiles` blocks needs to look back at totals of type `T`.
pub const fn state_words<T>(tiles: usize) -> usize {
    COUNTER_WORDS + nodes(tiles as u32) as usize * node_words::<T>()
}

const fn node_words<T>() -> usize {
    size_of::<T>().div_ceil(4).next_multiple_of(SECTOR_WORDS)
}

/// The tiles' nodes come first, then the groups', then the spans'.
const fn nodes(tiles: u32) -> u32 {
    tiles + tiles / GROUP + tiles / SPAN
}

#[inline]
fn group_node(group: u32) -> u32 {
    tiles() + group
}

#[inline]
fn span_node(span: u32) -> u32 {
    tiles() + tiles() / GROUP + span
}

#[inline]
fn first_word<T>(node: u32) -> usize {
    COUNTER_WORDS + node as usize * node_words::<T>()
}

/// A block's part of the input. Tiles go to blocks in the order in which they ask, so a block only
/// ever waits for blocks that are running.
///
/// The grid has a block of at least two warps for each tile, and a kernel takes one tile and looks
/// back once. `states` is all of a buffer that started as zeros, that only these methods write, and
/// that has at least [`state_words`].
///
/// ```
/// use gpu_kernels::{block, lookback::Tile};
/// use warpkit_device::prelude::*;
///
/// #[kernel(block = 256)]
/// pub fn running_totals(items: Out<u32>, states: Out<u64>) {
///     let tile = Tile::take(states, 256);
///     let (items, t) = (tile.of(items), thread::thread_idx_x());
///     let in_tile = block::scan(items.get_or(t, 0), u32::wrapping_add);
///     let earlier = tile.publish(in_tile.total).look_back(u32::wrapping_add);
///     if t < items.len() {
///         items.set(t, earlier.unwrap_or(0).wrapping_add(in_tile.inclusive));
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Tile {
    index: u32,
    items: usize,
    stamp: u32,
    states: Out<u64>,
}

impl Tile {
    /// Takes the next tile of `items` items.
    #[inline]
    pub fn take(states: Out<u64>, items: usize) -> Self {
        if tiles() == 1 {
            return Self { index: 0, items, stamp: 0, states };
        }
        let (leads, slot) = (thread::rank() == 0, shared_array![u64; 1]);
        if leads {
            slot.set(0, states.atomic(0).fetch_add(1, Relaxed));
        }
        thread::sync_threads();
        let drawn = slot.get(0);
        let stamp = ((drawn >> 32) as u32).wrapping_add(1);
        let tile = Self { index: (drawn as u32).min(tiles() - 1), items, stamp, states };
        if tile.is_last() {
            if leads {
                states.atomic(0).store(u64::from(stamp) << 32, Relaxed);
            }
            if stamp.is_multiple_of(RENEWAL_PERIOD) {
                tile.renew_stamps();
            }
        }
        tile
    }

    /// How many tiles come before this one.
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// The index of its first item.
    #[inline]
    pub fn start(self) -> usize {
        self.index() * self.items
    }

    /// Whether no tile comes after it.
    #[inline]
    pub fn is_last(self) -> bool {
        self.index + 1 == tiles()
    }

    /// Its part of an array.
    #[inline]
    pub fn of<T: Pod, S: Space>(self, array: View<T, S>) -> View<T, S> {
        array.window(self.start(), self.items)
    }

    /// Tells the later tiles this one's total, which every thread passes.
    #[inline]
    pub fn publish<T: Pod>(self, total: T) -> Published<T> {
        assert!(block::threads() >= 2 * warp::SIZE, "a look-back needs two warps");
        assert!(self.states.len() >= state_words::<T>(tiles() as usize), "too few tile states");
        let published = Published { tile: self, total };
        if warp::warp_id() == 0 && !self.is_last() {
            published.write(self.index, total);
        }
        if thread::rank() == warp::SIZE {
            let later = self.index + tuning::PREFETCH_AHEAD_NODES;
            self.states.prefetch(first_word::<T>(later));
            if later.is_multiple_of(GROUP) {
                self.states.prefetch(first_word::<T>(group_node(later / GROUP)));
                self.states.prefetch(first_word::<T>(span_node(later / SPAN)));
            }
        }
        published
    }

    /// Words that other blocks write meanwhile keep what they are given.
    #[inline]
    fn renew_stamps(self) {
        let words = self.states.window(COUNTER_WORDS, usize::MAX);
        for index in thread::block_stride(words.len()) {
            let (word, stale) = (words.atomic(index), u64::from(self.stamp.wrapping_sub(1)) << 32);
            let seen = word.load(Relaxed);
            if (seen >> 32) as u32 != self.stamp {
                let _ = word.compare_exchange(seen, stale, Relaxed);
            }
        }
    }
}

/// A [`Tile`] whose total is on its way. Work that needs nothing of other tiles can hide the wait.
#[must_use = "later tiles may wait for this one's look-back"]
pub struct Published<T> {
    tile: Tile,
    total: T,
}

impl<T: Pod> Published<T> {
    /// Gives every thread the earlier tiles' totals combined in order, or `None` in the first tile.
    /// It is also a barrier.
    #[inline]
    pub fn look_back(self, combine: impl Fn(T, T) -> T + Copy) -> Option<T> {
        let (total, parts) = (self.total, shared_array![T; RECENT_GROUPS as usize + 1]);
        let (index, lane) = (self.tile.index, warp::lane_id() as u32);
        let (group, in_group) = (index / GROUP, index % GROUP);
        if tiles() == 1 {
            thread::sync_threads();
            return None;
        }

        // Warp `age` reads the tiles of the group that many before this one, and the warp after
        // those all that is older.
        let recent = RECENT_GROUPS.min(block::threads() as u32 / GROUP - 1);
        let (age, oldest) = (warp::warp_id() as u32, group.min(recent));
        if age <= oldest {
            let (count, node) = if age < recent {
                (if age == 0 { in_group } else { GROUP }, (group - age) * GROUP + lane)
            } else {
                let groups = group + 1 - recent;
                let (span, spans) = (groups / GROUP, u32::from(groups >= GROUP));
                let of_group = group_node(span * GROUP + lane) - spans;
                (spans + groups % GROUP, if lane < spans { span_node(span - 1) } else { of_group })
            };
            let part = warp::reduce_first(count as usize, self.wait_for(node, count), combine);
            if lane == 0 {
                set_whole(parts, age as usize, part);
            }
            if age == 0 && in_group == GROUP - 1 {
                self.write(group_node(group), combine(warp::shuffle(warp::ALL, part, 0), total));
            }
        }
        thread::sync_threads();

        let mut earlier = get_whole(parts, oldest as usize);
        for age in (0..RECENT_GROUPS).rev() {
            if age < oldest && (age > 0 || in_group > 0) {
                earlier = combine(earlier, get_whole(parts, age as usize));
            }
        }
        if index % SPAN == SPAN - 1 && warp::warp_id() == 0 {
            self.write(span_node(index / SPAN), combine(earlier, total));
        }
        (index > 0).then_some(earlier)
    }
}

#[inline]
fn tiles() -> u32 {
    thread::grid_dim_x() as u32
}
