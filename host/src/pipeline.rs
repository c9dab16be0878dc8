//! Runs work over host slices in chunks, in bounded device memory.

use std::{iter::once, ops::Range, panic::resume_unwind, thread};

use parking_lot::Mutex;

use crate::{Device, Error, HostArrays, Result, Stream};

const DEFAULT_BUDGET: usize = 256 << 20;
/// The bytes of a chunk, all arrays together. Larger ones take longer to fill the pipeline, and
/// smaller ones gain less by overlapping than their threads cost.
const CHUNK_BYTES: usize = 32 << 20;
/// Enough that the link stays busy both ways while other chunks are in the cores' or the GPU's hands.
const IN_FLIGHT: usize = 8;

/// Runs a kernel or a primitive over host slices of any size, chunk by chunk. Several chunks are in
/// flight, each on a thread and a stream of its own, so uploads, kernels and downloads overlap.
///
/// ```
/// use warpkit::{Device, Output};
///
/// let (a, b, mut sum) = ([1.0f32; 1000], [2.0f32; 1000], [0.0; 1000]);
/// let pipeline = Device::simulator().pipeline().memory_budget(4096);
/// let arrays = (&a[..], &b[..], Output(&mut sum));
/// pipeline.run(arrays, |chunk, (a, b, sum)| chunk.stream.add(a, b, sum))?;
/// assert_eq!(sum, [3.0; 1000]);
///
/// let totals = pipeline.run(&sum[..], |chunk, sum| chunk.stream.read(&chunk.stream.sum(sum)?))?;
/// assert_eq!(totals.iter().sum::<f32>(), 3000.0);
/// # Ok::<(), warpkit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pipeline {
    device: Device,
    budget: usize,
    multiple: usize,
}

/// The part of a [`Pipeline`]'s arrays that its work is called for.
#[derive(Debug)]
#[non_exhaustive]
pub struct Chunk<'a> {
    /// Where to queue the work.
    pub stream: &'a Stream,
    /// The chunk's place in the host's arrays.
    pub range: Range<usize>,
}

impl Device {
    /// A pipeline that takes at most 256 MiB, or an eighth of a smaller device.
    pub fn pipeline(&self) -> Pipeline {
        let budget = DEFAULT_BUDGET.min(self.properties().memory_bytes / 8);
        Pipeline { device: self.clone(), budget, multiple: 1 }
    }
}

impl Pipeline {
    /// Limits the device memory of the chunks in flight. What the work allocates comes on top.
    #[must_use]
    pub fn memory_budget(self, bytes: usize) -> Self {
        Self { budget: bytes, ..self }
    }

    /// Starts every chunk at a multiple of `items`, such as the length of a row.
    #[must_use]
    pub fn chunk_multiple(self, items: usize) -> Self {
        Self { multiple: items, ..self }
    }

    /// Calls `work` for each chunk of `arrays`, which have equal lengths, and returns its results in
    /// the chunks' order. The chunks depend only on the arrays' sizes and on this pipeline's settings.
    ///
    /// The first failure stops it, and leaves the chunks that had ended in the outputs.
    pub fn run<A: HostArrays, R: Send>(
        &self,
        arrays: A,
        work: impl Fn(Chunk, A::OnDevice<'_>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let len = arrays.common_len()?;
        if self.multiple == 0 {
            return Err(Error::InvalidArgument("a pipeline's chunk multiple is 0".into()));
        }
        if len == 0 {
            return Ok(Vec::new());
        }
        let (chunk_len, workers) = self.plan(len, A::ITEM_BYTES.max(1))?;
        let rest = Mutex::new(Some((0, arrays)));
        let next = || {
            let mut rest = rest.lock();
            let (start, arrays) = rest.take().filter(|(start, _)| *start < len)?;
            let end = len.min(start + chunk_len);
            let (chunk, later) = arrays.split(end - start);
            *rest = Some((end, later));
            Some((start..end, chunk))
        };
        let worker = || {
            // A worker that ends early, by an error or a panic, stops the others too.
            let _stop = ClearOnDrop(&rest);
            let stream = &self.device.stream()?;
            let (mut buffers, mut results) = (A::allocate(stream, chunk_len)?, Vec::new());
            while let Some((range, mut arrays)) = next() {
                let (start, on_device) =
                    (range.start, arrays.upload(stream, &mut buffers, workers)?);
                results.push((start, work(Chunk { stream, range }, on_device)?));
                arrays.download(stream, &buffers, workers)?;
            }
            stream.synchronize().map(|()| results)
        };
        let outcomes: Vec<_> = thread::scope(|scope| {
            let helpers: Vec<_> = (1..workers).map(|_| scope.spawn(worker)).collect();
            let ended = helpers.into_iter().map(|helper| helper.join());
            let theirs = ended.map(|outcome| outcome.unwrap_or_else(|panic| resume_unwind(panic)));
            once(worker()).chain(theirs).collect()
        });
        let mut results = Vec::new();
        for outcome in outcomes {
            results.extend(outcome?);
        }
        results.sort_by_key(|(start, _)| *start);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    /// The items of a chunk, and how many chunks are in flight.
    fn plan(&self, len: usize, item_bytes: usize) -> Result<(usize, usize)> {
        let Self { budget, multiple, .. } = *self;
        let items = CHUNK_BYTES.min(budget / IN_FLIGHT) / item_bytes;
        let chunk_len = ((items / multiple).max(1) * multiple).min(len);
        match budget / (chunk_len * item_bytes) {
            0 => Err(Error::InvalidArgument(format!(
                "a pipeline's budget of {budget} bytes cannot hold its smallest chunk, of {}",
                chunk_len * item_bytes
            ))),
            fit => Ok((chunk_len, fit.min(len.div_ceil(chunk_len)).min(IN_FLIGHT))),
        }
    }
}

struct ClearOnDrop<'a, T>(&'a Mutex<Option<T>>);

impl<T> Drop for ClearOnDrop<'_, T> {
    fn drop(&mut self) {
        *self.0.lock() = None;
    }
}
