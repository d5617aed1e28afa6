//! Rounds values to narrow types, which WGSL holds in 32 bits.

use super::codec::bits_of_scalar;
use super::{Shader, Signature};
use crate::element::{ElementType, Field, Kind, ScalarType};

fn is_narrow(element: &ElementType) -> bool {
    match &element.kind {
        Kind::Scalar(scalar) => scalar.size() < 4 && *scalar != ScalarType::Bool,
        Kind::NativeF64 => false,
        Kind::Array(item, _) => is_narrow(item),
        Kind::Struct(_, fields) => fields.iter().any(|field| is_narrow(&field.element)),
    }
}

impl Shader {
    /// The name of a function that gives what a store and a load would make of an `element`. Where that changes
    /// nothing the name is empty, so that a call leaves only its brackets.
    pub fn rounder(&mut self, element: &ElementType) -> String {
        if !is_narrow(element) {
            return String::new();
        }
        let rounded = match &element.kind {
            Kind::Array(item, len) => {
                let round = self.rounder(item);
                let items: String = (0..*len).map(|n| format!("{round}(value[{n}]), ")).collect();
                format!("{}({items})", self.type_name(element))
            }
            Kind::Struct(_, fields) => {
                let round = |field: &Field| {
                    format!("{}(value.{}), ", self.rounder(&field.element), field.name)
                };
                let members: String = fields.iter().map(round).collect();
                format!("{}({members})", self.type_name(element))
            }
            Kind::Scalar(_) | Kind::NativeF64 => {
                let bits = bits_of_scalar(element, "value");
                self.unpack(element, 0, &|_| bits.clone())
            }
        };
        let parameter = format!("value: {}", self.type_name(element));
        self.function(&parameter, element, &format!("return {rounded};"))
    }

    /// Sees to it that the function `name` rounds its result. Returns the name under which to declare it without that.
    pub fn round_result(&mut self, name: String, (taken, given): Signature<'_>) -> String {
        if !given.is_some_and(is_narrow) {
            return name;
        }
        let inner = format!("{name}_unrounded");
        self.declare_rounding(&name, &inner, (taken, given), false);
        inner
    }

    /// The name of a function that calls `inner`, and rounds what that takes and gives.
    pub(super) fn rounding(&mut self, inner: String, (taken, given): Signature<'_>) -> String {
        if !taken.iter().copied().chain(given).any(is_narrow) {
            return inner;
        }
        let name = self.fresh_prefix() + "rounding";
        self.declare_rounding(&name, &inner, (taken, given), true);
        name
    }

    fn declare_rounding(
        &mut self,
        name: &str,
        inner: &str,
        signature: Signature<'_>,
        rounds_taken: bool,
    ) {
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (n, element) in signature.0.iter().enumerate() {
            let round = if rounds_taken { self.rounder(element) } else { String::new() };
            parameters += &format!("p{n}: {}, ", self.type_name(element));
            arguments += &format!("{round}(p{n}), ");
        }
        let rest = match signature.1.map(|given| (self.type_name(given), self.rounder(given))) {
            Some((ty, round)) => format!("-> {ty} {{ return {round}({inner}({arguments})); }}"),
            None => format!("{{ {inner}({arguments}); }}"),
        };
        self.text += &format!("fn {name}({parameters}) {rest}\n");
    }
}
