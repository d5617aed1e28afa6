//! What is kept for each `gpu!` in a program, so that a closure is lowered only once for each use.

use std::sync::{Mutex, OnceLock, PoisonError};

use wycl_runtime::Result;

use crate::entries::Entry;
use crate::lower::{Program, ROLES, lower};
use crate::tree::Function;

/// One `gpu!` in the source.
pub struct Site {
    pub(crate) tree: &'static Function,
    pub(crate) text: &'static str,
    /// The name, the variable and the entry of each capture.
    pub(crate) captures: &'static [(&'static str, usize, usize)],
    instances: Mutex<Vec<&'static Instance>>,
}

/// A site with its types. In a generic function it has several, but no more than the program has copies of that.
pub(crate) struct Instance {
    pub(crate) site: &'static Site,
    pub(crate) entries: Vec<Entry>,
    programs: [OnceLock<Result<Program>>; ROLES.len()],
}

impl Site {
    #[allow(missing_docs)]
    pub const fn new(
        tree: &'static Function,
        text: &'static str,
        captures: &'static [(&'static str, usize, usize)],
    ) -> Self {
        Self { tree, text, captures, instances: Mutex::new(Vec::new()) }
    }

    pub(crate) fn instance(&'static self, entries: &[Entry]) -> &'static Instance {
        let mut instances = self.instances.lock().unwrap_or_else(PoisonError::into_inner);
        let has_them = |known: &&Instance| {
            known.entries.iter().zip(entries).all(|(a, b)| a.address() == b.address())
        };
        instances.iter().copied().find(has_them).unwrap_or_else(|| {
            let new =
                Instance { site: self, entries: entries.to_vec(), programs: Default::default() };
            instances.push_mut(Box::leak(Box::new(new)))
        })
    }
}

impl Instance {
    /// Its WGSL as a `map`, or as the step of an operator with that name.
    pub(crate) fn program(&self, role: &str) -> Result<&Program> {
        let n = ROLES
            .iter()
            .position(|known| known.name == role)
            .expect("the engine has no other steps");
        self.programs[n].get_or_init(|| lower(self, &ROLES[n])).as_ref().map_err(Clone::clone)
    }
}
