//! Map and reduce in one launch.
//!
//! Each warp folds its share of the input, each block leaves one partial result, and the block that
//! finishes last combines those in order. Which block that is does not change the bits.

mod builtin;
mod span;

pub use builtin::*;
pub(crate) use span::reduce_span;
use warpkit_device::{abi::Kernel, bytemuck::Zeroable, prelude::*};

use crate::{
    block,
    inputs::{Inputs, Item},
    ops::{Map, Operator, join},
    runs::Runs,
    tuning::{self, Streaming},
    warp,
};

/// The two inputs, the map, a partial result for each block, a counter that is zero before and
/// after, and the result.
pub type Params<I, M, Total> =
    (In<<I as Item>::First>, In<<I as Item>::Second>, M, Out<Total>, Out<u32>, Out<Total>);

/// An [`Operator`] with a kernel that reduces items `I` mapped by `M`.
#[diagnostic::on_unimplemented(
    message = "no kernel reduces `{I}` with `{Self}` after mapping it with `{M}`",
    note = "add this line to your kernel crate: gpu_kernels::reduce_kernel!(my_reduce: {I}, {M}, {Self});"
)]
pub trait ReduceKernel<I: Item, M: Map<I, Output: Pod>> {
    /// The kernel's tile.
    const SHAPE: Streaming = tuning::reduce::<I::First, I::Second, M::Output>();
    /// The kernel.
    type Kernel: Kernel<Params = Params<I, M, M::Output>>;
}

/// Makes the kernel for `Stream::reduce`, `reduce_kernel!(name: Item, Operator)`, or for
/// `Stream::map_reduce` and `Stream::zip_map_reduce`, `reduce_kernel!(name: Item, Map, Operator)`.
///
/// ```
/// pub struct Xor;
///
/// impl gpu_kernels::ops::Operator<u32> for Xor {
///     fn combine(left: u32, right: u32) -> u32 {
///         left ^ right
///     }
/// }
///
/// gpu_kernels::reduce_kernel!(parity: u32, Xor);
/// ```
#[macro_export]
macro_rules! reduce_kernel {
    ($name:ident: $item:ty, $operator:ty) => {
        $crate::reduce_kernel!($name: $item, $crate::ops::Identity, $operator);
    };
    ($name:ident: $item:ty, $map:ty, $operator:ty) => {
        const _: () = {
            use ::warpkit_device::{In, Out, kernel};
            use $crate::reduce::ReduceKernel;

            const SHAPE: $crate::tuning::Streaming = <$operator as ReduceKernel<$item, $map>>::SHAPE;

            #[doc = "A reduction."]
            #[kernel(block = SHAPE.threads, min_blocks = SHAPE.min_blocks)]
            pub fn $name(
                first: In<<$item as $crate::inputs::Item>::First>,
                second: In<<$item as $crate::inputs::Item>::Second>,
                map: $map,
                partials: Out<<$map as $crate::ops::Map<$item>>::Output>,
                finished: Out<u32>,
                result: Out<<$map as $crate::ops::Map<$item>>::Output>,
            ) {
                $crate::reduce::reduce::<
                    $item, $map, $operator, { SHAPE.run }, { SHAPE.runs }, { SHAPE.runs.div_ceil(2) },
                >((first, second, map, partials, finished, result));
            }

            impl ReduceKernel<$item, $map> for $operator {
                type Kernel = $name;
            }
        };
    };
}

/// The whole kernel. The grid has one block, or at most one for each tile after the first `V - 1`
/// items. No items reduce to zeros.
#[inline]
pub fn reduce<
    I: Item,
    M: Map<I, Output: Pod>,
    O: Operator<M::Output>,
    const V: usize,
    const K: usize,
    const RAGGED_K: usize,
>(
    (first, second, map, partials, finished, result): Params<I, M, M::Output>,
) {
    let (t, blocks) = (thread::thread_idx_x(), thread::grid_dim_x());
    let mut total = block_total::<I, M, O, V, K, RAGGED_K>(Inputs(first, second), map);

    if blocks > 1 {
        if t == 0 {
            partials.set(thread::block_idx_x(), total);
        }
        if !block::arrives_last(finished, 0, blocks) {
            return;
        }
        let each = (blocks as u32).div_ceil(thread::block_dim_x() as u32);
        let mine = partials.slice(..blocks).window(t * each as usize, each as usize);
        let mine = (0..mine.len()).map(|index| mine.get(index)).reduce(O::combine);
        total = block::reduce_first(
            (blocks as u32).div_ceil(each) as usize,
            mine.unwrap_or(total),
            O::combine,
        );
    }
    if t == 0 {
        result.set(0, total);
    }
}

/// The input is cut into chunks of `K` runs for each lane of a warp, aligned to the first array. A
/// ragged one takes more registers for each run, and has only `RAGGED_K` in flight.
#[inline]
fn block_total<
    I: Item,
    M: Map<I, Output: Pod>,
    O: Operator<M::Output>,
    const V: usize,
    const K: usize,
    const RAGGED_K: usize,
>(
    inputs: Inputs<I>,
    map: M,
) -> M::Output {
    let (len, chunk_len) = (inputs.count(), warp::SIZE * V * K);
    let head = Runs::<V>::head::<I::First>(inputs.0.address(), len);
    let (whole, chunks) = ((len - head) / chunk_len, (len - head).div_ceil(chunk_len));
    let block_warps = thread::block_dim_x() / warp::SIZE;
    let (first_warp, warps) =
        (thread::block_idx_x() * block_warps, thread::grid_dim_x() * block_warps);
    let (me, lane) = (first_warp + warp::warp_id(), warp::lane_id());

    // Interleaved chunks are kindest to memory, but an ordered operator needs them in a row.
    let mine = if O::COMMUTATIVE {
        thread::strided(me, chunks, warps)
    } else {
        let start = |warp: usize| warp * (chunks / warps.max(1)) + warp.min(chunks % warps.max(1));
        thread::strided(start(me), start(me + 1), 1)
    };
    // SAFETY: the head is in bounds.
    let item = (me == 0 && lane < head).then(|| map.map(unsafe { inputs.get(lane) }, lane));
    let mut total = if O::COMMUTATIVE || V == 1 {
        item
    } else {
        warp::reduce_present(warp::SIZE, item, O::combine)
    };
    let mut has_tail = false;
    for chunk in mine {
        if chunk == whole {
            has_tail = true;
            break;
        }
        let (first, step) = (head + chunk * chunk_len + lane * V, warp::SIZE * V);
        // SAFETY: the whole chunk is in bounds, and starts at a boundary.
        let runs = unsafe { inputs.runs::<V, K>(|k| first + k * step, true) };
        let folded: [_; K] = core::array::from_fn(|k| {
            let mapped = |v: usize| map.map(runs[k][v], first + (k * step + v));
            (1..V).map(mapped).fold(mapped(0), O::combine_in_order)
        });
        let part = if O::COMMUTATIVE {
            (0..K).map(|k| folded[k]).reduce(O::combine_in_order)
        } else {
            let part = warp::reduce_striped(folded, O::combine);
            (lane == 0).then_some(part)
        };
        total = join::<_, O>(total, part);
    }
    if has_tail {
        let start = head + whole * chunk_len;
        let part = reduce_span::<I, M, O, V, RAGGED_K>(
            inputs,
            map,
            start,
            (len - start) as u32,
            warp::SIZE,
        );
        total = join::<_, O>(total, (lane == 0).then_some(part));
    }
    let total = warp::reduce_present(warp::SIZE, total, O::combine).unwrap_or(Zeroable::zeroed());
    let busy_warps = chunks.max((head > 0).into());
    block::reduce_warps(busy_warps.saturating_sub(first_warp), total, O::combine)
}
