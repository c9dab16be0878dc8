//! An array at any address, as runs that one aligned access each can move.

use crate::inputs::skew;

/// An array of under 2^32 items as aligned runs of `V`, and the loose items before and after those.
#[derive(Clone, Copy)]
pub struct Runs<const V: usize> {
    /// The items before the first run.
    pub head: usize,
    pub count: u32,
    loose: usize,
}

impl<const V: usize> Runs<V> {
    /// How many of an array's `len` items, of which there may be any number, lie before its first run.
    #[inline]
    pub fn head<T>(address: usize, len: usize) -> usize {
        ((V - skew::<T>(address, V)) % V).min(len)
    }

    #[inline]
    pub fn of<T>(address: usize, len: usize) -> Self {
        let head = Self::head::<T>(address, len);
        Self { head, count: ((len - head) / V) as u32, loose: head + (len - head) % V }
    }

    #[inline]
    pub fn start(self, run: u32) -> usize {
        self.head + run as usize * V
    }

    /// The index of the `n`th loose item. There are under `2 * V`.
    #[inline]
    pub fn loose(self, n: usize) -> Option<usize> {
        (n < self.loose).then(|| if n < self.head { n } else { n + self.count as usize * V })
    }
}
