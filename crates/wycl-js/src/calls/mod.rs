//! Reads the descriptors of calls. The TypeScript has checked the dtypes, as Rust's own types would.

mod folds;
mod indices;
mod orders;

use wycl_dyn::ScalarType;
use wycl_engine::internal::{Call, Graph, Grouping, Operands, Verb};

use crate::failure::Result;
use crate::objects::Js;
use crate::session::Session;
use crate::steps::Step;

/// Indices and counts are numbers in JavaScript, where 64 bits would make them BigInts.
const INDEX: ScalarType = ScalarType::U32;

struct Reader<'a> {
    session: &'a Session,
    call: &'a Js,
    operands: Operands,
}

pub(crate) fn call_of(session: &Session, call: &Js) -> Result<Step> {
    let operands = Operands::of(session.source_at(&call.get("source"))?);
    let mut reader = Reader { session, call, operands };
    reader.read_operands()?;
    match &*call.text("verb") {
        "reduce" => reader.reduce(),
        "scan" => reader.scan(),
        "byKey" => reader.by_key(),
        "byRuns" => reader.by_runs(),
        "groupBy" => reader.group_by(),
        "window" => reader.window(),
        "histogram" => reader.histogram(),
        "select" => reader.select(),
        "sort" => reader.sort(),
        "top" => reader.top(),
        "quantile" => reader.quantile(),
        "unique" => reader.unique(),
        "take" => reader.take(),
        "shift" => reader.shift(),
        "scatter" => reader.scatter(),
        "search" => reader.search(),
        "groupOffsets" => reader.group_offsets(),
        "isin" => reader.isin(),
        "repeat" => reader.repeat(),
        "repeatCounts" => reader.counts_between(),
        "join" => reader.join(),
        "sample" => reader.sample(),
        _ => Ok(Step::Call(Call::of_all(reader.operands.sources().cloned().collect())?)),
    }
}

impl Reader<'_> {
    fn source(&self, key: &'static str) -> Result<Graph> {
        self.session.source_at(&self.call.get(key))
    }

    fn count(&self, key: &'static str) -> u64 {
        self.call.number(key) as u64
    }

    /// Reads what all verbs have alike.
    fn read_operands(&mut self) -> Result<()> {
        let Self { session, call, operands } = self;
        if let Some(axes) = call.given("axes") {
            operands.group(Grouping::Axes(axes.axes()))?;
        }
        match call.given("segments") {
            Some(node) if node.given("slot").is_some() => {
                operands.group(Grouping::Segments(session.source_at(&node)?))?;
            }
            Some(offsets) => {
                let offsets = Vec::from_iter(offsets.items().map(|offset| offset.value() as i64));
                operands.group_from_host(&offsets)?;
            }
            None => {}
        }
        if let Some(keys) = call.given("runs") {
            operands.group(Grouping::Runs(session.source_at(&keys)?))?;
        }
        operands.keepdims = call.flag("keepdims");
        operands.others = session.sources_at(call.given("others"))?;
        for mask in session.sources_at(call.given("masks"))? {
            operands.add_mask(mask)?;
        }
        Ok(())
    }

    fn of(self, verb: impl Verb) -> Result<Step> {
        Ok(Step::Call(Call::new(self.operands, verb)))
    }

    /// The same for a verb that leaves out NaN by itself, and not through an operator.
    fn skipping(mut self, mut verb: impl Verb) -> Result<Step> {
        if self.call.flag("skipNaN") {
            verb.skip_nan(&mut self.operands)?;
        }
        self.of(verb)
    }
}
