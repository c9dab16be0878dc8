//! Sorts all the keys in a pass for each byte, lowest first, at a cost that does not depend on them.
//!
//! This is Onesweep (Adinets and Merrill, 2022). One reading counts the digits of every pass. A pass
//! then scatters its tiles in order, and each tile looks back for what the earlier ones have.

use core::array::from_fn;

use warpkit_device::prelude::*;

use super::{
    Items, PARTITION_THREADS, Plan, TALLY_WORDS, Widths,
    count::Counters,
    lean::{clear, me, sum_before},
    scatter::{Bucket, Cursors, scatter},
    share::{Share, tiles},
    splitter::digit,
    work::{DIGITS, PASSES, Task, Work},
};
use crate::tuning::{SORT_LOOK_BACK, SORT_LOOK_BACK_WHEN_LONG, SORT_SHORT_PASS};

/// A tile's word for a digit has a count, and above that a stage. Each pass advances that twice.
const STAGE_SHIFT: u32 = 30;
/// The count is the tile's.
const OWN: u32 = 1;
/// It is that of all the tiles up to this one.
const INCLUSIVE: u32 = 2;
/// Passes sort fewer items than this.
pub const PASS_ITEMS: usize = 1 << STAGE_SHIFT;
/// The counters of all passes. In shared memory they have several copies, a bank apart.
const COUNTS: usize = PASSES * DIGITS;
const COPIES: usize = 4;

/// The items of a pass's tile: at most the partition's `tile`, and so many that a short `chunk` fills a
/// whole number. The sort needs a tally for each, and [`SORT_LOOK_BACK`] more.
#[inline]
pub fn pass_tile<W: Widths>(chunk: u32, tile: u32) -> u32 {
    let most = (tile / PARTITION_THREADS as u32).clamp(1, W::SHAPE.pass_rows as u32);
    let rows = chunk.div_ceil(PARTITION_THREADS as u32);
    let rows = if rows >= 4 * most { most } else { rows.div_ceil(rows.div_ceil(most).max(1)) };
    rows * PARTITION_THREADS as u32
}

/// Takes over from a block whose `task` is to count a chunk of the first level.
#[inline]
pub(super) fn sort_in_passes<W: Widths, const ROWS: usize>(
    items: Items<W>,
    work: Work,
    tallies: Out<u32>,
    task: Shared<Task>,
    plan: Shared<Plan>,
) {
    let work = || Work { plan: plan.get(0), ..work };
    // How many tasks of its present step the block has drawn.
    let drawn = shared_array![u32; 1];
    if me() == 0 {
        work().dismiss_idle_blocks();
        let levels = plan.get(0);
        plan.set(0, Plan { tile: pass_tile::<W>(levels.chunk, levels.tile), ..levels });
        drawn.set(0, 0);
    }
    count_digits(items, work, tallies, task, drawn);

    // Where each bucket of each pass begins, if the passes followed each other in one array.
    let starts = shared::dynamic::<u32>().slice(..COUNTS);
    let mut pass = thread::opaque(0);
    while pass < PASSES as u32 {
        thread::sync_threads();
        if me() == 1 {
            let earlier_tasks = if pass == 0 { task.get(0).tasks } else { tile_count(plan.get(0)) };
            task.set(0, work().begin_pass(pass, drawn.get(0), earlier_tasks));
            drawn.set(0, 0);
        }
        thread::sync_threads();
        if pass == 0 {
            let [first, second] = [0, 1].map(|nth| work().digit_totals().get(2 * me() + nth));
            let (before, _) = sum_before(first + second, false);
            starts.set(2 * me(), before);
            starts.set(2 * me() + 1, before + first);
            thread::sync_threads();
        }
        let start = starts.get(pass as usize * DIGITS + me() / 2);
        let bucket = Bucket::alone(start - pass * work().plan.whole as u32);
        let stages = || Stages { work: work(), task, tallies, drawn };
        scatter::<W, ROWS, true, _>(items, task, stages, plan, bucket);
        // Unrolled, the passes would take the driver a second longer to compile.
        pass = thread::opaque(task.get(0).phase + 1);
    }
}

#[inline]
fn tile_count(plan: Plan) -> u32 {
    (plan.whole as u32).div_ceil(plan.tile.max(1))
}

/// Adds the chunks that this block draws to the totals of the digits, and counts them in `drawn`.
#[inline]
fn count_digits<W: Widths>(
    items: Items<W>,
    work: impl Fn() -> Work,
    tallies: Out<u32>,
    task: Shared<Task>,
    drawn: Shared<u32>,
) {
    let counts = Counters::<W, true>::new().words().slice(..COPIES * (COUNTS + 8));
    clear(counts);
    thread::sync_threads();
    while task.get(0).len > 0 {
        count_chunk(items, task.get(0), counts);
        let stages = (tile_count(work().plan) as usize + SORT_LOOK_BACK) * TALLY_WORDS;
        clear_stages(task.get(0), tallies.slice(..stages));
        thread::sync_threads();
        if me() == 0 {
            task.set(0, work().next_first_count(task.get(0)));
            drawn.set(0, drawn.get(0) + 1);
        }
        thread::sync_threads();
    }
    for row in 0..COUNTS / PARTITION_THREADS {
        let index = row * PARTITION_THREADS + me();
        let count = (0..COPIES).map(|copy| counts.get(copy * (COUNTS + 8) + index)).sum();
        work().digit_totals().atomic(index).fetch_add(count, Ordering::Relaxed);
    }
}

/// Adds the digits of a chunk to `counts`.
#[inline]
fn count_chunk<W: Widths>(items: Items<W>, task: Task, counts: Shared<u32>) {
    /// The atomics set the pace, so more would only take longer to compile.
    const ROWS: usize = 8;
    let source = items.source(task.chunk.range().place, task.start, task.len);
    let counts = counts.slice(me() % COPIES * (COUNTS + 8)..).slice(..COUNTS);
    for done in tiles(task.len, (ROWS * PARTITION_THREADS) as u32) {
        let mine = Share::<ROWS>::of_block(task.len - done);
        let (keys, mine) = (source.keys(done, mine), mine.afresh());
        mine.roughly_each(|row| {
            if mine.has(row) {
                let key = items.coding.encode(keys[row]);
                for pass in 0..PASSES {
                    let index = pass * DIGITS + digit(key, pass as u32 * DIGITS.ilog2());
                    counts.atomic(index).fetch_add(1, Ordering::Relaxed);
                }
            }
        });
    }
}

/// Zeroes this task's share of `words`.
#[inline]
fn clear_stages(Task { listed, tasks, .. }: Task, words: Out<u32>) {
    let each = (words.len() as u32).div_ceil(tasks.max(1)) as usize;
    let mine = words.window(listed as usize * each, each);
    thread::block_stride(mine.len()).for_each(|index| mine.set(index, 0));
}

/// What the tiles of a pass tell each other.
struct Stages {
    work: Work,
    task: Shared<Task>,
    tallies: Out<u32>,
    drawn: Shared<u32>,
}

impl Stages {
    /// The stage of a word that this pass has not yet written.
    #[inline]
    fn stale(&self) -> u32 {
        2 * self.task.get(0).phase
    }

    /// A bucket's words of the tiles that `tile` looks back at, and then its own, a tally apart.
    /// Before the first tile there are tallies of zeros.
    #[inline]
    fn words(&self, tile: u32, bucket: usize) -> Out<u32> {
        let first = tile * TALLY_WORDS as u32 + bucket as u32;
        self.tallies.slice(first as usize..).slice(..=SORT_LOOK_BACK * TALLY_WORDS)
    }

    #[inline]
    fn publish(&self, tile: u32, bucket: usize, stage: u32, count: u32) {
        let word = self.words(tile, bucket).atomic(SORT_LOOK_BACK * TALLY_WORDS);
        word.store((self.stale() + stage) << STAGE_SHIFT | count, Ordering::Relaxed);
    }

    /// What the `unseen` first tiles have in a bucket. Each of its two threads looks at `N` at a time.
    #[inline]
    fn look_back<const N: usize>(&self, bucket: usize, mut unseen: u32) -> u32 {
        let (stale, is_far, mut before) = (self.stale() << STAGE_SHIFT, me() % 2 == 1, 0);
        // Those tiles were drawn by blocks that are running.
        while warp::any(warp::ALL, unseen > 0) {
            let (earlier, mut words) = (self.words(unseen, bucket), [stale; N]);
            let farthest = SORT_LOOK_BACK - if is_far { 2 * N } else { N };
            if unseen > 0 {
                words = from_fn(|nth| {
                    earlier.atomic((farthest + nth) * TALLY_WORDS).load(Ordering::Relaxed)
                });
            }
            let (mut mine, mut goes_on) = (Look { items: 0, tiles: 0 }, true);
            for back in 0..N {
                let word = words[N - 1 - back].wrapping_sub(stale);
                let stage = if goes_on { word >> STAGE_SHIFT } else { 0 };
                goes_on = stage == OWN;
                mine.items +=
                    if goes_on | (stage == INCLUSIVE) { word % PASS_ITEMS as u32 } else { 0 };
                mine.tiles += if stage == INCLUSIVE { PASS_ITEMS as u32 } else { goes_on.into() };
            }
            let other = warp::shuffle_xor(warp::ALL, mine, 1);
            let (near, far) = if is_far { (other, mine) } else { (mine, other) };
            let far = if near.tiles == N as u32 { far } else { Look { items: 0, tiles: 0 } };
            before += near.items + far.items;
            unseen = unseen.saturating_sub(near.tiles + far.tiles);
        }
        before
    }
}

/// What some neighbouring tiles have in a bucket.
#[plain]
struct Look {
    items: u32,
    /// How many they are: more than any sort has, if they reach back to the first.
    tiles: u32,
}

impl Cursors for Stages {
    #[inline]
    fn first_tile(&self) -> u32 {
        self.task.get(0).listed
    }

    #[inline]
    fn tile_after(&self, _: u32) -> u32 {
        self.drawn.set(0, self.drawn.get(0) + 1);
        self.work.draw_tile(self.task.get(0).phase)
    }

    #[inline]
    fn announce(&self, bucket: usize, run: u32, tile: impl Fn() -> u32, _: u32) -> u32 {
        self.publish(tile(), bucket, OWN, run);
        0
    }

    #[inline]
    fn settle(&self, bucket: usize, run: u32, tile: impl Fn() -> u32, _: u32) -> u32 {
        let before = if self.work.plan.whole > SORT_SHORT_PASS {
            self.look_back::<{ SORT_LOOK_BACK_WHEN_LONG / 2 }>(bucket, tile())
        } else {
            self.look_back::<{ SORT_LOOK_BACK / 2 }>(bucket, tile())
        };
        if me().is_multiple_of(2) {
            self.publish(tile(), bucket, INCLUSIVE, before + run);
        }
        before
    }
}
