//! Reads the offsets of segments.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wycl_engine::internal::check_offsets;

use crate::converted::as_integers;
use crate::input::with_other;
use crate::note;

pub(crate) fn read_offsets(path: &Path, data_shape: &[u64]) -> Result<Vec<i128>> {
    ensure!(
        data_shape.len() == 1,
        "--segments needs data of one dimension, not of shape {data_shape:?}"
    );
    with_other(path, |input| {
        ensure!(
            input.shape.len() == 1,
            "offsets have one dimension, and {} has the shape {:?}",
            path.display(),
            input.shape
        );
        let values = as_integers(input, "--segments", |offsets| Ok(offsets.read_all()?))?;
        let offsets = values.integers().with_context(|| {
            format!("offsets are integers, and those in {} are not", path.display())
        })?;
        let (offsets, len) = (Vec::from_iter(offsets), i128::from(data_shape[0]));
        check_offsets(offsets.iter().copied(), data_shape[0])?;
        let outside = len - (offsets[offsets.len() - 1] - offsets[0]);
        if outside > 0 {
            note(format_args!(
                "{outside} of the {len} values lie in no segment; offsets from 0 to {len} take in all"
            ));
        }
        Ok(offsets)
    })
}
