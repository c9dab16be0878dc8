//! Each block computes a tile of `C`, and each thread keeps a few rows and columns of it in
//! registers.
//!
//! The block walks along `k` a step at a time. While it multiplies one step's parts of `A` and `B`
//! from shared memory, the next step's are on their way from global memory, so a step takes one
//! barrier. The one step that may be short comes first, so the loop never looks for the end of `k`.

use core::{array::from_fn, ops::Range};

use warpkit_device::prelude::*;

use super::{
    Product, Tiles,
    operand::{Runs, holds},
};
use crate::tuning::matmul::{TILINGS, Tiling};

/// Whether every row of the matrices at these addresses starts on a 16-byte boundary.
#[inline]
pub fn is_aligned([a, b, c]: [usize; 3], product: Product) -> bool {
    (a | b | c).is_multiple_of(16) && (product.n | product.k).is_multiple_of(4)
}

macro_rules! kernel {
    ($name:ident, $tiling:expr, $aligned:literal) => {
        /// Writes the whole `tiles` to `c`, and the cut ones to `parts`.
        #[kernel(block = $tiling.threads(), min_blocks = $tiling.resident)]
        pub fn $name(a: In<f32>, b: In<f32>, c: Out<f32>, parts: Out<f32>, product: Product, tiles: Tiles) {
            const T: Tiling = $tiling;
            const W: usize = if $aligned || T.depth > 16 { 4 } else { 2 };
            const A: usize = (T.tile()[0] * T.depth / W).div_ceil(T.threads());
            const B: usize = (T.tile()[1] * T.depth / 4).div_ceil(T.threads());
            let stages = shared_array![f32; T.shared_len()];
            let matrices = (a, b, c, parts, product, tiles);
            tiles.for_mine(|tile, steps, part| {
                let job = (tile, steps, part);
                multiply::<{ T.each[0] }, { T.each[1] }, W, A, B>(T, $aligned, stages, matrices, job)
            });
        }
    };
}

macro_rules! kernels {
    ($($index:literal => $module:ident,)*) => {$(
        /// The kernels for one of the [`TILINGS`]: for matrices that are [aligned](is_aligned), and
        /// for any.
        pub mod $module {
            use super::*;

            /// Which of the [`TILINGS`] this is.
            pub const INDEX: usize = $index;
            kernel!(aligned, TILINGS[INDEX], true);
            kernel!(unaligned, TILINGS[INDEX], false);
        }
    )*};
}
kernels! {
    0 => tile_64x128,
    1 => tile_64x64,
    2 => tile_32x32,
    3 => tile_32x128,
    4 => tile_16x128,
    5 => tile_4x512,
    6 => tile_128x32,
    7 => tile_128x32_deep,
    8 => tile_128x16,
    9 => tile_256x8,
}

/// A thread has `M` by `N` sums. At each step it copies `A` runs of `W` items of `a`, and `B` runs of
/// four items of `b`.
#[inline(always)]
fn multiply<const M: usize, const N: usize, const W: usize, const A: usize, const B: usize>(
    tiling: Tiling,
    aligned: bool,
    stages: Shared<f32>,
    (a, b, c, parts, product, tiles): (In<f32>, In<f32>, Out<f32>, Out<f32>, Product, Tiles),
    (tile, steps, part): (u32, Range<u32>, Option<usize>),
) {
    let (Product { m, n, k, .. }, [height, width], depth) = (product, tiling.tile(), tiling.depth);
    let tiles = Tiles { height: height as u32, width_bits: width.ilog2(), ..tiles };
    let corner @ [top, left] = tiles.corner(tile, product);
    let [rows, columns] = tiles.extent(corner, product).map(|len| len as i32);
    let slice = steps.start as usize * depth..k.min(steps.end as usize * depth);
    let (c, stride, product) = match part {
        None => (c.slice(..m.saturating_mul(n)).skip(top * n + left), n, product),
        Some(part) => {
            let room = tiles.room(product);
            (parts.skip(part * room).slice(..room), width, product.unscaled())
        }
    };
    let fits = (holds(a, m, k) && holds(b, k, n))
        && (!aligned || is_aligned([a.address(), b.address(), c.address()], product));
    assert!(fits, "the matrices do not fit the product");

    // The row of this thread's first run in a step, and where the run starts. Its other runs lie
    // below. Where a step has fewer runs than the block has threads, the rest repeat the first.
    let (t, threads) = (thread::thread_idx_x(), tiling.threads());
    let (in_a, in_b) = (Runs::new(depth / W, aligned), Runs::new(width / 4, aligned));
    let (a_row, a_k) = (t / in_a.team % height, in_a.start(t % in_a.team));
    let (b_k, b_column) = (t / in_b.team % depth, in_b.start(t % in_b.team));
    let (a_down, b_down) = (threads / in_a.team, threads / in_b.team);

    // Past the edge of `c` any items will do, since those sums are never stored.
    let real_row = |i: usize| ((a_row + i * a_down) as u32).min(rows as u32 - 1) as usize;
    let b_column = if (b_column as i32) < columns { b_column } else { 0 };
    let b_columns = (columns - b_column as i32).max(1);
    let a = a.skip(top * k + slice.start + a_k);
    let mut a_runs: [_; A] = from_fn(|i| a.skip(real_row(i) * k));
    let mut b = b.skip((slice.start + b_k) * n + left + b_column);
    // Loads the next step, which is `len` long.
    let mut fetch = |(of_a, of_b): &mut ([[f32; W]; A], [[f32; 4]; B]), len: usize| {
        // SAFETY: rows and columns are kept within the matrices, and the steps within the slice.
        unsafe {
            for i in 0..A {
                let left = if len == depth { i32::MAX } else { len as i32 - a_k as i32 };
                in_a.read((a_runs[i], left), &mut of_a[i]);
            }
            for i in 0..B {
                let real = len == depth || ((b_k + i * b_down) as u32) < len as u32;
                let left = if real { b_columns } else { 0 };
                in_b.read((b.skip(i * b_down * n), left), &mut of_b[i]);
            }
        }
        (a_runs, b) = (a_runs.map(|run| run.skip(len)), b.skip(len * n));
    };

    // A stage has a line for each k of the step: a column of `a`, and then the runs of a row of `b`.
    let (line, stage_len) = (|i| tiling.line_start(i), tiling.line_start(depth));
    let (to_a, to_b) =
        (stages.skip(line(a_k) + a_row), stages.skip(line(b_k) + height + t % in_b.team * 4));
    let stash = |stage: usize, (of_a, of_b): &([[f32; W]; A], [[f32; 4]; B])| {
        // SAFETY: the runs of all threads fill a stage, whose lines are whole, aligned quads.
        unsafe {
            if t < height * in_a.team {
                for i in 0..A {
                    for j in 0..W {
                        to_a.set_unchecked(stage + line(j * in_a.gap) + i * a_down, of_a[i][j]);
                    }
                }
            }
            if t < depth * in_b.team {
                for i in 0..B {
                    to_b.store_array(stage + line(i * b_down), of_b[i]);
                }
            }
        }
    };
    let ([row, column], [row_gap, column_gap]) = my_quads(tiling);
    let (from_a, from_b) = (stages.skip(row), stages.skip(height + column));
    let read = |stage: usize, i: usize| {
        let at = stage + line(i);
        // SAFETY: `i` is a line of the stage, and the thread's rows and columns are in the tile.
        unsafe { (spaced::<M>(from_a, at, row_gap), spaced::<N>(from_b, at, column_gap)) }
    };

    let (mut steps, short) = ((slice.len() / depth) as u32, slice.len() % depth);
    let mut step = ([[0.0; W]; A], [[0.0; 4]; B]);
    fetch(&mut step, if short == 0 && steps > 0 { depth } else { short });
    let mut fill = |stage: usize, more: bool| {
        stash(stage, &step);
        // Loads ahead of the barrier stay there. After it, ptxas puts them off until they are needed.
        if more {
            fetch(&mut step, depth);
        }
        thread::sync_threads();
    };
    let mut sums = [[0.0f32; N]; M];
    if short > 0 {
        fill(stage_len, steps > 0);
        for i in 0..short {
            add_products(&mut sums, read(stage_len, i));
        }
    }
    // Zeros stand for the line before the first.
    let (mut stage, mut factors) = (0, ([0.0; M], [0.0; N]));
    while steps > 0 {
        fill(stage as usize, steps > 1);
        for i in 0..depth {
            // Reading a line ahead hides the latency of shared memory, across the barrier too.
            add_products(&mut sums, core::mem::replace(&mut factors, read(stage as usize, i)));
        }
        (steps, stage) = (steps - 1, stage ^ stage_len as u32);
    }
    add_products(&mut sums, factors);

    // Four neighbours in a line are a run of `b`, and so their sums are a run of `c`.
    let column = in_b.start(column / 4);
    let (rows, columns) = (rows - row as i32, columns - column as i32);
    let corner = c.skip(row * stride + column);
    let place = |y: usize, x: usize| {
        let (down, right) = (y / 4 * row_gap + y % 4, in_b.start(x * column_gap / 4));
        let left = if (down as i32) < rows { columns - right as i32 } else { 0 };
        (corner.skip(down * stride).skip(right), left)
    };
    if product.beta != 0.0 {
        // Every old item is read before any is written, so that many loads are in flight.
        let mut old = [[0.0; N]; M];
        for y in 0..M {
            for x in 0..N / 4 {
                // SAFETY: the items that `place` leaves are in `c`.
                unsafe { in_b.read(place(y, x), &mut old[y].as_chunks_mut::<4>().0[x]) };
            }
        }
        sums = from_fn(|y| from_fn(|x| product.scaled(sums[y][x], || old[y][x])));
    } else {
        sums = from_fn(|y| from_fn(|x| product.alpha.mul_add(sums[y][x], 0.0)));
    }
    for y in 0..M {
        for x in 0..N / 4 {
            // SAFETY: the items that `place` leaves are in `c`.
            unsafe { in_b.write(place(y, x), sums[y].as_chunks().0[x]) };
        }
    }
}

/// Going to and fro keeps one factor of each multiply-add in the operand cache.
#[inline(always)]
fn add_products<const M: usize, const N: usize>(
    sums: &mut [[f32; N]; M],
    (a, b): ([f32; M], [f32; N]),
) {
    for y in 0..M {
        for x in 0..N {
            let x = if y % 2 == 0 { x } else { N - 1 - x };
            sums[y][x] = a[y].mul_add(b[x], sums[y][x]);
        }
    }
}

/// The row and column of this thread's first quads in a line, and how far apart its quads lie. Lanes
/// pair up along both axes, since shared memory serves 16-byte reads twice as fast when neighbouring
/// lanes share them.
#[inline(always)]
fn my_quads(Tiling { block, each, across, .. }: Tiling) -> ([usize; 2], [usize; 2]) {
    let (warp, lane, down) = (warp::warp_id(), warp::lane_id(), warp::SIZE / across);
    let (y, x) = match down {
        1 => (0, lane),
        _ => (lane / (2 * across) * 2 + lane / 2 % 2, lane / 4 % (across / 2) * 2 + lane % 2),
    };
    let warps = block[1] / across;
    let (top, left) = (warp / warps * down * each[0], warp % warps * across * each[1]);
    ([top + 4 * y, left + 4 * x], [4 * down, 4 * across])
}

/// `N` items, from quads that lie `gap` apart.
///
/// # Safety
///
/// The quads are aligned and in bounds.
#[inline(always)]
unsafe fn spaced<const N: usize>(items: Shared<f32>, start: usize, gap: usize) -> [f32; N] {
    let mut all = [0.0; N];
    for (i, quad) in all.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *quad = unsafe { items.load_array(start + i * gap) };
    }
    all
}
