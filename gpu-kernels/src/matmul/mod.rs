//! `C = alpha A B + beta C` in `f32`, on matrices stored row after row.
//!
//! [`tiled`] multiplies ordinary shapes, and [`dot`] those with hardly any rows or columns. Where the
//! [`Tiles`] of `C` would leave some of the device idle, several blocks share each along `k`, and
//! [`dot::add_parts`] adds what they found in a fixed order.

#![allow(clippy::needless_range_loop, reason = "constant indices keep arrays in registers")]

pub mod dot;
mod operand;
pub mod tiled;
mod tiles;

use warpkit_device::prelude::*;

pub use self::tiles::Tiles;

/// The numbers of one product.
#[plain]
#[derive(Debug)]
pub struct Product {
    /// The rows of `A` and of `C`.
    pub m: usize,
    /// The columns of `B` and of `C`.
    pub n: usize,
    /// The columns of `A` and the rows of `B`.
    pub k: usize,
    /// Scales `A B`.
    pub alpha: f32,
    /// Scales `C`, which is not read if this is zero.
    pub beta: f32,
}

impl Product {
    /// The same product, for parts, which are scaled only once they are added up.
    #[inline]
    pub fn unscaled(self) -> Self {
        Self { alpha: 1.0, beta: 0.0, ..self }
    }

    /// A new item of `C`, from that of `A B` and the old one.
    #[inline]
    fn scaled(self, sum: f32, old: impl FnOnce() -> f32) -> f32 {
        self.alpha.mul_add(sum, if self.beta == 0.0 { 0.0 } else { self.beta * old() })
    }
}
