//! Checks a reduction by key, and chooses among its three ways.

use wycl_engine::internal::{
    Division, Length, Lines, MAX_INPUTS, RawSource, Spec, Verb, Written, check_fits, computed,
    declare_idle,
};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{
    Binding, ElementType, Job, RawView, Runtime, ScalarType, Scope, Shader, check_limit,
    element_count,
};
use wycl_runtime::{Element, Error, MAX_RANK, Order, Queue, Result};
use wycl_shaders::keyed as wgsl;

use super::cell::{Cell, Pass};
use super::sorted::Sorted;
use crate::planner::{Planner, Work};

/// The way by a sort takes no more.
const MAX_KEYS: u64 = (1 << 30) - 4;

/// A reduction by key, before it has a place for its results.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct KeyedRequest {
    pub source: RawSource,
    pub operator: Spec,
    /// Whether the source yields pairs of an element and whether a mask keeps it.
    pub is_masked: bool,
    /// Their shape is that of the source's first axes.
    pub keys: RawSource,
    pub groups: u64,
    pub skips_invalid_keys: bool,
    /// The index that the operator sees for the first key.
    pub first_index: u64,
}

impl KeyedRequest {
    /// The reduction of `source` into `groups`, where each key must name one.
    pub fn new(source: RawSource, operator: Spec, keys: RawSource, groups: u64) -> Self {
        Self {
            source,
            operator,
            is_masked: false,
            keys,
            groups,
            skips_invalid_keys: false,
            first_index: 0,
        }
    }

    /// A late `error` of this request, where its keys start at `first_index` of a larger whole.
    pub fn placed(&self, error: Error) -> Error {
        match error {
            Error::InvalidKey { position } => {
                Error::InvalidKey { position: self.first_index + position }
            }
            other => other,
        }
    }

    /// For each axis of the source, whether the keys have it.
    pub(super) fn is_keyed(&self) -> Vec<bool> {
        (0..self.source.shape.len()).map(|axis| axis < self.keys.shape.len()).collect()
    }

    /// The source and the keys as words, each with the one length that either has, checked.
    fn checked_sources(&self, job: &mut Job) -> Result<[RawSource; 2]> {
        let (mut source, mut words) = (self.source.clone(), key_words(&self.keys)?);
        source.length = Length::common(source.length, words.length.take())?;
        let strays =
            source.length.as_ref().is_some_and(|length| length.axis > 0 || words.shape.is_empty());
        check_limit(
            "lengths on the device along another axis than the keys' first",
            strays.into(),
            0,
        )?;
        let source = source.checked(job)?.into_owned();
        words.length.clone_from(&source.length);
        Ok([source, words.checked(job)?.into_owned()])
    }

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
        let mut pairs = computed("Value(x, key)", pair, &[("x", source), ("key", &words)])?;
        pairs.length.clone_from(&source.length);
        Lines::new(pairs, &self.is_keyed())
    }

    /// Declares what `lib/bad_keys.wgsl` needs, and the functions that take those pairs apart.
    pub(super) fn declare_keys(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        checks_keys: bool,
    ) {
        kernel.set("CHECKS_KEYS", checks_keys);
        let (is_kept, value) = (
            if self.is_masked { "element._0._1" } else { "true" },
            shader.type_name(&self.operator.value),
        );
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
        self.fold(
            job,
            lines,
            (cell, Pass::Sums),
            &cells.covering(),
            checks_keys && cell.peaks() == 0,
        )?;
        Request::along(
            cells.view(&output.layout.shape, Order::RowMajor)?,
            cell.finishing(&self.operator),
            vec![],
        )
        .encode(job, output)
    }
}

impl Verb for KeyedRequest {
    fn queue(&self) -> &Queue {
        &self.source.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        self.queue().check_owns(&self.keys.queue)?;
        let Some(row) = self.source.shape.strip_prefix(&self.keys.shape[..]) else {
            let (expected, found) = (self.source.shape.clone(), self.keys.shape.clone());
            return Err(Error::InvalidShape {
                input: "the source of the keys".into(),
                expected,
                found,
            });
        };
        check_limit("keys", element_count(&self.keys.shape)?, MAX_KEYS)?;
        check_limit("groups", self.groups, MAX_KEYS)?;
        self.operator.check_size()?;
        self.operator.check_count(None)?;
        let shape = [&[self.groups], row].concat();
        check_fits(self.queue(), element_count(&shape)?, self.operator.output.size).map(|()| shape)
    }

    fn output_elements(&self) -> Vec<ElementType> {
        vec![self.operator.output.clone()]
    }

    fn has_length(&self) -> bool {
        false
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let output = &RawView {
            layout: outputs[0].layout.reshape(&self.output_shape()?)?,
            ..outputs[0].clone()
        };
        let [source, words] = self.checked_sources(job)?;
        if source.shape.contains(&0) {
            declare_idle(job, [&self.source, &self.keys])?;
        }
        let (lines, planner) = (self.paired(job, &source, &words)?, Planner::of(job.queue()));
        let fits =
            |cell: &Cell| check_fits(self.queue(), output.layout.count(), 4 * cell.words()).is_ok();
        let cell = Cell::of(&self.operator).filter(fits);
        // Atomics take two passes for a sum of floats. The partial results have one axis more than the output.
        let may_be_few = self.operator.commutes
            && self.operator.least_trips(self.queue()) == 0
            && cell.as_ref().is_none_or(|cell| cell.peaks() > 0)
            && lines.reach_whole_lines(&planner.limits)
            && output.layout.shape.len() < MAX_RANK;
        let few = may_be_few.then(|| {
            let words = self.operator.accumulator.shader_stride() / 4;
            planner.few(Work::of(&lines, self.groups, words, false), cell.is_some())
        });
        match (few.flatten(), cell) {
            (Some(few), _) => self.encode_for_few(job, &lines, few, output)?,
            (None, Some(cell)) => self.encode_by_atomics(job, &lines, &cell, output)?,
            (None, None) => {
                if !self.skips_invalid_keys {
                    let unused = job.scratch(u32::element_type(), 1)?;
                    self.fold(
                        job,
                        &lines,
                        (&Cell::default(), Pass::Keys),
                        &unused.covering(),
                        true,
                    )?;
                }
                Sorted::new(job, self, words)?.reduce(job, source, output)?;
            }
        }
        Ok(Written::default())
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
