//! Sums that several threads of a block share: the products for which a tile would be nearly all
//! padding, and the adding up of slices. Memory bounds both.

use core::{array::from_fn, ops::Range};

use warpkit_device::prelude::*;

use super::{
    Product,
    operand::{Runs, holds},
};
use crate::{
    tuning::matmul::{DOT_IN_FLIGHT, DOT_RESIDENT, DOT_THREADS, SLICES_IN_FLIGHT},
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
        let add = |a: [f32; W], b: [f32; W]| from_fn(|j| a[j] + b[j]);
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

/// A team for each item of `C`, along the grid's x.
#[kernel(block = DOT_THREADS, min_blocks = DOT_RESIDENT)]
pub fn multiply(a: In<f32>, b: In<f32>, c: Out<f32>, product: Product, teams: Teams) {
    let (Product { m, n, k, .. }, (slice, c)) = (product, product.my_slice(c));
    assert!(holds(a, m, k) && holds(b, k, n), "a matrix is smaller than its shape");
    let ((team, rank), size) = (teams.mine(), teams.size());
    let item = thread::block_idx_x() * teams.count() + team;
    // Neighbouring items share the longer operand, so that it is read once.
    let (row, column) = if m < n { (item % m, item / m) } else { (item / n, item % n) };
    let real = row < m && column < n;
    let terms = if real { slice } else { 0..0 };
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
    let sum = teams.total([sum], shared_array![[f32; 1]; DOT_THREADS]);
    if real && rank == 0 {
        let place = row * n + column;
        c.set(place, product.scaled(sum, || [c.get(place)])[0]);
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

/// Adds up the matrices in `slices`, with a team for each four items of `C`. Of `product`, only the
/// scales count.
#[kernel(block = DOT_THREADS, min_blocks = DOT_RESIDENT)]
pub fn add_slices(slices: In<f32>, c: Out<f32>, product: Product, teams: Teams) {
    let ((team, rank), len) = (teams.mine(), c.len());
    let runs = Runs::new(teams.count(), false);
    let first = thread::block_idx_x() * 4 * runs.team + team;
    let run_in = |items: In<f32>, start: usize| {
        let (items, mut run) = (items.window(start, usize::MAX), [0.0; 4]);
        // SAFETY: the run ends with `items`. Past the end of a slice, its sums are never stored.
        unsafe { runs.read((items, 0, items.len().min(4 * DOT_THREADS) as i32), &mut run) };
        run
    };
    let (mut sums, mut at, stride) = ([0.0; 4], rank * len + first, teams.size() * len);
    while at < slices.len() {
        let terms: [_; SLICES_IN_FLIGHT] = from_fn(|i| run_in(slices, at + i * stride));
        for i in 0..SLICES_IN_FLIGHT {
            sums = from_fn(|j| sums[j] + terms[i][j]);
        }
        at += SLICES_IN_FLIGHT * stride;
    }
    let sums = teams.total(sums, shared_array![[f32; 4]; DOT_THREADS]);
    if rank == 0 {
        let (items, c) = (
            product.scaled(sums, || run_in(c.read_only(), first)),
            c.window(first, 4 * DOT_THREADS),
        );
        // SAFETY: the run ends with `c`.
        unsafe { runs.write((c, 0, c.len() as i32), items) };
    }
}
