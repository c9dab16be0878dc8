//! One warp's walk along its stretch, a chunk at a time, with no barrier.

use core::ops::Range;

use warpkit_device::{prelude::*, view::access_width};

use super::{by_offsets::Workspace, path::Part};
use crate::{
    complaint::Complaint,
    inputs::{Inputs, skew},
    offsets::Offsets,
    ops::{Map, Operator},
    reduce::reduce_span,
    tuning::{SEGMENT_ENDS_PER_LANE as ROUNDS, vector_items},
    warp,
};

/// In shared memory, item `i` of each lane lies in a row this long, which staggers the banks.
pub const PITCH: usize = warp::SIZE + 2;

pub struct Stretch<T, M: Map<T>> {
    pub input: In<T>,
    pub map: M,
    pub offsets: Offsets,
    pub empty: M::Output,
    pub output: Out<M::Output>,
    pub left: Part,
    /// The items of `left.segment` that this warp has passed.
    pub carry: Option<M::Output>,
}

/// The segments that end in a chunk, `ROUNDS` for each lane. Places count from the chunk's start.
struct Ended {
    /// Each one's start in the upper half, and its end in the lower.
    bounds: [u32; ROUNDS],
    count: u32,
    /// Where the next segment starts.
    next: u32,
}

const LANES: u32 = warp::SIZE as u32;

impl<T: Pod, M: Map<T, Output: Pod>> Stretch<T, M> {
    /// Writes the segments that end in the stretch, and returns the carry with its segment.
    #[inline]
    pub fn reduce<O: Operator<M::Output>, const N: usize, const V: usize, const K: usize>(
        mut self,
        Workspace { values, words }: Workspace<M::Output>,
        complaints: Out<u32>,
    ) -> Option<(usize, M::Output)> {
        let values = values.slice(warp::warp_id() * N * PITCH..(warp::warp_id() + 1) * N * PITCH);
        let heads = words
            .cast::<u32>()
            .slice(warp::warp_id() * warp::SIZE..(warp::warp_id() + 1) * warp::SIZE);
        heads.set(warp::lane_id(), 0);
        warp::sync_warp(warp::ALL);
        while self.left.segments | self.left.items != 0 {
            if self.take_long_segment::<O, N, V, K>() {
                continue;
            }
            if self.take_chunk::<O, N>(values, heads).is_none() {
                Complaint::Offsets.file(complaints);
                // Another warp's carry may be waiting for this result.
                if warp::lane_id() == 0 {
                    self.output.set(self.left.segment, self.empty);
                }
                (self.left.segments, self.left.items, self.carry) = (0, 0, None);
            }
        }
        self.carry.map(|carry| (self.left.segment, carry))
    }

    /// Takes all that the stretch has of the next segment, if that would fill a chunk.
    #[inline]
    fn take_long_segment<O: Operator<M::Output>, const N: usize, const V: usize, const K: usize>(
        &mut self,
    ) -> bool {
        let left = self.left;
        let ends_here = left.segments > 0;
        let len = if ends_here {
            // SAFETY: there is an offset after each segment.
            let end = unsafe { self.offsets.halves(left.segment, 1) };
            self.offsets.join(end).wrapping_sub(left.item)
        } else {
            left.items as usize
        };
        if !(warp::SIZE * N..=left.items as usize).contains(&len) {
            return false;
        }
        let (inputs, len) = (Inputs::of(self.input), len as u32);
        let span = reduce_span::<T, M, O, V, K>(inputs, self.map, left.item, len, warp::SIZE);
        let span = warp::shuffle(warp::ALL, span, 0);
        let total = self.carry.map_or(span, |carry| O::combine(carry, span));
        if ends_here && warp::lane_id() == 0 {
            // SAFETY: the segment ends in this stretch, so it has a place in the output.
            unsafe { self.output.set_unchecked(left.segment, total) };
        }
        self.carry = (!ends_here).then_some(total);
        self.advance(ends_here.into(), len);
        true
    }

    /// Takes the next `N` items for each lane, or fewer if too many segments end among them.
    /// `None` if the offsets are bad.
    #[inline]
    fn take_chunk<O: Operator<M::Output>, const N: usize>(
        &mut self,
        values: Shared<M::Output>,
        heads: Shared<u32>,
    ) -> Option<()> {
        // What follows from the lane would otherwise hold registers for the whole walk.
        let lane = thread::opaque(thread::thread_idx_x() as u32) as usize % warp::SIZE;
        let (n, left) = (N as u32, self.left);
        // The chunk is aligned, so it can start before the array does.
        let align = N.max(vector_items::<T>());
        let from = ((left.item + skew::<T>(self.input.address(), align)) % align) as u32;
        let (base, limit) =
            (left.item.wrapping_sub(from as usize), (from + left.items).min(LANES * n));
        let (first, mine) = (base.wrapping_add(lane * N), lane as u32 * n);
        let ends = core::array::from_fn(|round| {
            let nth = ((round * warp::SIZE + lane + 1) as u32).min(left.segments);
            // SAFETY: the segments of a stretch exist, and there is an offset before and after each.
            unsafe { self.offsets.halves(left.segment, nth) }
        });
        let items = self.load::<N>(first);

        let ended = self.mark_heads::<N>(ends, base, from..limit, heads)?;
        let to = if ended.count == ROUNDS as u32 * LANES { ended.next } else { limit };
        if ended.count == 0 && to == from {
            return None;
        }

        // Every item outside `from..to` counts as a head too, so that the operator never sees it.
        let below = |place: u32| (1u32 << place.saturating_sub(mine).min(n)) - 1;
        warp::sync_warp(warp::ALL);
        let my_heads = (heads.get(lane) | below(from + 1) | !below(to)) & below(u32::MAX);
        heads.set(lane, 0);

        let mut running = self.empty;
        if mine.max(from) < to {
            for (i, &item) in items.iter().enumerate() {
                let index = Some(first.wrapping_add(i)).filter(|&index| index < self.input.len());
                let item = self.map.map(item, index.unwrap_or(left.item));
                running = match self.carry {
                    // A carry comes from a full chunk, so `from` is 0.
                    Some(carry) if i == 0 && lane == 0 => O::combine(carry, item),
                    _ if i == 0 || my_heads >> i & 1 != 0 => item,
                    _ => O::combine(running, item),
                };
                values.set(i * PITCH + lane, running);
            }
        }
        let before = before_lane::<_, O>(lane, running, my_heads != 0);
        warp::sync_warp(warp::ALL);

        let total = |start: u32, end: u32| {
            let last = end.wrapping_sub(1) % (LANES * n);
            let (owner, i) = ((last / n) as usize, (last % n) as usize);
            let before = warp::shuffle(warp::ALL, before, owner);
            (start < end).then(|| {
                let in_lane = values.get(i * PITCH + owner);
                if start < last / n * n { O::combine(before, in_lane) } else { in_lane }
            })
        };
        for (round, bounds) in ended.bounds.iter().enumerate() {
            if ended.count <= round as u32 * LANES {
                break;
            }
            let result = total(bounds >> 16, bounds & 0xffff).unwrap_or(self.empty);
            if ended.count.saturating_sub(lane as u32) > round as u32 * LANES {
                // SAFETY: the segment ends in this stretch, so it has a place in the output.
                unsafe {
                    self.output.set_unchecked(left.segment + lane + round * warp::SIZE, result)
                };
            }
        }
        self.carry = total(ended.next, to);
        self.advance(ended.count, to - from);
        Some(())
    }

    /// Finds the segments that end in `places`, or at their end, and sets a bit in `heads` for the
    /// item after each. `None` if their ends fall.
    #[inline]
    fn mark_heads<const N: usize>(
        &self,
        ends: [[u32; 2]; ROUNDS],
        base: usize,
        places: Range<u32>,
        heads: Shared<u32>,
    ) -> Option<Ended> {
        let wanted = self.left.segments.saturating_sub(warp::lane_id() as u32);
        let (mut ended, mut falls) =
            (Ended { bounds: [0; ROUNDS], count: 0, next: places.start }, false);
        for (round, &end) in ends.iter().enumerate() {
            // An end before the chunk wraps and is never reached, which leaves the walk stuck.
            let end = self.offsets.join(end).wrapping_sub(base);
            let end = if end >> 32 == 0 { end as u32 } else { u32::MAX };
            let neighbour = warp::shuffle_up(warp::ALL, end, 1);
            let start = if warp::lane_id() == 0 { ended.next } else { neighbour };
            let has_ended = (round as u32 * LANES < wanted) & (end <= places.end);
            falls |= has_ended & (end < start);
            ended.bounds[round] = if has_ended { start << 16 | end } else { 0 };
            if has_ended & (start < end) & (end < places.end) {
                let (owner, i) = (end as usize / N % warp::SIZE, end as usize % N);
                heads.atomic(owner).fetch_or(1 << i, Ordering::Relaxed);
            }
            let count = warp::ballot(warp::ALL, has_ended).count_ones();
            let last_end = warp::shuffle(warp::ALL, end, count.wrapping_sub(1) as usize);
            ended.next = if count > 0 { last_end } else { ended.next };
            ended.count += count;
            if count < LANES {
                break;
            }
        }
        (!warp::any(warp::ALL, falls)).then_some(ended)
    }

    #[inline]
    fn advance(&mut self, segments: u32, items: u32) {
        self.left.segment += segments as usize;
        self.left.segments -= segments;
        self.left.item += items as usize;
        self.left.items -= items;
    }

    /// `N` items from `first` on. The next item stands in for any that lie outside the array.
    #[inline]
    fn load<const N: usize>(&self, first: usize) -> [T; N] {
        let (input, len) = (self.input, self.input.len());
        let address = input.address().wrapping_add(first.wrapping_mul(size_of::<T>()));
        if (first < len.saturating_sub(N - 1)) & address.is_multiple_of(access_width::<T, N>()) {
            // SAFETY: just checked.
            return unsafe { input.load_array(first) };
        }
        let below =
            |end: usize| (1u32 << (end.wrapping_sub(first) as isize).clamp(0, N as isize)) - 1;
        let (inside, mut items) =
            (below(len) & !below(0), [input.get_or(self.left.item, T::zeroed()); N]);
        for (i, item) in items.iter_mut().enumerate() {
            if inside >> i & 1 != 0 {
                // SAFETY: the item is inside the array.
                *item = unsafe { input.get_unchecked(first.wrapping_add(i)) };
            }
        }
        items
    }
}

/// What the lanes before `lane` hold of the segment that runs into it. Each brings its `tail`: its
/// items from its last head on, or all of them if it has no head. Lane 0 has one.
#[inline]
fn before_lane<Total: Pod, O: Operator<Total>>(lane: usize, tail: Total, has_head: bool) -> Total {
    let headed = warp::ballot(warp::ALL, has_head) << (warp::SIZE - 1 - lane);
    let since_head = headed.leading_zeros() as usize;
    let mut total = tail;
    for distance in [1, 2, 4, 8, 16] {
        let left = warp::shuffle_up(warp::ALL, total, distance);
        if distance <= since_head {
            total = O::combine(left, total);
        }
    }
    warp::shuffle_up(warp::ALL, total, 1)
}
