//! Finds the reductions that maps take of their own rows, and makes one call of them all.

use std::sync::Arc;

use wycl_runtime::internal::{ElementType, PerAxis, RawView, Runtime};

use super::RESULT_OF_FOLD;
use super::kernel::{MAX_OUTPUTS, RowFusing};
use super::planner::{Planner, Work};
use crate::call::{Call, Grouping, MAX_SHARED_STAGES, Operands, Room};
use crate::graph::{Graph, Map, Mapping, Node, Step};
use crate::operator::Spec;
use crate::stages::are_alike;
use crate::tuning::Limits;

/// Each takes workgroup memory, and a copy of the maps before it.
const MAX_FOLDS: usize = 4;

/// The call that stores `sources` in one kernel with their reductions, if there can be one.
pub(crate) fn fused(sources: &[Graph]) -> Option<Arc<Call>> {
    let takes_folds = |source: &Graph| source.node().is_some_and(|node| node.takes_a_fold);
    if sources.len() > MAX_OUTPUTS || !sources.iter().all(takes_folds) {
        return None;
    }
    let whole = sources.iter().max_by_key(|source| source.count())?;
    let mut pattern = Pattern::of(whole.shape());
    let outputs = sources.iter().map(|source| pattern.step(source)).collect::<Option<Vec<_>>>()?;
    let (queue, is_within) = (whole.queue(), pattern.is_within.as_ref()?);
    let first_within = is_within.iter().position(|&is| is)?;

    let (rows, len) = whole.shape().split_at(first_within);
    let row_shape = [rows, &vec![1; len.len()]].concat();
    let binding_bytes = Limits::of(queue).binding_bytes;
    let has_place = |source: &Graph| {
        (source.shape() == whole.shape() || source.shape() == row_shape)
            && source.count().saturating_mul(source.element().size.into()) <= binding_bytes
    };
    let is_plain = is_within[first_within..].iter().all(|&is| is) && sources.iter().all(has_place);
    if !is_plain || !pattern.fits(whole, sources.len()) {
        return None;
    }
    let (operators, folded): (Vec<_>, Vec<_>) =
        pattern.folds.into_iter().map(|fold| (fold.operator, fold.source)).unzip();
    let work = Work {
        rows: rows.iter().product(),
        len: len.iter().product(),
        element_bytes: pattern.element_bytes,
        slot_bytes: operators.iter().map(|operator| operator.accumulator.shader_stride()).sum(),
        steps: (operators.len() + outputs.len()) as u64,
        text_len: pattern.text_len,
    };
    let verb = RowFusing { teams: Planner::of(queue).teams(work)?, operators };
    let mut steps = [folded, outputs].concat();
    let operands = Operands {
        others: steps.split_off(1),
        origin: whole.node()?.origin,
        ..Operands::of(steps.remove(0))
    };
    let axes = Vec::from_iter(first_within as i32..whole.shape().len() as i32);
    Some(Call::new(operands.by(Grouping::Axes(axes)), verb))
}

struct Fold {
    call: Arc<Call>,
    operator: Spec,
    /// Its elements, with any mask.
    source: Graph,
    /// The map that stands for its result.
    result: Graph,
}

/// What the maps under some sources are made of. The driver must find nothing among them to store by itself.
#[derive(Default)]
struct Pattern<'a> {
    shape: &'a [u64],
    is_within: Option<PerAxis<bool>>,
    /// Each comes after those that it takes.
    folds: Vec<Fold>,
    /// The results of other calls, and the tables.
    others: Vec<&'a Graph>,
    views: Vec<&'a RawView>,
    /// The most inputs that the kernel may have beside those views, and its tables.
    further_views: usize,
    tables: usize,
    has_faults: bool,
    /// Of the inputs that differ from row to row.
    element_bytes: u32,
    text_len: usize,
    /// Those of the present step.
    stages: usize,
    shallowest_fold: Option<u32>,
}

impl<'a> Pattern<'a> {
    fn of(shape: &'a [u64]) -> Self {
        Self { shape, ..Self::default() }
    }

    fn fits(&self, whole: &Graph, outputs: usize) -> bool {
        // A call that is read in another way too runs by itself, and must not run twice.
        let hides_fold = |other: &&Graph| {
            other.node().is_some_and(|node| {
                Some(node.depth) > self.shallowest_fold || self.fold_at(node).is_some()
            })
        };
        let bindings = self.tables + usize::from(self.has_faults) + outputs.saturating_sub(3);
        Room::for_calls(whole.queue(), false, false)
            .holds(self.views.len() + self.further_views, bindings)
            && !self.others.iter().any(hides_fold)
    }

    fn fold_at(&self, node: &Node) -> Option<&Fold> {
        let Step::Output(call, _) = &node.step else { return None };
        self.folds.iter().find(|fold| Arc::ptr_eq(&fold.call, call))
    }

    /// The source of one step of the kernel, with a variable in the place of each fold.
    fn step(&mut self, source: &'a Graph) -> Option<Graph> {
        self.stages = 0;
        self.visit(source, true)
    }

    /// Unless `source` `lies_as_given`, its shape or its order is changed on the way.
    fn visit(&mut self, source: &'a Graph, lies_as_given: bool) -> Option<Graph> {
        self.stages += usize::from(source.node().is_some());
        if source.limit().is_some() || self.stages > MAX_SHARED_STAGES {
            return None;
        }
        let node = match source {
            Graph::Lazy(node) => node,
            Graph::Memory(array) => {
                return self.view(source, &array.view, lies_as_given).then(|| source.clone());
            }
        };
        match &node.step {
            Step::Map(map) => return self.map(source, map, lies_as_given),
            Step::Changed(inner, _) => {
                let before = self.further_views;
                self.visit(inner, false)?;
                self.further_views = self.further_views.max(before + 1);
            }
            Step::Output(call, _) if lies_as_given && self.is_fold(source, call) => {
                return self.fold(node, call);
            }
            _ => {
                let is_known =
                    |other: &&Graph| other.node().is_some_and(|other| Arc::ptr_eq(other, node));
                if !lies_as_given || !self.others.iter().any(is_known) {
                    self.further_views += 1;
                    self.hold(source);
                }
                self.others.push(source);
                let bytes = source.count().saturating_mul(source.element().size.into());
                (bytes <= Limits::of(source.queue()).binding_bytes).then_some(())?;
            }
        }
        Some(source.clone())
    }

    fn hold(&mut self, source: &Graph) {
        if source.count() == self.shape.iter().product::<u64>() {
            self.element_bytes += source.element().size;
        }
    }

    /// Whether one dispatch reaches all of `view`, whose rows lie together.
    fn view(&mut self, source: &Graph, view: &'a RawView, lies_as_given: bool) -> bool {
        if !lies_as_given {
            self.further_views += 1;
            self.hold(source);
        } else if !self.views.iter().any(|known| are_alike(known, view)) {
            self.views.push(view);
            self.hold(source);
        }
        let (span, size) = (view.layout.span(view.element.size), u64::from(view.element.size));
        let finest = view.layout.shape.last().zip(view.layout.strides.last());
        span.end - span.start <= Limits::of(&view.queue).binding_bytes
            && finest.is_none_or(|(&len, stride)| len == 1 || stride.unsigned_abs() <= 4 * size)
    }

    fn map(&mut self, source: &'a Graph, map: &'a Map, lies_as_given: bool) -> Option<Graph> {
        let (node, code) = (source.node()?, &map.code);
        if source.queue().cuts_loops() && code.has_loops() {
            return None;
        }
        let tables = code.environment.bindings() + map.tables.len() + map.lookups.len();
        self.others.extend(map.tables.iter().map(|(_, table)| table));
        self.others.extend(map.lookups.iter().map(|(_, table, _)| table));
        (self.tables, self.has_faults) =
            (self.tables + tables, self.has_faults || source.may_fault());
        self.text_len += code.texts().map(str::len).sum::<usize>();
        // The driver may store a search, or a small map that looks up or checks, which makes another view.
        let is_repeated = source.shape() != self.shape && (tables > 0 || source.may_fault());
        let may_search = tables > 0 && code.has_loops();
        self.further_views += usize::from(!node.takes_a_fold && (is_repeated || may_search));

        let inputs = map
            .inputs
            .iter()
            .map(|input| self.visit(input, lies_as_given))
            .collect::<Option<Vec<_>>>()?;
        if !node.takes_a_fold || !lies_as_given {
            return Some(source.clone());
        }
        let step = Step::Map(Map { inputs, ..map.clone() });
        Some(Node::graph(
            source.queue(),
            source.element(),
            node.shape.clone(),
            None,
            node.origin,
            step,
        ))
    }

    /// Whether `call` gives `result` from the same rows as any earlier fold does.
    fn is_fold(&mut self, result: &Graph, call: &Call) -> bool {
        let operands = &call.operands;
        let (Some(_), Ok(is_within)) = (call.verb.folding(), operands.is_within()) else {
            return false;
        };
        let keeps_axes = match operands.grouping {
            Grouping::Whole | Grouping::Axes(_) => operands.keepdims || result.shape().is_empty(),
            _ => false,
        };
        keeps_axes
            && operands.source.shape() == self.shape
            && *self.is_within.get_or_insert_with(|| is_within.clone()) == is_within
    }

    fn fold(&mut self, node: &'a Node, call: &'a Arc<Call>) -> Option<Graph> {
        if let Some(known) = self.fold_at(node) {
            return Some(known.result.clone());
        }
        let operands = call.running();
        let (operator, queue) = (operands.masking(call.verb.folding()?), operands.source.queue());
        // Folds within each other would recurse.
        self.shallowest_fold =
            Some(self.shallowest_fold.map_or(node.depth, |depth| depth.min(node.depth)));
        if operator.least_trips(queue) > 0 || node.depth as usize > MAX_FOLDS * MAX_SHARED_STAGES {
            return None;
        }
        self.has_faults |= operator.may_fault();
        // The source and the mask are one step, and so share its stages.
        let outer = std::mem::take(&mut self.stages);
        let mut source = self.visit(&operands.source, true)?;
        if let Some(mask) = &operands.mask {
            let both = [("x", &source), ("keeps", &self.visit(mask, true)?)];
            source = Graph::computed("Value(x, keeps)", operator.value.clone(), &both).ok()?;
        }
        self.stages = outer;
        let body = format!("{RESULT_OF_FOLD}{}", self.folds.len());
        let element: ElementType = operator.output.clone();
        let result = Mapping::new(queue, &body, element, None).broadcast(&node.shape).0.ok()?;
        self.folds.push(Fold { call: Arc::clone(call), operator, source, result: result.clone() });
        (self.folds.len() <= MAX_FOLDS).then_some(result)
    }
}
