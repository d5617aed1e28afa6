use std::fmt;

use super::launch::{ITEM_NAMES, Launch};
use super::{Environment, Extension};
use crate::raw::Internal;
use crate::{Buffer, Element, Error, Queue, Result};

/// Collects what a kernel uses, in [`Queue::submit`]. The first mistake is reported from there.
///
/// An accessor called `x` gives the kernel `x_load(i)`, `x_len()` and, if it may write,
/// `x_store(i, value)`, which ignores an index past the end. Plain `x[i]` works too if the
/// element has the same layout in WGSL and the slice starts on a multiple of 256 bytes.
pub struct Handler {
    pub(super) queue: Queue,
    pub(super) environment: Environment,
    pub(super) extensions: Vec<Box<dyn Extension>>,
    pub(super) error: Option<Error>,
}

impl Handler {
    pub(crate) fn new(queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            environment: Environment::new(&ITEM_NAMES),
            extensions: vec![],
            error: None,
        }
    }

    /// Declares an accessor that reads `buffer`.
    pub fn read<T: Element>(&mut self, name: &str, buffer: &Buffer<T>) {
        self.attempt(|environment| environment.global(name, buffer.raw(), false));
    }

    /// Declares an accessor that writes `buffer`. Elements that the kernel skips keep their values.
    pub fn write<T: Element>(&mut self, name: &str, buffer: &Buffer<T>) {
        self.read_write(name, buffer);
    }

    /// Declares an accessor that reads and writes `buffer`.
    pub fn read_write<T: Element>(&mut self, name: &str, buffer: &Buffer<T>) {
        self.attempt(|environment| environment.global(name, buffer.raw(), true));
    }

    /// Declares `len` elements of workgroup memory, which hold no particular value at first.
    pub fn local<T: Element>(&mut self, name: &str, len: u32) {
        self.attempt(|environment| environment.local(name, T::element_type(), len));
    }

    /// Declares a value for the kernel's body. Another value compiles nothing.
    pub fn constant<T: Element>(&mut self, name: &str, value: T) {
        self.attempt(|environment| environment.constant(name, value));
    }

    /// Adds WGSL functions, structs and `const`s. They see the accessors, but not the constants.
    pub fn functions(&mut self, wgsl: &str) {
        self.environment.functions(wgsl);
    }

    /// Runs the WGSL statements of `body` once.
    pub fn single_task(&mut self, body: &str) -> Launch {
        self.parallel_for([1], body)
    }

    /// Runs `body` once for each `id: vec3<u32>` in a range of 1 to 3 dimensions, each shorter
    /// than 2³². `id.x` follows `range[0]` and varies fastest. The body may use no barrier.
    pub fn parallel_for<const N: usize>(&mut self, range: [u64; N], body: &str) -> Launch {
        Launch::new(range, None, body)
    }

    /// Runs `body` over SYCL's `nd_range`: `range` in workgroups of `local_range`, which must
    /// divide it. Besides `id`, the body has `local_id`, `group_id`, `local_range` and
    /// `group_range`, all `vec3<u32>`, and `local_linear_id: u32`.
    pub fn parallel_for_nd_range<const N: usize>(
        &mut self,
        range: [u64; N],
        local_range: [u32; N],
        body: &str,
    ) -> Launch {
        Launch::new(range, Some(local_range), body)
    }

    fn attempt<T>(&mut self, change: impl FnOnce(&mut Environment) -> Result<T>) -> Option<T> {
        if self.error.is_some() {
            return None;
        }
        change(&mut self.environment).map_err(|error| self.error = Some(error)).ok()
    }
}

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
