//! As much of WGSL's types as tells a float from other numbers, and a vector from a scalar.

/// In a valid operation on several scalars, the result has the last of them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scalar {
    Bool,
    AbstractInteger,
    Integer,
    AbstractFloat,
    F32,
    OtherFloat,
}

/// A pointer or an atomic has the type of what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Unknown,
    /// A vector of this length, or for 1 a scalar.
    Numbers(Scalar, u8),
    /// Its columns and rows.
    Matrix(Scalar, u8, u8),
    /// The place of its item in [`Parts`].
    Array(usize),
    /// Where its members start and end in [`Parts`].
    Struct(usize, usize),
}

use Type::{Matrix, Numbers, Unknown};

impl Type {
    pub(super) fn scalar(self) -> Option<Scalar> {
        let (Numbers(scalar, _) | Matrix(scalar, ..)) = self else { return None };
        Some(scalar)
    }

    pub(super) fn with_scalar(self, change: impl Fn(Scalar) -> Scalar) -> Self {
        match self {
            Numbers(scalar, len) => Numbers(change(scalar), len),
            Matrix(scalar, columns, rows) => Matrix(change(scalar), columns, rows),
            other => other,
        }
    }

    /// What it becomes in a value that is not a constant.
    pub(super) fn concrete(self) -> Self {
        self.with_scalar(|scalar| match scalar {
            Scalar::AbstractInteger => Scalar::Integer,
            Scalar::AbstractFloat => Scalar::F32,
            other => other,
        })
    }

    /// The type of arithmetic on the two.
    pub(super) fn join(self, other: Self) -> Self {
        match (self, other) {
            (Numbers(a, len), Numbers(b, other_len)) => Numbers(a.max(b), len.max(other_len)),
            (Matrix(a, columns, rows), Numbers(b, 1))
            | (Numbers(a, 1), Matrix(b, columns, rows))
            | (Matrix(a, _, rows), Matrix(b, columns, _)) => Matrix(a.max(b), columns, rows),
            (Matrix(a, _, len), Numbers(b, _)) | (Numbers(a, _), Matrix(b, len, _)) => {
                Numbers(a.max(b), len)
            }
            (_, Unknown) => Unknown,
            _ => self,
        }
    }
}

/// The items of arrays and the members of structs.
#[derive(Default)]
pub(super) struct Parts<'a>(Vec<(&'a str, Type)>);

impl<'a> Parts<'a> {
    pub(super) fn structure(&mut self, members: &[(&'a str, Type)]) -> Type {
        self.0.extend_from_slice(members);
        Type::Struct(self.0.len() - members.len(), self.0.len())
    }

    pub(super) fn item(&self, whole: Type) -> Type {
        match whole {
            Numbers(scalar, _) => Numbers(scalar, 1),
            Matrix(scalar, _, rows) => Numbers(scalar, rows),
            Type::Array(place) => self.0[place].1,
            _ => Unknown,
        }
    }

    pub(super) fn member(&self, whole: Type, name: &str) -> Type {
        match whole {
            Numbers(scalar, 2..) => Numbers(scalar, name.len() as u8),
            Type::Struct(start, end) => {
                let found = self.0[start..end].iter().find(|(member, _)| *member == name);
                found.map_or(Unknown, |(_, ty)| *ty)
            }
            _ => Unknown,
        }
    }

    /// The type that WGSL's own `name<template>` stands for, or gives for these `arguments`.
    pub(super) fn built_in(&mut self, name: &str, template: &[Type], arguments: &[Type]) -> Type {
        let joined = arguments.iter().copied().reduce(Type::join).unwrap_or(Unknown);
        let given = template.first().copied().unwrap_or(joined);
        let floats = joined.with_scalar(|scalar| scalar.max(Scalar::AbstractFloat));
        let scalar_of = |suffix: &[u8]| match suffix {
            b"f" => Some(Scalar::F32),
            b"h" => Some(Scalar::OtherFloat),
            b"i" | b"u" => Some(Scalar::Integer),
            _ if template.is_empty() && arguments.is_empty() => Some(Scalar::AbstractInteger),
            _ => given.scalar(),
        };
        match name.as_bytes() {
            [b'v', b'e', b'c', len @ b'2'..=b'4', suffix @ ..] => {
                scalar_of(suffix).map_or(Unknown, |scalar| Numbers(scalar, len - b'0'))
            }
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4', suffix @ ..] => {
                let scalar = scalar_of(suffix).map(|scalar| scalar.max(Scalar::AbstractFloat));
                scalar.map_or(Unknown, |scalar| Matrix(scalar, columns - b'0', rows - b'0'))
            }
            b"array" => {
                self.0.push(("", given));
                Type::Array(self.0.len() - 1)
            }
            b"ptr" => template.get(1).copied().unwrap_or(Unknown),
            b"atomic" | b"bitcast" => given,
            b"f32" => Numbers(Scalar::F32, 1),
            b"f16" | b"f64" => Numbers(Scalar::OtherFloat, 1),
            b"i32" | b"u32" | b"i64" | b"u64" | b"arrayLength" => Numbers(Scalar::Integer, 1),
            b"bool" | b"true" | b"false" | b"all" | b"any" | b"subgroupElect" => {
                Numbers(Scalar::Bool, 1)
            }
            b"subgroupBallot" | b"unpack4xI8" | b"unpack4xU8" => Numbers(Scalar::Integer, 4),
            b"dot" => self.item(joined),
            b"length" | b"distance" => self.item(floats),
            b"determinant" => self.item(self.item(floats)),
            b"transpose" if let Matrix(scalar, columns, rows) = joined => {
                Matrix(scalar, rows, columns)
            }
            b"modf" | b"frexp" => {
                let exponent = floats.with_scalar(|_| Scalar::Integer);
                self.structure(&[("fract", floats), ("whole", floats), ("exp", exponent)])
            }
            b"abs" | b"clamp" | b"max" | b"min" | b"select" | b"sign" => joined,
            b"inverseSqrt" | b"faceForward" | b"quantizeToF16" => floats,
            _ if name.starts_with("pack") => Numbers(Scalar::Integer, 1),
            _ if name.starts_with("unpack2") => Numbers(Scalar::F32, 2),
            _ if name.starts_with("unpack4") => Numbers(Scalar::F32, 4),
            // What is left of such names works on bits, atomics or groups, and keeps the type.
            _ if name.contains(|c: char| c.is_ascii_uppercase()) => joined,
            _ => floats,
        }
    }
}
