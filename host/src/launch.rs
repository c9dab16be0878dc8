//! Typed launches.

use arrayvec::ArrayVec;
use bytemuck::{NoUninit, Pod};
use warpkit_device::{
    In, Out,
    abi::{MAX_ARGUMENT_BYTES, RawView, SliceParam},
};

use crate::{
    Buffer, Grid, Kernel, Result, Slice, SliceMut, Stream,
    backend::{ArrayArgument, Command, Launch},
    ordering::Touch,
};

/// The longest tuple that implements [`Args`].
const MOST_PARAMETERS: usize = 12;

impl Stream {
    /// Queues a kernel. `arguments` is a tuple with one [`Arg`] for each of its parameters.
    ///
    /// ```
    /// use warpkit::{Device, Grid, lessons::coalescing::strided_copy};
    ///
    /// let stream = Device::simulator().stream()?;
    /// let (input, mut output) = (stream.upload(&[0.0, 1.0, 2.0, 3.0])?, stream.zeros(2)?);
    /// stream.launch(strided_copy, Grid::covering(2), (input.slice(1..), &mut output, 2))?;
    /// assert_eq!(stream.download(&output)?, [1.0, 3.0]);
    /// # Ok::<(), warpkit::Error>(())
    /// ```
    pub fn launch<K: Kernel>(
        &self,
        _kernel: K,
        grid: Grid,
        arguments: impl Args<K::Params>,
    ) -> Result<()> {
        let (kernel, mut packed) = (K::INFO, Packed::default());
        let shape = grid.resolve(kernel, self.device().properties())?;
        if shape.grid.contains(&0) {
            return Ok(());
        }
        arguments.pack(&mut packed);
        packed.pad_to(kernel.argument_bytes);
        let (arguments, arrays) = (packed.bytes[..].into(), packed.arrays[..].into());
        let command = Command::Launch(Launch { kernel, shape, arguments, arrays });
        // SAFETY: `Args` packed one argument of the right type for each of `K`'s parameters. A kernel
        // reaches only the arrays that it is passed, and each has its touch.
        unsafe { self.submit(&mut packed.touches, &command) }
    }
}

/// Arguments laid out as the kernel's `repr(C)` struct. Other crates cannot name this type, and so
/// cannot implement [`Arg`] or [`Args`].
#[derive(Default)]
pub struct Packed<'a> {
    count: usize,
    bytes: ArrayVec<u8, MAX_ARGUMENT_BYTES>,
    arrays: ArrayVec<ArrayArgument, MOST_PARAMETERS>,
    touches: ArrayVec<Touch<'a>, MOST_PARAMETERS>,
}

// Inlined, these come down to stores at constant offsets.
impl<'a> Packed<'a> {
    #[inline]
    fn pad_to(&mut self, bytes: usize) {
        (self.bytes.len()..bytes).for_each(|_| self.bytes.push(0));
    }

    #[inline(always)]
    fn value<T: NoUninit>(&mut self, value: T) {
        self.pad_to(self.bytes.len().next_multiple_of(align_of::<T>()));
        let added = self.bytes.try_extend_from_slice(bytemuck::bytes_of(&value));
        added.expect("`#[kernel]` has checked the size of the arguments");
        self.count += 1;
    }

    #[inline(always)]
    fn array<T: Pod>(&mut self, items: Slice<'a, T>, writable: bool) {
        if !items.is_empty() {
            self.touches.push(Touch { writes: writable, ..items.touch() });
        }
        self.unordered_array::<T>(items.address(), items.len(), writable);
    }

    /// For memory that outlives every launch and that needs no ordering.
    #[inline(always)]
    pub(crate) fn unordered_array<T>(&mut self, address: usize, len: usize, writable: bool) {
        let parameter = self.count;
        self.arrays.push(ArrayArgument {
            parameter,
            address,
            len,
            item_size: size_of::<T>(),
            writable,
        });
        self.value::<RawView>([address, len]);
    }
}

/// What the host can pass for a kernel parameter of type `P`.
///
/// | Parameter | Argument |
/// |---|---|
/// | `In<T>`, `&[T]` | `&Buffer<T>`, a [`Slice`], or `&SliceMut<T>` |
/// | `Out<T>` | `&mut Buffer<T>`, a [`SliceMut`], or `&mut SliceMut<T>` |
/// | a number or a plain struct | the same type |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed for a kernel parameter of type `{P}`",
    note = "pass `&buffer` for `In<T>` or `&[T]`, and `&mut buffer` for `Out<T>`",
    note = "host memory has to go through `stream.upload` first"
)]
pub trait Arg<P> {
    #[doc(hidden)]
    fn pack<'a>(self, into: &mut Packed<'a>)
    where
        Self: 'a;
}

#[diagnostic::do_not_recommend]
impl<T: NoUninit> Arg<T> for T {
    #[inline]
    fn pack<'a>(self, into: &mut Packed<'a>)
    where
        Self: 'a,
    {
        into.value(self);
    }
}

macro_rules! array_args {
    ($($argument:ty => $parameter:ident, $writable:literal, |$this:ident| $slice:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Pod> Arg<$parameter<T>> for $argument {
            #[inline]
            fn pack<'a>(self, into: &mut Packed<'a>)
            where
                Self: 'a,
            {
                let $this = self;
                into.array($slice, $writable);
            }
        }
    )*};
}

array_args! {
    &Buffer<T> => In, false, |items| items.into();
    &Buffer<T> => SliceParam, false, |items| items.into();
    Slice<'_, T> => In, false, |items| items;
    Slice<'_, T> => SliceParam, false, |items| items;
    &SliceMut<'_, T> => In, false, |items| items.into();
    &SliceMut<'_, T> => SliceParam, false, |items| items.into();
    &mut Buffer<T> => Out, true, |items| Slice::from(&*items);
    SliceMut<'_, T> => Out, true, |items| items.alias();
    &mut SliceMut<'_, T> => Out, true, |items| items.alias();
}

/// A tuple with one [`Arg`] for each of the parameters `P`.
#[diagnostic::on_unimplemented(
    message = "the kernel takes `{P}`, and was given `{Self}`",
    note = "pass a tuple with one argument for each parameter: `()`, `(a,)`, `(a, b)` and so on"
)]
pub trait Args<P> {
    #[doc(hidden)]
    fn pack<'a>(self, into: &mut Packed<'a>)
    where
        Self: 'a;
}

macro_rules! tuple_args {
    (@one $($argument:ident $parameter:ident)*) => {
        impl<$($parameter, $argument: Arg<$parameter>),*> Args<($($parameter,)*)> for ($($argument,)*) {
            #[allow(non_snake_case, unused_variables)]
            #[inline]
            fn pack<'a>(self, into: &mut Packed<'a>)
            where
                Self: 'a,
            {
                let ($($argument,)*) = self;
                $($argument.pack(into);)*
            }
        }
    };
    () => { tuple_args!(@one); };
    ($argument:ident $parameter:ident $($rest:ident)*) => {
        tuple_args!(@one $argument $parameter $($rest)*);
        tuple_args!($($rest)*);
    };
}
tuple_args!(A1 P1 A2 P2 A3 P3 A4 P4 A5 P5 A6 P6 A7 P7 A8 P8 A9 P9 A10 P10 A11 P11 A12 P12);
