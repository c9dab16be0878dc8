//! Hands out positions to a warp's digits, and keeps equal ones in the order of their lanes.

use warpkit_device::prelude::*;

use super::{lean::me, work::DIGITS};

/// What every row of a pass needs.
#[derive(Clone, Copy)]
pub(super) struct LaneOrder {
    /// The lanes before this one.
    below: u32,
    /// [`warp::ALL`], which the compiler must not know.
    all: u32,
}

impl LaneOrder {
    #[inline]
    pub fn new() -> Self {
        Self { below: (1 << (me() % warp::SIZE)) - 1, all: warp::ballot(warp::ALL, true) }
    }

    /// Adds one to the warp's counter of the low byte of `digit` for each lane, lowest first, and
    /// returns the value before. Lanes with no item may take part if they come after all of their
    /// warp's items, where they displace nothing.
    #[inline]
    pub fn take(self, counters: Shared<u32>, digit: u32) -> u32 {
        let Self { below, all } = self;
        let (mut alike, digit) = (warp::ALL, thread::opaque(digit));
        for bit in 0..DIGITS.ilog2() {
            // LLVM would test the bit twice, in different ways.
            let set = thread::opaque(digit & (1 << bit)) != 0;
            let lanes = warp::ballot(warp::ALL, set);
            // This is `!lanes` on the multiplier, which is idle while the logic unit is not.
            alike = thread::opaque(
                alike & if set { lanes } else { lanes.wrapping_mul(all).wrapping_add(all) },
            );
        }
        let first = counters.get(digit as usize % DIGITS);
        warp::sync_warp(warp::ALL);
        if alike & below == 0 {
            counters.set(digit as usize % DIGITS, first + alike.count_ones());
        }
        warp::sync_warp(warp::ALL);
        first + (alike & below).count_ones()
    }
}
