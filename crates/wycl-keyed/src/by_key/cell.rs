//! The words in which atomics keep an accumulator, and the WGSL that folds and reads them.
//!
//! A cell starts as zeros. It has the peak of each sum of floats, and then the words of each fold in turn.

use std::fmt::Write;

use wycl_engine::internal::{Fold, Spec};
use wycl_runtime::internal::{ElementType, ScalarType};
use wycl_shaders::{keyed, operators};

/// Larger cells take longer to compile and to fold than a sort does.
const MAX_WORDS: u32 = 40;

/// What a dispatch of `keyed/fold.wgsl` does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pass {
    /// It only checks the keys.
    Keys,
    Peaks,
    Sums,
}

#[derive(Clone, Default)]
pub(super) struct Cell {
    folds: Vec<Fold>,
    /// For each word of the accumulator `acc`, where it is and the type of that.
    parts: Vec<(String, ScalarType)>,
}

/// The words that a fold takes of an accumulator, and those that it has in a cell.
fn words_of(fold: Fold) -> [u32; 2] {
    match fold {
        Fold::Add(words) => [words; 2],
        Fold::AddFloats | Fold::AddSquares => [1, 3],
        _ => [1; 2],
    }
}

/// Whether a fold adds in fixed point, in units of a peak that a first pass finds.
fn has_peak(fold: Fold) -> bool {
    matches!(fold, Fold::AddFloats | Fold::AddSquares)
}

impl Cell {
    /// The cell for `operator`, if atomics can fold that.
    pub(super) fn of(operator: &Spec) -> Option<Self> {
        let split = |(path, scalar): (String, ScalarType)| match scalar.size() {
            8 => vec![
                (format!("{path}.lo"), ScalarType::U32),
                (format!("{path}.hi"), ScalarType::U32),
            ],
            _ => vec![(path, scalar)],
        };
        let parts = operator.accumulator.scalars_of("acc").into_iter().flat_map(split).collect();
        Some(Self { folds: operator.folds()?, parts }).filter(|cell| cell.words() <= MAX_WORDS)
    }

    pub(super) fn peaks(&self) -> u32 {
        self.folds.iter().filter(|&&fold| has_peak(fold)).count() as u32
    }

    pub(super) fn words(&self) -> u32 {
        self.peaks() + self.folds.iter().map(|&fold| words_of(fold)[1]).sum::<u32>()
    }

    /// The words that `pass` keeps in workgroup memory.
    pub(super) fn words_in(&self, pass: Pass) -> u32 {
        match pass {
            Pass::Keys => 0,
            Pass::Peaks => self.peaks(),
            Pass::Sums => self.words(),
        }
    }

    /// Each fold with its parts of the accumulator, its first word in the cell, and the word of its peak.
    fn fields(&self) -> impl Iterator<Item = (Fold, &[(String, ScalarType)], u32, u32)> {
        let (mut parts, mut word, mut peak) = (&self.parts[..], self.peaks(), 0);
        self.folds.iter().map(move |&fold| {
            let [taken, kept] = words_of(fold);
            let field = (
                fold,
                parts.split_off(..taken as usize).expect("folds cover their accumulator"),
                word,
                peak,
            );
            (word, peak) = (word + kept, peak + u32::from(has_peak(fold)));
            field
        })
    }

    /// The functions of `stubs/cells.wgsl` that fold. `lift` makes the accumulator of an `element`.
    pub(super) fn folding(&self, pass: Pass, lift: &str) -> String {
        let [mut element, mut cell, mut opening] = <[String; 3]>::default();
        for (fold, parts, word, peak) in self.fields() {
            let own_bits = |n: usize| match &parts[n] {
                (path, ScalarType::F32) => format!("wycl_private_f32_bits({path})"),
                (path, _) if fold == Fold::And => format!("~u32({path})"),
                (path, _) => format!("u32({path})"),
            };
            let bits = |n| format!("select(0u, {}, counts)", own_bits(n));
            let held = |first, count| {
                (first..first + count).map(|n| format!("word_at(source, {n}u)")).collect()
            };
            if pass == Pass::Peaks {
                if has_peak(fold) {
                    let own = if fold == Fold::AddFloats {
                        format!("peak_of({})", bits(0))
                    } else {
                        bits(0)
                    };
                    element += &calls(Fold::Max, peak, vec![own]);
                    cell += &calls(Fold::Max, peak, held(peak, 1));
                }
                continue;
            }
            let words = match fold {
                Fold::AddFloats | Fold::AddSquares => {
                    let convert =
                        if fold == Fold::AddFloats { "fixed_point" } else { "fixed_squares" };
                    let _ = write!(
                        element,
                        "let sum_{peak} = {convert}({}, word_at(place, {peak}u)); ",
                        bits(0)
                    );
                    let _ = write!(
                        opening,
                        "atomicStore(&local_cells[local_word(place, {peak}u)], word_at(source, {peak}u)); "
                    );
                    (0..3).map(|n| format!("sum_{peak}[{n}]")).collect()
                }
                Fold::CountFloats => vec![format!("u32({} != 0u)", bits(0))],
                _ => (0..parts.len()).map(bits).collect(),
            };
            element += &calls(fold, word, words);
            cell += &calls(fold, word, held(word, words_of(fold)[1]));
        }
        let lift = if self.folds.is_empty() { "0u" } else { lift };
        format!(
            "fn fold_element(place: Place, element: op_Value, counts: bool) {{ let acc = {lift}; {element}}}\n\
             fn fold_cell(source: Place, place: Place) {{ {cell}}}\n\
             fn open_cell(place: Place, source: Place) {{ {opening}}}\n"
        )
    }

    /// The type of all its words.
    pub(super) fn element(&self) -> ElementType {
        let word = ElementType::from(ScalarType::U32);
        if self.words() == 1 { word } else { ElementType::array(word, self.words()) }
    }

    /// `operator` on cells.
    pub(super) fn finishing(&self, operator: &Spec) -> Spec {
        let (held, mut lift) = (self.element().scalars_of("value"), String::from("var acc: Acc; "));
        for (fold, parts, word, peak) in self.fields() {
            for ((path, scalar), n) in parts.iter().zip(word as usize..) {
                let word = |n: usize| &held[n].0;
                let value = match (fold, scalar) {
                    (Fold::AddFloats | Fold::AddSquares, _) => format!(
                        "{}_of_sum(array({}, {}, {}), {})",
                        if fold == Fold::AddFloats { "float" } else { "squares" },
                        word(n),
                        word(n + 1),
                        word(n + 2),
                        word(peak as usize)
                    ),
                    (Fold::CountFloats, _) => format!("f32({})", word(n)),
                    (Fold::And, ScalarType::Bool) => format!("({} & 1u) == 0u", word(n)),
                    (Fold::And, _) => format!("~{}", word(n)),
                    (_, ScalarType::Bool) => format!("{} != 0u", word(n)),
                    _ => word(n).clone(),
                };
                let _ = write!(lift, "{path} = {value}; ");
            }
        }
        let functions: &[_] =
            if self.peaks() > 0 { &[keyed::FIXED_POINT, operators::ROUND] } else { &[] };
        operator.lifting(self.element(), lift + "return acc;", functions)
    }
}

/// The statements that fold `words` into those of the cell at `place`, from `first` on.
fn calls(fold: Fold, first: u32, words: Vec<String>) -> String {
    let function = match fold {
        Fold::Max => "max_word",
        Fold::And | Fold::Or => "or_word",
        Fold::Xor => "xor_word",
        Fold::Add(_) | Fold::AddFloats | Fold::AddSquares | Fold::CountFloats => {
            let first_rare = first + if has_peak(fold) { 2 } else { 1 };
            let add = |(n, word)| {
                format!("carry = add_word(place, {n}u, {word}, carry, {}); ", n >= first_rare)
            };
            return format!(
                "{{ var carry = 0u; {}}} ",
                (first..).zip(words).map(add).collect::<String>()
            );
        }
    };
    format!("{function}(place, {first}u, {}); ", words[0])
}
