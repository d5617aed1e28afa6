//! The operators that algorithms make of a user's, for their other passes.

use wycl_runtime::internal::{ElementType, Environment, static_text};
use wycl_runtime::{Element, Result};

use super::spec::{Bodies, Parts, Spec, WhenEmpty};

impl Spec {
    /// An operator that hands everything to this one, for an adaptor to change.
    pub(crate) fn forwarding(&self) -> Parts {
        let bodies = Bodies {
            lift: Some("m0_lift(value, index)".into()),
            lift_four: Some("m0_lift_four(values, index, step)".into()),
            lift_sixteen: self
                .lifts_sixteen()
                .then(|| "m0_lift_sixteen(values, index, step, leap)".into()),
            combine: Some("m0_combine(a, b)".into()),
            identity: Some("m0_identity()".into()),
            finish: Some("m0_finish(acc)".into()),
            seed: self.bodies.seed.as_ref().map(|_| "m0_seed(init)".into()),
            ..Bodies::default()
        };
        Parts {
            name: self.name.clone(),
            value: self.value.clone(),
            accumulator: self.accumulator.clone(),
            output: self.output.clone(),
            environment: Environment::default(),
            bodies,
            members: vec![self.clone()],
            is_by_component: false,
            ..**self
        }
    }

    /// The operator for later passes, whose elements are this one's accumulators.
    pub fn merging(&self) -> Self {
        let parts = self.forwarding();
        let bodies = Bodies { lift: Some("value".into()), lift_four: None, ..parts.bodies };
        let (value, when_empty) = (self.accumulator.clone(), WhenEmpty::Defined);
        Parts { value, bodies, bins: 0, uses_index: false, when_empty, ..parts }.build()
    }

    /// The operator whose result is this one's accumulator.
    pub fn unfinished(&self) -> Self {
        let parts = self.forwarding();
        let bodies = Bodies { finish: Some("acc".into()), seed: None, ..parts.bodies };
        Parts { output: self.accumulator.clone(), bodies, when_empty: WhenEmpty::Defined, ..parts }
            .build()
    }

    /// The operator for a kernel with bins. What has bins is tallied in them and needs no
    /// accumulator, the rest is folded as usual, and the result is this one's accumulator.
    pub fn tallying(&self) -> Self {
        match &self.members[..] {
            _ if self.bins == 0 => self.unfinished(),
            [] => {
                let [lift, combine, identity, finish] =
                    ["m0_tally(value); return 0u;", "0u", "0u", "m0_collect()"]
                        .map(|body| Some(body.into()));
                let bodies = Bodies { lift, combine, identity, finish, ..Bodies::default() };
                let (accumulator, output) = (u32::element_type(), self.accumulator.clone());
                Parts { accumulator, output, bodies, ..self.forwarding() }.build()
            }
            // Of an adaptor's changes, only those to `lift` shape the accumulator.
            [adapted] => {
                let mut parts = adapted.tallying().forwarding();
                parts.value = self.value.clone();
                parts.bodies.lift.clone_from(&self.bodies.lift);
                parts.bodies.lift_four.clone_from(&self.bodies.lift_four);
                parts.build()
            }
            members => {
                Self::tuple(members.iter().map(Self::tallying).collect(), self.accumulator.clone())
            }
        }
    }

    /// The operator on elements of another type, which `lift` takes. It may call the `functions`, and this one's own as `m0_lift`.
    pub fn lifting(&self, value: ElementType, lift: String, functions: &[&str]) -> Self {
        let mut parts = self.forwarding();
        (parts.bodies.lift, parts.bodies.lift_four) = (Some(lift.into()), None);
        functions.iter().for_each(|wgsl| parts.environment.functions(wgsl));
        Parts { value, bins: 0, uses_index: false, when_empty: WhenEmpty::Defined, ..parts }.build()
    }

    /// The operator for a lone `pair` of an earlier result and an accumulator, which goes on from that result. If the
    /// accumulator is the identity, the result stays as it is.
    pub fn resuming(&self, pair: ElementType) -> Result<Self> {
        if self.is_final || !self.takes_init() {
            return Err(self.invalid(
                "it cannot go on from other results, since it takes no `init` or has one",
            ));
        }
        let words = |name| {
            self.accumulator.scalars_of(name).into_iter().flat_map(|(path, scalar)| {
                match scalar.size() {
                    8 => vec![format!("{path}.lo"), format!("{path}.hi")],
                    _ => vec![path],
                }
            })
        };
        let equal =
            Vec::from_iter(words("acc._2").zip(words("none")).map(|(a, b)| format!("{a} == {b}")));
        let finish = format!(
            "let none = m0_identity(); if {} {{ return acc._1; }} return m0_finish(m0_combine(m0_seed(acc._1), acc._2));",
            equal.join(" && ")
        );
        let [lift, combine, identity] =
            ["Acc(1u, value._0, value._1)", "if a._0 != 0u { return a; } return b;", "Acc()"]
                .map(|body| Some(body.into()));
        let bodies =
            Bodies { lift, combine, identity, finish: Some(finish.into()), ..Bodies::default() };
        let accumulator = ElementType::tuple([
            u32::element_type(),
            self.output.widened(),
            self.accumulator.clone(),
        ]);
        let parts = self.lifting(pair, String::new(), &[]);
        Ok(Parts { accumulator, bodies, own_folds: &[], ..Parts::clone(&parts) }.build())
    }

    /// The operator on pairs of an element and a `u32`, which is added to `first_index` to give its index.
    pub fn indexed(&self, first_index: u64) -> Result<Self> {
        let pair = ElementType::tuple([self.value.widened(), u32::element_type()]);
        let lift = "m0_lift(value._0, wycl_u64_add(first_index, wycl_u64(value._1, 0u)))";
        self.lifting(pair, lift.into(), &[]).knowing("first_index", first_index)
    }

    /// The same operator, whose WGSL knows `value` as `name`.
    pub fn knowing(&self, name: &str, value: u64) -> Result<Self> {
        let mut parts = Parts::clone(self);
        parts.environment.fixed_constant(name, u64::element_type(), value.to_le_bytes().into())?;
        Ok(parts.build())
    }

    /// The operator for a call that drops the results of empty outputs, or can do with the identity's.
    pub fn never_empty(&self) -> Self {
        Parts { when_empty: WhenEmpty::Defined, ..Parts::clone(self) }.build()
    }

    /// The operator that folds elements from the last to the first, and still gives their fold in index order.
    pub fn reversed(&self) -> Self {
        let mut parts = self.forwarding();
        (parts.bodies.combine, parts.bodies.lift_four) = (Some("m0_combine(b, a)".into()), None);
        parts.build()
    }

    /// The operator on `keyed` elements, which are pairs of a key and this one's value. Its accumulator is a pair too: this
    /// one's since the last head, and the number of heads, which a kernel sets.
    #[cfg(not(target_family = "wasm"))]
    pub fn counting_heads(&self, keyed: ElementType) -> Self {
        let accumulator = ElementType::tuple([self.accumulator.clone(), u32::element_type()]);
        let [lift, combine, identity, finish] = [
            "Acc(m0_lift(value._1, index), 0u)",
            "var acc = b._0; if b._1 == 0u { acc = m0_combine(a._0, b._0); } return Acc(acc, a._1 + b._1);",
            "Acc(m0_identity(), 0u)",
            "m0_finish(acc._0)",
        ]
        .map(|body| Some(body.into()));
        let bodies = Bodies { lift, combine, identity, finish, ..Bodies::default() };
        Parts { value: keyed, accumulator, bodies, bins: 0, commutes: false, ..self.forwarding() }
            .build()
    }

    /// Whether any part of it folds into a single float, as a sum does.
    pub fn folds_a_float(&self) -> bool {
        let is_float = self.accumulator.scalar().is_some_and(|scalar| scalar.is_float());
        is_float || self.members.iter().any(Self::folds_a_float)
    }

    /// Whether [`Spec::tallying`] leaves nothing to fold.
    pub fn only_tallies(&self) -> bool {
        self.bins > 0 && self.members.iter().all(Self::only_tallies)
    }

    /// Gives an operator with no identity one: an accumulator that is marked absent.
    pub(super) fn with_optional_accumulator(&self) -> Self {
        let mut parts = self.forwarding();
        parts.accumulator = ElementType::tuple([bool::element_type().widened(), parts.accumulator]);
        parts.environment.functions(static_text!(wycl_shaders::operators::OPTIONAL));
        parts.bodies = Bodies {
            lift: Some("Acc(true, m0_lift(value, index))".into()),
            lift_four: Some("Acc(true, m0_lift_four(values, index, step))".into()),
            combine: Some("combine_present(a, b)".into()),
            identity: Some("Acc()".into()),
            finish: Some("m0_finish(acc._1)".into()),
            seed: parts.bodies.seed.map(|_| "Acc(true, m0_seed(init))".into()),
            ..Bodies::default()
        };
        parts.build()
    }
}
