use std::fmt;

use super::accessor::{Access, Memory};
use super::assemble::{ITEM_NAMES, SUB_GROUP_NAMES};
use super::launch::Launch;
use super::{Environment, Extension, Kernel};
use crate::gpu::unique_id;
use crate::raw::Internal;
use crate::raw_array::{RawArray, loses_length};
use crate::{Accessible, Element, Error, Queue, Result, View};

/// Collects what a kernel uses, in [`Queue::submit`]. The first mistake is reported from there.
///
/// A kernel in Rust captures the accessors that the trait `Accessors` gives out. The methods here that take a name are
/// for a kernel in WGSL.
///
/// An accessor called `x` gives such a kernel `x_load(i)`, `x_len()` and, if it may write,
/// `x_store(i, value)`, which ignores an index past the end. Plain `x[i]` works too if the
/// element has the same layout in WGSL and the slice starts on a multiple of 256 bytes.
///
/// With a length on the device, `x_len()` is that length, as it was when the kernel started.
pub struct Handler {
    pub(super) queue: Queue,
    /// No other command group has it.
    pub(super) id: u64,
    pub(super) environment: Environment,
    pub(super) extensions: Vec<Box<dyn Extension>>,
    pub(super) has_sub_groups: bool,
    pub(super) error: Option<Error>,
}

impl Handler {
    pub(crate) fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            id: unique_id(),
            environment: Environment::new(&ITEM_NAMES).with_arithmetic(),
            extensions: vec![],
            has_sub_groups: false,
            error: None,
        }
    }

    /// Declares an accessor that reads `buffer`.
    pub fn read<T: Element>(&mut self, name: &str, buffer: &impl Accessible<T>) {
        self.on_buffer(name, buffer.array(), Access::Read);
    }

    /// Declares an accessor that writes `buffer`. Elements that the kernel skips keep their values.
    pub fn write<T: Element>(&mut self, name: &str, buffer: &impl Accessible<T>) {
        self.read_write(name, buffer);
    }

    /// Declares an accessor that reads and writes `buffer`.
    pub fn read_write<T: Element>(&mut self, name: &str, buffer: &impl Accessible<T>) {
        self.on_buffer(name, buffer.array(), Access::Write);
    }

    /// Declares `len` elements of workgroup memory, which hold no particular value at first.
    pub fn local<T: Element>(&mut self, name: &str, len: u32) {
        self.accessor(name, Memory::Local { element: T::element_type(), len }, Access::Write);
    }

    /// Declares an accessor that reads a view, of a buffer or a texture. For rank 2 the kernel has
    /// `NAME_load(i, j)`, with axis 0 first, and `NAME_shape(axis)`. The view must lie within one binding.
    pub fn read_view<T: Element>(&mut self, name: &str, view: &View<T>) {
        self.on_view(name, view.raw(), Access::Read);
    }

    /// As [`Handler::read_view`], with `NAME_store(i, j, value)` too, which ignores coordinates outside the
    /// view. The view must be of a buffer, and not overlap itself.
    pub fn read_write_view<T: Element>(&mut self, name: &str, view: &View<T>) {
        let own = &view.raw().view;
        self.attempt(|_| {
            own.check_is_buffer().and_then(|()| own.layout.check_disjoint(own.element.size))
        });
        self.on_view(name, view.raw(), Access::Write);
    }

    /// Declares an accessor on which invocations may work at once, as through SYCL's `atomic_ref` with
    /// relaxed order.
    ///
    /// Besides `NAME_load(i)`, `NAME_store(i, value)` and `NAME_len()` it has `NAME_exchange(i, value)`,
    /// `NAME_compare_exchange(i, expected, desired)`, and `NAME_fetch_add(i, value)` with its like for
    /// `sub`, `min`, `max`, and on integers `and`, `or` and `xor`. These return the element's old value.
    /// An index past the end changes nothing, and reads zero.
    ///
    /// Invocations arrive in no fixed order, so a sum of `f32` does not give the same bits on every run.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let counts = queue.zeros::<u32>(3)?;
    /// queue.submit(|h| {
    ///     h.atomic("counts", &counts);
    ///     h.parallel_for([100], "counts_fetch_add(id.x % 3u, 1u);")
    /// })?;
    /// assert_eq!(counts.download().wait()?, [34, 33, 33]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn atomic<T: Atomic>(&mut self, name: &str, buffer: &impl Accessible<T>) {
        self.on_buffer(name, buffer.array(), Access::Atomic);
    }

    /// Declares workgroup memory as [`Handler::local`] does, with the functions of [`Handler::atomic`].
    pub fn local_atomic<T: Atomic>(&mut self, name: &str, len: u32) {
        self.accessor(name, Memory::Local { element: T::element_type(), len }, Access::Atomic);
    }

    /// Gives the body of an `nd_range` its place among sub-groups, as four `u32`s: `sub_group_id`,
    /// `sub_group_range` (their number in the workgroup), `sub_group_local_id` and `sub_group_local_range`
    /// (the invocations in this one). The body can then use WGSL's `subgroupBroadcast`, `subgroupShuffle`,
    /// `subgroupBallot`, `subgroupAdd` and so on.
    ///
    /// It needs [`Capabilities::sub_groups`](crate::Capabilities::sub_groups), or the error is
    /// [`Error::SubGroupsUnsupported`].
    pub fn sub_groups(&mut self) {
        if !std::mem::replace(&mut self.has_sub_groups, true) {
            self.attempt(|environment| {
                SUB_GROUP_NAMES.iter().try_for_each(|name| environment.claim(name, &[]))
            });
        }
    }

    /// Makes each `f64` that the kernel takes or gives WGSL's own `f64`, and not a `wycl_f64`. That needs
    /// an adapter with f64 arithmetic.
    pub fn native_f64(&mut self) {
        self.environment.has_native_f64 = true;
    }

    /// Declares a value for the kernel's body. Another value compiles nothing.
    pub fn constant<T: Element>(&mut self, name: &str, value: T) {
        self.attempt(|environment| environment.constant(name, value));
    }

    /// Adds WGSL functions, structs and `const`s. They see the accessors, but not the constants.
    pub fn functions(&mut self, wgsl: &str) {
        self.environment.functions(wgsl);
    }

    /// Runs `kernel` once. That is a closure with no parameter, or statements of WGSL.
    pub fn single_task(&mut self, kernel: impl Kernel<()>) -> Launch {
        Launch::new([1], None, kernel.code())
    }

    /// Runs `kernel` once for each item of a range of 1 to 3 dimensions, each shorter than 2³². It may use no barrier.
    ///
    /// A closure takes the item as a `[usize; N]`, or in one dimension as a `usize`, and the last dimension varies
    /// fastest. WGSL has `id: vec3<u32>`, where `id.x` follows `range[0]` and varies fastest.
    pub fn parallel_for<const N: usize>(
        &mut self,
        range: [u64; N],
        kernel: impl Kernel<[u64; N]>,
    ) -> Launch {
        Launch::new(range, None, kernel.code())
    }

    /// Runs `kernel` over SYCL's `nd_range`: `range` in workgroups of `local_range`, which must divide it.
    ///
    /// A closure takes an `NdItem<N>`. Besides `id`, WGSL has `local_id`, `group_id`, `local_range` and
    /// `group_range`, all `vec3<u32>`, and `local_linear_id: u32`.
    pub fn parallel_for_nd_range<const N: usize>(
        &mut self,
        range: [u64; N],
        local_range: [u32; N],
        kernel: impl Kernel<([u64; N], [u32; N])>,
    ) -> Launch {
        Launch::new(range, Some(local_range), kernel.code())
    }

    fn on_buffer(&mut self, name: &str, array: RawArray, access: Access) {
        self.attempt(|environment| {
            array.whole()?;
            environment.accessor(name, Memory::of(array)?, access)
        });
    }

    fn on_view(&mut self, name: &str, RawArray { view, length }: &RawArray, access: Access) {
        self.attempt(|environment| match length {
            Some(_) => Err(loses_length(&view.layout.shape)),
            None => environment.accessor(name, Memory::View(view.clone()), access),
        });
    }

    fn accessor(&mut self, name: &str, memory: Memory, access: Access) {
        self.attempt(|environment| environment.accessor(name, memory, access));
    }

    pub(super) fn attempt<T>(
        &mut self,
        change: impl FnOnce(&mut Environment) -> Result<T>,
    ) -> Option<T> {
        if self.error.is_some() {
            return None;
        }
        change(&mut self.environment).map_err(|error| self.error = Some(error)).ok()
    }
}

/// What an atomic accessor can hold: `u32`, `i32` or `f32`.
#[diagnostic::on_unimplemented(
    message = "WebGPU has no atomics on `{Self}`; use `u32`, `i32` or `f32`"
)]
pub trait Atomic: Element + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! atomic {
    ($($ty:ty),*) => {$(
        impl sealed::Sealed for $ty {}
        impl Atomic for $ty {}
    )*};
}

atomic!(u32, i32, f32);

/// Adds the extension that `make` returns.
pub fn extend(
    handler: &mut Handler,
    make: impl FnOnce(&mut Environment) -> Result<Box<dyn Extension>>,
) {
    let extension = handler.attempt(make);
    handler.extensions.extend(extension);
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handler").finish_non_exhaustive()
    }
}
