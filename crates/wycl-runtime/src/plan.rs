use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use foldhash::fast::FixedState;

use crate::backend::Command;
use crate::element::{ElementType, Packing, ValueKind, ValueType};
use crate::gpu::{Constant, Constants, InUse, Job, Schedule, Stamp, Work};
use crate::raw::Runtime;
use crate::{Error, Event, Queue, Result, Value};

/// Work that is prepared once and run many times. It owns its scratch memory, and reads its buffers
/// and textures as they are at each run. Clones share that memory, and each has its own constants.
#[derive(Clone)]
#[must_use = "a plan does nothing until it is run or recorded"]
pub struct Plan {
    pub(crate) queue: Queue,
    /// One, unless plans were joined.
    members: Vec<Member>,
    schedule: Option<Arc<Schedule>>,
    /// Set if it can be recorded.
    stamp: Option<Arc<Stamp>>,
}

/// One prepared call.
#[derive(Clone)]
struct Member {
    prepared: Arc<Work>,
    /// The same with the present constants.
    work: Arc<Work>,
    constants: Option<Constants>,
}

impl Plan {
    pub(crate) fn of(
        queue: Queue,
        work: Work,
        constants: Option<Constants>,
        stamp: Option<Arc<Stamp>>,
    ) -> Self {
        let work = Arc::new(work);
        let members = vec![Member { prepared: Arc::clone(&work), work, constants }];
        Self { queue, members, schedule: None, stamp }
    }

    /// Submits the plan. [`Queue::run`] submits many at once.
    ///
    /// # Errors
    /// [`DeviceLost`](Error::DeviceLost) or [`OutOfMemory`](Error::OutOfMemory).
    pub fn run(&self) -> Result<Event> {
        self.queue.run([self])
    }

    /// Appends the plan to the caller's own command encoder or compute pass, and compiles and binds nothing.
    /// In a pass it changes the pipeline and bind group 0, so set those and any immediates again.
    ///
    /// wgpu reports any error of its own in the caller's scope, when the encoder is finished or
    /// submitted. Late errors are as if the plan were run at the moment when the encoder is submitted.
    ///
    /// # Errors
    /// [`NotAdopted`](Error::NotAdopted), [`WrongVersion`](Error::WrongVersion) or
    /// [`DeviceLost`](Error::DeviceLost). [`LimitExceeded`](Error::LimitExceeded) if too many
    /// plans wait to be submitted, which on Metal is 1,920 that were recorded into encoders.
    pub fn record(&self, encoder: &mut impl Encoder) -> Result<()> {
        encoder.append(self, sealed::Private)
    }

    /// Gives `value` to each constant called `name`, in the plan's kernels, expressions and operators.
    /// What has been run or recorded already keeps the values that it had, even if it has yet to be
    /// submitted. Nothing is compiled.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let clock = queue.zeros::<f32>(1)?;
    /// let mut tick = queue.prepare(|h| {
    ///     h.read_write("clock", &clock);
    ///     h.constant("elapsed", 0.0f32);
    ///     h.single_task("clock[0] += elapsed;")
    /// })?;
    /// for elapsed in [0.5f32, 0.25] {
    ///     tick.set_constant("elapsed", elapsed)?;
    ///     tick.run()?;
    /// }
    /// assert_eq!(clock.download().wait()?, [0.75]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidConstant`](Error::InvalidConstant) if the plan has no such constant, or one of another
    /// type; [`LimitExceeded`](Error::LimitExceeded) for a `usize` past 32 bits; [`DeviceLost`](Error::DeviceLost) or [`OutOfMemory`](Error::OutOfMemory). The plan is
    /// then as it was.
    pub fn set_constant<T: Value>(&mut self, name: &str, value: T) -> Result<()> {
        let (ty, mut scalars) = (T::value_type(), Vec::new());
        self.check_constant(name, &ty.element, Some(&ty))?;
        T::push_scalars(&value, &mut scalars);
        self.set_bytes(name, &Packing::of(&ty).bytes(&mut scalars.iter())?)
    }

    /// Only a value from Rust has a `ty`.
    pub(crate) fn check_constant(
        &self,
        name: &str,
        element: &ElementType,
        ty: Option<&ValueType>,
    ) -> Result<()> {
        let declared = || {
            self.members.iter().flat_map(|member| &member.constants).flat_map(Constants::declared)
        };
        let named = || declared().filter(|constant| constant.name == name);
        let seeds = || named().filter(|constant| constant.is_seed);
        let fits = |constant: &&Constant| match &constant.captured {
            Some(own) if own.kind != ValueKind::Usize => {
                ty.is_some_and(|ty| ty.is_like(own) && ty.element == own.element)
            }
            _ => constant.element == *element,
        };
        let name_of = |element: &ElementType, ty: Option<&ValueType>| {
            ty.map_or_else(|| element.name().to_string(), ValueType::name)
        };
        let cause = if let Some(other) = named().find(|constant| !fits(constant)) {
            format!(
                "it has the type {}, and the value has {}",
                name_of(&other.element, other.captured.as_ref()),
                name_of(element, ty)
            )
        } else if seeds().zip(seeds().skip(1)).any(|(a, b)| a.bytes != b.bytes) {
            "its random sources have different seeds, and would then give the same numbers; give them streams of one seed".into()
        } else if named().next().is_some() {
            return Ok(());
        } else {
            let mut names: Vec<_> = declared().map(|constant| &*constant.name).collect();
            crate::few::sort_few(&mut names, |name| *name);
            names.dedup();
            match &names[..] {
                [] => "the plan has no constants".to_owned(),
                _ => format!("the plan has only `{}`", names.join("`, `")),
            }
        };
        Err(Error::InvalidConstant { name: name.into(), cause })
    }

    pub(crate) fn set_bytes(&mut self, name: &str, value: &[u8]) -> Result<()> {
        let mut changes = Vec::new();
        for (n, Member { prepared, constants, .. }) in self.members.iter().enumerate() {
            if let Some(changed) = constants.as_ref().and_then(|own| own.with(name, value)) {
                changes.push((n, changed.apply(&self.queue.context, prepared)?, changed));
            }
        }
        for (n, work, constants) in changes {
            (self.members[n].work, self.members[n].constants) = (Arc::new(work), Some(constants));
        }
        Ok(())
    }

    /// Bytes of device memory that the plan holds for intermediate results.
    pub fn scratch_bytes(&self) -> u64 {
        let scratch = self.works().flat_map(|work| &work.scratch);
        let distinct: HashMap<_, _, FixedState> =
            scratch.map(|storage| (Arc::as_ptr(&storage.memory), storage.capacity())).collect();
        distinct.values().sum()
    }

    pub(crate) fn works(&self) -> impl Iterator<Item = &Work> + Clone {
        self.members.iter().map(|member| &*member.work)
    }

    /// Gives its commands, all dispatches, to `encode`.
    pub(crate) fn encode(&self, encode: &mut dyn FnMut(&[&Command])) -> Result<InUse> {
        let stamp = self.stamp.as_deref().ok_or(Error::NotAdopted)?;
        self.queue.context.record(self.works(), (stamp, self.schedule.as_deref()), encode)
    }
}

impl Queue {
    /// Runs `plans` together, with the results of running them in order. Kernels that
    /// share no written buffer may overlap.
    ///
    /// # Errors
    /// [`Error::WrongDevice`], [`Error::DeviceLost`] or [`Error::OutOfMemory`].
    pub fn run<'a>(&self, plans: impl IntoIterator<Item = &'a Plan>) -> Result<Event> {
        let mut works = Vec::new();
        for plan in plans {
            self.check_owns(&plan.queue)?;
            works.extend(plan.works());
        }
        self.run_works(&works, Vec::new())
    }

    /// Makes one plan that does what [`Queue::run`] does with `plans`, and is recorded as one pass. It
    /// starts with their present constants, and from then on has its own.
    ///
    /// ```
    /// # use wycl_runtime::*;
    /// # let queue = Queue::new().wait()?;
    /// let (now, before) = (queue.upload(&[3u32, 4])?, queue.zeros::<u32>(2)?);
    /// let turn_over = queue.join([&before.prepare_copy_from(&now)?, &now.prepare_fill(0)?])?;
    /// turn_over.run()?;
    /// assert_eq!((before.download().wait()?, now.download().wait()?), (vec![3, 4], vec![0, 0]));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::WrongDevice`], [`Error::DeviceLost`] or [`Error::OutOfMemory`].
    pub fn join<'a>(&self, plans: impl IntoIterator<Item = &'a Plan>) -> Result<Plan> {
        let mut joined =
            Plan { queue: self.clone(), members: Vec::new(), schedule: None, stamp: None };
        for plan in plans {
            self.check_owns(&plan.queue)?;
            joined.members.extend_from_slice(&plan.members);
        }
        let schedule = Some(Arc::new(Schedule::of_works(joined.works())));
        let (_, stamp) = Job::new(self).into_stamped_work(joined.works())?;
        Ok(Plan { schedule, stamp, ..joined })
    }
}

/// What [`Plan::record`] takes: the `CommandEncoder` or the `ComputePass` of a wgpu whose devices wycl
/// can adopt.
pub trait Encoder: sealed::Append {}

pub(crate) mod sealed {
    /// Keeps users from calling the method through a bound.
    pub struct Private;

    pub trait Append {
        fn append(&mut self, plan: &super::Plan, _: Private) -> crate::Result<()>;
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("scratch_bytes", &self.scratch_bytes()).finish_non_exhaustive()
    }
}
