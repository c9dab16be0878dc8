//! Segmented and row reductions against sequential Rust.

mod rows;

use std::fmt::Debug;

use gpu_kernels::{
    ops::{Identity, Operator},
    segmented_reduce::{Bounded, SegmentedReduceKernel},
};
use proptest::prelude::*;
use test_kernels::segments::{Join, Last, Locate, Product, Span};
use tests::{Guarded, Outcome, is_slow, lengths_around, on_each_device, on_gpu, property, random};
use warpkit::{
    Complaint, Error, Stream, bf16, f16,
    ops::{Max, Min, Sum, Widen},
};

fn offsets_of(first: usize, lengths: impl IntoIterator<Item = usize>) -> Vec<u32> {
    let mut offsets = vec![first as u32];
    lengths.into_iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len as u32));
    offsets
}

fn each_segment<T, R>(items: &[T], offsets: &[u32], reduce: impl Fn(&[T]) -> R) -> Vec<R> {
    offsets.windows(2).map(|ends| reduce(&items[ends[0] as usize..ends[1] as usize])).collect()
}

/// Runs of empty, short and long segments, with some items before and after them all.
fn mixed_offsets(stream: &Stream) -> impl Strategy<Value = (Vec<u32>, usize)> + use<> {
    let scale = if is_slow(stream) { 1 } else { 40 };
    let run = (prop::sample::select(&[0, 1, 3, 16, 130, 1100, 9000]), 0..400usize, any::<u64>());
    (prop::collection::vec(run, 0..6), 0..40usize, 0..40usize).prop_map(
        move |(runs, before, after)| {
            let lengths = runs.into_iter().flat_map(|(longest, count, seed)| {
                let count = scale * count.min(1 + 4000 / (longest + 1));
                random(seed, count, |random| random.usize(0..=longest))
            });
            let offsets = offsets_of(before, lengths);
            let len = offsets[offsets.len() - 1] as usize + after;
            (offsets, len)
        },
    )
}

/// Checks that every item is combined once, in order, and only within its segment.
fn check_spans(stream: &Stream, offsets: &[u32], len: usize, shift: usize) -> Outcome {
    let labels: Vec<_> =
        (0..len as u32).map(|i| offsets.partition_point(|&at| at <= i) as u32).collect();
    let empty = Span { label: 0, start: 9, end: 0 };
    let input = Guarded::upload(stream, shift, &labels)?;
    let mut output = Guarded::garbage(stream, 3, offsets.len() - 1)?;
    stream.segmented_map_reduce(
        Locate,
        Join,
        input.input(),
        &stream.upload(offsets)?,
        empty,
        output.output(),
    )?;
    let span = |(label, ends): (u32, &[u32])| {
        if ends[0] < ends[1] { Span { label, start: ends[0], end: ends[1] } } else { empty }
    };
    assert_eq!(
        output.download(stream)?,
        (1..).zip(offsets.windows(2)).map(span).collect::<Vec<_>>()
    );
    Ok(())
}

#[test]
fn empty_segments_sum_to_zero() {
    on_each_device(|stream| {
        for (items, offsets, expected) in [
            (&[5, 6, 7][..], &[0u32, 0, 1, 1, 3][..], &[0i64, 5, 0, 13][..]),
            (&[], &[0, 0, 0], &[0, 0]),
            (&[5], &[1], &[]),
        ] {
            let mut sums = Guarded::garbage(stream, 1, expected.len())?;
            stream.segmented_sum::<i32, _>(
                &stream.upload(items)?,
                &stream.upload(offsets)?,
                sums.output(),
            )?;
            assert_eq!(sums.download(stream)?, expected);
        }
        Ok(())
    });
}

#[test]
fn an_operator_sees_only_neighbours_of_one_segment() {
    on_each_device(|stream| {
        for (shift, len) in lengths_around(128).chain([2047, 2048, 2049, 4097]).enumerate() {
            check_spans(stream, &offsets_of(0, [len]), len, shift)?;
        }
        check_spans(stream, &offsets_of(0, [1; 700]), 700, 1)?;
        property(stream, 16, (mixed_offsets(stream), 0..17usize), |((offsets, len), shift)| {
            check_spans(stream, &offsets, len, shift)
        });
        Ok(())
    });
}

#[test]
fn sums_match_for_any_mix_of_lengths_and_either_offsets() {
    on_each_device(|stream| {
        property(stream, 16, (mixed_offsets(stream), 0..17usize), |((offsets, len), shift)| {
            let items = random(1, len, |random| f32::from(random.i8(..)));
            let input = Guarded::upload(stream, shift, &items)?;
            let mut sums = Guarded::garbage(stream, 16 - shift, offsets.len() - 1)?;
            if shift % 2 == 0 {
                stream.segmented_sum(
                    input.input(),
                    Guarded::upload(stream, 1, &offsets)?.input(),
                    sums.output(),
                )?;
            } else {
                let wide: Vec<u64> = offsets.iter().map(|&offset| offset.into()).collect();
                stream.segmented_sum(input.input(), &stream.upload(&wide)?, sums.output())?;
            }
            assert_eq!(
                sums.download(stream)?,
                each_segment(&items, &offsets, |items| items.iter().sum::<f32>())
            );
            Ok(())
        });
        Ok(())
    });
}

#[test]
fn matrix_products_keep_their_order() {
    on_each_device(|stream| {
        let offsets = offsets_of(0, [3, 0, 9000, 1, 200]);
        // Each has determinant 1, so that a long product does not wrap to zero.
        let items = random(2, 9204, |random| {
            Product::combine([1, random.u32(..), 0, 1], [1, 0, random.u32(..), 1])
        });
        let (unit, mut output) = ([1, 0, 0, 1], stream.allocate(5)?);
        stream.segmented_reduce(
            Product,
            &stream.upload(&items)?,
            &stream.upload(&offsets)?,
            unit,
            &mut output,
        )?;
        let product = |items: &[[u32; 4]]| items.iter().copied().fold(unit, Product::combine);
        assert_eq!(stream.download(&output)?, each_segment(&items, &offsets, product));
        Ok(())
    });
}

#[test]
fn items_of_3_and_256_bytes_work() {
    fn check<T: warpkit::Pod + Send + Sync + PartialEq + Debug>(
        stream: &Stream,
        item: fn(u8) -> T,
    ) -> Outcome
    where
        Last: SegmentedReduceKernel<T, Identity>,
    {
        let (offsets, items) =
            (offsets_of(0, [2, 0, 1500, 33]), random(5, 1535, |random| item(random.u8(..))));
        for shift in [0, 1] {
            let (input, mut output) =
                (Guarded::upload(stream, shift, &items)?, stream.allocate(4)?);
            stream.segmented_reduce(
                Last,
                input.input(),
                &stream.upload(&offsets)?,
                item(0),
                &mut output,
            )?;
            assert_eq!(stream.download(&output)?, [items[1], item(0), items[1501], items[1534]]);
            for columns in [5, 33, 383] {
                let matrix = input.input().slice(..4 * columns);
                stream.row_reduce(Last, matrix, columns, item(0), &mut output)?;
                assert_eq!(
                    stream.download(&output)?,
                    [1, 2, 3, 4].map(|rows| items[rows * columns - 1])
                );
            }
        }
        Ok(())
    }
    on_each_device(|stream| {
        check(stream, |byte| [byte, 1, !byte])?;
        check(stream, |byte| [u64::from(byte); 32])
    });
}

fn check_type<T, Wide>(stream: &Stream, item: fn(i8) -> T, total: fn(&[T]) -> Wide) -> Outcome
where
    T: Bounded<Wide = Wide> + PartialOrd + Debug,
    Wide: warpkit::Pod + PartialEq + Debug,
    Sum: SegmentedReduceKernel<T, Widen>,
    Min: SegmentedReduceKernel<T, Identity>,
    Max: SegmentedReduceKernel<T, Identity>,
{
    let offsets = offsets_of(2, [5, 0, 1, 40, 2700, 2]);
    let items = random(3, 2750, |random| item(random.i8(..)));
    let (input, cuts) = (Guarded::upload(stream, 5, &items)?, stream.upload(&offsets)?);
    let (mut sums, mut extremes) = (stream.allocate(6)?, stream.allocate(6)?);
    stream.segmented_sum(input.input(), &cuts, &mut sums)?;
    assert_eq!(stream.download(&sums)?, each_segment(&items, &offsets, total));
    stream.segmented_min(input.input(), &cuts, &mut extremes)?;
    let least = |items: &[T]| items.iter().fold(T::HIGHEST, |a, &b| if b < a { b } else { a });
    assert_eq!(stream.download(&extremes)?, each_segment(&items, &offsets, least));
    stream.segmented_max(input.input(), &cuts, &mut extremes)?;
    let most = |items: &[T]| items.iter().fold(T::LOWEST, |a, &b| if b > a { b } else { a });
    assert_eq!(stream.download(&extremes)?, each_segment(&items, &offsets, most));
    Ok(())
}

#[test]
fn every_type_has_a_wide_sum_a_min_and_a_max() {
    on_each_device(|stream| {
        macro_rules! check {
            ($($item:expr => $wide:ty),*) => {$(
                check_type(stream, $item, |items| items.iter().map(|&item| <$wide>::from(item)).sum::<$wide>())?;
            )*};
        }
        check!(|x| x as u8 => u64, |x| x as u32 => u64, |x| i32::from(x) << 24 => i64);
        check!(|x| u64::from(x as u8) << 40 => u64, |x| i64::from(x) << 40 => i64);
        check!(f16::from => f32, bf16::from => f32, f32::from => f32, f64::from => f64);
        Ok(())
    });
}

#[test]
fn bad_offsets_are_an_error_and_stay_in_bounds() {
    on_each_device(|stream| {
        let check = |offsets: &[u64], len: usize| -> Outcome {
            let (input, cuts) = (stream.filled(len, 1.0f32)?, stream.upload(offsets)?);
            let mut sums = Guarded::garbage(stream, 1, offsets.len() - 1)?;
            stream.segmented_sum(&input, &cuts, sums.output())?;
            let verdict = stream.synchronize();
            assert!(matches!(verdict, Err(Error::BadData(Complaint::Offsets))), "{verdict:?}");
            sums.download(stream).map(drop)
        };
        for offsets in [
            &[0, 2, 1, 3][..],
            &[0, 4],
            &[3, 0],
            &[0, u64::MAX, 3],
            &[0, 1 << 32 | 1, 3],
            &[2, 1, 3],
        ] {
            check(offsets, 3)?;
        }
        property(stream, 20, (mixed_offsets(stream), any::<u64>()), |((offsets, len), seed)| {
            let mut offsets: Vec<u64> = offsets.into_iter().map(u64::from).collect();
            let mut random = fastrand::Rng::with_seed(seed);
            let at = random.usize(..offsets.len());
            match seed % 4 {
                0 => random.shuffle(&mut offsets),
                1 => offsets[at] = offsets[at.saturating_sub(1)].wrapping_sub(1),
                2 => offsets[at..].iter_mut().for_each(|offset| *offset /= 2),
                _ => offsets[at] = random.u64(..=2 * len as u64),
            }
            let good = offsets.is_sorted() && offsets[offsets.len() - 1] <= len as u64;
            if good || offsets.len() == 1 { Ok(()) } else { check(&offsets, len) }
        });
        // What the bad calls left behind does no harm.
        check_spans(stream, &offsets_of(0, [9000, 9000]), 18_000, 0)
    });
}

#[test]
fn wrong_lengths_are_refused() {
    on_each_device(|stream| {
        let (items, offsets) = (stream.upload(&[1.0f32; 6])?, stream.upload(&[0u32, 6])?);
        let mut sums = stream.filled(2, 9.0)?;
        for (result, sizes) in [
            (stream.segmented_sum(&items, &offsets, &mut sums), "2 items where 3"),
            (stream.row_sum(&items, 4, &mut sums), "6 items where 8"),
            (stream.row_sum(&items, 1 << 63, &mut sums), "2 × 9223372036854775808 overflows"),
        ] {
            assert!(result.is_err_and(|error| error.to_string().contains(sizes)), "{sizes}");
        }
        assert_eq!(stream.download(&sums)?, [9.0; 2]);
        Ok(())
    });
}

#[test]
fn float_sums_have_the_same_bits_on_every_run_stream_and_replay() {
    on_each_device(|stream| {
        let (scale, runs) = if is_slow(stream) { (1, 1) } else { (100, 50) };
        let offsets = offsets_of(0, [9000 * scale, 17, 0, 3000 * scale]);
        let items = random(4, offsets[4] as usize, |random| random.f32());
        let (input, cuts) = (stream.upload(&items)?, stream.upload(&offsets)?);
        let (mut first, mut second) = (stream.allocate(4)?, stream.allocate(4)?);
        stream.segmented_sum(&input, &cuts, &mut first)?;
        let expected = stream.download(&first)?;
        let exact = each_segment(&items, &offsets, |items| {
            items.iter().map(|&x| f64::from(x)).sum::<f64>()
        });
        for (&found, exact) in expected.iter().zip(exact) {
            approx::assert_relative_eq!(f64::from(found), exact, max_relative = 1e-6);
        }
        let (graph, ()) =
            stream.record(|stream| stream.segmented_sum(&input, &cuts, &mut first))?;
        let other = stream.device().stream()?;
        for _ in 0..2 * runs {
            stream.fill(&mut first, -1.0)?;
            stream.replay(&graph)?;
            other.segmented_sum(&input, &cuts, &mut second)?;
            assert_eq!([stream.download(&first)?, other.download(&second)?], [&*expected; 2]);
        }
        Ok(())
    });
}

#[test]
fn sizes_past_32_bits_work_with_little_scratch() {
    on_gpu(|stream| {
        let len = (1 << 32) + 9;
        let (ones, mut sums) = (stream.filled(len, 1u8)?, stream.allocate(3)?);
        let offsets = stream.upload(&[0, 2, (1 << 32) + 5, len as u64])?;
        let before = stream.device().memory()?.in_buffers;
        stream.segmented_sum(&ones, &offsets, &mut sums)?;
        assert!(stream.device().memory()?.in_buffers - before < 1 << 20);
        assert_eq!(stream.download(&sums)?, [2, (1 << 32) + 3, 4]);

        let mut copies = stream.zeros(len)?;
        stream.row_max(&ones, 1, &mut copies)?;
        let mut total = stream.allocate(1)?;
        stream.row_sum(&copies, len, &mut total)?;
        assert_eq!(stream.download(&total)?, [len as u64]);
        Ok(())
    });
}
