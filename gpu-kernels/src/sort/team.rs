//! Blocks that scatter neighbouring tiles at about the same time.
//!
//! A tile's run for a bucket ends part way through a sector of memory. If one block wrote the next
//! run a whole tile later, the L2 cache would have evicted the sector, and reading it back takes
//! longer than all the rest. So a few blocks take turns with the tiles of their chunks, and share a
//! cursor for each digit.

use core::marker::PhantomData;

use warpkit_device::prelude::*;

use super::{
    TALLY_WORDS, Widths,
    lean::me,
    scatter::Cursors,
    work::{DIGITS, Task},
};

/// For pairs, a cursor's top byte counts the tiles that have had their turn.
const TURN_SHIFT: u32 = 24;
/// A team has fewer items than this.
pub const TEAM_ITEMS: usize = 1 << TURN_SHIFT;

/// The number of tiles taken, and a sector later the cursors. Empty for a block that works alone.
pub(super) struct Team<W>(Out<u32>, PhantomData<W>);

impl<W> Team<W> {
    #[inline]
    pub fn of(task: Task, tallies: Out<u32>) -> Self {
        let len = if task.cursors == 0 { 0 } else { TALLY_WORDS };
        Self(tallies.slice(task.cursors as usize * TALLY_WORDS..).slice(..len), PhantomData)
    }

    #[inline]
    fn cursor(&self, bucket: usize) -> atomic::Atomic<u32> {
        self.0.atomic(TALLY_WORDS - DIGITS + bucket)
    }

    /// Every thread calls this with the task of counting a chunk.
    #[inline]
    pub fn reset(task: Task, tallies: Out<u32>) {
        let (Self(words, _), t) = (Self::of(task, tallies), me());
        if task.chunk.index == task.leader && t < words.len() {
            words.set(t, 0);
        }
    }

    /// The block's next tile: `alone` if it has no team.
    #[inline]
    fn take_tile(&self, alone: u32) -> u32 {
        if self.0.is_empty() { alone } else { self.0.atomic(0).fetch_add(1, Ordering::Relaxed) }
    }
}

/// Keys alone take room in any order. Pairs wait for the tile before theirs.
impl<W: Widths> Cursors for Team<W> {
    #[inline]
    fn first_tile(&self) -> u32 {
        self.take_tile(0)
    }

    #[inline]
    fn tile_after(&self, tile: u32) -> u32 {
        self.take_tile(tile + 1)
    }

    #[inline]
    fn announce(&self, bucket: usize, run: u32, _: impl Fn() -> u32, last: u32) -> u32 {
        if W::PAIRS || self.0.is_empty() {
            last
        } else {
            self.cursor(bucket).fetch_add(run, Ordering::Relaxed)
        }
    }

    #[inline]
    fn look(&self, bucket: usize, last: u32) -> u32 {
        if self.0.is_empty() { last } else { self.cursor(bucket).load(Ordering::Relaxed) }
    }

    #[inline]
    fn settle(&self, bucket: usize, run: u32, tile: impl Fn() -> u32, mut seen: u32) -> u32 {
        if !W::PAIRS {
            return seen;
        }
        let tile = tile();
        if !self.0.is_empty() {
            // The tile before was taken by a block that is running.
            let cursor = self.cursor(bucket);
            while seen >> TURN_SHIFT != tile % 256 {
                seen = cursor.load(Ordering::Relaxed);
            }
            cursor.store(seen.wrapping_add(run + (1 << TURN_SHIFT)), Ordering::Relaxed);
        }
        seen % TEAM_ITEMS as u32
    }
}
