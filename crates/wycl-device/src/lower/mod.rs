//! Lowers a closure's tree to the WGSL that a user could have given as a string. Nothing here is generic.
//!
//! Each step of the Rust becomes one `let`. That keeps Rust's order of evaluation, and keeps a compiler from refusing
//! an overflow among literals. References, slices, iterators and inner closures exist only here, as [`Operand`]s.

mod accessors;
mod built_in;
mod calls;
mod casts;
mod expressions;
mod facts;
mod flow;
mod groups;
mod ids;
mod kernel;
mod panics;
mod patterns;
mod places;
mod program;
mod references;
mod scalars;
mod sequences;
mod values;

use std::collections::HashMap;
use std::fmt::{Display, Write};
use std::rc::Rc;

pub(crate) use groups::{Folding, Work};
pub(crate) use kernel::{KernelProgram, Setting, lower_kernel};
pub(crate) use program::{Program, ROLES, ValueUse, lower};
use wycl_runtime::internal::ValueType;
use wycl_runtime::{Error, Value as _};

use crate::entries::Entry;
use crate::groups::NamedOperator;
use crate::site::Site;
use crate::tree::{Expr, Function, Pattern};

/// Why an expression gives nothing.
enum Stop {
    /// It has jumped elsewhere.
    Diverged,
    /// It cannot be lowered, for a cause that rustc could not see.
    Refused(String),
}

type Flow<T = Operand> = Result<T, Stop>;

/// WGSL that gives a value, and that can be repeated at no cost.
#[derive(Clone)]
struct Value {
    text: String,
    ty: ValueType,
    /// The integer or bool that it is, if that is known already.
    known: Option<i128>,
}

#[derive(Clone)]
enum Operand {
    /// What never changes. A shared reference is a copy of what it refers to.
    Value(Value),
    /// A variable or a part of one, or a `&mut` of that.
    Place(Value),
    /// The same in a kernel's accessor.
    Stored(Rc<accessors::Stored>),
    Atomic(Rc<accessors::Stored>),
    /// A reduction variable, by its number among the accessors.
    Reducer(usize),
    Operator(NamedOperator),
    /// A tuple that may have a `&mut` in it.
    Tuple(Vec<Operand>),
    Slice(Rc<places::Slice>),
    /// Its ends, and whether it includes the second.
    Range(Rc<[Option<Value>; 2]>, bool),
    Sequence(Rc<sequences::Sequence>),
    /// Its parameters, its body, and the frame whose variables it sees.
    Closure(&'static [Pattern], &'static Expr, usize),
    /// What stands in where there is no operand.
    Nothing,
}

#[derive(Clone, Default)]
enum Local {
    /// It is declared, and has yet to get a value and so a type.
    #[default]
    Deferred,
    /// It belongs to the kernel around the operator that is being lowered.
    Outside,
    Bound(Operand),
    Variable(Value),
}

/// One call of a function or a formula.
struct Frame {
    tree: &'static Function,
    entries: Vec<Entry>,
    locals: Vec<Local>,
    /// In a formula, the type that it is a method of.
    own: Option<ValueType>,
}

/// The function of WGSL that is being written.
struct Body {
    text: String,
    /// The declarations of deferred variables, which come before all else.
    hoisted: String,
    loops: Vec<flow::Loop>,
    result: ValueType,
    /// The function that its result goes through, which may be empty. A kernel has no result.
    exit: Option<String>,
}

struct Lowering {
    /// The start of all names that it declares outside a function.
    prefix: &'static str,
    site: &'static Site,
    declarations: String,
    /// The members of each struct so far.
    structs: Vec<String>,
    functions: Vec<calls::Lowered>,
    tables: Vec<program::TableUse>,
    kernel: kernel::KernelState,
    /// Those of values, by their text.
    facts: HashMap<String, facts::Facts>,
    /// What each part of a composed value was made of, by the part's text.
    origins: HashMap<String, Value>,
    frames: Vec<Frame>,
    frame: usize,
    body: Body,
    /// The file and the line of the user's present step.
    at: (&'static str, u32),
    names: u32,
    /// How many statements so far do more than compute a value.
    effects: u32,
    /// How many times the present statement is written out, by the loops around it.
    copies: i128,
    can_panic: bool,
    /// The `effects` after the last check, and the number of its place.
    last_check: Option<(u32, u32)>,
}

impl Stop {
    fn into_error(self) -> Error {
        match self {
            Self::Refused(cause) => Error::argument("the closure", cause),
            Self::Diverged => unreachable!("a body catches its own jumps"),
        }
    }
}

impl Body {
    fn new(result: ValueType, exit: Option<String>) -> Self {
        Self { text: String::new(), hoisted: String::new(), loops: vec![], result, exit }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// `None` if the work has jumped elsewhere.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        other => other.map(Some),
    }
}

impl Lowering {
    /// Starts within `tree`, which is that of `site` or of a function that it calls.
    fn new(
        prefix: &'static str,
        site: &'static Site,
        tree: &'static Function,
        entries: Vec<Entry>,
    ) -> Self {
        let mut lowering = Self {
            prefix,
            site,
            declarations: String::new(),
            structs: vec![],
            functions: vec![],
            tables: vec![],
            kernel: Default::default(),
            facts: HashMap::new(),
            origins: HashMap::new(),
            frames: vec![],
            frame: 0,
            body: Body::new(<()>::value_type(), Some(format!("{prefix}_exit"))),
            at: (tree.file, tree.line),
            names: 0,
            effects: 0,
            copies: 1,
            can_panic: false,
            last_check: None,
        };
        lowering.open(tree, entries, None);
        lowering
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn emit(&mut self, statement: impl Display) {
        self.effects += 1;
        let _ = writeln!(self.body.text, "{statement}");
    }

    /// Computes `expression` here.
    fn bind(&mut self, ty: &ValueType, expression: impl Display) -> Value {
        let text = self.name();
        let _ = writeln!(self.body.text, "let {text} = {expression};");
        Value { text, ty: ty.clone(), known: None }
    }

    fn variable(&mut self, first: &Value) -> Value {
        let text = self.name();
        self.emit(format_args!("var {text} = {};", first.text));
        Value { text, ty: first.ty.clone(), known: None }
    }

    fn refuse<T>(&self, cause: impl Display) -> Flow<T> {
        Err(Stop::Refused(format!("cannot run on a GPU: at {}:{}, {cause}", self.at.0, self.at.1)))
    }

    /// What a formula does is put down to the line that calls it.
    fn locate(&mut self, line: u32) {
        if !self.is_in_formula() {
            self.at = (self.frames[self.frame].tree.file, line);
        }
    }

    fn is_in_formula(&self) -> bool {
        self.frames[self.frame].own.is_some()
    }

    fn entry(&self, number: usize) -> Entry {
        self.frames[self.frame].entries[number]
    }

    fn local(&mut self, number: usize) -> &mut Local {
        &mut self.frames[self.frame].locals[number]
    }

    /// Adds a frame, and returns its number.
    fn open(
        &mut self,
        tree: &'static Function,
        entries: Vec<Entry>,
        own: Option<ValueType>,
    ) -> usize {
        self.frames.push(Frame { tree, entries, locals: vec![Local::Deferred; tree.locals], own });
        self.frames.len() - 1
    }

    /// Does `work` with the variables of `frame`.
    fn within<T>(&mut self, frame: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.frame, frame), self.at);
        let made = work(self);
        (self.frame, self.at) = outer;
        made
    }
}
