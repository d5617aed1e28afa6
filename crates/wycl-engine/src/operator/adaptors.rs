use wycl_runtime::internal::{ElementType, ScalarType, encode};
use wycl_runtime::{Element, Result};

use super::spec::{Parts, Spec, WhenEmpty};
use super::{Operator, OperatorSpec, describe};
use crate::scalar::nan_test;
use crate::{Components, Scalar};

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
    ///
    /// A built-in operator on arrays leaves out each NaN component by itself. Any other leaves out
    /// the whole of an array or a pair that has a NaN in it.
    fn skip_nan(self) -> SkipNan<Self> {
        SkipNan(self)
    }
}

/// Operators whose result is an index or a count of 64 bits.
pub trait WithU32: Sized {
    /// Gives the result as a `u32`, as shaders and draw calls take it. A missing index is `u32::MAX`. It is
    /// an error to reduce more than `u32::MAX` elements into one result.
    #[allow(clippy::wrong_self_convention, reason = "operators are values")]
    fn as_u32(self) -> AsU32<Self> {
        AsU32(self)
    }
}

/// The operator that [`WithU32::as_u32`] makes.
#[derive(Clone, Copy, Debug)]
pub struct AsU32<Op>(Op);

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
impl<Op: WithSkipNan> WithSkipNan for AsU32<Op> {}
impl<Op: WithU32> WithU32 for SkipNan<Op> {}

impl<T: Element, V: Element, Op: Operator<T, Output = V>> Operator<T> for Init<Op, V> {
    type Output = V;

    fn describe(&self) -> Result<OperatorSpec> {
        self.check_init(&self.value)?;
        describe(&self.operator)?
            .starting_from(encode(&[self.value]).into_owned())
            .map(OperatorSpec)
    }

    fn check_init(&self, init: &V) -> Result<()> {
        self.operator.check_init(init)
    }
}

impl<T: Scalar, U: Scalar, Op: Operator<(T, U)>> Operator<(T, U)> for SkipNan<Op> {
    type Output = Op::Output;

    fn describe(&self) -> Result<OperatorSpec> {
        Ok(OperatorSpec(describe(&self.0)?.skipping_nan()))
    }
}

impl<T: Components, Op: Operator<T>> Operator<T> for SkipNan<Op> {
    type Output = Op::Output;

    fn describe(&self) -> Result<OperatorSpec> {
        Ok(OperatorSpec(describe(&self.0)?.skipping_nan()))
    }

    fn check_init(&self, init: &Op::Output) -> Result<()> {
        self.0.check_init(init)
    }
}

impl<T: Components, Op: Operator<T> + WithU32> Operator<T> for AsU32<Op> {
    type Output = T::Each<u32>;

    fn describe(&self) -> Result<OperatorSpec> {
        describe(&self.0)?.in_32_bits(Self::Output::element_type()).map(OperatorSpec)
    }
}

impl Spec {
    /// [`WithU32::as_u32`], where `output` has a `u32` for each index or count.
    pub fn in_32_bits(&self, output: ElementType) -> Result<Self> {
        let mut parts = self.forwarding();
        let (wide, narrow) = (parts.output.scalars_of("wide"), output.scalars_of("narrow"));
        if wide.len() != narrow.len() || wide.iter().any(|(_, scalar)| *scalar != ScalarType::U64) {
            return Err(parts.invalid("its result is not an index or a count of 64 bits"));
        }
        let mut finish = String::from("let wide = m0_finish(acc); var narrow: Output; ");
        finish.extend(
            narrow.iter().zip(&wide).map(|((to, _), (from, _))| format!("{to} = {from}.lo; ")),
        );
        (parts.bodies.finish, parts.bodies.seed) = (Some((finish + "return narrow;").into()), None);
        Ok(Parts { output, counts_in_32_bits: true, ..parts }.build())
    }

    /// [`WithInit::init`], with the bytes of a result.
    pub fn starting_from(&self, init: Vec<u8>) -> Result<Self> {
        let mut parts = self.forwarding();
        if parts.bodies.seed.is_none() {
            return Err(parts.invalid("it needs a `seed` to take `init`"));
        }
        parts.environment.fixed_constant("start", self.output.clone(), init)?;
        parts.bodies.finish = Some("m0_finish(m0_combine(m0_seed(start), acc))".into());
        (parts.when_empty, parts.is_final) = (WhenEmpty::Defined, true);
        Ok(parts.build())
    }

    /// [`WithSkipNan::skip_nan`].
    pub fn skipping_nan(self) -> Self {
        let Some(has_nan) = nan_test(&self.value, "value") else { return self };
        let name = format!("{} skipping NaN", self.name).into();
        if !self.has_components() {
            return Parts { name, ..self.leaving_out(&has_nan, "value") }.build();
        }
        let members: Vec<_> = self.members.iter().cloned().map(Self::skipping_nan).collect();
        Parts { name, members, when_empty: self.when_empty.skipping(), ..Parts::clone(&self) }
            .build()
    }

    /// The operator on pairs of this one's value and a bool, which leaves out those with `false`.
    pub fn masked(&self) -> Self {
        let pair = ElementType::compact_tuple([self.value.clone(), bool::element_type()]);
        Parts { value: pair, ..self.leaving_out("!value._1", "value._0") }.build()
    }

    fn leaving_out(&self, condition: &str, value: &str) -> Parts {
        let mut parts = self.forwarding();
        let lift =
            format!("if {condition} {{ return identity(); }} return m0_lift({value}, index);");
        (parts.bodies.lift, parts.bodies.lift_four) = (Some(lift.into()), None);
        Parts { when_empty: self.when_empty.skipping(), ..parts }
    }
}

impl WhenEmpty {
    fn skipping(self) -> Self {
        if self == Self::Undefined { Self::UndefinedAndSkipping } else { self }
    }
}
