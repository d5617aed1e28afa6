//! How the memory that a verb writes to lies to its source.

use wycl_runtime::internal::{ElementType, RawView, ScalarType};
use wycl_runtime::{Error, Result};

use crate::source::RawSource;
use crate::space::MAX_INPUTS;

/// How a source lies to an output.
pub enum Sharing {
    /// In other buffers.
    None,
    /// These views are the output itself, and nothing else lies in its buffer.
    InPlace([bool; MAX_INPUTS]),
    /// In the output's buffer, which no dispatch can both read and write.
    Buffer,
}

impl RawSource {
    /// This source and an `output` of the same elements, as plain bits if it only reads a buffer. A copy of
    /// those changes no NaN, and shares its kernel with all types of that size.
    pub fn as_bits(&self, output: &RawView) -> (Self, RawView) {
        let (mut source, mut output) = (self.clone(), output.clone());
        if !self.is_fused() && self.views[0].storage.texture_type().is_none() {
            let size = output.element.size;
            let unit = [ScalarType::U8, ScalarType::U16, ScalarType::U32]
                [size.trailing_zeros().min(2) as usize];
            output.element = if size == unit.size() {
                unit.into()
            } else {
                ElementType::array(unit.into(), size / unit.size())
            };
            source.views[0].element = output.element.clone();
        }
        (source, output)
    }

    /// Refuses an `output` of the source's rank that overlaps one of the views other than exactly.
    pub fn sharing(&self, output: &RawView) -> Result<Sharing> {
        if !self.reads(&output.storage) {
            return Ok(Sharing::None);
        }
        let (mut in_place, mut shares) = ([false; MAX_INPUTS], self.gathers_from(&output.storage));
        for (view, is_output) in self.views.iter().zip(&mut in_place) {
            if view.storage.aliases(&output.storage) {
                *is_output = starts_alike(view, output)?;
                shares |= !*is_output;
            }
        }
        Ok(if shares { Sharing::Buffer } else { Sharing::InPlace(in_place) })
    }
}

/// Whether two views of one buffer have each element in the same place. If not, they must not overlap.
fn starts_alike(view: &RawView, output: &RawView) -> Result<bool> {
    let [(read, read_size), (written, written_size)] =
        [view, output].map(|view| (&view.layout, view.element.size));
    let steps = || {
        written
            .shape
            .iter()
            .zip(&written.strides)
            .zip(&read.strides)
            .filter(|((len, _), _)| **len > 1)
    };
    let step_alike = read.shape.len() == written.shape.len() && steps().all(|((_, a), b)| a == b);
    if step_alike && (read.offset, read_size) == (written.offset, written_size) {
        return Ok(true);
    }
    // Fields of the same structs take turns in memory, and never meet.
    let finest = steps().map(|((_, stride), _)| stride.unsigned_abs()).min().unwrap_or(0);
    let is_before = |a: u64, a_size: u32, b: u64, b_size: u32| {
        a + u64::from(a_size) <= b && b + u64::from(b_size) <= a + finest
    };
    let take_turns = is_before(read.offset, read_size, written.offset, written_size)
        || is_before(written.offset, written_size, read.offset, read_size);
    let (a, b) = (read.span(read_size), written.span(written_size));
    if a.end <= b.start || b.end <= a.start || (step_alike && take_turns) {
        return Ok(false);
    }
    Err(Error::OverlappingInput)
}

/// Refuses two outputs that share memory.
pub(crate) fn check_apart(first: &RawView, second: &RawView) -> Result<()> {
    let is_apart =
        !first.storage.aliases(&second.storage) || starts_alike(first, second) == Ok(false);
    if is_apart || second.layout.count() == 0 {
        return Ok(());
    }
    Err(Error::OverlappingOutput {
        shape: second.layout.shape.to_vec(),
        strides: second.layout.strides.to_vec(),
    })
}
