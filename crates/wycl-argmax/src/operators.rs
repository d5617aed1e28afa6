use std::any::TypeId;
use std::cell::RefCell;
use std::collections::BTreeMap;

use wycl_engine::{
    Components, Custom, Operator, OperatorSpec, Scalar, WithInit, WithSkipNan, WithU32,
};
use wycl_runtime::{Element, Error, Result};

use crate::{Extremum, Index, bits};

#[derive(Clone, Copy, Element)]
#[wycl(crate = wycl_runtime)]
struct Candidate<R> {
    score: R,
    priority: u64,
}

/// The operator, but for its `finish`.
fn search<T: Scalar, O: Element>(
    name: &str,
    largest: bool,
    last: bool,
    keeps_sign: bool,
) -> Custom<T, Candidate<T::Bits>, O> {
    let name = format!(
        "{name}{}{}",
        if keeps_sign { "" } else { " index" },
        if last { ", last tie" } else { "" }
    );
    let mut search = Custom::new(name);
    if size_of::<T>() <= 2 {
        search = search
            .functions(include_str!("sixteen.wgsl"))
            .lift_sixteen("best_of_sixteen(values, index, step, leap)");
    }
    search
        .functions(&bits::declarations::<T>())
        .functions(include_str!("search.wgsl"))
        .functions(&format!(
            "const LARGEST = {largest}; const LAST = {last}; const KEEPS_SIGN = {keeps_sign};"
        ))
        .lift("candidate(score_of(value), index, kept_sign(value))")
        .lift_four("best_of_four(values, index, step)")
        .combine("better(a, b)")
        .identity("Acc()")
        .commutative()
        .needs_elements()
}

/// Describes each operator `Op` once on a thread, since that copies all of its WGSL.
fn remembered<T: Components, Op: 'static>(
    last: bool,
    describe: impl Fn() -> Result<OperatorSpec>,
) -> Result<OperatorSpec> {
    type Known = BTreeMap<(TypeId, bool), Result<OperatorSpec>>;
    thread_local!(static KNOWN: RefCell<Known> = const { RefCell::new(BTreeMap::new()) });
    let key = (TypeId::of::<(T, Op)>(), last);
    // A thread that is ending has no such memory.
    KNOWN
        .try_with(|known| known.borrow_mut().entry(key).or_insert_with(&describe).clone())
        .unwrap_or_else(|_| describe())
}

/// An [`ArgMax`](struct@ArgMax) or [`ArgMin`](struct@ArgMin) whose result is the [`Index`] alone.
#[derive(Clone, Copy, Debug)]
pub struct IndexOnly<Op>(Op);

impl<Op> WithSkipNan for IndexOnly<Op> {}
impl<Op> WithU32 for IndexOnly<Op> {}

/// A priority has one bit for a sign, and one value for no candidate.
fn check_index(index: Option<u64>) -> Result<()> {
    const LIMIT: u64 = (1 << 63) - 2;
    index.filter(|&index| index > LIMIT).map_or(Ok(()), |requested| {
        Err(Error::LimitExceeded { what: "the index of an `init`", requested, limit: LIMIT })
    })
}

macro_rules! operators {
    ($($(#[$doc:meta])* $operator:ident: $name:literal, $largest:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// The first NaN wins over any number, and −0 ties with +0.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $operator {
            last: bool,
        }

        #[doc = concat!("NumPy's `", $name, "`, with the value: a tie goes to the lowest index.")]
        #[allow(non_upper_case_globals, reason = "it is used like the operators that are unit structs")]
        pub const $operator: $operator = $operator { last: false };

        impl $operator {
            /// Gives a tie, of NaNs too, to the highest index.
            #[must_use]
            pub fn last(self) -> Self {
                Self { last: true }
            }

            /// Leaves the value out of the result. This form takes arrays too, by component.
            pub fn index_only(self) -> IndexOnly<Self> {
                IndexOnly(self)
            }
        }

        impl WithInit for $operator {}
        impl WithSkipNan for $operator {}

        impl<T: Scalar> Operator<T> for $operator {
            type Output = Extremum<T>;

            fn describe(&self) -> Result<OperatorSpec> {
                remembered::<T, Self>(self.last, || {
                    search::<T, Extremum<T>>($name, $largest, self.last, true)
                        .finish("Output(index_of(acc), value_of(acc))")
                        .seed("lift(init.value, init.index)")
                        .describe()
                })
            }

            fn check_init(&self, init: &Extremum<T>) -> Result<()> {
                check_index(init.index())
            }
        }

        impl<T: Components> Operator<T> for IndexOnly<$operator> {
            type Output = T::Each<Index>;

            fn describe(&self) -> Result<OperatorSpec> {
                remembered::<T, Self>(self.0.last, || {
                    let search = search::<T::Scalar, Index>($name, $largest, self.0.last, false);
                    T::describe_each(&search.finish("Output(index_of(acc))"))
                })
            }
        }
    )*};
}

operators! {
    /// The greatest element and its index.
    ArgMax: "argmax", true;
    /// The least element and its index.
    ArgMin: "argmin", false;
}
