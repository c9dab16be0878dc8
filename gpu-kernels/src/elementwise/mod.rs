//! `output[i] = map(input[i])`, for one input or two.

mod builtin;
pub mod indexed;
pub mod sweep;

use core::array::from_fn;

pub use builtin::*;
use warpkit_device::{abi::Kernel, prelude::*, view::access_width};

use crate::{
    inputs::{Inputs, Item, skew},
    ops::Map,
    tuning::{self, Streaming},
};

/// A [`Map`] with a kernel for items `I`.
#[diagnostic::on_unimplemented(
    message = "no kernel maps `{I}` with `{Self}`",
    note = "add this line to your kernel crate: gpu_kernels::map_kernel!(my_map: {I}, {Self});"
)]
pub trait MapKernel<I: Item>: Map<I, Output: Pod> {
    /// The kernel's tile.
    const SHAPE: Streaming = tuning::elementwise::<I::First, I::Second, Self::Output>();
    /// Takes the two inputs, the output and the map.
    type Kernel: Kernel<Params = (In<I::First>, In<I::Second>, Out<Self::Output>, Self)>;
}

/// Makes the kernel for `Stream::map`, or with a [`Pair`](crate::inputs::Pair) of items for
/// `Stream::zip_map`: `map_kernel!(name: Item, Map)`.
///
/// ```
/// use gpu_kernels::ops::Map;
///
/// #[warpkit_device::plain]
/// pub struct Relu;
///
/// impl Map<f32> for Relu {
///     type Output = f32;
///     fn map(self, item: f32, _: usize) -> f32 {
///         item.max(0.0)
///     }
/// }
///
/// gpu_kernels::map_kernel!(relu: f32, Relu);
/// ```
#[macro_export]
macro_rules! map_kernel {
    ($name:ident: $item:ty, $map:ty) => {
        const _: () = {
            use ::warpkit_device::{In, Out, kernel};
            use $crate::{elementwise::MapKernel, inputs::Inputs};

            const SHAPE: $crate::tuning::Streaming = <$map as MapKernel<$item>>::SHAPE;

            #[doc = "An elementwise map."]
            #[kernel(block = SHAPE.threads)]
            pub fn $name(
                first: In<<$item as $crate::inputs::Item>::First>,
                second: In<<$item as $crate::inputs::Item>::Second>,
                output: Out<<$map as $crate::ops::Map<$item>>::Output>,
                map: $map,
            ) {
                $crate::elementwise::map_tile::<$item, $map, { SHAPE.run }, { SHAPE.runs }>(
                    Inputs(first, second),
                    output,
                    map,
                );
            }

            impl MapKernel<$item> for $map {
                type Kernel = $name;
            }
        };
    };
}

/// Tiles are aligned to the output, because partial writes to a sector cost more than reads do.
#[inline]
pub const fn output_skew<T>(address: usize) -> usize {
    skew::<T>(address, 32 * tuning::vector_items::<T>())
}

/// Maps this block's tile. The output may be one of the inputs.
#[inline]
pub fn map_tile<I: Item, M: Map<I, Output: Pod>, const V: usize, const K: usize>(
    inputs: Inputs<I>,
    output: Out<M::Output>,
    map: M,
) {
    let (t, threads) = (thread::thread_idx_x(), thread::block_dim_x());
    let (len, tile) = (inputs.count().min(output.len()), threads * V * K);
    let end = ((thread::block_idx_x() + 1) * tile)
        .saturating_sub(output_skew::<M::Output>(output.address()));
    let start = end.saturating_sub(tile);
    let first_address = output.address() + start * size_of::<M::Output>();

    if tile <= end && end <= len && first_address.is_multiple_of(access_width::<M::Output, V>()) {
        // SAFETY: the whole tile is in bounds.
        let runs = unsafe { inputs.runs::<V, K>(|k| start + t * V + k * threads * V, false) };
        for (k, run) in runs.into_iter().enumerate() {
            let first = start + t * V + k * threads * V;
            let mapped: [_; V] = from_fn(|v| map.map(run[v], first + v));
            // SAFETY: the tile is in bounds and aligned, and runs are whole accesses apart.
            unsafe { output.store_array(first, mapped) };
        }
    } else {
        // Loads go first here too, or the last block would wait for memory once for each item.
        let place = |item: usize| start + t + item * threads;
        // SAFETY: the index is under both lengths.
        let load = |index| (index < end.min(len)).then(|| unsafe { inputs.get(index) });
        let items: [[_; V]; K] = from_fn(|k| from_fn(|v| load(place(k * V + v))));
        for own in 0..K * V {
            if let Some(item) = items[own / V][own % V] {
                // SAFETY: only indices under both lengths have an item.
                unsafe { output.set_unchecked(place(own), map.map(item, place(own))) };
            }
        }
    }
}
