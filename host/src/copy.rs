//! Copies and fills.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use gpu_kernels::{
    bytes::{self, Pattern, Piece, REACH, SHORT_ITEM},
    tuning::{BYTES_THREADS, DRIVER_FILL_BYTES, FILL_STORES},
};

use crate::{Error, Grid, Location, Result, Slice, SliceMut, Stream, backend::Command};

impl Stream {
    /// Copies between slices of equal length, each in device or [`Pinned`](crate::Pinned) memory.
    pub fn copy<'a, T: Pod, From: Location, To: Location>(
        &self,
        from: impl Into<Slice<'a, T, From>>,
        to: impl Into<SliceMut<'a, T, To>>,
    ) -> Result<()> {
        let (from, mut to) = (from.into(), to.into());
        Error::check_length("the copy's destination", to.len(), from.len())?;
        if from.bytes() == 0 {
            return Ok(());
        }
        // A kernel is faster than the driver, but on the simulator it may not read unwritten bytes.
        if let (Some(from), Some(to)) = (from.device_bytes(), to.device_bytes())
            && !self.device().is_simulator()
        {
            return self.launch(bytes::copy, Grid::blocks(blocks_for(from.len())), (from, to));
        }
        let command = Command::Copy { to: to.address(), from: from.address(), bytes: from.bytes() };
        // SAFETY: the command copies between just these slices.
        unsafe { self.submit(&mut [from.touch(), to.touch()], &command) }
    }

    /// Sets every item to `value`.
    pub fn fill<'a, T: Pod>(&self, items: impl Into<SliceMut<'a, T>>, value: T) -> Result<()> {
        let (output, item) = (items.into().cast::<u8>(), bytemuck::bytes_of(&value));
        if output.is_empty() {
            return Ok(());
        }
        let item = if item.iter().all(|&byte| byte == item[0]) { &item[..1] } else { item };
        let (to, bytes) = (output.address(), output.len());
        let driver_can = matches!(item.len(), 1 | 2 | 4) && to.is_multiple_of(item.len());
        if driver_can && (bytes <= DRIVER_FILL_BYTES || self.device().is_simulator()) {
            let command = Command::Fill { to, bytes, pattern: item.into() };
            // SAFETY: the command fills just this slice.
            return unsafe { self.submit(&mut [output.touch()], &command) };
        }
        self.repeat(output, item)
    }

    fn repeat(&self, output: SliceMut<u8>, item: &[u8]) -> Result<()> {
        let (size, most) = (item.len(), blocks_for(output.len()));
        let blocks = most.div_ceil(FILL_STORES);
        if size_of::<Piece>().is_multiple_of(size) {
            let piece: Piece = from_fn(|at| item[at.wrapping_sub(output.address()) & (size - 1)]);
            return self.launch(bytes::fill_pieces, Grid::blocks(blocks), (output, piece));
        }
        let grid = Grid::blocks(blocks.next_multiple_of(size).min(most));
        let mut short = Pattern::zeroed();
        for (place, &byte) in short.iter_mut().zip(item.iter().cycle()).take(size + REACH) {
            *place = byte;
        }
        if size <= SHORT_ITEM {
            let nothing = output.alias().nothing();
            return self.launch(bytes::fill, grid, (output, size, nothing, short));
        }
        // It reaches the device in short parts, because an upload cannot be part of a graph.
        let (pattern, mut long) = ([item, &item[..REACH]].concat(), self.allocate(size + REACH)?);
        for (part, start) in pattern.chunks(SHORT_ITEM).zip((0..).step_by(SHORT_ITEM)) {
            self.repeat(long.slice_mut(start..start + part.len()), part)?;
        }
        self.launch(bytes::fill, grid, (output, size, &long, short))
    }
}

/// Enough for a thread for each piece.
fn blocks_for(bytes: usize) -> usize {
    bytes.div_ceil(size_of::<Piece>() * BYTES_THREADS)
}
