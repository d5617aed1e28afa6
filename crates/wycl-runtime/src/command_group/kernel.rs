//! What a kernel can be, and what one in Rust needs of its command group.

use std::fmt;
use std::sync::Arc;

use super::accessor::{Access, Accessor, Memory};
use super::parts::{Reach, Typed};
use super::{Environment, Handler};
use crate::Result;
use crate::element::ElementType;
use crate::error::check_limit;
use crate::layout::{PerAxis, element_count};
use crate::pending::{MaybeSend, MaybeSync};
use crate::raw_array::RawArray;

/// The function of a kernel in Rust that each invocation calls once, after all of its items.
pub const END: &str = "kernel_end";
/// The functions of `lib/nd_range.wgsl` by which a workgroup agrees to stop.
pub const VOTE: [&str; 2] = ["cast_vote", "has_any_vote"];

/// The code of a kernel over a `Range`: a closure from `gpu!` that returns nothing, or statements of WGSL.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel for this range",
    note = "write `gpu!(|i: usize| …)` or `gpu!(|[row, column]: [usize; 2]| …)` for `parallel_for`, `gpu!(|item: NdItem<N>| …)` for an `nd_range` of `N` dimensions, and `gpu!(|| …)` for `single_task`",
    note = "a kernel returns nothing, and stores its results through a `writer`"
)]
pub trait Kernel<Range> {
    #[doc(hidden)]
    fn code(self) -> Code;
}

#[diagnostic::do_not_recommend]
impl<Range, S: AsRef<str> + ?Sized> Kernel<Range> for &S {
    fn code(self) -> Code {
        Code::Wgsl(self.as_ref().into())
    }
}

/// A [`Kernel`] without its types.
#[allow(missing_docs)]
pub enum Code {
    Wgsl(Arc<str>),
    Rust(Box<dyn Lowerable>),
}

/// A kernel that becomes WGSL once its command group is complete.
pub trait Lowerable: fmt::Debug + MaybeSend + MaybeSync {
    /// Gives `handler` all that the body needs, and returns that. The ranges have their fastest dimension first.
    fn declare(
        &self,
        handler: &mut Handler,
        range: [u64; 3],
        local_range: Option<[u32; 3]>,
    ) -> Result<Arc<str>>;
}

/// Stands for one accessor or reduction variable of one command group.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Handle {
    group: u64,
    /// Its place among the accessors, or among the extensions.
    pub number: usize,
    pub holding: Holding,
    pub shape: PerAxis<u64>,
}

/// What a [`Handle`] stands for, as far as the kernel's code depends on that.
#[derive(Clone, Copy, PartialEq)]
pub enum Holding {
    /// Evenly spaced elements, which one index reaches.
    Flat(Access),
    /// The same, up to a length on the device.
    Limited(Access),
    /// A view that only coordinates reach.
    Strided(Access),
    /// Workgroup memory, which one index reaches.
    Local(Access),
    /// A reduction variable.
    Variable,
}

impl Handle {
    /// Its name in WGSL.
    pub fn spelling(&self) -> String {
        let start = if self.holding == Holding::Variable { "kernel_r" } else { "kernel_a" };
        format!("{start}{}", self.number)
    }
}

fn memory_of(array: RawArray, access: Access) -> Result<(Memory, Holding)> {
    let view = array.whole()?;
    check_limit("elements in an accessor", view.layout.count(), u32::MAX.into())?;
    if array.length.is_some() {
        return Ok((Memory::of(array)?, Holding::Limited(access)));
    }
    match view.as_buffer() {
        Ok(buffer) => return Ok((Memory::Global(buffer, None), Holding::Flat(access))),
        Err(error) if access == Access::Atomic => return Err(error),
        Err(_) if access == Access::Write => {
            view.check_is_buffer().and_then(|()| view.layout.check_disjoint(view.element.size))?
        }
        Err(_) => {}
    }
    Ok((Memory::View(array.view), Holding::Strided(access)))
}

#[doc(hidden)]
impl Handler {
    /// Adds an accessor on `array` for a kernel in Rust.
    pub fn lend(&mut self, array: RawArray, access: Access) -> Handle {
        let shape = array.view.layout.shape.clone();
        self.add_typed(memory_of(array, access), shape, access)
    }

    /// The same in workgroup memory.
    pub fn lend_local(&mut self, element: ElementType, shape: &[u32], access: Access) -> Handle {
        let shape = PerAxis::from_iter(shape.iter().copied().map(u64::from));
        let memory = element_count(&shape).and_then(|len| {
            element.check_size()?;
            check_limit("elements in an accessor", len, u32::MAX.into())?;
            Ok((Memory::Local { element, len: len as u32 }, Holding::Local(access)))
        });
        self.add_typed(memory, shape, access)
    }

    /// The handle for the next extension, which is to be a reduction variable.
    pub fn next_variable(&self) -> Handle {
        Handle {
            group: self.id,
            number: self.extensions.len(),
            holding: Holding::Variable,
            shape: PerAxis::new(),
        }
    }

    /// Whether it gave out `handle`.
    pub fn has_lent(&self, handle: &Handle) -> bool {
        handle.group == self.id
    }

    /// Says what the kernel reaches of an accessor that this gave out, unless that has been said.
    pub fn reach(&mut self, handle: &Handle, reach: &Arc<Reach>) {
        if handle.holding == Holding::Variable {
            // Only two can overlap, and that error is to have the user's names.
            if let results @ [_, _, ..] = &mut self.environment.results[..] {
                let own = results.iter_mut().filter(|(name, _)| *name == handle.spelling());
                own.for_each(|(name, _)| *name = reach.label.into());
            }
        } else if let Some(typed) = &mut self.environment.accessors[handle.number].typed {
            typed.reach.get_or_insert_with(|| Arc::clone(reach));
        }
    }

    /// Its constants and functions.
    pub fn environment(&mut self) -> &mut Environment {
        &mut self.environment
    }

    /// After a mistake the handle stands for nothing, and no kernel is made.
    fn add_typed(
        &mut self,
        memory: Result<(Memory, Holding)>,
        shape: PerAxis<u64>,
        access: Access,
    ) -> Handle {
        let (number, holding) = (self.environment.accessors.len(), Holding::Flat(access));
        let mut handle = Handle { group: self.id, number, holding, shape };
        self.attempt(|environment| {
            let memory = memory.map(|(memory, holding)| {
                handle.holding = holding;
                memory
            })?;
            let (name, typed) = (handle.spelling(), Some(Typed::new(handle.shape.clone())));
            environment.accessors.push(Accessor { name, memory, access, is_own: false, typed });
            Ok(())
        });
        handle
    }
}
