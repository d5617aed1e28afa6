//! Makes sources of `GPUTexture`s.

use wasm_bindgen::JsValue;

use super::backend;
use super::device::TextureView;
use crate::backend::{Handle, TextureType};
use crate::element::{ElementType, ScalarType};
use crate::gpu::Texels;
use crate::raw::RawView;
use crate::{Error, Queue, Result};

const TEXTURE_BINDING: u32 = 0x4;

/// A `GPUTexture`, with the values of its attributes.
#[allow(missing_docs)]
pub struct Texture {
    pub object: JsValue,
    pub format: String,
    pub dimension: String,
    pub usage: u32,
    pub samples: u32,
    pub width: u32,
    pub height: u32,
    pub levels: u32,
    pub layers: u32,
}

/// One mip level of one layer, as a source of what a shader would load from it.
pub fn texture(queue: &Queue, texture: &Texture, level: u32, layer: u32) -> Result<RawView> {
    let (scalar, channels) =
        texture.check(level, layer).map_err(|cause| Error::InvalidTexture { cause })?;
    let ty = TextureType { scalar, is_array: texture.layers > 1 };
    let (device, is_depth) = (&backend(queue).device, texture.format.starts_with("depth"));
    let view = |_: &_| {
        Handle::new(TextureView(device.create_view(&texture.object, ty.is_array, is_depth)))
    };
    let [width, height] = [texture.width, texture.height].map(|len| (len >> level).max(1));
    let element =
        if channels > 1 { ElementType::array(scalar.into(), channels) } else { scalar.into() };
    Ok(queue.view_of_texels(
        queue.context.guarded(view)?,
        Texels { ty, width, height, level, layer },
        element,
    ))
}

impl Texture {
    /// The scalar and the number of channels of a texel, or why it cannot be read.
    fn check(&self, level: u32, layer: u32) -> Result<(ScalarType, u32), String> {
        let Self { format, dimension, levels, layers, .. } = self;
        // A format's name starts with its channels, as in `rgba8unorm`.
        let channels = match format.split(|c: char| c.is_ascii_digit()).next() {
            _ if format.starts_with("rgb10a2") => 4,
            _ if format.starts_with("rg11b10") => 3,
            Some("depth") => 1,
            Some(names @ ("r" | "rg" | "rgb" | "rgba" | "bgra")) => names.len() as u32,
            _ => return Err(format!("its format {format} is compressed, or has only a stencil")),
        };
        Err(if dimension != "2d" {
            format!("its dimension is {dimension}, and only 2d textures are sources")
        } else if self.samples > 1 {
            "it is multisampled; resolve it to another texture first".into()
        } else if self.usage & TEXTURE_BINDING == 0 {
            "it lacks the TEXTURE_BINDING usage".into()
        } else if level >= *levels {
            format!("it has no mip level {level}, since their count is {levels}")
        } else if layer >= *layers {
            format!("it has no layer {layer}, since their count is {layers}")
        } else if format.ends_with("uint") {
            return Ok((ScalarType::U32, channels));
        } else if format.ends_with("sint") {
            return Ok((ScalarType::I32, channels));
        } else {
            return Ok((ScalarType::F32, channels));
        })
    }
}
