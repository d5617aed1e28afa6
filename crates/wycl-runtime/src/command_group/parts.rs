//! The accessors of a kernel in Rust, which load and store any part of an element by itself.
//!
//! The kernel checks its own indices, and stores nothing to a buffer after a bad one. So these functions have no
//! branch, and only keep an index from reaching past the accessor.

use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::accessor::{Access, Accessor, Memory};
use crate::element::{ElementType, Kind};
use crate::layout::PerAxis;
use crate::wgsl::{Scope, Shader, Words};
use crate::{Element, Result};

#[derive(Clone)]
pub(super) struct Typed {
    shape: PerAxis<u64>,
    /// There is none unless the kernel captures it.
    pub(super) reach: Option<Arc<Reach>>,
    /// A pointer, so that a program with no such kernel does not link this file.
    pub(super) declare: fn(&Accessor, &mut Shader, &mut Scope<'_>, bool) -> Result<()>,
}

impl Typed {
    pub(super) fn new(shape: PerAxis<u64>) -> Self {
        Self { shape, reach: None, declare: Accessor::declare_typed }
    }
}

impl Hash for Typed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let reach = self.reach.as_deref();
        reach
            .map(|own| (&own.parts, own.uses_shape.then_some(self.shape.len()), own.may_race))
            .hash(state);
    }
}

/// What a kernel does with an accessor, beyond calling `NAME_len()`.
#[derive(Default)]
pub struct Reach {
    /// The name by which the kernel captures it.
    pub label: &'static str,
    /// What it loads and stores, each listed once.
    pub parts: Vec<Part>,
    /// Whether it calls `NAME_shape()`, which gives an array.
    pub uses_shape: bool,
    /// Whether two items may store to one element.
    pub may_race: bool,
}

/// A load or a store of an element, or of a part of one.
#[derive(Clone, PartialEq, Hash)]
pub struct Part {
    /// The number of each field or item on the way to it. An item with none is chosen at run time.
    pub path: Vec<Option<u32>>,
    /// Whether it is a store.
    pub is_stored: bool,
}

impl Part {
    /// What follows the accessor's name in that of its function. That takes the element's index or coordinates, then each
    /// index in the path, which must be in range, and then any value.
    pub fn suffix(&self) -> String {
        let steps = self.path.iter().map(|step| step.map_or("_n".into(), |n| format!("_{n}")));
        [if self.is_stored { "_store" } else { "_load" }.into()].into_iter().chain(steps).collect()
    }
}

/// Where a part lies in its element.
struct Located {
    element: ElementType,
    /// The run-time indices, as parameters.
    parameters: String,
    /// What leads from the element to it in WGSL, and what leads from the element's address to its own.
    members: String,
    offset: String,
    /// Whether it is whole words in every element.
    is_in_words: bool,
    /// Whether all platforms store to it as a member. Metal may write all of a vector for one component, and FXC refuses
    /// a run-time index within a struct.
    is_plain_member: bool,
}

impl Located {
    fn of(element: &ElementType, path: &[Option<u32>]) -> Self {
        let [mut parameters, mut members, mut offset] = <[String; 3]>::default();
        let (mut element, mut all_bytes, mut is_plain_member) = (element, element.size, true);
        for (depth, step) in path.iter().enumerate() {
            is_plain_member &= step.is_some() && !element.is_vector();
            let (member, factor, bytes);
            (element, member, factor, bytes) = match (&element.kind, *step) {
                (Kind::Struct(_, fields), Some(n)) => {
                    let field = &fields[n as usize];
                    (&field.element, format!(".{}", field.name), String::new(), field.offset)
                }
                (Kind::Array(item, _), Some(n)) => {
                    (&**item, format!("[{n}]"), String::new(), n * item.size)
                }
                (Kind::Array(item, _), None) => {
                    let _ = write!(parameters, "n{depth}: u32, ");
                    (&**item, format!("[n{depth}]"), format!("n{depth} * "), item.size)
                }
                _ => unreachable!("a path follows its element's type"),
            };
            members += &*member;
            let _ = write!(offset, " + {factor}{bytes}u");
            all_bytes |= bytes;
        }
        let is_in_words = (all_bytes | element.size).is_multiple_of(4);
        Self { element: element.clone(), parameters, members, offset, is_in_words, is_plain_member }
    }

    /// The type to load and store it as. One whose size is a multiple of four is taken to start on a word.
    fn coded(&self) -> ElementType {
        let misleads = !self.is_in_words && self.element.size.is_multiple_of(4);
        ElementType { size: self.element.size + u32::from(misleads), ..self.element.clone() }
    }
}

/// How its memory is declared, with the name of that.
enum Form {
    /// An array of elements. WebGPU keeps any index within that.
    Items(String),
    Words(String, Words),
    /// The function that loads a texel.
    Texels(String),
}

impl Accessor {
    pub(super) fn reach(&self) -> Option<&Reach> {
        self.typed.as_ref()?.reach.as_deref()
    }

    /// The shape to give as a constant. A view has that anyway, and the kernel knows that of local memory.
    pub(super) fn wanted_shape(&self) -> &[u64] {
        match (&self.typed, &self.memory) {
            (Some(Typed { shape, reach: Some(reach), .. }), Memory::Global(..))
                if reach.uses_shape =>
            {
                shape
            }
            _ => &[],
        }
    }

    /// Declares its functions for use in `user`. If it `can_be_indexed`, WGSL can hold it as an array of its elements.
    fn declare_typed(
        &self,
        shader: &mut Shader,
        user: &mut Scope<'_>,
        can_be_indexed: bool,
    ) -> Result<()> {
        let parts = self.reach().map_or(&[][..], |reach| &reach.parts);
        let mut suffixes = Vec::from_iter(
            parts.iter().map(Part::suffix).chain(["_len", "_shape"].map(String::from)),
        );
        let mut scope = if self.access == Access::Atomic {
            let mut scope = self.atomic_scope(shader);
            self.suffixes().iter().for_each(|suffix| scope.export(&suffix[1..]));
            suffixes.extend(self.suffixes().iter().map(|&suffix| suffix.into()));
            scope
        } else {
            self.scope_of_parts(shader, parts, can_be_indexed)
        };
        if let rank @ 1.. = self.wanted_shape().len() as u32 {
            let lens = ElementType::array(u32::element_type(), rank);
            let (ty, constant) = (shader.type_name(&lens), shader.constant(&lens));
            scope.push(format!("fn shape() -> {ty} {{ return {constant}(); }}"));
        }
        let prefix = shader.add(scope)?;
        for suffix in suffixes {
            user.import(self.name.clone() + &suffix, prefix.clone() + &suffix[1..]);
        }
        Ok(())
    }

    fn scope_of_parts(
        &self,
        shader: &mut Shader,
        parts: &[Part],
        can_be_indexed: bool,
    ) -> Scope<'static> {
        let is_local = matches!(self.memory, Memory::Local { .. });
        let element = if is_local { self.element().widened() } else { self.element().clone() };
        let located =
            Vec::from_iter(parts.iter().map(|part| (part, Located::of(&element, &part.path))));
        let mut stored = located.iter().filter(|(part, _)| part.is_stored).map(|(_, own)| own);
        let is_indexed = can_be_indexed && stored.clone().all(|own| own.is_plain_member);
        let words = if stored.all(|own| own.is_in_words) { Words::Plain } else { Words::Atomic };

        let mut scope = Scope::default();
        let form =
            self.declare_memory(shader, &mut scope, &element, Some(words).filter(|_| !is_indexed));
        let (indices, address) = self.declare_addresses(shader, &mut scope, &element);
        for (part, own @ Located { parameters, members, offset, .. }) in &located {
            let (name, ty) = (&part.suffix()[1..], shader.type_name(&own.element));
            let body = match (&form, part.is_stored) {
                (Form::Items(items), false) => format!("return {items}[i1]{members}"),
                (Form::Items(items), true) => format!("{items}[i1]{members} = value"),
                (Form::Texels(load), _) => {
                    format!("let texel = {load}({address}); return texel{members}")
                }
                (Form::Words(buffer, words), false) => {
                    format!(
                        "return {}({address}{offset})",
                        shader.loader(buffer, *words, &own.coded())
                    )
                }
                (Form::Words(buffer, words), true) => {
                    let may_race = self.reach().is_some_and(|reach| reach.may_race);
                    let storer = if may_race { Shader::racing_storer } else { Shader::storer };
                    format!(
                        "{}({address}{offset}, value)",
                        storer(shader, buffer, *words, &own.coded())
                    )
                }
            };
            let rest = if part.is_stored { format!("value: {ty})") } else { format!(") -> {ty}") };
            scope.push(format!("fn {name}({indices}{parameters}{rest} {{ {body}; }}"));
        }
        scope
    }

    /// Declares its memory, as these `words` if there are any.
    fn declare_memory(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        element: &ElementType,
        words: Option<Words>,
    ) -> Form {
        if let Some(ty) = self.place().and_then(|(_, storage)| storage.texture_type()) {
            return Form::Texels(shader.bind_texture(
                self.slot().into(),
                ty,
                element,
                element.size,
            ));
        }
        let item = words.map_or_else(|| shader.type_name(element), |words| words.item().into());
        let name = if let Memory::Local { len, .. } = self.memory {
            let name = format!("wycl_private_{}", self.name);
            let count = len.max(1) * words.map_or(1, |_| element.size / 4);
            scope.push(format!("var<workgroup> {name}: array<{item}, {count}>;"));
            name
        } else {
            shader.bind(self.slot().into(), &item, self.access == Access::Write)
        };
        match words {
            Some(words) => Form::Words(name, words),
            None => Form::Items(name),
        }
    }

    /// Declares `len`, and `shape` for a view. Returns the parameters that name an element, and its address.
    fn declare_addresses(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        element: &ElementType,
    ) -> (String, String) {
        let rank = self.coordinates();
        let each =
            |text: &str| String::from_iter((1..=rank).map(|n| text.replace('#', &n.to_string())));
        if let Memory::Local { len, .. } = self.memory {
            scope.push(format!(
                "fn placement() -> vec3<u32> {{ return vec3(0u, {}u, {len}u); }}",
                element.size
            ));
        } else {
            self.declare_placement(shader, scope);
        }
        let (len, address) = if let Memory::View(_) = self.memory {
            let lens = each("at[#].x, ");
            if rank > 0 {
                scope.push(format!("fn shape() -> array<u32, {rank}> {{ let at = placement(); return array({lens}); }}"));
            }
            (
                format!("1u{}", each(" * at[#].x")),
                format!("at[0].x{}", each(" + select(0u, i#, i# < at[#].x) * at[#].y")),
            )
        } else {
            ("at.z".into(), "at.x + select(0u, i1, i1 < at.z) * at.y".into())
        };
        let indices = each("i#: u32, ");
        scope.push(format!(
            "fn len() -> u32 {{ let at = placement(); return {len}; }} \
             fn address({indices}) -> u32 {{ let at = placement(); return {address}; }}"
        ));
        (indices, format!("address({})", each("i#, ")))
    }
}
