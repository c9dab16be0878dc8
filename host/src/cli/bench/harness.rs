//! What a case runs in. `peers/README.md` gives the method.

use std::{
    cell::{Cell, RefCell},
    marker::PhantomData,
    time::Instant,
};

use anyhow::{Context, Result, anyhow, ensure};
use warpkit::{Buffer, Pod, Stream};

use super::{
    case::Case,
    data::{self, Distribution, Item, Recipe},
    pool::{Input, Output, Outputs, Pools},
    report::Row,
};

const POOL_BYTES: usize = 1 << 30;
const BATCHES: usize = 9;
/// The most items that a case has on the simulator.
const SIMULATED_ITEMS: usize = 1 << 14;

/// Whose turn it is, in a case that has its peer in this process.
#[derive(Clone, Copy)]
pub enum Side {
    Ours,
    Peer,
}

/// How a case's `len` items are cut into `count` parts.
pub struct Segments {
    pub len: usize,
    pub count: usize,
    pub bounds: Vec<usize>,
    /// The bounds on the device, unless the parts are rows.
    pub offsets: Buffer<u32>,
    /// The length of rows.
    pub columns: Option<usize>,
}

/// What lasts from one case to the next.
pub struct Session {
    stream: Stream,
    pools: RefCell<Pools>,
    /// Numbers every call, so that a case does not start on the windows of the last.
    call: Cell<usize>,
}

impl Session {
    pub fn new(stream: Stream) -> Self {
        Self { stream, pools: RefCell::default(), call: Cell::new(0) }
    }

    /// Runs `case`, and puts its timings in `row`.
    pub fn run(&self, case: &Case, run: fn(&Bench) -> Result<()>, row: Row) -> Result<Row> {
        let (stream, row) = (&self.stream, RefCell::new(row));
        let bench = Bench { stream, case, session: self, inputs: Cell::new(0), row };
        run(&bench)?;
        stream.synchronize()?;
        Ok(bench.row.into_inner())
    }
}

/// One case. On the simulator its sizes shrink, and nothing is timed.
pub struct Bench<'a> {
    pub stream: &'a Stream,
    pub case: &'a Case,
    session: &'a Session,
    /// Seeds each input by its position, so ask for them in the order that the peers do.
    inputs: Cell<u64>,
    row: RefCell<Row>,
}

impl<'a> Bench<'a> {
    pub fn is_simulated(&self) -> bool {
        self.stream.device().is_simulator()
    }

    /// The length of a one-dimensional case.
    pub fn len(&self) -> Result<usize> {
        Ok(self.shape::<1>()?[0])
    }

    /// The sizes of a shape such as `10007x5003`. One size alone stands for a square or a cube.
    pub fn shape<const N: usize>(&self) -> Result<[usize; N]> {
        let sizes: [usize; N] = match self.case.dimensions()?[..] {
            [side] => [side; N],
            ref sizes => {
                sizes.try_into().ok().with_context(|| format!("the shape needs {N} sizes"))?
            }
        };
        let fits = |&a: &usize| sizes.iter().all(|&b| N == 1 || a.checked_mul(b).is_some());
        ensure!(sizes.iter().all(fits), "the shape is too large");
        let most = if N == 1 { SIMULATED_ITEMS } else { SIMULATED_ITEMS.isqrt() };
        let shrunk = |size| if size > most { most / 2 + size % (most / 2 - 3) } else { size };
        Ok(if self.is_simulated() { sizes.map(shrunk) } else { sizes })
    }

    /// The number in the case's name, such as k or the bins.
    pub fn parameter(&self) -> Result<usize> {
        self.case.parameter.context("the name needs a number after its type")
    }

    /// The segments or the rows of an operation that is named so, and otherwise one whole array.
    pub fn segments(&self) -> Result<Segments> {
        let (bounds, columns) = if self.case.operation.contains("row") {
            let [rows, columns] = self.shape()?;
            ((0..=rows).map(|row| row * columns).collect(), Some(columns))
        } else if self.case.operation.contains("segmented") {
            let items = if self.is_simulated() { SIMULATED_ITEMS } else { 1 << 26 };
            (data::segment_offsets(&self.case.shape, items)?, None)
        } else {
            (vec![0, self.len()?], None)
        };
        let narrow = bounds.iter().filter(|_| columns.is_none()).map(|&at| u32::try_from(at));
        let narrow = narrow.collect::<Result<Vec<_>, _>>().context("offsets stop at 2^32")?;
        let (count, offsets) = (bounds.len() - 1, self.stream.upload(&narrow)?);
        Ok(Segments { len: bounds[count], count, bounds, offsets, columns })
    }

    /// An input with the case's distribution.
    pub fn input<T: Item>(&self, len: usize) -> Result<Input<'a, T>> {
        self.input_of(len, self.case.distribution)
    }

    /// An input with a distribution of its own, such as flags, keys in runs, or a sort's values.
    pub fn input_of<T: Item>(
        &self,
        len: usize,
        distribution: Distribution,
    ) -> Result<Input<'a, T>> {
        let shift = usize::from(self.case.unaligned);
        let stride = (len + shift).next_multiple_of(256);
        let pool_len = if self.is_simulated() { 2 * stride } else { POOL_BYTES / size_of::<T>() };
        let recipe = Recipe::new(distribution, self.inputs.replace(self.inputs.get() + 1), stride);
        let Session { pools, call, .. } = self.session;
        let pool = pools.borrow_mut().get::<T>(self.stream, recipe, pool_len.max(stride))?;
        Ok(Input { pool, recipe, len, stride, shift, call, item: PhantomData })
    }

    pub fn output<T: Pod>(&self, len: usize) -> Result<Output<'a, T>> {
        Output::new(self.stream, len, 3 * usize::from(self.case.unaligned))
    }

    /// An output as long as `input`. In an in-place case, it holds that input before each call.
    pub fn output_for<T: Pod>(&self, input: &Input<'a, T>) -> Result<Output<'a, T>> {
        if self.case.in_place {
            return Output::replacing(self.stream, input.clone());
        }
        self.output(input.len)
    }

    /// Times `call`, which works on `items` items, and returns what it returned last.
    pub fn time<R>(&self, items: usize, mut call: impl FnMut() -> warpkit::Result<R>) -> Result<R> {
        self.time_onto(items, &mut (), |()| call())
    }

    /// [`time`](Self::time) of a call whose outputs come from [`output_for`](Self::output_for).
    pub fn time_onto<O: Outputs, R>(
        &self,
        items: usize,
        outputs: &mut O,
        mut call: impl FnMut(&mut O) -> warpkit::Result<R>,
    ) -> Result<R> {
        let mut next = |outputs: &mut O| {
            self.session.call.update(|call| call + 1);
            call(outputs)
        };
        let calls = outputs.restore()?.min(if items > 1 << 24 { 3 } else { 48 });
        let mut last = next(outputs)?;
        if self.is_simulated() {
            // A second call meets whatever the first left in the scratch.
            return Ok(next(outputs)?);
        }
        let microseconds = median_after_warm_up(BATCHES, || {
            outputs.restore()?;
            let batch = || (0..calls).try_for_each(|_| next(outputs).map(|result| last = result));
            Ok(self.stream.time(batch)?.as_secs_f64() * 1e6 / calls as f64)
        })?;
        self.report(microseconds);
        Ok(last)
    }

    /// Times `call` by the host's clock, whatever the device.
    pub fn time_on_host(&self, mut call: impl FnMut() -> warpkit::Result<()>) -> Result<()> {
        let microseconds = median_after_warm_up(BATCHES, || {
            let start = Instant::now();
            call()?;
            Ok(start.elapsed().as_secs_f64() * 1e6)
        })?;
        self.row.borrow_mut().microseconds = Some(microseconds);
        Ok(())
    }

    /// Times a GPU's work to its end by the host's clock: the median of `batches` of `calls`. With a
    /// `peer`, the two sides take turns, so that a change in the host's speed meets both.
    pub fn time_to_end(
        &self,
        peer: Option<&str>,
        (batches, calls): (usize, u32),
        mut call: impl FnMut(Side) -> Result<()>,
    ) -> Result<()> {
        if self.is_simulated() {
            return call(Side::Ours);
        }
        let mut batch = |side| {
            let start = Instant::now();
            (0..calls).try_for_each(|_| call(side))?;
            self.stream.synchronize()?;
            anyhow::Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(calls))
        };
        let mut theirs = Vec::new();
        self.report(median_after_warm_up(batches, || {
            theirs.extend(peer.map(|_| batch(Side::Peer)).transpose()?);
            batch(Side::Ours)
        })?);
        if let Some(peer) = peer {
            self.row.borrow_mut().compare_with(peer, median(&mut theirs[1..]));
        }
        Ok(())
    }

    /// Sets the case's time, unless it is the simulator's.
    pub fn report(&self, microseconds: f64) {
        self.row.borrow_mut().microseconds = (!self.is_simulated()).then_some(microseconds);
    }

    /// The error for an operation or a type that a family does not have.
    pub fn unknown(&self) -> anyhow::Error {
        anyhow!("there is no case of {} on {}", self.case.operation, self.case.item_type)
    }
}

fn median_after_warm_up(count: usize, mut batch: impl FnMut() -> Result<f64>) -> Result<f64> {
    batch()?;
    Ok(median(&mut (0..count).map(|_| batch()).collect::<Result<Vec<_>>>()?))
}

fn median(times: &mut [f64]) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// `for_type!(bench, sum, [f32, u8])` calls `sum::<T>(bench)` with the case's type.
macro_rules! for_type {
    ($bench:expr, $function:ident, [$($type:ident),*]) => {
        match $bench.case.item_type.as_str() {
            $(stringify!($type) => $function::<$type>($bench),)*
            _ => Err($bench.unknown()),
        }
    };
}
pub(super) use for_type;
