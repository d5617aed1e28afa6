//! `wycl sort`, `unique`, `quantile` and `reduce median`, which hold the whole array on the device.

use std::path::Path;

use anyhow::Result;
use wycl::{Element, Interpolation};
use wycl_engine::internal::{Call, Graph, Grouping, Operands, Verb};
use wycl_npy::{Values, ValuesReader};
use wycl_runtime::internal::{ScalarType, try_decode};
use wycl_sort::internal::{AnyUniquing, Quantiling, Sorter};

use crate::arguments::{Files, Method, Quantile, Reduce, Sort, Unique};
use crate::input::{Input, stream, upload};
use crate::mask::with_mask;
use crate::segments::read_offsets;
use crate::{by_key, start};

fn on_device(
    files: &Files,
    input: &mut Input<'_>,
    axes: Option<Vec<i32>>,
    segments: Option<&Path>,
) -> Result<Operands> {
    let offsets = segments.map(|path| read_offsets(path, &input.shape)).transpose()?;
    let mut operands = Operands::of(upload(start(files, input)?)?)
        .by(axes.map_or(Grouping::Whole, Grouping::Axes));
    if let Some(offsets) = offsets {
        operands
            .group_from_host(&Vec::from_iter(offsets.into_iter().map(|offset| offset as u64)))
            .map_err(wycl::Error::from)?;
    }
    Ok(operands)
}

/// The last output of `verb`.
pub(crate) fn run(operands: Operands, verb: impl Verb) -> wycl::Result<ValuesReader> {
    let call = Call::new(operands, verb);
    download(call.output(call.outputs()?.len() - 1)?)
}

fn download(last: Graph) -> wycl::Result<ValuesReader> {
    let element = last.element();
    let results =
        Call::storing(last)?.download(|shape, bytes: &[u8]| Ok((shape, try_decode(bytes)?)))?;
    results.wait().map(|(shape, bytes)| Values::new(&element, shape, bytes).into_reader())
}

pub(crate) fn sort(arguments: &Sort, input: &mut Input<'_>) -> Result<ValuesReader> {
    let Sort { files, indices, descending, segments, .. } = arguments;
    let operands =
        on_device(files, input, arguments.axis().map(|axis| vec![axis]), segments.as_deref())?;
    let (drops_keys, indices) = (*indices, indices.then(i64::element_type));
    Ok(run(operands, Sorter { drops_keys, indices, is_descending: *descending, compared: None })?)
}

pub(crate) fn unique(arguments: &Unique, input: &mut Input<'_>) -> Result<ValuesReader> {
    let &Unique { counts, first, inverse, .. } = arguments;
    let output =
        [counts, first, inverse].iter().position(|&is_wanted| is_wanted).map_or(0, |n| n + 1);
    let verb = AnyUniquing {
        counts: (output > 0).then_some(ScalarType::I64),
        finds_all: output > 1,
        ..AnyUniquing::default()
    };
    let operands =
        on_device(&arguments.files, input, arguments.axis().map(|axis| vec![axis]), None)?;
    Ok(download(Call::new(operands, verb).output(output).map_err(wycl::Error::from)?)?)
}

pub(crate) fn quantile(arguments: &Quantile, input: &mut Input<'_>) -> Result<ValuesReader> {
    let method = match arguments.method {
        Method::Linear => Interpolation::Linear,
        Method::Lower => Interpolation::Lower,
        Method::Higher => Interpolation::Higher,
        Method::Nearest => Interpolation::Nearest,
        Method::Midpoint => Interpolation::Midpoint,
    };
    let method = wycl_sort::internal::Method::of(method);
    let verb = Quantiling {
        has_share_axis: arguments.qs.len() > 1,
        method,
        gives_elements: method.picks(),
        skips_nan: arguments.skip_nan,
        ..Quantiling::at_all(&arguments.qs)
    };
    let operands =
        on_device(&arguments.files, input, arguments.axes(), arguments.segments.as_deref())?;
    Ok(run(masked(operands, arguments.mask.as_deref())?, verb)?)
}

fn masked(mut operands: Operands, path: Option<&Path>) -> Result<Operands> {
    let queue = operands.source.queue();
    if let Some(bools) =
        with_mask(path, |mask| mask.map(|mask| upload(stream(queue, mask))).transpose())?
    {
        operands.add_mask(bools.into()).map_err(wycl::Error::from)?;
    }
    Ok(operands)
}

pub(crate) fn median(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    let mut operands =
        on_device(&arguments.files, input, arguments.axes(), arguments.segments.as_deref())?;
    operands.keepdims = arguments.keepdims;
    let operands = masked(operands, arguments.mask.as_deref())?;
    let verb = Quantiling { skips_nan: arguments.skip_nan, ..Quantiling::median() };
    match &arguments.by {
        Some(path) => by_key::medians(arguments, path, operands, verb).map(Values::into_reader),
        None => Ok(run(operands, verb)?),
    }
}
