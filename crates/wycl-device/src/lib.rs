//! Rust closures, functions and kernels on the GPU.
//!
//! Depend on the `wycl` crate, which re-exports this one.

mod accessors;
mod callees;
mod captures;
mod closure;
mod entries;
mod formulas;
mod groups;
mod hiding;
mod kernel;
mod lower;
mod methods;
mod operators;
mod site;
mod tree;

pub use accessors::{Accessor, Accessors, AtomicRef, Reducer, TableMut};
pub use captures::Table;
pub use closure::Closure;
pub use groups::{Group, NdItem, SubGroup};
pub use operators::Number;
pub use wycl_macros::{device, gpu};

/// What the macros expand to. Any release may change it.
#[doc(hidden)]
pub mod __device {
    pub use wycl_runtime::Value;
    pub use wycl_runtime::internal::{Owned, ValueType};

    pub use crate::callees::*;
    pub use crate::captures::{Captures, capture, capture_to_change};
    pub use crate::closure::closure;
    pub use crate::entries::*;
    pub use crate::groups::{LastArgument, joint};
    pub use crate::methods::{
        HasMethod, Owner, indexed, iterated, method, received, received_in_place, referred,
    };
    pub use crate::operators::{
        BuiltIn, ComparedByParts, Compares, Operands, Operates, Summable, comparison, operator,
    };
    pub use crate::site::Site;

    pub mod hiding {
        pub use crate::hiding::*;
    }

    pub mod operators {
        pub use crate::operators::names::*;
    }

    pub mod tree {
        pub use crate::tree::*;
    }
}
