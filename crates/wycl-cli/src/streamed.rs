//! `wycl scan`, `select`, `nonzero`, `top` and `reduce --window`, which stream a file and collect their results in another.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use wycl::Element;
use wycl_dyn::Operation;
use wycl_engine::internal::{Grouping, nan_test};
use wycl_npy::ValuesReader;
use wycl_reduce::internal::{StreamMask, StreamOperands};
use wycl_runtime::internal::{block_on, encode};
use wycl_scan::internal::{Scanner, is_not_zero, scan_stream, select_stream};
use wycl_sort::internal::{Quantiling, Topping, top_stream};
use wycl_window::internal::{Geometry, Summary, Windowing, window_stream};

use crate::arguments::{Files, Reduce, Scan, Select, Top};
use crate::input::{Input, in_row_major_order};
use crate::mask::{mask_for, with_mask};
use crate::output::{CANNOT_SPOOL, Spool};
use crate::reduce::operator_of;
use crate::segments::read_offsets;
use crate::{note, start};

fn along<'a>(
    files: &Files,
    input: &'a mut Input<'_>,
    axis: Option<i32>,
) -> Result<StreamOperands<'a>> {
    let grouping = axis.map_or(Grouping::Whole, |axis| Grouping::Axes(vec![axis]));
    Ok(StreamOperands { grouping, ..StreamOperands::of(in_row_major_order(start(files, input)?)?) })
}

pub(crate) fn scan(arguments: &Scan, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (name, skip_nan) = (arguments.operator.name, arguments.skip_nan);
    let operation = Operation { name, skip_nan, ..Operation::default() };
    let mut scan = Scanner::by(operation.describe(input.scalar)?);
    (scan.is_exclusive, scan.is_reversed) = (arguments.exclusive, arguments.reverse);
    let shape = if arguments.axis().is_some() { input.shape.clone() } else { vec![input.count()] };
    let offsets =
        arguments.segments.as_deref().map(|path| read_offsets(path, &input.shape)).transpose()?;
    let mut operands = along(&arguments.files, input, arguments.axis())?;
    operands.grouping = offsets.map_or(operands.grouping, Grouping::Segments);

    let (element, mut results) = (scan.operator.output.clone(), Spool::new());
    let sink = |first, scanned: &[u8]| {
        results.at(first * u64::from(element.size))?.write_all(scanned).context(CANNOT_SPOOL)
    };
    block_on(scan_stream(operands, scan, Spool::shelf, sink))?;
    results.into_values(&element, shape)
}

pub(crate) fn select(arguments: &Select, input: &mut Input<'_>) -> Result<ValuesReader> {
    with_mask(Some(&arguments.mask), |mask| {
        let mask = mask.expect("it has a path");
        let mut operands = along(&arguments.files, input, arguments.axis())?;
        let mut shape = operands.shape();
        let has_fewer_axes = (1..shape.len()).contains(&mask.shape.len());
        if let Some(axis) = operands.grouping.axis(shape.len())? {
            shape = vec![shape[axis]];
            ensure!(
                mask.shape == shape,
                "along --axis the mask needs the shape {shape:?}, and it has {:?}",
                mask.shape
            );
        } else if has_fewer_axes && shape.starts_with(&mask.shape) {
            // As in NumPy, it keeps whole rows.
            let row = shape.split_off(mask.shape.len());
            operands.data.shape = Some([&[mask.count()], &row[..]].concat());
            operands.grouping = Grouping::Axes(vec![0]);
        } else if has_fewer_axes {
            note(format_args!(
                "the mask does not fit the first axes, so it is repeated along those"
            ));
        }
        let count = mask.count();
        let mut bools = mask_for(&operands.data, &shape, mask)?;
        if let (StreamMask::Bools(bools), Grouping::Axes(_)) = (&mut bools, &operands.grouping) {
            bools.shape = Some(vec![count]);
        }
        operands.masks.push(bools);
        let (element, mut results) = (operands.data.element.clone(), Spool::new());
        let shape = block_on(select_stream(operands, false, |kept| results.append(kept)))?;
        results.into_values(&element, shape)
    })
}

pub(crate) fn nonzero(files: &Files, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (masks, mut results) = (vec![StreamMask::from(is_not_zero(input.scalar))], Spool::new());
    let operands = StreamOperands { masks, ..along(files, input, None)? };
    let shape = block_on(select_stream(operands, true, |indices| results.append(indices)))?;
    results.into_values(&i64::element_type(), shape)
}

pub(crate) fn top(arguments: &Top, input: &mut Input<'_>) -> Result<ValuesReader> {
    let element = if arguments.indices { i64::element_type() } else { input.scalar.into() };
    let top = Topping { wants_smallest: arguments.smallest, ..Topping::largest(arguments.k) };
    let mut results = Spool::new();
    let sink = |values: &[u8], indices: &[u64]| {
        results.append(&if arguments.indices { encode(indices) } else { values.into() })
    };
    let is_nan = nan_test(&input.scalar.into(), "x").filter(|_| arguments.skip_nan);
    let masks = Vec::from_iter(is_nan.map(|test| StreamMask::Predicate(format!("!({test})"))));
    let operands = StreamOperands { masks, ..along(&arguments.files, input, arguments.axis())? };
    let shape = block_on(top_stream(operands, &top, sink))?;
    results.into_values(&element, shape)
}

pub(crate) fn windows(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    with_mask(arguments.mask.as_deref(), |mask| masked_windows(arguments, input, mask))
}

fn masked_windows(
    arguments: &Reduce,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
) -> Result<ValuesReader> {
    let summary = match arguments.operator.name {
        "median" => {
            Summary::Quantile(Quantiling { skips_nan: arguments.skip_nan, ..Quantiling::median() })
        }
        _ => Summary::Fold(operator_of(arguments, input.scalar)?),
    };
    let mut geometry = Geometry::of(arguments.window.clone());
    if !arguments.step.is_empty() {
        geometry.steps.clone_from(&arguments.step);
    }
    let (shape, count) = (input.shape.clone(), input.count());
    let mut operands = along(&arguments.files, input, None)?;
    operands.masks.extend(mask.map(|mask| mask_for(&operands.data, &shape, mask)).transpose()?);
    match arguments.axes() {
        Some(axes) => operands.grouping = Grouping::Axes(axes),
        None => {
            ensure!(
                arguments.window.len() == 1,
                "a window of several lengths needs --axis, with an axis for each"
            );
            operands.streams().for_each(|stream| stream.shape = Some(vec![count]));
        }
    }
    let (windowing, mut results) = (Windowing::of(summary, geometry), Spool::new());
    let (element, shape) =
        block_on(window_stream(operands, &windowing, |bytes| results.append(bytes)))?;
    results.into_values(&element, shape)
}
