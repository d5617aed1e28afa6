//! The totals that a scan keeps between dispatches, as `lib/totals.wgsl` has them, and the kernels that work on those alone.

use wycl_engine::internal::{Limits, Spec, Tuning, Unrolling, dispatch};
use wycl_runtime::internal::{
    Arguments, ElementType, Job, Params, RawBuffer, Runtime, ScalarType, Scope, Shader, Words,
};
use wycl_runtime::{Element, Result};
use wycl_shaders::{Files, scan as wgsl};

use super::planner::Load;

/// The slots for what came before a box, and the levels in which the pieces' totals are scanned.
pub(super) const BOX_SLOTS: u64 = 2;
pub(super) const SPAN_LEVELS: u32 = 3;
/// The most boxes whose totals are added one after another, which bounds a float sum's error.
const NEAR_BOXES: u64 = 256;
/// The work is small, and small workgroups spread it over the device.
const GROUP_SIZE: u32 = 64;
/// The bytes of totals that an invocation has in flight, where they are few. Not measured.
const BYTES_IN_FLIGHT: u32 = 128;

/// An accumulator, and with offsets a word that says whether it is cut.
pub(super) fn total_type(operator: &Spec, has_offsets: bool) -> ElementType {
    ElementType::array(u32::element_type(), operator.accumulator.size / 4 + u32::from(has_offsets))
}

/// Those of one box.
pub(super) struct Totals<'a> {
    /// A box of one piece has none, unless its lines go on.
    pub(super) memory: Option<RawBuffer>,
    pub(super) operator: &'a Spec,
    pub(super) load: &'a Load,
    pub(super) lines: u64,
    pub(super) pieces: u64,
    pub(super) span_bits: u32,
    pub(super) has_earlier: bool,
}

impl Totals<'_> {
    pub(super) fn slot(&self, slot: u64) -> Result<RawBuffer> {
        self.memory
            .as_ref()
            .expect("its lines go on")
            .slice(slot * self.lines..(slot + 1) * self.lines)
    }

    /// Binds the memory under `name`, and adds the parameters of a `Totals`.
    pub(super) fn bind(
        &self,
        name: &'static str,
        params: Params,
        arguments: &mut Arguments,
    ) -> Params {
        self.memory.iter().for_each(|memory| arguments.bind(name, memory.covering()));
        let start = self.memory.as_ref().map_or(0, |memory| memory.covering().local(memory.offset));
        let bytes = self.load.total_bytes();
        params
            .word("lines", self.lines)
            .word("pieces", self.pieces)
            .word("span_bits", self.span_bits)
            .word("has_earlier", self.has_earlier)
            .words("total_places", &[start, (self.lines as u32).wrapping_mul(bytes), bytes])
    }

    /// Appends the scans of the levels that have several parts.
    pub(super) fn scan_spans(&self, job: &mut Job) -> Result<()> {
        let unrolls = Tuning::of(job.queue()).unrolling == Unrolling::Everywhere;
        let depth = if unrolls { (BYTES_IN_FLIGHT / self.load.slot_bytes).clamp(1, 16) } else { 1 };
        for level in 0..SPAN_LEVELS {
            let parts = self.pieces >> (level * self.span_bits);
            if parts > 1 {
                let spans = parts.div_ceil(1 << self.span_bits);
                self.dispatch(job, wgsl::SPANS, Some(depth), spans * self.lines, ("level", level))?;
            }
        }
        Ok(())
    }

    /// Appends the step from the box of this `number` to the next.
    pub(super) fn hand_over(&self, job: &mut Job, number: u64) -> Result<()> {
        let merges = (number + 1).is_multiple_of(NEAR_BOXES);
        self.dispatch(job, wgsl::HAND_OVER, None, self.lines, ("merges", merges.into()))
    }

    /// Only the kernel for spans has a `depth`.
    fn dispatch(
        &self,
        job: &mut Job,
        files: Files,
        depth: Option<u32>,
        invocations: u64,
        (name, value): (&'static str, u32),
    ) -> Result<()> {
        let (operator, has_offsets) = (self.operator, self.load.has_offsets);
        let group_size = GROUP_SIZE.min(Limits::of(job.queue()).group_size);
        let key = ("scan totals", depth, group_size, has_offsets, operator);
        let pipeline = job.queue().pipeline(key, files, &|shader, scope| {
            operator.declare(shader, scope, false)?;
            declare_pinned(scope, &operator.accumulator, self.load.nests);
            declare_access(shader, scope, operator, &Shader::in_kernel("carries"), true);
            scope.set("GROUP_SIZE", group_size);
            scope.set("HAS_HEADS", has_offsets);
            depth.into_iter().for_each(|depth| scope.set("DEPTH", depth));
            Ok(())
        })?;
        dispatch(job, &pipeline, invocations.div_ceil(group_size.into()), |params| {
            let mut arguments = Arguments::default();
            operator.append_constants(&mut arguments);
            Ok((self.bind("carries", params, &mut arguments).word(name, value), arguments))
        })
    }
}

/// Declares what `stubs/totals.wgsl` stands for, over a `buffer` of words.
pub(super) fn declare_access(
    shader: &mut Shader,
    scope: &mut Scope<'_>,
    operator: &Spec,
    buffer: &str,
    is_writable: bool,
) {
    for (part, element) in [("acc", &operator.accumulator), ("cut", &u32::element_type())] {
        scope.import(["load_", part].concat(), shader.loader(buffer, Words::Plain, element));
        if is_writable {
            scope.import(["store_", part].concat(), shader.storer(buffer, Words::Plain, element));
        }
    }
}

/// Declares the function of `stubs/pinned.wgsl`, which adds a zero that no compiler can see to the bits of each float.
pub(super) fn declare_pinned(scope: &mut Scope<'_>, accumulator: &ElementType, nests: bool) {
    if !nests {
        // A call leaves only its brackets.
        return scope.import("pinned", "");
    }
    let pin = |(float, scalar): (String, _)| match scalar {
        ScalarType::F32 => {
            format!("{float} = bitcast<f32>(bitcast<u32>({float}) + wycl_params.grid.zero); ")
        }
        ScalarType::F64 => format!("{float}.lo += wycl_params.grid.zero; "),
        _ => String::new(),
    };
    let pins: String = accumulator.scalars_of("acc").into_iter().map(pin).collect();
    scope.push(format!(
        "fn pinned(given: op_Acc) -> op_Acc {{ var acc = given; {pins}return acc; }}"
    ));
}
