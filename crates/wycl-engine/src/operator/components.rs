//! Operators on scalars, for each item of an array.

use wycl_runtime::internal::{ElementType, Environment};
use wycl_runtime::{Element, Result};

use super::spec::{Bodies, Parts, Spec};
use super::{Operator, OperatorSpec, describe};
use crate::Scalar;

/// What the built-in operators take: a scalar, or an array such as `[f32; 3]`. They reduce each
/// component of an array by itself, and give an array of the results.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let points = queue.upload(&[[1.0f32, 5.0], [3.0, -2.0]])?;
/// assert_eq!(points.reduce((Min, Max)).wait()?, ([1.0, -2.0], [3.0, 5.0]));
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "the built-in operators take scalars and arrays of them, and not `{Self}`",
    note = "`map` the elements to one of those, or write an operator with `Custom`"
)]
pub trait Components: Element + sealed::Sealed {
    /// The type of a component.
    type Scalar: Scalar;
    /// One `U` for each component.
    type Each<U: Element>: Element;

    /// Describes the operator that runs `operator` on each component.
    ///
    /// # Errors
    /// Those of [`Operator::describe`].
    fn describe_each(operator: &impl Operator<Self::Scalar>) -> Result<OperatorSpec>;
}

mod sealed {
    pub trait Sealed {}
    impl<T: crate::Scalar> Sealed for T {}
    impl<T: Sealed, const N: usize> Sealed for [T; N] {}
}

impl<T: Scalar> Components for T {
    type Scalar = T;
    type Each<U: Element> = U;

    fn describe_each(operator: &impl Operator<T>) -> Result<OperatorSpec> {
        describe(operator).map(OperatorSpec)
    }
}

impl<T: Components, const N: usize> Components for [T; N] {
    type Scalar = T::Scalar;
    type Each<U: Element> = [T::Each<U>; N];

    fn describe_each(operator: &impl Operator<T::Scalar>) -> Result<OperatorSpec> {
        Self::element_type().check_size()?;
        Ok(OperatorSpec(T::describe_each(operator)?.0.by_component(N as u32)))
    }
}

/// glam's vectors are reduced as the arrays that they hold.
#[cfg(feature = "glam")]
macro_rules! vectors {
    ($($vector:ident: $array:ty),*) => {$(
        impl sealed::Sealed for glam::$vector {}

        impl Components for glam::$vector {
            type Scalar = <$array as Components>::Scalar;
            type Each<U: Element> = <$array as Components>::Each<U>;

            fn describe_each(operator: &impl Operator<Self::Scalar>) -> Result<OperatorSpec> {
                <$array>::describe_each(operator)
            }
        }
    )*};
}

#[cfg(feature = "glam")]
vectors! {
    Vec2: [f32; 2], Vec3: [f32; 3], Vec4: [f32; 4],
    IVec2: [i32; 2], IVec3: [i32; 3], IVec4: [i32; 4],
    UVec2: [u32; 2], UVec3: [u32; 3], UVec4: [u32; 4]
}

impl Spec {
    /// The operator on arrays of `len` of its values, which runs on each component.
    pub fn by_component(&self, len: u32) -> Self {
        // In `call`, `#` stands for the component's number.
        let each = |constructor: &str, call: &str| {
            let calls: Vec<_> = (0..len).map(|n| call.replace('#', &n.to_string())).collect();
            Some(format!("{constructor}({})", calls.join(", ")).into())
        };
        let four = "array(values[0][#], values[1][#], values[2][#], values[3][#])";
        let bodies = Bodies {
            lift: each("Acc", "m0_lift(value[#], index)"),
            lift_four: each("Acc", &format!("m0_lift_four({four}, index, step)")),
            combine: each("Acc", "m0_combine(a[#], b[#])"),
            identity: each("Acc", "m0_identity()"),
            finish: each("Output", "m0_finish(acc[#])"),
            seed: each("Acc", "m0_seed(init[#])").filter(|_| self.takes_init()),
            ..Bodies::default()
        };
        let array = |item: &ElementType| ElementType::array(item.clone(), len);
        let parts = Parts {
            value: array(&self.value),
            accumulator: array(&self.accumulator),
            output: array(&self.output),
            environment: Environment::default(),
            bodies,
            bins: 0,
            is_by_component: true,
            ..self.forwarding()
        };
        parts.build()
    }

    /// Whether any part of it works by component.
    pub(super) fn has_components(&self) -> bool {
        self.is_by_component || self.members.iter().any(Self::has_components)
    }
}
