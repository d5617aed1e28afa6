//! The accessors that a command group gives out, and what a kernel sees of each.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::{fmt, slice};

use wycl_engine::{Integer, Operator};
use wycl_reduce::HandlerExt;
use wycl_runtime::internal::{Access, Handle};
use wycl_runtime::{Accessible, Atomic, Element, Handler, Place};

use crate::Table;
use crate::captures::TableIndex;

/// Gives out the accessors that a kernel in Rust captures. Any mistake is reported by the `submit` around them.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let (x, y, total) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?, queue.zeros::<f32>(1)?);
/// queue.submit(|h| {
///     let (x, mut y, total) = (h.reader(&x), h.writer(&y), h.reducer::<f32, _>(&total, Sum));
///     h.parallel_for([y.len()], gpu!(|i: usize| {
///         y[i] += 2.0 * x[i];
///         total.combine(y[i]);
///     }))
/// })?;
/// assert_eq!(total.download().wait()?, [36.0]);
/// # Ok::<(), Error>(())
/// ```
pub trait Accessors: HandlerExt {
    /// Reads a buffer, a view of any strides, a texture, or the elements before a length on the device.
    fn reader<T: Element>(&mut self, memory: &impl Accessible<T>) -> Accessor<Table<T>>;

    /// Reads and writes the same, but for a texture or a view that overlaps itself. Elements that the kernel skips keep
    /// their values.
    fn writer<T: Element>(&mut self, memory: &impl Accessible<T>) -> Accessor<TableMut<T>>;

    /// Lets invocations change the elements of a buffer at once.
    fn atomic_accessor<T: Atomic>(
        &mut self,
        memory: &impl Accessible<T>,
    ) -> Accessor<Table<AtomicRef<T>>>;

    /// An array of that `shape` for each workgroup of an `nd_range`. It holds no particular values at first.
    fn local_accessor<T: Element>(&mut self, shape: impl AsRef<[u32]>) -> Accessor<TableMut<T>>;

    /// The same, of elements that the workgroup's invocations can change at once.
    fn local_atomic_accessor<T: Atomic>(
        &mut self,
        shape: impl AsRef<[u32]>,
    ) -> Accessor<Table<AtomicRef<T>>>;

    /// A reduction variable, whose result replaces the one element of `output`.
    ///
    /// The operator must commute, and have an identity or `init`. Its index is the item's row-major place in the range.
    fn reducer<T: Element, Op: Operator<T>>(
        &mut self,
        output: impl Place<Op::Output>,
        operator: Op,
    ) -> Accessor<Reducer<T>>;
}

impl Accessors for Handler {
    fn reader<T: Element>(&mut self, memory: &impl Accessible<T>) -> Accessor<Table<T>> {
        Accessor(self.lend(memory.array(), Access::Read), PhantomData)
    }

    fn writer<T: Element>(&mut self, memory: &impl Accessible<T>) -> Accessor<TableMut<T>> {
        Accessor(self.lend(memory.array(), Access::Write), PhantomData)
    }

    fn atomic_accessor<T: Atomic>(
        &mut self,
        memory: &impl Accessible<T>,
    ) -> Accessor<Table<AtomicRef<T>>> {
        Accessor(self.lend(memory.array(), Access::Atomic), PhantomData)
    }

    fn local_accessor<T: Element>(&mut self, shape: impl AsRef<[u32]>) -> Accessor<TableMut<T>> {
        Accessor(self.lend_local(T::element_type(), shape.as_ref(), Access::Write), PhantomData)
    }

    fn local_atomic_accessor<T: Atomic>(
        &mut self,
        shape: impl AsRef<[u32]>,
    ) -> Accessor<Table<AtomicRef<T>>> {
        Accessor(self.lend_local(T::element_type(), shape.as_ref(), Access::Atomic), PhantomData)
    }

    fn reducer<T: Element, Op: Operator<T>>(
        &mut self,
        output: impl Place<Op::Output>,
        operator: Op,
    ) -> Accessor<Reducer<T>> {
        let handle = self.next_variable();
        self.reduction(&handle.spelling(), output, operator);
        Accessor(handle, PhantomData)
    }
}

/// What [`Accessors`] gives out. A kernel of the same command group that captures it sees a `Seen` under its name.
#[must_use]
pub struct Accessor<Seen>(pub(crate) Handle, PhantomData<fn() -> Seen>);

impl<Seen> Accessor<Seen> {
    /// The number of its elements. With a length on the device, that is the capacity.
    pub fn len(&self) -> u64 {
        self.shape().iter().copied().fold(1, u64::saturating_mul)
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each axis's length.
    pub fn shape(&self) -> &[u64] {
        &self.0.shape
    }
}

impl<Seen> fmt::Debug for Accessor<Seen> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Accessor of {:?}", self.shape())
    }
}

/// What a kernel sees of a writer or a local accessor. It is a [`Table`] whose elements can be changed.
#[derive(Debug)]
pub struct TableMut<T>(pub(crate) PhantomData<fn() -> T>);

impl<T> TableMut<T> {
    /// The length of each axis. `N` must be its rank.
    pub fn shape<const N: usize>(&self) -> [usize; N] {
        [0; N]
    }
}

impl<T> Deref for TableMut<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &[]
    }
}

impl<T> DerefMut for TableMut<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut []
    }
}

impl<T, I: TableIndex<T>> Index<I> for TableMut<T> {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        index.of(self)
    }
}

impl<T, I: TableIndex<T>> IndexMut<I> for TableMut<T> {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        index.of_mut(self)
    }
}

macro_rules! iterable {
    ($($table:ty: $iterator:ident by $method:ident;)*) => {$(
        impl<'a, T> IntoIterator for $table {
            type Item = <slice::$iterator<'a, T> as Iterator>::Item;
            type IntoIter = slice::$iterator<'a, T>;

            fn into_iter(self) -> Self::IntoIter {
                self.$method()
            }
        }
    )*};
}

// A kernel that assigns to no element of a writer sees a `&mut` of it, so that it can still call `fill` and the like.
iterable! {
    &'a TableMut<T>: Iter by iter;
    &'a &mut TableMut<T>: Iter by iter;
    &'a mut TableMut<T>: IterMut by iter_mut;
}

/// An element of an atomic accessor, as SYCL's `atomic_ref` with relaxed order. No such value can be had on the host.
///
/// Each method that changes the element returns its old value. Invocations arrive in no fixed order, so a sum of `f32`
/// does not give the same bits on every run.
#[derive(Clone, Copy, Debug)]
pub struct AtomicRef<T>(Infallible, PhantomData<T>);

macro_rules! updates {
    ($($name:ident: $what:literal,)*) => {$(
        #[doc = concat!("Replaces it by ", $what, ".")]
        pub fn $name(&self, _value: T) -> T {
            match self.0 {}
        }
    )*};
}

impl<T: Atomic> AtomicRef<T> {
    /// Its value.
    pub fn load(&self) -> T {
        match self.0 {}
    }

    /// Replaces it by the value.
    pub fn store(&self, _value: T) {
        match self.0 {}
    }

    /// Replaces it by the second value if it has the bits of the first. That has succeeded if it returns the first.
    pub fn compare_exchange(&self, _expected: T, _desired: T) -> T {
        match self.0 {}
    }

    updates! {
        exchange: "the value",
        fetch_add: "its sum with the value",
        fetch_sub: "itself less the value",
        fetch_min: "the lesser of it and the value, where NaN wins",
        fetch_max: "the greater of it and the value, where NaN wins",
    }
}

impl<T: Atomic + Integer> AtomicRef<T> {
    updates! {
        fetch_and: "the bits that both it and the value have",
        fetch_or: "the bits that it or the value has",
        fetch_xor: "the bits in which it and the value differ",
    }
}

/// What a kernel sees of a reduction variable.
#[derive(Clone, Copy, Debug)]
pub struct Reducer<T>(pub(crate) PhantomData<fn(T)>);

impl<T: Element> Reducer<T> {
    /// Adds a value to those that are reduced. An item may do so any number of times.
    pub fn combine(&self, _value: T) {}
}
