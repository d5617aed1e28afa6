//! The WGSL of a fused source, as a list of stages. Each takes the elements of some views, and the values of the
//! latest stages before it that nothing has taken yet.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use wycl_runtime::internal::{
    Arguments, ElementType, Environment, Origin, PerAxis, RawView, ScalarType, Shader, Text,
    check_limit, element_count,
};
use wycl_runtime::{Element, Error, Queue, Result};

use crate::graph::common_shape;
use crate::source::RawSource;
use crate::space::MAX_INPUTS;

const LABEL: &str = "expression";

/// The WGSL of a map, which computes one element.
#[derive(Clone)]
pub(crate) struct Code {
    pub(crate) body: Text,
    /// What the body calls the elements of its inputs, and its coordinates.
    pub(crate) names: Vec<Cow<'static, str>>,
    pub(crate) coordinates: Option<String>,
    pub(crate) environment: Environment,
    pub(crate) value: ElementType,
    /// Whether its body may give more than a narrow `value` holds.
    pub(crate) needs_rounding: bool,
    /// Whether its first input is a mask, which excuses the faults of the other where it is false.
    pub(crate) is_guard: bool,
    /// Whether it is part of a verb, so that users' methods must not change it.
    pub(crate) is_closed: bool,
    pub(crate) origin: Option<Origin>,
}

#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) code: Arc<Code>,
    /// One for each of the code's names. With none, it is the value of an earlier stage.
    pub(crate) arguments: Vec<Option<Load>>,
    /// Its own shape, if it uses its index or its coordinates.
    pub(crate) shape: Option<PerAxis<u64>>,
}

/// The element of a view, or the member of that which a `path` such as `._1` leads to.
#[derive(Clone, Hash)]
pub(crate) struct Load {
    pub(crate) view: usize,
    pub(crate) path: String,
    element: ElementType,
}

pub(crate) struct Stages {
    pub(crate) in_order: Vec<Stage>,
    /// A kernel keeps one index for a source. It is row-major in this shape, which has the source's
    /// rank and spans those of the stages.
    indexed_shape: PerAxis<u64>,
}

impl Code {
    pub(crate) fn new(body: impl Into<Text>, value: ElementType, origin: Option<Origin>) -> Self {
        Self::of_text(body.into(), value, origin)
    }

    /// For a body of wycl's own, whose values fit their type and whose names need no check.
    pub(crate) fn own(body: Text, value: ElementType, origin: Option<Origin>) -> Self {
        let mut code = Self::of_text(body, value, origin);
        (code.needs_rounding, code.is_closed, code.environment.has_own_names) = (false, true, true);
        code
    }

    fn of_text(body: Text, value: ElementType, origin: Option<Origin>) -> Self {
        let environment = Environment::new(&["index", "Value"]);
        let (names, coordinates, is_guard, is_closed) = Default::default();
        Self {
            body,
            names,
            coordinates,
            environment,
            value,
            needs_rounding: true,
            is_guard,
            is_closed,
            origin,
        }
    }

    /// Gives the body one more input.
    pub(crate) fn take(&mut self, name: Cow<'static, str>) -> Result<()> {
        self.environment.claim(self.names.push_mut(name), &[])
    }

    /// The body that gives each element of `shape` its index as a `scalar`, if that can hold them all.
    pub(crate) fn iota(shape: &[u64], scalar: ScalarType) -> Result<&'static str> {
        let bits = match scalar {
            ScalarType::Bool => 1,
            _ if scalar.is_float() => f64::MANTISSA_DIGITS,
            _ => (8 * scalar.size() - u32::from(scalar.is_signed_integer())).min(63),
        };
        check_limit("elements of an iota of this type", element_count(shape)?, 1 << bits)?;
        Ok(match scalar.widened() {
            ScalarType::Bool => "index.lo != 0u",
            ScalarType::U32 => "index.lo",
            ScalarType::I32 => "i32(index.lo)",
            ScalarType::U64 => "index",
            ScalarType::I64 => "wycl_i64_from_u64(index)",
            ScalarType::F64 => wycl_shaders::operators::INDEX_AS_F64,
            _ => "wycl_u64_to_f32(index)",
        })
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.environment.function_texts().chain([&*self.body])
    }

    pub(crate) fn has_caused(&self, error: &Error) -> bool {
        let Error::Shader { location: Some(at), .. } = error else { return false };
        self.texts().flat_map(str::lines).any(|line| line == at.source_line)
    }

    /// A bit for each kind of fault that it may find.
    pub(crate) fn faults(&self) -> u32 {
        self.environment
            .texts()
            .iter()
            .fold(self.body.faults(), |kinds, text| kinds | text.faults())
    }

    pub(crate) fn has_loops(&self) -> bool {
        self.body.has_loops() || self.environment.texts().iter().any(Text::has_loops)
    }

    /// Whether it loops over a table, which costs more than storing its result does.
    pub(crate) fn searches(&self) -> bool {
        self.environment.bindings() > 0 && self.has_loops()
    }
}

impl RawSource {
    /// What `code` computes under `shape` from `inputs`, which have one length at most. A view that they read alike is
    /// loaded once, but the views may still be more than a kernel takes.
    pub(crate) fn fuse(
        queue: &Queue,
        code: Arc<Code>,
        shape: Vec<u64>,
        inputs: &[&Self],
    ) -> Result<Self> {
        let earlier: usize = inputs.iter().map(|input| input.stages().len()).sum();
        let (mut views, mut stages) = (Vec::<RawView>::new(), Vec::with_capacity(earlier + 1));
        let mut arguments = Vec::with_capacity(inputs.len());
        for input in inputs {
            let mut numbers = PerAxis::<u64>::new();
            for view in &input.views {
                let view = view.with(view.layout.broadcast(&shape)?);
                let known = views.iter().position(|known| are_alike(known, &view));
                numbers.push(known.unwrap_or(views.len()) as u64);
                if known.is_none() {
                    views.push(view);
                }
            }
            for stage in input.stages() {
                let loads = stages.push_mut(stage.clone()).arguments.iter_mut().flatten();
                loads.for_each(|load| load.view = numbers[load.view] as usize);
            }
            let load = || Load {
                view: numbers[0] as usize,
                path: String::new(),
                element: input.element(),
            };
            arguments.push((!input.is_fused()).then(load));
        }
        let is_placed = code.coordinates.is_some() || code.body.mentions_index();
        stages.push(Stage { code, arguments, shape: is_placed.then(|| shape[..].into()) });
        let length = inputs.iter().find_map(|input| {
            input.length.as_ref().map(|own| own.along(own.axis + shape.len() - input.shape.len()))
        });
        let fused = Some(Arc::new(Stages::new(stages, shape.len())?));
        Ok(Self {
            queue: queue.clone(),
            shape: shape.into(),
            views,
            length,
            in_place: Default::default(),
            fused,
        })
    }

    /// The same elements, repeated to `shape` by NumPy's rules.
    pub fn broadcast(self, shape: &[u64]) -> Result<Self> {
        if *self.shape == *shape {
            return Ok(self);
        }
        let mut code = Code::own("x".into(), self.element(), None);
        code.take("x".into())?;
        Self::fuse(&self.queue, code.into(), shape.to_vec(), &[&self])
    }

    /// The numbers 0, 1, 2… in row-major order.
    pub fn iota(queue: &Queue, shape: &[u64], scalar: ScalarType) -> Result<Self> {
        let code = Code::new(Code::iota(shape, scalar)?, scalar.into(), None);
        Self::fuse(queue, code.into(), shape.to_vec(), &[])
    }
}

pub(crate) fn are_alike(a: &RawView, b: &RawView) -> bool {
    a.storage.aliases(&b.storage) && (&a.layout, &a.element) == (&b.layout, &b.element)
}

/// The elements of the type `value` that a `body` of wycl's own computes from the named `sources`, of which there is
/// at least one. Between them they must have no more views than a kernel takes.
pub fn computed(
    body: &str,
    value: ElementType,
    sources: &[(&'static str, &RawSource)],
) -> Result<RawSource> {
    computed_with(body, value, sources, |_| Ok(()))
}

/// The same, where `complete` adds what else the body uses.
pub fn computed_with(
    body: &str,
    value: ElementType,
    sources: &[(&'static str, &RawSource)],
    complete: impl FnOnce(&mut Environment) -> Result<()>,
) -> Result<RawSource> {
    let (mut code, mut shape) = (Code::own(body.into(), value, None), vec![]);
    for (name, source) in sources {
        shape = common_shape(&shape, &source.shape).expect("the driver has checked the shapes");
        code.take((*name).into())?;
    }
    complete(&mut code.environment)?;
    let inputs = Vec::from_iter(sources.iter().map(|(_, source)| *source));
    let fused = RawSource::fuse(&inputs[0].queue, code.into(), shape, &inputs)?;
    check_limit("views in one kernel", fused.views.len() as u64, MAX_INPUTS as u64).map(|()| fused)
}

/// A source of `words` as integers of 32 or 64 bits.
pub fn as_integers(words: &RawSource, integer: &ElementType) -> Result<RawSource> {
    let body = if integer.size == 8 { "Value(x, 0)" } else { "Value(x)" };
    computed(body, integer.clone(), &[("x", words)])
}

impl Stages {
    pub(crate) fn new(in_order: Vec<Stage>, rank: usize) -> Result<Self> {
        let mut indexed_shape = PerAxis::from_elem(1, rank);
        for shape in in_order.iter().flat_map(|stage| &stage.shape) {
            let pairs = indexed_shape.iter_mut().rev().zip(shape.iter().rev());
            pairs.filter(|(_, own)| **own != 1).for_each(|(len, own)| *len = *own);
        }
        let stages = Self { in_order, indexed_shape };
        if stages.in_order.iter().any(|stage| stages.divided_shape(stage).is_some()) {
            let what =
                "elements of an expression with coordinates, or with indices of several shapes";
            check_limit(what, stages.indexed_shape.iter().product(), u32::MAX.into())?;
        }
        Ok(stages)
    }

    /// The shape of `stage`, if it must find its place there by dividing the kernel's index.
    fn divided_shape<'a>(&self, stage: &'a Stage) -> Option<&'a [u64]> {
        let count = |shape: &[u64]| shape.iter().product::<u64>();
        let divides = |shape: &&[u64]| {
            stage.code.coordinates.is_some() || count(shape) != count(&self.indexed_shape)
        };
        stage.shape.as_deref().filter(divides)
    }

    /// The statements that give `stage` its index and its coordinates.
    fn locate(&self, shader: &mut Shader, stage: &Stage) -> String {
        let rank = match self.divided_shape(stage) {
            None => return "let index = wycl_position; ".into(),
            Some(shape) => shape.len().max(1) as u32,
        };
        let axes = shader.constant(&ElementType::array(<[u32; 2]>::element_type(), rank));
        let (mut text, mut index, mut all) =
            (format!("let wycl_axes = {axes}(); "), String::from("0u"), String::new());
        for n in 0..rank {
            // The last axis has the stride 1.
            let divided = if n + 1 < rank { format!(" / wycl_axes[{n}].x") } else { String::new() };
            text += &format!("let wycl_at_{n} = wycl_position.lo{divided} % wycl_axes[{n}].y; ");
            index = format!("({index}) * wycl_axes[{n}].y + wycl_at_{n}");
            all += &format!("wycl_at_{n}, ");
        }
        text += &format!("let index = wycl_u64({index}, 0u); ");
        if let Some(name) = &stage.code.coordinates {
            let word = ElementType::from(ScalarType::U32);
            let ty =
                shader.type_name(&if rank == 1 { word } else { ElementType::array(word, rank) });
            text += &format!("let {name} = {ty}({all}); ");
        }
        text
    }

    /// For each axis of the source, the stride of the index that it sees.
    pub(crate) fn position_strides(&self) -> PerAxis<i64> {
        let (mut strides, mut next) = (PerAxis::from_elem(0, self.indexed_shape.len()), 1i64);
        for (stride, &len) in strides.iter_mut().zip(&self.indexed_shape).rev() {
            (*stride, next) = (if len == 1 { 0 } else { next }, next.saturating_mul(len as i64));
        }
        strides
    }

    /// The last stage's value is left unrounded if it `is_stored`, which rounds it.
    pub(crate) fn declare(&self, shader: &mut Shader, is_stored: bool) -> Result<()> {
        let (position, mut values) = (ElementType::from(ScalarType::U64), Vec::new());
        for (n, own) in self.in_order.iter().enumerate() {
            let stage = &*own.code;
            let (mut scope, is_native) =
                (stage.environment.scope(), stage.environment.has_native_f64);
            let mut types = vec![&position];
            types.extend(own.given(&mut values, |load| &load.element));
            values.push(&stage.value);

            let names = ["wycl_position"].into_iter().chain(stage.names.iter().map(|name| &**name));
            let mut parameters = String::new();
            for (name, element) in names.zip(&types) {
                parameters +=
                    &format!("{name}: {}, ", shader.type_name(&element.with_native_f64(is_native)));
                shader.expose(&mut scope, element);
            }
            shader.alias(&mut scope, "Value", &stage.value);
            if stage.names.first().is_some_and(|name| name == "x") {
                shader.hint("`value`", "a map calls its element `x`");
            }
            if stage.is_guard || stage.faults() != 0 {
                shader.defer_faults(&mut scope, stage.faults());
            }
            let mut prologue = self.locate(shader, own);
            prologue += &stage.environment.declare(shader, &mut scope, (LABEL, &stage.body))?;
            let mut name = format!("wycl_private_stage_{n}");
            if stage.needs_rounding && !(is_stored && n + 1 == self.in_order.len()) {
                name = shader.round_result(name, (&types, Some(&stage.value)));
            }
            if is_native {
                let outer = std::mem::replace(&mut name, format!("wycl_private_native_stage_{n}"));
                shader.adapt_f64(&outer, &name, (&types, Some(&stage.value)), false);
            }
            scope.push_function(
                LABEL,
                &format!("fn {name}({parameters}) -> Value"),
                &prologue,
                &stage.body,
            );
            shader.add(scope)?;
        }
        Ok(())
    }

    /// An expression for element `k` of the run at `at`, given those for the `elements` of the views.
    pub(crate) fn evaluation(&self, k: usize, elements: &[String]) -> String {
        self.values_after(self.in_order.len(), k, elements).concat()
    }

    /// The same for each argument of the last stage.
    pub(crate) fn arguments_of_last(&self, k: usize, elements: &[String]) -> Vec<String> {
        let last = self.in_order.len() - 1;
        self.in_order[last]
            .given(&mut self.values_after(last, k, elements), |load| load.of(elements))
    }

    /// The values that nothing has taken yet after so many stages.
    fn values_after(&self, count: usize, k: usize, elements: &[String]) -> Vec<String> {
        let mut values = Vec::new();
        for (n, stage) in self.in_order[..count].iter().enumerate() {
            let mut arguments = vec![format!("source_index(at, {k}u)")];
            arguments.extend(stage.given(&mut values, |load| load.of(elements)));
            if stage.code.is_guard {
                arguments[1] = format!("wycl_private_excuse_unless({})", arguments[1]);
            }
            values.push(format!("wycl_private_stage_{n}({})", arguments.join(", ")));
        }
        values
    }

    /// Adds the bindings and constants that it declared.
    pub(crate) fn bind(&self, arguments: &mut Arguments) -> Result<()> {
        for stage in &self.in_order {
            if let Some(shape) = self.divided_shape(stage) {
                // For each axis, its stride in the kernel's index and its length.
                let strides = self.position_strides();
                let axes = strides[strides.len() - shape.len()..]
                    .iter()
                    .copied()
                    .zip(shape.iter().copied())
                    .chain(shape.is_empty().then_some((1, 1)));
                axes.for_each(|(stride, len)| {
                    arguments.push_words(&[stride.max(1) as u32, len.max(1) as u32])
                });
            }
            stage.code.environment.bind((LABEL, &stage.code.body), arguments)?;
        }
        Ok(())
    }
}

impl Load {
    fn of(&self, elements: &[String]) -> String {
        elements[self.view].clone() + &self.path
    }
}

impl Stage {
    /// Its arguments: the latest `values`, which it takes away, and what `of_load` makes of its loads.
    fn given<'a, T>(&'a self, values: &mut Vec<T>, of_load: impl Fn(&'a Load) -> T) -> Vec<T> {
        let taken = self.arguments.iter().filter(|load| load.is_none()).count();
        let mut taken = values.drain(values.len() - taken..);
        let loads = self.arguments.iter().map(|load| load.as_ref().map(&of_load));
        loads.filter_map(|load| load.or_else(|| taken.next())).collect()
    }
}

/// Covers what a shader depends on.
impl Hash for Stages {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.in_order.len().hash(state);
        for stage in &self.in_order {
            let Code { body, names, coordinates, environment, value, needs_rounding, .. } =
                &*stage.code;
            let rank = self.divided_shape(stage).map(<[u64]>::len);
            (body, names, coordinates, environment, value, needs_rounding, &stage.arguments, rank)
                .hash(state);
        }
    }
}
