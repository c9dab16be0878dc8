//! The benchmark's data. Each item is a function of its index, so the programs in `peers/` make the
//! same bits on the GPU, and a check can remake any window.

use std::{fmt::Debug, str::FromStr};

use anyhow::{Error, Result, bail};
use rayon::prelude::*;
use warpkit::{Pod, bf16, f16};

use super::case::number;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Uniform,
    Equal,
    /// Half of the items lie in the lowest 256th of the range.
    Skewed,
    Sorted,
    Reversed,
    /// Sixteen values.
    FewValued,
    /// The 1,024 lowest values.
    SmallRange,
    /// A sum of four uniform terms, centred on zero where the type has a sign.
    Normal,
    /// A thousand values.
    Categories,
    /// Hashed values, the `k`th commonest with a share of about `k^(-4/3) / 3`.
    Zipf,
    /// Each bit is set with a chance of 1 in 8 (Thearling and Smith, 1992).
    Sparse,
    /// Thirty clusters, each a millionth of the range wide.
    Clustered,
    /// 0 or 1, for flags.
    Coin,
    /// 0, 1, 2 and so on, each this many times, for keys.
    Runs(usize),
}

impl FromStr for Distribution {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "uniform" => Self::Uniform,
            "equal" => Self::Equal,
            "skewed" => Self::Skewed,
            "sorted" => Self::Sorted,
            "reversed" => Self::Reversed,
            "few-valued" => Self::FewValued,
            "small-range" => Self::SmallRange,
            "normal" => Self::Normal,
            "categories" => Self::Categories,
            "zipf" => Self::Zipf,
            "sparse" => Self::Sparse,
            "clustered" => Self::Clustered,
            _ => bail!(
                "there is no variant `{name}`: use unaligned, uniform, equal, skewed, sorted, \
                 reversed, few-valued, small-range, normal, categories, zipf, sparse or clustered"
            ),
        })
    }
}

/// A type that cases run on.
pub trait Item: Pod + PartialOrd + Debug + Send + Sync {
    /// How many of a word's top bits it keeps.
    const PRECISION: u32;

    /// Maps words, in order, onto an integer's whole range, or onto [0, 1) less a half if `centred`.
    fn from_word(word: u64, centred: bool) -> Self;

    fn to_f64(self) -> f64;

    /// The value that `percent` of uniform data lies below.
    fn percentile(percent: usize) -> Self {
        Self::from_word((((percent as u64) << 56) / 100) << 8, false)
    }
}

macro_rules! integer_items {
    ($($type:ty),*) => {$(
        impl Item for $type {
            const PRECISION: u32 = Self::BITS;

            #[inline]
            fn from_word(word: u64, _: bool) -> Self {
                (word >> (64 - Self::BITS)) as Self ^ Self::MIN
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
integer_items!(u8, u32, i32, u64, i64);

macro_rules! float_items {
    ($($type:ty: $narrow:expr),*) => {$(
        impl Item for $type {
            const PRECISION: u32 = Self::MANTISSA_DIGITS;

            #[inline]
            fn from_word(word: u64, centred: bool) -> Self {
                let unit = (word >> (64 - Self::PRECISION)) as f64 / (1u64 << Self::PRECISION) as f64;
                $narrow(if centred { unit - 0.5 } else { unit })
            }

            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }
    )*};
}
float_items!(f16: f16::from_f64, bf16: bf16::from_f64, f32: |x| x as f32, f64: |x| x);

/// SplitMix64 (Steele, Lea and Flood, 2014) as a function of its counter.
#[inline]
fn mix(counter: u64) -> u64 {
    let z = counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// All that decides a pool's items.
#[derive(Clone, Copy, PartialEq)]
pub struct Recipe {
    distribution: Distribution,
    seed: u64,
    /// Ordered data starts again after this many items.
    period: u64,
}

impl Recipe {
    pub fn new(distribution: Distribution, seed: u64, window_stride: usize) -> Self {
        let ordered = matches!(distribution, Distribution::Sorted | Distribution::Reversed);
        Self { distribution, seed, period: if ordered { window_stride as u64 } else { 1 } }
    }

    #[inline]
    pub fn item<T: Item>(&self, index: usize) -> T {
        let (index, dropped) = (index as u64, 64 - T::PRECISION);
        let random = mix((self.seed << 40) + index);
        let word = match self.distribution {
            Distribution::Uniform => random,
            Distribution::Equal => 0x5555_5555_5555_5555,
            Distribution::Skewed => random >> (random & 15),
            Distribution::Sorted => index % self.period * (u64::MAX / self.period),
            Distribution::Reversed => !(index % self.period * (u64::MAX / self.period)),
            Distribution::FewValued => mix(random & 15),
            Distribution::SmallRange => (random & 1023) << dropped,
            Distribution::Normal => (0..4).map(|term| mix(random.wrapping_add(term)) >> 2).sum(),
            Distribution::Categories => mix((random >> 32) % 1000),
            Distribution::Zipf => {
                let inverse = (1u64 << 53) as f64 / ((random >> 11) + 1) as f64;
                mix((inverse * inverse * inverse).min(4e9) as u64)
            }
            Distribution::Sparse => random & mix(random) & mix(!random),
            Distribution::Clustered => mix((random & 0xffff) % 30).wrapping_add(random >> 20),
            Distribution::Coin => (random & 1) << dropped,
            Distribution::Runs(length) => (index / length as u64) << dropped,
        };
        T::from_word(word, matches!(self.distribution, Distribution::Normal))
    }

    /// Writes the items from index `first` on.
    pub fn write<T: Item>(&self, first: usize, items: &mut [T]) {
        const PART: usize = 1 << 16;
        items.par_chunks_mut(PART).enumerate().for_each(|(part, items)| {
            for (offset, item) in items.iter_mut().enumerate() {
                *item = self.item(first + part * PART + offset);
            }
        });
    }
}

/// Offsets from 0 to `items`. `shape` is a mean length, `powerlaw`, or a count such as `4huge`.
pub fn segment_offsets(shape: &str, items: usize) -> Result<Vec<usize>> {
    let length: Box<dyn Fn(u64) -> usize> = if shape == "powerlaw" {
        Box::new(|random| {
            let unit = ((random >> 11) + 1) as f64 / (1u64 << 53) as f64;
            (4.0 / unit.powf(1.0 / 1.1)).min(1e7) as usize
        })
    } else if let Some(count) = shape.strip_suffix("huge") {
        let length = items.div_ceil(number(count)?);
        Box::new(move |_| length)
    } else {
        let mean = number(shape)?;
        Box::new(move |random| random as usize % (2 * mean + 1))
    };
    let (mut offsets, mut end) = (vec![0], 0);
    while end < items {
        end = items.min(end + length(mix((7 << 40) + offsets.len() as u64 - 1)));
        offsets.push(end);
    }
    Ok(offsets)
}
