use std::hash::{Hash, Hasher};

use super::parts::Typed;
use crate::element::{ElementType, ScalarType};
use crate::error::check_limit;
use crate::gpu::{Arguments, Binding, Storage};
use crate::length::Length;
use crate::raw::{RawBuffer, RawView};
use crate::raw_array::{RawArray, is_slowest, loses_length};
use crate::wgsl::{Scope, Shader, Words};
use crate::{Element, Queue, Result};

/// A buffer, view or workgroup array under a name.
#[derive(Clone)]
pub(super) struct Accessor {
    pub(super) name: String,
    pub(super) memory: Memory,
    pub(super) access: Access,
    /// Whether it is a table of wycl's own. The job is told otherwise what is read of that, and the WGSL knows its
    /// elements' type as `NAME_Item`.
    pub(super) is_own: bool,
    /// What it has besides, if it is for a kernel in Rust.
    pub(super) typed: Option<Typed>,
}

#[derive(Clone)]
pub(super) enum Memory {
    /// Any length comes with the shape that it limits.
    Global(RawBuffer, Option<(Length, crate::layout::PerAxis<u64>)>),
    /// It is indexed by coordinates.
    View(RawView),
    Local {
        element: ElementType,
        len: u32,
    },
}

impl Memory {
    pub(super) fn of(RawArray { view, length }: RawArray) -> Result<Self> {
        let (buffer, shape) = (view.as_buffer()?, view.layout.shape);
        if length.as_ref().is_some_and(|length| !is_slowest(&shape, length.axis)) {
            return Err(loses_length(&[buffer.len]));
        }
        Ok(Self::Global(buffer, length.map(|length| (length, shape))))
    }
}

/// What a kernel may do with an accessor.
#[derive(Clone, Copy, PartialEq, Hash)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    Atomic,
}

/// Covers what the shader depends on, and so no offset or length of a buffer.
impl Hash for Accessor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.name, self.access, self.is_own, &self.typed, self.element()).hash(state);
        match &self.memory {
            Memory::Global(_, length) => (0, length.is_some()).hash(state),
            Memory::View(view) => {
                (1, view.layout.shape.len(), view.storage.texture_type()).hash(state)
            }
            Memory::Local { len, .. } => (2, len).hash(state),
        }
    }
}

impl Accessor {
    pub(super) fn element(&self) -> &ElementType {
        match &self.memory {
            Memory::Global(RawBuffer { element, .. }, _)
            | Memory::View(RawView { element, .. })
            | Memory::Local { element, .. } => element,
        }
    }

    /// What the user calls it.
    pub(super) fn label(&self) -> &str {
        self.reach().map_or(&self.name, |reach| reach.label)
    }

    /// Unless it is local, its queue and its memory.
    pub(super) fn place(&self) -> Option<(&Queue, &Storage)> {
        match &self.memory {
            Memory::Global(RawBuffer { queue, storage, .. }, _)
            | Memory::View(RawView { queue, storage, .. }) => Some((queue, storage)),
            Memory::Local { .. } => None,
        }
    }

    /// What follows its name in those of its functions. A reading one keeps `_store` free.
    pub(super) fn suffixes(&self) -> &'static [&'static str] {
        const ATOMIC: [&str; 12] = [
            "_load",
            "_store",
            "_len",
            "_exchange",
            "_compare_exchange",
            "_fetch_add",
            "_fetch_sub",
            "_fetch_min",
            "_fetch_max",
            "_fetch_and",
            "_fetch_or",
            "_fetch_xor",
        ];
        match (&self.memory, self.access) {
            (_, Access::Atomic) if self.element().scalar() == Some(ScalarType::F32) => &ATOMIC[..9],
            (_, Access::Atomic) => &ATOMIC,
            (Memory::View(_), _) => &["_load", "_store", "_shape"],
            _ => &ATOMIC[..3],
        }
    }

    /// Why `NAME[i]` cannot work, if it cannot, and what to write.
    pub(super) fn obstacle_to_indexing(
        &self,
        has_native_f64: bool,
    ) -> Option<(&'static str, &'static str)> {
        let element = self.element().with_native_f64(has_native_f64);
        let obstacle = match &self.memory {
            _ if self.access == Access::Atomic => {
                return Some((
                    "it is atomic",
                    "#_load(i), #_store(i, value), #_fetch_add(i, value) and so on",
                ));
            }
            Memory::View(_) => {
                return Some((
                    "it is a view",
                    "#_load(i, j…), #_store(i, j…, value) and #_shape(axis)",
                ));
            }
            Memory::Local { .. } if element != element.without_bools() => "it holds a bool",
            Memory::Global(buffer, _) if !element.matches_shader_layout() || !buffer.is_dense() => {
                "its layout in the buffer is not WGSL's"
            }
            Memory::Global(buffer, _) if !buffer.offset.is_multiple_of(256) => {
                "it does not start on a multiple of 256 bytes"
            }
            _ => return None,
        };
        Some((obstacle, "#_load(i), #_store(i, value) and #_len()"))
    }

    /// How many indices name an element.
    pub(super) fn coordinates(&self) -> usize {
        if let Memory::View(view) = &self.memory { view.layout.shape.len() } else { 1 }
    }

    /// Declares the accessor's functions, and its array if it is `indexed`, for use in `user`.
    pub(super) fn declare(
        &self,
        shader: &mut Shader,
        user: &mut Scope<'_>,
        indexed: bool,
    ) -> Result<()> {
        if let Some(typed) = &self.typed {
            return (typed.declare)(self, shader, user, indexed);
        }
        let element = &self.element().with_native_f64(user.has_native_f64);
        let (mut scope, array) = match &self.memory {
            _ if self.access == Access::Atomic => (self.atomic_scope(shader), None),
            Memory::View(view) => (self.view_scope(shader, view, element), None),
            _ => self.plain_scope(shader, element, indexed),
        };
        let suffixes = self
            .suffixes()
            .iter()
            .filter(|&&suffix| self.access != Access::Read || suffix != "_store");
        suffixes.clone().for_each(|suffix| scope.export(&suffix[1..]));
        let prefix = shader.add(scope)?;

        shader.expose(user, element);
        for suffix in suffixes {
            user.import(self.name.clone() + suffix, prefix.clone() + &suffix[1..]);
        }
        if self.is_own {
            user.import(self.name.clone() + "_Item", shader.type_name(element));
        }
        if indexed {
            user.import(&self.name, array.unwrap_or(prefix + "local_items"));
        }
        Ok(())
    }

    /// With the name of its buffer's array, if it has one.
    fn plain_scope(
        &self,
        shader: &mut Shader,
        element: &ElementType,
        indexed: bool,
    ) -> (Scope<'static>, Option<String>) {
        let mut scope = Scope::of(wycl_shaders::runtime::ACCESSOR);
        shader.alias(&mut scope, "Item", element);
        scope.set("IS_LOCAL", matches!(self.memory, Memory::Local { .. }));
        scope.set("IS_INDEXED", indexed);
        if let Memory::Local { len, .. } = self.memory {
            shader.share(&mut scope, element);
            scope.import("rounded", shader.rounder(element));
            scope.set("LOCAL_LEN", len);
            return (scope, None);
        }
        self.declare_placement(shader, &mut scope);
        let buffer = if indexed {
            let item = shader.type_name(element);
            shader.bind(self.slot().into(), &item, self.access == Access::Write)
        } else {
            self.bind_words(shader, &mut scope, element)
        };
        scope.import("buffer_items", &buffer);
        (scope, Some(buffer))
    }

    /// Declares `placement`, which gives the first element's address, the stride and the length. That of a view gives
    /// the address, and then each axis's length and stride.
    pub(super) fn declare_placement(&self, shader: &mut Shader, scope: &mut Scope<'_>) {
        if let Memory::View(_) = self.memory {
            let axes =
                ElementType::array(<[u32; 2]>::element_type(), self.coordinates() as u32 + 1);
            return scope.import("placement", shader.constant(&axes));
        }
        let known = shader.constant(&<[u32; 3]>::element_type());
        let Memory::Global(_, Some(_)) = self.memory else {
            return scope.import("placement", known);
        };
        let count = shader.bind((self.slot() + "'s length").into(), "u32", false);
        scope.push(format!(
            "fn placement() -> vec3<u32> {{ return vec3({known}().xy, {count}[0]); }}"
        ));
    }

    /// Declares its buffer as words, with `load_at` and perhaps `store_at` over that.
    fn bind_words(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        element: &ElementType,
    ) -> String {
        let writes = self.access == Access::Write;
        let words = if writes { Words::for_storing(element) } else { Words::Plain };
        let buffer = shader.bind(self.slot().into(), words.item(), writes);
        scope.import("load_at", shader.loader(&buffer, words, element));
        if writes {
            let may_race = !shader.unraced.contains(&self.name);
            let storer = if may_race { Shader::racing_storer } else { Shader::storer };
            scope.import("store_at", storer(shader, &buffer, words, element));
        }
        buffer
    }

    pub(super) fn atomic_scope(&self, shader: &mut Shader) -> Scope<'static> {
        let is_float = self.element().scalar() == Some(ScalarType::F32);
        let mut scope = Scope::of(if is_float {
            wycl_shaders::runtime::ATOMIC_FLOAT
        } else {
            wycl_shaders::runtime::ATOMIC_INTEGER
        });
        let word = if is_float { "u32".into() } else { shader.type_name(self.element()) };
        let item = format!("atomic<{word}>");
        if let Memory::Local { len, .. } = self.memory {
            scope.push(format!("var<workgroup> words: array<{item}, {}>; fn placement() -> vec3<u32> {{ return vec3(0u, 4u, {len}u); }}", len.max(1)));
        } else {
            self.declare_placement(shader, &mut scope);
            scope.import("words", shader.bind(self.slot().into(), &item, true));
        }
        scope.import("Word", word);
        scope
    }

    fn view_scope(
        &self,
        shader: &mut Shader,
        view: &RawView,
        element: &ElementType,
    ) -> Scope<'static> {
        let (mut scope, rank) = (Scope::default(), view.layout.shape.len());
        match view.storage.texture_type() {
            Some(ty) => scope.import(
                "load_at",
                shader.bind_texture(self.slot().into(), ty, element, element.size),
            ),
            None => drop(self.bind_words(shader, &mut scope, element)),
        }
        self.declare_placement(shader, &mut scope);
        shader.alias(&mut scope, "Item", element);
        let each =
            |text: &str| (1..=rank).map(|n| text.replace('#', &n.to_string())).collect::<String>();
        let (parameters, address) =
            (each("i#: u32, "), format!("at[0].x{}", each(" + i# * at[#].y")));
        let if_within = format!("let at = placement(); if true{}", each(" && i# < at[#].x"));
        scope.push(format!(
            "fn load({parameters}) -> Item {{ {if_within} {{ return load_at({address}); }} return Item(); }} \
             fn shape(axis: u32) -> u32 {{ let at = placement(); {}return 0u; }}",
            each("if axis + 1u == #u { return at[#].x; } "),
        ));
        if self.access == Access::Write {
            scope.push(format!("fn store({parameters}value: Item) {{ {if_within} {{ store_at({address}, value); }} }}"));
        }
        scope
    }

    /// The name of its buffer in a dispatch, which no kernel's own buffer can have.
    pub(super) fn slot(&self) -> String {
        ["accessor ", &self.name].concat()
    }

    /// A kernel may load from any accessor.
    fn declare_use(&self, elements: &RawView, length: Option<&Length>, arguments: &mut Arguments) {
        if !self.is_own {
            arguments.reads(elements, Length::bound(length));
        }
        if self.access != Access::Read {
            arguments.changes(elements);
        }
    }

    /// Adds the accessor's binding and constants.
    pub(super) fn bind(&self, arguments: &mut Arguments) -> Result<()> {
        let Some((queue, _)) = self.place() else { return Ok(()) };
        let check = |binding: &Binding, limit| {
            check_limit("bytes in an accessor", binding.range.end - binding.range.start, limit)
        };
        let limit = queue.capabilities().max_binding_bytes;
        if let Memory::Global(buffer, length) = &self.memory {
            // WebGPU wants room for one element even in an empty array.
            let placeholder = || RawBuffer::zeros(queue, buffer.element.clone(), 1);
            let bound = if buffer.len == 0 { placeholder()? } else { buffer.clone() };
            let binding = Binding::tight(&bound);
            check(&binding, limit)?;
            arguments.push_words(&[
                binding.local(bound.offset),
                buffer.stride as u32,
                buffer.len as u32,
            ]);
            self.wanted_shape().iter().for_each(|&len| arguments.push_words(&[len as u32]));
            arguments.bind(self.slot(), binding);
            let length = length.as_ref().map(|(length, _)| length);
            length
                .iter()
                .for_each(|own| arguments.bind(self.slot() + "'s length", own.count.covering()));
            self.declare_use(&buffer.flat(), length, arguments);
        } else if let Memory::View(view @ RawView { storage, element, layout, .. }) = &self.memory {
            self.declare_use(view, None, arguments);
            let span = layout.span(element.size);
            let binding = Binding::covering(storage, span.start..span.end.max(span.start + 1));
            check(
                &binding,
                if storage.texture_type().is_some() { u32::MAX.into() } else { limit },
            )?;
            let origin = binding.local(layout.offset);
            arguments.bind(self.slot(), binding);
            arguments.push_words(&[origin, 0]);
            for (&len, &stride) in layout.shape.iter().zip(&layout.strides) {
                check_limit("elements along an axis of an accessor", len, u32::MAX.into())?;
                arguments.push_words(&[len as u32, stride as u32]);
            }
        }
        Ok(())
    }
}
