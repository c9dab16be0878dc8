//! Sums that several threads of a block share: the products for which a tile would be nearly all
//! padding, and the adding up of parts. Memory bounds both.

use core::{array::from_fn, ops::Range};

use warpkit_device::prelude::*;

use super::{Product, Tiles, operand::holds};
use crate::{
    tuning::matmul::{DOT_IN_FLIGHT, DOT_RESIDENT, DOT_THREADS, PARTS_IN_FLIGHT},
    warp::reduce_team,
};

/// How a block divides into teams, whose threads share the terms of their sums.
#[plain]
#[derive(Debug)]
pub struct Teams {
    /// A field of this many bits in a thread's index is its rank in its team.
    bits: u32,
    /// The lowest bit of that field.
    shift: u32,
}

impl Teams {
    /// Teams of `size` threads, a power of two, for sums whose terms are neighbours in memory.
    pub fn of_neighbours(size: usize) -> Self {
        Self { bits: size.ilog2(), shift: 0 }
    }

    /// The same, where neighbours in memory belong to neighbouring sums.
    pub fn interleaved(size: usize) -> Self {
        Self { bits: size.ilog2(), shift: (DOT_THREADS / size).ilog2() }
    }

    /// The threads in a team.
    #[inline]
    pub fn size(self) -> usize {
        1 << self.bits.min(DOT_THREADS.ilog2())
    }

    /// The teams in a block.
    #[inline]
    pub fn count(self) -> usize {
        DOT_THREADS >> self.bits
    }

    /// This thread's team, and its rank there.
    #[inline]
    fn mine(self) -> (usize, usize) {
        let t = thread::thread_idx_x();
        let team = if self.shift == 0 { t >> self.bits } else { t & (self.count() - 1) };
        (team, (t >> self.shift) & (self.size() - 1))
    }

    /// Adds up each team's `sums`, for its thread of rank 0.
    #[inline(always)]
    fn total<const W: usize>(self, sums: [f32; W], of_threads: Shared<[f32; W]>) -> [f32; W] {
        let (t, end) = (thread::thread_idx_x(), self.shift + self.bits);
        let mut sums = reduce_team(self.shift..end.min(5), sums, |_| true, add);
        let warp_bit = self.shift.max(5);
        if end > warp_bit {
            of_threads.set(t, sums);
            thread::sync_threads();
            for other in 1..DOT_THREADS / warp::SIZE {
                if other < 1 << (end - warp_bit) {
                    sums = add(sums, of_threads.get((t ^ other << warp_bit) % DOT_THREADS));
                }
            }
        }
        sums
    }
}

/// A team for each item of `C`, along the grid's x. Its y picks a `slice` of `k`, and which of the
/// matrices in `c` to write.
#[kernel(block = DOT_THREADS, min_blocks = DOT_RESIDENT)]
pub fn multiply(a: In<f32>, b: In<f32>, c: Out<f32>, product: Product, slice: usize, teams: Teams) {
    let (Product { m, n, k, .. }, part) = (product, thread::block_idx_y());
    assert!(holds(a, m, k) && holds(b, k, n), "a matrix is smaller than its shape");
    let ((team, rank), size) = (teams.mine(), teams.size());
    let item = thread::block_idx_x() * teams.count() + team;
    // Neighbouring items share the longer operand, so that it is read once.
    let (row, column) = if m < n { (item % m, item / m) } else { (item / n, item % n) };
    let real = row < m && column < n;
    let terms = if real { part * slice..k.min((part + 1) * slice) } else { 0..0 };
    // SAFETY: the matrices are whole, and only a real item has terms, which end within `k`.
    let sum = unsafe {
        let (a, b) = (a.window(row * k, k), b.window(column, usize::MAX));
        // Loads at constant distances need no registers for their addresses, so more are in flight.
        match (size, n) {
            (..warp::SIZE, _) => dot::<DOT_IN_FLIGHT, 1>((a, b, n), terms, rank, size),
            (_, 1) => dot::<{ 2 * DOT_IN_FLIGHT }, { warp::SIZE }>((a, b, 1), terms, rank, size),
            _ => dot::<DOT_IN_FLIGHT, { warp::SIZE }>((a, b, n), terms, rank, size),
        }
    };
    let [sum] = teams.total([sum], shared_array![[f32; 1]; DOT_THREADS]);
    if real && rank == 0 {
        let place = (part * m + row) * n + column;
        c.set(place, product.scaled(sum, || c.get(place)));
    }
}

/// One thread's share of the sum of `a[i] b[i stride]`, which it loads `W` terms at a time. Those lie
/// `GAP` apart, and `GAP` divides the team's `size`.
///
/// # Safety
///
/// Both factors of all the `terms` are in bounds.
#[inline(always)]
unsafe fn dot<const W: usize, const GAP: usize>(
    (a, b, stride): (In<f32>, In<f32>, usize),
    terms: Range<usize>,
    rank: usize,
    size: usize,
) -> f32 {
    let (mut sum, mut i) = (0.0, terms.start + rank / GAP * GAP * W + rank % GAP);
    while i < terms.end {
        let (a, b) = (a.window(i, terms.end - i), b.window(i * stride, usize::MAX));
        let left = a.len().min(W * GAP) as u32;
        let load = |items: In<f32>, stride| -> [f32; W] {
            // SAFETY: the caller's promise.
            let item = |at| unsafe { items.get_unchecked(at * stride) };
            from_fn(|j| if ((j * GAP) as u32) < left { item(j * GAP) } else { 0.0 })
        };
        let (a, b) = (load(a, 1), load(b, stride));
        for j in 0..W {
            sum = a[j].mul_add(b[j], sum);
        }
        i += W * size;
    }
    sum
}

/// A team of [`add_parts`] adds four items, which lie this far apart.
pub const GAP: usize = warp::SIZE;

/// Adds up the `parts` of the cut tile that the grid's y picks.
#[kernel(block = DOT_THREADS, min_blocks = DOT_RESIDENT)]
pub fn add_parts(parts: In<f32>, c: Out<f32>, product: Product, tiles: Tiles, teams: Teams) {
    let ((team, rank), index) = (teams.mine(), thread::block_idx_y() as u32);
    let corner @ [top, left] = tiles.corner(tiles.whole + index, product);
    let [rows, columns] = tiles.extent(corner, product);
    let team = thread::block_idx_x() * teams.count() + team;
    let first = (team / GAP * 4 * GAP + team % GAP) as u32;
    let (mine, room) = (tiles.parts(index), tiles.room(product));
    let places: [_; 4] = from_fn(|j| {
        let item = first + j as u32 * GAP as u32;
        let (row, column) = (item >> tiles.width_bits, item & ((1 << tiles.width_bits) - 1));
        let real = item < room as u32 && column < columns && row < rows;
        (real, row as usize * product.n + column as usize)
    });

    let parts = parts.slice(mine.start * room..mine.end * room).skip(rank * room + first as usize);
    let (mut parts, mut ahead, mut sums) = (parts, mine.len() as i32 - rank as i32, [0.0; 4]);
    while ahead > 0 {
        let terms: [[f32; 4]; PARTS_IN_FLIGHT] = from_fn(|_| {
            // SAFETY: the part is one of these, and a real item is within its room.
            let item = |j| unsafe { parts.get_unchecked(j * GAP) };
            let items = from_fn(|j| if ahead > 0 && places[j].0 { item(j) } else { 0.0 });
            (parts, ahead) = (parts.skip(teams.size() * room), ahead - teams.size() as i32);
            items
        });
        sums = terms.into_iter().fold(sums, add);
    }
    let sums = teams.total(sums, shared_array![[f32; 4]; DOT_THREADS]);
    let c = c.skip(top * product.n + left);
    for j in 0..4 {
        if let ((true, place), 0) = (places[j], rank) {
            c.set(place, product.scaled(sums[j], || c.get(place)));
        }
    }
}

#[inline(always)]
fn add<const W: usize>(a: [f32; W], b: [f32; W]) -> [f32; W] {
    from_fn(|j| a[j] + b[j])
}
