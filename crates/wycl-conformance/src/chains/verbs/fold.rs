//! The operators that chains reduce and scan with.

use wycl::Custom;

use super::lines::Item;
use crate::chains::draw::Draw;
use crate::chains::kind::{Kind, NAN, NO_INDEX, Value, Whole};
use crate::chains::model::Reader;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fold {
    Sum,
    /// Of floats it is their `Sum`.
    WrappingSum,
    Max,
    ArgMin,
    /// The last odd element, or else zero. It does not commute.
    LastOdd,
}

/// Evaluates `$body` with `$source` as the source that `$input` stands for, and `$operator` as that of `$fold`.
macro_rules! folded {
    ($target:expr, $input:expr, $fold:expr, |$source:ident, $operator:ident| $start:expr, $finish:expr) => {
        typed!($input.kind(), T => {
            use crate::chains::{kind::Subject, verbs::fold::Fold};
            let $source = $target.memory.source::<T>($input)?;
            macro_rules! with {
                ($chosen:expr) => {{
                    let $operator = $chosen;
                    $finish($start)
                }};
            }
            match $fold {
                Fold::Sum => with!(wycl::Sum),
                Fold::WrappingSum => with!(<T as Subject>::OwnSum::default()),
                Fold::Max => with!(wycl::Max),
                Fold::ArgMin => with!(wycl::ArgMin.index_only().as_u32()),
                Fold::LastOdd => with!(crate::chains::verbs::fold::last_odd::<T>()),
            }
        })
    };
}

pub(super) fn last_odd<T: Whole>() -> Custom<T> {
    let if_odd = |x| format!("if ({} & 1) == 1 {{ return {x}; }}", T::KIND.wgsl_to_int(x));
    let zero = T::KIND.wgsl_of_int("0");
    let lift = format!("{} return {zero};", if_odd("value"));
    Custom::binary(format!("{} return a;", if_odd("b"))).lift(lift).identity(zero)
}

impl Fold {
    pub(super) fn draw(draw: &mut Draw) -> Self {
        draw.styled(&[Self::Sum, Self::WrappingSum, Self::Max, Self::ArgMin, Self::LastOdd])
    }

    pub(super) fn result(self, of: Kind) -> Kind {
        match self {
            Self::ArgMin => Kind::U32,
            Self::Max | Self::LastOdd => of,
            _ if of.is_float() => Kind::F32,
            Self::WrappingSum => of,
            Self::Sum if of.is_signed() => Kind::I64,
            Self::Sum => Kind::U64,
        }
    }

    /// The result of none of `items`, then of the first, and so on.
    pub(super) fn running<'a>(
        self,
        reader: &mut Reader<'_>,
        kind: Kind,
        items: impl IntoIterator<Item = &'a Item>,
    ) -> Vec<Value> {
        let (mut sum, mut magnitude, mut has_nan) = (0, 0, false);
        let (mut max, mut least, mut last_odd) = (None, None::<(bool, Value, usize)>, None);
        let mut results = Vec::new();
        for item in [None].into_iter().chain(items.into_iter().map(Some)) {
            if let Some(&Item { index, value, .. }) = item.filter(|item| item.is_kept) {
                let number = if value == NAN { 0 } else { value };
                (sum, magnitude, has_nan) =
                    (sum + number, magnitude + number.abs(), has_nan || value == NAN);
                if self == Self::LastOdd && reader.int(value) & 1 == 1 {
                    last_odd = last_odd.max(Some((index, value)));
                }
                let rank = (value != NAN, value, index);
                (max, least) =
                    (max.max(Some(value)), Some(least.map_or(rank, |least| least.min(rank))));
            }
            results.push(match self {
                Self::Max => max.unwrap_or(kind.extreme(false)),
                Self::ArgMin => least.map_or(NO_INDEX, |least| least.2 as Value),
                Self::LastOdd => last_odd.map_or(0, |last| last.1),
                _ if has_nan => NAN,
                _ => self.result(kind).round(sum),
            });
        }
        let adds_floats = kind.is_float() && matches!(self, Self::Sum | Self::WrappingSum);
        reader.is_inexact |= adds_floats && magnitude >= 1 << f32::MANTISSA_DIGITS;
        results
    }

    pub(super) fn of(self, reader: &mut Reader<'_>, kind: Kind, items: &[Item]) -> Value {
        self.running(reader, kind, items)[items.len()]
    }
}
