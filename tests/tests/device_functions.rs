//! Every function that a kernel can call, against plain Rust.

use std::fmt::Debug;

use approx::relative_eq;
use bytemuck::Pod;
use test_kernels::functions::*;
use tests::{Outcome, in_own_process, on_each_device, random};
use warpkit::{Grid, Kernel, Stream, f16};
use warpkit_device::{In, Out};

#[test]
fn indices_in_three_dimensions() {
    let (grid, block) = ([3, 2, 4], [5, 3, 7]);
    let points =
        |[x, y, z]: [usize; 3]| (0..x * y * z).map(move |i| [i % x, i / x % y, i / (x * y)]);
    let mut expected = Vec::new();
    for b in points(grid) {
        for (rank, t) in points(block).enumerate() {
            let [x, y, z] = [0, 1, 2].map(|axis| b[axis] * block[axis] + t[axis]);
            let warp = [x, y, rank % 32, rank / 32, (1 << (rank % 32)) - 1];
            expected.push([&t[..], &b, &block, &grid, &[x, y, z], &warp].concat());
        }
    }
    on_each_device(|stream| {
        let mut out = stream.allocate(expected.len())?;
        stream.launch(positions, Grid::covering((11, 6, 22)).block((5, 3, 7)), (&mut out,))?;
        assert_eq!(expected, stream.download(&out)?);
        Ok(())
    });
}

#[test]
fn strided_loops_visit_each_item_once() {
    on_each_device(|stream| {
        let (mut by_grid, mut by_block) = (stream.allocate(100)?, stream.allocate(25)?);
        stream.launch(strides, Grid::blocks(3).block(10), (&mut by_grid, &mut by_block))?;
        assert!(stream.download(&by_grid)?.into_iter().eq((0..100).map(|i| i % 30)));
        assert!(stream.download(&by_block)?.into_iter().eq((0..25).map(|i| i % 10)));
        Ok(())
    });
}

#[test]
fn arguments_arrive_whole() {
    let mixed = Mixed { wide: -0.1, half: [1, 65_535], bytes: [-128, 0, 5, 127] };
    on_each_device(|stream| {
        let (table, mut copy, mut out) =
            (stream.upload(&[1, 20, 300])?, stream.allocate(1)?, stream.allocate(5)?);
        for (table, sum) in [(table.slice(1..), 320.0), (table.slice(..0), 0.0)] {
            let all = (200, mixed, true, -7, table, 1.5, &mut copy, &mut out);
            stream.launch(arguments, Grid::blocks(1).block(1), all)?;
            assert_eq!(stream.download(&copy)?, [mixed]);
            assert_eq!(stream.download(&out)?, [200.0, 1.0, -7.0, sum, 1.5]);
        }
        Ok(())
    });
}

#[test]
fn views_slice_and_cast() {
    on_each_device(|stream| {
        let (input, mut out) =
            (stream.upload(&[10, 0xAB00, 12, 13, 14, 15, 16, 17])?, stream.zeros(11)?);
        stream.launch(views, Grid::blocks(1).block(1), (&input, &mut out))?;
        assert_eq!(stream.download(&out)?, [13, 3, 99, 2, 1, 0xAB, 13, 12, 13 << 16, 19, 1]);
        Ok(())
    });
}

#[test]
fn shared_memory_static_and_launch_sized() {
    on_each_device(|stream| {
        let most = stream.device().properties().max_shared_bytes - 512;
        for bytes in [256, 259, 49 << 10, most] {
            let mut out = stream.allocate(128)?;
            stream.launch(shared_memory, Grid::blocks(2).shared_bytes(bytes), (&mut out,))?;
            let expected =
                (0..128).map(|i| i ^ 63).map(|i| [i, i + 1000, i + 2000, bytes as u32 / 4]);
            assert!(stream.download(&out)?.into_iter().eq(expected), "{bytes} bytes");
        }
        Ok(())
    });
}

#[test]
fn barriers_count_and_or() {
    let input = [vec![0; 70], vec![1; 70], random(1, 70, |r| r.u32(..2))].concat();
    on_each_device(|stream| {
        let mut out = stream.allocate(210)?;
        stream.launch(
            barrier_votes,
            Grid::blocks(3).block(70),
            (&stream.upload(&input)?, &mut out),
        )?;
        for (block, votes) in input.chunks(70).zip(stream.download(&out)?.chunks(70)) {
            let count = block.iter().sum::<u32>() as usize;
            assert_eq!(votes, [[count, (count == 70).into(), (count > 0).into()]; 70]);
        }
        Ok(())
    });
}

#[test]
fn shuffles_move_any_plain_value() {
    let input = random(2, 64, |r| [(); 5].map(|()| r.u16(..)));
    on_each_device(|stream| {
        let (on_device, mut out) = (stream.upload(&input)?, stream.allocate(64)?);
        for operand in [0, 1, 5, 16, 31, 33] {
            stream.launch(shuffles, Grid::blocks(1).block(64), (&on_device, operand, &mut out))?;
            for (i, found) in stream.download(&out)?.into_iter().enumerate() {
                let (lane, step) = (i % 32, operand % 32);
                let sources =
                    [(operand + 3 * lane) % 32, lane.wrapping_sub(step), lane + step, lane ^ step];
                let expected =
                    sources.map(|source| input[if source < 32 { i - lane + source } else { i }]);
                assert_eq!(found, expected, "thread {i}, operand {operand}");
            }
        }
        Ok(())
    });
}

#[test]
fn votes_and_matches_respect_the_mask() {
    let mixed = random(3, 32, |r| r.u64(..3) << 32 | r.u64(..2));
    on_each_device(|stream| {
        for input in [mixed.clone(), vec![7; 32], vec![8; 32]] {
            for mask in [u32::MAX, 0x0F0F_00F0, 1 << 31] {
                let mut out = stream.zeros(32)?;
                stream.launch(
                    warp_votes,
                    Grid::blocks(1),
                    (&stream.upload(&input)?, mask, &mut out),
                )?;
                let lanes = |holds: &dyn Fn(u64) -> bool| {
                    (0..32).map(|l| u32::from(holds(input[l])) << l).sum::<u32>() & mask
                };
                let (odd, first) =
                    (lanes(&|value| value % 2 == 1), input[mask.trailing_zeros() as usize] as u32);
                for (lane, found) in stream.download(&out)?.into_iter().enumerate() {
                    let same = lanes(&|value| value == input[lane]);
                    let expected = [
                        odd,
                        (odd != 0).into(),
                        (odd == mask).into(),
                        same,
                        (same == mask).into(),
                        first,
                    ];
                    assert_eq!(found, if mask >> lane & 1 == 1 { expected } else { [0; 6] });
                }
            }
        }
        Ok(())
    });
}

/// The inputs are small whole numbers, so that float sums are exact in any order.
fn check_atomics<T: Pod + Debug + PartialOrd + Send + Sync>(
    stream: &Stream,
    kernel: impl Kernel<Params = (In<T>, Out<T>, Out<T>, bool)>,
    lowest: i64,
    from: fn(i64) -> T,
    has_bits: bool,
) -> Outcome {
    let input = random(4, 100, |r| r.i64(lowest..1000) | 0x41);
    let (start, sum) = (1_000_000, input.iter().sum::<i64>());
    let extremes = [*input.iter().min().unwrap(), *input.iter().max().unwrap()];
    let bits = input.iter().fold([-1, 0, 0], |[and, or, xor], x| [and & x, or | x, xor ^ x]);
    let items = |values: &[i64]| values.iter().map(|&value| from(value)).collect::<Vec<_>>();
    for in_shared in [false, true] {
        let mut cells =
            stream.upload(&items(&[start, start, start, 0, start, start, 0, -1, 0, 0]))?;
        let (on_device, mut old) = (stream.upload(&items(&input))?, stream.allocate(100)?);
        stream.launch(
            kernel,
            Grid::blocks(1).block(100),
            (&on_device, &mut cells, &mut old, in_shared),
        )?;
        let cells = stream.download(&cells)?;
        assert_eq!(
            cells[..5],
            items(&[start + sum, start - sum, extremes[0], extremes[1], start + sum])
        );
        assert_eq!(cells[6], from(3 * input[0]));
        assert_eq!(cells[NUMBER_CELLS..], items(&if has_bits { bits } else { [-1, 0, 0] }));

        // Each swap takes out what another put in.
        let mut sides = [
            [stream.download(&old)?, vec![cells[5]]].concat(),
            items(&[&input[..], &[start]].concat()),
        ];
        sides.iter_mut().for_each(|side| side.sort_by(|a, b| a.partial_cmp(b).unwrap()));
        assert_eq!(sides[0], sides[1]);
    }
    Ok(())
}

#[test]
fn atomics_of_every_type_in_both_spaces() {
    on_each_device(|stream| {
        check_atomics(stream, atomics_u32, 0, |x| x as u32, true)?;
        check_atomics(stream, atomics_i32, -1000, |x| x as i32, true)?;
        check_atomics(stream, atomics_u64, 0, |x| x as u64, true)?;
        check_atomics(stream, atomics_i64, -1000, |x| x, true)?;
        check_atomics(stream, atomics_f32, -1000, |x| x as f32, false)?;
        check_atomics(stream, atomics_f64, -1000, |x| x as f64, false)
    });
}

#[test]
fn fences_pass_plain_data_between_blocks() {
    on_each_device(|stream| {
        let (mut counters, mut values, mut cycles) =
            (stream.zeros(2)?, stream.zeros(17)?, stream.zeros(16)?);
        stream.launch(relay, Grid::blocks(16), (&mut counters, &mut values, &mut cycles))?;
        assert!(stream.download(&values)?.into_iter().eq((0..17).map(|i| (3u32.pow(i) - 1) / 2)));
        assert!(stream.download(&cycles)?.iter().all(|&cycles| cycles > 0), "the clock runs");
        Ok(())
    });
}

#[test]
fn float_maths_is_close_to_std_and_the_same_on_both_targets() {
    let edges =
        [0.0, -0.0, 0.5, 1.5, 2.5, -2.5, 1e-40, 1e22, f64::INFINITY, f64::NAN].map(|x| [x, 2.0]);
    let input = [&edges[..], &random(5, 100, |r| [r.f64() * 6.0 - 2.0, r.f64() * 3.0])].concat();
    #[rustfmt::skip]
    let by_std = |x: f64, y: f64| [
        x.mul_add(y, x), x.sqrt(), x.floor(), x.ceil(), x.trunc(), x.round_ties_even(), x.round(),
        x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(), x.tanh(),
        x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.powf(y), x.cbrt(), x.hypot(y),
    ];
    let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    on_each_device(|stream| {
        let (mut single, mut double) =
            (stream.allocate(input.len())?, stream.allocate(input.len())?);
        stream.launch(
            maths,
            Grid::blocks(2).block(32),
            (&stream.upload(&input)?, &mut single, &mut double),
        )?;
        let (single, double) = (stream.download(&single)?, stream.download(&double)?);
        for (i, &[x, y]) in input.iter().enumerate() {
            let (sx, sy) = (x as f32, y as f32);
            let narrow = by_std(sx.into(), sy.into()).map(|result| f64::from(result as f32));
            let sides = [
                (double[i], every_float_method(x, y), by_std(x, y), 1e-14),
                (single[i].map(f64::from), every_float_method(sx, sy).map(f64::from), narrow, 1e-6),
            ];
            for (found, natively, reference, max_relative) in sides {
                for (k, found) in found.into_iter().enumerate() {
                    let close = same(found, reference[k])
                        || relative_eq!(found, reference[k], max_relative = max_relative);
                    assert!(
                        close && same(found, natively[k]),
                        "method {k} of ({x}, {y}) gave {found}"
                    );
                }
            }
        }
        Ok(())
    });
}

#[test]
fn only_mul_add_is_fused() {
    on_each_device(|stream| {
        let mut out = stream.allocate(1)?;
        stream.launch(
            fusion,
            Grid::blocks(1).block(1),
            (1.0 + 2f32.powi(-12), 1.0 + 2f32.powi(-11), &mut out),
        )?;
        assert_eq!(stream.download(&out)?, [[0.0, 2f32.powi(-24)]]);
        Ok(())
    });
}

#[test]
fn every_f16_widens() {
    on_each_device(|stream| {
        let mut out = stream.allocate(1 << 16)?;
        stream.launch(widen_halves, Grid::covering(1 << 16), (&mut out,))?;
        for (bits, found) in (0..=u16::MAX).zip(stream.download(&out)?) {
            let expected = f16::from_bits(bits).to_f64_const();
            assert!(
                f64::from(found) == expected || (found.is_nan() && expected.is_nan()),
                "{bits:#x}"
            );
        }
        Ok(())
    });
}

#[test]
fn a_kernel_can_recurse() {
    in_own_process(|| {
        on_each_device(|stream| {
            let mut out = stream.allocate(32)?;
            stream.launch(recursion, Grid::blocks(1).block(32), (20, &mut out))?;
            assert_eq!(stream.download(&out)?, [10_946; 32]);
            Ok(())
        });
    });
}

#[test]
fn printing_formats_as_rust_does() {
    let output = in_own_process(|| {
        on_each_device(|stream| {
            stream.launch(prints, Grid::blocks(1).block(1), (1.239,))?;
            Ok(stream.launch(warpkit::lessons::hello::hello, Grid::blocks(2).block(5), ())?)
        });
    });
    let Some(output) = output else { return };
    let text = String::from_utf8(output.stdout).unwrap();
    let devices = text.matches("on the ").count();
    let hellos = (0..10).map(|i| format!("Hello from thread {} of block {}\n", i % 5, i / 5));
    for line in
        hellos.chain(["1.24 0xff Some(-3) 100%s é\n".into(), format!("\n{:->300}\n", "end")])
    {
        assert_eq!(text.matches(&line).count(), devices.max(1), "{line} in {text}");
    }
}
