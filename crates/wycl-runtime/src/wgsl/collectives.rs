//! Finds the calls that a whole workgroup must make together, and whether it does.
//!
//! A condition on an invocation's id is often the same throughout a workgroup, as `id.x < n` is for a
//! multiple `n` of its size. So only what is sure to differ is refused here. The rest is checked as it runs.

use super::lexer::{Token, tokens};
use super::source_map::error_at;
use crate::Result;

pub(crate) const MISSED_BARRIER: &str = "only some invocations of a workgroup reach a barrier or a group algorithm; move it out of the `if` or loop, and do not `return` before it";

const BARRIERS: [&str; 4] =
    ["workgroupBarrier", "storageBarrier", "textureBarrier", "workgroupUniformLoad"];
const OWN_IDS: [&str; 6] = [
    "id",
    "local_id",
    "local_linear_id",
    "sub_group_id",
    "sub_group_local_id",
    "sub_group_local_range",
];

pub(crate) struct Collectives<'a> {
    names: Vec<&'a str>,
    /// Users' functions that are among them.
    functions: Vec<Function<'a>>,
    /// Users' global variables, the functions that give each invocation its own result, and those that use either.
    stateful: Vec<&'a str>,
}

struct Function<'a> {
    name: &'a str,
    parameters: Vec<&'a str>,
    body: Vec<Token<'a>>,
}

impl<'a> Function<'a> {
    /// From its name on.
    fn of(tokens: &[Token<'a>]) -> Self {
        let (header, body) =
            tokens.split_at(tokens.iter().position(|token| token.text == "{").unwrap_or(0));
        let parameters =
            header.windows(2).filter(|pair| pair[1].text == ":").map(|pair| pair[0].text);
        Self { name: tokens[0].text, parameters: parameters.collect(), body: body.into() }
    }
}

impl<'a> Collectives<'a> {
    /// The barriers, the group `algorithms`, and those of users' `functions` that call any of them.
    /// The functions that are `varying` may give each invocation another result, whatever their arguments.
    pub(crate) fn among(
        functions: &[&'a str],
        algorithms: impl Iterator<Item = &'a str>,
        varying: &'a [String],
    ) -> Self {
        let names = BARRIERS.into_iter().chain(algorithms).collect();
        let stateful = varying.iter().map(String::as_str).collect();
        let mut found = Self { names, functions: Vec::new(), stateful };
        let lexed: Vec<_> = functions.iter().map(|text| tokens(text)).collect();
        let all: Vec<_> =
            lexed.iter().flat_map(|tokens| tokens.chunk_by(|_, next| !next.declares)).collect();
        let mut rest = all.clone();
        while let Some(n) = rest.iter().position(|body| body.iter().any(|token| found.has(token))) {
            let body = rest.swap_remove(n);
            found.names.push(body[0].text);
            found.functions.push(Function::of(body));
        }
        let is_variable =
            |pair: &&[Token<'_>]| pair[1].declares && matches!(pair[0].text, ">" | "var");
        found.stateful.extend(
            lexed
                .iter()
                .flat_map(|tokens| tokens.windows(2))
                .filter(is_variable)
                .map(|pair| pair[1].text),
        );
        rest = all;
        while let Some(n) =
            rest.iter().position(|body| body.iter().any(|token| found.has_own_value(token)))
        {
            found.stateful.push(rest.swap_remove(n)[0].text);
        }
        found
    }

    pub(super) fn has(&self, token: &Token<'_>) -> bool {
        let name = token.text.strip_suffix("_init").unwrap_or(token.text);
        token.is_called
            && (self.names.contains(&token.text) || self.names[BARRIERS.len()..].contains(&name))
    }

    /// The offsets of the statements in `text` that make such a call, and that another can be put before.
    pub(crate) fn statements_in(&self, text: &str) -> Vec<usize> {
        let tokens = tokens(text);
        let waits = |words: &&[Token<'_>]| {
            words[0].text != "else" && words.iter().any(|word| self.has(word))
        };
        statements(&tokens).filter(waits).map(|words| words[0].offset).collect()
    }

    /// Whether it may differ among invocations whatever it is given.
    fn has_own_value(&self, token: &Token<'_>) -> bool {
        let is_special = ["_fetch_", "_exchange", "atomic", "subgroup"]
            .iter()
            .any(|sign| token.text.contains(sign));
        let is_state =
            || token.text == "wycl_private_sub_group" || self.stateful.contains(&token.text);
        (token.is_called && is_special) || (token.is_name && is_state())
    }

    /// Whether some invocations might miss one of these calls. It is an error if they are sure to.
    pub(crate) fn may_diverge(&self, body: &str, local_range: [u32; 3]) -> Result<bool> {
        let tokens = tokens(body);
        // The functions that are given something that may vary, each with the place of that argument.
        let mut given = Vec::new();
        let doubts = self.doubtful_calls(&tokens, &OWN_IDS, &mut given);
        if let Some((call, _)) =
            doubts.iter().find(|(_, condition)| surely_differs(condition, local_range))
        {
            return Err(error_at("kernel", body, call.offset, MISSED_BARRIER.into()));
        }
        // What calls a function from any other text may give it anything.
        for function in &self.functions {
            let mut texts = self.functions.iter().map(|other| &other.body).chain([&tokens]);
            if !texts.any(|text| text.iter().any(|token| token.text == function.name)) {
                given.extend((0..function.parameters.len()).map(|n| (function.name, n)));
            }
        }
        let mut has_doubts = !doubts.is_empty();
        loop {
            let known = given.len();
            for Function { name, parameters, body } in &self.functions {
                let varying =
                    parameters.iter().enumerate().filter(|(n, _)| given.contains(&(*name, *n)));
                let varying = Vec::from_iter(varying.map(|(_, parameter)| *parameter));
                has_doubts |= !self.doubtful_calls(body, &varying, &mut given).is_empty();
            }
            if has_doubts || given.len() == known {
                return Ok(has_doubts);
            }
        }
    }

    /// The calls whose control may depend on the `given` names. If that is only through one plain `if`
    /// on those very names, a call comes with its condition. Their arguments that may depend on those join `passed`.
    fn doubtful_calls<'t>(
        &self,
        tokens: &'t [Token<'t>],
        given: &[&str],
        passed: &mut Vec<(&'t str, usize)>,
    ) -> Vec<(Token<'t>, &'t [Token<'t>])> {
        // A loop's later statements can make its earlier ones vary, so this goes round until nothing is new.
        let mut varying = Vec::new();
        loop {
            let known = varying.len();
            let mut walk = Walk {
                collectives: self,
                given,
                varying,
                locals: vec![],
                open: vec![Block::default()],
                calls: vec![],
                passed,
            };
            let mut closed = Block::default();
            for statement in statements(tokens) {
                walk.step(statement, &mut closed);
            }
            if walk.varying.len() == known {
                return walk.calls;
            }
            varying = walk.varying;
        }
    }
}

/// One pass over a function's statements.
struct Walk<'w, 't> {
    collectives: &'w Collectives<'w>,
    given: &'w [&'w str],
    /// The offsets of the variables that vary, and of the loops that some invocations leave early.
    varying: Vec<usize>,
    /// The variables in scope.
    locals: Vec<Token<'t>>,
    open: Vec<Block<'t>>,
    calls: Vec<(Token<'t>, &'t [Token<'t>])>,
    passed: &'w mut Vec<(&'t str, usize)>,
}

#[derive(Clone, Copy, Default)]
struct Block<'t> {
    header: &'t [Token<'t>],
    /// Whether only some invocations may enter it, and whether some may have left it by now.
    varies: bool,
    is_left: bool,
    outer_locals: usize,
}

impl<'t> Walk<'_, 't> {
    fn local(&self, name: &str) -> Option<usize> {
        self.locals.iter().rfind(|local| local.text == name).map(|local| local.offset)
    }

    fn varies(&self, words: &[Token<'_>]) -> bool {
        words.iter().filter(|word| word.is_name).any(|word| match self.local(word.text) {
            Some(offset) => self.varying.contains(&offset),
            None => self.given.contains(&word.text) || self.collectives.has_own_value(word),
        })
    }

    fn mark(&mut self, offset: Option<usize>) {
        self.varying.extend(offset.filter(|offset| !self.varying.contains(offset)));
    }

    /// `closed` is the block that ended last, for an `else`.
    fn step(&mut self, statement: &'t [Token<'t>], closed: &mut Block<'t>) {
        let Some((last, words)) = statement.split_last() else { return };
        let (first, outer_locals) = (words.first().map_or("", |word| word.text), self.locals.len());
        let is_loop = matches!(first, "for" | "while" | "loop");
        let (variable, is_new) = target(words);
        // A declaration's own value is computed before its name is in scope.
        let clause = words.split(|word| word.text == ";").next().unwrap_or_default();
        let value = clause
            .iter()
            .position(|word| word.text == "=")
            .filter(|_| is_new)
            .map_or(clause, |at| &clause[at..]);
        let value_varies = self.varies(value);
        self.locals.extend(variable.filter(|_| is_new));
        let enters_some = match first {
            "else" => closed.varies,
            _ => is_loop && (self.varies(words) || self.varying.contains(&words[0].offset)),
        };
        let is_divergent =
            enters_some || self.open.iter().any(|block| block.varies || block.is_left);
        if value_varies || is_divergent || (is_loop && self.varies(words)) {
            self.mark(variable.and_then(|variable| self.local(variable.text)));
        }

        // A call may change what it gets a pointer to.
        for lent in
            words.windows(3).filter(|own| matches!(own[0].text, "(" | ",") && own[1].text == "&")
        {
            if is_divergent || self.varies(words) {
                self.mark(self.local(lent[2].text));
            }
        }

        for (n, call) in words.iter().enumerate().filter(|(_, word)| self.collectives.has(word)) {
            let is_skipped = words[..n]
                .windows(2)
                .any(|pair| matches!([pair[0].text, pair[1].text], ["&", "&"] | ["|", "|"]));
            if is_divergent || (is_skipped && self.varies(&words[..n])) {
                self.calls.push((*call, self.only_condition()));
            }
            for (place, argument) in arguments(&words[n..]).into_iter().enumerate() {
                // The function may store anything through a pointer.
                let varies = self.varies(argument) || argument.iter().any(|word| word.text == "&");
                if varies && !self.passed.contains(&(call.text, place)) {
                    self.passed.push((call.text, place));
                }
            }
        }
        if matches!(first, "return" | "break" | "continue")
            && (is_divergent || (first == "break" && self.varies(words)))
        {
            self.jump(first);
        }
        match last.text {
            "{" => self.open.push(Block {
                header: words,
                varies: enters_some || self.varies(words),
                is_left: false,
                outer_locals,
            }),
            "}" if self.open.len() > 1 => {
                *closed = self.open.pop().unwrap_or_default();
                self.locals.truncate(closed.outer_locals);
            }
            _ => {}
        }
    }

    /// Notes that some invocations leave the function, or the innermost loop or `switch`.
    fn jump(&mut self, kind: &str) {
        let starts_with = |block: &Block<'_>, words: &[&str]| {
            block.header.first().is_some_and(|word| words.contains(&word.text))
        };
        let targets: &[_] = match kind {
            "return" => &[],
            "break" => &["for", "while", "loop", "switch"],
            _ => &["for", "while", "loop"],
        };
        let left = self.open.iter().rposition(|block| starts_with(block, targets)).unwrap_or(0);
        self.open[left].is_left = true;
        // Those that `continue` meet the others again in the next round.
        for n in (left..self.open.len()).filter(|_| kind != "continue") {
            self.mark(self.open[n].header.first().map(|word| word.offset));
        }
    }

    /// Within any other condition, or after a jump, even one that is sure to differ may never be reached.
    fn only_condition(&self) -> &'t [Token<'t>] {
        match self.open[..] {
            [
                Block { is_left: false, .. },
                Block { header: [keyword, condition @ ..], is_left: false, .. },
            ] if keyword.text == "if"
                && condition.iter().all(|word| self.local(word.text).is_none()) =>
            {
                condition
            }
            _ => &[],
        }
    }
}

/// Cuts after each brace, and each semicolon outside a loop's header.
fn statements<'t>(tokens: &'t [Token<'t>]) -> impl Iterator<Item = &'t [Token<'t>]> {
    let mut brackets = 0;
    tokens.split_inclusive(move |token| {
        brackets += i32::from(token.text == "(") - i32::from(token.text == ")");
        brackets == 0 && matches!(token.text, "{" | "}" | ";")
    })
}

/// The arguments of the call that `words` start with. A comma in a template, as in `array<u32, 2>(…)`, parts none.
fn arguments<'t>(words: &'t [Token<'t>]) -> Vec<&'t [Token<'t>]> {
    let (mut all, mut start, mut brackets, mut templates) = (Vec::new(), 2, 0, 0);
    for n in 1..words.len() {
        match words[n].text {
            "<" if templates > 0 || words[n - 1].text == "array" => templates += 1,
            ">" if templates > 0 => templates -= 1,
            "," | ")" if (brackets, templates) == (1, 0) => {
                all.push(&words[std::mem::replace(&mut start, n + 1)..n]);
                if words[n].text == ")" {
                    break;
                }
            }
            "(" => brackets += 1,
            ")" => brackets -= 1,
            _ => {}
        }
    }
    all
}

/// The variable that a statement, or a loop's header, declares or changes, and whether it declares it.
fn target<'t>(words: &[Token<'t>]) -> (Option<Token<'t>>, bool) {
    let words = if words.first().is_some_and(|word| word.text == "for") {
        words.get(2..).unwrap_or_default()
    } else {
        words
    };
    let changes = |pair: &[Token<'_>]| {
        matches!([pair[0].text, pair[1].text], [_, "="] | ["+", "+"] | ["-", "-"])
    };
    match words {
        [keyword, name, ..] if matches!(keyword.text, "let" | "var" | "const") => {
            (Some(*name), true)
        }
        [name, ..] if words.windows(2).any(changes) => (Some(*name), false),
        _ => (None, false),
    }
}

/// Whether a comparison of an id with a number has both outcomes in the first workgroup.
fn surely_differs(condition: &[Token<'_>], [x, y, z]: [u32; 3]) -> bool {
    let text: String = condition.iter().map(|token| token.text).collect();
    let Some((name, rest)) = text.find(['<', '>', '=', '!']).map(|at| text.split_at(at)) else {
        return false;
    };
    let len = match name {
        "local_linear_id" => x * y * z,
        "id.x" | "local_id.x" => x,
        "id.y" | "local_id.y" => y,
        "id.z" | "local_id.z" => z,
        _ => return false,
    };
    let digits = rest.trim_start_matches(['<', '>', '=', '!']);
    let Ok(number) = digits.trim_end_matches('u').parse::<u32>() else { return false };
    match &rest[..rest.len() - digits.len()] {
        "<" | ">=" => 0 < number && number < len,
        "<=" | ">" => number < len - 1,
        "==" | "!=" => number < len && len > 1,
        _ => false,
    }
}

#[cfg(test)]
#[test]
fn the_usual_kernels_need_no_check() {
    for body in [
        "for (var i = id.x; i < n; i += 64u) { own += x[i]; }
         for (var i = 32u; i > 0u; i /= 2u) { if local_id.x < i { t[local_id.x] += t[local_id.x + i]; } workgroupBarrier(); }",
        "if group_id.x >= rows { return; } let own = x[id.x]; workgroupBarrier(); if id.x > n { return; } y[id.x] = own;",
        "for (var k = 0u; k < n; k++) { for (var j = 0u; j < 9u; j++) { if j > id.x { break; } } workgroupBarrier(); }",
        "for (var k = 0u; k < n; k++) { workgroupBarrier(); if k == id.x { continue; } y[id.x] += 1u; }",
    ] {
        let collectives = Collectives::among(&[], std::iter::empty(), &[]);
        assert_eq!(collectives.may_diverge(body, [64, 1, 1]), Ok(false), "{body}");
    }
}

#[cfg(test)]
#[test]
fn a_function_needs_a_check_only_for_what_it_is_given() {
    let functions = "fn wait(own: array<u32, 2>, times: u32) { for (var k = 0u; k < times; k++) { workgroupBarrier(); } }
        fn twice(times: u32, own: u32) { wait(array<u32, 2>(own, own), 2u * times); }
        fn set(place: ptr<function, u32>, value: u32) { *place = value; }";
    for (body, may_diverge) in [
        ("twice(n, id.x); out[id.x] = 1u;", false),
        ("twice(min(n, group_id.x), id.x);", false),
        ("twice(min(n, id.x), 0u);", true),
        ("twice(n, 0u); wait(array<u32, 2>(), id.x);", true),
        ("var times = n; set(&times, id.x); twice(times, 0u);", true),
    ] {
        let collectives = Collectives::among(&[functions], std::iter::empty(), &[]);
        assert_eq!(collectives.may_diverge(body, [64, 1, 1]), Ok(may_diverge), "{body}");
    }
}
