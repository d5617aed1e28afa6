//! Generates the function that loads a texel by its address.

use std::borrow::Cow;

use super::{Shader, Slot};
use crate::Element;
use crate::backend::TextureType;
use crate::element::{ElementType, Kind};

impl Shader {
    /// Declares the texture that dispatches bind as `slot`, and a constant: its width, the first row
    /// of the binding, its level and its layer. Returns the name of `fn(address: u32) -> T` over it,
    /// for which a texel takes `texel_len` addresses.
    pub fn bind_texture(
        &mut self,
        slot: Cow<'static, str>,
        ty: TextureType,
        element: &ElementType,
        texel_len: u32,
    ) -> String {
        let (name, binding) = (self.fresh_prefix() + "texture", self.interface.buffers.len() + 2);
        self.interface.buffers.push(Slot { name: slot, is_writable: false, texture: Some(ty) });
        let (array, layer) = if ty.is_array { ("_array", "place.w, ") } else { ("", "") };
        let scalar = self.type_name(&ty.scalar.into());
        self.text +=
            &format!("@group(0) @binding({binding}) var {name}: texture_2d{array}<{scalar}>;\n");

        let place = self.constant(&<[u32; 4]>::element_type());
        let channels = if let Kind::Array(_, len) = element.kind { len as usize } else { 1 };
        let body = format!(
            "let place = {place}(); let n = address / {texel_len}u; let row = n / place.x; \
             return textureLoad({name}, vec2(n - row * place.x, place.y + row), {layer}place.z).{};",
            &"xyzw"[..channels],
        );
        self.function("address: u32", element, &body)
    }
}
