//! Elementwise maps, gather and scatter against sequential loops.

use std::fmt::Debug;

use gpu_kernels::{
    elementwise::{Cast, Sub, indexed::Index},
    tuning,
};
use test_kernels::reduce::{Distance, OwnSpan, REAL};
use tests::{Guarded, Outcome, is_slow, lengths_around, on_each_device, on_gpu, property, random};
use warpkit::{Complaint, Error, Pod, SliceMut, Stream};

/// Runs `work` on a guarded output, and compares it with `expected`, NaNs included.
fn check<T: Pod + Debug + PartialEq>(
    stream: &Stream,
    start: usize,
    expected: impl Iterator<Item = T>,
    work: impl FnOnce(SliceMut<T>) -> warpkit::Result<()>,
) -> Outcome {
    let expected: Vec<_> = expected.collect();
    let mut output = Guarded::garbage(stream, start, expected.len())?;
    work(output.output())?;
    for (i, (found, expected)) in output.download(stream)?.into_iter().zip(expected).enumerate() {
        assert!(
            found == expected || format!("{found:?}") == format!("{expected:?}"),
            "item {i}: {found:?}, not {expected:?}"
        );
    }
    Ok(())
}

macro_rules! check_type {
    ($test:ident: $number:ident, $random:expr, $edges:expr, $($method:ident => $reference:expr),*; $fused:expr) => {
        #[test]
        fn $test() {
            on_each_device(|stream| {
                property(stream, 2, ([0..=16usize, 0..=16, 0..=16], 0..3000usize, 0..99u64), |(starts, len, seed)| {
                    let item = |r: &mut fastrand::Rng| if r.bool() { $random(r) } else { r.choice($edges).unwrap() };
                    let (a, b): (Vec<$number>, Vec<$number>) = (random(seed, len, item), random(!seed, len, item));
                    let (x, y) = (Guarded::upload(stream, starts[0], &a)?, Guarded::upload(stream, starts[1], &b)?);
                    let (x, y, start) = (x.input(), y.input(), starts[2]);
                    let pairs = || a.iter().copied().zip(b.iter().copied());
                    $(
                        let reference: fn($number, $number) -> $number = $reference;
                        check(stream, start, pairs().map(|(a, b)| reference(a, b)), |out| stream.$method(x, y, out))?;
                    )*
                    let (fused, factor): (fn($number, $number, $number) -> $number, _) = ($fused, 7.3 as $number);
                    check(stream, start, pairs().map(|(a, b)| fused(a, factor, b)), |out| stream.scale_add(factor, x, y, out))?;
                    let ramp = (0..len).map(|i| fused(i as $number, factor, 5 as $number));
                    check(stream, start, ramp, |out| stream.sequence(out, 5 as $number, factor))?;
                    check_type!(@casts stream, start, a, x, u32 i32 u64 i64 f32 f64);
                    Ok(())
                });
                Ok(())
            });
        }
    };
    (@casts $stream:ident, $start:ident, $host:ident, $input:ident, $($to:ty)*) => {
        $(check($stream, $start, $host.iter().map(|&item| item as $to), |out| $stream.cast($input, out))?;)*
    };
    (integers $($test:ident: $number:ident),*) => {$(
        check_type!($test: $number, |r: &mut fastrand::Rng| r.$number(..), [0, 1, !0, $number::MIN, $number::MAX],
            add => $number::wrapping_add, sub => $number::wrapping_sub, mul => $number::wrapping_mul,
            div => |a, b| if b == 0 { 0 } else { (i128::from(a) / i128::from(b)) as $number },
            minimum => Ord::min, maximum => Ord::max; |a, b, c| a.wrapping_mul(b).wrapping_add(c));
    )*};
    (floats $($test:ident: $number:ident),*) => {$(
        check_type!($test: $number, |r: &mut fastrand::Rng| r.$number() * 2e10 - 1e10,
            [0.0, -0.75, 1e-40, $number::INFINITY, $number::NAN, $number::MAX],
            add => |a, b| a + b, sub => |a, b| a - b, mul => |a, b| a * b, div => |a, b| a / b,
            minimum => |a, b| if a.is_nan() || b.is_nan() { $number::NAN } else { a.min(b) },
            maximum => |a, b| if a.is_nan() || b.is_nan() { $number::NAN } else { a.max(b) }; $number::mul_add);
    )*};
}
check_type!(integers every_map_of_u32: u32, every_map_of_i32: i32, every_map_of_u64: u64, every_map_of_i64: i64);
check_type!(floats every_map_of_f32: f32, every_map_of_f64: f64);

#[test]
fn lengths_at_the_edges_of_warps_and_tiles() {
    on_each_device(|stream| {
        for len in lengths_around(tuning::elementwise::<f32, f32, f32>().tile()) {
            let (a, b) = (random(1, len, |r| r.f32()), random(2, len, |r| r.f32()));
            let (x, y) = (stream.upload(&a)?, stream.upload(&b)?);
            for start in [0, 1, 4] {
                check(stream, start, (0..len).map(|i| a[i] + b[i]), |out| stream.add(&x, &y, out))?;
                check(stream, start, (0..len).map(|i| a[i] - b[i]), |mut out| {
                    stream.copy(&y, &mut out)?;
                    stream.map_in_place(Cast::<f32>(Default::default()), &mut out)?;
                    stream.zip_map_in_place(Sub, &x, out)
                })?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_users_map_takes_any_types_at_any_alignment() {
    let (bytes, a, b) = (
        random(3, 2500, |r| r.u8(..)),
        random(4, 2500, |r| r.u16(..)),
        random(5, 2500, |r| r.u32(..)),
    );
    on_each_device(|stream| {
        for start in 0..=16 {
            let input = Guarded::upload(stream, start, &bytes)?;
            let spans = (0..).zip(&bytes).map(|(i, &byte)| [i, i + u32::from(byte), REAL]);
            check(stream, 16 - start, spans, |out| stream.map(OwnSpan, input.input(), out))?;

            let (x, y) = (Guarded::upload(stream, start, &a)?, stream.upload(&b)?);
            let distances =
                a.iter().zip(&b).map(|(&a, &b)| 2 * (i64::from(a) - i64::from(b)).unsigned_abs());
            check(stream, start / 2, distances, |out| {
                stream.zip_map(Distance { weight: 2 }, x.input(), &y, out)
            })?;
        }
        Ok(())
    });
}

#[test]
fn unequal_lengths_are_refused_and_nothing_is_written() {
    on_each_device(|stream| {
        let (three, two, mut output) =
            (stream.filled(3, 1u32)?, stream.filled(2, 1u32)?, stream.zeros::<u32>(2)?);
        let results = [
            stream.add(&three, &two, &mut output),
            stream.add(&three, &three, &mut output),
            stream.cast(&three, &mut output),
            stream.gather(&three, &three, &mut output),
            stream.scatter(&two, &three, &mut output),
        ];
        assert!(
            results
                .iter()
                .all(|result| matches!(result, Err(Error::Length { expected: 3, found: 2, .. }))),
            "{results:?}"
        );
        assert_eq!(stream.download(&output)?, [0, 0]);
        Ok(())
    });
}

fn check_moves<T: Pod + Debug + PartialEq, I: Index>(
    stream: &Stream,
    item: fn(usize) -> T,
    index: fn(usize) -> I,
) -> Outcome {
    for len in [0, 1, 1023, 1025] {
        let mut order: Vec<_> = (0..len).collect();
        fastrand::Rng::with_seed(6).shuffle(&mut order);
        let input = Guarded::upload(stream, 1, &(0..len).map(item).collect::<Vec<_>>())?;
        let indices = stream.upload(&order.iter().map(|&i| index(i)).collect::<Vec<_>>())?;
        check(stream, 3, order[len / 3..].iter().map(|&i| item(i)), |out| {
            stream.gather(input.input(), indices.slice(len / 3..), out)
        })?;
        let inverse = (0..len).map(|place| item(order.iter().position(|&i| i == place).unwrap()));
        check(stream, 3, inverse, |out| stream.scatter(input.input(), &indices, out))?;
    }
    Ok(())
}

#[test]
fn gather_and_scatter_move_items_of_any_size() {
    on_each_device(|stream| {
        check_moves(stream, |i| i as u16, |i| i as u32)?;
        check_moves(stream, |i| i as u8, |i| i as u64)?;
        check_moves(stream, |i| i as f32, |i| i as u32)?;
        check_moves(stream, |i| [i as u32, 1, !i as u32], |i| i as u64)?;
        check_moves(stream, |i| [i, !i], |i| i as u32)?;
        check_moves(stream, |i| i as f64, |i| i as u64)
    });
}

/// Enough indices for sweeps: first scattered ones, then ones in a row, then ones that repeat.
fn check_large_gather<T: Pod + Debug + PartialEq, I: Index>(
    stream: &Stream,
    item: fn(usize) -> T,
    index: fn(usize) -> I,
) -> Outcome {
    let (len, count) = if is_slow(stream) { (3_000_001, 50_001) } else { (40_000_001, 5_000_001) };
    let mut places = random(7, count, |rng| rng.usize(..len));
    for i in count / 2..count {
        places[i] = if i < count / 4 * 3 { i } else { places[i % 9] };
    }
    places[..2].copy_from_slice(&[0, len - 1]);
    let input = Guarded::upload(stream, 1, &Vec::from_iter((0..len).map(item)))?;
    let mut indices = stream.upload(&Vec::from_iter(places.iter().map(|&place| index(place))))?;
    check(stream, 3, places.iter().map(|&place| item(place)), |out| {
        stream.gather(input.input(), &indices, out)
    })?;

    stream.fill(indices.slice_mut(300..301), index(len))?;
    let mut output = stream.filled(count, item(1))?;
    stream.gather(input.input(), &indices, &mut output)?;
    assert!(matches!(stream.synchronize(), Err(Error::BadData(Complaint::Index))));
    assert_eq!(stream.download(output.slice(299..302))?, [places[299], 1, places[301]].map(item));
    Ok(())
}

#[test]
fn large_gathers_follow_any_indices() {
    on_each_device(|stream| {
        check_large_gather(stream, |i| (i % 251) as u8, |i| i as u32)?;
        check_large_gather(stream, |i| i as u32, |i| i as u32)?;
        check_large_gather(stream, |i| i as f64, |i| i as u64)
    });
}

#[test]
fn an_index_past_the_end_is_an_error_and_writes_nothing_beside() {
    on_each_device(|stream| {
        let (input, mut output) =
            (stream.upload(&[[1u32; 3], [2; 3]])?, Guarded::garbage(stream, 1, 2)?);
        for (bad, scatter) in [(2, false), (2, true), (u64::MAX / 3 + 1, true)] {
            let indices = stream.upload(&[0, bad])?;
            if scatter {
                stream.scatter(&input, &indices, output.output())
            } else {
                stream.gather(&input, &indices, output.output())
            }?;
            assert!(matches!(
                stream.download(output.input()),
                Err(Error::BadData(Complaint::Index))
            ));
            assert_eq!(output.download(stream)?, [[1; 3], [0xA5A5_A5A5; 3]]);
        }
        Ok(())
    });
}

#[test]
fn maps_run_on_several_streams_and_from_a_graph() {
    on_each_device(|stream| {
        let (other, mut ramp, mut sum) =
            (stream.device().stream()?, stream.allocate(3000)?, stream.allocate(3000)?);
        let (graph, mut reversed) = stream.record(|stream| {
            let (mut indices, mut reversed) = (stream.allocate(3000)?, stream.allocate(3000)?);
            stream.sequence(&mut indices, 2999u32, u32::MAX)?;
            stream.gather(&ramp, &indices, &mut reversed)?;
            Ok(reversed)
        })?;
        for step in 1..4i64 {
            stream.sequence(&mut ramp, 0, step)?;
            other.replay(&graph)?;
            stream.add(&ramp, &reversed, &mut sum)?;
            other.fill(&mut reversed, 0)?;
            assert_eq!(other.download(&sum)?, [2999 * step; 3000]);
        }
        Ok(())
    });
}

#[test]
fn byte_offsets_past_4_gib() {
    on_gpu(|stream| {
        let len = (1 << 30) + 7;
        let (mut a, mut sum) = (stream.filled(len, 0.5f32)?, stream.zeros(len)?);
        stream.upload_into(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], a.slice_mut(len - 7..))?;
        stream.add(&a, &a, &mut sum)?;
        assert_eq!(
            stream.download(sum.slice(len - 8..))?,
            [1.0, 2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0]
        );
        Ok(())
    });
}
