//! Puts commands in an encoder.

use super::device::{BindGroup, Pipeline, buffer};
use super::wgpu;
use crate::backend::Command;

/// Dispatches that follow each other share a pass.
pub(super) fn encode(
    commands: &[&Command],
    encoder: &mut wgpu::CommandEncoder,
    timer: Option<&wgpu::QuerySet>,
) {
    let is_dispatch = |command: &&Command| matches!(command, Command::Dispatch { .. });
    let stretches = || commands.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b));
    let (passes, mut begun) = (stretches().filter(|stretch| is_dispatch(&stretch[0])).count(), 0);
    for stretch in stretches() {
        match stretch[0] {
            Command::Copy { from, bytes, to, at } => {
                let len = bytes.end - bytes.start;
                encoder.copy_buffer_to_buffer(buffer(from), bytes.start, buffer(to), *at, len);
            }
            Command::ReadTimer { timer, to } => {
                encoder.resolve_query_set(timer.get(), 0..2, buffer(to), 0)
            }
            #[cfg(not(target_family = "wasm"))]
            Command::Dispatch { .. } if super::stand_in::ran_on_host(stretch, encoder) => {}
            Command::Dispatch { .. } => {
                begun += 1;
                let timestamp_writes =
                    timer.filter(|_| begun == 1 || begun == passes).map(|query_set| {
                        wgpu::ComputePassTimestampWrites {
                            query_set,
                            beginning_of_pass_write_index: (begun == 1).then_some(0),
                            end_of_pass_write_index: (begun == passes).then_some(1),
                        }
                    });
                let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                dispatch(stretch, &mut encoder.begin_compute_pass(&descriptor));
            }
        }
    }
}

pub(super) fn dispatch(commands: &[&Command], pass: &mut wgpu::ComputePass<'_>) {
    for command in commands {
        let Command::Dispatch { pipeline, bind_group, offsets, grid } = command else {
            unreachable!("a plan has only dispatches")
        };
        pass.set_pipeline(&pipeline.get::<Pipeline>().compiled);
        pass.set_bind_group(0, &bind_group.get::<BindGroup>().group, offsets);
        pass.dispatch_workgroups(grid[0], grid[1], 1);
    }
}
