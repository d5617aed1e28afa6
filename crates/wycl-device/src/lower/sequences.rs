//! Iterators. Each is a count and a way from a number to an item, and so becomes one counted loop.

use std::rc::Rc;

use wycl_runtime::Value as _;

use super::facts::Facts;
use super::places::Slice;
use super::{Flow, Lowering, Operand, Value};
use crate::tree::Op;

/// Drivers unroll none of naga's loops, and an array that a loop indexes then lies in slow memory. So a loop of a few
/// known trips is written out, but no statement more often than the second number.
const MAX_WRITTEN_OUT: [i128; 2] = [16, 64];
/// A loop that is known to be no longer runs to its end after a panic too.
const SHORT: i128 = 4096;

#[derive(Clone)]
pub(super) struct Sequence {
    /// A `u32`.
    count: Value,
    item: Rc<Item>,
    /// The adaptors that follow, each with its closure.
    stages: Vec<(Stage, Operand)>,
    /// Whether its count is at most the length of an array or a buffer, whatever has gone wrong before.
    is_bounded: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Map,
    Filter,
    TakeWhile,
}

/// How to get item `n`.
enum Item {
    /// This number and `n`, with what holds of all such sums.
    From(Value, Facts),
    Of(Slice),
    /// Item `first + n * step` of another.
    Moved {
        inner: Rc<Item>,
        first: Value,
        step: Value,
    },
    Copied(Rc<Item>),
    Enumerated(Rc<Item>),
    Zipped(Rc<Item>, Rc<Item>),
}

type Consume<'a> = &'a mut dyn FnMut(&mut Lowering, Operand) -> Flow<()>;

impl Lowering {
    /// `into_iter`.
    pub(super) fn sequence(&mut self, operand: Operand) -> Flow<Sequence> {
        let (count, item) = match &operand {
            Operand::Sequence(sequence) => return Ok(Sequence::clone(sequence)),
            Operand::Range(ends, is_inclusive) if let [Some(start), Some(end)] = &**ends => (
                self.formula("count_to", [start, end, &Value::truth(*is_inclusive)])?,
                Item::From(
                    start.clone(),
                    if *is_inclusive {
                        Facts::at_most(self.most(end))
                    } else {
                        self.facts_below(end)
                    },
                ),
            ),
            _ => {
                let slice = self.slice(&operand)?;
                (slice.len.as_type(&u32::value_type()), Item::Of(slice))
            }
        };
        let is_bounded = matches!(item, Item::Of(_));
        Ok(Sequence { count, item: item.into(), stages: vec![], is_bounded })
    }

    /// The adaptor `name` of `receiver`, if there is one.
    pub(super) fn adapted(
        &mut self,
        name: &str,
        receiver: Operand,
        argument: Option<Operand>,
    ) -> Flow {
        let receiver = if name == "iter" {
            Operand::Slice(Rc::new(self.slice(&receiver)?.shared()))
        } else {
            receiver
        };
        let mut own = self.sequence(receiver)?;
        let (inner, one) = (Rc::clone(&own.item), self.word(1));
        match (name, argument) {
            ("map", Some(closure)) => own.stages.push((Stage::Map, closure)),
            ("filter", Some(closure)) => own.stages.push((Stage::Filter, closure)),
            ("take_while", Some(closure)) => own.stages.push((Stage::TakeWhile, closure)),
            ("enumerate", _) => own.item = Item::Enumerated(inner).into(),
            ("copied" | "cloned", _) => own.item = Item::Copied(inner).into(),
            ("rev", _) => {
                let (first, step) = (self.wrapping(Op::Sub, &own.count, &one), self.word(u32::MAX));
                own.item = Item::Moved { inner, first, step }.into();
            }
            ("zip", Some(other)) => {
                let other = self.sequence(other)?;
                own.count = self.formula("min", [&own.count, &other.count])?;
                (own.item, own.is_bounded) =
                    (Item::Zipped(inner, other.item).into(), own.is_bounded || other.is_bounded);
            }
            (_, Some(number)) => {
                let number = self.read(number)?.as_type(&one.ty);
                if name == "step_by" {
                    let moves = self.compare_with(Op::Ne, &number, 0);
                    self.check(&moves, "`step_by` needs a step above zero");
                    own.count = self.formula("steps", [&own.count, &number])?;
                    own.item = Item::Moved { inner, first: self.word(0), step: number }.into();
                } else {
                    let first = self.formula("min", [&own.count, &number])?;
                    own.count = if name == "take" {
                        first.clone()
                    } else {
                        self.wrapping(Op::Sub, &own.count, &first)
                    };
                    if name == "skip" {
                        own.item = Item::Moved { inner, first, step: one }.into();
                    }
                }
            }
            _ => {}
        }
        Ok(Operand::Sequence(own.into()))
    }

    fn nth(&mut self, item: &Item, n: &Value) -> Flow {
        Ok(match item {
            Item::From(start, facts) => {
                let offset = self.cast(n, &start.ty)?;
                let sum = self.wrapping(Op::Add, start, &offset);
                self.learn(sum, *facts).into()
            }
            Item::Of(slice) => self.item(slice, n),
            Item::Moved { inner, first, step } => {
                let offset = self.wrapping(Op::Mul, n, step);
                let n = self.wrapping(Op::Add, first, &offset);
                self.nth(inner, &n)?
            }
            Item::Copied(inner) => match self.nth(inner, n)? {
                Operand::Stored(place) => self.load(&place).into(),
                copy => copy,
            },
            Item::Enumerated(inner) => {
                Operand::Tuple(vec![n.as_type(&usize::value_type()).into(), self.nth(inner, n)?])
            }
            Item::Zipped(left, right) => {
                Operand::Tuple(vec![self.nth(left, n)?, self.nth(right, n)?])
            }
        })
    }

    /// A `take_while` clears the variable `goes_on`.
    fn staged(
        &mut self,
        stages: &[(Stage, Operand)],
        item: Operand,
        goes_on: &Value,
        consume: Consume<'_>,
    ) -> Flow<()> {
        let [(stage, closure), later @ ..] = stages else { return consume(self, item) };
        let given = self.apply(closure, vec![item.clone()])?;
        if *stage == Stage::Map {
            return self.staged(later, given, goes_on, consume);
        }
        let is_kept = self.read(given)?;
        if *stage == Stage::TakeWhile {
            self.store(&Operand::Place(goes_on.clone()), &is_kept)?;
        }
        self.only_if(&is_kept, &mut |this| this.staged(later, item.clone(), goes_on, consume))
    }

    /// Writes out the `trips` of a loop. If their code is slow to compile, it takes that back and gives `false`.
    fn written_out(&mut self, own: &Sequence, trips: u32, consume: Consume<'_>) -> Flow<bool> {
        let start = self.body.text.len();
        for n in 0..trips {
            let (outcome, deeds) = self.observing(|this| {
                let n = this.word(n);
                let item = this.nth(&own.item, &n)?;
                this.staged(&own.stages, item, &Value::truth(true), consume)
            });
            outcome?;
            if deeds.looks_up && trips > 1 {
                self.body.text.truncate(start);
                self.last_check = None;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The loop has a `label` if its body may jump.
    pub(super) fn for_each(
        &mut self,
        own: &Sequence,
        label: Option<usize>,
        consume: Consume<'_>,
    ) -> Flow<()> {
        let [most_trips, most_copies] = MAX_WRITTEN_OUT;
        let may_end = own.stages.iter().any(|(stage, _)| *stage == Stage::TakeWhile);
        let few = own.count.known.filter(|&trips| {
            label.is_none() && !may_end && trips <= most_trips && trips * self.copies <= most_copies
        });
        if let Some(trips) = few {
            let outer = self.copies;
            self.copies *= trips;
            let is_done = self.written_out(own, trips as u32, consume);
            self.copies = outer;
            if is_done? {
                return Ok(());
            }
        }
        let goes_on = if may_end { self.variable(&Value::truth(true)) } else { Value::truth(true) };
        let first = self.word(0);
        let counter = self.variable(&first);
        let mut trip = |this: &mut Self| {
            if !own.is_bounded && own.count.known.is_none_or(|trips| trips > SHORT) {
                this.stop_on_panic();
            }
            if may_end {
                this.emit(format_args!("if !{} {{ break; }}", goes_on.text));
            }
            let n = this.bind(&counter.ty, &counter.text);
            this.emit(format_args!(
                "if {} >= {} {{ break; }}\n{} += 1u;",
                n.text, own.count.text, counter.text
            ));
            let n = this.learn(n, this.facts_below(&own.count));
            let item = this.nth(&own.item, &n)?;
            this.staged(&own.stages, item, &goes_on, consume)
        };
        self.repeat(label.unwrap_or(usize::MAX), true, &mut trip).map(drop)
    }
}
