//! Patterns, each of which is a test and then some variables.

use wycl_runtime::internal::ValueKind;

use super::{Flow, Local, Lowering, Operand, Value};
use crate::entries::Entry;
use crate::tree::{Op, Pattern};

impl Lowering {
    /// Whether `subject` matches. That does nothing else, so all parts are tested at once.
    pub(super) fn matches(&mut self, pattern: &'static Pattern, subject: &Operand) -> Flow<Value> {
        Ok(self.ways_to_match(pattern, subject, false)?.remove(0))
    }

    /// The same as one test, or if they are kept `apart` as one for each alternative that could overlap another.
    pub(super) fn ways_to_match(
        &mut self,
        pattern: &'static Pattern,
        subject: &Operand,
        apart: bool,
    ) -> Flow<Vec<Value>> {
        let holds = match *pattern {
            Pattern::Literal(_) | Pattern::Constant(_) => {
                self.is_related(Op::Eq, subject, pattern)?
            }
            Pattern::Range(start, end, is_inclusive) => {
                let above = self.is_related(Op::Ge, subject, start)?;
                let below =
                    self.is_related(if is_inclusive { Op::Le } else { Op::Lt }, subject, end)?;
                self.logic(Op::BitAnd, &above, &below)
            }
            Pattern::Or(cases)
                if apart && !cases.iter().all(|case| matches!(case, Pattern::Literal(_))) =>
            {
                let ways = cases.iter().map(|case| self.ways_to_match(case, subject, true));
                return Ok(ways.collect::<Flow<Vec<_>>>()?.concat());
            }
            Pattern::Or(cases) => cases.iter().try_fold(Value::truth(false), |any, case| {
                let holds = self.matches(case, subject)?;
                Ok(self.logic(Op::BitOr, &any, &holds))
            })?,
            Pattern::None | Pattern::Some(_)
                if subject.ty().is_none_or(|ty| ty.kind != ValueKind::Option) =>
            {
                return self.refuse("`Some` and `None` must be those of `Option`");
            }
            Pattern::Some(_) => self.read(subject.part(0))?,
            Pattern::None => {
                let is_some = self.read(subject.part(0))?;
                self.not(&is_some)
            }
            // An array may stand for a slice, whose patterns have any length.
            Pattern::Parts(parts) => {
                let given = parts.iter().filter(|part| !matches!(part, Pattern::Rest)).count();
                let len = if let Operand::Slice(slice) = subject {
                    slice.len.clone()
                } else {
                    self.word(subject.count())
                };
                self.compare_with(
                    if given < parts.len() { Op::Ge } else { Op::Eq },
                    &len,
                    given as i128,
                )
            }
            Pattern::Fields(_) if subject.ty().is_some_and(|ty| ty.kind == ValueKind::Enum) => {
                return self.refuse("write a variant without braces");
            }
            _ => Value::truth(true),
        };
        if holds.known == Some(0) {
            return Ok(vec![holds]);
        }
        let mut ways = vec![holds];
        for (inner, part) in self.inner_patterns(pattern, subject)? {
            let own = self.ways_to_match(inner, &part, apart)?;
            let pairs = ways.iter().flat_map(|earlier| own.iter().map(move |own| (earlier, own)));
            ways = pairs.map(|(earlier, own)| self.logic(Op::BitAnd, earlier, own)).collect();
        }
        Ok(ways)
    }

    /// Compares `subject` with a literal or a constant. An open end of a range passes all.
    fn is_related(&mut self, op: Op, subject: &Operand, other: &Pattern) -> Flow<Value> {
        let subject = self.read(subject.clone())?;
        let other = match *other {
            Pattern::Literal(digits) => self.literal(&subject.ty, digits)?,
            Pattern::Constant(entry) => self.constant_at(entry)?,
            _ => return Ok(Value::truth(true)),
        };
        Ok(self.compare(op, &subject, &other))
    }

    /// The patterns within `pattern`, each with its part of `subject`.
    fn inner_patterns(
        &mut self,
        pattern: &'static Pattern,
        subject: &Operand,
    ) -> Flow<Vec<(&'static Pattern, Operand)>> {
        match *pattern {
            Pattern::Bind(.., inner) => Ok(vec![(inner, subject.clone())]),
            Pattern::Typed(entry, inner) => {
                if let (Entry::Type(stated), Some(ty)) = (self.entry(entry), subject.ty()) {
                    self.expect_type(ty, &stated())?;
                }
                Ok(vec![(inner, subject.clone())])
            }
            Pattern::Read(inner) => Ok(vec![(inner, self.settled(subject.clone())?)]),
            Pattern::Some(payload) => {
                Ok(payload.iter().map(|inner| (inner, subject.part(1))).collect())
            }
            Pattern::Fields(fields) => {
                fields.iter().map(|(name, inner)| Ok((inner, self.field(subject, name)?))).collect()
            }
            Pattern::Parts(parts) => {
                let rest = parts
                    .iter()
                    .position(|part| matches!(part, Pattern::Rest))
                    .unwrap_or(parts.len());
                let part = |(n, inner): (usize, &'static Pattern)| {
                    let (n, from_end) = (n as u32, (n > rest).then_some((parts.len() - n) as u32));
                    let Operand::Slice(slice) = subject else {
                        return (
                            inner,
                            subject.part(from_end.map_or(n, |back| subject.count() - back)),
                        );
                    };
                    let offset = self.word(from_end.unwrap_or(n));
                    let at = if from_end.is_some() {
                        self.wrapping(Op::Sub, &slice.len, &offset)
                    } else {
                        offset
                    };
                    (inner, self.item(slice, &at))
                };
                Ok(parts.iter().enumerate().filter(|(n, _)| *n != rest).map(part).collect())
            }
            _ => Ok(vec![]),
        }
    }

    /// Gives the variables of `pattern` their parts of `subject`. Those of a `&mut` are places, as in Rust.
    pub(super) fn bind_pattern(&mut self, pattern: &'static Pattern, subject: Operand) -> Flow<()> {
        let subject = self.traced(subject);
        let lends_parts = !matches!(pattern, Pattern::Bind(..) | Pattern::Typed(..))
            && !matches!(subject, Operand::Tuple(_));
        for (inner, part) in self.inner_patterns(pattern, &subject)? {
            // Before edition 2024, a `mut` variable there is a copy.
            let is_copy = lends_parts && matches!(inner, Pattern::Bind(_, true, _));
            let part = if is_copy { self.settled(part)? } else { part };
            self.bind_pattern(inner, part)?;
        }
        fn is_plain(operand: &Operand) -> bool {
            match operand {
                Operand::Tuple(members) => members.iter().all(is_plain),
                Operand::Stored(place) => place.is_shared,
                _ => matches!(operand, Operand::Value(_)),
            }
        }
        if let Pattern::Bind(number, is_mutable, _) = *pattern {
            *self.local(number) = if is_mutable && is_plain(&subject) {
                let first = self.read(subject)?;
                Local::Variable(self.variable(&first))
            } else {
                Local::Bound(subject)
            };
        }
        Ok(())
    }

    /// Forgets what its variables held in an earlier copy of this code.
    pub(super) fn defer(&mut self, pattern: &Pattern) {
        match *pattern {
            Pattern::Bind(number, ..) => *self.local(number) = Local::Deferred,
            Pattern::Typed(_, inner) => self.defer(inner),
            Pattern::Parts(parts) => parts.iter().for_each(|part| self.defer(part)),
            Pattern::Fields(fields) => fields.iter().for_each(|(_, field)| self.defer(field)),
            _ => {}
        }
    }
}
