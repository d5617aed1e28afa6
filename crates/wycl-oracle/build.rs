//! Writes the closures. Each round has every operation on every type once, and every statement once, on operands
//! that are drawn at random.

#[path = "src/operations.rs"]
mod operations;
#[path = "src/statements.rs"]
mod statements;

use std::fmt::Write;

use operations::{CASTS, EXACT, IN_F64, INEXACT, Operation};

const OUTPUTS: usize = 2;
const STATEMENTS_IN_A_CLOSURE: usize = 8;

/// An operation on one type: the type of its result, its text, and that type.
type Typed = (String, String, &'static str);

struct Writer {
    rng: fastrand::Rng,
    last_leaf: usize,
    /// Each exact operation, by the type of its result.
    exact: Vec<Typed>,
}

fn each_type<'a>(all: impl IntoIterator<Item = &'a Operation>) -> Vec<Typed> {
    let for_types = |&(types, result, texts): &'a Operation| {
        let each = move |own: &'static str| {
            texts
                .iter()
                .map(move |text| (result.replace("Own", own), text.replace("Own", own), own))
        };
        types.split(' ').flat_map(each)
    };
    all.into_iter().flat_map(for_types).collect()
}

impl Writer {
    /// It differs from the one before, since a driver may take `x - x` for zero though `x` is infinite.
    fn leaf(&mut self, ty: &str) -> String {
        self.last_leaf = (self.last_leaf + self.rng.usize(1..3)) % 3;
        format!("v.{ty}s[{}]", self.last_leaf)
    }

    fn operand(&mut self, ty: &str, depth: u32) -> String {
        let choices =
            Vec::from_iter(self.exact.iter().filter(|(result, ..)| result == ty).cloned());
        match self.rng.u8(..12) {
            0 if ty != "bool" => format!("{ty}::{}", ["MIN", "MAX"][self.rng.usize(..2)]),
            1 if ty.starts_with(['u', 'i']) => format!("{}{ty}", self.rng.u8(..128)),
            2..=4 if depth > 0 && !choices.is_empty() => {
                let (_, text, own) = &choices[self.rng.usize(..choices.len())];
                self.fill(text, own, depth - 1)
            }
            _ => self.leaf(ty),
        }
    }

    /// Gives each `$` in `text` an operand.
    fn fill(&mut self, text: &str, own: &str, depth: u32) -> String {
        let mut pieces = text.split('$');
        let mut filled = format!("({}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) =
                piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len()));
            filled += &match name {
                "leaf" => self.leaf(own),
                "index" => format!("({} as usize % 4)", self.leaf("u8")),
                "moderate" | "positive" | "unit" => self.leaf(name),
                ty => self.operand(ty, depth),
            };
            filled += rest;
        }
        filled + ")"
    }

    fn trial(&mut self, outputs: &[(Typed, [f64; 2])], needs_f64: bool) -> String {
        let (mut words, mut described) = (String::new(), String::new());
        for ((result, text, own), [absolute, relative]) in outputs.iter().cycle().take(OUTPUTS) {
            let text = self.fill(text, own, 2);
            let (word, bounds) = match result.starts_with(['f']) || result == "bf16" {
                true => (
                    format!("f64::from{text}.to_bits()"),
                    format!("Some([{absolute:e}, {relative:e}])"),
                ),
                false => (format!("{text} as u64"), "None".into()),
            };
            let _ = write!(words, "{word}, ");
            let _ = write!(described, "Output {{ text: {text:?}, bounds: {bounds} }}, ");
        }
        item(&format!(
            "closure: gpu!(|v: Values| [{words}]), outputs: [{described}], needs_f64: {needs_f64}"
        ))
    }

    fn trial_of_statements(&mut self, all: &[&str]) -> String {
        let own = statements::TYPES[self.rng.usize(..statements::TYPES.len())];
        let body = format!("{{ {} {} {} }}", statements::START, all.join(" "), statements::END);
        let text = self.fill(&body.replace("Own", own), own, 0);
        let output = format!("Output {{ text: {text:?}, bounds: None }}");
        item(&format!(
            "closure: gpu!(|v: Values| {text}), outputs: [{output}, {output}], needs_f64: false"
        ))
    }
}

/// Each trial is a function of its own, since rustc's time grows faster than a body does.
fn item(fields: &str) -> String {
    format!("{{ fn trial() -> Trial {{ Trial {{ {fields} }} }} trial }},\n")
}

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    std::env::var(name)
        .map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

fn main() -> std::io::Result<()> {
    let (rounds, seed) = (setting("WYCL_ORACLE_ROUNDS", 1), setting("WYCL_ORACLE_SEED", 0));
    let mut exact = each_type(EXACT);
    for (from, to) in CASTS
        .split(' ')
        .flat_map(|from| CASTS.split(' ').map(move |to| (from, to)))
        .filter(|(a, b)| a != b)
    {
        exact.push((to.into(), format!("${from} as {to}"), from));
    }
    let bounded = |all: &[(Operation, [f64; 2])]| {
        Vec::from_iter(all.iter().flat_map(|(operation, bounds)| {
            each_type([operation]).into_iter().map(|own| (own, *bounds))
        }))
    };
    let portable =
        [exact.iter().map(|own| (own.clone(), [0.0; 2])).collect(), bounded(INEXACT)].concat();
    let (mut writer, mut text) =
        (Writer { rng: fastrand::Rng::with_seed(seed), last_leaf: 0, exact }, String::from("&[\n"));
    for _ in 0..rounds {
        for (mut all, needs_f64) in [(portable.clone(), false), (bounded(IN_F64), true)] {
            writer.rng.shuffle(&mut all);
            text.extend(all.chunks(OUTPUTS).map(|outputs| writer.trial(outputs, needs_f64)));
        }
        let mut all = statements::STATEMENTS.to_vec();
        writer.rng.shuffle(&mut all);
        text.extend(
            all.chunks(STATEMENTS_IN_A_CLOSURE).map(|some| writer.trial_of_statements(some)),
        );
    }
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets it");
    std::fs::write(std::path::Path::new(&folder).join("trials.rs"), text + "]")
}
