//! `wycl top`, which takes a file a block at a time. The best so far go before each block, so that they win ties.

use anyhow::Result;
use wycl::Order;
use wycl_engine::internal::Verb;
use wycl_npy::ValuesReader;
use wycl_runtime::internal::{Cut, ElementType, RawBuffer, decode, encode, resolve_axes};
use wycl_sort::internal::TopRequest;

use crate::arguments::Top;
use crate::input::{Input, in_row_major_order};
use crate::order::fetch;
use crate::output::Spool;
use crate::start;

const BLOCK_LEN: u64 = 1 << 21;

pub(crate) fn run(arguments: &Top, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (element, k) = (ElementType::from(input.scalar), arguments.k);
    let (mut shape, axis) = match arguments.axis() {
        Some(axis) => (input.shape.clone(), resolve_axes(&[axis], input.shape.len())?[0]),
        None => (vec![input.count()], 0),
    };
    let (slices, len, width) =
        (shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product::<u64>());
    TopRequest::check_k(k, len)?;
    shape[axis] = k;
    let (queue, mut progress) = start(&arguments.files, input)?;
    let (mut feed, mut results, mut done) = (in_row_major_order(input)?, Spool::new(), 0);

    // A block has whole slices, or some rows of one: at least k of them, so that the time stays linear.
    let rows = (BLOCK_LEN / width.max(1)).max(k);
    let (mut best, mut best_rows) = (Vec::new(), Vec::<u64>::new());
    for block in Cut::in_order(vec![slices, len], rows).boxes().take_while(|_| !shape.contains(&0))
    {
        let [slices, rows] = [0, 1].map(|axis| block[axis].end - block[axis].start);
        let held = best_rows.len() as u64 / width;
        best.extend_from_slice(&feed.next((slices * rows * width) as usize)?);
        let buffer = RawBuffer::temporary(&queue, element.clone(), slices * (held + rows) * width)?;
        buffer.write(&best)?;
        let source = buffer.view(&[slices, held + rows, width], Order::RowMajor)?;
        let request = TopRequest {
            axis: Some(1),
            wants_smallest: arguments.smallest,
            ..TopRequest::new(source.into(), k)
        };
        let (found, outputs) = (request.output_shape()?, request.to_device()?);

        let row_in_file = |(n, row): (usize, u64)| match row.checked_sub(held) {
            Some(new) => block[1].start + new,
            None => best_rows[(row * width) as usize + n % width as usize],
        };
        best_rows = decode(&fetch(&outputs[1], found.clone())?.bytes)
            .into_iter()
            .enumerate()
            .map(row_in_file)
            .collect();
        best = fetch(&outputs[0], found)?.bytes;
        if block[1].end == len {
            results.append(&if arguments.indices {
                encode(&best_rows)
            } else {
                best.as_slice().into()
            })?;
            (best, best_rows) = Default::default();
        }
        done += slices * rows * width;
        progress(done);
    }
    results.into_values(
        &if arguments.indices { wycl_dyn::ScalarType::I64.into() } else { element },
        shape,
    )
}
