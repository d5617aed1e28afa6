//! Barriers and group algorithms. Each algorithm is one that a kernel in WGSL could have declared.

use wycl_engine::Any;
use wycl_reduce::internal::group::{Over, Verb};
use wycl_runtime::Value as _;
use wycl_runtime::internal::{Access, ElementType, Holding, ValueKind, ValueType};

use super::ids::token;
use super::kernel::Deeds;
use super::places::{Items, Slice};
use super::{Flow, Lowering, Operand, Program, Value};
use crate::groups::NamedOperator;
use crate::tree::Op;

pub(super) const BARRIER: &str = "kernel_barrier";

/// A function that the command group is to declare.
pub(crate) struct Algorithm {
    pub(crate) name: String,
    pub(crate) over: Over,
    pub(crate) work: Work,
}

#[derive(PartialEq)]
pub(crate) enum Work {
    Exchange(ElementType),
    Fold(Verb, Folding),
}

pub(crate) enum Folding {
    Named(NamedOperator),
    /// The `combine` of an operator on values of this type.
    Closure(Program, ElementType),
}

impl PartialEq for Folding {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(a), Self::Named(b)) => a.address() == b.address(),
            (Self::Closure(a, x), Self::Closure(b, y)) => {
                (&*a.body, &*a.functions, x) == (&*b.body, &*b.functions, y)
            }
            _ => false,
        }
    }
}

impl Lowering {
    /// The primitive `name` of an item, a workgroup or a sub-group, as its `kind` says.
    pub(super) fn of_group(&mut self, kind: ValueKind, name: &str, arguments: &[Operand]) -> Flow {
        if self.kernel.local_range.is_none() {
            return self.refuse("only the kernel of an `nd_range` has groups");
        }
        let is_sub_group = kind == ValueKind::SubGroup;
        self.kernel.uses_sub_groups |= is_sub_group;
        let over = if is_sub_group { Over::SubGroup } else { Over::Group };
        let verb = match name.trim_start_matches("joint_") {
            "inclusive_scan" => Verb::InclusiveScan,
            "exclusive_scan" => Verb::ExclusiveScan,
            _ => Verb::Reduce,
        };
        let value = match (name, arguments) {
            ("group", []) => token(ValueKind::Group),
            ("sub_group", []) => token(ValueKind::SubGroup),
            ("barrier", []) => self.barrier(),
            (_, []) => self.linear_id(kind, name)?,
            (_, [Operand::Value(dimension)]) if kind == ValueKind::NdItem => {
                return self.along(name, dimension);
            }
            ("see_stores_to", [items]) => {
                let items = self.slice(items)?;
                if is_sub_group { Value::unit() } else { self.see_stores_to(&items) }
            }
            ("any_of", [Operand::Value(truth)]) if is_sub_group => {
                self.check_all_lanes();
                self.effects += 1;
                self.bind(&truth.ty, format_args!("subgroupAny({})", truth.text))
            }
            ("any_of", [truth]) => {
                let any = Operand::Operator(NamedOperator::of::<bool, Any>(|| Box::new(Any)));
                return self.of_group(kind, "reduce", &[truth.clone(), any]);
            }
            ("broadcast" | "shuffled", [value, Operand::Value(sender)]) => {
                if name == "broadcast" {
                    let size = self.linear_id(kind, "local_linear_range")?;
                    let is_member = self.is_below(sender, &size);
                    self.check(&is_member, "the sender is not in the group");
                }
                let value = self.read(value.clone())?;
                let function = self.algorithm(over, Work::Exchange(value.ty.element.clone()));
                self.call_together(&function, &[value.clone(), sender.clone()], &value.ty)
            }
            ("joint_reduce", [items, operator]) => {
                self.jointly(verb, items, None, &[], operator)?
            }
            (_, [items, results, init @ .., operator]) if name.starts_with("joint_") => {
                self.jointly(verb, items, Some(results), init, operator)?
            }
            (_, [value, init @ .., operator]) => {
                let value = self.read(value.clone())?;
                self.fold_together((verb, over), &value.ty.clone(), vec![value], init, operator)?
            }
            _ => {
                return self
                    .refuse(format_args!("`{name}` is not the built-in method of that name"));
            }
        };
        Ok(value.into())
    }

    fn barrier(&mut self) -> Value {
        self.note(Deeds { waits: true, orders: true, ..Deeds::default() });
        self.emit(format_args!("{BARRIER}();"));
        Value::unit()
    }

    /// Has the workgroup wait before it shares out `items` that its invocations may have stored.
    fn see_stores_to(&mut self, items: &Slice) -> Value {
        match items.items {
            Items::Accessor(number, _)
                if self.kernel.accessors[number].access() != Access::Read =>
            {
                self.barrier()
            }
            _ => Value::unit(),
        }
    }

    /// A shuffle from an invocation that is elsewhere gives garbage.
    fn check_all_lanes(&mut self) {
        let are_here =
            self.bind(&bool::value_type(), "subgroupAdd(1u) == wycl_private_sub_group.local_range");
        self.check(&are_here, "only some invocations of a sub-group reach one of its algorithms");
    }

    /// The name of the function that does that `work`.
    fn algorithm(&mut self, over: Over, work: Work) -> String {
        if over == Over::SubGroup {
            self.check_all_lanes();
        } else {
            self.note(Deeds { waits: true, ..Deeds::default() });
        }
        let all = &mut self.kernel.algorithms;
        let known = all.iter().position(|known| known.over == over && known.work == work);
        let name = format!("kernel_g{}", known.unwrap_or(all.len()));
        if known.is_none() {
            all.push(Algorithm { name: name.clone(), over, work });
        }
        name
    }

    fn call_together(&mut self, function: &str, arguments: &[Value], result: &ValueType) -> Value {
        let arguments = Vec::from_iter(arguments.iter().map(|value| self.exported(value)));
        self.effects += 1;
        let given = self.bind(result, format_args!("{function}({})", arguments.join(", ")));
        self.import(given.text, result)
    }

    /// Folds values of the type `ty`, with any `init` after the other `arguments`.
    fn fold_together(
        &mut self,
        (verb, over): (Verb, Over),
        ty: &ValueType,
        mut arguments: Vec<Value>,
        init: &[Operand],
        operator: &Operand,
    ) -> Flow<Value> {
        let (folding, output, needs_elements) = match *operator {
            Operand::Operator(named) => {
                let spec = named.spec().or_else(|error| self.refuse(error))?;
                if !init.is_empty() && !spec.takes_init() {
                    return self
                        .refuse(format_args!("the operator `{}` takes no `init`", spec.name));
                }
                (Folding::Named(named), (named.output)(), spec.check_count(Some(0)).is_err())
            }
            Operand::Closure(parameters, body, frame) => {
                let program = self.as_combine(parameters, body, frame, ty)?;
                (Folding::Closure(program, ty.element.clone()), ty.clone(), true)
            }
            _ => return self.refuse("write the operator in the call itself"),
        };
        let is_joint = matches!(over, Over::Accessor { .. });
        if is_joint && verb == Verb::Reduce && needs_elements {
            let has_any = self.compare(Op::Lt, &arguments[0], &arguments[1]);
            self.check(
                &has_any,
                "`joint_reduce` has no elements, and its operator has no result for that",
            );
        }
        let may_panic = matches!(&folding, Folding::Closure(program, _) if program.can_panic);
        let mut function = self.algorithm(over, Work::Fold(verb, folding));
        for init in init {
            function += "_init";
            arguments.push(self.read(init.clone())?.as_type(&output));
        }
        let result = if is_joint && verb != Verb::Reduce { u32::value_type() } else { output };
        let folded = self.call_together(&function, &arguments, &result);
        if may_panic {
            self.take_over_panic();
        }
        Ok(folded)
    }

    /// The accessor of a joint algorithm's `items`, with their start and their number.
    fn stretch(&mut self, items: &Operand, is_stored: bool) -> Flow<(usize, [Value; 2])> {
        let slice = self.slice(items)?;
        let is_flat = |number: usize| {
            !matches!(self.kernel.accessors[number].handle.holding, Holding::Strided(_))
        };
        let Some(number) = slice.accessor().filter(|&number| is_flat(number)) else {
            return self.refuse("a joint reduction or scan takes an accessor whose elements are evenly spaced, or a slice of one");
        };
        self.kernel.accessors[number].function(&[], is_stored, &None);
        // The algorithm's own barrier orders only workgroup memory.
        if !self.kernel.accessors[number].is_local() {
            self.see_stores_to(&slice);
        }
        let start = slice.start.unwrap_or_else(|| self.word(0));
        Ok((number, [start, slice.len]))
    }

    fn jointly(
        &mut self,
        verb: Verb,
        items: &Operand,
        results: Option<&Operand>,
        init: &[Operand],
        operator: &Operand,
    ) -> Flow<Value> {
        let (from, [first, mut len]) = self.stretch(items, false)?;
        let to = results.map(|results| self.stretch(results, true)).transpose()?;
        if let Some((_, [_, room])) = &to {
            let (fits, none) = (self.compare(Op::Le, &len, room), self.word(0));
            self.check(&fits, "a joint scan has more items than room for results");
            len = self.pick(&fits, &len, &none);
        }
        let (last, spelling) = (self.wrapping(Op::Add, &first, &len), |n: usize| {
            self.kernel.accessors[n].spelling.clone()
        });
        let over = Over::Accessor {
            from: spelling(from),
            predicate: None,
            to: to.as_ref().map(|(to, _)| spelling(*to)),
        };
        let arguments = [first, last]
            .into_iter()
            .chain(to.iter().map(|(_, [start, _])| start.clone()))
            .collect();
        let result = self.fold_together(
            (verb, over),
            &self.kernel.accessors[from].item.clone(),
            arguments,
            init,
            operator,
        )?;
        self.touch(from);
        to.iter().for_each(|(to, _)| self.touch(*to));
        Ok(if to.is_some() { Value::unit() } else { result })
    }
}
