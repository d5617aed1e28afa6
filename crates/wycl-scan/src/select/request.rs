//! Checks a selection, and puts its steps in order: the flags, the copies and the count.

use wycl_engine::internal::{
    Length, Limits, RawSource, Sharing, Tuning, broadcast_mask, copy_length, iota, new_output,
};
use wycl_runtime::internal::{
    Job, RawBuffer, RawView, Runtime, ScalarType, check_limit, element_count, resolve_axes,
};
use wycl_runtime::{Element, Error, Order, Result};

use super::planner::{MAX_ELEMENTS, Planner};

/// Which elements are kept.
#[derive(Clone)]
pub enum Flags {
    /// Those for which this source of bools is true.
    Where(RawSource),
    /// Those at which a run starts in this source. If it `closes`, so is the place after its last element.
    #[allow(missing_docs)]
    Runs { of: RawSource, closes: bool },
}

/// A selection, before it has a place for its elements.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct SelectRequest {
    pub source: RawSource,
    pub flags: Flags,
    /// With none, the source is flattened in row-major order.
    pub axis: Option<i32>,
    /// Whether the elements that are not kept follow those that are.
    pub keeps_rest: bool,
}

impl SelectRequest {
    /// The selection from all of `source`.
    pub fn new(source: RawSource, flags: Flags) -> Self {
        Self { source, flags, axis: None, keeps_rest: false }
    }

    /// The first element of each run in `source`.
    pub fn run_values(source: RawSource) -> Self {
        Self::new(source.clone(), Flags::Runs { of: source, closes: false })
    }

    /// Where each run in `of` starts, and where the last one ends, as this type of `integer`.
    pub fn run_offsets(of: RawSource, integer: ScalarType) -> Result<Self> {
        let places = iota(&of.queue, &[of.shape.iter().product::<u64>() + 1], integer)?;
        Ok(Self::new(places, Flags::Runs { of, closes: true }))
    }

    /// The selection of the same elements' indices, as this type of `integer`.
    pub fn of_indices(self, integer: ScalarType) -> Result<Self> {
        let ((axis, shape), source) = (self.largest_output()?, &self.source);
        let shape = if self.axis.is_some() { &shape[axis..=axis] } else { &source.shape[..] };
        let mut indices = iota(&source.queue, shape, integer)?;
        // One along another axis stays out of place, and is refused when the selection runs.
        indices.length =
            source.length.as_ref().map(|length| length.along(length.axis.abs_diff(axis)));
        Ok(Self { source: indices, axis: None, ..self })
    }

    /// The selected axis of the output, and the output's shape if every element is kept.
    pub fn largest_output(&self) -> Result<(usize, Vec<u64>)> {
        let shape = &self.source.shape;
        let (axis, shape) = match self.axis {
            Some(axis) => (resolve_axes(&[axis], shape.len())?[0], shape.clone()),
            None => (0, vec![element_count(shape)?]),
        };
        check_limit("elements to select from", shape[axis], MAX_ELEMENTS).map(|()| (axis, shape))
    }

    /// The source of the flags, in the shape of the selected axes.
    fn flagged(&self, axis: usize) -> Result<RawSource> {
        match &self.flags {
            Flags::Where(bools) if self.axis.is_some() => {
                broadcast_mask(bools.clone(), &self.source.shape[axis..=axis])
            }
            Flags::Where(bools) => broadcast_mask(bools.clone(), &self.source.shape),
            Flags::Runs { of, .. } if of.shape.len() == 1 => Ok(of.clone()),
            Flags::Runs { of, .. } => Err(Error::ShapeMismatch {
                expected: vec![element_count(&of.shape)?],
                found: of.shape.clone(),
            }),
        }
    }

    /// The source and that of the flags, each with the length on the device that either has, checked.
    fn checked_sources(&self, job: &mut Job, axis: usize) -> Result<[RawSource; 2]> {
        let (mut source, mut flagged) = (self.source.clone(), self.flagged(axis)?);
        job.queue().check_owns(&flagged.queue)?;
        // A selection has a length of its own along its axis, and can have no other.
        let stray = [(&source, axis), (&flagged, 0)].into_iter().filter(|(source, axis)| {
            source.length.as_ref().is_some_and(|length| length.axis != *axis)
        });
        let what = "lengths on the device along an axis that is not the selected one";
        check_limit(what, stray.count() as u64, 0)?;
        let own = source.length.as_ref().map(|length| length.along(0));
        flagged.length = Length::common(own, flagged.length)?;
        let flagged = flagged.checked(job)?.into_owned();
        let closes = matches!(self.flags, Flags::Runs { closes: true, .. });
        source.length =
            flagged.length.as_ref().filter(|_| !closes).map(|length| length.along(axis));
        Ok([source, flagged])
    }

    /// Appends the work that writes the kept elements to `output`, and their number to `count`.
    pub fn encode(&self, job: &mut Job, output: &RawView, count: &Length) -> Result<()> {
        let (axis, mut expected) = self.largest_output()?;
        let (len, found) = (expected[axis], &output.layout.shape);
        job.queue().check_owns(&output.queue)?;
        output.check_is_buffer()?;
        let capacity = found.get(axis).copied().unwrap_or(0);
        expected[axis] = if self.keeps_rest { capacity.max(len) } else { capacity };
        if *found != expected || count.axis != axis {
            let input = if *found == expected {
                format!("the output, whose length must lie along axis {axis},")
            } else {
                "the output".into()
            };
            expected[axis] = len;
            return Err(Error::InvalidShape { input, expected, found: found.clone() });
        }
        output.layout.check_disjoint(output.element.size)?;
        if count.count.storage.aliases(&output.storage)
            && output.layout.span(output.element.size).contains(&count.count.flat().layout.offset)
        {
            let (shape, strides) = (found.clone(), output.layout.strides.clone());
            return Err(Error::OverlappingOutput { shape, strides });
        }
        let (limits, tuning) = (&Limits::of(job.queue()), &Tuning::of(job.queue()));
        let (planner, [source, flagged]) =
            (Planner { limits, tuning }, self.checked_sources(job, axis)?);

        let marks = self.flag(job, &planner, &flagged)?;
        // A flat output may be a whole table that it selects from.
        let mut like_source = output.clone();
        if let Ok(layout) = output.layout.reshape(&source.shape) {
            like_source.layout = layout;
        }
        let is_apart = matches!(source.sharing(&like_source)?, Sharing::None);
        let mut kept = marks.counts.slice(marks.counts.len - 1..)?;
        // Kernels read it from the start of a buffer, and within the capacity.
        if capacity < len || self.keeps_rest || !is_apart {
            let last_count = std::mem::replace(&mut kept, job.scratch(u32::element_type(), 1)?);
            copy_length(job, &last_count, &kept, (capacity < len).then_some(capacity))?;
        }
        if self.keeps_rest {
            let layout = output.layout.slice(axis, 0..len, 1)?.reshape(&source.shape)?;
            job.overwrites(
                &RawView { layout, ..output.clone() },
                Length::bound(source.length.as_ref()),
            );
            job.changes(output);
        } else {
            job.overwrites(output, Some((&kept, axis)));
        }
        if is_apart {
            self.gather(job, &planner, &source, &marks, &kept, output)?;
        } else {
            // An element may be overwritten before another workgroup has read it.
            let mut output = output.clone();
            output.layout = output.layout.slice(axis, 0..capacity.min(len), 1)?;
            let between = job
                .scratch(output.element.clone(), output.layout.count())?
                .view(&output.layout.shape, Order::RowMajor)?;
            self.gather(job, &planner, &source, &marks, &kept, &between)?;
            let mut written = RawSource::from(between);
            written.length = Some(Length::trusted(kept.clone(), axis));
            if self.keeps_rest {
                (written.shape, written.length) = (source.shape.clone(), source.length.clone());
                written.views[0].layout = written.views[0].layout.reshape(&source.shape)?;
                output.layout = output.layout.reshape(&source.shape)?;
            }
            written.store(job, &output)?;
        }
        copy_length(job, &kept, &count.count, None)
    }

    /// The job that writes the kept elements to `output`, and their number to its `count`.
    pub fn job(&self, output: &RawView, count: &Length) -> Result<Job> {
        let mut job = Job::new(&self.source.queue);
        self.encode(&mut job, output, count).map(|()| job)
    }

    /// Submits the selection into a new buffer with room for all elements. What it leaves unwritten there
    /// is cleared only in a partition.
    pub fn to_device(&self) -> Result<(RawView, Length)> {
        let ((axis, shape), mut job) = (self.largest_output()?, Job::new(&self.source.queue));
        let is_cleared = self.keeps_rest
            && (self.source.length.is_some() || self.flagged(axis)?.length.is_some());
        let output = new_output(&mut job, self.source.element(), &shape, is_cleared)?;
        let count =
            Length::of(&output, axis, &RawBuffer::output(job.queue(), u32::element_type(), 1)?)?;
        self.encode(&mut job, &output, &count)?;
        job.run().map(|_| (output, count))
    }

    /// The length on the device of what is selected from, if it has one.
    pub fn source_length(&self) -> Result<Option<Length>> {
        Ok(self.source.length.clone().or(self.flagged(0)?.length))
    }
}
