//! Keeping some of the items.

use anyhow::Result;
use gpu_kernels::select::{Comparable, SelectKernel};
use rayon::prelude::*;
use warpkit::{Bitwise, Compare, Scalar, SliceMut};

use crate::bench::{Bench, Family, Item, check, data::Distribution, for_type};

pub const FAMILY: Family = Family {
    name: "select",
    target: Some(1.5),
    cases: &["select_half_u32/*"],
    wide: &[
        "select_half_u32/*",
        "select_half_f32/*/unaligned",
        "select_half_u64/*",
        "select_u32_1/*",
        "select_u32_99/*",
        "select_flagged_u32/*",
        "partition_half_u32/*",
        "indices_half_u32/*",
        "select_half_u8/+",
        "select_half_f64/+",
        "select_flagged_u8/+",
        "select_flagged_u64/+",
        "partition_half_u64/+",
        "partition_flagged_u32/+",
    ],
    run: |bench| match bench.case.operation.as_str() {
        "select_flagged" | "partition_flagged" => for_type!(bench, flagged, [u8, u32, u64]),
        _ => for_type!(bench, compared, [u8, u32, f32, u64, f64]),
    },
};

fn compared<T: Item + Comparable>(bench: &Bench) -> Result<()>
where
    Compare<T>: SelectKernel<T>,
{
    let (stream, len) = (bench.stream, bench.len()?);
    let limit = T::percentile(bench.case.parameter.unwrap_or(50));
    let (input, below) = (bench.input::<T>(len)?, Compare::below(limit));
    if bench.case.operation == "indices_half" {
        let mut output = bench.output(len)?;
        let count = bench.time(len, || stream.indices(below, input.window(), output.slice()))?;
        let item = input.items();
        let expected: Vec<_> = (0..len).into_par_iter().filter(|&i| item(i) < limit).collect();
        return check::same("the indices", &output.first(stream.read(&count)?)?, &expected);
    }
    let parts = time(bench, |matches, rest| match rest {
        None => stream.select(below, input.window(), matches),
        Some(rest) => stream.partition(below, input.window(), matches, rest),
    })?;
    let item = input.items();
    parts.check(len, &item, |i| item(i) < limit)
}

fn flagged<T: Item + Bitwise>(bench: &Bench) -> Result<()> {
    let (stream, len) = (bench.stream, bench.len()?);
    let (input, flags) = (bench.input::<T>(len)?, bench.input_of::<u8>(len, Distribution::Coin)?);
    let parts = time(bench, |matches, rest| match rest {
        None => stream.select_flagged(input.window(), flags.window(), matches),
        Some(rest) => stream.partition_flagged(input.window(), flags.window(), matches, rest),
    })?;
    let (item, flag) = (input.items(), flags.items());
    parts.check(len, item, |i| flag(i) != 0)
}

struct Parts<T> {
    matches: Vec<T>,
    /// Only a partition has them.
    rest: Option<Vec<T>>,
}

fn time<T: Item>(
    bench: &Bench,
    call: impl Fn(SliceMut<T>, Option<SliceMut<T>>) -> warpkit::Result<Scalar<usize>>,
) -> Result<Parts<T>> {
    let (len, partitions) = (bench.len()?, bench.case.operation.starts_with("partition"));
    let (mut matches, mut rest) =
        (bench.output(len)?, partitions.then(|| bench.output(len)).transpose()?);
    let count =
        bench.time(len, || call(matches.slice(), rest.as_mut().map(|rest| rest.slice())))?;
    let count = bench.stream.read(&count)?;
    let rest = rest.map(|rest| rest.first(len - count)).transpose()?;
    Ok(Parts { matches: matches.first(count)?, rest })
}

impl<T: Item> Parts<T> {
    fn check(
        self,
        len: usize,
        item: impl Fn(usize) -> T + Sync,
        keeps: impl Fn(usize) -> bool + Sync,
    ) -> Result<()> {
        let part = |kept| -> Vec<T> {
            (0..len).into_par_iter().filter(|&i| keeps(i) == kept).map(&item).collect()
        };
        check::same("the matches", &self.matches, &part(true))?;
        self.rest.map_or(Ok(()), |rest| check::same("the rest", &rest, &part(false)))
    }
}
