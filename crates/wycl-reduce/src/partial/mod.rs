//! Unfinished results, which can be merged, stored and finished elsewhere.

mod format;
mod migration;

use std::marker::PhantomData;
use std::ops::Range;

use wycl_engine::Operator;
use wycl_engine::internal::{Built, Call, Grouping, Operands, Spec, describe};
use wycl_runtime::internal::{ElementType, RawBuffer, check_limit, pending, started};
use wycl_runtime::{Element, Error, Order, Pending, Queue, Result};

use crate::request::Reducing;

/// Argmax keeps an index in 63 bits, with one value for no index.
const MAX_INDEX: u64 = 1 << 62;

/// The unfinished reduction of some ranges of a larger run of `T`. It lives on the host, and any
/// queue can merge or finish it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partial<T> {
    /// An older format is migrated when the partial is used, since only its operator knows its accumulator.
    format: u32,
    signature: Signature,
    /// Ascending, not empty, and not touching.
    ranges: Vec<Range<u64>>,
    accumulator: Vec<u8>,
    element: PhantomData<fn(T)>,
}

/// What partials must share to be merged.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Signature {
    operator: String,
    element: String,
    accumulator: String,
    constants: Vec<u8>,
}

impl Signature {
    fn of(operator: &Spec, element: &ElementType) -> Self {
        Self {
            operator: operator.name.to_string(),
            element: element.to_string(),
            accumulator: operator.accumulator.to_string(),
            constants: operator.shaping_constants(),
        }
    }
}

fn invalid(cause: impl Into<String>) -> Error {
    Error::InvalidPartial { cause: cause.into() }
}

pub(crate) fn index_range(first_index: u64, count: u64) -> Result<Range<u64>> {
    let end = first_index.saturating_add(count);
    check_limit("the end of a partial result's indices", end, MAX_INDEX).map(|()| first_index..end)
}

/// Folds `rows` of `width` accumulators into one row, in order, under `merging`.
pub(crate) fn fold_rows(
    queue: &Queue,
    merging: Spec,
    rows: &[u8],
    width: u64,
) -> Result<Pending<Vec<u8>>> {
    let count = rows.len() as u64 / u64::from(merging.value.size);
    let buffer = RawBuffer::temporary(queue, merging.value.clone(), count)?;
    buffer.write(rows)?;
    let view = buffer.view(&[count / width, width], Order::RowMajor)?;
    let rows = Call::new(Operands::of(view).by(Grouping::Axes(vec![0])), Reducing::by(merging));
    Ok(rows.download_bytes()?)
}

impl<T: Element> Partial<T> {
    pub(crate) fn new(
        operator: &Spec,
        ranges: impl IntoIterator<Item = Range<u64>>,
        accumulator: Vec<u8>,
    ) -> Self {
        let ranges = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        Self {
            format: format::NEWEST,
            signature: Signature::of(operator, &T::element_type()),
            ranges,
            accumulator,
            element: PhantomData,
        }
    }

    pub(crate) fn of(call: &Call<Reducing>, first_index: u64) -> Built<Pending<Self>> {
        let range = index_range(first_index, call.operands.source.shape().iter().product())?;
        let operator = call.verb.operator.clone();
        Call::new(
            call.operands.clone(),
            Reducing { first_index, ..Reducing::by(operator.unfinished()) },
        )
        .download(move |_, bytes: &[u8]| Ok(Self::new(&operator, [range], bytes.to_vec())))
    }

    /// The indices that it covers, ascending. Only a commutative operator can leave gaps.
    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }

    /// Merges `parts`, given in any order, with the operator that made them.
    ///
    /// # Errors
    /// [`Error::InvalidPartial`] if one is of another operator, if ranges overlap, or if they
    /// leave a gap under an operator that does not commute; and those of a reduction.
    pub fn merge<'a>(
        queue: &Queue,
        operator: impl Operator<T>,
        parts: impl IntoIterator<Item = &'a Self>,
    ) -> Pending<Self> {
        started(describe(&operator).and_then(|operator| {
            let mut parts: Vec<_> = parts.into_iter().collect();
            parts.sort_by_key(|part| part.ranges.first().map(|range| range.start));
            let rows = parts
                .iter()
                .map(|part| part.accumulator_of(&operator))
                .collect::<Result<Vec<_>>>()?
                .concat();
            let ranges = joined(
                parts.iter().flat_map(|part| part.ranges.clone()).collect(),
                operator.commutes,
            )?;
            let merged = fold_rows(queue, operator.merging().unfinished(), &rows, 1)?;
            Ok(pending(async move { Ok(Self::new(&operator, ranges, merged.await?)) }))
        }))
    }

    /// The result. An `init` of `operator` counts here, once, and nowhere before.
    ///
    /// # Errors
    /// [`Error::InvalidPartial`] if another operator made it, and those of a reduction.
    pub fn finish<Op: Operator<T>>(&self, queue: &Queue, operator: Op) -> Pending<Op::Output> {
        let finished = started(describe(&operator).and_then(|operator| {
            let accumulator = self.accumulator_of(&operator)?;
            operator.check_indices(self.ranges.last().map_or(0, |range| range.end))?;
            operator
                .check_count(Some(self.ranges.iter().map(|range| range.end - range.start).sum()))?;
            fold_rows(queue, operator.merging(), &accumulator, 1)
        }));
        let read: fn(&[u8]) -> Op::Output = Element::read_bytes;
        pending(async move { Ok(read(&finished.await?)) })
    }

    /// The accumulator in the newest format, if `operator` made it.
    fn accumulator_of(&self, operator: &Spec) -> Result<Vec<u8>> {
        let is_old = self.format < format::NEWEST;
        let stored = if is_old {
            migration::former_type(&operator.accumulator, self.format)
        } else {
            operator.accumulator.clone()
        };
        let expected = Signature {
            accumulator: stored.to_string(),
            ..Signature::of(operator, &T::element_type())
        };
        let found = &self.signature;
        if found.operator != expected.operator {
            Err(invalid(format!(
                "it is of the operator {:?}, not {:?}",
                found.operator, expected.operator
            )))
        } else if *found != expected || self.accumulator.len() != stored.size as usize {
            Err(invalid(format!("its operator {:?} had other types or constants", found.operator)))
        } else if is_old {
            let mut migrated = Vec::new();
            migration::migrate(
                &operator.accumulator,
                self.format,
                &mut &self.accumulator[..],
                &mut migrated,
            );
            Ok(migrated)
        } else {
            Ok(self.accumulator.clone())
        }
    }
}

/// The union of `ranges`, which must not overlap.
fn joined(mut ranges: Vec<Range<u64>>, allow_gaps: bool) -> Result<Vec<Range<u64>>> {
    ranges.sort_by_key(|range| range.start);
    let mut union: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match union.last_mut() {
            Some(last) if last.end > range.start => {
                return Err(invalid(format!(
                    "the indices {:?} are covered twice",
                    range.start..last.end.min(range.end)
                )));
            }
            Some(last) if last.end == range.start => last.end = range.end,
            Some(last) if !allow_gaps => {
                return Err(invalid(format!(
                    "the indices {:?} are missing, and the operator needs them in order",
                    last.end..range.start
                )));
            }
            _ => union.push(range),
        }
    }
    Ok(union)
}
