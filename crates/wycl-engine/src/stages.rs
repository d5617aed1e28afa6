//! The WGSL of an expression, as a list of stages. Each takes the values of the latest stages before
//! it that nothing has taken yet, and the elements of the next views.

use std::hash::{Hash, Hasher};

use wycl_runtime::internal::{
    Arguments, ElementType, Environment, RawView, ScalarType, Shader, Storage, check_limit,
    has_loops,
};
use wycl_runtime::{Element, Result};

use crate::source::Fused;
use crate::space::index_strides;

const LABEL: &str = "expression";

/// A user's WGSL, which computes one element.
#[derive(Clone)]
pub(crate) struct Stage {
    pub(crate) body: String,
    /// What the body calls the values that it takes, and the elements of its own views.
    pub(crate) taken: Vec<&'static str>,
    pub(crate) inputs: Vec<String>,
    /// What it calls its coordinates.
    pub(crate) coordinates: Option<String>,
    pub(crate) environment: Environment,
    pub(crate) value: ElementType,
    /// Whether its body may give more than a narrow `value` holds.
    pub(crate) needs_rounding: bool,
    /// Its own shape, if it uses its index or its coordinates.
    pub(crate) shape: Option<Vec<u64>>,
}

impl Stage {
    pub(crate) fn has_loops(&self) -> bool {
        self.environment.function_texts().chain([&*self.body]).any(has_loops)
    }
}

#[derive(Clone)]
pub(crate) struct Stages {
    pub(crate) in_order: Vec<Stage>,
    /// A kernel keeps one index for a source. It is row-major in this shape, which has the source's
    /// rank and spans those of the stages.
    indexed_shape: Vec<u64>,
}

impl Stages {
    pub(crate) fn new(in_order: Vec<Stage>, rank: usize) -> Result<Self> {
        let mut indexed_shape = vec![1; rank];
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
            stage.coordinates.is_some() || count(shape) != count(&self.indexed_shape)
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
            text += &format!(
                "let wycl_at_{n} = wycl_position.lo / wycl_axes[{n}].x % wycl_axes[{n}].y; "
            );
            index = format!("({index}) * wycl_axes[{n}].y + wycl_at_{n}");
            all += &format!("wycl_at_{n}, ");
        }
        text += &format!("let index = wycl_u64({index}, 0u); ");
        if let Some(name) = &stage.coordinates {
            let word = ElementType::from(ScalarType::U32);
            let ty =
                shader.type_name(&if rank == 1 { word } else { ElementType::array(word, rank) });
            text += &format!("let {name} = {ty}({all}); ");
        }
        text
    }
}

impl Fused for Stages {
    fn stages(&self) -> &[Stage] {
        &self.in_order
    }

    fn hash(&self, mut state: &mut dyn Hasher) {
        self.in_order.len().hash(&mut state);
        for stage @ Stage { body, taken, inputs, coordinates, environment, value, .. } in
            &self.in_order
        {
            let rank = self.divided_shape(stage).map(<[u64]>::len);
            (body, taken, inputs, coordinates, environment, value, rank, stage.needs_rounding)
                .hash(&mut state);
        }
    }

    fn reads(&self, storage: &Storage) -> bool {
        self.in_order.iter().any(|stage| stage.environment.uses(storage))
    }

    fn position_strides(&self) -> Vec<i64> {
        let is_counted: Vec<_> = self.indexed_shape.iter().map(|&len| len != 1).collect();
        index_strides(&self.indexed_shape, &is_counted)
    }

    fn declare(&self, shader: &mut Shader, views: &[RawView], is_stored: bool) -> Result<()> {
        let (mut views, mut values) = (views.iter().map(|view| &view.element), Vec::new());
        let position = ElementType::from(ScalarType::U64);
        for (n, stage) in self.in_order.iter().enumerate() {
            let (mut scope, is_native) =
                (stage.environment.scope(), stage.environment.has_native_f64);
            let mut types = vec![&position];
            types.extend(values.drain(values.len() - stage.taken.len()..));
            types.extend(views.by_ref().take(stage.inputs.len()));
            values.push(&stage.value);

            let inputs = stage.inputs.iter().map(String::as_str);
            let names =
                ["wycl_position"].into_iter().chain(stage.taken.iter().copied()).chain(inputs);
            let mut parameters = String::new();
            for (name, element) in names.zip(&types) {
                parameters +=
                    &format!("{name}: {}, ", shader.type_name(&element.with_native_f64(is_native)));
                shader.expose(&mut scope, element);
            }
            shader.alias(&mut scope, "Value", &stage.value);
            if stage.taken == ["x"] {
                shader.hint("`value`", "a map calls its element `x`");
            }
            let mut prologue = self.locate(shader, stage);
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

    fn evaluation(&self, k: usize, inputs: &[String]) -> String {
        let (mut inputs, mut values) = (inputs.iter().cloned(), Vec::new());
        for (n, stage) in self.in_order.iter().enumerate() {
            let mut arguments = vec![format!("source_index(at, {k}u)")];
            arguments.extend(values.drain(values.len() - stage.taken.len()..));
            arguments.extend(inputs.by_ref().take(stage.inputs.len()));
            values.push(format!("wycl_private_stage_{n}({})", arguments.join(", ")));
        }
        values.concat()
    }

    fn bind(&self, arguments: &mut Arguments) -> Result<()> {
        for stage in &self.in_order {
            if let Some(shape) = self.divided_shape(stage) {
                // For each axis, its stride in the kernel's index and its length.
                let strides =
                    self.position_strides().split_off(self.indexed_shape.len() - shape.len());
                let axes = strides
                    .into_iter()
                    .zip(shape.iter().copied())
                    .chain(shape.is_empty().then_some((1, 1)));
                axes.for_each(|(stride, len)| {
                    arguments.push_words(&[stride.max(1) as u32, len.max(1) as u32])
                });
            }
            stage.environment.bind((LABEL, &stage.body), arguments)?;
        }
        Ok(())
    }
}
