//! Unique and run-length encoding.

use warpkit_device::prelude::*;

use super::{Keys, Runs, Slots};
use crate::{
    block,
    lookback::{Prefetch, Tile},
    ops::Sum,
    select::picks::{self, Picks},
    tuning,
};

/// The input, each run's item, each run's length unless that is empty, the count and the states.
pub type Params<T> = (In<T>, Out<T>, Out<usize>, Out<usize>, Out<u64>);

/// The whole kernel. A length is the distance between two heads.
#[inline]
pub fn encode<T: Pod, const THREADS: usize, const N: usize>(
    (input, unique, lengths, count, states): Params<T>,
) {
    let prefetch = Prefetch::<T>::start(input, None, THREADS * N);
    let tile = Tile::take(states, THREADS * N);
    let (keys, rows) = (Keys::start(tile, input), shared_array![[T; N]; THREADS]);
    let (len, heads) = (keys.len, keys.heads(rows));

    let row = Runs { heads: heads.count_ones(), open: N as u32 - (heads | 1).ilog2() };
    let in_tile = block::scan(row, Runs::join::<Sum>);
    let Runs { heads: found, open } = in_tile.total;
    let published = tile.publish(Runs { heads: u64::from(found), open: u64::from(open) });
    prefetch.ahead_of(tile, tuning::PREFETCH_AHEAD_BYTES);
    let picks = Picks::<THREADS, N>::new();
    // SAFETY: each of the tile's places gets one entry at most.
    unsafe { picks.list(in_tile.inclusive.heads - row.heads, heads & picks::first(len + 1)) };
    let earlier = published.look_back(Runs::join::<Sum>);

    let slots = Slots::new(earlier, found, THREADS * N - tile.of(input).len(), count);
    // SAFETY: the heads are listed, up to the first one past the input.
    unsafe {
        picks.copy(0, rows, slots.started(unique));
        if !lengths.is_empty() {
            block::team().fill(slots.enclosed(lengths), |run| picks.get(run + 1) - picks.get(run));
            slots.end_earlier_run(lengths.cast(), |open| open + picks.get(0) as u64);
        }
    }
}
