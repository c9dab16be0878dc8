//! Top-k, against the standard library's stable sort.

use std::{cmp::Ordering, fmt::Debug};

use gpu_kernels::{
    sample,
    top_k::{Rows, Selectable, buckets::Buckets},
    tuning::top_k::PIVOTS,
};
use proptest::prelude::*;
use tests::{Guarded, Outcome, is_slow, lengths_around, on_each_device, on_gpu, property, random};
use warpkit::{Device, Error, Key, Order, Simulator, Stream};

const ORDERS: [Order; 2] = [Order::Descending, Order::Ascending];

trait Item: Key<Bits: Selectable> + Debug {
    fn compare(&self, other: &Self) -> Ordering;
}

macro_rules! items {
    ($($item:ident $compare:ident),*) => {$(
        impl Item for $item {
            fn compare(&self, other: &Self) -> Ordering {
                self.$compare(other)
            }
        }
    )*};
}
items!(u32 cmp, i32 cmp, u64 cmp, i64 cmp, f32 total_cmp, f64 total_cmp);

fn expected<T: Item>(row: &[T], k: usize, order: Order) -> Vec<usize> {
    let mut indices: Vec<_> = (0..row.len()).collect();
    indices.sort_by(|&a, &b| match order {
        Order::Ascending => row[a].compare(&row[b]),
        Order::Descending => row[b].compare(&row[a]),
    });
    indices.truncate(k);
    indices
}

/// Checks the top `k` of each of the `rows` rows in `items`, which start `start` items in.
fn check<T: Item>(
    stream: &Stream,
    items: &[T],
    (rows, k): (usize, usize),
    order: Order,
    start: usize,
) -> Outcome {
    let columns = items.len() / rows;
    let input = Guarded::upload(stream, start, items)?;
    let mut values = Guarded::garbage(stream, start / 2, rows * k)?;
    let mut indices = Guarded::garbage(stream, start / 3, rows * k)?;
    stream.top_k_rows(
        input.input(),
        (rows, columns),
        k,
        order,
        values.output(),
        indices.output(),
    )?;
    let (values, indices) = (values.download(stream)?, indices.download(stream)?);
    for row in 0..rows {
        let items = &items[row * columns..][..columns];
        for (at, index) in (row * k..).zip(expected(items, k, order)) {
            let right = indices[at] == index && values[at].compare(&items[index]).is_eq();
            let found = (values[at], indices[at]);
            assert!(
                right,
                "top {k} of {rows}x{columns}, {order:?}: {found:?} at {at}, not {index}"
            );
        }
    }
    Ok(())
}

const DISTRIBUTIONS: usize = 8;

fn distributed(distribution: usize, seed: u64, len: usize) -> Vec<f32> {
    let mut index = 0;
    random(seed, len, |rng| {
        index += 1;
        match distribution {
            0 => f32::from_bits(rng.u32(..)),
            1 => index as f32,
            2 => -index as f32,
            3 => 6.0,
            4 => rng.u8(..16).into(),
            5 => f32::from_bits(rng.u32(..1024)),
            6 => (0..4).map(|_| rng.f32() - 0.5).sum(),
            // All of the largest items fall to a few threads.
            _ => rng.f32() + if index % 128 == 0 { 1.0 } else { 0.0 },
        }
    })
}

#[test]
fn ties_go_to_the_lowest_index() {
    on_each_device(|stream| {
        let input = stream.upload(&[6, 6, 1, 6])?;
        let (mut values, mut indices) = (stream.allocate(2)?, stream.allocate(2)?);
        stream.top_k(&input, 2, Order::Descending, &mut values, &mut indices)?;
        assert_eq!(
            (stream.download(&values)?, stream.download(&indices)?),
            (vec![6, 6], vec![0, 1])
        );
        stream.top_k(&input, 2, Order::Ascending, &mut values, &mut indices)?;
        assert_eq!(
            (stream.download(&values)?, stream.download(&indices)?),
            (vec![1, 6], vec![2, 0])
        );
        Ok(())
    });
}

#[test]
fn bad_sizes_are_refused_and_nothing_is_written() {
    on_each_device(|stream| {
        let input = stream.upload(&[6, 6, 1, 6])?;
        let (mut values, mut indices) = (stream.filled(5, 9)?, stream.filled(5, 9)?);
        let mut top = |shape, k, lens: [usize; 2]| {
            let (values, indices) = (values.slice_mut(..lens[0]), indices.slice_mut(..lens[1]));
            stream.top_k_rows(&input, shape, k, Order::Descending, values, indices)
        };
        top((1, 4), 0, [0, 0])?;
        let error = top((1, 4), 5, [5, 5]).unwrap_err();
        assert_eq!(error.to_string(), "cannot take the top 5 of 4 items");
        assert!(matches!(top((2, 2), 2, [3, 4]), Err(Error::Length { expected: 4, found: 3, .. })));
        assert!(matches!(top((2, 2), 2, [4, 5]), Err(Error::Length { expected: 4, found: 5, .. })));
        assert!(matches!(top((2, 3), 1, [2, 2]), Err(Error::Length { expected: 6, found: 4, .. })));
        assert!(matches!(top((1 << 62, 8), 1, [2, 2]), Err(Error::InvalidArgument(_))));
        assert_eq!(
            (stream.download(&values)?, stream.download(&indices)?),
            (vec![9; 5], vec![9; 5])
        );
        Ok(())
    });
}

#[test]
fn lengths_around_warps_and_tiles() {
    on_each_device(|stream| {
        for (start, len) in lengths_around(4096).chain(8400..=8401).enumerate() {
            check(stream, &distributed(0, 1, len), (1, len.min(33)), ORDERS[start % 2], start)?;
        }
        Ok(())
    });
}

#[test]
fn every_type_has_its_order_with_its_extremes() {
    fn with<T: Item>(stream: &Stream, extremes: &[T]) -> Outcome {
        for (len, k, order) in [(20, 20, ORDERS[0]), (20, 20, ORDERS[1]), (1500, 1400, ORDERS[0])] {
            let items = random(1, len, |rng| match rng.bool() {
                true => extremes[rng.usize(..extremes.len())],
                false => bytemuck::pod_read_unaligned(&rng.u64(..).to_le_bytes()[..size_of::<T>()]),
            });
            check(stream, &items, (1, k), order, 1)?;
        }
        Ok(())
    }
    on_each_device(|stream| {
        with(stream, &[0, u32::MAX])?;
        with(stream, &[0, u64::MAX])?;
        with(stream, &[i32::MIN, -1, 0, i32::MAX])?;
        with(stream, &[i64::MIN, -1, 0, i64::MAX])?;
        with(stream, &[0.0, f32::INFINITY, f32::NAN].map(|x| [x, -x]).concat())?;
        with(stream, &[0.0, f64::INFINITY, f64::NAN].map(|x| [x, -x]).concat())
    });
}

#[test]
fn every_distribution_with_small_and_large_k() {
    on_each_device(|stream| {
        // The pyramid, buckets, slices, one block and teams.
        let cases: &[_] = match is_slow(stream) {
            true => &[(1, 42_001, 100), (3, 3001, 700), (1, 4100, 300), (1, 700, 300), (9, 50, 11)],
            false => &[
                (1, 500_009, 1),
                (1, 500_009, 100),
                (1, 77_777, 1000),
                (1, 300_007, 100_000),
                (1, 35_021, 30_000),
                (2003, 50, 11),
            ],
        };
        for distribution in 0..DISTRIBUTIONS {
            for &(rows, columns, k) in cases {
                let items = distributed(distribution, 1, rows * columns);
                check(stream, &items, (rows, k), Order::Descending, 3)?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_pyramid_of_three_levels() {
    on_each_device(|stream| {
        let columns = 16 * 16 * 4200 + 77;
        let items = random(1, 2 * columns, |rng| rng.u64(..1 << 18));
        check(stream, &items, (2, 20), Order::Ascending, 5)
    });
}

#[test]
fn any_rows_k_and_alignment() {
    on_each_device(|stream| {
        let (most_rows, most_columns) = if is_slow(stream) { (4, 12.0) } else { (300, 14.0) };
        let shapes = (1..most_rows as usize, 0.0..most_columns, 0.0..1.1f64);
        let cases = (shapes, 0..DISTRIBUTIONS, 0..17usize, any::<[bool; 2]>(), any::<u64>());
        property(stream, 24, cases, |((rows, size, share), kind, start, [wide, least], seed)| {
            let columns = f64::exp2(size) as usize;
            let (k, order) =
                (f64::exp2(size * share.min(1.0)) as usize, ORDERS[usize::from(least)]);
            let rows = rows.min(200_000 / columns);
            let items = distributed(kind, seed, rows * columns);
            if wide {
                let items: Vec<f64> = items.into_iter().map(f64::from).collect();
                check(stream, &items, (rows, k), order, start)
            } else {
                check(stream, &items, (rows, k), order, start)
            }
        });
        Ok(())
    });
}

#[test]
fn input_made_to_mislead_the_sample_is_still_exact() {
    on_each_device(|stream| {
        let columns = 6000;
        let buckets = Buckets::plan(Rows { columns, k: 500 });
        // One row takes slices, and many take buckets.
        for (rows, stride) in [(1, columns / PIVOTS), (6, 1 << buckets.stride_bits)] {
            // Sampled items at the very top leave the stretches empty, and at the bottom overflow one.
            for sampled in [2.0, -1.0] {
                let mut items = random(1, rows * columns, |rng| rng.f32());
                (0..columns / stride).for_each(|i| items[sample::index(i, stride)] = sampled);
                check(stream, &items, (rows, 4500), Order::Descending, 0)?;
                check(stream, &items, (rows, 500), Order::Descending, 0)?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_card_with_64_kib_of_shared_memory() -> Outcome {
    let small = Simulator { max_shared_bytes: 64 << 10, ..Simulator::default() };
    let stream = Device::simulator_with(small).stream()?;
    let items = random(1, 20_000, |rng| rng.u64(..));
    // The most that a descent, a slice and a bucket each ask for.
    for (rows, columns, k) in [(16, 1024, 1024), (1, 4000, 300), (1, 20_000, 2000)] {
        check(&stream, &items[..rows * columns], (rows, k), Order::Ascending, 0)?;
    }
    // Sampled items that are out of the way make the first bucket longer than a block's lists.
    let mut items: Vec<u64> = (0..20_000).collect();
    (0..46).for_each(|i| items[sample::index(i, 32)] += 20_000);
    check(&stream, &items, (1, 2000), Order::Ascending, 0)
}

#[test]
fn several_streams_and_a_graph() {
    on_each_device(|stream| {
        let other = stream.device().stream()?;
        for (len, k) in [(41_000, 5), (70_000, 500)] {
            let mut input = stream.zeros::<f32>(len)?;
            let (mut values, mut replayed) = (stream.allocate(k)?, stream.allocate(k)?);
            let (mut other_values, mut called) = (stream.allocate(k)?, stream.allocate(k)?);
            let (graph, ()) = stream
                .record(|stream| stream.top_k(&input, k, ORDERS[0], &mut values, &mut replayed))?;
            for seed in 0..2 {
                let items = distributed(6, seed, len);
                stream.upload_into(&items, &mut input)?;
                stream.replay(&graph)?;
                other.top_k(&input, k, ORDERS[1], &mut other_values, &mut called)?;
                assert_eq!(other.download(&replayed)?, expected(&items, k, ORDERS[0]));
                assert_eq!(stream.download(&called)?, expected(&items, k, ORDERS[1]));
            }
        }
        Ok(())
    });
}

#[test]
fn millions_of_items_or_of_rows() {
    on_gpu(|stream| {
        let items = distributed(6, 1, 2_400_000);
        for shape in [(1, 256), (1, 2_400_000), (1, 2_000_003), (800_000, 2), (600, 1500)] {
            check(stream, &items, shape, Order::Descending, 1)?;
        }
        Ok(())
    });
}

#[test]
fn indices_past_2_to_the_32() {
    on_gpu(|stream| {
        let len = (1 << 32) + 9;
        let mut input = stream.zeros::<u32>(len)?;
        stream.upload_into(&[7, 0, 8], input.slice_mut(len - 3..))?;
        for k in [4, 1000] {
            let (mut values, mut indices) = (stream.allocate(k)?, stream.allocate(k)?);
            stream.top_k(&input, k, Order::Descending, &mut values, &mut indices)?;
            let expected: Vec<_> = [len - 1, len - 3].into_iter().chain(0..k - 2).collect();
            assert_eq!(stream.download(&indices)?, expected);
            assert_eq!(stream.download(values.slice(..3))?, [8, 7, 0]);
        }
        Ok(())
    });
}
