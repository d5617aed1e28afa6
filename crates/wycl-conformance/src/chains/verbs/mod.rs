//! One entry for each verb: how it is drawn, what it should give, and how it is called.

#[macro_use]
mod fold;
#[macro_use]
mod lines;

mod histogram;
mod index;
mod kernel;
mod keyed;
mod moves;
mod order;
mod random;
mod reduce;
mod select;
mod sort;

use std::fmt::Debug;
use std::rc::Rc;

use wycl::Result;

use super::draw::Draw;
use super::ending::{Ended, Ending, Target};
use super::kind::Kind;
use super::model::{Elements, Reader};
use super::operand::Area;

pub(super) type Drawer = fn(&mut Draw) -> Rc<dyn Verb>;

/// A theme has a few of these.
pub(super) const VERBS: &[Drawer] = &[
    drawn::<reduce::Reduce>,
    drawn::<reduce::Scan>,
    drawn::<reduce::Window>,
    drawn::<select::Select>,
    drawn::<select::Partition>,
    drawn::<select::Positions>,
    drawn::<sort::Sort>,
    drawn::<sort::Unique>,
    drawn::<order::Top>,
    drawn::<order::Quantiles>,
    drawn::<keyed::ByKey>,
    drawn::<keyed::ByRuns>,
    drawn::<keyed::GroupBy>,
    drawn::<index::Take>,
    drawn::<index::Scatter>,
    drawn::<index::Search>,
    drawn::<index::Repeat>,
    drawn::<index::Join>,
    drawn::<index::Shift>,
    drawn::<random::Integers>,
    drawn::<random::Sample>,
    drawn::<histogram::Histogram>,
    drawn::<moves::Store>,
    drawn::<kernel::Kernel>,
];

/// Every theme has these, which compile little.
pub(super) const MOVES: [Drawer; 4] =
    [WRITE, drawn::<moves::Fill>, drawn::<moves::CopyFrom>, drawn::<moves::Download>];
pub(super) const WRITE: Drawer = drawn::<moves::Write>;

fn drawn<V: Verb + 'static>(draw: &mut Draw) -> Rc<dyn Verb> {
    Rc::new(V::draw(draw))
}

pub(super) enum Output {
    /// The chain finds a place for it.
    Array(Kind, Vec<usize>),
    /// The number of results, for a verb that finds that on the device. It comes last.
    Count,
    /// The verb has drawn its own place.
    At(Area),
}

impl Output {
    pub(super) fn array(&self) -> (Kind, Vec<usize>) {
        match self {
            Self::Array(kind, shape) => (*kind, shape.clone()),
            Self::Count => (Kind::U32, vec![1]),
            Self::At(area) => (area.kind, area.shape()),
        }
    }
}

/// A call before it has an ending. Its `Debug` is its line in a report.
pub(super) trait Verb: Debug {
    fn draw(draw: &mut Draw) -> Self
    where
        Self: Sized;

    fn outputs(&self) -> Vec<Output>;

    /// The elements of each output. Late errors follow from what it reads, and from its calls of `check`.
    fn expect(&self, reader: &mut Reader<'_>) -> Vec<Elements>;

    fn launch(&self, target: &Target<'_>) -> Result<Ended>;

    fn endings(&self) -> &'static [Ending] {
        use Ending::{Prepare, ToDevice, ToHost, WriteTo};
        match self.outputs()[0] {
            Output::At(_) => &[WriteTo, WriteTo, Prepare],
            _ => &[ToHost, ToDevice, ToDevice, WriteTo, WriteTo, Prepare, Prepare],
        }
    }

    /// With a count, the eighths of its outputs' room that it may be given at the least.
    fn least_room(&self) -> usize {
        4
    }

    /// Whether an element that it writes loses its earlier errors.
    fn clears_errors(&self) -> bool {
        true
    }

    fn finds_length(&self) -> bool {
        matches!(self.outputs().last(), Some(Output::Count))
    }

    fn name(&self) -> &'static str {
        std::any::type_name::<Self>().rsplit("::").next().unwrap_or_default()
    }
}
