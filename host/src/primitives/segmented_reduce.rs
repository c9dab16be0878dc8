//! Reductions of each segment of an array.

use bytemuck::{Pod, Zeroable};
use gpu_kernels::{
    number::Number,
    offsets::Offset,
    ops::{Identity, Map, Max, Min, Sum, Widen},
    segmented_reduce::{Bounded, SegmentedReduceKernel},
};

use crate::{Error, Grid, Result, Slice, SliceMut, Stream, stream::State};

/// `output[i]` is the reduction of `input[offsets[i]..offsets[i + 1]]`, so there is one more offset
/// than there are results. Each is one launch that gives the same bits on every run, and that is
/// as fast for any mix of lengths.
///
/// Offsets are `u32` or `u64`, and need not start at 0 or end at the last item. If they fall or pass
/// the end, the next wait returns [`Error::BadData`].
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let (items, offsets) = (stream.upload(&[5i32, 6, 7])?, stream.upload(&[0u32, 0, 1, 1, 3])?);
/// let mut sums = stream.allocate(4)?;
/// stream.segmented_sum(&items, &offsets, &mut sums)?;
/// assert_eq!(stream.download(&sums)?, [0i64, 5, 0, 13]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// Each segment's sum, in the type that [`sum`](Self::sum) gives. Zero for an empty one.
    pub fn segmented_sum<'a, T: Number, I: Offset>(
        &self,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T::Wide>>,
    ) -> Result<()>
    where
        Sum: SegmentedReduceKernel<T, Widen>,
    {
        self.segmented_map_reduce(Widen, Sum, input, offsets, Zeroable::zeroed(), output)
    }

    /// Each segment's smallest item, or NaN if it has one. `T::MAX` or infinity for an empty one.
    pub fn segmented_min<'a, T: Bounded, I: Offset>(
        &self,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()>
    where
        Min: SegmentedReduceKernel<T, Identity>,
    {
        self.segmented_reduce(Min, input, offsets, T::HIGHEST, output)
    }

    /// Each segment's largest item, or NaN if it has one. `T::MIN` or minus infinity for an empty one.
    pub fn segmented_max<'a, T: Bounded, I: Offset>(
        &self,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()>
    where
        Max: SegmentedReduceKernel<T, Identity>,
    {
        self.segmented_reduce(Max, input, offsets, T::LOWEST, output)
    }

    /// Each segment's items combined from left to right, by an operator that has a
    /// `segmented_reduce_kernel!` line. An empty segment gives `empty`, which is never combined.
    pub fn segmented_reduce<'a, T: Pod + Send + Sync, I: Offset>(
        &self,
        operator: impl SegmentedReduceKernel<T, Identity>,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
        empty: T,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.segmented_map_reduce(Identity, operator, input, offsets, empty, output)
    }

    /// [`segmented_reduce`](Self::segmented_reduce) of `map(input[i])`, which is never stored.
    pub fn segmented_map_reduce<'a, T: Pod, M: Map<T, Output: Pod>, I: Offset>(
        &self,
        map: M,
        operator: impl SegmentedReduceKernel<T, M>,
        input: impl Into<Slice<'a, T>>,
        offsets: impl Into<Slice<'a, I>>,
        empty: M::Output,
        output: impl Into<SliceMut<'a, M::Output>>,
    ) -> Result<()> {
        let (offsets, output) = (offsets.into(), output.into());
        Error::check_length("the array of offsets", offsets.len(), output.len() + 1)?;
        if output.is_empty() {
            return Ok(());
        }
        self.reduce_segments((map, operator), input.into(), offsets, empty, output)
    }

    fn reduce_segments<
        T: Pod,
        M: Map<T, Output: Pod>,
        O: SegmentedReduceKernel<T, M>,
        I: Offset,
    >(
        &self,
        (map, _): (M, O),
        input: Slice<T>,
        offsets: Slice<I>,
        empty: M::Output,
        output: SliceMut<M::Output>,
    ) -> Result<()> {
        let (kernel, threads) = (O::ByOffsets::default(), O::SHAPE.threads);
        // No warp may take 2^31 steps.
        let steps = input.len() + output.len();
        let most = self.resident_blocks(kernel, 0)?.max(steps >> 31).min(threads);
        let blocks = steps.div_ceil(threads * O::SHAPE.items).min(most);
        let (offsets, complaints) = (offsets.cast::<u32>(), self.complaints()?);
        let (segments, values) =
            (&mut self.allocate::<u64>(blocks)?, &mut self.allocate::<M::Output>(blocks)?);
        self.with_state::<u32, _>(State::SegmentedReduce, 1, |finished| {
            let arguments = (
                input,
                map,
                offsets,
                I::WIDE,
                empty,
                output,
                segments,
                values,
                finished,
                complaints,
            );
            self.launch(kernel, Grid::blocks(blocks), arguments)
        })
    }
}
