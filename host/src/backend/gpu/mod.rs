//! A GPU as a backend, through cust.
//!
//! Streams, events and modules use `cust::sys`, because cust's wrappers for them drop the
//! non-blocking flag, consume an event that is waited for, and hide the JIT log.

mod context;
mod driver;
mod kernels;
mod memory;
mod ptx;

use std::{ptr::null_mut, time::Duration};

use bytemuck::pod_read_unaligned as read;
pub use context::{driver_version, gpu_count};
use cust::sys::{self, CUevent_flags, CUresult, CUstream_flags, CUstreamCaptureMode};
use parking_lot::Mutex;
use warpkit_device::abi::KernelInfo;

use self::{
    context::{Context, call},
    driver::{LaunchAttribute, LaunchConfig},
    kernels::Kernels,
    memory::Pool,
};
use super::{Backend, Command, Launch, RawEvent, RawGraph, RawStream};
use crate::{Error, KernelFacts, Properties, Result};

/// Creating and destroying a stream costs as much as several launches, so this many are kept.
const SPARE_STREAMS: usize = 8;

pub struct Gpu {
    /// Dropped streams that have no work left.
    spare_streams: Mutex<Vec<RawStream>>,
    pool: Pool,
    kernels: Kernels,
    context: Context,
}

impl Gpu {
    pub fn open(index: usize) -> Result<Self> {
        let context = Context::open(index)?;
        let (pool, kernels) = (Pool::new(&context)?, Kernels::new(&context));
        Ok(Self { spare_streams: Mutex::default(), pool, kernels, context })
    }

    /// Loads the kernel, and checks the limits that only its machine code shows.
    #[inline]
    fn load_for(&self, launch: &Launch) -> Result<&kernels::Loaded> {
        let loaded = self.kernels.get(&self.context, launch.kernel)?;
        let KernelFacts { max_block_threads, static_shared_bytes, .. } = loaded.facts;
        let threads = launch.shape.block.iter().product::<u32>() as usize;
        let shared = launch.shape.shared_bytes + static_shared_bytes.unwrap_or(0);
        let max_shared = self.context.properties.max_shared_bytes;
        let problem = if threads > max_block_threads {
            format!("a block of {threads} threads, where its registers allow {max_block_threads}")
        } else if shared > max_shared {
            format!(
                "{shared} bytes of shared memory with its arrays, over the limit of {max_shared}"
            )
        } else {
            return Ok(loaded);
        };
        Err(Error::LaunchShape { kernel: launch.kernel.path, problem })
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch, early: bool) -> Result<()> {
        let loaded = self.load_for(launch)?;
        let config = LaunchConfig {
            grid: launch.shape.grid,
            block: launch.shape.block,
            shared_bytes: launch.shape.shared_bytes as u32,
            stream: stream.0 as _,
            attributes: &LaunchAttribute::START_EARLY,
            attribute_count: u32::from(self.kernels.start_early && early),
        };
        let mut parameters = [launch.arguments.as_ptr().cast_mut().cast()];
        self.context.bind()?;
        self.context.launching(launch.kernel);
        // SAFETY: the arguments were packed for this kernel's one parameter, and the caller vouches
        // for the memory that they name.
        self.context.check("cuLaunchKernelEx", unsafe {
            driver::cuLaunchKernelEx(
                &config,
                loaded.function as _,
                parameters.as_mut_ptr(),
                null_mut(),
            )
        })
    }
}

fn create_stream(context: &Context) -> Result<RawStream> {
    let (mut stream, flags) = (null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
    // SAFETY: `stream` is valid to write.
    unsafe { call!(context, cuStreamCreate(&mut stream, flags)) }?;
    Ok(RawStream(stream as usize))
}

fn destroy_stream(context: &Context, stream: RawStream) {
    // SAFETY: the stream is alive; the driver lets its queued work finish.
    let _ = unsafe { call!(context, cuStreamDestroy_v2(stream.0 as _)) };
}

fn with_private_stream<T>(
    context: &Context,
    work: impl FnOnce(RawStream) -> Result<T>,
) -> Result<T> {
    let stream = create_stream(context)?;
    let result = work(stream);
    destroy_stream(context, stream);
    result
}

impl Backend for Gpu {
    fn properties(&self) -> &Properties {
        &self.context.properties
    }

    fn free_memory(&self) -> Result<usize> {
        self.pool.free_bytes(&self.context)
    }

    fn release_unused_memory(&self) -> Result<()> {
        self.pool.trim(&self.context)
    }

    fn synchronize(&self) -> Result<()> {
        self.context.synchronize()
    }

    fn make_current(&self) -> Result<()> {
        self.context.bind()
    }

    fn create_stream(&self) -> Result<RawStream> {
        self.context.alive()?;
        let spare = self.spare_streams.lock().pop();
        spare.map_or_else(|| create_stream(&self.context), Ok)
    }

    fn destroy_stream(&self, stream: RawStream) {
        let idle = self.stream_is_idle(stream).unwrap_or(false);
        self.forget_stream(stream);
        match self.spare_streams.lock() {
            mut spares if idle && spares.len() < SPARE_STREAMS => spares.push(stream),
            _ => destroy_stream(&self.context, stream),
        }
    }

    fn forget_stream(&self, stream: RawStream) {
        self.pool.forget_stream(&self.context, stream);
    }

    fn stream_is_idle(&self, stream: RawStream) -> Result<bool> {
        self.context.bind()?;
        // SAFETY: the stream is alive.
        self.context.is_ready("cuStreamQuery", unsafe { sys::cuStreamQuery(stream.0 as _) })
    }

    fn synchronize_stream(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(self.context, cuStreamSynchronize(stream.0 as _)) }
    }

    fn record_event(&self, stream: RawStream, timed: bool) -> Result<RawEvent> {
        let flags = if timed { 0 } else { CUevent_flags::CU_EVENT_DISABLE_TIMING as u32 };
        let mut event = null_mut();
        // SAFETY: `event` is valid to write, and the stream is alive.
        unsafe {
            call!(self.context, cuEventCreate(&mut event, flags))?;
            call!(self.context, cuEventRecord(event, stream.0 as _))
                .inspect_err(|_| self.destroy_event(RawEvent(event as usize)))?;
        }
        Ok(RawEvent(event as usize))
    }

    fn destroy_event(&self, event: RawEvent) {
        // SAFETY: the event is alive; the driver keeps it for the waits already queued.
        let _ = unsafe { call!(self.context, cuEventDestroy_v2(event.0 as _)) };
    }

    fn wait_event(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        // SAFETY: both are alive.
        unsafe { call!(self.context, cuStreamWaitEvent(stream.0 as _, event.0 as _, 0)) }
    }

    fn event_is_done(&self, event: RawEvent) -> Result<bool> {
        self.context.bind()?;
        // SAFETY: the event is alive.
        self.context.is_ready("cuEventQuery", unsafe { sys::cuEventQuery(event.0 as _) })
    }

    fn synchronize_event(&self, event: RawEvent) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { call!(self.context, cuEventSynchronize(event.0 as _)) }
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive, and `milliseconds` is valid to write.
        unsafe {
            call!(self.context, cuEventElapsedTime(&mut milliseconds, start.0 as _, end.0 as _))
        }?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds).max(0.0) / 1e3))
    }

    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<Option<usize>> {
        self.pool.allocate(&self.context, stream, bytes)
    }

    unsafe fn free(&self, stream: RawStream, address: usize, bytes: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.pool.free(&self.context, stream, address, bytes) }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>> {
        self.context.bind()?;
        let mut pointer = null_mut();
        // SAFETY: `pointer` is valid to write.
        match unsafe { sys::cuMemHostAlloc(&mut pointer, bytes, sys::CU_MEMHOSTALLOC_PORTABLE) } {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
            result => self.context.check("cuMemHostAlloc", result).map(|()| Some(pointer as usize)),
        }
    }

    unsafe fn free_pinned(&self, address: usize) {
        // SAFETY: the caller's promise.
        let _ = unsafe { call!(self.context, cuMemFreeHost(address as _)) };
    }

    unsafe fn enqueue(&self, stream: RawStream, command: &Command) -> Result<()> {
        let (context, raw) = (&self.context, stream.0 as sys::CUstream);
        // SAFETY: the caller vouches for the command's memory.
        unsafe {
            match *command {
                Command::Launch(ref launch) => self.launch(stream, launch, true),
                Command::Copy { to, from, bytes } => {
                    call!(context, cuMemcpyAsync(to as _, from as _, bytes, raw))
                }
                Command::Upload { to, from, bytes } => {
                    call!(context, cuMemcpyHtoDAsync_v2(to as _, from as _, bytes, raw))
                }
                Command::Fill { to, bytes, ref pattern } => {
                    let (to, count) = (to as _, bytes / pattern.len());
                    match pattern.len() {
                        1 => call!(context, cuMemsetD8Async(to, pattern[0], count, raw)),
                        2 => call!(context, cuMemsetD16Async(to, read(pattern), count, raw)),
                        _ => call!(context, cuMemsetD32Async(to, read(pattern), count, raw)),
                    }
                }
            }
        }
    }

    fn create_graph(&self, commands: &[Command<'static>]) -> Result<RawGraph> {
        let context = &self.context;
        // Loading a kernel waits for a copy, which is not allowed during a capture.
        for command in commands {
            if let Command::Launch(launch) = command {
                self.load_for(launch)?;
            }
        }
        // Graphs know of kernels that start early from CUDA 12.3 on.
        let early = context.driver_version >= (12, 3);
        let _no_device_wait = context.capturing();
        with_private_stream(context, |stream| {
            let (mut graph, mut executable) = (null_mut(), null_mut());
            let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
            // SAFETY: a capturing stream runs nothing, and both handles are valid to write.
            unsafe {
                call!(context, cuStreamBeginCapture_v2(stream.0 as _, mode))?;
                let captured = commands.iter().try_for_each(|command| match command {
                    Command::Launch(launch) => self.launch(stream, launch, early),
                    _ => self.enqueue(stream, command),
                });
                let made = captured
                    .and(call!(context, cuStreamEndCapture(stream.0 as _, &mut graph)))
                    .and_then(|()| {
                        call!(context, cuGraphInstantiateWithFlags(&mut executable, graph, 0))
                    });
                if !graph.is_null() {
                    call!(context, cuGraphDestroy(graph))?;
                }
                made.map(|()| RawGraph(executable as usize))
            }
        })
    }

    fn destroy_graph(&self, graph: RawGraph) {
        // SAFETY: the graph is alive; the driver lets a queued replay finish.
        let _ = unsafe { call!(self.context, cuGraphExecDestroy(graph.0 as _)) };
    }

    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { call!(self.context, cuGraphLaunch(graph.0 as _, stream.0 as _)) }
    }

    fn raw_function(&self, kernel: &'static KernelInfo) -> Result<Option<usize>> {
        Ok(Some(self.kernels.get(&self.context, kernel)?.function))
    }

    fn kernel_facts(&self, kernel: &'static KernelInfo) -> Result<KernelFacts> {
        Ok(self.kernels.get(&self.context, kernel)?.facts)
    }

    fn blocks_per_multiprocessor(
        &self,
        kernel: &'static KernelInfo,
        threads: usize,
        shared_bytes: usize,
    ) -> Result<usize> {
        let loaded = self.kernels.get(&self.context, kernel)?;
        if (threads, shared_bytes) == (loaded.facts.suggested_block_threads, 0) {
            return Ok(loaded.usual_blocks);
        }
        kernels::resident_blocks(&self.context, loaded.function, threads, shared_bytes)
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        // Kernels may still be running, and their printed text is still on its way.
        let _ = self.synchronize();
        self.spare_streams
            .get_mut()
            .drain(..)
            .for_each(|stream| destroy_stream(&self.context, stream));
        self.kernels.unload_all(&self.context);
        self.pool.destroy(&self.context);
    }
}
