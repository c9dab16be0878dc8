//! The inputs and outputs of a case.

use std::{any::TypeId, cell::Cell, collections::VecDeque, marker::PhantomData, rc::Rc};

use anyhow::Result;
use warpkit::{Buffer, Pod, Slice, SliceMut, Stream};

use super::data::{Item, Recipe};

/// The pools of recent cases, latest last. Making one takes longer than most cases do.
#[derive(Default)]
pub struct Pools(VecDeque<(Contents, Rc<Buffer<u8>>)>);

/// The items' type, values and number.
type Contents = (TypeId, Recipe, usize);

impl Pools {
    pub fn get<T: Item>(
        &mut self,
        stream: &Stream,
        recipe: Recipe,
        len: usize,
    ) -> Result<Rc<Buffer<u8>>> {
        let key = (TypeId::of::<T>(), recipe, len);
        let kept =
            self.0.iter().position(|(known, _)| *known == key).and_then(|at| self.0.remove(at));
        let budget = stream.device().properties().memory_bytes / 8;
        while self.0.iter().map(|(_, pool)| pool.len()).sum::<usize>() > budget {
            self.0.pop_front();
        }
        let pool = match kept {
            Some((_, pool)) => pool,
            None => Rc::new(generate::<T>(stream, recipe, len)?),
        };
        self.0.push_back((key, pool.clone()));
        Ok(pool)
    }
}

fn generate<T: Item>(stream: &Stream, recipe: Recipe, len: usize) -> Result<Buffer<u8>> {
    let mut pool = stream.allocate::<u8>(len * size_of::<T>())?;
    let mut part = vec![T::zeroed(); len.min((64 << 20) / size_of::<T>())];
    for first in (0..len).step_by(part.len()) {
        part.truncate(len - first);
        recipe.write(first, &mut part);
        stream
            .upload_into(&part, pool.slice_mut(..).cast().into_slice(first..first + part.len()))?;
    }
    Ok(pool)
}

/// An input, of which each timed call sees the next window.
#[derive(Clone)]
pub struct Input<'a, T> {
    pub(super) pool: Rc<Buffer<u8>>,
    pub(super) recipe: Recipe,
    pub(super) len: usize,
    pub(super) stride: usize,
    pub(super) shift: usize,
    pub(super) call: &'a Cell<usize>,
    pub(super) item: PhantomData<T>,
}

impl<T: Item> Input<'_, T> {
    /// The window of the call in progress.
    #[inline]
    pub fn window(&self) -> Slice<'_, T> {
        let start = self.start();
        self.pool.slice(start * size_of::<T>()..(start + self.len) * size_of::<T>()).cast()
    }

    /// The latest call's window, made again on the host.
    pub fn to_vec(&self) -> Vec<T> {
        let mut items = vec![T::zeroed(); self.len];
        self.recipe.write(self.start(), &mut items);
        items
    }

    /// The latest call's window as a function of the index, which spares a large check the memory.
    pub fn items(&self) -> impl Fn(usize) -> T + Sync + use<T> {
        let (recipe, start) = (self.recipe, self.start());
        move |index| recipe.item(start + index)
    }
}

impl<T> Input<'_, T> {
    #[inline]
    fn windows(&self) -> usize {
        self.pool.len() / size_of::<T>() / self.stride
    }

    #[inline]
    fn start(&self) -> usize {
        self.call.get() % self.windows() * self.stride + self.shift
    }
}

/// An output, which starts full of garbage, or in place as a copy of an input.
pub struct Output<'a, T> {
    stream: &'a Stream,
    buffer: Buffer<T>,
    len: usize,
    shift: usize,
    replaces: Option<Input<'a, T>>,
}

impl<'a, T: Pod> Output<'a, T> {
    pub(super) fn new(stream: &'a Stream, len: usize, shift: usize) -> Result<Self> {
        let mut buffer = stream.allocate::<T>(len + shift)?;
        stream.fill(buffer.slice_mut(..).cast(), 0xcd_u8)?;
        Ok(Self { stream, buffer, len, shift, replaces: None })
    }

    pub(super) fn replacing(stream: &'a Stream, input: Input<'a, T>) -> Result<Self> {
        let buffer = stream.allocate(input.pool.len() / size_of::<T>())?;
        Ok(Self { stream, buffer, len: input.len, shift: input.shift, replaces: Some(input) })
    }

    #[inline]
    pub fn slice(&mut self) -> SliceMut<'_, T> {
        let start = self.start();
        self.buffer.slice_mut(start..start + self.len)
    }

    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.first(self.len)
    }

    /// The first `count` items, for an output that is not filled.
    pub fn first(&self, count: usize) -> Result<Vec<T>> {
        Ok(self.stream.download(self.buffer.slice(self.start()..).slice(..count))?)
    }

    #[inline]
    fn start(&self) -> usize {
        self.replaces.as_ref().map_or(self.shift, Input::start)
    }
}

/// The outputs of a call that may work in place.
pub trait Outputs {
    /// Undoes the calls so far, and returns how many can follow before one meets another's output.
    fn restore(&mut self) -> Result<usize>;
}

impl Outputs for () {
    fn restore(&mut self) -> Result<usize> {
        Ok(usize::MAX)
    }
}

impl<T: Pod> Outputs for Output<'_, T> {
    fn restore(&mut self) -> Result<usize> {
        let Some(input) = &self.replaces else { return Ok(usize::MAX) };
        self.stream.copy(input.pool.slice(..).cast(), &mut self.buffer)?;
        // Otherwise the next calls would be queued meanwhile, and their time on the host hidden.
        self.stream.synchronize()?;
        Ok(input.windows())
    }
}

impl<A: Outputs, B: Outputs> Outputs for (A, B) {
    fn restore(&mut self) -> Result<usize> {
        Ok(self.0.restore()?.min(self.1.restore()?))
    }
}
