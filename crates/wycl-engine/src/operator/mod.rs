//! What an operator is, and the operators that are made of others.

mod adaptors;
mod components;
mod custom;
mod derived;
mod folds;
mod spec;
mod tuple;

pub use adaptors::{AsU32, Init, SkipNan, WithInit, WithSkipNan, WithU32};
pub use components::Components;
pub(crate) use custom::Untyped;
pub use custom::{Custom, Step};
pub use folds::Fold;
pub use spec::Spec;
use wycl_runtime::{Element, Result};

/// What an [`Operator`] describes itself as. Only other operators, such as a [`Custom`], make one.
#[derive(Clone, Debug)]
pub struct OperatorSpec(pub(crate) Spec);

/// A way to reduce elements of type `T`. A tuple of up to six operators is one too, and reads
/// the data once.
///
/// To give an operator of your own a type, describe it with a [`Custom`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator for elements of `{T}`",
    note = "the built-in operators take scalars and arrays of them; for a struct, `map` it to one of those, or write a `Custom`",
    note = "`Covariance`, `Correlation` and `WeightedMean` take pairs, as `x.zip(&y)` makes"
)]
pub trait Operator<T: Element> {
    /// The result for one output.
    type Output: Element;

    /// The operator's WGSL and constants.
    ///
    /// # Errors
    /// [`InvalidOperator`](wycl_runtime::Error::InvalidOperator) for an incomplete description.
    fn describe(&self) -> Result<OperatorSpec>;

    /// Refuses a value for [`WithInit::init`] that the accumulator cannot hold. By default all pass.
    ///
    /// # Errors
    /// Any that says what is wrong with `init`.
    fn check_init(&self, _init: &Self::Output) -> Result<()> {
        Ok(())
    }
}

impl<T: Element, Op: Operator<T> + ?Sized> Operator<T> for &Op {
    type Output = Op::Output;

    fn describe(&self) -> Result<OperatorSpec> {
        Op::describe(self)
    }

    fn check_init(&self, init: &Op::Output) -> Result<()> {
        Op::check_init(self, init)
    }
}

/// The description, checked against the types that the operator claims.
pub fn describe<T: Element, Op: Operator<T>>(operator: &Op) -> Result<Spec> {
    let spec = operator.describe()?.0;
    if spec.value != T::element_type() || spec.output != Op::Output::element_type() {
        return Err(spec.invalid("its description has other types than its `Operator` impl"));
    }
    Ok(spec)
}
