//! Element types that no Rust type stands for.

use std::sync::{LazyLock, Mutex, PoisonError};

use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, Field, Kind, ScalarType, check_limit, check_name};

/// Each scalar, and what Rust calls it.
pub static SCALARS: LazyLock<[(ScalarType, String); 13]> = LazyLock::new(|| {
    use ScalarType::{Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

    let scalars = [F32, U32, I32, Bool, U8, I8, U16, I16, U64, I64, F16, Bf16, F64];
    scalars.map(|scalar| (scalar, ElementType::from(scalar).to_string()))
});

/// The scalar that Rust calls `name`.
pub fn scalar_named(name: &str) -> Option<ScalarType> {
    SCALARS.iter().find(|(_, own)| own == name).map(|(scalar, _)| *scalar)
}

/// A tuple of `members`, laid out as a [`record`] is.
pub fn tuple(members: Vec<ElementType>) -> Result<ElementType> {
    check_limit(
        "members of a tuple",
        members.len() as u64,
        ElementType::TUPLE_FIELDS.len() as u64,
    )?;
    laid_out(ElementType::TUPLE_FIELDS.into_iter().zip(members).collect())
}

/// A struct with the layout that WGSL gives it. Scalars that WGSL lacks are aligned to their size.
pub fn record(fields: Vec<(String, ElementType)>) -> Result<ElementType> {
    let field =
        |(name, element): (String, _)| check_name(&name, []).map(|()| (interned(name), element));
    laid_out(fields.into_iter().map(field).collect::<Result<_>>()?)
}

fn laid_out(members: Vec<(&'static str, ElementType)>) -> Result<ElementType> {
    let (mut fields, mut end) = (Vec::new(), 0u32);
    for (name, element) in members {
        element.check_size()?;
        let offset = end.next_multiple_of(alignment(&element));
        end = offset + element.size;
        fields.push(Field { name, offset, element });
    }
    let unpadded = ElementType::structure(ElementType::TUPLE, end as usize, fields);
    let whole = ElementType { size: end.next_multiple_of(alignment(&unpadded)), ..unpadded };
    whole.check_size().map(|()| whole)
}

fn alignment(element: &ElementType) -> u32 {
    match &element.kind {
        Kind::Array(item, len @ 2..=4) if matches!(item.size, 2 | 4) => {
            item.size * len.next_power_of_two()
        }
        Kind::Array(item, _) => alignment(item),
        Kind::Struct(_, fields) => {
            fields.iter().map(|field| alignment(&field.element)).max().unwrap_or(1)
        }
        Kind::Scalar(_) | Kind::NativeF64 => element.size,
    }
}

/// Names are static in element types, so each is kept once, for good.
pub fn interned(name: String) -> &'static str {
    static KNOWN: Mutex<Vec<&str>> = Mutex::new(Vec::new());
    let known = &mut *KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.iter().copied().find(|known| *known == name).unwrap_or_else(|| {
        known.push(name.leak());
        known[known.len() - 1]
    })
}
