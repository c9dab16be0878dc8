//! The kernels of warpkit: lessons, collectives and device-wide primitives.

#![no_std]

pub mod block;
pub mod by_key;
pub mod bytes;
pub mod complaint;
pub mod elementwise;
pub mod histogram;
pub mod inputs;
pub mod key;
pub mod lessons;
pub mod lookback;
pub mod matmul;
pub mod number;
pub mod offsets;
pub mod ops;
pub mod reduce;
mod runs;
pub mod sample;
pub mod scan;
pub mod segmented_reduce;
pub mod select;
pub mod sort;
pub mod top_k;
pub mod transpose;
pub mod tuning;
pub mod warp;

pub use half::{bf16, f16};

warpkit_device::export_source_hash!(warpkit_device::SOURCE_HASH);
