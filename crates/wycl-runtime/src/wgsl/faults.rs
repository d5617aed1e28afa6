//! The faults that kernels find in their input. A kernel reports one by calling
//! `wycl_private_report_NAME(position)`, and is then given that function and its buffer.

use super::{MISSED_BARRIER, Shader, Words};
use crate::Error;
use crate::error::OffsetFault;

/// The slot of the buffer, which [`Job::dispatch`](crate::gpu::Job::dispatch) binds.
pub(crate) const FAULTS_SLOT: &str = "faults";
const START: &str = "wycl_private_report_";

const LOOP_CUT: &str = "this software adapter ends all loops of an invocation after 65,535 iterations, and these take more; spread the work over more items, or use another adapter";

type Kind = (&'static str, fn(u32) -> Error);

/// Each has a word, which keeps its lowest position. A call that finds several kinds gives the first, which may have
/// caused the others.
pub(crate) const FAULTS: [Kind; 7] = [
    ("loop_cut", |_| Error::Shader { message: LOOP_CUT.into(), location: None }),
    ("missed_barrier", |_| Error::Shader { message: MISSED_BARRIER.into(), location: None }),
    ("long_length", |_| Error::LengthPastCapacity),
    ("other_length", |_| Error::LengthsDiffer),
    ("bad_offset", |code| {
        let faults = [OffsetFault::Decreases, OffsetFault::PastEnd, OffsetFault::Negative];
        faults[(code as usize % 4).min(2)].at((code / 4).into())
    }),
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

impl Shader {
    /// Declares the functions by which its text reports faults, and returns a bit for each kind of those.
    ///
    /// `wycl_private_report_NAME_if_unbalanced(amount)` is for a fault that a dispatch has if its amounts do not add
    /// up to zero.
    pub(crate) fn declare_faults(&mut self) -> u32 {
        if !self.text.contains(START) {
            return 0;
        }
        let words = self.bind(FAULTS_SLOT.into(), Words::Atomic.item(), true);
        let mut kinds = 0;
        for (kind, (name, _)) in FAULTS.iter().enumerate() {
            let (name, word) = ([START, name].concat(), format!("&{words}[{kind}]"));
            if self.text.contains(&name) {
                kinds |= 1 << kind;
                self.text += &format!(
                    "fn {name}(position: u32) {{ if ~position > atomicLoad({word}) {{ atomicMax({word}, ~position); }} }}\n\
                     fn {name}_if_unbalanced(amount: u32) {{ atomicAdd({word}, amount); }}\n"
                );
            }
        }
        kinds
    }
}
