//! A large k, by a sample sort of just the front of the order.
//!
//! The top of what [`take_sample`] takes gives the bounds of a few buckets. [`distribute`] reads the
//! input once and drops all that lies past the last bound, and [`finish`] sorts each bucket into its
//! place.

use warpkit_device::prelude::*;

use super::{Entry, Row, Rows, Stretch, across_y, shortlist::search};
use crate::{
    block,
    key::{Bits, Coding},
    sample,
    tuning::{
        top_k::{
            BUCKET_LEN, COUNTER_SPACING, MOST_BUCKETS, STREAM_THREADS, SWEEP_RUNS, stride_bits,
        },
        vector_items,
    },
    warp::inclusive_scan,
};

/// How each row is sampled and divided.
#[plain]
#[derive(Debug)]
pub struct Buckets {
    /// One item is sampled from each `1 << stride_bits`.
    pub stride_bits: usize,
    /// The sampled items that each bucket spans.
    pub span: usize,
    /// The length of the sample's top. A bucket that would end past it has no upper bound.
    pub ranked: usize,
    /// The number of buckets.
    pub count: usize,
    /// The entries that a bucket has memory for.
    pub capacity: usize,
}

impl Buckets {
    /// The buckets for rows of at least 128 items.
    pub fn plan(Rows { columns, k }: Rows) -> Self {
        let stride_bits = stride_bits(columns);
        let (sampled, wanted) = (columns >> stride_bits, sample::covering(k >> stride_bits));
        let span = wanted.div_ceil(MOST_BUCKETS).max(BUCKET_LEN >> stride_bits);
        let count = wanted.div_ceil(span).min(sampled / span + 1);
        // The odds that a given bucket passes its capacity are under one in 10^10.
        let (ranked, capacity) = (sampled.min(count * span), (2 * span + 32) << stride_bits);
        Self { stride_bits, span, ranked, count, capacity }
    }

    /// The index of the sample's item `i`.
    #[inline]
    fn sampled(self, i: usize) -> usize {
        sample::index(i, 1 << self.stride_bits)
    }

    /// The least entry that is past a bucket of this block's row.
    #[inline]
    fn bound<B: Bits, E: Entry>(self, bucket: usize, top: Top<B>, coding: Coding<B>) -> E {
        let rank = (bucket + 1) * self.span - 1;
        if rank >= self.ranked {
            return E::NONE;
        }
        let at = thread::block_idx_x() * self.ranked + rank;
        E::new(coding.encode(top.0.get(at)), self.sampled(top.1.get(at)) + 1)
    }

    /// Puts each of `mine` but `NONE` in its bucket. Their waits for memory overlap.
    #[inline]
    fn deal<E: Entry, const N: usize>(
        self,
        mine: [E; N],
        bounds: Shared<E>,
        counts: Out<u64>,
        entries: Out<E>,
    ) {
        let (found, mut slots) = (search(mine.map(E::next), bounds), [u64::MAX; N]);
        for nth in 0..N {
            if mine[nth] != E::NONE {
                let counter = counts.atomic(self.number(found[nth] as usize) * COUNTER_SPACING);
                slots[nth] = counter.fetch_add(1, Ordering::Relaxed);
            }
        }
        for nth in 0..N {
            if slots[nth] < self.capacity as u64 {
                let start = self.number(found[nth] as usize) * self.capacity;
                entries.set(start + slots[nth] as usize, mine[nth]);
            }
        }
    }

    /// The number of a bucket of this block's row, among those of all rows.
    #[inline]
    fn number(self, bucket: usize) -> usize {
        thread::block_idx_x() * self.count + bucket
    }
}

/// The values and indices of the sample's top.
type Top<B> = (In<B>, In<usize>);

/// The input, its shape and the buckets; the sample, and the buckets' counters.
pub type SampleParams<B> = (In<B>, Rows, Buckets, Out<B>, Out<u64>);

/// Takes the sample and clears the counters. In all three kernels the grid's x is the row.
#[inline]
pub fn take_sample<B: Bits>((input, rows, buckets, sample, counts): SampleParams<B>) {
    let (row, len) = (rows.input(input), rows.columns >> buckets.stride_bits);
    for i in across_y(len) {
        sample.set(thread::block_idx_x() * len + i, row.get(buckets.sampled(i)));
    }
    for bucket in across_y(buckets.count) {
        counts.set(buckets.number(bucket) * COUNTER_SPACING, 0);
    }
}

/// The input and its coding and shape; the buckets and the sample's top; their counters and entries.
pub type DistributeParams<B, E> =
    (In<B>, Coding<B>, Rows, Buckets, In<B>, In<usize>, Out<u64>, Out<E>);

/// Counts each item that belongs in a bucket, and puts it there if the bucket has memory left.
#[inline]
pub fn distribute<B: Bits, E: Entry, const R: usize>(
    (input, coding, rows, buckets, top_values, top_indices, counts, entries): DistributeParams<
        B,
        E,
    >,
) {
    let row = Row::<B, R>::new(rows.input(input), coding);
    let (lane, step) = (warp::lane_id(), thread::grid_dim_y() * STREAM_THREADS);
    let start = thread::block_idx_y() * STREAM_THREADS + warp::warp_id() * warp::SIZE;
    row.prefetch_sweep(start + lane, step);
    let bounds = shared_array![E; MOST_BUCKETS].slice(..buckets.count);
    for bucket in thread::block_stride(buckets.count) {
        bounds.set(bucket, buckets.bound(bucket, (top_values, top_indices), coding));
    }
    thread::sync_threads();
    let limit = bounds.get(buckets.count - 1);

    // Only a few items pass, so each warp lines them up, and its lanes take one each.
    let queue = shared_array![u32; STREAM_THREADS * SWEEP_RUNS * vector_items::<u32>()];
    let queue = queue.slice(warp::warp_id() * (queue.len() * warp::SIZE / STREAM_THREADS)..);
    for first in thread::strided(start, row.run_count(), SWEEP_RUNS * step) {
        let (sweep, base) = (row.sweep(first + lane, step), (first * R).wrapping_sub(row.start));
        let mut pending = sweep.under(limit);
        if !warp::any(warp::ALL, pending != 0) {
            continue;
        }
        let mut end = inclusive_scan(pending.count_ones(), |a, b| a + b);
        let len = warp::shuffle(warp::ALL, end, warp::SIZE - 1);
        while pending != 0 {
            let index = sweep.index(pending.trailing_zeros() as usize);
            (end, pending) = (end - 1, pending & (pending - 1));
            queue.set(end as usize, index.wrapping_sub(base) as u32);
        }
        warp::sync_warp(warp::ALL);

        let queued = |nth: usize| match nth < len as usize {
            true => row.entry(base.wrapping_add(queue.get(nth) as usize)),
            false => E::NONE,
        };
        if len as usize <= warp::SIZE {
            buckets.deal([queued(lane)], bounds, counts, entries);
        } else {
            for next in thread::strided(lane, len as usize, 4 * warp::SIZE) {
                let mut four = [E::NONE; 4];
                for (nth, entry) in four.iter_mut().enumerate() {
                    *entry = queued(next + nth * warp::SIZE);
                }
                buckets.deal(four, bounds, counts, entries);
            }
        }
        warp::sync_warp(warp::ALL);
    }
}

/// What [`distribute`] was given, and the values and the indices.
pub type FinishParams<B, E> =
    (In<B>, Coding<B>, Rows, Buckets, In<B>, In<usize>, In<u64>, In<E>, Out<B>, Out<usize>);

/// Sorts the bucket that the grid's y names into its place in the output.
#[inline]
pub fn finish<B: Bits, E: Entry>(
    (input, coding, rows, buckets, top_values, top_indices, counts, entries, values, indices): FinishParams<B, E>,
) {
    let bucket = thread::block_idx_y();
    let count = |bucket| counts.get(buckets.number(bucket) * COUNTER_SPACING) as usize;
    let len = count(bucket);
    let rank = block::reduce(thread::block_stride(bucket).map(count).sum(), |a, b| a + b);
    let floor = || match bucket {
        0 => E::zeroed(),
        _ => buckets.bound(bucket - 1, (top_values, top_indices), coding),
    };
    Stretch { rank, len, is_last: bucket + 1 == buckets.count }.write(
        entries.window(buckets.number(bucket) * buckets.capacity, buckets.capacity),
        floor,
        Row::<B, 1>::new(rows.input(input), coding),
        shared::dynamic(),
        (rows, values, indices),
    );
}
