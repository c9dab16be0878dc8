//! Moves a job's keys from registers to shared memory, in order or nearly.

use warpkit_device::prelude::*;

use super::{
    Widths,
    bins::{Scale, Seat},
    crowd::Crowd,
    heads::Segments,
    lean::{extremes, me},
    merge::{merge_sort, sort_run},
    radix::{Digits, radix_sort},
    room::Room,
    share::Share,
};
use crate::key::Bits;

/// One thread's encoded keys of a job of `len`, which fits the [`Room`].
pub(super) struct Held<K, const ROWS: usize> {
    pub len: u32,
    pub mine: Share<ROWS>,
    /// Rows past the end repeat the first, so that few steps need to tell them apart.
    pub keys: [K; ROWS],
    pub least: K,
    pub greatest: K,
}

/// The staged keys that have still to find their rank in their bin. The others are in their place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unranked {
    None,
    /// Those of the bins that the room's [`Disorder`](super::crowd::Disorder) has.
    InDisorder,
    All,
}

/// Stages the keys by bins, or sorts them outright if they crowd. A barrier ends this.
#[inline]
pub(super) fn arrange<W: Widths, const ROWS: usize, S: Segments>(
    room: &Room<W, ROWS>,
    held: &Held<W::Key, ROWS>,
    segments: S,
) -> Unranked {
    let (Room { staged, bins, .. }, len) = (room, held.len);
    let (least, greatest) = extremes(held.least, held.greatest);
    let (scale, all_equal) = (Scale::between(least, greatest), least == greatest);
    room.keep_scale(scale);
    // Keys alone that share a bin only if they are equal need no more than their bin.
    let needs_ranks = W::PAIRS || S::SEVERAL || !scale.separates(bins.count());
    let crowd = if needs_ranks { Crowd::of(len, greatest.minus(least)) } else { Crowd::ANY };

    let staging = if all_equal || !S::SEVERAL && crowd.is_certain() {
        Staging::Abandoned
    } else {
        stage_in_bins(room, held, scale, segments, crowd)
    };
    match staging {
        Staging::Sparse => return if needs_ranks { Unranked::All } else { Unranked::None },
        Staging::Crowded if W::PAIRS => {}
        Staging::Crowded => {
            // SAFETY: the scale covers the keys, and `len` is within the capacity.
            let meetings = unsafe {
                let bin_of = |key| bins.bounds(scale.bin(key, (0, bins.count())));
                room.disorder().find(staged, len, bin_of)
            };
            if !crowd.is_made_by(meetings) {
                return if meetings > 0 { Unranked::InDisorder } else { Unranked::None };
            }
        }
        Staging::Abandoned => stage_in_order(room, held),
    }

    if all_equal {
        return Unranked::None;
    }
    if S::SEVERAL {
        // SAFETY: `len` is within the capacity.
        unsafe { merge_sort::<W, ROWS>(staged, len, segments) };
    } else {
        let mut digits = Digits::of(held.mine.afresh(), &held.keys, least);
        if staging == Staging::Crowded {
            // SAFETY: as above.
            unsafe { digits.narrow(staged, len) };
            // The bins have shuffled equal keys, which pairs would show.
            if W::PAIRS {
                stage_in_order(room, held);
            }
        }
        // SAFETY: as above.
        unsafe { radix_sort::<W, ROWS>(staged, len, digits, room.counters) };
    }
    Unranked::None
}

/// Each segment gets a thread, which sorts it in registers. A barrier ends this.
#[inline]
pub(super) fn sort_short_segments<W: Widths, const ROWS: usize>(
    room: &Room<W, ROWS>,
    held: &Held<W::Key, ROWS>,
    segments: impl Segments,
) {
    stage_in_order(room, held);
    segments.each(|start, end| {
        // SAFETY: the segments lie in the job.
        unsafe { sort_run::<W, ROWS>(&room.staged, start..end, W::SHAPE.short, !0) }
    });
    thread::sync_threads();
}

/// Stages the keys in their first order.
#[inline]
fn stage_in_order<W: Widths, const ROWS: usize>(room: &Room<W, ROWS>, held: &Held<W::Key, ROWS>) {
    let mine = held.mine.afresh();
    mine.roughly_each(|row| {
        if mine.has(row) {
            let position = mine.position(row);
            // SAFETY: the position is below `len`.
            unsafe { room.staged.set(position, (held.keys[row], position as u32)) };
        }
    });
    thread::sync_threads();
}

/// What came of [`stage_in_bins`].
#[derive(Clone, Copy, PartialEq)]
enum Staging {
    /// The keys are in the order of their bins, and each can find its rank there.
    Sparse,
    /// They are in that order, but ranking them all would take too long.
    Crowded,
    /// Nothing is staged. Crowded segments must be merged from their first order.
    Abandoned,
}

/// Stages the keys in the order of their bins.
#[inline]
fn stage_in_bins<W: Widths, const ROWS: usize, S: Segments>(
    Room { staged, bins, .. }: &Room<W, ROWS>,
    Held { mine, keys, .. }: &Held<W::Key, ROWS>,
    scale: Scale<W::Key>,
    segments: S,
    crowd: Crowd,
) -> Staging {
    let (mine, t, mut seats) = (mine.afresh(), me() as u32, [Seat::default(); ROWS]);
    let (run, warps) = (thread::opaque(t / 32), thread::block_dim_x() / warp::SIZE);
    let bin_in = |row: usize| {
        let segment = segments.around_lane(run + (row * warps) as u32, t % 32);
        let bin = scale.bin(keys[row], bins.of_segment::<S>(segment));
        if S::SEVERAL && !mine.has(row) { t } else { bin }
    };
    let gives_up = !S::SEVERAL && crowd.shows_in::<W, ROWS>(keys);
    if !gives_up {
        mine.in_groups(bin_in, |row, bin| {
            // SAFETY: the scale covers the key, and there are more bins than positions.
            seats[row] = unsafe { bins.take_seat(mine.has(row), bin) };
        });
    }
    if thread::sync_threads_or(gives_up) {
        return Staging::Abandoned;
    }
    let crowded = bins.counts_to_starts(crowd.suspect(S::SEVERAL))
        && (S::SEVERAL || crowd.fills(mine.afresh(), &seats));
    if crowded && S::SEVERAL {
        return Staging::Abandoned;
    }
    thread::sync_threads();

    let mine = mine.afresh();
    mine.in_groups(
        |row| bins.position(seats[row]) as usize,
        |row, position| {
            if mine.has(row) {
                // SAFETY: there are as many positions as keys.
                unsafe {
                    staged.set(position, (keys[row], mine.position(row) as u32));
                    if S::SEVERAL && !W::PAIRS {
                        staged.tags.set_unchecked(position, seats[row].bin() as u16);
                    }
                }
            }
        },
    );
    thread::sync_threads();
    if crowded { Staging::Crowded } else { Staging::Sparse }
}
