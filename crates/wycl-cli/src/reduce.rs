use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use wycl::Queue;
use wycl_dyn::Operation;
use wycl_npy::Values;
use wycl_reduce::internal::{Grouping, StreamRequest};
use wycl_runtime::internal::block_on;

use crate::arguments::Reduce;
use crate::input::{Input, with_array};
use crate::output::Output;
use crate::{segments, select_device};

pub(crate) fn run(arguments: &Reduce) -> Result<()> {
    let output = Output::open(arguments.output.as_deref())?;
    let result =
        with_array(&arguments.file, arguments.name.as_deref(), |input| reduce(arguments, input))?;
    output.write(&result)
}

fn reduce(arguments: &Reduce, input: &mut Input<'_>) -> Result<Values> {
    let Reduce { skip_nan, last, keepdims, .. } = *arguments;
    let operation =
        Operation { name: &arguments.operator, skip_nan, last, ddof: arguments.ddof.unwrap_or(0) };
    let operator = operation.describe(input.scalar)?;
    let offsets = arguments
        .segments
        .as_deref()
        .map(|path| segments::read_offsets(path, &input.shape))
        .transpose()?;
    let queue = Queue::on(&select_device(arguments.device.name.as_deref())?).wait()?;

    let size = u64::from(operator.value.size);
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(input.count() * size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let mut progress = |elements: u64| bar.set_position(elements * size);

    let request = StreamRequest::new(&queue, operator.clone());
    let (shape, bytes) = if let Some(offsets) = offsets {
        (
            vec![offsets.len() as u64 - 1],
            segments::reduce(&request, input, &offsets, &mut progress)?,
        )
    } else {
        let grouping = arguments.axis.clone().map_or(Grouping::Whole, Grouping::Axes);
        let request = StreamRequest {
            shape: Some(input.shape.clone()),
            order: input.order,
            grouping,
            keepdims,
            ..request
        };
        let (shape, bytes, _) = block_on(request.run(input, &mut progress))?;
        (shape, bytes)
    };
    Ok(Values::new(&operator.output, shape, bytes))
}
