//! What every call has, whatever its verb: a source with its mask, a grouping, and any other sources.

use std::sync::Arc;

use wycl_runtime::internal::{
    ElementType, Internal, Origin, PerAxis, RawView, Runtime, Storage, element_count, resolve_axes,
};
use wycl_runtime::{Error, Result};

use super::offsets::count_segments;
use super::{Extent, Offset, Offsets, Output, check_offsets};
use crate::graph::{Built, Graph, Limit, common_limit, common_shape};
use crate::operator::Spec;
use crate::sharing::Sharing;
use crate::source::RawSource;
use crate::stages::computed;

/// Which elements go together.
#[derive(Clone)]
pub enum Grouping<S = Graph, O = S> {
    Whole,
    /// Those along these axes. Negative ones count from the end.
    Axes(Vec<i32>),
    /// Ranges of the one axis.
    Segments(O),
    /// Those with equal keys, whose shape is that of the source's first axes.
    Keys(S),
    /// Neighbours with equal keys, along the one axis.
    Runs(S),
}

#[derive(Clone)]
pub struct Operands<S = Graph, O = S> {
    pub source: S,
    /// It broadcasts to the source's shape.
    pub mask: Option<S>,
    pub grouping: Grouping<S, O>,
    pub keepdims: bool,
    /// Values, weights or a condition. One of rank 1 lies along a lone grouped axis, and any other along the last axes.
    pub others: Vec<S>,
    /// What the one output holds where the verb writes nothing. It has a shape and a length of its own.
    pub base: Option<S>,
    pub origin: Option<Origin>,
}

/// The operands as kernels read them. They have one length, which each has that lies along its axis. The source can be
/// fused with its mask and its keys.
pub type Inputs = Operands<RawSource, Offsets>;

impl<S, O> Grouping<S, O> {
    /// For each of `rank` axes, whether it runs within the groups.
    pub fn is_within(&self, rank: usize) -> Result<PerAxis<bool>> {
        let Self::Axes(axes) = self else { return Ok(PerAxis::from_elem(true, rank)) };
        let axes = resolve_axes(axes, rank)?;
        Ok((0..rank).map(|axis| axes.contains(&axis)).collect())
    }

    /// The axis, where at most one may be given.
    pub fn axis(&self, rank: usize) -> Result<Option<usize>> {
        let Self::Axes(axes) = self else { return Ok(None) };
        Ok(resolve_axes(axes, rank)?.pop().filter(|_| axes.len() == 1))
    }

    pub fn offsets(&self) -> Option<&O> {
        if let Self::Segments(offsets) = self { Some(offsets) } else { None }
    }

    pub fn keys(&self) -> Option<&S> {
        if let Self::Keys(keys) | Self::Runs(keys) = self { Some(keys) } else { None }
    }
}

impl<S, O> Operands<S, O> {
    /// All of `source`, as one group.
    pub fn of(source: impl Into<S>) -> Self {
        let (source, grouping) = (source.into(), Grouping::Whole);
        let (mask, keepdims, others, base, origin) = Default::default();
        Self { source, mask, grouping, keepdims, others, base, origin }
    }

    pub fn by(self, grouping: Grouping<S, O>) -> Self {
        Self { grouping, ..self }
    }

    /// All but the offsets and the base: the source, the mask, the keys and the others.
    pub fn sources(&self) -> impl Iterator<Item = &S> + Clone {
        [&self.source].into_iter().chain(&self.mask).chain(self.grouping.keys()).chain(&self.others)
    }
}

impl Operands {
    pub(crate) fn all(&self) -> impl Iterator<Item = &Graph> {
        self.sources().chain(self.grouping.offsets()).chain(&self.base)
    }

    /// The inputs of a call on one view alone, as most small ones are. They need no driver.
    pub(super) fn plain(&self) -> Option<Inputs> {
        let (Graph::Memory(array), None) = (&self.source, self.all().nth(1)) else { return None };
        let grouping = if let Grouping::Axes(axes) = &self.grouping {
            Grouping::Axes(axes.clone())
        } else {
            Grouping::Whole
        };
        let view = array.length.is_none().then(|| array.view.clone())?;
        Some(Inputs { grouping, keepdims: self.keepdims, origin: self.origin, ..Inputs::of(view) })
    }

    /// Leaves out what `mask` does too.
    pub fn add_mask(&mut self, mask: Graph) -> Built<()> {
        check_broadcasts(&mask, self.source.shape())?;
        let Some(old) = &self.mask else {
            self.mask = Some(mask);
            return Ok(());
        };
        // The first excuses the faults of the second.
        let [a, b] = if old.may_fault() && !mask.may_fault() { [&mask, old] } else { [old, &mask] };
        let both = Graph::computed("a && b", a.element(), &[("a", a), ("b", &b.guarded(a)?)])?;
        self.mask = Some(both);
        Ok(())
    }

    /// The same operands, whose maps find no fault in an element that is not `counted`.
    pub(super) fn excusing(&self, counted: &Graph) -> Built<Self> {
        let mut own = self.clone();
        if let Grouping::Keys(keys) = &mut own.grouping {
            // A mask with one bool for each row excuses that row's key.
            let (shape, rank) = (self.source.shape(), keys.shape().len());
            let lens = [&vec![1; shape.len() - counted.shape().len()], counted.shape()].concat();
            if keys.may_fault() && lens[rank..].iter().all(|&len| len == 1) {
                *keys = keys.guarded(&counted.reshaped(&lens[..rank])?)?;
            }
        }
        let all = [&mut own.source].into_iter().chain(&mut own.others);
        // A selection's condition is what says which elements count.
        let is_counted = |source: &Graph| {
            source.node().zip(counted.node()).is_some_and(|(a, b)| Arc::ptr_eq(a, b))
        };
        for source in all.filter(|source| source.shape() == self.source.shape()) {
            if self.mask.is_some() || !is_counted(source) {
                *source = source.guarded(counted)?;
            }
        }
        Ok(own)
    }

    /// The same operands, each with their common length. Other calls can then take any of them alone.
    pub(super) fn all_limited(&self, Limit { axis, is_selected }: Limit) -> Built<Self> {
        let with_length = self.sources().find(|source| source.limit().is_some());
        let (count, mut own) = (with_length.expect("one has it").length(), self.clone());
        let keys = match &mut own.grouping {
            Grouping::Keys(keys) | Grouping::Runs(keys) => Some(keys),
            _ => None,
        };
        let all = [&mut own.source].into_iter().chain(&mut own.mask).chain(keys);
        for (source, first) in all.chain(&mut own.others).zip(self.first_axes()) {
            let spans = |at: &usize| source.shape().get(*at) == Some(&self.source.shape()[axis]);
            if let (Some(at), None) = (axis.checked_sub(first).filter(spans), source.limit()) {
                *source = source.limited(at, &count, is_selected)?;
            }
        }
        Ok(own)
    }

    /// Sets the grouping. In a source of rank 1, segments and runs lie along the only axis, so that may be named too.
    pub fn group(&mut self, grouping: Grouping) -> Built<()> {
        let (earlier, rank) =
            (std::mem::replace(&mut self.grouping, grouping), self.source.shape().len());
        match (&earlier, &self.grouping) {
            (axes @ Grouping::Axes(_), Grouping::Segments(_) | Grouping::Runs(_))
            | (Grouping::Segments(_) | Grouping::Runs(_), axes @ Grouping::Axes(_))
                if axes.is_within(rank)?[..] != [true] =>
            {
                let cause = "cannot be given together with segments";
                return Err(Error::argument("the axes", cause).into());
            }
            (Grouping::Segments(_) | Grouping::Runs(_), Grouping::Axes(_)) => {
                self.grouping = earlier
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks `offsets` here, uploads them, and groups by them.
    pub fn group_from_host<I: Offset>(&mut self, offsets: &[I]) -> Built<()> {
        let len = self.source.shape().iter().product();
        check_offsets(offsets.iter().map(|&offset| offset.into()), len)?;
        self.group(Grouping::Segments(self.source.queue().upload(offsets)?.raw().flat().into()))
    }

    /// For each of [`Operands::sources`], the axis of the source that its own first lies along.
    pub(super) fn first_axes(&self) -> impl Iterator<Item = usize> + Clone {
        let rank = self.source.shape().len();
        let lone = self.grouping.axis(rank).ok().flatten();
        let trailing = move |other: &Graph| rank.saturating_sub(other.shape().len());
        let of_other = move |other: &Graph| {
            lone.filter(|_| other.shape().len() == 1).unwrap_or(trailing(other))
        };
        let (mask, keys) = (self.mask.iter().map(trailing), self.grouping.keys().map(|_| 0));
        [0].into_iter().chain(mask).chain(keys).chain(self.others.iter().map(of_other))
    }

    /// Refuses operands that do not go together, and returns their length on the device.
    pub(super) fn check(&self) -> Result<Option<Limit>> {
        let shape = self.source.shape();
        self.all().try_for_each(|operand| self.source.queue().check_owns(operand.queue()))?;
        match &self.grouping {
            Grouping::Whole => {}
            Grouping::Axes(axes) => drop(resolve_axes(axes, shape.len())?),
            Grouping::Segments(_) | Grouping::Runs(_) if shape.len() != 1 => {
                let what = "the source, which must have one axis for segments or runs,";
                return Err(Error::shape(what, &[element_count(shape)?], shape));
            }
            Grouping::Segments(offsets) => drop(count_segments(offsets.shape())?),
            Grouping::Keys(keys) if shape.starts_with(keys.shape()) => {}
            Grouping::Runs(keys) if shape == keys.shape() => {}
            Grouping::Keys(keys) | Grouping::Runs(keys) => {
                return Err(Error::shape("the source of the keys", shape, keys.shape()));
            }
        }
        let Some(_) = self.limited_axis() else { return Ok(None) };
        let fits =
            |(operand, first): &(&Graph, usize)| first + operand.shape().len() <= shape.len();
        common_limit(shape, self.sources().zip(self.first_axes()).filter(fits))
    }

    /// Refuses other sources, which an error calls `what`, unless they have the source's shape.
    pub fn check_others(&self, what: &str) -> Result<()> {
        let stray = self.others.iter().find(|other| other.shape() != self.source.shape());
        stray.map_or(Ok(()), |other| Err(Error::shape(what, self.source.shape(), other.shape())))
    }

    /// Refuses a condition, as the first other source, unless it broadcasts to `shape`.
    pub fn check_condition(&self, shape: &[u64]) -> Result<()> {
        check_broadcasts(&self.others[0], shape)
    }

    /// The axis that has a length on the device, in any of the sources.
    pub fn limited_axis(&self) -> Option<usize> {
        self.sources().find_map(Graph::limit)?;
        self.sources()
            .zip(self.first_axes())
            .find_map(|(source, first)| Some(first + source.limit()?.axis))
    }

    pub fn is_within(&self) -> Result<PerAxis<bool>> {
        self.grouping.is_within(self.source.shape().len())
    }

    /// The most elements that a group can have.
    pub fn group_len(&self) -> Result<u64> {
        let lens =
            self.source.shape().iter().zip(self.is_within()?).filter(|(_, is_within)| *is_within);
        Ok(lens.map(|(len, _)| len).product())
    }

    /// The output with a result for each element. It is flat, unless axes are given.
    pub fn for_each(&self, element: ElementType) -> Output {
        let extent = self.limited_axis().map_or(Extent::Whole, Extent::Kept);
        let is_flat = !matches!(self.grouping, Grouping::Axes(_));
        Output { element, shape: self.source.shape().to_vec(), extent, is_flat }
    }

    /// The output with a result for each segment, or for each place along the axes that are not within the groups.
    pub fn for_each_group(&self, element: ElementType) -> Result<Output> {
        if let Some(offsets) = self.grouping.offsets() {
            let extent = offsets.limit().map_or(Extent::Whole, |_| Extent::Segments(0));
            let shape = vec![count_segments(offsets.shape())?];
            return Ok(Output { element, shape, extent, is_flat: false });
        }
        let (mut output, limited) = (Output::whole(element, vec![]), self.limited_axis());
        for (axis, (&len, is_within)) in
            self.source.shape().iter().zip(self.is_within()?).enumerate()
        {
            if limited == Some(axis) && !is_within {
                output.extent = Extent::Kept(output.shape.len());
            }
            output.shape.extend(if is_within { self.keepdims.then_some(1) } else { Some(len) });
        }
        Ok(output)
    }

    /// `operator` as it will be once it has [the mask](Inputs::masked).
    pub fn masking(&self, operator: &Spec) -> Spec {
        if self.mask.is_some() { operator.masked() } else { operator.clone() }
    }
}

fn check_broadcasts(mask: &Graph, shape: &[u64]) -> Result<()> {
    let fits = common_shape(shape, mask.shape()).as_deref() == Some(shape);
    if fits { Ok(()) } else { Err(Error::shape("the mask", shape, mask.shape())) }
}

impl Inputs {
    pub fn is_within(&self) -> Result<PerAxis<bool>> {
        self.grouping.is_within(self.source.shape.len())
    }

    /// Whether any of them lies in `storage`.
    pub fn reads(&self, storage: &Storage) -> bool {
        self.sources().any(|source| source.reads(storage))
            || self.grouping.offsets().is_some_and(|own| own.buffer.storage.aliases(storage))
    }

    /// Whether `place` is the base itself, so that the verb need only change it.
    pub fn is_base(&self, place: &RawView) -> bool {
        let is_it = |base: &RawSource| matches!(base.sharing(place), Ok(Sharing::InPlace(_)));
        self.base.as_ref().is_some_and(|base| !base.is_fused() && is_it(base))
    }

    /// Moves any mask into the source, which then yields pairs of an element and whether it counts. Returns the operator
    /// that takes those.
    pub fn masked(&mut self, operator: &Spec) -> Result<Spec> {
        let Some(mask) = self.mask.take() else { return Ok(operator.clone()) };
        let operator = operator.masked();
        let both = [("x", &self.source), ("keeps", &mask)];
        self.source = computed("Value(x, keeps)", operator.value.clone(), &both)?;
        Ok(operator)
    }
}
