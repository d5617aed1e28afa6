//! Segments' offsets as the kernels read them, and the second sort that brings each segment together.

use wycl_engine::internal::{
    Lines, Offsets, RawSource, Table, bind_bounds, check_fits, declare_bounds, dispatch,
};
use wycl_runtime::internal::{Arguments, Job, Length, RawBuffer, Runtime};
use wycl_runtime::{Element, Result};
use wycl_shaders::sort as wgsl;

use crate::keys::Keys;
use crate::planner::Planner;
use crate::sort::{Pairs, Values};

/// Appends the check of `offsets` into `source`, and returns them as words within its length.
pub fn checked_bounds(job: &mut Job, offsets: &Offsets, source: &RawSource) -> Result<RawBuffer> {
    let (count, group_size) = (offsets.buffer.len, Planner::of(job.queue()).group_size());
    check_fits(job.queue(), count, offsets.buffer.stride.try_into().unwrap_or(u32::MAX))?;
    let (bounds, length) = (job.scratch(u32::element_type(), count)?, source.length.as_ref());
    let pipeline = job.queue().pipeline(
        ("bounds", group_size, length.is_some()),
        wgsl::BOUNDS,
        &|shader, kernel| {
            kernel.set("GROUP_SIZE", group_size);
            Length::declare(length, shader, kernel);
            Ok(())
        },
    )?;
    dispatch(job, &pipeline, count.div_ceil(group_size.into()), |params| {
        let mut arguments = Arguments::default();
        arguments.bind("bounds", bounds.covering());
        length.iter().for_each(|length| length.bind(&mut arguments));
        let params = offsets.bind([0, count - 1], params, &mut arguments);
        Ok((params.word("count", count).word("data_len", source.shape[0]), arguments))
    })?;
    Ok(bounds)
}

/// Tags in one row of scratch memory, of which a `length` may say how many there are.
pub(crate) struct Tags<'a> {
    pub(crate) row: Table,
    pub(crate) length: Option<&'a Length>,
    pub(crate) bounds: &'a RawBuffer,
}

impl Tags<'_> {
    /// Puts the tags in the order of their segments, and keeps their order within each. Returns one more than
    /// each tag's segment, in that order too.
    pub(crate) fn group(&mut self, job: &mut Job) -> Result<Table> {
        let owners = self.locate(job, false)?;
        let mut source = RawSource::from(owners.view.clone());
        source.length = self.length.map(|length| length.along(1));
        let scratch = |job: &mut Job| Table::scratch(job, u32::element_type(), 1, owners.columns());
        let (sorted_owners, sorted_tags) = (scratch(job)?, scratch(job)?);
        let pairs = Pairs {
            lines: &Lines::new(source, &[false, true])?,
            keys: &Keys::of_words(0..self.bounds.len.ilog2() + 1),
            values: Values::Read(&self.row),
            sorted_keys: Some(&sorted_owners),
            sorted_values: Some(&sorted_tags),
        };
        pairs.sort(job)?;
        self.row = sorted_tags;
        Ok(sorted_owners)
    }

    /// Each tag's place within its segment.
    pub(crate) fn indices(&self, job: &mut Job) -> Result<Table> {
        self.locate(job, true)
    }

    fn locate(&self, job: &mut Job, gives_indices: bool) -> Result<Table> {
        let (count, group_size) = (self.row.columns(), Planner::of(job.queue()).group_size());
        let found = Table::scratch(job, u32::element_type(), 1, count)?;
        let key = ("segments of tags", group_size, gives_indices, self.length.is_some());
        let pipeline = job.queue().pipeline(key, wgsl::SEGMENTS, &|shader, kernel| {
            kernel.set("GROUP_SIZE", group_size);
            kernel.set("GIVES_INDICES", gives_indices);
            declare_bounds(shader, kernel);
            Length::declare(self.length, shader, kernel);
            Ok(())
        })?;
        dispatch(job, &pipeline, count.div_ceil(group_size.into()), |params| {
            let mut arguments = Arguments::default();
            arguments.bind("tags", self.row.binding());
            arguments.bind("found", found.binding());
            bind_bounds(self.bounds, &mut arguments);
            self.length.iter().for_each(|length| length.bind(&mut arguments));
            Ok((params.word("tag_count", count).word("bound_count", self.bounds.len), arguments))
        })?;
        Ok(found)
    }
}
