//! Moves a chunk's items to their buckets.

use warpkit_device::{
    bytemuck,
    prelude::*,
    view::{Global, OnChip},
};

use super::{
    Items, PARTITION_THREADS, Plan, Widths,
    count::Counters,
    items::Pairs,
    lane_order::LaneOrder,
    lean::{me, sum_before},
    share::Share,
    splitter::Splitter,
    work::{DIGITS, Task},
};

/// Where the keys go whose digit this thread looks after.
pub(super) struct Bucket {
    digit: usize,
    /// Where in the range the team's first key goes.
    first: usize,
    /// The lanes that share the bucket differ only in these bits.
    lanes: usize,
}

impl Bucket {
    /// That of this thread's digit in a pass, whose keys begin at `start`.
    #[inline]
    pub fn alone(start: u32) -> Self {
        Self { digit: me() / 2, first: start as usize, lanes: 1 }
    }

    /// That of a digit whose `total` keys begin at `start`, the `earlier` ones not the team's.
    ///
    /// Digits that will be in one job of at most `share` keys need not be kept apart, and together
    /// they leave in longer runs.
    #[inline]
    pub fn joined(
        digit: usize,
        start: usize,
        mut earlier: usize,
        total: usize,
        share: u32,
    ) -> Self {
        let mut sums = [total.min(share as usize + 1) as u32, earlier as u32];
        let mut lanes = 1;
        for step in 1..5 {
            let others = warp::shuffle_xor(warp::ALL, sums, 1 << step);
            sums = [sums[0] + others[0], sums[1].wrapping_add(others[1])];
            if sums[0] <= share {
                (earlier, lanes) = (sums[1] as usize, (2 << step) - 1);
            }
        }
        Self { digit, first: warp::shuffle(warp::ALL, start, me() & !lanes) + earlier, lanes }
    }
}

/// How the blocks that scatter the same items share out their tiles, and room in the buckets.
///
/// One thread draws the tiles. One for each bucket makes the other calls, in this order, and passes
/// each what the last returned. At first that is the end of the block's last run in the bucket.
pub(super) trait Cursors {
    fn first_tile(&self) -> u32;

    fn tile_after(&self, tile: u32) -> u32;

    /// Says that the tile has a `run` of items for the bucket.
    fn announce(&self, bucket: usize, run: u32, tile: impl Fn() -> u32, last: u32) -> u32;

    /// Looks at the cursor while the values load.
    #[inline]
    fn look(&self, _bucket: usize, last: u32) -> u32 {
        last
    }

    /// Returns how many items go before the run. In a pass, both of the bucket's threads call this.
    fn settle(&self, bucket: usize, run: u32, tile: impl Fn() -> u32, last: u32) -> u32;
}

/// Each tile is put in the order of its digits in shared memory, so that it leaves in runs.
///
/// In a `PASS`, the digits are those of encoded keys, and equal ones always keep their order.
#[inline]
pub(super) fn scatter<W: Widths, const ROWS: usize, const PASS: bool, C: Cursors>(
    items: Items<W>,
    task: Shared<Task>,
    cursors: impl Fn() -> C,
    plan: Shared<Plan>,
    Bucket { digit: my_digit, first, lanes }: Bucket,
) {
    let tile = || plan.get(0).tile.min((ROWS * PARTITION_THREADS) as u32);
    // The tile comes after any quantiles.
    let memory = shared::dynamic();
    let mut memory = memory.slice(memory.len().wrapping_sub(tile() as usize * W::BYTES / 8)..);
    let staged = Pairs::<W, _>::carve(&mut memory, tile() as usize);
    // For each digit, `first` and what to add to a position in the tile to get one in the range.
    // Then the numbers of this tile and of the next, by turns. One array takes one register.
    let notes = shared_array![usize; 2 * DIGITS + 1];
    let (firsts, distances) = (notes.slice(..DIGITS), notes.slice(DIGITS..2 * DIGITS));
    let tiles = notes.slice(2 * DIGITS..).cast::<u32>();
    let counters = Counters::<W, PASS>::new();
    let splitter = || task.get(0).chunk.splitter.by_byte_if(PASS);
    let decode = |key| if PASS { items.coding.decode(key) } else { key };
    // These two share a register.
    let role = ((lanes << 8) | (my_digit % DIGITS)) as u32;
    let (my_digit, lanes) =
        (|| thread::opaque(role) as usize % DIGITS, || thread::opaque(role) as usize >> 8);
    if me().is_multiple_of(2) {
        firsts.set(my_digit(), first);
    } else if me() == 1 {
        tiles.set(0, cursors().first_tile());
    }
    thread::sync_threads();

    let Task { chunk, start, len, .. } = task.get(0);
    let range = chunk.range();
    let source = items.source(range.place, start, len);
    let target = items.target(range.place.next(), range.start, range.len);
    // A bucket's first thread keeps its cursor here, and thread 1 the next tile.
    let mut claimed = 0;
    let mut turn = 1;
    loop {
        turn = thread::opaque(turn as u32 + 1) as usize % 2;
        // Working these out again in each step leaves the registers to the keys.
        let done = || tiles.get(turn) * tile();
        let len = || tile().min(task.get(0).len.saturating_sub(done()));
        if len() == 0 {
            break;
        }
        let mine = || Share::<ROWS>::of_warp(len());
        let mut keys = source.keys(done(), mine());
        source.prefetch_values(done(), tile());
        counters.clear();
        thread::sync_threads();

        if PASS {
            keys = core::array::from_fn(|row| items.coding.encode(keys[row]));
        }

        // Count the digits, and keep them four to a register.
        let mut bytes = [0; ROWS];
        counters.count(mine(), &keys, splitter(), |row, digit| {
            bytes[row / 4] = thread::opaque(bytes[row / 4] + ((digit as u32) << (row % 4 * 8)));
        });
        thread::sync_threads();

        // Find where each bucket's run begins in the tile.
        let half = counters.half(my_digit());
        let (before, _) = sum_before(half, false);
        counters.counts_to_starts(my_digit(), before);
        let end = warp::shuffle(warp::ALL, before + half, me() | lanes());
        let run = end - before;
        if me() & lanes() == 0 {
            claimed = cursors().announce(me() / 2, run, || tiles.get(turn), claimed);
            // Both wait where the distance will go.
            distances.set(my_digit(), (run as usize) << 32 | before as usize);
        } else if me() == 1 && !PASS {
            claimed = cursors().tile_after(tiles.get(turn));
        }
        thread::sync_threads();

        // Put the items there.
        let (copy, share, lane_order) = (counters.mine(), mine(), LaneOrder::new());
        let take = |row: usize| {
            let digit = bytes[row / 4] >> (row % 4 * 8);
            if Counters::<W, PASS>::ORDERED {
                lane_order.take(copy, digit)
            } else {
                copy.atomic(if share.has(row) { digit as usize % DIGITS } else { DIGITS })
                    .fetch_add(1, Ordering::Relaxed)
            }
        };
        // After a shuffle, ptxas knows that the lanes agree, and makes no second copy of the votes.
        let rows = warp::shuffle(warp::ALL, len().div_ceil(PARTITION_THREADS as u32), 0);
        let rows = Share::<ROWS>::first_rows(rows);
        // The values follow their keys to these positions, kept two to a register.
        let mut positions = [0; ROWS];
        rows.in_groups(take, |row, position| {
            positions[row / 2] =
                thread::opaque(positions[row / 2] | (position & 0xffff) << (row % 2 * 16));
            if share.has(row) {
                // SAFETY: the counters hand out each position of the tile once.
                unsafe { staged.keys.set_unchecked(position as usize, keys[row]) };
            }
        });
        if W::PAIRS {
            // The values take the registers that the keys have left.
            let mine = mine();
            let values = source.values(done(), mine);
            if me() & lanes() == 0 {
                claimed = cursors().look(me() / 2, claimed);
            }
            for row in 0..ROWS {
                let position = positions[row / 2] >> (row % 2 * 16) & 0xffff;
                if mine.has(row) {
                    // SAFETY: as for the keys.
                    unsafe { staged.values.set_unchecked(position as usize, values[row]) };
                }
            }
        }

        // Find where each run goes in the range.
        let mut distance = 0;
        if PASS || me() & lanes() == 0 {
            let [before, run]: [u32; 2] = bytemuck::cast(distances.get(my_digit()));
            claimed = cursors().settle(me() / 2, run, || tiles.get(turn), claimed);
            let first = firsts.get(my_digit()) + claimed as usize;
            let room = task.get(0).chunk.range().len;
            assert!(first + run as usize <= room, "the keys changed while they were sorted");
            distance = first.wrapping_sub(before as usize);
            claimed += run;
        } else if me() == 1 && !PASS {
            tiles.set(1 - turn, claimed);
        }
        if PASS {
            // Both of a bucket's threads have read what its distance replaces.
            warp::sync_warp(warp::ALL);
        } else {
            distance = warp::shuffle(warp::ALL, distance, me() & !lanes());
        }
        // Later tiles of a pass wait for this one, so it is drawn only when the block's own wait is over.
        if me() == 1 && PASS {
            tiles.set(1 - turn, cursors().tile_after(tiles.get(turn)));
        }
        if me().is_multiple_of(2) {
            distances.set(my_digit(), distance);
        }
        thread::sync_threads();

        // Send them there, while the next tile is on its way.
        source.prefetch_keys(tiles.get(1 - turn) * tile(), tile());
        let (len, splitter, mut first) = (len(), splitter(), me() as u32);
        // SAFETY: the positions are in the tile, and each bucket's run was checked to end within
        // the range.
        unsafe {
            while first + 3 * (PARTITION_THREADS as u32) < len {
                leave(Share::<4>::every_row(first), &staged, splitter, distances, &target, decode);
                first = thread::opaque(first + 4 * PARTITION_THREADS as u32);
            }
            while first < len {
                leave(Share::<1>::every_row(first), &staged, splitter, distances, &target, decode);
                first = thread::opaque(first + PARTITION_THREADS as u32);
            }
        }
    }
}

/// Moves the items of `rows` from the tile to the range.
///
/// # Safety
///
/// The rows are in the tile, and their digits' `distances` put them in the target.
#[inline]
unsafe fn leave<W: Widths, const N: usize>(
    rows: Share<N>,
    staged: &Pairs<W, OnChip>,
    splitter: Splitter,
    distances: Shared<usize>,
    target: &Pairs<W, Global>,
    decode: impl Fn(W::Key) -> W::Key,
) {
    // SAFETY: the caller's promise.
    unsafe {
        splitter.in_groups(
            rows,
            |row| staged.keys.get_unchecked(rows.position(row)),
            |row, key, digit| (key, staged.value(rows.position(row)), distances.get(digit)),
            |row, (key, value, distance)| {
                target.set(distance.wrapping_add(rows.position(row)), decode(key), value);
            },
        );
    }
}
