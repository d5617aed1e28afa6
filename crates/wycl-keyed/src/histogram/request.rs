//! The verb `histogram`: it checks a call, and turns it into dispatches.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Division, Grouping, Inputs, Lines, Operands, Output, RawSource, Table, Verb, as_integers,
    builtin, check_fits, computed, computed_with, mean_type,
};
use wycl_runtime::internal::{
    ElementType, Job, RawArray, RawBuffer, ScalarType, check_limit, element_count,
};
use wycl_runtime::{Element, Order, Result};
use wycl_shaders::keyed as wgsl;
use wycl_sort::internal::{Keys, bits_of, checked_bounds, declare_element, with_mask};

use super::bins::Bins;
use super::edges::Edges;
use crate::by_key::ByKeys;
use crate::planner::{Planner, Work};

/// It gives the `counts`, or the sums of the weights that are its other source; and then any edges.
#[derive(Clone)]
pub struct Counting {
    pub bins: Bins,
    pub counts: ElementType,
    pub gives_edges: bool,
}

impl Counting {
    pub fn in_bins(bins: Bins) -> Self {
        Self { bins, counts: u64::element_type(), gives_edges: false }
    }
}

impl Verb for Counting {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let (bins, weights) = (self.bins.count()?, operands.others.first());
        operands.check_others("the source of the weights")?;
        let strays = weights.is_some() && operands.limited_axis().is_some_and(|axis| axis > 0);
        let what = "lengths on the device along another axis than the first, with weights";
        check_limit(what, strays.into(), 0)?;
        let sum = weights.map(|weights| builtin::sum(weights.scalar())).transpose()?;
        let tallies =
            operands.for_each_group(sum.map_or(self.counts.clone(), |sum| sum.output.clone()))?;
        let last = tallies.shape.len();
        let tallies = tallies.with_axis(last, bins);
        check_fits(operands.source.queue(), element_count(&tallies.shape)?, 4)?;
        let edges = self
            .gives_edges
            .then(|| Output::whole(mean_type(operands.source.scalar()), vec![bins + 1]));
        Ok([tallies].into_iter().chain(edges).collect())
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (Inputs { source, mask, .. }, shape) = (&inputs, &places[0].view.layout.shape);
        let bounds = inputs.grouping.offsets().map(|own| checked_bounds(job, own, source));
        let bounds = bounds.transpose()?;
        let inside = bounds.as_ref().map(|bounds| in_segments(&inputs, bounds)).transpose()?;
        let edges = Edges::of(job, &self.bins, source, inside.as_ref().or(mask.as_ref()))?;
        let keys = Keys::ascending(source.scalar());
        let (bits, weights) = (with_mask(&bits_of(source)?, mask.as_ref())?, inputs.others.first());
        if let Some(place) = places.get(1) {
            RawSource::from(edges.values.flat()).store(job, &place.view)?;
        }
        let mut tallies = if weights.is_none() && bounds.is_none() {
            let lines = Lines::in_any_order(bits, &inputs.is_within()?)?;
            if let Some(counts) = countable(&places[0]) {
                return count(job, lines, (&keys, &edges), &counts);
            }
            let counts = job.scratch(u32::element_type(), element_count(shape)?)?;
            count(job, lines, (&keys, &edges), &counts)?;
            counts.view(shape, Order::RowMajor)?.into()
        } else {
            let mut cells = locate(job, &Lines::new(bits, &inputs.is_within()?)?, (&keys, &edges))?;
            if let Some(bounds) = &bounds {
                cells = within_segments(job, &cells, bounds, edges.values.len - 1)?;
            }
            let (terms, sum) = match weights {
                Some(weights) => (weights.clone(), builtin::sum(weights.scalar())?),
                None => (
                    computed("1u", u32::element_type(), &[("x", &cells)])?,
                    builtin::wrapping_sum(ScalarType::U32)?,
                ),
            };
            let sums = job.scratch(sum.output.clone(), element_count(shape)?)?;
            let by_cell = ByKeys { skips_invalid_keys: true, ..ByKeys::new(sum, sums.len) };
            let inputs = Inputs::of(terms).by(Grouping::Keys(cells));
            by_cell.encode(job, inputs, &[sums.flat().into()])?;
            sums.view(shape, Order::RowMajor)?.into()
        };
        if weights.is_none() {
            tallies = as_integers(&tallies, &self.counts)?;
        }
        tallies.up_to(places[0].length.as_ref()).store(job, &places[0].view)
    }
}

/// All of `place`, if it is dense and starts a binding, so that atomics can count in it.
fn countable(place: &RawArray) -> Option<RawBuffer> {
    let counts = place.view.as_buffer().ok().filter(|_| place.length.is_none())?;
    let fits = check_fits(&counts.queue, counts.len, counts.element.size).is_ok();
    (fits
        && counts.stride == counts.element.size.into()
        && counts.covering().local(counts.offset) == 0)
        .then_some(counts)
}

/// Counts the elements of `lines` in the low words of `cells`.
fn count(
    job: &mut Job,
    lines: Lines,
    (keys, edges): (&Keys, &Edges),
    cells: &RawBuffer,
) -> Result<()> {
    let (planner, bins) = (Planner::of(job.queue()), edges.values.len - 1);
    let lines = if planner.tuning.keyed.words_in_flight > 0 {
        lines.in_vectors(&planner.limits)
    } else {
        lines
    };
    let of_bytes = (keys.scalar.size() == 1).then(|| planner.fold(Work::of(&lines, 256, 1, false)));
    let of_bytes = of_bytes.filter(|folding| !folding.kernel.shares_slots);
    let folding = of_bytes.unwrap_or_else(|| planner.fold(Work::of(&lines, bins, 1, true)));
    let pipeline = lines.pipeline(
        ("histogram", folding.kernel, keys.scalar),
        wgsl::HISTOGRAM,
        &|_, kernel| {
            keys.declare(kernel);
            declare_element(kernel, &lines.source.element());
            folding.kernel.declare(kernel);
            kernel.set("COUNTS_BYTES", of_bytes.is_some());
            kernel.set("NEEDS_OPENING", false);
            Ok(())
        },
    )?;
    job.clear(cells)?;
    let words = cells.stride / 4;
    for part in lines.boxes(&planner.limits)? {
        let division = Division {
            groups: folding.workgroups(part.outputs(), part.elements_each()),
            ..Division::default()
        };
        lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
            arguments.bind("cells", cells.covering());
            folding.add_to(edges.bind(keys.add_to(params), arguments), [words, words * bins])
        })?;
    }
    Ok(())
}

/// Each element's cell among those of all lines, or a number past those if it lies in no bin.
fn locate(job: &mut Job, lines: &Lines, (keys, edges): (&Keys, &Edges)) -> Result<RawSource> {
    let planner = Planner::of(job.queue());
    let found = Table::scratch(job, u32::element_type(), lines.count(), lines.len())?;
    let group_size = planner.group_size();
    let pipeline =
        lines.pipeline(("locate", group_size, keys.scalar), wgsl::LOCATE, &|_, kernel| {
            keys.declare(kernel);
            declare_element(kernel, &lines.source.element());
            kernel.set("GROUP_SIZE", group_size);
            Ok(())
        })?;
    for part in lines.boxes(&planner.limits)? {
        let groups = (part.outputs() * part.elements_each()).div_ceil(group_size.into());
        let division = Division { groups, ..Division::default() };
        lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
            let params = edges.bind(keys.add_to(params), arguments);
            Table::bind(Some(&found), ["output", "found"], params, arguments)
        })?;
    }
    Ok(RawSource::from(found.unfolded(&lines.source.shape, &lines.is_within)?)
        .up_to(lines.source.length.as_ref()))
}

/// Whether each element counts and lies in a segment.
fn in_segments(inputs: &Inputs, bounds: &RawBuffer) -> Result<RawSource> {
    let test = "bounds_load(0u) <= index.lo && index.lo < bounds_load(bounds_len() - 1u)";
    let body = [test, if inputs.mask.is_some() { " && keeps" } else { "" }].concat();
    let both = Vec::from_iter(
        ["x", "keeps"].into_iter().zip([&inputs.source].into_iter().chain(&inputs.mask)),
    );
    computed_with(&body, bool::element_type(), &both, |own| {
        own.read("bounds", bounds.flat().into())
    })
}

/// The cell of each element among those of all segments, given the `cells` in one line of so many `bins`.
fn within_segments(
    job: &mut Job,
    cells: &RawSource,
    bounds: &RawBuffer,
    bins: u64,
) -> Result<RawSource> {
    let inputs = [("bin", cells), ("bins", &job.word(bins as u32)?.into())];
    let keys = computed_with(wgsl::CELL_IN_SEGMENT, u32::element_type(), &inputs, |own| {
        own.read("bounds", bounds.flat().into())
    })?;
    let stored = job.scratch(u32::element_type(), cells.shape[0])?.flat();
    keys.store(job, &stored).map(|()| RawSource::from(stored).up_to(cells.length.as_ref()))
}
