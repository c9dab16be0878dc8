//! Gather and scatter.

use bytemuck::Pod;
use gpu_kernels::{
    elementwise::{
        indexed::{Index, Moves},
        sweep::Sweep,
    },
    tuning::{self, INDEXED, SWEEP_PARTS, SWEEP_SHAPE},
};

use crate::{Error, Grid, Result, Slice, SliceMut, Stream, stream::State};

/// Moves of items of any type, by `u32` or `u64` indices. An index that is out of bounds moves
/// nothing, and makes the next wait return [`Error::BadData`].
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let (letters, indices) = (stream.upload(b"abc")?, stream.upload(&[2u32, 0, 1])?);
/// let mut word = stream.allocate(3)?;
/// stream.gather(&letters, &indices, &mut word)?;
/// assert_eq!(stream.download(&word)?, b"cab");
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// `output[i] = input[indices[i]]`.
    pub fn gather<'a, T: Pod, I: Index>(
        &self,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (indices, output) = (indices.into(), output.into());
        Error::check_length("the output", output.len(), indices.len())?;
        self.move_items(input.into(), indices, output, false)
    }

    /// `output[indices[i]] = input[i]`. Equal indices are a race, which the simulator reports.
    pub fn scatter<'a, T: Pod, I: Index>(
        &self,
        input: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        let (input, indices) = (input.into(), indices.into());
        Error::check_length("the input", input.len(), indices.len())?;
        self.move_items(input, indices, output.into(), true)
    }

    fn move_items<T: Pod, I: Index>(
        &self,
        from: Slice<T>,
        indices: Slice<I>,
        to: SliceMut<T>,
        scatter: bool,
    ) -> Result<()> {
        match (size_of::<T>() | from.address() | to.address()).trailing_zeros() {
            0 | 1 => self.move_words::<T, u8, I>(from, indices, to, scatter),
            2 => self.move_words::<T, u32, I>(from, indices, to, scatter),
            _ => self.move_words::<T, u64, I>(from, indices, to, scatter),
        }
    }

    fn move_words<T: Pod, Word: Pod, I: Moves<Word>>(
        &self,
        from: Slice<T>,
        indices: Slice<I>,
        to: SliceMut<T>,
        scatter: bool,
    ) -> Result<()> {
        let (from, mut to) = (from.cast::<Word>(), to.cast::<Word>());
        let words = size_of::<T>() / size_of::<Word>();
        let done = if words == 1 && !scatter {
            self.gather_in_sweeps(from, indices, (&mut to).into())?
        } else {
            0
        };
        let (indices, to) = (indices.slice(done..), to.into_slice(done..));
        let grid = Grid::blocks((indices.len() * words).div_ceil(INDEXED.tile()));
        self.launch(
            I::Tiles::default(),
            grid,
            (from, indices, to, words, scatter, self.complaints()?),
        )
    }

    /// Gathers the whole tiles of a large gather from a large input, and returns their items.
    fn gather_in_sweeps<Word: Pod, I: Moves<Word>>(
        &self,
        input: Slice<Word>,
        indices: Slice<I>,
        output: SliceMut<Word>,
    ) -> Result<usize> {
        let (device, tiles) = (self.device().properties(), indices.len() / SWEEP_SHAPE.tile());
        let resident = device.multiprocessors * tuning::sweep_blocks::<Word, I>();
        let part_bytes = (device.l2_bytes / tuning::SWEEP_PARTS_IN_L2).max(1);
        let parts = (input.len() * size_of::<Word>()).div_ceil(part_bytes).min(*SWEEP_PARTS.end());
        if tiles < resident || parts < *SWEEP_PARTS.start() || input.len() > u32::MAX as usize {
            return Ok(0);
        }
        let sweep =
            Sweep { part_len: input.len().div_ceil(parts) as u32, resident: resident as u32 };
        let complaints = self.complaints()?;
        self.with_state::<u32, _>(State::Sweep, 1, |visited| {
            let arguments = (input, indices, output, sweep, visited, complaints);
            self.launch(I::Sweeps::default(), Grid::blocks(tiles), arguments)
        })?;
        Ok(tiles * SWEEP_SHAPE.tile())
    }
}
