//! The WGSL of an expression: its own body, after those of the expressions that it maps.

use std::hash::{Hash, Hasher};

use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, ElementType, Environment, RawView, Scope, Shader, Storage,
};

use crate::source::Fused;
use crate::space::index_strides;

/// What a mapped source's element is called.
pub(crate) const MAPPED: &str = "x";
const LABEL: &str = "expression";

/// A user's WGSL, which computes one element.
#[derive(Clone, Hash)]
pub(crate) struct Stage {
    pub(crate) body: String,
    /// What the body calls the elements of its own views, which follow those of earlier stages.
    pub(crate) names: Vec<String>,
    pub(crate) environment: Environment,
    pub(crate) value: ElementType,
}

#[derive(Clone, Default)]
pub(crate) struct Stages {
    /// Each but the first takes the value of the one before it.
    pub(crate) in_order: Vec<Stage>,
    /// The shape whose row-major index they see, if any of them uses that.
    pub(crate) indexed_shape: Option<Vec<u64>>,
}

impl Fused for Stages {
    fn hash(&self, mut state: &mut dyn Hasher) {
        self.in_order.hash(&mut state);
    }

    fn reads(&self, storage: &Storage) -> bool {
        self.in_order.iter().any(|stage| stage.environment.uses(storage))
    }

    fn position_strides(&self, shape: &[u64]) -> Vec<i64> {
        let indexed = self.indexed_shape.as_deref().unwrap_or_default();
        let padded = [&vec![1; shape.len() - indexed.len()], indexed].concat();
        index_strides(&padded, &padded.iter().map(|&len| len != 1).collect::<Vec<_>>())
    }

    fn declare(&self, shader: &mut Shader, views: &[RawView]) -> Result<()> {
        let (mut views, mut earlier) = (views.iter(), None);
        for (n, stage) in self.in_order.iter().enumerate() {
            let mut scope = Scope::default();
            let mut parameters = String::from("index: wycl_u64");
            let own =
                stage.names.iter().zip(&mut views).map(|(name, view)| (&**name, &view.element));
            for (name, element) in earlier.replace((MAPPED, &stage.value)).into_iter().chain(own) {
                parameters += &format!(", {name}: {}", shader.type_name(element));
                shader.expose(&mut scope, element);
            }
            shader.alias(&mut scope, "Value", &stage.value);
            let prologue = stage.environment.declare(shader, &mut scope, (LABEL, &stage.body))?;
            let header = format!("fn wycl_private_stage_{n}({parameters}) -> Value");
            scope.push_function(LABEL, &header, &prologue, &stage.body);
            shader.add(scope)?;
        }
        Ok(())
    }

    fn evaluation(&self, k: usize, inputs: &[String]) -> String {
        let (mut inputs, mut value) = (inputs.iter().cloned(), None);
        for (n, stage) in self.in_order.iter().enumerate() {
            let mut arguments = vec![format!("source_index(at, {k}u)")];
            arguments.extend(value.into_iter().chain(inputs.by_ref().take(stage.names.len())));
            value = Some(format!("wycl_private_stage_{n}({})", arguments.join(", ")));
        }
        value.unwrap_or_default()
    }

    fn bind(&self, arguments: &mut Arguments) -> Result<()> {
        let mut stages = self.in_order.iter();
        stages.try_for_each(|stage| stage.environment.bind((LABEL, &stage.body), arguments))
    }
}
