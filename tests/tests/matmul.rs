//! Matrix multiply, against a product in `f64`.

use gpu_kernels::{
    matmul::{
        Product, Tiles,
        dot::{Teams, add_parts},
        tiled,
    },
    tuning::matmul::TILINGS,
};
use proptest::prelude::*;
use tests::{Guarded, Outcome, is_slow, on_each_device, on_gpu, property, random};
use warpkit::{
    Error, Grid, Kernel, Slice, SliceMut, Stream,
    lessons::matmul::{Shape, naive_matmul, tiled_matmul},
};

type Sizes = (usize, usize, usize);

fn matrix(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, |rng| 2.0 * rng.f32() - 1.0)
}

/// Multiplies matrices that start `starts` items into their buffers, and returns the product.
fn check(
    stream: &Stream,
    sizes: Sizes,
    (alpha, beta): (f32, f32),
    starts: [usize; 3],
) -> Outcome<Vec<f32>> {
    check_with(stream, sizes, (alpha, beta), starts, |a, b, c| {
        stream.gemm(alpha, a, b, beta, c, sizes)
    })
}

fn check_with(
    stream: &Stream,
    (m, n, k): Sizes,
    (alpha, beta): (f32, f32),
    starts: [usize; 3],
    multiply: impl FnOnce(Slice<f32>, Slice<f32>, SliceMut<f32>) -> warpkit::Result<()>,
) -> Outcome<Vec<f32>> {
    let (a, b) = (matrix(1, m * k), matrix(2, k * n));
    let old = if beta == 0.0 { vec![f32::NAN; m * n] } else { matrix(3, m * n) };
    let (on_a, on_b) =
        (Guarded::upload(stream, starts[0], &a)?, Guarded::upload(stream, starts[1], &b)?);
    let mut c = Guarded::upload(stream, starts[2], &old)?;
    multiply(on_a.input(), on_b.input(), c.output())?;
    let c = c.download(stream)?;

    // Rounding errors walk at random, in sums that do too. TF32's would be a hundred times this.
    let tolerance = f64::from(alpha.abs()) * 3e-7 * (k as f64).min(70.0 * (k as f64).sqrt()) + 1e-6;
    let mut sums = vec![0.0; n];
    for row in 0..m {
        sums.fill(0.0);
        for (&a, b) in a[row * k..][..k].iter().zip(b.chunks(n.max(1))) {
            sums.iter_mut().zip(b).for_each(|(sum, &b)| *sum += f64::from(a) * f64::from(b));
        }
        for (at, sum) in (row * n..).zip(&sums) {
            let kept = if beta == 0.0 { 0.0 } else { f64::from(beta) * f64::from(old[at]) };
            let (found, expected) = (f64::from(c[at]), f64::from(alpha) * sum + kept);
            let close = (found - expected).abs() <= tolerance;
            assert!(close, "{m}x{n}x{k}: item {at} is {found}, not {expected}");
        }
    }
    Ok(c)
}

#[test]
fn any_shape_scale_and_alignment() {
    on_each_device(|stream| {
        let most: usize = if is_slow(stream) { 70 } else { 400 };
        let side = || prop_oneof![0..6usize, 0..most, (1..most / 4).prop_map(|quads| 4 * quads)];
        let scales = prop::sample::select(&[(1.0, 0.0), (-0.5, 0.0), (1.0, 1.0), (2.0, -3.0)][..]);
        let start = || prop_oneof![Just(0), 0..17usize];
        let cases = ((side(), side(), side()), scales, [start(), start(), start()]);
        property(stream, 40, cases, |(sizes, scales, starts)| {
            check(stream, sizes, scales, starts).map(drop)
        });
        Ok(())
    });
}

/// Launches a tiled kernel by itself, since which one a shape gets depends on the device. The tiles
/// after the first `whole` are cut into shares of `share` steps.
fn check_tiles<K: Kernel<Params = <tiled::tile_64x64::aligned as Kernel>::Params>>(
    stream: &Stream,
    (kernel, index): (K, usize),
    sizes @ (m, n, k): Sizes,
    (whole, share): (usize, usize),
) -> Outcome {
    let product = Product { m, n, k, alpha: 1.5, beta: 0.5 };
    let ([height, width], steps) = (TILINGS[index].tile(), k.div_ceil(TILINGS[index].depth));
    let (down, across) = (m.div_ceil(height), n.div_ceil(width));
    let whole = whole.min(down * across);
    let [height, across, whole, cut, steps, share] =
        [height, across, whole, down * across - whole, steps, share].map(|number| number as u32);
    let tiles = Tiles { height, width_bits: width.ilog2(), across, whole, cut, steps, share };
    let (room, teams) = (tiles.room(product), Teams::interleaved(2));
    let mut parts = stream.allocate((tiles.shares() + cut as usize) * room)?;
    check_with(stream, sizes, (product.alpha, product.beta), [0; 3], |a, b, mut c| {
        let grid = Grid::blocks(whole as usize + tiles.shares());
        stream.launch(kernel, grid, (a, b, &mut c, &mut parts, product, tiles))?;
        let grid = Grid::blocks((room.div_ceil(4 * teams.count()), cut as usize));
        stream.launch(add_parts, grid, (&parts, c, product, tiles, teams))
    })
    .map(drop)
}

#[test]
fn every_tiled_kernel_on_whole_ragged_and_cut_tiles() {
    on_each_device(|stream| {
        macro_rules! check_kernels {
            ($($module:ident),*) => {$({
                use tiled::$module::{INDEX, aligned, unaligned};
                let ([height, width], depth) = (TILINGS[INDEX].tile(), TILINGS[INDEX].depth);
                check_tiles(stream, (aligned, INDEX), (height, width, depth), (1, 1))?;
                check_tiles(stream, (aligned, INDEX), (height + 3, width - 4, 2 * depth + 4), (0, 2))?;
                check_tiles(stream, (unaligned, INDEX), (1, 1, 1), (1, 1))?;
                check_tiles(stream, (unaligned, INDEX), (height + 1, width + 5, 2 * depth + 3), (1, 4))?;
            })*};
        }
        check_kernels!(tile_64x128, tile_64x64, tile_32x32);
        check_kernels!(tile_32x128, tile_16x128, tile_4x512);
        check_kernels!(tile_128x32, tile_128x32_deep, tile_128x16, tile_256x8);
        Ok(())
    });
}

#[test]
fn shares_of_any_length_cover_every_tile_once() {
    on_each_device(|stream| {
        let cases = ((1..100usize, 1..100usize, 1..200usize), (0..4usize, 1..12usize));
        property(stream, 20, cases, |(sizes, sharing)| {
            let kernel = (tiled::tile_32x32::unaligned, tiled::tile_32x32::INDEX);
            check_tiles(stream, kernel, sizes, sharing)
        });
        Ok(())
    });
}

#[test]
fn shapes_for_every_method_and_for_cut_tiles() {
    on_each_device(|stream| {
        let square = [(33, 190, 1), (128, 33, 2), (7, 13, 33)];
        let wide = [(507, 70, 1), (2, 1019, 65), (3, 2001, 1)];
        let tall = [(251, 61, 13), (100, 29, 1019), (251, 3, 29), (1019, 2, 3)];
        let dots = [(70, 2, 5), (9, 1, 3000), (2, 2, 9001), (1, 40, 1000)];
        let cut = [(8, 12, 2000), (13, 29, 1019), (190, 190, 507), (3, 2, 5000)];
        for sizes in [&square[..], &wide, &tall, &dots, &cut].concat() {
            check(stream, sizes, (1.5, 0.5), [0; 3])?;
        }
        Ok(())
    });
}

#[test]
fn large_and_thin_shapes() {
    on_gpu(|stream| {
        let long = 5_000_011;
        let thin = [(long, 2, 2), (2, long, 2), (2, 2, long), (long, 5, 2), (5, long, 2)];
        let large = [(2048, 2048, 72), (2047, 4001, 35), (1024, 1024, 260), (65, 63, 30_001)];
        let waves = [(613, 1673, 645), (2017, 1877, 165)];
        let vectors = [(1, 1, long), (3001, 1, 5003), (1, 3001, 5003), (1, 64, 200_001)];
        for sizes in thin.into_iter().chain(large).chain(waves).chain(vectors) {
            check(stream, sizes, (1.0, 0.0), [0; 3])?;
        }
        Ok(())
    });
}

#[test]
fn a_product_of_over_2_to_the_32_items() {
    on_gpu(|stream| {
        let (m, n) = (65_600, 65_540);
        let (a, b) = (matrix(1, m), matrix(2, n));
        let mut c = stream.allocate(m * n)?;
        stream.matmul(&stream.upload(&a)?, &stream.upload(&b)?, &mut c, (m, n, 1))?;
        for row in [0, m / 2, m - 1] {
            let expected: Vec<_> = b.iter().map(|b| a[row] * b).collect();
            assert_eq!(stream.download(c.slice(row * n..(row + 1) * n))?, expected);
        }
        Ok(())
    });
}

#[test]
fn the_bits_are_the_same_on_every_run_and_at_every_alignment() {
    on_each_device(|stream| {
        for sizes in [(20, 24, 500), (3, 2, 5000)] {
            let first = check(stream, sizes, (1.0, 0.0), [0; 3])?;
            for start in 0..if is_slow(stream) { 2 } else { 100 } {
                assert_eq!(check(stream, sizes, (1.0, 0.0), [start; 3])?, first);
            }
        }
        Ok(())
    });
}

#[test]
fn products_are_fused_and_keep_all_24_bits() {
    on_each_device(|stream| {
        let nearly_one = 1.0 + 2f32.powi(-12);
        for side in [1, 8] {
            let a = stream.upload(&[-1.0, nearly_one].repeat(side))?;
            let b = [vec![1.0 + 2f32.powi(-11); side], vec![nearly_one; side]].concat();
            let mut c = stream.allocate(side * side)?;
            stream.matmul(&a, &stream.upload(&b)?, &mut c, (side, side, 2))?;
            assert_eq!(stream.download(&c)?, vec![2f32.powi(-24); side * side]);
        }
        Ok(())
    });
}

#[test]
fn an_infinity_reaches_only_its_own_row_and_column() {
    on_each_device(|stream| {
        let (m, n, k) = (9, 7, 5);
        let (mut a, mut b) = (vec![1.0; m * k], vec![1.0; k * n]);
        (a[m * k - 1], b[k * n - 1]) = (f32::INFINITY, f32::INFINITY);
        let (a, b, mut c) = (stream.upload(&a)?, stream.upload(&b)?, stream.allocate(m * n)?);
        stream.matmul(&a, &b, &mut c, (m, n, k))?;
        let item = |at| if at / n == m - 1 || at % n == n - 1 { f32::INFINITY } else { 5.0 };
        assert_eq!(stream.download(&c)?, (0..m * n).map(item).collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn an_alpha_of_zero_reads_neither_operand() {
    on_each_device(|stream| {
        let (poison, mut c) = (stream.filled(64, f32::NAN)?, stream.filled(64, 3.0)?);
        stream.gemm(0.0, &poison, &poison, 2.0, &mut c, (8, 8, 8))?;
        assert_eq!(stream.download(&c)?, [6.0; 64]);
        Ok(())
    });
}

#[test]
fn wrong_sizes_are_refused_and_nothing_is_written() {
    on_each_device(|stream| {
        let (six, mut c) = (stream.filled(6, 1.0)?, stream.filled(4, 7.0)?);
        for (sizes, expected, found) in [((2, 2, 4), 8, 6), ((2, 3, 3), 9, 6), ((3, 3, 2), 9, 4)] {
            let error = stream.matmul(&six, &six, &mut c, sizes).unwrap_err();
            assert!(
                matches!(error, Error::Length { expected: e, found: f, .. } if (e, f) == (expected, found))
            );
        }
        let error = stream.matmul(&six, &six, &mut c, (1 << 63, 2, 6)).unwrap_err().to_string();
        assert!(error.contains("9223372036854775808 × 6"), "{error}");
        assert_eq!(stream.download(&c)?, [7.0; 4]);
        Ok(())
    });
}

#[test]
fn several_streams_and_a_graph() {
    on_each_device(|stream| {
        let (m, n, k) = (6, 5, 700);
        let (a, b) = (stream.filled(m * k, 1.0)?, stream.filled(k * n, 2.0)?);
        let (other, mut first, mut second) =
            (stream.device().stream()?, stream.zeros(m * n)?, stream.zeros(m * n)?);
        let (add, ()) =
            stream.record(|stream| stream.gemm(1.0, &a, &b, 1.0, &mut first, (m, n, k)))?;
        for _ in 0..3 {
            stream.replay(&add)?;
            other.gemm(-1.0, &a, &b, 1.0, &mut second, (m, n, k))?;
        }
        assert_eq!(other.download(&first)?, [4200.0; 30]);
        assert_eq!(stream.download(&second)?, [-4200.0; 30]);
        Ok(())
    });
}

#[test]
fn the_lessons_multiply_small_integers_exactly() {
    on_each_device(|stream| {
        for (m, n, k) in [(1, 1, 1), (16, 16, 16), (17, 33, 35), (3, 2, 0)] {
            let matrix = |seed, len| random(seed, len, |rng| rng.i8(..) as f32);
            let (a, b) = (matrix(1, m * k), matrix(2, k * n));
            let item = |at: usize| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum();
            let expected: Vec<f32> = (0..m * n).map(item).collect();
            let (a, b, shape) = (stream.upload(&a)?, stream.upload(&b)?, Shape { m, n, k });
            let (mut naive, mut tiled) = (stream.allocate(m * n)?, stream.allocate(m * n)?);
            stream.launch(naive_matmul, Grid::covering((n, m)), (&a, &b, &mut naive, shape))?;
            stream.launch(tiled_matmul, Grid::covering((n, m)), (&a, &b, &mut tiled, shape))?;
            assert_eq!(stream.download(&naive)?, expected);
            assert_eq!(stream.download(&tiled)?, expected);
        }
        Ok(())
    });
}
