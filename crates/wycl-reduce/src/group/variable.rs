use std::hash::{Hash, Hasher};

use wycl_runtime::Result;
use wycl_runtime::internal::check_limit;
use wycl_runtime::internal::{
    Binding, Extension, Hooks, Job, RawBuffer, RawView, Scope, Shader, Site, Words,
};

use crate::engine::{Request, add_tree};
use crate::operator::Spec;
use crate::planner::tree_bytes;

/// A reduction variable: the kernel leaves a partial for each workgroup, and the engine folds those.
pub(super) struct Variable {
    name: String,
    operator: Spec,
    output: RawView,
    partials: Option<RawBuffer>,
}

impl Variable {
    pub(super) fn new(name: &str, operator: Spec, output: RawView) -> Result<Self> {
        operator.check_size()?;
        operator.check_count(None)?;
        if !operator.commutes {
            return Err(operator.invalid("a reduction variable needs an operator that commutes"));
        }
        Ok(Self { name: name.into(), operator, output, partials: None })
    }
}

impl Extension for Variable {
    fn hash(&self, mut state: &mut dyn Hasher) {
        ("reduction variable", &self.name, &self.operator).hash(&mut state);
    }

    fn local_bytes(&self, group_size: u32) -> u64 {
        tree_bytes(group_size, self.operator.accumulator.shader_stride()).into()
    }

    fn needs_nd_range(&self) -> bool {
        false
    }

    fn declare(&self, shader: &mut Shader, user: &mut Scope<'_>, group_size: u32) -> Result<Hooks> {
        let mut scope = Scope::default();
        scope.import_scope("op_", &self.operator.declare(shader, false)?);
        let partials = shader.bind(Words::Plain.item(), true);
        scope.import(
            "store_partial",
            shader.storer(&partials, Words::Plain, &self.operator.accumulator),
        );
        scope.constant("PARTIAL_BYTES", self.operator.accumulator.size);
        add_tree(shader, &mut scope, &self.operator, group_size, group_size);
        scope.push(wycl_shaders::group::REDUCER);
        let prefix = shader.add(scope)?;
        shader.expose(user, &self.operator.value);
        user.import(self.name.clone() + "_combine", prefix.clone() + "combine");
        Ok(Hooks { begin: Some(prefix.clone() + "begin"), end: Some(prefix + "end") })
    }

    fn bind(
        &mut self,
        job: &mut Job,
        site: Site,
        bindings: &mut Vec<Binding>,
        constants: &mut Vec<u8>,
    ) -> Result<()> {
        self.operator.check_count(Some(site.groups))?;
        let bytes = site.groups * u64::from(self.operator.accumulator.size);
        let limit = job.queue().capabilities().max_binding_bytes & !15;
        check_limit("bytes of a reduction variable's partial results", bytes, limit)?;
        let partials =
            self.partials.insert(job.scratch(self.operator.accumulator.clone(), site.groups)?);
        bindings.push(Binding::covering(&partials.storage, 0..bytes));
        self.operator.append_constants(constants);
        Ok(())
    }

    fn finish(&self, job: &mut Job) -> Result<()> {
        let fold = |partials: &RawBuffer| {
            Request::new(partials.flat(), self.operator.merging()).encode(job, &self.output)
        };
        self.partials.as_ref().map_or(Ok(()), fold)
    }
}
