//! The work of `sample`: each line's largest weight, the totals of its blocks, their running sums, and the draws.

use wycl_engine::internal::{
    Destination, Division, Grouping, Inputs, Limits, Lines, RawSource, Table, Tuning, Verb,
    check_fits, computed, describe,
};
use wycl_engine::{Max, Sum};
use wycl_index::internal::POSITION;
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{Environment, Job, RawArray, RawBuffer, ScalarType, Scope, Text};
use wycl_runtime::{Element, Order, Result};
use wycl_scan::internal::Scanner;
use wycl_shaders::sample as wgsl;

/// The invocations that share a block. Their loads of f32 fill a sector of the cache.
const LANES: u32 = 8;
/// The weights that each of them takes: the more, unless the draws would then walk through most blocks.
const DEPTHS: [u32; 2] = [2, 8];

const LABEL: &str = "sample";
const MARK: &str =
    "up_to(last, words_of(seed, stream, random_block_of(wycl_u64(index, 0u)), 3u), index)";

/// The body that gives the `field` of a weight's exponent, and reports a wrong weight if it `checks`. Otherwise it gives its
/// 32 digits too. A weight that is masked out or wrong is zero.
fn reading(is_f64: bool, has_mask: bool, checks: bool) -> String {
    let (given, infinity, point, digits) = match is_f64 {
        true => (
            "x.hi | u32((x.hi << 1u) == 0u && x.lo != 0u)",
            0x7ff0_0000,
            20,
            "select(0u, (whole << 11u) | (x.lo >> 21u), bits != 0u)",
        ),
        false => ("wycl_private_f32_bits(x)", 0x7f80_0000, 23, "whole << 8u"),
    };
    let keeps = if has_mask { "keeps" } else { "true" };
    let result = match checks {
        true => format!(
            "if {keeps} & (given >= {infinity}u) & (given != 0x80000000u) {{ wycl_private_report_bad_weight({POSITION}); }} return field;"
        ),
        false => {
            format!("let whole = bits - ((field - 1u) << {point}u); return vec2(field, {digits});")
        }
    };
    format!(
        "let given = {given}; let bits = select(0u, given, {keeps} & (given < {infinity}u)); \
         let field = max(bits >> {point}u, 1u); {result}"
    )
}

fn weights(Inputs { source, mask, .. }: &Inputs, checks: bool) -> Result<RawSource> {
    let (is_f64, has_mask) = (source.scalar() == ScalarType::F64, mask.is_some());
    let body =
        Text::written(("weights", is_f64, has_mask, checks), || reading(is_f64, has_mask, checks));
    let value = if checks { u32::element_type() } else { <[u32; 2]>::element_type() };
    let mask = mask.iter().map(|mask| ("keeps", mask));
    computed(&body, value, &Vec::from_iter([("x", source)].into_iter().chain(mask)))
}

/// The weights of one call, in blocks.
pub(super) struct Blocks {
    lines: Lines,
    axis: usize,
    draws: u64,
    lanes: u32,
    depth: u32,
    /// Those of each line.
    count: u64,
    group_size: u32,
    limits: Limits,
}

impl Blocks {
    pub(super) fn of(job: &mut Job, inputs: &Inputs, axis: usize, draws: u64) -> Result<Self> {
        let (shape, limits) = (&inputs.source.shape, Limits::of(job.queue()));
        let is_within = Vec::from_iter((0..shape.len()).map(|own| own == axis));
        let mut lines = Lines::new(weights(inputs, false)?, &is_within)?;
        if !lines.reach_whole_lines(&limits) {
            check_fits(job.queue(), lines.len(), lines.source.element().size)?;
            lines = Lines::new(lines.copied(job)?, &is_within)?;
        }
        let are_few = draws.saturating_mul((LANES * DEPTHS[1]).into()) <= 2 * lines.len().max(32);
        let depth = DEPTHS[usize::from(are_few)];
        let group_size = 1 << Tuning::of(job.queue()).group_size.min(limits.group_size).ilog2();
        let lanes = LANES.min(group_size);
        let count = lines.len().div_ceil((lanes * depth).into());
        Ok(Self { lines, axis, draws, lanes, depth, count, group_size, limits })
    }

    /// Appends all passes. `generator` has what [`MARK`] uses.
    pub(super) fn draw(
        &self,
        job: &mut Job,
        inputs: &Inputs,
        generator: &Environment,
        place: &RawArray,
    ) -> Result<()> {
        let peaks = self.peaks(job, inputs)?;
        let mut table =
            || Table::scratch(job, u64::element_type(), self.lines.count(), self.count + 1);
        let (totals, running) = (table()?, table()?);
        self.add_up(job, &peaks, &totals)?;
        let rows = Inputs::of(totals.view).by(Grouping::Axes(vec![1]));
        Scanner::by(describe::<u64, _>(&Sum)?).encode(job, rows, &[running.view.clone().into()])?;
        let is_aligned = |table: &Table| {
            let layout = &table.view.layout;
            layout.strides.iter().fold(layout.offset, |all, &stride| all | stride as u64) % 4 == 0
        };
        let drawn = Destination::new(job, place, &self.lines.is_within, is_aligned)?;
        self.pick(job, generator, &running, &drawn.table)?;
        drawn.finish(job)
    }

    /// The field of each line's largest weight.
    fn peaks(&self, job: &mut Job, inputs: &Inputs) -> Result<RawBuffer> {
        let (peaks, mut shape) =
            (job.scratch(u32::element_type(), self.lines.count())?, inputs.source.shape.clone());
        shape[self.axis] = 1;
        let place = RawArray {
            view: peaks.view(&shape, Order::RowMajor)?,
            length: self.lines.limit_on_count().cloned(),
        };
        let fields = Inputs { keepdims: true, ..Inputs::of(weights(inputs, true)?) };
        let fields = fields.by(Grouping::Axes(vec![self.axis as i32]));
        Reducing::by(describe::<u32, _>(&Max)?).encode(job, fields, &[place]).map(|()| peaks)
    }

    fn declare(&self, kernel: &mut Scope<'_>) {
        kernel.set("GROUP_SIZE", self.group_size);
        kernel.set("LANES", self.lanes);
        kernel.set("DEPTH", self.depth);
        kernel.push("fn weight_of(element: op_Value) -> vec2<u32> { return element; }");
    }

    fn add_up(&self, job: &mut Job, peaks: &RawBuffer, totals: &Table) -> Result<()> {
        let key = ("totals of blocks", self.group_size, self.depth);
        let pipeline = self.lines.pipeline(key, wgsl::TOTALS, &|_, kernel| {
            self.declare(kernel);
            Ok(())
        })?;
        for part in self.lines.boxes(&self.limits)? {
            let groups =
                (part.outputs() * self.count).div_ceil((self.group_size / self.lanes).into());
            let division = Division { groups, ..Division::default() };
            self.lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                arguments.bind("peaks", peaks.covering());
                arguments.bind("totals", totals.binding());
                params.word("blocks", self.count)
            })?;
        }
        Ok(())
    }

    fn pick(
        &self,
        job: &mut Job,
        generator: &Environment,
        running: &Table,
        drawn: &Table,
    ) -> Result<()> {
        let is_wide = drawn.view.element.size == 8;
        let key = ("draws", self.group_size, self.depth, is_wide, generator);
        let pipeline = self.lines.pipeline(key, wgsl::PICK, &|shader, kernel| {
            self.declare(kernel);
            let mut scope = generator.scope();
            let prologue = generator.declare(shader, &mut scope, (LABEL, MARK))?;
            scope.push_function(LABEL, "fn mark_of(index: u32, last: wycl_u64) -> wycl_u64", &prologue, MARK);
            kernel.import("mark_of", shader.add(scope)? + "mark_of");
            let words = shader.bind("drawn".into(), "u32", true);
            let high = if is_wide { format!("{words}[address / 4u + 1u] = 0u;") } else { String::new() };
            kernel.push(format!(
                "fn store_index(address: u32, index: u32) {{ {words}[address / 4u] = index; {high} }}"
            ));
            Ok(())
        })?;
        let pitch: u64 = self.lines.source.shape[self.axis + 1..].iter().product();
        for part in self.lines.boxes(&self.limits)? {
            let groups = (part.outputs() * self.draws.max(1)).div_ceil(self.group_size.into());
            let division = Division { groups, wanted: self.draws, ..Division::default() };
            self.lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                generator.append_constants(arguments);
                arguments.bind("running", running.binding());
                let params = params.word("blocks", self.count).word("pitch", pitch);
                Table::bind(Some(drawn), ["drawn"; 2], params, arguments)
            })?;
        }
        Ok(())
    }
}
