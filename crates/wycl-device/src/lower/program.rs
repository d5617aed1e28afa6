//! The boundary of a closure: its parameters, its captures and its result, in the engine's names and types.

use std::fmt::Write;
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};

use wycl_runtime::internal::{Handle, Kind, Packing, Text, ValueType};
use wycl_runtime::{Result, Value as _};

use super::accessors::AccessorUse;
use super::{Flow, Local, Lowering, Operand, Stop, Value};
use crate::entries::Entry;
use crate::site::Instance;
use crate::tree::{Expr, Pattern};

/// A function of the engine's that a closure can be the body of.
pub(crate) struct Role {
    pub(crate) name: &'static str,
    parameters: &'static [&'static str],
    result: &'static str,
}

const COMBINE: Role = Role { name: "combine", parameters: &["a", "b"], result: "Acc" };

pub(crate) const ROLES: [Role; 6] = [
    Role { name: "map", parameters: &["x", "index"], result: "Value" },
    Role { name: "lift", parameters: &["value", "index"], result: "Acc" },
    COMBINE,
    Role { name: "finish", parameters: &["acc"], result: "Output" },
    Role { name: "identity", parameters: &[], result: "Acc" },
    Role { name: "seed", parameters: &["init"], result: "Acc" },
];

/// A closure as WGSL.
pub(crate) struct Program {
    pub(crate) body: Text,
    /// The first line is a comment with the role's name.
    pub(crate) functions: Text,
    pub(crate) values: Vec<ValueUse>,
    pub(crate) tables: Vec<TableUse>,
    pub(super) can_panic: bool,
}

/// A captured value, which is a constant.
pub(crate) struct ValueUse {
    pub(crate) name: &'static str,
    pub(crate) spelling: &'static str,
    pub(crate) ty: ValueType,
    pub(crate) packing: Packing,
}

/// A captured source, which is an accessor.
pub(crate) struct TableUse {
    pub(crate) name: &'static str,
    pub(crate) spelling: String,
    /// If the closure uses its shape, the rank that it expects and the constant for that shape.
    pub(crate) shape: Option<(u32, String)>,
    pub(super) item: ValueType,
}

pub(crate) fn lower(instance: &Instance, role: &Role) -> Result<Program> {
    let tree = instance.site.tree;
    let mut lowering = Lowering::new(role.name, instance.site, tree, instance.entries.clone());
    let is_accessor =
        |&&(.., entry): &&(_, _, usize)| matches!(lowering.entry(entry), Entry::Accessor(_));
    if let Some((name, ..)) = instance.site.captures.iter().find(is_accessor) {
        let cause = format_args!(
            "`{name}` is an accessor, which only the kernel of its command group can capture"
        );
        return lowering.refuse(cause).map_err(Stop::into_error);
    }
    let parameters = tree.parameters.iter().map(|own| (&own.pattern, lowering.type_at(own.ty)));
    let (parameters, result) = (Vec::from_iter(parameters), lowering.type_at(tree.result));
    let values = lowering.bind_captures(None);
    lowering.program(role, &parameters, (&tree.body, result), values).map_err(Stop::into_error)
}

/// The one copy of a generated name, of which there are few.
pub(super) fn interned(name: String) -> &'static str {
    static NAMES: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names
        .iter()
        .copied()
        .find(|known| *known == name)
        .unwrap_or_else(|| names.push_mut(name.leak()))
}

/// Whether the engine's WGSL has the same type for it as the lowering's, which has structs of its own.
pub(super) fn is_shared(ty: &ValueType) -> bool {
    !matches!(ty.element.kind, Kind::Struct(..)) && ty.parts.iter().all(is_shared)
}

/// Part `n` of `whole`, as the engine's WGSL names it.
fn outer_part(whole: &str, ty: &ValueType, n: u32) -> String {
    match &ty.element.kind {
        Kind::Struct(_, fields) => format!("{whole}.{}", fields[n as usize].name),
        _ => format!("{whole}[{n}]"),
    }
}

/// Statements that give the engine's `place` the `value`.
pub(super) fn export(place: &str, value: &Value, text: &mut String) {
    if is_shared(&value.ty) {
        let _ = write!(text, "{place} = {}; ", value.text);
    } else {
        (0..value.ty.count())
            .for_each(|n| export(&outer_part(place, &value.ty, n), &value.part(n), text));
    }
}

impl Lowering {
    /// The engine's value `text` in the lowering's own type.
    pub(super) fn import(&mut self, text: String, ty: &ValueType) -> Value {
        if is_shared(ty) {
            return Value { text, ty: ty.clone(), known: None };
        }
        let parts = Vec::from_iter(
            (0..ty.count()).map(|n| self.import(outer_part(&text, ty, n), ty.part(n))),
        );
        self.compose(ty, &parts)
    }

    /// Gives the closure's captures their meanings, and returns those that are values. Only a kernel has `handles`.
    pub(super) fn bind_captures(&mut self, handles: Option<&[Handle]>) -> Vec<ValueUse> {
        let mut values = Vec::new();
        for (n, &(name, local, entry)) in self.site.captures.iter().enumerate() {
            // An accessor also takes its name with `_load` and the like.
            let spelling = format!("{}_c{n}", self.prefix);
            let seen = match (self.entry(entry), handles) {
                (Entry::Table(item), _) => {
                    self.tables.push(TableUse { name, spelling, shape: None, item: item() });
                    Operand::Slice(Rc::new(self.whole_table(self.tables.len() - 1)))
                }
                (Entry::Accessor(item), Some(handles)) => {
                    // Macros can give one accessor two names, and the first then stands for both.
                    let own = AccessorUse::new(name, &handles[self.kernel.accessors.len()], item());
                    let first = self
                        .kernel
                        .accessors
                        .iter()
                        .take_while(|known| known.spelling != own.spelling)
                        .count();
                    self.kernel.accessors.push(own);
                    self.accessor(first)
                }
                (Entry::Accessor(_), None) => continue,
                _ => {
                    let (ty, spelling) = (self.type_at(entry), interned(spelling));
                    values.push(ValueUse {
                        name,
                        spelling,
                        packing: Packing::of(&ty),
                        ty: ty.clone(),
                    });
                    self.import(spelling.into(), &ty).into()
                }
            };
            *self.local(local) = Local::Bound(seen);
        }
        values
    }

    /// An inner closure of `frame` as the `combine` of an operator on values of `ty`, which is WGSL apart from the kernel's.
    pub(super) fn as_combine(
        &self,
        parameters: &'static [Pattern],
        body: &'static Expr,
        frame: usize,
        ty: &ValueType,
    ) -> Flow<Program> {
        let around = &self.frames[frame];
        let mut inner = Self::new(COMBINE.name, self.site, around.tree, around.entries.clone());
        (inner.at, inner.kernel.is_in_operator) = (self.at, true);
        inner.frames[0].locals.fill(Local::Outside);
        let values = if frame == 0 { inner.bind_captures(None) } else { vec![] };
        let parameters = Vec::from_iter(parameters.iter().map(|pattern| (pattern, ty.clone())));
        inner.program(&COMBINE, &parameters, (body, ty.clone()), values)
    }

    fn program(
        &mut self,
        role: &Role,
        parameters: &[(&'static Pattern, ValueType)],
        (body, result): (&'static Expr, ValueType),
        values: Vec<ValueUse>,
    ) -> Flow<Program> {
        let prefix = self.prefix;
        self.body.result = result.clone();
        for ((pattern, ty), &name) in parameters.iter().zip(role.parameters) {
            let mut given = self
                .import(name.into(), &if name == "index" { u64::value_type() } else { ty.clone() });
            if name == "index" {
                given = self.cast(&given, ty)?;
            }
            self.bind_pattern(pattern, given.into())?;
        }
        let mut body = self.function_body(body)?;

        let [support, mut exit] = self.panic_support();
        if self.can_panic && self.kernel.is_in_operator {
            exit.insert_str(0, &self.handing_on_panic());
        }
        let mut functions = format!("// {prefix}\n{support}");
        exit += &format!("var given: {}; ", role.result);
        export("given", &Value { text: "own".into(), ty: result.clone(), known: None }, &mut exit);
        let (own, given) = (self.spell(&result), role.result);
        functions += &format!(
            "{}fn {prefix}_exit(own: {own}) -> {given} {{ {exit}return given; }}\n",
            self.declarations
        );
        // Only the body sees constants, and a function may need a shape too.
        for (table, (rank, constant)) in
            self.tables.iter().filter_map(|table| Some((&table.spelling, table.shape.as_ref()?)))
        {
            functions += &format!("var<private> {table}_shape: array<u32, {rank}>;\n");
            (0..*rank).for_each(|axis| {
                body.insert_str(0, &format!("{table}_shape[{axis}] = {constant}[{axis}];\n"))
            });
        }
        let [body, functions] = [body, functions].map(|text| Text::of(&self.settle_panics(&text)));
        Ok(Program {
            body,
            functions,
            values,
            tables: std::mem::take(&mut self.tables),
            can_panic: self.can_panic,
        })
    }
}
