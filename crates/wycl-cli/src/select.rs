//! `wycl select` and `wycl nonzero`, which take a file a block at a time.

use std::ops::Range;

use anyhow::{Result, ensure};
use wycl::Order;
use wycl::prelude::*;
use wycl_dyn::with_type;
use wycl_npy::ValuesReader;
use wycl_runtime::internal::{Cut, decode, encode, resolve_axes};

use crate::arguments::{Files, Select};
use crate::input::{Input, in_row_major_order, with_array};
use crate::mask::Mask;
use crate::output::Spool;
use crate::start;

const BLOCK_LEN: u64 = 1 << 21;

pub(crate) fn run(arguments: &Select, input: &mut Input<'_>) -> Result<ValuesReader> {
    with_array(&arguments.mask, None, |mask| {
        let (scalar, mut shape) = (input.scalar, input.shape.clone());
        let axis = arguments
            .axis()
            .map(|axis| resolve_axes(&[axis], shape.len()))
            .transpose()?
            .map(|axes| axes[0]);
        if let Some(axis) = axis {
            let (len, found) = (shape[axis], &mask.shape);
            ensure!(
                *found == [len],
                "along --axis the mask needs the shape [{len}], and it has {found:?}"
            );
        }
        let mut mask =
            Mask::new(mask, axis.map_or(&shape, |axis| &shape[axis..=axis]), Order::RowMajor)?;
        // Along an axis, the mask is used again and again.
        let held = axis
            .map(|axis| mask.next(shape[axis] as usize).map(|bools| bools.into_owned()))
            .transpose()?;
        let lens = match axis {
            Some(axis) => {
                [shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()]
            }
            None => [1, input.count(), 1],
        };

        let (results, count) = in_blocks(&arguments.files, input, lens, |queue, block, bytes| {
            let (along, lens) = (&block[1], block.iter().map(|range| range.end - range.start));
            let bools = match &held {
                Some(bools) => bools[along.start as usize..along.end as usize].into(),
                None => mask.next((along.end - along.start) as usize)?,
            };
            let bools = queue.upload(&decode::<bool>(&bools))?;
            with_type!(scalar, T => {
                let table = queue.upload(&decode::<T>(bytes))?.view(lens.collect::<Vec<_>>())?;
                Ok(encode(table.select(&bools).axis(1).wait()?.as_slice()).into_owned())
            })
        })?;
        match axis.zip(held) {
            Some((axis, bools)) => {
                shape[axis] = bools.iter().filter(|&&keeps| keeps != 0).count() as u64
            }
            None => shape = vec![count / u64::from(scalar.size())],
        }
        results.into_values(&scalar.into(), shape)
    })
}

pub(crate) fn nonzero(files: &Files, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (scalar, lens) = (input.scalar, [1, input.count(), 1]);
    let (results, bytes) = in_blocks(files, input, lens, |queue, block, bytes| {
        let indices = with_type!(scalar, T => queue.upload(&decode::<T>(bytes))?.nonzero().wait()?);
        Ok(indices
            .as_slice()
            .iter()
            .flat_map(|index| (block[1].start + index).to_le_bytes())
            .collect())
    })?;
    results.into_values(&i64::element_type(), vec![bytes / 8])
}

/// Gives `select` each block of `input`, as an array of these `lens`. Returns its results, and their bytes.
fn in_blocks(
    files: &Files,
    input: &mut Input<'_>,
    lens: [u64; 3],
    mut select: impl FnMut(&Queue, &[Range<u64>], &[u8]) -> Result<Vec<u8>>,
) -> Result<(Spool, u64)> {
    let (queue, mut progress) = start(files, input)?;
    let (mut feed, mut results, mut done, mut result_bytes) =
        (in_row_major_order(input)?, Spool::new(), 0, 0);
    let cut = Cut::in_order(lens.into(), BLOCK_LEN);
    for block in cut.boxes().take_while(|_| !lens.contains(&0)) {
        let count: u64 = block.iter().map(|range| range.end - range.start).product();
        let selected = select(&queue, &block, &feed.next(count as usize)?)?;
        results.append(&selected)?;
        (done, result_bytes) = (done + count, result_bytes + selected.len() as u64);
        progress(done);
    }
    Ok((results, result_bytes))
}
