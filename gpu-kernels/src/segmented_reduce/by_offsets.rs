//! Reduces each segment of an array, in one launch that is balanced for any mix of lengths.
//!
//! Items and segment ends, merged in order, form a path that is cut into an equal stretch for each
//! warp (Merrill and Garland, "Merge-based parallel sparse matrix-vector multiplication", 2016).
//! A warp writes the segments that end in its stretch. What it has of the next segment is its
//! carry, which its block, or else the block that finishes last, puts in front of that segment's
//! result. Which block that is does not change the bits.

use warpkit_device::prelude::*;

use super::{
    path::stretch_of_warp,
    stretch::{self, Stretch},
};
use crate::{
    block,
    offsets::Offsets,
    ops::{Map, Operator},
    tuning::Segmented,
};

/// The items, the map, the offsets as words, whether they are `u64`, an empty segment's result, the
/// output, each block's carry as a segment and a value, a counter that is zero before and after, and
/// where to complain.
pub type Params<T, M, Total> =
    (In<T>, M, In<u32>, bool, Total, Out<Total>, Out<u64>, Out<Total>, Out<u32>, Out<u32>);

/// A block's shared memory. It serves the warps' stretches first, and then the carries.
#[derive(Clone, Copy)]
pub struct Workspace<Total> {
    /// [`workspace_values`] of them.
    pub values: Shared<Total>,
    /// One for each thread.
    pub words: Shared<u64>,
}

/// The length of [`Workspace::values`].
pub const fn workspace_values(shape: Segmented) -> usize {
    shape.threads / warp::SIZE * shape.items * stretch::PITCH
}

/// The segment of a carry that has no items.
const NO_CARRY: u64 = u64::MAX;

/// The whole kernel. A lane takes `N` items at a time, or `K` runs of `V` inside a long segment.
/// The grid has no more blocks than a block has threads.
#[inline]
pub fn reduce_segments<
    T: Pod,
    M: Map<T, Output: Pod>,
    O: Operator<M::Output>,
    const N: usize,
    const V: usize,
    const K: usize,
>(
    params: Params<T, M, M::Output>,
    workspace: Workspace<M::Output>,
) {
    let (
        input,
        map,
        offsets,
        wide,
        empty,
        output,
        carry_segments,
        carry_values,
        finished,
        complaints,
    ) = params;
    let Workspace { values, words } = workspace;
    let (t, blocks) = (thread::thread_idx_x(), thread::grid_dim_x());
    let warps = thread::block_dim_x() / warp::SIZE;

    let offsets = Offsets::new(offsets, wide);
    assert!(offsets.segments() == output.len() && !complaints.is_empty());
    let left = stretch_of_warp(offsets, input.len(), warp::SIZE * N, complaints);
    let stretch = Stretch { input, map, offsets, empty, output, left, carry: None };
    let carry = stretch.reduce::<O, N, V, K>(workspace, complaints);

    thread::sync_threads();
    if warp::lane_id() == 0 {
        words.set(warp::warp_id(), carry.map_or(NO_CARRY, |(segment, _)| segment as u64));
        values.set(warp::warp_id(), carry.map_or(empty, |(_, value)| value));
    }
    settle_carries::<_, O>(workspace, warps, output);
    if blocks == 1 {
        return;
    }
    thread::sync_threads();
    if t == 0 {
        carry_segments.set(thread::block_idx_x(), words.get(warps - 1));
        carry_values.set(thread::block_idx_x(), values.get(warps - 1));
    }
    if !block::arrives_last(finished, 0, blocks) {
        return;
    }
    if t < blocks {
        words.set(t, carry_segments.get(t));
        values.set(t, carry_values.get(t));
    }
    settle_carries::<_, O>(workspace, blocks, output);
}

/// Combines each run of the first `count` carries that belongs to one segment, and puts it in front
/// of that segment's result. The last run's segment has not ended: its total stays in the last slot.
#[inline]
fn settle_carries<Total: Pod, O: Operator<Total>>(
    Workspace { values, words: segments }: Workspace<Total>,
    count: usize,
    output: Out<Total>,
) {
    let t = thread::thread_idx_x();
    thread::sync_threads();
    let segment = segments.window(0, count).get_or(t, NO_CARRY);
    let ends_run = segment != NO_CARRY && t + 1 < count && segments.get(t + 1) != segment;
    let rest = ends_run.then(|| output.get(segment as usize));
    let mut distance = 1;
    loop {
        let joins = segment != NO_CARRY && distance <= t && segments.get(t - distance) == segment;
        let joined = joins.then(|| O::combine(values.get(t - distance), values.get(t)));
        if !thread::sync_threads_or(joins) {
            break;
        }
        if let Some(joined) = joined {
            values.set(t, joined);
        }
        thread::sync_threads();
        distance *= 2;
    }
    if let Some(rest) = rest {
        output.set(segment as usize, O::combine(values.get(t), rest));
    }
}
