//! The lowering of each kind of expression, or the way to it.

use std::rc::Rc;

use wycl_runtime::Value as _;
use wycl_runtime::internal::{ValueKind, ValueType};

use super::places::LONG_ARRAY;
use super::values::scalar_of;
use super::{Flow, Lowering, Operand, Value};
use crate::entries::Entry;
use crate::tree::{Expr, Op};

impl Lowering {
    pub(super) fn value(&mut self, expr: &'static Expr) -> Flow<Value> {
        let operand = self.expr(expr)?;
        self.read(operand)
    }

    pub(super) fn operands(&mut self, all: &'static [Expr]) -> Flow<Vec<Operand>> {
        all.iter().map(|expr| self.expr(expr)).collect()
    }

    /// What a place holds now, or a slice through which that cannot be changed.
    pub(super) fn settled(&mut self, operand: Operand) -> Flow {
        match operand {
            // In a user's code, this follows the reference.
            Operand::Stored(place) if !self.is_in_formula() => Ok(self.load(&place).into()),
            Operand::Place(_) | Operand::Stored(_) => self.read(operand).map(Operand::Value),
            Operand::Slice(slice) => {
                Ok(Operand::Slice(Rc::new(Rc::unwrap_or_clone(slice).shared())))
            }
            _ => Ok(operand),
        }
    }

    fn seen_in(&mut self, place: &'static Expr) -> Flow {
        let place = self.place(place)?;
        self.settled(place)
    }

    fn borrowed(&mut self, place: &'static Expr) -> Flow {
        let operand = self.place(place)?;
        self.lent(place, operand)
    }

    /// The value of `expr`, which is to be of the type `ty`.
    fn value_of(&mut self, expr: &'static Expr, ty: &ValueType) -> Flow<Value> {
        let value = self.value(expr)?;
        self.expect_type(&value.ty, ty).map(|()| value)
    }

    /// A [`Operand::Place`] that it gives is a `&mut`.
    pub(super) fn expr(&mut self, expr: &'static Expr) -> Flow {
        self.scoping_copies(expr, Self::any_expr)
    }

    fn any_expr(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Local(number) if let super::Local::Bound(operand) = self.local(number) => {
                Ok(operand.clone())
            }
            Expr::Field(base, name) => {
                let base = self.place(base)?;
                let part = self.field(&base, name)?;
                // A place in such a tuple is a `&mut`.
                if let Operand::Tuple(_) = base { Ok(part) } else { self.settled(part) }
            }
            Expr::Local(_) | Expr::Index(..) | Expr::Deref(_) => self.seen_in(expr),
            Expr::Share(place) => self.place(place).and_then(|place| self.shared(place)),
            Expr::Borrow(place) => self.borrowed(place),
            Expr::Operator(entry) => match self.entry(entry) {
                Entry::Operator(named) => Ok(Operand::Operator(named)),
                Entry::Boxed(make, unbox) => self.constant(&unbox(&*make())).map(Operand::Value),
                _ => {
                    self.refuse("a pointer to a function is no operator; name the function itself")
                }
            },
            Expr::Range(start, end, is_inclusive) => {
                let mut end_at =
                    |end: Option<&'static Expr>| end.map(|end| self.value(end)).transpose();
                Ok(Operand::Range(Rc::new([end_at(start)?, end_at(end)?]), is_inclusive))
            }
            Expr::Closure(parameters, body) => Ok(Operand::Closure(parameters, body, self.frame)),
            Expr::Call(link, name, receiver, arguments, line) => {
                self.call(self.entry(link), name, receiver, arguments, line)
            }
            Expr::Library(link, name, result, arguments, line) => {
                self.library_call([link, result], name, arguments, line)
            }
            Expr::Apply(local, arguments) => {
                let super::Local::Bound(closure) = self.local(local).clone() else {
                    return self.refuse(
                        "only a closure or a function that is marked for the device can be called",
                    );
                };
                let arguments = self.operands(arguments)?;
                self.apply(&closure, arguments)
            }
            Expr::Block(statements) => statements
                .iter()
                .try_fold(Value::unit().into(), |_, statement| self.expr(statement)),
            Expr::If(tests, then, otherwise) => self.choose(tests, then, otherwise),
            Expr::Match(subject, arms) => self.matching(subject, arms),
            Expr::Loop(label, body) => self.looping(label, body),
            Expr::Try(option) => self.unwrap_or_return(option),
            _ => self.computed(expr).map(Operand::Value),
        }
    }

    fn computed(&mut self, expr: &'static Expr) -> Flow<Value> {
        match *expr {
            Expr::Bool(holds) => Ok(Value::truth(holds)),
            Expr::Literal(ty, digits) => self.literal(&self.type_at(ty), digits),
            Expr::Constant(entry) => self.constant_at(entry),
            Expr::None(ty) => {
                let own = self.frames[self.frame].own.clone();
                Ok(self.zero(&own.unwrap_or_else(|| self.type_at(ty))))
            }
            Expr::Expect(option, cause, line) => {
                let option = self.value(option)?;
                self.locate(line);
                self.check(&option.part(0), cause);
                Ok(option.part(1))
            }
            Expr::Some(payload) => {
                let payload = self.value(payload)?;
                Ok(self.compose(
                    &ValueType::option(payload.ty.clone()),
                    &[Value::truth(true), payload],
                ))
            }
            Expr::Tuple(members) => {
                let members = members
                    .iter()
                    .map(|member| self.value(member).map(Operand::Value))
                    .collect::<Flow<_>>()?;
                self.read(Operand::Tuple(members))
            }
            Expr::Array(ty, items) => {
                let ty = self.type_at(ty);
                let items = items
                    .iter()
                    .map(|item| self.value_of(item, ty.part(0)))
                    .collect::<Flow<Vec<_>>>()?;
                Ok(self.compose(&ty, &items))
            }
            Expr::Repeat(ty, item) => {
                let (ty, item) = (self.type_at(ty), self.value(item)?);
                if item.known == Some(0) && ty.count() > LONG_ARRAY {
                    return Ok(self.zero(&ty));
                }
                Ok(self.compose(&ty, &vec![item; ty.count() as usize]))
            }
            Expr::Struct(ty, fields, rest) => self.structure(&self.type_at(ty), fields, rest),
            Expr::CastLiteral(to, digits, is_float, line) => {
                let to = self.type_at(to);
                let unrelated = if is_float { f64::value_type() } else { i32::value_type() };
                self.locate(line);
                let literal = self.literal(
                    if scalar_of(&to).is_float() == is_float { &to } else { &unrelated },
                    digits,
                )?;
                self.cast(&literal, &to)
            }
            Expr::Cast(to, value, line) => {
                let value = self.value(value)?;
                self.locate(line);
                self.cast(&value, &self.type_at(to))
            }
            Expr::Convert(link, value, line) => {
                let value = self.value(value)?;
                self.locate(line);
                match self.entry(link) {
                    Entry::Function(define) => self.invoke(define, vec![value.into()]),
                    Entry::BuiltIn(Some(to)) => self.convert(&value, &to()),
                    _ => unreachable!("a conversion knows its type"),
                }
            }
            Expr::Unary(op, link, operand, line) => {
                let operand = self.value(operand)?;
                self.locate(line);
                match self.entry(link) {
                    Entry::Function(define) => self.invoke(define, vec![operand.into()]),
                    _ => self.unary(op, &operand),
                }
            }
            Expr::Binary(op, link, left, right, line) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.locate(line);
                let Entry::Function(define) = self.entry(link) else {
                    return self.binary(op, &left, &right);
                };
                let result = self.invoke(define, vec![left.into(), right.into()])?;
                Ok(self.users_result(op, result))
            }
            Expr::And(left, right) => self.short_circuit(Op::BitAnd, left, right),
            Expr::Or(left, right) => self.short_circuit(Op::BitOr, left, right),
            _ => self.statement(expr).map(|()| Value::unit()),
        }
    }

    /// What a comparison makes of the `result` of a user's `eq` or `partial_cmp`.
    fn users_result(&mut self, op: Op, result: Value) -> Value {
        match op {
            Op::Ne => self.not(&result),
            Op::Lt | Op::Le | Op::Gt | Op::Ge => {
                let holds = self.compare_with(op, &result.part(1), 0);
                self.logic(Op::BitAnd, &result.part(0), &holds)
            }
            _ => result,
        }
    }

    fn structure(
        &mut self,
        ty: &ValueType,
        fields: &'static [(&'static str, Expr)],
        rest: Option<&'static Expr>,
    ) -> Flow<Value> {
        if ty.kind == ValueKind::Enum {
            return self.refuse("write a variant without braces");
        }
        let mut parts = vec![None; ty.count() as usize];
        for (name, value) in fields {
            let n = self.field_number(ty, name)?;
            parts[n as usize] = Some(self.value_of(value, ty.part(n))?);
        }
        let rest = rest.map(|rest| self.value(rest)).transpose()?;
        let parts = parts
            .into_iter()
            .zip(0..)
            .filter_map(|(given, n)| given.or_else(|| Some(rest.as_ref()?.part(n))));
        Ok(self.compose(ty, &Vec::from_iter(parts)))
    }

    fn statement(&mut self, expr: &'static Expr) -> Flow<()> {
        match *expr {
            Expr::Unit => Ok(()),
            Expr::Let(pattern, value) => {
                let operand = self.expr(value)?;
                self.bind_pattern(pattern, operand)
            }
            Expr::Declare(pattern) => {
                self.defer(pattern);
                Ok(())
            }
            Expr::Assign(left, right) => {
                let value = self.value(right)?;
                self.assign(left, &value, self.may_hold_copy(right))
            }
            Expr::Update(_, link, left, right, line)
                if let Entry::Function(define) = self.entry(link) =>
            {
                let arguments = vec![self.borrowed(left)?, self.expr(right)?];
                self.locate(line);
                self.invoke(define, arguments).map(drop)
            }
            Expr::Update(op, link, left, right, line) => {
                let (place, right) = if let Entry::LeftFirst = self.entry(link) {
                    (self.place(left)?, self.value(right)?)
                } else {
                    let right = self.value(right)?;
                    (self.place(left)?, right)
                };
                self.locate(line);
                let old = self.read(place.clone())?;
                let new = self.binary(op, &old, &right)?;
                self.store(&place, &new)
            }
            Expr::Assert(holds, cause, line) => {
                let holds = self.value(holds)?;
                self.locate(line);
                self.check(&holds, cause);
                Ok(())
            }
            _ => self.control(expr),
        }
    }
}
