//! Runs of equal neighbours, in one pass: unique, run-length encoding and reduction by key.
//!
//! The first item of a run is its *head*. A head writes its own key and the total of the run that
//! it ends, so the look-back carries the number of heads and the total of the run still open.
//!
//! The grid covers at least one place past the input, and each such place counts as a head. The
//! first ends the last run like any other, and no operator ever sees what they hold.

mod bitwise;
pub mod encode;
pub mod reduce;

pub use bitwise::Bitwise;
use warpkit_device::{
    bytemuck::{Zeroable, bytes_of},
    prelude::*,
};

use crate::{
    block,
    lookback::Tile,
    number::Arithmetic,
    ops::Operator,
    select::picks,
    warp::{self, Loading, rows::word},
};

/// What some neighbouring items, at least one, add up to.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
#[bytemuck(crate = "warpkit_device::bytemuck")]
pub struct Runs<Count, V> {
    heads: Count,
    /// The values from the last head on, or all of them if there is no head.
    open: V,
}

impl<Count: Arithmetic + Into<u64>, V: Copy> Runs<Count, V> {
    #[inline]
    fn join<O: Operator<V>>(left: Self, right: Self) -> Self {
        let Self { heads, open } = right;
        let open = if heads.into() == 0 { O::combine(left.open, open) } else { open };
        Self { heads: heads.plus(left.heads), open }
    }
}

/// A tile's keys on their way from memory.
struct Keys<K, const N: usize> {
    loading: Loading<K, N>,
    /// The key before the warp's first.
    previous: K,
    /// Whether this thread has the very first key.
    leads: bool,
    len: u32,
}

impl<K: Pod, const N: usize> Keys<K, N> {
    #[inline]
    fn start(tile: Tile, keys: In<K>) -> Self {
        let warp_start = tile.start() + warp::warp_id() * warp::SIZE * N;
        Self {
            previous: keys.get_or(warp_start.wrapping_sub(1), K::zeroed()),
            loading: block::start_load(keys, tile.start()),
            leads: tile.index() == 0 && thread::rank() == 0,
            len: block::row_len::<N>(tile.of(keys).len()),
        }
    }

    /// Leaves the keys in `rows`, and returns the mask of the heads in this thread's row.
    #[inline]
    fn heads(self, rows: Shared<[K; N]>) -> u32 {
        let keys = self.loading.finish(rows);
        let neighbour = warp::shuffle_up(warp::ALL, keys[N - 1], 1);
        let previous = if warp::lane_id() == 0 { self.previous } else { neighbour };
        let is_head = |k| differ(keys[k], if k == 0 { previous } else { keys[k - 1] });
        let past_end = picks::first(N as u32) & !picks::first(self.len);
        picks::mask::<N>(is_head) | u32::from(self.leads) | past_end
    }
}

#[inline]
fn differ<K: Pod>(a: K, b: K) -> bool {
    let words = bytes_of(&a).chunks(4).zip(bytes_of(&b).chunks(4));
    words.fold(false, |differ, (a, b)| differ | (word(a) != word(b)))
}

/// Where a tile's runs go, once it has looked back.
struct Slots<V> {
    earlier: Option<Runs<u64, V>>,
    /// The tile's heads, with those past the input.
    heads: usize,
    /// The runs that start in it.
    started: usize,
}

impl<V: Pod> Slots<V> {
    /// Also writes the count, in the last tile. `past_end` places of this one lie past the input.
    #[inline]
    fn new(earlier: Option<Runs<u64, V>>, heads: u32, past_end: usize, count: Out<usize>) -> Self {
        let slots = Self { earlier, heads: heads as usize, started: heads as usize - past_end };
        if past_end > 0 && thread::rank() == 0 {
            count.set(0, slots.first() + slots.started);
        }
        slots
    }

    #[inline]
    fn first(&self) -> usize {
        self.earlier.map_or(0, |runs| runs.heads as usize)
    }

    /// The part of `output` for the runs that start in the tile.
    #[inline]
    fn started<T: Pod>(&self, output: Out<T>) -> Out<T> {
        output.window(self.first(), self.started)
    }

    /// The part of `output` for the runs that lie between two of the tile's heads.
    #[inline]
    fn enclosed<T: Pod>(&self, output: Out<T>) -> Out<T> {
        output.window(self.first(), self.started.min(self.heads.saturating_sub(1)))
    }

    /// Writes the total of an earlier tile's run, if a head ends it. `finish` adds this tile's part.
    #[inline]
    fn end_earlier_run(&self, totals: Out<V>, finish: impl FnOnce(V) -> V) {
        if let Some(Runs { open, .. }) = self.earlier
            && self.heads > 0
            && thread::rank() == 0
        {
            totals.set(self.first() - 1, finish(open));
        }
    }
}
