//! What is known of unsigned integers before they are computed, so that many checks of indices need no code.
//!
//! A fact follows from the arithmetic alone, and so still holds after a panic.

use wycl_runtime::internal::{Handle, ScalarType};

use super::values::bounds;
use super::{Lowering, Value};
use crate::tree::Op;

/// The length of a kernel's accessor, or of one of its axes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Extent {
    pub(super) accessor: usize,
    pub(super) axis: Option<u32>,
}

/// The item's id along one axis of the range, times a number that is not 0, plus another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Id {
    pub(super) axis: usize,
    pub(super) scale: i128,
    pub(super) offset: i128,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub(super) most: Option<i128>,
    pub(super) id: Option<Id>,
    pub(super) equals: Option<Extent>,
    pub(super) below: Option<Extent>,
}

/// An index that needs no check on the device if the host finds the range short enough.
#[derive(PartialEq)]
pub(super) struct Assumption {
    id: Id,
    extent: Extent,
}

impl Assumption {
    pub(super) fn holds(&self, range: [u64; 3], handles: &[Handle]) -> bool {
        let (Self { id: Id { axis, scale, offset }, extent }, shape) =
            (self, &handles[self.extent.accessor].shape);
        let len = extent.axis.map_or_else(|| shape.iter().product(), |axis| shape[axis as usize]);
        scale * (i128::from(range[*axis]) - 1) + offset < len.into()
    }
}

impl Facts {
    pub(super) fn at_most(most: i128) -> Self {
        Self { most: Some(most.max(0)), ..Self::default() }
    }
}

impl Lowering {
    pub(super) fn facts(&self, value: &Value) -> Facts {
        let facts = self.facts.get(&value.text).copied().unwrap_or_default();
        Facts { most: value.known.or(facts.most), ..facts }
    }

    pub(super) fn most(&self, value: &Value) -> i128 {
        self.facts(value).most.unwrap_or(bounds(&value.ty)[1])
    }

    /// Notes `facts` of a `u32` or a `usize`, whose text must mean the same wherever it stands.
    pub(super) fn learn(&mut self, value: Value, facts: Facts) -> Value {
        if value.ty.element.scalar() == Some(ScalarType::U32) {
            self.facts.insert(value.text.clone(), facts);
        }
        value
    }

    /// What is known of `value` or of each of its parts, if any of them follows the item's id.
    pub(super) fn ids_in(&self, value: &Value) -> Option<Vec<Facts>> {
        let parts =
            if (1..=3).contains(&value.ty.count()) { value.parts() } else { vec![value.clone()] };
        let of_id = |part: Value| {
            let Facts { id, most, .. } = self.facts(&self.original(part));
            Facts { id, most: id.and(most), ..Facts::default() }
        };
        Some(Vec::from_iter(parts.into_iter().map(of_id)))
            .filter(|all| all.iter().any(|facts| facts.id.is_some()))
    }

    /// A function's `parameter` under new names, of which those `ids` are known.
    pub(super) fn knowing_ids(&mut self, parameter: &Value, ids: &[Facts]) -> Value {
        let mut named = |part: &Value, facts: &Facts| {
            let own = self.bind(&part.ty, &part.text);
            self.learn(own, *facts)
        };
        if parameter.ty.parts.is_empty() {
            return named(parameter, &ids[0]);
        }
        let parts = Vec::from_iter(
            parameter.parts().iter().zip(ids).map(|(part, facts)| named(part, facts)),
        );
        self.compose(&parameter.ty, &parts)
    }

    /// What holds of every number below `end`.
    pub(super) fn facts_below(&self, end: &Value) -> Facts {
        let Facts { equals, below, .. } = self.facts(end);
        Facts { below: equals.or(below), ..Facts::at_most(self.most(end) - 1) }
    }

    /// What holds of the result of `op` on two unsigned words, unless that may wrap.
    pub(super) fn facts_of(&self, op: Op, a: &Value, b: &Value) -> Option<Facts> {
        let [x, y] =
            (a.scalar() == ScalarType::U32).then(|| [a, b].map(|value| self.most(value)))?;
        let most = match (op, b.known) {
            (Op::Add, _) => x + y,
            (Op::Mul, _) => x * y,
            (Op::Sub, _) => a.known.filter(|&known| known >= y)?,
            (Op::Div, Some(divisor @ 1..)) => x / divisor,
            (Op::Rem, Some(divisor @ 1..)) => x.min(divisor - 1),
            (Op::Shr, Some(count)) => x >> count,
            (Op::BitAnd, _) => x.min(y),
            _ => return None,
        };
        let moved = |of: &Value, by: &Value| match (self.facts(of).id?, op, by.known?) {
            (id, Op::Add, by) => Some(Id { offset: id.offset + by, ..id }),
            (id, Op::Mul, by @ 1..) => {
                Some(Id { scale: id.scale * by, offset: id.offset * by, ..id })
            }
            _ => None,
        };
        let id = moved(a, b).or(moved(b, a));
        (most <= u32::MAX.into()).then_some(Facts { id, ..Facts::at_most(most) })
    }

    /// Whether `index` is below `len`, for a check.
    pub(super) fn is_below(&mut self, index: &Value, len: &Value) -> Value {
        let (facts, extent) = (self.facts(index), self.facts(len).equals);
        if len.known.is_some_and(|len| self.most(index) < len)
            || (extent.is_some() && facts.below == extent)
        {
            return Value::truth(true);
        }
        match facts.id.zip(extent.filter(|&extent| self.is_known_to_host(extent))) {
            Some((id, extent)) if self.kernel.trusts_range => {
                let assumption = Assumption { id, extent };
                if !self.kernel.assumptions.contains(&assumption) {
                    self.kernel.assumptions.push(assumption);
                }
                Value::truth(true)
            }
            _ => self.compare(Op::Lt, index, len),
        }
    }
}
