//! Matrix multiply.

mod plan;

use gpu_kernels::{
    matmul::{
        Product, Tiles,
        dot::{self, GAP, Teams},
        tiled,
    },
    tuning::matmul::{DOT_RESIDENT, DOT_THREADS, PARTS_IN_FLIGHT},
};

use self::plan::{Method, Planner};
use super::check_matrix;
use crate::{Grid, Result, Slice, SliceMut, Stream};

/// Matrix multiply in true `f32`, with the same bits on every run. Matrices are stored row after
/// row: `a` is `m` by `k`, `b` is `k` by `n`, and `c` is `m` by `n`.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let a = stream.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let (b, mut c) = (stream.upload(&[1.0, 0.0, -2.0])?, stream.allocate(2)?);
/// stream.matmul(&a, &b, &mut c, (2, 1, 3))?;
/// assert_eq!(stream.download(&c)?, [-5.0, -8.0]);
/// stream.gemm(10.0, &a, &b, 1.0, &mut c, (2, 1, 3))?;
/// assert_eq!(stream.download(&c)?, [-55.0, -88.0]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// `c = a b`.
    pub fn matmul<'a>(
        &self,
        a: impl Into<Slice<'a, f32>>,
        b: impl Into<Slice<'a, f32>>,
        c: impl Into<SliceMut<'a, f32>>,
        (m, n, k): (usize, usize, usize),
    ) -> Result<()> {
        self.gemm(1.0, a, b, 0.0, c, (m, n, k))
    }

    /// `c = alpha a b + beta c`. As in BLAS, `c` is not read if `beta` is zero, nor `a` and `b` if
    /// `alpha` is, so a NaN in them does not spread.
    pub fn gemm<'a>(
        &self,
        alpha: f32,
        a: impl Into<Slice<'a, f32>>,
        b: impl Into<Slice<'a, f32>>,
        beta: f32,
        c: impl Into<SliceMut<'a, f32>>,
        (m, n, k): (usize, usize, usize),
    ) -> Result<()> {
        let (a, b, mut c) = (a.into(), b.into(), c.into());
        check_matrix("the first matrix", a.len(), m, k)?;
        check_matrix("the second matrix", b.len(), k, n)?;
        check_matrix("the product", c.len(), m, n)?;
        if c.is_empty() {
            return Ok(());
        }
        let (alpha, k) = if alpha == 0.0 || k == 0 { (0.0, 0) } else { (alpha, k) };

        let multiprocessors = self.device().properties().multiprocessors;
        let (method, tiles) = Planner { m, n, k, multiprocessors }.best();
        let product = Product { m, n, k, alpha, beta };
        // The matrix that the tiles cover.
        let covered = match method {
            Method::Dot { .. } => Product { m: 1, n: m * n, ..product },
            Method::Tiled(_) => product,
        };
        let (cut, room) = (tiles.cut as usize, tiles.room(covered));
        let blocks = tiles.whole as usize + tiles.shares();
        let mut parts =
            self.allocate(if cut == 0 { 0 } else { tiles.parts(tiles.cut - 1).end * room })?;
        match method {
            Method::Dot { teams, depth } => {
                let grid = Grid::blocks((c.len().div_ceil(teams.count()), blocks));
                let slice = tiles.share as usize * depth;
                let (to, product) = match cut {
                    0 => (c.slice_mut(..), product),
                    _ => (parts.slice_mut(..), product.unscaled()),
                };
                self.launch(dot::multiply, grid, (a, b, to, product, slice, teams))?;
            }
            Method::Tiled(index) => {
                let arguments = (a, b, c.slice_mut(..), parts.slice_mut(..), product, tiles);
                self.multiply_tiles(index, Grid::blocks(blocks), arguments)?;
            }
        }
        if cut == 0 {
            return Ok(());
        }

        // A tile takes `count` teams. They grow until they fill the device, or their reads no longer
        // fill sectors.
        let count = room.min(room.div_ceil(4 * GAP) * GAP);
        let to_fill = DOT_RESIDENT * DOT_THREADS * multiprocessors / (cut * count);
        let size = tiles.parts(0).len().div_ceil(PARTS_IN_FLIGHT).min(to_fill).next_power_of_two();
        let teams = Teams::interleaved(size.min(if room > 64 { 32 } else { DOT_THREADS }));
        let grid = Grid::blocks((count.div_ceil(teams.count()), cut));
        self.launch(dot::add_parts, grid, (&parts, c, covered, tiles, teams))
    }

    fn multiply_tiles(
        &self,
        index: usize,
        grid: Grid,
        arguments: (Slice<f32>, Slice<f32>, SliceMut<f32>, SliceMut<f32>, Product, Tiles),
    ) -> Result<()> {
        let (a, b, c, _, product, _) = &arguments;
        let aligned = tiled::is_aligned([a.address(), b.address(), c.address()], *product);
        macro_rules! launch {
            ($($module:ident),*) => {$(
                if index == tiled::$module::INDEX {
                    return match aligned {
                        true => self.launch(tiled::$module::aligned, grid, arguments),
                        false => self.launch(tiled::$module::unaligned, grid, arguments),
                    };
                }
            )*};
        }
        launch!(tile_64x128, tile_64x64, tile_32x32);
        launch!(tile_32x128, tile_16x128, tile_4x512);
        launch!(tile_128x32, tile_128x32_deep, tile_128x16, tile_256x8);
        unreachable!("every tiling has its kernels")
    }
}
