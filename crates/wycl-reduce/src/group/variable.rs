use std::hash::{Hash, Hasher};

use wycl_engine::internal::{Spec, tree_bytes};
use wycl_runtime::Result;
use wycl_runtime::internal::{
    Arguments, Binding, Extension, Hooks, Job, RawArray, RawBuffer, RawView, Runtime, Scope,
    Shader, Site, Words, check_limit, loses_length,
};

use super::algorithm::reducing;
use crate::request::Request;

/// A reduction variable: the kernel leaves a partial for each workgroup, and a reduction folds those.
pub(super) struct Variable {
    name: String,
    operator: Spec,
    output: RawView,
    partials: Option<RawBuffer>,
}

impl Variable {
    pub(super) fn new(name: &str, operator: Spec, place: RawArray) -> Result<Self> {
        let output = place.view;
        place.length.map_or(Ok(()), |_| Err(loses_length(&output.layout.shape)))?;
        output.check_is_buffer()?;
        if output.layout.count() != 1 {
            return Err(wycl_runtime::Error::shape("the output", &[1], &output.layout.shape));
        }
        operator.check_size()?;
        operator.check_count(None)?;
        if !operator.commutes {
            return Err(operator.invalid("a reduction variable needs an operator that commutes"));
        }
        if operator.counts_in_32_bits {
            return Err(
                operator.invalid("a reduction variable can take more than 32 bits can number")
            );
        }
        Ok(Self { name: name.into(), operator, output, partials: None })
    }

    /// The name of its buffer in a dispatch.
    fn slot(&self) -> String {
        format!("partials of {}", self.name)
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

    fn declare(
        &self,
        shader: &mut Shader,
        user: &mut Scope<'_>,
        _: &str,
        group_size: u32,
    ) -> Result<Hooks> {
        let Self { operator, .. } = self;
        let mut scope = reducing(shader, operator, group_size)?;
        let partials = shader.bind(self.slot().into(), Words::Plain.item(), true);
        scope
            .import("store_partial", shader.storer(&partials, Words::Plain, &operator.accumulator));
        scope.set("PARTIAL_BYTES", operator.accumulator.size);
        let functions = ["begin_variable", "add_to_variable", "end_variable"];
        functions.into_iter().for_each(|function| scope.export(function));
        let prefix = shader.add(scope)?;
        let [begin, add, end] = functions.map(|function| prefix.clone() + function);
        shader.import_function(
            user,
            &(self.name.clone() + "_combine"),
            add,
            (&[&operator.value], None),
        );
        Ok(Hooks { begin: Some(begin), end: Some(end) })
    }

    fn bind(&mut self, job: &mut Job, site: Site, arguments: &mut Arguments) -> Result<()> {
        job.queue().check_owns(&self.output.queue)?;
        self.operator.check_count(Some(site.groups))?;
        let bytes = site.groups * u64::from(self.operator.accumulator.size);
        let limit = job.queue().capabilities().max_binding_bytes & !15;
        check_limit("bytes of a reduction variable's partial results", bytes, limit)?;
        let partials = job.scratch(self.operator.accumulator.clone(), site.groups)?;
        arguments.bind(self.slot(), Binding::covering(&partials.storage, 0..bytes));
        self.operator.append_constants(arguments);
        self.partials = Some(partials);
        Ok(())
    }

    fn finish(&self, job: &mut Job) -> Result<()> {
        job.overwrites(&self.output, None);
        let fold = |partials: &RawBuffer| {
            Request::new(partials.flat(), self.operator.merging()).encode(job, &self.output)
        };
        self.partials.as_ref().map_or(Ok(()), fold)
    }
}
