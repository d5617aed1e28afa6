//! The built-in methods, written once for all the types that have them.
//!
//! A *formula* is Rust without types, which the lowering writes out at each call. Its own type is that of its receiver.
//! A literal without a suffix has the type of the numbers in that, and so does `as _`. An `if` whose condition is known
//! keeps only one branch. Besides other formulas it can call the primitives of `lower/built_in.rs`, such as
//! `condition.pick(yes, no)`, `bits()` and `build(…)`.
//!
//! | Written as | It means |
//! |---|---|
//! | `pub fn` | users can call it, and rustc checks their arguments against the real method |
//! | `fn name(…);` | it is a primitive |
//! | `&a`, `&mut a` | the receiver is not copied, and with the second it may be changed |
//! | `ref a`, `ref mut a` | the real method takes a reference, and the formula a copy |
//! | `-> Value` | the real method could also give what the device cannot hold |
//! | `-> impl Bound` | its own type is that of its result, which has that bound |
//! | `where Two` | only the members of glam's families with that shape have it |

mod floats;
mod geometry;
mod integers;
mod items;
mod kernels;

use crate::entries::Definition;
use crate::methods::Family;

pub(crate) struct Formula {
    name: &'static str,
    pub(crate) taken: Taken,
    pub(crate) definition: Option<fn() -> Definition>,
}

/// How a method takes its receiver.
#[derive(Clone, Copy)]
pub(crate) enum Taken {
    Copied,
    InPlace,
    Changed,
}

/// Some formulas, and the families that have them.
type Formulas = (&'static [Family], &'static [Formula]);

pub(crate) fn find(family: Family, name: &str) -> Option<&'static Formula> {
    let all = [&integers::ALL[..], &floats::ALL, &items::ALL, &geometry::ALL, &kernels::ALL]
        .into_iter()
        .flatten();
    all.filter(|(families, _)| families.contains(&family))
        .flat_map(|(_, own)| *own)
        .find(|own| own.name == name)
}
