//! What a dispatch gives its kernel. Parameters and buffers go by the names that the kernel has
//! for them, in any order.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::effect::{Touch, Use};
use super::{Binding, Bound};
use crate::Result;
use crate::element::ElementType;
use crate::raw::RawView;
use crate::wgsl::{Interface, mismatch};

/// Values for the members of a kernel's `wycl_Params`, and of the structs within it. Those that
/// the kernel lacks are left out.
#[derive(Clone, Debug)]
#[must_use]
pub struct Params {
    names: Vec<(&'static str, Range<usize>)>,
    values: Vec<u32>,
    pub(super) grid: [u32; 2],
    pub(super) elements: u64,
}

/// The bytes of `tray` in the `wycl_Grid` that starts all parameters.
pub(super) const TRAY_PARAMETER: Range<usize> = 8..12;

/// What a workgroup is taken to visit, unless its kernel says more.
const ELEMENTS_OF_A_GROUP: u64 = 1024;

impl Params {
    /// The `wycl_Grid` of `groups` workgroups, at most `max_groups` squared.
    pub fn new(groups: u64, max_groups: u32) -> Self {
        let height = groups.div_ceil(max_groups.into()).max(1);
        let width = groups.div_ceil(height);
        let (names, values) = (Vec::with_capacity(32), Vec::with_capacity(128));
        let elements = groups.saturating_mul(ELEMENTS_OF_A_GROUP);
        Self { names, values, grid: [width as u32, height as u32], elements }
            .word("groups", groups)
            .word("width", width)
            .word("tray", 0u32)
            .word("zero", 0u32)
    }

    /// Says that the dispatch visits so many `elements`, by which submissions are sized. It replaces an earlier number.
    #[inline]
    pub fn visiting(mut self, elements: u64) -> Self {
        let groups = u64::from(self.grid[0]) * u64::from(self.grid[1]);
        self.elements = elements.max(groups.saturating_mul(ELEMENTS_OF_A_GROUP));
        self
    }

    /// Sets a `u32` to the low word of `value`.
    #[inline]
    pub fn word(self, name: &'static str, value: impl Into<u64>) -> Self {
        self.words(name, &[value.into() as u32])
    }

    /// Sets a `vec2<u32>` to the low and the high word of `value`.
    #[inline]
    pub fn wide(self, name: &'static str, value: u64) -> Self {
        self.words(name, &[value as u32, (value >> 32) as u32])
    }

    /// Sets a vector or an array.
    #[inline]
    pub fn words(mut self, name: &'static str, words: &[u32]) -> Self {
        self.names.push((name, self.values.len()..self.values.len() + words.len()));
        self.values.extend(words);
        self
    }

    /// The bytes of the kernel's `wycl_params`.
    pub(super) fn laid_out(&self, interface: &Interface) -> Result<Vec<u8>> {
        let len = interface.params.last().map_or(0, |(_, place)| place.end);
        let mut bytes = Vec::with_capacity((4 * len).next_multiple_of(16));
        for ((name, place), [address, last]) in interface.params.iter().zip(&interface.known_names)
        {
            let fits = |(given, words): &(&str, Range<usize>)| {
                (given.len(), words.len()) == (name.len(), place.len())
            };
            // A name is a literal, so one at the address that matched last time needs no comparing.
            let words = match self.names.get(last.load(Ordering::Relaxed)) {
                Some(own)
                    if own.0.as_ptr().addr() == address.load(Ordering::Relaxed) && fits(own) =>
                {
                    &own.1
                }
                _ => {
                    let given = self.names.iter().position(|own| fits(own) && own.0 == *name);
                    let n = given.ok_or_else(|| mismatch("is given no parameter", name))?;
                    address.store(self.names[n].0.as_ptr().addr(), Ordering::Relaxed);
                    last.store(n, Ordering::Relaxed);
                    &self.names[n].1
                }
            };
            if bytes.len() < 4 * place.start {
                bytes.resize(4 * place.start, 0);
            }
            match &self.values[words.clone()] {
                [word] => bytes.extend_from_slice(&word.to_ne_bytes()),
                words => bytes.extend_from_slice(bytemuck::cast_slice(words)),
            }
        }
        bytes.resize(bytes.len().next_multiple_of(16), 0);
        Ok(bytes)
    }
}

/// The buffers of a dispatch, and its users' constants.
#[derive(Clone, Default)]
pub struct Arguments {
    buffers: Vec<(Cow<'static, str>, Binding)>,
    /// In the order of their declaration, each padded to a word.
    pub(crate) constants: Vec<u8>,
    /// Those that a plan can set, each with its offset in `constants`.
    pub(super) settable: Vec<(Arc<Constant>, usize)>,
    pub(super) touches: Vec<Touch>,
}

pub(crate) const MAX_CONSTANT_BYTES: u64 = 16 << 10;

/// A value that WGSL knows by name.
pub(crate) struct Constant {
    pub(crate) name: String,
    /// What WGSL calls it, if that is not its name.
    pub(crate) spelling: Option<&'static str>,
    pub(crate) element: ElementType,
    /// The type of a capture that is no element. Not all values of `element` are values of that.
    pub(crate) captured: Option<crate::element::ValueType>,
    /// Padded to a word.
    pub(crate) bytes: Vec<u8>,
    /// Whether a user named it, and so may set it in a plan.
    pub(crate) is_users: bool,
    /// Whether it is a seed, which a plan must not make equal to another.
    pub(crate) is_seed: bool,
}

impl Constant {
    pub(crate) fn in_wgsl(&self) -> &str {
        self.spelling.unwrap_or(&self.name)
    }
}

impl Arguments {
    /// As [`Job::reads`](super::Job::reads), for the job that gets these arguments.
    pub fn reads(&mut self, view: &RawView, bound: Bound<'_>) {
        self.touches.push(Touch::of(Use::Reads, view, bound));
    }

    /// As [`Job::changes`](super::Job::changes).
    pub(crate) fn changes(&mut self, view: &RawView) {
        self.touches.push(Touch::of(Use::Changes, view, None));
    }

    /// Gives the next constant, which is made of `u32`s.
    pub fn push_words(&mut self, words: &[u32]) {
        self.push_bytes(bytemuck::cast_slice(words));
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        // This is mostly room for all of them.
        self.constants.reserve(if self.constants.is_empty() { 128 } else { 0 });
        self.constants.extend_from_slice(bytes);
    }

    pub(crate) fn push_constant(&mut self, constant: &Arc<Constant>) {
        if constant.is_users {
            self.settable.push((Arc::clone(constant), self.constants.len()));
        }
        self.push_bytes(&constant.bytes);
    }

    /// Gives `binding` to the buffer that the kernel declares as `name`, or to that slot of
    /// [`Shader::bind`](crate::wgsl::Shader::bind). A texture has a constant too, so it must be
    /// given in the order of its declaration.
    pub fn bind(&mut self, name: impl Into<Cow<'static, str>>, binding: Binding) {
        if let Some(placement) = binding.placement() {
            self.push_words(&placement);
        }
        self.buffers.push((name.into(), binding));
    }

    /// Takes the buffers, in the order of the kernel's bindings. Those of one name, as accessors of
    /// several maps can be, go in the order in which they were declared and given.
    pub(super) fn take_bindings(&mut self, interface: &Interface) -> Result<Vec<Binding>> {
        let mut take = |name: &str| {
            let given = self.buffers.iter().position(|(bound, _)| bound == name);
            given
                .map(|n| self.buffers.remove(n).1)
                .ok_or_else(|| mismatch("is given no buffer", name))
        };
        interface.buffers.iter().map(|slot| take(&slot.name)).collect()
    }
}
