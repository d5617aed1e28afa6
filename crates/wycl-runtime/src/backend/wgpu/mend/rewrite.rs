//! Edits a shader's text at places that naga's analysis of it has found.

use std::ops::Range;

use super::naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use super::naga::{self, Block, Function, Module, Scalar, Span, Statement, TypeInner};

/// Finds what to change in one function.
pub(super) type Rule = fn(&Site<'_>, &mut Edits);

/// A function of a valid shader.
pub(super) struct Site<'a> {
    pub(super) source: &'a str,
    /// Whether an offset lay in an operator's or a user's text before any rule was applied.
    pub(super) is_users: &'a dyn Fn(usize) -> bool,
    pub(super) module: &'a Module,
    pub(super) module_info: &'a ModuleInfo,
    pub(super) function: &'a Function,
    info: &'a FunctionInfo,
}

impl Site<'_> {
    pub(super) fn type_of(&self, expression: naga::Handle<naga::Expression>) -> &TypeInner {
        self.info[expression].ty.inner_with(&self.module.types)
    }

    /// Every statement, however deeply it is nested.
    pub(super) fn statements(&self) -> Vec<(&Statement, Range<usize>)> {
        let (mut blocks, mut found): (Vec<&Block>, _) = (vec![&self.function.body], Vec::new());
        while let Some(block) = blocks.pop() {
            for (statement, span) in block.span_iter() {
                match statement {
                    Statement::Block(inner) => blocks.push(inner),
                    Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                    Statement::Loop { body, continuing, .. } => blocks.extend([body, continuing]),
                    Statement::Switch { cases, .. } => {
                        blocks.extend(cases.iter().map(|case| &case.body));
                    }
                    _ => found.push((statement, range_of(*span))),
                }
            }
        }
        found
    }

    pub(super) fn range_of(&self, expression: naga::Handle<naga::Expression>) -> Range<usize> {
        range_of(self.function.expressions.get_span(expression))
    }
}

fn range_of(span: Span) -> Range<usize> {
    span.to_range().unwrap_or_default()
}

/// Text to put around and into ranges of the source, which nest or lie apart.
#[derive(Default)]
pub(super) struct Edits {
    edits: Vec<Edit>,
    /// The changes so far. The edits of one change stand or fall together.
    changes: usize,
    helpers: Vec<String>,
}

struct Edit {
    range: Range<usize>,
    /// Orders the edits that start at one place.
    rank: isize,
    text: String,
    change: usize,
}

impl Edits {
    /// Ends a change, by putting text around all that it has replaced.
    pub(super) fn wrap(&mut self, range: Range<usize>, before: String, after: String) {
        // What ends at a place comes before what starts there, and the longer range is the outer.
        let len = range.len() as isize;
        self.push(range.start..range.start, -len, before);
        self.push(range.end..range.end, isize::MIN + len, after);
        self.changes += 1;
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: String) {
        self.push(range, 0, text);
    }

    fn push(&mut self, range: Range<usize>, rank: isize, text: String) {
        self.edits.push(Edit { range, rank, text, change: self.changes });
    }

    /// Declares a function of this signature and body once, and returns its name.
    pub(super) fn helper(&mut self, purpose: &str, signature_and_body: String) -> String {
        let known = self.helpers.iter().position(|helper| helper.ends_with(&signature_and_body));
        let name = format!("wycl_private_{purpose}_{}", known.unwrap_or(self.helpers.len()));
        self.helpers.extend(known.is_none().then(|| format!("\nfn {name}{signature_and_body}")));
        name
    }

    /// Makes all the changes, or if the result is invalid, those that are valid by themselves.
    fn apply(mut self, source: &str) -> Option<(String, Analysis)> {
        self.edits.sort_by_key(|edit| (edit.range.start, edit.rank));
        self.apply_only(source, &|_| true).or_else(|| {
            let is_valid = |change| self.apply_only(source, &|other| other == change).is_some();
            let valid: Vec<_> = (0..self.changes).map(is_valid).collect();
            self.apply_only(source, &|change| valid[change])
        })
    }

    fn apply_only(
        &self,
        source: &str,
        is_wanted: &dyn Fn(usize) -> bool,
    ) -> Option<(String, Analysis)> {
        let (mut edited, mut copied) = (String::new(), 0);
        for Edit { range, text, .. } in self.edits.iter().filter(|edit| is_wanted(edit.change)) {
            edited.extend([source.get(copied..range.start)?, text]);
            copied = range.end;
        }
        edited.extend([&source[copied..], &self.helpers.concat()]);
        analyse(&edited).map(|analysis| (edited, analysis))
    }
}

type Analysis = (Module, ModuleInfo);

fn analyse(source: &str) -> Option<Analysis> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    Some((module, info))
}

/// Applies the rules one after another. It is `None` if they change nothing, or `source` is invalid.
pub(super) fn rewrite(
    source: &str,
    rules: &[Rule],
    is_users: &dyn Fn(usize) -> bool,
) -> Option<String> {
    let (mut rewritten, mut analysis) = (None::<String>, analyse(source)?);
    for rule in rules {
        let (source, mut edits) = (rewritten.as_deref().unwrap_or(source), Edits::default());
        let (module, module_info) = &analysis;
        for (handle, function) in module.functions.iter() {
            let info = &module_info[handle];
            rule(&Site { source, is_users, module, module_info, function, info }, &mut edits);
        }
        if edits.changes > 0
            && let Some((edited, its_analysis)) = edits.apply(source)
        {
            (rewritten, analysis) = (Some(edited), its_analysis);
        }
    }
    rewritten
}

/// The WGSL for one or more of `scalar`, as many as `like` has.
pub(super) fn shaped(scalar: &str, like: &TypeInner) -> String {
    match like {
        TypeInner::Vector { size, .. } => format!("vec{}<{scalar}>", *size as u8),
        _ => scalar.to_owned(),
    }
}

/// The WGSL for a scalar, vector or matrix of a type that elements have.
pub(super) fn spelled(ty: &TypeInner) -> Option<String> {
    let scalar = match ty.scalar()? {
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::U32 => "u32",
        Scalar::I32 => "i32",
        Scalar::BOOL => "bool",
        _ => return None,
    };
    Some(match *ty {
        TypeInner::Matrix { columns, rows, .. } => {
            format!("mat{}x{}<{scalar}>", columns as u8, rows as u8)
        }
        _ => shaped(scalar, ty),
    })
}
