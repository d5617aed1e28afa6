//! Turns the graph under a call into one job: maps are fused, and calls write to scratch memory.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::fast::FixedState;
use wycl_runtime::internal::{
    Change, Copying, Job, Length, Mistake, Origin, RawArray, RawBuffer, RawView, ScalarType,
    Storage, blaming, check_limit, element_count, is_slowest, loses_length, sort_few,
};
use wycl_runtime::{Element, Error, Order, Queue, Result};

use super::fitting::Room;
use super::{Call, Extent, Grouping, Inputs, Offsets, Output};
use crate::graph::{Built, Graph, Map, Node, Step};
use crate::source::RawSource;
use crate::stages::{Stage, Stages, computed_with};
use crate::tuning::Limits;

const MAX_STEPS: u64 = 1 << 16;

/// A source that is ready to be read, and the scratch memory that it needs.
#[derive(Clone)]
pub(super) struct Ready {
    pub(super) source: RawSource,
    pub(super) leases: Leases,
}

/// Scratch memory is released with the last lease on it.
pub(super) type Leases = Vec<Rc<Arc<Storage>>>;

/// What is done once, however often it is reached.
#[derive(Clone, Copy)]
enum Task<'a> {
    Node(&'a Node),
    Call(&'a Arc<Call>),
}

impl<'a> Task<'a> {
    fn key(self) -> usize {
        match self {
            Self::Node(node) => std::ptr::from_ref(node).addr(),
            Self::Call(call) => Arc::as_ptr(call).addr(),
        }
    }

    /// Puts the tasks that it needs on a `stack`.
    fn push_needs(self, stack: &mut Vec<(Self, bool)>) {
        let (first, mut push) =
            (stack.len(), |node: &'a Arc<Node>| stack.push((Self::Node(node), false)));
        match self {
            Self::Node(Node { step: Step::Output(call, _), .. }) => {
                stack.push((Self::Call(call), false))
            }
            Self::Node(node) => node.visit_parts(&mut push),
            Self::Call(call) => call.running().all().filter_map(Graph::node).for_each(push),
        }
        // The deepest is done first, so that few results wait for it.
        stack[first..].reverse();
        sort_few(&mut stack[first..], |(task, _)| task.depth());
    }

    fn depth(self) -> u32 {
        if let Self::Node(node) = self { node.depth } else { 0 }
    }

    /// Whether it has elements that may not count.
    fn may_excuse(self) -> bool {
        match self {
            Self::Node(Node { step: Step::Map(map), .. }) if map.code.is_guard => true,
            Self::Node(Node { step: Step::Changed(_, Change::Slice { .. }), .. }) => true,
            Self::Node(node) => node.limit.is_some(),
            Self::Call(call) => call.operands.limited_axis().is_some(),
        }
    }
}

/// The results of a task, until its last reader has taken them.
#[derive(Default)]
struct Done {
    readers: usize,
    /// Those of them that want only its length.
    length_readers: usize,
    results: Vec<Ready>,
}

pub(super) struct Driver {
    pub(super) job: Job,
    done: HashMap<usize, Done, FixedState>,
    /// The job's own copy of each length, by the memory and the address of its count, and its capacity.
    lengths: HashMap<(usize, u64, u64), Length, FixedState>,
    /// Whether any mask, slice or length in the job may excuse a fault.
    pub(super) may_excuse: bool,
}

impl Driver {
    pub(super) fn new(queue: &Queue) -> Self {
        let (done, lengths, may_excuse) = Default::default();
        Self { job: Job::new(queue), done, lengths, may_excuse }
    }

    /// Appends all that `call` needs, and returns its inputs.
    pub(super) fn up_to(call: &Arc<Call>) -> Built<(Self, Inputs)> {
        let mut driver = Self::new(call.operands.source.queue());
        if let Some(inputs) = call.operands.plain() {
            return Ok((driver, inputs));
        }
        driver.prepare(std::slice::from_ref(call))?;
        let (inputs, _) = driver.inputs(call)?;
        Ok((driver, inputs))
    }

    /// Appends all that the `last` calls need, none of which is needed itself.
    pub(super) fn prepare(&mut self, last: &[Arc<Call>]) -> Built<()> {
        let order = self.in_order(last)?;
        self.may_excuse =
            last.iter().map(Task::Call).chain(order.iter().copied()).any(Task::may_excuse);
        for task in order {
            let results = match task {
                Task::Node(node) => vec![self.node(node)?],
                Task::Call(call) => self.call(call)?,
            };
            self.done.entry(task.key()).or_default().results = results;
        }
        Ok(())
    }

    /// The tasks that the `last` calls need, each after those that it needs itself. It counts their readers too.
    fn in_order<'a>(&mut self, last: &'a [Arc<Call>]) -> Result<Vec<Task<'a>>> {
        let (mut stack, mut order) = (Vec::new(), Vec::new());
        last.iter().rev().for_each(|call| Task::Call(call).push_needs(&mut stack));
        sort_few(&mut stack, |(task, _)| task.depth());
        while let Some((task, has_its_needs)) = stack.pop() {
            if has_its_needs {
                order.push(task);
                continue;
            }
            let done = self.done.entry(task.key()).or_default();
            done.readers += 1;
            if done.readers == 1 {
                check_limit("steps under one ending", self.done.len() as u64, MAX_STEPS)?;
                stack.push((task, true));
                task.push_needs(&mut stack);
                if let Task::Node(Node { step: Step::Length(Graph::Lazy(of)), .. }) = task {
                    self.done.entry(Task::Node(of).key()).or_default().length_readers += 1;
                }
            }
        }
        Ok(order)
    }

    fn queue(&self) -> Queue {
        self.job.queue().clone()
    }

    fn result(&mut self, task: Task<'_>, n: usize) -> Ready {
        let done = self.done.get_mut(&task.key()).expect("a task is done before its readers");
        done.readers -= 1;
        if done.readers > 0 {
            return done.results[n].clone();
        }
        let mut results = std::mem::take(&mut done.results);
        let result = results.swap_remove(n);
        results.into_iter().for_each(|unread| self.release(unread.leases));
        result
    }

    fn take(&mut self, source: &Graph) -> Result<Ready> {
        let array = match source {
            Graph::Lazy(node) => return Ok(self.result(Task::Node(node), 0)),
            Graph::Memory(array) => array,
        };
        let mut source = RawSource::from(array.view.clone());
        if let Some(given @ Length { count, axis, .. }) = &array.length {
            let key = (Arc::as_ptr(&count.storage).addr(), count.offset, source.shape[*axis]);
            if !self.lengths.contains_key(&key) {
                self.lengths.insert(key, given.checked(&mut self.job, key.2)?);
            }
            source.length = Some(self.lengths[&key].along(*axis));
        }
        Ok(Ready { source, leases: vec![] })
    }

    fn take_all<'a>(&mut self, sources: impl Iterator<Item = &'a Graph>) -> Result<Vec<Ready>> {
        // Room for four would be too large for the allocator's quickest way.
        let mut all = Vec::with_capacity(sources.size_hint().0);
        for source in sources {
            all.push(self.take(source)?);
        }
        Ok(all)
    }

    pub(super) fn release(&mut self, leases: Leases) {
        leases.into_iter().filter_map(Rc::into_inner).for_each(|scratch| self.job.release(scratch));
    }

    /// Replaces `ready` by a row-major copy. If that `is_cleared`, it has zeros past its length.
    pub(super) fn store(&mut self, ready: &mut Ready, is_cleared: bool) -> Built<()> {
        let source = &ready.source;
        let copy = self.job.scratch(source.element(), element_count(&source.shape)?)?;
        if is_cleared && source.length.is_some() {
            self.job.clear(&copy)?;
        }
        let view = copy.view(&source.shape, Order::RowMajor)?;
        declare_idle(&mut self.job, [source]);
        source.store(&mut self.job, &view).map_err(|error| blame(error, source.stages(), None))?;
        let source = RawSource::from(view).up_to(source.length.as_ref());
        let earlier =
            std::mem::replace(ready, Ready { source, leases: vec![Rc::new(copy.storage)] });
        self.release(earlier.leases);
        Ok(())
    }

    /// The one length of `sources`, each of which comes with the axis of its first. The device compares any that differ.
    fn common_length<'a>(
        &mut self,
        sources: impl Iterator<Item = (&'a RawSource, usize)>,
    ) -> Result<Option<Length>> {
        let (mut common, mut seen) = (None::<Length>, Vec::<&Length>::new());
        for (source, first) in sources {
            let is_new = |length: &&Length| !seen.iter().any(|known| known.is(length));
            let Some(length) = source.length.as_ref().filter(is_new) else { continue };
            seen.push(length);
            common = Some(match common {
                Some(common) => common.copied(&mut self.job, Copying::Equal(&length.count))?,
                None => length.along(first + length.axis),
            });
        }
        Ok(common)
    }

    fn node(&mut self, node: &Node) -> Built<Ready> {
        self.job.origin = node.origin;
        blaming(node.origin, || {
            let mut ready = match &node.step {
                Step::Map(map) => self.map(map, &node.shape)?,
                Step::Changed(source, change) => self.change(source, change, node)?,
                Step::Output(call, n) => self.result(Task::Call(call), *n),
                Step::Stored(source) => self.stored(source)?,
                Step::Length(source) => self.length_of(source)?,
                Step::Limited(source, count) => self.limited(source, count, node)?,
                Step::Gone => unreachable!("it is in use"),
            };
            let done = &self.done[&Task::Node(node).key()];
            if done.readers - done.length_readers > 1 {
                self.keep_shared(&mut ready)?;
            }
            Ok(ready)
        })
    }

    /// `source` in a buffer, which is dense unless one binding holds all of it.
    fn stored(&mut self, source: &Graph) -> Built<Ready> {
        let mut ready = self.take(source)?;
        let suits = |buffer: RawBuffer| {
            buffer.stride == buffer.element.size.into()
                || buffer.len.saturating_mul(buffer.stride)
                    <= Limits::of(&buffer.queue).binding_bytes
        };
        if !in_a_buffer(&ready.source).is_some_and(suits) {
            self.store(&mut ready, false)?;
        }
        Ok(ready)
    }

    fn length_of(&mut self, source: &Graph) -> Result<Ready> {
        let Ready { source, leases } = self.take(source)?;
        self.release(leases);
        let count = source.length.expect("it has a length").count.view(&[], Order::RowMajor)?;
        Ok(Ready { source: count.into(), leases: vec![] })
    }

    fn limited(&mut self, source: &Graph, count: &Graph, node: &Node) -> Built<Ready> {
        let (mut ready, mut word) = (self.take(source)?, self.take(count)?);
        // A length is a word of the job's own, which is never released.
        if !matches!(count.node(), Some(node) if matches!(node.step, Step::Length(_))) {
            self.store(&mut word, false)?;
        }
        let word = word.source.views[0].as_buffer()?;
        ready.source.length = node.limit.map(|limit| Length::in_word(word, limit.axis));
        Ok(ready)
    }

    fn map(&mut self, Map { code, inputs, tables, lookups }: &Map, shape: &[u64]) -> Built<Ready> {
        let (mut code, mut leases) = (Arc::clone(code), Leases::new());
        for (name, table) in tables {
            let (table, lease) = self.table(table)?;
            Arc::make_mut(&mut code).environment.read(name, table)?;
            leases.extend(lease);
        }
        for (name, table, part) in lookups {
            let Ready { source, leases: own } = self.take(table)?;
            self.job.reads(&source.views[0], Length::bound(source.length.as_ref()));
            let part = source.views[0].as_buffer()?.slice(part.clone())?;
            Arc::make_mut(&mut code).environment.look_up(name, part)?;
            leases.extend(own);
        }
        self.job.announce_faults(code.faults());
        let mut inputs = self.take_all(inputs.iter())?;
        let aligned =
            inputs.iter().map(|input| (&input.source, shape.len() - input.source.shape.len()));
        let length = self.common_length(aligned)?;
        self.keep_repeated(&mut inputs, shape)?;
        let room = Room::for_storing(self.job.queue(), length.is_some());
        self.make_room(&mut inputs, room.beside(&code), shape)?;

        let sources = Vec::from_iter(inputs.iter().map(|input| &input.source));
        let source =
            RawSource::fuse(&self.queue(), code, shape.to_vec(), &sources)?.up_to(length.as_ref());
        leases.extend(inputs.into_iter().flat_map(|input| input.leases));
        let mut ready = Ready { source, leases };
        Ok(self.pack(&mut ready, room).map(|()| ready)?)
    }

    /// `table` in a buffer. A body can index that past its length, where it must find nothing stale.
    fn table(&mut self, table: &Graph) -> Built<(RawArray, Leases)> {
        let mut ready = self.take(table)?;
        match table {
            Graph::Memory(array) if array.view.as_buffer().is_ok() => drop(array.whole()?),
            _ if ready.source.length.is_none() && in_a_buffer(&ready.source).is_some() => {}
            _ => self.store(&mut ready, true)?,
        }
        let RawSource { mut views, length, shape, .. } = ready.source;
        if length.as_ref().is_some_and(|own| !is_slowest(&shape, own.axis)) {
            return Err(loses_length(&shape).into());
        }
        Ok((RawArray { view: views.remove(0), length }.flattened(&mut self.job)?, ready.leases))
    }

    fn change(&mut self, source: &Graph, change: &Change, node: &Node) -> Built<Ready> {
        let mut ready = self.take(source)?;
        // A body must still see its own index, and not all strides can be reshaped.
        let is_placed = ready.source.stages().iter().any(|stage| stage.shape.is_some());
        let resists = |view: &RawView| change.apply(&view.layout, None).is_err();
        if is_placed || ready.source.views.iter().any(resists) {
            self.keep(&mut ready)?;
        }
        let source = &mut ready.source;
        for view in &mut source.views {
            view.layout = change.apply(&view.layout, None)?.0;
        }
        if let Some((length, limit)) = source.length.as_mut().zip(node.limit) {
            if let Some(part) = change.part_of(&source.shape, length.axis) {
                *length = length.copied(&mut self.job, Copying::Sliced(part.start, part.end))?;
            }
            length.axis = limit.axis;
        }
        if source.is_fused() {
            source.fused = Some(Arc::new(Stages::new(source.stages().to_vec(), node.shape.len())?));
        }
        source.shape = node.shape[..].into();
        Ok(ready)
    }

    pub(super) fn inputs(&mut self, call: &Call) -> Built<(Inputs, Leases)> {
        let operands = call.running();
        self.job.origin = operands.origin;
        blaming(operands.origin, || {
            let mut all = self.take_all(operands.sources())?;
            let length = self
                .common_length(all.iter().map(|ready| &ready.source).zip(operands.first_axes()))?;
            let shape = operands.source.shape();
            if let Some(length) = &length {
                for (Ready { source, .. }, first) in all.iter_mut().zip(operands.first_axes()) {
                    let spans = |axis: &usize| source.shape.get(*axis) == Some(&shape[length.axis]);
                    source.length =
                        length.axis.checked_sub(first).filter(spans).map(|axis| length.along(axis));
                }
            }
            let has_segments = operands.grouping.offsets().is_some();
            let room = Room::for_calls(self.job.queue(), length.is_some(), has_segments);
            let first_other = all.len() - operands.others.len();
            let (together, others) = all.split_at_mut(first_other);
            for sources in [together].into_iter().chain(others.chunks_mut(1)) {
                self.fit(sources, room, shape)?;
            }

            let mut leases = Leases::new();
            let offsets = operands.grouping.offsets().map(|own| self.offsets(own, &mut leases));
            let base = operands.base.as_ref().map(|base| self.take(base)).transpose()?;
            let mut all = base.into_iter().chain(all).map(|ready| {
                leases.extend(ready.leases);
                ready.source
            });
            let mut next = || all.next().expect("each source is ready");
            let base = operands.base.as_ref().map(|_| next());
            let (source, mask) = (next(), operands.mask.as_ref().map(|_| next()));
            let grouping = match (&operands.grouping, offsets.transpose()?) {
                (_, Some(offsets)) => Grouping::Segments(offsets),
                (Grouping::Axes(axes), _) => Grouping::Axes(axes.clone()),
                (Grouping::Keys(_), _) => Grouping::Keys(next()),
                (Grouping::Runs(_), _) => Grouping::Runs(next()),
                _ => Grouping::Whole,
            };
            let (keepdims, origin) = (operands.keepdims, operands.origin);
            Ok((
                Inputs { source, mask, grouping, keepdims, others: all.collect(), base, origin },
                leases,
            ))
        })
    }

    /// `offsets` in a buffer. Past a length on the device, that repeats the last one.
    fn offsets(&mut self, offsets: &Graph, leases: &mut Leases) -> Built<Offsets> {
        let mut ready = self.take(offsets)?;
        if in_a_buffer(&ready.source).is_none() {
            self.store(&mut ready, false)?;
        }
        let mut count = None;
        if let Some(length) = ready.source.length.take() {
            count = Some(length.copied(&mut self.job, Copying::Sliced(1, u64::MAX))?);
            let given = RawArray { view: ready.source.views[0].clone(), length: Some(length) };
            let places = RawSource::iota(&self.queue(), &ready.source.shape, ScalarType::U32)?;
            let body = "given_load(min(x, max(given_len(), 1u) - 1u))";
            ready.source = computed_with(body, offsets.element(), &[("x", &places)], |own| {
                own.read("given", given)
            })?;
            self.store(&mut ready, false)?;
        }
        leases.extend(ready.leases);
        Ok(Offsets { buffer: ready.source.views[0].as_buffer()?, count })
    }

    fn call(&mut self, call: &Arc<Call>) -> Built<Vec<Ready>> {
        let ((inputs, leases), outputs) = (self.inputs(call)?, call.outputs()?);
        let views = self.scratch_for(call, outputs)?;
        let arrays = self.encode(call, inputs, views, None)?;
        self.release(leases);
        let ready = |(array, output): (RawArray, &Output)| {
            let leases = vec![Rc::new(Arc::clone(&array.view.storage))];
            Ok(Ready { source: output.seen(array, &mut self.job)?.into(), leases })
        };
        Ok(arrays.into_iter().zip(outputs).map(ready).collect::<Result<_>>()?)
    }

    pub(super) fn scratch_for(&mut self, call: &Call, outputs: &[Output]) -> Built<Vec<RawView>> {
        let scratch = |Output { element, shape, .. }: &Output| {
            self.job.scratch(element.clone(), shape.iter().product())?.view(shape, Order::RowMajor)
        };
        blaming(call.operands.origin, || Ok(outputs.iter().map(scratch).collect::<Result<_>>()?))
    }

    /// Appends the work of `call` itself, and returns `views` with their lengths. One that it finds goes to `count`, or
    /// else to a word of the job's own.
    pub(super) fn encode(
        &mut self,
        call: &Arc<Call>,
        inputs: Inputs,
        views: Vec<RawView>,
        mut count: Option<RawBuffer>,
    ) -> Built<Vec<RawArray>> {
        let (job, mut places) = (&mut self.job, Vec::with_capacity(views.len()));
        for (view, output) in views.into_iter().zip(call.outputs()?) {
            let length = match output.extent {
                Extent::Whole => None,
                Extent::Kept(axis) => inputs.source.length.as_ref().map(|own| own.along(axis)),
                Extent::Segments(axis) => (inputs.grouping.offsets())
                    .and_then(|offsets| Some(offsets.count.as_ref()?.along(axis))),
                Extent::OfBase(_) => inputs.base.as_ref().and_then(|base| base.length.clone()),
                Extent::Found(axis) => {
                    let word =
                        count.take().map_or_else(|| job.scratch(u32::element_type(), 1), Ok)?;
                    Some(Length::in_word(count.insert(word).clone(), axis))
                }
            };
            if inputs.is_base(&view) {
                job.changes(&view);
            } else {
                job.overwrites(&view, Length::bound(length.as_ref()));
                inputs.base.iter().try_for_each(|base| base.store(job, &view))?;
            }
            places.push(RawArray { view, length });
        }
        declare_idle(job, inputs.sources().chain(&inputs.base));
        let fused = Vec::from_iter(inputs.sources().filter_map(|source| source.fused.clone()));
        let stages = fused.iter().flat_map(|fused| &fused.in_order);
        job.origin = call.operands.origin;
        let outcome = job.with_own_scratch(|job| call.verb.encode(job, inputs, &places));
        outcome.map(|()| places).map_err(|error| blame(error, stages, call.operands.origin))
    }
}

/// A mistake in a map shows only in the `step` that its stage is fused into.
fn blame<'a>(
    error: Error,
    stages: impl IntoIterator<Item = &'a Stage>,
    step: Option<Origin>,
) -> Mistake {
    let map = stages.into_iter().find(|stage| stage.code.has_caused(&error));
    Mistake(error, map.and_then(|map| map.code.origin).or(step))
}

fn in_a_buffer(source: &RawSource) -> Option<RawBuffer> {
    source.views.first().filter(|_| !source.is_fused())?.as_buffer().ok()
}

/// Lets a plan set the constants of `sources`, even if no dispatch reads them.
fn declare_idle<'a>(job: &mut Job, sources: impl IntoIterator<Item = &'a RawSource>) {
    for stage in sources.into_iter().flat_map(RawSource::stages) {
        stage.code.environment.declare_idle(job);
    }
}
