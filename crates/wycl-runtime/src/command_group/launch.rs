//! Cuts a kernel's range into dispatches.

use std::hash::{Hash, Hasher};
use std::iter::repeat_n;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use wycl_shaders::runtime::{ND_RANGE_KERNEL, RANGE_KERNEL, SUB_GROUP_KERNEL};

use super::{Code, Handler, Lowerable, Site};
use crate::cut::Cut;
use crate::error::check_limit;
use crate::gpu::{Arguments, Binding, Job, Params};
use crate::origin::Origin;
use crate::raw::{Internal, Runtime};
use crate::{Buffer, DeviceKind, Error, Result};

const GROUP_SIZE: u32 = 256;
/// Where a workgroup has work of its own at the end, an invocation takes this many items: the fewest that
/// leave no more workgroups than fill a GPU.
const ROUNDS: RangeInclusive<u64> = 4..=64;
const FILLING_GROUPS: u64 = 256;
/// Keeps 32-bit item numbers from wrapping.
const MAX_UNITS_IN_DISPATCH: u64 = 1 << 30;
/// With a range from the device, so many workgroups take turns. Those with nothing to do cost little.
const DEVICE_RANGE_GROUPS: u64 = 4096;
const MAX_ITEMS: u64 = 1 << 40;
const MAX_DISPATCHES: u64 = 1 << 18;

/// A kernel and its range. Return it from the closure given to [`Queue::submit`](crate::Queue::submit).
#[derive(Debug)]
#[must_use = "a kernel runs only if the command group returns it"]
pub struct Launch {
    pub(super) dimensions: u32,
    range: [u64; 3],
    pub(super) local_range: Option<[u32; 3]>,
    /// What replaces `range`, which is then its capacity.
    pub(super) device_range: Option<Buffer<u32>>,
    pub(super) body: Arc<str>,
    /// A kernel in Rust, which gives the body. Its dimensions are kept in reverse, so that the fastest is the first.
    pub(super) closure: Option<Box<dyn Lowerable>>,
}

/// How invocations are grouped.
#[derive(Clone, Copy, Hash)]
pub(super) struct Grouping {
    pub(super) size: u32,
    pub(super) has_rounds: bool,
}

impl Launch {
    pub(super) fn new<const N: usize>(
        mut range: [u64; N],
        mut local_range: Option<[u32; N]>,
        code: Code,
    ) -> Self {
        const { assert!(N >= 1 && N <= 3, "a range has 1 to 3 dimensions") };
        let (body, closure) = match code {
            Code::Wgsl(body) => (body, None),
            Code::Rust(closure) => {
                range.reverse();
                local_range.iter_mut().for_each(|local| local.reverse());
                (Arc::default(), Some(closure))
            }
        };
        fn padded<T: Copy + From<u8>>(values: &[T]) -> [T; 3] {
            std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(1.into()))
        }
        let local_range = local_range.map(|local| padded(&local));
        Self {
            dimensions: N as u32,
            range: padded(&range),
            local_range,
            device_range: None,
            body,
            closure,
        }
    }

    /// Reads the range from the device when the kernel starts, and so with no read-back. `range` has one
    /// length for each dimension, in the same order, and if any is zero no item runs. An `nd_range` is rounded up to whole
    /// workgroups.
    ///
    /// The range given before is the capacity, of at most 2³⁰ items, or workgroups of an `nd_range`. A length
    /// past it is cut to it, and sticks [`Error::LengthPastCapacity`] to all that the kernel writes.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let (x, count) = (queue.zeros::<u32>(4)?, queue.upload(&[3u32])?);
    /// queue.submit(|h| {
    ///     h.write("x", &x);
    ///     h.parallel_for([x.len()], "x[id.x] = 7u;").range_from(&count)
    /// })?;
    /// assert_eq!(x.download().wait()?, [7, 7, 7, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn range_from(self, range: &Buffer<u32>) -> Self {
        Self { device_range: Some(range.clone()), ..self }
    }

    /// The range in what a dispatch counts: groups for an `nd_range`, and otherwise items.
    fn units(&self) -> Result<[u64; 3]> {
        let longest = self.range.into_iter().max().unwrap_or(0);
        check_limit("items along one dimension of a range", longest, u32::MAX.into())?;
        check_limit(
            "items in a range",
            self.range.into_iter().fold(1, u64::saturating_mul),
            MAX_ITEMS,
        )?;
        let local = self.local_range.unwrap_or([1; 3]).map(u64::from);
        if let Some(axis) =
            (0..3).find(|&axis| local[axis] == 0 || !self.range[axis].is_multiple_of(local[axis]))
        {
            let cause = format!(
                "the local size {} does not divide the size {}",
                local[axis], self.range[axis]
            );
            return Err(Error::InvalidRange { cause });
        }
        Ok(std::array::from_fn(|axis| self.range[axis] / local[axis]))
    }
}

/// Covers all that the shader depends on.
struct Key<'a>(&'a Handler, &'a Launch, Grouping);

impl Hash for Key<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self(handler, launch, grouping) = self;
        (
            "kernel",
            &handler.environment,
            &launch.body,
            launch.dimensions,
            launch.local_range,
            launch.device_range.is_some(),
            launch.closure.is_some(),
            handler.has_sub_groups,
            grouping,
        )
            .hash(state);
        handler.extensions.iter().for_each(|extension| extension.hash(state));
    }
}

impl Handler {
    pub(crate) fn into_job(mut self, mut launch: Launch, origin: Option<Origin>) -> Result<Job> {
        self.error.take().map_or(Ok(()), Err)?;
        if let Some(closure) = &launch.closure {
            launch.units()?;
            self.environment.has_native_f64 = false;
            launch.body = closure.declare(&mut self, launch.range, launch.local_range)?;
            self.error.take().map_or(Ok(()), Err)?;
        }
        let launch = &launch;
        self.environment.check_aliasing()?;
        self.environment.check_owner(&self.queue)?;
        let (grouping, units) = (self.grouping(launch)?, launch.units()?);
        let (size, mut rounds) = (u64::from(grouping.size), 1);
        if grouping.has_rounds {
            // A software adapter has few cores to fill, and pays for each barrier.
            let filling =
                if self.queue.tuned_for() == DeviceKind::Cpu { 1 } else { FILLING_GROUPS };
            let wanted = units.iter().product::<u64>().div_ceil(size * filling).next_multiple_of(4);
            rounds = wanted.clamp(*ROUNDS.start(), *ROUNDS.end());
        }
        let per_group = if launch.local_range.is_some() { 1 } else { size * rounds };
        let max_groups = self.queue.capabilities().max_groups;
        let capacity =
            u64::from(max_groups).pow(2).saturating_mul(per_group).min(MAX_UNITS_IN_DISPATCH);
        // An empty range is one empty box, so that its kernel is still checked.
        let lens = if units.contains(&0) { [0; 3] } else { [units[2], units[1], units[0]] };
        let cut = Cut::in_order(lens.into(), capacity);
        check_limit("dispatches in a launch", cut.count(), MAX_DISPATCHES)?;
        let mut group_bounds = 0..=u64::MAX;
        if launch.device_range.is_some() {
            check_limit(
                "the capacity of a range from the device",
                lens.iter().product(),
                capacity,
            )?;
            // One workgroup must be there to check that range.
            group_bounds =
                1..=if launch.local_range.is_some() { u64::MAX } else { DEVICE_RANGE_GROUPS };
        }
        let units_in = |part: &[Range<u64>]| -> u64 {
            part.iter().map(|range| range.end - range.start).product()
        };
        let groups_in = |part: &[Range<u64>]| {
            u64::div_ceil(units_in(part), per_group)
                .clamp(*group_bounds.start(), *group_bounds.end())
        };
        let groups = cut.boxes().map(|part| groups_in(&part)).sum();
        let site = Site { group_size: grouping.size, groups };

        let (mut job, mut arguments) = (Job::new(&self.queue), Arguments::default());
        job.origin = origin;
        self.environment.check_lengths(&mut job)?;
        self.environment.bind(("kernel", &launch.body), &mut arguments)?;
        for extension in &mut self.extensions {
            extension.bind(&mut job, site, &mut arguments)?;
        }
        let files = match launch.local_range {
            None => RANGE_KERNEL,
            Some(_) if self.has_sub_groups => SUB_GROUP_KERNEL,
            Some(_) => ND_RANGE_KERNEL,
        };
        let pipeline =
            self.queue.pipeline(Key(&self, launch, grouping), files, &|shader, kernel| {
                self.assemble(shader, kernel, launch, grouping)
            })?;

        if let Some(range) = &launch.device_range {
            self.bind_range(&mut job, range, launch.dimensions, &mut arguments)?;
        }

        let (mut first_group, mut first_item) = (0, 0);
        let items_of_a_unit = if launch.local_range.is_some() { size } else { 1 };
        for (part, arguments) in cut.boxes().zip(repeat_n(arguments, cut.count() as usize)) {
            let xyz = [&part[2], &part[1], &part[0]];
            let params = Params::new(groups_in(&part), max_groups)
                .visiting(units_in(&part) * items_of_a_unit)
                .words("range", &launch.range.map(|len| len as u32))
                .words("origin", &xyz.map(|range| range.start as u32))
                .words("size", &xyz.map(|range| (range.end - range.start) as u32))
                .word("items", units_in(&part))
                .wide("first_item", first_item)
                .word("first_group", first_group)
                .word("rounds", rounds);
            job.dispatch(pipeline.clone(), &params, arguments)?;
            (first_group, first_item) =
                (first_group + groups_in(&part), first_item + units_in(&part));
        }
        self.extensions.iter().try_for_each(|extension| extension.finish(&mut job))?;
        Ok(job)
    }

    fn bind_range(
        &self,
        job: &mut Job,
        range: &Buffer<u32>,
        dimensions: u32,
        arguments: &mut Arguments,
    ) -> Result<()> {
        self.queue.check_owns(range.queue())?;
        if range.len() != dimensions.into() {
            return Err(Error::shape(
                "the range from the device",
                &[dimensions.into()],
                &[range.len()],
            ));
        }
        let mut range = range.raw().clone();
        // The kernel may write to it, and all workgroups must see the same.
        if self.environment.uses(&range.storage) || !range.is_dense() {
            let copy = job.scratch(range.element.clone(), range.len)?;
            job.copy(&std::mem::replace(&mut range, copy.clone()), &copy)?;
        }
        let binding = Binding::tight(&range);
        arguments.reads(&range.flat(), None);
        arguments.push_words(&[binding.local(range.offset) / 4]);
        arguments.bind("range", binding);
        Ok(())
    }

    /// The workgroup memory of its accessors and extensions.
    pub(super) fn local_bytes(&self, group_size: u32) -> u64 {
        let extensions = self
            .extensions
            .iter()
            .map(|extension| extension.local_bytes(group_size).next_multiple_of(16));
        self.environment.local_bytes() + extensions.sum::<u64>()
    }

    fn grouping(&self, launch: &Launch) -> Result<Grouping> {
        let capabilities = self.queue.capabilities();
        let memory_limit = u64::from(capabilities.max_local_memory_bytes);
        let grouping = if let Some(local) = launch.local_range {
            let size = local.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            check_limit("invocations in a workgroup", size, capabilities.max_group_size.into())?;
            let [max_y, max_z] = self.queue.device().max_local_size;
            check_limit("the local size in y", local[1].into(), max_y.into())?;
            check_limit("the local size in z", local[2].into(), max_z.into())?;
            Grouping { size: size as u32, has_rounds: false }
        } else if self.environment.local_bytes() > 0
            || self.has_sub_groups
            || self.extensions.iter().any(|e| e.needs_nd_range())
        {
            return Err(Error::InvalidRange {
                cause: "local accessors, sub-groups and group algorithms need an nd_range".into(),
            });
        } else {
            let mut size = GROUP_SIZE.min(capabilities.max_group_size);
            while size > 1 && self.local_bytes(size) > memory_limit {
                size /= 2;
            }
            Grouping { size, has_rounds: !self.extensions.is_empty() }
        };
        check_limit("bytes of workgroup memory", self.local_bytes(grouping.size), memory_limit)?;
        Ok(grouping)
    }
}
