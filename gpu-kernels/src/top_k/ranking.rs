//! One block finds the rank of each of a few thousand entries, by a sample sort.
//!
//! Some of the entries are pivots, which part the others into short runs. An entry's rank is its run's
//! start, plus those of the run that are less. Unlike a merge, this has few steps that wait for
//! one another.

use warpkit_device::{
    prelude::*,
    view::{Space, View},
};

use super::{
    Entry, PADDING,
    shortlist::{count_under, search},
};
use crate::{sample, tuning::top_k::PIVOTS, warp::inclusive_scan};

/// Sorts [`PIVOTS`] entries, of which `NONE` may repeat, with four threads to each. A barrier ends the
/// call, and another must come before the next.
#[inline]
pub fn sort_pivots<E: Entry>(pivot: impl Fn(usize) -> E) -> Shared<E> {
    let (t, len) = (thread::thread_idx_x(), PIVOTS.next_multiple_of(16));
    let memory = shared_array![E; 2 * PIVOTS + 16];
    let (unsorted, sorted) = (memory.slice(..len), memory.slice(len..len + PIVOTS));
    if t < len {
        unsorted.set(t, if t < PIVOTS { pivot(t) } else { E::NONE });
    } else if t < len + PIVOTS {
        sorted.set(t - len, E::NONE);
    }
    thread::sync_threads();
    let mine = unsorted.get_or(t / 4, E::NONE);
    let rank = count_under(mine, unsorted, len as u32, 4);
    if t.is_multiple_of(4) && mine != E::NONE {
        sorted.set(rank as usize, mine);
    }
    thread::sync_threads();
    sorted
}

/// Calls `place` with each of `entries` and its rank. `memory` has room for two padded lists of them.
#[inline]
pub fn rank_each<E: Entry>(
    entries: View<E, impl Space>,
    memory: Shared<E>,
    place: impl Fn(usize, E),
) {
    let (t, threads, len) = (thread::thread_idx_x(), thread::block_dim_x(), entries.len());
    let (staged, rest) =
        (memory.slice(..len + PADDING), memory.slice(len + PADDING..).cast::<u32>());
    // Each entry's run and its seat there, and then the run of each staged entry.
    let (seats, runs) = (rest.slice(..len), rest.slice(len..).cast::<u8>().slice(..len));
    let starts = shared_array![u32; 4 * warp::SIZE];
    if t < starts.len() {
        starts.set(t, 0);
    }
    let stride = (len as u32).div_ceil(PIVOTS as u32) as usize;
    let pivots = sort_pivots(|i| entries.get_or(sample::index(i, stride), E::NONE));

    for first in thread::strided(t, len, 2 * threads) {
        let places = [first, first + threads];
        let found = search(places.map(|at| entries.get_or(at, E::NONE)), pivots);
        for nth in 0..2 {
            if places[nth] < len {
                let seat = starts.atomic(found[nth] as usize).fetch_add(1, Ordering::Relaxed);
                seats.set(places[nth], seat << 8 | found[nth]);
            }
        }
    }
    thread::sync_threads();
    if t < warp::SIZE {
        let counts = [0, 1, 2, 3].map(|nth| starts.get(4 * t + nth));
        let mut end = inclusive_scan(counts.iter().sum::<u32>(), |a, b| a + b);
        for nth in (0..4).rev() {
            end -= counts[nth];
            starts.set(4 * t + nth, end);
        }
    } else if t < warp::SIZE + PADDING {
        staged.set(len + t - warp::SIZE, E::NONE);
    }
    thread::sync_threads();
    for at in thread::block_stride(len) {
        let seat = seats.get(at);
        let position = (starts.get(seat as usize & 0xff) + (seat >> 8)) as usize;
        staged.set(position, entries.get(at));
        runs.set(position, seat as u8);
    }
    thread::sync_threads();

    for position in thread::block_stride(len) {
        let (entry, run) = (staged.get(position), usize::from(runs.get(position)));
        // The entries before the run are all less, so the count can start at a whole vector.
        let (start, end) = (starts.get(run) & !1, starts.get(run + 1));
        let under = count_under(entry, staged.slice(start as usize..), end - start, 1);
        place((start + under) as usize, entry);
    }
}
