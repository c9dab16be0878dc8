//! The seam between the runtime and what runs the work. Nothing above it knows which that is.

pub mod gpu;
pub mod sim;

use std::{any::Any, borrow::Cow, time::Duration};

use warpkit_device::abi::KernelInfo;

use crate::{KernelFacts, Properties, Result, grid::Shape};

/// A backend's name for a stream.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RawStream(pub usize);
/// A backend's name for an event.
#[derive(Clone, Copy)]
pub struct RawEvent(pub usize);
/// A backend's name for a graph.
#[derive(Clone, Copy)]
pub struct RawGraph(pub usize);

/// One piece of work for a stream. Device and host memory share one space of addresses.
#[derive(Clone)]
pub enum Command<'a> {
    Launch(Launch<'a>),
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    /// A copy from the host to the device, which spares the driver from finding that out.
    Upload {
        to: usize,
        from: usize,
        bytes: usize,
    },
    /// Repeats `pattern` over `bytes` bytes. It has 1, 2 or 4 bytes, and both the address and the
    /// length are multiples of that.
    Fill {
        to: usize,
        bytes: usize,
        pattern: Cow<'a, [u8]>,
    },
}

impl Command<'_> {
    /// A copy that borrows nothing, for a graph.
    pub fn to_kept(&self) -> Command<'static> {
        match *self {
            Self::Launch(Launch { kernel, shape, ref arguments, ref arrays }) => {
                let (arguments, arrays) = (arguments.to_vec().into(), arrays.to_vec().into());
                Command::Launch(Launch { kernel, shape, arguments, arrays })
            }
            Self::Copy { to, from, bytes } => Command::Copy { to, from, bytes },
            Self::Upload { to, from, bytes } => Command::Upload { to, from, bytes },
            Self::Fill { to, bytes, ref pattern } => {
                Command::Fill { to, bytes, pattern: pattern.to_vec().into() }
            }
        }
    }
}

/// A launch whose shape has been checked.
#[derive(Clone)]
pub struct Launch<'a> {
    pub kernel: &'static KernelInfo,
    pub shape: Shape,
    pub arguments: Cow<'a, [u8]>,
    pub arrays: Cow<'a, [ArrayArgument]>,
}

/// An argument that is a view or a slice.
#[derive(Clone, Copy)]
pub struct ArrayArgument {
    /// Its position among the kernel's parameters.
    pub parameter: usize,
    pub address: usize,
    pub len: usize,
    pub item_size: usize,
    pub writable: bool,
}

/// A GPU or the simulator.
///
/// Every handle passed in is one that this backend made and that is not yet destroyed. The
/// `destroy_` and `free` methods run in destructors and so return nothing; a failure that they meet
/// has ended the context, and the next call reports it.
pub trait Backend: Any + Send + Sync {
    fn properties(&self) -> &Properties;
    fn free_memory(&self) -> Result<usize>;
    fn release_unused_memory(&self) -> Result<()>;
    fn synchronize(&self) -> Result<()>;
    /// Makes this the calling thread's device for other libraries too.
    fn make_current(&self) -> Result<()>;

    fn create_stream(&self) -> Result<RawStream>;
    fn destroy_stream(&self, stream: RawStream);
    /// Lets go of a stream that another library made, and that it will destroy.
    fn forget_stream(&self, stream: RawStream);
    fn stream_is_idle(&self, stream: RawStream) -> Result<bool>;
    fn synchronize_stream(&self, stream: RawStream) -> Result<()>;

    fn record_event(&self, stream: RawStream, timed: bool) -> Result<RawEvent>;
    fn destroy_event(&self, event: RawEvent);
    fn wait_event(&self, stream: RawStream, event: RawEvent) -> Result<()>;
    fn event_is_done(&self, event: RawEvent) -> Result<bool>;
    fn synchronize_event(&self, event: RawEvent) -> Result<()>;
    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration>;

    /// Device memory for later work on `stream`, aligned to 256 bytes. `None` if it does not fit.
    fn allocate(&self, stream: RawStream, bytes: usize) -> Result<Option<usize>>;
    /// # Safety
    ///
    /// Every use of the allocation comes before this point of `stream`.
    unsafe fn free(&self, stream: RawStream, address: usize, bytes: usize);
    /// Page-locked host memory with unspecified contents. `None` if it does not fit.
    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>>;
    /// # Safety
    ///
    /// Every use of the allocation has ended.
    unsafe fn free_pinned(&self, address: usize);

    /// Queues `command`.
    ///
    /// # Safety
    ///
    /// The memory that it names stays valid, and clear of other conflicting work, until it has run.
    unsafe fn enqueue(&self, stream: RawStream, command: &Command) -> Result<()>;

    fn create_graph(&self, commands: &[Command<'static>]) -> Result<RawGraph>;
    fn destroy_graph(&self, graph: RawGraph);
    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue) of each command; no other thread is launching this graph.
    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()>;

    fn raw_function(&self, kernel: &'static KernelInfo) -> Result<Option<usize>>;
    fn kernel_facts(&self, kernel: &'static KernelInfo) -> Result<KernelFacts>;
    fn blocks_per_multiprocessor(
        &self,
        kernel: &'static KernelInfo,
        threads: usize,
        shared_bytes: usize,
    ) -> Result<usize>;
}
