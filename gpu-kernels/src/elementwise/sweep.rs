//! A gather of single words from scattered places of an array that outgrows the L2 cache.
//!
//! Memory moves 64 bytes for each such word. But the resident blocks together hold millions of
//! places, and many of those share a line. So each warp reads its places in one part of the array
//! after another, all warps at about the same part, and a line is fetched once for each sweep.

use core::array::from_fn;

use warpkit_device::prelude::*;

use crate::{
    complaint::Complaint,
    sample,
    tuning::{SWEEP_REPEATS, SWEEP_SAMPLE_ROWS, SWEEP_SHAPE},
};

const ROWS: usize = SWEEP_SHAPE.runs;
const LINE_BYTES: usize = 64;

/// How the input is cut up. It has under 2^32 items.
#[plain]
#[derive(Debug)]
pub struct Sweep {
    /// The items in a part.
    pub part_len: u32,
    /// The blocks that run at once.
    pub resident: u32,
}

/// The input, the indices, the output, the parts, a count of the parts that blocks have visited,
/// which may start anywhere, and where to complain.
pub type Params<Word, I> = (In<Word>, In<I>, Out<Word>, Sweep, Out<u32>, Out<u32>);

/// Gathers this block's tile, which is whole.
#[inline]
pub(super) fn gather_tile<Word: Pod, I: Pod + Into<u64>>(
    (input, indices, output, sweep, visited, complaints): Params<Word, I>,
) {
    let (t, len) = (thread::thread_idx_x(), input.len() as u32);
    let first = thread::block_idx_x() * SWEEP_SHAPE.tile() + t;
    let dense = |row: usize| first + row * SWEEP_SHAPE.threads;
    assert!(dense(ROWS - 1) < indices.len().min(output.len()));
    // SAFETY: the rows are in bounds.
    let named: [u64; ROWS] = from_fn(|row| unsafe { indices.get_unchecked(dense(row)) }.into());
    let places: [u32; ROWS] = from_fn(|row| named[row].min(len.into()) as u32);

    // A block takes the whole input as one part, or joins the sweep where the others are.
    let (part_len, origin) = if share_lines::<Word>(&places) {
        (len, 0)
    } else {
        let part = visited.atomic(0).load(Ordering::Relaxed) / sweep.resident;
        (sweep.part_len, part % len.div_ceil(sweep.part_len) * sweep.part_len)
    };
    let (mut words, mut start) = ([Word::zeroed(); ROWS], origin);
    loop {
        let count = part_len.min(len - start);
        for row in 0..ROWS {
            if places[row].wrapping_sub(start) < count {
                // Otherwise every address is worked out before the loop, and they spill.
                let place = thread::opaque(places[row]);
                // SAFETY: the place is in this part.
                words[row] = unsafe { input.get_unchecked(place as usize) };
            }
        }
        if t == 0 && count < len {
            visited.atomic(0).fetch_add(1, Ordering::Relaxed);
        }
        start = if start + count < len { start + count } else { 0 };
        if start == origin {
            break;
        }
    }

    for row in 0..ROWS {
        if places[row] < len {
            // SAFETY: the row is in bounds.
            unsafe { output.set_unchecked(dense(row), words[row]) };
        }
    }
    if (0..ROWS).map(|row| places[row]).max() == Some(len) {
        Complaint::Index.file(complaints);
    }
}

/// Whether the block's sample of its places often names a line twice. Such places stay close together
/// or repeat, so they are found in a cache anyway, and a sweep would only slow them.
#[inline]
fn share_lines<Word>(places: &[u32; ROWS]) -> bool {
    const SLOTS: usize = SWEEP_SAMPLE_ROWS * SWEEP_SHAPE.threads;
    let seen = shared_array![u32; SLOTS];
    for row in 0..SWEEP_SAMPLE_ROWS {
        seen.set(row * SWEEP_SHAPE.threads + thread::thread_idx_x(), u32::MAX);
    }
    thread::sync_threads();
    let mut repeats = false;
    for row in 0..SWEEP_SAMPLE_ROWS {
        let line =
            places[row * (ROWS / SWEEP_SAMPLE_ROWS)] / (LINE_BYTES / size_of::<Word>()) as u32;
        repeats |= seen.atomic(sample::slot::<SLOTS>(line)).swap(line, Ordering::Relaxed) == line;
    }
    thread::sync_threads_count(repeats) >= SWEEP_REPEATS
}
