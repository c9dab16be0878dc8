//! The simulator as a backend. It does each piece of work as it is queued, so its streams are
//! always idle and its events always done.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    ptr::{self, with_exposed_provenance, with_exposed_provenance_mut},
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use warpkit_device::abi::{KernelInfo, MAX_BLOCK_THREADS};
use warpkit_sim::{Array, Config, Memory, Profile, Report};

use super::{Backend, Command, Launch, RawEvent, RawGraph, RawStream};
use crate::{Error, Fault, KernelFacts, Properties, Result, Simulator, grid::Shape};

pub struct Sim {
    config: Config,
    properties: Properties,
    /// Device and pinned memory, by address.
    memory: Mutex<BTreeMap<usize, Arc<Memory>>>,
    /// The host writes these where the simulator cannot see it, so they always count as written.
    pinned: Mutex<HashSet<usize>>,
    used_bytes: AtomicUsize,
    events: Mutex<HashMap<usize, Instant>>,
    graphs: Mutex<HashMap<usize, Arc<[Command<'static>]>>>,
    /// Each gathers a stream's launches until its owner drops it.
    profiles: Mutex<Vec<(RawStream, Weak<Mutex<Profile>>)>>,
    next_handle: AtomicUsize,
    lost: OnceLock<Error>,
}

impl Sim {
    pub fn new(settings: Simulator) -> Self {
        let Simulator { config, multiprocessors, memory_bytes, max_shared_bytes } = settings;
        let properties = Properties {
            name: "simulator".into(),
            compute_capability: (7, 5),
            multiprocessors: multiprocessors.max(1),
            max_threads_per_multiprocessor: MAX_BLOCK_THREADS,
            max_shared_bytes,
            l2_bytes: 0,
            memory_bytes,
        };
        Self {
            config,
            properties,
            memory: Mutex::default(),
            pinned: Mutex::default(),
            used_bytes: AtomicUsize::new(0),
            events: Mutex::default(),
            graphs: Mutex::default(),
            profiles: Mutex::default(),
            next_handle: AtomicUsize::new(1),
            lost: OnceLock::new(),
        }
    }

    pub fn add_profile(&self, stream: RawStream, profile: &Arc<Mutex<Profile>>) {
        let mut profiles = self.profiles.lock();
        profiles.retain(|(_, earlier)| earlier.strong_count() > 0);
        profiles.push((stream, Arc::downgrade(profile)));
    }

    fn profiles_of(&self, stream: RawStream) -> Vec<Arc<Mutex<Profile>>> {
        let profiles = self.profiles.lock();
        profiles
            .iter()
            .filter(|(owner, _)| *owner == stream)
            .filter_map(|(_, profile)| profile.upgrade())
            .collect()
    }

    /// A fault ends the simulator as it ends a GPU's context.
    fn alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |cause| Err(Error::ContextLost(cause.clone().into())))
    }

    fn new_handle(&self) -> Result<usize> {
        self.alive().map(|()| self.next_handle.fetch_add(1, Relaxed))
    }

    fn add_memory(&self, bytes: usize) -> Option<Arc<Memory>> {
        let memory = Arc::new(Memory::new(bytes)?);
        self.memory.lock().insert(memory.address(), memory.clone());
        Some(memory)
    }

    /// The allocation that holds `address` and the offset in it, or `None` for ordinary memory.
    fn find(&self, address: usize) -> Option<(Arc<Memory>, usize)> {
        let all = self.memory.lock();
        let (start, memory) = all.range(..=address).next_back()?;
        (address - start < memory.len()).then(|| (memory.clone(), address - start))
    }

    unsafe fn copy(&self, to: usize, from: usize, bytes: usize) {
        // SAFETY: the caller vouches for both ranges.
        unsafe {
            ptr::copy(with_exposed_provenance::<u8>(from), with_exposed_provenance_mut(to), bytes)
        };
        match (self.find(to), self.find(from)) {
            (Some((to, _)), _) if self.pinned.lock().contains(&to.address()) => {}
            (Some((to, at)), Some((from, start))) => {
                to.copy_written(at, &from, start..start + bytes)
            }
            (Some((to, at)), None) => to.mark_written(at..at + bytes),
            (None, _) => {}
        }
    }

    unsafe fn fill(&self, to: usize, bytes: usize, pattern: &[u8]) {
        // SAFETY: the caller vouches for the range.
        let target =
            unsafe { std::slice::from_raw_parts_mut(with_exposed_provenance_mut(to), bytes) };
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let (words, rest) = target.as_chunks_mut();
        words.fill(word);
        rest.copy_from_slice(&word[..rest.len()]);
        if let Some((memory, at)) = self.find(to) {
            memory.mark_written(at..at + bytes);
        }
    }

    unsafe fn launch(&self, stream: RawStream, launch: &Launch) -> Result<()> {
        let Launch { kernel, shape: Shape { grid, block, shared_bytes }, ref arguments, .. } =
            *launch;
        let arrays = launch.arrays.iter().filter(|array| array.len > 0);
        let found: Vec<_> =
            arrays.filter_map(|array| Some((array, self.find(array.address)?))).collect();
        let arrays = found.iter().map(|(array, (memory, offset))| Array {
            name: kernel.parameters[array.parameter],
            memory,
            offset: *offset,
            len: array.len,
            item_size: array.item_size,
            writable: array.writable,
        });
        let arrays = &arrays.collect::<Vec<_>>();
        // SAFETY: the arguments were packed for this kernel, and the caller vouches for the memory.
        let body = &|| unsafe { (kernel.run)(arguments.as_ptr()) };
        let max_shared_bytes = self.properties.max_shared_bytes;
        let launch = warpkit_sim::Launch {
            kernel: kernel.path,
            grid,
            block,
            shared_bytes,
            max_shared_bytes,
            arrays,
            body,
        };
        let profiles = self.profiles_of(stream);
        let config = Config { profile: !profiles.is_empty(), ..self.config.clone() };
        match warpkit_sim::run(&config, &launch) {
            Ok(traffic) => {
                profiles.iter().for_each(|profile| profile.lock().add(&traffic));
                Ok(())
            }
            Err(report) if report.is_fault() => {
                Err(self.lost.get_or_init(|| fault(*report)).clone())
            }
            Err(report) => Err(Error::Checker(report)),
        }
    }
}

/// The error that a GPU gives for the same fault, which is the last thing that the launch did.
fn fault(report: Report) -> Error {
    let finding = report.findings.last().expect("a report has a finding");
    let witness = finding.witnesses.last();
    let source = witness.and_then(|witness| witness.line.as_ref());
    Error::Fault(Box::new(Fault {
        kernel: report.kernel,
        message: finding.message.clone(),
        file: source.map(|source| source.file.clone()).unwrap_or_default(),
        line: source.map_or(0, |source| source.line),
        block: witness.map_or([0; 3], |witness| witness.thread.block),
        thread: witness.map_or([0; 3], |witness| witness.thread.thread),
        report: Some(report),
    }))
}

impl Backend for Sim {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Result<usize> {
        self.alive().map(|()| self.properties.memory_bytes - self.used_bytes.load(Relaxed))
    }

    fn release_unused_memory(&self) -> Result<()> {
        self.alive()
    }

    fn synchronize(&self) -> Result<()> {
        self.alive()
    }

    fn make_current(&self) -> Result<()> {
        self.alive()
    }

    fn create_stream(&self) -> Result<RawStream> {
        self.new_handle().map(RawStream)
    }

    fn destroy_stream(&self, _: RawStream) {}

    fn forget_stream(&self, _: RawStream) {}

    fn stream_is_idle(&self, _: RawStream) -> Result<bool> {
        self.alive().map(|()| true)
    }

    fn synchronize_stream(&self, _: RawStream) -> Result<()> {
        self.alive()
    }

    fn record_event(&self, _: RawStream, _timed: bool) -> Result<RawEvent> {
        let handle = self.new_handle()?;
        self.events.lock().insert(handle, Instant::now());
        Ok(RawEvent(handle))
    }

    fn destroy_event(&self, event: RawEvent) {
        self.events.lock().remove(&event.0);
    }

    fn wait_event(&self, _: RawStream, _: RawEvent) -> Result<()> {
        self.alive()
    }

    fn event_is_done(&self, _: RawEvent) -> Result<bool> {
        self.alive().map(|()| true)
    }

    fn synchronize_event(&self, _: RawEvent) -> Result<()> {
        self.alive()
    }

    fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        let events = self.events.lock();
        self.alive().map(|()| events[&end.0].saturating_duration_since(events[&start.0]))
    }

    fn allocate(&self, _: RawStream, bytes: usize) -> Result<Option<usize>> {
        self.alive()?;
        let claim = |used: usize| {
            used.checked_add(bytes).filter(|&sum| sum <= self.properties.memory_bytes)
        };
        if self.used_bytes.fetch_update(Relaxed, Relaxed, claim).is_err() {
            return Ok(None);
        }
        let memory = self.add_memory(bytes);
        if memory.is_none() {
            self.used_bytes.fetch_sub(bytes, Relaxed);
        }
        Ok(memory.map(|memory| memory.address()))
    }

    unsafe fn free(&self, _: RawStream, address: usize, bytes: usize) {
        self.memory.lock().remove(&address);
        self.used_bytes.fetch_sub(bytes, Relaxed);
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Option<usize>> {
        self.alive()?;
        let memory =
            (bytes <= self.properties.memory_bytes).then(|| self.add_memory(bytes)).flatten();
        let address = memory.inspect(|new| new.mark_written(0..bytes)).map(|new| new.address());
        self.pinned.lock().extend(address);
        Ok(address)
    }

    unsafe fn free_pinned(&self, address: usize) {
        self.pinned.lock().remove(&address);
        self.memory.lock().remove(&address);
    }

    unsafe fn enqueue(&self, stream: RawStream, command: &Command) -> Result<()> {
        self.alive()?;
        // SAFETY: the caller vouches for the command's memory.
        unsafe {
            match *command {
                Command::Launch(ref launch) => self.launch(stream, launch)?,
                Command::Copy { to, from, bytes } | Command::Upload { to, from, bytes } => {
                    self.copy(to, from, bytes)
                }
                Command::Fill { to, bytes, ref pattern } => self.fill(to, bytes, pattern),
            }
        }
        Ok(())
    }

    fn create_graph(&self, commands: &[Command<'static>]) -> Result<RawGraph> {
        let handle = self.new_handle()?;
        self.graphs.lock().insert(handle, commands.into());
        Ok(RawGraph(handle))
    }

    fn destroy_graph(&self, graph: RawGraph) {
        self.graphs.lock().remove(&graph.0);
    }

    unsafe fn launch_graph(&self, stream: RawStream, graph: RawGraph) -> Result<()> {
        let commands = self.graphs.lock()[&graph.0].clone();
        // SAFETY: the caller vouches for every command's memory.
        commands.iter().try_for_each(|command| unsafe { self.enqueue(stream, command) })
    }

    fn raw_function(&self, _: &'static KernelInfo) -> Result<Option<usize>> {
        self.alive().map(|()| None)
    }

    fn kernel_facts(&self, kernel: &'static KernelInfo) -> Result<KernelFacts> {
        let declared = kernel.block.map(|sides| sides.iter().product());
        self.alive().map(|()| KernelFacts {
            registers: None,
            static_shared_bytes: None,
            local_bytes: None,
            max_block_threads: declared.unwrap_or(MAX_BLOCK_THREADS),
            suggested_block_threads: declared.unwrap_or(256),
        })
    }

    fn blocks_per_multiprocessor(
        &self,
        _: &'static KernelInfo,
        threads: usize,
        shared_bytes: usize,
    ) -> Result<usize> {
        let by_threads =
            self.properties.max_threads_per_multiprocessor / threads.next_multiple_of(32);
        self.alive()
            .map(|()| by_threads.min(self.properties.max_shared_bytes / shared_bytes.max(1)))
    }
}
