//! Reductions within users' kernels: SYCL's reduction variables and group algorithms.

mod algorithm;
mod variable;

use algorithm::{Algorithm, GroupFunction};
use variable::Variable;
use wycl_engine::Operator;
use wycl_engine::internal::describe;
use wycl_runtime::internal::{Internal, extend};
use wycl_runtime::{Element, Error, Handler, Place};

/// Declares reductions for a kernel. WGSL has no generics, so each gets a name of your choice.
///
/// Every invocation of a workgroup must call a group algorithm together, and so they need an
/// `nd_range`. They keep order, and give every invocation the result. Where the operator takes
/// `init`, `NAME_init` has one more argument, of the result's type.
pub trait HandlerExt: sealed::Sealed {
    /// Declares a reduction variable, as `sycl::reduction`. The kernel calls `NAME_combine(value)`
    /// any number of times, and the result replaces the one element of `output`.
    ///
    /// The operator must commute, and have an identity or `init`. Its index is the item's linear id.
    fn reduction<T: Element, Op: Operator<T>>(
        &mut self,
        name: &str,
        output: impl Place<Op::Output>,
        operator: Op,
    );

    /// Declares `NAME(value)`, SYCL's `reduce_over_group`. The index is `local_linear_id`.
    fn reduce_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// Declares `NAME(first, last)`, SYCL's `joint_reduce`, over the elements `first..last` of
    /// an `accessor` declared before. An empty range reads nothing, and gives `init` or the
    /// identity; with neither, its value is unspecified.
    fn joint_reduce<T: Element>(&mut self, name: &str, accessor: &str, operator: impl Operator<T>);

    /// Declares `NAME(value, sender)`, SYCL's `group_broadcast`: the value of the invocation
    /// whose `local_linear_id` is `sender`.
    fn group_broadcast<T: Element>(&mut self, name: &str);
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for wycl_runtime::Handler {}
}

impl HandlerExt for Handler {
    fn reduction<T: Element, Op: Operator<T>>(
        &mut self,
        name: &str,
        output: impl Place<Op::Output>,
        operator: Op,
    ) {
        extend(self, |environment| {
            environment.claim(name, &["_combine"])?;
            Ok(Box::new(Variable::new(name, describe(&operator)?, output.into().raw().clone())?))
        });
    }

    fn reduce_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>) {
        extend(self, |environment| {
            GroupFunction::claim(environment, name, Algorithm::Reduce(describe(&operator)?))
        });
    }

    fn joint_reduce<T: Element>(&mut self, name: &str, accessor: &str, operator: impl Operator<T>) {
        extend(self, |environment| {
            if environment.element_of(accessor) != Some(&T::element_type()) {
                let cause = "is not an accessor, declared before, of the operator's element type";
                return Err(Error::InvalidName { name: accessor.into(), cause: cause.into() });
            }
            GroupFunction::claim(
                environment,
                name,
                Algorithm::Joint(describe(&operator)?, accessor.into()),
            )
        });
    }

    fn group_broadcast<T: Element>(&mut self, name: &str) {
        extend(self, |environment| {
            GroupFunction::claim(environment, name, Algorithm::Broadcast(T::element_type()))
        });
    }
}
