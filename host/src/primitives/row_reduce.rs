//! Reductions of each row of a matrix.

use bytemuck::{Pod, Zeroable};
use gpu_kernels::{
    number::Number,
    ops::{Identity, Map, Max, Min, Sum, Widen},
    segmented_reduce::{
        Bounded, SegmentedReduceKernel,
        rows::{Spans, Tile},
    },
    tuning::{self, Segmented},
    warp,
};

use super::check_matrix;
use crate::{Grid, Result, Slice, SliceMut, Stream, stream::State};

/// The segmented reductions, for segments of one length: `input` is a matrix stored row after row, with `columns`
/// items in a row and a row for each item of `output`.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let (matrix, mut largest) = (stream.upload(&[1.0f32, 8.0, 3.0, 4.0, 5.0, 6.0])?, stream.allocate(2)?);
/// stream.row_max(&matrix, 3, &mut largest)?;
/// assert_eq!(stream.download(&largest)?, [8.0, 6.0]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// [`segmented_sum`](Self::segmented_sum) of each row.
    pub fn row_sum<'a, T: Number>(
        &self,
        input: impl Into<Slice<'a, T>>,
        columns: usize,
        output: impl Into<SliceMut<'a, T::Wide>>,
    ) -> Result<()>
    where
        Sum: SegmentedReduceKernel<T, Widen>,
    {
        self.row_map_reduce(Widen, Sum, input, columns, Zeroable::zeroed(), output)
    }

    /// [`segmented_min`](Self::segmented_min) of each row.
    pub fn row_min<'a, T: Bounded>(
        &self,
        input: impl Into<Slice<'a, T>>,
        columns: usize,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()>
    where
        Min: SegmentedReduceKernel<T, Identity>,
    {
        self.row_reduce(Min, input, columns, T::HIGHEST, output)
    }

    /// [`segmented_max`](Self::segmented_max) of each row.
    pub fn row_max<'a, T: Bounded>(
        &self,
        input: impl Into<Slice<'a, T>>,
        columns: usize,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()>
    where
        Max: SegmentedReduceKernel<T, Identity>,
    {
        self.row_reduce(Max, input, columns, T::LOWEST, output)
    }

    /// [`segmented_reduce`](Self::segmented_reduce) of each row.
    pub fn row_reduce<'a, T: Pod + Send + Sync>(
        &self,
        operator: impl SegmentedReduceKernel<T, Identity>,
        input: impl Into<Slice<'a, T>>,
        columns: usize,
        empty: T,
        output: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.row_map_reduce(Identity, operator, input, columns, empty, output)
    }

    /// [`segmented_map_reduce`](Self::segmented_map_reduce) of each row.
    pub fn row_map_reduce<'a, T: Pod, M: Map<T, Output: Pod>>(
        &self,
        map: M,
        operator: impl SegmentedReduceKernel<T, M>,
        input: impl Into<Slice<'a, T>>,
        columns: usize,
        empty: M::Output,
        output: impl Into<SliceMut<'a, M::Output>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        check_matrix("the input", input.len(), output.len(), columns)?;
        if input.is_empty() {
            return self.fill(output, empty);
        }
        self.reduce_rows((map, operator), input, columns, output)
    }

    fn reduce_rows<T: Pod, M: Map<T, Output: Pod>, O: SegmentedReduceKernel<T, M>>(
        &self,
        (map, _): (M, O),
        input: Slice<T>,
        columns: usize,
        output: SliceMut<M::Output>,
    ) -> Result<()> {
        let (rows, shape) = (output.len(), O::SHAPE);
        if columns <= tuning::LONGEST_SHORT_ROW.min(warp::SIZE * shape.items) {
            let (tile, tiles) =
                Tile::new(rows, columns, shape, self.device().properties().multiprocessors);
            return self.launch(
                O::ShortRows::default(),
                Grid::blocks(tiles),
                (input, map, tile, output),
            );
        }
        let kernel = O::LongRows::default();
        let (spans, grid) = share_long_rows(rows, columns, shape, self.resident_blocks(kernel, 0)?);
        let shared_rows = if grid.1 > 1 { rows } else { 0 };
        let mut partials = self.allocate::<M::Output>(shared_rows * grid.1)?;
        self.with_state::<u32, _>(State::RowReduce, shared_rows, |finished| {
            self.launch(
                kernel,
                Grid::blocks(grid),
                (input, map, spans, output, &mut partials, finished),
            )
        })
    }
}

/// The spans and the grid, on a device that holds `resident` blocks.
fn share_long_rows(
    rows: usize,
    columns: usize,
    shape: Segmented,
    resident: usize,
) -> (Spans, (usize, usize)) {
    let (lane_items, warps) = (shape.run * shape.runs, shape.row_threads / warp::SIZE);
    let loads = columns.div_ceil(warp::SIZE * lane_items);
    // A warp waits for each of its loads in turn, as a block for each row waits for each wave.
    if loads <= rows.div_ceil(resident).min(tuning::WHOLE_ROW_LOADS) {
        let team_bits = (columns / lane_items).clamp(shape.run, warp::SIZE).ilog2() as usize;
        let blocks = rows.div_ceil(shape.row_threads >> team_bits);
        return (Spans { columns, len: columns, team_bits }, (blocks, 1));
    }
    let parts = (resident / rows)
        .min(loads.div_ceil(warps * tuning::SHARED_ROW_LOADS))
        .max(columns.div_ceil(1 << 32));
    let len = columns.div_ceil(parts * warps).next_multiple_of(warp::SIZE * shape.run);
    let team_bits = warp::SIZE.ilog2() as usize;
    (Spans { columns, len, team_bits }, (rows, columns.div_ceil(len * warps)))
}
