//! Fields, items, slices and assignments.

use std::rc::Rc;

use wycl_runtime::Value as _;
use wycl_runtime::internal::{Kind, ValueKind, ValueType};

use super::{Flow, Local, Lowering, Operand, Value};
use crate::tree::{Expr, Op};

const OUT_OF_BOUNDS: &str = "index out of bounds";

#[derive(Clone)]
pub(super) struct Slice {
    pub(super) items: Items,
    /// With none, it is all of them.
    pub(super) start: Option<Value>,
    pub(super) len: Value,
}

#[derive(Clone)]
pub(super) enum Items {
    /// A captured source, by its number.
    Table(usize),
    /// An array, and whether its items are places.
    Array(Value, bool),
}

impl Slice {
    /// The same items, which can no longer be changed through it.
    pub(super) fn shared(mut self) -> Self {
        if let Items::Array(_, is_mutable) = &mut self.items {
            *is_mutable = false;
        }
        self
    }
}

impl Operand {
    /// Field or item `n`, which is a place if this is.
    pub(super) fn part(&self, n: u32) -> Self {
        match self {
            Self::Value(value) => Self::Value(value.part(n)),
            Self::Place(place) => Self::Place(place.part(n)),
            Self::Tuple(members) => members[n as usize].clone(),
            _ => Self::Nothing,
        }
    }

    pub(super) fn ty(&self) -> Option<&ValueType> {
        if let Self::Value(value) | Self::Place(value) = self { Some(&value.ty) } else { None }
    }

    pub(super) fn count(&self) -> u32 {
        if let Self::Tuple(members) = self {
            members.len() as u32
        } else {
            self.ty().map_or(0, ValueType::count)
        }
    }
}

impl Lowering {
    /// Like [`Lowering::expr`], but a variable or a part of one is not yet read.
    pub(super) fn place(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Local(number) => match self.local(number).clone() {
                Local::Bound(operand) => Ok(operand),
                Local::Variable(place) => Ok(Operand::Place(place)),
                Local::Deferred => self.refuse(
                    "a variable that is declared without a value is used before it has one",
                ),
            },
            Expr::Deref(reference) => self.place(reference),
            Expr::Field(base, name) => {
                let base = self.place(base)?;
                let n = match base.ty() {
                    Some(ty) => self.field_number(ty, name)?,
                    None => self.field_number(
                        &ValueType::tuple((0..base.count()).map(|_| <()>::value_type())),
                        name,
                    )?,
                };
                Ok(base.part(n))
            }
            Expr::Index(base, index, line) => {
                let (base, index) = (self.place(base)?, self.expr(index)?);
                self.locate(line);
                self.index(&base, index)
            }
            _ => self.expr(expr),
        }
    }

    pub(super) fn field_number(&self, ty: &ValueType, name: &str) -> Flow<u32> {
        let found = match &ty.element.kind {
            Kind::Struct(_, fields) => {
                let is_it = |own: &str| own == name || own.strip_prefix("wycl_") == Some(name);
                fields.iter().position(|field| is_it(field.name))
            }
            _ => ["x", "y", "z", "w"].iter().position(|own| *own == name.trim_end_matches("_axis")),
        };
        match found.map(|n| n as u32).filter(|&n| n < ty.count()) {
            Some(n) => Ok(n),
            None => self.refuse(format_args!(
                "`{}` has no field `{name}` of its own, and the device follows no `Deref`",
                ty.element.name()
            )),
        }
    }

    pub(super) fn whole_table(&self, number: usize) -> Slice {
        let text = format!("{}_len()", self.tables[number].spelling);
        Slice {
            items: Items::Table(number),
            start: None,
            len: Value { text, ty: usize::value_type(), known: None },
        }
    }

    /// An array or a slice as a slice.
    pub(super) fn slice(&mut self, operand: &Operand) -> Flow<Slice> {
        match operand {
            Operand::Slice(slice) => Ok(Slice::clone(slice)),
            Operand::Value(array) | Operand::Place(array)
                if matches!(array.ty.element.kind, Kind::Array(..)) =>
            {
                let items = Items::Array(array.clone(), matches!(operand, Operand::Place(_)));
                Ok(Slice {
                    items,
                    start: None,
                    len: self.integer(&usize::value_type(), array.ty.count().into()),
                })
            }
            _ => self.refuse("this is no array or slice, and the device follows no `Deref`"),
        }
    }

    fn index(&mut self, base: &Operand, index: Operand) -> Flow {
        let slice = self.slice(base)?;
        if let Operand::Range(ends, is_inclusive) = index {
            return self.subslice(slice, &ends, is_inclusive);
        }
        let mut index = self.read(index)?;
        if index.ty.kind == ValueKind::Array {
            let (shape, mut flat) = (self.shape(&slice, index.ty.count())?, self.word(0));
            for (at, len) in index.parts().iter().zip(&shape) {
                let is_within = self.compare(Op::Lt, at, len);
                self.check(&is_within, OUT_OF_BOUNDS);
                let rows = self.wrapping(Op::Mul, &flat, len);
                flat = self.wrapping(Op::Add, &rows, at);
            }
            index = flat;
        }
        let is_within = self.compare(Op::Lt, &index, &slice.len);
        self.check(&is_within, OUT_OF_BOUNDS);
        Ok(self.item(&slice, &index))
    }

    /// The lengths of the axes of a captured source, which must have `rank` of them.
    pub(super) fn shape(&mut self, slice: &Slice, rank: u32) -> Flow<Vec<Value>> {
        let Items::Table(number) = slice.items else { unreachable!("only a table has a shape") };
        let table = &mut self.tables[number];
        let (name, spelling) = (table.name, table.spelling.clone());
        if table.shape.get_or_insert_with(|| (rank, format!("{spelling}_lens"))).0 != rank {
            return self.refuse(format_args!("`{name}` is used with two different ranks"));
        }
        Ok((0..rank)
            .map(|axis| self.bind(&usize::value_type(), format_args!("{spelling}_shape[{axis}]")))
            .collect())
    }

    fn subslice(
        &mut self,
        slice: Slice,
        [start, end]: &[Option<Value>; 2],
        is_inclusive: bool,
    ) -> Flow {
        let zero = self.integer(&usize::value_type(), 0);
        let (start, mut end) =
            (start.clone().unwrap_or(zero.clone()), end.clone().unwrap_or(slice.len.clone()));
        let mut is_within = Value::truth(true);
        if end.text != slice.len.text || is_inclusive {
            is_within = self.compare(if is_inclusive { Op::Lt } else { Op::Le }, &end, &slice.len);
        }
        if is_inclusive {
            let one = self.word(1);
            end = self.wrapping(Op::Add, &end, &one);
        }
        let is_ordered = if start.known == Some(0) {
            Value::truth(true)
        } else {
            self.compare(Op::Le, &start, &end)
        };
        let is_valid = self.logic(Op::BitAnd, &is_within, &is_ordered);
        self.check(&is_valid, "a range of a slice is out of bounds, or starts after its end");
        let len = self.wrapping(Op::Sub, &end, &start);
        let start = slice
            .start
            .as_ref()
            .map_or(start.clone(), |first| self.wrapping(Op::Add, first, &start));
        Ok(Operand::Slice(Rc::new(Slice {
            items: slice.items,
            start: Some(start),
            len: self.pick(&is_valid, &len, &zero),
        })))
    }

    /// An item, with no check. One that is out of range is another item, or zero.
    pub(super) fn item(&mut self, slice: &Slice, index: &Value) -> Operand {
        let at = slice
            .start
            .as_ref()
            .map_or_else(|| index.clone(), |start| self.wrapping(Op::Add, start, index));
        match &slice.items {
            Items::Table(number) => {
                let (ty, table) =
                    (self.tables[*number].item.clone(), self.tables[*number].spelling.clone());
                let loaded = self.bind(&ty, format_args!("{table}_load({})", at.text));
                self.import(loaded.text, &ty).into()
            }
            Items::Array(array, is_mutable) => {
                let last = array.ty.count() - 1;
                let item = match at.known {
                    Some(known) => array.part((known as u32).min(last)),
                    None => {
                        let at = self.bind(&at.ty, format_args!("min({}, {last}u)", at.text));
                        Value { text: format!("{}[{}]", array.text, at.text), ..array.part(0) }
                    }
                };
                if *is_mutable {
                    Operand::Place(item)
                } else {
                    self.bind(&item.ty, &item.text).into()
                }
            }
        }
    }

    pub(super) fn store(&mut self, place: &Operand, value: &Value) -> Flow<()> {
        let Operand::Place(place) = place else {
            return self
                .refuse("this cannot be assigned to; keep it in a `mut` variable of its own");
        };
        self.emit(format_args!("{} = {};", place.text, value.text));
        Ok(())
    }

    pub(super) fn assign(&mut self, left: &'static Expr, value: &Value) -> Flow<()> {
        match *left {
            Expr::Unit => Ok(()),
            Expr::Tuple(places) => places
                .iter()
                .zip(value.parts())
                .try_for_each(|(place, part)| self.assign(place, &part)),
            Expr::Local(number) if !matches!(self.local(number), Local::Variable(_)) => {
                if let Local::Bound(_) = self.local(number) {
                    return self.refuse(
                        "a variable that holds a `&mut` cannot be given another reference",
                    );
                }
                let (text, spelled) = (self.name(), self.spell(&value.ty));
                self.body.hoisted += &format!("var {text}: {spelled};\n");
                *self.local(number) =
                    Local::Variable(Value { text, ty: value.ty.clone(), known: None });
                self.assign(left, value)
            }
            _ => {
                let place = self.place(left)?;
                self.store(&place, value)
            }
        }
    }
}
