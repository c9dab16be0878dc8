//! Keeps memory busy while blocks wait for one another, by fetching tiles into the L2 cache.

use warpkit_device::{In, Pod, thread};

use super::Tile;
use crate::{
    block,
    tuning::{PREFETCH_FIRST_BYTES, PREFETCH_LINE_BYTES},
};

/// One input or two, in tiles of `items`.
#[derive(Clone, Copy)]
pub struct Prefetch<A, B = ()> {
    first: In<A>,
    second: Option<In<B>>,
    items: usize,
}

impl<A: Pod, B: Pod> Prefetch<A, B> {
    /// Fetches the first tiles while their blocks wait for tickets. Blocks start roughly in order,
    /// so each fetches the tile of its own number. A wrong guess costs only time.
    #[inline]
    pub fn start(first: In<A>, second: Option<In<B>>, items: usize) -> Self {
        let prefetch = Self { first, second, items };
        if thread::block_idx_x() < prefetch.tiles_in(PREFETCH_FIRST_BYTES) {
            prefetch.fetch(thread::block_idx_x());
        }
        prefetch
    }

    /// Fetches the tile that is so many `bytes` further on. For a block that is about to look back.
    #[inline]
    pub fn ahead_of(self, tile: Tile, bytes: usize) {
        self.fetch(tile.index() + self.tiles_in(bytes));
    }

    #[inline]
    fn tiles_in(self, bytes: usize) -> usize {
        bytes / (self.items * (size_of::<A>() + size_of::<B>()))
    }

    #[inline]
    fn fetch(self, tile: usize) {
        fetch_lines(self.first, tile, self.items);
        if let Some(second) = self.second {
            fetch_lines(second, tile, self.items);
        }
    }
}

/// The last warps do most of it, because the first ones look back.
#[inline]
fn fetch_lines<T: Pod>(array: In<T>, tile: usize, items: usize) {
    let (threads, tile_bytes) = (block::threads(), items * size_of::<T>());
    for round in 0..tile_bytes.div_ceil(threads * PREFETCH_LINE_BYTES) {
        let offset = ((round + 1) * threads - 1 - thread::rank()) * PREFETCH_LINE_BYTES;
        if offset < tile_bytes {
            array.cast::<u8>().prefetch(tile * tile_bytes + offset);
        }
    }
}
