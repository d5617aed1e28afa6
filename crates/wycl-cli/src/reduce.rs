use anyhow::{Context, Result};
use wycl_dyn::{Operation, ScalarType, with_type};
use wycl_npy::{Values, ValuesReader};
use wycl_reduce::internal::{Feed, Grouping, StreamRequest};
use wycl_runtime::internal::{ElementType, block_on, encode};

use crate::arguments::Reduce;
use crate::input::{Input, with_array};
use crate::mask::{Mask, Masked, pair_type};
use crate::{keyed, segments, start};

pub(crate) fn run(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    let result = match &arguments.mask {
        Some(path) => with_array(path, None, |mask| reduce(arguments, input, Some(mask))),
        None => reduce(arguments, input, None),
    };
    result.map(Values::into_reader)
}

fn reduce(
    arguments: &Reduce,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
) -> Result<Values> {
    let Reduce { skip_nan, last, keepdims, .. } = *arguments;
    let operation = Operation {
        name: arguments.operator.name,
        skip_nan,
        last,
        ddof: arguments.ddof.unwrap_or(0),
    };
    let mut operator = operation.describe(input.scalar)?;
    if let Some((text, scalar)) = arguments.initial.as_ref().zip(operator.output.scalar()) {
        operator = operator.starting_from(parse_initial(text, scalar)?)?;
    }
    if let Some(keys) = &arguments.by {
        return keyed::reduce(arguments, keys, input, mask, operator);
    }
    let (data_shape, order, scalar) = (input.shape.clone(), input.order, input.scalar);
    let mask = mask.map(|mask| Mask::new(mask, &data_shape, order)).transpose()?;
    let offsets =
        arguments.segments.as_deref().map(|path| segments::read_offsets(path, &data_shape));
    let (offsets, (queue, mut progress)) = (offsets.transpose()?, start(&arguments.files, input)?);
    let mut masked;
    let input: &mut dyn Feed = match mask {
        Some(mask) => {
            (operator, masked) =
                (operator.masked(pair_type(scalar)), Masked { data: input, scalar, mask });
            &mut masked
        }
        None => input,
    };

    let request = StreamRequest::new(&queue, operator.clone());
    let (shape, bytes) = if let Some(offsets) = offsets {
        (
            vec![offsets.len() as u64 - 1],
            segments::reduce(&request, input, &offsets, &mut progress)?,
        )
    } else {
        let grouping = arguments.axes().map_or(Grouping::Whole, Grouping::Axes);
        let request =
            StreamRequest { shape: Some(data_shape), order, grouping, keepdims, ..request };
        let (shape, bytes, _) = block_on(request.run(input, &mut progress))?;
        (shape, bytes)
    };
    Ok(Values::new(&operator.output, shape, bytes))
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
