//! Stable sorts, of a whole array or of segments.
//!
//! A block sorts a few thousand items in shared memory ([`finish`]). Anything longer is first cut
//! down to that size by its highest varying byte or by quantiles, as often as it takes
//! ([`partition`]), unless a sample shows that a pass for each byte is quicker. Short segments share
//! a block ([`windows`]), and long ones join the partition ([`survey`]).

// To read the partition: `partition`, `work`, `count`, `scatter` and `team`, and for the choice of
// buckets `splitter`, `glance` and `quantiles`. Its passes are in `lumps` and `passes`. To read the
// block's sort: `finish`, `room` and `arrange`, then `bins`, `staged` and `crowd`, or for crowded
// keys `radix` and `merge`.

mod arrange;
mod bins;
mod count;
mod crowd;
mod finish;
mod glance;
mod heads;
mod items;
mod lane_order;
mod lean;
mod lumps;
mod merge;
mod partition;
mod passes;
mod quantiles;
mod radix;
mod room;
mod scatter;
mod segments;
mod share;
mod splitter;
mod staged;
mod team;
mod work;

pub use finish::finish;
pub use items::{Items, Place};
pub use partition::{PARTITION_THREADS, partition};
pub use passes::{PASS_ITEMS, pass_tile};
pub use quantiles::QUANTILE_BYTES;
pub use room::finish_shared_bytes;
pub use segments::{SURVEY_STRETCHES, Window, survey, windows};
pub use team::TEAM_ITEMS;
use warpkit_device::{abi::Kernel, prelude::*};
pub use work::{CONTROL_WORDS, Chunk, DIGITS, Job, Plan, TALLY_WORDS};

use crate::{
    key::{Bits, Coding},
    offsets::Offsets,
    tuning::{self, Finishing, Sorting},
};

/// The input, the output and the spare copy of the keys and of the values, the coding, and `$rest`.
macro_rules! params {
    ($($rest:ty),*) => {(
        In<Self::Key>, Out<Self::Key>, Out<Self::Key>,
        In<Self::Value>, Out<Self::Value>, Out<Self::Value>,
        Coding<Self::Key>, Plan, $($rest),*
    )};
}

/// The widths of a sort's keys and values, and the kernels for them.
pub trait Widths: Sized {
    /// A key's bits.
    type Key: Bits;
    /// A value's bits.
    type Value: Bits;
    /// Whether there are values.
    const PAIRS: bool;
    /// The bytes of a key and its value.
    const BYTES: usize =
        size_of::<Self::Key>() + if Self::PAIRS { size_of::<Self::Value>() } else { 0 };
    /// Whether a sample can choose the first buckets, and a pivot later ones.
    const SAMPLED: bool = Self::Key::BITS == 32;
    /// The kernels' tiles.
    const SHAPE: Sorting =
        tuning::sort(size_of::<Self::Key>(), Self::BYTES - size_of::<Self::Key>());

    /// Runs [`partition`].
    type Partition: Kernel<Params = params!(Out<u32>, Out<Chunk>, Out<u32>, Out<Job>)>;
    /// Runs [`finish`].
    type Finish: Kernel<Params = params!(Out<u32>, In<Job>)>;
    /// The same, for long jobs.
    type FinishLong: Kernel<Params = <Self::Finish as Kernel>::Params>;
    /// Runs [`windows`].
    type Windows: Kernel<Params = params!(In<u32>, In<Window>, In<u32>, bool)>;
}

macro_rules! kernel_over_items {
    (#[$options:meta] $name:ident($items:ident: $widths:ident, $($rest:tt)*) $body:block) => {
        /// An instance of the generic function that it calls.
        #[$options]
        pub fn $name(
            keys: In<Key>,
            sorted_keys: Out<Key>,
            spare_keys: Out<Key>,
            values: In<Value>,
            sorted_values: Out<Value>,
            spare_values: Out<Value>,
            coding: Coding<Key>,
            $($rest)*
        ) {
            let $items = Items::<$widths> {
                keys: (keys, sorted_keys, spare_keys),
                values: (values, sorted_values, spare_values),
                coding,
            };
            $body
        }
    };
}

macro_rules! widths {
    ($($module:ident $name:ident: $key:ty, $value:ty, $pairs:literal;)*) => {$(
        #[doc = concat!("The [`Widths`] of `", stringify!($module), "`.")]
        pub struct $name;

        mod $module {
            use super::*;

            type Key = $key;
            type Value = $value;
            const SHAPE: Sorting = $name::SHAPE;
            const JOBS: Finishing = SHAPE.jobs;
            const LONG: Finishing = SHAPE.long_jobs;

            impl Widths for $name {
                type Key = Key;
                type Value = Value;
                const PAIRS: bool = $pairs;
                type Partition = partition;
                type Finish = finish;
                type FinishLong = finish_long;
                type Windows = windows;
            }

            kernel_over_items! {
                #[kernel(block = PARTITION_THREADS, min_blocks = 2)]
                partition(
                    items: $name, plan: Plan, control: Out<u32>, chunks: Out<Chunk>,
                    tallies: Out<u32>, jobs: Out<Job>
                ) {
                    let work = work::Work { plan, control, chunks, jobs };
                    super::partition::<_, { SHAPE.partition_rows }, { SHAPE.pass_rows }>(items, work, tallies);
                }
            }

            kernel_over_items! {
                #[kernel(block = JOBS.threads, min_blocks = JOBS.blocks)]
                finish(items: $name, plan: Plan, control: Out<u32>, jobs: In<Job>) {
                    super::finish::<_, { JOBS.rows }>(items, plan, control, jobs, JOBS.ahead);
                }
            }

            kernel_over_items! {
                #[kernel(block = LONG.threads, min_blocks = LONG.blocks)]
                finish_long(items: $name, plan: Plan, control: Out<u32>, jobs: In<Job>) {
                    super::finish::<_, { LONG.rows }>(items, plan, control, jobs, LONG.ahead);
                }
            }

            kernel_over_items! {
                #[kernel(block = JOBS.threads, min_blocks = JOBS.blocks)]
                windows(
                    items: $name, plan: Plan, control: In<u32>, table: In<Window>,
                    offsets: In<u32>, wide: bool
                ) {
                    let offsets = Offsets::new(offsets, wide);
                    super::windows::<_, { JOBS.rows }>(items, plan, control, table, offsets);
                }
            }
        }
    )*};
}

widths! {
    keys_4 Keys4: u32, u32, false;
    keys_8 Keys8: u64, u32, false;
    pairs_4_4 Pairs4And4: u32, u32, true;
    pairs_4_8 Pairs4And8: u32, u64, true;
    pairs_8_4 Pairs8And4: u64, u32, true;
    pairs_8_8 Pairs8And8: u64, u64, true;
}
