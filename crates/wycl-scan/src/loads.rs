//! Chooses the loads for runs of elements along a line.

use wycl_engine::internal::{MAX_INPUTS, RawSource, Runs, Space};
use wycl_runtime::internal::{Alignment, Storage};

pub(crate) const VECTOR_BYTES: u32 = 16;

/// Whether a kernel can bind all of `storage` as an array of vectors.
pub(crate) fn holds_vectors(storage: &Storage) -> bool {
    storage.texture_type().is_none() && storage.capacity().is_multiple_of(VECTOR_BYTES.into())
}

/// Whether `source` has one input, which can be bound so.
pub(crate) fn reads_vectors(source: &RawSource) -> bool {
    matches!(&source.views[..], [view] if holds_vectors(&view.storage))
}

/// Whether an operand's elements of `size` bytes lie side by side along each line, from a multiple of `bytes`.
fn lies_from(space: &Space, operand: usize, size: u32, bytes: u32) -> bool {
    let steps = space.kept.iter().filter(|axis| axis.len > 1);
    let starts =
        steps.fold(space.origin[operand], |starts, axis| starts | axis.strides[operand] as u64);
    matches!(&space.reduced[..], [line] if line.strides[operand] == size.into())
        && starts.is_multiple_of(bytes.into())
}

/// Whether they also fill whole vectors, but for the last of each line.
pub(crate) fn lies_in_vectors(space: &Space, operand: usize, size: u32) -> bool {
    size.is_power_of_two() && lies_from(space, operand, size, VECTOR_BYTES)
}

/// The widest loads for runs of `len` elements, which start a whole number of runs along the one reduced axis.
pub(crate) fn runs_of(
    space: &Space,
    input_bytes: [u32; MAX_INPUTS],
    len: u32,
    reads_vectors: bool,
) -> Runs {
    let alignment = |n: usize| {
        let (size, bytes) = (input_bytes[n], len * input_bytes[n]);
        if reads_vectors && bytes == VECTOR_BYTES && lies_in_vectors(space, n, size) {
            Alignment::Vector
        } else if bytes.is_multiple_of(4) && lies_from(space, n, size, 4) {
            Alignment::Word
        } else {
            Alignment::Scattered
        }
    };
    Runs {
        len,
        inputs: std::array::from_fn(|n| (space.reduced[0].strides[n] != 0).then(|| alignment(n))),
    }
}
