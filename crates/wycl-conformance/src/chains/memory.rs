//! The device's buffers, and the views and expressions that operands stand for.

use std::any::Any;
use std::rc::Rc;

use wycl::prelude::*;
use wycl::{Prefix, Result};

use super::kind::{Value, Whole};
use super::operand::{Addend, Area, Inner, Input, Length, Stored};

/// A buffer of any type. That of a `Prefix` is asked for only when it is needed, as a user would.
#[derive(Clone)]
pub(super) struct Held {
    buffer: Rc<dyn Any>,
    prefix: Option<Rc<dyn Any>>,
}

type Getter<T> = Box<dyn Fn() -> Result<Buffer<T>>>;

impl Held {
    pub(super) fn new<T: Whole>(get: impl Fn() -> Result<Buffer<T>> + 'static) -> Self {
        Self { buffer: Rc::new(Box::new(get) as Getter<T>), prefix: None }
    }

    pub(super) fn of_prefix<T: Whole>(prefix: Prefix<T>) -> Self {
        Self { prefix: Some(Rc::new(prefix.clone())), ..Self::new(move || prefix.as_buffer()) }
    }
}

pub(super) struct Memory {
    pub(super) queue: Queue,
    /// They have the numbers of the model's buffers.
    pub(super) held: Vec<Option<Held>>,
    /// The prefixes that calls have returned, which are used as they came.
    pub(super) selections: Vec<Stored>,
    /// The present call's.
    pub(super) constant: u32,
}

impl Memory {
    pub(super) fn upload<T: Whole>(&mut self, values: impl Iterator<Item = Value>) -> Result<()> {
        let buffer = self.queue.upload(&values.map(T::of).collect::<Vec<_>>())?;
        self.held.push(Some(Held::new(move || Ok(buffer.clone()))));
        Ok(())
    }

    /// Leaves memory for a new output of so many bytes in the pool, with no zero in it.
    pub(super) fn soil(&self, bytes: usize) -> Result<()> {
        let dirt = Expression::<u32>::new(&self.queue, "0x45454545u");
        dirt.broadcast([bytes.div_ceil(4) as u64]).to_device().map(drop)
    }

    fn held(&self, buffer: usize) -> &Held {
        self.held[buffer].as_ref().expect("only live buffers are drawn")
    }

    pub(super) fn whole<T: Whole>(&self, buffer: usize) -> Result<Buffer<T>> {
        self.held(buffer).buffer.downcast_ref::<Getter<T>>().expect("a buffer has its area's kind")(
        )
    }

    pub(super) fn view<T: Whole>(&self, area: &Area) -> Result<View<T>> {
        let padded =
            self.whole(area.buffer)?.slice(area.start as u64..(area.start + area.room()) as u64)?;
        let mut rooms: Vec<_> = area.axes.iter().map(|axis| axis.room() as u64).collect();
        let mut view = if area.is_transposed {
            rooms.reverse();
            padded.view(rooms)?.transpose()
        } else {
            padded.view(rooms)?
        };
        for (n, axis) in (0..).zip(&area.axes) {
            let range = axis.before as u64..(axis.before + axis.span()) as u64;
            view = view.slice_by(n, range, if axis.step == 0 { 1 } else { axis.step as i64 })?;
        }
        view.broadcast(area.axes.iter().map(|axis| axis.len as u64).collect::<Vec<_>>())
    }

    pub(super) fn buffer<T: Whole>(&self, area: &Area) -> Result<Buffer<T>> {
        self.view(area)?.as_buffer()
    }

    pub(super) fn prefix<T: Whole>(&self, area: &Area, length: &Length) -> Result<Prefix<T>> {
        let is_same = |made: &Stored| made.area == *area && made.length.as_ref() == Some(length);
        let made =
            self.held(area.buffer).prefix.as_ref().filter(|_| self.selections.iter().any(is_same));
        match made.and_then(|prefix| prefix.downcast_ref::<Prefix<T>>()) {
            Some(prefix) => Ok(prefix.clone()),
            None => self.view(area)?.first_along(length.axis as i32, &self.buffer(&length.count)?),
        }
    }

    pub(super) fn source<T: Whole>(&self, input: &Input) -> Result<Expression<T>> {
        Ok(match input {
            Input::Stored(Stored { area, length: None }) => self.view(area)?.to_expression(),
            Input::Stored(Stored { area, length: Some(length) }) => {
                self.prefix(area, length)?.to_expression()
            }
            Input::Map { of, addend, .. } => {
                typed!(of.kind(), S => self.map::<S, T>(of, addend)?)
            }
        })
    }

    fn map<S: Whole, T: Whole>(&self, of: &Input, addend: &Addend) -> Result<Expression<T>> {
        let (source, int) = (self.source::<S>(of)?, |x| S::KIND.wgsl_to_int(x));
        let body =
            |x, added: &str| T::KIND.wgsl_of_int(&format!("7 * {} + i32(c) + {added}", int(x)));
        let map = |added| source.map(&body("x", added));
        let mapped = match addend {
            Addend::Nothing => map("0"),
            Addend::Index => map("i32(index.lo)"),
            Addend::Zip(area) => {
                let other = self.view::<S>(area)?;
                source.zip(other).map(&body("x._0", &int("x._1")))
            }
            Addend::Table(area) => map(&format!("i32(table_load(u32({}) - 2u))", int("x")))
                .read("table", &self.buffer::<u32>(area)?),
            &Addend::Call(inner, axis) => {
                let words = source.map::<u32>(&format!("u32({})", int("x")));
                let (map, axis) = (map("i32(result)"), axis as i32);
                match inner {
                    Inner::Peak => map.input("result", words.reduce(Max).axis(axis).keepdims()),
                    Inner::RunningPeak => map.input("result", words.scan(Max).axis(axis)),
                    Inner::Sorted => map.input("result", words.sort().axis(axis)),
                }
            }
        };
        Ok(mapped.constant("c", self.constant))
    }
}
