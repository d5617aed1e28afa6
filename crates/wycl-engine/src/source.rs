//! A source as kernels read it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use wycl_runtime::internal::{
    Alignment, Arguments, Binding, Compiler, ElementType, Length, PerAxis, RawArray, RawView,
    Runtime, ScalarType, Scope, Shader, Storage, Words, raising,
};
use wycl_runtime::{Queue, Result};

use crate::runs::Runs;
use crate::space::{Axis, LIMITED, MAX_INPUTS, POSITION, Point, Space};
use crate::stages::{Stage, Stages};

/// What yields the elements: one view, or an expression over several. Any length is checked.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct RawSource {
    pub queue: Queue,
    pub shape: PerAxis<u64>,
    /// Each has the source's shape.
    pub views: Vec<RawView>,
    pub length: Option<Length>,
    /// The views that a kernel reads through its binding `output`, since it works in place.
    pub in_place: [bool; MAX_INPUTS],
    pub(crate) fused: Option<Arc<Stages>>,
}

const INPUT_SLOTS: [&str; MAX_INPUTS] = ["input 0", "input 1", "input 2", "input 3"];

impl From<RawView> for RawSource {
    fn from(view: RawView) -> Self {
        Self {
            queue: view.queue.clone(),
            shape: view.layout.shape.clone(),
            views: vec![view],
            length: None,
            in_place: Default::default(),
            fused: None,
        }
    }
}

impl From<RawArray> for RawSource {
    fn from(RawArray { view, length }: RawArray) -> Self {
        Self { length, ..view.into() }
    }
}

/// Covers what a shader depends on.
impl Hash for RawSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.views.len(), self.is_fused(), self.length.is_some(), self.in_place).hash(state);
        self.fused.hash(state);
        self.views.iter().for_each(|view| (&view.element, view.storage.texture_type()).hash(state));
    }
}

impl RawSource {
    /// Whether any of it lies in `storage`.
    pub fn reads(&self, storage: &Storage) -> bool {
        self.views.iter().any(|view| view.storage.aliases(storage)) || self.gathers_from(storage)
    }

    pub(crate) fn stages(&self) -> &[Stage] {
        self.fused.as_ref().map_or(&[], |fused| &fused.in_order)
    }

    /// Whether it has loops of a user's, on an adapter that limits an invocation's iterations.
    pub fn has_rationed_loops(&self) -> bool {
        self.is_fused()
            && self.queue.cuts_loops()
            && self.stages().iter().any(|stage| stage.code.has_loops())
    }

    /// A bit for each kind of fault that its maps may find.
    pub(crate) fn faults(&self) -> u32 {
        self.stages().iter().fold(0, |kinds, stage| kinds | stage.code.faults())
    }

    /// The buffers of its maps' tables.
    pub(crate) fn tables(&self) -> usize {
        self.stages().iter().map(|stage| stage.code.environment.bindings()).sum()
    }

    /// The most buffers that it takes in a kernel.
    pub fn bindings(&self) -> usize {
        let reports = self.faults() != 0 || self.has_rationed_loops();
        self.views.len() + self.tables() + usize::from(reports) + usize::from(self.length.is_some())
    }

    /// The same elements, up to another `length`.
    pub fn up_to(self, length: Option<&Length>) -> Self {
        Self { length: length.cloned(), ..self }
    }

    /// The type of its elements.
    pub fn element(&self) -> ElementType {
        self.stages()
            .last()
            .map_or_else(|| self.views[0].element.clone(), |stage| stage.code.value.clone())
    }

    /// The same for elements that are known to be scalars.
    pub fn scalar(&self) -> ScalarType {
        self.element().scalar().expect("the verb takes only scalars")
    }

    /// Whether its expression reads `storage` at any index, apart from the views.
    pub fn gathers_from(&self, storage: &Storage) -> bool {
        self.stages().iter().any(|stage| stage.code.environment.uses(storage))
    }

    /// Whether its elements are computed, by a user's WGSL.
    pub fn is_fused(&self) -> bool {
        self.fused.is_some()
    }

    /// The bytes in an element of each input, and 0 where there is no input.
    pub fn input_bytes(&self) -> [u32; MAX_INPUTS] {
        std::array::from_fn(|n| self.views.get(n).map_or(0, |view| view.element.size))
    }

    /// Its first element's place and its axes, with nothing filled in for the index and the output.
    pub fn axes(&self) -> (Point, Vec<Axis>) {
        let mut origin = Point::default();
        self.views.iter().enumerate().for_each(|(n, view)| origin[n] = view.layout.offset);
        let positions = self.fused.as_ref().map(|fused| fused.position_strides());
        let axis = |(at, &len): (usize, _)| {
            let mut axis = Axis { len, ..Axis::default() };
            for (stride, view) in axis.strides.iter_mut().zip(&self.views) {
                *stride = view.layout.strides[at];
            }
            axis.strides[POSITION] = positions.as_ref().map_or(0, |strides| strides[at]);
            axis.strides[LIMITED] =
                self.length.as_ref().is_some_and(|length| length.axis == at).into();
            axis
        };
        (origin, self.shape.iter().enumerate().map(axis).collect())
    }

    /// Whether it is one input of scalars, none of which crosses a multiple of 16 bytes.
    pub fn is_packed(&self) -> bool {
        let [RawView { element, layout, storage, .. }] = &self.views[..] else { return false };
        let starts = layout.strides.iter().fold(layout.offset, |all, stride| all | *stride as u64);
        !self.is_fused()
            && element.scalar().is_some()
            && storage.texture_type().is_none()
            && starts.is_multiple_of(element.size.into())
            && storage.capacity().is_multiple_of(16)
    }

    /// The texels in a row, if its first input is a texture.
    pub fn texture_width(&self) -> Option<u64> {
        let view = self.views.first()?;
        Some(view.storage.row_bytes()? / u64::from(view.element.size))
    }

    /// Declares in `kernel` what `stubs/source.wgsl` and `stubs/length.wgsl` stand for.
    pub fn declare(&self, shader: &mut Shader, kernel: &mut Scope<'_>, runs: Runs) -> Result<()> {
        self.declare_for(shader, kernel, runs, false)
    }

    /// The same, where the kernel does nothing with an element but store it if it `is_stored`.
    pub(crate) fn declare_for(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        runs: Runs,
        is_stored: bool,
    ) -> Result<()> {
        let (reads, stages) = (self.declare_reads(shader, kernel, runs, is_stored)?, &self.fused);
        let settle = self.declare_settling(shader, kernel, "settled", "op_Value");
        let evaluate = |(k, inputs): (usize, &Vec<String>)| match stages {
            Some(stages) => settle(k, stages.evaluation(k, inputs)),
            None => inputs[0].clone(),
        };
        let (run, unpacked) = match runs.len {
            1 => (SINGLE_RUNS.into(), "run".into()),
            _ => (
                reads.runs(),
                Vec::from_iter(reads.elements.iter().enumerate().map(evaluate)).join(", "),
            ),
        };
        let (load, values) =
            (evaluate((0, &reads.loads)), format!("array<op_Value, {}>", runs.len));
        kernel.push(format!(
            "{run}\n\
             fn unpack(run: Run, at: Cursor) -> {values} {{ return {values}({unpacked}); }}\n\
             fn load(at: Cursor) -> op_Value {{ return {load}; }}"
        ));
        Ok(())
    }

    /// Declares its inputs, its length and its stages.
    pub(crate) fn declare_reads(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        runs: Runs,
        is_stored: bool,
    ) -> Result<Reads> {
        let mut reads = Reads { elements: vec![Vec::new(); runs.len as usize], ..Reads::default() };
        for (n, (view, alignment)) in self.views.iter().zip(runs.inputs).enumerate() {
            let input = Input::declare(shader, view, n, alignment, runs.len, self.in_place[n]);
            reads.loads.push(input.load);
            reads.members += &format!("input_{n}: {}, ", input.run_type);
            reads.run_loads += &format!("{}, ", input.run_load);
            reads
                .elements
                .iter_mut()
                .zip(input.elements)
                .for_each(|(inputs, element)| inputs.push(element));
        }
        Length::declare(self.length.as_ref(), shader, kernel);
        self.fused.iter().try_for_each(|fused| fused.declare(shader, is_stored))?;
        Ok(reads)
    }

    /// If its maps may fault, declares the function `name`, which raises the doubt of a value of the type `item`. Returns
    /// what makes element `k` of the run at `at` pass through that.
    pub(crate) fn declare_settling<'a>(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        name: &'a str,
        item: &str,
    ) -> impl Fn(usize, String) -> String + use<'a> {
        let faults = self.faults();
        if faults != 0 {
            // FXC would take the returns of an inner `main` to vary.
            let raise = match self.queue.compiler() {
                Compiler::Fxc => format!(
                    "if doubt.x != 0u {{ if is_live_in_run(at, n) {{ {} }} }}",
                    raising(faults, "doubt")
                ),
                _ => shader.raising_at_the_end(faults, "doubt", "is_live_in_run(at, n)"),
            };
            kernel.push(format!(
                "fn {name}(value: {item}, at: Cursor, n: u32) -> {item} {{ let doubt = wycl_private_catch(); {raise} return value; }}"
            ));
        }
        move |k, value| if faults == 0 { value } else { format!("{name}({value}, at, {k}u)") }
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
        self.length.iter().for_each(|length| length.bind(&mut arguments));
        let bound = Length::bound(self.length.as_ref());
        self.views.iter().for_each(|view| arguments.reads(view, bound));
        self.bind_fused(&mut arguments).map(|()| arguments)
    }

    /// Adds what an expression has besides its inputs.
    pub fn bind_fused(&self, arguments: &mut Arguments) -> Result<()> {
        self.fused.iter().try_for_each(|fused| fused.bind(arguments))
    }
}

const SINGLE_RUNS: &str =
    "alias Run = op_Value;\nfn load_run(at: Cursor) -> Run { return load(at); }";

/// The WGSL that reads all views.
#[derive(Default)]
pub(crate) struct Reads {
    /// An expression for each view's element at the cursor `at`; and those for each element of a `run`.
    pub(crate) loads: Vec<String>,
    pub(crate) elements: Vec<Vec<String>>,
    members: String,
    run_loads: String,
}

impl Reads {
    /// The declarations of `Run` and `load_run`.
    pub(crate) fn runs(&self) -> String {
        // WGSL has no empty struct.
        let members = if self.members.is_empty() { "none: u32" } else { &self.members };
        format!(
            "struct Run {{ {members}}}\nfn load_run(at: Cursor) -> Run {{ return Run({}); }}",
            self.run_loads
        )
    }
}

/// The WGSL that reads one view.
struct Input {
    /// Expressions for the element and for the run at the cursor `at`.
    load: String,
    run_load: String,
    run_type: String,
    /// An expression for each element of a `run` of all inputs.
    elements: Vec<String>,
}

impl Input {
    /// For input `n`, in runs of `len`.
    fn declare(
        shader: &mut Shader,
        view: &RawView,
        n: usize,
        mut alignment: Option<Alignment>,
        len: u32,
        is_output: bool,
    ) -> Self {
        let (element, words) = (&view.element, alignment.map_or(Words::Plain, Alignment::words));
        let (loader, buffer) = if let Some(ty) = view.storage.texture_type() {
            alignment = alignment.and(Some(Alignment::Scattered));
            (shader.bind_texture(INPUT_SLOTS[n].into(), ty, element, element.size), String::new())
        } else if is_output {
            let buffer = Shader::in_kernel("output");
            (shader.loader(&buffer, Words::for_storing(element), element), buffer)
        } else {
            let buffer = shader.bind(INPUT_SLOTS[n].into(), words.item(), false);
            (shader.loader(&buffer, words, element), buffer)
        };
        let (load, run) = (format!("{loader}(at.inputs[{n}])"), format!("run.input_{n}"));
        let (run_load, run_type) = match alignment {
            None => (load.clone(), shader.type_name(element)),
            Some(Alignment::Scattered) => {
                let ty = shader.type_name(&ElementType::array(element.clone(), len));
                let loads = (0..len)
                    .map(|k| format!("{loader}(at.inputs[{n}] + {k}u * run_step()[{n}]), "));
                (format!("{ty}({})", loads.collect::<String>()), ty)
            }
            Some(alignment) => {
                let [loader, ty] = shader.run_loader(&buffer, alignment, len * element.size);
                (format!("{loader}(at.inputs[{n}])"), ty)
            }
        };
        let element_of = |k| match alignment {
            None => run.clone(),
            Some(Alignment::Scattered) => format!("{run}[{k}]"),
            Some(_) => shader.run_element(&run, element, len, k),
        };
        Self { load, run_load, run_type, elements: (0..len).map(element_of).collect() }
    }
}
