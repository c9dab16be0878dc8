//! Sorts.

/// The tiles of a sort. A row is one item for each thread of a block.
#[derive(Clone, Copy, Debug)]
pub struct Sorting {
    /// The most rows that a partition moves at a time.
    pub partition_rows: usize,
    /// The same in a pass, which takes more registers to keep equal digits in order.
    pub pass_rows: usize,
    /// How many blocks of a partition write side by side. A power of two, below 128.
    pub team: usize,
    /// The blocks that sort jobs and windows of segments.
    pub jobs: Finishing,
    /// Those that take a whole multiprocessor, where that [saves a level](sort_wants_long_jobs).
    pub long_jobs: Finishing,
    /// A thread sorts a segment by itself if none in its block is longer than this.
    pub short: usize,
}

/// A block that sorts in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Finishing {
    /// Its threads.
    pub threads: usize,
    /// The most rows that it sorts.
    pub rows: usize,
    /// How many such blocks share a multiprocessor.
    pub blocks: usize,
    /// A block prefetches the job that is so far down the list, if not zero. That pays where it has
    /// no neighbour to work while it waits.
    pub ahead: u32,
}

/// A sort of keys and values of so many bytes. No values have none.
pub const fn sort(key: usize, value: usize) -> Sorting {
    // A job holds a little over a power of two, unless shared memory runs out first.
    let (partition_rows, threads, rows, long_rows) = match (key, value) {
        (4, 0) => (24, 512, 17, 33),
        (4, 4) => (16, 512, 17, 33),
        (4, _) => (10, 512, 13, 27),
        (_, 0) => (12, 256, 33, 33),
        _ => (8, 256, 18, 18),
    };
    Sorting {
        partition_rows,
        pass_rows: if value == 0 { 20 } else { partition_rows },
        team: if value == 0 { 32 } else { 8 },
        jobs: Finishing { threads, rows, blocks: 2, ahead: 0 },
        long_jobs: Finishing { threads: 512, rows: long_rows, blocks: 1, ahead: 128 },
        short: if key + value == 4 { rows } else { 0 },
    }
}

/// Whether jobs of `long` items are likely to spare a sort of `len` a level that `short` ones need.
pub fn sort_wants_long_jobs(len: usize, short: usize, long: usize) -> bool {
    // A lone block that is full takes as long as a level. Buckets of even keys are all but equal
    // after one level, and those of quantiles differ twofold after two.
    let after_none = (short + 1..=long * 3 / 4).contains(&len);
    let after_one = (short - short / 32..=long).contains(&(len >> 8));
    let after_two = (short / 2..=long).contains(&(len >> 16));
    long > short && (after_none || after_one || after_two)
}

/// A second level whose buckets would need a third takes so many bits fewer. Both then write longer
/// runs, and the third has fewer ranges.
pub const SORT_NARROWING: u32 = 2;

/// A block gives up ranking its `len` keys only if this many share a bin. A power of two.
#[inline]
pub const fn sort_crowd(len: u32, segmented: bool) -> u32 {
    match len {
        _ if !segmented => 32,
        ..=1536 => 256,
        1537..=5120 => 128,
        _ => 64,
    }
}

/// A warp gives up on bins if this many of its lanes find two close keys among their first few.
#[inline]
pub const fn sort_crowd_lanes(key_bits: u32) -> u32 {
    key_bits / 8
}

/// A pass of a radix sort of `len` keys takes as long as ranking this many pairs that share a bin.
#[inline]
pub const fn sort_pass_meetings(len: u32) -> u32 {
    4 * len + 4096
}

/// The fewest items that a sort gives a block to partition.
pub const SORT_LEAST_CHUNK: usize = 4096;
/// Buckets of a sort join up to at least this many items for a block.
pub const SORT_LEAST_SHARE: usize = 2048;
/// The most chunks that a level of a sort cuts for each block.
pub const SORT_CHUNKS_PER_BLOCK: usize = 8;
/// A level from the third on can have this many chunks more, of [`SORT_LEAST_CHUNK`] items or so.
pub const SORT_SHORT_CHUNKS: u32 = 256;

/// The fewest keys that a sort takes as a sample.
pub const SORT_LEAST_SAMPLE: usize = 2048;

/// How many of `len` keys a sort takes as a sample. A power of two.
pub fn sort_sample(len: usize) -> usize {
    (len / 8192).next_power_of_two().clamp(SORT_LEAST_SAMPLE, 4 * SORT_LEAST_SAMPLE)
}

/// The least sample is taken only if so many of 32 keys have one top byte, as even keys do about once
/// in a million times.
pub const SORT_UNEVEN_GLANCE: u32 = 6;
/// Or if so many are in a cluster with another, which is as rare.
pub const SORT_CLOSE_GLANCE: u32 = 4;

/// The least that a sample of [`SORT_LEAST_SAMPLE`] keys must show for a sort to go in passes.
#[derive(Clone, Copy, Debug)]
pub struct Lumpy {
    /// Different values.
    pub values: u32,
    /// Lumps, which are common values or clusters.
    pub lumps: u32,
    /// The keys of each.
    pub size: u32,
    /// The keys of the largest.
    pub largest: u32,
    /// Most keys differ from most others above so many bits, or they lie in a narrow range.
    pub region_bits: u32,
    /// The keys of a cluster differ in at most so many low bits.
    pub cluster_bits: u32,
    /// Up to this length, levels are quicker on clusters.
    pub short: usize,
    /// Above this one, they are quicker on common values.
    pub long: usize,
}

/// Keys that are sorted in passes.
pub const SORT_LUMPS: Lumpy = Lumpy {
    values: 112,
    lumps: 6,
    size: 5,
    largest: 16,
    region_bits: 20,
    cluster_bits: 12,
    short: 1 << 20,
    long: 1 << 24,
};
/// The earlier tiles that a tile of a pass looks at together. An even number.
pub const SORT_LOOK_BACK: usize = 8;
/// The same in a long pass, where the blocks hide each other's waits but not the traffic of a look.
pub const SORT_LOOK_BACK_WHEN_LONG: usize = 2;
/// The most items of a pass that is not long.
pub const SORT_SHORT_PASS: usize = 1 << 22;

/// So many levels after the first can split a range around a pivot.
pub const SORT_PIVOT_LEVELS: u32 = 3;
/// They do if so many of 32 keys are equal.
pub const SORT_PIVOT_GLANCE: u32 = 16;

/// Keys are uneven if a 512th of all values has more than this of so many `samples`.
#[inline]
pub const fn sort_uneven_cell(samples: u32) -> u32 {
    samples / 256 + 10
}
