//! Copies and fills. They see only bytes, so the same kernels serve every type and alignment.

use core::array::from_fn;

use warpkit_device::{
    bytemuck,
    prelude::*,
    view::{Space, View},
};

use crate::{
    tuning::{BYTES_THREADS, FILL_STORES},
    warp::rows::{get_whole, set_whole},
};

/// What a thread writes at a time.
pub type Piece = [u8; 16];
/// How far the read of a piece may reach from its first byte.
pub const REACH: usize = size_of::<Piece>() + WORD;
/// The longest item that a fill takes as a parameter.
pub const SHORT_ITEM: usize = 128;
/// Room for a short item and [`REACH`] more bytes.
pub type Pattern = [u8; (SHORT_ITEM + REACH).next_multiple_of(size_of::<Piece>())];

const WORD: usize = size_of::<u32>();
const LINE: usize = 128;

/// Copies between arrays of equal length, with a thread for each piece.
#[kernel(block = BYTES_THREADS)]
pub fn copy(input: In<u8>, output: Out<u8>) {
    let (start, pieces) = write_ends(output, |at| input.get(at));
    let index = thread::index_1d();
    if index < pieces.len() {
        set_whole(pieces, index, read_piece(input, start + index * size_of::<Piece>()));
    }
}

/// Fills with an item whose size divides a piece's: the byte at address `a` gets `piece[a % 16]`.
/// It spares the common types the start of [`fill`].
#[kernel(block = BYTES_THREADS)]
pub fn fill_pieces(output: Out<u8>, piece: Piece) {
    let shift = |at| 8 * ((output.address() + at) % size_of::<Piece>());
    let (_, pieces) = write_ends(output, |at| (u128::from_le_bytes(piece) >> shift(at)) as u8);
    for store in 0..FILL_STORES {
        let index = (thread::block_idx_x() * FILL_STORES + store) * BYTES_THREADS + thread::rank();
        if index < pieces.len() {
            set_whole(pieces, index, piece);
        }
    }
}

/// Writes an item of `size` bytes all over `output`. It starts `long`, or `short` if that is empty,
/// and repeats there for [`REACH`] more bytes.
///
/// The grid has a thread for each piece, or else a multiple of `size` blocks, so that all the pieces
/// of one thread are alike.
#[kernel(block = BYTES_THREADS)]
pub fn fill(output: Out<u8>, size: usize, long: In<u8>, short: Pattern) {
    if !long.is_empty() {
        return repeat(output, size, long);
    }
    // A parameter cannot be indexed at run time.
    let staged = shared_array![Pattern; 1];
    if thread::rank() == 0 {
        set_whole(staged, 0, short);
    }
    thread::sync_threads();
    repeat(output, size, staged.cast());
}

#[inline]
fn repeat<S: Space>(output: Out<u8>, size: usize, pattern: View<u8, S>) {
    let (start, pieces) = write_ends(output, |at| pattern.get(at % size));
    let piece = read_piece(pattern, (start + thread::index_1d() * size_of::<Piece>()) % size);
    for index in thread::grid_stride(pieces.len()) {
        set_whole(pieces, index, piece);
    }
}

/// Writes both ends of `output` byte by byte, and returns the place and the pieces of what lies
/// between. That starts a line, and is at least a word from either end.
#[inline]
fn write_ends(output: Out<u8>, byte: impl Fn(usize) -> u8) -> (usize, Out<Piece>) {
    const { assert!(BYTES_THREADS >= WORD + LINE + REACH) };
    let start = WORD + (output.address() + WORD).wrapping_neg() % LINE;
    let pieces = output.window(start, output.len().saturating_sub(start + WORD)).cast();
    let index = thread::index_1d();
    let at = if index < start { index } else { index + pieces.len() * size_of::<Piece>() };
    if at < output.len() {
        output.set(at, byte(at));
    }
    (start, pieces)
}

/// An unaligned piece is cut from the five words around it. The L1 cache merges those reads.
#[inline]
fn read_piece<S: Space>(bytes: View<u8, S>, at: usize) -> Piece {
    let address = bytes.address() + at;
    if address.is_multiple_of(size_of::<Piece>()) {
        return get_whole(bytes.slice(at..at + size_of::<Piece>()).cast(), 0);
    }
    let skipped = address % WORD;
    let words: [u32; 5] = bytes.slice(at - skipped..at - skipped + REACH).cast().get(0);
    let pair = |k: usize| u64::from(words[k + 1]) << 32 | u64::from(words[k]);
    bytemuck::cast::<[u32; 4], _>(from_fn(|k| (pair(k) >> (8 * skipped)) as u32))
}
