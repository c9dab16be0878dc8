//! Sorts of keys and of pairs, whole or in segments, and argsort.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warpkit::{Buffer, Key, Order, Slice};

use crate::bench::{Bench, Family, Item, Segments, check, data::Distribution, for_type};

pub const FAMILY: Family = Family {
    name: "sort",
    target: Some(1.3),
    cases: &["sort_u32/*", "sort_pairs_u32/*", "sort_u64/*"],
    wide: &[
        "sort_u32/*/unaligned",
        "sort_u32/*/sorted",
        "sort_u32/*/reversed",
        "sort_u32/*/equal",
        "sort_u32/*/few-valued",
        "sort_u32/*/small-range",
        "sort_u32/*/skewed",
        "sort_u32/12000",
        "sort_u32/+/categories",
        "sort_u32/77777/zipf",
        "sort_u32/500009/zipf",
        "sort_u32/800011/zipf",
        "sort_u32/+/zipf",
        "sort_u32/500009/sparse",
        "sort_u32/+/sparse",
        "sort_u32/6000011/clustered",
        "sort_u32/+/clustered",
        "sort_u64/3000001/sparse",
        "sort_pairs_u64/1500007/sparse",
        "sort_f32/*",
        "sort_f32/*/normal",
        "sort_u64/*/skewed",
        "sort_f64/*/normal",
        "sort_pairs_u32/*/skewed",
        "sort_pairs_u32/4500/few-valued",
        "sort_u32/4500/skewed",
        "sort_pairs_u32/4500/skewed",
        "sort_pairs_u32/+/sorted",
        "sort_pairs_u32/+/equal",
        "sort_pairs_u32/+/few-valued",
        "sort_pairs_u32/*/small-range",
        "sort_pairs_u32/*/normal",
        "sort_pairs_u32/2000003/categories",
        "sort_pairs_u32/+/categories",
        "sort_pairs_u32/500009/zipf",
        "sort_pairs_u32/6000011/zipf",
        "sort_pairs_u32/+/zipf",
        "sort_pairs_u32/+/sparse",
        "sort_pairs_u32/+/clustered",
        "sort_pairs_u32_8/*/skewed",
        "sort_pairs_u32_8/3000001/zipf",
        "sort_pairs_u64_8/*",
        "argsort_f32/*",
        "argsort_f32/*/normal",
        "argsort_f32/400000009",
        "sort_in_place_u32/1000",
        "sort_in_place_u32/77777",
        "sort_in_place_u32/+",
        "sort_in_place_u64/+/skewed",
        "sort_descending_in_place_f32/+/normal",
        "sort_pairs_in_place_u32/77777",
        "sort_pairs_in_place_u32/+",
        "sort_pairs_descending_u32/3000001",
        "argsort_descending_f32/3000001",
    ],
    run,
};

pub const SEGMENTED: Family = Family {
    name: "segmented_sort",
    target: Some(6.0),
    cases: &[
        "segmented_sort_u32/8",
        "segmented_sort_u32/64",
        "segmented_sort_u32/1000",
        "segmented_sort_u32/powerlaw",
        "segmented_sort_u32/4huge",
    ],
    wide: &[
        "segmented_sort_u32/2",
        "segmented_sort_u32/20/unaligned",
        "segmented_sort_u32/300/skewed",
        "segmented_sort_u32/20000",
        "segmented_sort_u32/powerlaw/few-valued",
        "segmented_sort_u64/8",
        "segmented_sort_u64/5000",
        "segmented_sort_pairs_u32/8",
        "segmented_sort_pairs_u32/powerlaw",
        "segmented_sort_descending_in_place_u32/8",
        "segmented_sort_pairs_in_place_u32/1000",
    ],
    run,
};

fn run(bench: &Bench) -> Result<()> {
    for_type!(bench, of_keys, [u32, u64, f32, f64])
}

fn of_keys<K: Item + Key>(bench: &Bench) -> Result<()> {
    if bench.case.parameter == Some(8) { sort::<K, u64>(bench) } else { sort::<K, u32>(bench) }
}

fn sort<K: Item + Key, V: Item>(bench: &Bench) -> Result<()> {
    let (stream, operation) = (bench.stream, bench.case.operation.as_str());
    let form = (operation.starts_with("segmented"), bench.case.in_place);
    let order = if bench.case.descending { Order::Descending } else { Order::Ascending };
    let Segments { len, bounds, ref offsets, .. } = bench.segments()?;
    let keys = bench.input::<K>(len)?;

    if operation == "argsort" {
        let mut indices = bench.output::<u32>(len)?;
        bench.time(len, || stream.argsort(keys.window(), indices.slice(), order))?;
        return check_order(&indices.to_vec()?, &bounds, order, keys.items());
    }
    let mut sorted = bench.output_for(&keys)?;
    let indices = if operation.ends_with("pairs") {
        let values = bench.input_of::<V>(len, Distribution::Uniform)?;
        let mut outputs = (sorted, bench.output_for(&values)?);
        bench.time_onto(len, &mut outputs, |(sorted, moved)| {
            let (keys, values) = (keys.window(), values.window());
            let (sorted, moved) = (sorted.slice(), moved.slice());
            match form {
                (true, true) => stream.segmented_sort_pairs(sorted, moved, offsets, order),
                (true, false) => {
                    stream.segmented_sort_pairs_into(keys, values, offsets, sorted, moved, order)
                }
                (false, true) => stream.sort_pairs(sorted, moved, order),
                (false, false) => stream.sort_pairs_into(keys, values, sorted, moved, order),
            }
        })?;
        sorted = outputs.0;
        let (indices, value) = (argsort(bench, keys.window(), offsets, order)?, values.items());
        check::each("the values", &outputs.1.to_vec()?, |i| value(indices[i] as usize))?;
        indices
    } else {
        bench.time_onto(len, &mut sorted, |sorted| match (form, sorted.slice()) {
            ((true, true), sorted) => stream.segmented_sort(sorted, offsets, order),
            ((true, _), sorted) => {
                stream.segmented_sort_into(keys.window(), offsets, sorted, order)
            }
            ((_, true), sorted) if bench.case.descending => stream.sort_descending(sorted),
            ((_, true), sorted) => stream.sort(sorted),
            (_, sorted) => stream.sort_into(keys.window(), sorted, order),
        })?;
        argsort(bench, keys.window(), offsets, order)?
    };
    let key = keys.items();
    check_order(&indices, &bounds, order, &key)?;
    check::each("the keys", &sorted.to_vec()?, |i| key(indices[i] as usize))
}

/// On the device: the CPU proves an order right in far less time than it takes to find it.
fn argsort<K: Key>(
    bench: &Bench,
    keys: Slice<K>,
    offsets: &Buffer<u32>,
    order: Order,
) -> Result<Vec<u32>> {
    let stream = bench.stream;
    let (mut sorted, mut indices) = (stream.allocate(keys.len())?, stream.allocate(keys.len())?);
    stream.copy(keys, &mut sorted)?;
    stream.sequence(&mut indices, 0u32, 1)?;
    stream.segmented_sort_pairs(&mut sorted, &mut indices, offsets, order)?;
    Ok(stream.download(&indices)?)
}

/// Each segment's indices are its own, in order of their keys, and rising where those are equal.
/// Only the stable sort's are.
fn check_order<K: Item>(
    indices: &[u32],
    bounds: &[usize],
    order: Order,
    key: impl Fn(usize) -> K + Sync,
) -> Result<()> {
    let precedes = |a: u32, b: u32| check::precedes(order, &key, a as usize, b as usize);
    let right = bounds.par_windows(2).all(|bounds| {
        let segment = &indices[bounds[0]..bounds[1]];
        let own = |index: u32| (bounds[0]..bounds[1]).contains(&(index as usize));
        let follows = |pair: &[u32]| own(pair[1]) && precedes(pair[0], pair[1]);
        segment.first().is_none_or(|&first| own(first))
            && segment.par_windows(2).with_min_len(1 << 16).all(follows)
    });
    ensure!(right, "the order is not that of a stable sort");
    Ok(())
}

#[test]
fn only_the_stable_order_passes() {
    let key = |i| [5u32, 2, 5, 0][i];
    let passes = |indices: [u32; 4], order| check_order(&indices, &[0, 3, 4], order, key).is_ok();
    assert!(passes([1, 0, 2, 3], Order::Ascending) && passes([0, 2, 1, 3], Order::Descending));
    for wrong in [[1, 2, 0, 3], [0, 1, 2, 3], [1, 0, 0, 3], [3, 1, 0, 2], [2, 0, 1, 3]] {
        assert!(!passes(wrong, Order::Ascending) && !passes(wrong, Order::Descending));
    }
}
