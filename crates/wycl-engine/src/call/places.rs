//! The endings of every call: its results go to the caller's places, to new memory, or to the host.

use std::sync::{Arc, Mutex, PoisonError};

use wycl_runtime::internal::{
    Convert, Copying, Job, Leftovers, Length, RawArray, RawBuffer, RawView, Runtime, pending,
    try_decode,
};
use wycl_runtime::{Element, Error, Order, Pending, Result};

use super::driver::Driver;
use super::{Call, Extent, Inputs, Output, several};
use crate::graph::Built;
use crate::sharing::check_apart;
use crate::source::RawSource;
use crate::stages::{Code, computed};

impl Call {
    /// The job that writes each output to its place, which has the right elements.
    pub fn job(self: &Arc<Self>, places: &[RawArray]) -> Built<Job> {
        let call = self.settled()?.0;
        check_places(call, places)?;
        if let Some(stores) = call.stores() {
            return several::job(stores, places);
        }
        let views = call.views_of(places, false)?;
        let (mut driver, inputs) = Driver::up_to(call)?;
        call.write(&mut driver, inputs, places, views).map(|()| driver.job)
    }

    /// Those of `places` that its outputs fit as they are. If they `may_have_other_room`, a length cuts what they get.
    pub(super) fn views_of(
        self: &Arc<Self>,
        places: &[RawArray],
        may_have_other_room: bool,
    ) -> Built<Vec<RawView>> {
        let mut views = Vec::with_capacity(places.len());
        for (place, output) in places.iter().zip(self.outputs()?) {
            views.extend(as_output(place, output, may_have_other_room)?);
        }
        Ok(views)
    }

    /// Appends the work of the call itself, whose results go to `places`.
    pub(super) fn write(
        self: &Arc<Self>,
        driver: &mut Driver,
        inputs: Inputs,
        places: &[RawArray],
        views: Vec<RawView>,
    ) -> Built<()> {
        let outputs = self.outputs()?;
        // No dispatch can read and write one buffer, or write it twice over.
        let mut is_direct = views.len() == places.len();
        for (n, (view, output)) in views.iter().zip(outputs).enumerate() {
            let is_shared = inputs.reads(&view.storage)
                || views[..n].iter().any(|other| other.storage.aliases(&view.storage));
            is_direct &= !is_shared || self.verb.works_in_place(&inputs, view)?;
            is_direct &= inputs
                .base
                .as_ref()
                .is_none_or(|base| !base.reads(&view.storage) || inputs.is_base(view));
            is_direct &= !matches!(output.extent, Extent::Found(_))
                || view.layout.shape == views[0].layout.shape;
        }
        let views = if is_direct { views } else { driver.scratch_for(self, outputs)? };
        let count =
            places[0].length.as_ref().filter(|_| is_direct).map(|length| length.count.clone());
        let arrays = driver.encode(self, inputs, views, count)?;

        let job = &mut driver.job;
        for ((mut array, output), place) in arrays.into_iter().zip(outputs).zip(places) {
            let is_flattened = place.view.layout.shape.len() != output.shape.len();
            if !is_direct {
                array = deliver(job, array, &place.view)?;
            }
            let Some(Length { count, axis, .. }) = &place.length else { continue };
            let layout = &array.view.layout;
            match array.length {
                Some(length) if is_flattened => {
                    let length = length.flattened(job, &layout.shape)?;
                    give_count(job, &length, count)?;
                }
                Some(length) => give_count(job, &length, count)?,
                None => {
                    let len = if is_flattened { layout.count() } else { layout.shape[*axis] };
                    job.overwrites(&count.flat(), None);
                    job.fill(count, &(len as u32).to_le_bytes())?;
                }
            }
        }
        Ok(())
    }

    /// The job that writes to new row-major memory, and that memory. If it `is_kept` it is as users see it on the device.
    pub fn job_with_outputs(self: &Arc<Self>, is_kept: bool) -> Built<(Job, Vec<RawArray>)> {
        let call = self.settled()?.0;
        let call = match call.stores() {
            Some([lone]) => lone,
            Some(stores) => return several::job_with_outputs(stores, is_kept),
            None => call,
        };
        let (mut driver, inputs) = Driver::up_to(call)?;
        call.write_anew(&mut driver, inputs, is_kept).map(|arrays| (driver.job, arrays))
    }

    /// Appends the work of the call itself, whose results go to new memory.
    pub(super) fn write_anew(
        self: &Arc<Self>,
        driver: &mut Driver,
        inputs: Inputs,
        is_kept: bool,
    ) -> Built<Vec<RawArray>> {
        let outputs = self.outputs()?;
        let new = |Output { element, shape, .. }: &Output| {
            let memory = driver.job.output(element.clone(), shape.iter().product(), is_kept)?;
            memory.view(shape, Order::RowMajor)
        };
        let views = outputs.iter().map(new).collect::<Result<_>>()?;
        let limited = outputs.iter().find(|output| is_kept && output.extent != Extent::Whole);
        let count = limited.map(|_| driver.job.output(u32::element_type(), 1, true)).transpose()?;
        let mut arrays = driver.encode(self, inputs, views, count.clone())?;
        for (array, output) in
            arrays.iter_mut().zip(outputs).filter(|(_, output)| is_kept && output.flattens())
        {
            *array = output.seen(array.clone(), &mut driver.job)?;
        }
        if let Some((output, count)) = limited.zip(count) {
            let found = arrays.iter().find_map(|array| array.length.as_ref());
            give_count(&mut driver.job, found.expect("it has one"), &count)?;
            let limited =
                |array: &RawArray| Some((array.view.clone(), array.length.as_ref()?.axis));
            let views = Mutex::new(arrays.iter().filter_map(limited).collect());
            let leftovers = Some(Arc::new(Unclean { count: count.clone(), views }) as _);
            let kept = Length { count, axis: 0, is_selected: self.is_selected(output), leftovers };
            for length in arrays.iter_mut().filter_map(|array| array.length.as_mut()) {
                *length = kept.along(length.axis);
            }
        }
        Ok(arrays)
    }

    /// Submits the call into new memory.
    pub fn to_device(self: &Arc<Self>) -> Built<Vec<RawArray>> {
        let (job, arrays) = self.job_with_outputs(true)?;
        Ok(job.run().map(|_| arrays)?)
    }

    /// Submits the call, and gives `convert` the shape and the bytes of its first output, once they reach the host.
    pub fn download<T: 'static>(self: &Arc<Self>, convert: impl Convert<T>) -> Built<Pending<T>> {
        let mut fetching = self.fetching()?;
        #[cfg(not(target_family = "wasm"))]
        if let (Some(job), [RawArray { view, length: None }]) =
            (&mut fetching.job, fetching.arrays.as_slice())
        {
            job.answers_with(&view.storage);
        }
        Ok(fetching.next(convert)?)
    }

    /// The call, ready to bring its outputs to the host.
    pub fn fetching(self: &Arc<Self>) -> Built<Fetching<'_>> {
        let (job, arrays) = self.job_with_outputs(false)?;
        Ok(Fetching { job: Some(job), arrays: arrays.into_iter(), outputs: self.outputs()?.iter() })
    }

    /// The same for its bytes alone.
    pub fn download_bytes(self: &Arc<Self>) -> Built<Pending<Vec<u8>>> {
        self.download(|_, bytes: &[u8]| try_decode(bytes))
    }

    /// The same for two outputs.
    pub fn download_both<A: Send + 'static, B: 'static>(
        self: &Arc<Self>,
        first: impl Convert<A>,
        second: impl Convert<B>,
    ) -> Built<Pending<(A, B)>> {
        let mut fetching = self.fetching()?;
        let (first, second) = (fetching.next(first)?, fetching.next(second)?);
        Ok(pending(async move { Ok((first.await?, second.await?)) }))
    }
}

/// A call that is submitted with the download of its first output.
pub struct Fetching<'a> {
    job: Option<Job>,
    arrays: std::vec::IntoIter<RawArray>,
    outputs: std::slice::Iter<'a, Output>,
}

impl Fetching<'_> {
    /// Gives `convert` the shape and the bytes of the next output, once they reach the host.
    pub fn next<T: 'static>(&mut self, convert: impl Convert<T>) -> Result<Pending<T>> {
        let (array, &Output { is_flat, .. }) =
            self.arrays.next().zip(self.outputs.next()).expect("it has another output");
        let job = self.job.take().unwrap_or_else(|| {
            let mut later = Job::new(&array.view.queue);
            later.reads(&array.view, None);
            later
        });
        array.download_after(job, move |shape: Vec<u64>, bytes: &[u8]| {
            convert(if is_flat { vec![shape.iter().product()] } else { shape }, bytes)
        })
    }
}

/// Refuses places that cannot be written, or that overlap.
fn check_places(call: &Call, places: &[RawArray]) -> Result<()> {
    for (n, place @ RawArray { view, .. }) in places.iter().enumerate() {
        call.operands.source.queue().check_owns(&view.queue)?;
        view.check_is_buffer()?;
        view.layout.check_disjoint(view.element.size)?;
        places[..n].iter().try_for_each(|earlier| check_apart(&earlier.view, view))?;
        for length in places.iter().filter_map(|place| place.length.as_ref()) {
            check_apart(&length.count.flat(), view)?;
        }
        place.whole()?;
    }
    Ok(())
}

/// `place` in the shape of `output`, or none if the results fit it only by way of a copy.
fn as_output(
    place: &RawArray,
    output: &Output,
    may_have_other_room: bool,
) -> Result<Option<RawView>> {
    let (shape, count) = (&place.view.layout.shape, output.shape.iter().product::<u64>());
    let (given, own) = (place.length.as_ref().map(|length| length.axis), output.extent.axis());
    let is_flat = output.is_flat && shape.len() == 1 && output.shape.len() != 1;
    let (expected, own) = match is_flat {
        true if given.is_none() || output.flattens() => (&vec![count], own.map(|_| 0)),
        _ => (&output.shape, own),
    };
    if given.zip(own).is_some_and(|(given, own)| given != own) && shape.len() == expected.len() {
        let what = format!("the output, whose length must lie along axis {},", own.unwrap_or(0));
        return Err(Error::shape(&what, expected, shape));
    }
    let is_found = matches!(output.extent, Extent::Found(_));
    // Only a length can say how much of a place with other room was written.
    let free = own.filter(|_| is_found || may_have_other_room).or(given);
    let has_other_room = |axis: usize| {
        shape.len() == expected.len()
            && (0..shape.len()).all(|at| at == axis || shape[at] == expected[at])
            && (own.is_some() || shape[axis] >= expected[axis])
    };
    if **shape == **expected || (count == 1 && place.view.layout.count() == 1 && !is_found) {
        // Some kernels write every segment that there is room for, and only a copy stops at their number.
        let is_direct = !matches!(output.extent, Extent::Segments(_));
        return is_direct.then(|| place.view.reshaped(&output.shape)).transpose();
    }
    match free.filter(|&axis| has_other_room(axis)) {
        Some(_) => Ok(is_found.then(|| place.view.clone())),
        None => Err(Error::shape("the output", &output.seen_shape(), shape)),
    }
}

/// Appends the copy of `results` to a `place` that [`as_output`] allows. Returns what it has written there.
fn deliver(job: &mut Job, mut results: RawArray, place: &RawView) -> Result<RawArray> {
    let has_rank_of =
        |results: &RawArray| results.view.layout.shape.len() == place.layout.shape.len();
    if place.layout.count() != results.view.layout.count() && !has_rank_of(&results) {
        results = results.flattened(job)?;
    }
    let shape = results.view.layout.shape.clone();
    let mut view = if has_rank_of(&results) { place.clone() } else { place.reshaped(&shape)? };
    if let Some(axis) = (0..shape.len()).find(|&axis| shape[axis] != view.layout.shape[axis]) {
        let room = shape[axis].min(view.layout.shape[axis]);
        results.length = results.length.map(|length| length.checked(job, room)).transpose()?;
        results.view.layout = results.view.layout.slice(axis, 0..room, 1)?;
        view.layout = view.layout.slice(axis, 0..room, 1)?;
    }
    job.changes(place);
    job.overwrites(&view, Length::bound(results.length.as_ref()));
    RawSource::from(results.clone()).store(job, &view)?;
    Ok(RawArray { view, length: results.length })
}

/// Appends the copy of a `length` that the job has checked or found, unless it is in `count` already.
fn give_count(job: &mut Job, length: &Length, count: &RawBuffer) -> Result<()> {
    job.on_own_writes(|job| match length.count.storage.aliases(&count.storage) {
        true if length.count.offset == count.offset => Ok(()),
        true => {
            let between = length.copied(job, Copying::Plain)?;
            job.copy_length(&between.count, count, Copying::Plain)
        }
        false => job.copy_length(&length.count, count, Copying::Plain),
    })
}

/// New outputs, each with the axis that `count` limits.
struct Unclean {
    count: RawBuffer,
    views: Mutex<Vec<(RawView, usize)>>,
}

impl Leftovers for Unclean {
    /// What lies past the length is a prefix too, of each view backwards.
    fn clear(&self) -> Result<()> {
        let mut views = self.views.lock().unwrap_or_else(PoisonError::into_inner);
        let Some((first, axis)) = views.first() else { return Ok(()) };
        let (mut job, capacity, word) =
            (Job::new(&first.queue), first.layout.shape[*axis], u32::element_type);
        let (rest, whole) = (job.scratch(word(), 1)?, job.word(capacity as u32)?);
        computed(
            "capacity - x",
            word(),
            &[("x", &self.count.flat().into()), ("capacity", &whole.into())],
        )?
        .store(&mut job, &rest.flat())?;
        for (view, axis) in views.iter() {
            let code = Code::new("Value()", view.element.clone(), None);
            let zeros = RawSource::fuse(&view.queue, code.into(), view.layout.shape.to_vec(), &[])?;
            let backwards = view.with(view.layout.slice(*axis, 0..capacity, -1)?);
            zeros.up_to(Some(&Length::in_word(rest.clone(), *axis))).store(&mut job, &backwards)?;
        }
        job.run().map(|_| views.clear())
    }
}
