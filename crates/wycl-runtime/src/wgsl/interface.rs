//! Reads a kernel's parameters and buffers from its own text, so that Rust gives them by name.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;

use super::lexer::{Token, tokens};
use crate::backend::TextureType;

/// What a dispatch must give a kernel.
#[derive(Default)]
pub(crate) struct Interface {
    /// The members of `wycl_Params` and of the structs within it, each with its words.
    pub(crate) params: Vec<(&'static str, Range<usize>)>,
    /// For each of those, the address of the name by which it was last given, and the place of that among all names.
    pub(crate) known_names: Vec<[AtomicUsize; 2]>,
    /// The storage buffers and textures, from binding 2 on.
    pub(crate) buffers: Vec<Slot>,
}

pub(crate) struct Slot {
    pub(crate) name: Cow<'static, str>,
    pub(crate) is_writable: bool,
    /// Set if it is a texture and no buffer.
    pub(crate) texture: Option<TextureType>,
}

/// A type's place in a uniform buffer, in words.
struct Shape {
    align: usize,
    size: usize,
    /// Empty unless it is a struct.
    members: Vec<(&'static str, Range<usize>)>,
}

impl Interface {
    pub(super) fn of(files: wycl_shaders::Files) -> Self {
        let files = files.iter().chain(&[wycl_shaders::runtime::GRID]);
        let tokens: Vec<_> = files.flat_map(|file| tokens(file)).collect();
        let buffers =
            tokens.windows(5).filter(|window| window[0].text == "storage").map(|window| Slot {
                name: window[4].text.into(),
                is_writable: window[2].text == "read_write",
                texture: None,
            });
        let params = struct_shape("wycl_Params", &tokens).members;
        let known_names = params.iter().map(|_| Default::default()).collect();
        Self { buffers: buffers.collect(), params, known_names }
    }
}

/// The shape of the type that `ty` starts with: words, or vectors, arrays and structs of them.
fn shape(ty: &[Token<'static>], all: &[Token<'static>]) -> Shape {
    let (align, size) = match ty[0].text {
        "u32" => (1, 1),
        "vec2" => (2, 2),
        "vec3" => (4, 3),
        "vec4" => (4, 4),
        "array" => {
            let item = shape(&ty[2..], all);
            (item.align, item.size * ty[4].text.parse().unwrap_or(0))
        }
        name => return struct_shape(name, all),
    };
    Shape { align, size, members: Vec::new() }
}

fn struct_shape(name: &str, all: &[Token<'static>]) -> Shape {
    let start = all.iter().position(|token| token.declares && token.text == name);
    let body = all[start.unwrap_or(all.len())..].split(|token| token.text == "}").next();
    let (body, mut whole) = (body.unwrap_or(&[]), Shape { align: 1, size: 0, members: Vec::new() });
    for colon in (1..body.len()).filter(|&n| body[n].text == ":") {
        let mut member = shape(&body[colon + 1..], all);
        let at = whole.size.next_multiple_of(member.align);
        if member.members.is_empty() {
            member.members.push((body[colon - 1].text, 0..member.size));
        }
        let place = |(name, words): (_, Range<usize>)| (name, at + words.start..at + words.end);
        whole.members.extend(member.members.into_iter().map(place));
        (whole.align, whole.size) = (whole.align.max(member.align), at + member.size);
    }
    Shape { size: whole.size.next_multiple_of(whole.align), ..whole }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use naga::{AddressSpace, Handle, Module, StorageAccess, Type, TypeInner, front};
    use wycl_shaders::runtime;

    use super::Interface;
    use crate::wgsl::specialise::specialise;

    fn members(module: &Module, ty: Handle<Type>, start: usize) -> Vec<(&str, Range<usize>)> {
        let TypeInner::Struct { members: own, .. } = &module.types[ty].inner else { return vec![] };
        let mut found = Vec::new();
        for member in own {
            let at = start + member.offset as usize / 4;
            let size = module.types[member.ty].inner.size(module.to_ctx()) as usize / 4;
            match members(module, member.ty, at) {
                within if within.is_empty() => {
                    found.push((member.name.as_deref().unwrap(), at..at + size));
                }
                within => found.extend(within),
            }
        }
        found
    }

    #[test]
    fn parameters_and_bindings_are_where_naga_puts_them() {
        let kernels = wycl_shaders::ALL.iter().map(|(_, files, _)| *files);
        for files in kernels.filter(|files| files.concat().contains("var<uniform> wycl_params")) {
            let without_code = files[0].split("@compute").next().unwrap();
            let parts = [
                &[
                    without_code,
                    runtime::GRID,
                    "alias OutputWord = u32; alias DestinationWord = u32;",
                ],
                &files[1..],
            ];
            let source = specialise(&parts.concat(), &[], &[]).unwrap();
            let (module, interface) =
                (front::wgsl::parse_str(&source).unwrap(), Interface::of(files));

            let (_, params) = module.global_variables.iter().next().unwrap();
            assert_eq!(members(&module, params.ty, 0), interface.params);
            for (n, (name, _)) in interface.params.iter().enumerate() {
                assert!(!interface.params[..n].iter().any(|(other, _)| other == name), "{name}");
            }

            let buffers: Vec<_> = module.global_variables.iter().skip(1).collect();
            assert_eq!(buffers.len(), interface.buffers.len());
            for (((_, buffer), slot), binding) in
                buffers.into_iter().zip(&interface.buffers).zip(2..)
            {
                let AddressSpace::Storage { access } = buffer.space else { panic!("{buffer:?}") };
                assert_eq!(buffer.binding.unwrap().binding, binding);
                assert_eq!(buffer.name.as_deref(), Some(&*slot.name));
                assert_eq!(access.contains(StorageAccess::STORE), slot.is_writable);
            }
        }
    }
}
