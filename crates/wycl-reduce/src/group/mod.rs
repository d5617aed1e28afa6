//! Reductions within users' kernels: SYCL's reduction variables and group algorithms.

mod algorithm;
mod variable;

use algorithm::{Algorithm, GroupFunction};
pub use algorithm::{Over, Verb};
use variable::Variable;
use wycl_engine::internal::{Spec, describe};
use wycl_engine::{All, Any, Custom, Operator};
use wycl_runtime::internal::{ElementType, Environment, extend, raw_place};
use wycl_runtime::{Element, Error, Handler, Place, Result};

/// Declares reductions for a kernel. WGSL has no generics, so each gets a name of your choice.
///
/// Every invocation of a workgroup must call a group algorithm together, and so they need an
/// `nd_range`. They keep order, and a reduction gives every invocation the result. Where the operator takes
/// `init`, `NAME_init` has one more argument, of the result's type.
///
/// The algorithms over a sub-group need only its own invocations together, and imply
/// [`Handler::sub_groups`].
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

    /// Declares `NAME(value)`, which gives each invocation the reduction of the values up to its own.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    /// queue.submit(|h| {
    ///     h.read_write("x", &x);
    ///     h.inclusive_scan_over_group::<f32>("running_sum", Sum);
    ///     h.parallel_for_nd_range([4], [2], "x[id.x] = running_sum(x[id.x]);")
    /// })?;
    /// assert_eq!(x.download().wait()?, [1.0, 3.0, 3.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn inclusive_scan_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// The same without the invocation's own value. The first gets `init` or the identity; with neither,
    /// its result is unspecified.
    fn exclusive_scan_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// Declares `NAME(first, last, result)`, which scans the elements `first..last` of the accessor `from`
    /// into the accessor `to`, from its element `result` on. It returns the end of what it wrote, which the
    /// whole workgroup can then read. The two may be the same elements, but must not overlap otherwise.
    fn joint_inclusive_scan<T: Element>(
        &mut self,
        name: &str,
        from: &str,
        to: &str,
        operator: impl Operator<T>,
    );

    /// The same, as [`HandlerExt::exclusive_scan_over_group`] scans.
    fn joint_exclusive_scan<T: Element>(
        &mut self,
        name: &str,
        from: &str,
        to: &str,
        operator: impl Operator<T>,
    );

    /// Declares `NAME(truth)`: whether it is true for any invocation of the workgroup.
    fn any_of_group(&mut self, name: &str);

    /// Declares `NAME(truth)`: whether it is true for all.
    fn all_of_group(&mut self, name: &str);

    /// Declares `NAME(truth)`: whether it is true for none.
    fn none_of_group(&mut self, name: &str);

    /// Declares `NAME(first, last)`: whether `predicate` holds for any of those elements of `accessor`.
    /// The predicate is WGSL that knows the element as `x`, and sees the kernel's constants and functions.
    fn joint_any_of(&mut self, name: &str, accessor: &str, predicate: &str);

    /// The same, for all of them.
    fn joint_all_of(&mut self, name: &str, accessor: &str, predicate: &str);

    /// The same, for none of them.
    fn joint_none_of(&mut self, name: &str, accessor: &str, predicate: &str);

    /// As [`HandlerExt::reduce_over_group`], over a sub-group. The index is `sub_group_local_id`.
    fn reduce_over_sub_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// As [`HandlerExt::inclusive_scan_over_group`], over a sub-group.
    fn inclusive_scan_over_sub_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// As [`HandlerExt::exclusive_scan_over_group`], over a sub-group.
    fn exclusive_scan_over_sub_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>);

    /// Declares `NAME(value, sender)`: the value of the invocation whose `sub_group_local_id` is `sender`,
    /// which may differ among them. It is WGSL's `subgroupShuffle` for any element type.
    fn select_from_sub_group<T: Element>(&mut self, name: &str);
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
            let place = raw_place(output);
            environment.note_result(name, place.view.clone());
            Ok(Box::new(Variable::new(name, describe(&operator)?, place)?))
        });
    }

    fn reduce_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>) {
        fold(self, name, describe(&operator), Verb::Reduce, Over::Group);
    }

    fn inclusive_scan_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>) {
        fold(self, name, describe(&operator), Verb::InclusiveScan, Over::Group);
    }

    fn exclusive_scan_over_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>) {
        fold(self, name, describe(&operator), Verb::ExclusiveScan, Over::Group);
    }

    fn reduce_over_sub_group<T: Element>(&mut self, name: &str, operator: impl Operator<T>) {
        fold(self, name, describe(&operator), Verb::Reduce, Over::SubGroup);
    }

    fn inclusive_scan_over_sub_group<T: Element>(
        &mut self,
        name: &str,
        operator: impl Operator<T>,
    ) {
        fold(self, name, describe(&operator), Verb::InclusiveScan, Over::SubGroup);
    }

    fn exclusive_scan_over_sub_group<T: Element>(
        &mut self,
        name: &str,
        operator: impl Operator<T>,
    ) {
        fold(self, name, describe(&operator), Verb::ExclusiveScan, Over::SubGroup);
    }

    fn joint_reduce<T: Element>(&mut self, name: &str, accessor: &str, operator: impl Operator<T>) {
        fold(
            self,
            name,
            describe(&operator),
            Verb::Reduce,
            Over::Accessor { from: accessor.into(), predicate: None, to: None },
        );
    }

    fn joint_inclusive_scan<T: Element>(
        &mut self,
        name: &str,
        from: &str,
        to: &str,
        operator: impl Operator<T>,
    ) {
        let over = Over::Accessor { from: from.into(), predicate: None, to: Some(to.into()) };
        fold(self, name, describe(&operator), Verb::InclusiveScan, over);
    }

    fn joint_exclusive_scan<T: Element>(
        &mut self,
        name: &str,
        from: &str,
        to: &str,
        operator: impl Operator<T>,
    ) {
        let over = Over::Accessor { from: from.into(), predicate: None, to: Some(to.into()) };
        fold(self, name, describe(&operator), Verb::ExclusiveScan, over);
    }

    fn any_of_group(&mut self, name: &str) {
        fold(self, name, describe::<bool, _>(&Any), Verb::Reduce, Over::Group);
    }

    fn joint_any_of(&mut self, name: &str, accessor: &str, predicate: &str) {
        fold(self, name, describe::<bool, _>(&Any), Verb::Reduce, tested(accessor, predicate));
    }

    fn all_of_group(&mut self, name: &str) {
        fold(self, name, describe::<bool, _>(&All), Verb::Reduce, Over::Group);
    }

    fn joint_all_of(&mut self, name: &str, accessor: &str, predicate: &str) {
        fold(self, name, describe::<bool, _>(&All), Verb::Reduce, tested(accessor, predicate));
    }

    fn none_of_group(&mut self, name: &str) {
        fold(self, name, none(), Verb::Reduce, Over::Group);
    }

    fn joint_none_of(&mut self, name: &str, accessor: &str, predicate: &str) {
        fold(self, name, none(), Verb::Reduce, tested(accessor, predicate));
    }

    fn group_broadcast<T: Element>(&mut self, name: &str) {
        exchange(self, name, T::element_type(), &Over::Group);
    }

    fn select_from_sub_group<T: Element>(&mut self, name: &str) {
        exchange(self, name, T::element_type(), &Over::SubGroup);
    }
}

/// Declares `NAME(value, sender)`, which gives the value of another invocation of the workgroup or the sub-group.
pub fn exchange(handler: &mut Handler, name: &str, element: ElementType, over: &Over) {
    let algorithm = if let Over::SubGroup = over {
        handler.sub_groups();
        Algorithm::Select(element)
    } else {
        Algorithm::Broadcast(element)
    };
    extend(handler, |environment| GroupFunction::claim(environment, name, algorithm));
}

fn none() -> Result<Spec> {
    describe(&Custom::<bool>::binary("a | b").identity("false").finish("!acc").commutative())
}

fn tested(accessor: &str, predicate: &str) -> Over {
    Over::Accessor { from: accessor.into(), predicate: Some(predicate.into()), to: None }
}

/// Declares a reduction or a scan as `name`.
pub fn fold(handler: &mut Handler, name: &str, operator: Result<Spec>, verb: Verb, over: Over) {
    if let Over::SubGroup = over {
        handler.sub_groups();
    }
    extend(handler, |environment| {
        let operator = operator?;
        if let Over::Accessor { from, predicate, to } = &over {
            check_accessor(
                environment,
                from,
                predicate.is_none().then_some(&operator.value),
                false,
            )?;
            to.iter()
                .try_for_each(|to| check_accessor(environment, to, Some(&operator.output), true))?;
        }
        if let Over::Accessor { predicate: Some(predicate), .. } = &over {
            environment.note_predicate(predicate);
        }
        GroupFunction::claim(environment, name, Algorithm::Fold(operator, verb, over))
    });
}

fn check_accessor(
    environment: &Environment,
    name: &str,
    element: Option<&ElementType>,
    writes: bool,
) -> Result<()> {
    let cause = match (environment.element_of(name, writes), element) {
        (Some(found), wanted) if wanted.is_none_or(|wanted| wanted == found) => return Ok(()),
        (_, None) => "is not an accessor on a buffer or local memory, declared before".into(),
        (_, Some(_)) if !writes => {
            "is not an accessor, declared before, of the operator's element type".into()
        }
        (_, Some(output)) => format!(
            "is not an accessor, declared before, that can write the operator's result type {output}"
        ),
    };
    Err(Error::InvalidName { name: name.into(), cause })
}
