//! The verb `window`, which is made of reductions, scans and quantiles.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{Built, Call, Composition, Graph, Limits, Mapping, Operands, Spec};
use wycl_runtime::internal::{Change, ScalarType, check_limit, sort_few};
use wycl_sort::internal::Quantiling;

use crate::fold::{fold, slid};
use crate::geometry::{Geometry, Slide};
use crate::padding::{needs_padding, padded, pairs};

/// Each window of a quantile is searched by itself.
const MAX_QUANTILE_WINDOW: u64 = 1 << 12;

/// What is said of each window.
#[derive(Clone)]
pub enum Summary {
    Fold(Spec),
    Quantile(Quantiling),
}

#[derive(Clone)]
pub struct Windowing {
    pub(crate) summary: Summary,
    pub(crate) geometry: Geometry,
    /// The index of the source's first element, where that is a part of a stream.
    pub(crate) first_index: u64,
}

impl Windowing {
    pub fn of(summary: Summary, geometry: Geometry) -> Self {
        Self { summary, geometry, first_index: 0 }
    }

    /// The most that an element takes in any array that is made for it.
    pub(crate) fn widest_bytes(&self) -> u32 {
        // With its index and whether it counts.
        const BESIDE: u32 = 16;
        match &self.summary {
            Summary::Fold(operator) => operator.accumulator.size.max(operator.value.size + BESIDE),
            Summary::Quantile(_) => BESIDE,
        }
    }

    pub(crate) fn skip_nan(&mut self) {
        match &mut self.summary {
            Summary::Fold(operator) => *operator = operator.clone().skipping_nan(),
            Summary::Quantile(quantiling) => quantiling.skips_nan = true,
        }
    }
}

impl Composition for Windowing {
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>> {
        let slides = self.geometry.slides(&operands.grouping, operands.source.shape())?;
        let limited = slides.iter().find(|slide| Some(slide.axis) == operands.limited_axis());
        let windows = Windows { operands, slides: &slides, limited };
        let results = match &self.summary {
            Summary::Fold(operator) => windows.fold(operator, self.first_index)?,
            Summary::Quantile(quantiling) => windows.quantiles(quantiling)?,
        };
        Ok(vec![windows.with_length(results)?])
    }
}

struct Windows<'a> {
    operands: &'a Operands,
    slides: &'a [Slide],
    /// The one along a length on the device.
    limited: Option<&'a Slide>,
}

impl Windows<'_> {
    fn elements(&self, slide: &Slide) -> u64 {
        self.operands.source.shape()[slide.axis]
    }

    fn fold(&self, operator: &Spec, first_index: u64) -> Built {
        let (mut source, mut operator) = (self.operands.source.clone(), operator.clone());
        // A length on the device may leave a window nothing but its padding.
        let may_be_empty = |slide: &Slide| slide.has_empty_window(self.elements(slide));
        let is_open = self.limited.is_some_and(|slide| slide.has_empty_window(0))
            || self.slides.iter().any(may_be_empty);
        self.operands.masking(&operator).check_count((!is_open).then_some(1))?;
        operator.check_size()?;
        if operator.uses_index {
            let mut shape = vec![1; source.shape().len()];
            self.slides.iter().for_each(|slide| shape[slide.axis] = self.elements(slide));
            let count: u64 = shape.iter().product();
            check_limit(
                "elements along the axes of a window with indices",
                count,
                u32::MAX.into(),
            )?;
            operator.check_indices(first_index + count)?;
            operator = operator.indexed(first_index)?;
            let places = Mapping::iota(source.queue(), &shape, ScalarType::U32, None).0?;
            source = source
                .formula("Value(x, place)", operator.value.clone())
                .with("place", &places)
                .0?;
        }
        if let Some(mask) = &self.operands.mask {
            (source, operator) = (pairs(&source, Some(mask))?, operator.masked());
        }
        fold(&source, self.slides, &operator)
    }

    fn quantiles(&self, quantiling: &Quantiling) -> Built {
        let len = self.slides.iter().fold(1u64, |len, slide| len.saturating_mul(slide.len));
        check_limit("elements in the window of a quantile", len, MAX_QUANTILE_WINDOW)?;
        let (source, mask) = (&self.operands.source, self.operands.mask.as_ref());
        let pairs = match needs_padding(source, self.slides) {
            true => Some(padded(pairs(source, mask)?, self.slides)?),
            false => mask.map(|mask| pairs(source, Some(mask))).transpose()?,
        };
        let (mut all, mut slides) = (pairs.clone().unwrap_or(source.clone()), self.slides.to_vec());
        // A quantile would copy each window that one binding cannot reach, so those get their axes last.
        let (rank, first) = (all.shape().len(), self.slides[0]);
        let span = all.shape()[first.axis + 1..]
            .iter()
            .fold(first.len, |span, &len| span.saturating_mul(len));
        let mut order = Vec::from_iter(0..rank as i32);
        if span > Limits::of(all.queue()).binding_bytes / 2 / u64::from(all.element().size) {
            sort_few(&mut order, |&axis| {
                self.slides.iter().any(|slide| slide.axis == axis as usize)
            });
            all = all.changed(Change::Permute(order.clone()), None)?;
            slides
                .iter_mut()
                .zip(rank - self.slides.len()..)
                .for_each(|(slide, axis)| slide.axis = axis);
        }
        // A map is not computed again for each window.
        let mut operands =
            slid(&if matches!(all, Graph::Memory(_)) { all } else { all.stored() }, &slides)?;
        if pairs.is_some() {
            operands.mask = Some(operands.source.formula("x._1", ScalarType::Bool).0?);
            operands.source = operands.source.formula("x._0", source.element()).0?;
        }
        let results = Call::new(operands, quantiling.clone()).output(0)?;
        let shares = i32::from(quantiling.has_share_axis);
        let mut back = Vec::from_iter(0..shares + rank as i32);
        sort_few(&mut back[shares as usize..], |&axis| order[(axis - shares) as usize]);
        if back.is_sorted() { Ok(results) } else { results.changed(Change::Permute(back), None) }
    }

    /// `results`, of which only those count whose windows a length on the device leaves.
    fn with_length(&self, results: Graph) -> Built {
        let (Some(slide), source) = (self.limited, &self.operands.source) else {
            return Ok(results);
        };
        let what = "places along a length on the device, with their padding";
        check_limit(what, slide.padded(self.elements(slide)), u32::MAX.into())?;
        let body = "select(0u, (x + padding - len) / each + 1u, x + padding >= len)";
        let count = source
            .length()
            .formula(body, ScalarType::U32)
            .knowing("padding", slide.padded(0) as u32);
        let count = count
            .knowing("len", slide.len as u32)
            .knowing("each", slide.step.min(u32::MAX.into()) as u32);
        let axis = slide.axis + results.shape().len() - source.shape().len();
        results.limited(axis, &count.0?, source.limit().is_some_and(|limit| limit.is_selected))
    }
}
