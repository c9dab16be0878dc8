//! The largest or the smallest items of an array, or of each row of a matrix.

use anyhow::{Result, ensure};
use gpu_kernels::key::{Key, Order};
use rayon::prelude::*;

use crate::bench::{Bench, Family, Item, check, for_type};

pub const FAMILY: Family = Family {
    name: "top100",
    target: Some(3.0),
    cases: &["top100_f32/*"],
    wide: &[
        "top100_f32/*",
        "top100_f32/*/unaligned",
        "top100_u32/*",
        "top100_f64/*",
        "top100_f32/*/sorted",
        "top100_f32/*/reversed",
        "top100_f32/*/equal",
        "top100_f32/*/few-valued",
        "top100_f32/*/small-range",
        "top100_f32/*/normal",
        "top1_f32/*",
        "top1000_f32/*",
        "top10000_f32/77777",
        "top10000_f32/3000001",
        "top10000_f32/200000033",
        "top10000_f32/20011",
        "top100000_f32/200003",
        "top100000_f32/200003/sorted",
        "top100000_f32/1000003/reversed",
        "top100000_f32/3000001",
        "top100000_f32/3000001/sorted",
        "top100000_f32/3000001/equal",
        "top100000_f32/3000001/few-valued",
        "top100000_f32/3000001/small-range",
        "top100000_f32/3000001/normal",
        "top100000_f32/200000033",
        "top100000_f64/3000001",
        "row_top4_f32/1000003x32",
        "row_top8_f32/100003x250",
        "row_top10_f32/30011x1000",
        "row_top50_f32/64x50257",
        "row_top50_f32/2048x50257",
        "row_top2000_f32/256x100003",
        "bottom100_f32/77777",
        "bottom100_f32/+",
        "bottom100000_f32/3000001",
        "row_bottom10_f32/30011x1000",
    ],
    run: |bench| for_type!(bench, top, [f32, f64, u32, i32, u64, i64]),
};

fn top<T: Item + Key<Bits: gpu_kernels::top_k::Selectable>>(bench: &Bench) -> Result<()> {
    let [rows, columns] = match bench.case.operation.as_str() {
        "row_top" | "row_bottom" => bench.shape()?,
        _ => [1, bench.len()?],
    };
    let k =
        if bench.is_simulated() { bench.parameter()?.min(columns) } else { bench.parameter()? };
    let input = bench.input::<T>(rows * columns)?;
    let (mut values, mut indices) = (bench.output(rows * k)?, bench.output(rows * k)?);
    let largest = bench.case.operation.ends_with("top");
    let (shape, order) =
        ((rows, columns), if largest { Order::Descending } else { Order::Ascending });
    bench.time(rows * columns, || {
        bench.stream.top_k_rows(input.window(), shape, k, order, values.slice(), indices.slice())
    })?;

    // Real items, in order, with just k - 1 before the last, are the top k.
    let (item, values, indices) = (input.items(), values.to_vec()?, indices.to_vec()?);
    ensure!(indices.iter().all(|&index| index < columns), "an index is past the end");
    check::each("values", &values, |at| item(at / k * columns + indices[at]))?;
    let is_top = |(row, indices): (usize, &[usize])| {
        let precedes = |a, b| check::precedes(order, |index| item(row * columns + index), a, b);
        let all = (0..columns).into_par_iter().with_min_len(4096);
        indices.is_sorted_by(|&a, &b| precedes(a, b))
            && all.filter(|&i| precedes(i, indices[k - 1])).count() == k - 1
    };
    ensure!(indices.par_chunks(k).enumerate().all(is_top), "these are not the top {k} in order");
    Ok(())
}
