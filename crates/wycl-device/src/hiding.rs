//! Has rustc refuse a call whose method on the host is not the one that the device finds by its name.
//!
//! Rust tries a receiver as it is, by `&` and by `&mut`, and then does the same with what it refers to. A trait's
//! method at an earlier *turn* hides the device's. [`Turns`] gives a value for each earlier turn. The macro calls on
//! each a method of that name which every type has, and such a call is ambiguous if another is there.

#![allow(missing_docs, reason = "only the macros name these")]

use std::marker::PhantomData;
use std::ops::Deref;

use crate::methods::family;
use crate::{Table, TableMut};

/// The device has a method `NAME` of this type or family, which takes its receiver as `How` says.
pub trait TakesSelf<const NAME: u64, How> {}

pub enum Moved {}
pub enum Shared {}
pub enum Lent {}
/// By `&self`, and references have the method too.
pub enum Compared {}

/// What has the methods of a slice without being one, or a reference to that.
pub trait Sliceable {
    type Own;
}

macro_rules! sliceable {
    ($([$($generics:tt)*] $ty:ty => $own:ty),*) => {$(
        #[doc(hidden)]
        impl<$($generics)*> Sliceable for $ty {
            type Own = $own;
        }
    )*};
}

sliceable! {
    [T, const N: usize] [T; N] => Self, [T] Table<T> => Self, [T] TableMut<T> => Self,
    [T: Sliceable] &T => T::Own, [T: Sliceable] &mut T => T::Own
}

/// It stands for a turn that a call does not take, and has no methods.
pub struct No;

/// The earlier turns for a receiver of the type `T`. Where `RULE` does not apply, it derefs to the next.
pub struct Turns<const RULE: u8, const NAME: u64, T: ?Sized>(PhantomData<T>);

macro_rules! rules {
    ($($rule:literal $ty:ty => $turns:ty, where [$($bounds:tt)*];)*) => {$(
        impl<'a, const NAME: u64, T: 'a + ?Sized> Turns<$rule, NAME, $ty> where $($bounds)* {
            pub fn earlier(&'a self) -> $turns {
                unreachable!("rustc only checks this")
            }
        }

        impl<const NAME: u64, T: ?Sized> Deref for Turns<$rule, NAME, T> {
            type Target = Turns<{ $rule + 1 }, NAME, T>;

            fn deref(&self) -> &Self::Target {
                &Turns(PhantomData)
            }
        }
    )*};
}

rules! {
    0 T => (T::Own, &'a T::Own, &'a mut T::Own), where [T: Sliceable, family::Slice: TakesSelf<NAME, Shared>];
    1 T => (T::Own, &'a T::Own, &'a mut T::Own), where [T: Sliceable, family::Slice: TakesSelf<NAME, Lent>];
    2 T => (T, No, No), where [T: Sized + TakesSelf<NAME, Compared>];
    3 T => (T, No, No), where [T: Sized + TakesSelf<NAME, Shared>];
    4 T => (T, &'a T, No), where [T: Sized + TakesSelf<NAME, Lent>];
    5 &'a T => (&'a T, &'a &'a T, &'a mut &'a T), where [T: TakesSelf<NAME, Moved>];
    6 &'a &'a T => (&'a &'a T, &'a &'a &'a T, &'a T), where [T: TakesSelf<NAME, Moved>];
    7 &'a &'a T => (&'a &'a T, &'a &'a &'a T, No), where [T: TakesSelf<NAME, Shared>];
    8 &'a mut T => (&'a mut T, &'a &'a mut T, No), where [T: TakesSelf<NAME, Moved>];
    9 &'a mut T => (&'a mut T, &'a &'a mut T, T), where [T: Sized + TakesSelf<NAME, Shared>];
    10 &'a mut T => (&'a mut T, &'a &'a mut T, No), where [T: TakesSelf<NAME, Shared>];
    11 T => (No, No, No), where [];
}

pub fn unhidden<const NAME: u64, T>(receiver: T, _: impl FnOnce(&Turns<0, NAME, T>)) -> (T,) {
    (receiver,)
}

pub fn unhidden_in_place<const NAME: u64, T: ?Sized>(_: &T, _: impl FnOnce(&Turns<0, NAME, T>)) {}
