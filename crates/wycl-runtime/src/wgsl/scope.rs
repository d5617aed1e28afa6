use std::borrow::Cow;

use wycl_shaders::Files;

use super::lexer::mentions;
use crate::{Error, Result};

/// Names that start with this are wycl's, and are visible in every scope.
pub(crate) const RESERVED_PREFIX: &str = "wycl_";

/// A namespace of WGSL. [`Shader::add`](super::Shader::add) renames what it declares, so that
/// scopes cannot clash.
#[derive(Default)]
pub struct Scope<'a> {
    /// wycl's own files, of which only what is reached is kept.
    pub(super) files: Files,
    pub(super) settings: Vec<(&'static str, u32)>,
    /// What other scopes use of the files.
    pub(super) exports: Vec<&'static str>,
    pub(super) parts: Vec<Part<'a>>,
    /// A name in this scope, and the global name that it stands for.
    pub(super) imports: Vec<(String, String)>,
    /// The same for every name with a given start.
    pub(super) imported_scopes: Vec<(String, String)>,
    /// Type names that other scopes can import, and what they stand for.
    pub(super) aliases: Vec<(&'static str, String)>,
    /// The imports that are functions of an index, and are written as arrays.
    pub(super) tables: Vec<String>,
    /// Users' texts, each with the offsets of its statements that wait for the workgroup, if those are checked.
    pub(crate) waits: Vec<(String, Vec<usize>)>,
    /// Set if any of its text is a user's, and not a built-in operator's.
    pub(crate) is_users: bool,
    /// Whether all invocations of a workgroup run its users' text together.
    pub(crate) takes_barriers: bool,
    pub(crate) takes_sub_groups: bool,
    pub(crate) library: Option<fn(&str) -> String>,
    /// Whether its text takes an `f64` for WGSL's own.
    pub has_native_f64: bool,
}

pub(super) struct Part<'a> {
    pub(super) text: Cow<'a, str>,
    /// For a user's text, what errors call it.
    pub(super) label: Option<&'a str>,
    /// Generated text on either side, whose errors are blamed on `text`.
    pub(super) wrapper: Option<(String, &'static str)>,
}

impl Part<'_> {
    pub(super) fn is_expression(&self) -> bool {
        self.wrapper.as_ref().is_some_and(|(_, tail)| tail.contains(')'))
    }
}

impl<'a> Scope<'a> {
    /// A scope that starts with `files`.
    pub fn of(files: Files) -> Self {
        Self { files, ..Self::default() }
    }

    /// Gives a value to the files' `const name: u32` or `const name: bool`.
    pub fn set(&mut self, name: &'static str, value: impl Into<u32>) {
        self.settings.push((name, value.into()));
    }

    /// Keeps the files' declaration of `name`, for another scope to use.
    pub fn export(&mut self, name: &'static str) {
        self.exports.push(name);
    }

    /// Adds generated declarations.
    pub fn push(&mut self, text: impl Into<Cow<'a, str>>) {
        self.parts.push(Part { text: text.into(), label: None, wrapper: None });
    }

    /// Adds a user's declarations.
    pub fn push_user(&mut self, label: &'a str, text: &'a str) {
        self.parts.push(Part { text: text.into(), label: Some(label), wrapper: None });
    }

    /// Adds a function around a user's `body`, which may shadow what `prologue` declares.
    ///
    /// In a function with a result, a body without `return` is an expression.
    pub fn push_function(&mut self, label: &'a str, header: &str, prologue: &str, body: &'a str) {
        let wrapper = if header.contains("->") && !mentions(body, "return") {
            (format!("{header} {{ {prologue} return (\n"), "\n); }")
        } else {
            (format!("{header} {{ {prologue} {{\n"), "\n} }")
        };
        self.parts.push(Part { text: body.into(), label: Some(label), wrapper: Some(wrapper) });
    }

    /// Makes `name` stand for the name `global`.
    pub fn import(&mut self, name: impl Into<String>, global: impl Into<String>) {
        self.imports.push((name.into(), global.into()));
    }

    /// Makes `name` stand for what `other` imports as `there`.
    pub fn import_from(&mut self, other: &Scope<'_>, name: &str, there: &str) {
        let found = other.imports.iter().find(|(imported, _)| imported == there);
        self.imports.extend(found.map(|(_, global)| (name.to_owned(), global.clone())));
    }

    /// Makes `{start}x` stand for `x` of the scope that was given `prefix`.
    pub fn import_scope(&mut self, start: impl Into<String>, prefix: &str) {
        self.imported_scopes.push((start.into(), prefix.to_owned()));
    }

    /// Whether `name` is imported already.
    pub fn has_import(&self, name: &str) -> bool {
        self.imports.iter().any(|(imported, _)| imported == name)
    }
}

/// Types that generated signatures use, and so cannot be shadowed.
const BUILT_IN_TYPES: [&str; 10] =
    ["bool", "u32", "i32", "f32", "f64", "vec2", "vec3", "vec4", "array", "atomic"];

/// Refuses a name for an accessor, constant or function that WGSL cannot hold, or that is `taken`.
pub fn check_name<'a>(name: &str, taken: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let cause = if !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || !name.chars().all(|c| c == '_' || c.is_ascii_alphanumeric())
    {
        "must be an ASCII letter followed by letters, digits and underscores"
    } else if name.starts_with(RESERVED_PREFIX) {
        "is reserved: names that start with `wycl_` are wycl's"
    } else if wycl_shaders::is_reserved(name) || BUILT_IN_TYPES.contains(&name) {
        "is reserved by WGSL"
    } else if taken.into_iter().any(|other| other == name) {
        "is already in use"
    } else {
        return Ok(());
    };
    Err(Error::InvalidName { name: name.to_owned(), cause: cause.into() })
}
