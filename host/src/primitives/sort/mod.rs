//! Sorts, of whole arrays and of segments.

mod run;
mod sizes;

use gpu_kernels::{
    key::{Coding, Key, Order},
    offsets::Offset,
    sort::{Keys4, Keys8, Pairs4And4, Pairs4And8, Pairs8And4, Pairs8And8},
};

use self::run::{Column, Request};
use crate::{Error, Pod, Result, Slice, SliceMut, Stream};

/// Stable sorts of 32- and 64-bit [`Key`]s. Floats have the order of `total_cmp`, and keep their
/// bits. Values are any plain type of 4 or 8 bytes.
///
/// ```
/// use warpkit::Order;
///
/// let stream = warpkit::Device::simulator().stream()?;
/// let mut scores = stream.upload(&[0.5f32, -1.0, 2.0, 0.5])?;
/// let mut ranking = stream.zeros::<u32>(4)?;
/// stream.argsort(&scores, &mut ranking, Order::Descending)?;
/// assert_eq!(stream.download(&ranking)?, [2, 0, 3, 1]);
///
/// stream.sort(&mut scores)?;
/// assert_eq!(stream.download(&scores)?, [-1.0, 0.5, 0.5, 2.0]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// Sorts `keys` in place, smallest first.
    pub fn sort<'a, K: Key>(&self, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
        self.sort_columns::<K>(in_place(keys.into()), None, None, Order::Ascending)
    }

    /// Sorts `keys` in place, largest first.
    pub fn sort_descending<'a, K: Key>(&self, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
        self.sort_columns::<K>(in_place(keys.into()), None, None, Order::Descending)
    }

    /// Writes `keys` to `sorted`, in `order`.
    pub fn sort_into<'a, K: Key>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        sorted: impl Into<SliceMut<'a, K>>,
        order: Order,
    ) -> Result<()> {
        let keys = apart("the output", keys.into(), sorted.into())?;
        self.sort_columns::<K>(keys, None, None, order)
    }

    /// Sorts `keys` in place, and moves each value with its key.
    pub fn sort_pairs<'a, K: Key, V: Pod>(
        &self,
        keys: impl Into<SliceMut<'a, K>>,
        values: impl Into<SliceMut<'a, V>>,
        order: Order,
    ) -> Result<()> {
        let (keys, values) = pairs_in_place(keys.into(), values.into())?;
        self.sort_columns::<K>(keys, Some(values), None, order)
    }

    /// [`sort_pairs`](Self::sort_pairs) into other buffers.
    pub fn sort_pairs_into<'a, K: Key, V: Pod>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        sorted_keys: impl Into<SliceMut<'a, K>>,
        sorted_values: impl Into<SliceMut<'a, V>>,
        order: Order,
    ) -> Result<()> {
        let (keys, values) =
            pairs_apart(keys.into(), values.into(), sorted_keys.into(), sorted_values.into())?;
        self.sort_columns::<K>(keys, Some(values), None, order)
    }

    /// Writes the indices, `u32` or `u64`, at which `keys` are in `order`.
    pub fn argsort<'a, K: Key, I: Offset>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        indices: impl Into<SliceMut<'a, I>>,
        order: Order,
    ) -> Result<()> {
        let (keys, indices) = (keys.into(), indices.into());
        Error::check_length("the output", indices.len(), keys.len())?;
        if !I::WIDE && keys.len() > 1 << 32 {
            let problem = format!("the indices of {} keys do not fit in u32: use u64", keys.len());
            return Err(Error::InvalidArgument(problem));
        }
        let mut sorted = self.allocate::<K>(keys.len())?;
        let indices = Column { input: Some(keys.nothing()), output: indices.cast() };
        let keys = apart("the output", keys, sorted.slice_mut(..))?;
        self.sort_columns::<K>(keys, Some(indices), None, order)
    }
}

/// Stable sorts of each segment `offsets[i]..offsets[i + 1]`, for any mix of lengths. Items before
/// the first offset or after the last keep their places. Offsets that fall or pass the end give
/// [`Error::BadData`] at the next wait, and nothing is written.
///
/// ```
/// use warpkit::Order;
///
/// let stream = warpkit::Device::simulator().stream()?;
/// let mut keys = stream.upload(&[3, 1, 2, 9, -4])?;
/// stream.segmented_sort(&mut keys, &stream.upload(&[0u32, 3, 3, 5])?, Order::Ascending)?;
/// assert_eq!(stream.download(&keys)?, [1, 2, 3, -4, 9]);
/// # Ok::<(), warpkit::Error>(())
/// ```
impl Stream {
    /// Sorts each segment of `keys` in place.
    pub fn segmented_sort<'a, K: Key, O: Offset>(
        &self,
        keys: impl Into<SliceMut<'a, K>>,
        offsets: impl Into<Slice<'a, O>>,
        order: Order,
    ) -> Result<()> {
        self.sort_columns::<K>(in_place(keys.into()), None, words(offsets.into()), order)
    }

    /// [`segmented_sort`](Self::segmented_sort) into another buffer.
    pub fn segmented_sort_into<'a, K: Key, O: Offset>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        offsets: impl Into<Slice<'a, O>>,
        sorted: impl Into<SliceMut<'a, K>>,
        order: Order,
    ) -> Result<()> {
        let keys = apart("the output", keys.into(), sorted.into())?;
        self.sort_columns::<K>(keys, None, words(offsets.into()), order)
    }

    /// Sorts each segment of `keys` in place, and moves each value with its key.
    pub fn segmented_sort_pairs<'a, K: Key, V: Pod, O: Offset>(
        &self,
        keys: impl Into<SliceMut<'a, K>>,
        values: impl Into<SliceMut<'a, V>>,
        offsets: impl Into<Slice<'a, O>>,
        order: Order,
    ) -> Result<()> {
        let (keys, values) = pairs_in_place(keys.into(), values.into())?;
        self.sort_columns::<K>(keys, Some(values), words(offsets.into()), order)
    }

    /// [`segmented_sort_pairs`](Self::segmented_sort_pairs) into other buffers.
    pub fn segmented_sort_pairs_into<'a, K: Key, V: Pod, O: Offset>(
        &self,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        offsets: impl Into<Slice<'a, O>>,
        sorted_keys: impl Into<SliceMut<'a, K>>,
        sorted_values: impl Into<SliceMut<'a, V>>,
        order: Order,
    ) -> Result<()> {
        let (keys, values) =
            pairs_apart(keys.into(), values.into(), sorted_keys.into(), sorted_values.into())?;
        self.sort_columns::<K>(keys, Some(values), words(offsets.into()), order)
    }

    /// Picks the kernels by the widths of the keys and the values.
    fn sort_columns<'a, K: Key>(
        &self,
        keys: Column<'a>,
        values: Option<Column<'a>>,
        offsets: Option<(Slice<'a, u32>, bool)>,
        order: Order,
    ) -> Result<()> {
        let len = keys.output.len() / size_of::<K>();
        let value_bytes = values.as_ref().map_or(0, |values| values.output.len() / len.max(1));
        let coding = Coding::of::<K>(order);
        let request = Request { keys, values: values.filter(|_| len > 0), offsets };
        match (size_of::<K>(), value_bytes) {
            (4, 0) => self.run_sort::<Keys4>(request, bytemuck::cast(coding)),
            (4, 4) => self.run_sort::<Pairs4And4>(request, bytemuck::cast(coding)),
            (4, _) => self.run_sort::<Pairs4And8>(request, bytemuck::cast(coding)),
            (_, 0) => self.run_sort::<Keys8>(request, bytemuck::cast(coding)),
            (_, 4) => self.run_sort::<Pairs8And4>(request, bytemuck::cast(coding)),
            _ => self.run_sort::<Pairs8And8>(request, bytemuck::cast(coding)),
        }
    }
}

fn in_place<T: Pod>(items: SliceMut<T>) -> Column {
    Column { input: None, output: items.cast() }
}

fn apart<'a, T: Pod>(
    what: &'static str,
    input: Slice<'a, T>,
    output: SliceMut<'a, T>,
) -> Result<Column<'a>> {
    Error::check_length(what, output.len(), input.len())?;
    Ok(Column { input: Some(input.cast()), output: output.cast() })
}

fn pairs_in_place<'a, K: Pod, V: Pod>(
    keys: SliceMut<'a, K>,
    values: SliceMut<'a, V>,
) -> Result<(Column<'a>, Column<'a>)> {
    check_values(values.alias(), keys.len())?;
    Ok((in_place(keys), in_place(values)))
}

fn pairs_apart<'a, K: Pod, V: Pod>(
    keys: Slice<'a, K>,
    values: Slice<'a, V>,
    sorted_keys: SliceMut<'a, K>,
    sorted_values: SliceMut<'a, V>,
) -> Result<(Column<'a>, Column<'a>)> {
    check_values(values, keys.len())?;
    let output = sorted_values.alias();
    let keys = apart("the output of keys", keys, sorted_keys)?;
    let moved = apart("the output of values", values, sorted_values)?;
    check_values(output, values.len()).map(|()| (keys, moved))
}

/// Values move as integers of their size.
fn check_values<V: Pod>(values: Slice<V>, len: usize) -> Result<()> {
    const {
        assert!(
            matches!(size_of::<V>(), 4 | 8),
            "a sort's values have 4 or 8 bytes: use argsort and gather"
        )
    };
    Error::check_length("the array of values", values.len(), len)?;
    if values.address().is_multiple_of(size_of::<V>()) {
        return Ok(());
    }
    let size = size_of::<V>();
    Err(Error::InvalidArgument(format!(
        "a sort's values of {size} bytes must be aligned to {size}"
    )))
}

fn words<O: Offset>(offsets: Slice<O>) -> Option<(Slice<u32>, bool)> {
    Some((offsets.cast(), O::WIDE))
}
