//! The boundary of a closure: its parameters, its captures and its result, in the engine's names and types.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use wycl_runtime::internal::{ElementType, Kind, ValueKind, ValueType};
use wycl_runtime::{Error, Result, Value as _};

use super::flow::STOP_ON_PANIC;
use super::{Body, Flow, Local, Lowering, Operand, Stop, Value};
use crate::entries::Entry;
use crate::site::Instance;

/// A function of the engine's that a closure can be the body of.
pub(crate) struct Role {
    pub(crate) name: &'static str,
    parameters: &'static [&'static str],
    result: &'static str,
}

pub(crate) const ROLES: [Role; 6] = [
    Role { name: "map", parameters: &["x", "index"], result: "Value" },
    Role { name: "lift", parameters: &["value", "index"], result: "Acc" },
    Role { name: "combine", parameters: &["a", "b"], result: "Acc" },
    Role { name: "finish", parameters: &["acc"], result: "Output" },
    Role { name: "identity", parameters: &[], result: "Acc" },
    Role { name: "seed", parameters: &["init"], result: "Acc" },
];

/// A closure as WGSL.
pub(crate) struct Program {
    pub(crate) body: String,
    /// The first line is a comment with the role's name.
    pub(crate) functions: String,
    pub(crate) values: Vec<ValueUse>,
    pub(crate) tables: Vec<TableUse>,
}

/// A captured value, which is a constant.
pub(crate) struct ValueUse {
    pub(crate) name: &'static str,
    pub(crate) spelling: String,
    pub(crate) element: ElementType,
    /// The bytes of each scalar in it, and whether that is a `usize`.
    pub(crate) scalars: Vec<(Range<usize>, bool)>,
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
    let mut lowering = Lowering {
        prefix: role.name,
        declarations: String::new(),
        structs: vec![],
        functions: vec![],
        tables: vec![],
        frames: vec![],
        frame: 0,
        body: Body::new(<()>::value_type(), format!("{}_exit", role.name)),
        at: (tree.file, tree.line),
        names: 0,
        effects: 0,
        copies: 1,
        can_panic: false,
    };
    lowering.open(tree, instance.entries.clone(), None);
    lowering.program(instance, role).map_err(|stop| match stop {
        Stop::Refused(cause) => Error::argument("the closure", cause),
        Stop::Diverged => unreachable!("a body catches its own jumps"),
    })
}

/// Whether the engine's WGSL has the same type for it as the lowering's, which has structs of its own.
fn is_shared(ty: &ValueType) -> bool {
    !matches!(ty.element.kind, Kind::Struct(..)) && ty.parts.iter().all(is_shared)
}

/// Part `n` of `whole`, as the engine's WGSL names it, and its offset.
fn outer_part(whole: &str, ty: &ValueType, n: u32) -> (String, u32) {
    match &ty.element.kind {
        Kind::Struct(_, fields) => {
            (format!("{whole}.{}", fields[n as usize].name), fields[n as usize].offset)
        }
        _ => (format!("{whole}[{n}]"), n * ty.part(n).element.size),
    }
}

fn list_scalars(ty: &ValueType, offset: u32, scalars: &mut Vec<(Range<usize>, bool)>) {
    if ty.parts.is_empty() {
        scalars.push((
            offset as usize..(offset + ty.element.size) as usize,
            ty.kind == ValueKind::Usize,
        ));
    }
    (0..ty.count())
        .for_each(|n| list_scalars(ty.part(n), offset + outer_part("", ty, n).1, scalars));
}

/// Statements that give the engine's `place` the `value`.
fn export(place: &str, value: &Value, text: &mut String) {
    if is_shared(&value.ty) {
        let _ = write!(text, "{place} = {}; ", value.text);
    } else {
        (0..value.ty.count())
            .for_each(|n| export(&outer_part(place, &value.ty, n).0, &value.part(n), text));
    }
}

impl Lowering {
    /// The engine's value `text` in the lowering's own type.
    pub(super) fn import(&mut self, text: String, ty: &ValueType) -> Value {
        if is_shared(ty) {
            return Value { text, ty: ty.clone(), known: None };
        }
        let parts = Vec::from_iter(
            (0..ty.count()).map(|n| self.import(outer_part(&text, ty, n).0, ty.part(n))),
        );
        self.compose(ty, &parts)
    }

    fn program(&mut self, instance: &Instance, role: &Role) -> Flow<Program> {
        let (tree, prefix, mut values) = (instance.site.tree, self.prefix, Vec::new());
        self.body.result = self.type_at(tree.result);
        for (n, &(name, local, entry)) in instance.site.captures.iter().enumerate() {
            // An accessor also takes its name with `_load` and the like.
            let spelling = format!("{prefix}_c{n}");
            let seen = if let Entry::Table(item) = self.entry(entry) {
                self.tables.push(TableUse { name, spelling, shape: None, item: item() });
                Operand::Slice(Rc::new(self.whole_table(self.tables.len() - 1)))
            } else {
                let (ty, mut scalars) = (self.type_at(entry), Vec::new());
                list_scalars(&ty, 0, &mut scalars);
                values.push(ValueUse {
                    name,
                    spelling: spelling.clone(),
                    element: ty.element.clone(),
                    scalars,
                });
                self.import(spelling, &ty).into()
            };
            *self.local(local) = Local::Bound(seen);
        }
        for (parameter, &name) in tree.parameters.iter().zip(role.parameters) {
            let ty = self.type_at(parameter.ty.expect("a closure takes no slice"));
            let mut given = self
                .import(name.into(), &if name == "index" { u64::value_type() } else { ty.clone() });
            if name == "index" {
                given = self.cast(&given, &ty)?;
            }
            self.bind_pattern(&parameter.pattern, given.into())?;
        }
        let mut body = self.function_body(&tree.body)?;

        let (result, mut exit) = (self.body.result.clone(), String::new());
        let mut functions = format!("// {prefix}\n");
        if self.can_panic {
            functions += &format!(
                "var<private> {prefix}_panic: u32;\n\
                 fn {prefix}_check(holds: bool, number: u32) {{ \
                 {prefix}_panic = select({prefix}_panic, select(number, 0u, holds), {prefix}_panic == 0u); }}\n"
            );
            exit = format!(
                "if {prefix}_panic != 0u {{ wycl_private_report_panic({prefix}_panic); {prefix}_panic = 0u; }} "
            );
        }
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
        let stop = if self.can_panic {
            format!("if {prefix}_panic != 0u {{ break; }}")
        } else {
            String::new()
        };
        let [body, functions] = [body, functions].map(|text| text.replace(STOP_ON_PANIC, &stop));
        Ok(Program { body, functions, values, tables: std::mem::take(&mut self.tables) })
    }
}
