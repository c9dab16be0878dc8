//! Matrices in global memory, read and written a few items of a row at a time.

use warpkit_device::{
    prelude::*,
    view::{Space, View},
};

/// Whether `items` has room for a matrix of this shape.
#[inline]
pub fn holds<S: Space>(items: View<f32, S>, rows: usize, columns: usize) -> bool {
    rows.checked_mul(columns).is_some_and(|len| len <= items.len())
}

/// How a team of neighbouring lanes divides a piece of a row, so that each of its accesses covers
/// neighbouring bytes. A lane's items are its run.
#[derive(Clone, Copy)]
pub struct Runs {
    /// The lanes in a team.
    pub team: usize,
    /// How far apart the items of a run lie.
    pub gap: usize,
    /// Whether a run is one aligned, 16-byte access.
    aligned: bool,
}

impl Runs {
    /// Aligned runs are four neighbours. In others, the lanes of the team take turns.
    pub const fn new(team: usize, aligned: bool) -> Self {
        Self { team, gap: if aligned { 1 } else { team }, aligned }
    }

    /// Where the run of the team's lane number `lane` starts.
    #[inline]
    pub fn start(self, lane: usize) -> usize {
        if self.aligned { 4 * lane } else { lane }
    }

    /// Reads those items of the run at the start of `items` that are among its first `left`.
    ///
    /// # Safety
    ///
    /// Those `left` items are in bounds. In aligned runs, they are whole, aligned quads.
    #[inline(always)]
    pub unsafe fn read<const W: usize, S: Space>(
        self,
        (items, left): (View<f32, S>, i32),
        run: &mut [f32; W],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.aligned {
                for j in 0..W {
                    if ((j * self.gap) as i32) < left {
                        run[j] = items.get_unchecked(j * self.gap);
                    }
                }
            } else if left > 0 {
                *run = items.load_array(0);
            }
        }
    }

    /// Writes the items that [`read`](Self::read) would read.
    ///
    /// # Safety
    ///
    /// As for `read`.
    #[inline(always)]
    pub unsafe fn write(self, (items, left): (Out<f32>, i32), run: [f32; 4]) {
        // SAFETY: the caller's promise.
        unsafe {
            if !self.aligned {
                for j in 0..4 {
                    if ((j * self.gap) as i32) < left {
                        items.set_unchecked(j * self.gap, run[j]);
                    }
                }
            } else if left > 0 {
                items.store_array(0, run);
            }
        }
    }
}
