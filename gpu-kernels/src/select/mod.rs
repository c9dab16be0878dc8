//! Selection, stable partition and the indices of matches, in one pass.

mod compare;
pub(crate) mod picks;

pub use compare::{Comparable, Compare};
use picks::Picks;
use warpkit_device::{abi::Kernel, prelude::*};

use crate::{
    block,
    lookback::{Prefetch, Tile},
    ops::Map,
    tuning::{self, Rows},
};

/// The items, their flags, the predicate, three outputs (the matches, the rest and the matches'
/// indices), the count and the states. An empty output is not wanted.
pub type Params<T, F, P> = (In<T>, In<F>, P, Out<T>, Out<T>, Out<usize>, Out<usize>, Out<u64>);

/// A predicate with a kernel that selects items `T`.
#[diagnostic::on_unimplemented(
    message = "no kernel selects `{T}` with `{Self}`",
    note = "add this line to your kernel crate: gpu_kernels::select_kernel!(my_select: {T}, {Self});"
)]
pub trait SelectKernel<T: Pod>: Map<T, Output = bool> {
    /// The kernel's tile.
    const SHAPE: Rows = tuning::select::<T, ()>();
    /// The kernel.
    type Kernel: Kernel<Params = Params<T, (), Self>>;
}

/// Makes the kernel for `Stream::select`, `Stream::partition` and `Stream::indices`:
/// `select_kernel!(name: Item, Predicate)`.
///
/// ```
/// #[warpkit_device::plain]
/// pub struct Within(pub f32);
///
/// impl gpu_kernels::ops::Map<[f32; 2]> for Within {
///     type Output = bool;
///     fn map(self, [x, y]: [f32; 2], _index: usize) -> bool {
///         x * x + y * y <= self.0 * self.0
///     }
/// }
///
/// gpu_kernels::select_kernel!(within: [f32; 2], Within);
/// ```
#[macro_export]
macro_rules! select_kernel {
    ($name:ident: $item:ty, $predicate:ty) => {
        const _: () = {
            use $crate::{ops::Map, select::SelectKernel};

            $crate::select_kernel!(
                @kernel $name: $item, (), $predicate, <$predicate as SelectKernel<$item>>::SHAPE,
                |predicate, item, (), index| Map::map(predicate, item, index)
            );

            impl SelectKernel<$item> for $predicate {
                type Kernel = $name;
            }
        };
    };
    (@kernel $name:ident: $item:ty, $flag:ty, $predicate:ty, $shape:expr, $matches:expr) => {
        #[doc = "A selection."]
        #[::warpkit_device::kernel(block = $shape.threads, min_blocks = $shape.min_blocks)]
        pub fn $name(
            input: ::warpkit_device::In<$item>,
            flags: ::warpkit_device::In<$flag>,
            predicate: $predicate,
            matches: ::warpkit_device::Out<$item>,
            rest: ::warpkit_device::Out<$item>,
            indices: ::warpkit_device::Out<usize>,
            count: ::warpkit_device::Out<usize>,
            states: ::warpkit_device::Out<u64>,
        ) {
            $crate::select::select::<$item, $flag, _, { $shape.threads }, { $shape.row }>(
                (input, flags, predicate, matches, rest, indices, count, states),
                $matches,
            );
        }
    };
}

/// The whole kernel. `is_match` gets the predicate, an item, its flag and its index.
#[inline]
pub fn select<T: Pod, F: Pod, P: Copy, const THREADS: usize, const N: usize>(
    (input, flags, predicate, matches, rest, indices, count, states): Params<T, F, P>,
    is_match: impl Fn(P, T, F, usize) -> bool,
) {
    let prefetch = Prefetch::start(input, Some(flags), THREADS * N);
    let tile = Tile::take(states, THREADS * N);
    let (rows, flag_rows) = (shared_array![[T; N]; THREADS], shared_array![[F; N]; THREADS]);
    let items = block::start_load(input, tile.start());
    let flags =
        (size_of::<F>() > 0).then(|| block::start_load(flags, tile.start()).finish(flag_rows));
    let (items, input) = (items.finish(rows), tile.of(input));
    let (row_start, len) = (thread::rank() * N, block::row_len::<N>(input.len()));
    let test = |k: usize, item, flag: Option<F>| {
        is_match(predicate, item, flag.unwrap_or(F::zeroed()), tile.start() + row_start + k)
    };
    let mask = if len as usize == N {
        picks::mask::<N>(|k| test(k, items[k], flags.map(|flags| flags[k])))
    } else {
        (0..len as usize).fold(0, |mask, k| {
            let flag = flags.map(|_| flag_rows.cast().get(row_start + k));
            mask | u32::from(test(k, rows.cast().get(row_start + k), flag)) << k
        })
    };

    let in_tile = block::scan(mask.count_ones(), |left, right| left + right);
    let (before, found) = (in_tile.inclusive - mask.count_ones(), in_tile.total);
    let published = tile.publish(found as usize);
    prefetch.ahead_of(tile, tuning::PREFETCH_AHEAD_BYTES);
    let picks = Picks::<THREADS, N>::new();
    // SAFETY: each of the tile's items gets one entry at most, the matches first.
    unsafe {
        picks.list(before, mask);
        if !rest.is_empty() {
            picks.list(found + row_start as u32 - before, !mask & picks::first(len));
        }
    }
    let (earlier, found) = (published.look_back(usize::wrapping_add).unwrap_or(0), found as usize);

    // SAFETY: no window is longer than its part of the list.
    unsafe {
        picks.copy(0, rows, matches.window(earlier, found));
        if !rest.is_empty() {
            picks.copy(found, rows, rest.window(tile.start() - earlier, input.len() - found));
        }
        if !indices.is_empty() {
            let index = |entry| tile.start() + picks.get(entry);
            block::team().fill(indices.window(earlier, found), index);
        }
    }
    if tile.is_last() && thread::rank() == 0 {
        count.set(0, earlier + found);
    }
}
