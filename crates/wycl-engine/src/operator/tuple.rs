use wycl_runtime::internal::{ElementType, Environment};
use wycl_runtime::{Element, Result};

use super::spec::{Bodies, Parts, Spec, WhenEmpty};
use super::{Operator, OperatorSpec, WithSkipNan, describe};

impl Spec {
    /// Runs two to six `members` side by side. `output` is the tuple of their outputs.
    pub fn tuple(members: Vec<Self>, output: ElementType) -> Self {
        // In `call`, `#` stands for the member's number.
        let each = |constructor: &str, call: &str| {
            let calls: Vec<_> =
                (0..members.len()).map(|n| call.replace('#', &n.to_string())).collect();
            Some(format!("{constructor}({})", calls.join(", ")).into())
        };
        let sixteens = members.iter().enumerate().map(|(n, member)| {
            if member.lifts_sixteen() {
                return format!("m{n}_lift_sixteen(values, index, step, leap), ");
            }
            let [a, b, c, d] = [0, 4, 8, 12].map(|k| {
                let four = format!("values[{k}], values[{k} + 1], values[{k} + 2], values[{k} + 3]");
                format!("m{n}_lift_four(array({four}), wycl_u64_add(index, wycl_u64({k}u / 8u * leap + {k}u % 8u * step, 0u)), step)")
            });
            format!("m{n}_combine(m{n}_combine({a}, {b}), m{n}_combine({c}, {d})), ")
        });
        let lift_sixteen = (members.iter().any(|member| member.lifts_sixteen()))
            .then(|| format!("Acc({})", String::from_iter(sixteens)).into());
        let all_seeded = members.iter().all(|member| member.takes_init());
        let names: Vec<_> = members.iter().map(|member| &*member.name).collect();
        let parts = Parts {
            name: format!("({})", names.join(", ")).into(),
            value: members[0].value.clone(),
            accumulator: ElementType::tuple(
                members.iter().map(|member| member.accumulator.clone()),
            ),
            output,
            environment: Environment::default(),
            bodies: Bodies {
                lift: each("Acc", "m#_lift(value, index)"),
                lift_four: each("Acc", "m#_lift_four(values, index, step)"),
                lift_sixteen,
                combine: each("Acc", "m#_combine(a._#, b._#)"),
                identity: each("Acc", "m#_identity()"),
                finish: each("Output", "m#_finish(acc._#)"),
                seed: each("Acc", "m#_seed(init._#)").filter(|_| all_seeded),
                ..Bodies::default()
            },
            bins: members.iter().map(|member| member.bins).sum(),
            commutes: members.iter().all(|member| member.commutes),
            has_loops: members.iter().any(|member| member.has_loops),
            has_open_loops: members.iter().any(|member| member.has_open_loops),
            uses_index: members.iter().any(|member| member.uses_index),
            when_empty: members
                .iter()
                .map(|member| member.when_empty)
                .fold(WhenEmpty::Defined, Ord::max),
            is_by_component: false,
            is_final: members.iter().any(|member| member.is_final),
            counts_in_32_bits: members.iter().any(|member| member.counts_in_32_bits),
            own_folds: &[],
            members,
        };
        parts.build()
    }
}

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<T: Element, $($member: Operator<T>),*> Operator<T> for ($($member,)*) {
            type Output = ($($member::Output,)*);

            fn describe(&self) -> Result<OperatorSpec> {
                let members = vec![$(describe(&self.$index)?),*];
                Ok(OperatorSpec(Spec::tuple(members, Self::Output::element_type())))
            }
        }

        impl<$($member: WithSkipNan),*> WithSkipNan for ($($member,)*) {}
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
