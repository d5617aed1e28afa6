//! Calls that only yield other sources, and the endings that store several of those in one job.

use std::sync::{Arc, OnceLock};

use wycl_runtime::Result;
use wycl_runtime::internal::{Copying, Job, MaybeSend, MaybeSync, RawArray, Runtime};

use super::driver::{Driver, Ready};
use super::{Call, Checked, Inputs, Operands, Output, Storing, Verb};
use crate::graph::{Built, Graph};
use crate::rows::fused;

/// A verb that is made of other calls and maps. Its results fuse into their readers as those would, and only those
/// that are read are computed.
pub trait Composition: MaybeSend + MaybeSync + 'static {
    /// Its results, for checked `operands`.
    fn compose(&self, operands: &Operands) -> Built<Vec<Graph>>;

    /// How many of those an ending gives. The others are only sources.
    fn ended(&self) -> usize {
        usize::MAX
    }

    /// The bytes of its lone result in another form, such as wider elements, if an ending would store that faster.
    fn quicker_to_store(&self, _operands: &Operands) -> Built<Option<Graph>> {
        Ok(None)
    }
}

impl<C: Composition> Verb for C {
    fn rewritten(&self, operands: &Operands) -> Built<Option<Arc<Call>>> {
        let mut results = self.compose(operands)?;
        match self.quicker_to_store(operands)? {
            Some(wide) => Call::stored_as(results.remove(0), wide).map(Some),
            None => Call::yielding(results, self.ended()).map(Some),
        }
    }

    fn outputs(&self, _: &Operands) -> Result<Vec<Output>> {
        unreachable!("it is rewritten")
    }

    fn encode(&self, _: &mut Job, _: Inputs, _: &[RawArray]) -> Result<()> {
        unreachable!("it is rewritten")
    }
}

impl Call {
    /// The call whose outputs are `sources`, which have one length on the device at most. An ending gives the first `ended`.
    pub fn yielding(sources: Vec<Graph>, ended: usize) -> Built<Arc<Self>> {
        let stores = match &sources[..ended.min(sources.len())] {
            [lone] => vec![Self::storing(lone.clone())?],
            // Results that one call stores share their count.
            [first, others @ ..] if others.iter().all(|other| other.shape() == first.shape()) => {
                vec![Self::storing_all(Operands {
                    others: others.into(),
                    ..Operands::of(first.clone())
                })]
            }
            all => all.iter().map(copying).collect(),
        };
        Self::with_stores(sources, stores)
    }

    /// The call whose output is `source`, which an ending has `store` write in a faster way.
    pub fn stored_by(source: Graph, store: Arc<Self>) -> Built<Arc<Self>> {
        Self::with_stores(vec![source], vec![store])
    }

    /// The call whose outputs are `sources` of any shapes and lengths.
    pub fn of_all(sources: Vec<Graph>) -> Built<Arc<Self>> {
        sources.iter().try_for_each(|source| sources[0].queue().check_owns(source.queue()))?;
        let stores =
            fused(&sources).map_or_else(|| sources.iter().map(copying).collect(), |all| vec![all]);
        Self::with_stores(sources, stores)
    }

    fn with_stores(sources: Vec<Graph>, stores: Vec<Arc<Self>>) -> Built<Arc<Self>> {
        let outputs = stores.iter().map(Self::outputs).collect::<Built<Vec<_>>>()?.concat();
        let operands = Operands::of(sources[0].clone());
        let checked = OnceLock::from(Ok(Checked::Yields { outputs, sources, stores }));
        Ok(Arc::new(Call { operands, checked, verb: Storing { is_flat: false } }))
    }

    /// The calls that an ending makes, if it only yields other sources.
    pub(super) fn stores(&self) -> Option<&[Arc<Self>]> {
        let Some(Ok(Checked::Yields { stores, .. })) = self.checked.get() else { return None };
        Some(stores)
    }
}

/// One of several sources may be read by another, so its own call cannot write its place.
fn copying(source: &Graph) -> Arc<Call> {
    Call::storing_all(Operands::of(source.clone()))
}

/// Appends all that `calls` need, and returns the inputs of each.
fn up_to(calls: &[Arc<Call>]) -> Built<(Driver, Vec<Inputs>)> {
    let mut driver = Driver::new(calls[0].operands.source.queue());
    driver.prepare(calls)?;
    let inputs = calls.iter().map(|call| Ok(driver.inputs(call)?.0)).collect::<Built<_>>()?;
    Ok((driver, inputs))
}

pub(super) fn job(calls: &[Arc<Call>], places: &[RawArray]) -> Built<Job> {
    // Each call has one output, or there is only one call.
    let own_places = || calls.iter().zip(places.chunks(places.len() / calls.len()));
    let fitting =
        |(call, own): (&Arc<Call>, _)| call.views_of(own, call.is_selected(&call.outputs()?[0]));
    let views = own_places().map(fitting).collect::<Built<Vec<_>>>()?;
    let (mut driver, mut all) = up_to(calls)?;
    // Each source must see what the earlier places held before.
    for (n, inputs) in all.iter_mut().enumerate() {
        let counts =
            places[..n].iter().filter_map(|place| Some(&place.length.as_ref()?.count.storage));
        if places[..n]
            .iter()
            .map(|place| &place.view.storage)
            .chain(counts)
            .any(|written| inputs.reads(written))
        {
            let mut ready = Ready { source: inputs.source.clone(), leases: vec![] };
            driver.store(&mut ready, false)?;
            inputs.source = ready.source;
        }
    }
    // Places that share a count must get equal lengths.
    for n in 1..all.len() {
        let count = |n: usize| places[n].length.as_ref();
        let shares = |earlier: &usize| count(*earlier).zip(count(n)).is_some_and(|(a, b)| a.is(b));
        let earlier = (0..n).rfind(shares).and_then(|earlier| all[earlier].source.length.clone());
        if let Some((own, earlier)) = all[n].source.length.as_mut().zip(earlier) {
            *own = own.copied(&mut driver.job, Copying::Equal(&earlier.count))?;
        }
    }
    for (((call, own), inputs), views) in own_places().zip(all).zip(views) {
        call.write(&mut driver, inputs, own, views)?;
    }
    Ok(driver.job)
}

pub(super) fn job_with_outputs(calls: &[Arc<Call>], is_kept: bool) -> Built<(Job, Vec<RawArray>)> {
    let ((mut driver, all), mut arrays) = (up_to(calls)?, Vec::new());
    for (call, inputs) in calls.iter().zip(all) {
        arrays.extend(call.write_anew(&mut driver, inputs, is_kept)?);
    }
    Ok((driver.job, arrays))
}
