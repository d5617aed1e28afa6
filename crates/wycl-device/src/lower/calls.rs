//! Calls of users' functions, each of which becomes a function of WGSL, and of inner closures, which are written out.

use std::rc::Rc;

use super::accessors::Stored;
use super::ids::{ID_PARAMETERS, leads_to_ids};
use super::kernel::Deeds;
use super::places::{Items, Slice, UNCHANGEABLE};
use super::values::scalar_of;
use super::{Body, Flow, Lowering, Operand, Value};
use crate::entries::{Definition, Entry};
use crate::formulas::Taken;
use crate::tree::Expr;

/// Each is a level of recursion here too.
const MAX_CALL_DEPTH: usize = 32;
/// With more functions, none gets another copy for what is known of its arguments.
const MAX_COPIES: usize = 128;

/// A function as it is for some kinds of arguments. WGSL has no slices, so those make it differ.
pub(super) struct Lowered {
    address: usize,
    signature: String,
    /// It has none until it is complete.
    deeds: Option<Deeds>,
    /// Whether its result may hold a copy in place of a reference.
    gives_copy: bool,
}

/// How the arguments of one call reach the function.
#[derive(Default)]
struct Passing {
    parameters: String,
    /// The tables and accessors among the arguments, which are global.
    tables: String,
    arguments: Vec<String>,
    /// Each `&mut` of a variable's part, and the variable that stands for it during the call. Only a whole variable can be passed portably.
    lent: Vec<(Operand, Value)>,
    needs_ids: bool,
}

impl Lowering {
    pub(super) fn call(
        &mut self,
        link: Entry,
        name: &str,
        receiver: Option<&'static Expr>,
        rest: &'static [Expr],
        line: u32,
    ) -> Flow {
        let receiver = receiver.map(|receiver| self.receiver(link, name, receiver)).transpose()?;
        let (is_method, mut arguments) = (receiver.is_some(), Vec::from_iter(receiver));
        arguments.extend(self.operands(rest)?);
        self.locate(line);
        let stated = match link {
            Entry::Function(define) => return self.invoke(define, arguments).map(Operand::Value),
            Entry::BuiltIn(Some(describe)) => Some(describe()),
            Entry::Library(path) => return self.unmarked(path()),
            _ => None,
        };
        self.built_in(name, stated, is_method, arguments)
    }

    fn receiver(&mut self, link: Entry, name: &str, receiver: &'static Expr) -> Flow {
        // This takes a `&mut` as it is, where any other method follows it.
        if name == "into_iter" && matches!(link, Entry::BuiltIn(_)) {
            return self.expr(receiver);
        }
        let place = self.place(receiver)?;
        let taken = match link {
            Entry::Function(define) => match define().tree.parameters.first() {
                Some(own) if own.is_mutable => Taken::Changed,
                Some(own) if own.is_reference => return self.shared(place),
                _ => Taken::Copied,
            },
            _ => Self::how_taken(name, &place),
        };
        // Those of `Ord` give a reference for a reference.
        if ["min", "max", "clamp"].contains(&name)
            && place.ty().is_some_and(|ty| !scalar_of(ty).is_float())
        {
            self.note_copy(&place);
        }
        match taken {
            Taken::Copied => self.settled(place),
            Taken::InPlace => Ok(place),
            Taken::Changed => self.lent(receiver, place),
        }
    }

    fn unmarked(&self, path: &str) -> Flow {
        self.refuse(format_args!("`{path}` is not marked `#[wycl::device]`"))
    }

    pub(super) fn library_call(
        &mut self,
        [link, result]: [usize; 2],
        name: &str,
        arguments: &'static [Expr],
        line: u32,
    ) -> Flow {
        let Entry::Library(path) = self.entry(link) else {
            return self.call(self.entry(link), name, None, arguments, line);
        };
        let (arguments, own) = (self.operands(arguments)?, self.type_at(result));
        self.locate(line);
        match path().split("::").next() {
            Some("core" | "std") => self.primitive(name, &own, arguments),
            Some("glam") => self.primitive("build", &own, arguments),
            _ => self.unmarked(path()),
        }
    }

    /// Writes out a call of an inner closure.
    pub(super) fn apply(&mut self, closure: &Operand, arguments: Vec<Operand>) -> Flow {
        let &Operand::Closure(parameters, body, frame) = closure else {
            return self.refuse(
                "only a closure or a function that is marked for the device can be called",
            );
        };
        self.within(frame, |this| {
            parameters
                .iter()
                .zip(arguments)
                .try_for_each(|(pattern, given)| this.bind_pattern(pattern, given))?;
            this.expr(body)
        })
    }

    /// Adds a parameter for `given`, and returns what the function sees of that.
    fn pass(&mut self, passing: &mut Passing, given: Operand, is_mutable: bool) -> Flow<Value> {
        let (value, name) = (self.read(given.clone())?, format!("p{}", passing.arguments.len()));
        let spelled = self.spell(&value.ty);
        passing.needs_ids |= leads_to_ids(&value.ty);
        if !is_mutable {
            passing.parameters += &format!("{name}: {spelled}, ");
            passing.arguments.push(value.text);
            return Ok(Value { text: name, ty: value.ty, known: None });
        }
        if !matches!(given, Operand::Place(_)) {
            return self.refuse(UNCHANGEABLE);
        }
        let lent = self.variable(&value);
        passing.parameters += &format!("{name}: ptr<function, {spelled}>, ");
        passing.arguments.push(format!("&{}", lent.text));
        passing.lent.push((given, lent));
        Ok(Value { text: format!("(*{name})"), ty: value.ty, known: None })
    }

    /// A reference into an accessor stays one, so that the function's loads and stores are where its code has them.
    fn pass_stored(
        &mut self,
        passing: &mut Passing,
        place: &Stored,
        is_mutable: bool,
    ) -> Flow<Rc<Stored>> {
        passing.tables += &format!("{}: {}, ", passing.arguments.len(), place.outline());
        place.passed(!is_mutable, |index| self.pass(passing, index.into(), false))
    }

    fn pass_slice(&mut self, passing: &mut Passing, given: &Operand, is_mutable: bool) -> Flow {
        if let Operand::Reducer(number) = given {
            passing.tables += &format!("variable {number}, ");
            return Ok(given.clone());
        }
        if let Operand::Atomic(element) = given {
            return self.pass_stored(passing, element, false).map(Operand::Atomic);
        }
        let slice = self.slice(given)?;
        let Slice { items, start, len } = if is_mutable { slice } else { slice.shared() };
        let items = match items {
            Items::Table(number) | Items::Accessor(number, _) => {
                passing.tables += &format!("{}: {number}, ", passing.arguments.len());
                items
            }
            Items::Array(_, false) | Items::Stored(_, false) if is_mutable => {
                return self.refuse(UNCHANGEABLE);
            }
            Items::Array(array, _) => {
                Items::Array(self.pass(passing, Operand::Place(array), is_mutable)?, is_mutable)
            }
            Items::Stored(array, _) => {
                Items::Stored(self.pass_stored(passing, &array, is_mutable)?, is_mutable)
            }
        };
        let (start, len) = match (start, len.known) {
            (Some(start), _) => (
                Some(self.pass(passing, start.into(), false)?),
                self.pass(passing, len.into(), false)?,
            ),
            (None, Some(known)) => (None, Value { text: format!("{known}u"), ..len }),
            (None, None) => (None, len),
        };
        Ok(Operand::Slice(Rc::new(Slice { items, start, len })))
    }

    pub(super) fn invoke(
        &mut self,
        define: fn() -> Definition,
        arguments: Vec<Operand>,
    ) -> Flow<Value> {
        let Definition { tree, entries } = define();
        let (frame, mut passing, mut seen) =
            (self.open(tree, entries, None), Passing::default(), Vec::new());
        let ids_in = |given: &Operand| match given {
            Operand::Value(value)
                if self.kernel.trusts_range && self.functions.len() < MAX_COPIES =>
            {
                self.ids_in(value)
            }
            _ => None,
        };
        let ids = Vec::from_iter(arguments.iter().map(ids_in));
        for (n, own) in ids.iter().enumerate() {
            own.iter()
                .flatten()
                .for_each(|facts| passing.tables += &format!("{:?}", (n, facts.id, facts.most)));
        }
        for (parameter, given) in tree.parameters.iter().zip(arguments) {
            let Entry::Type(describe) = self.frames[frame].entries[parameter.ty] else {
                seen.push(self.pass_slice(&mut passing, &given, parameter.is_mutable)?);
                continue;
            };
            let own = match given {
                Operand::Stored(place) if parameter.is_reference => {
                    Operand::Stored(self.pass_stored(&mut passing, &place, parameter.is_mutable)?)
                }
                _ if parameter.is_mutable => {
                    Operand::Place(self.pass(&mut passing, given, true)?)
                }
                _ => Operand::Value(self.pass(&mut passing, given, false)?),
            };
            own.ty().map(|ty| self.expect_type(ty, &describe())).transpose()?;
            seen.push(own);
        }
        for (name, ty) in ID_PARAMETERS.iter().filter(|_| passing.needs_ids) {
            passing.parameters += &format!("{name}: {ty}, ");
            passing.arguments.push((*name).into());
        }
        let (address, signature) =
            (define as usize, [&*passing.parameters, &passing.tables].concat());
        let known = self
            .functions
            .iter()
            .position(|own| (own.address, &own.signature) == (address, &signature));
        let (number, result) = (
            known.unwrap_or(self.functions.len()),
            self.within(frame, |this| this.type_at(tree.result)),
        );
        let name = format!("{}_f{number}", self.prefix);
        let open = self.functions.iter().filter(|own| own.deeds.is_none());
        if open.clone().any(|own| own.address == address) {
            return self.refuse("a function calls itself, perhaps through others; write a loop");
        } else if open.count() >= MAX_CALL_DEPTH {
            return self.refuse(format_args!("calls are nested more than {MAX_CALL_DEPTH} deep"));
        }
        if let Some(deeds) = known.and_then(|known| self.functions[known].deeds) {
            self.note(deeds);
            self.kernel.copies.is_in_scope |= self.functions[number].gives_copy;
        } else {
            self.last_check = None;
            self.functions.push(Lowered { address, signature, deeds: None, gives_copy: false });
            let outer = (
                std::mem::replace(&mut self.body, Body::new(result.clone(), Some(String::new()))),
                std::mem::replace(&mut self.copies, 1),
            );
            let (text, deeds) = self.observing(|this| {
                this.within(frame, |this| {
                    this.locate(tree.line);
                    for ((own, mut given), ids) in tree.parameters.iter().zip(seen).zip(&ids) {
                        if let (Operand::Value(value), Some(ids)) = (&mut given, ids) {
                            *value = this.knowing_ids(value, ids);
                        }
                        this.bind_pattern(&own.pattern, given)?;
                    }
                    this.function_body(&tree.body)
                })
            });
            ((self.body, self.copies), self.functions[number].deeds) = (outer, Some(deeds));
            self.functions[number].gives_copy = self.kernel.copies.is_in_scope;
            let (text, spelled) = (text?, self.spell(&result));
            self.declarations +=
                &format!("fn {name}({}) -> {spelled} {{\n{text}}}\n", passing.parameters);
        }
        self.effects += 1;
        let returned = self.bind(&result, format_args!("{name}({})", passing.arguments.join(", ")));
        passing.lent.iter().try_for_each(|(place, lent)| self.store(place, lent))?;
        Ok(returned)
    }
}
