//! A gather of single words from scattered places of an array that outgrows the L2 cache.
//!
//! Memory moves 64 bytes for each such word. But the resident blocks together hold millions of
//! places, and many of those share a line. So each warp reads its places in one part of the array
//! after another, all warps at about the same part, and a line is fetched once for each sweep.

use core::array::from_fn;

use warpkit_device::prelude::*;

use crate::{
    complaint::Complaint,
    tuning::{SWEEP_SAMPLE_ROWS, SWEEP_SHAPE},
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

    // A warp joins the sweep where the others are, or takes the whole input as one part.
    let (part_len, origin) = if are_scattered::<Word>(&places, sweep) {
        let part = visited.atomic(0).load(Ordering::Relaxed) / sweep.resident;
        (sweep.part_len, part % len.div_ceil(sweep.part_len) * sweep.part_len)
    } else {
        (len, 0)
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

/// Whether a sample of the warp's places lie far apart, with no two in a line. Places that stay
/// close together or repeat are found in a cache anyway, and a sweep would only slow them.
#[inline]
fn are_scattered<Word>(places: &[u32; ROWS], sweep: Sweep) -> bool {
    let gap = places[0].abs_diff(warp::shuffle_xor(warp::ALL, places[0], 1));
    if warp::ballot(warp::ALL, gap > sweep.part_len / 4).count_ones() < warp::SIZE as u32 / 2 {
        return false;
    }
    let line = |row: usize| places[row] / (LINE_BYTES / size_of::<Word>()) as u32;
    let sharers = (0..SWEEP_SAMPLE_ROWS).map(|row| warp::match_any(warp::ALL, line(row)));
    warp::all(warp::ALL, sharers.fold(0, |all, lanes| all | lanes).count_ones() == 1)
}
