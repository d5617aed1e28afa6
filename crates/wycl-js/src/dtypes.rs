//! Element types, as JavaScript writes them: `"f32"`, `"f32x3"`, an array for a tuple, an object for a struct.

use half::{bf16, f16};
use js_sys::Array;
use wasm_bindgen::prelude::*;
use wycl_runtime::Error;
use wycl_runtime::internal::{ElementType, Kind, check_limit};

use crate::failure::{Failure, Result};
use crate::objects::{Js, list, object, with_string};

const MAX_COMPONENTS: u64 = 2048;

pub(crate) fn element_of(dtype: &Js) -> Result<ElementType> {
    if let Some(name) = dtype.as_string() {
        let unknown = || Failure::dtype(["there is no dtype ", &name].concat());
        let (scalar, len) = name.split_once('x').unwrap_or((&name, ""));
        let scalar = wycl_dyn::scalar_named(scalar).ok_or_else(unknown)?.into();
        if len.is_empty() {
            return Ok(scalar);
        }
        let len = len.parse().map_err(|_| unknown())?;
        check_limit("components of a vector", len, MAX_COMPONENTS)?;
        let vector = ElementType::array(scalar, len as u32);
        return Ok(vector.check_size().map(|()| vector)?);
    }
    if Array::is_array(dtype) {
        return Ok(wycl_dyn::tuple(
            dtype.items().map(|member| element_of(&member)).collect::<Result<_>>()?,
        )?);
    }
    let field = |(name, member)| Ok((name, element_of(&member)?));
    let fields = dtype.entries().into_iter().map(field).collect::<Result<_>>()?;
    wycl_dyn::record(fields).map_err(|error| match error {
        Error::InvalidName { .. } => Failure::dtype(error.to_string()),
        other => other.into(),
    })
}

pub(crate) fn dtype_of(element: &ElementType) -> JsValue {
    match &element.kind {
        Kind::Array(item, len) => format!("{item}x{len}").into(),
        Kind::Struct(_, fields) if fields[0].name == ElementType::TUPLE_FIELDS[0] => {
            list(fields.iter().map(|field| dtype_of(&field.element)))
        }
        Kind::Struct(_, fields) => object(&Vec::from_iter(
            fields.iter().map(|field| (field.name, dtype_of(&field.element))),
        )),
        Kind::Scalar(_) | Kind::NativeF64 => {
            let named = wycl_dyn::SCALARS.iter().find(|(own, _)| Some(*own) == element.scalar());
            with_string(named.map_or("f64", |(_, name)| name), Clone::clone)
        }
    }
}

/// The bytes in an element, and where each member of a tuple or a struct starts.
#[wasm_bindgen(js_name = layoutOf)]
pub fn layout_of(dtype: &Js) -> Result<JsValue> {
    let element = element_of(dtype)?;
    let fields = if let Kind::Struct(_, fields) = &element.kind { &fields[..] } else { &[] };
    Ok(object(&[
        ("size", element.size.into()),
        ("offsets", list(fields.iter().map(|field| field.offset))),
    ]))
}

/// The bits of the nearest 16-bit floats.
#[wasm_bindgen]
pub fn narrow(values: &[f64], is_bf16: bool) -> Vec<u16> {
    let bits = |&value| {
        if is_bf16 { bf16::from_f64(value).to_bits() } else { f16::from_f64(value).to_bits() }
    };
    values.iter().map(bits).collect()
}

/// The values of 16-bit floats.
#[wasm_bindgen]
pub fn widen(bits: &[u16], is_bf16: bool) -> Vec<f32> {
    let value = |&bits| {
        if is_bf16 { bf16::from_bits(bits).to_f32() } else { f16::from_bits(bits).to_f32() }
    };
    bits.iter().map(value).collect()
}
