use core::ops::Range;

use warpkit_device::{Pod, warp::*};

/// Combines every lane's value. Only lane 0 gets the total.
#[inline]
pub fn reduce<T: Pod>(value: T, combine: impl Fn(T, T) -> T) -> T {
    reduce_first(SIZE, value, combine)
}

/// [`reduce`] of the first `count` lanes. `combine` never sees the other lanes' values.
#[inline]
pub fn reduce_first<T: Pod>(count: usize, value: T, combine: impl Fn(T, T) -> T) -> T {
    let from_here = (count.min(SIZE) as u32).saturating_sub(lane_id() as u32);
    reduce_team(0..SIZE.ilog2(), value, |bit| 1 << bit < from_here, combine)
}

/// Gives the first lane of each team its total. The lanes of a team differ only in these `bits` of
/// their numbers, and `has_value(bit)` says whether the lane `1 << bit` past this one counts.
#[inline]
pub(crate) fn reduce_team<T: Pod>(
    bits: Range<u32>,
    value: T,
    has_value: impl Fn(u32) -> bool,
    combine: impl Fn(T, T) -> T,
) -> T {
    let mut total = value;
    for bit in bits {
        let right = shuffle_down(ALL, total, 1 << bit);
        if has_value(bit) {
            total = combine(total, right);
        }
    }
    total
}

/// Gives the first lane of each team of `lanes`, a power of two, the total of its lanes that have a
/// value. Those are always its first ones.
#[inline]
pub(crate) fn reduce_present<T: Pod>(
    lanes: usize,
    value: Option<T>,
    combine: impl Fn(T, T) -> T,
) -> Option<T> {
    let first = lane_id() & !(lanes - 1);
    let team = ballot(ALL, value.is_some()) >> first << (SIZE - lanes);
    let total =
        reduce_first(first + team.count_ones() as usize, value.unwrap_or(T::zeroed()), combine);
    (lane_id() == first && team != 0).then_some(total)
}

/// Combines `K` rows of a value for each lane, row after row, and gives lane 0 the total.
///
/// In each step two lanes share out their rows and swap the halves that they give up. That takes
/// about `K` shuffles, where a reduction of each row would take `5 * K`.
#[inline]
pub(crate) fn reduce_striped<T: Pod, const K: usize>(
    mut rows: [T; K],
    combine: impl Fn(T, T) -> T,
) -> T {
    const { assert!(K <= SIZE) };
    for distance in [1, 2, 4, 8, 16] {
        let (count, is_right) = (K.div_ceil(distance), lane_id() & distance != 0);
        for pair in 0..K.div_ceil(2) {
            if 2 * pair < count {
                // Both lanes keep a row that has no partner.
                let (even, odd) = (rows[2 * pair], rows[(2 * pair + 1).min(count - 1)]);
                let theirs = shuffle_xor(ALL, if is_right { even } else { odd }, distance);
                let (left, right) = if is_right { (theirs, odd) } else { (even, theirs) };
                rows[pair] = combine(left, right);
            }
        }
    }
    // Lane `k` now has the total of row `k`.
    reduce_first(K, rows[0], combine)
}
