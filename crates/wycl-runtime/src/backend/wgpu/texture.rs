//! Makes sources of wgpu's textures.

use super::embed::check_adopted;
use super::version;
use super::wgpu::{self, TextureAspect, TextureFormat, TextureSampleType, TextureViewDimension};
use crate::backend::{Api, Handle, TextureType};
use crate::element::{ElementType, ScalarType};
use crate::gpu::Texels;
use crate::raw::{Internal, RawView};
use crate::{Element, Error, Queue, Result, View};

/// The caller's 2-D texture as a source of shape `[height, width]`, with no copy. It needs the
/// `TEXTURE_BINDING` usage, and must belong to the queue's device. This is its first mip level and
/// layer; [`texture_level`] gives the others.
///
/// An element is what a shader would load: a scalar for a format of one channel, and otherwise an
/// array of all channels, with red first. The view can be read, but not written or made a buffer.
///
/// | Format | Channel |
/// |---|---|
/// | unorm, snorm, float and depth | `f32`. sRGB is decoded to linear, and stencil is left out |
/// | unsigned and signed integers | `u32` and `i32` |
/// | 16-bit floats, and 8- and 16-bit integers | also their own type, such as `f16` or `u8` |
///
/// # Errors
/// [`Error::NotAdopted`] or [`Error::WrongVersion`]; [`Error::InvalidTexture`] if it is not 2-D, is
/// multisampled, compressed or destroyed, lacks that usage, or has a format that does not give `T`.
pub fn texture<T: Element>(queue: &Queue, texture: &wgpu::Texture) -> Result<View<T>> {
    texture_level(queue, texture, 0, 0)
}

/// As [`texture`], for one mip level of one layer. The view has that level's size.
///
/// # Errors
/// Those of [`texture`], which gives [`Error::InvalidTexture`] too for a level or layer that it lacks.
pub fn texture_level<T: Element>(
    queue: &Queue,
    texture: &wgpu::Texture,
    mip_level: u32,
    layer: u32,
) -> Result<View<T>> {
    view(queue, texture, mip_level, layer, T::element_type())
        .map(|view| View::from_raw(view.into()))
}

fn view(
    queue: &Queue,
    texture: &wgpu::Texture,
    level: u32,
    layer: u32,
    element: ElementType,
) -> Result<RawView> {
    check_adopted(queue)?;
    let invalid = |cause| Error::InvalidTexture { cause };
    // GL can bind a texture in only one way, so the view has all levels and layers, and loads choose.
    let dimension = version::only_view_dimension(texture, queue.device().api == Api::Gl);
    let dimension = dimension.unwrap_or(view_dimension(texture.depth_or_array_layers() > 1));
    obstacle(texture, dimension, level, layer).map_or(Ok(()), |cause| Err(invalid(cause)))?;
    let format = texture.format();
    let aspect =
        if format.has_depth_aspect() { TextureAspect::DepthOnly } else { TextureAspect::All };
    let scalar = loaded_scalar(format, aspect, &element).map_err(invalid)?;

    let descriptor = wgpu::TextureViewDescriptor {
        label: Some("wycl"),
        dimension: Some(dimension),
        usage: Some(wgpu::TextureUsages::TEXTURE_BINDING),
        aspect,
        ..Default::default()
    };
    let made = queue.context.guarded(|_| Handle::new(texture.create_view(&descriptor)));
    let made = made.map_err(|error| match error {
        Error::Backend { cause } if cause.contains("destroyed") => {
            invalid("it is destroyed".into())
        }
        Error::Backend { cause } => invalid(cause),
        other => other,
    })?;
    let wgpu::Extent3d { width, height, .. } =
        texture.size().mip_level_size(level, texture.dimension());
    let ty = TextureType { scalar, is_array: dimension == TextureViewDimension::D2Array };
    Ok(queue.view_of_texels(made, Texels { ty, width, height, level, layer }, element))
}

fn obstacle(
    texture: &wgpu::Texture,
    dimension: TextureViewDimension,
    level: u32,
    layer: u32,
) -> Option<String> {
    let (levels, layers) = (texture.mip_level_count(), texture.depth_or_array_layers());
    Some(if texture.dimension() != wgpu::TextureDimension::D2 {
        format!("its dimension is {:?}, and only 2-D textures are sources", texture.dimension())
    } else if texture.sample_count() > 1 {
        "it is multisampled; resolve it to another texture first".into()
    } else if texture.format().is_compressed() {
        format!("its format {:?} is compressed", texture.format())
    } else if !texture.usage().contains(wgpu::TextureUsages::TEXTURE_BINDING) {
        "it lacks the TEXTURE_BINDING usage".into()
    } else if level >= levels {
        format!("it has no mip level {level}, since their count is {levels}")
    } else if layer >= layers {
        format!("it has no layer {layer}, since their count is {layers}")
    } else if matches!(dimension, TextureViewDimension::Cube | TextureViewDimension::CubeArray) {
        "this back end holds it as a cube, whose texels no shader can load".into()
    } else {
        return None;
    })
}

/// The scalar that shaders load from `format`, if that gives `element`.
fn loaded_scalar(
    format: TextureFormat,
    aspect: TextureAspect,
    element: &ElementType,
) -> Result<ScalarType, String> {
    use ScalarType::{F16, F32, I8, I16, I32, U8, U16, U32};
    use TextureFormat::{R16Float, R64Uint, Rg16Float, Rgb10a2Uint, Rgba16Float};

    let channels = u32::from(format.components_with_aspect(aspect));
    let channel_bytes = format.block_copy_size(Some(aspect)).map_or(4, |bytes| bytes / channels);
    let own = match (format.sample_type(Some(aspect), None), format, channel_bytes) {
        (None, ..) | (_, R64Uint, _) => {
            return Err(format!("its format {format:?} is not supported"));
        }
        (_, R16Float | Rg16Float | Rgba16Float, _) => F16,
        (_, Rgb10a2Uint, _) | (Some(TextureSampleType::Uint), _, 4) => U32,
        (Some(TextureSampleType::Uint), _, bytes) => {
            if bytes == 1 {
                U8
            } else {
                U16
            }
        }
        (Some(TextureSampleType::Sint), _, 4) => I32,
        (Some(TextureSampleType::Sint), _, bytes) => {
            if bytes == 1 {
                I8
            } else {
                I16
            }
        }
        _ => F32,
    };
    let mut given = [own.widened(), own].map(ElementType::from).to_vec();
    given.dedup();
    if channels > 1 {
        given = given.into_iter().map(|scalar| ElementType::array(scalar, channels)).collect();
    }
    if given.contains(element) {
        return Ok(own.widened());
    }
    let given: Vec<_> = given.iter().map(ElementType::name).collect();
    Err(format!("its format {format:?} gives {}, and not {}", given.join(" or "), element.name()))
}

fn view_dimension(is_array: bool) -> TextureViewDimension {
    if is_array { TextureViewDimension::D2Array } else { TextureViewDimension::D2 }
}

/// Depth is bound as floats, since GLSL cannot load from a depth texture.
pub(super) fn binding_type(texture: TextureType) -> wgpu::BindingType {
    let sample_type = match texture.scalar {
        ScalarType::U32 => TextureSampleType::Uint,
        ScalarType::I32 => TextureSampleType::Sint,
        _ => TextureSampleType::Float { filterable: false },
    };
    let view_dimension = view_dimension(texture.is_array);
    wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }
}
