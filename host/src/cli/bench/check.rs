//! Comparing results with their CPU references.

use std::fmt::Debug;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;
use warpkit::{Order, Pod};

const PART: usize = 1 << 16;

/// A number or a user's struct.
pub trait Value: Pod + PartialEq + Debug + Send + Sync {}
impl<T: Pod + PartialEq + Debug + Send + Sync> Value for T {}

/// Fails unless `found[i] == expected(i)` everywhere.
pub fn each<T>(what: &str, found: &[T], expected: impl Fn(usize) -> T + Sync) -> Result<()>
where
    T: PartialEq + Debug + Sync,
{
    if let Some(index) = first_failure(found.len(), |index| found[index] == expected(index)) {
        bail!("{what}[{index}] is {:?}, and the CPU has {:?}", found[index], expected(index));
    }
    Ok(())
}

/// Fails unless the slices are equal.
pub fn same<T>(what: &str, found: &[T], expected: &[T]) -> Result<()>
where
    T: PartialEq + Debug + Sync + Copy,
{
    let lengths = (found.len(), expected.len());
    ensure!(lengths.0 == lengths.1, "{what} has {} items, and the CPU {}", lengths.0, lengths.1);
    each(what, found, |index| expected[index])
}

/// Fails unless each `found[i]` is within `tolerance` of `expected(i)`, relative to it or to 1.
pub fn close<T: super::Item>(
    what: &str,
    found: &[T],
    tolerance: f64,
    expected: impl Fn(usize) -> f64 + Sync,
) -> Result<()> {
    let is_close = |index: usize| {
        let expected = expected(index);
        (found[index].to_f64() - expected).abs() <= tolerance * expected.abs().max(1.0)
    };
    if let Some(index) = first_failure(found.len(), is_close) {
        bail!("{what}[{index}] is {:?}, and the CPU has {}", found[index], expected(index));
    }
    Ok(())
}

/// Fails unless `holds` for every index below `len`.
pub fn all(what: &str, len: usize, holds: impl Fn(usize) -> bool + Sync) -> Result<()> {
    first_failure(len, holds).map_or(Ok(()), |index| bail!("{what} is wrong for item {index}"))
}

/// Whether a stable sort puts the item at index `a` before that at `b`.
pub fn precedes<K: PartialOrd>(order: Order, key: impl Fn(usize) -> K, a: usize, b: usize) -> bool {
    let (first, second) = (key(a), key(b));
    if first == second { a < b } else { (first < second) == (order == Order::Ascending) }
}

fn first_failure(len: usize, holds: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    (0..len.div_ceil(PART))
        .into_par_iter()
        .find_map_first(|part| (part * PART..len.min((part + 1) * PART)).find(|&i| !holds(i)))
}

#[test]
fn wrong_results_fail() {
    assert!(same("sum", &[1, 2], &[1, 2]).is_ok());
    assert!(same("sum", &[1, 2], &[1, 3]).is_err() && same("sum", &[1], &[1, 2]).is_err());
    assert!(close("sum", &[100.5f32], 0.01, |_| 100.0).is_ok());
    assert!(close("sum", &[102.0f32], 0.01, |_| 100.0).is_err());
    assert!(close("sum", &[f32::NAN], 0.01, |_| 100.0).is_err());
}
