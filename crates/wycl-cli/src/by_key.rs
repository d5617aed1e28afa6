//! `wycl reduce --by`, whose keys have the data's first axes.

use std::path::Path;

use anyhow::{Result, ensure};
use wycl::{Element, Queue};
use wycl_dyn::ScalarType;
use wycl_engine::internal::{Call, Graph, Mapping, Operands, Spec};
use wycl_keyed::internal::{ByKeys, by_key_stream};
use wycl_npy::Values;
use wycl_reduce::internal::StreamOperands;
use wycl_runtime::internal::{ElementType, block_on, try_decode};
use wycl_sort::internal::{GroupBy, Quantiling};

use crate::arguments::Reduce;
use crate::converted::as_integers;
use crate::input::{
    Input, MAX_RESULTS_OF_NOTHING, check_reads_twice, check_results, extremes, flat_stream,
    in_row_major_order, stream, upload, with_other,
};
use crate::mask::{mask_for, spread, with_mask};
use crate::reduce::parse_initial;
use crate::start;

pub(crate) const RENUMBER: &str = "`wycl unique KEYS --inverse -o NEW.npy` numbers any keys from 0";

/// Gives `use_keys` those in `path`, for data of this `shape`.
fn with_keys<T>(
    path: &Path,
    shape: &[u64],
    use_keys: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    with_other(path, |keys| {
        ensure!(
            !keys.shape.is_empty() && shape.starts_with(&keys.shape),
            "--by takes a key for each place along the first axes, but the keys have the shape {:?} and the data {shape:?}",
            keys.shape
        );
        as_integers(keys, "--by", use_keys)
    })
}

pub(crate) fn reduce(
    arguments: &Reduce,
    path: &Path,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
    operator: Spec,
) -> Result<Values> {
    let shape = input.shape.clone();
    with_keys(path, &shape, |keys| {
        let (count, row) = (keys.count(), &shape[keys.shape.len()..]);
        check_results(input, Some(&Vec::from_iter(0..keys.shape.len() as i32)))?;
        let data = start(&arguments.files, input)?;
        let groups = groups_of(arguments, path, &data.queue, &shape, row)?;
        let mut keys = in_row_major_order(stream(&data.queue, keys))?;
        let mut operands = StreamOperands::of(in_row_major_order(data)?);
        operands.masks.extend(mask.map(|mask| mask_for(&operands.data, &shape, mask)).transpose()?);
        operands.streams().for_each(|stream| stream.shape = Some([&[count], row].concat()));
        keys.shape = Some(vec![count]);
        operands.other = Some(keys);
        let (shape, bytes) =
            block_on(by_key_stream(operands, &ByKeys::new(operator.clone(), groups)))?;
        Ok(Values::new(&operator.output, shape, bytes))
    })
}

/// The `medians` of the elements of `operands` in each group, and NaN for one that has none.
pub(crate) fn medians(
    arguments: &Reduce,
    path: &Path,
    mut operands: Operands,
    medians: Quantiling,
) -> Result<Values> {
    let (queue, shape) = (operands.source.queue().clone(), operands.source.shape().to_vec());
    let keys = Graph::from(with_keys(path, &shape, |keys| upload(stream(&queue, keys)))?);
    let row = &shape[keys.shape().len()..];
    let (groups, width) =
        (groups_of(arguments, path, &queue, &shape, row)?, row.iter().product::<u64>());
    let key = keys.element();
    let mut find = || -> wycl::Result<_> {
        // The elements of a row are in a group each.
        let columns = Mapping::iota(&queue, row, ScalarType::U32, None).0?;
        let pair = ElementType::tuple([u32::element_type(), key.clone()]);
        let keys = keys.reshaped(&[keys.shape(), &vec![1; row.len()]].concat())?;
        let pairs = keys.formula("Value(column, x)", pair).with("column", &columns).0;
        let verb = GroupBy::new(&mut operands, pairs, medians.clone())?;
        let call = Call::new(operands.clone(), verb);
        let [pair, median] =
            [0, 1].map(|n| call.outputs().map(|outputs| outputs[n].element.clone()));
        let bytes = |_, bytes: &[u8]| try_decode::<u8>(bytes);
        Ok((pair?, median?, call.download_both(bytes, bytes)?.wait()?))
    };
    let (pair, median, (pairs, found)) = find()?;

    let scalar = median.scalar().expect("a median is a float");
    let (size, results) = (scalar.size() as usize, groups.saturating_mul(width));
    wycl_engine::internal::check_fits(&queue, results, scalar.size())?;
    let mut bytes = parse_initial("nan", scalar)?.repeat(results as usize);
    for (pair, median) in pairs.chunks(pair.size as usize).zip(found.chunks(size)) {
        let own = Values::new(&key, vec![], pair[4..][..key.size as usize].into());
        let own = own.floats()[0];
        ensure!(
            (0.0..groups as f64).contains(&own),
            "the key {own} names none of the {groups} groups; {RENUMBER}"
        );
        let place = own as u64 * width + u64::from(u32::read_bytes(&pair[..4]));
        bytes[place as usize * size..][..size].copy_from_slice(median);
    }
    Ok(Values { scalar, shape: [&[groups], row].concat(), bytes })
}

/// Those that are asked for. Otherwise it is one more than the largest key that the mask keeps, unless that gives far more
/// results than data of this `shape` has elements.
fn groups_of(
    arguments: &Reduce,
    path: &Path,
    queue: &Queue,
    shape: &[u64],
    row: &[u64],
) -> Result<u64> {
    if let Some(groups) = arguments.groups {
        return Ok(groups);
    }
    for path in arguments.mask.as_deref().into_iter().chain([path]) {
        check_reads_twice(path, "--groups")?;
    }
    let ends = with_keys(path, shape, |keys| {
        with_mask(arguments.mask.as_deref(), |mask| {
            let Some(mask) = mask else { return extremes(flat_stream(queue, keys)) };
            keys.shape.resize(shape.len(), 1);
            let mut operands = StreamOperands::of(
                spread(queue, keys, shape, keys.order)?.expect("they have its first axes"),
            );
            operands.masks.push(mask_for(&operands.data, shape, mask)?);
            extremes(operands)
        })
    })?;
    let groups = ends.map_or(0, |[_, largest]| (largest.nearest + 1.0) as u64);
    let count: u64 = shape.iter().product();
    let results = row.iter().fold(groups, |results, &len| results.saturating_mul(len));
    // The widest accumulators take far more than a result does.
    let can_be_had = results <= queue.capabilities().max_buffer_bytes / 16 && groups < 1 << 30;
    let or_all = if can_be_had {
        format!(", or add --groups {groups} if you want all of those")
    } else {
        String::new()
    };
    ensure!(
        results <= count.max(MAX_RESULTS_OF_NOTHING),
        "the largest key would give {results} results for {count} values; {RENUMBER}{or_all}"
    );
    Ok(groups)
}
