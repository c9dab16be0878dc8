//! Matrix multiply. The times are nanoseconds, fitted to an H100's over many shapes.

/// How a block divides its tile of the product.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    /// The rows and columns of threads, in powers of two.
    pub block: [usize; 2],
    /// The rows and columns of sums that a thread keeps, in multiples of 4.
    pub each: [usize; 2],
    /// The columns of threads that a warp covers. More store unaligned rows faster, but all 32 read
    /// shared memory at half the speed.
    pub across: usize,
    /// How far a step goes along `k`: 8, 16 or 32.
    pub depth: usize,
    /// The blocks that share a multiprocessor.
    pub resident: usize,
    /// How long a step keeps a multiprocessor busy.
    pub step: f64,
    /// The same for starting on a tile.
    pub setup: f64,
    /// The same for storing a sum, if rows are not aligned.
    pub store: f64,
}

impl Tiling {
    /// Threads in a block.
    pub const fn threads(self) -> usize {
        self.block[0] * self.block[1]
    }

    /// The rows and columns of a tile.
    pub const fn tile(self) -> [usize; 2] {
        [self.block[0] * self.each[0], self.block[1] * self.each[1]]
    }

    /// Where a step's line number `k` starts in shared memory. The padding spreads over all the banks
    /// what a warp writes down a column.
    pub const fn line_start(self, k: usize) -> usize {
        k * ((self.tile()[0] + self.tile()[1]) | 4) + k / 8 * (128 / self.depth)
    }

    /// The items of shared memory that a block uses: two steps' lines.
    pub const fn shared_len(self) -> usize {
        2 * self.line_start(self.depth)
    }
}

/// Three tiles for ordinary shapes, three for few rows, and four for few columns.
#[rustfmt::skip]
pub const TILINGS: [Tiling; 10] = [
    Tiling { block: [8, 16],  each: [8, 8],  across: 16, depth: 16, resident: 3, step: 511.0, setup: 304.0, store: 0.10 },
    Tiling { block: [16, 8],  each: [4, 8],  across: 8,  depth: 16, resident: 4, step: 280.0, setup: 209.0, store: 0.14 },
    Tiling { block: [8, 8],   each: [4, 4],  across: 8,  depth: 32, resident: 6, step: 236.0, setup: 123.0, store: 0.10 },
    Tiling { block: [4, 32],  each: [8, 4],  across: 32, depth: 16, resident: 4, step: 296.0, setup: 180.0, store: 0.06 },
    Tiling { block: [4, 32],  each: [4, 4],  across: 16, depth: 16, resident: 4, step: 165.0, setup: 242.0, store: 0.03 },
    Tiling { block: [1, 128], each: [4, 4],  across: 32, depth: 8,  resident: 4, step: 356.0, setup: 14.0, store: 0.01 },
    Tiling { block: [16, 8],  each: [8, 4],  across: 8,  depth: 16, resident: 4, step: 371.0, setup: 235.0, store: 0.09 },
    Tiling { block: [16, 8],  each: [8, 4],  across: 8,  depth: 32, resident: 3, step: 743.0, setup: 323.0, store: 0.10 },
    Tiling { block: [32, 4],  each: [4, 4],  across: 4,  depth: 32, resident: 4, step: 536.0, setup: 201.0, store: 0.20 },
    Tiling { block: [64, 2],  each: [4, 4],  across: 2,  depth: 8,  resident: 4, step: 322.0, setup: 3.0, store: 0.55 },
];
/// How much longer a step takes if rows are not aligned.
pub const UNALIGNED_STEP: f64 = 1.24;
/// How long storing a sum keeps a multiprocessor busy if they are.
pub const ALIGNED_STORE: f64 = 0.117;
/// Blocks whose shares run from tile to tile are at different places along `k`. So much more of what
/// they read misses the cache.
pub const STREAMING_MISSES: f64 = 0.11;
/// The time of a step in which a multiprocessor waits at a barrier.
pub const STEP_OVERHEAD: f64 = 167.0;
/// The time that a step takes at the least, waiting for global memory.
pub const STEP_LATENCY: f64 = 357.0;
/// The time that a tile takes at the least, apart from its steps.
pub const TILE_LATENCY: f64 = 1403.0;
/// The items that global memory moves in a nanosecond, for each multiprocessor.
pub const MEMORY_RATE: f64 = 6.11;
/// The time that the kernel which adds parts up takes at the least.
pub const ADDING_LATENCY: f64 = 3287.0;
/// The items of parts that it adds up in a nanosecond, for each multiprocessor.
pub const ADDING_RATE: f64 = 8.2;
/// A product that takes less time than this is over before the host could launch a second kernel.
pub const CUT_FROM: f64 = 6100.0;

/// Threads in a block of dot products.
pub const DOT_THREADS: usize = 256;
/// Such blocks that share a multiprocessor.
pub const DOT_RESIDENT: usize = 4;
/// The terms that each thread loads before it needs the first: twice as many if `B` is one column.
pub const DOT_IN_FLIGHT: usize = 8;
/// The same, for the parts that it adds up.
pub const PARTS_IN_FLIGHT: usize = 4;
/// The most columns at which a warp that walks down `B` still uses most of what it reads.
pub const DOT_COLUMNS: usize = 4;
/// How long those terms of a block keep a multiprocessor busy: up to that many columns, and past it.
pub const DOT_STEP: [f64; 2] = [103.0, 327.0];
/// The same for the rest of a block's work.
pub const DOT_SETUP: [f64; 2] = [18.0, 119.0];
