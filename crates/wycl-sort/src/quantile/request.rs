//! The verb `quantile`: it checks a call, and turns its plan into dispatches.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{
    Built, Destination, Inputs, Lines, Operands, Output, RawSource, Table, Verb, check_fits,
    computed, mean_type,
};
use wycl_runtime::internal::{Job, RawArray, RawView, check_limit, element_count};
use wycl_runtime::{Element, Error, Order, Result};

use super::finder::{Finder, MAX_SEARCHES, MAX_SHARES, Sought};
use crate::keys::{Keys, bits_of, bits_type, is_masked, with_mask};
use crate::planner::{Planner, QuantilePlan};
use crate::segments::checked_bounds;
use crate::sort::{Pairs, Values};

/// How a result comes from its two neighbours, as `lib/quantiles.wgsl` numbers the ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Linear,
    Lower,
    Higher,
    Nearest,
    Midpoint,
    /// Their mean, rounded once.
    Median,
}

impl Method {
    /// Whether the result is one of the elements.
    pub fn picks(self) -> bool {
        matches!(self, Self::Lower | Self::Higher | Self::Nearest)
    }
}

#[derive(Clone)]
pub struct Quantiling {
    pub skips_nan: bool,
    pub shares: Vec<f64>,
    /// Whether the results have a first axis for the shares. Otherwise there is one share.
    pub has_share_axis: bool,
    pub method: Method,
    /// Whether the results have the elements' own type, and not that of their mean.
    pub gives_elements: bool,
}

impl Quantiling {
    pub fn at_all(shares: &[f64]) -> Self {
        let (shares, method) = (shares.to_vec(), Method::Linear);
        Self { skips_nan: false, shares, has_share_axis: true, method, gives_elements: false }
    }

    pub fn at(share: f64) -> Self {
        Self { has_share_axis: false, ..Self::at_all(&[share]) }
    }

    pub fn median() -> Self {
        Self { method: Method::Median, ..Self::at(0.5) }
    }
}

impl Verb for Quantiling {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        if let Some(q) = self.shares.iter().find(|q| !(0.0..=1.0).contains(*q)) {
            return Err(Error::InvalidArgument {
                name: "a quantile",
                cause: format!("must be from 0 to 1, and {q} is not"),
            });
        }
        if self.gives_elements && !self.method.picks() {
            return Err(Error::InvalidArgument {
                name: "the method",
                cause: format!(
                    "must pick an element, as Lower, Higher and Nearest do, and {:?} does not",
                    self.method
                ),
            });
        }
        let scalar = operands.source.scalar();
        let element = if self.gives_elements { scalar.into() } else { mean_type(scalar) };
        let mut output = operands.for_each_group(element)?;
        if self.has_share_axis {
            output = output.with_axis(0, self.shares.len() as u64);
        }
        // An integer has no NaN to stand for no element.
        let has_none = operands.grouping.offsets().is_none()
            && operands.group_len()? == 0
            && !output.shape.contains(&0);
        if has_none && self.gives_elements && !scalar.is_float() {
            return Err(Error::EmptyReduction { operator: "quantile".into() });
        }
        let count = element_count(&output.shape)?;
        check_fits(operands.source.queue(), count, output.element.size.max(4))?;
        Ok(vec![output])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (place, shape, planner) =
            (&places[0], &places[0].view.layout.shape, Planner::of(job.queue()));
        let source = with_mask(&bits_of(&inputs.source)?, inputs.mask.as_ref())?;
        let mut lines = match inputs.grouping.offsets() {
            Some(offsets) => {
                Lines::new(source, &[true])?.within(checked_bounds(job, offsets, &inputs.source)?)
            }
            None => Lines::in_any_order(source, &inputs.is_within()?)?,
        };
        if shape.contains(&0) {
            return Ok(());
        }
        // The kernels write whole words.
        let (size, mut words) = (place.view.element.size, place.clone());
        if size < 4 {
            words.view = job
                .scratch(u32::element_type(), element_count(shape)?)?
                .view(shape, Order::RowMajor)?;
        }
        let is_share_axis =
            Vec::from_iter((0..shape.len()).map(|axis| axis == 0 && self.has_share_axis));
        let results = Destination::new(job, &words, &is_share_axis, |_| true)?;

        if lines.bounds.is_some() {
            let bindings = lines.boxes(&planner.limits)?.len() as u64;
            check_limit("bindings of a source whose segments give quantiles", bindings, 1)?;
        } else if lines.need_copying(&planner.limits) {
            lines = Lines::in_any_order(lines.copied(job)?, &lines.is_within)?;
        }
        let (keys, &Self { method, gives_elements, .. }) =
            (&Keys::ascending(inputs.source.scalar()), self);
        let skips_nan = self.skips_nan && keys.scalar.is_float();
        let is_masked = is_masked(&lines.source.element());
        let (shape, has_tags) = (planner.shape_of(&lines, keys), skips_nan || is_masked);
        let plan = planner.quantiles(shape, self.shares.len() as u64, has_tags, is_masked);
        if let QuantilePlan::Sort = plan {
            lines = sorted(job, &lines, keys)?;
        }
        let most = if let QuantilePlan::Search = plan { MAX_SEARCHES } else { MAX_SHARES };
        for (first, shares) in (0..).step_by(most).zip(self.shares.chunks(most)) {
            let results = results.table.only_columns(first..first + shares.len() as u64)?;
            let sought = Sought::Quantiles { shares, method, gives_elements };
            let finder =
                Finder { planner: &planner, lines: &lines, keys, skips_nan, sought, results };
            match plan {
                QuantilePlan::Network(network) => finder.sort(job, network, has_tags),
                QuantilePlan::Sort => finder.pick(job),
                QuantilePlan::Search => finder.search(
                    job,
                    planner.search(shape, 8 * keys.scalar.size(), shares.len() as u64),
                ),
            }?;
        }
        results.finish(job)?;
        if size < 4 {
            let bits = computed("x", bits_type(size), &[("x", &RawSource::from(words))])?;
            bits.store(job, &RawView { element: bits.element(), ..place.view.clone() })?;
        }
        Ok(())
    }

    fn skip_nan(&mut self, _: &mut Operands) -> Built<()> {
        self.skips_nan = true;
        Ok(())
    }
}

/// The same `lines`, each in order in scratch memory.
fn sorted(job: &mut Job, lines: &Lines, keys: &Keys) -> Result<Lines> {
    let table = Table::scratch(job, bits_type(keys.scalar.size()), lines.count(), lines.len())?;
    Pairs { lines, keys, values: Values::None, sorted_keys: Some(&table), sorted_values: None }
        .sort(job)?;
    Ok(lines.over_table(&table))
}
