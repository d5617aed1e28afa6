use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::accessor::{Access, Accessor, Memory};
use super::races::stores_to_own_element;
use crate::element::{ElementType, Kind, ValueType, encode};
use crate::error::check_limit;
use crate::gpu::{Arguments, Constant, Job, MAX_CONSTANT_BYTES, Storage};
use crate::raw::{RawBuffer, RawView, Runtime};
use crate::raw_array::RawArray;
use crate::wgsl::{
    RESERVED_PREFIX, Scope, Shader, Text, arithmetic_for, check_name, error_at, find_indexing,
    is_only_indexed, mentions,
};
use crate::{Element, Error, Queue, Result};

const MAX_COPIED_BYTES: u32 = 64;

/// The named things that a piece of a user's WGSL can use: accessors, constants and functions.
///
/// Its hash covers what a shader depends on, and no run-time value.
#[derive(Clone, Default)]
pub struct Environment {
    pub(super) accessors: Vec<Accessor>,
    /// The name and the one element of each reduction variable.
    pub(super) results: Vec<(String, RawView)>,
    constants: Vec<Arc<Constant>>,
    /// Statements that follow those which bring in the constants.
    conversions: String,
    functions: Vec<Text>,
    /// Names for types, which generated WGSL uses.
    aliases: Vec<(&'static str, ElementType)>,
    /// Other WGSL in its scope, which something else declares and hashes.
    predicates: Vec<Text>,
    built_in: &'static [&'static str],
    /// Each name that is taken, and the suffixes with which it is taken too.
    names: Vec<(String, &'static [&'static str])>,
    constant_bytes: u64,
    is_users: bool,
    /// A pointer, so that a program with no WGSL of its own does not link that library.
    library: Option<fn(&str) -> String>,
    /// Whether an accessor's `_load` takes whole items from its buffer, wherever the layout allows that.
    pub loads_whole_items: bool,
    /// Whether wycl has chosen all of its names, so that they need no check.
    pub has_own_names: bool,
    /// Whether the WGSL takes an `f64` for its own `f64`.
    pub has_native_f64: bool,
}

impl Hash for Environment {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.accessors, &self.functions, self.has_native_f64, self.constants.len()).hash(state);
        (&self.aliases, &self.conversions).hash(state);
        self.constants
            .iter()
            .for_each(|constant| (constant.in_wgsl(), &constant.element).hash(state));
        self.accessors.iter().for_each(|accessor| self.loads_whole(accessor).hash(state));
    }
}

impl Environment {
    /// An environment for a user's WGSL, in which the `built_in` names are taken. The default one is for
    /// wycl's own, which is not checked.
    pub fn new(built_in: &'static [&'static str]) -> Self {
        Self { built_in, is_users: true, ..Self::default() }
    }

    /// Lets its WGSL call the functions of `runtime/arithmetic.wgsl`.
    pub fn with_arithmetic(self) -> Self {
        Self { library: Some(arithmetic_for), ..self }
    }

    /// Whether its WGSL is a user's.
    pub fn is_users(&self) -> bool {
        self.is_users
    }

    /// The scope for its WGSL.
    pub fn scope<'a>(&self) -> Scope<'a> {
        let mut scope = Scope::default();
        (scope.has_native_f64, scope.is_users) = (self.has_native_f64, self.is_users);
        scope.library = self.library;
        scope
    }

    /// Takes `name`, and `name` with each of `suffixes`.
    pub fn claim(&mut self, name: &str, suffixes: &'static [&'static str]) -> Result<()> {
        if self.has_own_names {
            return Ok(());
        }
        let taken = self.names.iter().map(|(taken, suffixes)| (&**taken, *suffixes));
        let rivals = taken.chain(self.built_in.iter().map(|taken| (*taken, &[][..])));
        let may_clash = |(taken, _): &(&str, _)| taken.starts_with(name) || name.starts_with(taken);
        let rivals = rivals.chain([(RESERVED_PREFIX, &[][..])]).filter(may_clash);
        // Few names begin alike, and only those need to be spelled out.
        let spelled = |(stem, suffixes): (&str, &[&str])| {
            Vec::from_iter([""].iter().chain(suffixes).map(|suffix| [stem, suffix].concat()))
        };
        let taken = Vec::from_iter(rivals.flat_map(spelled));
        check_name(name, taken.iter().map(String::as_str))?;
        for suffix in suffixes.iter().filter(|_| !taken.is_empty()) {
            check_name(&[name, suffix].concat(), taken.iter().map(String::as_str))?;
        }
        self.names.push((name.into(), suffixes));
        Ok(())
    }

    /// Adds a user's constant.
    pub fn constant<T: Element>(&mut self, name: &str, value: T) -> Result<()> {
        self.constant_of(name, T::element_type(), encode(&[value]).into_owned())
    }

    /// The same, given the value's type and its bytes.
    pub fn constant_of(&mut self, name: &str, element: ElementType, bytes: Vec<u8>) -> Result<()> {
        self.add_constant(Constant {
            name: name.into(),
            spelling: None,
            captured: None,
            element,
            bytes,
            is_users: true,
            is_seed: false,
        })
    }

    /// The same, where WGSL gets the value by its `spelling`, and the `statement` makes `name` of that.
    pub fn converted_constant(
        &mut self,
        (name, spelling): (String, &'static str),
        element: ElementType,
        bytes: Vec<u8>,
        statement: &str,
    ) -> Result<()> {
        self.claim(&name, &[])?;
        self.conversions += statement;
        let (spelling, captured, is_users, is_seed) = (Some(spelling), None, true, false);
        self.add_constant(Constant { name, spelling, captured, element, bytes, is_users, is_seed })
    }

    /// Adds the constant `seed` of a random source.
    pub fn seed(&mut self, seed: u64) -> Result<()> {
        let (name, element, bytes) =
            ("seed".into(), u64::element_type(), seed.to_le_bytes().into());
        self.add_constant(Constant {
            name,
            spelling: None,
            captured: None,
            element,
            bytes,
            is_users: true,
            is_seed: true,
        })
    }

    /// Adds what a closure has captured, which plans know by `name` and WGSL by its `spelling`.
    pub fn capture(
        &mut self,
        (name, spelling): (String, &'static str),
        ty: &ValueType,
        bytes: Vec<u8>,
    ) -> Result<()> {
        self.add_constant(Constant {
            name,
            spelling: Some(spelling),
            captured: (!ty.is_element).then(|| ty.clone()),
            element: ty.element.clone(),
            bytes,
            is_users: true,
            is_seed: false,
        })
    }

    /// Takes away the captures whose spellings start with `prefix`, and the functions whose text starts with `text`.
    pub fn forget(&mut self, prefix: &str, text: &str) {
        self.functions.retain(|functions| !functions.starts_with(text));
        let is_captured =
            |own: &mut Arc<Constant>| own.spelling.is_some_and(|own| own.starts_with(prefix));
        for constant in self.constants.extract_if(.., is_captured) {
            self.names.retain(|(name, _)| name != constant.in_wgsl());
            self.constant_bytes -= constant.bytes.len() as u64;
        }
    }

    /// Adds a constant of wycl's own, which no plan sets along with a user's of the same name.
    pub fn fixed_constant(
        &mut self,
        name: &str,
        element: ElementType,
        bytes: Vec<u8>,
    ) -> Result<()> {
        self.add_constant(Constant {
            name: name.into(),
            spelling: None,
            captured: None,
            element,
            bytes,
            is_users: false,
            is_seed: false,
        })
    }

    fn add_constant(&mut self, mut constant: Constant) -> Result<()> {
        self.claim(constant.in_wgsl(), &[])?;
        constant.element.check_size()?;
        constant.bytes.resize(constant.bytes.len().next_multiple_of(4), 0);
        self.constant_bytes += constant.bytes.len() as u64;
        check_limit("bytes of constants", self.constant_bytes, MAX_CONSTANT_BYTES)?;
        self.constants.push(Arc::new(constant));
        Ok(())
    }

    /// Adds module-scope WGSL.
    pub fn functions(&mut self, wgsl: impl Into<Text>) {
        self.functions.push(wgsl.into());
    }

    /// Lets a kernel's WGSL call the type of `element` by `name`.
    pub fn alias(&mut self, name: &'static str, element: &ElementType) {
        self.aliases.push((name, element.clone()));
    }

    /// Lets the `predicate` of a group algorithm index the accessors too.
    pub fn note_predicate(&mut self, predicate: &str) {
        self.predicates.push(predicate.into());
    }

    /// What [`Environment::functions`] added.
    pub fn texts(&self) -> &[Text] {
        &self.functions
    }

    /// The same as strings.
    pub fn function_texts(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|text| &**text)
    }

    /// Adds an accessor that reads `array`.
    pub fn read(&mut self, name: &str, array: RawArray) -> Result<()> {
        self.accessor(name, Memory::of(array)?, Access::Read)
    }

    /// The same for WGSL of wycl's own. The caller tells the job which elements that may read.
    pub fn look_up(&mut self, name: &str, table: RawBuffer) -> Result<()> {
        self.accessor(name, Memory::Global(table, None), Access::Read)?;
        self.accessors.last_mut().into_iter().for_each(|added| added.is_own = true);
        Ok(())
    }

    /// Appends the checks of its accessors' lengths, which must come before [`Environment::bind`].
    pub fn check_lengths(&mut self, job: &mut Job) -> Result<()> {
        for accessor in &mut self.accessors {
            if let Memory::Global(_, Some((length, shape))) = &mut accessor.memory {
                *length = length.checked(job, shape[length.axis])?.flattened(job, shape)?;
            }
        }
        Ok(())
    }

    /// The storage buffers that its accessors take.
    pub fn bindings(&self) -> usize {
        let has_length =
            |accessor: &&Accessor| matches!(accessor.memory, Memory::Global(_, Some(_)));
        self.accessors.len() + self.accessors.iter().filter(has_length).count()
    }

    pub(super) fn accessor(&mut self, name: &str, memory: Memory, access: Access) -> Result<()> {
        let added = Accessor { name: name.into(), memory, access, is_own: false, typed: None };
        self.claim(name, added.suffixes())?;
        // Most maps have one, and room for four would be too large for the allocator's quickest way.
        self.accessors.reserve_exact(usize::from(self.accessors.is_empty()));
        self.accessors.push(added);
        Ok(())
    }

    /// Notes that the reduction variable `name` leaves its result in `element`.
    pub fn note_result(&mut self, name: &str, element: RawView) {
        self.results.push((name.into(), element));
    }

    /// Refuses two accessors on one buffer, unless both only read, and two results in one place.
    pub(super) fn check_aliasing(&self) -> Result<()> {
        let starts_in = |a: &RawView, b: &RawView| {
            a.layout.offset.wrapping_sub(b.layout.offset) < b.element.size.into()
        };
        for (n, (second, b)) in self.results.iter().enumerate() {
            let overlaps = |(_, a): &&(_, RawView)| {
                a.storage.aliases(&b.storage) && (starts_in(a, b) || starts_in(b, a))
            };
            if let Some((first, _)) = self.results[..n].iter().find(overlaps) {
                return Err(Error::Aliased { first: first.clone(), second: second.clone() });
            }
        }
        for (n, second) in self.accessors.iter().enumerate() {
            let conflicts = |first: &&Accessor| {
                (first.access, second.access) != (Access::Read, Access::Read)
                    && first.place().zip(second.place()).is_some_and(|(a, b)| a.1.aliases(b.1))
            };
            if let Some(first) = self.accessors[..n].iter().find(conflicts) {
                return Err(Error::Aliased {
                    first: first.label().into(),
                    second: second.label().into(),
                });
            }
        }
        Ok(())
    }

    /// The element type of the plain accessor `name`, if there is one, and if it `writes` where it must.
    pub fn element_of(&self, name: &str, writes: bool) -> Option<&ElementType> {
        let serves = |accessor: &&Accessor| {
            accessor.name == name
                && !matches!(accessor.memory, Memory::View(_))
                && !(writes && accessor.access == Access::Read)
        };
        self.accessors.iter().find(serves).map(Accessor::element)
    }

    /// Refuses accessors on buffers that `queue` did not make.
    pub fn check_owner(&self, queue: &Queue) -> Result<()> {
        self.accessors
            .iter()
            .filter_map(Accessor::place)
            .try_for_each(|(owner, _)| queue.check_owns(owner))
    }

    /// Whether an accessor is on `storage`.
    pub fn uses(&self, storage: &Storage) -> bool {
        self.accessors.iter().filter_map(Accessor::place).any(|(_, own)| own.aliases(storage))
    }

    pub(super) fn local_bytes(&self) -> u64 {
        let bytes = |accessor: &Accessor| match &accessor.memory {
            Memory::Local { element, len } => {
                u64::from(element.with_native_f64(self.has_native_f64).shader_stride())
                    * u64::from((*len).max(1))
            }
            _ => 0,
        };
        self.accessors.iter().map(|accessor| bytes(accessor).next_multiple_of(16)).sum()
    }

    /// The names of the accessors in which each item of a kernel stores only to its own element.
    pub(super) fn unraced(&self, body: &str, dimensions: usize) -> Vec<String> {
        let is_unraced = |accessor: &&Accessor| {
            let store = &format!("{}_store", accessor.name);
            let mut others = self.functions.iter().chain(&self.predicates);
            !accessor.element().size.is_multiple_of(4)
                && accessor.coordinates() == dimensions
                && !others.any(|text| mentions(text, store))
                && stores_to_own_element(body, store, dimensions)
        };
        self.accessors.iter().filter(is_unraced).map(|accessor| accessor.name.clone()).collect()
    }

    fn loads_whole(&self, accessor: &Accessor) -> bool {
        (self.loads_whole_items || accessor.typed.is_some())
            && accessor.obstacle_to_indexing(self.has_native_f64).is_none()
    }

    /// Where the labelled `body`, or a function, first uses `accessor` as an array.
    fn indexing<'a>(
        &'a self,
        accessor: &Accessor,
        body: (&'a str, &'a str),
    ) -> Option<(&'a str, &'a str, usize)> {
        let functions = self.functions.iter().map(|text| ("functions", &**text));
        let predicates = self.predicates.iter().map(|text| ("predicate", &**text));
        let mut texts = [body].into_iter().chain(functions).chain(predicates);
        texts.find_map(|(label, text)| Some((label, text, find_indexing(text, &accessor.name)?)))
    }

    /// Declares everything in `scope`, for the labelled `body`. Returns the statements that
    /// bring the constants into a function: as `let`s, browsers can see that they are uniform.
    pub fn declare<'a>(
        &'a self,
        shader: &mut Shader,
        scope: &mut Scope<'a>,
        body: (&str, &str),
    ) -> Result<String> {
        for accessor in &self.accessors {
            let is_indexed = self.loads_whole(accessor) || self.indexing(accessor, body).is_some();
            accessor.declare(shader, scope, is_indexed)?;
        }
        for Accessor { name, .. } in
            self.accessors.iter().filter(|accessor| accessor.access == Access::Read)
        {
            shader.source_map.hint(
                format!("`{name}_store`"),
                format!("`{name}` is declared with `read`, and cannot be written"),
            );
        }
        self.aliases.iter().for_each(|(name, element)| shader.alias(scope, name, element));
        self.functions.iter().for_each(|text| scope.push_user("functions", text));
        let declare = |constant: &Arc<Constant>| match self.as_table(constant, body.1) {
            Some(array) => {
                shader.table(scope, constant.in_wgsl(), &array);
                String::new()
            }
            None => self.declare_constant(shader, scope, constant),
        };
        Ok(self.constants.iter().map(declare).collect::<String>() + &self.conversions)
    }

    /// The same for an operator's environment, which has none.
    pub fn declare_without_accessors<'a>(
        &'a self,
        shader: &mut Shader,
        scope: &mut Scope<'a>,
    ) -> String {
        self.functions.iter().for_each(|text| scope.push_user("functions", text));
        self.constants
            .iter()
            .map(|constant| self.declare_constant(shader, scope, constant))
            .collect::<String>()
            + &self.conversions
    }

    fn declare_constant(
        &self,
        shader: &mut Shader,
        scope: &mut Scope<'_>,
        constant: &Constant,
    ) -> String {
        let (name, element) = (constant.in_wgsl(), &constant.element);
        shader.expose(scope, element);
        shader.source_map.note_constant(name, element);
        format!(
            "let {name} = {}(); ",
            shader.constant(&element.with_native_f64(self.has_native_f64))
        )
    }

    /// The type of a large array that only `body` uses, and only by index. Its items are then read where
    /// they lie: a copy for each invocation is slow to run, and slower to compile.
    fn as_table(&self, constant: &Constant, body: &str) -> Option<ElementType> {
        let (name, element) = (constant.in_wgsl(), &constant.element);
        let is_large = matches!(element.kind, Kind::Array(..)) && element.size > MAX_COPIED_BYTES;
        let is_elsewhere =
            || self.functions.iter().chain(&self.predicates).any(|text| mentions(text, name));
        (is_large
            && !is_elsewhere()
            && !mentions(&self.conversions, name)
            && is_only_indexed(body, name))
        .then(|| element.with_native_f64(self.has_native_f64))
    }

    /// Adds the bindings and constants that [`Environment::declare`] declared.
    pub fn bind(&self, body: (&str, &str), arguments: &mut Arguments) -> Result<()> {
        for accessor in &self.accessors {
            if accessor.typed.is_none()
                && !accessor.is_own
                && let Some((obstacle, advice)) = accessor.obstacle_to_indexing(self.has_native_f64)
                && let Some((label, text, offset)) = self.indexing(accessor, body)
            {
                let name = &accessor.name;
                let advice = advice.replace('#', name);
                return Err(error_at(
                    label,
                    text,
                    offset,
                    format!("`{name}` cannot be indexed, since {obstacle}: use {advice}"),
                ));
            }
            accessor.bind(arguments)?;
        }
        self.append_constants(arguments);
        Ok(())
    }

    /// Each constant's name, and its bytes in an order that no compiler changes.
    pub fn portable_constants(&self) -> impl Iterator<Item = (&str, Vec<u8>)> {
        self.constants.iter().map(|constant| {
            (constant.in_wgsl(), constant.element.scalars_in_order(&constant.bytes))
        })
    }

    /// Lets a plan of `job` set the constants, even if no dispatch has them.
    pub fn declare_idle(&self, job: &mut Job) {
        let settable = self.constants.iter().filter(|constant| constant.is_users);
        job.idle_constants.extend(settable.map(|constant| (Arc::clone(constant), 0)));
    }

    /// Appends the constants' values.
    pub fn append_constants(&self, arguments: &mut Arguments) {
        self.constants.iter().for_each(|constant| arguments.push_constant(constant));
    }
}
