//! Says what is wrong with a shader in its author's terms, where naga's own message has handles and
//! dumps of types.

use super::wgpu::naga::common::wgsl::TypeContext;
use super::wgpu::naga::proc::ResolveContext;
use super::wgpu::naga::valid::{
    CallError, Capabilities, ExpressionError, FunctionError, ValidationError, ValidationFlags,
    Validator,
};
use super::wgpu::naga::{self, Expression, Function, Handle, Module};
use crate::backend::Complaint;
use crate::compiler::IsUsers;

const INCOMPATIBLE: &str = "Incompatible operands";

pub(super) fn diagnose(source: &str, is_users: IsUsers<'_>) -> Complaint {
    match naga::front::wgsl::parse_str(source) {
        Ok(module) => invalid(&module),
        Err(error) if error.message().starts_with(INCOMPATIBLE) => {
            misapplied_operator(source, error.message().contains("Some(\"lo\")"), is_users)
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

/// The parser gives no place for a product or a comparison of wrong types. It reads in order, so an
/// unknown name after an operator is its first complaint only up to that one.
fn misapplied_operator(source: &str, has_64_bits: bool, is_users: IsUsers<'_>) -> Complaint {
    let is_binary = |&(at, _): &(usize, _)| {
        is_users(at)
            && source[..at]
                .trim_end()
                .ends_with(|c: char| c.is_alphanumeric() || "_)].".contains(c))
    };
    let symbols = ["*", "==", "!=", "<=", ">=", " < ", " > "].into_iter();
    let mut places: Vec<_> =
        symbols.flat_map(|symbol| source.match_indices(symbol)).filter(is_binary).collect();
    places.sort_unstable();
    let reached = places.partition_point(|(at, symbol)| {
        let (front, back) =
            source.split_at(at + symbol.len() + usize::from(source[*at..].starts_with("*=")));
        let probed = naga::front::wgsl::parse_str(&[front, " wycl_unknown + ", back].concat());
        !probed.is_err_and(|error| error.message().starts_with(INCOMPATIBLE))
    });
    let Some(&(at, symbol)) = places[..reached].last() else {
        return Some(("an operator is given a struct or an array".into(), None));
    };
    // It leaves quotients to the validator, which tells their types.
    let divide = |(n, c)| {
        if c == '*' && places.binary_search(&(n, "*")).is_ok() && n >= at { '/' } else { c }
    };
    let divided =
        naga::front::wgsl::parse_str(&source.char_indices().map(divide).collect::<String>());
    let typed = divided.ok().filter(|_| symbol == "*").and_then(|module| invalid(&module));
    let wide = if has_64_bits { ", such as a `wycl_u64`" } else { "" };
    let plain = format!("`{}` cannot take a struct or an array{wide}", symbol.trim());
    let typed = typed.filter(|(message, _)| message.contains("cannot take"));
    Some((typed.map_or(plain, |(message, _)| message.replacen("`/`", "`*`", 1)), Some(at)))
}

fn invalid(module: &Module) -> Complaint {
    let error =
        Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).err()?;
    let ValidationError::Function { handle, source: fault, .. } = error.as_inner() else {
        return None;
    };
    let site = Site { module, function: &module.functions[*handle] };
    let offset =
        error.spans().last().and_then(|(span, _)| span.to_range()).map(|range| range.start);
    let message = match fault {
        FunctionError::Expression { handle, source } => site.explain(*handle, source)?,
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

    fn explain(&self, at: Handle<Expression>, fault: &ExpressionError) -> Option<String> {
        let expressions = &self.function.expressions;
        // A number beside a struct stays abstract, and naga complains of that.
        let is_operand = |(_, user): &(_, &Expression)| matches!(**user, Expression::Binary { left, right, .. } if left == at || right == at);
        let binary = match fault {
            ExpressionError::InvalidBinaryOperandTypes { .. } => Some(&expressions[at]),
            _ if matches!(expressions[at], Expression::Literal(_)) => {
                expressions.iter().find(is_operand).map(|(_, user)| user)
            }
            _ => None,
        };
        if let Some(&Expression::Binary { op, left, right }) = binary {
            let (symbol, types) =
                (naga::back::binary_operation_str(op), [self.type_of(left)?, self.type_of(right)?]);
            let [left, right] = types
                .map(|ty| if ty.starts_with('{') { "a number".into() } else { format!("`{ty}`") });
            return Some(format!("`{symbol}` cannot take {left} and {right}"));
        }
        Some(match (fault, &expressions[at]) {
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
