//! How blocks share out a product: Stream-K (Osama et al., 2023), on the last wave of tiles.

use core::ops::Range;

use warpkit_device::prelude::*;

use super::Product;

/// The tiles of `C`, row after row. The first ones stay whole, and have a block each. The rest are
/// cut: their steps along `k` are laid end to end, and the remaining blocks take equal shares of that
/// line. A block writes a part for each cut tile that it meets, and [`add_parts`] adds those up.
///
/// [`add_parts`]: super::dot::add_parts
#[plain]
#[derive(Debug)]
pub struct Tiles {
    /// The rows of a tile.
    pub height: u32,
    /// Its columns are 2 to the power of this.
    pub width_bits: u32,
    /// The tiles in a row of them.
    pub across: u32,
    /// How many stay whole.
    pub whole: u32,
    /// How many are cut.
    pub cut: u32,
    /// The steps of a tile, at least one. They may go past the end of `k`.
    pub steps: u32,
    /// The steps in a share, at least one.
    pub share: u32,
}

impl Tiles {
    /// How many shares the cut tiles make.
    pub fn shares(self) -> usize {
        (self.cut * self.steps).div_ceil(self.share) as usize
    }

    /// The numbers of the parts of cut tile number `index`. Each is that plus the share's number.
    #[inline]
    pub fn parts(self, index: u32) -> Range<usize> {
        let (start, end) = (index * self.steps, (index + 1) * self.steps);
        (index + start / self.share) as usize..(index + end.div_ceil(self.share)) as usize
    }

    /// The items from one part to the next. A part's rows lie a tile's width apart.
    #[inline]
    pub fn room(self, product: Product) -> usize {
        let [rows, columns] = self.extent([0, 0], product);
        ((rows - 1).unbounded_shl(self.width_bits) + columns) as usize
    }

    /// The row and column of `C` at which a tile starts.
    #[inline]
    pub(super) fn corner(self, tile: u32, Product { m, n, .. }: Product) -> [usize; 2] {
        let top = (tile / self.across) as usize * self.height as usize;
        let left = ((tile % self.across) as usize) << self.width_bits;
        assert!(top < m && left < n, "the tiles do not fit the product");
        [top, left]
    }

    /// The rows and columns that the edges of `C` leave to the tile at this corner.
    #[inline]
    pub(super) fn extent(self, [top, left]: [usize; 2], Product { m, n, .. }: Product) -> [u32; 2] {
        [(m - top).min(self.height as usize) as u32, (n - left).min(1 << self.width_bits) as u32]
    }

    /// Calls `work` with each tile that this block meets, its steps there, and the part that it writes
    /// if the tile is cut.
    #[inline(always)]
    pub(super) fn for_mine(self, work: impl Fn(u32, Range<u32>, Option<usize>)) {
        let block = thread::block_idx_x() as u32;
        let (mut tile, mut first, mut left) = (block, 0, self.steps);
        let rank = block.checked_sub(self.whole);
        if let Some(start) = rank.map(|rank| rank * self.share) {
            (tile, first) = (self.whole + start / self.steps, start % self.steps);
            left = self.share.min(self.cut * self.steps - start);
        }
        loop {
            let count = left.min(self.steps - first);
            work(tile, first..first + count, rank.map(|rank| (rank + tile - self.whole) as usize));
            if count == left {
                return;
            }
            (tile, first, left) = (tile + 1, 0, left - count);
            // The next tile reuses shared memory.
            thread::sync_threads();
        }
    }
}
