//! Sorts against the standard library's stable sort.

mod call;
mod keys;
mod segments;
mod uneven;

use bytemuck::cast_slice;
use call::{Call, ORDERS, assert_permuted, reference};
use keys::{ALL_KEYS, Keys::*, TestKey, make};
use proptest::prelude::any;
use tests::{
    Guarded, Outcome, is_slow, lengths_around, on_each_device, on_each_device_with, on_gpu,
    property, random,
};
use warpkit::{Device, Error, Order, Simulator, Stream};

fn simulator(multiprocessors: usize, max_shared_bytes: usize) -> Outcome<Stream> {
    let machine = Simulator { multiprocessors, max_shared_bytes, ..Simulator::default() };
    Ok(Device::simulator_with(machine).stream()?)
}

/// On the simulator, little shared memory makes a few thousand items take the whole route.
fn on_small_simulator_and_gpu(body: impl Fn(&Stream) -> Outcome) {
    on_each_device_with(Simulator { max_shared_bytes: 32 << 10, ..Simulator::default() }, body);
}

fn pick<T>(stream: &Stream, simulated: T, real: T) -> T {
    if is_slow(stream) { simulated } else { real }
}

#[test]
fn lengths_around_a_row_and_a_job() {
    on_each_device(|stream| {
        let lengths = lengths_around(512).chain(8703..=8705).chain(12672..=12673);
        for (turn, len) in
            lengths.chain(pick(stream, vec![], lengths_around(12288).collect())).enumerate()
        {
            Call::nth(turn).keys::<u32>(stream, &make(Random, len))?;
            Call::nth(turn + 1).pairs::<u32, u32>(stream, &make(Random, len))?;
        }
        Ok(())
    });
}

#[test]
fn every_kind_of_keys() {
    on_small_simulator_and_gpu(|stream| {
        for len in pick(stream, vec![700, 6001], vec![700, 4500, 8600, 77_777, 300_001]) {
            for (nth, kind) in ALL_KEYS.into_iter().enumerate() {
                for widths in pick(stream, nth..nth + 2, 0..6) {
                    Call::nth(nth / 2 + widths).any_widths(stream, widths, kind, len)?;
                }
            }
        }
        Ok(())
    });
}

#[test]
fn keys_that_crowd_in_one_block() {
    on_each_device(|stream| {
        // An outlier puts all the others in one bin. They differ in these bits.
        for (turn, varying) in
            [1, 0x3ff << 20, 0xff_f00f, 0x3_0000_0ff0_0000].into_iter().enumerate()
        {
            let len = [4607, 600, 1025, 2500][turn];
            let mut keys = random(turn as u64, len, |rng| rng.u64(..) & varying);
            keys[len / 2] = 1 << 63 | 1 << 31;
            let narrow: Vec<_> = keys.iter().map(|&key| (key as i32).wrapping_sub(7)).collect();
            Call::nth(turn).keys(stream, &narrow)?;
            Call::nth(turn + 1).keys(stream, &keys)?;
            Call::nth(turn + 2).pairs::<_, u64>(stream, &narrow)?;
            Call::nth(turn + 3).pairs::<_, u32>(stream, &keys)?;
        }
        // Bins that are full, but not worth a radix sort.
        let keys: Vec<u32> =
            (0..3000).map(|i| if i % 70 == 0 { i } else { i * 1_000_003 }).collect();
        Call::nth(0).pairs::<_, u32>(stream, &keys)?;
        // Sorted, so that equal keys are neighbours.
        let keys: Vec<_> = (0..3000u32).map(|i| i / 100 * 100_000_007).collect();
        Call::nth(1).pairs::<_, u32>(stream, &keys)?;
        // Few values, of which two share a bin.
        let keys = random(1, 3000, |rng| [rng.u32(..20) << 27, 1][usize::from(rng.u8(..) < 9)]);
        Call::nth(2).keys(stream, &keys)
    });
}

/// The radix sort of a crowd takes only the bits that decide between these values.
#[test]
fn a_few_values_at_any_distances() {
    on_each_device(|stream| {
        property(stream, 12, any::<u64>(), |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut values = vec![rng.u64(..)];
            for _ in 0..rng.usize(1..12) {
                let near = values[rng.usize(..values.len())];
                values.push(near.wrapping_add(rng.u64(..) >> rng.u32(..64)));
            }
            let keys = random(seed, 900, |rng| values[rng.usize(..values.len())]);
            let call = Call::nth(seed as usize % 4);
            call.keys(stream, &keys)?;
            call.pairs::<_, u32>(stream, &keys)?;
            call.pairs::<_, u32>(stream, &Vec::from_iter(keys.iter().map(|key| (key >> 20) as u32)))
        });
        Ok(())
    });
}

#[test]
fn long_jobs() {
    on_each_device(|stream| {
        for (widths, kind) in ALL_KEYS.into_iter().rev().enumerate() {
            // One of them, and on a GPU one for each bucket of the first level.
            let one = if widths % 6 < 4 { 9001 } else { 6001 };
            for len in pick(stream, vec![one], vec![one, 2_200_001]) {
                Call::nth(widths / 2).any_widths(stream, widths, kind, len)?;
            }
        }
        Ok(())
    });
}

#[test]
fn arrays_past_the_l2_cache() {
    on_gpu(|stream| {
        Call::nth(0).pairs::<i32, u32>(stream, &make(SmallRange, 6_000_001))?;
        Call::nth(3).pairs::<f32, u64>(stream, &make(Normal, 3_000_001))?;
        Call::nth(1).keys::<u64>(stream, &make(Random, 3_000_001))?;
        // One first bucket needs two more levels, so the next digit is narrow.
        let mut keys = random(2, 5_000_001, |rng| rng.i64(-1 << 56..0));
        keys[77] = 5;
        Call::nth(1).pairs::<_, u32>(stream, &keys)
    });
}

#[test]
fn many_chunks_on_a_card_with_64_kib() -> Outcome {
    let keys = make::<u32>(Random, 140_001);
    Call::nth(2).pairs::<u32, u32>(&simulator(40, 64 << 10)?, &keys)?;
    Call::nth(1).pairs::<f64, u64>(&simulator(2, 64 << 10)?, &make(Normal, 5000))
}

#[test]
fn floats_have_the_total_order_and_keep_their_bits() {
    fn specials<K: TestKey>(stream: &Stream, values: [K; 10]) -> Outcome {
        for (turn, len) in
            pick(stream, vec![20, 5000], vec![20, 5000, 1_000_000]).into_iter().enumerate()
        {
            let keys = random(3, len, |rng| {
                values.get(rng.usize(..12)).copied().unwrap_or(K::from_bits(rng.u64(..)))
            });
            Call::nth(turn).keys(stream, &keys)?;
        }
        Ok(())
    }
    macro_rules! specials {
        ($float:ident) => {{
            let (nan, infinity) = ($float::NAN, $float::INFINITY);
            let [all_ones, tiny] = [!0, 1].map($float::from_bits);
            [0.0, -0.0, infinity, -infinity, nan, -nan, all_ones, -all_ones, tiny, -tiny]
        }};
    }
    on_each_device(|stream| specials(stream, specials!(f32)).and(specials(stream, specials!(f64))));
}

#[test]
fn argsort_gives_stable_indices() {
    on_small_simulator_and_gpu(|stream| {
        let long = pick(stream, 4000, 300_000);
        let cases = [(Random, 0), (Normal, 900), (SmallRange, long), (Equal, long)];
        for ((kind, len), order) in cases.into_iter().zip(ORDERS.into_iter().cycle()) {
            let keys = make::<f32>(kind, len);
            let expected = reference(&keys, &[0, len], order);
            let (mut narrow, mut wide) = (
                Guarded::<u32>::garbage(stream, 1, len)?,
                Guarded::<u64>::garbage(stream, 1, len)?,
            );
            let keys = stream.upload(&keys)?;
            stream.argsort(&keys, narrow.output(), order)?;
            stream.argsort(&keys, wide.output(), order)?;
            assert!(
                narrow.download(stream)?.iter().map(|&i| i as usize).eq(expected.iter().copied())
            );
            assert!(cast_slice::<_, usize>(&wide.download(stream)?) == expected);
        }
        Ok(())
    });
}

#[test]
fn wrong_lengths_are_refused_with_nothing_written() {
    on_each_device(|stream| {
        let (mut keys, mut short) = (stream.upload(&[3u32, 1, 2])?, stream.upload(&[7u32, 7])?);
        let (mut other, order) = (stream.upload(&[5u32; 3])?, Order::Ascending);
        for result in [
            stream.sort_into(&keys, &mut short, order),
            stream.sort_pairs(&mut keys, &mut short, order),
            stream.sort_pairs_into(&keys, &keys, &mut other, &mut short, order),
            stream.argsort(&keys, &mut short, order),
        ] {
            assert!(
                matches!(result, Err(Error::Length { expected: 3, found: 2, .. })),
                "{result:?}"
            );
        }
        let mut words = stream.zeros::<u32>(7)?;
        let unaligned =
            stream.sort_pairs(&mut keys, words.slice_mut(1..).cast::<[u32; 2]>(), order);
        assert!(matches!(unaligned, Err(Error::InvalidArgument(_))));
        let all = [&keys, &short, &other].map(|buffer| stream.download(buffer).unwrap());
        assert_eq!(all.concat(), [3, 1, 2, 7, 7, 5, 5, 5]);
        Ok(())
    });
}

#[test]
fn streams_sort_at_once_and_graphs_replay() {
    on_small_simulator_and_gpu(|stream| {
        let len = pick(stream, 5000, 2_000_000);
        let inputs = [Random, Skewed, Normal].map(|kind| make::<u32>(kind, len));
        let check = |found: Vec<u32>, keys: &[u32], offsets: &[usize]| {
            assert_permuted(&found, keys, &reference(keys, offsets, Order::Ascending), "u32");
        };
        let mut running = Vec::new();
        for keys in &inputs {
            running.push((stream.device().stream()?, stream.upload(keys)?, stream.zeros(len)?));
        }
        for _ in 0..pick(stream, 1, 20) {
            for (stream, keys, sorted) in &mut running {
                stream.sort_into(&*keys, sorted, Order::Ascending)?;
            }
        }
        for ((_, _, sorted), keys) in running.iter().zip(&inputs) {
            check(stream.download(sorted)?, keys, &[0, len]);
        }

        let (mut items, mut sorted) = (stream.zeros::<u32>(len)?, stream.zeros(len)?);
        let offsets = stream.upload(&[0, 100, len as u32])?;
        let (graph, ()) = stream.record(|stream| {
            stream.sort_into(&items, &mut sorted, Order::Ascending)?;
            stream.segmented_sort(&mut items, &offsets, Order::Ascending)
        })?;
        for keys in &inputs[..2] {
            stream.upload_into(keys, &mut items)?;
            stream.replay(&graph)?;
            check(stream.download(&sorted)?, keys, &[0, len]);
            check(stream.download(&items)?, keys, &[0, 100, len]);
        }
        Ok(())
    });
}

#[test]
fn more_keys_than_u32_can_count() {
    use test_kernels::sort::{count_unsorted, scramble};
    const EXTRA: usize = 1001;
    on_gpu(|stream| {
        let mut keys = stream.allocate::<u32>((1 << 32) + EXTRA)?;
        let (mut wrong, grid) = (stream.zeros::<u64>(1)?, warpkit::Grid::blocks(4096));
        stream.launch(scramble, grid, (&mut keys,))?;
        stream.launch(count_unsorted, grid, (&keys, &mut wrong))?;
        assert!(stream.download(&wrong)?[0] > 1 << 31);

        stream.sort(&mut keys)?;
        stream.fill(&mut wrong, 0)?;
        stream.launch(count_unsorted, grid, (&keys, &mut wrong))?;
        assert_eq!(stream.download(&wrong)?, [0]);
        Ok(())
    });
}
