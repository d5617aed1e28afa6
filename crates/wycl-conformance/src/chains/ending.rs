//! The four endings of a call, with the types of their results put aside.

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use wycl::{Array, Buffer, Error, Event, Pending, Plan, Prefix, Result, View};

use super::kind::{Value, Whole};
use super::memory::{Held, Memory};
use super::operand::{Area, Length};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ending {
    ToHost,
    ToDevice,
    WriteTo,
    Prepare,
}

/// Where a call's results go.
pub(super) struct Target<'a> {
    pub(super) memory: &'a Memory,
    pub(super) ending: Ending,
    pub(super) places: &'a [Area],
}

impl Target<'_> {
    pub(super) fn view<T: Whole>(&self, output: usize) -> Result<View<T>> {
        self.memory.view(&self.places[output])
    }

    /// The first place, with the last as its count.
    pub(super) fn prefix<T: Whole>(&self) -> Result<Prefix<T>> {
        let count = self.places[self.places.len() - 1].clone();
        self.memory.prefix(&self.places[0], &Length { count, axis: 0 })
    }
}

pub(super) type Arrival = LocalBoxFuture<'static, Result<Vec<Vec<Value>>>>;

/// What an ending gives.
pub(super) enum Ended {
    Host(Arrival),
    Device(Vec<Held>),
    Written(Event),
    Prepared(Plan),
}

impl Ended {
    /// What other endings refuse at once, this one holds in its future.
    pub(super) fn host(mut arrival: Arrival) -> Result<Self> {
        match (&mut arrival).now_or_never() {
            Some(Err(error @ (Error::LimitExceeded { .. } | Error::InvalidArgument { .. }))) => {
                Err(error)
            }
            Some(outcome) => Ok(Self::Host(Box::pin(async { outcome }))),
            None => Ok(Self::Host(arrival)),
        }
    }
}

/// Gives `$call` the ending of `$target`. The places are those that its `write_to` takes.
macro_rules! end {
    ($call:expr, $target:expr, $($place:expr),+) => {{
        use crate::chains::ending::{Ended, Ending, Made, arrival};
        let call = $call;
        Ok(match $target.ending {
            Ending::ToHost => Ended::host(arrival(call.to_host()))?,
            Ending::ToDevice => Ended::Device(call.to_device()?.held()),
            Ending::WriteTo => Ended::Written(call.write_to($($place),+)?),
            Ending::Prepare => Ended::Prepared(call.prepare($($place),+)?),
        })
    }};
}

pub(super) fn arrival<F: Fetched + 'static>(pending: Pending<F>) -> Arrival {
    Box::pin(async move { pending.await.map(F::outputs) })
}

/// Results on the host.
pub(super) trait Fetched {
    fn outputs(self) -> Vec<Vec<Value>>;
}

impl<T: Whole> Fetched for T {
    fn outputs(self) -> Vec<Vec<Value>> {
        vec![self].outputs()
    }
}

impl<T: Whole> Fetched for Vec<T> {
    fn outputs(self) -> Vec<Vec<Value>> {
        vec![self.into_iter().map(T::value).collect()]
    }
}

impl<T: Whole> Fetched for Array<T> {
    fn outputs(self) -> Vec<Vec<Value>> {
        self.into_vec().outputs()
    }
}

impl<A: Whole, B: Whole> Fetched for (Array<A>, Array<B>) {
    fn outputs(self) -> Vec<Vec<Value>> {
        [self.0.outputs(), self.1.outputs()].concat()
    }
}

/// A partition's two parts, as its buffer and its count.
impl<T: Whole> Fetched for (Vec<T>, Vec<T>) {
    fn outputs(self) -> Vec<Vec<Value>> {
        let count = vec![vec![self.0.len() as Value]];
        [[self.0, self.1].concat().outputs(), count].concat()
    }
}

/// Results in new buffers. A count comes last.
pub(super) trait Made {
    fn held(self) -> Vec<Held>;
}

impl<T: Whole> Made for Buffer<T> {
    fn held(self) -> Vec<Held> {
        View::from(self).held()
    }
}

impl<T: Whole> Made for View<T> {
    fn held(self) -> Vec<Held> {
        vec![Held::new(move || self.as_buffer())]
    }
}

impl<T: Whole> Made for Prefix<T> {
    fn held(self) -> Vec<Held> {
        vec![Held::of_prefix(self.clone()), Held::new(move || self.count())]
    }
}

impl<A: Made, B: Made> Made for (A, B) {
    fn held(self) -> Vec<Held> {
        let mut first = self.0.held();
        let count = first.split_off(1);
        first.extend(self.1.held().into_iter().take(1).chain(count));
        first
    }
}
