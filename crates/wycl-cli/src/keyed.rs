//! `wycl reduce --by`, which reads the data and its keys in step.

use std::path::Path;

use anyhow::{Result, ensure};
use wycl::{Order, Queue};
use wycl_engine::internal::Spec;
use wycl_keyed::internal::{Blocks, Column, reduce_blocks};
use wycl_npy::Values;
use wycl_reduce::internal::Feed;
use wycl_runtime::internal::{ElementType, block_on};

use crate::arguments::Reduce;
use crate::input::{
    Input, MAX_RESULTS_OF_NOTHING, check_results, extremes, in_row_major_order, with_array,
};
use crate::mask::{Mask, Masked, pair_type};
use crate::start;

pub(crate) fn reduce(
    arguments: &Reduce,
    path: &Path,
    input: &mut Input<'_>,
    mask: Option<&mut Input<'_>>,
    operator: Spec,
) -> Result<Values> {
    with_array(path, None, |keys| {
        let (mut shape, scalar, key_type) =
            (input.shape.clone(), input.scalar, ElementType::from(keys.scalar));
        ensure!(!keys.scalar.is_float(), "--by takes integers, and the keys are {key_type}");
        ensure!(
            !shape.is_empty() && keys.shape == shape[..1],
            "--by takes a key for each place along axis 0, but the keys have the shape {:?} and the data {shape:?}",
            keys.shape
        );
        check_results(input, Some(&[0]))?;
        let mask = mask.map(|mask| Mask::new(mask, &shape, Order::RowMajor)).transpose()?;
        let (is_masked, (queue, mut progress)) = (mask.is_some(), start(&arguments.files, input)?);
        let groups = match arguments.groups {
            Some(groups) => groups,
            None => groups_of(&queue, path, input)?,
        };

        let (mut data, mut masked) = (in_row_major_order(input)?, None);
        let (feed, operator): (&mut dyn Feed, _) = match mask {
            Some(mask) => (
                masked.insert(Masked { data: &mut *data, scalar, mask }),
                operator.masked(pair_type(scalar)),
            ),
            None => (&mut *data, operator),
        };
        let columns = vec![
            Column { feed, element: operator.value.clone(), row: shape[1..].to_vec() },
            Column { feed: keys as &mut dyn Feed, element: key_type, row: vec![] },
        ];
        let blocks = Blocks { queue, columns, rows: Some(shape[0]), progress: &mut progress };
        let bytes = block_on(reduce_blocks(blocks, &operator, groups, |request| {
            request.is_masked = is_masked
        }))?;
        shape[0] = groups;
        Ok(Values::new(&operator.output, shape, bytes))
    })
}

/// One more than the largest key, unless that gives far more results than `input` has elements.
fn groups_of(queue: &Queue, keys: &Path, input: &Input<'_>) -> Result<u64> {
    let groups = extremes(queue, keys, None, "--groups")?
        .map_or(0, |[_, largest]| (largest.nearest + 1.0) as u64);
    let results = input.shape[1..].iter().fold(groups, |results, &len| results.saturating_mul(len));
    ensure!(
        results <= input.count().max(MAX_RESULTS_OF_NOTHING),
        "the largest key would give {results} results for {} values; if you want those, add --groups {groups}",
        input.count()
    );
    Ok(groups)
}
