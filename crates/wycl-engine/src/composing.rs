//! What verbs that are made of other calls are built from: maps of wycl's own, and lengths as values.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::ops::Range;
use std::sync::Arc;

use wycl_runtime::internal::{
    Change, ElementType, Kind, Origin, Runtime, ScalarType, Text, check_limit, encode, is_slowest,
    loses_length,
};
use wycl_runtime::{Element, Queue, Result};

use crate::call::{Call, Operands};
use crate::graph::{Built, Graph, Limit, Map, Mapping, Node, Step, one_side_selected};
use crate::source::RawSource;
use crate::stages::Code;
use crate::table::check_fits;

impl Mapping {
    /// A map whose `body` is wycl's own. A fault that it finds is put down to `origin`.
    pub fn own(
        queue: &Queue,
        body: impl Into<Text>,
        value: impl Into<ElementType>,
        origin: Option<Origin>,
    ) -> Self {
        Self::with_arithmetic(queue, Code::own(body.into(), value.into(), origin))
    }

    /// Its elements as kernels read them, if it has neither inputs nor tables.
    pub fn generated(self) -> Result<RawSource> {
        let map = self.0?;
        let Some(Step::Map(Map { code, .. })) = map.node().map(|node| &node.step) else {
            unreachable!("it is a map")
        };
        RawSource::fuse(map.queue(), Arc::clone(code), map.shape().into(), &[])
    }

    pub fn with(self, name: &'static str, input: &Graph) -> Self {
        self.input(name.into(), Ok(input.clone()), "the source")
    }

    /// Adds a constant, which no plan sets.
    pub fn knowing<T: Element>(self, name: &str, value: T) -> Self {
        self.knowing_bytes(name, T::element_type(), encode(&[value]).into_owned())
    }

    pub fn knowing_bytes(self, name: &str, element: ElementType, bytes: Vec<u8>) -> Self {
        self.with_environment(|own| own.fixed_constant(name, element, bytes))
    }

    /// Adds as a `u32` how much of an `axis` of `source` counts.
    pub fn knowing_len(self, name: &'static str, source: &Graph, axis: usize) -> Self {
        match source.limit().filter(|limit| limit.axis == axis) {
            Some(_) => self.with(name, &source.length()),
            None => self.knowing(name, source.shape()[axis] as u32),
        }
    }

    pub fn functions(self, wgsl: impl Into<Text>) -> Self {
        self.with_environment(|own| {
            own.functions(wgsl);
            Ok(())
        })
    }

    /// Lets the body read all of a `table` that fits one binding, by row-major places. It must use nothing that lies past
    /// the table's length on the device.
    pub fn looking_up(self, name: &'static str, table: &Graph) -> Self {
        self.looking_up_part(name, table, 0..table.count())
    }

    /// The same for some of its places, which the body counts from 0.
    pub(crate) fn looking_up_part(
        self,
        name: &'static str,
        table: &Graph,
        part: Range<u64>,
    ) -> Self {
        self.changed(|map, queue, _| {
            queue.check_owns(table.queue())?;
            check_fits(queue, part.end - part.start, table.element().size)?;
            let is_vector =
                matches!(table.element(), ElementType { kind: Kind::Array(..), size: ..=16 });
            Arc::make_mut(&mut map.code).environment.loads_whole_items |= is_vector;
            map.lookups.push((name, table.stored(), part));
            Ok(())
        })
    }
}

impl Graph {
    /// Its elements, with those past a length on the device.
    pub fn count(&self) -> u64 {
        self.shape().iter().product()
    }

    /// A map of wycl's own, whose `body` knows these elements as `x`.
    pub fn formula(&self, body: impl Into<Text>, value: impl Into<ElementType>) -> Mapping {
        Mapping::own(self.queue(), body, value, None).with("x", self)
    }

    fn step(&self, limit: Option<Limit>, step: Step) -> Self {
        Node::graph(self.queue(), self.element(), self.shape().to_vec(), limit, None, step)
    }

    /// The same elements, computed once and kept in a buffer. All of them then count.
    pub fn stored(&self) -> Self {
        let is_stored = match self {
            Self::Memory(array) => array.view.is_dense_buffer(),
            Self::Lazy(node) => matches!(node.step, Step::Stored(_) | Step::Output(..)),
        };
        if is_stored { self.clone() } else { self.step(self.limit(), Step::Stored(self.clone())) }
    }

    /// Its length on the device, which it must have, as a `u32` of rank 0.
    pub fn length(&self) -> Self {
        Node::graph(
            self.queue(),
            u32::element_type(),
            vec![],
            None,
            None,
            Step::Length(self.clone()),
        )
    }

    /// The same elements up to `count` along `axis`. That is a `u32` of rank 0, within the elements that it has.
    pub fn limited(&self, axis: usize, count: &Self, is_selected: bool) -> Built {
        check_limit("the capacity of a length on the device", self.shape()[axis], u32::MAX.into())?;
        Ok(self.step(Some(Limit { axis, is_selected }), Step::Limited(self.clone(), count.clone())))
    }

    /// The same elements, with any length that `other` has, along the same axis.
    pub fn limited_like(&self, other: &Self) -> Built {
        let limited =
            |Limit { axis, is_selected }| self.limited(axis, &other.length(), is_selected);
        other.limit().map_or_else(|| Ok(self.clone()), limited)
    }

    /// The row-major place of each of its elements, as a `u32`.
    pub fn places(&self) -> Built {
        Mapping::iota(self.queue(), self.shape(), ScalarType::U32, None).0?.limited_like(self)
    }

    /// The same elements, where some axes go place for place with those of `other`, and so have any length of theirs.
    /// `axis_for` gives its own axis for one of those.
    pub fn paired_with(&self, other: &Self, axis_for: impl Fn(usize) -> Option<usize>) -> Built {
        let rank = other.shape().len();
        if let Some((limit, axis)) =
            other.limit().and_then(|limit| Some((limit, axis_for(limit.axis)?)))
        {
            let mut shape = vec![1; self.shape().len()];
            shape[axis] = other.shape()[limit.axis];
            let blank =
                Mapping::own(self.queue(), "0u", ScalarType::U32, None).broadcast(&shape).0?;
            let blank = blank.limited(axis, &other.length(), limit.is_selected)?;
            return self.formula("x", self.element()).with("blank", &blank).0;
        }
        let selected = self.limit().filter(|limit| limit.is_selected).map(|limit| limit.axis);
        let has_data = |axis: usize| other.data_axes() >> (rank - 1 - axis) & 1 == 1;
        if selected.is_some() && (0..rank).any(|axis| axis_for(axis) == selected && has_data(axis))
        {
            return Err(one_side_selected().into());
        }
        Ok(self.clone())
    }

    /// The same elements, whose maps find no fault where the bools `keeps` are false.
    pub fn guarded(&self, keeps: &Self) -> Built {
        if !self.may_fault() {
            return Ok(self.clone());
        }
        // Every program has guards, so they must not link the library of `Mapping::own`.
        let code =
            Code::own("wycl_private_end_excuse(keeps); return x;".into(), self.element(), None);
        let guard = Mapping::running(self.queue(), Code { is_guard: true, ..code });
        guard.with("keeps", keeps).with("x", self).0
    }

    pub fn reshaped(&self, shape: &[u64]) -> Built {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        let view = match self {
            Self::Memory(array) if array.length.is_none() => array.view.reshaped(shape).ok(),
            _ => None,
        };
        view.map_or_else(
            || self.changed(Change::Reshape(shape.into()), None),
            |view| Ok(view.into()),
        )
    }

    pub fn broadcast(&self, shape: &[u64]) -> Built {
        if self.shape() == shape {
            Ok(self.clone())
        } else {
            self.formula("x", self.element()).broadcast(shape).0
        }
    }

    pub fn sliced(&self, axis: usize, range: Range<u64>) -> Built {
        self.changed(Change::slice(axis as i32, range, 1), None)
    }

    /// Its elements along one axis, in row-major order.
    pub fn flattened(&self) -> Built {
        match self.limit() {
            Some(limit) if !is_slowest(self.shape(), limit.axis) => {
                Err(loses_length(&[self.count()]).into())
            }
            Some(limit) if self.shape()[limit.axis] != self.count() => {
                Call::flattening(Operands::of(self.clone())).output(0)
            }
            _ => self.reshaped(&[self.count()]),
        }
    }

    /// The starts and the ends of the segments that these offsets, of rank 1, make.
    pub fn starts_and_ends(&self) -> Built<[Self; 2]> {
        let ends = self.sliced(0, 1..self.count())?;
        Ok([self.sliced(0, 0..ends.count())?.limited_like(&ends)?, ends])
    }

    /// These `u32`s as indices or counts of the type `integer`. [`NO_PLACE`](crate::gather::NO_PLACE) keeps all its bits
    /// set, and no other is more than `most`.
    pub fn as_indices(&self, integer: ScalarType, most: u64) -> Built {
        let body = match integer {
            ScalarType::U32 => return Ok(self.clone()),
            ScalarType::I32 => {
                check_limit("an index or a count of type i32", most, i32::MAX as u64)?;
                "bitcast<i32>(x)"
            }
            ScalarType::I64 => "Value(x, -i32(x == 0xffffffffu))",
            _ => "Value(x, 0u - u32(x == 0xffffffffu))",
        };
        self.formula(body, integer).0
    }
}
