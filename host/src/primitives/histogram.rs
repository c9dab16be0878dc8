//! Histograms.

use std::ops::RangeBounds;

use bytemuck::Pod;
use gpu_kernels::{
    histogram::{BYTE_VALUES, Binned, Binning, Edges, HistogramKernels, Layout, MAX_BINS},
    offsets::Offset,
    tuning,
};

use crate::{Error, Grid, Properties, Result, Slice, SliceMut, Stream, stream::State};

/// Histograms of any [`Number`](crate::Number), with a bin for each of `counts`: 1 to 2^24 of them.
/// The counts are overwritten. They are `u64`, or `u32` for an input of under 2^32 items. NaN and
/// items outside the bins are not counted.
///
/// ```
/// let stream = warpkit::Device::simulator().stream()?;
/// let items = stream.upload(&[0.1f32, 0.2, 0.5, 0.9, 7.0])?;
/// let mut counts = stream.allocate::<u64>(2)?;
/// stream.histogram(&items, 0.0..1.0, &mut counts)?;
/// assert_eq!(stream.download(&counts)?, [2, 2]);
/// stream.histogram_by_edges(&items, &stream.upload(&[0.0, 0.15, 7.0])?, &mut counts)?;
/// assert_eq!(stream.download(&counts)?, [1, 4]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// Counts the items in equal parts of `range`, placing each as exact arithmetic would.
    ///
    /// For integers, `0..=255` is the same as `0..256`, and `..` is the whole type. For floats,
    /// `low..=high` also counts `high`, in the last bin.
    pub fn histogram<'a, T: Binned, C: Offset>(
        &self,
        input: impl Into<Slice<'a, T>>,
        range: impl RangeBounds<T::End>,
        counts: impl Into<SliceMut<'a, C>>,
    ) -> Result<()> {
        let (input, counts) = (input.into().cast::<T::Raw>(), counts.into());
        check_counts::<C>(input.len(), counts.len())?;
        let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
        let binning = T::even(start, end, counts.len()).map_err(|problem| {
            Error::InvalidArgument(format!("a histogram's range, {start:?} to {end:?}, {problem}"))
        })?;
        self.count(input, binning, input.nothing(), counts)
    }

    /// Counts the items in `edges[i]..edges[i + 1]`. The last bin also holds its upper edge, as in
    /// NumPy. Edges that fall or are NaN make the next wait return [`Error::BadData`].
    pub fn histogram_by_edges<'a, T: Pod, C: Offset>(
        &self,
        input: impl Into<Slice<'a, T>>,
        edges: impl Into<Slice<'a, T>>,
        counts: impl Into<SliceMut<'a, C>>,
    ) -> Result<()>
    where
        Edges: HistogramKernels<T>,
    {
        let (input, edges, counts) = (input.into(), edges.into(), counts.into());
        check_counts::<C>(input.len(), counts.len())?;
        Error::check_length("the array of edges", edges.len(), counts.len() + 1)?;
        self.count(input, Edges, edges, counts)
    }

    fn count<T: Pod, B: HistogramKernels<T>, C: Offset>(
        &self,
        input: Slice<T>,
        binning: B,
        edges: Slice<T>,
        counts: SliceMut<C>,
    ) -> Result<()> {
        let (len, bins, device) = (input.len(), counts.len(), self.device().properties());
        let windowed = Plan::windowed::<T, B>(len, bins, device);
        let plan =
            windowed.unwrap_or_else(|| Plan::cached::<T, B, C>(len, bins, edges.len(), device));
        let (share, window) = (plan.share as u32, plan.window as u32);
        let layout = Layout { share, window, copies: plan.copies as u16, wide: C::WIDE.into() };
        let (mut counts, complaints) = (counts.cast::<u32>(), self.complaints()?);
        if !plan.clears {
            // Unlike the driver's fill, a kernel overlaps the next launch.
            self.sequence(&mut counts, 0, 0)?;
        }
        self.with_state(State::Histogram, plan.gates, |gates| {
            let arguments = (input, binning, edges, layout, counts, gates, complaints);
            match windowed {
                Some(_) => self.launch(B::Windowed::default(), plan.grid, arguments),
                None => self.launch(B::Cached::default(), plan.grid, arguments),
            }
        })
    }
}

fn check_counts<C: Offset>(len: usize, bins: usize) -> Result<()> {
    let problem = if !(1..=MAX_BINS).contains(&bins) {
        format!("a histogram has 1 to {MAX_BINS} bins, not {bins}")
    } else if !C::WIDE && u32::try_from(len).is_err() {
        format!("u32 counts could overflow with {len} items: use u64 counts")
    } else {
        return Ok(());
    };
    Err(Error::InvalidArgument(problem))
}

/// A launch with a block for each window of the bins and each share of the items.
#[derive(Clone, Copy, Debug)]
struct Plan {
    grid: Grid,
    /// The items in a share.
    share: usize,
    /// The bins in a window.
    window: usize,
    copies: usize,
    gates: usize,
    /// Whether the kernel clears the counts.
    clears: bool,
}

impl Plan {
    /// For counting in shared memory. `None` if there are too many bins for that.
    fn windowed<T, B: Binning<T>>(len: usize, bins: usize, device: &Properties) -> Option<Self> {
        const SPARE: usize = 32;
        let room = device.max_shared_bytes.saturating_sub(B::SHARED_BYTES) / 16 * 4;
        let capacity = room.saturating_sub(SPARE).max(1);
        let fewest = bins.div_ceil(capacity);
        let most =
            if len >= tuning::HISTOGRAM_LEAST_LOAD * bins { tuning::HISTOGRAM_WINDOWS } else { 2 };
        let by_value = size_of::<T>() == 1;
        if !by_value && (fewest > most || bins > B::WINDOWED_BINS) {
            return None;
        }
        let (slots, fewest, work) =
            if by_value { (BYTE_VALUES, 1, len) } else { (bins, fewest, len * B::COST) };
        // Counting takes `work / shares`, and adding up the windows `slots * shares / rate`.
        let shares = (work * tuning::HISTOGRAM_FLUSH_RATE / slots)
            .isqrt()
            .min((work * size_of::<T>()).div_ceil(tuning::HISTOGRAM_LEAST_BYTES))
            .min(device.multiprocessors / fewest)
            // Counters in shared memory have 32 bits.
            .max((len >> 31) + 1);
        let count =
            (device.multiprocessors / shares).min(slots / tuning::HISTOGRAM_LEAST_BINS).max(fewest);
        let width = slots.div_ceil(count);
        let worthwhile = tuning::HISTOGRAM_COPIED_COUNTERS.min(capacity).min(len / shares / 8);
        let copies = 1 << (worthwhile / width).clamp(1, 32).ilog2();
        let counters = (width * copies + SPARE).next_multiple_of(4);
        // Bytes have one window, and so would have one warp to clear any number of bins.
        let clears = !by_value || bins <= tuning::HISTOGRAM_LEAST_BINS;
        Some(Self {
            grid: Grid::blocks((count, shares)).shared_bytes(4 * counters),
            share: len.div_ceil(shares).next_multiple_of(128),
            window: if clears { bins.div_ceil(count) } else { 0 },
            copies,
            gates: count,
            clears,
        })
    }

    /// For counting in global memory, in counts `C`.
    fn cached<T, B: Binning<T>, C>(
        len: usize,
        bins: usize,
        edges: usize,
        device: &Properties,
    ) -> Self {
        let tile = tuning::cached_histogram::<T>().tile();
        let share = (len / (4 * device.multiprocessors)).next_multiple_of(tile);
        let share = share.clamp(tile, tuning::HISTOGRAM_CACHE_ITEMS);
        // The blocks also check the edges, however few the items are.
        let shares = len.div_ceil(share).max(edges.div_ceil(tile)).max(1);
        // Each window reads and places all of the items again.
        let repays = B::COST == 1 && len >= bins / 4;
        let in_l2 = (device.l2_bytes / tuning::HISTOGRAM_L2_SHARE).max(1);
        let windows = if repays { (bins * size_of::<C>()).div_ceil(in_l2) } else { 1 };
        let windows = windows.min(tuning::HISTOGRAM_WINDOWS);
        let (grid, window) = (Grid::blocks((shares, windows)), bins.div_ceil(windows));
        Self { grid, share, window, copies: 1, gates: 0, clears: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;

    #[test]
    fn no_block_counts_enough_to_overflow() {
        let device = Device::simulator();
        for len in [(1 << 32) + 9, 1 << 33, 1 << 40] {
            let plan = Plan::windowed::<u8, Edges>(len, 1, device.properties()).unwrap();
            assert!(plan.share < 3 << 30, "{plan:?} for {len} items");
            assert!(check_counts::<u32>(len, 1).is_err() && check_counts::<u64>(len, 1).is_ok());
        }
    }
}
