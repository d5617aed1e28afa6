//! An item's ids and ranges. Rust's last dimension is the runtime's `x`.

use wycl_runtime::Value as _;
use wycl_runtime::internal::{ScalarType, ValueKind, ValueType};

use super::facts::{Facts, Id};
use super::{Flow, Lowering, Operand, Value};
use crate::tree::Op;

/// What the body of an `nd_range` has, and a function gets under the same names. Apart, each is uniform or not by itself.
pub(super) const ID_PARAMETERS: [(&str, &str); 5] = [
    ("id", "vec3<u32>"),
    ("local_id", "vec3<u32>"),
    ("local_linear_id", "u32"),
    ("group_id", "vec3<u32>"),
    ("group_range", "vec3<u32>"),
];

/// A range of so many `dimensions` that is trusted has none longer, so that a small multiple of an id needs no check.
pub(super) fn longest_trusted(dimensions: usize) -> u64 {
    if dimensions > 1 { 1 << 22 } else { 1 << 30 }
}

/// Whether it is an item, a workgroup or a sub-group.
pub(super) fn is_group(ty: &ValueType) -> bool {
    matches!(ty.kind, ValueKind::NdItem | ValueKind::Group | ValueKind::SubGroup)
}

/// Whether a function that takes this type can ask for ids.
pub(super) fn leads_to_ids(ty: &ValueType) -> bool {
    is_group(ty) || ty.parts.iter().any(leads_to_ids)
}

/// One of those, which holds nothing.
pub(super) fn token(kind: ValueKind) -> Value {
    Value { known: None, ..Value::unit().as_type(&ValueType::simple(kind, ScalarType::Bool)) }
}

impl Lowering {
    fn given(&mut self, text: String, facts: Facts) -> Value {
        self.learn(Value { text, ty: usize::value_type(), known: None }, facts)
    }

    /// What the method `name` of `NdItem` gives for each dimension.
    pub(super) fn per_dimension(&mut self, name: &str) -> Vec<Value> {
        let longest = i128::from(if self.kernel.trusts_range {
            longest_trusted(self.kernel.dimensions)
        } else {
            u32::MAX.into()
        });
        let axes = (0..self.kernel.dimensions).rev();
        let along = |axis: usize| {
            let (member, local) = (
                ["x", "y", "z"][axis],
                i128::from(self.kernel.local_range.unwrap_or([1; 3])[axis]),
            );
            let (text, facts) = match name {
                "global_id" => (
                    format!("id.{member}"),
                    Facts {
                        id: Some(Id { axis, scale: 1, offset: 0 }),
                        ..Facts::at_most(longest - 1)
                    },
                ),
                "local_id" => (format!("local_id.{member}"), Facts::at_most(local - 1)),
                "group_id" => (format!("group_id.{member}"), Facts::at_most(longest / local - 1)),
                "group_range" => (format!("group_range.{member}"), Facts::at_most(longest / local)),
                "global_range" => {
                    (format!("(group_range.{member} * {local}u)"), Facts::at_most(longest))
                }
                _ => return self.integer(&usize::value_type(), local),
            };
            self.given(text, facts)
        };
        axes.map(along).collect()
    }

    /// The same for one `dimension`.
    pub(super) fn along(&mut self, name: &str, dimension: &Value) -> Flow {
        let all = self.per_dimension(name);
        if let Some(own) = dimension.known.and_then(|known| all.get(known as usize)) {
            return Ok(own.clone().into());
        }
        let all = self.compose(
            &ValueType::array(ValueKind::Array, usize::value_type(), all.len() as u32),
            &all,
        );
        self.index(&all.into(), Operand::Value(dimension.clone()))
    }

    /// The row-major place of `ids` in `ranges`, which panics past 32 bits.
    fn linear(&mut self, ids: &str, ranges: &str) -> Flow<Value> {
        let (ids, ranges) = (self.per_dimension(ids), self.per_dimension(ranges));
        ids.iter().zip(&ranges).skip(1).try_fold(ids[0].clone(), |place, (id, len)| {
            let rows = self.binary(Op::Mul, &place, len)?;
            self.binary(Op::Add, &rows, id)
        })
    }

    /// The method `name` of a value of that `kind`, if it takes nothing and waits for nothing.
    pub(super) fn linear_id(&mut self, kind: ValueKind, name: &str) -> Flow<Value> {
        let size = self
            .kernel
            .local_range
            .unwrap_or([1; 3])
            .into_iter()
            .map(i128::from)
            .product::<i128>()
            .min(u32::MAX.into());
        if kind == ValueKind::SubGroup {
            let member = name.replace("_linear", "").replace("group_", "");
            let most = size - i128::from(member.ends_with("id"));
            return Ok(self.given(format!("wycl_private_sub_group.{member}"), Facts::at_most(most)));
        }
        match name {
            "global_linear_id" => self.linear("global_id", "global_range"),
            "group_linear_id" => self.linear("group_id", "group_range"),
            "local_linear_id" => Ok(self.given(name.into(), Facts::at_most(size - 1))),
            "local_linear_range" => Ok(self.integer(&usize::value_type(), size)),
            _ => {
                let ranges = self.per_dimension("group_range");
                ranges[1..]
                    .iter()
                    .try_fold(ranges[0].clone(), |count, len| self.binary(Op::Mul, &count, len))
            }
        }
    }
}
