//! How a call of a free function finds its meaning.
//!
//! The macro imports the function under the name `__WyclCallee`, which brings the hidden type of a marked one along.
//! What is missing falls to a module of this file.

#![allow(missing_docs, reason = "only the macros name these")]

use std::any::{Any, type_name};

use wycl_runtime::Value;

use crate::entries::{Entry, Slot};

/// A function whose result and parameters are the tuple `Signature`.
#[diagnostic::on_unimplemented(
    message = "a GPU can only call a safe function of up to 20 parameters"
)]
pub trait Callable<Signature> {}

macro_rules! callable {
    ($($first:ident $($later:ident)*)?) => {
        #[diagnostic::do_not_recommend]
        impl<Own: FnOnce($($first $(, $later)*)?) -> Out, Out $(, $first $(, $later)*)?> Callable<(Out, $($first $(, $later)*)?)> for Own {}

        $(callable!($($later)*);)?
    };
}

callable!(A B C D E F G H I J K L M N O P Q R S T);

/// The function's own type could not go in the slot, where a generic argument has a local lifetime.
pub fn called<S, F: Callable<S>>(_: Slot<S>, function: F) -> (F,) {
    (function,)
}

pub fn the_one_that_the_device_has<T>(_: T, named: T) -> (T,) {
    (named,)
}

/// The `entry` of the function `marked`, if that is the one that is `called`.
pub fn unless_hidden<F: Any>(called: F, marked: impl Any, entry: Entry) -> Entry {
    if called.type_id() == marked.type_id() { entry } else { Entry::Library(type_name::<F>) }
}

/// Both must be that of the standard library.
pub fn from_fn<F>(_: F, _: F) -> Entry {
    Entry::Library(type_name::<F>)
}

#[diagnostic::on_unimplemented(
    message = "this function cannot run on a GPU",
    label = "not marked for the device",
    note = "write `#[wycl::device]` above the function"
)]
pub trait MarkedForTheDevice {}

#[diagnostic::on_unimplemented(
    message = "on a GPU, `swap` can only exchange two values",
    label = "not of two numbers, or tuples, arrays or structs of those",
    note = "swap what the references refer to; if this function is yours, write `#[wycl::device]` above it"
)]
pub trait SwapsValues {}

#[diagnostic::do_not_recommend]
impl<T: Value> SwapsValues for ((), &mut T, &mut T) {}

pub enum Unmarked {}
pub enum FromLibrary {}
pub enum Swap {}

impl Unmarked {
    pub fn link<S: MarkedForTheDevice, F>(_: Slot<S>, _: F) -> Entry {
        Entry::Own
    }
}

impl FromLibrary {
    pub fn link<S, F: Callable<S>>(_: Slot<S>, _: F) -> Entry {
        Entry::Library(type_name::<F>)
    }
}

impl Swap {
    pub fn link<S: SwapsValues, F: Callable<S>>(signature: Slot<S>, function: F) -> Entry {
        FromLibrary::link(signature, function)
    }
}

/// It stands for a function that does not exist, so that only the call is reported.
pub fn misspelt() {}

/// What a call finds, where its function has no type of the same name.
pub mod unmarked {
    pub use super::{Unmarked as __WyclCallee, misspelt as __WyclCallee};
}

/// The same for a name such as `vec3`.
pub mod library {
    pub use super::{FromLibrary as __WyclCallee, misspelt as __WyclCallee};
}

/// The same for `swap`.
pub mod swapping {
    pub use super::{Swap as __WyclCallee, misspelt as __WyclCallee};
}
