//! The boundary of a kernel, and what is gathered about it as it is lowered.

use std::sync::Arc;

use wycl_runtime::internal::{END, ElementType, Handle, Reach, Text, ValueKind};
use wycl_runtime::{Result, Value as _};

use super::accessors::AccessorUse;
use super::facts::Assumption;
use super::groups::{Algorithm, BARRIER};
use super::ids::{longest_trusted, token};
use super::program::{ValueUse, export, interned, is_shared};
use super::references::Copies;
use super::{Body, Flow, Lowering, Stop, Value};
use crate::site::Instance;

/// What the WGSL of a kernel depends on, besides its closure.
pub(crate) struct Setting {
    pub(crate) dimensions: usize,
    /// Its fastest dimension comes first.
    pub(crate) local_range: Option<[u32; 3]>,
    /// Those of the accessors that it captures.
    pub(crate) handles: Vec<Handle>,
}

/// A kernel as WGSL.
pub(crate) struct KernelProgram {
    pub(crate) body: Arc<str>,
    pub(crate) functions: Text,
    pub(crate) values: Vec<ValueUse>,
    /// One for each handle.
    pub(crate) reaches: Vec<Arc<Reach>>,
    pub(crate) aliases: Vec<(&'static str, ElementType)>,
    pub(crate) algorithms: Vec<Algorithm>,
    pub(crate) uses_sub_groups: bool,
    /// What it takes for granted, if it trusts its range.
    longest: u64,
    assumptions: Vec<Assumption>,
}

/// Outside a kernel it stays empty.
#[derive(Default)]
pub(super) struct KernelState {
    pub(super) dimensions: usize,
    pub(super) local_range: Option<[u32; 3]>,
    pub(super) accessors: Vec<AccessorUse>,
    pub(super) algorithms: Vec<Algorithm>,
    pub(super) uses_sub_groups: bool,
    /// Whether this is the closure of a group algorithm, which is lowered apart.
    pub(super) is_in_operator: bool,
    /// Whether the host is to check what it can, in place of the device.
    pub(super) trusts_range: bool,
    pub(super) assumptions: Vec<Assumption>,
    pub(super) copies: Copies,
    /// The file and the line of a barrier that one of those may outlast.
    pub(super) stale_at: Option<(&'static str, u32)>,
    aliases: Vec<(&'static str, ElementType)>,
    /// Those of the present loop or function.
    deeds: Deeds,
    has_touched: bool,
    /// Whether a barrier may follow a touch. Only then must it order buffers too, which is far slower.
    fences_buffers: bool,
}

/// What some code does that concerns the loops around it, or the other invocations of its workgroup.
#[derive(Clone, Copy, Default)]
pub(super) struct Deeds {
    /// It has a barrier or a group algorithm.
    pub(super) waits: bool,
    /// It has a barrier.
    pub(super) orders: bool,
    /// It uses a buffer that the kernel may change.
    pub(super) touches: bool,
    /// It indexes a long array by what is known only at run time, which is slow to compile.
    pub(super) looks_up: bool,
}

impl Deeds {
    fn add(&mut self, other: Self) {
        self.waits |= other.waits;
        self.orders |= other.orders;
        self.touches |= other.touches;
        self.looks_up |= other.looks_up;
    }
}

impl KernelProgram {
    /// Whether the checks that it leaves to the host pass.
    pub(crate) fn is_safe_for(&self, range: [u64; 3], handles: &[Handle]) -> bool {
        range.iter().all(|&len| len <= self.longest)
            && self.assumptions.iter().all(|own| own.holds(range, handles))
    }
}

/// If it `trusts_range`, the program may be run only where it [is safe](KernelProgram::is_safe_for).
pub(crate) fn lower_kernel(
    instance: &Instance,
    setting: &Setting,
    trusts_range: bool,
) -> Result<KernelProgram> {
    let mut lowering =
        Lowering::new("kernel", instance.site, instance.site.tree, instance.entries.clone());
    let Setting { dimensions, local_range, .. } = *setting;
    lowering.kernel =
        KernelState { dimensions, local_range, trusts_range, ..KernelState::default() };
    lowering.body = Body::new(<()>::value_type(), None);
    lowering.kernel_program(&setting.handles).map_err(Stop::into_error)
}

impl Lowering {
    fn kernel_program(mut self, handles: &[Handle]) -> Flow<KernelProgram> {
        let (tree, values) = (self.site.tree, self.bind_captures(Some(handles)));
        if let Some(table) = self.tables.first() {
            return self.refuse(format_args!(
                "the kernel captures `{}` itself; capture `h.reader(&{0})` in its place",
                table.name
            ));
        }
        for parameter in tree.parameters {
            let ty = self.type_at(parameter.ty);
            let item = match ty.kind {
                ValueKind::NdItem => token(ty.kind),
                ValueKind::Usize => self.per_dimension("global_id").remove(0),
                _ => {
                    let ids = self.per_dimension("global_id");
                    self.compose(&ty, &ids)
                }
            };
            self.bind_pattern(&parameter.pattern, item.into())?;
        }
        let body = self.function_body(&tree.body)?;
        self.refuse_stale_copies()?;

        let [support, report] = self.panic_support();
        let mut functions = format!("{support}{}fn {END}() {{ {report}}}\n", self.declarations);
        if self.kernel.deeds.orders {
            let fence = if self.kernel.fences_buffers { "storageBarrier(); " } else { "" };
            functions += &format!("fn {BARRIER}() {{ {fence}workgroupBarrier(); }}\n");
        }
        let [body, functions] = [body, functions].map(|text| self.settle_panics(&text));
        let (body, functions) = (body.into(), Text::of(&functions));
        let longest = longest_trusted(self.kernel.dimensions);
        let KernelState { accessors, aliases, algorithms, uses_sub_groups, assumptions, .. } =
            self.kernel;
        let reaches = accessors.into_iter().map(|own| own.reach.into()).collect();
        Ok(KernelProgram {
            body,
            functions,
            values,
            reaches,
            aliases,
            algorithms,
            uses_sub_groups,
            longest,
            assumptions,
        })
    }

    /// Notes what the present statement does, with any touch before any barrier.
    pub(super) fn note(&mut self, deeds: Deeds) {
        self.kernel.deeds.add(deeds);
        self.kernel.has_touched |= deeds.touches;
        self.kernel.fences_buffers |= deeds.orders && self.kernel.has_touched;
        if deeds.orders {
            self.note_barrier();
        }
    }

    /// Does `work`, and returns what that does. If it runs again, the caller must [note](Self::note) that.
    pub(super) fn observing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Deeds) {
        let outer = std::mem::take(&mut self.kernel.deeds);
        let made = work(self);
        let inner = self.kernel.deeds;
        self.kernel.deeds.add(outer);
        (made, inner)
    }

    /// The WGSL for `value` in the runtime's own type.
    pub(super) fn exported(&mut self, value: &Value) -> String {
        if is_shared(&value.ty) {
            return value.text.clone();
        }
        let (name, aliases) = (self.name(), &mut self.kernel.aliases);
        let number = aliases
            .iter()
            .position(|(_, known)| *known == value.ty.element)
            .unwrap_or(aliases.len());
        if number == aliases.len() {
            aliases.push((interned(format!("kernel_T{number}")), value.ty.element.clone()));
        }
        let mut statements = format!("var {name}: {}; ", aliases[number].0);
        export(&name, value, &mut statements);
        self.emit(statements);
        name
    }
}
