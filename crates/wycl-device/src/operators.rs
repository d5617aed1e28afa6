//! The traits by which an operator finds its meaning. rustc has already checked that the operands have it.

#![allow(missing_docs, reason = "only the macros name most of these")]

use std::cmp::Ordering;
use std::ops;

use wycl_engine::Scalar;
use wycl_runtime::{Value, bf16, f16};

use crate::entries::{Entry, OnceKnown, Slot};

pub(crate) mod names {
    macro_rules! names {
        ($($name:ident)*) => {$(
            pub struct $name;

            impl super::Ordinary for $name {}
        )*};
    }

    pub struct Not;
    pub struct Rem;
    pub struct RemAssign;

    names!(Add Sub Mul Div BitAnd BitOr BitXor Shl Shr Neg From PartialEq PartialOrd);
    names!(AddAssign SubAssign MulAssign DivAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign);
}

#[diagnostic::on_unimplemented(
    message = "this operation on `{Self}` and `{Other}` cannot run on a GPU",
    label = "not marked for the device",
    note = "write `#[wycl::device]` above its `impl`; for a generic number, use the bound `wycl::Number`"
)]
pub trait Operates<Operator, Other> {
    fn entry() -> Entry;
}

#[diagnostic::on_unimplemented(
    message = "this comparison of `{Self}` cannot run on a GPU",
    label = "not marked for the device",
    note = "write `#[wycl::device]` above the type's `derive`, or above its `impl` of the comparison"
)]
pub trait Compares<Operator, Other> {
    fn entry() -> Entry;
}

/// A type that no user can give an operator, but with a type of their own.
pub trait BuiltIn: Value {}

/// An operator that every built-in type which has it on the host has on the device.
pub trait Ordinary {}

/// A built-in type that can be an operand of `Operator`.
pub trait Takes<Operator> {}

impl<Operator: Ordinary> Takes<Operator> for usize {}
// `!` of a `usize` sets bits that the device does not have.
impl Takes<names::Rem> for usize {}
impl Takes<names::RemAssign> for usize {}

/// A type that compares as a derived `impl` does.
pub trait ComparedByParts<Operator> {
    /// Two types with different ones are compared by a user's own `impl`.
    type Like;
}

#[diagnostic::do_not_recommend]
impl<Operator, L: BuiltIn + Takes<Operator>, R: BuiltIn + Takes<Operator>> Operates<Operator, R>
    for L
{
    fn entry() -> Entry {
        Entry::BuiltIn(Some(L::value_type))
    }
}

#[diagnostic::do_not_recommend]
impl<Operator, L: ComparedByParts<Operator>, R: ComparedByParts<Operator, Like = L::Like>>
    Compares<Operator, R> for L
{
    fn entry() -> Entry {
        Entry::BuiltIn(None)
    }
}

pub fn operator<Operator, L, R, O: OnceKnown<L, Same: Operates<Operator, R>>>(
    _: Operator,
    _: Slot<L>,
    _: Slot<R>,
    _: Slot<O>,
) -> Entry {
    O::Same::entry()
}

/// What `sum` and `product` can give.
pub trait Summable: BuiltIn {}

impl<T: BuiltIn + Takes<names::Add>> Summable for T {}

/// The types on which Rust has `+=` and the like built in, which begin on their right. A generic number is none.
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty),*) => {$(impl Primitive for $ty {})*};
}

primitives!(bool, u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

/// Those of a `+=` or the like. Unless both are primitive, `in_order` is that of `OtherOperands`.
pub struct Operands<L, R>(pub Slot<L>, pub Slot<R>);
pub struct OtherOperands;

impl<L: Primitive, R: Primitive> Operands<L, R> {
    pub fn in_order(&self, link: Entry) -> Entry {
        link
    }
}

impl OtherOperands {
    pub fn in_order(&self, link: Entry) -> Entry {
        if let Entry::BuiltIn(_) = link { Entry::LeftFirst } else { link }
    }
}

impl<L, R> ops::Deref for Operands<L, R> {
    type Target = OtherOperands;

    fn deref(&self) -> &OtherOperands {
        &OtherOperands
    }
}

pub fn comparison<Operator, L, R, O: OnceKnown<L, Same: Compares<Operator, R>>>(
    _: Operator,
    _: Slot<L>,
    _: Slot<R>,
    _: Slot<O>,
) -> Entry {
    O::Same::entry()
}

macro_rules! built_in {
    (@each $($ty:ty,)*) => {$(
        impl BuiltIn for $ty {}

        impl<Operator> ComparedByParts<Operator> for $ty {
            type Like = ();
        }
    )*};
    ($($ty:ty),*; $($limited:ty),*) => {
        $(impl<Operator> Takes<Operator> for $ty {})*
        built_in!(@each $($ty,)* $($limited,)*);
    };
}

built_in!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, (), Ordering; usize);
#[cfg(feature = "glam")]
const _: () = {
    use glam::*;
    built_in!(Vec2, Vec3, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Quat, Mat2, Mat3, Mat4; Vec3A, Vec4);
    built_in!(BVec2, BVec3, BVec3A, BVec4, BVec4A;);
    // glam's `%` of these has a sign that depends on the host's processor.
    impl<Operator: Ordinary> Takes<Operator> for Vec3A {}
    impl<Operator: Ordinary> Takes<Operator> for Vec4 {}
};

impl<Operator, T: Takes<Operator>> Takes<Operator> for &T {}
impl<T, const N: usize> Takes<names::From> for [T; N] {}
impl<T: BuiltIn> BuiltIn for &T {}
impl<T: BuiltIn> BuiltIn for Option<T> {}
impl<T: BuiltIn, const N: usize> BuiltIn for [T; N] {}

impl<Operator, T: ComparedByParts<Operator>> ComparedByParts<Operator> for &T {
    type Like = T::Like;
}

impl<Operator, T: ComparedByParts<Operator>, const N: usize> ComparedByParts<Operator> for [T; N] {
    type Like = T::Like;
}

impl<Operator, T: ComparedByParts<Operator>> ComparedByParts<Operator> for Option<T> {
    type Like = ();
}

macro_rules! tuples {
    ($(($($member:ident),*))*) => {$(
        impl<$($member: BuiltIn),*> BuiltIn for ($($member,)*) {}
        impl<$($member),*> Takes<names::From> for ($($member,)*) {}

        impl<Operator, $($member: ComparedByParts<Operator>),*> ComparedByParts<Operator> for ($($member,)*) {
            type Like = ();
        }
    )*};
}

tuples!((A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));

macro_rules! arithmetic {
    ($($plain:ident $assigning:ident),*) => {
        pub trait Arithmetic: Sized
            $(+ ops::$plain<Output = Self> + ops::$assigning + Operates<names::$plain, Self> + Operates<names::$assigning, Self>)*
            + Compares<names::PartialEq, Self> + Compares<names::PartialOrd, Self>
        {
        }
    };
}

arithmetic!(Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign);

/// An integer or a float, as the bound for a generic function that has a closure for the GPU in it. It gives
/// `+`, `-`, `*`, `/`, `%`, their assigning forms and the comparisons, and `T::default()` is zero.
///
/// ```
/// # use wycl::{prelude::*, Error, Number};
/// # let queue = Queue::new().wait()?;
/// fn scaled<T: Number>(values: &Buffer<T>, factor: T) -> Expression<T> {
///     values.map(gpu!(|x: T| factor * x))
/// }
/// assert_eq!(*scaled(&queue.upload(&[1u8, 100])?, 3).wait()?, [3, 44]);
/// # Ok::<(), Error>(())
/// ```
pub trait Number: Scalar + Arithmetic {}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Arithmetic for $ty {}
        impl Number for $ty {}
    )*};
}

numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
