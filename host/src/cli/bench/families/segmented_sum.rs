//! The sum, the minimum or the maximum of each segment of an array, or of each row of a matrix.

use anyhow::Result;
use gpu_kernels::{
    number::Number,
    ops::{Identity, Max, Min, Sum, Widen},
    segmented_reduce::{Bounded, SegmentedReduceKernel},
};
use warpkit::f16;

use crate::bench::{Bench, Family, Item, Segments, check, for_type};

pub const FAMILY: Family = Family {
    name: "segmented_sum",
    target: Some(10.0),
    cases: &[
        "segmented_sum_f32/8",
        "segmented_sum_f32/64",
        "segmented_sum_f32/1000",
        "segmented_sum_f32/powerlaw",
        "segmented_sum_f32/4huge",
    ],
    wide: &[
        "segmented_sum_f32/1",
        "segmented_sum_f32/300/unaligned",
        "segmented_sum_f32/5000",
        "segmented_sum_f32/30000/unaligned",
        "segmented_sum_f32/4096huge",
        "segmented_sum_f64/8",
        "segmented_sum_f64/3000",
        "segmented_sum_f64/powerlaw",
        "segmented_sum_f16/1000",
        "row_sum_f32/100x10",
        "row_sum_f32/5000x20",
        "row_sum_f32/77x1001",
        "row_sum_f32/300x3000",
        "row_sum_f32/1000x10000",
        "row_sum_f32/3001x1000",
        "row_sum_f32/30x100003",
        "row_sum_f32/20000003x3",
        "row_sum_f32/2^21x32",
        "row_sum_f32/500009x127/unaligned",
        "row_sum_f32/2^16x1024",
        "row_sum_f32/10007x5003",
        "row_sum_f32/3x20000003",
        "row_sum_f64/10007x5003",
        "row_sum_f16/2^14x4096",
        "row_sum_f16/2^18x256",
        "row_sum_u8/10007x5003",
        "row_sum_i32/2^18x256",
        "segmented_min_f32/8",
        "segmented_max_f32/3000",
        "segmented_min_f64/1000",
        "segmented_max_i32/powerlaw",
        "row_max_f32/77x1001",
        "row_min_f32/5000011x3",
        "row_max_f32/10007x5003",
        "row_max_f16/2^14x4096",
        "row_min_u8/2^18x256",
    ],
    run: |bench| match bench.case.operation.ends_with("sum") {
        true => for_type!(bench, sums, [f32, f64, f16, u8, i32]),
        false => for_type!(bench, extremes, [f32, f64, f16, u8, i32]),
    },
};

fn sums<T: Item + Number<Wide: Item>>(bench: &Bench) -> Result<()>
where
    Sum: SegmentedReduceKernel<T, Widen>,
{
    let (stream, Segments { len, count, bounds, offsets, columns }) =
        (bench.stream, bench.segments()?);
    let (input, mut sums) = (bench.input::<T>(len)?, bench.output(count)?);
    bench.time(len, || match columns {
        Some(columns) => stream.row_sum(input.window(), columns, sums.slice()),
        None => stream.segmented_sum(input.window(), &offsets, sums.slice()),
    })?;
    let item = input.items();
    let tolerance = if T::Wide::PRECISION < 53 { 1e-5 } else { 1e-10 };
    check::close("the sums", &sums.to_vec()?, tolerance, |segment| {
        (bounds[segment]..bounds[segment + 1]).map(|index| item(index).to_f64()).sum()
    })
}

fn extremes<T: Item + Bounded>(bench: &Bench) -> Result<()>
where
    Min: SegmentedReduceKernel<T, Identity>,
    Max: SegmentedReduceKernel<T, Identity>,
{
    let (stream, largest) = (bench.stream, bench.case.operation.ends_with("max"));
    let Segments { len, count, bounds, offsets, columns } = bench.segments()?;
    let (input, mut found) = (bench.input::<T>(len)?, bench.output(count)?);
    bench.time(len, || match (columns, largest) {
        (Some(columns), true) => stream.row_max(input.window(), columns, found.slice()),
        (Some(columns), false) => stream.row_min(input.window(), columns, found.slice()),
        (None, true) => stream.segmented_max(input.window(), &offsets, found.slice()),
        (None, false) => stream.segmented_min(input.window(), &offsets, found.slice()),
    })?;
    let (item, empty) = (input.items(), if largest { T::LOWEST } else { T::HIGHEST });
    check::each("the extremes", &found.to_vec()?, |segment| {
        let items = (bounds[segment]..bounds[segment + 1]).map(&item);
        items.fold(empty, |a, b| if (a > b) == largest { a } else { b })
    })
}
