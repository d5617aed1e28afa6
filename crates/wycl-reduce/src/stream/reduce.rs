//! Reduces each block of a stream on the device, and merges what belongs to the same outputs.

use std::collections::BTreeMap;

use wycl_engine::internal::{Call, Graph, Grouping, Mapping, Operands, Spec};
use wycl_runtime::internal::Layout;
use wycl_runtime::{Error, Order, Result};

use super::blocks::{AlongAxes, Block, of_segments};
use super::{Cascade, Flow, StreamOperands};
use crate::partial::fold_rows;
use crate::request::Reducing;

/// Returns the result's shape and row-major bytes, and the number of elements read. The data starts at `first_index` of
/// a larger whole.
pub async fn reduce_stream(
    operands: StreamOperands<'_>,
    operator: &Spec,
    first_index: u64,
) -> Result<(Vec<u64>, Vec<u8>, u64)> {
    let (queue, order, offsets) =
        (&operands.data.queue.clone(), operands.data.order, operands.offsets()?);
    let (shape, along) = (result_shape(&operands, operator)?, AlongAxes::new(&operands, operator)?);
    let blocks: Box<dyn Iterator<Item = _> + Send> = match &offsets {
        Some(offsets) => {
            Box::new(of_segments(offsets, operands.block_len(operator.output.size.max(8))))
        }
        None => Box::new(along.blocks()),
    };
    let mut flow = Flow::new(operands, blocks)?;
    if let Some(offsets) = &offsets {
        // A stream with no shape must reach the last offset.
        flow.operands.data.shape.get_or_insert(vec![offsets[offsets.len() - 1]]);
        flow.stops_early = true;
    }
    let has_shape = flow.operands.data.shape.is_some();

    let unfinished = operator.unfinished();
    let submit = |block: &Block, mut operands: Operands| {
        if !has_shape {
            operator.check_indices(block.first_index + operands.source.shape()[0])?;
        }
        operands.grouping = Grouping::Axes(along.reduced.clone());
        block.offsets.iter().try_for_each(|offsets| operands.group_from_host(offsets))?;
        let verb = Reducing {
            operator: if block.is_complete { operator } else { &unfinished }.clone(),
            first_index: first_index + block.first_index,
            index_strides: Some(along.index_strides.clone()),
        };
        Call::new(operands, verb).download_bytes()
    };
    let (outputs, size, mut result) =
        (shape.iter().product::<u64>(), u64::from(operator.output.size), Vec::new());
    let mut place = |first_output: u64, bytes: &[u8]| {
        write_at(&mut result, first_output.saturating_mul(size), bytes)
    };
    let mut cascades = BTreeMap::new();
    while let Some((block, row)) = flow.next(submit).await? {
        if block.is_complete {
            place(block.first_output, &row)?;
        } else {
            let width = row.len() as u64 / u64::from(operator.accumulator.size);
            let new = || Cascade::sized(queue, operator, width, outputs);
            let cascade = cascades.entry(block.first_output).or_insert_with(new);
            cascade.push(queue, operator, row).await?;
        }
    }

    if outputs > 0 && flow.read == 0 && offsets.is_none() {
        operator.check_count(Some(0))?;
        let identity = fold_rows(queue, operator.merging(), &[], 1)?.await?;
        // The last comes first, so that the memory is taken at once or not at all.
        (0..outputs).rev().try_for_each(|output| place(output, &identity))?;
        cascades.clear();
    }
    for (first_output, cascade) in cascades {
        place(first_output, &cascade.finish(queue, operator).await?)?;
    }
    if order == Order::ColumnMajor {
        let layout = Layout::dense(&shape, Order::ColumnMajor, size as i64);
        let columns = std::mem::take(&mut result);
        result.try_reserve_exact(columns.len()).map_err(|_| Error::OutOfMemory)?;
        result.extend(
            (0..outputs).flat_map(|n| &columns[layout.address(n) as usize..][..size as usize]),
        );
    }
    Ok((shape, result, flow.read))
}

/// That of the same reduction on the device, if that is valid.
fn result_shape(operands: &StreamOperands<'_>, operator: &Spec) -> Result<Vec<u64>> {
    let blank = |shape: &[u64]| {
        Mapping::new(&operands.data.queue, "", operator.value.clone(), None).broadcast(shape).0
    };
    let mut whole = Operands::<Graph>::of(blank(operands.data.shape.as_deref().unwrap_or(&[1]))?);
    (whole.keepdims, whole.mask) =
        (operands.keepdims, operands.masks.first().map(|_| whole.source.clone()));
    whole.grouping = match &operands.grouping {
        Grouping::Axes(axes) if operands.data.shape.is_none() && axes.is_empty() => {
            let cause = "a stream needs a shape if an axis is kept".into();
            return Err(Error::InvalidView { shape: vec![], cause });
        }
        Grouping::Axes(axes) => Grouping::Axes(axes.clone()),
        Grouping::Segments(offsets) => Grouping::Segments(blank(&[offsets.len() as u64])?),
        _ => Grouping::Whole,
    };
    Ok(Call::new(whole, Reducing::by(operator.clone())).outputs()?[0].shape.clone())
}

/// Grows `result` as far as `bytes` need, so that no memory is taken on the word of a shape.
fn write_at(result: &mut Vec<u8>, start: u64, bytes: &[u8]) -> Result<()> {
    let end = usize::try_from(start.saturating_add(bytes.len() as u64))
        .map_err(|_| Error::OutOfMemory)?;
    result.try_reserve(end.saturating_sub(result.len())).map_err(|_| Error::OutOfMemory)?;
    result.resize(end.max(result.len()), 0);
    result[end - bytes.len()..end].copy_from_slice(bytes);
    Ok(())
}
