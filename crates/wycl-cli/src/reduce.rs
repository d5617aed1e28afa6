//! `wycl reduce`, which streams a file, and those of its mask and its keys in step.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wycl::Queue;
use wycl_dyn::{Operation, ScalarType, with_type};
use wycl_engine::internal::{Grouping, Spec};
use wycl_keyed::internal::{ByKeys, by_key_stream};
use wycl_npy::{Values, ValuesReader};
use wycl_reduce::internal::{StreamOperands, reduce_stream};
use wycl_runtime::internal::{ElementType, block_on, encode};

use crate::arguments::Reduce;
use crate::input::{
    Input, MAX_RESULTS_OF_NOTHING, check_results, extremes, in_row_major_order, stream, with_array,
};
use crate::mask::mask_for;
use crate::segments::read_offsets;
use crate::start;

pub(crate) fn run(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    let result = match &arguments.mask {
        Some(path) => with_array(path, None, |mask| reduce(arguments, input, Some(mask))),
        None => reduce(arguments, input, None),
    };
    result.map(Values::into_reader)
}

pub(crate) fn operator_of(arguments: &Reduce, scalar: ScalarType) -> Result<Spec> {
    let (name, ddof) = (arguments.operator.name, arguments.ddof.unwrap_or(0));
    let operator = Operation { name, skip_nan: arguments.skip_nan, last: arguments.last, ddof }
        .describe(scalar)?;
    match arguments.initial.as_ref().zip(operator.output.scalar()) {
        Some((text, scalar)) => Ok(operator.starting_from(parse_initial(text, scalar)?)?),
        None => Ok(operator),
    }
}

fn reduce(
    arguments: &Reduce,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
) -> Result<Values> {
    let (operator, keepdims) = (operator_of(arguments, input.scalar)?, arguments.keepdims);
    if let Some(path) = &arguments.by {
        return with_array(path, None, |keys| {
            by_key(arguments, input, mask, (path, keys), operator)
        });
    }
    let shape = input.shape.clone();
    let offsets =
        arguments.segments.as_deref().map(|path| read_offsets(path, &shape)).transpose()?;
    let axes = arguments.axes().map_or(Grouping::Whole, Grouping::Axes);
    let mut operands = StreamOperands::of(start(&arguments.files, input)?);
    (operands.grouping, operands.keepdims) = (offsets.map_or(axes, Grouping::Segments), keepdims);
    operands.masks.extend(mask.map(|mask| mask_for(&operands.data, &shape, mask)).transpose()?);
    let (shape, bytes, _) = block_on(reduce_stream(operands, &operator, 0))?;
    Ok(Values::new(&operator.output, shape, bytes))
}

fn by_key(
    arguments: &Reduce,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
    (path, keys): (&Path, &mut Input<'_>),
    operator: Spec,
) -> Result<Values> {
    let (shape, key_type) = (input.shape.clone(), ElementType::from(keys.scalar));
    ensure!(!keys.scalar.is_float(), "--by takes integers, and the keys are {key_type}");
    ensure!(
        !shape.is_empty() && keys.shape == shape[..1],
        "--by takes a key for each place along axis 0, but the keys have the shape {:?} and the data {shape:?}",
        keys.shape
    );
    check_results(input, Some(&[0]))?;
    let data = start(&arguments.files, input)?;
    let groups = arguments.groups.map_or_else(|| groups_of(&data.queue, path, &shape), Ok)?;
    let other = Some(stream(&data.queue, keys));
    let mut operands = StreamOperands { other, ..StreamOperands::of(in_row_major_order(data)?) };
    operands.masks.extend(mask.map(|mask| mask_for(&operands.data, &shape, mask)).transpose()?);
    let (shape, bytes) = block_on(by_key_stream(operands, &ByKeys::new(operator.clone(), groups)))?;
    Ok(Values::new(&operator.output, shape, bytes))
}

/// One more than the largest key, unless that gives far more results than data of this `shape` has elements.
fn groups_of(queue: &Queue, keys: &Path, shape: &[u64]) -> Result<u64> {
    let groups = extremes(queue, keys, None, "--groups")?
        .map_or(0, |[_, largest]| (largest.nearest + 1.0) as u64);
    let count: u64 = shape.iter().product();
    let results = shape[1..].iter().fold(groups, |results, &len| results.saturating_mul(len));
    ensure!(
        results <= count.max(MAX_RESULTS_OF_NOTHING),
        "the largest key would give {results} results for {count} values; if you want those, add --groups {groups}"
    );
    Ok(groups)
}

/// The bytes of `text` as a result of this type.
fn parse_initial(text: &str, scalar: ScalarType) -> Result<Vec<u8>> {
    // Python writes `True`.
    let lowered = text.trim().to_lowercase();
    let bytes = with_type!(scalar, T => lowered.parse::<T>().ok().map(|value| encode(&[value]).into_owned()));
    bytes.with_context(|| {
        format!(
            "--initial must be of the result's type {}, and {text:?} is not",
            ElementType::from(scalar)
        )
    })
}
