use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};

use wycl_runtime::internal::{
    Arguments, Cache, ElementType, Environment, Runtime, ScalarType, Scope, Shader, Signature,
    check_limit, faults_in, mentions,
};
use wycl_runtime::{Error, Queue, Result};

use super::Fold;

/// An operator's WGSL, types and constants, as the engine takes them.
#[derive(Clone)]
pub struct Spec(Arc<(Parts, OnceLock<u64>)>);

pub(crate) type Body = Cow<'static, str>;

/// The names that an operator's constants cannot have.
pub(super) const TAKEN_NAMES: [&str; 8] =
    ["value", "values", "index", "step", "a", "b", "acc", "init"];

/// Its hash covers what a shader depends on, and no constant's value.
#[derive(Clone)]
pub struct Parts {
    pub name: Body,
    pub value: ElementType,
    /// Widened, so that passes hand it on without rounding.
    pub accumulator: ElementType,
    pub output: ElementType,
    pub(crate) environment: Environment,
    pub(crate) bodies: Bodies,
    /// Operators whose functions the bodies call as `m0_lift`, `m1_combine` and so on.
    pub(crate) members: Vec<Spec>,
    /// The bins of this operator, or of all of its members one after another.
    pub bins: u32,
    pub commutes: bool,
    pub uses_index: bool,
    /// Whether any of its WGSL has a loop.
    pub has_loops: bool,
    /// Whether a user wrote such a loop, so that its trips are unknown.
    pub(crate) has_open_loops: bool,
    pub(crate) when_empty: WhenEmpty,
    /// Whether it runs its one member on each item of an array.
    pub(crate) is_by_component: bool,
    /// Whether its result has an index or a count in 32 bits.
    pub counts_in_32_bits: bool,
    /// Whether no fold can go on from its result: an average hides how many elements it had, and `init` would count twice.
    pub(crate) is_final: bool,
    /// How atomics fold its accumulator, if it has no members and they can.
    pub(crate) own_folds: &'static [Fold],
}

#[derive(Clone, Default, Hash)]
pub(crate) struct Bodies {
    pub(crate) lift: Option<Body>,
    pub(crate) lift_four: Option<Body>,
    /// It counts only beside a `lift_four`, so an adaptor that drops that one drops both.
    pub(crate) lift_sixteen: Option<Body>,
    /// A faster way for a commutative operator to add one `value` to `acc`. Only kernels that ask for it use it.
    pub(crate) absorb: Option<Body>,
    pub(crate) combine: Option<Body>,
    pub(crate) identity: Option<Body>,
    pub(crate) finish: Option<Body>,
    pub(crate) seed: Option<Body>,
    pub(crate) tally: Option<Body>,
    pub(crate) collect: Option<Body>,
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
        (&self.value, &self.accumulator, &self.output, self.bins, self.commutes, self.uses_index)
            .hash(state);
        (&self.environment, &self.bodies, &self.members).hash(state);
    }
}

/// A number stands for all that a shader depends on, so that a repeated call hashes no WGSL.
impl Hash for Spec {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.1.get_or_init(|| number_of(self)).hash(state);
    }
}

/// Equal operators get the same number for as long as they are in use, and no others ever do.
fn number_of(parts: &Parts) -> u64 {
    static NUMBERS: LazyLock<Cache<u64>> = LazyLock::new(|| Cache::new(4096, |_| false));
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let next = || NEXT.fetch_add(1, Ordering::Relaxed);
    NUMBERS.get_or_make(parts, || Ok(next())).map_or_else(|_| next(), |number| *number)
}

#[cfg(not(target_family = "wasm"))]
impl Spec {
    /// About the instructions that it takes to lift an element, add it and finish the result.
    pub fn cost(&self) -> u32 {
        static COSTS: LazyLock<Cache<u32>> = LazyLock::new(|| Cache::new(4096, |_| false));
        let Bodies { lift, combine, finish, .. } = &self.bodies;
        let own =
            |body: &Body| wycl_runtime::internal::cost_of(body, self.environment.function_texts());
        let all = || {
            [lift, combine, finish]
                .into_iter()
                .flatten()
                .map(own)
                .chain(self.members.iter().map(Self::cost))
        };
        COSTS
            .get_or_make(self, || Ok(all().fold(0, u32::saturating_add)))
            .map_or(u32::MAX, |cost| *cost)
    }
}

impl Deref for Spec {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0.0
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
        Spec(Arc::new((self, OnceLock::new())))
    }

    pub fn invalid(&self, cause: &str) -> Error {
        Error::InvalidOperator { operator: self.name.to_string(), cause: cause.into() }
    }

    /// Refuses types too large to compile.
    pub fn check_size(&self) -> Result<()> {
        self.output.check_size()?;
        let bytes = self.accumulator.shader_stride().into();
        check_limit("bytes in an accumulator", bytes, Self::MAX_ACCUMULATOR_BYTES)
    }

    /// Refuses outputs of `count` elements each, or of unknown counts, if one would have no result.
    pub fn check_count(&self, count: Option<u64>) -> Result<()> {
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

    /// Refuses outputs of `count` elements, if their indices or their count would not fit the result.
    pub fn check_indices(&self, count: u64) -> Result<()> {
        let limit = if self.counts_in_32_bits { u32::MAX.into() } else { u64::MAX };
        check_limit("elements for an index or a count of 32 bits", count, limit)
    }

    /// The iterations that a planner must leave for each element, whatever it expects of the accumulator.
    pub fn least_trips(&self, queue: &Queue) -> u64 {
        if self.has_open_loops && queue.cuts_loops() { 512 } else { 0 }
    }

    /// Whether any of its steps can panic.
    pub fn may_fault(&self) -> bool {
        let Bodies { lift, combine, identity, finish, seed, .. } = &self.bodies;
        [lift, combine, identity, finish, seed]
            .into_iter()
            .flatten()
            .any(|body| faults_in(body) != 0)
            || self.environment.texts().iter().any(|text| text.faults() != 0)
            || self.members.iter().any(|member| member.may_fault())
    }

    /// Whether it has an `absorb`.
    pub fn absorbs(&self) -> bool {
        self.bodies.absorb.is_some()
    }

    /// Whether it has a `lift_sixteen`.
    pub fn lifts_sixteen(&self) -> bool {
        self.bodies.lift_four.is_some()
            && self.bodies.lift_sixteen.is_some()
            && !self.environment.has_native_f64
    }

    /// Whether it has a `seed`.
    pub fn takes_init(&self) -> bool {
        self.bodies.seed.is_some()
    }

    /// Declares the operator for `scope` to call as `op_lift`, `op_combine` and so on. Only a
    /// shader that has bins can hold `tally` and `collect`.
    pub fn declare(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        has_bins: bool,
    ) -> Result<()> {
        scope.import_scope("op_", &self.add(shader, has_bins.then_some(0))?);
        Ok(())
    }

    /// Returns the prefix of the operator's names.
    fn add(&self, shader: &mut Shader, first_bin: Option<u32>) -> Result<String> {
        let (mut scope, mut next_bin) = (self.environment.scope(), first_bin);
        for (n, member) in self.members.iter().enumerate() {
            scope.import_scope(format!("m{n}_"), &member.add(shader, next_bin)?);
            next_bin = next_bin.map(|bin| bin + member.bins);
        }
        if let Some(first @ 1..) = first_bin.filter(|_| self.bodies.tally.is_some()) {
            let mut own = Scope::default();
            own.push(format!(
                "fn add(bin: u32, amount: i32) {{ wycl_bin_add({first}u + bin, amount); }} \
                 fn total(bin: u32) -> i32 {{ return wycl_bin_total({first}u + bin); }}"
            ));
            scope.import_scope("wycl_bin_", &shader.add(own)?);
        }
        shader.alias(&mut scope, "Value", &self.value);
        shader.alias(&mut scope, "Acc", &self.accumulator);
        shader.alias(&mut scope, "Output", &self.output);
        let prologue = self.environment.declare_without_accessors(shader, &mut scope);

        let Bodies {
            lift,
            lift_four,
            lift_sixteen,
            absorb,
            combine,
            identity,
            finish,
            seed,
            tally,
            collect,
        } = &self.bodies;
        let functions = [
            ("lift", "(value: Value, index: wycl_u64) -> Acc", lift.as_ref()),
            (
                "lift_four",
                "(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc",
                lift_four.as_ref(),
            ),
            (
                "lift_sixteen",
                "(values: array<Value, 16>, index: wycl_u64, step: u32, leap: u32) -> Acc",
                lift_sixteen.as_ref().filter(|_| self.lifts_sixteen()),
            ),
            ("absorb", "(acc: Acc, value: Value) -> Acc", absorb.as_ref()),
            ("combine", "(a: Acc, b: Acc) -> Acc", combine.as_ref()),
            ("identity", "() -> Acc", identity.as_ref()),
            ("finish", "(acc: Acc) -> Output", finish.as_ref()),
            ("seed", "(init: Output) -> Acc", seed.as_ref()),
            ("tally", "(value: Value)", first_bin.and(tally.as_ref())),
            ("collect", "() -> Acc", first_bin.and(collect.as_ref())),
        ];
        for (name, signature, body) in functions {
            if let Some(body) = body {
                scope.push_function(name, &format!("fn {name}{signature}"), &prologue, body);
            }
        }
        if lift_four.is_none() {
            scope.push(wycl_shaders::operators::LIFT_FOUR);
        }
        let prefix = shader.add(scope)?;
        if self.environment.has_native_f64 {
            self.adapted(shader, &prefix, first_bin.is_some())
        } else {
            Ok(prefix)
        }
    }

    /// Declares functions with `wycl_f64` around those under `inner`, which have WGSL's own `f64`.
    fn adapted(&self, shader: &mut Shader, inner: &str, has_bins: bool) -> Result<String> {
        let Self { value, accumulator: acc, output, bodies, .. } = self;
        let (index, step) = (&ScalarType::U64.into(), &ScalarType::U32.into());
        let tallies = has_bins && bodies.tally.is_some();
        // An element type has no array of four scalars that is not a vector, so they go one by one.
        let (mut native, mut scope) = (self.environment.scope(), Scope::default());
        native.import_scope("inner_", inner);
        native.push(
            "fn four(a: inner_Value, b: inner_Value, c: inner_Value, d: inner_Value, index: wycl_u64, step: u32) \
             -> inner_Acc { return inner_lift_four(array(a, b, c, d), index, step); }",
        );
        let four = shader.add(native)? + "four";
        let signature: Signature<'_> = (&[value, value, value, value, index, step], Some(acc));
        shader.adapt_f64(&format!("{four}_adapted"), &four, signature, false);
        scope.push(format!(
            "fn lift_four(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc \
             {{ return {four}_adapted(values[0], values[1], values[2], values[3], index, step); }}"
        ));
        for (name, element) in [("Value", value), ("Acc", acc), ("Output", output)] {
            shader.alias(&mut scope, name, element);
        }
        let prefix = shader.add(scope)?;
        let functions: [(_, Signature<'_>, _); 8] = [
            ("absorb", (&[acc, value], Some(acc)), bodies.absorb.is_some()),
            ("lift", (&[value, index], Some(acc)), true),
            ("combine", (&[acc, acc], Some(acc)), true),
            ("identity", (&[], Some(acc)), bodies.identity.is_some()),
            ("finish", (&[acc], Some(output)), true),
            ("seed", (&[output], Some(acc)), bodies.seed.is_some()),
            ("tally", (&[value], None), tallies),
            ("collect", (&[], Some(acc)), tallies),
        ];
        for (name, signature, _) in functions.into_iter().filter(|(.., exists)| *exists) {
            shader.adapt_f64(&[&prefix, name].concat(), &[inner, name].concat(), signature, false);
        }
        Ok(prefix)
    }

    /// Appends the constants, in the order that [`Parts::declare`] declared them.
    pub fn append_constants(&self, arguments: &mut Arguments) {
        self.members.iter().for_each(|member| member.append_constants(arguments));
        self.environment.append_constants(arguments);
    }

    /// The constants that shape an accumulator, and so not `init` or `ddof`.
    pub fn shaping_constants(&self) -> Vec<u8> {
        let Bodies { lift, combine, identity, .. } = &self.bodies;
        let shapes =
            |name| [lift, combine, identity].into_iter().flatten().any(|body| mentions(body, name));
        let own = self.environment.portable_constants().filter(|(name, _)| shapes(name));
        let members = self.members.iter().flat_map(|member| member.shaping_constants());
        members.chain(own.flat_map(|(_, bytes)| bytes)).collect()
    }
}
