//! `wycl take`, `search` and `repeat`, which hold their arrays whole on the device.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wycl::{Element, Order, Queue};
use wycl_engine::internal::{Graph, Operands};
use wycl_index::internal as verbs;
use wycl_npy::{Values, ValuesReader};
use wycl_runtime::internal::{RawBuffer, ScalarType, encode, resolve_axes};

use crate::arguments::{Repeat, Search, Take};
use crate::converted::as_integers;
use crate::input::{Input, upload, with_other};
use crate::order::run;
use crate::start;

/// All of `input`, in row-major order.
fn read_whole(input: &mut Input<'_>) -> Result<Values> {
    let values = input.read_all()?;
    Ok(if input.order == Order::RowMajor { values } else { values.reordered() })
}

fn read_integers(path: &Path, option: &str) -> Result<Values> {
    let values = with_other(path, |input| as_integers(input, option, read_whole))?;
    ensure!(values.integers().is_some(), "{} must hold integers", path.display());
    Ok(values)
}

fn on_device(queue: &Queue, Values { scalar, shape, bytes }: &Values) -> Result<Graph> {
    let buffer = RawBuffer::temporary(queue, (*scalar).into(), shape.iter().product());
    let buffer = buffer.context("the array must fit on the device")?;
    buffer.write(bytes)?;
    Ok(buffer.view(shape, Order::RowMajor)?.into())
}

pub(crate) fn take(arguments: &Take, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (given, axis) = (read_integers(&arguments.indices, "--indices")?, arguments.axis());
    let table = Graph::from(upload(start(&arguments.files, input)?)?);
    let operands = Operands::of(on_device(table.queue(), &given)?);
    let indices = verbs::Indices {
        table,
        axis,
        are_along: arguments.along,
        count_from_end: arguments.from_end,
        may_stray: false,
    };
    Ok(run(operands, verbs::Take { indices, fill: None })?)
}

/// `values` in a type that those of the type `other` have too: 64-bit integers if both are integers that fit, or else f64.
fn promoted(values: &Values, other: ScalarType) -> Values {
    fn of<T: Element>(all: Vec<T>, shape: &[u64]) -> Values {
        Values::new(&T::element_type(), shape.to_vec(), encode(&all).into_owned())
    }
    let both = [values.scalar, other];
    let are_integers = both.iter().all(|own| !own.is_float() && *own != ScalarType::Bool);
    let is_signed = both.iter().any(|own| own.is_signed_integer());
    match values.integers().filter(|_| are_integers) {
        _ if values.scalar == other => values.clone(),
        Some(integers) if !is_signed => of(integers.map(|own| own as u64).collect(), &values.shape),
        Some(integers) if !both.contains(&ScalarType::U64) => {
            of(integers.map(|own| own as i64).collect(), &values.shape)
        }
        _ => of(values.floats(), &values.shape),
    }
}

pub(crate) fn search(arguments: &Search, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (sorted, needles) = (read_whole(input)?, with_other(&arguments.needles, read_whole)?);
    let queue = start(&arguments.files, input)?.queue;
    let search = verbs::Search {
        is_right: arguments.right,
        checks_order: arguments.check_sorted,
        ..verbs::Search::within(
            on_device(&queue, &promoted(&sorted, needles.scalar))?,
            ScalarType::I64,
        )
    };
    Ok(run(Operands::of(on_device(&queue, &promoted(&needles, sorted.scalar))?), search)?)
}

pub(crate) fn repeat(arguments: &Repeat, input: &mut Input<'_>) -> Result<ValuesReader> {
    let (counts, axis) = (read_integers(&arguments.counts, "--counts")?, arguments.axis());
    let len = match axis {
        Some(axis) => input.shape[resolve_axes(&[axis], input.shape.len())?[0]],
        None => input.count(),
    };
    let total: i128 = counts.integers().into_iter().flatten().map(|count| count.max(0)).sum();
    let each = if counts.shape.iter().product::<u64>() == 1 { len } else { 1 };
    let capacity = u64::try_from(total).unwrap_or(u64::MAX).saturating_mul(each);
    let elements = Graph::from(upload(start(&arguments.files, input)?)?);
    Ok(run(
        Operands::of(on_device(elements.queue(), &counts)?),
        verbs::Repeat { elements, axis, capacity, broadcasts: true },
    )?)
}
