//! Stores an expression's elements.

use std::cmp::Reverse;

use wycl_runtime::internal::{
    Arguments, Binding, Internal, Job, Params, RawBuffer, RawView, Runtime, Shader, Words,
    array_of, check_limit, decode, element_count, sort_few, started,
};
use wycl_runtime::{Array, Element, Error, Event, Order, Pending, Place, Plan, Result, View};

use crate::Expression;
use crate::runs::Runs;
use crate::source::{AsSource, RawSource};
use crate::space::{
    Axis, MAX_DISPATCHES, MAX_IN_DISPATCH, OUTPUT, Space, boxes, cut_like, merge_neighbours, volume,
};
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
    /// Submits the expression into a new row-major buffer, and does not wait.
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
        let buffer =
            RawBuffer::output(&source.queue, T::element_type(), element_count(&source.shape)?)?;
        let output = buffer.view(&source.shape, Order::RowMajor)?;
        source.storing(&output)?.run()?;
        Ok(View::from_raw(output))
    }

    /// Submits the expression into `output`, as [`Expression::prepare`] describes.
    pub fn write_to(&self, output: impl Place<T>) -> Result<Event> {
        self.source()?.storing(output.into().raw())?.run()
    }

    /// Prepares the expression into `output`, which may have any strides. It must have the expression's
    /// shape ([`Error::InvalidShape`]) and not overlap itself ([`Error::OverlappingOutput`]). It may lie
    /// in the buffer of an input, and the elements then take a detour through scratch memory.
    pub fn prepare(&self, output: impl Place<T>) -> Result<Plan> {
        self.source()?.storing(output.into().raw())?.prepare()
    }

    /// Submits the expression, and brings its elements to the host.
    pub fn to_host(&self) -> Pending<Array<T>> {
        started(self.source().and_then(|source| {
            let shape = source.shape.clone();
            let buffer =
                RawBuffer::temporary(&source.queue, T::element_type(), element_count(&shape)?)?;
            let job = source.storing(&buffer.view(&shape, Order::RowMajor)?)?;
            job.run_and_download(&buffer, move |bytes| array_of(shape, decode(bytes)))
        }))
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
    fn storing(&self, output: &RawView) -> Result<Job> {
        self.queue.check_owns(&output.queue)?;
        output.check_is_buffer()?;
        let RawView { storage, element, layout, .. } = output;
        // One element goes to one place, as a reduction's result does.
        if layout.shape != self.shape && (layout.count(), element_count(&self.shape)?) != (1, 1) {
            let (expected, found) = (self.shape.clone(), layout.shape.clone());
            return Err(Error::InvalidShape { input: "the output".into(), expected, found });
        }
        layout.check_disjoint(element.size)?;
        let mut job = Job::new(&self.queue);
        job.overwrites(storage, layout, element);
        if layout.count() == 0 {
            let mut arguments = Arguments::default();
            self.bind_fused(&mut arguments)?;
            job.declare_idle(arguments);
        } else if self.reads(storage) {
            // No dispatch can read and write one buffer.
            let between =
                job.scratch(element.clone(), layout.count())?.view(&self.shape, Order::RowMajor)?;
            self.store(&mut job, &between)?;
            Self::from(between).store(&mut job, output)?;
        } else {
            self.store(&mut job, output)?;
        }
        Ok(job)
    }

    /// Appends the dispatches that write all elements, of which there are some, to `output`.
    fn store(&self, job: &mut Job, output: &RawView) -> Result<()> {
        let (limits, element) = (Limits::of(&self.queue), &output.element);
        let space = self.rows_to(output);
        let largest = largest_box(&space, |part| {
            let is_too_large = part.outputs() * part.elements_each() > MAX_IN_DISPATCH
                || self.storing_kernel(part, &limits, element.size).divide(part).groups
                    > limits.groups;
            part.overreach(&limits, self.input_bytes(), element.size)
                .or(is_too_large.then_some(OUTPUT))
        });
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
                    self.declare(shader, scope, kernel.runs)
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
            if stride < 0 {
                axis.advance(&mut origin, axis.len - 1);
                axis.strides = axis.strides.map(|stride| -stride);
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
        if row.strides[OUTPUT] == output_bytes.into() {
            runs = Runs::filling(space, input_bytes, output_bytes);
        }
        let bytes = runs.bytes(input_bytes).max(runs.len * output_bytes);
        let depth = match tuning.unrolling {
            _ if bytes > TURN_BYTES => 1,
            // Narrow elements take more instructions, which longer turns spread further.
            Unrolling::Everywhere if runs.len > 1 && 8 * bytes <= 2 * TURN_BYTES => 8,
            _ => 4,
        };
        let starts = (space.kept.iter())
            .fold(space.origin[OUTPUT], |starts, axis| starts | axis.strides[OUTPUT] as u64);
        let has_edges = runs.len == 1 || starts % 4 > 0 || row.len % u64::from(runs.len) > 0;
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

/// Halves axes for as long as `obstacle` names an operand that spans too much.
fn largest_box(space: &Space, obstacle: impl Fn(&Space) -> Option<usize>) -> Space {
    let mut part = space.clone();
    while let Some(operand) = obstacle(&part).filter(|_| volume(&axes_of(&part)) > 1) {
        let axes = part.kept.iter_mut().chain(&mut part.reduced);
        axes.max_by_key(|axis| axis.reach(operand))
            .into_iter()
            .for_each(|axis| axis.len = axis.len.div_ceil(2));
    }
    part
}
