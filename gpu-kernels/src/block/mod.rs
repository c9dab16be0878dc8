//! What the threads of a block do together.
//!
//! Every thread makes each call, and the block is a whole number of warps. Each collective brings
//! its own barriers, so calls can follow one another, and only [`load`] and [`store`] ask for shared
//! memory. `combine` must be associative, and gets its arguments in thread order.
//!
//! ```
//! use gpu_kernels::block;
//! use warpkit_device::prelude::*;
//!
//! /// Scales each row of 256 items so that it sums to one.
//! #[kernel(block = 256)]
//! pub fn normalise_rows(items: Out<f32>) {
//!     let i = thread::index_1d();
//!     let item = items.get(i);
//!     items.set(i, item / block::reduce(item, |a, b| a + b));
//! }
//! ```

mod last;
mod load_store;
mod reduce;
mod scan;

pub use last::*;
pub use load_store::*;
pub use reduce::*;
pub use scan::*;
use warpkit_device::thread;

/// The number of threads in the block.
#[inline]
pub fn threads() -> usize {
    thread::block_dim_x() * thread::block_dim_y() * thread::block_dim_z()
}

/// How many of this warp's lanes are among the block's first `count` threads.
#[inline]
fn real_lanes(count: usize) -> usize {
    use crate::warp::{SIZE, warp_id};
    if count >= threads() { SIZE } else { count.saturating_sub(warp_id() * SIZE).min(SIZE) }
}
