//! The simulator's side: every operation is a call into `warpkit_sim`.

extern crate std;

use core::{any::TypeId, fmt, sync::atomic::Ordering};

use bytemuck::Pod;
use warpkit_sim::{self as sim, AtomicKind, WarpOp};
pub use warpkit_sim::{block_dim, block_idx, clock, dynamic_shared, grid_dim, thread_idx};

use super::{Place, Shuffle, Update};
use crate::atomic::{Number, Scope, sealed::Kind};

pub const CHECKS_EVERY_ACCESS: bool = true;

pub mod single {
    pub use libm::{ceilf as ceil, floorf as floor, fmaf as mul_add, sqrtf as sqrt};
    pub use libm::{roundevenf as round_ties_even, truncf as trunc};
}

pub mod double {
    pub use libm::{ceil, floor, fma as mul_add, roundeven as round_ties_even, sqrt, trunc};
}

#[inline]
pub fn widen_f16(value: half::f16) -> f32 {
    value.to_f32()
}

impl Place {
    #[inline]
    fn space(self) -> sim::Space {
        if self.shared { sim::Space::Shared } else { sim::Space::Global }
    }

    #[inline]
    fn address(self) -> usize {
        self.base + self.offset
    }
}

impl Scope {
    fn simulated(self) -> sim::Scope {
        match self {
            Scope::Block => sim::Scope::Block,
            Scope::Device => sim::Scope::Device,
            Scope::System => sim::Scope::System,
        }
    }
}

#[inline]
#[track_caller]
pub fn static_shared<Site: 'static, T, const N: usize>() -> usize {
    sim::static_shared(TypeId::of::<Site>(), size_of::<[T; N]>(), 16, size_of::<T>())
}

#[inline]
#[track_caller]
pub unsafe fn load<T: Pod>(place: Place, align: usize) -> T {
    let mut value = T::zeroed();
    sim::load(place.space(), place.address(), align, bytemuck::bytes_of_mut(&mut value));
    value
}

#[inline]
#[track_caller]
pub unsafe fn store<T: Pod>(place: Place, align: usize, value: T) {
    sim::store(place.space(), place.address(), align, bytemuck::bytes_of(&value));
}

#[inline]
pub fn prefetch(_: Place) {}

#[cold]
#[track_caller]
pub fn out_of_bounds(view: Place, index: usize, len: usize) -> ! {
    sim::out_of_bounds(view.space(), view.address(), index, len)
}

#[track_caller]
fn atomic<T: Number>(
    place: Place,
    kind: AtomicKind,
    order: Ordering,
    scope: Scope,
    change: impl FnOnce(T) -> Option<T>,
) -> T {
    let change = |bits| change(T::of_bits(bits)).map(T::bits);
    let (space, address) = (place.space(), place.address());
    T::of_bits(sim::atomic(space, address, size_of::<T>(), kind, order, scope.simulated(), change))
}

#[track_caller]
pub unsafe fn atomic_load<T: Number>(place: Place, order: Ordering, scope: Scope) -> T {
    atomic(place, AtomicKind::Load, order, scope, |_| None)
}

#[track_caller]
pub unsafe fn atomic_store<T: Number>(place: Place, value: T, order: Ordering, scope: Scope) {
    atomic(place, AtomicKind::Store, order, scope, |_| Some(value));
}

#[track_caller]
pub unsafe fn compare_exchange<T: Number>(
    place: Place,
    current: T,
    new: T,
    order: Ordering,
    scope: Scope,
) -> T {
    let change = |seen: T| (seen.bits() == current.bits()).then_some(new);
    atomic(place, AtomicKind::Update, order, scope, change)
}

#[track_caller]
pub unsafe fn atomic_update<T: Number>(
    place: Place,
    update: Update,
    value: T,
    order: Ordering,
    scope: Scope,
) -> T {
    // PTX ISA, `atom`: adding f32 in global memory flushes subnormal inputs and results to zero.
    let flush = |number: T| match T::KIND {
        Kind::F32 if !place.shared && f32::from_bits(number.bits() as u32).is_subnormal() => {
            T::of_bits(number.bits() & (1 << 31))
        }
        _ => number,
    };
    let change = |seen: T| match update {
        Update::Swap => value,
        Update::Add => flush(flush(seen).plus(flush(value))),
        Update::Min => seen.least(value),
        Update::Max => seen.greatest(value),
        Update::And => T::of_bits(seen.bits() & value.bits()),
        Update::Or => T::of_bits(seen.bits() | value.bits()),
        Update::Xor => T::of_bits(seen.bits() ^ value.bits()),
    };
    atomic(place, AtomicKind::Update, order, scope, |seen| Some(change(seen)))
}

#[track_caller]
pub unsafe fn atomic_increase<T: Number>(place: Place, value: T, scope: Scope) {
    atomic(place, AtomicKind::Update, Ordering::Relaxed, scope, |seen: T| Some(seen.plus(value)));
}

#[track_caller]
pub fn fence(order: Ordering, scope: Scope) {
    sim::fence(order, scope.simulated());
}

#[inline(always)]
#[track_caller]
pub fn barrier() {
    sim::barrier(false);
}

#[inline(always)]
#[track_caller]
pub fn barrier_count(predicate: bool) -> u32 {
    sim::barrier(predicate).0
}

#[inline(always)]
#[track_caller]
pub fn sync_warp(mask: u32) {
    sim::warp_gather(WarpOp::Sync, mask, 0);
}

#[inline(always)]
#[track_caller]
pub fn shuffle(mode: Shuffle, mask: u32, value: u32, operand: u32) -> u32 {
    let (lane, operand) = (sim::lane_id(), operand % 32);
    let source = match mode {
        Shuffle::Index => operand,
        Shuffle::Up => lane.wrapping_sub(operand),
        Shuffle::Down => lane + operand,
        Shuffle::Xor => lane ^ operand,
    };
    sim::shuffle(mask, value.into(), if source < 32 { source } else { lane }) as u32
}

#[inline(always)]
#[track_caller]
pub fn ballot(mask: u32, predicate: bool) -> u32 {
    lanes_holding(1, mask, sim::warp_gather(WarpOp::Vote, mask, predicate.into()))
}

#[inline(always)]
#[track_caller]
pub fn match_any(mask: u32, value: u32) -> u32 {
    // The mark keeps lanes past the end of the block, which read as zero, from matching.
    let marked = u64::from(value) | 1 << 32;
    lanes_holding(marked, mask, sim::warp_gather(WarpOp::Match, mask, marked))
}

fn lanes_holding(wanted: u64, mask: u32, values: [u64; 32]) -> u32 {
    mask & (0..32).fold(0, |lanes, lane| lanes | u32::from(values[lane] == wanted) << lane)
}

#[inline]
pub fn opaque(value: u32) -> u32 {
    value
}

#[inline]
pub fn opaque_address(address: usize) -> usize {
    address
}

#[track_caller]
pub fn nanosleep(_nanoseconds: u32) {
    sim::pause();
}

#[doc(hidden)]
pub fn print(text: fmt::Arguments) {
    sim::print(&std::fmt::format(text));
}
