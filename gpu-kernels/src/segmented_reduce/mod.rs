//! Reduces each segment of an array, or each row of a matrix, in one launch.

mod builtin;
pub mod by_offsets;
mod path;
pub mod rows;
mod stretch;

pub use builtin::Bounded;
#[doc(hidden)]
pub use pastey::paste;
use warpkit_device::{Pod, abi::Kernel};

use crate::{
    ops::Map,
    tuning::{self, Segmented},
};

/// An [`Operator`](crate::ops::Operator) with kernels that reduce segments of items `T` mapped by `M`.
#[diagnostic::on_unimplemented(
    message = "no kernel reduces segments of `{T}` with `{Self}` after mapping them with `{M}`",
    note = "add this line to your kernel crate: gpu_kernels::segmented_reduce_kernel!(my_reduce: {T}, {M}, {Self});"
)]
pub trait SegmentedReduceKernel<T: Pod, M: Map<T, Output: Pod>> {
    /// The kernels' tiles.
    const SHAPE: Segmented = tuning::segmented_reduce::<T, M::Output>();
    /// Runs [`by_offsets::reduce_segments`].
    type ByOffsets: Kernel<Params = by_offsets::Params<T, M, M::Output>>;
    /// Runs [`rows::reduce_short_rows`].
    type ShortRows: Kernel<Params = rows::ShortParams<T, M, M::Output>>;
    /// Runs [`rows::reduce_long_rows`].
    type LongRows: Kernel<Params = rows::LongParams<T, M, M::Output>>;
}

/// Makes the kernels for `Stream::segmented_reduce` and `Stream::row_reduce`,
/// `segmented_reduce_kernel!(name: Item, Operator)`, or for `Stream::segmented_map_reduce` and
/// `Stream::row_map_reduce`, `segmented_reduce_kernel!(name: Item, Map, Operator)`.
///
/// ```
/// pub struct Last;
///
/// impl gpu_kernels::ops::Operator<u32> for Last {
///     fn combine(_: u32, right: u32) -> u32 {
///         right
///     }
/// }
///
/// gpu_kernels::segmented_reduce_kernel!(last_of_each: u32, Last);
/// ```
#[macro_export]
macro_rules! segmented_reduce_kernel {
    ($name:ident: $item:ty, $operator:ty) => {
        $crate::segmented_reduce_kernel!($name: $item, $crate::ops::Identity, $operator);
    };
    ($name:ident: $item:ty, $map:ty, $operator:ty) => {
        const _: () = {
            use ::warpkit_device::{In, Out, kernel, shared_array};
            use $crate::segmented_reduce::{SegmentedReduceKernel, by_offsets, rows};

            type __Total = <$map as $crate::ops::Map<$item>>::Output;
            const SHAPE: $crate::tuning::Segmented =
                <$operator as SegmentedReduceKernel<$item, $map>>::SHAPE;

            $crate::segmented_reduce::paste! {
                #[doc = "A reduction of each segment."]
                #[kernel(block = SHAPE.threads, min_blocks = SHAPE.min_blocks)]
                pub fn [<$name _by_offsets>](
                    input: In<$item>,
                    map: $map,
                    offsets: In<u32>,
                    wide: bool,
                    empty: __Total,
                    output: Out<__Total>,
                    carry_segments: Out<u64>,
                    carry_values: Out<__Total>,
                    finished: Out<u32>,
                    complaints: Out<u32>,
                ) {
                    let workspace = by_offsets::Workspace {
                        values: shared_array![__Total; by_offsets::workspace_values(SHAPE)],
                        words: shared_array![u64; SHAPE.threads],
                    };
                    by_offsets::reduce_segments::<_, _, $operator, { SHAPE.items }, { SHAPE.run }, { SHAPE.runs }>(
                        (input, map, offsets, wide, empty, output, carry_segments, carry_values, finished, complaints),
                        workspace,
                    );
                }

                #[doc = "A reduction of each short row."]
                #[kernel(block = SHAPE.row_threads)]
                pub fn [<$name _short_rows>](input: In<$item>, map: $map, tile: rows::Tile, output: Out<__Total>) {
                    let staged = shared_array![__Total; rows::padded((SHAPE.row_threads * SHAPE.items) as u32)];
                    rows::reduce_short_rows::<_, _, $operator, { SHAPE.items }>((input, map, tile, output), staged);
                }

                #[doc = "A reduction of each long row."]
                #[kernel(block = SHAPE.row_threads, min_blocks = 2 * SHAPE.min_blocks)]
                pub fn [<$name _long_rows>](
                    input: In<$item>,
                    map: $map,
                    spans: rows::Spans,
                    output: Out<__Total>,
                    partials: Out<__Total>,
                    finished: Out<u32>,
                ) {
                    rows::reduce_long_rows::<_, _, $operator, { SHAPE.items }, { SHAPE.run }, { SHAPE.runs }>(
                        (input, map, spans, output, partials, finished),
                    );
                }

                impl SegmentedReduceKernel<$item, $map> for $operator {
                    type ByOffsets = [<$name _by_offsets>];
                    type ShortRows = [<$name _short_rows>];
                    type LongRows = [<$name _long_rows>];
                }
            }
        };
    };
}
