//! The three places where a sort's items can lie.

use core::hint::select_unpredictable;

use warpkit_device::{
    prelude::*,
    view::{Global, OnChip, View, Writable},
};

use super::{Widths, lean::me, share::Share};
use crate::key::{Bits, Coding};

/// Which copy of the items holds some of them now.
#[plain]
#[derive(Debug, PartialEq, Eq)]
pub struct Place(u32);

impl Place {
    /// The caller's input, which is never written.
    pub const INPUT: Self = Self(0);
    /// The caller's output. A sort in place starts here.
    pub const OUTPUT: Self = Self(1);
    const SPARE: Self = Self(2);

    /// Where a partition moves the items from here.
    #[inline]
    pub(super) fn next(self) -> Self {
        if self == Self::SPARE { Self::OUTPUT } else { Self::SPARE }
    }

    #[inline]
    fn source<T: Pod>(self, input: In<T>, output: Out<T>, spare: Out<T>) -> In<T> {
        // With an `if`, LLVM would choose between the views' addresses, and keep them in memory.
        select_unpredictable(self == Self::INPUT, input, self.target(output, spare).read_only())
    }

    #[inline]
    fn target<T: Pod>(self, output: Out<T>, spare: Out<T>) -> Out<T> {
        select_unpredictable(self == Self::SPARE, spare, output)
    }
}

type Copies<T> = (In<T>, Out<T>, Out<T>);

/// Keys and values. In global memory, keys are never encoded.
pub struct Items<W: Widths> {
    pub(super) keys: Copies<W::Key>,
    /// With an empty input, each value starts as its item's index.
    pub(super) values: Copies<W::Value>,
    pub(super) coding: Coding<W::Key>,
}

impl<W: Widths> Clone for Items<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: Widths> Copy for Items<W> {}

impl<W: Widths> Items<W> {
    /// The key at `index`, not encoded.
    #[inline]
    pub(super) fn key(self, place: Place, index: usize) -> W::Key {
        place.source(self.keys.0, self.keys.1, self.keys.2).get_or(index, W::Key::ZERO)
    }

    /// The `len` items from `start` on, to read.
    #[inline]
    pub(super) fn source(self, place: Place, start: usize, len: u32) -> Source<W> {
        let keys = place.source(self.keys.0, self.keys.1, self.keys.2);
        let values = place.source(self.values.0, self.values.1, self.values.2);
        let (skip, count) = if W::PAIRS && !values.is_empty() { (start, len) } else { (0, 0) };
        Source {
            keys: keys.slice(start..).slice(..len as usize),
            values: if W::PAIRS {
                values.slice(skip..).slice(..thread::opaque(count) as usize)
            } else {
                values
            },
            start,
        }
    }

    /// The `len` items from `start` on, to write.
    #[inline]
    pub(super) fn target(self, place: Place, start: usize, len: usize) -> Pairs<W, Global> {
        let values = place.target(self.values.1, self.values.2);
        Pairs {
            keys: place.target(self.keys.1, self.keys.2).slice(start..start + len),
            values: if W::PAIRS { values.slice(start..start + len) } else { values },
        }
    }
}

/// Some neighbouring items in global memory.
pub(super) struct Source<W: Widths> {
    keys: In<W::Key>,
    values: In<W::Value>,
    start: usize,
}

impl<W: Widths> Source<W> {
    /// This thread's keys of the tile that begins `skip` items in. The other rows hold anything.
    #[inline]
    pub fn keys<const N: usize>(&self, skip: u32, mine: Share<N>) -> [W::Key; N] {
        mine.skipping(skip).load(self.keys)
    }

    /// Starts to bring `len` keys into the L2 cache, up to a line of it for each thread.
    #[inline]
    pub fn prefetch_keys(&self, skip: u32, len: u32) {
        prefetch(self.keys, skip, len);
    }

    /// The same for values.
    #[inline]
    pub fn prefetch_values(&self, skip: u32, len: u32) {
        if W::PAIRS {
            prefetch(self.values, skip, len);
        }
    }

    /// The values of [`keys`](Self::keys).
    #[inline]
    pub fn values<const N: usize>(&self, skip: u32, mine: Share<N>) -> [W::Value; N] {
        let mine = mine.skipping(skip);
        let index = |row| W::Value::truncate((self.start + mine.position(row)) as u64);
        if !W::PAIRS {
            [W::Value::ZERO; N]
        } else if self.values.is_empty() {
            core::array::from_fn(index)
        } else {
            mine.load(self.values)
        }
    }
}

#[inline]
fn prefetch<T: Pod>(items: In<T>, skip: u32, len: u32) {
    let ahead = (me() * (128 / size_of::<T>())) as u32;
    if ahead < len {
        items.prefetch((skip + ahead) as usize);
    }
}

/// Keys, and as many values if the sort has any.
pub(super) struct Pairs<W: Widths, S> {
    pub keys: View<W::Key, S>,
    pub values: View<W::Value, S>,
}

impl<W: Widths, S: Writable> Pairs<W, S> {
    /// # Safety
    ///
    /// `index` is in bounds of the keys.
    #[inline]
    #[track_caller]
    pub unsafe fn set(&self, index: usize, key: W::Key, value: W::Value) {
        // SAFETY: the caller's promise, and there are as many values.
        unsafe {
            self.keys.set_unchecked(index, key);
            if W::PAIRS {
                self.values.set_unchecked(index, value);
            }
        }
    }

    /// # Safety
    ///
    /// `index` is in bounds of the keys.
    #[inline]
    #[track_caller]
    pub unsafe fn value(&self, index: usize) -> W::Value {
        // SAFETY: the caller's promise, and there are as many values.
        if W::PAIRS { unsafe { self.values.get_unchecked(index) } } else { W::Value::ZERO }
    }
}

impl<W: Widths> Pairs<W, OnChip> {
    /// Takes room for `len` items off the front of `memory`.
    #[inline]
    pub fn carve(memory: &mut Shared<u64>, len: usize) -> Self {
        Self { keys: carve(memory, len), values: carve(memory, if W::PAIRS { len } else { 0 }) }
    }
}

/// Takes room for `len` items, a whole number of 8 bytes, off the front of `memory`.
#[inline]
pub(super) fn carve<T: Pod>(memory: &mut Shared<u64>, len: usize) -> Shared<T> {
    let words = len * size_of::<T>() / 8;
    let front = memory.slice(..words).cast::<T>().slice(..len);
    *memory = memory.slice(words..);
    front
}
