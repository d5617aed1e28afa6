//! Generates the functions that load and store several adjacent elements as whole words.

use super::codec::{bits_of_words, shifted, store_words};
use super::{Shader, Words};
use crate::element::ElementType;

/// Where the runs of an input can start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alignment {
    /// On a multiple of 16 bytes, as their length is.
    Vector,
    /// On a word.
    Word,
    /// At any byte. They take one load more, and shifts.
    Byte,
    /// Anywhere, with any stride. They are loaded element by element.
    Scattered,
}

impl Alignment {
    /// The declaration under which such runs are loaded.
    pub fn words(self) -> Words {
        if self == Self::Vector { Words::Vectors } else { Words::Plain }
    }
}

impl Shader {
    /// Declares `fn(address: u32)`, which loads `bytes` from `buffer` as words that start with the
    /// first of those. Returns its name, and its result's type.
    pub fn run_loader(&mut self, buffer: &str, alignment: Alignment, bytes: u32) -> [String; 2] {
        let count = bytes.div_ceil(4);
        let ty = match count {
            1 => "u32".to_owned(),
            2..=4 => format!("vec{count}<u32>"),
            _ => format!("array<u32, {count}>"),
        };
        let mut body = String::from("let word = address >> 2u; ");
        let word = |n| format!("{buffer}[word + {n}u]");
        let words: Vec<_> = match alignment {
            Alignment::Vector => {
                body.extend(
                    (0..count / 4)
                        .map(|n| format!("let v{n} = {buffer}[(address >> 4u) + {n}u]; ")),
                );
                (0..count).map(|n| format!("v{}[{}]", n / 4, n % 4)).collect()
            }
            Alignment::Word => (0..count).map(word).collect(),
            _ => {
                body += "let shift = (address & 3u) * 8u; ";
                body.extend((0..count).map(|n| format!("let w{n} = {}; ", word(n))));
                // The word of the last byte, which may be loaded already: the next may not exist.
                body += &format!("let w{count} = {buffer}[(address + {}u) >> 2u]; ", bytes - 1);
                let joined = |n| format!("(w{n} >> shift) | ((w{} << 1u) << (31u - shift))", n + 1);
                (0..count).map(joined).collect()
            }
        };
        let (name, words) = (self.fresh_prefix() + "load_run", words.join(", "));
        self.text +=
            &format!("fn {name}(address: u32) -> {ty} {{ {body}return {ty}({words}); }}\n");
        [name, ty]
    }

    /// An expression for element `n` of the `len` that a [`Shader::run_loader`] gave as `run`.
    pub fn run_element(&mut self, run: &str, element: &ElementType, len: u32, n: u32) -> String {
        let word = |offset: u32| match len * element.size {
            ..=4 => run.to_owned(),
            _ => format!("{run}[{}]", offset / 4),
        };
        self.unpack(element, n * element.size, &|offset| shifted(word(offset), ">>", offset))
    }

    /// Declares `fn(address: u32, value: array<T, len>)` over `buffer`, for an address on a word,
    /// and returns its name.
    pub fn run_storer(
        &mut self,
        buffer: &str,
        words: Words,
        element: &ElementType,
        len: u32,
    ) -> String {
        let values = Vec::from_iter((0..len).map(|n| format!("value[{n}]")));
        let bits = bits_of_words(element, &Vec::from_iter(values.iter().map(String::as_str)));
        let body = store_words(buffer, words, &bits, 0);
        let (name, item) = (self.fresh_prefix() + "store_run", self.type_name(element));
        self.text += &format!("fn {name}(address: u32, value: array<{item}, {len}>) {{ {body}}}\n");
        name
    }
}
