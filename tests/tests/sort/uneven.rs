//! Sorts of 32-bit keys that their top byte splits unevenly, whose first buckets come from a sample.

use bytemuck::cast_slice;
use fastrand::Rng;
use tests::{Guarded, Outcome, on_each_device_with, random};
use warpkit::{Order, Simulator, Stream};

use crate::{
    call::{Call, reference},
    keys::TestKey,
    pick,
};

/// The simulator has room for the sample, and for jobs of only a few thousand items.
fn at_each_length(body: impl Fn(&Stream, usize) -> Outcome) {
    let machine = Simulator { max_shared_bytes: 42 << 10, ..Simulator::default() };
    on_each_device_with(machine, |stream| {
        let lengths = pick(stream, &[9001][..], &[9001, 300_001, 2_100_001]);
        lengths.iter().try_for_each(|&len| body(stream, len))
    });
}

/// Checks an argsort in one order, and a sort in place in the other.
fn check<K: TestKey>(stream: &Stream, keys: &[K], order: Order) -> Outcome {
    let items = Guarded::upload(stream, 1, keys)?;
    let mut indices = Guarded::<u32>::garbage(stream, 3, keys.len())?;
    stream.argsort(items.input(), indices.output(), order)?;
    let found = indices.download(stream)?.into_iter().map(|index| index as usize);
    let expected = reference(keys, &[0, keys.len()], order);
    assert!(found.eq(expected), "indices of {} keys, {order:?}", keys.len());
    assert!(cast_slice::<K, u8>(&items.download(stream)?) == cast_slice::<K, u8>(keys));

    let order = match order {
        Order::Ascending => Order::Descending,
        Order::Descending => Order::Ascending,
    };
    Call { order, in_place: true, offsets: None }.keys(stream, keys)
}

#[test]
fn floats_of_few_exponents() {
    at_each_length(|stream, len| {
        check(stream, &random(1, len, |rng| rng.f32()), Order::Ascending)?;
        let normal = random(2, len, |rng| rng.f32() + rng.f32() + rng.f32() - 1.5);
        check(stream, &normal, Order::Descending)
    });
}

#[test]
fn integers_of_every_size_and_both_signs() {
    at_each_length(|stream, len| {
        let keys = random(3, len, |rng| rng.i32(..) >> rng.u32(..32));
        check(stream, &keys, Order::Ascending)?;
        check::<u32>(stream, cast_slice(&keys), Order::Descending)
    });
}

/// Most keys lie in a narrow cluster, inside a wide one that takes the buckets. The next level's
/// digits then start anywhere, and wrap around.
#[test]
fn buckets_too_long_for_a_block() {
    at_each_length(|stream, len| {
        for (centre, order) in [(0x4040_0000, Order::Ascending), (0xc040_0000, Order::Descending)] {
            let keys = random(4, len, |rng| {
                let reach = if rng.u8(..) < 230 { 1 << 10 } else { 1 << 22 };
                f32::from_bits(centre - reach + rng.u32(..2 * reach))
            });
            check(stream, &keys, order)?;
        }
        Ok(())
    });
}

#[test]
fn a_common_value_beside_keys_that_the_sample_misses() {
    at_each_length(|stream, len| {
        for (common, order) in [(0, Order::Ascending), (-70_000, Order::Descending)] {
            let rare = [i32::MIN, -1, 1, common - 1, common + 1, 1 << 23, i32::MAX];
            let mut keys = vec![common; len];
            rare.iter().enumerate().for_each(|(nth, &key)| keys[len / 7 * nth + 5] = key);
            check(stream, &keys, order)?;
        }
        Ok(())
    });
}

/// Each common value has neighbours at every distance, which no byte rids it of. Once the commonest
/// is out of the way, the next is the pivot of a later level.
#[test]
fn common_values_among_their_neighbours() {
    at_each_length(|stream, len| {
        for common in [0x4040_4040, 0xc040_4040] {
            let keys = random(7, 2 * len, |rng| {
                let near = rng.i32(..) >> rng.u32(9..32);
                let distance = [0, 0, 0, 0, 0, 0, 3, 3, 3, near][rng.usize(..10)];
                f32::from_bits(u32::wrapping_add_signed(common, distance))
            });
            check(stream, &keys, Order::Ascending)?;
        }
        Ok(())
    });
}

/// These go in passes, lowest byte first. Negative floats have their low bytes the other way round.
#[test]
fn many_common_values_among_rare_ones() {
    at_each_length(|stream, len| {
        let zipf = random(8, 2 * len, |rng| (rng.f32().powi(-3) as u32).wrapping_mul(0x2545_f491));
        check::<f32>(stream, cast_slice(&zipf), Order::Descending)?;
        let sparse = random(9, len, |rng| rng.i32(..) & rng.i32(..) & rng.i32(..));
        check(stream, &sparse, Order::Ascending)
    });
}

/// Over a million such keys go in passes.
#[test]
fn many_tight_clusters() {
    at_each_length(|stream, len| {
        let clustered = |rng: &mut Rng| rng.u32(..30).wrapping_mul(0x2545_f491) ^ rng.u32(..4096);
        check(stream, &random(10, len, clustered), Order::Ascending)
    });
}

/// Each level leaves a long range, and the late ones are cut into short chunks.
#[test]
fn clusters_within_clusters() {
    at_each_length(|stream, len| {
        let keys = random(5, 4 * len, |rng| (1 << 30) + (rng.u32(..) >> (9 + 8 * rng.u32(..3))));
        check(stream, &keys, Order::Ascending)
    });
}

/// Some buckets hold one value, and the last reaches far past the keys.
#[test]
fn a_few_small_values() {
    at_each_length(|stream, len| {
        check(stream, &random(6, len, |rng| rng.u32(..3) << 8), Order::Ascending)
    });
}
