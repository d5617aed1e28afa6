//! Chooses how windows are folded: each by itself where they overlap little, and otherwise one axis after another.

use wycl_engine::internal::{Built, Call, Graph, Grouping, Operands, Spec, Tuning};
use wycl_reduce::internal::Reducing;
use wycl_runtime::MAX_RANK;
use wycl_runtime::internal::Change;

use crate::blocks::fold_by_blocks;
use crate::geometry::Slide;
use crate::kernels::{Kernel, fold_by};
use crate::padding::{needs_padding, padded, pairs};
use crate::planner::{Planner, Shape, Sizes};

/// Up to so many dispatches' worth of loads take less time than a pass for each axis. Reasoned, not measured.
const BRIEF_DISPATCHES: u64 = 64;

/// The fold of each window of `source`, by an `operator` that uses no index. The caller has checked it for any empty window.
pub(crate) fn fold(source: &Graph, slides: &[Slide], operator: &Spec) -> Built {
    let (queue, shape) = (source.queue(), source.shape());
    let overlap =
        slides.iter().map(|slide| slide.overlap(shape[slide.axis])).fold(1, u64::saturating_mul);
    let tuning = Tuning::of(queue);
    let overlaps_little = overlap <= tuning.window.most_overlap;
    let is_brief = slides.len() > 1
        && source.count().saturating_mul(overlap) <= BRIEF_DISPATCHES * tuning.dispatch_elements;
    let planner = Planner::of(queue, operator);
    let is_small = |planner: &Planner| planner.folds_directly(slides, shape, Sizes::of(operator));
    if (overlaps_little || is_brief)
        && source.limit().is_none()
        && planner.as_ref().is_some_and(is_small)
    {
        return fold_by(Kernel::Direct, source, None, slides, operator);
    }
    if overlaps_little && !needs_padding(source, slides) {
        return fold_as_a_view(source, slides, operator);
    }
    // The last axis comes first, which keeps a window's elements in row-major order.
    if let [earlier @ .., _, last] = slides {
        let partials = fold(source, &[*last], &operator.unfinished())?;
        return fold(&partials, &slides[..=earlier.len()], &operator.merging());
    }
    if let Some(folds) =
        planner.and_then(|planner| fold_in_tiles(&planner, source, slides[0], operator))
    {
        return folds;
    }
    let (source, operator) = match needs_padding(source, slides) {
        true => (padded(pairs(source, None)?, slides)?, operator.masked()),
        false => (source.clone(), operator.clone()),
    };
    if overlaps_little {
        fold_as_a_view(&source, slides, &operator)
    } else {
        fold_by_blocks(&source, slides[0], &operator.never_empty())
    }
}

fn fold_in_tiles(
    planner: &Planner,
    source: &Graph,
    slide: Slide,
    operator: &Spec,
) -> Option<Built> {
    let (shape, axis) = (source.shape(), slide.axis);
    let is_beside = |other: usize| match source {
        Graph::Memory(array) => {
            let strides = &array.view.layout.strides;
            strides[other].unsigned_abs() < strides[axis].unsigned_abs()
        }
        _ => other > axis,
    };
    let side =
        (0..shape.len()).filter(|&other| is_beside(other)).map(|other| shape[other]).product();
    let lines = Shape { lines: source.count() / shape[axis].max(1), len: shape[axis], side };
    let tiling =
        planner.tiling(slide, lines, Sizes::of(operator)).filter(|_| shape.len() < MAX_RANK)?;
    let fold_gaps = || {
        let unfinished = operator.unfinished();
        let blocks = fold(
            source,
            &[Slide { len: tiling.starts, step: tiling.starts, ..slide }],
            &unfinished,
        )?;
        fold(
            &blocks,
            &[Slide { axis, len: tiling.gap_blocks, step: 1, before: 0, after: 0 }],
            &unfinished.merging(),
        )
    };
    let gaps = (tiling.gap_blocks > 0).then(fold_gaps).transpose();
    Some(gaps.and_then(|gaps| fold_by(Kernel::Tiles(tiling), source, gaps, &[slide], operator)))
}

/// A view of `source` with one more axis for each of `slides`, and the grouping along those. It has its padding already.
pub(crate) fn slid(source: &Graph, slides: &[Slide]) -> Built<Operands> {
    let slide = |source: Graph, &Slide { axis, len, step, .. }: &Slide| {
        source.changed(Change::Slide { axis, len, step }, None)
    };
    let axes = Grouping::Axes(Vec::from_iter(-(slides.len() as i32)..0));
    Ok(Operands::of(slides.iter().try_fold(source.clone(), slide)?).by(axes))
}

fn fold_as_a_view(source: &Graph, slides: &[Slide], operator: &Spec) -> Built {
    Call::new(slid(source, slides)?, Reducing::by(operator.never_empty())).output(0)
}
