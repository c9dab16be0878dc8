//! The contract between `#[kernel]` and the host. Kernels need none of it.
//!
//! All of a kernel's arguments travel in one `repr(C)` struct, so that its PTX entry has a single
//! parameter whose layout is the same on both targets.

use core::{any::TypeId, marker::PhantomData};

use bytemuck::{NoUninit, Pod};

use crate::{In, Out, view::View};

/// The most threads that a block can have.
pub const MAX_BLOCK_THREADS: usize = 1024;
/// The longest that each side of a block can be.
pub const MAX_BLOCK: [usize; 3] = [1024, 1024, 64];
/// The most that a kernel's arguments can take together.
pub const MAX_ARGUMENT_BYTES: usize = 4096;

/// The handle that `#[kernel]` makes.
///
/// # Safety
///
/// `INFO.run` and the kernel's PTX entry take the `repr(C)` struct of the raw forms of `Params`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel",
    note = "put `#[kernel]` on the function"
)]
pub unsafe trait Kernel: Copy + Default + 'static {
    /// The parameters' types, as a tuple.
    type Params;
    /// What the host needs to launch it.
    const INFO: &'static KernelInfo;
}

/// A kernel with its types erased.
#[derive(Debug)]
pub struct KernelInfo {
    /// Tells kernels apart, even those of two versions of one crate.
    pub id: TypeId,
    /// The function's full path, starting with its crate.
    pub path: &'static str,
    /// The declared block shape.
    pub block: Option<[usize; 3]>,
    /// The parameters' names.
    pub parameters: &'static [&'static str],
    /// The size of the packed arguments.
    pub argument_bytes: usize,
    /// The PTX of the kernel's crate, if a build script made it.
    pub ptx: Option<&'static str>,
    /// Runs one thread of the kernel on the packed arguments.
    pub run: unsafe fn(*const u8),
}

/// A type that a kernel can take.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}`",
    note = "take `In<T>`, `Out<T>`, `&[T]`, a number, or a struct marked `#[plain]`"
)]
pub trait Param {
    /// What the host passes.
    type Raw: NoUninit;
    /// What the kernel's body gets.
    type Value<'a>;

    /// Makes the value from what the host passed.
    ///
    /// # Safety
    ///
    /// The memory that `raw` describes is the launch's to use as `Self` allows.
    unsafe fn unpack(raw: &Self::Raw) -> Self::Value<'_>;
}

/// The address and the length in items of some global memory.
pub type RawView = [usize; 2];

/// Stands for a `&[T]` parameter.
pub struct SliceParam<T>(PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<T: NoUninit + Send + Sync> Param for T {
    type Raw = T;
    type Value<'a> = T;

    #[inline]
    unsafe fn unpack(raw: &T) -> T {
        *raw
    }
}

macro_rules! view_param {
    ($($view:ident),*) => {$(
        impl<T: Pod> Param for $view<T> {
            type Raw = RawView;
            type Value<'a> = Self;

            #[inline]
            unsafe fn unpack(&[address, len]: &RawView) -> Self {
                // SAFETY: the caller vouches for the memory.
                unsafe { View::from_raw(address, len) }
            }
        }
    )*};
}
view_param!(In, Out);

impl<T: Pod> Param for SliceParam<T> {
    type Raw = RawView;
    type Value<'a> = &'a [T];

    #[inline]
    unsafe fn unpack(&[address, len]: &RawView) -> &[T] {
        // SAFETY: the host passes a non-null aligned address, even for no items, and orders every
        // write to the buffer before or after the launch.
        unsafe { core::slice::from_raw_parts(core::ptr::with_exposed_provenance(address), len) }
    }
}

/// Refuses at compile time a block that no GPU runs.
#[doc(hidden)]
pub const fn declare_block([x, y, z]: [usize; 3]) -> Option<[usize; 3]> {
    assert!(x * y * z >= 1 && x * y * z <= MAX_BLOCK_THREADS, "a block has 1 to 1,024 threads");
    assert!(z <= MAX_BLOCK[2], "a block is at most 64 threads deep");
    Some([x, y, z])
}

/// Refuses at compile time arguments that PTX cannot pass, and returns their size.
#[doc(hidden)]
pub const fn check_arguments<Arguments>() -> usize {
    assert!(
        size_of::<Arguments>() <= MAX_ARGUMENT_BYTES,
        "a kernel's arguments take at most 4,096 bytes"
    );
    assert!(align_of::<Arguments>() <= 16, "a kernel's arguments are aligned to at most 16 bytes");
    size_of::<Arguments>()
}
