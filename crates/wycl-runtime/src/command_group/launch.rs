//! Cuts a kernel's range into dispatches, and assembles its shader.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use wycl_shaders::runtime::{ND_RANGE_KERNEL, RANGE_KERNEL};

use super::{Handler, Site};
use crate::cut::Cut;
use crate::error::check_limit;
use crate::gpu::{Arguments, Job, Params};
use crate::raw::Runtime;
use crate::wgsl::{Scope, Shader};
use crate::{Error, Result};

/// What the runtime gives a kernel's body.
pub(super) const ITEM_NAMES: [&str; 6] =
    ["id", "local_id", "local_linear_id", "group_id", "local_range", "group_range"];

const GROUP_SIZE: u32 = 256;
/// Items an invocation takes when the group has work of its own at the end.
const LONG_LIVED_ROUNDS: u32 = 64;
/// Keeps 32-bit item numbers from wrapping.
const MAX_UNITS_IN_DISPATCH: u64 = 1 << 30;
const MAX_ITEMS: u64 = 1 << 40;
const MAX_DISPATCHES: u64 = 1 << 18;

/// A kernel and its range. Return it from the closure given to [`Queue::submit`](crate::Queue::submit).
#[derive(Debug)]
#[must_use = "a kernel runs only if the command group returns it"]
pub struct Launch {
    dimensions: u32,
    range: [u64; 3],
    local_range: Option<[u32; 3]>,
    body: String,
}

/// How invocations are grouped.
#[derive(Clone, Copy, Hash)]
struct Grouping {
    size: u32,
    rounds: u32,
}

impl Launch {
    pub(super) fn new<const N: usize>(
        range: [u64; N],
        local_range: Option<[u32; N]>,
        body: &str,
    ) -> Self {
        const { assert!(N >= 1 && N <= 3, "a range has 1 to 3 dimensions") };
        fn padded<T: Copy + From<u8>>(values: &[T]) -> [T; 3] {
            std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(1.into()))
        }
        let local_range = local_range.map(|local| padded(&local));
        Self { dimensions: N as u32, range: padded(&range), local_range, body: body.into() }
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
            grouping,
        )
            .hash(state);
        handler.extensions.iter().for_each(|extension| extension.hash(state));
    }
}

impl Handler {
    pub(crate) fn into_job(mut self, launch: &Launch) -> Result<Job> {
        self.error.take().map_or(Ok(()), Err)?;
        self.environment.check_owner(&self.queue)?;
        let (grouping, units) = (self.grouping(launch)?, launch.units()?);
        let per_group = if launch.local_range.is_some() {
            1
        } else {
            u64::from(grouping.size * grouping.rounds)
        };
        let max_groups = self.queue.capabilities().max_groups;
        let capacity =
            u64::from(max_groups).pow(2).saturating_mul(per_group).min(MAX_UNITS_IN_DISPATCH);
        // An empty range is one empty box, so that its kernel is still checked.
        let lens = if units.contains(&0) { [0; 3] } else { [units[2], units[1], units[0]] };
        let cut = Cut::in_order(lens.into(), capacity);
        check_limit("dispatches in a launch", cut.count(), MAX_DISPATCHES)?;
        let units_in =
            |part: &[Range<u64>]| part.iter().map(|range| range.end - range.start).product();
        let groups_in = |part: &[Range<u64>]| u64::div_ceil(units_in(part), per_group);
        let groups = cut.boxes().map(|part| groups_in(&part)).sum();
        let site = Site { group_size: grouping.size, groups };

        let (mut job, mut arguments) = (Job::new(&self.queue), Arguments::default());
        self.environment.bind(("kernel", &launch.body), &mut arguments)?;
        for extension in &mut self.extensions {
            extension.bind(&mut job, site, &mut arguments)?;
        }
        let files = if launch.local_range.is_some() { ND_RANGE_KERNEL } else { RANGE_KERNEL };
        let pipeline =
            self.queue.pipeline(Key(&self, launch, grouping), files, &|shader, kernel| {
                self.assemble(shader, kernel, launch, grouping)
            })?;

        let (mut first_group, mut first_item) = (0, 0);
        for part in cut.boxes() {
            let xyz = [&part[2], &part[1], &part[0]];
            let params = Params::new(groups_in(&part), max_groups)
                .words("range", &launch.range.map(|len| len as u32))
                .words("origin", &xyz.map(|range| range.start as u32))
                .words("size", &xyz.map(|range| (range.end - range.start) as u32))
                .word("items", units_in(&part))
                .wide("first_item", first_item)
                .word("first_group", first_group);
            job.dispatch(pipeline.clone(), &params, arguments.clone())?;
            (first_group, first_item) =
                (first_group + groups_in(&part), first_item + units_in(&part));
        }
        self.extensions.iter().try_for_each(|extension| extension.finish(&mut job))?;
        Ok(job)
    }

    fn grouping(&self, launch: &Launch) -> Result<Grouping> {
        let capabilities = self.queue.capabilities();
        let memory_limit = u64::from(capabilities.max_local_memory_bytes);
        let memory = |size| {
            let extensions = self
                .extensions
                .iter()
                .map(|extension| extension.local_bytes(size).next_multiple_of(16));
            self.environment.local_bytes() + extensions.sum::<u64>()
        };
        let grouping = if let Some(local) = launch.local_range {
            let size = local.into_iter().map(u64::from).fold(1, u64::saturating_mul);
            check_limit("invocations in a workgroup", size, capabilities.max_group_size.into())?;
            let [max_y, max_z] = self.queue.device().max_local_size;
            check_limit("the local size in y", local[1].into(), max_y.into())?;
            check_limit("the local size in z", local[2].into(), max_z.into())?;
            Grouping { size: size as u32, rounds: 1 }
        } else if self.environment.local_bytes() > 0
            || self.extensions.iter().any(|e| e.needs_nd_range())
        {
            return Err(Error::InvalidRange {
                cause: "local accessors and group algorithms need an nd_range".into(),
            });
        } else {
            let mut size = GROUP_SIZE.min(capabilities.max_group_size);
            while size > 1 && memory(size) > memory_limit {
                size /= 2;
            }
            Grouping {
                size,
                rounds: if self.extensions.is_empty() { 1 } else { LONG_LIVED_ROUNDS },
            }
        };
        check_limit("bytes of workgroup memory", memory(grouping.size), memory_limit)?;
        Ok(grouping)
    }

    fn assemble(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        launch: &Launch,
        grouping: Grouping,
    ) -> Result<()> {
        let mut user = Scope::default();
        let mut prologue = self.environment.declare(shader, &mut user, ("kernel", &launch.body))?;
        let (mut begin, mut end) = (String::new(), String::new());
        for extension in &self.extensions {
            let hooks = extension.declare(shader, &mut user, grouping.size)?;
            begin.extend(hooks.begin.map(|hook| hook + "(local); "));
            end.extend(hooks.end.map(|hook| hook + "(local, group); "));
        }

        kernel.push(format!(
            "fn begin(local: u32) {{ {begin}}} fn end(local: u32, group: u32) {{ {end}}}"
        ));
        let mut header = "fn wycl_private_run_item(id: vec3<u32>)";
        if let Some([x, y, z]) = launch.local_range {
            header = "fn wycl_private_run_nd_item(id: vec3<u32>, local_id: vec3<u32>, \
                      local_linear_id: u32, group_id: vec3<u32>)";
            prologue += &format!("const local_range = vec3({x}u, {y}u, {z}u); ");
            prologue += "let group_range = wycl_params.range / local_range;";
            kernel.set("LOCAL_X", x);
            kernel.set("LOCAL_Y", y);
            kernel.set("LOCAL_Z", z);
        } else {
            kernel.set("GROUP_SIZE", grouping.size);
            kernel.set("ROUNDS", grouping.rounds);
            kernel.set("DIMENSIONS", launch.dimensions);
        }
        user.push_function("kernel", header, &prologue, &launch.body);
        shader.add(user).map(drop)
    }
}
