//! Compiles each kernel on its first use, and keeps it.

use std::{
    any::TypeId,
    ffi::{CStr, CString, c_void},
    hash::BuildHasher,
    iter::successors,
    ptr::null_mut,
    sync::OnceLock,
};

use cust::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUresult};
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use warpkit_device::{abi::KernelInfo, fault};

use super::{
    context::{Context, call},
    ptx,
};
use crate::{Error, KernelFacts, Result, prebuilt};

/// Makes every kernel run as it would on the oldest supported card.
const BASELINE_VARIABLE: &str = "WARPKIT_BASELINE";

/// Each thread's stack where ptxas cannot work it out. Formatting a float takes about half.
const UNBOUNDED_STACK_BYTES: usize = 8 << 10;

/// Loaded kernels hang in so many chains. Those only grow, so a launch needs no lock to find its kernel.
const CHAINS: usize = 256;

type Link = OnceLock<Box<Loaded>>;

pub struct Loaded {
    id: TypeId,
    next: Link,
    module: usize,
    pub function: usize,
    pub facts: KernelFacts,
    /// Blocks per multiprocessor, at the suggested size with no launch-sized shared memory.
    pub usual_blocks: usize,
}

pub struct Kernels {
    /// Whether they are built for programmatic dependent launch.
    pub start_early: bool,
    chains: [Link; CHAINS],
    compiling: Mutex<()>,
}

impl Kernels {
    pub fn new(context: &Context) -> Self {
        let baseline = std::env::var_os(BASELINE_VARIABLE)
            .is_some_and(|value| !value.is_empty() && value != "0");
        let start_early = context.properties.compute_capability >= (9, 0) && !baseline;
        Self { start_early, chains: [const { Link::new() }; CHAINS], compiling: Mutex::default() }
    }

    #[inline]
    pub fn get(&self, context: &Context, kernel: &'static KernelInfo) -> Result<&Loaded> {
        self.link(kernel.id)
            .get()
            .filter(|found| found.id == kernel.id)
            .map_or_else(|| self.load(context, kernel), |found| Ok(found))
    }

    /// The link that holds the kernel, or else the end of its chain, which another may fill meanwhile.
    #[inline]
    fn link(&self, id: TypeId) -> &Link {
        let mut link = &self.chains[FxBuildHasher.hash_one(id) as usize % CHAINS];
        while let Some(other) = link.get().filter(|loaded| loaded.id != id) {
            link = &other.next;
        }
        link
    }

    /// One thread compiles at a time, as in the driver. The others keep launching.
    #[cold]
    fn load(&self, context: &Context, kernel: &'static KernelInfo) -> Result<&Loaded> {
        let _alone = self.compiling.lock();
        let link = self.link(kernel.id);
        if let Some(loaded) = link.get() {
            return Ok(loaded);
        }
        let text = ptx::extract(&prebuilt::module_of(kernel)?, kernel.path, self.start_early);
        let text = text.ok_or(Error::NoPtx { kernel: kernel.path })?;
        if ptx::has_unbounded_stack(&text) {
            context.reserve_stack(UNBOUNDED_STACK_BYTES)?;
        }
        let module = compile(context, kernel, text)?;
        let loaded = prepare(context, kernel, module).inspect_err(|_| unload(context, module))?;
        Ok(link.get_or_init(|| Box::new(loaded)))
    }

    pub fn unload_all(&mut self, context: &Context) {
        let chain = |first| successors(Link::get(first), |loaded| loaded.next.get());
        self.chains.iter().flat_map(chain).for_each(|loaded| unload(context, loaded.module));
    }
}

fn unload(context: &Context, module: usize) {
    // SAFETY: the callers pass a module that is not running and that nothing else refers to.
    let _ = unsafe { call!(context, cuModuleUnload(module as _)) };
}

fn c_string(text: String) -> CString {
    CString::new(text).expect("PTX and Rust paths hold no zero byte")
}

fn compile(context: &Context, kernel: &KernelInfo, text: String) -> Result<usize> {
    let (text, mut module, mut log) = (c_string(text), null_mut(), [0u8; 8192]);
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), (log.len() - 1) as *mut c_void];
    let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
    // SAFETY: the text ends in a zero, and the two options describe `log`.
    match unsafe {
        call!(context, cuModuleLoadDataEx(&mut module, text.as_ptr().cast(), 2, options, values))
    } {
        Ok(()) => Ok(module as usize),
        Err(Error::Driver { name, last_kernel: None, .. }) => {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().into();
            Err(Error::Compile { kernel: kernel.path, name, log })
        }
        Err(other) => Err(other),
    }
}

fn prepare(context: &Context, kernel: &KernelInfo, module: usize) -> Result<Loaded> {
    let (name, mut function) = (c_string(ptx::entry_name(kernel.path)), null_mut());
    // SAFETY: the module is loaded, and the name ends in a zero.
    unsafe { call!(context, cuModuleGetFunction(&mut function, module as _, name.as_ptr())) }?;
    set_mailbox(context, kernel, module)?;

    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: the function is loaded, and `value` is valid to write.
        unsafe { call!(context, cuFuncGetAttribute(&mut value, attribute, function)) }
            .map(|()| value as usize)
    };
    let static_shared = attribute(Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
    let room = (context.properties.max_shared_bytes - static_shared) as i32;
    let (mut grid, mut suggested) = (0, 0);
    // SAFETY: the function is loaded, and both results are valid to write.
    unsafe {
        // A kernel has to opt in before a launch may ask for more than 48 KiB.
        let limit = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        call!(context, cuFuncSetAttribute(function, limit, room))?;
        call!(
            context,
            cuOccupancyMaxPotentialBlockSize(&mut grid, &mut suggested, function, None, 0, 0)
        )?;
    }
    let declared = kernel.block.map(|sides| sides.iter().product());
    let facts = KernelFacts {
        registers: Some(attribute(Attribute::CU_FUNC_ATTRIBUTE_NUM_REGS)?),
        static_shared_bytes: Some(static_shared),
        local_bytes: Some(attribute(Attribute::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?),
        max_block_threads: declared
            .unwrap_or(attribute(Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?),
        suggested_block_threads: declared.unwrap_or(suggested as usize),
    };
    let usual_blocks =
        resident_blocks(context, function as usize, facts.suggested_block_threads, 0)?;
    let (id, next, function) = (kernel.id, Link::new(), function as usize);
    Ok(Loaded { id, next, module, function, facts, usual_blocks })
}

pub fn resident_blocks(
    context: &Context,
    function: usize,
    threads: usize,
    shared_bytes: usize,
) -> Result<usize> {
    let mut blocks = 0;
    // SAFETY: the function is loaded, and `blocks` is valid to write.
    unsafe {
        call!(
            context,
            cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &mut blocks,
                function as _,
                threads as i32,
                shared_bytes
            )
        )
    }?;
    Ok(blocks as usize)
}

/// Tells the module where to report a panic, if it can panic.
fn set_mailbox(context: &Context, kernel: &KernelInfo, module: usize) -> Result<()> {
    let (mut address, mut bytes, symbol) = (0, 0, fault::SYMBOL.as_ptr());
    // SAFETY: the module is loaded, the name ends in a zero, and both results are valid to write.
    match unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, module as _, symbol) } {
        CUresult::CUDA_ERROR_NOT_FOUND => return Ok(()),
        result => context.check("cuModuleGetGlobal", result)?,
    }
    let mailbox = context.mailbox(kernel.path)?;
    super::with_private_stream(context, |stream| {
        // SAFETY: the global is a `Mailbox`, and the copy ends before its source does.
        unsafe {
            call!(
                context,
                cuMemcpyAsync(
                    address,
                    &raw const mailbox as _,
                    size_of_val(&mailbox),
                    stream.0 as _
                )
            )?;
            call!(context, cuStreamSynchronize(stream.0 as _))
        }
    })
}
