//! Scans, selections and runs, and the look-back that they share.

/// How long a look-back sleeps between two polls.
pub const LOOKBACK_PAUSE_NS: u32 = 100;
/// The groups whose tiles a look-back reads one by one, as their totals would come too late.
pub const RECENT_GROUPS: u32 = 4;
/// The bytes that one prefetch brings into the L2 cache.
pub const PREFETCH_LINE_BYTES: usize = 128;
/// The input that a single pass prefetches as it starts.
pub const PREFETCH_FIRST_BYTES: usize = 5 << 20;
/// How far ahead of its own tile a block prefetches. Much further, and the cache loses it again.
pub const PREFETCH_AHEAD_BYTES: usize = 9 << 20;
/// The same for a reduction by key, whose output leaves more of the cache to its input.
pub const PREFETCH_AHEAD_BYTES_BY_KEY: usize = 12 << 20;
/// How many tiles ahead a block prefetches the look-back's nodes.
pub const PREFETCH_AHEAD_NODES: u32 = 512;

/// The tile of a single-pass algorithm: a row of neighbouring items for each thread.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    /// Threads in a block.
    pub threads: usize,
    /// Items in a row.
    pub row: usize,
    /// The blocks that should fit on a multiprocessor.
    pub min_blocks: usize,
}

impl Rows {
    /// The longest rows of `A` and `B`, with `extra` bytes for each item, that fit in `bytes`.
    const fn new<A, B>(threads: usize, extra: usize, bytes: usize, min_blocks: usize) -> Self {
        let size = size_of::<A>() + size_of::<B>();
        assert!(size <= 448, "a single pass takes items of at most 448 bytes");
        let (threads, min_blocks) = match size {
            // Wider items, and the parts of words, need more registers.
            ..=8 if align_of::<A>() >= 4 => (threads, min_blocks),
            ..=16 => (threads, min_blocks - 1),
            17..=128 => (threads, 1),
            _ => (64, 1),
        };
        // A row is moved in at most 64 pieces, so that its loops unroll, and a mask has 32 bits.
        let most = least(bytes / (size + extra), 64 * align_of::<A>() / size_of::<A>());
        let most = if extra > 0 { least(most, 32) } else { most };
        // An odd number of 16-byte accesses to a row has no bank conflicts.
        let step = 16 / warpkit_device::view::access_width::<A, 1>();
        let row = match most / step {
            0 => most + (most == 0) as usize,
            2 => 2 * step,
            steps => (steps - 1 + steps % 2) * step,
        };
        Self { threads, row, min_blocks }
    }

    /// The items that a block takes.
    pub const fn tile(self) -> usize {
        self.threads * self.row
    }
}

const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

/// A scan of `T`.
pub const fn scan<T>() -> Rows {
    Rows::new::<T, ()>(256, 0, if size_of::<T>() == 8 { 112 } else { 144 }, 4)
}

/// A selection of `T` with flags `F`, or the runs of equal `T`.
pub const fn select<T, F>() -> Rows {
    Rows::new::<T, F>(256, 2, 180, 4)
}

/// A reduction of `V` by keys `K`.
pub const fn reduce_by_key<K, V>() -> Rows {
    // Time falls as tiles grow, so both come close to the 48 KiB that a kernel may declare.
    let (threads, bytes) =
        if size_of::<K>() + size_of::<V>() == 16 { (192, 252) } else { (160, 280) };
    Rows::new::<K, V>(threads, 2, bytes, 5)
}
