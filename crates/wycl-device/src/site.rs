//! What is kept for each `gpu!` in a program, so that a closure is lowered only once for each use.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wycl_runtime::Result;
use wycl_runtime::internal::{Handle, Holding};

use crate::entries::Entry;
use crate::lower::{KernelProgram, Program, ROLES, Setting, lower, lower_kernel};
use crate::tree::Function;

/// A kernel that is run with more local sizes than this in turn is lowered each time.
const MAX_VARIANTS: usize = 32;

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
    /// The newest comes last.
    variants: Mutex<Vec<Arc<Variant>>>,
}

/// An instance as a kernel, for one local size and one kind of memory in each accessor.
pub(crate) struct Variant {
    instance: &'static Instance,
    setting: Setting,
    /// The first leaves some checks to the host, and the second none.
    programs: [OnceLock<Result<KernelProgram>>; 2],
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
            let new = Instance {
                site: self,
                entries: entries.to_vec(),
                programs: Default::default(),
                variants: Mutex::default(),
            };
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

    pub(crate) fn variant(
        &'static self,
        dimensions: usize,
        local_range: Option<[u32; 3]>,
        handles: &[Handle],
    ) -> Arc<Variant> {
        // The length of a buffer is a parameter, and that of local memory is in the code.
        let is_alike = |(a, b): (&Handle, &Handle)| {
            (a.number, a.holding, a.shape.len()) == (b.number, b.holding, b.shape.len())
                && (!matches!(a.holding, Holding::Local(_)) || a.shape == b.shape)
        };
        let fits = |Setting { dimensions: own, local_range: local, handles: known }: &Setting| {
            (*own, *local) == (dimensions, local_range) && known.iter().zip(handles).all(is_alike)
        };
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = variants.iter().rfind(|known| fits(&known.setting)) {
            return Arc::clone(known);
        }
        if variants.len() == MAX_VARIANTS {
            variants.remove(0);
        }
        let setting = Setting { dimensions, local_range, handles: handles.into() };
        Arc::clone(variants.push_mut(Arc::new(Variant {
            instance: self,
            setting,
            programs: Default::default(),
        })))
    }
}

impl Variant {
    /// Its WGSL for a `range`, and for accessors of the lengths that these `handles` have.
    pub(crate) fn program(&self, range: [u64; 3], handles: &[Handle]) -> Result<&KernelProgram> {
        let lowered = |trusts_range: bool| {
            let lower = || lower_kernel(self.instance, &self.setting, trusts_range);
            self.programs[usize::from(!trusts_range)]
                .get_or_init(lower)
                .as_ref()
                .map_err(Clone::clone)
        };
        let trusting = lowered(true)?;
        if trusting.is_safe_for(range, handles) { Ok(trusting) } else { lowered(false) }
    }
}
