//! The shape of a launch.

use warpkit_device::abi::{KernelInfo, MAX_BLOCK, MAX_BLOCK_THREADS};

use crate::{Error, Properties, Result};

const MAX_GRID: [usize; 3] = [i32::MAX as usize, 65_535, 65_535];

/// A size in one, two or three dimensions, made from `x`, `(x, y)` or `(x, y, z)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims([usize; 3]);

impl From<usize> for Dims {
    fn from(x: usize) -> Self {
        Self([x, 1, 1])
    }
}

impl From<(usize, usize)> for Dims {
    fn from((x, y): (usize, usize)) -> Self {
        Self([x, y, 1])
    }
}

impl From<(usize, usize, usize)> for Dims {
    fn from(sides: (usize, usize, usize)) -> Self {
        Self(sides.into())
    }
}

/// How many blocks a launch has, of how many threads, with how much launch-sized shared memory.
///
/// Unless [`block`](Self::block) says otherwise, a block is the one that the kernel declares, or
/// else 256 threads: 256, 32×8 or 8×8×4, by the grid's dimensions. An empty grid runs nothing.
///
/// ```
/// use warpkit::Grid;
///
/// let thread_per_item = Grid::covering(10_000);
/// let thread_per_pixel = Grid::covering((1920, 1080)).block((16, 16));
/// let as_in_cuda = Grid::blocks(40).block(256).shared_bytes(1024); // <<<40, 256, 1024>>>
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    extent: Dims,
    /// Whether `extent` counts threads rather than blocks.
    in_threads: bool,
    block: Option<Dims>,
    shared_bytes: usize,
}

/// A [`Grid`] within every limit.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
}

impl Grid {
    /// Exactly this many blocks.
    pub fn blocks(blocks: impl Into<Dims>) -> Self {
        Self { extent: blocks.into(), in_threads: false, block: None, shared_bytes: 0 }
    }

    /// The fewest blocks that have at least this many threads along each axis.
    pub fn covering(threads: impl Into<Dims>) -> Self {
        Self { in_threads: true, ..Self::blocks(threads) }
    }

    /// The threads in a block.
    pub fn block(self, threads: impl Into<Dims>) -> Self {
        Self { block: Some(threads.into()), ..self }
    }

    /// The bytes that `shared::dynamic` gives each block, up to the device's `max_shared_bytes`.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Inlined, it checks what is constant when the program is compiled.
    #[inline(always)]
    pub(crate) fn resolve(self, kernel: &KernelInfo, device: &Properties) -> Result<Shape> {
        let Self { extent: Dims(extent), in_threads, shared_bytes, .. } = self;
        let refuse = |problem| Err(Error::LaunchShape { kernel: kernel.path, problem });
        let block = self.block.map(|Dims(sides)| sides).or(kernel.block).unwrap_or(match extent {
            [_, 1, 1] => [256, 1, 1],
            [_, _, 1] => [32, 8, 1],
            _ => [8, 8, 4],
        });
        let threads = block.into_iter().fold(1, usize::saturating_mul);
        if !(1..=MAX_BLOCK_THREADS).contains(&threads) {
            return refuse(format!("a block has 1 to {MAX_BLOCK_THREADS} threads, not {threads}"));
        }
        if let Some(declared) = kernel.block.filter(|&declared| declared != block) {
            return refuse(format!("it declares a block of {declared:?}, not {block:?}"));
        }
        let grid = std::array::from_fn(|axis| {
            if in_threads { extent[axis].div_ceil(block[axis]) } else { extent[axis] }
        });
        for (what, sides, limits) in [("block", block, MAX_BLOCK), ("grid", grid, MAX_GRID)] {
            if let Some(axis) = (0..3).find(|&axis| sides[axis] > limits[axis]) {
                let (name, side, limit) = (["x", "y", "z"][axis], sides[axis], limits[axis]);
                return refuse(format!("a {what}'s {name} is at most {limit}, not {side}"));
            }
        }
        let limit = device.max_shared_bytes;
        if shared_bytes > limit {
            return refuse(format!(
                "a block has at most {limit} bytes of shared memory, not {shared_bytes}"
            ));
        }
        Ok(Shape {
            grid: grid.map(|side| side as u32),
            block: block.map(|side| side as u32),
            shared_bytes,
        })
    }
}
