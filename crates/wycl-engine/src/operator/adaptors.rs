use wycl_runtime::internal::ScalarType;
use wycl_runtime::{Element, Result};

use super::spec::{Spec, WhenEmpty};
use super::{Operator, OperatorSpec, describe};
use crate::Scalar;

/// Operators that can start from a value. Implement it, empty, for one of your own.
///
/// A mean has no use for one:
/// ```compile_fail,E0599
/// use wycl_engine::{Mean, WithInit};
/// Mean.init(1.0);
/// ```
pub trait WithInit: Sized {
    /// Combines `value`, which has the result's type, once into each output, on the left.
    fn init<V>(self, value: V) -> Init<Self, V> {
        Init { operator: self, value }
    }
}

/// Operators that can leave out NaN. Implement it, empty, for one of your own.
pub trait WithSkipNan: Sized {
    /// Treats NaN elements as absent, in counts too. Integers have none, and are unaffected.
    fn skip_nan(self) -> SkipNan<Self> {
        SkipNan(self)
    }
}

/// The operator that [`WithInit::init`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Init<Op, V> {
    operator: Op,
    value: V,
}

/// The operator that [`WithSkipNan::skip_nan`] makes.
#[derive(Clone, Copy, Debug)]
pub struct SkipNan<Op>(Op);

impl<Op: WithInit> WithInit for SkipNan<Op> {}
impl<Op: WithSkipNan, V> WithSkipNan for Init<Op, V> {}

impl<T: Element, V: Element, Op: Operator<T, Output = V>> Operator<T> for Init<Op, V> {
    type Output = V;

    fn describe(&self) -> Result<OperatorSpec> {
        let mut parts = describe(&self.operator)?.forwarding();
        if parts.bodies.seed.is_none() {
            return Err(parts.invalid("it needs a `seed` to take `init`"));
        }
        parts.environment.fixed_constant("start", self.value)?;
        parts.bodies.finish = Some("m0_finish(m0_combine(m0_seed(start), acc))".into());
        parts.when_empty = WhenEmpty::Defined;
        Ok(OperatorSpec(parts.build()))
    }
}

impl<T: Scalar, Op: Operator<T>> Operator<T> for SkipNan<Op> {
    type Output = Op::Output;

    fn describe(&self) -> Result<OperatorSpec> {
        Ok(OperatorSpec(describe(&self.0)?.skipping_nan()))
    }
}

impl Spec {
    /// [`WithSkipNan::skip_nan`], for an operator on scalars.
    pub fn skipping_nan(self) -> Self {
        let is_nan = match self.value.scalar().map(ScalarType::widened) {
            Some(ScalarType::F32) => "wycl_f32_is_nan(value)",
            Some(ScalarType::F64) => "wycl_f64_is_nan(value)",
            _ => return self,
        };
        let mut parts = self.forwarding();
        parts.name = format!("{} skipping NaN", self.name).into();
        parts.bodies.lift = Some(
            format!("if {is_nan} {{ return identity(); }} return m0_lift(value, index);").into(),
        );
        parts.bodies.lift_four = None;
        if parts.when_empty == WhenEmpty::Undefined {
            parts.when_empty = WhenEmpty::UndefinedAndSkipping;
        }
        parts.build()
    }
}
