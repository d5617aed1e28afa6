//! `wycl reduce`, which streams a file, and that of its mask in step.

use anyhow::{Context, Result};
use wycl_dyn::{Operation, ScalarType, with_type};
use wycl_engine::internal::{Grouping, Spec};
use wycl_npy::{Values, ValuesReader};
use wycl_reduce::internal::{StreamOperands, reduce_stream};
use wycl_runtime::internal::{ElementType, block_on, encode};

use crate::arguments::Reduce;
use crate::input::Input;
use crate::mask::{mask_for, with_mask};
use crate::segments::read_offsets;
use crate::{by_key, saved_type, start};

pub(crate) fn run(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    with_mask(arguments.mask.as_deref(), |mask| reduce(arguments, input, mask))
        .map(Values::into_reader)
}

pub(crate) fn operator_of(arguments: &Reduce, scalar: ScalarType) -> Result<Spec> {
    let (name, ddof) = (arguments.operator.name, arguments.ddof.unwrap_or(0));
    let operator = Operation { name, skip_nan: arguments.skip_nan, last: arguments.last, ddof }
        .describe(scalar)?;
    let output = operator.output.scalar().map(|output| saved_type(scalar, output));
    match arguments.initial.as_ref().zip(output) {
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
        return by_key::reduce(arguments, path, input, mask, operator);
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

/// The bytes of `text` as a result of this type.
pub(crate) fn parse_initial(text: &str, scalar: ScalarType) -> Result<Vec<u8>> {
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
