//! Generates the functions that move elements between the host's layout and shader types.
//!
//! Addresses are in bytes. An element whose size is a multiple of four starts on a word, and no
//! scalar of one or two bytes crosses a word.

use std::fmt::Write;

use super::moves::{load_in_loop, store_in_loop};
use super::{Scope, Shader};
use crate::element::{ElementType, Kind, ScalarType};

/// How a buffer of 32-bit words is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Words {
    /// `array<u32>`.
    Plain,
    /// `array<vec4<u32>>`, for wide loads, and for stores of whole vectors.
    Vectors,
    /// `array<atomic<u32>>`, for stores to part of a word.
    Atomic,
}

/// The types of a function's parameters, and of its result.
pub type Signature<'a> = (&'a [&'a ElementType], Option<&'a ElementType>);

impl Words {
    /// The declaration under which `element` can be stored.
    pub fn for_storing(element: &ElementType) -> Self {
        if element.size.is_multiple_of(4) { Self::Plain } else { Self::Atomic }
    }

    /// The array's item type.
    pub fn item(self) -> &'static str {
        match self {
            Self::Plain => "u32",
            Self::Vectors => "vec4<u32>",
            Self::Atomic => "atomic<u32>",
        }
    }

    pub(super) fn write(self, place: &str, bits: &str) -> String {
        match self {
            Self::Atomic => format!("atomicStore(&{place}, {bits}); "),
            _ => format!("{place} = {bits}; "),
        }
    }

    pub(super) fn read(self, buffer: &str, index: &str) -> String {
        match self {
            Self::Plain => format!("{buffer}[{index}]"),
            Self::Vectors => format!("{buffer}[({index}) >> 2u][({index}) & 3u]"),
            Self::Atomic => format!("atomicLoad(&{buffer}[{index}])"),
        }
    }
}

impl Shader {
    /// Declares `fn(address: u32) -> T` over `buffer`, and returns its name.
    pub fn loader(&mut self, buffer: &str, words: Words, element: &ElementType) -> String {
        let looped = self.looped_words(element);
        let value = self.unpack(element, 0, &|offset| match element.size % 4 {
            0 if offset / 4 < looped => shifted(format!("moved[{}]", offset / 4), ">>", offset),
            0 => shifted(words.read(buffer, &format!("word + {}u", offset / 4)), ">>", offset),
            _ => {
                let word = words.read(buffer, &format!("(address + {offset}u) >> 2u"));
                format!("({word} >> (((address + {offset}u) & 3u) * 8u))")
            }
        });
        let first = if looped > 0 { load_in_loop(buffer, words, looped) } else { String::new() };
        self.function(
            "address: u32",
            element,
            &format!("let word = address >> 2u; {first}return {value};"),
        )
    }

    /// Makes `wycl_constants` hold the next `words`, for a kernel that reads them itself.
    pub(crate) fn reserve_constants(&mut self, words: u32) {
        self.constant_words += words;
    }

    /// Declares `fn() -> T` for the next constant, which starts on a word, and returns its name.
    pub fn constant(&mut self, element: &ElementType) -> String {
        let first = self.constant_words;
        self.constant_words += element.size.div_ceil(4);
        let value = self.unpack(element, 0, &|offset| {
            let word = first + offset / 4;
            shifted(format!("wycl_constants[{}][{}]", word / 4, word % 4), ">>", offset)
        });
        self.function("", element, &format!("return {value};"))
    }

    /// Takes the next constant, an `array`, and lets `scope` read its items as `name[i]`.
    pub(crate) fn table(&mut self, scope: &mut Scope<'_>, name: &str, array: &ElementType) {
        let Kind::Array(item, len) = &array.kind else { return };
        let first = 4 * self.constant_words;
        self.constant_words += array.size.div_ceil(4);
        let load = self.loader("wycl_constants", Words::Vectors, item);
        let address = format!("{first}u + min(index, {}u) * {}u", len - 1, item.size);
        scope
            .import(name, self.function("index: u32", item, &format!("return {load}({address});")));
        scope.tables.push(name.into());
        self.expose(scope, item);
    }

    /// Declares `fn(address: u32, value: T)` over `buffer`, and returns its name. No two invocations may store to
    /// one element.
    pub fn storer(&mut self, buffer: &str, words: Words, element: &ElementType) -> String {
        self.storer_by(buffer, words, element, flip_bits)
    }

    /// The same where they may, and each scalar then gets the value of one of them.
    pub(crate) fn racing_storer(
        &mut self,
        buffer: &str,
        words: Words,
        element: &ElementType,
    ) -> String {
        self.storer_by(buffer, words, element, set_bits)
    }

    fn storer_by(
        &mut self,
        buffer: &str,
        words: Words,
        element: &ElementType,
        store_piece: fn(&str, &Piece) -> String,
    ) -> String {
        let mut body = String::new();
        if element.size.is_multiple_of(4) {
            let (bits, looped) =
                (bits_of_words(element, &["value"]), self.looped_words(element) as usize);
            if looped > 0 {
                body = format!(
                    "let word = address >> 2u; {}",
                    store_in_loop(buffer, words, &bits[..looped])
                );
            }
            body += &store_words(buffer, words, &bits, looped);
        } else {
            let mut pieces = Vec::new();
            split_into_bits(element, "value", 0, &mut pieces);
            for piece in pieces {
                let store = store_piece(&format!("&{buffer}[at >> 2u]"), &piece);
                let _ = write!(
                    body,
                    "{{ let at = address + {}u; let shift = (at & 3u) * 8u; {store}}} ",
                    piece.offset
                );
            }
        }
        let (name, value) = (self.fresh_prefix() + "store", self.type_name(element));
        self.text += &format!("fn {name}(address: u32, value: {value}) {{ {body}}}\n");
        name
    }

    /// Declares in `scope` the type `Shared` that holds an `element` in workgroup memory, with
    /// `to_shared` and `from_shared`. naga gives a `bool` there one byte and NVIDIA's driver four,
    /// so that neighbours overwrite each other.
    pub fn share(&mut self, scope: &mut Scope<'_>, element: &ElementType) {
        let shared = element.without_bools();
        for (name, from, to) in [("to_shared", element, &shared), ("from_shared", &shared, element)]
        {
            // Where nothing changes, a call leaves only its brackets, and nothing is copied.
            let convert = (from != to).then(|| {
                let (parameter, body) = (self.type_name(from), self.convert("value", from, to));
                self.function(&format!("value: {parameter}"), to, &format!("return {body};"))
            });
            scope.import(name, convert.unwrap_or_default());
        }
        scope.import("Shared", self.type_name(&shared));
    }

    /// Declares the function `name`, which calls `inner` and converts between the two forms of
    /// `f64`. Its own parameters and result have WGSL's `f64` if it `is_native`, and those of `inner`
    /// have it otherwise.
    pub fn adapt_f64(
        &mut self,
        name: &str,
        inner: &str,
        signature: Signature<'_>,
        is_native: bool,
    ) {
        let forms =
            |element: &ElementType| [is_native, !is_native].map(|is| element.with_native_f64(is));
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for (n, [own, theirs]) in signature.0.iter().copied().map(forms).enumerate() {
            parameters += &format!("p{n}: {}, ", self.type_name(&own));
            arguments += &(self.convert(&format!("p{n}"), &own, &theirs) + ", ");
        }
        let rest = match signature.1.map(forms) {
            Some([own, theirs]) => {
                let (ty, result) = (self.type_name(&own), self.convert("result", &theirs, &own));
                format!("-> {ty} {{ let result = {inner}({arguments}); return {result}; }}")
            }
            None => format!("{{ {inner}({arguments}); }}"),
        };
        self.text += &format!("fn {name}({parameters}) {rest}\n");
    }

    /// Gives a user's `scope` the function `global` as `name`, with the form of `f64` that the scope
    /// has, and the structs in its `signature`.
    pub fn import_function(
        &mut self,
        scope: &mut Scope<'_>,
        name: &str,
        global: String,
        signature: Signature<'_>,
    ) {
        signature
            .0
            .iter()
            .copied()
            .chain(signature.1)
            .for_each(|element| self.expose(scope, element));
        let global = self.rounding(global, signature);
        if !scope.has_native_f64 {
            return scope.import(name, global);
        }
        let adapted = self.fresh_prefix() + name;
        self.adapt_f64(&adapted, &global, signature, true);
        scope.import(name, adapted);
    }

    /// The reverse: gives wycl's `scope` as `name` the function that the `user`'s scope knows as `there`.
    pub fn import_back(
        &mut self,
        scope: &mut Scope<'_>,
        name: &str,
        user: &Scope<'_>,
        there: &str,
        signature: Signature<'_>,
    ) {
        scope.import_from(user, name, there);
        if let Some((_, global)) = scope.imports.last_mut().filter(|_| user.has_native_f64) {
            let inner = std::mem::replace(global, self.fresh_prefix() + name);
            self.adapt_f64(global, &inner, signature, false);
        }
    }

    /// An expression that turns `value` into a type of the same shape.
    fn convert(&mut self, value: &str, from: &ElementType, to: &ElementType) -> String {
        let members: Vec<_> = match (&from.kind, &to.kind) {
            _ if from == to => return value.to_owned(),
            (_, Kind::NativeF64) => return format!("wycl_f64_to_native({value})"),
            (Kind::NativeF64, _) => return format!("wycl_f64_from_native({value})"),
            (Kind::Array(from, len), Kind::Array(to, _)) => (0..*len)
                .map(|index| self.convert(&format!("{value}[{index}]"), from, to))
                .collect(),
            (Kind::Struct(_, from), Kind::Struct(_, to)) => {
                let pairs = from.iter().zip(to.iter());
                pairs
                    .map(|(from, to)| {
                        self.convert(&format!("{value}.{}", from.name), &from.element, &to.element)
                    })
                    .collect()
            }
            _ => vec![value.to_owned()],
        };
        format!("{}({})", self.type_name(to), members.join(", "))
    }

    pub(super) fn function(
        &mut self,
        parameters: &str,
        result: &ElementType,
        body: &str,
    ) -> String {
        let (name, result) = (self.fresh_prefix() + "load", self.type_name(result));
        self.text += &format!("fn {name}({parameters}) -> {result} {{ {body} }}\n");
        name
    }

    /// An expression for the element at `offset`, given one for the bits from any offset upward.
    pub(super) fn unpack(
        &mut self,
        element: &ElementType,
        offset: u32,
        bits: &dyn Fn(u32) -> String,
    ) -> String {
        let members: Vec<_> = match &element.kind {
            Kind::Scalar(scalar) => {
                return unpack_scalar(*scalar, &bits(offset), &bits(offset + 4));
            }
            Kind::NativeF64 => {
                return format!(
                    "wycl_f64_to_native({})",
                    self.unpack(&ScalarType::F64.into(), offset, bits)
                );
            }
            Kind::Array(item, len) => {
                (0..*len).map(|index| self.unpack(item, offset + index * item.size, bits)).collect()
            }
            Kind::Struct(_, fields) => {
                fields.iter().map(|f| self.unpack(&f.element, offset + f.offset, bits)).collect()
            }
        };
        format!("{}({})", self.type_name(element), members.join(", "))
    }
}

/// An expression for each of the whole words that adjacent `values` fill.
pub(super) fn bits_of_words(element: &ElementType, values: &[&str]) -> Vec<String> {
    let mut pieces = Vec::new();
    for (value, n) in values.iter().zip(0..) {
        split_into_bits(element, value, n * element.size, &mut pieces);
    }
    let bits_of = |word| {
        let within = pieces.iter().filter(|piece| piece.offset / 4 == word);
        let bits = within.map(|piece| shifted(piece.bits.clone(), "<<", piece.offset));
        bits.reduce(|low, high| format!("{low} | {high}")).unwrap_or("0u".into())
    };
    (0..values.len() as u32 * element.size / 4).map(bits_of).collect()
}

/// An expression for the bits of a `scalar` of at most a word.
pub(super) fn bits_of_scalar(scalar: &ElementType, value: &str) -> String {
    let mut pieces = Vec::new();
    split_into_bits(scalar, value, 0, &mut pieces);
    pieces.swap_remove(0).bits
}

/// Statements that store `bits` as the words from `address` on, but for the first `skipped`.
pub(super) fn store_words(buffer: &str, words: Words, bits: &[String], skipped: usize) -> String {
    if words == Words::Vectors {
        let store = |(n, four): (usize, &[String])| {
            format!("{buffer}[(address >> 4u) + {n}u] = vec4({}); ", four.join(", "))
        };
        return bits.chunks(4).enumerate().map(store).collect();
    }
    let store =
        |word: usize| words.write(&format!("{buffer}[(address >> 2u) + {word}u]"), &bits[word]);
    (skipped..bits.len()).map(store).collect()
}

/// `word`, shifted between bit 0 and the place that byte `offset` has in its word.
pub(super) fn shifted(word: String, operator: &str, offset: u32) -> String {
    match offset % 4 {
        0 => word,
        bytes => format!("({word} {operator} {}u)", bytes * 8),
    }
}

fn unpack_scalar(scalar: ScalarType, low: &str, high: &str) -> String {
    match scalar {
        ScalarType::Bool => format!("(({low} & 0xffu) != 0u)"),
        ScalarType::U8 => format!("({low} & 0xffu)"),
        ScalarType::U16 => format!("({low} & 0xffffu)"),
        ScalarType::I8 => format!("(bitcast<i32>({low} << 24u) >> 24u)"),
        ScalarType::I16 => format!("(bitcast<i32>({low} << 16u) >> 16u)"),
        ScalarType::U32 => low.to_owned(),
        ScalarType::I32 => format!("bitcast<i32>({low})"),
        ScalarType::F16 => format!("unpack2x16float({low}).x"),
        ScalarType::Bf16 => format!("bitcast<f32>({low} << 16u)"),
        ScalarType::F32 => format!("bitcast<f32>({low})"),
        ScalarType::U64 => format!("wycl_u64({low}, {high})"),
        ScalarType::I64 => format!("wycl_i64({low}, bitcast<i32>({high}))"),
        ScalarType::F64 => format!("wycl_f64({low}, {high})"),
    }
}

/// Up to one word of an element: an expression whose bits outside `mask` are zero.
struct Piece {
    offset: u32,
    mask: u32,
    bits: String,
    is_bool: bool,
}

/// Statements that store `piece` at `shift` in the atomic `word`. Flipping only its own bits leaves the neighbours'
/// to their writers.
fn flip_bits(word: &str, Piece { mask, bits, .. }: &Piece) -> String {
    format!("atomicXor({word}, (((atomicLoad({word}) >> shift) ^ {bits}) & {mask}u) << shift); ")
}

/// The same, where another invocation may store to those bits too. A flip that has met another is then done over. To
/// compare and exchange from the start would make each neighbour try again.
fn set_bits(word: &str, Piece { mask, bits, is_bool, .. }: &Piece) -> String {
    let start = format!("let own = {mask}u << shift; let bits = {bits} << shift; ");
    if *is_bool {
        return start
            + &format!(
                "if bits == 0u {{ atomicAnd({word}, ~own); }} else {{ atomicOr({word}, bits); }} "
            );
    }
    start
        + &format!(
            "let old = atomicLoad({word}); \
         if ((atomicXor({word}, (old ^ bits) & own) ^ old) & own) != 0u {{ loop {{ \
         let now = atomicLoad({word}); \
         if atomicCompareExchangeWeak({word}, now, (now & ~own) | bits).exchanged {{ break; }} }} }} "
        )
}

fn split_into_bits(element: &ElementType, value: &str, offset: u32, pieces: &mut Vec<Piece>) {
    match &element.kind {
        Kind::Array(item, len) => {
            for index in 0..*len {
                let item_offset = offset + index * item.size;
                split_into_bits(item, &format!("{value}[{index}]"), item_offset, pieces);
            }
        }
        Kind::Struct(_, fields) => {
            for field in fields.iter() {
                let member = format!("{value}.{}", field.name);
                split_into_bits(&field.element, &member, offset + field.offset, pieces);
            }
        }
        Kind::NativeF64 => {
            split_into_bits(
                &ScalarType::F64.into(),
                &format!("wycl_f64_from_native({value})"),
                offset,
                pieces,
            );
        }
        Kind::Scalar(_) if element.size == 8 => {
            for (offset, half) in [(offset, "lo"), (offset + 4, "hi")] {
                let bits = format!("bitcast<u32>({value}.{half})");
                pieces.push(Piece { offset, mask: u32::MAX, bits, is_bool: false });
            }
        }
        Kind::Scalar(scalar) => {
            let mask = u32::MAX >> (32 - 8 * element.size);
            let bits = match scalar {
                ScalarType::Bool => format!("u32({value})"),
                ScalarType::F16 => format!("wycl_private_f16_bits({value})"),
                ScalarType::Bf16 => format!("wycl_private_bf16_bits({value})"),
                _ => format!("(bitcast<u32>({value}) & {mask}u)"),
            };
            pieces.push(Piece { offset, mask, bits, is_bool: *scalar == ScalarType::Bool });
        }
    }
}
