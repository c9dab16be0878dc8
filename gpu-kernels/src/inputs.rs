//! One input array or two, read as one sequence of items.

use warpkit_device::{In, Pod, view::access_width};

/// What two arrays hold at one index.
#[derive(Clone, Copy, Debug)]
pub struct Pair<A, B>(pub A, pub B);

/// The item of one array, or a [`Pair`] from two.
pub trait Item: Copy {
    /// The first array's item type.
    type First: Pod;
    /// The second array's, or `()`.
    type Second: Pod;

    /// The item, from its parts.
    fn join(first: Self::First, second: Self::Second) -> Self;
}

impl<T: Pod> Item for T {
    type First = T;
    type Second = ();

    #[inline]
    fn join(first: T, (): ()) -> T {
        first
    }
}

impl<A: Pod, B: Pod> Item for Pair<A, B> {
    type First = A;
    type Second = B;

    #[inline]
    fn join(first: A, second: B) -> Self {
        Self(first, second)
    }
}

/// The arrays that the items `I` come from. An array of `()` is never read and has no end.
#[derive(Clone, Copy)]
pub struct Inputs<I: Item>(pub In<I::First>, pub In<I::Second>);

impl<T: Pod> Inputs<T> {
    /// One array.
    #[inline]
    pub fn of(array: In<T>) -> Self {
        Self(array, array.cast())
    }
}

impl<I: Item> Inputs<I> {
    /// At most `count` items from `start` on.
    #[inline]
    pub fn window(self, start: usize, count: usize) -> Self {
        Self(self.0.window(start, count), self.1.window(start, count))
    }

    /// The number of items.
    #[inline]
    pub fn count(self) -> usize {
        count(self.0).min(count(self.1))
    }

    /// # Safety
    ///
    /// `index` is under [`count`](Self::count).
    #[inline]
    pub unsafe fn get(self, index: usize) -> I {
        // SAFETY: the caller's promise.
        unsafe { I::join(item(self.0, index), item(self.1, index)) }
    }

    /// `K` runs of `V` items, the `k`th at `start(k)`, with all the loads in flight together.
    ///
    /// # Safety
    ///
    /// The runs end within [`count`](Self::count), and lie multiples of `V` apart. If they are
    /// `on_boundaries`, the first array has no [`skew`] there.
    #[inline]
    pub unsafe fn runs<const V: usize, const K: usize>(
        self,
        start: impl Fn(usize) -> usize,
        on_boundaries: bool,
    ) -> [[I; V]; K] {
        // An item that is less aligned than its size can lie between the boundaries.
        let aligned = on_boundaries && align_of::<I::First>() >= access_width::<I::First, 1>();
        // SAFETY: the caller's promise.
        let (first, second) = unsafe {
            (runs::<_, V, K>(self.0, &start, aligned), runs::<_, V, K>(self.1, &start, false))
        };
        core::array::from_fn(|k| core::array::from_fn(|v| I::join(first[k][v], second[k][v])))
    }
}

#[inline]
fn count<T: Pod>(array: In<T>) -> usize {
    if size_of::<T>() == 0 { usize::MAX } else { array.len() }
}

#[inline]
unsafe fn item<T: Pod>(array: In<T>, index: usize) -> T {
    // SAFETY: the caller keeps the index in bounds.
    if size_of::<T>() == 0 { T::zeroed() } else { unsafe { array.get_unchecked(index) } }
}

/// An unaligned array is read item by item. The L1 cache merges those reads, so memory sees the
/// same traffic.
#[inline]
unsafe fn runs<T: Pod, const V: usize, const K: usize>(
    array: In<T>,
    start: impl Fn(usize) -> usize,
    surely_aligned: bool,
) -> [[T; V]; K] {
    let address = array.address() + start(0) * size_of::<T>();
    let aligned = surely_aligned || address.is_multiple_of(access_width::<T, V>());
    // SAFETY: the caller keeps the runs in bounds, and whole runs apart, so all or none are aligned.
    unsafe {
        if aligned && size_of::<T>() > 0 {
            core::array::from_fn(|k| array.load_array(start(k)))
        } else {
            core::array::from_fn(|k| core::array::from_fn(|v| item(array, start(k) + v)))
        }
    }
}

/// How many items `address` lies past a boundary of `items` items. Tiles that start this far
/// before an array are aligned, whatever slice it is.
#[inline]
pub const fn skew<T>(address: usize, items: usize) -> usize {
    if size_of::<T>().is_power_of_two() { address / size_of::<T>() % items } else { 0 }
}
