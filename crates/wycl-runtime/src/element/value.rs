//! The types that Rust code can hold on the device, which are the elements and a few more.

use std::cmp::Ordering;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use half::{bf16, f16};

use super::{ElementType, Field, Kind, ScalarType};
use crate::Result;
use crate::error::check_limit;

/// A type that a closure or a function can hold on the device: an [`Element`](super::Element), `usize`, `()`, a type
/// that is marked `#[wycl::device]`, or a tuple, an array, an `Option` or a shared reference of those.
#[diagnostic::on_unimplemented(
    message = "a GPU cannot hold a value of type `{Self}`",
    label = "not a number, a bool, or a tuple, array, `Option` or struct of those",
    note = "mark a struct or an enum of yours with `#[wycl::device]`; a slice or a `&mut` can only be named or passed on"
)]
pub trait Value: Copy {
    /// [`Owned`], or `()` for a reference.
    #[doc(hidden)]
    type Form;

    #[doc(hidden)]
    fn value_type() -> ValueType;

    /// Appends the bits of each scalar in it, in the order of their declaration.
    #[doc(hidden)]
    fn push_scalars(&self, bits: &mut Vec<u64>);
}

/// The form of a [`Value`] that is not a reference.
pub enum Owned {}

/// What a Rust type means, beyond its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ValueKind {
    Scalar,
    /// It is held as a `u32`.
    Usize,
    /// It is held as a `bool`, since WGSL has no empty type.
    Unit,
    /// It is held as the `i32` of its discriminant.
    Enum,
    Array,
    Vector,
    Quaternion,
    /// An array of columns.
    Matrix,
    /// A `bool` and a value. `None` is all zeros.
    Option,
    /// A struct or a tuple.
    Struct,
    /// An invocation of an `nd_range`, its workgroup and its sub-group. These hold nothing, as `Unit` does.
    NdItem,
    Group,
    SubGroup,
}

/// A [`Value`]'s type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueType {
    /// What it is in Rust.
    pub kind: ValueKind,
    /// How a constant holds it. For an element, that is its own type.
    pub element: ElementType,
    /// The type of each field, or the one type of all items.
    pub parts: Arc<[ValueType]>,
    /// Whether a buffer can hold it.
    pub is_element: bool,
    /// The path of an enum, which its layout does not tell.
    path: &'static str,
}

/// Where a constant holds each scalar of a [`Value`], and whether that is a `usize`.
pub struct Packing(Vec<(Range<usize>, bool)>, usize);

impl Packing {
    /// That of values of `ty`.
    pub fn of(ty: &ValueType) -> Self {
        let mut packing = Self(Vec::new(), ty.element.size as usize);
        packing.add(ty, 0);
        packing
    }

    fn add(&mut self, ty: &ValueType, start: u32) {
        if ty.parts.is_empty() {
            let place = start as usize..(start + ty.element.size) as usize;
            self.0.push((place, ty.kind == ValueKind::Usize));
        }
        for n in 0..ty.count() {
            let offset = match &ty.element.kind {
                Kind::Struct(_, fields) => fields[n as usize].offset,
                _ => n * ty.part(n).element.size,
            };
            self.add(ty.part(n), start + offset);
        }
    }

    /// The bytes of the value whose `scalars` come next.
    pub fn bytes(&self, scalars: &mut std::slice::Iter<'_, u64>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.1];
        for ((place, is_usize), bits) in self.0.iter().zip(scalars) {
            if *is_usize {
                check_limit("a usize that a closure captures", *bits, u32::MAX.into())?;
            }
            bytes[place.clone()].copy_from_slice(&bits.to_le_bytes()[..place.len()]);
        }
        Ok(bytes)
    }
}

impl ValueType {
    /// A type that is held as one `scalar`.
    pub fn simple(kind: ValueKind, scalar: ScalarType) -> Self {
        let is_element = kind == ValueKind::Scalar;
        Self { kind, element: scalar.into(), parts: Arc::new([]), is_element, path: "" }
    }

    /// The enum `T`, which has no fields.
    pub fn enumeration<T>() -> Self {
        Self { path: std::any::type_name::<T>(), ..Self::simple(ValueKind::Enum, ScalarType::I32) }
    }

    /// An array, or what is held as one.
    pub fn array(kind: ValueKind, item: Self, len: u32) -> Self {
        let (element, is_element) =
            (ElementType::array(item.element.clone(), len), item.is_element);
        Self { kind, element, parts: Arc::new([item]), is_element, path: "" }
    }

    /// A struct of `size` bytes, given each field's name, offset and type. Only one of elements keeps that layout.
    pub fn structure(
        name: &'static str,
        size: usize,
        members: Vec<(&'static str, usize, Self)>,
    ) -> Self {
        if !members.iter().all(|(.., ty)| ty.is_element) {
            return Self::loose(
                name,
                members.into_iter().map(|(name, _, ty)| (name, ty)).collect(),
            );
        }
        let field = |(name, offset, ty): &(&'static str, usize, Self)| Field {
            name,
            offset: *offset as u32,
            element: ty.element.clone(),
        };
        let element = ElementType::structure(name, size, members.iter().map(field).collect());
        let parts = members.into_iter().map(|(.., ty)| ty).collect();
        Self { kind: ValueKind::Struct, element, parts, is_element: true, path: "" }
    }

    /// A struct that is no element. Each of its fields starts on a word.
    pub fn loose(name: &'static str, members: Vec<(&'static str, Self)>) -> Self {
        let (mut fields, mut end) = (Vec::new(), 0);
        for (name, ty) in &members {
            fields.push(Field { name, offset: end, element: ty.element.clone() });
            end += ty.element.size.next_multiple_of(4);
        }
        let (element, parts) = (
            ElementType::structure(name, end as usize, fields),
            members.into_iter().map(|(_, ty)| ty),
        );
        Self {
            kind: ValueKind::Struct,
            element,
            parts: parts.collect(),
            is_element: false,
            path: "",
        }
    }

    /// The same for a tuple of up to six `members`.
    pub fn tuple(members: impl IntoIterator<Item = Self>) -> Self {
        Self::loose(
            ElementType::TUPLE,
            ElementType::TUPLE_FIELDS.into_iter().zip(members).collect(),
        )
    }

    /// An `Option` of `payload`.
    pub fn option(payload: Self) -> Self {
        Self { kind: ValueKind::Option, ..Self::tuple([bool::value_type(), payload]) }
    }

    /// The number of its fields or items.
    pub fn count(&self) -> u32 {
        if let Kind::Array(_, len) = self.element.kind { len } else { self.parts.len() as u32 }
    }

    /// The type of field or item `n`.
    pub fn part(&self, n: u32) -> &Self {
        &self.parts[if matches!(self.element.kind, Kind::Array(..)) { 0 } else { n as usize }]
    }

    /// Whether they are one type of Rust's, but for references.
    pub fn is_like(&self, other: &Self) -> bool {
        let outline = |ty: &Self| (ty.kind, ty.own_name(), ty.element.scalar(), ty.count());
        outline(self) == outline(other)
            && self.parts.iter().zip(&*other.parts).all(|(a, b)| a.is_like(b))
    }

    /// The name of a struct or the path of an enum. All tuples have one name, and other types have none.
    pub fn own_name(&self) -> &'static str {
        if let Kind::Struct(name, _) = self.element.kind { name } else { self.path }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self.kind {
            ValueKind::Usize => "usize".into(),
            ValueKind::Enum => self.path.rsplit("::").next().unwrap_or("").into(),
            ValueKind::Option => format!("Option<{}>", self.part(1).name()),
            _ => self.element.name().to_string(),
        }
    }

    /// Whether WGSL sees it as a `vecN`.
    pub fn is_vector(&self) -> bool {
        self.element.is_vector()
    }
}

macro_rules! simple {
    ($($rust:ty: $kind:ident, $scalar:ident, $bits:expr;)*) => {$(
        impl Value for $rust {
            type Form = Owned;

            fn value_type() -> ValueType {
                ValueType::simple(ValueKind::$kind, ScalarType::$scalar)
            }

            fn push_scalars(&self, bits: &mut Vec<u64>) {
                bits.push($bits(*self) as u64);
            }
        }
    )*};
}

simple! {
    bool: Scalar, Bool, u8::from;
    u8: Scalar, U8, u8::from;
    i8: Scalar, I8, i8::from;
    u16: Scalar, U16, u16::from;
    i16: Scalar, I16, i16::from;
    u32: Scalar, U32, u32::from;
    i32: Scalar, I32, i32::from;
    u64: Scalar, U64, u64::from;
    i64: Scalar, I64, i64::from;
    f16: Scalar, F16, f16::to_bits;
    bf16: Scalar, Bf16, bf16::to_bits;
    f32: Scalar, F32, f32::to_bits;
    f64: Scalar, F64, f64::to_bits;
    usize: Usize, U32, usize::from;
    (): Unit, Bool, |()| 0;
}

impl Value for Ordering {
    type Form = Owned;

    fn value_type() -> ValueType {
        ValueType::enumeration::<Self>()
    }

    fn push_scalars(&self, bits: &mut Vec<u64>) {
        bits.push(*self as u64);
    }
}

impl<T: Value> Value for &T {
    type Form = ();

    fn value_type() -> ValueType {
        ValueType { is_element: false, ..T::value_type() }
    }

    fn push_scalars(&self, bits: &mut Vec<u64>) {
        T::push_scalars(self, bits);
    }
}

impl<T: Value, const N: usize> Value for [T; N] {
    type Form = Owned;

    fn value_type() -> ValueType {
        const { assert!(N > 0, "a GPU has no empty arrays") };
        ValueType::array(ValueKind::Array, T::value_type(), N as u32)
    }

    fn push_scalars(&self, bits: &mut Vec<u64>) {
        self.iter().for_each(|item| T::push_scalars(item, bits));
    }
}

impl<T: Value> Value for Option<T> {
    type Form = Owned;

    fn value_type() -> ValueType {
        ValueType::option(T::value_type())
    }

    fn push_scalars(&self, bits: &mut Vec<u64>) {
        bits.push(self.is_some().into());
        match self {
            Some(payload) => T::push_scalars(payload, bits),
            None => bits.extend(T::value_type().element.scalars_of("").iter().map(|_| 0)),
        }
    }
}

macro_rules! tuple {
    ($($member:ident $index:tt),*) => {
        impl<$($member: Value),*> Value for ($($member,)*) {
            type Form = Owned;

            fn value_type() -> ValueType {
                let members = vec![$(
                    (ElementType::TUPLE_FIELDS[$index], offset_of!(Self, $index), $member::value_type())
                ),*];
                ValueType::structure(ElementType::TUPLE, size_of::<Self>(), members)
            }

            fn push_scalars(&self, bits: &mut Vec<u64>) {
                $($member::push_scalars(&self.$index, bits);)*
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
