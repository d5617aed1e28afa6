use std::hash::{Hash, Hasher};
use std::sync::Arc;

use wycl_runtime::internal::{
    Alignment, Arguments, Binding, ElementType, Environment, Internal, RawView, Scope, Shader,
    Storage, Words,
};
use wycl_runtime::{Buffer, Queue, Result, View};

use crate::runs::Runs;
use crate::space::{MAX_INPUTS, Space};

/// What yields the elements: one view, or an expression over several.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Source {
    pub queue: Queue,
    pub shape: Vec<u64>,
    /// Each has the source's shape.
    pub views: Vec<RawView>,
    pub(crate) fused: Option<Arc<Fused>>,
}

/// The types that are sources of elements `T`. It seals each algorithm's trait.
pub trait AsSource<T> {
    /// The source, or the first mistake in building it.
    fn source(&self) -> Result<Source>;
}

impl<T> AsSource<T> for Buffer<T> {
    fn source(&self) -> Result<Source> {
        Ok(self.raw().flat().into())
    }
}

impl<T> AsSource<T> for View<T> {
    fn source(&self) -> Result<Source> {
        Ok(self.raw().clone().into())
    }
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
const INPUT_SLOTS: [&str; MAX_INPUTS] = ["input 0", "input 1", "input 2", "input 3"];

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
    /// Whether any of it lies in `storage`.
    pub fn reads(&self, storage: &Storage) -> bool {
        self.views.iter().any(|view| view.storage.aliases(storage))
            || self.fused.as_ref().is_some_and(|fused| fused.environment.uses(storage))
    }

    /// Whether its elements are computed, by a user's WGSL.
    pub fn is_fused(&self) -> bool {
        self.fused.is_some()
    }

    /// Whether that WGSL uses its elements' positions.
    pub fn uses_index(&self) -> bool {
        self.fused.as_ref().is_some_and(|fused| fused.uses_index)
    }

    /// The bytes in an element of each input, and 0 where there is no input.
    pub fn input_bytes(&self) -> [u32; MAX_INPUTS] {
        std::array::from_fn(|n| self.views.get(n).map_or(0, |view| view.element.size))
    }

    /// Whether it is one input of scalars, none of which crosses a multiple of 16 bytes.
    pub fn is_packed(&self) -> bool {
        let [RawView { element, layout, storage, .. }] = &self.views[..] else { return false };
        let starts = layout.strides.iter().fold(layout.offset, |all, stride| all | *stride as u64);
        !self.is_fused()
            && element.scalar().is_some()
            && starts.is_multiple_of(element.size.into())
            && storage.capacity().is_multiple_of(16)
    }

    /// Declares in `kernel` what `stubs/source.wgsl` stands for.
    pub(crate) fn declare(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        value: &ElementType,
        runs: Runs,
    ) -> Result<()> {
        // For each input: the load of one element, and a run's member, its load and its elements.
        let (mut loads, mut members, mut run_loads) = (Vec::new(), String::new(), Vec::new());
        let mut elements = vec![Vec::new(); runs.len as usize];
        for (n, (RawView { element, .. }, alignment)) in
            self.views.iter().zip(runs.inputs).enumerate()
        {
            let words = alignment.map_or(Words::Plain, Alignment::words);
            let buffer = shader.bind(INPUT_SLOTS[n].into(), words.item(), false);
            let loader = shader.loader(&buffer, words, element);
            loads.push(format!("{loader}(at.inputs[{n}])"));
            let [run_loader, ty] = match alignment {
                Some(alignment) => shader.run_loader(&buffer, alignment, runs.len * element.size),
                None => [loader, shader.type_name(element)],
            };
            members += &format!("input_{n}: {ty}, ");
            run_loads.push(format!("{run_loader}(at.inputs[{n}])"));
            for (inputs, k) in elements.iter_mut().zip(0..) {
                let member = format!("run.input_{n}");
                inputs.push(match alignment {
                    Some(_) => shader.run_element(&member, element, runs.len, k),
                    None => member,
                });
            }
        }

        self.declare_expression(shader, value)?;
        let evaluate = |(k, inputs): (usize, &Vec<String>)| match self.is_fused() {
            true => format!("wycl_private_evaluate(source_index(at, {k}u), {})", inputs.join(", ")),
            false => inputs.concat(),
        };
        let (run, load_run, unpacked) = if runs.len == 1 {
            ("alias Run = op_Value;".into(), "load(at)".into(), "run".into())
        } else {
            let values: Vec<_> = elements.iter().enumerate().map(evaluate).collect();
            let run = format!("struct Run {{ {members}}}");
            (run, format!("Run({})", run_loads.join(", ")), values.join(", "))
        };
        let (load, values): (_, String) =
            (evaluate((0, &loads)), format!("array<op_Value, {}>", runs.len));
        kernel.push(format!(
            "{run}\n\
             fn load_run(at: Cursor) -> Run {{ return {load_run}; }}\n\
             fn unpack(run: Run, at: Cursor) -> {values} {{ return {values}({unpacked}); }}\n\
             fn load(at: Cursor) -> op_Value {{ return {load}; }}"
        ));
        Ok(())
    }

    /// Declares the user's body, if there is one, as `wycl_private_evaluate`.
    fn declare_expression(&self, shader: &mut Shader, value: &ElementType) -> Result<()> {
        let Some(fused) = &self.fused else { return Ok(()) };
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
        shader.add(scope).map(drop)
    }

    /// The part of each input that holds the elements of `space`.
    pub(crate) fn windows(&self, space: &Space) -> impl Iterator<Item = Binding> {
        self.views.iter().enumerate().map(|(n, view)| {
            let (lowest, highest) = space.bounds(n);
            Binding::covering(&view.storage, lowest..highest + u64::from(view.element.size))
        })
    }

    /// The bindings and constants that the source declares, for the elements of `space`.
    pub fn arguments(&self, space: &Space) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        self.windows(space)
            .zip(INPUT_SLOTS)
            .for_each(|(window, slot)| arguments.bind(slot, window));
        if let Some(fused) = &self.fused {
            fused.environment.bind((LABEL, &fused.body), &mut arguments)?;
        }
        Ok(arguments)
    }
}
