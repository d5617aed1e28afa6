use std::fmt;
use std::marker::PhantomData;
use std::sync::OnceLock;

use wycl_runtime::internal::{ElementType, Environment, Text, check_limit, has_loops, mentions};
use wycl_runtime::{Element, Error, Result};

use super::spec::{Bodies, Body, Parts, Spec, TAKEN_NAMES, WhenEmpty};
use super::{Fold, Operator, OperatorSpec, WithInit, WithSkipNan};

/// An operator of your own, over values `T`, with accumulator `A` and result `O`. The
/// built-in operators are written with it too.
///
/// Each [`Step`] is a closure from `gpu!`, or the body of a function in WGSL: one expression, or statements that
/// `return`. Bodies can name the three types as `Value`, `Acc` and `Output`, and derived structs by their Rust names.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let limit = 0.5;
/// let count_above = Custom::<f32, u32, u32>::new("count above")
///     .lift(gpu!(|value: f32| u32::from(value > limit)))
///     .combine(gpu!(|a: u32, b: u32| a + b))
///     .identity("0u")
///     .commutative();
/// assert_eq!(queue.upload(&[0.2, 0.9, 0.7])?.reduce(count_above).wait()?, 2);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Custom<T, A = T, O = A> {
    parts: Parts,
    error: Option<Error>,
    /// Made on first use, so that a repeated call copies nothing.
    spec: OnceLock<Result<Spec>>,
    types: PhantomData<fn(T, A) -> O>,
}

/// One function of a [`Custom`] operator: a closure from `gpu!`, or WGSL.
///
/// It `Takes` `[T; N]` if it has `N` parameters of type `T`. A `lift` takes `(T, u64)`, and may leave out that index.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not have the types of this step of the operator",
    note = "`lift` takes an element, `combine` two accumulators, `finish` one, `seed` a result and `identity` nothing, as in `gpu!(|| Summary::EMPTY)`"
)]
pub trait Step<Takes, Gives> {
    /// The body of the function `name`, whose other needs it adds to `environment`.
    #[doc(hidden)]
    fn into_body(self, name: &'static str, environment: &mut Environment) -> Result<String>;

    /// What to call an operator that is only this, if not by its body.
    #[doc(hidden)]
    fn operator_name(&self) -> Option<String> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<Takes, Gives, S: Into<String>> Step<Takes, Gives> for S {
    fn into_body(self, _: &'static str, _: &mut Environment) -> Result<String> {
        Ok(self.into())
    }
}

/// A [`Custom`] whose types are given at run time, so that its type parameters mean nothing.
pub(crate) type Untyped = Custom<bool>;

/// Bins live in workgroup memory, in several copies.
const MAX_BINS: u64 = 1024;

impl<T: Element> Custom<T> {
    /// The operator that is just an associative function of `a` and `b`.
    pub fn binary(combine: impl Step<[T; 2], T>) -> Self {
        let (name, mut own) = (combine.operator_name(), Self::new("").combine(combine));
        own.parts.name = name.map(text).or(own.parts.bodies.combine.clone()).unwrap_or_default();
        own
    }
}

impl<T: Element, A: Element, O: Element> Custom<T, A, O> {
    /// Starts an operator. Errors and stored partial results carry its `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self::of_types(name, T::element_type(), A::element_type(), O::element_type()).for_users()
    }

    #[doc(hidden)]
    pub fn for_users(mut self) -> Self {
        self.parts.environment = Environment::new(&TAKEN_NAMES).with_arithmetic();
        self
    }

    #[doc(hidden)]
    pub fn of_types(
        name: impl Into<String>,
        value: ElementType,
        accumulator: ElementType,
        output: ElementType,
    ) -> Self {
        let parts = Parts {
            name: text(name),
            value,
            accumulator: accumulator.widened(),
            output,
            environment: Environment::default(),
            bodies: Bodies::default(),
            members: Vec::new(),
            bins: 0,
            commutes: false,
            uses_index: false,
            has_loops: false,
            has_open_loops: false,
            when_empty: WhenEmpty::Defined,
            is_by_component: false,
            counts_in_32_bits: false,
            is_final: false,
            own_folds: &[],
        };
        Self { parts, error: None, spec: OnceLock::new(), types: PhantomData }
    }

    /// `(value: Value, index: wycl_u64) -> Acc`. The default is the value itself.
    pub fn lift(mut self, step: impl Step<(T, u64), A>) -> Self {
        self.parts.bodies.lift = self.body_of("lift", step);
        self
    }

    /// `(a: Acc, b: Acc) -> Acc`, which must be associative. `a` covers the earlier elements.
    pub fn combine(mut self, step: impl Step<[A; 2], A>) -> Self {
        self.parts.bodies.combine = self.body_of("combine", step);
        self
    }

    /// `(acc: Acc) -> Output`. The default is the accumulator itself.
    pub fn finish(mut self, step: impl Step<[A; 1], O>) -> Self {
        self.parts.bodies.finish = self.body_of("finish", step);
        self
    }

    /// `() -> Acc`, which changes nothing on either side of `combine`. Without it, reducing no
    /// elements is an error unless `init` is given.
    pub fn identity(mut self, step: impl Step<(), A>) -> Self {
        self.parts.bodies.identity = self.body_of("identity", step);
        self
    }

    /// Declares that `combine` commutes, which frees the order of reading. By default elements
    /// are folded in index order.
    pub fn commutative(mut self) -> Self {
        self.parts().commutes = true;
        self
    }

    /// Makes an empty buffer or axis an error even with an identity, as for `Min`. Empty segments
    /// still get the identity.
    pub fn needs_elements(mut self) -> Self {
        self.parts().when_empty = WhenEmpty::Refused;
        self
    }

    /// `(init: Output) -> Acc`, which lets [`WithInit::init`] work. The default is `init` itself
    /// if there is no `finish`, or else its `lift` if `Output` is `Value`.
    pub fn seed(mut self, step: impl Step<[O; 1], A>) -> Self {
        self.parts.bodies.seed = self.body_of("seed", step);
        self
    }

    /// A value that all bodies can use. Another value compiles nothing.
    pub fn constant<P: Element>(self, name: &str, value: P) -> Self {
        self.with_environment(|environment| environment.constant(name, value))
    }

    #[doc(hidden)]
    pub fn with_environment(mut self, change: impl FnOnce(&mut Environment) -> Result<()>) -> Self {
        if self.error.is_none() {
            self.error = change(&mut self.parts().environment).err();
        }
        self
    }

    pub(crate) fn fixed_constant(mut self, name: &str, value: u32) -> Self {
        let bytes = value.to_le_bytes().into();
        let error = self.parts().environment.fixed_constant(name, u32::element_type(), bytes).err();
        self.error = self.error.or(error);
        self
    }

    /// Adds WGSL functions, structs and `const`s, in the operator's own namespace.
    pub fn functions(mut self, wgsl: &str) -> Self {
        self.parts().environment.functions(wgsl);
        self
    }

    /// Makes each `f64` in the bodies' types and constants WGSL's own `f64`, and not a `wycl_f64`. That
    /// needs an adapter with f64 arithmetic.
    pub fn native_f64(mut self) -> Self {
        self.parts().environment.has_native_f64 = true;
        self
    }

    /// `(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc`: a faster way to fold four
    /// values, where `values[k]` has the index `index + k * step`. It must agree with `lift`.
    pub fn lift_four(mut self, body: impl Into<String>) -> Self {
        self.parts().bodies.lift_four = Some(text(body));
        self
    }

    /// `(values: array<Value, 16>, index: wycl_u64, step: u32, leap: u32) -> Acc`: the same for two runs of eight, where
    /// `values[8 * j + k]` has the index `index + j * leap + k * step`. It is used only beside a `lift_four`.
    pub fn lift_sixteen(mut self, body: impl Into<String>) -> Self {
        self.parts().bodies.lift_sixteen = Some(text(body));
        self
    }

    pub(crate) fn absorb(mut self, body: &str) -> Self {
        self.parts().bodies.absorb = Some(text(body));
        self
    }

    /// A faster way through long rows for a commutative operator with an identity and a large
    /// accumulator, by `count` shared counters (1 to 1,024). It must agree with `lift` and `combine`.
    ///
    /// It is for a number of many digits, such as the exact sum's. It is not for a histogram or for sums by key:
    /// an accumulator with hundreds of counts takes minutes to compile. Use `histogram` and `by_key` for those.
    ///
    /// `tally` is the statements of `(value: Value)`, which call `wycl_bin_add(bin: u32, amount: i32)`
    /// and change no bin by more than 65,535. `collect` is `() -> Acc`, and reads
    /// `wycl_bin_total(bin: u32) -> i32`.
    pub fn bins(
        mut self,
        count: u32,
        tally: impl Into<String>,
        collect: impl Into<String>,
    ) -> Self {
        self.error = self.error.or(check_limit("bins", count.into(), MAX_BINS).err());
        self.parts().bins = count.max(1);
        self.parts().bodies.tally = Some(text(tally));
        self.parts().bodies.collect = Some(text(collect));
        self
    }

    pub(crate) fn averaging(mut self, is_final: bool) -> Self {
        self.parts().is_final = is_final;
        self
    }

    /// Says that these fold its accumulator's words as `combine` does, from its identity.
    pub(crate) fn folded_by(mut self, folds: &'static [Fold]) -> Self {
        self.parts().own_folds = folds;
        self
    }

    #[doc(hidden)]
    pub fn spec(&self) -> Result<Spec> {
        self.spec
            .get_or_init(|| self.error.clone().map_or_else(|| completed(&self.parts), Err))
            .clone()
    }

    fn body_of<P, R>(&mut self, name: &'static str, step: impl Step<P, R>) -> Option<Body> {
        let body = step.into_body(name, &mut self.parts().environment);
        body.map(text).map_err(|error| self.error.get_or_insert(error)).ok()
    }

    fn parts(&mut self) -> &mut Parts {
        self.spec.take();
        &mut self.parts
    }
}

fn text(body: impl Into<String>) -> Body {
    Body::Owned(body.into())
}

/// The operator with its defaults filled in, unless something that it needs is missing.
fn completed(described: &Parts) -> Result<Spec> {
    let (mut parts, given) = (described.clone(), &described.bodies);
    let (value, output) = (parts.value.widened(), parts.output.widened());
    let missing = if given.combine.is_none() {
        Some("it has no `combine`")
    } else if given.lift.is_none() && value != parts.accumulator {
        Some("it needs a `lift`, since its accumulator is not its value type")
    } else if given.finish.is_none() && output != parts.accumulator {
        Some("it needs a `finish`, since its output is not its accumulator")
    } else if parts.bins > 0 && !(parts.commutes && given.identity.is_some()) {
        Some("with bins, it must be commutative and have an identity")
    } else {
        None
    };
    missing.map_or(Ok(()), |cause| Err(parts.invalid(cause)))?;

    let mut lifts = [&given.lift, &given.lift_four, &given.lift_sixteen].into_iter().flatten();
    parts.uses_index =
        lifts.any(|body| ["index", "step", "leap"].iter().any(|name| mentions(body, name)));
    let folds =
        [&given.lift, &given.lift_four, &given.lift_sixteen, &given.combine].into_iter().flatten();
    parts.has_loops = folds.into_iter().any(|body| has_loops(body))
        || described.environment.texts().iter().any(Text::has_loops);
    parts.has_open_loops = described.environment.is_users()
        && (parts.has_loops || given.finish.as_deref().is_some_and(has_loops));
    parts.bodies.lift.get_or_insert("value".into());
    parts.bodies.finish.get_or_insert("acc".into());
    if given.finish.is_none() {
        parts.bodies.seed.get_or_insert("init".into());
    } else if value == output {
        parts.bodies.seed.get_or_insert("lift(init, wycl_u64())".into());
    }
    if given.identity.is_some() {
        return Ok(parts.build());
    }
    Ok(Parts { when_empty: WhenEmpty::Undefined, ..parts }.build().with_optional_accumulator())
}

impl<T: Element, A: Element, O: Element> Operator<T> for Custom<T, A, O> {
    type Output = O;

    fn describe(&self) -> Result<OperatorSpec> {
        self.spec().map(OperatorSpec)
    }
}

impl<T, A, O> WithInit for Custom<T, A, O> {}
impl<T, A, O> WithSkipNan for Custom<T, A, O> {}

impl<T, A, O> fmt::Debug for Custom<T, A, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Custom").field(&self.parts.name).finish()
    }
}
