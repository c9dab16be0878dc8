//! Cuts long ranges into buckets, level after level, in one launch.

use warpkit_device::prelude::*;

use super::{
    Items, Job, Place, Plan, Widths,
    count::{Counters, Tallies, count},
    glance,
    lean::{clear, me, sum_before},
    lumps::Lumps,
    passes::{PASS_ITEMS, sort_in_passes},
    scatter::{Bucket, scatter},
    share::{Share, tiles},
    splitter::Splitter,
    team::Team,
    work::{DIGITS, Range, Task, Work},
};
use crate::{
    key::{Bits, Coding},
    tuning::SORT_NARROWING,
};

/// Two threads for each digit.
pub const PARTITION_THREADS: usize = 2 * DIGITS;

/// Leaves every item of the ranges either in a job or sorted in the output. Any grid will do, with
/// shared memory for `plan.tile` items, and for quantiles if the plan has samples.
#[inline]
pub fn partition<W: Widths, const ROWS: usize, const PASS_ROWS: usize>(
    items: Items<W>,
    work: Work,
    tallies: Out<u32>,
) {
    // The plan and the task stay in shared memory, and each step reads what it needs. That leaves the
    // registers to the keys.
    let (task, plan) = (shared_array![Task; 1], shared_array![Plan; 1]);
    if me() == 0 {
        plan.set(0, work.plan);
    }
    clear(task.cast());
    thread::sync_threads();
    let keys = cut_in_levels::<W, ROWS>(items, work, tallies, task, plan);
    // The vote keeps the code of the passes from being laid out amid that of the levels.
    if W::SAMPLED && warp::any(warp::ALL, keys == Keys::Lumpy) {
        sort_in_passes::<W, PASS_ROWS>(items, work, tallies, task, plan);
    }
}

/// Does tasks until there are none, or a sample shows lumpy keys.
#[inline]
fn cut_in_levels<W: Widths, const ROWS: usize>(
    items: Items<W>,
    work: Work,
    tallies: Out<u32>,
    task: Shared<Task>,
    plan: Shared<Plan>,
) -> Keys {
    let (work, counters) = (|| Work { plan: plan.get(0), ..work }, Counters::<W>::new());
    let mut is_first = true;
    loop {
        if me() == 0 {
            task.set(0, work().next_task(task.get(0)));
        }
        let is_uneven = W::SAMPLED && me() < warp::SIZE && {
            warp::sync_warp(warp::ALL);
            glance::is_uneven(items, plan.get(0), task.get(0), is_first)
        };
        is_first = false;
        if thread::sync_threads_or(is_uneven) && W::SAMPLED {
            if task.get(0).phase >= 2 {
                split_around_pivot(items, task);
            } else if split_by_sample(items, task, plan.get(0), counters) == Keys::Lumpy {
                return Keys::Lumpy;
            }
        }

        let Task { chunk, phase, tasks, .. } = task.get(0);
        if tasks == 0 {
            return Keys::Smooth;
        }
        let (range, is_settled) = (chunk.range(), chunk.splitter.bits() == 0);
        if phase % 2 == 0 && is_settled {
            copy(items, task.get(0));
        } else if phase % 2 == 0 {
            count::<W, ROWS>(items, task, counters, tallies);
            Tallies::of(task.get(0), tallies).fold_group(work().control);
        } else if !is_settled {
            // This key arrives while the tallies are added up.
            let any = items.key(range.place, range.start);
            let counted = Tallies::of(task.get(0), tallies);
            let (earlier, total) = counted.of_digit();
            let (before, all_alike) =
                sum_before(if me() % 2 == 1 { total } else { 0 }, total == range.len);
            if chunk.index == 0 {
                let alike = all_alike.then_some(counted);
                list_buckets(work(), phase / 2 + 1, range, before, alike, items.coding);
            }
            if !all_alike {
                let digit = range.splitter.my_digit(any, items.coding);
                let share = if range.splitter.shift() == 0 { 0 } else { work().plan.share };
                let bucket = Bucket::joined(digit, before, earlier, total, share);
                let team = || Team::<W>::of(task.get(0), tallies);
                scatter::<W, ROWS, false, _>(items, task, team, plan, bucket);
            }
        }
        thread::sync_threads();
    }
}

#[derive(PartialEq)]
enum Keys {
    /// Levels will do.
    Smooth,
    /// Passes are quicker.
    Lumpy,
}

/// Has the first level split by quantiles, if that is better.
#[inline]
fn split_by_sample<W: Widths>(
    items: Items<W>,
    task: Shared<Task>,
    plan: Plan,
    counters: Counters<W>,
) -> Keys {
    let mut lumps = Lumps::new(counters.words(), plan);
    let splitter = Splitter::from_sample(items, plan, |key| lumps.add(key));
    if lumps.are_many() && plan.whole < PASS_ITEMS {
        return Keys::Lumpy;
    }
    change_splitter(task, splitter);
    Keys::Smooth
}

#[inline]
fn split_around_pivot<W: Widths>(items: Items<W>, task: Shared<Task>) {
    let range = task.get(0).chunk.range();
    let around = |pivot| range.splitter.around(pivot, items.coding);
    change_splitter(task, glance::pivot(items, range).map(around));
}

#[inline]
fn change_splitter(task: Shared<Task>, splitter: Option<Splitter>) {
    if let Some(splitter) = splitter {
        if me() == 0 {
            let mut changed = task.get(0);
            changed.chunk.splitter = splitter;
            task.set(0, changed);
        }
        thread::sync_threads();
    }
}

/// Lists what remains to be done for the buckets of `range`. This thread's begins at `start`.
///
/// Where every key has the same digit, nothing moves, and the next level skips all that agrees.
#[inline]
fn list_buckets<K: Bits>(
    work: Work,
    level: u32,
    range: Range,
    start: usize,
    alike: Option<Tallies>,
    coding: Coding<K>,
) {
    let (starts, t) = (shared_array![usize; DIGITS + 1], me());
    let (place, bits) = match alike {
        Some(tallies) => (range.place, tallies.varying_bits()),
        None => (range.place.next(), range.splitter.shift()),
    };
    if t % 2 == 0 {
        starts.set(t / 2, start);
    } else if t == 1 {
        starts.set(DIGITS, range.len);
    }
    thread::sync_threads();

    // Buckets join as the nodes of a binary tree do, which each can work out for itself.
    let span = |buckets: usize| {
        let first = (t / 2) & !(buckets - 1);
        starts.get((first + buckets).min(DIGITS)) - starts.get(first)
    };
    let mut buckets = if bits == 0 { DIGITS } else { 1 };
    while buckets < DIGITS && span(2 * buckets) <= work.plan.share as usize {
        buckets *= 2;
    }
    let (start, len) = (range.start + start, span(buckets));
    if t & (2 * buckets - 1) != 0 || len == 0 {
        return;
    }
    if len > work.plan.capacity as usize {
        let needs_two_more = level == 1 && len / DIGITS > work.plan.capacity as usize;
        let fewer = if needs_two_more { SORT_NARROWING } else { 0 };
        let splitter = match alike {
            Some(_) => Splitter::of_low(bits),
            None => range.splitter.of_my_bucket(coding, fewer),
        };
        work.add_range(level, Range { start, len, place, splitter });
    } else {
        work.add_job(Job { start, len: len as u32, place });
    }
}

#[inline]
fn copy<W: Widths>(items: Items<W>, Task { chunk, start, len, .. }: Task) {
    const ROWS: usize = 4;
    let source = items.source(chunk.range().place, start, len);
    let target = items.target(Place::OUTPUT, start, len as usize);
    for done in tiles(len, (ROWS * PARTITION_THREADS) as u32) {
        let mine = Share::<ROWS>::of_block(len - done);
        let (keys, values) = (source.keys(done, mine), source.values(done, mine));
        let mine = mine.skipping(done);
        for row in 0..ROWS {
            if mine.has(row) {
                // SAFETY: the positions are below `len`.
                unsafe { target.set(mine.position(row), keys[row], values[row]) };
            }
        }
    }
}
