//! The traits by which a method finds its meaning. They know its name by a number that the macro works out.

#![allow(missing_docs, reason = "only the macros name these")]

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::{array, iter, ops, slice};

use wycl_argmax::{Extremum, Index};
use wycl_runtime::internal::ValueType;
use wycl_runtime::{Element, Value, bf16, f16};

use crate::entries::{Entry, OnceKnown, Slot};
use crate::hiding::{Lent, Shared, TakesSelf};
use crate::operators::BuiltIn;
use crate::{AtomicRef, Group, NdItem, Reducer, SubGroup, Table, TableMut};

macro_rules! families {
    ($($name:ident)*) => {
        /// Types that have the same built-in methods.
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum Family {
            $($name),*
        }

        pub(crate) mod family {
            $(
                #[cfg_attr(not(feature = "glam"), allow(dead_code, unreachable_pub))]
                pub enum $name {}
            )*
        }
    };
}

families! {
    Bool Signed Unsigned Usize Half Single Double Ordering Option Found
    Array Slice CapturedSource Range Iterator MappedIterator
    FloatVector IntegerVector Mask Quaternion Matrix
    NdItem Group SubGroup Atomic Reducer
}

/// A family has the method `NAME`, with results `O`, for its member `T`. `formulas!` implements it.
pub trait Has<const NAME: u64, O, T> {
    /// The type of the result, if the arguments do not tell it.
    const OWN: Option<fn() -> ValueType>;
}

#[diagnostic::on_unimplemented(
    message = "this function of `{Self}` cannot run on a GPU",
    label = "not on the device",
    note = "if it is yours, write `#[wycl::device]` above its `impl`; the manual's page on closures lists the built-in ones"
)]
pub trait HasMethod<const NAME: u64, O> {
    fn entry() -> Entry;
}

macro_rules! members {
    ($($family:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$($(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<const NAME: u64, O, $($generics)*> HasMethod<NAME, O> for $ty
        where
            family::$family: Has<NAME, O, Self>,
        {
            fn entry() -> Entry {
                Entry::BuiltIn(<family::$family as Has<NAME, O, Self>>::OWN.or(Some(Self::value_type)))
            }
        }

        #[doc(hidden)]
        impl<const NAME: u64, How, $($generics)*> TakesSelf<NAME, How> for $ty where family::$family: TakesSelf<NAME, How> {}
    )*)*};
}

members! {
    Bool: [] bool;
    Signed: [] i8, [] i16, [] i32, [] i64;
    Unsigned: [] u8, [] u16, [] u32, [] u64;
    Usize: [] usize;
    Half: [] f16, [] bf16;
    Single: [] f32;
    Double: [] f64;
    Ordering: [] Ordering;
    Option: [T: Value] Option<T>;
    Found: [] Index, [T: Element] Extremum<T>;
    Array: [T: Value, const N: usize] [T; N];
    NdItem: [const N: usize] NdItem<N>;
    Group: [] Group;
    SubGroup: [] SubGroup;
}

#[cfg(feature = "glam")]
const _: () = {
    use glam::*;
    members! {
        FloatVector: [] Vec2, [] Vec3, [] Vec3A, [] Vec4;
        IntegerVector: [] IVec2, [] IVec3, [] IVec4, [] UVec2, [] UVec3, [] UVec4;
        Mask: [] BVec2, [] BVec3, [] BVec3A, [] BVec4, [] BVec4A;
        Quaternion: [] Quat;
        Matrix: [] Mat2, [] Mat3, [] Mat4;
    }
};

/// The members of glam's families that have a method. Under that name, the others could only have a user's.
#[cfg_attr(not(feature = "glam"), allow(dead_code, unreachable_pub))]
pub(crate) mod shape {
    macro_rules! shapes {
        ($($shape:ident: $($member:ident)*;)*) => {$(
            pub trait $shape {}
            $(
                #[cfg(feature = "glam")]
                impl $shape for glam::$member {}
            )*
        )*};
    }

    shapes! {
        Two: Vec2 IVec2 UVec2 Mat2;
        Three: Vec3 Vec3A IVec3 UVec3 Mat3;
        Four: Vec4 IVec4 UVec4 Mat4;
        BelowFour: Vec2 IVec2 UVec2 Vec3 Vec3A IVec3 UVec3;
        AboveTwo: Vec3 Vec3A IVec3 UVec3 Vec4 IVec4 UVec4 Quat;
        Signed: Vec2 Vec3 Vec3A Vec4 IVec2 IVec3 IVec4;
    }
}

macro_rules! own_owners {
    ($($family:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const NAME: u64, O> HasMethod<NAME, O> for family::$family
        where
            Self: Has<NAME, O, Self>,
        {
            fn entry() -> Entry {
                Entry::BuiltIn(<Self as Has<NAME, O, Self>>::OWN)
            }
        }
    )*};
}

own_owners!(Slice CapturedSource Range Iterator MappedIterator Atomic Reducer);

#[diagnostic::do_not_recommend]
impl<const NAME: u64, O, T: HasMethod<NAME, O>> HasMethod<NAME, O> for &T {
    fn entry() -> Entry {
        T::entry()
    }
}

pub fn method<const NAME: u64, T, O: OnceKnown<T, Same: HasMethod<NAME, O>>>(
    _: Slot<T>,
    _: Slot<O>,
) -> Entry {
    O::Same::entry()
}

/// Gives the slot of the type in a path such as `Vec3::new`, whose generic arguments may be left to inference.
pub trait Owner {
    fn __wycl_slot() -> Slot<Self> {
        PhantomData
    }
}

impl<T> Owner for T {}

/// What methods can be called on. `How` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "a GPU cannot use a `{Self}`",
    note = "mark a struct or an enum of yours with `#[wycl::device]`"
)]
pub trait Receiver<How> {
    /// The type that has the methods. It has no closure in it, and so can leave the function.
    type Owner;
    /// The same through a `&mut`.
    type LentOwner;

    /// Its type, if it is a value.
    fn entry() -> Entry {
        Entry::Own
    }
}

pub enum AsValue {}
pub enum AsItems {}
pub enum AsIterator {}
pub struct AsLent<How>(How);

/// It has no methods, since the device does not keep how far an iterator has come.
pub enum IteratorBehindMutableReference {}

#[diagnostic::on_unimplemented(
    message = "on a GPU, a reference cannot refer to an iterator or to a `&mut`"
)]
pub trait Lendable {}

impl Lendable for AsValue {}
impl Lendable for AsItems {}

#[diagnostic::do_not_recommend]
impl<T: Value> Receiver<AsValue> for T {
    type Owner = T;
    type LentOwner = T;

    fn entry() -> Entry {
        Entry::Type(T::value_type)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Items + ?Sized> Receiver<AsItems> for T {
    type Owner = T::Family;
    type LentOwner = T::Family;
}

#[diagnostic::do_not_recommend]
impl<T: Iterable> Receiver<AsIterator> for T {
    type Owner = T::Family;
    type LentOwner = IteratorBehindMutableReference;
}

#[diagnostic::do_not_recommend]
impl<How, T: Receiver<How> + ?Sized> Receiver<AsLent<How>> for &mut T {
    type Owner = T::LentOwner;
    type LentOwner = T::LentOwner;
}

/// The entry for what a reference to `T` refers to.
pub fn referred<How: Lendable, T: Receiver<How> + ?Sized>() -> Entry {
    T::entry()
}

pub fn received<How, T: Receiver<How>>(_: Slot<T::Owner>, value: T) -> (T,) {
    (value,)
}

pub fn received_in_place<How, T: Receiver<How> + ?Sized>(_: Slot<T::Owner>, _: &T) {}

/// What is no value, and stands for memory.
pub trait Items {
    type Family;
}

macro_rules! items {
    ($($family:ident: $ty:ty;)*) => {$(
        impl<T> Items for $ty {
            type Family = family::$family;
        }

        #[doc(hidden)]
        impl<const NAME: u64, How, T> TakesSelf<NAME, How> for $ty where family::$family: TakesSelf<NAME, How> {}
    )*};
}

items! {
    Slice: [T];
    CapturedSource: Table<T>;
    CapturedSource: TableMut<T>;
    Atomic: AtomicRef<T>;
    Reducer: Reducer<T>;
}

impl<T: Items + ?Sized> Items for &T {
    type Family = T::Family;
}

#[diagnostic::on_unimplemented(
    message = "a GPU cannot index a `{Self}`",
    note = "an accessor or a source takes all its coordinates at once, as in `tile[[row, column]]`; for a type of yours, index an array in it"
)]
pub trait Indexed {}

impl<T, const N: usize> Indexed for [T; N] {}
impl<T: Indexed> Indexed for &T {}
impl Indexed for family::Slice {}
impl Indexed for family::CapturedSource {}
#[cfg(feature = "glam")]
const _: () = {
    macro_rules! indexed {
        ($($vector:ident)*) => {$(impl Indexed for glam::$vector {})*};
    }
    indexed!(Vec2 Vec3 Vec3A Vec4 IVec2 IVec3 IVec4 UVec2 UVec3 UVec4);
};

pub fn indexed<T: Indexed>(_: Slot<T>) -> Entry {
    Entry::Own
}

#[diagnostic::on_unimplemented(
    message = "a GPU cannot loop over a `{Self}`",
    note = "loop over a range with both ends, an array, a slice or a captured buffer"
)]
pub trait Iterable {
    type Family;
}

/// An iterator whose items can be had in any order.
pub trait Counted: Iterable {}

/// A reference to an iterator has no methods but those that take one.
macro_rules! iterable {
    ($family:ident: [$($generics:tt)*] $ty:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Iterable for $ty {
            type Family = family::$family;
        }

        impl<const NAME: u64, $($generics)*> TakesSelf<NAME, Shared> for $ty where family::$family: TakesSelf<NAME, Shared> {}
        impl<const NAME: u64, $($generics)*> TakesSelf<NAME, Lent> for $ty where family::$family: TakesSelf<NAME, Lent> {}
    };
}

macro_rules! counted {
    ($($family:ident: $([$($generics:tt)*] $ty:ty),*;)*) => {$($(
        impl<$($generics)*> Counted for $ty {}
        iterable!($family: [$($generics)*] $ty);
    )*)*};
}

counted! {
    Range: [T: BuiltIn] ops::Range<T>, [T: BuiltIn] ops::RangeInclusive<T>;
    Iterator: [T] slice::Iter<'_, T>, [T] slice::IterMut<'_, T>, [T, const N: usize] array::IntoIter<T, N>;
    Iterator: [I: Counted] iter::Rev<I>, [I: Counted] iter::StepBy<I>, [I: Counted] iter::Enumerate<I>;
    Iterator: [I: Counted] iter::Take<I>, [I: Counted] iter::Skip<I>, [I: Counted, J: Counted] iter::Zip<I, J>;
    Iterator: [I: Counted] iter::Copied<I>, [I: Counted] iter::Cloned<I>;
}

iterable!(MappedIterator: [I: Iterable, F] iter::Map<I, F>);
iterable!(MappedIterator: [I: Iterable, F] iter::Filter<I, F>);
iterable!(MappedIterator: [I: Iterable, F] iter::TakeWhile<I, F>);

pub fn iterated<T: IntoIterator<IntoIter: Iterable>>(items: T) -> (T,) {
    (items,)
}
