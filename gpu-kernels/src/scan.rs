//! Inclusive and exclusive scans in one pass.

use core::array;

use warpkit_device::{abi::Kernel, prelude::*};

use crate::{
    block,
    lookback::{Prefetch, Tile},
    ops::{Max, Min, Operator, Sum, join},
    tuning::{self, Rows},
    warp::rows::{get_whole, set_whole},
};

/// The input, the output, whether the scan is exclusive, what it starts from if so, and the states.
pub type Params<T> = (In<T>, Out<T>, bool, T, Out<u64>);

/// An [`Operator`] with a kernel that scans items `T`.
#[diagnostic::on_unimplemented(
    message = "no kernel scans `{T}` with `{Self}`",
    note = "add this line to your kernel crate: gpu_kernels::scan_kernel!(my_scan: {T}, {Self});"
)]
pub trait ScanKernel<T: Pod> {
    /// The kernel's tile.
    const SHAPE: Rows = tuning::scan::<T>();
    /// The kernel.
    type Kernel: Kernel<Params = Params<T>>;
}

/// Makes the kernel for `Stream::inclusive_scan` and `Stream::exclusive_scan`:
/// `scan_kernel!(name: Item, Operator)`.
///
/// ```
/// /// Fills gaps: the latest item that is not NaN.
/// pub struct Latest;
///
/// impl gpu_kernels::ops::Operator<f32> for Latest {
///     fn combine(left: f32, right: f32) -> f32 {
///         if right.is_nan() { left } else { right }
///     }
/// }
///
/// gpu_kernels::scan_kernel!(fill_gaps: f32, Latest);
/// ```
#[macro_export]
macro_rules! scan_kernel {
    ($name:ident: $item:ty, $operator:ty) => {
        const _: () = {
            use ::warpkit_device::{In, Out, kernel};
            use $crate::scan::ScanKernel;

            const SHAPE: $crate::tuning::Rows = <$operator as ScanKernel<$item>>::SHAPE;

            #[doc = "A scan."]
            #[kernel(block = SHAPE.threads, min_blocks = SHAPE.min_blocks)]
            pub fn $name(
                input: In<$item>,
                output: Out<$item>,
                exclusive: bool,
                initial: $item,
                states: Out<u64>,
            ) {
                $crate::scan::scan::<$item, $operator, { SHAPE.threads }, { SHAPE.row }>((
                    input, output, exclusive, initial, states,
                ));
            }

            impl ScanKernel<$item> for $operator {
                type Kernel = $name;
            }
        };
    };
}

/// The whole kernel. The output may be the input.
#[inline]
pub fn scan<T: Pod, O: Operator<T>, const THREADS: usize, const N: usize>(
    (input, output, exclusive, initial, states): Params<T>,
) {
    let prefetch = Prefetch::<T>::start(input, None, THREADS * N);
    let tile = Tile::take(states, THREADS * N);
    let rows = shared_array![[T; N]; THREADS];
    let items = block::start_load(input, tile.start()).finish(rows);
    let (input, len) = (tile.of(input), block::row_len::<N>(tile.of(input).len()));

    // The row's running totals wait in shared memory, which leaves the registers to the look-back.
    // Past the end of the input it repeats its total, so the operator sees nothing made up.
    let scan_row = |len: u32| {
        let mut items = items;
        for k in 1..N {
            let total = items[k - 1];
            items[k] = if (k as u32) < len { O::combine(total, items[k]) } else { total };
        }
        set_whole(rows, thread::rank(), items);
        items[N - 1]
    };
    // A full row, as nearly all are, is spared a test for each item.
    let total = if len == N as u32 { scan_row(N as u32) } else { scan_row(len) };
    let in_tile = block::scan_first(block::rows::<N>(input.len()), total, O::combine);
    let published = tile.publish(in_tile.total);
    prefetch.ahead_of(tile, tuning::PREFETCH_AHEAD_BYTES);
    let earlier = join::<T, O>(exclusive.then_some(initial), published.look_back(O::combine));

    // What came before is added last, so that a large float total does not swallow small items.
    if len > 0
        && let Some(before) = join::<T, O>(earlier, in_tile.before)
    {
        let totals = get_whole(rows, thread::rank()).map(|total| O::combine(before, total));
        if exclusive {
            let shifted = array::from_fn(|k| if k == 0 { before } else { totals[k - 1] });
            set_whole(rows, thread::rank(), shifted);
        } else {
            set_whole(rows, thread::rank(), totals);
        }
    }
    block::store_rows(tile.of(output), rows);
}

macro_rules! kernels {
    ($($module:ident: $number:ty),*) => {$(
        mod $module {
            use super::*;

            scan_kernel!(sum: $number, Sum);
            scan_kernel!(min: $number, Min);
            scan_kernel!(max: $number, Max);
        }
    )*};
}
kernels!(of_u32: u32, of_i32: i32, of_u64: u64, of_i64: i64, of_f32: f32, of_f64: f64);
