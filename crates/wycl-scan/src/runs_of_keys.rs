//! A reduction over runs of equal keys in one pass, as a scan that starts afresh at each new key.

use wycl_engine::internal::{RawSource, Spec, Tuning, computed, with_walk_from};
use wycl_runtime::internal::{Copying, ElementType, Job, Params, RawArray, Runtime, Shader, Words};
use wycl_runtime::{Element, Result};

use crate::loads::{holds_vectors, runs_of};
use crate::look_back::{Held, Planner, place_output, unless_too_large};
use crate::select::{space_of, ties};

/// The elements that an invocation loads together.
const RUN: u32 = 4;
/// Its heads are the bits of a word.
const MAX_RUNS: u32 = 32 / RUN;

/// Appends the reduction of `values` over the runs of `keys`, if the device looks back and the kernel takes them. Returns
/// whether it did. The `places` are for each run's first key and for its result.
pub fn reduce_runs_in_one_pass(
    job: &mut Job,
    keys: &RawSource,
    values: &RawSource,
    operator: &Spec,
    places: &[RawArray],
) -> Result<bool> {
    let (key, [key_view, result_view]) = (keys.element(), [&places[0].view, &places[1].view]);
    let (len, room) = (values.shape[0], key_view.layout.count().min(result_view.layout.count()));
    // A key passes through registers, where a float of 16 bits might lose a NaN's bits.
    let keeps_bits =
        key.scalars_of("").iter().all(|(_, scalar)| !scalar.is_float() || scalar.size() > 2);
    let is_fit = keeps_bits && len.min(room) > 0 && !key_view.storage.aliases(&result_view.storage);
    if !is_fit || Tuning::of(job.queue()).look_back.is_none() {
        return Ok(false);
    }
    let pair = ElementType::tuple([key.widened(), values.element().widened()]);
    let source = computed("Value(key, x)", pair.clone(), &[("x", values), ("key", keys)]);
    let Some(source) = unless_too_large(source)? else { return Ok(false) };
    let Some(planner) = Planner::of(&source, Some(operator)) else { return Ok(false) };

    let (operator, space) = (&operator.counting_heads(pair), space_of(&source, &[true], None));
    let reads_vectors = source.views.iter().all(|view| holds_vectors(&view.storage));
    let runs = runs_of(&space, source.input_bytes(), RUN, reads_vectors);
    let held = Held {
        group_size: planner.tuning.keyed_group_size,
        runs: planner.tuning.keyed_runs.min(MAX_RUNS),
        run: RUN,
        run_bytes: runs.bytes(source.input_bytes()),
        total_bytes: operator.accumulator.size,
        slot_bytes: operator.accumulator.shader_stride(),
    };
    let is_one_box = space.check_reach(&planner.limits, source.input_bytes(), 0).is_ok();
    // The place after the last element has a tile too, which stores the last result.
    let tiling = planner.hold(&held, len + 1).filter(|_| is_one_box);
    let [key_place, result_place] =
        [key_view, result_view].map(|view| place_output(&planner.limits, view));
    let (Some(tiling), Some(key_place), Some(result_place)) = (tiling, key_place, result_place)
    else {
        return Ok(false);
    };

    let cache_key = ("runs of keys", tiling.kernel, runs, &source, operator, &key);
    let pipeline =
        job.queue().pipeline(cache_key, wycl_shaders::scan::RUNS_OF_KEYS, &|shader, kernel| {
            tiling.kernel.declare_held(shader, kernel, (&source, runs), (operator, false))?;
            let words = Words::for_storing(&operator.output);
            kernel.import("OutputWord", words.item());
            kernel.import(
                "store_result",
                shader.storer(&Shader::in_kernel("output"), words, &operator.output),
            );
            let words = Words::for_storing(&key);
            let buffer = shader.bind("first keys".into(), words.item(), true);
            let store = shader.storer(&buffer, words, &key);
            kernel.push(ties("keys_tie", &key, "._0"));
            kernel.push(format!(
            "fn store_key(address: u32, element: op_Value) {{ {store}(address, element._0); }}\n\
             fn heads_in(acc: op_Acc) -> u32 {{ return acc._1; }}\n\
             fn with_heads(acc: op_Acc, heads: u32) -> op_Acc {{ return op_Acc(acc._0, heads); }}"
        ));
            Ok(())
        });
    let Some(pipeline) = unless_too_large(pipeline)? else { return Ok(false) };

    let (count, mut arguments) = (job.scratch(u32::element_type(), 1)?, source.arguments(&space)?);
    operator.append_constants(&mut arguments);
    arguments.bind("output", result_place.0);
    arguments.bind("first keys", key_place.0);
    arguments.bind("count", count.covering());
    let params = Params::new(tiling.tiles, job.queue().capabilities().max_groups);
    let params = with_walk_from(params, &source, &space, &space.reduced[0], 0)
        .word("len", len)
        .word("room", room.min(len))
        .words("key_places", &key_place.1)
        .words("result_places", &result_place.1);
    planner.dispatch(job, pipeline, tiling, params, arguments)?;
    let found = &places[0].length.as_ref().expect("it finds one").count;
    let how = if room < len { Copying::Within(room) } else { Copying::Plain };
    job.copy_length(&count, found, how).map(|()| true)
}
