//! Segments of a file of any size: short ones go in batches, and a long one streams by itself.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wycl_reduce::internal::{Feed, Grouping, Offsets, Request, StreamRequest, check_offsets};
use wycl_runtime::internal::{RawBuffer, block_on};

use crate::input::with_array;
use crate::note;

/// The most elements, and the most segments, in a batch.
const BATCH_LEN: u64 = 1 << 21;

pub(crate) fn read_offsets(path: &Path, data_shape: &[u64]) -> Result<Vec<u64>> {
    ensure!(
        data_shape.len() == 1,
        "--segments needs data of one dimension, not of shape {data_shape:?}"
    );
    with_array(path, None, |input| {
        ensure!(
            input.shape.len() == 1,
            "offsets have one dimension, and {} has the shape {:?}",
            path.display(),
            input.shape
        );
        let values = input.read_all()?;
        let offsets = || {
            values.integers().with_context(|| {
                format!("offsets are integers, and those in {} are not", path.display())
            })
        };
        check_offsets(offsets()?, data_shape[0])?;
        let (offsets, len): (Vec<_>, _) =
            (offsets()?.map(|offset| offset as u64).collect(), data_shape[0]);
        let outside = len - (offsets[offsets.len() - 1] - offsets[0]);
        if outside > 0 {
            note(format_args!(
                "{outside} of the {len} values lie in no segment; offsets from 0 to {len} take in all"
            ));
        }
        Ok(offsets)
    })
}

pub(crate) fn reduce(
    request: &StreamRequest,
    input: &mut dyn Feed,
    offsets: &[u64],
    progress: &mut impl FnMut(u64),
) -> Result<Vec<u8>> {
    for skipped in (0..offsets[0]).step_by(BATCH_LEN as usize) {
        input.next(BATCH_LEN.min(offsets[0] - skipped) as usize)?;
    }
    let (mut rest, mut results) = (offsets, Vec::new());
    while let [start, end, ..] = *rest {
        let fitting = rest.partition_point(|&offset| offset - start <= BATCH_LEN) - 1;
        let count = fitting.min(BATCH_LEN as usize);
        if count == 0 {
            let request = StreamRequest { shape: Some(vec![end - start]), ..request.clone() };
            results.extend(block_on(request.run(input, &mut |done| progress(start + done)))?.1);
        } else {
            let batch: Vec<_> = rest[..=count].iter().map(|offset| offset - start).collect();
            let buffer =
                RawBuffer::temporary(&request.queue, request.operator.value.clone(), batch[count])?;
            buffer.write(&input.next(batch[count] as usize)?)?;
            let mut segmented = Request::new(buffer.flat(), request.operator.clone());
            segmented.grouping = Grouping::Segments(Offsets::upload(&request.queue, &batch)?);
            results.extend(segmented.to_host(|_, bytes| Ok(bytes.to_vec()))?.wait()?);
            progress(rest[count]);
        }
        rest = &rest[count.max(1)..];
    }
    Ok(results)
}
