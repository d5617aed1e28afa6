//! Makes sources fit one kernel, by storing the cheapest part of them by itself.

use std::rc::Rc;
use std::sync::Arc;

use wycl_runtime::internal::{ElementType, RawView, Runtime, raising};
use wycl_runtime::{Element, Order, Queue, Result};

use super::driver::{Driver, Ready};
use crate::gather::{MANY_ELEMENTS, MANY_REPEATS};
use crate::graph::Built;
use crate::source::RawSource;
use crate::space::MAX_INPUTS;
use crate::stages::{Code, Stages, are_alike, computed};

/// Each is a call within a call, and compilers limit that depth. A verb adds a few of its own.
const MAX_STAGES: usize = 32;
pub(crate) const MAX_SHARED_STAGES: usize = MAX_STAGES / 2;
/// No larger source is stored for its loops.
const MAX_BYTES_WITH_LOOPS: u64 = 1 << 30;

/// The one input of the stage that finds a kept fault again.
const KEPT: &str = "kept_with_its_fault";

/// What a kernel has left for its sources.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// For views and tables together.
    bindings: usize,
    stages: usize,
}

impl Room {
    fn with_reserved(queue: &Queue, reserved: usize) -> Self {
        // Where loops are cut, a kernel may have to report that.
        let reserved = reserved + usize::from(queue.cuts_loops());
        let bindings = (queue.capabilities().max_storage_buffers as usize).saturating_sub(reserved);
        Self { bindings, stages: MAX_STAGES }
    }

    pub(super) fn for_storing(queue: &Queue, has_length: bool) -> Self {
        Self::with_reserved(queue, 1 + usize::from(has_length))
    }

    /// The kernels of every verb have three buffers of their own at most, or four over segments.
    pub(crate) fn for_calls(queue: &Queue, has_length: bool, has_segments: bool) -> Self {
        Self::with_reserved(queue, if has_segments { 4 } else { 3 } + usize::from(has_length))
    }

    pub(super) fn beside(self, code: &Code) -> Self {
        let bindings = self.bindings.saturating_sub(code.environment.bindings());
        Self { bindings, stages: self.stages - 1 }
    }

    /// Whether it has room for so many `views` beside `others` buffers.
    pub(crate) fn holds(self, views: usize, others: usize) -> bool {
        views <= MAX_INPUTS && views + others <= self.bindings
    }

    /// How many of so many `views` are too many, beside the tables of `sources`.
    fn surplus<'a>(self, views: usize, sources: impl Iterator<Item = &'a RawSource>) -> usize {
        let (tables, faults) = sources.fold((0, 0), |(tables, faults), source| {
            (tables + source.tables(), faults | source.faults())
        });
        let bindings = views + tables + usize::from(faults != 0);
        views.saturating_sub(MAX_INPUTS).max(bindings.saturating_sub(self.bindings))
    }
}

fn is_kept(source: &RawSource) -> bool {
    matches!(source.stages(), [only] if only.code.names == [KEPT])
}

fn bytes_of(source: &RawSource) -> u64 {
    source.shape.iter().product::<u64>().saturating_mul(source.element().size.into())
}

fn may_be_stored_for_loops(source: &RawSource) -> bool {
    let most = MAX_BYTES_WITH_LOOPS.min(source.queue.capabilities().max_buffer_bytes & !15);
    (1..=most).contains(&bytes_of(source))
}

/// The different views of `sources`, under a `shape` that their last axes or else their first have.
fn distinct_views(sources: &[Ready], shape: &[u64]) -> Vec<RawView> {
    let mut views = Vec::<RawView>::new();
    for view in sources.iter().flat_map(|ready| &ready.source.views) {
        let view =
            view.layout.broadcast(shape).map_or_else(|_| view.clone(), |layout| view.with(layout));
        if !views.iter().any(|known| are_alike(known, &view)) {
            views.push(view);
        }
    }
    views
}

/// The shape of the array that has a tuple of the elements of `views` wherever those differ, and its bytes.
fn packed_size<'a>(
    views: impl Iterator<Item = &'a RawView> + Clone,
    shape: &[u64],
) -> (Vec<u64>, u64) {
    let varies = |axis: usize| views.clone().any(|view| view.layout.strides.get(axis) != Some(&0));
    let shape = Vec::from_iter(
        (0..shape.len()).map(|axis| if varies(axis) { shape[axis] } else { shape[axis].min(1) }),
    );
    let size: u64 = views.map(|view| u64::from(view.element.size)).sum();
    let bytes = shape.iter().product::<u64>().saturating_mul(size);
    (shape, bytes)
}

/// The numbers of the two `views` that are cheapest to pack, and then of others of their shape, up to `most` in all.
fn cheapest_pack(views: &[RawView], shape: &[u64], most: usize) -> Vec<usize> {
    let size = |chosen: &[usize]| packed_size(chosen.iter().map(|&n| &views[n]), shape);
    let mut order = Vec::from_iter(0..views.len());
    order.sort_by_cached_key(|&n| {
        let (shape, bytes) = size(&[n]);
        (bytes, shape)
    });
    let pairs = order.windows(2).map(<[usize]>::to_vec);
    let mut chosen = pairs.min_by_key(|pair| size(pair).1).expect("there are two views");
    let own_shape = size(&chosen).0;
    for n in order {
        if chosen.len() < most && !chosen.contains(&n) && size(&[n]).0 == own_shape {
            chosen.push(n);
        }
    }
    chosen
}

impl Driver {
    /// Stores `ready` before its readers need it. They may leave out some of its elements, so a fault is stored with
    /// its element, and found again when that is read.
    pub(super) fn keep(&mut self, ready: &mut Ready) -> Built<()> {
        let (source, kinds) = (&ready.source, ready.source.faults());
        if kinds == 0 || !self.may_excuse {
            return self.store(ready, false);
        }
        let element = source.element();
        let pair = ElementType::compact_tuple([element.clone(), <[u32; 2]>::element_type()]);
        ready.source = computed("Value(x, wycl_private_catch())", pair, &[("x", source)])?;
        self.store(ready, false)?;
        let body = format!("{}return {KEPT}._0;", raising(kinds, &format!("{KEPT}._1")));
        ready.source = computed(&body, element, &[(KEPT, &ready.source)])?;
        Ok(())
    }

    /// The same, for a source that must take less room. If it has been kept, that leaves only its elements to store.
    fn shrink(&mut self, ready: &mut Ready) -> Built<()> {
        if is_kept(&ready.source) { self.store(ready, false) } else { self.keep(ready) }
    }

    /// Stores `ready`, which has several readers, unless each had better compute it.
    pub(super) fn keep_shared(&mut self, ready: &mut Ready) -> Built<()> {
        let source = &ready.source;
        let is_dear = source.stages().iter().any(|stage| stage.code.searches())
            && source.shape.iter().product::<u64>() >= MANY_ELEMENTS
            && may_be_stored_for_loops(source)
            && !source.takes_row_folds();
        // Each reader repeats the stages, which would double them at every step of some graphs.
        if is_dear || source.stages().len() > MAX_SHARED_STAGES { self.keep(ready) } else { Ok(()) }
    }

    /// Stores those of `sources` that read tables or check their elements, if `shape` would have that done many times over.
    pub(super) fn keep_repeated(&mut self, sources: &mut [Ready], shape: &[u64]) -> Built<()> {
        let count: u64 = shape.iter().product();
        let is_repeated = |source: &RawSource| {
            count >= MANY_ELEMENTS
                && source.shape.iter().product::<u64>() <= count / MANY_REPEATS
                && (source.tables() > 0 || source.faults() != 0)
                && !is_kept(source)
                && !source.takes_row_folds()
        };
        sources
            .iter_mut()
            .filter(|ready| is_repeated(&ready.source))
            .try_for_each(|ready| self.keep(ready))
    }

    /// Stores some of `sources`, which will be fused under `shape`, where that is cheaper than packing their views or
    /// nothing else would help.
    pub(super) fn make_room(
        &mut self,
        sources: &mut [Ready],
        room: Room,
        shape: &[u64],
    ) -> Built<()> {
        while let Some(n) = Self::best_to_store(sources, room, shape, true) {
            self.shrink(&mut sources[n])?;
        }
        Ok(())
    }

    fn best_to_store(
        sources: &[Ready],
        room: Room,
        shape: &[u64],
        can_pack: bool,
    ) -> Option<usize> {
        let all = || sources.iter().map(|ready| &ready.source);
        if all().map(|source| source.stages().len()).sum::<usize>() > room.stages {
            return (0..sources.len()).max_by_key(|&n| sources[n].source.stages().len());
        }
        if room.surplus(all().map(|source| source.views.len()).sum(), all()) == 0 {
            return None;
        }
        let views = distinct_views(sources, shape);
        let surplus = room.surplus(views.len(), all());
        let wide = all()
            .enumerate()
            .filter(|(_, source)| surplus > 0 && source.views.len() + 2 * source.tables() > 1);
        let (n, source) = wide.min_by_key(|(_, source)| bytes_of(source))?;
        let pack =
            || packed_size(cheapest_pack(&views, shape, 2).iter().map(|&n| &views[n]), shape).1;
        let packs = can_pack
            && surplus < views.len()
            && views.iter().all(|view| *view.layout.shape == *shape);
        (!packs || bytes_of(source) <= pack()).then_some(n)
    }

    /// Makes `sources`, which a verb will fuse under `shape`, fit its kernels.
    pub(super) fn fit(&mut self, sources: &mut [Ready], room: Room, shape: &[u64]) -> Built<()> {
        if !sources.iter().any(|ready| ready.source.is_fused()) {
            return Ok(());
        }
        if let [ready] = sources {
            self.pack(ready, room)?;
        }
        while let Some(n) = Self::best_to_store(sources, room, shape, false) {
            self.shrink(&mut sources[n])?;
        }
        // No planner can know the trips of a user's loops, but a store leaves each element all that the adapter allows.
        let has_loops =
            |source: &RawSource| source.has_rationed_loops() && may_be_stored_for_loops(source);
        (sources.iter_mut().filter(|ready| has_loops(&ready.source)))
            .try_for_each(|ready| self.keep(ready))
    }

    /// Copies some of the views of a fused source into arrays of tuples, until it has few enough.
    pub(super) fn pack(&mut self, ready: &mut Ready, room: Room) -> Result<()> {
        loop {
            let source = &mut ready.source;
            let surplus = room.surplus(source.views.len(), [&*source].into_iter());
            if surplus == 0 || source.views.len() < 2 {
                return Ok(());
            }
            let chosen = cheapest_pack(&source.views, &source.shape, MAX_INPUTS.min(surplus + 1));
            let packed = self.packed(source, &chosen)?;
            ready.leases.push(Rc::new(Arc::clone(&packed.storage)));

            let kept = Vec::from_iter((0..source.views.len()).filter(|n| !chosen.contains(n)));
            let mut stages = source.stages().to_vec();
            for load in stages.iter_mut().flat_map(|stage| stage.arguments.iter_mut().flatten()) {
                if let Some(member) = chosen.iter().position(|&n| n == load.view) {
                    load.path.insert_str(0, &format!("._{member}"));
                }
                load.view = kept.iter().position(|&n| n == load.view).unwrap_or(kept.len());
            }
            source.views = kept.iter().map(|&n| source.views[n].clone()).chain([packed]).collect();
            source.fused = Some(Arc::new(Stages::new(stages, source.shape.len())?));
            self.release(ready.leases.extract_if(.., |lease| !source.reads(lease)).collect());
        }
    }

    /// The `chosen` views of `source` as one of tuples.
    fn packed(&mut self, source: &RawSource, chosen: &[usize]) -> Result<RawView> {
        const NAMES: [&str; MAX_INPUTS] = ["a", "b", "c", "d"];

        let (shape, _) = packed_size(chosen.iter().map(|&n| &source.views[n]), &source.shape);
        let member = |&n: &usize| {
            let mut member = source.views[n].clone();
            member.layout.shape = shape[..].into();
            RawSource::from(member)
        };
        let members = Vec::from_iter(chosen.iter().map(member));
        let element = ElementType::compact_tuple(members.iter().map(RawSource::element));
        let body = format!("Value({})", NAMES[..members.len()].join(", "));
        let tuples =
            computed(&body, element.clone(), &Vec::from_iter(NAMES.into_iter().zip(&members)))?;
        let length = source.length.as_ref().filter(|own| shape[own.axis] == source.shape[own.axis]);
        let view =
            self.job.scratch(element, shape.iter().product())?.view(&shape, Order::RowMajor)?;
        tuples.up_to(length).store(&mut self.job, &view)?;
        Ok(view.with(view.layout.broadcast(&source.shape)?))
    }
}
