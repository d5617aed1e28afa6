//! Fields, items, slices and assignments.

use std::rc::Rc;

use wycl_runtime::Value as _;
use wycl_runtime::internal::{Kind, ValueKind, ValueType};

use super::accessors::Stored;
use super::kernel::Deeds;
use super::{Flow, Local, Lowering, Operand, Value};
use crate::tree::{Expr, Op};

pub(super) const OUT_OF_BOUNDS: &str = "index out of bounds";
pub(super) const UNCHANGEABLE: &str =
    "this cannot be changed; keep it in a `mut` variable of its own";
/// Some drivers compile an index that is found at run time as a branch for each item.
pub(super) const LONG_ARRAY: u32 = 64;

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
    /// A kernel's accessor by its number, and the same.
    Accessor(usize, bool),
    /// An array in an accessor's element, and the same.
    Stored(Rc<Stored>, bool),
}

impl Slice {
    /// The same items, which can no longer be changed through it.
    pub(super) fn shared(mut self) -> Self {
        if let Items::Array(_, is_mutable)
        | Items::Accessor(_, is_mutable)
        | Items::Stored(_, is_mutable) = &mut self.items
        {
            *is_mutable = false;
        }
        self
    }

    pub(super) fn accessor(&self) -> Option<usize> {
        if let Items::Accessor(number, _) = self.items { Some(number) } else { None }
    }
}

impl Operand {
    /// Field or item `n`, which is a place if this is.
    pub(super) fn part(&self, n: u32) -> Self {
        match self {
            Self::Value(value) => Self::Value(value.part(n)),
            Self::Place(place) => Self::Place(place.part(n)),
            Self::Stored(place) => Self::Stored(place.part(n).into()),
            Self::Tuple(members) => members[n as usize].clone(),
            _ => Self::Nothing,
        }
    }

    pub(super) fn ty(&self) -> Option<&ValueType> {
        match self {
            Self::Value(value) | Self::Place(value) => Some(&value.ty),
            Self::Stored(place) => Some(&place.ty),
            _ => None,
        }
    }

    pub(super) fn count(&self) -> u32 {
        if let Self::Tuple(members) = self {
            members.len() as u32
        } else {
            self.ty().map_or(0, ValueType::count)
        }
    }
}

/// Whether a place lies in no variable.
fn is_temporary(place: &Expr) -> bool {
    match *place {
        Expr::Field(base, _) | Expr::Index(base, ..) | Expr::Deref(base) => is_temporary(base),
        _ => !matches!(place, Expr::Local(_)),
    }
}

impl Lowering {
    /// Like [`Lowering::expr`], but a variable or a part of one is not yet read.
    pub(super) fn place(&mut self, expr: &'static Expr) -> Flow {
        match *expr {
            Expr::Local(number) => match self.local(number).clone() {
                Local::Bound(operand) => Ok(operand),
                Local::Variable(place) => Ok(Operand::Place(place)),
                Local::Outside => self.refuse(
                    "the operator of a group algorithm uses an accessor or a variable of the kernel",
                ),
                Local::Deferred => self.refuse(
                    "a variable that is declared without a value is used before it has one",
                ),
            },
            Expr::Deref(reference) => self.place(reference),
            Expr::Field(base, name) => {
                let base = self.place(base)?;
                self.field(&base, name)
            }
            Expr::Index(base, index, line) => {
                let (base, index) = (self.place(base)?, self.expr(index)?);
                self.locate(line);
                self.index(&base, index)
            }
            _ => self.expr(expr),
        }
    }

    /// A `&mut` of the `operand` that the place `expr` has given. A temporary value moves to a variable for that.
    pub(super) fn lent(&mut self, expr: &Expr, operand: Operand) -> Flow {
        Ok(match &operand {
            Operand::Value(_) if !is_temporary(expr) => return self.refuse(UNCHANGEABLE),
            Operand::Value(value) => Operand::Place(self.variable(value)),
            Operand::Slice(slice)
                if is_temporary(expr)
                    && let Items::Array(array, false) = &slice.items =>
            {
                let items = Items::Array(self.variable(array), true);
                Operand::Slice(Rc::new(Slice { items, ..Slice::clone(slice) }))
            }
            _ => operand,
        })
    }

    pub(super) fn field(&mut self, base: &Operand, name: &str) -> Flow {
        let n = match (base, base.ty()) {
            (Operand::Range(ends, _), _) if let Some(end) = &ends[usize::from(name == "end")] => {
                return Ok(end.clone().into());
            }
            (_, Some(ty)) => self.field_number(ty, name)?,
            _ => self.field_number(
                &ValueType::tuple((0..base.count()).map(|_| <()>::value_type())),
                name,
            )?,
        };
        Ok(self.traced(base.part(n)))
    }

    pub(super) fn field_number(&self, ty: &ValueType, name: &str) -> Flow<u32> {
        let found = match &ty.element.kind {
            // The macros have two ways around the words that WGSL reserves.
            Kind::Struct(_, fields) => [name.into(), format!("wycl_{name}"), format!("{name}_")]
                .iter()
                .find_map(|name| fields.iter().position(|field| field.name == name)),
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
        let is_array = operand.ty().is_some_and(|ty| matches!(ty.element.kind, Kind::Array(..)));
        let items = match operand {
            Operand::Slice(slice) => return Ok(Slice::clone(slice)),
            Operand::Value(array) if is_array => Items::Array(array.clone(), false),
            Operand::Place(array) if is_array => Items::Array(array.clone(), true),
            Operand::Stored(array) if is_array => Items::Stored(Rc::clone(array), !array.is_shared),
            _ => {
                return self.refuse("this is no array or slice, and the device follows no `Deref`");
            }
        };
        Ok(Slice {
            items,
            start: None,
            len: self.integer(&usize::value_type(), operand.count().into()),
        })
    }

    pub(super) fn index(&mut self, base: &Operand, index: Operand) -> Flow {
        let slice = self.slice(base)?;
        if let Operand::Range(ends, is_inclusive) = index {
            return self.subslice(slice, &ends, is_inclusive);
        }
        let mut index = self.read(index)?;
        if index.ty.kind == ValueKind::Array {
            let (shape, coordinates) = (
                self.shape(&slice, index.ty.count())?,
                Vec::from_iter(index.parts().into_iter().map(|at| self.original(at))),
            );
            for (at, len) in coordinates.iter().zip(&shape) {
                let is_within = self.is_below(at, len);
                self.check(&is_within, OUT_OF_BOUNDS);
            }
            if let Some(accessor) = slice.accessor() {
                return Ok(self.element_at(accessor, &coordinates));
            }
            index = self.flattened(&coordinates, &shape);
        }
        let is_within = self.is_below(&index, &slice.len);
        self.check(&is_within, OUT_OF_BOUNDS);
        Ok(self.unread_item(&slice, &index))
    }

    /// The row-major index of `coordinates` in `shape`.
    pub(super) fn flattened(&mut self, coordinates: &[Value], shape: &[Value]) -> Value {
        coordinates.iter().zip(shape).skip(1).fold(coordinates[0].clone(), |flat, (at, len)| {
            let rows = self.wrapping(Op::Mul, &flat, len);
            self.wrapping(Op::Add, &rows, at)
        })
    }

    /// The lengths of the axes of a captured source, which must have `rank` of them.
    pub(super) fn shape(&mut self, slice: &Slice, rank: u32) -> Flow<Vec<Value>> {
        let number = match slice.items {
            Items::Table(number) => number,
            Items::Accessor(number, _) => return self.shape_of_accessor(number, rank),
            _ => unreachable!("only a table has a shape"),
        };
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
        match (self.unread_item(slice, index), &slice.items) {
            (Operand::Stored(place), Items::Accessor(_, false) | Items::Stored(_, false)) => {
                self.shared_element(&place)
            }
            (item, _) => item,
        }
    }

    /// The same, but one in an accessor is not yet loaded, since only a part of it may be needed.
    fn unread_item(&mut self, slice: &Slice, index: &Value) -> Operand {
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
            Items::Accessor(number, _) => self.element(*number, &at),
            Items::Stored(array, _) => {
                let at = self.within_array(&at, &array.ty);
                Operand::Stored(
                    at.known
                        .map_or_else(|| array.item(at), |known| array.part(known as u32))
                        .into(),
                )
            }
            Items::Array(array, is_mutable) => {
                let at = self.within_array(&at, &array.ty);
                // A captured array is read where it lies.
                let is_long = array.ty.count() > LONG_ARRAY && !array.text.starts_with(self.prefix);
                self.note(Deeds { looks_up: is_long && at.known.is_none(), ..Deeds::default() });
                let item = match at.known {
                    Some(known) => array.part(known as u32),
                    None => Value { text: format!("{}[{}]", array.text, at.text), ..array.part(0) },
                };
                if *is_mutable {
                    Operand::Place(item)
                } else if self.origins.contains_key(&item.text) {
                    self.original(item).into()
                } else {
                    self.bind(&item.ty, &item.text).into()
                }
            }
        }
    }

    /// `index`, or the last of an array of that type.
    fn within_array(&mut self, index: &Value, array: &ValueType) -> Value {
        let last = array.count() - 1;
        match index.known {
            Some(known) => Value { known: Some(known.min(last.into())), ..index.clone() },
            None => self.bind(&index.ty, format_args!("min({}, {last}u)", index.text)),
        }
    }

    pub(super) fn store(&mut self, place: &Operand, value: &Value) -> Flow<()> {
        place.ty().map(|ty| self.expect_type(&value.ty, ty)).transpose()?;
        match place {
            Operand::Place(place) => self.emit(format_args!("{} = {};", place.text, value.text)),
            Operand::Stored(place) => self.store_in_accessor(place, value),
            _ => return self.refuse(UNCHANGEABLE),
        }
        Ok(())
    }

    pub(super) fn assign(
        &mut self,
        left: &'static Expr,
        value: &Value,
        may_hold_copy: bool,
    ) -> Flow<()> {
        match *left {
            Expr::Unit => Ok(()),
            Expr::Tuple(places) => places
                .iter()
                .zip(value.parts())
                .try_for_each(|(place, part)| self.assign(place, &part, may_hold_copy)),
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
                self.assign(left, value, may_hold_copy)
            }
            _ => {
                let place = self.place(left)?;
                self.kernel.copies.has_escaped |=
                    may_hold_copy && matches!(place, Operand::Place(_));
                self.store(&place, value)
            }
        }
    }
}
