use std::hash::{Hash, Hasher};
use std::sync::Arc;

use wycl_runtime::internal::{
    Binding, ElementType, Environment, Kind, RawView, Scope, Shader, Storage, Words,
};
use wycl_runtime::{Queue, Result};

use crate::operator::Spec;
use crate::planner::{Load, MAX_INPUTS, Space};

/// What yields the elements: one view, or an expression over several.
#[derive(Clone)]
pub struct Source {
    pub(crate) queue: Queue,
    pub(crate) shape: Vec<u64>,
    /// Each has the source's shape.
    pub(crate) views: Vec<RawView>,
    pub(crate) fused: Option<Arc<Fused>>,
}

#[derive(Clone, Hash)]
pub(crate) struct Fused {
    pub(crate) body: String,
    /// What the body calls each view's element.
    pub(crate) names: Vec<String>,
    pub(crate) environment: Environment,
    pub(crate) uses_index: bool,
}

const LABEL: &str = "expression";

impl From<RawView> for Source {
    fn from(view: RawView) -> Self {
        Self {
            queue: view.queue.clone(),
            shape: view.layout.shape.clone(),
            views: vec![view],
            fused: None,
        }
    }
}

/// Covers what a shader depends on.
impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.views.len(), &self.fused).hash(state);
        self.views.iter().for_each(|view| view.element.hash(state));
    }
}

impl Source {
    pub(crate) fn reads(&self, storage: &Storage) -> bool {
        self.views.iter().any(|view| view.storage.aliases(storage))
            || self.fused.as_ref().is_some_and(|fused| fused.environment.uses(storage))
    }

    pub(crate) fn uses_index(&self) -> bool {
        self.fused.as_ref().is_some_and(|fused| fused.uses_index)
    }

    /// What the planner needs to know of this source under `operator`.
    pub(crate) fn load(&self, operator: &Spec) -> Load {
        let is_packed = matches!(&self.views[..], [RawView { element, layout, storage, .. }] if {
            let misalignment = layout.strides.iter().fold(layout.offset, |all, stride| all | *stride as u64);
            self.fused.is_none()
                && matches!(element.kind, Kind::Scalar(_))
                && misalignment.is_multiple_of(element.size.into())
                && storage.capacity().is_multiple_of(16)
        });
        Load {
            input_bytes: std::array::from_fn(|n| {
                self.views.get(n).map_or(0, |view| view.element.size)
            }),
            value_bytes: operator.value.size,
            output_bytes: operator.output.size,
            accumulator_bytes: operator.accumulator.size,
            slot_bytes: operator.accumulator.shader_stride(),
            commutes: operator.commutes,
            is_packed,
            bins: operator.bodies.bins.as_ref().map(|bins| bins.count),
        }
    }

    /// Declares `load(at: Cursor)` in `kernel`, and for a `packed` source `vectors` and `decode`.
    pub(crate) fn declare(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        value: &ElementType,
        packed: bool,
    ) -> Result<()> {
        let words = if packed { Words::Vectors } else { Words::Plain };
        let mut loads = Vec::new();
        for (n, view) in self.views.iter().enumerate() {
            let buffer = shader.bind(words.item(), false);
            loads.push(format!("{}(at.inputs[{n}])", shader.loader(&buffer, words, &view.element)));
            if packed {
                kernel.import("vectors", buffer);
                kernel.import("decode", shader.scalar_decoder(&view.element));
                kernel.constant("SCALAR_BYTES", view.element.size);
            }
        }

        let mut load = loads.join(", ");
        if let Some(fused) = &self.fused {
            let mut scope = Scope::default();
            let mut parameters = String::from("index: wycl_u64");
            for (name, view) in fused.names.iter().zip(&self.views) {
                parameters += &format!(", {name}: {}", shader.type_name(&view.element));
                shader.expose(&mut scope, &view.element);
            }
            shader.alias(&mut scope, "Value", value);
            let prologue = fused.environment.declare(shader, &mut scope, (LABEL, &fused.body))?;
            let header = format!("fn wycl_private_evaluate({parameters}) -> Value");
            scope.push_function(LABEL, &header, &prologue, &fused.body);
            shader.add(scope)?;
            load = format!("wycl_private_evaluate(source_index(at), {load})");
        }
        kernel.push(format!("fn load(at: Cursor) -> op_Value {{ return {load}; }}"));
        Ok(())
    }

    /// The bindings and constants that [`Source::declare`] declared, for the elements of `space`.
    /// The first bindings are the views'.
    pub(crate) fn bind(&self, space: &Space) -> Result<(Vec<Binding>, Vec<u8>)> {
        let window = |(n, view): (usize, &RawView)| {
            let (lowest, highest) = space.bounds(n);
            Binding::covering(&view.storage, lowest..highest + u64::from(view.element.size))
        };
        let mut bindings: Vec<_> =
            self.views.iter().take(MAX_INPUTS).enumerate().map(window).collect();
        let mut constants = Vec::new();
        if let Some(fused) = &self.fused {
            fused.environment.bind((LABEL, &fused.body), &mut bindings, &mut constants)?;
        }
        Ok((bindings, constants))
    }
}
