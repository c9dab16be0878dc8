//! The lists of work that a sort makes as it goes, and how blocks share them out.

use warpkit_device::{bytemuck::Zeroable, prelude::*};

use super::{Place, splitter::Splitter};
use crate::tuning::{SORT_LEAST_CHUNK, SORT_SHORT_CHUNKS};

/// The values of a digit, which is a byte.
pub const DIGITS: usize = 256;
/// A chunk's tally: a count for each digit, and then the bits that vary.
pub const TALLY_WORDS: usize = DIGITS + 8;

/// A 64-bit key has a level for each byte, and one more after a narrow digit. A shorter key needs no
/// more, even with quantiles and pivots. A last level copies what is left in the wrong place.
const LEVELS: usize = 10;
/// Each level has two, and an empty one ends the partition.
const PHASES: usize = 2 * LEVELS + 1;
/// Counters lie a sector apart, so that those who poll one do not delay the others.
const SECTOR: usize = 8;
/// The bytes of a key that can be sorted in passes.
pub(super) const PASSES: usize = 4;
/// The words that are zero when a sort starts: three counters for each phase, a flag, and the totals of
/// the passes' digits. They are followed by a counter for each chunk, which resets itself.
pub const CONTROL_WORDS: usize = REFUSED + SECTOR + PASSES * DIGITS;
/// Set if the offsets of a segmented sort are bad.
pub(super) const REFUSED: usize = 3 * PHASES * SECTOR;
/// Set in the count of done tasks of the first phase, if the sort goes on in passes instead.
const DISMISSED: u32 = 1 << 31;
/// Those use the counters of this phase for their count, and of the next ones for themselves.
const BEFORE_PASSES: u32 = 2;

/// What the host has decided.
#[plain]
#[derive(Debug)]
#[repr(align(16))]
pub struct Plan {
    /// The length of an unsegmented sort, or zero.
    pub whole: usize,
    /// Where the items start.
    pub place: Place,
    /// The bits of a key.
    pub bits: u32,
    /// The most items in a [`Chunk`].
    pub chunk: u32,
    /// The most items that a partition moves at a time.
    pub tile: u32,
    /// The most items in a [`Job`].
    pub capacity: u32,
    /// Neighbouring buckets share a job up to this many items.
    pub share: u32,
    /// So many neighbouring chunks are scattered by their blocks together. A power of two.
    pub team: u32,
    /// The teams' cursors follow so many tallies.
    pub tallies: u32,
    /// A window of segments has two to this power items.
    pub window_bits: u32,
    /// How many keys can choose the first buckets: a power of two, or none, and then no pivots either.
    pub samples: u32,
}

/// Items that belong where they are, if not yet in that order.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub start: usize,
    pub len: usize,
    pub place: Place,
    pub splitter: Splitter,
}

impl Range {
    /// Its length in runs of 32 items, which spares the divisions 64 bits.
    #[inline]
    fn runs(self) -> u32 {
        self.len.div_ceil(warp::SIZE) as u32
    }
}

/// One block's part of a range that is too long for a [`Job`].
#[plain]
#[repr(align(16))]
pub struct Chunk {
    start: usize,
    len: usize,
    place: Place,
    pub(super) splitter: Splitter,
    pub(super) index: u32,
    /// How many the range has. They are neighbours in the list.
    pub(super) count: u32,
}

impl Chunk {
    #[inline]
    fn first_of(range: Range, most_items: u32) -> Self {
        let Range { start, len, place, splitter } = range;
        let count = range.runs().div_ceil((most_items / warp::SIZE as u32).max(1));
        Self { start, len, place, splitter, index: 0, count }
    }

    #[inline]
    pub(super) fn range(self) -> Range {
        let Self { start, len, place, splitter, .. } = self;
        Range { start, len, place, splitter }
    }

    /// The length of each of the range's chunks but the last.
    #[inline]
    fn stride(self) -> u32 {
        self.range().runs().div_ceil(self.count.max(1)) * warp::SIZE as u32
    }

    /// The index of the first item of this chunk, and how many it and the next `chunks - 1` have.
    #[inline]
    fn extent(self, chunks: u32) -> (usize, u32) {
        let each = self.stride();
        let before = self.len.min(self.index as usize * each as usize);
        (self.start + before, (self.len - before).min((each * chunks) as usize) as u32)
    }
}

/// Items for one block to sort into the output. The first of a list holds the count of the rest.
#[plain]
#[repr(align(16))]
pub struct Job {
    pub(super) start: usize,
    pub(super) len: u32,
    pub(super) place: Place,
}

/// The lists. Levels take turns with the two halves of `chunks`.
#[derive(Clone, Copy)]
pub struct Work {
    pub(super) plan: Plan,
    pub(super) control: Out<u32>,
    pub(super) chunks: Out<Chunk>,
    pub(super) jobs: Out<Job>,
}

#[derive(Clone, Copy)]
enum Counter {
    Listed,
    Taken,
    Done,
}

impl Work {
    #[inline]
    fn counter(self, phase: u32, counter: Counter) -> atomic::Atomic<u32> {
        self.control.atomic((3 * thread::opaque(phase) + counter as u32) as usize * SECTOR)
    }

    #[inline]
    fn list(self, level: u32) -> Out<Chunk> {
        let half = self.chunks.len() / 2;
        self.chunks.window(level as usize % 2 * half, half)
    }

    /// Has `level` take care of a range.
    #[inline]
    pub(super) fn add_range(self, level: u32, range: Range) {
        if range.len == 0 || range.splitter.bits() == 0 && range.place == Place::OUTPUT {
            return;
        }
        let mut first = Chunk::first_of(range, self.plan.chunk);
        // A late level often has only the keys' tails, which long chunks would leave to a few blocks.
        let most = Chunk::first_of(range, SORT_LEAST_CHUNK as u32).count;
        let short = most.min(SORT_SHORT_CHUNKS / 4);
        if level >= 2 && short > first.count {
            // The phase that scatters has no list of its own to count.
            let asked = self.counter(2 * level + 1, Counter::Listed);
            if asked.fetch_add(short, Ordering::Relaxed) + short <= SORT_SHORT_CHUNKS {
                first.count = short;
            }
        }
        let at = self.counter(2 * level, Counter::Listed).fetch_add(first.count, Ordering::Relaxed);
        // Only bad offsets overflow the list, and then nothing reads it.
        let slots = self.list(level).window(at as usize, first.count as usize);
        for index in 0..slots.len() {
            slots.set(index, Chunk { index: index as u32, ..first });
        }
    }

    #[inline]
    pub(super) fn add_job(self, job: Job) {
        let before = self.jobs.cast::<u32>().atomic(0).fetch_add(1, Ordering::Relaxed);
        self.jobs.set(before as usize + 1, job);
    }
}

/// A chunk, and what to do with it. Each level has a phase that counts and one that scatters.
#[plain]
#[repr(align(16))]
pub(super) struct Task {
    pub chunk: Chunk,
    /// The first item to work on, and how many: the chunk's to count, and its team's to scatter.
    pub start: usize,
    pub len: u32,
    /// Where the chunk is in its level's list.
    pub listed: u32,
    pub phase: u32,
    /// How many tasks the phase has. None once all is done.
    pub tasks: u32,
    /// The tally that holds the team's cursors, or zero if there is no team.
    pub cursors: u32,
    /// The index of the team's first chunk.
    pub leader: u32,
}

impl Work {
    /// Reports the block's `last` task done, and waits for another. One thread calls this, at first
    /// with a task of zeros.
    ///
    /// A phase starts when every task of the last is done. Blocks draw tasks by ticket, so a block
    /// waits only for tasks that running blocks have drawn. Unlike a barrier across the grid, that
    /// holds however few of the blocks are resident.
    #[inline]
    pub(super) fn next_task(self, last: Task) -> Task {
        let listed = |phase| self.counter(phase, Counter::Listed).load(Ordering::Relaxed);
        // The first level of an unsegmented sort needs no list, and a block keeps its splitter.
        let Plan { whole: len, place, bits, .. } = self.plan;
        let splitter = if last.tasks > 0 { last.chunk.splitter } else { Splitter::of_low(bits) };
        let whole = Chunk::first_of(Range { start: 0, len, place, splitter }, self.plan.chunk);

        let (mut phase, mut tasks) = (last.phase, last.tasks);
        let mut ticket = self.draw(phase);
        if tasks > 0 {
            self.counter(phase, Counter::Done).fetch_add(1, Ordering::Release);
        } else if len > 0 {
            tasks = whole.count;
        } else if self.control.get(REFUSED) == 0 {
            tasks = listed(0);
        }
        if last.tasks == 0 && ticket == 0 {
            self.jobs.cast::<u32>().set(0, 0);
        }
        while tasks > 0 && ticket >= tasks {
            ticket = self.draw(phase + 1);
            let done = self.wait(phase, tasks);
            phase += 1;
            if phase % 2 == 0 {
                tasks = listed(phase);
            } else if done >= DISMISSED {
                tasks = 0;
            }
        }
        let chunk = if tasks == 0 || phase < 2 && len > 0 {
            Chunk { index: ticket, ..whole }
        } else {
            self.list(phase / 2).get(ticket as usize)
        };
        self.task_of(chunk, phase, ticket, tasks)
    }

    #[inline]
    fn draw(self, phase: u32) -> u32 {
        self.counter(phase, Counter::Taken).fetch_add(1, Ordering::Relaxed)
    }

    /// Waits until so many `tasks` are done, and returns their count.
    #[inline]
    fn wait(self, phase: u32, tasks: u32) -> u32 {
        let done = self.counter(phase, Counter::Done);
        // Each acquire empties the L1 cache, which a neighbouring block is using.
        while done.load(Ordering::Relaxed) < tasks {}
        done.load(Ordering::Acquire)
    }

    /// Finds the chunk's team, and its items in this `phase`.
    #[inline]
    fn task_of(self, chunk: Chunk, phase: u32, listed: u32, tasks: u32) -> Task {
        // Short chunks form no teams, so teams begin half a chunk apart, and their starts number them.
        let runs_apart = (self.plan.chunk / 64).max(1);
        let is_short = chunk.stride() < runs_apart * warp::SIZE as u32;
        let members = if is_short { 1 } else { self.plan.team };
        let leader = Chunk { index: chunk.index & !(members - 1), ..chunk };
        let (alone, team) = (leader.extent(1), leader.extent(members));
        let number = (team.0 / warp::SIZE) as u32 / runs_apart;
        let cursors = if team.1 > alone.1 { self.plan.tallies + number } else { 0 };
        let (start, len) = if phase.is_multiple_of(2) { chunk.extent(1) } else { team };
        Task { chunk, start, len, listed, phase, tasks, cursors, leader: leader.index }
    }
}

/// A sort in passes. One thread calls each of these.
impl Work {
    /// Ends the blocks that have drawn no task of the first phase. They take no sample, so they
    /// cannot know of the passes.
    #[inline]
    pub(super) fn dismiss_idle_blocks(self) {
        self.counter(0, Counter::Done).fetch_or(DISMISSED, Ordering::Relaxed);
    }

    /// Another task of the first phase, which has no items if all are drawn.
    #[inline]
    pub(super) fn next_first_count(self, last: Task) -> Task {
        let index = self.draw(0).min(last.tasks);
        self.task_of(Chunk { index, ..last.chunk }, 0, index, last.tasks)
    }

    #[inline]
    pub(super) fn digit_totals(self) -> Out<u32> {
        self.control.slice(REFUSED + SECTOR..CONTROL_WORDS)
    }

    #[inline]
    pub(super) fn draw_tile(self, pass: u32) -> u32 {
        self.draw(BEFORE_PASSES + 1 + pass)
    }

    /// Reports so many tasks `done` of the `earlier` ones that come before a `pass`, and waits for the
    /// rest. The task that it returns has the pass as its phase, and is listed as its first tile.
    #[inline]
    pub(super) fn begin_pass(self, pass: u32, done: u32, earlier: u32) -> Task {
        let (tile, Plan { whole: len, place, .. }) = (self.draw_tile(pass), self.plan);
        self.counter(BEFORE_PASSES + pass, Counter::Done).fetch_add(done, Ordering::Release);
        self.wait(BEFORE_PASSES + pass, earlier);
        let place = (0..pass).fold(place, |place, _| place.next());
        let splitter = Splitter::of_low((pass + 1) * DIGITS.ilog2());
        let chunk = Chunk { start: 0, len, place, splitter, index: 0, count: 1 };
        Task { chunk, len: len as u32, listed: tile, phase: pass, ..Task::zeroed() }
    }
}
