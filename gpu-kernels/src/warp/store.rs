use core::array;

use warpkit_device::{Out, Pod, Shared, view::access_width, warp::*};

use super::rows::{fills_rows, get_whole, is_wide, own_rows, set_whole, with_width};
use crate::inputs::skew;

/// Writes lane `l`'s items from `l * N` on, leaving out any past the end: the reverse of
/// [`load`](super::load).
#[inline]
pub fn store<T: Pod, const N: usize>(output: Out<T>, items: [T; N], rows: Shared<[T; N]>) {
    set_whole(own_rows(rows), lane_id(), items);
    store_rows(output, rows);
}

/// [`store`] of the items that are in `rows` already.
#[inline]
pub(crate) fn store_rows<T: Pod, const N: usize>(output: Out<T>, rows: Shared<[T; N]>) {
    let (output, rows) = (output.window(0, SIZE * N), own_rows(rows));
    sync_warp(ALL);
    if fills_rows::<T, _, N>(output) {
        with_width!(W = access_width::<T, N>() => copy::<W>(rows.cast(), output.cast()));
    } else {
        // SAFETY: the output is no longer than the rows.
        unsafe { Team { rank: lane_id(), size: SIZE }.gather(output, rows.cast(), |index| index) };
    }
    // The next call overwrites the rows.
    sync_warp(ALL);
}

/// Writes lane `l`'s items at `l`, `l + 32` and so on, leaving out any past the end.
#[inline]
pub fn store_striped<T: Pod, const N: usize>(output: Out<T>, items: [T; N]) {
    Team { rank: lane_id(), size: SIZE }.store_striped(output, items);
}

#[inline]
fn copy<const W: usize>(from: Shared<[u8; W]>, into: Out<[u8; W]>) {
    for k in 0..from.len() / SIZE {
        let index = k * SIZE + lane_id();
        // SAFETY: the caller saw that the output is as long as the rows, and aligned.
        unsafe { into.store_array(index, [get_whole(from, index)]) };
    }
}

/// A warp or a block that writes an array together.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    pub rank: usize,
    pub size: usize,
}

impl Team {
    #[inline]
    pub fn store_striped<T: Pod, const N: usize>(self, output: Out<T>, items: [T; N]) {
        for (k, &item) in items.iter().enumerate() {
            let index = k * self.size + self.rank;
            if index < output.len() {
                output.set(index, item);
            }
        }
    }

    /// `output[i] = items[source(i)]`.
    ///
    /// # Safety
    ///
    /// `source` of each of the output's indices is within `items`.
    #[inline]
    pub unsafe fn gather<T: Pod>(
        self,
        output: Out<T>,
        items: Shared<T>,
        source: impl Fn(usize) -> usize,
    ) {
        macro_rules! in_pieces {
            ($width:expr) => {
                with_width!(W = $width => self.fill_wide(output.cast::<[u8; W]>(), |index| {
                    let each = (size_of::<T>() / W) as u32;
                    let (item, piece) = match each {
                        1 => (index, 0),
                        _ => ((index as u32 / each) as usize, (index as u32 % each) as usize),
                    };
                    items.cast().load_array::<1>(source(item) * each as usize + piece)[0]
                }))
            };
        }
        // SAFETY: the caller keeps the reads in bounds, and either way the pieces are aligned.
        unsafe {
            if const { access_width::<T, 1>() > align_of::<T>() }
                && is_wide(output)
                && is_wide(items)
            {
                in_pieces!(access_width::<T, 1>());
            } else {
                in_pieces!(align_of::<T>());
            }
        }
    }

    /// `output[i] = item(i)`, for an output no longer than a tile. Each warp writes whole lines,
    /// wherever the output starts.
    #[inline]
    pub fn fill(self, output: Out<usize>, item: impl Fn(usize) -> usize) {
        // SAFETY: a `usize` is aligned to its size.
        unsafe { self.fill_wide(output, item) }
    }

    /// # Safety
    ///
    /// The output [`is_wide`].
    #[inline]
    unsafe fn fill_wide<T: Pod>(self, output: Out<T>, item: impl Fn(usize) -> T) {
        /// Items that a thread fetches before it writes the first.
        const BATCH: usize = 4;
        let (len, size) = (output.len() as u32, self.size as u32);
        let (rank, skew) = (self.rank as u32, skew::<T>(output.address(), SIZE) as u32);
        let mut next = if rank < skew { rank + size - skew } else { rank - skew };
        while next + (BATCH as u32 - 1) * size < len {
            let index = |k: usize| next as usize + k * self.size;
            let items: [T; BATCH] = array::from_fn(|k| item(index(k)));
            for (k, &item) in items.iter().enumerate() {
                // SAFETY: the last index was checked, and the caller vouches for the alignment.
                unsafe { output.store_array(index(k), [item]) };
            }
            next += BATCH as u32 * size;
        }
        // A loop with no constant count would be unrolled into many branches.
        for k in 0..BATCH as u32 - 1 {
            let index = next + k * size;
            if index < len {
                // SAFETY: the index was checked, and the caller vouches for the alignment.
                unsafe { output.store_array(index as usize, [item(index as usize)]) };
            }
        }
    }
}
