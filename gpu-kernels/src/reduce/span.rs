//! A reduction of neighbouring items by a warp, or by a team of its lanes.

use warpkit_device::{bytemuck::Zeroable, prelude::*};

use crate::{
    inputs::{Inputs, Item},
    ops::{Map, Operator, join},
    runs::Runs,
    warp,
};

/// Reduces the `len` items from `start` on, and gives the team's first lane the total, which means
/// nothing if there are none. Each lane keeps `K` runs of `V` items in flight.
///
/// A team is `lanes` lanes, a power of two that is at least `V`. If a warp has several teams, they
/// all take as many items, and at least `2 * V`.
#[inline]
pub fn reduce_span<
    I: Item,
    M: Map<I, Output: Pod>,
    O: Operator<M::Output>,
    const V: usize,
    const K: usize,
>(
    inputs: Inputs<I>,
    map: M,
    start: usize,
    len: u32,
    lanes: usize,
) -> M::Output {
    let (items, lane) = (inputs.window(start, len as usize), warp::lane_id() & (lanes - 1));
    let runs = Runs::<V>::of::<I::First>(items.0.address(), items.count());
    // The lanes of a commutative operator keep their own totals until the end.
    let in_order =
        |part| if O::COMMUTATIVE { part } else { warp::reduce_present(lanes, part, O::combine) };

    // These loads are in flight together with the first runs'.
    let (tail, nothing) = (runs.start(runs.count), I::join(Zeroable::zeroed(), Zeroable::zeroed()));
    let loose = [(0, runs.head), (tail, items.count() - tail)].map(|(first, count)| {
        let exists = (lane as u32) < count as u32;
        // SAFETY: the loose items are in bounds.
        let item = if exists { unsafe { items.get(first + lane) } } else { nothing };
        (first + lane, exists, item)
    });

    // Interleaved runs are kindest to memory, but an ordered operator needs them in a row.
    let (mine, step) = if O::COMMUTATIVE { (lane, lanes) } else { (lane * K, 1) };
    let (mut body, mut passed) = (None, 0);
    // However their items are aligned, the teams go round together.
    let end = if runs.count == 0 { 0 } else { (items.count() / V) as u32 };
    while passed < end {
        let run = |k: usize| passed.wrapping_add((mine + k * step) as u32);
        // The last run stands in for those past it, since `ptxas` puts off loads that have a condition.
        let index = |k: usize| runs.start(run(k).min(runs.count - 1));
        // SAFETY: every run is in bounds, and starts at a boundary.
        let loaded = unsafe { items.runs::<V, K>(index, true) };
        let folded: [_; K] = core::array::from_fn(|k| {
            let mapped = |v: usize| map.map(loaded[k][v], start + index(k) + v);
            (1..V).map(mapped).fold(mapped(0), O::combine_in_order)
        });
        let part = (1..K).fold(folded[0], |part, k| {
            // A lane with no run drops its part. Naming the load in both arms keeps it out of the first.
            let skipped = if run(0) < runs.count { part } else { folded[k] };
            if run(k) < runs.count { O::combine_in_order(part, folded[k]) } else { skipped }
        });
        body = join::<_, O>(body, in_order((run(0) < runs.count).then_some(part)));
        // A step that is not constant also keeps `ptxas` from unrolling the loop, and then spilling.
        passed += (end - passed).min((lanes * K) as u32);
    }

    let [head, tail] =
        loose.map(|(index, exists, item)| exists.then(|| map.map(item, start + index)));
    if V > 1 {
        body = join::<_, O>(join::<_, O>(in_order(head), body), in_order(tail));
    }
    let total = if O::COMMUTATIVE { warp::reduce_present(lanes, body, O::combine) } else { body };
    total.unwrap_or(Zeroable::zeroed())
}
