//! Samples of an array, and the hashes that pick and count them.

/// The index of item `i` of a sample that takes one from each `stride`, which is below 2^32. It rises
/// with `i`, so the sample breaks ties as the array does, and it is scrambled, so no period in the data
/// biases it.
#[inline]
pub fn index(i: usize, stride: usize) -> usize {
    let mixed = (i as u32).wrapping_mul(0x9e37_79b9);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) & 0xffff_0000;
    i * stride + ((mixed as usize * (stride as u32 as usize)) >> 32)
}

/// If the top k hold about `expected` sampled items, the odds that they hold this many are under
/// one in 10^10.
pub fn covering(expected: usize) -> usize {
    expected + 7 * expected.isqrt() + 20
}

/// The place of `key` in a table of `SLOTS`, a power of two. Fibonacci hashing spreads keys that lie
/// at even steps.
#[inline]
pub(crate) fn slot<const SLOTS: usize>(key: u32) -> usize {
    (key.wrapping_mul(0x9e37_79b9) >> (u32::BITS - SLOTS.ilog2())) as usize
}
