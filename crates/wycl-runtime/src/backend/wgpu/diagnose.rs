//! Says what is wrong with a shader in its author's terms, where naga's own message has handles and
//! dumps of types.

use super::wgpu::naga::common::wgsl::TypeContext;
use super::wgpu::naga::proc::ResolveContext;
use super::wgpu::naga::valid::{
    CallError, Capabilities, ExpressionError, FunctionError, ValidationError, ValidationFlags,
    Validator,
};
use super::wgpu::naga::{self, Expression, Function, Handle, Module, TypeInner};
use crate::backend::Complaint;
use crate::compiler::IsUsers;

pub(super) fn diagnose(source: &str, is_users: IsUsers<'_>) -> Complaint {
    match naga::front::wgsl::parse_str(source) {
        Ok(module) => invalid(&module, None),
        // The parser has no place for a product of wrong types, and leaves a quotient to the validator.
        Err(error) if error.message().starts_with("Incompatible operands") => {
            let follows_operand = |at: usize| {
                source[..at]
                    .trim_end()
                    .ends_with(|c: char| c.is_alphanumeric() || "_)].".contains(c))
            };
            let divide =
                |(at, c)| if c == '*' && is_users(at) && follows_operand(at) { '/' } else { c };
            let divided = naga::front::wgsl::parse_str(
                &source.char_indices().map(divide).collect::<String>(),
            );
            let found = divided.ok().and_then(|module| invalid(&module, Some(source)));
            found.or(Some(("`*` cannot take values of these types".into(), None)))
        }
        // Only the labels tell the types of a built-in function's arguments.
        Err(error) => {
            let types: Vec<_> = error
                .labels()
                .map(|(_, label)| label)
                .filter(|label| label.contains("has type"))
                .collect();
            let offset = error.location(source).map(|location| location.offset as usize);
            (!types.is_empty())
                .then(|| (format!("{}: {}", error.message(), types.join(", and ")), offset))
        }
    }
}

/// The `original` source has products where the module has quotients.
fn invalid(module: &Module, original: Option<&str>) -> Complaint {
    let error =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).err()?;
    let ValidationError::Function { handle, source: fault, .. } = error.as_inner() else {
        return None;
    };
    let site = Site { module, function: &module.functions[*handle] };
    let offset =
        error.spans().last().and_then(|(span, _)| span.to_range()).map(|range| range.start);
    let message = match fault {
        FunctionError::Expression { handle, source } => site.explain(*handle, source, original)?,
        _ if original.is_some() => return None,
        FunctionError::InvalidIfType(condition) => {
            format!("a condition must be a `bool`, and this is `{}`", site.type_of(*condition)?)
        }
        FunctionError::InvalidStorePointer(_) => {
            "this cannot be written: declare its accessor with `write` or `read_write`".into()
        }
        FunctionError::InvalidStoreTypes { pointer, value } => {
            format!(
                "a `{}` cannot be stored through a `{}`",
                site.type_of(*value)?,
                site.type_of(*pointer)?
            )
        }
        FunctionError::InvalidReturnType { expression, expected_ty } => {
            let expected = expected_ty
                .map_or("nothing".into(), |ty| format!("`{}`", module.to_ctx().type_to_string(ty)));
            match expression {
                Some(found) => {
                    format!("this must return {expected}, and returns `{}`", site.type_of(*found)?)
                }
                None => format!("this must return {expected} on every path"),
            }
        }
        FunctionError::InvalidCall {
            error: CallError::ArgumentCount { required, seen }, ..
        } => {
            format!("the number of arguments must be {required}, and is {seen}")
        }
        FunctionError::InvalidCall {
            error: CallError::ArgumentType { index, required, seen_expression },
            ..
        } => {
            let required = module.to_ctx().type_to_string(*required);
            format!(
                "argument {} must be `{required}`, and is `{}`",
                index + 1,
                site.type_of(*seen_expression)?
            )
        }
        other => other.to_string(),
    };
    Some((message, offset))
}

struct Site<'a> {
    module: &'a Module,
    function: &'a Function,
}

impl Site<'_> {
    fn type_of(&self, expression: Handle<Expression>) -> Option<String> {
        let Function { local_variables, arguments, expressions, .. } = self.function;
        let mut types = naga::front::Typifier::new();
        types
            .grow(
                expression,
                expressions,
                &ResolveContext::with_locals(self.module, local_variables, arguments),
            )
            .ok()?;
        Some(self.module.to_ctx().type_resolution_to_string(&types[expression]))
    }

    fn explain(
        &self,
        at: Handle<Expression>,
        fault: &ExpressionError,
        original: Option<&str>,
    ) -> Option<String> {
        let expressions = &self.function.expressions;
        Some(match (fault, &expressions[at]) {
            (
                ExpressionError::InvalidBinaryOperandTypes { lhs_type, rhs_type, .. },
                &Expression::Binary { op, left, right },
            ) => {
                let mut symbol = naga::back::binary_operation_str(op);
                if let Some(text) = original
                    .zip(expressions.get_span(at).to_range())
                    .map(|(source, range)| &source[range])
                {
                    if [lhs_type, rhs_type].iter().any(|ty| matches!(ty, TypeInner::Matrix { .. }))
                    {
                        return None;
                    }
                    symbol = if symbol == "/" && text.contains('*') { "*" } else { symbol };
                }
                format!(
                    "`{symbol}` cannot take `{}` and `{}`",
                    self.type_of(left)?,
                    self.type_of(right)?
                )
            }
            _ if original.is_some() => return None,
            (ExpressionError::InvalidIndexType(_), &Expression::Access { index, .. }) => {
                let found = self.type_of(index)?;
                let advice =
                    if found.starts_with("vec") { ": take a component, as in `id.x`" } else { "" };
                format!("an index must be `u32` or `i32`, and this is `{found}`{advice}")
            }
            (
                ExpressionError::SelectConditionNotABool { .. },
                &Expression::Select { condition, .. },
            ) => {
                format!(
                    "the last argument of `select` must be a `bool`, and is `{}`",
                    self.type_of(condition)?
                )
            }
            (
                ExpressionError::SelectValuesTypeMismatch { .. },
                &Expression::Select { accept, reject, .. },
            ) => {
                format!(
                    "`select` cannot choose between `{}` and `{}`",
                    self.type_of(reject)?,
                    self.type_of(accept)?
                )
            }
            (other, _) => other.to_string(),
        })
    }
}
