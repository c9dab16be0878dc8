//! Reductions to one value.

use bytemuck::Pod;
use gpu_kernels::{
    inputs::{Item, Pair},
    number::Number,
    ops::{Identity, Map, Max, Min, Sum, Widen},
    reduce::{Arg, Indexed, ReduceKernel, WideProduct, WithIndex},
};

use super::inferred::Inferred;
use crate::{Error, Grid, Result, Scalar, Slice, Stream, stream::State};

/// Reductions, each one launch that gives the same bits on every run. The built-in ones take every
/// [`Number`]. Those that have no answer for no items return `None`.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let items = stream.upload(&[1u8, 200, 2, 200])?;
/// assert_eq!(stream.read(&stream.sum(&items)?)?, 403u64);
/// let largest = stream.read(&stream.argmax(&items)?.expect("there are items"))?;
/// assert_eq!((largest.index(), largest.value()), (1, 200));
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// The sum: in 64 bits for integers, and in `f32` for `f16` and `bf16`. Zero for no items.
    pub fn sum<'a, T: Number>(&self, input: impl Into<Slice<'a, T>>) -> Result<Scalar<T::Wide>>
    where
        Sum: ReduceKernel<T, Widen>,
    {
        let input = input.into();
        self.reduce_items::<T, _, Sum>(Widen, input, input.nothing())
    }

    /// The sum of `a[i] * b[i]`, multiplied and added in the type that [`sum`](Self::sum) gives.
    pub fn dot<'a, T: Number>(
        &self,
        a: impl Into<Slice<'a, T>>,
        b: impl Into<Slice<'a, T>>,
    ) -> Result<Scalar<T::Wide>>
    where
        Sum: ReduceKernel<Pair<T, T>, WideProduct>,
    {
        let (a, b) = (a.into(), b.into());
        Error::check_length("the second input", b.len(), a.len())?;
        self.reduce_items::<Pair<T, T>, _, Sum>(WideProduct, a, b)
    }

    /// The smallest item, or NaN if there is one.
    pub fn min<'a, T: Pod>(&self, input: impl Into<Slice<'a, T>>) -> Result<Option<Scalar<T>>>
    where
        Min: ReduceKernel<T, Identity>,
    {
        self.reduce(Min, input)
    }

    /// The largest item, or NaN if there is one.
    pub fn max<'a, T: Pod>(&self, input: impl Into<Slice<'a, T>>) -> Result<Option<Scalar<T>>>
    where
        Max: ReduceKernel<T, Identity>,
    {
        self.reduce(Max, input)
    }

    /// The first NaN, or else the first of the smallest items, with its index.
    pub fn argmin<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<Scalar<Indexed<T>>>>
    where
        Arg<Min>: ReduceKernel<T, WithIndex>,
    {
        self.map_reduce(WithIndex, Arg(Min), input)
    }

    /// The first NaN, or else the first of the largest items, with its index.
    pub fn argmax<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<Scalar<Indexed<T>>>>
    where
        Arg<Max>: ReduceKernel<T, WithIndex>,
    {
        self.map_reduce(WithIndex, Arg(Max), input)
    }

    /// The items combined from left to right, by an operator that has a `reduce_kernel!` line.
    pub fn reduce<'a, T: Pod, O>(
        &self,
        operator: O,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<Scalar<T>>>
    where
        Inferred<T, O>: ReduceKernel<T, Identity>,
    {
        self.map_reduce(Identity, operator, input)
    }

    /// [`reduce`](Self::reduce) of `map(input[i])`, which is never stored.
    pub fn map_reduce<'a, T: Pod, M: Map<T, Output: Pod>, O>(
        &self,
        map: M,
        _operator: O,
        input: impl Into<Slice<'a, T>>,
    ) -> Result<Option<Scalar<M::Output>>>
    where
        Inferred<T, O>: ReduceKernel<T, M>,
    {
        let input = input.into();
        (!input.is_empty())
            .then(|| self.reduce_items::<T, M, O>(map, input, input.nothing()))
            .transpose()
    }

    /// [`reduce`](Self::reduce) of `map(Pair(a[i], b[i]))`, which is never stored.
    pub fn zip_map_reduce<'a, A: Pod, B: Pod, M: Map<Pair<A, B>, Output: Pod>, O>(
        &self,
        map: M,
        _operator: O,
        a: impl Into<Slice<'a, A>>,
        b: impl Into<Slice<'a, B>>,
    ) -> Result<Option<Scalar<M::Output>>>
    where
        Inferred<A, O>: ReduceKernel<Pair<A, B>, M>,
    {
        let (a, b) = (a.into(), b.into());
        Error::check_length("the second input", b.len(), a.len())?;
        (!a.is_empty()).then(|| self.reduce_items::<Pair<A, B>, M, O>(map, a, b)).transpose()
    }

    fn reduce_items<I: Item, M: Map<I, Output: Pod>, O: ReduceKernel<I, M>>(
        &self,
        map: M,
        first: Slice<I::First>,
        second: Slice<I::Second>,
    ) -> Result<Scalar<M::Output>> {
        /// The counter's bytes, enough to keep the partial results aligned.
        const COUNTER: usize = 256;
        let kernel = O::Kernel::default();
        let in_runs = first.len().saturating_sub(O::SHAPE.run - 1);
        let blocks = in_runs.div_ceil(O::SHAPE.tile()).clamp(1, self.resident_blocks(kernel, 0)?);
        let mut result = self.scalar()?;
        self.with_state::<u8, _>(
            State::Reduce,
            COUNTER + blocks * size_of::<M::Output>(),
            |state| {
                let (finished, partials) = state.split_at(COUNTER);
                let (finished, partials) = (finished.cast::<u32>(), partials.cast::<M::Output>());
                self.launch(
                    kernel,
                    Grid::blocks(blocks),
                    (first, second, map, partials, finished, &mut result.0),
                )
            },
        )?;
        Ok(result)
    }
}
