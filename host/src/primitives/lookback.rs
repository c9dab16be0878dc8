//! What the single-pass primitives share.

use bytemuck::Pod;
use gpu_kernels::{lookback::state_words, tuning::Rows};

use crate::{Error, Grid, Result, Scalar, SliceMut, Stream, stream::State};

impl Stream {
    /// Lends `launch` the grid and the tile states for `len` items whose tiles add up to a `Total`.
    pub(super) fn single_pass<Total>(
        &self,
        len: usize,
        shape: Rows,
        launch: impl FnOnce(Grid, SliceMut<u64>) -> Result<()>,
    ) -> Result<()> {
        let tiles = len.div_ceil(shape.tile());
        let bytes = state_words::<Total>(tiles) * size_of::<u64>();
        self.with_whole_state(State::LookBack, bytes, |states| {
            launch(Grid::blocks(tiles), states.cast())
        })
    }

    /// [`single_pass`](Self::single_pass) of a kernel that also writes a count.
    pub(super) fn counting_pass<Total>(
        &self,
        len: usize,
        shape: Rows,
        launch: impl FnOnce(Grid, SliceMut<usize>, SliceMut<u64>) -> Result<()>,
    ) -> Result<Scalar<usize>> {
        let mut count = self.scalar()?;
        self.single_pass::<Total>(len.max(1), shape, |grid, states| {
            launch(grid, count.0.slice_mut(..), states)
        })?;
        Ok(count)
    }
}

/// `output`, if it has room for all `len` items: the host never learns how many it gets.
pub(super) fn with_room<'a, T: Pod>(
    what: &'static str,
    output: impl Into<SliceMut<'a, T>>,
    len: usize,
) -> Result<SliceMut<'a, T>> {
    let output = output.into();
    Error::check_length(what, output.len().min(len), len)?;
    Ok(output.into_slice(..len))
}
