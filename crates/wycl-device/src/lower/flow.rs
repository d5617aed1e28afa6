//! Branches, loops and jumps. WGSL has none of these as values, and no labels.

use wycl_runtime::internal::{ValueKind, ValueType};

use super::{Flow, Lowering, Operand, Stop, Value, reached};
use crate::tree::{Arm, Expr, Op, Pattern};

/// Where several branches meet, and the variable for their value.
struct Join {
    name: String,
    /// The place in the body's text for its declaration, which has to wait for the first branch's type.
    at: usize,
    ty: Option<ValueType>,
    is_reached: bool,
}

pub(super) struct Loop {
    /// Its frame and its label.
    key: (usize, usize),
    join: Join,
    /// Whether an inner loop leaves or continues this one, which it says in a variable.
    has_flag: bool,
    /// The outer loops that it may jump to.
    jumps_to: Vec<usize>,
}

type Inside<'a> = &'a mut dyn FnMut(&mut Lowering) -> Flow<()>;

impl Lowering {
    fn join(&mut self) -> Join {
        Join { name: self.name(), at: self.body.text.len(), ty: None, is_reached: false }
    }

    fn arrive(&mut self, join: &mut Join, operand: Operand) -> Flow<()> {
        join.is_reached = true;
        let value = self.read(operand)?;
        if value.ty.kind != ValueKind::Unit {
            self.expect_type(&value.ty, join.ty.get_or_insert_with(|| value.ty.clone()))?;
            self.emit(format_args!("{} = {};", join.name, value.text));
        }
        Ok(())
    }

    fn joined(&mut self, Join { name, at, ty, is_reached }: Join) -> Flow {
        let Some(ty) = ty else {
            return if is_reached { Ok(Value::unit().into()) } else { Err(Stop::Diverged) };
        };
        let declaration = format!("var {name} = {}();\n", self.spell(&ty));
        self.body.text.insert_str(at, &declaration);
        Ok(self.bind(&ty, name).into())
    }

    /// Runs `inside` where `holds`.
    pub(super) fn only_if(&mut self, holds: &Value, inside: Inside<'_>) -> Flow<()> {
        match holds.known {
            Some(0) => Ok(()),
            Some(_) => reached(inside(self)).map(drop),
            None => {
                self.emit(format_args!("if {} {{", holds.text));
                reached(inside(self))?;
                self.emit("}");
                Ok(())
            }
        }
    }

    /// Whether `test` holds, and the variables to bind if so.
    fn test(&mut self, test: &'static Expr) -> Flow<(Value, &'static Pattern, Operand)> {
        let Expr::Let(pattern, subject) = *test else {
            return Ok((self.value(test)?, &Pattern::Any, Operand::Nothing));
        };
        let subject = self.expr(subject)?;
        Ok((self.matches(pattern, &subject)?, pattern, subject))
    }

    /// Runs `inside` where all `tests` hold.
    fn guarded(&mut self, tests: &'static [Expr], inside: Inside<'_>) -> Flow<()> {
        let [first, rest @ ..] = tests else { return inside(self) };
        let (holds, pattern, subject) = self.test(first)?;
        self.only_if(&holds, &mut |this| {
            this.bind_pattern(pattern, subject.clone())?;
            this.guarded(rest, inside)
        })
    }

    pub(super) fn choose(
        &mut self,
        tests: &'static [Expr],
        then: &'static Expr,
        otherwise: &'static Expr,
    ) -> Flow {
        let [test] = tests else {
            return self.first_of(
                &Operand::Nothing,
                &[(&Pattern::Any, tests, then), (&Pattern::Any, &[], otherwise)],
            );
        };
        let (holds, pattern, subject) = self.test(test)?;
        match holds.known {
            Some(0) => return self.expr(otherwise),
            Some(_) => return self.bind_pattern(pattern, subject).and_then(|()| self.expr(then)),
            None => {}
        }
        let mut join = self.join();
        self.emit(format_args!("if {} {{", holds.text));
        self.bind_pattern(pattern, subject)?;
        for (branch, end) in [(then, "} else {"), (otherwise, "}")] {
            if let Some(operand) = reached(self.expr(branch))? {
                self.arrive(&mut join, operand)?;
            }
            self.emit(end);
        }
        self.joined(join)
    }

    pub(super) fn matching(&mut self, subject: &'static Expr, arms: &'static [Arm]) -> Flow {
        let subject = self.expr(subject)?;
        self.first_of(
            &subject,
            &Vec::from_iter(arms.iter().map(|arm| (&arm.pattern, arm.guard, &arm.body))),
        )
    }

    /// The arms follow each other, and a variable says whether one has been taken. A chain of `else` would nest.
    fn first_of(
        &mut self,
        subject: &Operand,
        arms: &[(&'static Pattern, &'static [Expr], &'static Expr)],
    ) -> Flow {
        let mut join = self.join();
        let is_open = self.variable(&Value::truth(true));
        for &(pattern, guard, body) in arms {
            // Rust tries a guard once for each alternative that matches.
            for fits in self.ways_to_match(pattern, subject, !guard.is_empty())? {
                let still = self.bind(&is_open.ty, &is_open.text);
                let is_taken = self.logic(Op::BitAnd, &still, &fits);
                self.only_if(&is_taken, &mut |this| {
                    this.bind_pattern(pattern, subject.clone())?;
                    this.guarded(guard, &mut |this| {
                        this.emit(format_args!("{} = false;", is_open.text));
                        let operand = this.expr(body)?;
                        this.arrive(&mut join, operand)
                    })
                })?;
            }
        }
        self.joined(join)
    }

    /// `&&` or `||`. A right side that only computes needs no branch.
    pub(super) fn short_circuit(
        &mut self,
        op: Op,
        left: &'static Expr,
        right: &'static Expr,
    ) -> Flow<Value> {
        let left = self.value(left)?;
        if let Some(known) = left.known {
            return if (known != 0) == (op == Op::BitAnd) { self.value(right) } else { Ok(left) };
        }
        let (at, effects) = (self.body.text.len(), self.effects);
        let right = reached(self.value(right))?;
        if let Some(right) = right.as_ref().filter(|_| self.effects == effects) {
            return Ok(self.logic(op, &left, right));
        }
        let (name, negation) = (self.name(), if op == Op::BitAnd { "" } else { "!" });
        self.body
            .text
            .insert_str(at, &format!("var {name} = {};\nif {negation}{name} {{\n", left.text));
        self.emit(right.map_or("}".into(), |right| format!("{name} = {};\n}}", right.text)));
        Ok(self.bind(&left.ty, name))
    }

    /// A loop around `inside`, which leaves it by a `break` of its own if it `ends`.
    pub(super) fn repeat(&mut self, label: usize, ends: bool, inside: Inside<'_>) -> Flow {
        let join = Join { is_reached: ends, ..self.join() };
        self.body.loops.push(Loop {
            key: (self.frame, label),
            join,
            has_flag: false,
            jumps_to: vec![],
        });
        self.emit("loop {");
        let start = self.body.text.len();
        let (outcome, deeds) = self.observing(|this| reached(inside(this)));
        outcome?;
        self.note(deeds);
        if deeds.waits {
            self.stop_together(start);
        }
        self.emit("}");
        let own = self.body.loops.pop().expect("it was pushed above");
        for target in own.jumps_to {
            let flag = format!("{}_jump", self.body.loops[target].join.name);
            if target + 1 == self.body.loops.len() {
                self.emit(format_args!(
                    "if {flag} == 1u {{ break; }}\nif {flag} == 2u {{ {flag} = 0u; continue; }}"
                ));
            } else {
                self.emit(format_args!("if {flag} != 0u {{ break; }}"));
            }
        }
        if own.has_flag {
            self.body.text.insert_str(own.join.at, &format!("var {}_jump = 0u;\n", own.join.name));
        }
        self.joined(own.join)
    }

    pub(super) fn looping(&mut self, label: usize, body: &'static Expr) -> Flow {
        self.repeat(label, false, &mut |this| {
            this.stop_on_panic();
            this.expr(body).map(drop)
        })
    }

    /// A `break` that gives an operand, or with none a `continue`.
    fn jump(&mut self, label: usize, given: Option<Operand>) -> Flow<()> {
        let target = self.body.loops.iter().rposition(|own| own.key == (self.frame, label));
        let (target, continues) = (target.expect("the macro has found the loop"), given.is_none());
        let mut own = self.body.loops.remove(target);
        given.map(|given| self.arrive(&mut own.join, given)).transpose()?;
        if target == self.body.loops.len() {
            self.emit(if continues { "continue;" } else { "break;" });
        } else {
            own.has_flag = true;
            self.emit(format_args!(
                "{}_jump = {}u;\nbreak;",
                own.join.name,
                1 + u8::from(continues)
            ));
        }
        for inner in
            self.body.loops[target..].iter_mut().filter(|inner| !inner.jumps_to.contains(&target))
        {
            inner.jumps_to.push(target);
        }
        self.body.loops.insert(target, own);
        Err(Stop::Diverged)
    }

    /// The statement that returns `value`, or with none the zero of the function's type.
    pub(super) fn returning(&mut self, value: Option<Value>) -> String {
        let Some(exit) = self.body.exit.clone() else { return "return;".into() };
        let text =
            value.map_or_else(|| self.spell(&self.body.result.clone()) + "()", |value| value.text);
        format!("return {exit}({text});")
    }

    fn leave(&mut self, value: Option<Value>) -> Flow<()> {
        value.iter().try_for_each(|value| self.expect_type(&value.ty, &self.body.result))?;
        let statement = self.returning(value);
        self.emit(statement);
        Err(Stop::Diverged)
    }

    /// The statements of the present function, which end with a `return`.
    pub(super) fn function_body(&mut self, body: &'static Expr) -> Flow<String> {
        let result = reached(self.value(body))?;
        if result.is_some()
            || !self.body.text.lines().last().is_some_and(|last| last.starts_with("return"))
        {
            reached(self.leave(result))?;
        }
        Ok([&*self.body.hoisted, &self.body.text].concat())
    }

    pub(super) fn unwrap_or_return(&mut self, option: &'static Expr) -> Flow {
        let option = self.value(option)?;
        let is_none = self.not(&option.part(0));
        self.only_if(&is_none, &mut |this| this.leave(None))?;
        Ok(option.part(1).into())
    }

    pub(super) fn control(&mut self, expr: &'static Expr) -> Flow<()> {
        match *expr {
            Expr::LetElse(pattern, subject, otherwise) => {
                let subject = self.expr(subject)?;
                let fits = self.matches(pattern, &subject)?;
                let misses = self.not(&fits);
                self.only_if(&misses, &mut |this| this.expr(otherwise).map(drop))?;
                if fits.known == Some(0) {
                    Err(Stop::Diverged)
                } else {
                    self.bind_pattern(pattern, subject)
                }
            }
            Expr::For { label, pattern, items, body, jumps, line } => {
                let items = self.expr(items)?;
                self.locate(line);
                let items = self.sequence(items)?;
                self.for_each(&items, Some(label).filter(|_| jumps), &mut |this, item| {
                    this.bind_pattern(pattern, item)?;
                    this.expr(body).map(drop)
                })
            }
            Expr::Break(label, given) => {
                let given = self.expr(given)?;
                self.jump(label, Some(given))
            }
            Expr::Continue(label) => self.jump(label, None),
            Expr::Return(value) => {
                let value = self.value(value)?;
                self.leave(Some(value))
            }
            Expr::Panic(cause, line) => {
                self.locate(line);
                self.check(&Value::truth(false), cause);
                // The others of a workgroup may wait for it, so it goes on after the branch that it is in.
                if self.kernel.local_range.is_some() {
                    Err(Stop::Diverged)
                } else {
                    self.leave(None)
                }
            }
            _ => unreachable!("`expr` has lowered the others"),
        }
    }
}
