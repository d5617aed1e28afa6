//! wycl's integration tests, as one binary. `cargo xtask test` builds what they run.

mod adapters;
mod command;
mod command_bench;
mod command_indices;
mod command_inputs;
mod command_windows;
mod examples;
mod faults;
mod files;
mod formats;
mod fuzz;
mod growth;
mod large_accumulators;
mod mistakes;
mod options;
mod order;
mod release_0_1;
mod release_0_2;
mod release_0_2_keys;
mod release_0_2_scans;
mod release_0_2_sorts;
mod release_0_3;
mod release_0_3_closures;
mod release_0_3_frames;
mod release_0_3_kernels;
mod releases;
mod threads;

use std::path::PathBuf;
use std::process::{Command, Output};

/// A program that was built beside this test.
fn built(name: &str) -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().with_file_name(name)
}

fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    assert!(status.success(), "{command:?}: {status}\n{stdout}\n{stderr}");
    stdout.into_owned()
}

/// A queue that validates everything and runs nothing.
fn queue_without_gpu(required_limits: wgpu::Limits) -> wycl::Queue {
    let (device, queue) =
        wgpu::Device::noop(&wgpu::DeviceDescriptor { required_limits, ..Default::default() });
    wycl::wgpu31::adopt(&device, &queue).unwrap()
}
