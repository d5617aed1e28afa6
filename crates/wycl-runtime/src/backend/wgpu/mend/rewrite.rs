//! Edits a shader's text at places that naga's analysis of it has found.

use std::ops::Range;

use super::naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use super::naga::{self, Block, Function, Module, Scalar, Span, Statement, TypeInner};
pub(super) use crate::wgsl::Edits;

/// Finds what to change in one function.
pub(super) type Rule = fn(&Site<'_>, &mut Edits);

/// A function of a valid shader.
pub(super) struct Site<'a> {
    pub(super) source: &'a str,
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

/// Makes all the changes, or if the result is invalid, those that are valid by themselves.
fn apply(edits: &Edits, source: &str) -> Option<(String, Analysis)> {
    let apply_only = |is_wanted: &dyn Fn(usize) -> bool| {
        let edited = edits.apply(source, is_wanted)?.text;
        analyse(&edited).map(|analysis| (edited, analysis))
    };
    apply_only(&|_| true).or_else(|| {
        let is_valid = |change| apply_only(&|other| other == change).is_some();
        let valid: Vec<_> = (0..edits.changes).map(is_valid).collect();
        apply_only(&|change| valid[change])
    })
}

type Analysis = (Module, ModuleInfo);

fn analyse(source: &str) -> Option<Analysis> {
    let module = naga::front::wgsl::parse_str(source).ok()?;
    let info =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).ok()?;
    Some((module, info))
}

/// A shader after some rules.
pub(super) struct Rewritten<'a> {
    source: &'a str,
    /// It is `None` if they changed nothing.
    pub(super) text: Option<String>,
    /// It is `None` if the shader is invalid.
    analysis: Option<Analysis>,
}

impl Rewritten<'_> {
    fn sites(&self) -> impl Iterator<Item = Site<'_>> {
        let source = self.text.as_deref().unwrap_or(self.source);
        self.analysis.iter().flat_map(move |(module, module_info)| {
            module.functions.iter().map(move |(handle, function)| Site {
                source,
                module,
                module_info,
                function,
                info: &module_info[handle],
            })
        })
    }

    pub(super) fn has_any(&self, is_found: fn(&Site<'_>) -> bool) -> bool {
        self.sites().any(|site| is_found(&site))
    }
}

/// Applies the rules one after another.
pub(super) fn rewrite<'a>(source: &'a str, rules: &[Rule]) -> Rewritten<'a> {
    let mut shader = Rewritten { source, text: None, analysis: analyse(source) };
    for rule in rules {
        let mut edits = Edits::default();
        shader.sites().for_each(|site| rule(&site, &mut edits));
        if edits.changes > 0
            && let Some((text, analysis)) = apply(&edits, shader.text.as_deref().unwrap_or(source))
        {
            shader = Rewritten { source, text: Some(text), analysis: Some(analysis) };
        }
    }
    shader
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
