//! Keys of several parts, as unsigned words of the same order.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use wycl_engine::internal::{Built, Graph, Mapping};
use wycl_runtime::internal::{ElementType, Kind, ScalarType};
use wycl_runtime::{Error, Result};
use wycl_shaders::index::FLOAT_KEYS;

use crate::sort::Sorter;

/// Which parts of a key descend.
#[derive(Clone, Default)]
pub struct Direction {
    pub all: bool,
    pub parts: Vec<usize>,
}

/// Within the `impl` of a call whose verb has a [`Direction`] as its field `direction`, gives it the options for that.
#[doc(hidden)]
#[macro_export]
macro_rules! directions {
    () => {
        /// Makes the order of the keys descending, and so puts NaN before all others.
        pub fn descending(self) -> Self {
            Self(self.0.with(|verb| verb.direction.all = true), std::marker::PhantomData)
        }

        /// Makes it descending only in these `parts` of the keys: the members of a tuple, the fields of a struct or the
        /// items of an array, counted from 0.
        pub fn descending_in(self, parts: impl AsRef<[usize]>) -> Self {
            Self(
                self.0.with(|verb| verb.direction.parts.extend(parts.as_ref())),
                std::marker::PhantomData,
            )
        }
    };
}

/// WGSL for some bits of a key's order, at the low end of a word.
pub struct Word {
    /// It knows column `n` of the key as `#n#`.
    wgsl: String,
    /// The statements that set those parts of the key from a variable `word`. A float has none, since some floats tie.
    inverse: Option<String>,
    bits: u32,
    columns: [usize; 2],
}

impl Word {
    /// For a key of one column, which the WGSL knows as `value`.
    pub fn of(&self, value: &str) -> String {
        self.wgsl.replace("#0#", value)
    }
}

/// The words of a scalar `value`, each with its bits. They need [`FLOAT_KEYS`].
fn words_of_scalar((value, scalar): (String, ScalarType)) -> Vec<(String, u32)> {
    let float = |bits: &str, sign: u32, infinity: u32| {
        format!("float_key(wycl_private_{bits}_bits({value}), {sign}u, {infinity}u)")
    };
    let bits = 8 * scalar.size();
    let word = match scalar {
        ScalarType::Bool => return vec![(format!("u32({value})"), 1)],
        ScalarType::U8 | ScalarType::U16 | ScalarType::U32 => value,
        ScalarType::I8 | ScalarType::I16 | ScalarType::I32 => {
            format!("(bitcast<u32>({value}) + {}u)", 1u32 << (bits - 1))
        }
        ScalarType::F16 => float("f16", 0x8000, 0x7c00),
        ScalarType::Bf16 => float("bf16", 0x8000, 0x7f80),
        ScalarType::F32 => float("f32", 0x8000_0000, 0x7f80_0000),
        ScalarType::U64 | ScalarType::I64 | ScalarType::F64 => {
            let key = if scalar == ScalarType::F64 { format!("f64_key({value})") } else { value };
            let sign = if scalar == ScalarType::I64 { 1u32 << 31 } else { 0 };
            return vec![
                (format!("(bitcast<u32>({key}.hi) ^ {sign}u)"), 32),
                (format!("{key}.lo"), 32),
            ];
        }
    };
    vec![(word, bits)]
}

/// For each of those words, the statement that sets the scalar from the same word as `own`.
fn inverses_of((value, scalar): &(String, ScalarType)) -> Vec<Option<String>> {
    let (sign, low) = (1u32 << (8 * scalar.size().min(4) - 1), Some(format!("{value}.lo = own;")));
    match scalar.widened() {
        ScalarType::Bool => vec![Some(format!("{value} = own != 0u;"))],
        ScalarType::U32 => vec![Some(format!("{value} = own;"))],
        ScalarType::I32 => vec![Some(format!("{value} = bitcast<i32>(own - {sign}u);"))],
        ScalarType::U64 => vec![Some(format!("{value}.hi = own;")), low],
        ScalarType::I64 => vec![Some(format!("{value}.hi = bitcast<i32>(own ^ {sign}u);")), low],
        _ => vec![None; 2],
    }
}

impl Direction {
    /// The body of a map that gives back a key of this `element`, from the scalar `x` of its lone [pass](Direction::passes).
    pub(crate) fn unpacking(&self, element: &ElementType) -> Option<String> {
        let words = self.words(element, 1).ok()?;
        let given = match &words[..] {
            [_] => vec!["x".into()],
            [_, low] => vec!["x.hi".into(), format!("x.lo >> {}u", 32 - low.bits)],
            _ => return None,
        };
        let unpack = |(word, given): (&Word, String)| {
            Some(format!("word = {given}; {}", word.inverse.as_ref()?.replace("#0#", "key")))
        };
        let statements: String = words.iter().zip(given).map(unpack).collect::<Option<_>>()?;
        Some(format!("var key: Value; var word: u32; {statements}return key;"))
    }

    /// The words of a key that has so many `columns` of an `element`, from the one that counts most. The parts of one
    /// column are its members, and those of several are the columns.
    pub fn words(&self, element: &ElementType, columns: usize) -> Result<Vec<Word>> {
        let parts: Vec<_> = match &element.kind {
            Kind::Array(item, len) if columns == 1 => {
                (0..*len).map(|n| (0, item.scalars_of(&format!("#0#[{n}]")))).collect()
            }
            Kind::Struct(_, fields) if columns == 1 => fields
                .iter()
                .map(|field| (0, field.element.scalars_of(&format!("#0#.{}", field.name))))
                .collect(),
            _ => (0..columns).map(|n| (n, element.scalars_of(&format!("#{n}#")))).collect(),
        };
        if let Some(part) = self.parts.iter().find(|&&part| part >= parts.len()) {
            let cause = format!(
                "is number {part}, but the keys have {} parts, which count from 0",
                parts.len()
            );
            return Err(Error::argument("a descending part", cause));
        }
        let mut words = Vec::<Word>::new();
        for (part, (column, scalars)) in parts.into_iter().enumerate() {
            let is_descending = self.all || self.parts.contains(&part);
            let both = |scalar: (String, ScalarType)| {
                inverses_of(&scalar).into_iter().zip(words_of_scalar(scalar))
            };
            for (inverse, (mut wgsl, bits)) in scalars.into_iter().flat_map(both) {
                let all = u32::MAX >> (32 - bits);
                if is_descending {
                    wgsl = format!("({wgsl} ^ {all}u)");
                }
                let not = if is_descending { "~" } else { "" };
                let inverse =
                    inverse.map(|set| format!("{{ let own = {not}word & {all}u; {set} }} "));
                match words.last_mut().filter(|last| last.bits + bits <= 32) {
                    Some(last) => {
                        last.wgsl = format!("(({} << {bits}u) | {wgsl})", last.wgsl);
                        last.inverse = inverse
                            .zip(last.inverse.take())
                            .map(|(own, earlier)| format!("{own}word >>= {bits}u; {earlier}"));
                        (last.bits, last.columns[1]) = (last.bits + bits, column);
                    }
                    None => words.push(Word { wgsl, inverse, bits, columns: [column; 2] }),
                }
            }
        }
        Ok(words)
    }

    /// The stable sorts that put a key of these `columns` in order, each with its scalar keys. There is at least one column.
    pub(crate) fn passes(&self, columns: &[Graph]) -> Built<Vec<(Graph, Sorter)>> {
        let words = self.words(&columns[0].element(), columns.len())?;
        if let [key] = columns
            && key.element().scalar().is_some()
        {
            let is_descending = self.all || !self.parts.is_empty();
            return Ok(vec![(key.clone(), Sorter { is_descending, ..Sorter::default() })]);
        }
        let pass = |words: &[Word]| {
            let (high, low) = (&words[0], &words[words.len() - 1]);
            let (mut body, key, compared) = match words.len() {
                1 => (high.wgsl.clone(), ScalarType::U32, 0..high.bits),
                _ => {
                    let unused = 32 - low.bits;
                    (
                        format!("Value({} << {unused}u, {})", low.wgsl, high.wgsl),
                        ScalarType::U64,
                        unused..32 + high.bits,
                    )
                }
            };
            // The inputs are numbered afresh, so that the passes over a long row share their shader.
            let own = Vec::from_iter((high.columns[0]..=low.columns[1]).enumerate());
            own.iter().for_each(|(n, column)| {
                body = body.replace(&format!("#{column}#"), &format!("part_{n}"))
            });
            let map = Mapping::own(columns[0].queue(), &body, key, None).functions(FLOAT_KEYS);
            let add = |map: Mapping, &(n, column): &(usize, usize)| {
                map.input(format!("part_{n}").into(), Ok(columns[column].clone()), "the keys")
            };
            Ok((
                own.iter().fold(map, add).0?,
                Sorter { compared: Some(compared), ..Sorter::default() },
            ))
        };
        words.rchunks(2).map(pass).collect()
    }
}

/// Whether each element of `a` differs from that of `b`, in the order of the sorts.
pub(crate) fn differ(a: &Graph, b: &Graph) -> Built {
    let words = Direction::default().words(&a.element(), 1)?;
    let tests =
        words.iter().map(|word| format!("differs |= {} != {}; ", word.of("x"), word.of("other")));
    let body = format!("var differs = false; {}return differs;", tests.collect::<String>());
    a.formula(&body, ScalarType::Bool).with("other", b).functions(FLOAT_KEYS).0
}
