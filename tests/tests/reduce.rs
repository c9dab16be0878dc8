//! Reductions against sequential loops.

use std::fmt::Debug;

use approx::assert_relative_eq;
use gpu_kernels::{
    ops::{Identity, Max, Min, Sum, Widen},
    reduce::{Arg, ReduceKernel, WideProduct, WithIndex},
    tuning,
};
use test_kernels::reduce::*;
use tests::{Guarded, Outcome, is_slow, lengths_around, on_each_device, on_gpu, property, random};
use warpkit::{Error, Number, Pair, Pod, Scalar, Stream, bf16, f16};

const TILE: usize = tuning::reduce::<u32, (), u64>().tile();

fn read<T: Pod>(stream: &Stream, result: Option<Scalar<T>>) -> Outcome<Option<T>> {
    Ok(result.map(|scalar| stream.read(&scalar)).transpose()?)
}

/// All six reductions of small whole numbers, which every type holds and sums exactly.
fn check_all<T: Number<Wide: Debug + PartialEq> + Debug + PartialEq>(
    stream: &Stream,
    (start, len, seed): (usize, usize, u64),
    lowest: i16,
    item: fn(i16) -> T,
    wide: fn(i64) -> T::Wide,
) -> Outcome
where
    Sum: ReduceKernel<T, Widen> + ReduceKernel<Pair<T, T>, WideProduct>,
    Min: ReduceKernel<T, Identity>,
    Max: ReduceKernel<T, Identity>,
    Arg<Min>: ReduceKernel<T, WithIndex>,
    Arg<Max>: ReduceKernel<T, WithIndex>,
{
    let (values, weights) =
        (random(seed, len, |r| r.i16(lowest..lowest + 256)), random(!seed, len, |r| r.i16(0..2)));
    let upload = |start, values: &[i16]| {
        Guarded::upload(stream, start, &values.iter().map(|&x| item(x)).collect::<Vec<_>>())
    };
    let (a, b) = (upload(start, &values)?, upload(seed as usize % 3, &weights)?);
    let (a, b) = (a.input(), b.input());

    assert_eq!(stream.read(&stream.sum(a)?)?, wide(values.iter().map(|&x| i64::from(x)).sum()));
    assert_eq!(
        stream.read(&stream.dot(a, b)?)?,
        wide(values.iter().zip(&weights).map(|(x, w)| i64::from(x * w)).sum())
    );
    let sides = [
        (values.iter().min(), stream.min(a)?, stream.argmin(a)?),
        (values.iter().max(), stream.max(a)?, stream.argmax(a)?),
    ];
    for (expected, value, indexed) in sides {
        assert_eq!(read(stream, value)?, expected.map(|&x| item(x)));
        let first = expected.map(|x| (values.iter().position(|y| y == x).unwrap(), item(*x)));
        assert_eq!(read(stream, indexed)?.map(|found| (found.index(), found.value())), first);
    }
    Ok(())
}

#[test]
fn every_type_at_any_length_and_alignment() {
    on_each_device(|stream| {
        property(stream, 2, (0..=16usize, 0..40_000usize, 0..1000u64), |case| {
            check_all(stream, case, 0, |x| x as u8, |x| x as u64)?;
            check_all(stream, case, 0, |x| x as u32, |x| x as u64)?;
            check_all(stream, case, -128, i32::from, |x| x)?;
            check_all(stream, case, 0, |x| x as u64, |x| x as u64)?;
            check_all(stream, case, -128, i64::from, |x| x)?;
            check_all(stream, case, -128, |x| f16::from_f32(x.into()), |x| x as f32)?;
            check_all(stream, case, -128, |x| bf16::from_f32(x.into()), |x| x as f32)?;
            check_all(stream, case, -128, f32::from, |x| x as f32)?;
            check_all(stream, case, -128, f64::from, |x| x as f64)
        });
        Ok(())
    });
}

#[test]
fn lengths_at_the_edges_of_warps_and_tiles() {
    on_each_device(|stream| {
        for (i, len) in lengths_around(TILE).chain([511, 512, 513]).enumerate() {
            check_all(stream, (0, len, 1), -128, f32::from, |x| x as f32)?;
            check_all(stream, (1 + i % 3, len, 2), -128, i32::from, |x| x)?;
        }
        // The items before the first aligned run must not leave a block with none.
        for len in [1, 2, 3, TILE + 1, TILE + 3, TILE + 4] {
            check_all(stream, (1, len, 5), 1, i32::from, |x| x)?;
        }
        for start in 0..=16 {
            check_all(stream, (start, 4096 - start % 2, 3), 0, |x| x as u8, |x| x as u64)?;
            check_all(stream, (start, 2048, 4), 0, |x| f16::from_f32(x.into()), |x| x as f32)?;
        }
        Ok(())
    });
}

#[test]
fn integer_sums_do_not_overflow() {
    on_each_device(|stream| {
        assert_eq!(stream.read(&stream.sum(&stream.filled(3, u32::MAX)?)?)?, 12_884_901_885);
        let most_negative = stream.filled(1, i32::MIN)?;
        assert_eq!(stream.read(&stream.dot(&most_negative, &most_negative)?)?, 1 << 62);
        assert!(matches!(
            stream.dot(&most_negative, most_negative.slice(..0)),
            Err(Error::Length { expected: 1, found: 0, .. })
        ));
        Ok(())
    });
}

#[test]
fn infinities_nans_and_ties() {
    on_each_device(|stream| {
        let extremes = |items: &[f32]| -> Outcome<String> {
            let items = stream.upload(items)?;
            let (min, argmin) =
                (read(stream, stream.min(&items)?)?, read(stream, stream.argmin(&items)?)?);
            let (max, argmax) =
                (read(stream, stream.max(&items)?)?, read(stream, stream.argmax(&items)?)?);
            Ok(format!(
                "{} {:?}; {} {:?}",
                min.unwrap(),
                argmin.unwrap(),
                max.unwrap(),
                argmax.unwrap()
            ))
        };
        assert_eq!(extremes(&[f32::INFINITY; 5])?, "inf inf at 0; inf inf at 0");
        assert_eq!(extremes(&[4.0, f32::NAN, 9.0, f32::NAN])?, "NaN NaN at 1; NaN NaN at 1");
        assert_eq!(extremes(&[1.0, 8.0, 2.0, 8.0])?, "1 1.0 at 0; 8 8.0 at 1");
        let mut many = vec![3.0; if is_slow(stream) { 50_000 } else { 1_000_000 }];
        assert_eq!(extremes(&many)?, "3 3.0 at 0; 3 3.0 at 0");
        (many[9000], many[40_000]) = (f32::NAN, f32::NAN);
        assert_eq!(extremes(&many)?, "NaN NaN at 9000; NaN NaN at 9000");
        Ok(())
    });
}

#[test]
fn a_float_sum_has_the_same_bits_on_every_run_stream_and_replay() {
    on_each_device(|stream| {
        let (len, runs) = if is_slow(stream) { (50_000, 2) } else { (1_000_000, 100) };
        let values = random(7, len, |r| r.f32());
        let (items, other) = (stream.upload(&values)?, stream.device().stream()?);
        let first = stream.read(&stream.sum(&items)?)?;
        assert_relative_eq!(
            f64::from(first),
            values.iter().map(|&x| f64::from(x)).sum(),
            max_relative = 1e-6
        );

        let (graph, replayed) = stream.record(|stream| stream.sum(&items))?;
        for _ in 0..runs {
            let sums = [stream.sum(&items)?, other.sum(&items)?];
            other.replay(&graph)?;
            for sum in sums.iter().chain([&replayed]) {
                assert_eq!(stream.read(sum)?.to_bits(), first.to_bits());
            }
        }
        Ok(())
    });
}

#[test]
fn a_result_lasts_until_it_is_dropped() {
    on_each_device(|stream| {
        let (ones, mut copy) = (stream.filled(9, 1u32)?, stream.zeros(1)?);
        let sum = |len| stream.sum(ones.slice(..len));
        let (kept, recorded) = (sum(1)?, sum(2)?);
        let (graph, ()) = stream.record(|stream| stream.copy(&*recorded, &mut copy))?;
        drop(recorded);
        for len in 3..9 {
            assert_eq!(stream.read(&sum(len)?)?, len as u64);
            assert_eq!(read(stream, stream.max(&ones)?)?, Some(1));
        }
        stream.replay(&graph)?;
        assert_eq!((stream.read(&kept)?, stream.download(&copy)?), (1, vec![2]));
        Ok(())
    });
}

#[test]
fn a_matrix_product_keeps_its_order() {
    on_each_device(|stream| {
        let longest = if is_slow(stream) { 20_000 } else { 3_000_000 };
        property(stream, 3, (0..3usize, 1..longest as usize), |(start, len)| {
            // A determinant of one keeps the product from collapsing to zero.
            let items = random(8, len, |r| (r.u32(..99), r.u32(..99)))
                .into_iter()
                .map(|(a, b)| Matrix([1 + a * b, a, b, 1]));
            let items: Vec<_> = items.collect();
            let mut expected = [1u32, 0, 0, 1].map(std::num::Wrapping);
            for Matrix(item) in &items {
                let ([a, b, c, d], [e, f, g, h]) = (expected, item.map(std::num::Wrapping));
                expected = [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
            }
            let found = stream.reduce(Product, Guarded::upload(stream, start, &items)?.input())?;
            assert_eq!(read(stream, found)?, Some(Matrix(expected.map(|cell| cell.0))));
            Ok(())
        });
        Ok(())
    });
}

#[test]
fn an_operator_sees_only_real_neighbours() {
    on_each_device(|stream| {
        let tile = <Join as ReduceKernel<Span, Identity>>::SHAPE.tile();
        for len in lengths_around(tile).chain([100_000]) {
            let whole = (len > 0).then_some([0, len as u32, REAL]);
            let spans: Vec<_> = (0..len as u32).map(|i| [i, i + 1, REAL]).collect();
            assert_eq!(
                read(stream, stream.reduce(Join, Guarded::upload(stream, 1, &spans)?.input())?)?,
                whole
            );
            let ones = Guarded::upload(stream, len % 17, &vec![1u8; len])?;
            assert_eq!(read(stream, stream.map_reduce(OwnSpan, Join, ones.input())?)?, whole);
        }
        Ok(())
    });
}

#[test]
fn a_fused_map_takes_parameters_and_two_types() {
    let (a, b) = (random(9, 20_000, |r| r.u16(..)), random(10, 20_000, |r| r.u32(..)));
    let expected =
        a.iter().zip(&b).map(|(&a, &b)| 3 * (i64::from(a) - i64::from(b)).unsigned_abs()).sum();
    on_each_device(|stream| {
        let (a, b) = (Guarded::upload(stream, 1, &a)?, Guarded::upload(stream, 2, &b)?);
        let found = stream.zip_map_reduce(Distance { weight: 3 }, Sum, a.input(), b.input())?;
        assert_eq!(read(stream, found)?, Some(expected));
        Ok(())
    });
}

#[test]
fn sizes_past_32_bits() {
    on_gpu(|stream| {
        assert_eq!(stream.read(&stream.sum(&stream.filled(1 << 26, 1.0f32)?)?)?, 67_108_864.0);
        let len = (1 << 32) + 9;
        let mut bytes = stream.filled(len, 1u8)?;
        assert_eq!(stream.read(&stream.sum(&bytes)?)?, 4_294_967_305);
        stream.fill(bytes.slice_mut(..len - 1), 0)?;
        assert_eq!(read(stream, stream.argmax(&bytes)?)?.unwrap().index(), 4_294_967_304);
        Ok(())
    });
}
