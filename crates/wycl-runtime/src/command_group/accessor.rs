use std::hash::{Hash, Hasher};

use crate::element::ElementType;
use crate::error::check_limit;
use crate::gpu::{Arguments, Binding};
use crate::raw::RawBuffer;
use crate::wgsl::{Scope, Shader, Words};
use crate::{Element, Result};

/// A buffer or workgroup array under a name.
#[derive(Clone)]
pub(super) struct Accessor {
    pub(super) name: String,
    pub(super) memory: Memory,
}

#[derive(Clone)]
pub(super) enum Memory {
    Global { buffer: RawBuffer, writable: bool },
    Local { element: ElementType, len: u32 },
}

pub(super) const FUNCTION_SUFFIXES: [&str; 3] = ["_load", "_store", "_len"];

/// Covers what the shader depends on, and so no offset or length of a buffer.
impl Hash for Accessor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.memory {
            Memory::Global { buffer, writable } => {
                (0, &self.name, &buffer.element, writable).hash(state)
            }
            Memory::Local { element, len } => (1, &self.name, element, len).hash(state),
        }
    }
}

impl Accessor {
    /// Why `NAME[i]` cannot work, if it cannot.
    pub(super) fn obstacle_to_indexing(&self) -> Option<&'static str> {
        let buffer = match &self.memory {
            Memory::Global { buffer, .. } => buffer,
            Memory::Local { element, .. } => {
                return (*element != element.without_bools()).then_some("it holds a bool");
            }
        };
        if !buffer.element.matches_shader_layout() || !buffer.is_dense() {
            Some("its layout in the buffer is not WGSL's")
        } else {
            (!buffer.offset.is_multiple_of(256))
                .then_some("it does not start on a multiple of 256 bytes")
        }
    }

    /// Declares the accessor's functions, and its array if it is `indexed`, for use in `user`.
    pub(super) fn declare(
        &self,
        shader: &mut Shader,
        user: &mut Scope<'_>,
        indexed: bool,
    ) -> Result<()> {
        let mut scope = Scope::of(wycl_shaders::runtime::ACCESSOR);
        let (element, writable) = match &self.memory {
            Memory::Local { element, .. } => (element, true),
            Memory::Global { buffer, writable } => (&buffer.element, *writable),
        };
        shader.alias(&mut scope, "Item", element);
        let mut array = None;
        scope.set("IS_LOCAL", matches!(self.memory, Memory::Local { .. }));
        scope.set("IS_INDEXED", indexed);
        if let Memory::Local { len, .. } = self.memory {
            shader.share(&mut scope, element);
            scope.set("LOCAL_LEN", len);
        } else {
            scope.import("placement", shader.constant(&<[u32; 3]>::element_type()));
            let words = if writable { Words::for_storing(element) } else { Words::Plain };
            let item = if indexed { shader.type_name(element) } else { words.item().into() };
            let buffer = array.insert(shader.bind(self.slot().into(), &item, writable));
            scope.import("buffer_items", &*buffer);
            if !indexed {
                scope.import("load_at", shader.loader(buffer, words, element));
            }
            if !indexed && writable {
                scope.import("store_at", shader.storer(buffer, words, element));
            }
        }
        let suffixes =
            FUNCTION_SUFFIXES.into_iter().filter(|&suffix| writable || suffix != "_store");
        suffixes.clone().for_each(|suffix| scope.export(&suffix[1..]));
        let prefix = shader.add(scope)?;

        shader.expose(user, element);
        for suffix in suffixes {
            user.import(self.name.clone() + suffix, prefix.clone() + &suffix[1..]);
        }
        if indexed {
            user.import(&self.name, array.unwrap_or(prefix + "local_items"));
        }
        Ok(())
    }

    /// The name of its buffer in a dispatch, which no kernel's own buffer can have.
    fn slot(&self) -> String {
        format!("accessor {}", self.name)
    }

    /// Adds the accessor's binding and constants.
    pub(super) fn bind(&self, arguments: &mut Arguments) -> Result<()> {
        let Memory::Global { buffer, .. } = &self.memory else { return Ok(()) };
        // WebGPU wants room for one element even in an empty array.
        let placeholder = || RawBuffer::temporary(&buffer.queue, buffer.element.clone(), 1);
        let bound = if buffer.len == 0 { placeholder()? } else { buffer.clone() };
        let binding = Binding::tight(&bound);
        let (bytes, limit) = (
            binding.range.end - binding.range.start,
            buffer.queue.capabilities().max_binding_bytes,
        );
        check_limit("bytes in an accessor", bytes, limit)?;

        let placement = [binding.local(bound.offset), buffer.stride as u32, buffer.len as u32];
        arguments.push_words(&placement);
        arguments.bind(self.slot(), binding);
        Ok(())
    }
}
