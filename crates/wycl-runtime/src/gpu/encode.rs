//! Turns prepared work into commands.

use std::collections::HashMap;

use super::job::{BoundDispatch, Prepared, Step};

/// The steps in an order with the same results and fewer barriers: each goes right after the
/// last step that it conflicts with, so that the plans' first passes run side by side.
fn schedule<'a>(plans: &[&'a Prepared]) -> Vec<&'a Step<BoundDispatch>> {
    let mut steps: Vec<_> =
        plans.iter().flat_map(|plan| &plan.steps).map(|step| (0, step)).collect();
    if plans.len() > 1 {
        #[allow(clippy::mutable_key_type, reason = "a buffer hashes by its identity")]
        let mut latest: HashMap<&wgpu::Buffer, (usize, usize)> = HashMap::new();
        for (level, step) in &mut steps {
            let blocked_until = step.uses().map(|(storage, writes)| {
                let (write, any_use) = latest.get(&storage.buffer).copied().unwrap_or_default();
                if writes { any_use } else { write }
            });
            *level = blocked_until.max().unwrap_or(0) + 1;
            for (storage, writes) in step.uses() {
                let (write, any_use) = latest.entry(&storage.buffer).or_default();
                *any_use = (*any_use).max(*level);
                *write = if writes { *level } else { *write };
            }
        }
        steps.sort_by_key(|(level, _)| *level);
    }
    steps.into_iter().map(|(_, step)| step).collect()
}

/// Gives the dispatches to a test's stand-in for the driver, if it runs kernels.
#[cfg(not(target_family = "wasm"))]
fn ran_on_host(run: &[&Step<BoundDispatch>], encoder: &mut wgpu::CommandEncoder) -> bool {
    run.iter().all(|step| {
        let Step::Dispatch(BoundDispatch { pipeline, grid, uniforms, bindings, .. }) = step else {
            return false;
        };
        let buffers =
            || uniforms.iter().chain(bindings).map(super::Binding::resource).collect::<Vec<_>>();
        pipeline.on_host.as_ref().map(|kernel| kernel(encoder, *grid, &buffers())).is_some()
    })
}

pub(super) fn encode(
    plans: &[&Prepared],
    encoder: &mut wgpu::CommandEncoder,
    timer: Option<&wgpu::QuerySet>,
) {
    for status in plans.iter().flat_map(|plan| &plan.statuses) {
        encoder.clear_buffer(&status.storage.buffer, 0, Some(4));
    }
    let steps = schedule(plans);
    let is_dispatch = |step: &Step<_>| matches!(step, Step::Dispatch(_));
    let runs = || steps.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b));
    let (passes, mut begun) = (runs().filter(|run| is_dispatch(run[0])).count(), 0);
    for run in runs() {
        if let Step::Copy { from, to } = run[0] {
            let (source, len) = (&from.storage.buffer, from.range.end - from.range.start);
            encoder.copy_buffer_to_buffer(
                source,
                from.range.start,
                &to.storage.buffer,
                to.range.start,
                len,
            );
            continue;
        }
        #[cfg(not(target_family = "wasm"))]
        if ran_on_host(run, encoder) {
            continue;
        }
        begun += 1;
        let timestamp_writes = timer.filter(|_| begun == 1 || begun == passes).map(|query_set| {
            wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: (begun == 1).then_some(0),
                end_of_pass_write_index: (begun == passes).then_some(1),
            }
        });
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        for step in run {
            if let Step::Dispatch(BoundDispatch { pipeline, bind_group, grid, .. }) = step {
                pass.set_pipeline(&pipeline.compiled);
                pass.set_bind_group(0, bind_group, &[]);
                pass.dispatch_workgroups(grid[0], grid[1], 1);
            }
        }
    }
}
