use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use wycl_runtime::internal::check_limit;
use wycl_runtime::internal::{ElementType, Environment, Scope, Shader, mentions};
use wycl_runtime::{Element, Error, Result};

/// An operator's WGSL, types and constants, as the engine takes them.
#[derive(Clone, Hash)]
pub struct Spec(Arc<Parts>);

pub(crate) type Body = Cow<'static, str>;

/// The names that an operator's constants cannot have.
pub(super) const TAKEN_NAMES: [&str; 8] =
    ["value", "values", "index", "step", "a", "b", "acc", "init"];

/// Its hash covers what a shader depends on, and no constant's value.
#[derive(Clone)]
pub struct Parts {
    pub(crate) name: Body,
    pub value: ElementType,
    /// Widened, so that passes hand it on without rounding.
    pub(crate) accumulator: ElementType,
    pub output: ElementType,
    pub(crate) environment: Environment,
    pub(crate) bodies: Bodies,
    /// Operators whose functions the bodies call as `m0_lift`, `m1_combine` and so on.
    pub(crate) members: Vec<Spec>,
    pub(crate) commutes: bool,
    pub(crate) uses_index: bool,
    pub(crate) when_empty: WhenEmpty,
}

#[derive(Clone, Default, Hash)]
pub(crate) struct Bodies {
    pub(crate) lift: Option<Body>,
    pub(crate) lift_four: Option<Body>,
    pub(crate) combine: Option<Body>,
    pub(crate) identity: Option<Body>,
    pub(crate) finish: Option<Body>,
    pub(crate) seed: Option<Body>,
    pub(crate) bins: Option<Bins>,
}

#[derive(Clone, Hash)]
pub(crate) struct Bins {
    pub(crate) count: u32,
    pub(crate) tally: Body,
    pub(crate) collect: Body,
}

/// What an output with no elements gets, from the most lenient to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum WhenEmpty {
    /// The identity, or `init`.
    Defined,
    /// An error if the shape shows that it is empty, and otherwise the identity.
    Refused,
    /// An error wherever it might be empty.
    Undefined,
    /// Always an error: any output might be left empty.
    UndefinedAndSkipping,
}

impl Hash for Parts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.value, &self.accumulator, &self.output, self.commutes).hash(state);
        (&self.environment, &self.bodies, &self.members).hash(state);
    }
}

impl Deref for Spec {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} -> {}", self.name, self.value, self.output)
    }
}

impl Parts {
    /// Accumulators meet in workgroup memory, of which WebGPU promises 16 KiB.
    const MAX_ACCUMULATOR_BYTES: u64 = 1024;

    pub(crate) fn build(self) -> Spec {
        Spec(Arc::new(self))
    }

    pub(crate) fn invalid(&self, cause: &str) -> Error {
        Error::InvalidOperator { operator: self.name.to_string(), cause: cause.into() }
    }

    /// Refuses types too large to compile.
    pub(crate) fn check_size(&self) -> Result<()> {
        self.output.check_size()?;
        let bytes = self.accumulator.shader_stride().into();
        check_limit("bytes in an accumulator", bytes, Self::MAX_ACCUMULATOR_BYTES)
    }

    /// Refuses outputs of `count` elements each, or of unknown counts, if one would have no result.
    pub(crate) fn check_count(&self, count: Option<u64>) -> Result<()> {
        match (self.when_empty, count) {
            (WhenEmpty::UndefinedAndSkipping, _) | (WhenEmpty::Undefined, None) => {
                Err(self
                    .invalid("an output may have no elements, so it needs an identity or `init`"))
            }
            (WhenEmpty::Refused | WhenEmpty::Undefined, Some(0)) => {
                Err(Error::EmptyReduction { operator: self.name.to_string() })
            }
            _ => Ok(()),
        }
    }

    /// Declares the operator, and returns the prefix of its names. Only a shader that has bins
    /// can hold `tally` and `collect`.
    pub(crate) fn declare(&self, shader: &mut Shader, with_bins: bool) -> Result<String> {
        let mut scope = Scope::default();
        for (n, member) in self.members.iter().enumerate() {
            scope.import_scope(format!("m{n}_"), &member.declare(shader, with_bins)?);
        }
        shader.alias(&mut scope, "Value", &self.value);
        shader.alias(&mut scope, "Acc", &self.accumulator);
        shader.alias(&mut scope, "Output", &self.output);
        let prologue = self.environment.declare(shader, &mut scope, ("", ""))?;

        let Bodies { lift, lift_four, combine, identity, finish, seed, bins } = &self.bodies;
        let bins = bins.as_ref().filter(|_| with_bins);
        let functions = [
            ("lift", "(value: Value, index: wycl_u64) -> Acc", lift.as_ref()),
            (
                "lift_four",
                "(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc",
                lift_four.as_ref(),
            ),
            ("combine", "(a: Acc, b: Acc) -> Acc", combine.as_ref()),
            ("identity", "() -> Acc", identity.as_ref()),
            ("finish", "(acc: Acc) -> Output", finish.as_ref()),
            ("seed", "(init: Output) -> Acc", seed.as_ref()),
            ("tally", "(value: Value)", bins.map(|bins| &bins.tally)),
            ("collect", "() -> Acc", bins.map(|bins| &bins.collect)),
        ];
        for (name, signature, body) in functions {
            if let Some(body) = body {
                scope.push_function(name, &format!("fn {name}{signature}"), &prologue, body);
            }
        }
        if lift_four.is_none() {
            scope.push(wycl_shaders::operators::LIFT_FOUR);
        }
        shader.add(scope)
    }

    /// Appends the constants, in the order that [`Parts::declare`] declared them.
    pub(crate) fn append_constants(&self, constants: &mut Vec<u8>) {
        self.members.iter().for_each(|member| member.append_constants(constants));
        self.environment.append_constants(constants);
    }

    /// The constants that shape an accumulator, and so not `init` or `ddof`.
    pub(crate) fn shaping_constants(&self) -> Vec<u8> {
        let Bodies { lift, combine, identity, .. } = &self.bodies;
        let shapes =
            |name| [lift, combine, identity].into_iter().flatten().any(|body| mentions(body, name));
        let own = self.environment.portable_constants().filter(|(name, _)| shapes(name));
        let members = self.members.iter().flat_map(|member| member.shaping_constants());
        members.chain(own.flat_map(|(_, bytes)| bytes)).collect()
    }
}

impl Spec {
    /// An operator that hands everything to this one, for an adaptor to change.
    pub(crate) fn forwarding(&self) -> Parts {
        let bodies = Bodies {
            lift: Some("m0_lift(value, index)".into()),
            lift_four: Some("m0_lift_four(values, index, step)".into()),
            combine: Some("m0_combine(a, b)".into()),
            identity: Some("m0_identity()".into()),
            finish: Some("m0_finish(acc)".into()),
            seed: self.bodies.seed.as_ref().map(|_| "m0_seed(init)".into()),
            bins: self.bodies.bins.as_ref().map(|bins| Bins {
                count: bins.count,
                tally: "m0_tally(value);".into(),
                collect: "m0_collect()".into(),
            }),
        };
        Parts {
            name: self.name.clone(),
            value: self.value.clone(),
            accumulator: self.accumulator.clone(),
            output: self.output.clone(),
            environment: Environment::default(),
            bodies,
            members: vec![self.clone()],
            ..*self.0
        }
    }

    /// The operator for later passes, whose elements are this one's accumulators.
    pub(crate) fn merging(&self) -> Self {
        let parts = self.forwarding();
        let bodies =
            Bodies { lift: Some("value".into()), lift_four: None, bins: None, ..parts.bodies };
        let when_empty = WhenEmpty::Defined;
        Parts { value: self.accumulator.clone(), bodies, uses_index: false, when_empty, ..parts }
            .build()
    }

    /// The operator whose result is this one's accumulator.
    pub(crate) fn unfinished(&self) -> Self {
        let parts = self.forwarding();
        let bodies = Bodies { finish: Some("acc".into()), seed: None, ..parts.bodies };
        Parts { output: self.accumulator.clone(), bodies, when_empty: WhenEmpty::Defined, ..parts }
            .build()
    }

    /// The operator that copies a lone element.
    pub(crate) fn copying(&self) -> Self {
        let [lift, combine, finish] = ["value", "a", "acc"].map(|body| Some(body.into()));
        let bodies = Bodies { lift, combine, finish, ..Bodies::default() };
        let (value, accumulator) = (self.output.clone(), self.output.widened());
        let parts = Parts {
            value,
            accumulator,
            bodies,
            members: vec![],
            uses_index: false,
            ..self.forwarding()
        };
        parts.build().with_optional_accumulator()
    }

    /// Gives an operator with no identity one: an accumulator that is marked absent.
    pub(super) fn with_optional_accumulator(&self) -> Self {
        let mut parts = self.forwarding();
        parts.accumulator = ElementType::tuple([bool::element_type().widened(), parts.accumulator]);
        parts.environment.functions(wycl_shaders::operators::OPTIONAL);
        parts.bodies = Bodies {
            lift: Some("Acc(true, m0_lift(value, index))".into()),
            lift_four: Some("Acc(true, m0_lift_four(values, index, step))".into()),
            combine: Some("combine_present(a, b)".into()),
            identity: Some("Acc()".into()),
            finish: Some("m0_finish(acc._1)".into()),
            seed: parts.bodies.seed.map(|_| "Acc(true, m0_seed(init))".into()),
            bins: None,
        };
        parts.build()
    }
}
