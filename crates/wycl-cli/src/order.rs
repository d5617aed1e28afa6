//! `wycl sort`, `unique`, `quantile` and `reduce median`, which hold the whole array on the device.

use anyhow::{Result, ensure};
use wycl::{Element, Interpolation};
use wycl_dyn::ScalarType;
use wycl_engine::internal::Verb;
use wycl_npy::{Values, ValuesReader};
use wycl_reduce::internal::Offsets;
use wycl_runtime::internal::{ElementType, RawBuffer, RawView, element_count};
use wycl_sort::internal::{Carried, QuantileRequest, SortRequest, UniqueRequest, masked_by};

use crate::arguments::{Files, Method, Quantile, Reduce, Sort, Unique};
use crate::input::{Input, upload, with_array};
use crate::segments::read_offsets;
use crate::start;

fn on_device(files: &Files, input: &mut Input<'_>) -> Result<RawView> {
    let (queue, progress) = start(files, input)?;
    upload(&queue, input, progress)
}

/// The first elements of a verb's new output, as an array of `shape`.
pub(crate) fn fetch(output: &RawView, shape: Vec<u64>) -> Result<Values> {
    let RawView { queue, storage, element, .. } = output.clone();
    let first = RawBuffer {
        queue,
        storage,
        offset: 0,
        stride: element.size.into(),
        len: element_count(&shape)?,
        element,
    };
    Ok(Values::new(&first.element, shape, first.download(<[u8]>::to_vec).wait()?))
}

fn run(verb: &impl Verb) -> Result<ValuesReader> {
    Ok(fetch(&verb.to_device()?[0], verb.output_shape()?)?.into_reader())
}

pub(crate) fn sort(arguments: &Sort, input: &mut Input<'_>) -> Result<ValuesReader> {
    let offsets =
        arguments.segments.as_deref().map(|path| read_offsets(path, &input.shape)).transpose()?;
    let keys = on_device(&arguments.files, input)?;
    run(&SortRequest {
        offsets: offsets.map(|offsets| Offsets::upload(&keys.queue, &offsets)).transpose()?,
        gives_keys: !arguments.indices,
        carried: arguments.indices.then(|| Carried::Indices(i64::element_type())),
        axis: arguments.axis(),
        is_descending: arguments.descending,
        ..SortRequest::new(keys.into())
    })
}

pub(crate) fn unique(arguments: &Unique, input: &mut Input<'_>) -> Result<ValuesReader> {
    let request = UniqueRequest(on_device(&arguments.files, input)?.into());
    let (values, counts, number) = request.to_device(arguments.counts.then(i64::element_type))?;
    let number = number.count.download(u32::read_bytes).wait()?;
    Ok(fetch(&counts.unwrap_or(values), vec![number.into()])?.into_reader())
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
    run(&QuantileRequest {
        has_share_axis: arguments.qs.len() > 1,
        method,
        gives_elements: method.picks(),
        skips_nan: arguments.skip_nan,
        axes: arguments.axes(),
        ..QuantileRequest::new(on_device(&arguments.files, input)?.into(), &arguments.qs)
    })
}

pub(crate) fn median(arguments: &Reduce, input: &mut Input<'_>) -> Result<ValuesReader> {
    let offsets =
        arguments.segments.as_deref().map(|path| read_offsets(path, &input.shape)).transpose()?;
    let mut request = QuantileRequest::median(on_device(&arguments.files, input)?.into());
    let queue = &request.source.queue.clone();
    if let Some(path) = &arguments.mask {
        let bools = with_array(path, None, |mask| {
            ensure!(
                mask.scalar == ScalarType::Bool,
                "--where takes bools, and the mask holds {}",
                ElementType::from(mask.scalar)
            );
            upload(queue, mask, drop)
        })?;
        request.mask = Some(masked_by(&request.source, None, bools.into())?);
    }
    run(&QuantileRequest {
        offsets: offsets.map(|offsets| Offsets::upload(queue, &offsets)).transpose()?,
        skips_nan: arguments.skip_nan,
        axes: arguments.axes(),
        keepdims: arguments.keepdims,
        ..request
    })
}
