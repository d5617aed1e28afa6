//! An invocation of an `nd_range`, its workgroup and its sub-group.
//!
//! None of them can be had on the host. Their methods are here for rustc to check calls against, and the lowering gives
//! them their meaning.

use std::any::Any;
use std::convert::Infallible;
use std::ops::Deref;

use wycl_engine::internal::{Spec, describe};
use wycl_engine::{Operator, WithInit};
use wycl_runtime::internal::{Owned, ScalarType, ValueKind, ValueType};
use wycl_runtime::{Element, Result, Value};

use crate::entries::{Entry, Slot, constant};

/// An invocation of a kernel over an `nd_range` of `N` dimensions, as SYCL's `nd_item`.
///
/// Dimensions count from 0, and the last varies fastest.
///
/// ```
/// # use wycl::{prelude::*, Error, NdItem};
/// # let queue = Queue::new().wait()?;
/// let x = queue.upload(&[1.0f32, 3.0, 2.0, 6.0])?;
/// queue.submit(|h| {
///     let mut x = h.writer(&x);
///     h.parallel_for_nd_range([4], [2], gpu!(|item: NdItem<1>| {
///         let i = item.global_id(0);
///         x[i] /= item.group().reduce(x[i], Max);
///     }))
/// })?;
/// assert_eq!(x.download().wait()?[1], 1.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct NdItem<const N: usize>(Infallible);

/// A workgroup. All of its invocations must reach each barrier and each algorithm together.
#[derive(Clone, Copy, Debug)]
pub struct Group(Infallible);

/// The invocations of a workgroup that run in lockstep. Their number is the adapter's choice.
///
/// A kernel that uses one needs [`Capabilities::sub_groups`](wycl_runtime::Capabilities::sub_groups).
#[derive(Clone, Copy, Debug)]
pub struct SubGroup(Infallible);

macro_rules! on_the_device {
    ($($(#[$doc:meta])* fn $name:ident $([$($generics:tt)*])? ($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        #[allow(unused_variables)]
        pub fn $name $(<$($generics)*>)? (self, $($parameter: $ty),*) $(-> $result)? {
            match self.0 {}
        }
    )*};
}

impl<const N: usize> NdItem<N> {
    on_the_device! {
        /// Its place in the whole range.
        fn global_id(dimension: usize) -> usize;
        /// Its place in its workgroup.
        fn local_id(dimension: usize) -> usize;
        /// The place of its workgroup among those.
        fn group_id(dimension: usize) -> usize;
        /// The length of the whole range.
        fn global_range(dimension: usize) -> usize;
        /// The length of a workgroup.
        fn local_range(dimension: usize) -> usize;
        /// The number of workgroups.
        fn group_range(dimension: usize) -> usize;
        /// Its row-major place in the whole range.
        fn global_linear_id() -> usize;
        /// Its row-major place in its workgroup.
        fn local_linear_id() -> usize;
        /// The row-major place of its workgroup.
        fn group_linear_id() -> usize;
        /// Its workgroup.
        fn group() -> Group;
        /// Its sub-group.
        fn sub_group() -> SubGroup;
    }
}

macro_rules! of_any_group {
    () => {on_the_device! {
        /// This invocation's place in it.
        fn local_linear_id() -> usize;
        /// The number of its invocations.
        fn local_linear_range() -> usize;
        /// Its place among the workgroups of the range, or among the sub-groups of its workgroup.
        fn group_linear_id() -> usize;
        /// The number of those.
        fn group_linear_range() -> usize;
        /// Whether this invocation is its first.
        fn leader() -> bool;
        /// The `value` of the invocation at the place `sender`, which must be the same for all.
        fn broadcast[T: Value](value: T, sender: usize) -> T;
        /// Whether it is true for any invocation.
        fn any_of(truth: bool) -> bool;
        /// Whether it is true for all.
        fn all_of(truth: bool) -> bool;
        /// Whether it is true for none.
        fn none_of(truth: bool) -> bool;
        /// Folds the values of all invocations in order, and gives each the result.
        fn reduce[T: Value, How, Op: GroupOperator<T, How>](value: T, operator: Op) -> Op::Output;
        /// Gives each invocation the fold of the values up to its own.
        fn inclusive_scan[T: Value, How, Op: GroupOperator<T, How>](value: T, operator: Op) -> Op::Output;
        /// Gives each invocation the fold of `init` and the values before its own.
        fn exclusive_scan[T: Value, How, Op: GroupOperator<T, How> + TakesInit<How>](value: T, init: Op::Output, operator: Op) -> Op::Output;
        /// Whether `test` holds for any of the `items`, which the invocations share among them.
        fn joint_any_of[T: Value](items: &[T], test: impl Fn(T) -> bool) -> bool;
        /// Whether it holds for all.
        fn joint_all_of[T: Value](items: &[T], test: impl Fn(T) -> bool) -> bool;
        /// Whether it holds for none.
        fn joint_none_of[T: Value](items: &[T], test: impl Fn(T) -> bool) -> bool;
    }};
}

impl Group {
    of_any_group!();
    on_the_device! {
        /// Waits for the whole workgroup. Each invocation then sees what the others have stored.
        fn barrier();
        /// Folds the `items`, which are an accessor or a slice of one, and gives each invocation the result.
        fn joint_reduce[T: Element, How, Op: GroupOperator<T, How>](items: &[T], operator: Op) -> Op::Output;
        /// Stores the fold of the items up to each one in `results`, which the whole workgroup can then read.
        fn joint_inclusive_scan[T: Element, How, Op: GroupOperator<T, How>](items: &[T], results: &mut [Op::Output], operator: Op);
        /// The same with the fold of `init` and the items before each one.
        fn joint_exclusive_scan[T: Element, How, Op: GroupOperator<T, How> + TakesInit<How>](items: &[T], results: &mut [Op::Output], init: Op::Output, operator: Op);
    }
}

impl SubGroup {
    of_any_group!();
    on_the_device! {
        /// The `value` of the invocation at the place `sender`, which may differ among them.
        fn select[T: Value](value: T, sender: usize) -> T;
        /// The `value` of the invocation so many places later, or its own if there is none.
        fn shift_left[T: Value](value: T, places: usize) -> T;
        /// The `value` of the invocation so many places earlier, or its own if there is none.
        fn shift_right[T: Value](value: T, places: usize) -> T;
        /// The `value` of the invocation whose place differs in the bits of `mask`, or its own if there is none.
        fn permute_by_xor[T: Value](value: T, mask: usize) -> T;
    }
}

macro_rules! values {
    ($([$($generics:tt)*] $ty:ty: $kind:ident;)*) => {$(
        impl<$($generics)*> Value for $ty {
            type Form = Owned;

            fn value_type() -> ValueType {
                ValueType::simple(ValueKind::$kind, ScalarType::Bool)
            }

            fn push_scalars(&self, _: &mut Vec<u64>) {
                match self.0 {}
            }
        }
    )*};
}

values! {
    [const N: usize] NdItem<N>: NdItem;
    [] Group: Group;
    [] SubGroup: SubGroup;
}

/// What a group algorithm folds values of `T` by. `How` only keeps the impls apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator for values of `{T}`",
    note = "the built-in operators take elements that are scalars or arrays of them; for any other value, write a closure such as `|a: T, b: T| …`"
)]
pub trait GroupOperator<T, How> {
    type Output;

    /// The entry for it, if `make` gives it. A closure is in the tree instead.
    fn entry(_make: fn() -> Box<dyn Any>) -> Entry {
        Entry::Own
    }
}

pub enum ByName {}
pub enum ByClosure {}

#[diagnostic::do_not_recommend]
impl<T: Element, Op: Operator<T> + 'static> GroupOperator<T, ByName> for Op {
    type Output = Op::Output;

    fn entry(make: fn() -> Box<dyn Any>) -> Entry {
        Entry::Operator(NamedOperator::of::<T, Op>(make))
    }
}

#[diagnostic::do_not_recommend]
impl<T, F: Fn(T, T) -> T> GroupOperator<T, ByClosure> for F {
    type Output = T;
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` takes no `init`, which an exclusive scan starts from"
)]
pub trait TakesInit<How> {}

#[diagnostic::do_not_recommend]
impl<Op: WithInit> TakesInit<ByName> for Op {}
#[diagnostic::do_not_recommend]
impl<F> TakesInit<ByClosure> for F {}

/// An operator that a kernel names, such as `Sum`.
#[derive(Clone, Copy)]
pub struct NamedOperator {
    make: fn() -> Box<dyn Any>,
    describe: fn(&dyn Any) -> Result<Spec>,
    pub(crate) output: fn() -> ValueType,
    /// Whether its type alone says what it does.
    is_stateless: bool,
}

impl NamedOperator {
    pub(crate) fn of<T: Element, Op: Operator<T> + 'static>(make: fn() -> Box<dyn Any>) -> Self {
        let describe = |made: &dyn Any| {
            describe::<T, Op>(made.downcast_ref().expect("it is made by the same expression"))
        };
        Self { make, describe, output: Op::Output::value_type, is_stateless: size_of::<Op>() == 0 }
    }

    pub(crate) fn spec(self) -> Result<Spec> {
        (self.describe)(&*(self.make)())
    }

    /// Two with one address are the same operator, and can share their workgroup memory.
    pub(crate) fn address(self) -> [usize; 2] {
        [self.describe as usize, if self.is_stateless { 0 } else { self.make as usize }]
    }
}

/// The last argument of a method of `Owner` that has the name of a fold. Unless that is a group, `entry` is that of
/// `LastValue`.
pub struct LastArgument<Owner>(pub Slot<Owner>);
pub struct LastValue;

pub trait AnyGroup {}

impl AnyGroup for Group {}
impl AnyGroup for SubGroup {}
impl<G: AnyGroup> AnyGroup for &G {}

impl<G: AnyGroup> LastArgument<G> {
    /// Its bound is that of the algorithm, so that rustc reports a mistake once.
    pub fn entry<T, How, Op: GroupOperator<T, How>>(
        &self,
        _: Slot<T>,
        _: Slot<Op>,
        make: fn() -> Box<dyn Any>,
    ) -> Entry {
        Op::entry(make)
    }
}

impl LastValue {
    pub fn entry<T, V: Value + 'static>(
        &self,
        _: Slot<T>,
        _: Slot<V>,
        make: fn() -> Box<dyn Any>,
    ) -> Entry {
        Entry::Boxed(make, |made| {
            constant::<V>(*made.downcast_ref().expect("it is made by the same expression"))
        })
    }
}

impl<Owner> Deref for LastArgument<Owner> {
    type Target = LastValue;

    fn deref(&self) -> &LastValue {
        &LastValue
    }
}

/// Ties the type of the items of a joint algorithm to a slot.
pub fn joint<T>(_: Slot<T>, items: &[T]) -> (&[T],) {
    (items,)
}
