//! Arithmetic on two inputs, and the operations that only move or write items.

use anyhow::Result;
use gpu_kernels::{
    elementwise::{Add, Div, MapKernel, Mul, ScaleAdd, Sub},
    inputs::Pair,
    ops::{Max, Min},
};
use warpkit::f16;

use crate::bench::{Bench, Family, Item, check, for_type};

pub const ADD: Family = Family {
    name: "add",
    target: Some(1.0),
    cases: &["add_f32/*"],
    wide: &[
        "add_f32/*",
        "add_f32/*/unaligned",
        "add_f64/*",
        "add_u32/*",
        "add_u64/+",
        "add_in_place_f32/+",
    ],
    run,
};

#[rustfmt::skip]
pub const FAMILY: Family = Family {
    name: "elementwise",
    target: None,
    cases: &[],
    wide: &[
        "sub_f32/*", "mul_f32/*", "div_f32/*", "minimum_f32/*", "maximum_f32/*", "scale_add_f32/*",
        "fill_f32/*", "sequence_f32/*", "cast_f32/*", "gather_f32/*", "scatter_f32/*",
        "div_f64/+", "div_i32/+/skewed", "div_i64/+/skewed", "fill_f16/+", "fill_f64/+/unaligned",
        "gather_f32/60000001",
        "fill_u8/+", "copy_f32/*", "copy_f32/+/unaligned", "copy_u8/+/unaligned",
    ],
    run,
};

fn run(bench: &Bench) -> Result<()> {
    match (&*bench.case.operation, &*bench.case.item_type) {
        ("add", "f32") => pairwise(bench, Add, |a: f32, b| a + b),
        ("add", "f64") => pairwise(bench, Add, |a: f64, b| a + b),
        ("add", "u32") => pairwise(bench, Add, u32::wrapping_add),
        ("add", "i32") => pairwise(bench, Add, i32::wrapping_add),
        ("add", "u64") => pairwise(bench, Add, u64::wrapping_add),
        ("sub", "f32") => pairwise(bench, Sub, |a: f32, b| a - b),
        ("mul", "f32") => pairwise(bench, Mul, |a: f32, b| a * b),
        ("div", "f32") => pairwise(bench, Div, |a: f32, b| a / b),
        ("div", "f64") => pairwise(bench, Div, |a: f64, b| a / b),
        ("div", "i32") => {
            pairwise(bench, Div, |a: i32, b| if b == 0 { 0 } else { a.wrapping_div(b) })
        }
        ("div", "i64") => {
            pairwise(bench, Div, |a: i64, b| if b == 0 { 0 } else { a.wrapping_div(b) })
        }
        ("minimum", "f32") => pairwise(bench, Min, f32::min),
        ("maximum", "f32") => pairwise(bench, Max, f32::max),
        ("scale_add", "f32") => pairwise(bench, ScaleAdd(3f32), |a: f32, b| a.mul_add(3.0, b)),
        ("fill", "u8") => fill(bench, 3u8),
        ("fill", "f16") => fill(bench, f16::from_f32(3.0)),
        ("fill", "f32") => fill(bench, 3f32),
        ("fill", "f64") => fill(bench, 3f64),
        ("copy", _) => for_type!(bench, copy, [u8, f32]),
        ("cast", "f32") => cast(bench),
        ("sequence", "f32") => sequence(bench),
        ("gather" | "scatter", "f32") => indexed(bench),
        _ => Err(bench.unknown()),
    }
}

/// `Stream::add` and its like are `zip_map` with their maps.
fn pairwise<T: Item, M: MapKernel<Pair<T, T>, Output = T>>(
    bench: &Bench,
    map: M,
    reference: impl Fn(T, T) -> T + Sync,
) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let (a, b) = (bench.input::<T>(len)?, bench.input::<T>(len)?);
    let mut output = bench.output_for(&b)?;
    bench.time_onto(len, &mut output, |output| match bench.case.in_place {
        true => stream.zip_map_in_place(map, a.window(), output.slice()),
        false => stream.zip_map(map, a.window(), b.window(), output.slice()),
    })?;
    let (a, b, found) = (a.items(), b.items(), output.to_vec()?);
    check::all("the output", len, |i| {
        let expected = reference(a(i), b(i));
        found[i] == expected || (found[i].to_f64().is_nan() && expected.to_f64().is_nan())
    })
}

pub fn fill<T: check::Value>(bench: &Bench, value: T) -> Result<()> {
    let len = bench.len()?;
    let mut output = bench.output(len)?;
    bench.time(len, || bench.stream.fill(output.slice(), value))?;
    check::each("the output", &output.to_vec()?, |_| value)
}

fn copy<T: Item>(bench: &Bench) -> Result<()> {
    let len = bench.len()?;
    let (input, mut output) = (bench.input::<T>(len)?, bench.output(len)?);
    bench.time(len, || bench.stream.copy(input.window(), output.slice()))?;
    check::each("the output", &output.to_vec()?, input.items())
}

fn cast(bench: &Bench) -> Result<()> {
    let len = bench.len()?;
    let (input, mut output) = (bench.input::<f32>(len)?, bench.output::<f64>(len)?);
    bench.time(len, || bench.stream.cast(input.window(), output.slice()))?;
    let item = input.items();
    check::each("the output", &output.to_vec()?, |i| item(i).into())
}

fn sequence(bench: &Bench) -> Result<()> {
    let len = bench.len()?;
    let mut output = bench.output(len)?;
    bench.time(len, || bench.stream.sequence(output.slice(), 0f32, 1.0))?;
    check::each("the output", &output.to_vec()?, |i| i as f32)
}

fn indexed(bench: &Bench) -> Result<()> {
    let (stream, len, gathers) = (bench.stream, bench.len()?, bench.case.operation == "gather");
    let (input, mut output) = (bench.input::<f32>(len)?, bench.output(len)?);
    let place = |i: usize| (i as u128 * 2_654_435_761 % len as u128) as usize;
    let places = stream.upload(&Vec::from_iter((0..len).map(|i| place(i) as u32)))?;
    bench.time(len, || match gathers {
        true => stream.gather(input.window(), &places, output.slice()),
        false => stream.scatter(input.window(), &places, output.slice()),
    })?;
    let (item, found) = (input.items(), output.to_vec()?);
    check::all("the output", len, |i| match gathers {
        true => found[i] == item(place(i)),
        false => found[place(i)] == item(i),
    })
}
