//! The k first items of each row, in order, with their indices.
//!
//! Every item stands for an [`Entry`], and one block can keep the least few of the entries that it
//! is offered. For a small k, [`pyramid`] tells one block where to look, and [`teams`] takes very short
//! rows several to a warp. For a large k, [`buckets`] divides the work among many blocks, and [`slices`]
//! does so in one launch for rows that are not long.

pub mod buckets;
mod entry;
pub mod pyramid;
mod ranking;
mod row;
mod shortlist;
pub mod slices;
mod stretch;
pub mod teams;

pub use entry::Entry;
use row::Row;
pub use shortlist::PADDING;
use shortlist::Shortlist;
use stretch::Stretch;
use warpkit_device::{abi::Kernel, prelude::*};

use self::{
    buckets::Buckets,
    pyramid::{Storey, Summit},
};
use crate::{
    key::{Bits, Coding},
    tuning::{top_k::*, vector_items},
};

/// The lengths of a row of the input and of the output. A block's x in the grid is its row.
#[plain]
#[derive(Debug)]
pub struct Rows {
    /// The items in a row of the input.
    pub columns: usize,
    /// The items in a row of the output: from 1 to `columns`.
    pub k: usize,
}

impl Rows {
    /// This block's row.
    #[inline]
    fn input<B: Bits>(self, input: In<B>) -> In<B> {
        input.window(thread::block_idx_x() * self.columns, self.columns)
    }

    /// Writes an entry to this block's row of the output, if its `rank` is there.
    #[inline]
    fn write<B: Bits>(
        self,
        rank: usize,
        entry: impl Entry,
        coding: Coding<B>,
        values: Out<B>,
        indices: Out<usize>,
    ) {
        if rank < self.k {
            let at = thread::block_idx_x() * self.k + rank;
            values.set(at, coding.decode(entry.key()));
            indices.set(at, entry.index());
        }
    }
}

/// The input, its coding and its shape; the values and the indices.
pub type Params<B> = (In<B>, Coding<B>, Rows, Out<B>, Out<usize>);

/// This thread's share of `0..len` when the blocks along the grid's y walk it together.
#[inline]
fn across_y(len: usize) -> impl Iterator<Item = usize> {
    let (t, threads) = (thread::thread_idx_x(), thread::block_dim_x());
    thread::strided(thread::block_idx_y() * threads + t, len, thread::grid_dim_y() * threads)
}

/// A key's bits, with the kernels that select among them by way of entries `E`.
pub trait Kernels<E: Entry>: Bits {
    /// [`pyramid::minima`].
    type Minima: Kernel<Params = pyramid::MinimaParams<Self>>;
    /// [`pyramid::descend`] by a warp.
    type WarpDescent: Kernel<Params = pyramid::DescendParams<Self>>;
    /// [`pyramid::descend`] by a small block.
    type SmallDescent: Kernel<Params = pyramid::DescendParams<Self>>;
    /// [`pyramid::descend`] by a large block.
    type LargeDescent: Kernel<Params = pyramid::DescendParams<Self>>;
    /// [`teams::pick`].
    type Pick: Kernel<Params = Params<Self>>;
    /// [`slices::slice`].
    type Slice: Kernel<Params = Params<Self>>;
    /// [`buckets::take_sample`].
    type Sample: Kernel<Params = buckets::SampleParams<Self>>;
    /// [`buckets::distribute`].
    type Distribute: Kernel<Params = buckets::DistributeParams<Self, E>>;
    /// [`buckets::finish`].
    type Finish: Kernel<Params = buckets::FinishParams<Self, E>>;
}

/// The bits of every [`Key`](crate::key::Key).
pub trait Selectable: Kernels<Self::Entry> + Kernels<u128> {
    /// The narrowest entry for rows with 32-bit indices.
    type Entry: Entry;
}

impl Selectable for u32 {
    type Entry = u64;
}

impl Selectable for u64 {
    type Entry = u128;
}

/// A kernel that hands its parameters to `$body` as a tuple. Its block has `$threads` threads, and
/// a multiprocessor has registers for `$resident`.
macro_rules! forward {
    ($name:ident($($parameter:ident: $type:ty),*) by $threads:expr, $resident:expr => $body:expr) => {
        /// See the function that it calls.
        #[kernel(block = $threads, min_blocks = ($resident) / $threads)]
        pub fn $name($($parameter: $type),*) {
            $body(($($parameter),*));
        }
    };
}

macro_rules! descents {
    ($($name:ident: $size:literal),*) => {$(
        forward!($name(
            input: In<B>, coding: Coding<B>, rows: Rows, summit: Summit, levels: In<B>,
            values: Out<B>, indices: Out<usize>
        ) by DESCENTS[$size].threads, 512 => pyramid::descend::<B, E, R, { 2 * R }>);
    )*};
}

macro_rules! kernels {
    ($($module:ident: $bits:ty, $entry:ty;)*) => {$(
        mod $module {
            use super::*;

            type B = $bits;
            type E = $entry;
            const R: usize = vector_items::<B>();

            forward!(minima(
                keys: In<B>, coding: Coding<B>, storey: Storey, first: Out<B>, second: Out<B>
            ) by MINIMA_THREADS, 512 => pyramid::minima::<B, R>);
            descents!(warp_descent: 0, small_descent: 1, large_descent: 2);
            forward!(pick(
                input: In<B>, coding: Coding<B>, rows: Rows, values: Out<B>, indices: Out<usize>
            ) by STREAM_THREADS, 1024 => teams::pick::<B, E>);
            forward!(slice(
                input: In<B>, coding: Coding<B>, rows: Rows, values: Out<B>, indices: Out<usize>
            ) by SORT_THREADS, SORT_THREADS => slices::slice::<B, E, R>);
            forward!(take_sample(
                input: In<B>, rows: Rows, plan: Buckets, items: Out<B>, counts: Out<u64>
            ) by STREAM_THREADS, 1024 => buckets::take_sample);
            forward!(distribute(
                input: In<B>, coding: Coding<B>, rows: Rows, plan: Buckets, top_values: In<B>,
                top_indices: In<usize>, counts: Out<u64>, entries: Out<E>
            ) by STREAM_THREADS, STREAM_BLOCKS * STREAM_THREADS => buckets::distribute::<B, E, R>);
            forward!(finish(
                input: In<B>, coding: Coding<B>, rows: Rows, plan: Buckets, top_values: In<B>,
                top_indices: In<usize>, counts: In<u64>, entries: In<E>, values: Out<B>,
                indices: Out<usize>
            ) by SORT_THREADS, 8192 / size_of::<E>() => buckets::finish::<B, E>);

            impl Kernels<E> for B {
                type Minima = minima;
                type WarpDescent = warp_descent;
                type SmallDescent = small_descent;
                type LargeDescent = large_descent;
                type Pick = pick;
                type Slice = slice;
                type Sample = take_sample;
                type Distribute = distribute;
                type Finish = finish;
            }
        }
    )*};
}

kernels! {
    of_32_bits: u32, u64;
    of_32_bits_in_long_rows: u32, u128;
    of_64_bits: u64, u128;
}
