//! Reduction by key.

use warpkit_device::{abi::Kernel, prelude::*};

use super::{Keys, Runs, Slots};
use crate::{
    block,
    lookback::{Prefetch, Tile},
    ops::{Max, Min, Operator, Sum},
    select::picks::{self, Picks},
    tuning::{self, Rows},
    warp::rows::{get_whole, set_whole},
};

/// The keys, the values, each run's key, each run's total, the count and the states.
pub type Params<K, V> = (In<K>, In<V>, Out<K>, Out<V>, Out<usize>, Out<u64>);

/// An [`Operator`] with a kernel that reduces values `V` by keys whose bits are a `K`.
#[diagnostic::on_unimplemented(
    message = "no kernel reduces `{V}` by keys of `{K}` with `{Self}`",
    note = "add this line to your kernel crate: gpu_kernels::reduce_by_key_kernel!(my_reduce: {K}, {V}, {Self});"
)]
pub trait ReduceByKeyKernel<K: Pod, V: Pod> {
    /// The kernel's tile.
    const SHAPE: Rows = tuning::reduce_by_key::<K, V>();
    /// The kernel.
    type Kernel: Kernel<Params = Params<K, V>>;
}

/// Makes the kernel for `Stream::reduce_by_key`: `reduce_by_key_kernel!(name: Key, Value, Operator)`.
/// It serves all built-in keys of that width.
///
/// ```
/// pub struct Product;
///
/// impl gpu_kernels::ops::Operator<f32> for Product {
///     fn combine(left: f32, right: f32) -> f32 {
///         left * right
///     }
/// }
///
/// gpu_kernels::reduce_by_key_kernel!(products: u32, f32, Product);
/// ```
#[macro_export]
macro_rules! reduce_by_key_kernel {
    ($name:ident: $key:ty, $value:ty, $operator:ty) => {
        const _: () = {
            use ::warpkit_device::{In, Out, kernel};
            use $crate::by_key::reduce::{ReduceByKeyKernel, reduce_by_key};

            type KeyBits = <$key as $crate::by_key::Bitwise>::Bits;
            const SHAPE: $crate::tuning::Rows =
                <$operator as ReduceByKeyKernel<KeyBits, $value>>::SHAPE;

            #[doc = "A reduction by key."]
            #[kernel(block = SHAPE.threads, min_blocks = SHAPE.min_blocks)]
            pub fn $name(
                keys: In<KeyBits>,
                values: In<$value>,
                unique: Out<KeyBits>,
                totals: Out<$value>,
                count: Out<usize>,
                states: Out<u64>,
            ) {
                reduce_by_key::<KeyBits, $value, $operator, { SHAPE.threads }, { SHAPE.row }>((
                    keys, values, unique, totals, count, states,
                ));
            }

            impl ReduceByKeyKernel<KeyBits, $value> for $operator {
                type Kernel = $name;
            }
        };
    };
}

/// The whole kernel.
#[inline]
pub fn reduce_by_key<K: Pod, V: Pod, O: Operator<V>, const THREADS: usize, const N: usize>(
    (keys, values, unique, totals, count, states): Params<K, V>,
) {
    let prefetch = Prefetch::start(keys, Some(values), THREADS * N);
    let tile = Tile::take(states, THREADS * N);
    let key_rows = shared_array![[K; N]; THREADS];
    let value_rows = shared_array![[V; N]; THREADS];
    let (own_keys, values) = (Keys::start(tile, keys), block::start_load(values, tile.start()));
    // The values wait in shared memory, which leaves the registers to the keys.
    values.deal(value_rows);
    let (len, heads) = (own_keys.len, own_keys.heads(key_rows));
    let mut values = get_whole(value_rows, thread::rank());

    for k in 1..N {
        if heads >> k & 1 == 0 {
            values[k] = O::combine(values[k - 1], values[k]);
        }
    }
    set_whole(value_rows, thread::rank(), values);
    let row = Runs { heads: heads.count_ones(), open: values[N - 1] };
    let in_tile = block::scan(row, Runs::join::<O>);
    let Runs { heads: found, open } = in_tile.total;
    let published = tile.publish(Runs { heads: u64::from(found), open });
    prefetch.ahead_of(tile, tuning::PREFETCH_AHEAD_BYTES_BY_KEY);

    // The item before a head holds its run's total, once the earlier rows' share is added.
    let (running, row_start) = (value_rows.cast::<V>(), thread::rank() * N);
    running.set(row_start + N - 1, in_tile.inclusive.open);
    if let Some(Runs { open, .. }) = in_tile.before
        && (1..N as u32).contains(&heads.trailing_zeros())
    {
        let end = row_start + heads.trailing_zeros() as usize - 1;
        running.set(end, O::combine(open, running.get(end)));
    }
    let picks = Picks::<THREADS, N>::new();
    // SAFETY: each of the tile's places gets one entry at most.
    unsafe { picks.list(in_tile.inclusive.heads - row.heads, heads & picks::first(len + 1)) };
    let earlier = published.look_back(Runs::join::<O>);

    let slots = Slots::new(earlier, found, THREADS * N - tile.of(keys).len(), count);
    // SAFETY: the heads are listed in order, up to the first one past the input.
    unsafe {
        picks.copy(0, key_rows, slots.started(unique));
        block::team().gather(slots.enclosed(totals), running, |run| picks.get(run + 1) - 1);
        slots.end_earlier_run(totals, |open| match picks.get(0) {
            0 => open,
            head => O::combine(open, running.get(head - 1)),
        });
    }
}

macro_rules! kernels {
    ($($module:ident: $value:ty),*) => {$(
        mod $module {
            use super::*;

            reduce_by_key_kernel!(sum_by_u32: u32, $value, Sum);
            reduce_by_key_kernel!(min_by_u32: u32, $value, Min);
            reduce_by_key_kernel!(max_by_u32: u32, $value, Max);
            reduce_by_key_kernel!(sum_by_u64: u64, $value, Sum);
            reduce_by_key_kernel!(min_by_u64: u64, $value, Min);
            reduce_by_key_kernel!(max_by_u64: u64, $value, Max);
        }
    )*};
}
kernels!(of_u32: u32, of_i32: i32, of_u64: u64, of_i64: i64, of_f32: f32, of_f64: f64);
