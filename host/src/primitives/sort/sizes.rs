//! Fits a sort's tiles to the card, and bounds its lists.

use gpu_kernels::{
    sort::{
        DIGITS, PARTITION_THREADS, PASS_ITEMS, QUANTILE_BYTES, TEAM_ITEMS, Widths,
        finish_shared_bytes, pass_tile,
    },
    tuning::{
        Finishing, SORT_CHUNKS_PER_BLOCK, SORT_LEAST_CHUNK, SORT_LEAST_SHARE, SORT_LOOK_BACK,
        SORT_PIVOT_LEVELS, SORT_SHORT_CHUNKS,
    },
    warp,
};

/// What a block holds in its dynamic shared memory.
#[derive(Clone, Copy)]
pub struct Tile {
    pub items: usize,
    pub bytes: usize,
    /// Whether the bytes include a place for quantiles.
    pub has_quantiles: bool,
}

impl Tile {
    /// The longest job of this `shape` that fits in `room` bytes.
    pub fn of_job<W: Widths>(shape: Finishing, segmented: bool, room: usize) -> Self {
        /// An upper bound on the kernels' `shared_array!`s.
        const STATIC_BYTES: usize = 1 << 10;
        let bytes_for = |rows| finish_shared_bytes::<W>(shape, rows, segmented);
        let rows = (1..=shape.rows).rfind(|&rows| bytes_for(rows) + STATIC_BYTES <= room);
        let rows = rows.unwrap_or(1);
        Self { items: rows * shape.threads, bytes: bytes_for(rows), has_quantiles: false }
    }

    /// The partition's tile.
    pub fn of_partition<W: Widths>(segmented: bool, room: usize) -> Self {
        const STATIC_BYTES: usize = 24 << 10;
        let (room, row_bytes) = (room.saturating_sub(STATIC_BYTES), PARTITION_THREADS * W::BYTES);
        let sampled = W::SAMPLED && !segmented && room >= QUANTILE_BYTES + row_bytes;
        let quantile_bytes = if sampled { QUANTILE_BYTES } else { 0 };
        let rows = ((room - quantile_bytes) / row_bytes).clamp(1, W::SHAPE.partition_rows);
        let items = rows * PARTITION_THREADS;
        Self { items, bytes: quantile_bytes + items * W::BYTES, has_quantiles: sampled }
    }
}

/// How the items are cut up, and the most entries that each list can then get.
pub struct Cuts {
    /// The most items in a chunk.
    pub chunk: usize,
    /// Buckets join up to this many items.
    pub share: usize,
    /// The chunks of a team.
    pub team: usize,
    /// A level's chunks, without those that are cut short.
    pub long_chunks: usize,
    pub chunks: usize,
    /// One for each chunk, and then one for each team. Or one for each tile of a pass.
    pub tallies: usize,
    pub jobs: usize,
}

impl Cuts {
    /// For `len` items. Each of the two kernels comes as its tile and its resident blocks.
    pub fn new<W: Widths>(
        len: usize,
        (tile, movers): (Tile, usize),
        (job, finishers): (Tile, usize),
        l2_bytes: usize,
    ) -> Self {
        let rounds = (len / (movers * tile.items * 4)).clamp(1, SORT_CHUNKS_PER_BLOCK);
        // This also keeps the counts of a group of chunks within 32 bits.
        let longest = TEAM_ITEMS / W::SHAPE.team / 2;
        // The kernel counts in runs of 32 items. Rounding down, it would find a chunk more than there
        // are blocks, and all would wait for the one that took two.
        let chunk = len.div_ceil(movers * rounds).next_multiple_of(warp::SIZE);
        let chunk = chunk.clamp(SORT_LEAST_CHUNK, longest);
        let share = (len / finishers).max(SORT_LEAST_SHARE).min(job.items);
        // Teams pay once the items no longer stay in the L2 cache.
        let team = if 4 * len * W::BYTES > l2_bytes { W::SHAPE.team } else { 1 };

        // A level's ranges are longer than a job, but for the two outside all segments.
        let ranges = len / job.items + 2;
        let long_chunks = len / chunk + ranges;
        let chunks = long_chunks + SORT_SHORT_CHUNKS as usize;
        let tallies = chunks + if team > 1 { len / (chunk / 64 * 32) + 1 } else { 0 };
        let pass_tiles = len.div_ceil(pass_tile::<W>(chunk as u32, tile.items as u32) as usize);
        let may_pass = tile.has_quantiles && len < PASS_ITEMS;
        let tallies = tallies.max(if may_pass { pass_tiles + SORT_LOOK_BACK } else { 0 });
        // A job's parent in the tree of buckets, which is 8 deep, is longer than a share. The last
        // byte leaves no jobs, and the level by quantiles has one range.
        let by_bytes = (size_of::<W::Key>() - 1) * (8 * (len / share) + ranges) + DIGITS;
        // A pivot has three buckets, and a range with a narrow digit is longer than 256 jobs.
        let jobs = 1 + by_bytes + (3 * SORT_PIVOT_LEVELS as usize + 1) * ranges;
        Self { chunk, share, team, long_chunks, chunks, tallies, jobs }
    }
}
