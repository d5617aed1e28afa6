//! Long windows that no tile takes, such as those of wide accumulators, in time that does not grow with them.
//!
//! The axis is cut into blocks as long as a window. A window is then the end of one block and the start of the next, and
//! a scan in each direction gives all of those. This is the method of van Herk, and of Gil and Werman.

use std::ops::Range;

use wycl_engine::internal::{
    Built, Call, Extent, Graph, Grouping, Inputs, Operands, Output, Spec, Verb,
};
use wycl_reduce::internal::Reducing;
use wycl_runtime::Result;
use wycl_runtime::internal::{Change, ElementType, Job, RawArray};
use wycl_scan::internal::Scanner;

use crate::geometry::Slide;

/// The fold of each window of `source`, which has its padding already.
pub(crate) fn fold_by_blocks(source: &Graph, slide: Slide, operator: &Spec) -> Built {
    let Slide { axis, len, step, .. } = slide;
    let elements = source.shape()[axis];
    let (whole, starts) = (elements / len * len, elements - len + 1);
    let along =
        |lens: &[u64]| [&source.shape()[..axis], lens, &source.shape()[axis + 1..]].concat();
    let within_blocks = || Grouping::Axes(vec![axis as i32 + 1]);

    let blocks = source.sliced(axis, 0..whole)?.reshaped(&along(&[whole / len, len]))?;
    let mut backwards = Scanner::by(operator.unfinished());
    backwards.is_reversed = true;
    let ends = Call::new(Operands::of(blocks.clone()).by(within_blocks()), backwards).output(0)?;

    let in_a_block = |range: Range<u64>| {
        source.sliced(axis, range.clone())?.reshaped(&along(&[1, range.end - range.start]))
    };
    let others = vec![in_a_block(0..1)?, in_a_block(whole..elements)?];
    let both = Operands { others, ..Operands::of(blocks.sliced(axis, 1..whole / len)?) }
        .by(within_blocks());
    let beginnings =
        Call::new(both, Beginnings { operator: operator.unfinished(), axis }).output(0)?;

    let stepped = |all: Graph| {
        all.changed(Change::slice(axis as i32, ..starts, step.min(starts) as i64), None)
    };
    let pair =
        ElementType::compact_tuple([operator.accumulator.clone(), operator.accumulator.clone()]);
    let pairs = stepped(ends.reshaped(&along(&[whole]))?)?.formula("Value(x, rest)", pair.clone());
    let joining = operator.lifting(pair, "m0_combine(value._0, value._1)".into(), &[]);
    let each =
        Operands::of(pairs.with("rest", &stepped(beginnings)?).0?).by(Grouping::Axes(vec![]));
    Call::new(each, Reducing::by(joining)).output(0)
}

/// For each start of a window, the fold of what that has of the next block. The source has the whole blocks but the first.
/// The others are any one element, whose exclusive scan gives the fold of none, and the incomplete block.
struct Beginnings {
    operator: Spec,
    axis: usize,
}

impl Verb for Beginnings {
    fn outputs(&self, operands: &Operands) -> Result<Vec<Output>> {
        let (mut shape, axis) = (operands.source.shape().to_vec(), self.axis);
        shape[axis] =
            shape.remove(axis + 1) * shape[axis] + 1 + operands.others[1].shape()[axis + 1];
        let kept = |limited: usize| Extent::Kept(limited - usize::from(limited > axis));
        let extent = operands.limited_axis().map_or(Extent::Whole, kept);
        Ok(vec![Output { extent, ..Output::whole(self.operator.output.clone(), shape) }])
    }

    fn encode(&self, job: &mut Job, inputs: Inputs, places: &[RawArray]) -> Result<()> {
        let (view, mut start) = (&places[0].view, 0);
        for (part, is_exclusive) in inputs.sources().zip([true, true, false]) {
            let end = start + part.shape[self.axis] * part.shape[self.axis + 1];
            let place =
                view.with(view.layout.slice(self.axis, start..end, 1)?).reshaped(&part.shape)?;
            let mut scanner = Scanner::by(self.operator.clone());
            scanner.is_exclusive = is_exclusive;
            scanner.encode(
                job,
                Inputs::of(part.clone()).by(inputs.grouping.clone()),
                &[place.into()],
            )?;
            start = end;
        }
        Ok(())
    }
}
