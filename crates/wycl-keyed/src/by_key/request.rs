//! The verb `by_key`: it checks a reduction by key, and chooses among its ways.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_engine::internal::{
    Built, Call, Division, Graph, Grouping, Inputs, Lines, MAX_INPUTS, Operands, Output, RawSource,
    Spec, Verb, builtin, check_fits, common_shape, computed,
};
use wycl_reduce::internal::{Reducing, Request};
use wycl_runtime::internal::{
    Binding, ElementType, Job, RawArray, RawView, ScalarType, Scope, Shader, check_limit,
    element_count,
};
use wycl_runtime::{Element, Error, MAX_RANK, Order, Result};
use wycl_shaders::keyed as wgsl;

use super::cell::{Cell, Pass};
use super::sorted::Sorted;
use crate::planner::{Planner, Work};

/// The way by a sort takes no more.
const MAX_KEYS: u64 = (1 << 30) - 4;

#[derive(Clone)]
pub struct ByKeys {
    pub operator: Spec,
    pub groups: u64,
    pub skips_invalid_keys: bool,
    /// The index that the operator sees for the first key.
    pub first_index: u64,
}

impl ByKeys {
    /// Each key must name one of the `groups`.
    pub fn new(operator: Spec, groups: u64) -> Self {
        Self { operator, groups, skips_invalid_keys: false, first_index: 0 }
    }

    /// The results, each of which starts from its element of `base`.
    pub fn onto(&self, operands: &Operands, base: &Graph) -> Built {
        let operator = &self.operator;
        let pair = ElementType::compact_tuple([base.element(), operator.accumulator.clone()]);
        let joining = operator.resuming(pair.clone())?;
        let folded =
            Call::new(operands.clone(), Self { operator: operator.unfinished(), ..self.clone() })
                .output(0)?;
        if common_shape(folded.shape(), base.shape()).as_deref() != Some(folded.shape()) {
            return Err(Error::shape("the base", folded.shape(), base.shape()).into());
        }
        let pairs = base.formula("Value(x, folded)", pair).with("folded", &folded).0?;
        let each =
            Operands { origin: operands.origin, ..Operands::of(pairs) }.by(Grouping::Axes(vec![]));
        Call::new(each, Reducing::by(joining)).output(0)
    }
}

/// A late `error` of a call whose keys start at `first_index` of a larger whole.
pub fn placed(error: Error, first_index: u64) -> Error {
    match error {
        Error::InvalidKey { position } => Error::InvalidKey { position: first_index + position },
        other => other,
    }
}

impl Verb for ByKeys {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let operator = operands.masking(&self.operator);
        let keys = operands.grouping.keys().expect("it has keys").shape();
        let strays = operands.limited_axis().is_some_and(|axis| axis > 0 || keys.is_empty());
        let what = "lengths on the device along another axis than the keys' first";
        check_limit(what, strays.into(), 0)?;
        check_limit("keys", element_count(keys)?, MAX_KEYS)?;
        check_limit("groups", self.groups, MAX_KEYS)?;
        operator.check_size()?;
        operator.check_count(None)?;
        let shape = [&[self.groups], &operands.source.shape()[keys.len()..]].concat();
        check_fits(operands.source.queue(), element_count(&shape)?, operator.output.size)?;
        Ok(vec![Output::whole(operator.output.clone(), shape)])
    }

    fn encode(&self, job: &mut Job, mut inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (is_masked, operator) = (inputs.mask.is_some(), inputs.masked(&self.operator)?);
        let words = key_words(inputs.grouping.keys().expect("it has keys"))?;
        let is_keyed =
            (0..inputs.source.shape.len()).map(|axis| axis < words.shape.len()).collect();
        let Self { groups, skips_invalid_keys, first_index, .. } = *self;
        let request =
            KeyedRequest { operator, is_masked, is_keyed, groups, skips_invalid_keys, first_index };
        request.encode(job, inputs.source, words, &places[0].view)
    }

    /// The key of a row counts only if the mask keeps some element of that.
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let (keys, shape) =
            (operands.grouping.keys().expect("it has keys"), operands.source.shape());
        let rank = keys.shape().len();
        let Some(mask) =
            operands.mask.as_ref().filter(|_| rank < shape.len() && keys.needs_guard())
        else {
            return Ok(None);
        };
        let rows = Operands::of(mask.broadcast(shape)?)
            .by(Grouping::Axes(Vec::from_iter(rank as i32..shape.len() as i32)));
        let counts = Call::new(rows, Reducing::by(builtin::any(ScalarType::Bool)?)).output(0)?;
        let guarded = operands.clone().by(Grouping::Keys(keys.guarded(&counts)?));
        Ok(Some(Call::new(guarded, self.clone())))
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.operator = self.operator.clone().skipping_nan();
        Ok(())
    }
}

/// A reduction by key as its kernels take it.
pub(crate) struct KeyedRequest {
    pub(super) operator: Spec,
    /// Whether the source yields pairs of an element and whether a mask keeps it.
    pub(super) is_masked: bool,
    /// For each axis of the source, whether the keys have it.
    pub(super) is_keyed: Vec<bool>,
    pub(super) groups: u64,
    pub(super) skips_invalid_keys: bool,
    pub(super) first_index: u64,
}

impl KeyedRequest {
    /// The lines of pairs of an element and its key.
    fn paired(&self, job: &mut Job, source: &RawSource, words: &RawSource) -> Result<Lines> {
        let mut words = words.clone();
        if words.shape != source.shape || words.views.len() + source.views.len() > MAX_INPUTS {
            // An expression cannot be given more axes, and the elements of a row would each compute their key.
            let stored = job.scratch(u32::element_type(), element_count(&words.shape)?)?;
            words.store(job, &stored.view(&words.shape, Order::RowMajor)?)?;
            words.shape.resize(source.shape.len(), 1);
            words = stored.view(&words.shape, Order::RowMajor)?.into();
        }
        let pair = ElementType::tuple([source.element().widened(), u32::element_type()]);
        let pairs = computed("Value(x, key)", pair, &[("x", source), ("key", &words)])?;
        Lines::new(pairs, &self.is_keyed)
    }

    /// Declares what `lib/bad_keys.wgsl` needs, and the functions that take those pairs apart.
    pub(super) fn declare_keys(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        checks_keys: bool,
    ) {
        kernel.set("CHECKS_KEYS", checks_keys);
        let is_kept = if self.is_masked { "element._0._1" } else { "true" };
        let value = shader.type_name(&self.operator.value);
        kernel.push(format!(
            "fn key_in(element: op_Value) -> u32 {{ return element._1; }}\n\
             fn value_in(element: op_Value) -> {value} {{ return element._0; }}\n\
             fn is_kept(element: op_Value) -> bool {{ return {is_kept}; }}"
        ));
    }

    /// Appends a pass of `keyed/fold.wgsl` over `cells`, which has a cell for each group and line, in that order.
    fn fold(
        &self,
        job: &mut Job,
        lines: &Lines,
        (cell, pass): (&Cell, Pass),
        cells: &Binding,
        checks_keys: bool,
    ) -> Result<()> {
        let planner = Planner::of(job.queue());
        let folding = planner.fold(Work::of(lines, self.groups, cell.words_in(pass), checks_keys));
        let key =
            ("fold by key", folding.kernel, pass, checks_keys, self.is_masked, &self.operator);
        let pipeline = lines.pipeline(key, wgsl::FOLD, &|shader, kernel| {
            folding.kernel.declare(kernel);
            kernel.set("NEEDS_OPENING", pass == Pass::Sums && cell.peaks() > 0);
            self.declare_keys(shader, kernel, checks_keys);
            kernel.push(cell.folding(pass, "op_lift(value_in(element), wycl_u64())"));
            if pass == Pass::Keys { Ok(()) } else { self.operator.declare(shader, kernel, false) }
        })?;
        let words = u64::from(cell.words());
        for part in lines.boxes(&planner.limits)? {
            let division = Division {
                groups: folding.workgroups(part.outputs(), part.elements_each()),
                ..Division::default()
            };
            lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                arguments.bind("cells", cells.clone());
                if pass != Pass::Keys {
                    self.operator.append_constants(arguments);
                }
                folding.add_to(params, [lines.count() * words, words])
            })?;
        }
        Ok(())
    }

    fn encode_by_atomics(
        &self,
        job: &mut Job,
        lines: &Lines,
        cell: &Cell,
        output: &RawView,
    ) -> Result<()> {
        let cells = job.scratch(cell.element(), output.layout.count())?;
        job.clear(&cells)?;
        let checks_keys = !self.skips_invalid_keys;
        if cell.peaks() > 0 {
            self.fold(job, lines, (cell, Pass::Peaks), &cells.covering(), checks_keys)?;
        }
        let checks_keys = checks_keys && cell.peaks() == 0;
        self.fold(job, lines, (cell, Pass::Sums), &cells.covering(), checks_keys)?;
        let cells = cells.view(&output.layout.shape, Order::RowMajor)?;
        Request::new(cells, cell.finishing(&self.operator)).along(vec![]).encode(job, output)
    }

    fn encode(
        &self,
        job: &mut Job,
        source: RawSource,
        words: RawSource,
        output: &RawView,
    ) -> Result<()> {
        let (lines, planner) = (self.paired(job, &source, &words)?, Planner::of(job.queue()));
        let fits = |cell: &Cell| {
            check_fits(&output.queue, output.layout.count(), 4 * cell.words()).is_ok()
        };
        let cell = Cell::of(&self.operator).filter(fits);
        // Atomics take two passes for a sum of floats. The partial results have one axis more than the output.
        let may_be_few = self.operator.commutes
            && self.operator.least_trips(&output.queue) == 0
            && cell.as_ref().is_none_or(|cell| cell.peaks() > 0)
            && lines.reach_whole_lines(&planner.limits)
            && output.layout.shape.len() < MAX_RANK;
        let few = may_be_few.then(|| {
            let words = self.operator.accumulator.shader_stride() / 4;
            planner.few(Work::of(&lines, self.groups, words, false), cell.is_some())
        });
        if let Some(few) = few.flatten() {
            return self.encode_for_few(job, &lines, few, output);
        }
        let plain = Lines::new(source, &self.is_keyed)?;
        let takes_rows = self.takes_rows(&plain, &planner)?;
        let carries = self.carries(&plain);
        let is_slower = |cell: &Cell| {
            (takes_rows || carries)
                && planner.prefers_sort(
                    Work::of(&lines, self.groups, cell.words(), false),
                    cell.peaks() > 0,
                )
        };
        if let Some(cell) = cell.filter(|cell| !is_slower(cell)) {
            return self.encode_by_atomics(job, &lines, &cell, output);
        }
        if takes_rows {
            return self.encode_rows(job, plain, words, output);
        }
        if !self.skips_invalid_keys {
            let unused = job.scratch(u32::element_type(), 1)?.covering();
            self.fold(job, &lines, (&Cell::default(), Pass::Keys), &unused, true)?;
        }
        match carries {
            true => self.encode_carried(job, &plain, words, output),
            false => Sorted::with_tags(job, self, words)?.reduce(job, plain.source, output),
        }
    }
}

/// Each key as a word. One that is negative or too large for that lies past all groups.
fn key_words(keys: &RawSource) -> Result<RawSource> {
    // An index, or an extremum, starts with its index.
    let (key, scalar) = keys.element().scalars_of("x").swap_remove(0);
    let body = match scalar.widened() {
        ScalarType::U32 if scalar.size() == 4 => return Ok(keys.clone()),
        ScalarType::U64 | ScalarType::I64 => {
            format!("select(0xffffffffu, {key}.lo, u32({key}.hi) == 0u)")
        }
        _ => format!("u32({key})"),
    };
    computed(&body, u32::element_type(), &[("x", keys)])
}
