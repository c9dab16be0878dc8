//! The host slices that a pipeline cuts into chunks.

use bytemuck::Pod;

use crate::{Buffer, Error, Result, Slice, SliceMut, Stream};

/// A host slice that a [`Pipeline`](crate::Pipeline)'s work writes in full, and that therefore
/// need not be uploaded.
#[derive(Debug)]
pub struct Output<'a, T>(pub &'a mut [T]);

/// What a [`Pipeline`](crate::Pipeline) runs over: one of these, or a tuple of up to six.
///
/// | Array | Copied | The work gets |
/// |---|---|---|
/// | `&[T]` | up | a [`Slice`] |
/// | `&mut [T]` | up and down | a [`SliceMut`] |
/// | [`Output`] | down | a [`SliceMut`] with unspecified contents |
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot run over `{Self}`",
    note = "pass `&items[..]` to read, `&mut items[..]` to change, or `Output(&mut items)` to write",
    note = "pass several as a tuple"
)]
pub trait HostArrays: Send + Sized {
    /// A chunk of the arrays, on the device.
    type OnDevice<'a>;
    #[doc(hidden)]
    type Buffers;
    #[doc(hidden)]
    const ITEM_BYTES: usize;

    #[doc(hidden)]
    fn common_len(&self) -> Result<usize>;
    #[doc(hidden)]
    fn split(self, middle: usize) -> (Self, Self);
    #[doc(hidden)]
    fn allocate(stream: &Stream, len: usize) -> Result<Self::Buffers>;
    #[doc(hidden)]
    fn upload<'a>(
        &self,
        stream: &Stream,
        to: &'a mut Self::Buffers,
        sharers: usize,
    ) -> Result<Self::OnDevice<'a>>;
    #[doc(hidden)]
    fn download(&mut self, stream: &Stream, from: &Self::Buffers, sharers: usize) -> Result<()>;
}

impl<T: Pod + Sync> HostArrays for &[T] {
    type OnDevice<'a> = Slice<'a, T>;
    type Buffers = Buffer<T>;
    const ITEM_BYTES: usize = size_of::<T>();

    fn common_len(&self) -> Result<usize> {
        Ok(self.len())
    }

    fn split(self, middle: usize) -> (Self, Self) {
        self.split_at(middle)
    }

    fn allocate(stream: &Stream, len: usize) -> Result<Buffer<T>> {
        stream.allocate(len)
    }

    fn upload<'a>(
        &self,
        stream: &Stream,
        to: &'a mut Buffer<T>,
        sharers: usize,
    ) -> Result<Slice<'a, T>> {
        stream.upload_among(self, to.slice_mut(..self.len()), sharers)?;
        Ok(to.slice(..self.len()))
    }

    fn download(&mut self, _: &Stream, _: &Buffer<T>, _: usize) -> Result<()> {
        Ok(())
    }
}

impl<T: Pod + Send> HostArrays for &mut [T] {
    type OnDevice<'a> = SliceMut<'a, T>;
    type Buffers = Buffer<T>;
    const ITEM_BYTES: usize = size_of::<T>();

    fn common_len(&self) -> Result<usize> {
        Ok(self.len())
    }

    fn split(self, middle: usize) -> (Self, Self) {
        self.split_at_mut(middle)
    }

    fn allocate(stream: &Stream, len: usize) -> Result<Buffer<T>> {
        stream.allocate(len)
    }

    fn upload<'a>(
        &self,
        stream: &Stream,
        to: &'a mut Buffer<T>,
        sharers: usize,
    ) -> Result<SliceMut<'a, T>> {
        stream.upload_among(self, to.slice_mut(..self.len()), sharers)?;
        Ok(to.slice_mut(..self.len()))
    }

    fn download(&mut self, stream: &Stream, from: &Buffer<T>, sharers: usize) -> Result<()> {
        stream.download_among(from.slice(..self.len()), self, sharers)
    }
}

impl<T: Pod + Send> HostArrays for Output<'_, T> {
    type OnDevice<'a> = SliceMut<'a, T>;
    type Buffers = Buffer<T>;
    const ITEM_BYTES: usize = size_of::<T>();

    fn common_len(&self) -> Result<usize> {
        Ok(self.0.len())
    }

    fn split(self, middle: usize) -> (Self, Self) {
        let (front, back) = self.0.split_at_mut(middle);
        (Self(front), Self(back))
    }

    fn allocate(stream: &Stream, len: usize) -> Result<Buffer<T>> {
        stream.allocate(len)
    }

    fn upload<'a>(&self, _: &Stream, to: &'a mut Buffer<T>, _: usize) -> Result<SliceMut<'a, T>> {
        Ok(to.slice_mut(..self.0.len()))
    }

    fn download(&mut self, stream: &Stream, from: &Buffer<T>, sharers: usize) -> Result<()> {
        self.0.download(stream, from, sharers)
    }
}

macro_rules! tuple_arrays {
    ($($array:ident $index:tt),*) => {
        impl<$($array: HostArrays),*> HostArrays for ($($array,)*) {
            type OnDevice<'a> = ($($array::OnDevice<'a>,)*);
            type Buffers = ($($array::Buffers,)*);
            const ITEM_BYTES: usize = 0 $(+ $array::ITEM_BYTES)*;

            fn common_len(&self) -> Result<usize> {
                let len = self.0.common_len()?;
                $(Error::check_length(
                    concat!("the pipeline's array ", $index),
                    self.$index.common_len()?,
                    len,
                )?;)*
                Ok(len)
            }

            fn split(self, middle: usize) -> (Self, Self) {
                let halves = ($(self.$index.split(middle),)*);
                (($(halves.$index.0,)*), ($(halves.$index.1,)*))
            }

            fn allocate(stream: &Stream, len: usize) -> Result<Self::Buffers> {
                Ok(($($array::allocate(stream, len)?,)*))
            }

            fn upload<'a>(&self, stream: &Stream, to: &'a mut Self::Buffers, sharers: usize) -> Result<Self::OnDevice<'a>> {
                Ok(($(self.$index.upload(stream, &mut to.$index, sharers)?,)*))
            }

            fn download(&mut self, stream: &Stream, from: &Self::Buffers, sharers: usize) -> Result<()> {
                $(self.$index.download(stream, &from.$index, sharers)?;)*
                Ok(())
            }
        }
    };
}
tuple_arrays!(A 0, B 1);
tuple_arrays!(A 0, B 1, C 2);
tuple_arrays!(A 0, B 1, C 2, D 3);
tuple_arrays!(A 0, B 1, C 2, D 3, E 4);
tuple_arrays!(A 0, B 1, C 2, D 3, E 4, F 5);
