//! How rustc's knowledge reaches a tree.
//!
//! A *slot* is a `PhantomData` whose type the macro leaves open. In the checked copy of the code, functions such as
//! [`typed`] tie it to an expression. Others then turn it into an [`Entry`], and their bounds refuse what a GPU cannot do.

#![allow(missing_docs, reason = "only the macros name these")]

use std::any::Any;
use std::marker::PhantomData;

use wycl_runtime::Value;
use wycl_runtime::internal::ValueType;

use crate::groups::NamedOperator;
use crate::tree::Function;

pub(crate) type Slot<T> = PhantomData<T>;
type Describe = fn() -> ValueType;

#[derive(Clone, Copy)]
pub enum Entry {
    Type(Describe),
    /// A captured source, with the type of its elements.
    Table(Describe),
    /// The same for a kernel's accessor or reduction variable.
    Accessor(Describe),
    Constant(fn() -> Constant),
    Operator(NamedOperator),
    /// A constant that was written where an operator might be, and the way to take it out of its box.
    Boxed(fn() -> Box<dyn Any>, fn(&dyn Any) -> Constant),
    /// What a call or an operator means, if a user has written that.
    Function(fn() -> Definition),
    /// The same for wycl's own, with the type that it belongs to or makes.
    BuiltIn(Option<Describe>),
    /// A built-in `+=` or the like that Rust takes for a call, and so begins on its left.
    LeftFirst,
    /// A function that is not marked, and its whole path. It may be a library's.
    Library(fn() -> &'static str),
    /// In a formula, the type of the numbers in its receiver. Elsewhere it says nothing.
    Own,
}

pub struct Constant {
    pub(crate) ty: ValueType,
    pub(crate) bits: Vec<u64>,
}

pub struct Definition {
    pub tree: &'static Function,
    pub entries: Vec<Entry>,
}

impl Entry {
    /// Entries with one address are the same code. Those with two may be so too, which only costs a second lowering.
    pub(crate) fn address(self) -> [usize; 2] {
        let address = match self {
            Self::Type(describe)
            | Self::Table(describe)
            | Self::Accessor(describe)
            | Self::BuiltIn(Some(describe)) => describe as usize,
            Self::Constant(evaluate) => evaluate as usize,
            Self::Operator(operator) => return operator.address(),
            Self::Boxed(make, unbox) => return [make as usize, unbox as usize],
            Self::Function(define) => define as usize,
            Self::Library(name) => name as usize,
            Self::BuiltIn(None) | Self::LeftFirst | Self::Own => 0,
        };
        [address, 0]
    }
}

pub fn typed<T>(_: Slot<T>, value: T) -> (T,) {
    (value,)
}

pub fn typed_in_place<T>(_: Slot<T>, _: &T) {}

pub fn conjured<T>() -> T {
    unreachable!("the checked copy of a function never runs")
}

pub fn held<T: Value>(value: T) -> (T,) {
    (value,)
}

#[diagnostic::on_unimplemented(
    message = "on a GPU, `*` can only follow a reference, and this is a `{Self}`",
    note = "name the field that you want"
)]
pub trait Reference {}

impl<T: ?Sized> Reference for &T {}
impl<T: ?Sized> Reference for &mut T {}

pub fn followed<T: Reference>(_: &T) {}

pub fn named<T: Value>() -> Entry {
    Entry::Type(T::value_type)
}

pub fn type_of<T: Value>(_: Slot<T>) -> Entry {
    named::<T>()
}

#[diagnostic::on_unimplemented(
    message = "on a GPU, `None` by itself must be that of `Option`, and this is a `{Self}`",
    note = "write your variant with its enum's name"
)]
pub trait Optional {}

#[diagnostic::do_not_recommend]
impl<T> Optional for Option<T> {}

pub fn type_of_none<T: Value + Optional>(_: Slot<T>) -> Entry {
    named::<T>()
}

pub fn constant<T: Value>(value: T) -> Constant {
    let mut bits = Vec::new();
    T::push_scalars(&value, &mut bits);
    Constant { ty: T::value_type(), bits }
}

/// The host works out a default, so any `impl` of that will do.
pub fn default_of<T: Value + Default>(_: Slot<T>) -> Entry {
    Entry::Constant(|| constant(T::default()))
}

/// Gives `T`, once `Self` is inferred. The type of an expression with an error never is, so rustc does not go on to
/// report a bound on this too.
pub trait OnceKnown<T> {
    type Same;
}

impl<T, Result> OnceKnown<T> for Result {
    type Same = T;
}
