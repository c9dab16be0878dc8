//! Running totals.

use anyhow::Result;
use gpu_kernels::{
    number::Arithmetic,
    ops::{Max, Sum},
    scan::ScanKernel,
};

use crate::bench::{Bench, Family, Item, check, for_type};

pub const FAMILY: Family = Family {
    name: "scan",
    target: Some(1.4),
    cases: &["scan_u32/*", "scan_f32/*"],
    wide: &[
        "scan_u32/*",
        "scan_f32/*/unaligned",
        "scan_u64/*",
        "scan_f64/*",
        "exclusive_scan_u32/*",
        "scan_max_i32/*",
        "scan_max_f32/*",
        "scan_max_i64/+",
        "scan_max_f64/+",
        "scan_in_place_f32/+",
        "exclusive_scan_in_place_u32/+/unaligned",
    ],
    run: |bench| match bench.case.operation.as_str() {
        "scan_max" => for_type!(bench, maximum, [i32, f32, i64, f64]),
        _ => for_type!(bench, sum, [u32, f32, u64, f64]),
    },
};

fn sum<T: Item + Arithmetic>(bench: &Bench) -> Result<()>
where
    Sum: ScanKernel<T>,
{
    let (len, exclusive) = (bench.len()?, bench.case.operation == "exclusive_scan");
    let (stream, input) = (bench.stream, bench.input::<T>(len)?);
    let mut output = bench.output_for(&input)?;
    bench.time_onto(len, &mut output, |output| match (exclusive, bench.case.in_place) {
        (true, true) => stream.exclusive_scan_in_place(Sum, T::zeroed(), output.slice()),
        (true, false) => stream.exclusive_sum(input.window(), output.slice()),
        (false, true) => stream.inclusive_scan_in_place(Sum, output.slice()),
        (false, false) => stream.inclusive_sum(input.window(), output.slice()),
    })?;
    let mut items = input.to_vec();
    if exclusive {
        items.rotate_right(1);
        items[0] = T::zeroed();
    }
    if bench.case.item_type.starts_with('f') {
        let sums = running(items.into_iter().map(T::to_f64).collect(), f64::plus);
        let tolerance = if T::PRECISION < 53 { 1e-4 } else { 1e-9 };
        check::close("the scan", &output.to_vec()?, tolerance, |i| sums[i])
    } else {
        check::same("the scan", &output.to_vec()?, &running(items, T::plus))
    }
}

fn maximum<T: Item>(bench: &Bench) -> Result<()>
where
    Max: ScanKernel<T>,
{
    let len = bench.len()?;
    let (input, mut output) = (bench.input::<T>(len)?, bench.output(len)?);
    bench.time(len, || bench.stream.inclusive_scan(Max, input.window(), output.slice()))?;
    let expected = running(input.to_vec(), |a, b| if a < b { b } else { a });
    check::same("the scan", &output.to_vec()?, &expected)
}

fn running<T: Copy>(mut items: Vec<T>, combine: impl Fn(T, T) -> T) -> Vec<T> {
    for i in 1..items.len() {
        items[i] = combine(items[i - 1], items[i]);
    }
    items
}
