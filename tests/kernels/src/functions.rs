//! Kernels that between them call every function of the device crate.

#![forbid(unsafe_code)]

use warpkit_device::{
    atomic::{Integer, Number},
    prelude::*,
    println,
    view::{View, Writable},
};

/// Everything that a thread can learn of its place, at its rank in the whole launch.
#[kernel]
pub fn positions(out: Out<[usize; 20]>) {
    use thread::*;
    let block = (block_idx_z() * grid_dim_y() + block_idx_y()) * grid_dim_x() + block_idx_x();
    let (x, y, z) = index_3d();
    #[rustfmt::skip]
    let facts = [
        thread_idx_x(), thread_idx_y(), thread_idx_z(), block_idx_x(), block_idx_y(), block_idx_z(),
        block_dim_x(), block_dim_y(), block_dim_z(), grid_dim_x(), grid_dim_y(), grid_dim_z(),
        x, y, z, index_1d(), index_2d().1, warp::lane_id(), warp::warp_id(), warp::lanes_below() as usize,
    ];
    out.set(block * block_dim_x() * block_dim_y() * block_dim_z() + rank(), facts);
}

/// Notes who visits each item.
#[kernel]
pub fn strides(by_grid: Out<usize>, by_block: Out<usize>) {
    thread::grid_stride(by_grid.len()).for_each(|i| by_grid.set(i, thread::index_1d()));
    if thread::block_idx_x() == 0 {
        thread::block_stride(by_block.len()).for_each(|i| by_block.set(i, thread::thread_idx_x()));
    }
}

/// Fields of three widths.
#[plain]
#[derive(Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Mixed {
    pub wide: f64,
    pub half: [u16; 2],
    pub bytes: [i8; 4],
}

/// Arguments whose alignments leave gaps between them.
#[kernel]
pub fn arguments(
    a: u8,
    b: Mixed,
    c: bool,
    d: i16,
    table: &[u32],
    e: f32,
    copy: Out<Mixed>,
    out: Out<f64>,
) {
    copy.set(0, b);
    let values =
        [a.into(), u8::from(c).into(), d.into(), table.iter().sum::<u32>().into(), e.into()];
    (0..5).for_each(|i| out.set(i, values[i]));
}

/// Every safe method of a view.
#[kernel]
pub fn views(input: In<u32>, out: Out<u32>) {
    out.set(0, input.slice(2..=4).get(1));
    out.set(1, input.slice(..3).len() as u32);
    out.set(2, input.get_or(input.len(), 99));
    out.set(3, input.window(6, 100).len() as u32);
    out.set(4, input.window(100, 1).is_empty().into());
    out.set(5, input.cast::<u8>().get(5).into());
    out.set(6, (input.slice(2..).cast::<u64>().get(0) >> 32) as u32);
    out.set(7, (input.slice(3..).address() - input.address()) as u32);
    out.slice(8..).cast::<u16>().set(1, out.read_only().get(0) as u16);
    out.skip(9).set(0, input.skip(5).get(1) + input.skip(5).len() as u32);
    out.set(10, input.skip(usize::MAX).is_empty().into());
}

/// The same array on every call.
fn common_tile() -> Shared<u32> {
    shared_array![u32; 64]
}

/// Reverses three rows: through two static arrays and through launch-sized memory.
#[kernel(block = 64)]
pub fn shared_memory(out: Out<[u32; 4]>) {
    let (t, own, sized) =
        (thread::thread_idx_x(), shared_array![u32; 64], shared::dynamic::<u32>());
    let value = thread::index_1d() as u32;
    common_tile().set(t, value);
    own.set(t, value + 1000);
    sized.set(sized.len() - 1 - t, value + 2000);
    thread::sync_threads();
    let from_end = sized.get(sized.len() - 64 + t);
    out.set(
        thread::index_1d(),
        [common_tile().get(63 - t), own.get(63 - t), from_end, sized.len() as u32],
    );
}

/// The three counting barriers on `input > 0`.
#[kernel]
pub fn barrier_votes(input: In<u32>, out: Out<[usize; 3]>) {
    let yes = input.get(thread::index_1d()) > 0;
    let votes = [
        thread::sync_threads_count(yes),
        thread::sync_threads_and(yes).into(),
        thread::sync_threads_or(yes).into(),
    ];
    out.set(thread::index_1d(), votes);
}

/// The four shuffles, of a value that is not a whole number of words.
#[kernel]
pub fn shuffles(input: In<[u16; 5]>, operand: usize, out: Out<[[u16; 5]; 4]>) {
    let (value, mask) = (input.get(thread::index_1d()), warp::ALL);
    let by_index = warp::shuffle(mask, value, operand + 3 * warp::lane_id());
    let (up, down) =
        (warp::shuffle_up(mask, value, operand), warp::shuffle_down(mask, value, operand));
    out.set(thread::index_1d(), [by_index, up, down, warp::shuffle_xor(mask, value, operand)]);
}

/// Votes and matches among the lanes of `mask`, and a value passed on through `sync_warp`.
#[kernel(block = 32)]
pub fn warp_votes(input: In<u64>, mask: u32, out: Out<[u32; 6]>) {
    let (lane, slot) = (warp::lane_id(), shared_array![u32; 1]);
    if mask >> lane & 1 == 1 {
        let value = input.get(lane);
        let odd = value % 2 == 1;
        if mask & warp::lanes_below() == 0 {
            slot.set(0, value as u32);
        }
        warp::sync_warp(mask);
        let [ballot, any, all] =
            [warp::ballot(mask, odd), warp::any(mask, odd).into(), warp::all(mask, odd).into()];
        out.set(
            lane,
            [
                ballot,
                any,
                all,
                warp::match_any(mask, value),
                warp::match_all(mask, value).into(),
                slot.get(0),
            ],
        );
    }
}

/// The cells that every number uses. Bitwise operations use three more.
pub const NUMBER_CELLS: usize = 7;

/// Every thread applies each operation to a cell of its own kind.
fn number_atomics<T: Number + core::ops::Add<Output = T>, S: Writable>(
    cells: View<T, S>,
    value: T,
    old: Out<T>,
) {
    cells.atomic(0).fetch_add(value, Ordering::Relaxed);
    cells.atomic(1).fetch_sub(value, Ordering::Release);
    cells.atomic(2).fetch_min(value, Ordering::Acquire);
    cells.atomic(3).scope(Scope::System).fetch_max(value, Ordering::SeqCst);
    cells.atomic(4).fetch_update(Ordering::AcqRel, |seen| seen + value);
    old.set(
        thread::thread_idx_x(),
        cells.atomic(5).scope(Scope::Block).swap(value, Ordering::AcqRel),
    );
    if thread::thread_idx_x() == 0 {
        let cell = cells.atomic(6);
        cell.store(value, Ordering::SeqCst);
        let refused = cell.compare_exchange(value + value, value, Ordering::Relaxed).is_err();
        if refused && cell.compare_exchange(value, value + value, Ordering::SeqCst).is_ok() {
            cell.store(cell.load(Ordering::Acquire) + value, Ordering::Release);
        }
    }
}

fn bit_atomics<T: Integer, S: Writable>(cells: View<T, S>, value: T) {
    cells.atomic(NUMBER_CELLS).fetch_and(value, Ordering::Relaxed);
    cells.atomic(NUMBER_CELLS + 1).fetch_or(value, Ordering::AcqRel);
    cells.atomic(NUMBER_CELLS + 2).fetch_xor(value, Ordering::Release);
}

macro_rules! atomics {
    ($($name:ident: $number:ty $(, $bits:ident)?;)*) => {$(
        /// One block works on `cells`, where they are or on a copy in shared memory.
        #[kernel]
        pub fn $name(input: In<$number>, cells: Out<$number>, swapped_out: Out<$number>, in_shared: bool) {
            let (t, copy) = (thread::thread_idx_x(), shared_array![$number; NUMBER_CELLS + 3]);
            if !in_shared {
                number_atomics(cells, input.get(t), swapped_out);
                $($bits(cells, input.get(t));)?
                return;
            }
            thread::block_stride(copy.len()).for_each(|i| copy.set(i, cells.get(i)));
            thread::sync_threads();
            number_atomics(copy, input.get(t), swapped_out);
            $($bits(copy, input.get(t));)?
            thread::sync_threads();
            thread::block_stride(copy.len()).for_each(|i| cells.set(i, copy.get(i)));
        }
    )*};
}

atomics! {
    atomics_u32: u32, bit_atomics;
    atomics_i32: i32, bit_atomics;
    atomics_u64: u64, bit_atomics;
    atomics_i64: i64, bit_atomics;
    atomics_f32: f32;
    atomics_f64: f64;
}

/// Passes a plain value down a chain of blocks, in the order in which they start, through fences.
#[kernel(block = 1)]
pub fn relay(counters: Out<u32>, values: Out<u32>, cycles: Out<u64>) {
    let (start, turn) = (thread::clock(), counters.atomic(0).fetch_add(1, Ordering::Relaxed));
    thread::nanosleep(20);
    while counters.atomic(1).load(Ordering::Relaxed) != turn {
        thread::nanosleep(20);
    }
    atomic::fence(Ordering::Acquire, Scope::Device);
    values.set(turn as usize + 1, values.get(turn as usize) * 3 + 1);
    atomic::fence(Ordering::SeqCst, Scope::Device);
    counters.atomic(1).store(turn + 1, Ordering::Relaxed);
    cycles.set(turn as usize, thread::clock() - start);
}

/// Every method of [`GpuFloat`].
pub fn every_float_method<F: GpuFloat>(x: F, y: F) -> [F; 27] {
    #[rustfmt::skip]
    let results = [
        x.mul_add(y, x), x.sqrt(), x.floor(), x.ceil(), x.trunc(), x.round_ties_even(), x.round(),
        x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y), x.sinh(), x.cosh(), x.tanh(),
        x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.powf(y), x.cbrt(), x.hypot(y),
    ];
    results
}

/// [`every_float_method`] in both widths.
#[kernel]
pub fn maths(input: In<[f64; 2]>, single: Out<[f32; 27]>, double: Out<[f64; 27]>) {
    for i in thread::grid_stride(input.len()) {
        let [x, y] = input.get(i);
        single.set(i, every_float_method(x as f32, y as f32));
        double.set(i, every_float_method(x, y));
    }
}

/// `a * a - b`, with two roundings and with one.
#[kernel]
pub fn fusion(a: f32, b: f32, out: Out<[f32; 2]>) {
    out.set(0, [a * a - b, GpuFloat::mul_add(a, a, -b)]);
}

/// Widens every `f16`.
#[kernel]
pub fn widen_halves(out: Out<f32>) {
    let i = thread::index_1d();
    out.set(i, warpkit_device::widen_f16(gpu_kernels::f16::from_bits(i as u16)));
}

/// Prints numbers, a `%`, and a line longer than the GPU's buffer.
#[kernel]
pub fn prints(x: f32) {
    println!("{x:.2} {:#x} {:?} 100%s é", 255, Some(-3));
    println!("{:->300}", "end");
}

/// Counts the ways to climb `steps` one or two at a time, with frames that overflow a 1 KiB stack.
#[kernel]
pub fn recursion(steps: u32, out: Out<u32>) {
    fn ways(steps: u32, trail: &[u32; 16]) -> u32 {
        let mut next = *trail;
        next[steps as usize % 16] += 1;
        if steps < 2 {
            next.iter().sum::<u32>().min(1)
        } else {
            ways(steps - 1, &next) + ways(steps - 2, &next)
        }
    }
    out.set(thread::index_1d(), ways(steps, &[0; 16]));
}
