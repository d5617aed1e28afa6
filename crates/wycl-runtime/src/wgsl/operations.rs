//! Finds the operations in a shader's functions, and their operands' types. A browser has no naga to ask.
//!
//! It checks nothing: what it finds in an invalid shader means nothing, and the compiler reports that shader.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::lexer::{Token, tokens};
use super::types::{Parts, Scalar, Type};

/// Compilers refuse brackets that nest more deeply.
const MAX_NESTING: u32 = 256;

const COMPARISON: u8 = 6;
/// Each symbol comes before those that start it. Other assignments only end an expression.
const PRECEDENCES: [(&str, u8); 22] = [
    (">>=", 0),
    ("-=", 0),
    ("/=", 0),
    ("%=", 0),
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<<", 8),
    (">>", 8),
    ("==", COMPARISON),
    ("!=", COMPARISON),
    ("<=", COMPARISON + 1),
    (">=", COMPARISON + 1),
    ("<", COMPARISON + 1),
    (">", COMPARISON + 1),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

/// How much is known of a value before the shader runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Known {
    Nothing,
    Constant,
    NotZero,
}

/// An expression, and the offsets of its text.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) ty: Type,
    pub(super) known: Known,
    pub(super) start: usize,
    pub(super) end: usize,
}

/// An operator or a call of one of WGSL's own functions, where a user's function may be called too.
pub(super) struct Operation<'a> {
    /// The symbol or the function's name.
    pub(super) name: &'a str,
    /// Where the symbol ends, or the arguments' bracket starts.
    pub(super) name_end: usize,
    pub(super) operands: &'a [Value],
    pub(super) result: Value,
}

/// Gives `visit` the operations of `source`, each after those within its operands.
pub(super) fn find(source: &str, visit: &mut dyn FnMut(&Operation<'_>)) {
    let mut reader = Reader {
        source,
        tokens: tokens(source),
        at: 0,
        names: HashMap::default(),
        hidden: Vec::new(),
        parts: Parts::default(),
        nesting: 0,
        must_be_constant: true,
        visit,
    };
    reader.declare_globals();
    for n in 1..reader.tokens.len() {
        if reader.tokens[n].declares && reader.text(n - 1) == "fn" && n >= reader.at {
            reader.at = n;
            reader.function();
        }
    }
}

struct Reader<'a, 'v> {
    source: &'a str,
    tokens: Vec<Token<'a>>,
    /// The next token.
    at: usize,
    /// A function has the type of its result, and a type is a constant.
    names: HashMap<&'a str, (Type, Known), FixedState>,
    /// The local names in scope, and what each stood for before.
    hidden: Vec<(&'a str, Option<(Type, Known)>)>,
    parts: Parts<'a>,
    nesting: u32,
    must_be_constant: bool,
    visit: &'v mut dyn FnMut(&Operation<'_>),
}

impl<'a> Reader<'a, '_> {
    fn text(&self, n: usize) -> &'a str {
        self.tokens.get(n).map_or("", |token| token.text)
    }

    fn peek(&self) -> &'a str {
        self.text(self.at)
    }

    fn offset(&self) -> usize {
        self.tokens.get(self.at).map_or(self.source.len(), |token| token.offset)
    }

    fn next(&mut self) -> &'a str {
        self.at += 1;
        self.text(self.at - 1)
    }

    fn take(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.at += usize::from(is_next);
        is_next
    }

    /// The value of the text from `start` up to the next token.
    fn value(&self, ty: Type, known: Known, start: usize) -> Value {
        let last = self.tokens.get(self.at.wrapping_sub(1));
        let end = last.map_or(start, |last| start.max(last.offset + last.text.len()));
        Value { ty: if known == Known::Nothing { ty.concrete() } else { ty }, known, start, end }
    }

    /// Declarations stand in any order, so each is read after those that it names.
    fn declare_globals(&mut self) {
        let declaring = (1..self.tokens.len()).filter(|&n| self.tokens[n].declares);
        let mut unread: HashMap<_, _, FixedState> = declaring.map(|n| (self.text(n), n)).collect();
        for first in 0..self.tokens.len() {
            // Each declaration that waits, and the token that it has been searched up to.
            let mut waiting = Vec::new();
            waiting.extend(unread.remove(self.text(first)).map(|n| (n, n)));
            while let Some((name, searched)) = waiting.pop() {
                let keyword = self.text(name - 1);
                let end = match keyword {
                    "fn" => "{",
                    "struct" => "}",
                    _ => ";",
                };
                let next = self.tokens.get(searched + 1);
                if let Some(token) = next.filter(|token| token.text != end && !token.declares) {
                    waiting.push((name, searched + 1));
                    let named = if token.is_name { unread.remove(token.text) } else { None };
                    waiting.extend(named.map(|n| (n, n)));
                } else {
                    self.at = name;
                    self.declare(keyword);
                }
            }
        }
        self.at = 0;
    }

    /// Reads a declaration from its name on, but not a function's body.
    fn declare(&mut self, keyword: &str) {
        let name = self.next();
        let (ty, known) = match keyword {
            "struct" => {
                let members = self.members("}");
                (self.parts.structure(&members), Known::Constant)
            }
            "fn" => {
                let result = self.members("{").pop().filter(|(name, _)| name.is_empty());
                (result.map_or(Type::Unknown, |(_, ty)| ty), Known::Nothing)
            }
            _ => {
                let stated = self.take(":").then(|| self.operand().ty);
                let first = self.take("=").then(|| self.expression(0, false));
                let ty = stated.or(first.map(|value| value.ty)).unwrap_or(Type::Unknown);
                match keyword {
                    "const" => (ty, first.map_or(Known::Constant, |value| value.known)),
                    "alias" | "override" => (ty, Known::Constant),
                    _ => (ty, Known::Nothing),
                }
            }
        };
        self.bind(name, ty, known);
    }

    fn bind(&mut self, name: &'a str, ty: Type, known: Known) {
        self.hidden.push((name, self.names.insert(name, (ty, known))));
    }

    /// The members or parameters before `end`. A function's result is one with no name.
    fn members(&mut self, end: &str) -> Vec<(&'a str, Type)> {
        let mut members = Vec::new();
        while self.peek() != end && self.tokens.get(self.at).is_some_and(|token| !token.declares) {
            let name = self.next();
            if self.take(":") {
                members.push((name, self.operand().ty));
            } else if name == "-" && self.take(">") {
                members.push(("", self.operand().ty));
            }
        }
        members
    }

    /// Reads a function from its name on. Statements need no grammar, but for the scopes of their names.
    fn function(&mut self) {
        self.at += 1;
        // Parameters and the counter of a `for` belong to the block that follows them.
        let (mut blocks, mut early_start) = (Vec::new(), Some(self.hidden.len()));
        for (name, ty) in self.members("{") {
            self.bind(name, ty, Known::Nothing);
        }
        loop {
            let first = self.at;
            match self.next() {
                "{" => {
                    blocks.push(early_start.take().unwrap_or(self.hidden.len()));
                    self.must_be_constant = false;
                }
                "}" | "" => {
                    let start = blocks.pop().unwrap_or(self.hidden.len());
                    for (name, earlier) in self.hidden.drain(start..).rev() {
                        match earlier {
                            Some(earlier) => self.names.insert(name, earlier),
                            None => self.names.remove(name),
                        };
                    }
                    if blocks.is_empty() {
                        return;
                    }
                }
                ";" => self.must_be_constant = false,
                "case" | "const_assert" => self.must_be_constant = true,
                "for" => (early_start, self.at) = (Some(self.hidden.len()), self.at + 1),
                "if" | "while" | "switch" | "return" => {}
                keyword @ ("let" | "var" | "const") => {
                    self.must_be_constant = keyword == "const";
                    if self.take("<") {
                        self.list(">");
                    }
                    self.declare(keyword);
                }
                _ => {
                    self.at = first;
                    self.expression(0, false);
                    self.at = self.at.max(first + 1);
                }
            }
        }
    }

    /// Reads operators of at least the precedence `lowest`.
    fn expression(&mut self, lowest: u8, in_template: bool) -> Value {
        let mut left = self.operand();
        while let rest = &self.source[self.offset()..]
            && let Some(&(name, precedence)) =
                PRECEDENCES.iter().find(|(symbol, _)| rest.starts_with(symbol))
            && precedence >= lowest
            && !(in_template && name.starts_with('>'))
        {
            let name_end = self.offset() + name.len();
            self.at += name.len();
            let right = self.expression(precedence + 1, in_template);
            let mut ty = left.ty.join(right.ty);
            if (COMPARISON..=COMPARISON + 1).contains(&precedence) {
                ty = ty.with_scalar(|_| Scalar::Bool);
            }
            let known = left.known.min(right.known).min(Known::Constant);
            let result = self.value(ty, known, left.start);
            self.report(&Operation { name, name_end, operands: &[left, right], result });
            left = result;
        }
        left
    }

    fn report(&mut self, operation: &Operation<'_>) {
        if !self.must_be_constant {
            (self.visit)(operation);
        }
    }

    /// The expressions up to and with `end`.
    fn list(&mut self, end: &str) -> Vec<Value> {
        let (mut values, outside) = (Vec::new(), self.must_be_constant);
        self.must_be_constant |= end == ">";
        while self.peek() != end && (values.is_empty() || self.take(",")) {
            if self.peek() != end {
                values.push(self.expression(0, end == ">"));
            }
        }
        self.take(end);
        self.must_be_constant = outside;
        values
    }

    /// Reads a value or a type, with its signs, indices and members.
    fn operand(&mut self) -> Value {
        let (start, mut negated) = (self.offset(), None);
        while matches!(self.peek(), "-" | "!" | "~" | "*" | "&") {
            if self.next() == "-" {
                negated = Some(self.offset());
            }
        }
        if self.nesting == MAX_NESTING {
            return self.value(Type::Unknown, Known::Nothing, start);
        }
        self.nesting += 1;
        let (mut ty, mut known) = self.primary();
        loop {
            if self.take("[") {
                let index = self.list("]").pop().map_or(Known::Nothing, |index| index.known);
                (ty, known) = (self.parts.item(ty), known.min(index).min(Known::Constant));
            } else if self.take(".") {
                let name = self.next();
                ty = self.parts.member(ty, name);
            } else {
                break;
            }
        }
        self.nesting -= 1;
        let result = self.value(ty, known, start);
        if let Some(name_end) = negated {
            let operands = &[Value { start: name_end, ..result }];
            self.report(&Operation { name: "-", name_end, operands, result });
        }
        result
    }

    fn primary(&mut self) -> (Type, Known) {
        let (start, name) = (self.offset(), self.peek());
        if name.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            let (len, scalar, known) = number(&self.source[start..]);
            while self.offset() < start + len {
                self.at += 1;
            }
            return (Type::Numbers(scalar, 1), known);
        }
        if self.take("(") {
            let inner = self.list(")").pop();
            return inner.map_or((Type::Unknown, Known::Nothing), |value| (value.ty, value.known));
        }
        // What is left and no word ends the expression.
        if name.is_empty() || name.starts_with(|c: char| c.is_ascii_punctuation() && c != '_') {
            return (Type::Unknown, Known::Nothing);
        }
        self.at += 1;
        let declared = self.names.get(name).copied();
        // A `<` after any other name compares.
        let has_template = declared.is_none() && !matches!(name, "true" | "false");
        let template = if has_template && self.take("<") { self.list(">") } else { Vec::new() };
        let name_end = self.offset();
        let operands = if self.take("(") { self.list(")") } else { Vec::new() };
        let least =
            |known| operands.iter().fold(known, |known: Known, value| known.min(value.known));
        let types = |values: &[Value]| values.iter().map(|value| value.ty).collect::<Vec<_>>();
        let (ty, known) = match declared {
            // A user's function may have the name of a built-in one.
            Some((ty, known)) if !name.starts_with("wycl_") => return (ty, least(known)),
            Some(helper) => helper,
            None => {
                (self.parts.built_in(name, &types(&template), &types(&operands)), Known::Constant)
            }
        };
        let result = self.value(ty, least(known), start);
        self.report(&Operation { name, name_end, operands: &operands, result });
        (result.ty, result.known)
    }
}

/// The length and the type of the number that `text` starts with.
fn number(text: &str) -> (usize, Scalar, Known) {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let is_exponent = |byte: u8| byte.to_ascii_lowercase() == if is_hex { b'p' } else { b'e' };
    let bytes = text.as_bytes();
    let is_part = |&n: &usize| {
        bytes[n].is_ascii_alphanumeric()
            || bytes[n] == b'.'
            || (matches!(bytes[n], b'+' | b'-') && is_exponent(bytes[n - 1]))
    };
    let number = &bytes[..(1..bytes.len()).find(|n| !is_part(n)).unwrap_or(bytes.len())];
    let has_exponent = number.iter().any(|&byte| is_exponent(byte));
    let scalar = match number {
        [.., b'i' | b'u'] => Scalar::Integer,
        [.., b'h'] | [.., b'l', b'f'] => Scalar::OtherFloat,
        [.., b'f'] if has_exponent || !is_hex => Scalar::F32,
        _ if has_exponent || number.contains(&b'.') => Scalar::AbstractFloat,
        _ => Scalar::AbstractInteger,
    };
    // A number that is small enough rounds to zero.
    let mut leading = number.iter().take(32).take_while(|&&byte| !is_exponent(byte));
    let is_not_zero = leading.any(|byte| matches!(byte, b'1'..=b'9')) && !number.contains(&b'-');
    (number.len(), scalar, if is_not_zero { Known::NotZero } else { Known::Constant })
}
