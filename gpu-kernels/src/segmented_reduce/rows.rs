//! Reduces each row of a matrix. Rows are equally long, so the host can share them out.

use warpkit_device::prelude::*;

use crate::{
    block,
    inputs::Inputs,
    ops::{Identity, Map, Operator},
    reduce::reduce_span,
    tuning::Segmented,
    warp::reduce_team,
};

/// The short rows that a block takes, and how a team of lanes shares each.
#[plain]
#[derive(Debug)]
pub struct Tile {
    rows: u32,
    columns: u32,
    /// A team has 2 to the power of this many lanes.
    team_bits: u32,
    /// The neighbouring items that a lane folds.
    each: u32,
}

impl Tile {
    /// The tile for a matrix that is not empty, and how many of them cover it. A row is at most a
    /// warp's items. A small matrix gets small tiles, so that each multiprocessor has one.
    pub fn new(
        rows: usize,
        columns: usize,
        shape: Segmented,
        multiprocessors: usize,
    ) -> (Self, usize) {
        let height =
            (shape.row_threads * shape.items / columns).min(rows.div_ceil(multiprocessors));
        let needed = columns.div_ceil(shape.items).next_power_of_two();
        let spare = (shape.row_threads / height).min(columns).min(warp::SIZE);
        let team_bits = needed.max(spare).ilog2();
        let each = columns.div_ceil(1 << team_bits) as u32;
        let tile = Self { rows: height as u32, columns: columns as u32, team_bits, each };
        (tile, rows.div_ceil(height))
    }
}

/// Where a tile's item lies in shared memory. The gaps keep rows of any length out of one bank.
#[inline]
pub const fn padded(index: u32) -> usize {
    (index + index / 32 + index / 128) as usize
}

/// The items, the map, the tile and the output.
pub type ShortParams<T, M, Total> = (In<T>, M, Tile, Out<Total>);

/// A block reads its rows as one run, `N` items for each thread, and folds them from `staged`.
#[inline]
pub fn reduce_short_rows<T: Pod, M: Map<T, Output: Pod>, O: Operator<M::Output>, const N: usize>(
    (input, map, tile, output): ShortParams<T, M, M::Output>,
    staged: Shared<M::Output>,
) {
    let (t, threads) = (thread::thread_idx_x() as u32, thread::block_dim_x() as u32);
    let first_row = thread::block_idx_x() * tile.rows as usize;
    let output = output.window(first_row, tile.rows as usize);
    let (first, rows) = (first_row * tile.columns as usize, output.len() as u32);
    let items = input.window(first, rows.wrapping_mul(tile.columns) as usize);
    let Some(last) = (items.len() as u32).checked_sub(1) else { return };

    // The last item stands in for those past it, since `ptxas` puts off loads that have a condition.
    let index = |k: usize| (t + k as u32 * threads).min(last) as usize;
    // SAFETY: the index is clamped to the items.
    let loaded: [T; N] = core::array::from_fn(|k| unsafe { items.get_unchecked(index(k)) });
    for (k, &item) in loaded.iter().enumerate() {
        staged.set(padded(t) + padded(k as u32 * threads), map.map(item, first + index(k)));
    }
    thread::sync_threads();

    let lanes = 1 << tile.team_bits;
    let (team, column) = (t >> tile.team_bits, (t & (lanes - 1)) * tile.each);
    for top in thread::strided(0, rows as usize, (threads >> tile.team_bits) as usize) {
        let row = top as u32 + team;
        // The row's items from this lane's on.
        let left = if row < rows { tile.columns.saturating_sub(column) } else { 0 };
        let start = row * tile.columns + column;
        let item = |n: u32| staged.get(padded(start.wrapping_add(n) % (threads * N as u32)));
        let mine = (1..left.min(tile.each)).map(item).fold(item(0), O::combine);
        let total = reduce_team(0..tile.team_bits, mine, |bit| tile.each << bit < left, O::combine);
        if column == 0 && row < rows {
            output.set(row as usize, total);
        }
    }
}

/// How teams of lanes share long rows.
#[plain]
#[derive(Debug)]
pub struct Spans {
    /// The items in a row.
    pub columns: usize,
    /// The items that a team takes: under 2^32.
    pub len: usize,
    /// A team has 2 to the power of this many lanes. It is a warp unless it takes a whole row.
    pub team_bits: usize,
}

/// The items, the map, the spans, the output, a partial result for each block that shares a row, and
/// a counter for each such row that is zero before and after.
pub type LongParams<T, M, Total> = (In<T>, M, Spans, Out<Total>, Out<Total>, Out<u32>);

/// Each team takes a whole row, or else the grid's x picks a row and its y a part of it. The block
/// that finishes last then combines the parts. Which block that is does not change the bits.
#[inline]
pub fn reduce_long_rows<
    T: Pod,
    M: Map<T, Output: Pod>,
    O: Operator<M::Output>,
    const N: usize,
    const V: usize,
    const K: usize,
>(
    (input, map, spans, output, partials, finished): LongParams<T, M, M::Output>,
) {
    let (x, part, parts) = (thread::block_idx_x(), thread::block_idx_y(), thread::grid_dim_y());
    let (Spans { columns, team_bits, .. }, t) = (spans, thread::thread_idx_x());
    let (lanes, teams, team) = (1 << team_bits, thread::block_dim_x() >> team_bits, t >> team_bits);
    let (whole, leads) = (spans.len == columns, t & (lanes - 1) == 0);
    let (row, column) =
        if whole { (x * teams + team, 0) } else { (x, (part * teams + team) * spans.len) };
    // Teams past the last row reduce it again, to keep in step with their warp.
    let start = row.min(output.len().wrapping_sub(1)) * columns + column;
    let len = columns.saturating_sub(column).min(spans.len) as u32;
    let mut total = reduce_span::<T, M, O, V, K>(Inputs::of(input), map, start, len, lanes);

    if !whole {
        let busy = thread::sync_threads_count(leads && len > 0);
        total = block::reduce_warps(busy, total, O::combine);
    }
    if parts > 1 {
        if t == 0 {
            partials.set(row * parts + part, total);
        }
        if !block::arrives_last(finished, row, parts) || team > 0 {
            return;
        }
        let (partials, start) = (Inputs::of(partials.read_only()), row * parts);
        total = reduce_span::<_, _, O, 1, N>(partials, Identity, start, parts as u32, warp::SIZE);
    }
    if t == 0 || (whole && leads && row < output.len()) {
        output.set(row, total);
    }
}
