//! The faults that kernels find in their input. A kernel reports one by calling
//! `wycl_private_report_NAME(position)`, and is then given that function and its buffer.

use super::{MISSED_BARRIER, Scope, Shader, Words};
use crate::Error;
use crate::compiler::Compiler;
use crate::error::OffsetFault;

/// The slot of the buffer, which [`Job::dispatch`](crate::gpu::Job::dispatch) binds.
pub(crate) const FAULTS_SLOT: &str = "faults";
const START: &str = "wycl_private_report_";

const LOOP_CUT: &str = "this software adapter ends all loops of an invocation after 65,535 iterations, and these take more; spread the work over more items, or use another adapter";

type Kind = (&'static str, fn(u32) -> Error);

/// Each has a word, which keeps its lowest position. A call that finds several kinds gives the first, which may have
/// caused the others.
pub(crate) const FAULTS: [Kind; 14] = [
    ("loop_cut", |_| Error::Shader { message: LOOP_CUT.into(), location: None }),
    ("missed_barrier", |_| Error::Shader { message: MISSED_BARRIER.into(), location: None }),
    ("long_length", |_| Error::LengthPastCapacity),
    ("other_length", |_| Error::LengthsDiffer),
    ("bad_weight", |position| Error::InvalidWeight { position: position.into() }),
    ("no_weight", |row| Error::ZeroWeights { row: row.into() }),
    ("bad_index", |position| Error::InvalidIndex { position: position.into() }),
    ("panic", super::panics::panic_of),
    ("bad_count", |position| Error::InvalidCount { position: position.into() }),
    ("bad_offset", |code| {
        let faults = [OffsetFault::Decreases, OffsetFault::PastEnd, OffsetFault::Negative];
        faults[(code as usize % 4).min(2)].at((code / 4).into())
    }),
    ("not_sorted", |position| Error::NotSorted { position: position.into() }),
    ("too_many", |position| Error::TooManyResults { position: position.into() }),
    ("bad_key", |position| Error::InvalidKey { position: position.into() }),
    ("infinite_range", |_| Error::InvalidArgument {
        name: "the range of the data",
        cause: "is infinite, so give the bins a range".into(),
    }),
];

/// The error that the `word` of a `kind` of fault stands for.
pub(crate) fn fault(kind: u32, word: u32) -> Option<Error> {
    FAULTS.get(kind as usize).filter(|_| word != 0).map(|(_, error)| error(!word))
}

/// A bit for each kind of fault that `text` reports.
pub fn faults_in(text: &str) -> u32 {
    let kind_at = |rest: &str| FAULTS.iter().position(|(name, _)| rest.starts_with(name));
    text.split(START).skip(1).filter_map(kind_at).fold(0, |kinds, kind| kinds | 1 << kind)
}

fn named(kinds: u32) -> impl Iterator<Item = (usize, &'static str)> {
    FAULTS.iter().map(|(name, _)| *name).enumerate().filter(move |(kind, _)| kinds >> kind & 1 == 1)
}

/// The statements that report a `doubt` of `runtime/doubts.wgsl`, if it is of one of these `kinds`.
pub fn raising(kinds: u32, doubt: &str) -> String {
    let raise =
        |(kind, name)| format!("if {doubt}.x == {kind}u + 1u {{ {START}{name}({doubt}.y); }} ");
    named(kinds).map(raise).collect()
}

impl Shader {
    /// Makes what `scope` reports of these `kinds` a doubt of `runtime/doubts.wgsl`.
    pub fn defer_faults(&mut self, scope: &mut Scope<'_>, kinds: u32) {
        if !self.text.contains("fn wycl_private_defer(") {
            self.text += wycl_shaders::runtime::DOUBTS;
        }
        for (kind, name) in named(kinds) {
            let own = self.fresh_prefix() + "defer";
            self.text +=
                &format!("fn {own}(position: u32) {{ wycl_private_defer({kind}u, position); }}\n");
            scope.import([START, name].concat(), own);
        }
    }

    /// As [`raising`] where `condition` holds, but the report waits until the invocation ends. That takes no branch, which
    /// would keep the loads of several elements apart.
    pub fn raising_at_the_end(&mut self, kinds: u32, doubt: &str, condition: &str) -> String {
        let mut statements = String::new();
        for (kind, name) in named(kinds) {
            let found = self.fresh_prefix() + "found";
            self.text += &format!("var<private> {found}: u32;\n");
            self.epilogue += &format!("if {found} != 0u {{ {START}{name}(~{found}); }} ");
            statements += &format!(
                "{found} = max({found}, select(0u, ~{doubt}.y, ({doubt}.x == {kind}u + 1u) & {condition})); "
            );
        }
        statements
    }

    /// Declares the functions by which its text reports faults, and returns a bit for each kind of those.
    ///
    /// `wycl_private_report_NAME_if_unbalanced(amount)` is for a fault that a dispatch has if its amounts do not add
    /// up to zero.
    pub(crate) fn declare_faults(&mut self, compiler: Compiler) -> u32 {
        if !self.text.contains(START) {
            return 0;
        }
        let words = self.bind(FAULTS_SLOT.into(), Words::Atomic.item(), true);
        let mut kinds = 0;
        for (kind, (name, _)) in FAULTS.iter().enumerate() {
            let (name, word) =
                ([START, name].concat(), format!("&{words}[wycl_params.grid.tray + {kind}u]"));
            if self.text.contains(&name) {
                kinds |= 1 << kind;
                // After a branch on what it has loaded, FXC may try to unroll the loops around, and fail.
                let is_lowest = match compiler {
                    Compiler::Fxc => "true".into(),
                    _ => format!("~position > atomicLoad({word})"),
                };
                self.text += &format!(
                    "fn {name}(position: u32) {{ if {is_lowest} {{ atomicMax({word}, ~position); }} }}\n\
                     fn {name}_if_unbalanced(amount: u32) {{ atomicAdd({word}, amount); }}\n"
                );
            }
        }
        kinds
    }
}
