//! A user's own structs and operators, from another crate. Each is made of random `u32` words.

use std::sync::Once;

use anyhow::{Context, Result};
use bench_kernels::geometry::{AboveDiagonal, Affine, Bounds, Cross, Enclose, Merge, Point, Turn};
use bytemuck::{Zeroable, cast_slice};
use gpu_kernels::{
    inputs::Pair,
    ops::{Identity, Map, Operator},
    reduce::ReduceKernel,
    scan::ScanKernel,
    segmented_reduce::SegmentedReduceKernel,
};
use rayon::prelude::*;
use warpkit::Prebuilt;

use super::{elementwise::fill, reduce_by_key::check_keys};
use crate::bench::{
    Bench, Family, Segments,
    check::{self, Value},
    data::Distribution,
    pool::Input,
};

pub const FAMILY: Family = Family {
    name: "user",
    target: None,
    cases: &[],
    wide: &[
        "user_reduce_affine/*",
        "user_reduce_point/*",
        "user_reduce_bounds/*/unaligned",
        "user_scan_affine/*",
        "user_scan_point/*",
        "user_scan_bounds/77777",
        "user_scan_bounds/3000001/unaligned",
        "user_scan_bounds/30000001",
        "user_select_point/*",
        "user_map_point/*",
        "user_by_key_point/*",
        "user_segmented_point/8",
        "user_segmented_point/1000",
        "user_segmented_map_point/1000",
        "user_row_point/3001x1000",
        "user_row_point/1000003x7",
        "user_row_map_point/3001x1000",
        "user_map_reduce_point/+",
        "user_zip_map_reduce_point/+",
        "user_map_point_in_place/+",
        "user_zip_map_point/+",
        "user_zip_map_point_in_place/3000001/unaligned",
        "user_fill_point/1000",
        "user_fill_point/+",
        "user_fill_bounds/77777",
        "user_fill_bounds/3000001/unaligned",
    ],
    run,
};

fn run(bench: &Bench) -> Result<()> {
    static REGISTER: Once = Once::new();
    let prebuilt = Prebuilt {
        crate_name: "bench_kernels",
        source_hash: bench_kernels::SOURCE_HASH,
        index: include!("../ptx/index.rs"),
    };
    // SAFETY: `cargo xtask build-ptx` wrote the index and the modules together.
    REGISTER.call_once(|| unsafe { prebuilt.register() });

    match bench.case.operation.as_str() {
        "user_reduce_affine" => reduce::<Affine, _>(bench, Identity),
        "user_reduce_point" => reduce::<Point, _>(bench, Identity),
        "user_reduce_bounds" => reduce::<Bounds, _>(bench, Identity),
        "user_map_reduce_point" => reduce::<Point, _>(bench, Enclose),
        "user_zip_map_reduce_point" => zip_map_reduce(bench),
        "user_scan_affine" => scan::<Affine>(bench),
        "user_scan_point" => scan::<Point>(bench),
        "user_scan_bounds" => scan::<Bounds>(bench),
        "user_select_point" => select(bench),
        "user_map_point" => map(bench),
        "user_zip_map_point" => zip_map(bench),
        "user_by_key_point" => by_key(bench),
        "user_segmented_point" | "user_row_point" => segmented(bench, Identity),
        "user_segmented_map_point" | "user_row_map_point" => segmented(bench, Enclose),
        "user_fill_point" => fill::<Point>(bench, bytemuck::cast([1, 2, 3])),
        "user_fill_bounds" => fill::<Bounds>(bench, bytemuck::cast([1, 2, 3, 4, 5, 6])),
        _ => Err(bench.unknown()),
    }
}

fn words_of<'a, T>(bench: &Bench<'a>, len: usize) -> Result<Input<'a, u32>> {
    bench.input(len * size_of::<T>() / 4)
}

/// Zeros for no items.
fn total<T: Value>(items: impl Iterator<Item = T>) -> T
where
    Merge: Operator<T>,
{
    items.reduce(Merge::combine).unwrap_or(T::zeroed())
}

fn reduce<T: Value, M: Map<T, Output: Value> + Sync>(bench: &Bench, map: M) -> Result<()>
where
    Merge: Operator<M::Output> + ReduceKernel<T, M>,
{
    let (stream, len) = (bench.stream, bench.len()?);
    let input = words_of::<T>(bench, len)?;
    let found = bench.time(len, || stream.map_reduce(map, Merge, input.window().cast::<T>()))?;
    let found = stream.read(&found.context("there is no result")?)?;
    check_totals(&[found], &input, map, &[0, len])
}

fn zip_map_reduce(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let (a, b) = (words_of::<Point>(bench, len)?, words_of::<Point>(bench, len)?);
    let found = bench.time(len, || {
        stream.zip_map_reduce(Cross, Merge, a.window().cast::<Point>(), b.window().cast::<Point>())
    })?;
    let found = stream.read(&found.context("there is no result")?)?;
    check::same("the result", &[found], &[total((0..len).map(crossed(&a, &b)))])
}

fn scan<T: Value>(bench: &Bench) -> Result<()>
where
    Merge: Operator<T> + ScanKernel<T>,
{
    let (stream, len) = (bench.stream, bench.len()?);
    let (input, mut output) = (words_of::<T>(bench, len)?, bench.output::<T>(len)?);
    bench.time(len, || stream.inclusive_scan(Merge, input.window().cast(), output.slice()))?;
    let (words, found) = (input.to_vec(), output.to_vec()?);
    let items: &[T] = cast_slice(&words);
    check::each("the scan", &found, |i| match i {
        0 => items[0],
        _ => Merge::combine(found[i - 1], items[i]),
    })
}

fn select(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let (input, mut output) = (words_of::<Point>(bench, len)?, bench.output::<Point>(len)?);
    let count =
        bench.time(len, || stream.select(AboveDiagonal, input.window().cast(), output.slice()))?;
    let points = (0..len).into_par_iter().map(points(&input));
    let kept: Vec<_> = points.filter(|&point| AboveDiagonal.map(point, 0)).collect();
    check::same("the matches", &output.first(stream.read(&count)?)?, &kept)
}

fn map(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let input = words_of::<Point>(bench, len)?;
    let mut output = bench.output_for(&input)?;
    bench.time_onto(len, &mut output, |output| match bench.case.in_place {
        true => stream.map_in_place(Turn, output.slice().cast::<Point>()),
        false => stream.map(Turn, input.window().cast::<Point>(), output.slice().cast()),
    })?;
    let point = points(&input);
    check::each("the output", cast_slice(&output.to_vec()?), |i| Turn.map(point(i), i))
}

fn zip_map(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let (a, b) = (words_of::<Point>(bench, len)?, words_of::<Point>(bench, len)?);
    let mut output = bench.output_for(&b)?;
    bench.time_onto(len, &mut output, |output| {
        let (a, output) = (a.window().cast::<Point>(), output.slice().cast::<Point>());
        match bench.case.in_place {
            true => stream.zip_map_in_place(Cross, a, output),
            false => stream.zip_map(Cross, a, b.window().cast::<Point>(), output),
        }
    })?;
    check::each("the output", cast_slice(&output.to_vec()?), crossed(&a, &b))
}

fn points(words: &Input<u32>) -> impl Fn(usize) -> Point + Sync {
    let word = words.items();
    move |i| bytemuck::cast([0, 1, 2].map(|axis| word(3 * i + axis)))
}

fn crossed(a: &Input<u32>, b: &Input<u32>) -> impl Fn(usize) -> Point + Sync {
    let (a, b) = (points(a), points(b));
    move |i| Cross.map(Pair(a(i), b(i)), i)
}

fn by_key(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let keys = bench.input_of::<u32>(len, Distribution::Runs(37))?;
    let values = words_of::<Point>(bench, len)?;
    let (mut unique, mut sums) = (bench.output(len)?, bench.output::<Point>(len)?);
    let count = bench.time(len, || {
        let (keys, values) = (keys.window(), values.window().cast());
        stream.reduce_by_key(Merge, keys, values, unique.slice(), sums.slice())
    })?;
    let bounds = check_keys(bench, &keys, &unique, &count)?;
    check_totals::<Point, _>(&sums.first(bounds.len() - 1)?, &values, Identity, &bounds)
}

fn segmented<M: Map<Point, Output: Value> + Sync>(bench: &Bench, map: M) -> Result<()>
where
    Merge: Operator<M::Output> + SegmentedReduceKernel<Point, M>,
{
    let (stream, Segments { len, count, bounds, offsets, columns }) =
        (bench.stream, bench.segments()?);
    let (input, mut totals) = (words_of::<Point>(bench, len)?, bench.output(count)?);
    bench.time(len, || {
        let (points, empty, totals) = (input.window().cast(), Zeroable::zeroed(), totals.slice());
        match columns {
            Some(columns) => stream.row_map_reduce(map, Merge, points, columns, empty, totals),
            None => stream.segmented_map_reduce(map, Merge, points, &offsets, empty, totals),
        }
    })?;
    check_totals(&totals.to_vec()?, &input, map, &bounds)
}

fn check_totals<T: Value, M: Map<T, Output: Value> + Sync>(
    found: &[M::Output],
    input: &Input<u32>,
    map: M,
    bounds: &[usize],
) -> Result<()>
where
    Merge: Operator<M::Output>,
{
    let words = input.to_vec();
    let items: &[T] = cast_slice(&words);
    check::each("the totals", found, |part| {
        total((bounds[part]..bounds[part + 1]).map(|i| map.map(items[i], i)))
    })
}
