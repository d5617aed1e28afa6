//! A source as users build it: memory, and the maps and calls that will run once it has an ending.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use wycl_runtime::internal::{
    Change, ElementType, Environment, Layout, Mistake, Origin, RawArray, RawView, Runtime,
    ScalarType, Text, blaming, check_limit, element_count,
};
use wycl_runtime::{Error, Order, Queue, Result};

use crate::call::{Call, Output};
use crate::stages::Code;

/// A function of WGSL has at most 255 parameters.
const MAX_INPUTS_OF_A_MAP: u64 = 128;
/// A graph that is no deeper may be dropped by recursion.
const SHALLOW: u32 = 16;

/// What has been built, or the first mistake in building it.
pub type Built<T = Graph> = Result<T, Mistake>;

#[derive(Clone)]
pub enum Graph {
    Memory(Arc<RawArray>),
    Lazy(Arc<Node>),
}

/// Elements that have yet to be computed. Sources that share a node share that work.
#[derive(Clone)]
pub struct Node {
    queue: Queue,
    element: ElementType,
    pub(crate) shape: Vec<u64>,
    pub(crate) limit: Option<Limit>,
    pub(crate) depth: u32,
    /// A bit for each axis, from the last, along which what it takes from memory differs.
    data_axes: u8,
    /// Whether a map that its readers compute may find a fault.
    may_fault: bool,
    /// Whether it is the result of a reduction, or a map that takes one.
    pub(crate) takes_a_fold: bool,
    pub(crate) origin: Option<Origin>,
    pub(crate) step: Step,
}

#[derive(Clone)]
pub(crate) enum Step {
    Map(Map),
    Changed(Graph, Change),
    /// One output of a call.
    Output(Arc<Call>, usize),
    /// The same elements, in a buffer.
    Stored(Graph),
    /// The source's length on the device.
    Length(Graph),
    /// A source, and the count that is its new length.
    Limited(Graph, Graph),
    /// The node is being dropped.
    Gone,
}

#[derive(Clone)]
pub(crate) struct Map {
    pub(crate) code: Arc<Code>,
    pub(crate) inputs: Vec<Graph>,
    pub(crate) tables: Vec<(String, Graph)>,
    /// Tables of wycl's own: some places of a source that lies in a buffer, whatever its length on the device.
    pub(crate) lookups: Vec<(&'static str, Graph, Range<u64>)>,
}

impl Map {
    fn may_fault(&self) -> bool {
        self.code.faults() != 0 || self.inputs.iter().any(Graph::may_fault)
    }
}

/// What the host knows of a length on the device.
#[derive(Clone, Copy, PartialEq)]
pub struct Limit {
    pub axis: usize,
    pub is_selected: bool,
}

impl From<RawArray> for Graph {
    fn from(array: RawArray) -> Self {
        Self::Memory(Arc::new(array))
    }
}

impl From<RawView> for Graph {
    fn from(view: RawView) -> Self {
        RawArray::from(view).into()
    }
}

impl Graph {
    pub fn queue(&self) -> &Queue {
        match self {
            Self::Memory(array) => &array.view.queue,
            Self::Lazy(node) => &node.queue,
        }
    }

    pub fn element(&self) -> ElementType {
        match self {
            Self::Memory(array) => array.view.element.clone(),
            Self::Lazy(node) => node.element.clone(),
        }
    }

    /// The type of elements that are known to be scalars.
    pub fn scalar(&self) -> ScalarType {
        self.element().scalar().expect("the verb takes only scalars")
    }

    /// With a length on the device, this has the capacity.
    pub fn shape(&self) -> &[u64] {
        match self {
            Self::Memory(array) => &array.view.layout.shape,
            Self::Lazy(node) => &node.shape,
        }
    }

    pub fn limit(&self) -> Option<Limit> {
        match self {
            Self::Memory(array) => (array.length.as_ref())
                .map(|length| Limit { axis: length.axis, is_selected: length.is_selected }),
            Self::Lazy(node) => node.limit,
        }
    }

    pub(crate) fn node(&self) -> Option<&Arc<Node>> {
        if let Self::Lazy(node) = self { Some(node) } else { None }
    }

    pub fn may_fault(&self) -> bool {
        self.node().is_some_and(|node| node.may_fault)
    }

    /// Whether it may fault, and is not what [`Graph::guarded`] gives.
    pub fn needs_guard(&self) -> bool {
        self.may_fault()
            && !self
                .node()
                .is_some_and(|node| matches!(&node.step, Step::Map(map) if map.code.is_guard))
    }

    pub(crate) fn data_axes(&self) -> u8 {
        let differs = |axis: usize| {
            self.shape()[axis] > 1
                && match self {
                    Self::Memory(array) => array.view.layout.strides[axis] != 0,
                    Self::Lazy(node) => node.data_axes >> (node.shape.len() - 1 - axis) & 1 == 1,
                }
        };
        (0..self.shape().len()).fold(0, |bits, axis| bits << 1 | u8::from(differs(axis)))
    }

    pub(crate) fn output(call: &Arc<Call>, n: usize, own: &Output, limit: Option<Limit>) -> Self {
        let (queue, step) = (call.operands.source.queue(), Step::Output(Arc::clone(call), n));
        Node::graph(queue, own.element.clone(), own.seen_shape(), limit, call.operands.origin, step)
    }

    /// The same elements after `change`.
    pub fn changed(&self, change: Change, origin: Option<Origin>) -> Built {
        blaming(origin, || {
            let dense = Layout::dense(self.shape(), Order::RowMajor, 1);
            // The driver works out the length of a slice.
            let limited = self.limit().map(|limit| limit.axis);
            let moved = limited.filter(|&axis| change.part_of(self.shape(), axis).is_none());
            let (layout, axis) = change.apply(&dense, moved)?;
            let limit = self.limit().zip(axis.or(limited)).map(|(own, axis)| Limit { axis, ..own });
            let step = Step::Changed(self.clone(), change);
            Ok(Node::graph(
                self.queue(),
                self.element(),
                layout.shape.to_vec(),
                limit,
                origin,
                step,
            ))
        })
    }

    /// The elements of the type `value` that a `body` of wycl's own computes from the named `inputs`.
    pub fn computed(body: &str, value: ElementType, inputs: &[(&'static str, &Self)]) -> Built {
        let map = Mapping::running(inputs[0].1.queue(), Code::new(body, value, None)).exact();
        let inputs = inputs.iter().map(|&(name, input)| (name.into(), Ok(input.clone())));
        inputs.fold(map, |map, (name, input)| map.input(name, input, "the source")).0
    }
}

/// The one length of `operands` that go together under `shape`. Each comes with the axis there of its own first.
pub(crate) fn common_limit<'a>(
    shape: &[u64],
    operands: impl Iterator<Item = (&'a Graph, usize)> + Clone,
) -> Result<Option<Limit>> {
    let mut common = None::<Limit>;
    for (operand, first) in operands.clone() {
        let Some(Limit { axis, is_selected }) = operand.limit() else { continue };
        if operand.shape()[axis] != shape[first + axis] {
            let what = "the source with a length on the device";
            return Err(Error::shape(what, shape, operand.shape()));
        }
        let common = common.get_or_insert(Limit { axis: first + axis, is_selected });
        common.is_selected |= is_selected;
        let axes = 1 + u64::from(common.axis != first + axis);
        check_limit("axes with a length on the device in one call", axes, 1)?;
    }
    let is_whole = |limit: Limit, (operand, first): (&Graph, usize)| {
        let later = (first + operand.shape().len()).checked_sub(limit.axis + 1);
        operand.limit().is_none() && later.is_some_and(|bit| operand.data_axes() >> bit & 1 == 1)
    };
    let mut operands = operands;
    if common
        .is_some_and(|limit| limit.is_selected && operands.any(|operand| is_whole(limit, operand)))
    {
        return Err(one_side_selected());
    }
    Ok(common)
}

pub(crate) fn one_side_selected() -> Error {
    let cause = "cannot go element for element with a source that was not selected, since its elements have \
                 moved; use a mask in its place, select both, or give the other the length with `first`";
    Error::argument("a selection", cause)
}

/// The shape that NumPy would broadcast both to.
pub fn common_shape(first: &[u64], second: &[u64]) -> Option<Vec<u64>> {
    let (longer, shorter) =
        if first.len() < second.len() { (second, first) } else { (first, second) };
    let mut common = longer.to_vec();
    for (common, &len) in common.iter_mut().rev().zip(shorter.iter().rev()) {
        if *common == 1 {
            *common = len;
        } else if len != 1 && len != *common {
            return None;
        }
    }
    Some(common)
}

impl Node {
    pub(crate) fn graph(
        queue: &Queue,
        element: ElementType,
        shape: Vec<u64>,
        limit: Option<Limit>,
        origin: Option<Origin>,
        step: Step,
    ) -> Graph {
        let (queue, depth, data_axes, may_fault, takes_a_fold) =
            (queue.clone(), 0, 0, false, false);
        let mut node = Self {
            queue,
            element,
            shape,
            limit,
            depth,
            data_axes,
            may_fault,
            takes_a_fold,
            origin,
            step,
        };
        node.survey();
        Graph::Lazy(node.into())
    }

    /// Visits the nodes that it is made of.
    pub(crate) fn visit_parts<'a>(&'a self, visit: &mut dyn FnMut(&'a Arc<Self>)) {
        let mut visit = |part: &'a Graph| part.node().into_iter().for_each(&mut *visit);
        match &self.step {
            Step::Map(Map { inputs, tables, lookups, .. }) => {
                inputs.iter().for_each(&mut visit);
                tables.iter().for_each(|(_, table)| visit(table));
                lookups.iter().for_each(|(_, table, _)| visit(table));
            }
            Step::Changed(source, _) | Step::Stored(source) | Step::Length(source) => visit(source),
            Step::Limited(source, count) => [source, count].into_iter().for_each(visit),
            Step::Output(call, _) => call.operands.all().for_each(visit),
            Step::Gone => {}
        }
    }

    /// Takes note of a map's new parts or shape.
    fn review(&mut self) -> Result<()> {
        if let Step::Map(Map { inputs, .. }) = &self.step
            && inputs.iter().any(|input| input.limit().is_some())
        {
            let aligned =
                inputs.iter().map(|input| (input, self.shape.len() - input.shape().len()));
            self.limit = common_limit(&self.shape, aligned)?;
        }
        self.survey();
        Ok(())
    }

    fn survey(&mut self) {
        let mut depth = 0;
        self.visit_parts(&mut |part| depth = depth.max(part.depth));
        let data_axes = match &self.step {
            // A table is read at any index, so it is not paired with anything.
            Step::Map(map) => map.inputs.iter().fold(0, |bits, input| bits | input.data_axes()),
            Step::Changed(source, _) if source.data_axes() == 0 => 0,
            Step::Stored(source) | Step::Limited(source, _) => source.data_axes(),
            _ => u8::MAX,
        };
        self.may_fault = match &self.step {
            Step::Map(map) => map.may_fault(),
            Step::Changed(source, _) | Step::Limited(source, _) => source.may_fault(),
            _ => false,
        };
        self.takes_a_fold = match &self.step {
            Step::Map(map) => {
                map.inputs.iter().filter_map(Graph::node).any(|node| node.takes_a_fold)
            }
            Step::Output(call, _) => call.verb.folding().is_some(),
            _ => false,
        };
        (self.depth, self.data_axes) = (depth.saturating_add(1), data_axes);
    }

    /// Gives its parts to `orphans`, so that dropping it drops none of them.
    fn disown(&mut self, orphans: &mut Vec<Arc<Self>>) {
        self.visit_parts(&mut |part| orphans.push(Arc::clone(part)));
        (self.step, self.depth) = (Step::Gone, 0);
    }
}

/// Takes a long chain apart in a loop, where recursion would overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans = Vec::new();
        if self.depth > SHALLOW {
            self.disown(&mut orphans);
        }
        while let Some(node) = orphans.pop() {
            Arc::into_inner(node).iter_mut().for_each(|node| node.disown(&mut orphans));
        }
    }
}

/// An untyped [`Expression`](crate::Expression).
#[derive(Clone)]
pub struct Mapping(pub Built);

impl Mapping {
    /// A map with no inputs yet, and so of rank 0.
    pub fn new(
        queue: &Queue,
        body: impl Into<Text>,
        value: ElementType,
        origin: Option<Origin>,
    ) -> Self {
        Self::with_arithmetic(queue, Code::new(body, value, origin))
    }

    pub(crate) fn with_arithmetic(queue: &Queue, mut code: Code) -> Self {
        code.environment = code.environment.with_arithmetic();
        Self::running(queue, code)
    }

    pub(crate) fn running(queue: &Queue, code: Code) -> Self {
        let (value, origin) = (code.value.clone(), code.origin);
        Self(blaming(origin, || {
            value.check_size()?;
            let step = Step::Map(Map {
                code: code.into(),
                inputs: vec![],
                tables: vec![],
                lookups: vec![],
            });
            Ok(Node::graph(queue, value, vec![], None, origin, step))
        }))
    }

    /// The map in which `body` knows each element of `source` as `x`.
    pub fn of(source: Built, body: &str, value: ElementType, origin: Option<Origin>) -> Self {
        Self::of_text(source, body.into(), value, origin)
    }

    /// The same for a body that is known already.
    pub fn of_text(source: Built, body: Text, value: ElementType, origin: Option<Origin>) -> Self {
        Self(source.and_then(|source| {
            Self::new(source.queue(), body, value, origin)
                .input("x".into(), Ok(source), "the source")
                .0
        }))
    }

    /// The numbers 0, 1, 2… in row-major order.
    pub fn iota(queue: &Queue, shape: &[u64], scalar: ScalarType, origin: Option<Origin>) -> Self {
        match Code::iota(shape, scalar) {
            Ok(body) => Self::new(queue, body, scalar.into(), origin).broadcast(shape),
            Err(error) => Self(Err(Mistake(error, origin))),
        }
    }

    /// Adds an input. An error about its shape calls it `what`.
    pub fn input(self, name: Cow<'static, str>, input: Built, what: &str) -> Self {
        self.changed(|map, queue, shape| {
            let input = map.inputs.push_mut(input?);
            queue.check_owns(input.queue())?;
            if shape != input.shape() {
                *shape = broadcast(shape, input.shape(), what)?;
            }
            check_limit("inputs of one map", map.inputs.len() as u64, MAX_INPUTS_OF_A_MAP)?;
            Ok(Arc::make_mut(&mut map.code).take(name)?)
        })
    }

    /// Adds a source to read at any index.
    pub fn table(self, name: &str, table: Built) -> Self {
        self.changed(|map, queue, _| {
            Ok(queue.check_owns(map.tables.push_mut((name.into(), table?)).1.queue())?)
        })
    }

    pub fn broadcast(self, to: &[u64]) -> Self {
        self.changed(|_, _, shape| {
            Ok(broadcast(shape, to, "the argument of `broadcast`").map(|new| *shape = new)?)
        })
    }

    pub fn coordinates(self, name: &str) -> Self {
        self.with_code(|code| code.environment.claim(code.coordinates.insert(name.into()), &[]))
    }

    /// Changes what the body can use besides its inputs.
    pub fn with_environment(self, change: impl FnOnce(&mut Environment) -> Result<()>) -> Self {
        self.with_code(|code| change(&mut code.environment))
    }

    /// For a body of wycl's own, whose values fit their type.
    pub fn exact(self) -> Self {
        self.with_code(|code| {
            code.needs_rounding = false;
            Ok(())
        })
    }

    /// The call that stores its elements.
    pub fn call(&self) -> Built<Arc<Call>> {
        Call::storing(self.0.clone()?)
    }

    pub(crate) fn with_code(self, change: impl FnOnce(&mut Code) -> Result<()>) -> Self {
        self.with_node(|node| {
            let Step::Map(map) = &mut node.step else { unreachable!("it is a map") };
            change(Arc::make_mut(&mut map.code))?;
            node.may_fault = map.may_fault();
            Ok(())
        })
    }

    pub(crate) fn changed(
        self,
        change: impl FnOnce(&mut Map, &Queue, &mut Vec<u64>) -> Built<()>,
    ) -> Self {
        self.with_node(|node| {
            let Step::Map(map) = &mut node.step else { unreachable!("it is a map") };
            change(map, &node.queue, &mut node.shape)?;
            Ok(node.review()?)
        })
    }

    fn with_node(mut self, change: impl FnOnce(&mut Node) -> Built<()>) -> Self {
        let outcome = self.own_node().map(|node| blaming(node.origin, || change(node)));
        if let Some(Err(mistake)) = outcome {
            self.0 = Err(mistake);
        }
        self
    }

    /// Its node, which nothing else holds. What is not a map becomes the input of one.
    fn own_node(&mut self) -> Option<&mut Node> {
        let own = self.0.as_ref().ok()?;
        if !own.node().is_some_and(|node| matches!(node.step, Step::Map(_))) {
            self.0 = Self::wrapping(own.clone());
        }
        if let Ok(Graph::Lazy(node)) = &mut self.0 { Some(Arc::make_mut(node)) } else { None }
    }

    /// The same elements, as a map that users may change.
    pub(crate) fn opened(self) -> Self {
        let is_closed =
            |node: &Arc<Node>| matches!(&node.step, Step::Map(map) if map.code.is_closed);
        Self(self.0.and_then(|own| {
            if own.node().is_some_and(is_closed) { Self::wrapping(own) } else { Ok(own) }
        }))
    }

    fn wrapping(source: Graph) -> Built {
        Graph::computed("x", source.element(), &[("x", &source)])
    }
}

fn broadcast(shape: &[u64], other: &[u64], what: &str) -> Result<Vec<u64>> {
    let common = common_shape(shape, other).ok_or_else(|| Error::shape(what, shape, other))?;
    element_count(&common).map(|_| common)
}
