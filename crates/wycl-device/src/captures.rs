//! What a closure takes from its surroundings, and what it sees of that.

use std::marker::PhantomData;
use std::ops::{Deref, Index};
use std::{fmt, slice};

use wycl_engine::Source;
use wycl_engine::internal::Built;
use wycl_runtime::internal::{Handle, Owned};
use wycl_runtime::{Atomic, Element, Value};

use crate::accessors::{Accessor, AtomicRef, Reducer, TableMut};
use crate::entries::Entry;

/// What a closure on the GPU sees of a buffer, a view or any other source that it captures, and what a kernel
/// sees of a reader.
///
/// It acts as the slice of its elements in row-major order, and takes coordinates too, as in `image[[row, column]]`.
/// No such value can be had on the host.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let matrix = queue.upload(&[1u32, 2, 3, 4, 5, 6])?.view([2, 3])?;
/// let last_of_row = gpu!(|row: u32| {
///     let [_, columns] = matrix.shape();
///     matrix[[row as usize, columns - 1]]
/// });
/// assert_eq!(*queue.upload(&[1u32, 0])?.map(last_of_row).wait()?, [6, 3]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Table<T>(PhantomData<fn() -> T>);

impl<T> Table<T> {
    /// The length of each axis. `N` must be its rank.
    pub fn shape<const N: usize>(&self) -> [usize; N] {
        [0; N]
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &[]
    }
}

/// An index, a range of those, or coordinates.
#[diagnostic::on_unimplemented(
    message = "a captured source cannot be indexed by `{Self}`",
    note = "an index is a `usize`, so write `as usize`; coordinates are an array of those"
)]
pub trait TableIndex<T> {
    type Output: ?Sized;

    fn of(self, items: &[T]) -> &Self::Output;

    fn of_mut(self, items: &mut [T]) -> &mut Self::Output;
}

macro_rules! slice_indices {
    ($($index:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> TableIndex<T> for $index {
            type Output = <Self as slice::SliceIndex<[T]>>::Output;

            fn of(self, items: &[T]) -> &Self::Output {
                &items[self]
            }

            fn of_mut(self, items: &mut [T]) -> &mut Self::Output {
                &mut items[self]
            }
        }
    )*};
}

const _: () = {
    use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
    slice_indices!(usize, Range<usize>, RangeInclusive<usize>, RangeFrom<usize>, RangeFull);
    slice_indices!(RangeTo<usize>, RangeToInclusive<usize>);
};

#[diagnostic::do_not_recommend]
impl<T, const N: usize> TableIndex<T> for [usize; N] {
    type Output = T;

    fn of(self, items: &[T]) -> &T {
        &items[0]
    }

    fn of_mut(self, items: &mut [T]) -> &mut T {
        &mut items[0]
    }
}

impl<T, I: TableIndex<T>> Index<I> for Table<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        index.of(self)
    }
}

impl<T: 'static> IntoIterator for Table<T> {
    type Item = &'static T;
    type IntoIter = slice::Iter<'static, T>;

    fn into_iter(self) -> Self::IntoIter {
        [].iter()
    }
}

impl<'a, T> IntoIterator for &'a Table<T> {
    type Item = &'a T;
    type IntoIter = slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T> fmt::Debug for Table<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Table")
    }
}

/// All that one closure has captured, each kind in order.
#[derive(Clone, Default)]
pub struct Captures {
    pub(crate) scalars: Vec<u64>,
    pub(crate) tables: Vec<Built>,
    pub(crate) accessors: Vec<Handle>,
}

/// `How` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "a closure for a GPU cannot capture a `{Self}`",
    label = "this stays on the host",
    note = "`upload` the data, and capture that buffer; mark a struct of yours with `#[wycl::device]`, or derive `Element`",
    note = "`name.field` captures all of `name`, so for the field alone write `let field = name.field;` first"
)]
pub trait Capture<How> {
    /// What the host's closure holds. Its method `seen` gives what the code names.
    type Kept;

    fn capture(&self, all: &mut Captures) -> (Self::Kept, Entry);
}

pub struct Copied<T>(T);
/// A copy, so that the closure borrows nothing.
pub struct Referred<T>(T);

impl<T: Copy> Copied<T> {
    pub fn seen(&self) -> T {
        self.0
    }
}

impl<T> Referred<T> {
    pub fn seen(&self) -> &T {
        &self.0
    }
}

#[diagnostic::do_not_recommend]
impl<T: Value<Form = Owned>> Capture<Copied<()>> for T {
    type Kept = Copied<T>;

    fn capture(&self, all: &mut Captures) -> (Copied<T>, Entry) {
        T::push_scalars(self, &mut all.scalars);
        (Copied(*self), Entry::Type(T::value_type))
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Value<Form = Owned>> Capture<Referred<()>> for $reference {
            type Kept = Referred<T>;

            fn capture(&self, all: &mut Captures) -> (Referred<T>, Entry) {
                T::push_scalars(self, &mut all.scalars);
                (Referred(**self), Entry::Type(T::value_type))
            }
        }
    )*};
}

references!(&T, &mut T);

#[diagnostic::do_not_recommend]
impl<T: Element, S: Source<T>> Capture<Table<T>> for S {
    type Kept = Copied<Table<T>>;

    fn capture(&self, all: &mut Captures) -> (Self::Kept, Entry) {
        all.tables.push(self.graph());
        (Copied(Table(PhantomData)), Entry::Table(T::value_type))
    }
}

pub struct Writable<T>(PhantomData<fn() -> T>);

impl<T> Writable<T> {
    /// The macro cannot know whether a method changes its receiver, so this allows that with no `mut`.
    pub fn seen(&self) -> &'static mut TableMut<T> {
        Box::leak(Box::new(self.changed()))
    }

    pub fn changed(&self) -> TableMut<T> {
        TableMut(PhantomData)
    }
}

macro_rules! accessors {
    ($($bound:ident $seen:ty => $kept:ty = $value:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: $bound> Capture<Accessor<()>> for Accessor<$seen> {
            type Kept = $kept;

            fn capture(&self, all: &mut Captures) -> (Self::Kept, Entry) {
                all.accessors.push(self.0.clone());
                ($value, Entry::Accessor(T::value_type))
            }
        }
    )*};
}

accessors! {
    Element Table<T> => Copied<Table<T>> = Copied(Table(PhantomData));
    Atomic Table<AtomicRef<T>> => Copied<Table<AtomicRef<T>>> = Copied(Table(PhantomData));
    Element TableMut<T> => Writable<T> = Writable(PhantomData);
    Element Reducer<T> => Copied<Reducer<T>> = Copied(Reducer(PhantomData));
}

#[diagnostic::on_unimplemented(
    message = "a closure on a GPU cannot change what it captures, unless that is a kernel's `writer` or `local_accessor`",
    label = "this is a `{Self}`",
    note = "an element of an atomic accessor has `fetch_add` and its kin in place of `+=`, and `store` in place of `=`",
    note = "outside a kernel, return the value, and `reduce` or store the results"
)]
pub trait Changeable {
    type Kept;

    fn capture_to_change(&self, all: &mut Captures) -> (Self::Kept, Entry);
}

#[diagnostic::do_not_recommend]
impl<T: Element> Changeable for Accessor<TableMut<T>> {
    type Kept = Writable<T>;

    fn capture_to_change(&self, all: &mut Captures) -> (Writable<T>, Entry) {
        self.capture(all)
    }
}

/// The same as [`capture`], for what the closure assigns to.
pub fn capture_to_change<T: Changeable>(outside: &mut T, all: &mut Captures) -> (T::Kept, Entry) {
    outside.capture_to_change(all)
}

/// Adds `outside` to `all`.
pub fn capture<How, T: Capture<How>>(outside: &T, all: &mut Captures) -> (T::Kept, Entry) {
    outside.capture(all)
}
