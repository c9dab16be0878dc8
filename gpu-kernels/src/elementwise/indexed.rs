//! Gather and scatter. An item of any type moves as a row of equal words.

use warpkit_device::{abi::Kernel, prelude::*};

use super::sweep::{self, Sweep};
use crate::{
    complaint::Complaint,
    tuning::{self, INDEXED},
};

/// The source, the indices, the destination, the words in an item, whether to scatter, and where
/// to complain.
pub type Params<Word, I> = (In<Word>, In<I>, Out<Word>, usize, bool, Out<u32>);

/// The type of a gather's or a scatter's indices: `u32` or `u64`.
pub trait Index: Moves<u8> + Moves<u32> + Moves<u64> {}

/// Indices with the kernels that move items as words of this type.
pub trait Moves<Word: Pod>: Pod + Into<u64> {
    /// Moves items of any number of words.
    type Tiles: Kernel<Params = Params<Word, Self>>;
    /// Gathers single words from a large array.
    type Sweeps: Kernel<Params = sweep::Params<Word, Self>>;
}

/// Moves this block's words between the `dense` order of the indices and the places that they name.
#[inline]
fn move_tile<Word: Pod, I: Moves<Word>>(
    (from, indices, to, words, scatter, complaints): Params<Word, I>,
) {
    let (dense_len, sparse_len) =
        if scatter { (from.len(), to.len()) } else { (to.len(), from.len()) };
    let first = thread::block_idx_x() * INDEXED.tile() + thread::thread_idx_x();
    let dense: [usize; INDEXED.runs] = core::array::from_fn(|k| first + k * INDEXED.threads);

    // Each step starts all of its loads before the next step needs any.
    let places =
        dense.map(|dense| if words <= 1 { (dense, 0) } else { (dense / words, dense % words) });
    let named = places.map(|(item, _)| indices.get_or(item, I::zeroed()).into() as usize);
    let sparse: [usize; INDEXED.runs] =
        core::array::from_fn(|k| named[k].saturating_mul(words).saturating_add(places[k].1));
    let (sources, targets) = if scatter { (dense, sparse) } else { (sparse, dense) };
    let moved = sources.map(|source| from.get_or(source, Word::zeroed()));
    for k in 0..INDEXED.runs {
        if dense[k] < dense_len && sparse[k] < sparse_len {
            // SAFETY: the target is the dense or the sparse place, and both are in bounds.
            unsafe { to.set_unchecked(targets[k], moved[k]) };
        } else if dense[k] < dense_len {
            Complaint::Index.file(complaints);
        }
    }
}

macro_rules! kernels {
    ($($module:ident: $word:ty, $index:ty;)*) => {$(
        mod $module {
            use super::*;

            impl Moves<$word> for $index {
                type Tiles = tiles;
                type Sweeps = sweeps;
            }

            #[doc = "A gather or a scatter."]
            #[kernel(block = INDEXED.threads)]
            pub fn tiles(from: In<$word>, indices: In<$index>, to: Out<$word>, words: usize, scatter: bool, complaints: Out<u32>) {
                move_tile((from, indices, to, words, scatter, complaints));
            }

            #[doc = "A gather from a large array."]
            #[kernel(block = tuning::SWEEP_SHAPE.threads, min_blocks = tuning::sweep_blocks::<$word, $index>())]
            pub fn sweeps(from: In<$word>, indices: In<$index>, to: Out<$word>, sweep: Sweep, visited: Out<u32>, complaints: Out<u32>) {
                sweep::gather_tile((from, indices, to, sweep, visited, complaints));
            }
        }
    )*};
}
kernels! {
    bytes_by_u32: u8, u32;
    bytes_by_u64: u8, u64;
    words_by_u32: u32, u32;
    words_by_u64: u32, u64;
    long_words_by_u32: u64, u32;
    long_words_by_u64: u64, u64;
}
impl Index for u32 {}
impl Index for u64 {}
