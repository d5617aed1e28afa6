//! Stores an expression's elements.

use std::cmp::Reverse;

use wycl_runtime::internal::{
    Arguments, Binding, Internal, Job, Params, RawBuffer, RawView, Runtime, Shader, Words,
    check_limit, element_count, sort_few, started,
};
use wycl_runtime::{Array, Element, Error, Event, Order, Pending, Place, Plan, Result, View};

use crate::Expression;
use crate::boxes::{MAX_DISPATCHES, Obstacle, boxes, cut_like};
use crate::length::Length;
use crate::outputs::{download_output, new_output};
use crate::runs::Runs;
use crate::source::{AsSource, RawSource};
use crate::space::{Axis, OUTPUT, Space, merge_neighbours};
use crate::tuning::{Limits, Tuning, Unrolling};
use crate::walk::with_walk;

/// What an invocation keeps in flight, as a copy does.
const TURN_BYTES: u32 = 32;
/// Fewer lanes would write less than a sector of the cache at once.
const MIN_LANES: u64 = 8;

/// The ways to compute all of an expression's elements.
///
/// # Errors
/// Each can give the first mistake in building the expression, [`Error::Shader`],
/// [`Error::LimitExceeded`], [`Error::OutOfMemory`] or [`Error::DeviceLost`].
impl<T: Element> Expression<T> {
    /// Submits the expression into a new row-major buffer, and does not wait. Past a length on the
    /// device, that has zeros.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let x = queue.upload(&[1.0f32, 3.0, 2.0, 2.0])?.view([2, 2])?;
    /// let totals = x.reduce(Sum).axes([1]).keepdims().to_device()?;
    /// let shares = x.map::<f32>("x / total").input("total", totals).to_device()?;
    /// assert_eq!(shares.download().wait()?.as_slice(), [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_device(&self) -> Result<View<T>> {
        let source = self.source()?;
        let mut job = Job::new(&source.queue);
        let output =
            new_output(&mut job, T::element_type(), &source.shape, source.length.is_some())?;
        source.storing(job, &output)?.run()?;
        Ok(View::from_raw(output))
    }

    /// Submits the expression into `output`, as [`Expression::prepare`] describes.
    pub fn write_to(&self, output: impl Place<T>) -> Result<Event> {
        self.source()?.storing(Job::new(self.own_queue()), output.into().raw())?.run()
    }

    /// Prepares the expression into `output`, which may have any strides. It must have the expression's
    /// shape ([`Error::InvalidShape`]) and not overlap itself ([`Error::OverlappingOutput`]). It may lie
    /// in the buffer of an input, and the elements then take a detour through scratch memory.
    pub fn prepare(&self, output: impl Place<T>) -> Result<Plan> {
        self.source()?.storing(Job::new(self.own_queue()), output.into().raw())?.prepare()
    }

    /// Submits the expression, and brings its elements to the host, up to its length on the device if it has one.
    pub fn to_host(&self) -> Pending<Array<T>> {
        started(self.source().and_then(|source| source.download()))
    }

    /// Runs the expression, and blocks for its elements.
    #[cfg(not(target_family = "wasm"))]
    pub fn wait(&self) -> Result<Array<T>> {
        self.to_host().wait()
    }
}

impl<T: Element> IntoFuture for Expression<T> {
    type Output = Result<Array<T>>;
    type IntoFuture = Pending<Array<T>>;

    fn into_future(self) -> Pending<Array<T>> {
        self.to_host()
    }
}

/// All that the shader depends on, apart from the source and the element.
#[derive(Clone, Copy, Hash)]
struct Kernel {
    group_size: u32,
    runs: Runs,
    depth: u32,
    /// Whether a row may start or end within a run, or has none.
    has_edges: bool,
}

/// How a box's rows are shared out, in the words of `store/elements.wgsl`.
struct Division {
    lanes: u64,
    pieces: u64,
    teams: u64,
    groups: u64,
}

impl RawSource {
    /// Computes its elements, which are `T`, and brings those before its length to the host.
    pub(crate) fn download<T: Element>(&self) -> Result<Pending<Array<T>>> {
        let (shape, mut job) = (self.shape.clone(), Job::new(&self.queue));
        let buffer = RawBuffer::temporary(&self.queue, T::element_type(), element_count(&shape)?)?;
        let (output, source) =
            (buffer.view(&shape, Order::RowMajor)?, self.with_checked_length(&mut job)?);
        download_output(source.storing(job, &output)?, &buffer, shape, source.length.as_ref())
    }

    fn storing(&self, mut job: Job, output: &RawView) -> Result<Job> {
        self.encode(&mut job, output).map(|()| job)
    }

    /// Appends the work that writes its elements to the caller's `output`.
    pub fn encode(&self, job: &mut Job, output: &RawView) -> Result<()> {
        self.queue.check_owns(&output.queue)?;
        output.check_is_buffer()?;
        let RawView { storage, element, layout, .. } = output;
        // One element goes to one place, as a reduction's result does.
        if layout.shape != self.shape && (layout.count(), element_count(&self.shape)?) != (1, 1) {
            let (expected, found) = (self.shape.clone(), layout.shape.clone());
            return Err(Error::InvalidShape { input: "the output".into(), expected, found });
        }
        layout.check_disjoint(element.size)?;
        let source = self.with_checked_length(job)?;
        let shaped = RawView { layout: layout.reshape(&self.shape)?, ..output.clone() };
        job.overwrites(&shaped, Length::bound(source.length.as_ref()));
        if layout.count() == 0 {
            let mut arguments = Arguments::default();
            self.bind_fused(&mut arguments)?;
            job.declare_idle(arguments);
        } else if self.reads(storage) {
            // No dispatch can read and write one buffer.
            let between =
                job.scratch(element.clone(), layout.count())?.view(&self.shape, Order::RowMajor)?;
            source.store(job, &between)?;
            Self { length: source.length.clone(), ..between.into() }.store(job, output)?;
        } else {
            source.store(job, output)?;
        }
        Ok(())
    }

    /// Appends the dispatches that write the elements of this checked source to `output`, which it
    /// does not read.
    pub fn store(&self, job: &mut Job, output: &RawView) -> Result<()> {
        if output.layout.count() == 0 {
            return Ok(());
        }
        let (source, output) = self.as_bits(output);
        source.dispatch_stores(job, &output)
    }

    fn dispatch_stores(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let (limits, element) = (Limits::of(&self.queue), &output.element);
        let space = self.rows_to(output);
        let check = |part: &Space, _| {
            part.check_reach(&limits, self.input_bytes(), element.size)?;
            // Each workgroup has at least one element.
            let is_few = part.outputs() * part.elements_each() <= limits.groups;
            let groups = || self.storing_kernel(part, &limits, element.size).divide(part).groups;
            if is_few || groups() <= limits.groups { Ok(()) } else { Err(Obstacle::Size) }
        };
        let largest = space.largest_box(false, &check).expect("one element fits a binding");
        let (all, most) = (axes_of(&space), axes_of(&largest));
        let cut = cut_like(&all, &most);
        check_limit("dispatches of a stored expression", cut.count(), MAX_DISPATCHES)?;

        for (origin, mut kept) in boxes(space.origin, &all, &cut) {
            let part = Space { origin, reduced: kept.split_off(kept.len() - 1), kept };
            let kernel = self.storing_kernel(&part, &limits, element.size);
            let pipeline = self.queue.pipeline(
                ("store", kernel, self, element),
                wycl_shaders::STORE,
                &|shader, scope| {
                    let words =
                        if kernel.has_edges { Words::for_storing(element) } else { Words::Plain };
                    let buffer = Shader::in_kernel("output");
                    scope.set("HAS_EDGES", kernel.has_edges);
                    scope.set("GROUP_SIZE", kernel.group_size);
                    scope.set("INNER_AXES", 1u32);
                    scope.set("RUN", kernel.runs.len);
                    scope.set("DEPTH", kernel.depth);
                    scope.set("OUTPUT_BYTES", element.size);
                    scope.import("op_Value", shader.type_name(element));
                    scope.import("OutputWord", words.item());
                    if kernel.has_edges {
                        scope.import("store_element", shader.storer(&buffer, words, element));
                    }
                    if kernel.runs.len > 1 {
                        scope.import(
                            "store_run",
                            shader.run_storer(&buffer, words, element, kernel.runs.len),
                        );
                    }
                    self.declare_for(shader, scope, kernel.runs, true)
                },
            )?;
            let (Division { lanes, pieces, teams, groups }, (lowest, highest)) =
                (kernel.divide(&part), part.bounds(OUTPUT));
            let written =
                Binding::covering(&output.storage, lowest..highest + u64::from(element.size));
            let params = Params::new(groups, self.queue.capabilities().max_groups);
            let params = with_walk(params, self, &part, &part.reduced[0], &written)
                .word("len", part.elements_each())
                .word("pieces", pieces)
                .word("teams", teams)
                .word("lane_bits", lanes.ilog2());
            let mut arguments = self.arguments(&part)?;
            arguments.bind("output", written);
            job.dispatch(pipeline, &params, arguments)?;
        }
        Ok(())
    }

    /// The elements in the order of the output's memory. The one reduced axis is the finest there.
    fn rows_to(&self, output: &RawView) -> Space {
        let (mut origin, mut kept) = self.axes();
        origin[OUTPUT] = output.layout.offset;
        for (axis, &stride) in
            kept.iter_mut().zip(&output.layout.strides).filter(|(axis, _)| axis.len > 1)
        {
            axis.strides[OUTPUT] = stride;
            if stride < 0 && !axis.is_limited() {
                axis.turn(&mut origin);
            }
        }
        kept.retain(|axis| axis.len > 1);
        sort_few(&mut kept, |axis| Reverse(axis.strides[OUTPUT]));
        merge_neighbours(&mut kept);
        // A lone element counts as adjacent to others, so that it has no kernel of its own.
        let row = kept.pop().unwrap_or_else(|| {
            let mut row = Axis { len: 1, ..Axis::default() };
            row.strides
                .iter_mut()
                .zip(self.input_bytes())
                .for_each(|(stride, size)| *stride = size.into());
            row.strides[OUTPUT] = output.element.size.into();
            row
        });
        Space { origin, kept, reduced: vec![row] }
    }

    fn storing_kernel(&self, space: &Space, limits: &Limits, output_bytes: u32) -> Kernel {
        let (tuning, input_bytes, row) =
            (Tuning::of(&self.queue), self.input_bytes(), &space.reduced[0]);
        let mut runs = Runs::SINGLE;
        let goes_singly = self.has_rationed_loops();
        if row.strides[OUTPUT] == output_bytes.into() && !goes_singly {
            runs = Runs::filling(space, input_bytes, output_bytes);
        }
        let bytes = runs.bytes(input_bytes).max(runs.len * output_bytes);
        let depth = match tuning.unrolling {
            _ if bytes > TURN_BYTES || goes_singly => 1,
            // Narrow elements take more instructions, which longer turns spread further.
            Unrolling::Everywhere if runs.len > 1 && 8 * bytes <= 2 * TURN_BYTES => 8,
            _ => 4,
        };
        let starts = (space.kept.iter())
            .fold(space.origin[OUTPUT], |starts, axis| starts | axis.strides[OUTPUT] as u64);
        let has_edges = runs.len == 1
            || self.length.is_some()
            || starts % 4 > 0
            || row.len % u64::from(runs.len) > 0;
        let group_size = 1 << tuning.group_size.min(limits.group_size).ilog2();
        Kernel { group_size, runs, depth, has_edges }
    }
}

impl Kernel {
    fn divide(self, space: &Space) -> Division {
        let (runs, depth) =
            (space.elements_each().div_ceil(self.runs.len.into()), u64::from(self.depth));
        let wanted = runs.div_ceil(depth).max(runs.min(MIN_LANES));
        let lanes = wanted.next_power_of_two().min(self.group_size.into());
        let pieces = runs.div_ceil(depth * lanes);
        let teams = space.outputs() * pieces;
        Division { lanes, pieces, teams, groups: (teams * lanes).div_ceil(self.group_size.into()) }
    }
}

fn axes_of(space: &Space) -> Vec<Axis> {
    [&space.kept[..], &space.reduced].concat()
}
