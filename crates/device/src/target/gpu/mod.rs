//! The GPU's side: thin wrappers around PTX.

mod atomic;
mod c_library;
mod entry;
mod memory;
mod panic;
mod print;
mod sync;

use core::{arch::asm, hint::assert_unchecked};
pub use core::{f32::math as single, f64::math as double};

pub use self::{atomic::*, memory::*, panic::out_of_bounds, print::print, sync::*};

pub const CHECKS_EVERY_ACCESS: bool = false;

/// Inline PTX rather than LLVM's intrinsics: those count as convergent under our flags, so two reads
/// would not be merged, and what the entry assumes of one would say nothing of the other.
macro_rules! positions {
    ($($name:ident: $register:literal, $range:expr;)*) => {$(
        #[inline]
        pub fn $name() -> [u32; 3] {
            [special!($register, ".x", $range), special!($register, ".y", $range), special!($register, ".z", $range)]
        }
    )*};
}

macro_rules! special {
    ($register:literal, $axis:literal, $range:expr) => {{
        let value: u32;
        // SAFETY: these registers are constant for a thread, within the ranges of the PTX ISA.
        unsafe {
            asm!(concat!("mov.u32 {}, ", $register, $axis, ";"), out(reg32) value, options(pure, nomem, nostack));
            assert_unchecked($range.contains(&value));
        }
        value
    }};
}

positions! {
    thread_idx: "%tid", 0..1024;
    block_dim: "%ntid", 1..1025;
    block_idx: "%ctaid", 0..1 << 31;
    grid_dim: "%nctaid", 1..1 << 31;
}

#[inline]
pub fn clock() -> u64 {
    let cycles;
    // SAFETY: reading a special register has no preconditions.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nostack)) };
    cycles
}

#[inline]
pub fn opaque(value: u32) -> u32 {
    let same;
    // SAFETY: a move between registers. It is not `pure`, so LLVM leaves it in place.
    unsafe { asm!("mov.b32 {}, {};", out(reg32) same, in(reg32) value, options(nomem, nostack)) };
    same
}

#[inline]
pub fn opaque_address(address: usize) -> usize {
    let same;
    // SAFETY: a move between registers.
    unsafe {
        asm!("mov.b64 {}, {};", out(reg64) same, in(reg64) address, options(pure, nomem, nostack))
    };
    same
}

#[inline]
pub fn nanosleep(nanoseconds: u32) {
    // SAFETY: sleeping touches no memory.
    unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack)) };
}

#[inline]
pub fn widen_f16(value: half::f16) -> f32 {
    let wide;
    // SAFETY: a conversion between registers.
    unsafe {
        asm!("cvt.f32.f16 {}, {};", out(reg32) wide, in(reg16) value.to_bits(), options(pure, nomem, nostack))
    };
    wide
}
