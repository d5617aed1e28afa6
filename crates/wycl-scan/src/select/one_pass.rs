//! A flat selection by look-back.

use wycl_engine::internal::{RawSource, Runs, computed, with_walk_from};
use wycl_runtime::internal::{
    ElementType, Job, Params, RawBuffer, RawView, Runtime, Shader, Words,
};
use wycl_runtime::{Element, Result};

use super::flags::ties;
use super::planner::space_of;
use super::{Gives, SelectRequest};
use crate::look_back::{Planner, place_output, unless_too_large};

impl SelectRequest {
    /// Appends the selection in one pass, and says whether it could.
    pub(super) fn in_one_pass(
        &self,
        job: &mut Job,
        gives: Gives,
        flagged: &RawSource,
        output: &RawView,
        count: &RawBuffer,
    ) -> Result<bool> {
        let gives_indices = !matches!(gives, Gives::Elements);
        // A map must not run on elements that are dropped, since it may report a fault.
        let is_plain =
            gives_indices || !self.source.is_fused() && self.source.texture_width().is_none();
        let is_fit = is_plain
            && self.axis.is_none()
            && !self.keeps_rest
            && matches!(output.element.size, 4 | 8)
            && !flagged.shape.contains(&0)
            && output.layout.count() > 0;
        let Some(planner) = Planner::of(flagged, None).filter(|_| is_fit) else { return Ok(false) };

        // A scalar is loaded as the test has it, so that one load serves both. Floats of 16 bits might lose a NaN's bits.
        let (items, output) = match output.element.scalar() {
            Some(_) => (self.source.clone(), output.clone()),
            None => self.source.as_bits(output),
        };
        let (item, tested) = (&output.element, flagged.element());
        let source = if gives_indices {
            Ok(flagged.clone())
        } else {
            let pair = ElementType::tuple([item.widened(), tested.widened()]);
            computed("Value(x, tested)", pair, &[("x", &items), ("tested", flagged)])
        };
        let Some(source) = unless_too_large(source)? else { return Ok(false) };
        let space = space_of(&source, &vec![true; source.shape.len()], None);
        let is_one_box = space.check_reach(&planner.limits, source.input_bytes(), 0).is_ok();
        // The place after the last element has a tile too, which stores the count.
        let tiling = planner
            .select(space.elements_each() + 1)
            .filter(|_| is_one_box && space.reduced.len() < 4);
        let Some((tiling, (binding, places))) = tiling.zip(place_output(&planner.limits, &output))
        else {
            return Ok(false);
        };

        let (inner_axes, finds_runs) = (space.reduced.len() as u32, self.finds_runs);
        let holds_items = !gives_indices && source.views.len() == flagged.views.len();
        let key = (
            "select in one pass",
            tiling.kernel,
            inner_axes,
            [finds_runs, holds_items, gives_indices],
            &source,
            item,
        );
        let pipeline =
            source.queue.pipeline(key, wycl_shaders::select::ONE_PASS, &|shader, kernel| {
                tiling.kernel.declare(&source.queue, kernel);
                kernel.set("GROUP_SIZE", tiling.kernel.group_size);
                kernel.set("INNER_AXES", inner_axes);
                kernel.set("RUN", 1u32);
                kernel.set("FINDS_RUNS", finds_runs);
                kernel.set("HOLDS_ITEMS", holds_items);
                kernel.set("GIVES_INDICES", gives_indices);
                kernel.import("op_Value", shader.type_name(&source.element()));
                kernel.import("Item", shader.type_name(item));
                kernel.import("OutputWord", Words::Plain.item());
                kernel.import(
                    "store_item",
                    shader.storer(&Shader::in_kernel("output"), Words::Plain, item),
                );
                let path = if gives_indices { "" } else { "._1" };
                kernel.push(match finds_runs {
                    true => ties("ties", &tested, path),
                    false => {
                        format!("fn is_true(element: op_Value) -> bool {{ return element{path}; }}")
                    }
                });
                kernel.push(match item.size {
                    _ if !gives_indices => {
                        "fn item_of(element: op_Value) -> Item { return element._0; }"
                    }
                    4 => "fn index_item(k: u32) -> Item { return Item(k); }",
                    _ => "fn index_item(k: u32) -> Item { return Item(k, 0); }",
                });
                source.declare(shader, kernel, Runs::SINGLE)
            });
        let Some(pipeline) = unless_too_large(pipeline)? else { return Ok(false) };

        // The kernel can write the count itself, if that needs no check and starts a buffer that it does not use otherwise.
        let is_direct = count.offset == 0
            && output.layout.count() >= self.len()
            && !output.storage.aliases(&count.storage)
            && !source.reads(&count.storage)
            && source.length.as_ref().is_none_or(|own| !own.count.storage.aliases(&count.storage));
        let kept = if is_direct { count.clone() } else { job.scratch(u32::element_type(), 1)? };
        let mut arguments = source.arguments(&space)?;
        arguments.bind("output", binding);
        arguments.bind("count", kept.covering());
        let params = Params::new(tiling.tiles, source.queue.capabilities().max_groups);
        let params =
            with_walk_from(params, &source, &space, &space.reduced[space.reduced.len() - 1], 0)
                .word("len", space.elements_each())
                .word("closes", self.closes)
                .word("room", output.layout.count().min(self.len()))
                .words("places", &places);
        planner.dispatch(job, pipeline, tiling, params, arguments)?;
        match is_direct {
            true => job.overwrites(&count.flat(), None),
            false => self.give_count(job, &kept, &output, count)?,
        }
        Ok(true)
    }
}
