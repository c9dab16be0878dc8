//! Every number that was chosen by measuring, on an H100. Any other value is as right, only slower.

mod histogram;
pub mod matmul;
mod segmented;
mod single_pass;
mod sort;
pub mod top_k;
mod transpose;

pub use self::{histogram::*, segmented::*, single_pass::*, sort::*, transpose::*};

/// How many `T`s one 16-byte access moves; 1 for a type that does not divide it.
pub const fn vector_items<T>() -> usize {
    match size_of::<T>() {
        0 => 16,
        size if 16usize.is_multiple_of(size) => 16 / size,
        _ => 1,
    }
}

/// How a block walks its input: each thread keeps `runs` runs of `run` items in flight.
#[derive(Clone, Copy, Debug)]
pub struct Streaming {
    /// Threads in a block.
    pub threads: usize,
    /// Neighbouring items that one access moves.
    pub run: usize,
    /// Accesses to each array that a thread starts before it needs the first.
    pub runs: usize,
    /// Blocks that must fit a multiprocessor, or 0. Left to guess, `ptxas` saves registers by
    /// putting off loads.
    pub min_blocks: usize,
}

impl Streaming {
    /// The shape at which each thread has about `bytes` of `A` and `B` in flight.
    const fn new<A, B, Output>(threads: usize, bytes: usize) -> Self {
        // Each is a power of two, so the lowest bit is the smallest.
        let run = 1
            << (vector_items::<A>() | vector_items::<B>() | vector_items::<Output>())
                .trailing_zeros();
        let runs = match run * (size_of::<A>() + size_of::<B>()) {
            0 => 2,
            run_bytes => bytes.div_ceil(run_bytes),
        };
        Self { threads, run, runs, min_blocks: 0 }
    }

    /// The items that a block takes at a time.
    pub const fn tile(self) -> usize {
        self.threads * self.run * self.runs
    }
}

/// An elementwise map from `A` and `B` to `Output`.
pub const fn elementwise<A, B, Output>() -> Streaming {
    Streaming::new::<A, B, Output>(256, 12)
}

/// Threads in a block that copies or fills.
pub const BYTES_THREADS: usize = 256;
/// The stores that each of them makes in a fill.
pub const FILL_STORES: usize = 2;
/// The longest fill that the driver makes sooner than a kernel.
pub const DRIVER_FILL_BYTES: usize = 4096;

/// A gather or a scatter.
pub const INDEXED: Streaming = Streaming { threads: 256, run: 1, runs: 4, min_blocks: 0 };

/// A gather in sweeps.
pub const SWEEP_SHAPE: Streaming = Streaming { threads: 256, run: 1, runs: 32, min_blocks: 0 };
/// The rows of a block's places that show whether they share lines.
pub const SWEEP_SAMPLE_ROWS: usize = 8;
/// That sample names a line twice this often if the places lie in about 12 MiB.
pub const SWEEP_REPEATS: usize = 8;
/// How many parts of a sweep the L2 cache holds.
pub const SWEEP_PARTS_IN_L2: usize = 6;
/// How many parts a sweep has. An input of fewer stays in the cache, and each part costs a test of
/// every place.
pub const SWEEP_PARTS: core::ops::RangeInclusive<usize> = 5..=32;

/// How many blocks of a sweep must fit a multiprocessor.
pub const fn sweep_blocks<Word, Index>() -> usize {
    if size_of::<(Word, Index)>() <= 8 { 3 } else { 2 }
}

/// A reduction of `A` and `B` to a `Total`.
pub const fn reduce<A, B, Total>() -> Streaming {
    // Narrow items and wide totals take more registers than their bytes suggest.
    let (bytes, min_blocks) = match (size_of::<A>(), size_of::<Total>()) {
        (..=1, _) | (_, 17..) => (64, 2),
        (2..=3, _) => (64, 4),
        _ => (128, 4),
    };
    Streaming { min_blocks, ..Streaming::new::<A, B, ()>(256, bytes) }
}
