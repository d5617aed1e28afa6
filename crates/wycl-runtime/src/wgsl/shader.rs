use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use foldhash::fast::FixedState;
use wycl_shaders::Files;

use super::aliases::spell_out;
use super::checks::check_scope;
use super::lexer::{Token, tokens};
use super::scope::{RESERVED_PREFIX, Scope};
use super::source_map::SourceMap;
use super::specialise::specialise;
use super::{Interface, Slot};
use crate::Result;
use crate::compiler::Compiler;
use crate::element::{ElementType, Kind, ScalarType};

/// The prefix of the scope that has the entry point. Other scopes are numbered from 1.
const KERNEL_PREFIX: &str = "wycl_0_";

/// A shader being assembled around a kernel, whose entry point is `wycl_main`.
///
/// Binding 0 holds the kernel's `wycl_params`, and binding 1 users' constants. The kernel's own
/// storage buffers follow, and then those of [`Shader::bind`].
#[derive(Default)]
pub struct Shader {
    pub(super) text: String,
    /// The statements with which each invocation ends.
    pub(super) epilogue: String,
    pub(crate) source_map: SourceMap,
    pub(crate) interface: Interface,
    pub(crate) uses_f64: bool,
    pub(crate) uses_sub_groups: bool,
    /// The error for a call that only an adopted device with sub-groups takes.
    pub(crate) stray_sub_group_call: Option<crate::Error>,
    /// The accessors of which no two items store to one element.
    pub(crate) unraced: Vec<String>,
    /// Whether each invocation counts the barriers that it reaches.
    pub(crate) counts_barriers: bool,
    /// Whether it has loops whose trips no planner has counted.
    pub has_open_loops: bool,
    /// How many branches users' text has, at most.
    pub(crate) branches: usize,
    /// How deeply a compiler will recurse into users' text.
    pub(crate) depth: u64,
    pub(crate) constant_words: u32,
    pub(super) moves_in_loops: bool,
    /// Gives the functions that its text calls, beyond those of every shader.
    library: Option<fn(&str) -> String>,
    /// Each struct's Rust name, WGSL members and global name.
    structs: Vec<(&'static str, String, String)>,
    /// Each scope's aliases under their global names.
    aliases: Vec<(String, String)>,
    prefixes: usize,
}

impl Shader {
    /// The shader for the kernel in `files`, once `build` has given the kernel's scope its
    /// settings, and what its stubs stand for.
    pub(crate) fn around(
        files: Files,
        build: &dyn Fn(&mut Self, &mut Scope<'static>) -> Result<()>,
    ) -> Result<Self> {
        let mut shader = Self { interface: Interface::of(files), ..Self::default() };
        let mut kernel = Scope::of(files);
        build(&mut shader, &mut kernel)?;
        shader.add_under(KERNEL_PREFIX, kernel)?;
        Ok(shader)
    }

    /// The global name of what the kernel's file declares as `name`.
    pub fn in_kernel(name: &str) -> String {
        [KERNEL_PREFIX, name].concat()
    }

    /// Adds `advice` to any error message that has these `words`.
    pub fn hint(&mut self, words: &str, advice: &str) {
        self.source_map.hint(words.into(), advice.into());
    }

    /// Adds declarations whose names are global already.
    pub(crate) fn push(&mut self, text: &str) {
        self.text += text;
    }

    /// A start for names that nothing else has.
    pub(super) fn fresh_prefix(&mut self) -> String {
        self.prefixes += 1;
        format!("{RESERVED_PREFIX}{}_", self.prefixes)
    }

    /// Declares an array of `item` for the buffer that dispatches bind as `slot`, and returns its name.
    pub fn bind(&mut self, slot: Cow<'static, str>, item: &str, is_writable: bool) -> String {
        let (name, binding) = (self.fresh_prefix() + "buffer", self.interface.buffers.len() + 2);
        let access = if is_writable { "read_write" } else { "read" };
        self.interface.buffers.push(Slot { name: slot, is_writable, texture: None });
        self.text += &format!(
            "@group(0) @binding({binding}) var<storage, {access}> {name}: array<{item}>;\n"
        );
        name
    }

    /// The WGSL type of `element`, which is declared if it is a struct.
    pub fn type_name(&mut self, element: &ElementType) -> String {
        match &element.kind {
            Kind::Scalar(scalar) => match scalar.widened() {
                ScalarType::Bool => "bool",
                ScalarType::I32 => "i32",
                ScalarType::F32 => "f32",
                ScalarType::U64 => "wycl_u64",
                ScalarType::I64 => "wycl_i64",
                ScalarType::F64 => "wycl_f64",
                _ => "u32",
            }
            .to_owned(),
            Kind::NativeF64 => {
                self.uses_f64 = true;
                "f64".to_owned()
            }
            Kind::Array(item, len) if element.is_vector() => {
                format!("vec{len}<{}>", self.type_name(item))
            }
            Kind::Array(item, len) => format!("array<{}, {len}>", self.type_name(item)),
            Kind::Struct(name, fields) => {
                let mut members = String::new();
                for field in fields.iter() {
                    let _ = write!(members, "{}: {}, ", field.name, self.type_name(&field.element));
                }
                let known =
                    self.structs.iter().find(|known| known.0 == *name && known.1 == members);
                if let Some((_, _, global)) = known {
                    return global.clone();
                }
                let global = self.fresh_prefix() + name;
                self.text += &format!("struct {global} {{ {members}}}\n");
                self.structs.push((name, members, global.clone()));
                global
            }
        }
    }

    /// Lets `scope` call the structs within `element` by their Rust names. Of two structs with
    /// one name, the first keeps it.
    pub fn expose(&mut self, scope: &mut Scope<'_>, element: &ElementType) {
        let element = &element.with_native_f64(scope.has_native_f64);
        match &element.kind {
            Kind::Scalar(_) | Kind::NativeF64 => {}
            Kind::Array(item, _) => self.expose(scope, item),
            Kind::Struct(name, fields) => {
                if *name != ElementType::TUPLE && !scope.has_import(name) {
                    scope.import(*name, self.type_name(element));
                }
                fields.iter().for_each(|field| self.expose(scope, &field.element));
            }
        }
    }

    /// Declares `name` in `scope` as the type of `element`.
    pub fn alias(&mut self, scope: &mut Scope<'_>, name: &'static str, element: &ElementType) {
        let type_name = self.type_name(&element.with_native_f64(scope.has_native_f64));
        // It outranks a struct of the same name.
        scope.imports.retain(|(imported, _)| imported != name);
        scope.import(name, &type_name);
        scope.aliases.push((name, type_name));
        self.expose(scope, element);
    }

    /// Appends `scope`, and returns the prefix that its declarations now have.
    pub fn add(&mut self, scope: Scope<'_>) -> Result<String> {
        let prefix = self.fresh_prefix();
        self.add_under(&prefix, scope).map(|()| prefix)
    }

    fn add_under(&mut self, prefix: &str, mut scope: Scope<'_>) -> Result<()> {
        if !scope.files.is_empty() {
            let mentioned = scope.parts.iter().flat_map(|part| tokens(&part.text));
            let mut roots = scope.exports.clone();
            roots.extend(mentioned.filter(|token| token.is_name).map(|token| token.text));
            let text = specialise(scope.files, &scope.settings, &roots)?;
            scope.push(text);
        }
        let mut declared = HashSet::<_, FixedState>::default();
        for part in &scope.parts {
            let own_text = part.wrapper.as_ref().map_or(&*part.text, |(head, _)| head);
            let names = tokens(own_text).into_iter().filter(|token| token.declares);
            declared.extend(names.map(|token| token.text));
        }
        self.library = self.library.or(scope.library);
        if scope.is_users {
            check_scope(self, &scope, &declared)?;
        }
        declared.retain(|name| !name.starts_with(RESERVED_PREFIX));

        let mut aliases = std::mem::take(&mut self.aliases);
        let global_name = |name: &str| {
            if declared.contains(name) {
                return Some(format!("{prefix}{name}"));
            }
            let import = scope.imports.iter().find(|(imported, _)| imported == name);
            import.map(|(_, global)| global.clone()).or_else(|| {
                let mut scopes = scope.imported_scopes.iter();
                let global = scopes
                    .find_map(|(start, prefix)| Some(prefix.clone() + name.strip_prefix(start)?))?;
                let alias = aliases.iter().find(|(alias, _)| *alias == global);
                Some(alias.map_or(global, |(_, type_name)| type_name.clone()))
            })
        };
        let spelled = spell_out(&scope.parts, &global_name);
        let rename = |token: &Token<'_>| {
            let alias = spelled.iter().find(|(name, _)| *name == token.text && !token.declares);
            alias.map(|(_, type_name)| type_name.clone()).or_else(|| global_name(token.text))
        };
        for part in &scope.parts {
            let start = self.text.len();
            // A user's unfinished declaration must fail here, and not swallow the next part.
            let alone = ("", if part.label.is_some() { "\nconst_assert true;" } else { "" });
            let (head, tail) = part.wrapper.as_ref().map_or(alone, |(head, tail)| (head, tail));
            self.append(head, &rename, &[], &[]);
            let waits = scope.waits.iter().find(|(text, _)| *text == part.text);
            let waits = waits.map_or(&[][..], |(_, offsets)| offsets);
            let anchors = self.append(&part.text, &rename, &scope.tables, waits);
            self.text += tail;
            self.text.push('\n');
            if let Some(label) = part.label {
                self.source_map.record(label, &part.text, start..self.text.len(), anchors);
            }
        }
        let own = spelled.into_iter().chain(scope.aliases);
        aliases.extend(own.map(|(name, type_name)| ([prefix, name].concat(), type_name)));
        self.aliases = aliases;
        self.source_map.record_names(scope.imports);
        Ok(())
    }

    /// Appends `text` renamed, and returns pairs of offsets, here and in `text`, that correspond.
    fn append(
        &mut self,
        text: &str,
        rename: &dyn Fn(&Token<'_>) -> Option<String>,
        tables: &[String],
        waits: &[usize],
    ) -> Vec<(usize, usize)> {
        let mut anchors = vec![(self.text.len(), 0)];
        // Whether the last token names a table, and whether each open bracket follows such a name.
        let (mut copied, mut is_table, mut brackets) = (0, false, Vec::new());
        for token in tokens(text) {
            if waits.binary_search(&token.offset).is_ok() {
                self.text += &text[std::mem::replace(&mut copied, token.offset)..token.offset];
                self.text += &format!("{KERNEL_PREFIX}note_place({}u); ", self.text.len());
                anchors.push((self.text.len(), copied));
            }
            self.uses_f64 |= token.is_name
                && matches!(token.text, "f64" | "wycl_f64_to_native" | "wycl_f64_from_native");
            let replacement = match token.text {
                "[" => brackets.push_mut(is_table).then(|| "(u32(".into()),
                "]" => brackets.pop().unwrap_or_default().then(|| "))".into()),
                _ if token.is_name => rename(&token),
                _ => None,
            };
            is_table = token.is_name && tables.iter().any(|table| table == token.text);
            if let Some(global) = replacement {
                self.text += &text[copied..token.offset];
                self.text += &global;
                copied = token.offset + token.text.len();
                anchors.push((self.text.len(), copied));
            }
        }
        self.text += &text[copied..];
        anchors
    }

    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn has_atomics(&self) -> bool {
        self.text.contains("atomic")
    }

    /// The whole source.
    pub(crate) fn finish(&mut self, compiler: Compiler, enable_f64: &str) -> String {
        let (mut enable, native) = match self.uses_f64 {
            true => (enable_f64.to_owned(), wycl_shaders::runtime::NATIVE_F64),
            false => Default::default(),
        };
        // naga refuses these, and a browser needs them. Its analysis cannot see that a sub-group is uniform.
        if self.uses_sub_groups && cfg!(target_family = "wasm") {
            enable += "enable subgroups; diagnostic(off, subgroup_uniformity);\n";
        }
        if self.counts_barriers && !cfg!(target_family = "wasm") {
            // The names keep their lengths, so no offset moves.
            for (barrier, own) in
                [("workgroupBarrier", "wycl_private_bar"), ("storageBarrier", "wycl_private_s")]
            {
                self.text = self.text.replace(barrier, own);
                self.text += &format!("fn {own}() {{ wycl_0_note_barrier(); {barrier}(); }}\n");
            }
        }
        self.source_map.preamble_len = enable.len();
        let vectors = self.constant_words.div_ceil(4).max(1);
        let constants = format!(
            "@group(0) @binding(1) var<uniform> wycl_constants: array<vec4<u32>, {vectors}>;\n"
        );
        let zero = ["fn wycl_private_zero() -> u32 { return ", compiler.zero(), "; }\n"].concat();
        let library = wycl_shaders::LIBRARY.concat();
        let called =
            self.library.map(|functions_for| functions_for(&self.text)).unwrap_or_default();
        [&enable, &self.text, &constants, &zero, &library, native, &called].concat()
    }
}
