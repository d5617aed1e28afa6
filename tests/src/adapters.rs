//! The conformance suite: all of it on one adapter, and on the others the cases that depend on the back end.
//! `cargo xtask platforms` runs the ignored tests.

use std::process::Command;

use wycl_conformance::{Outcome, Selection};
use wycl_runtime::internal::{Compiler, as_if_compiled_by};

use crate::{built, succeed};

fn check(flags: &[&str], environment: &[(&str, &str)]) {
    let mut wycl = Command::new(built("wycl"));
    let report = succeed(wycl.arg("check").args(flags).envs(environment.iter().copied()));
    assert!(report.contains(" passed, 0 failed"), "{report}");
}

fn check_here(device: &wycl::Device, selection: &Selection) {
    let mut remarks = Vec::new();
    let report = |name: &str, outcome: &Outcome, _| remarks.extend(outcome.remark(name));
    let tally = wycl_conformance::run_on_threads(device, selection, report).unwrap();
    assert!(tally.passed > 0 && tally.failed == 0, "{tally}: {remarks:#?}");
}

#[test]
#[cfg(not(feature = "debian"))]
fn default_adapter() {
    check(&[], &[]);
}

/// On the adapter of the same name as the default one.
fn check_on_wgpu_30(selection: &Selection) {
    let wanted = wycl::Device::by_default().wait().unwrap();
    let devices = pollster::block_on(wycl_runtime::internal::wgpu30::devices());
    let is_wanted = |device: &&wycl::Device| {
        (device.name(), device.backend()) == (wanted.name(), wanted.backend())
    };
    check_here(devices.iter().find(is_wanted).unwrap(), selection);
}

#[test]
fn wgpu_30() {
    check_on_wgpu_30(&Selection { brief: true, ..Selection::default() });
}

#[test]
#[ignore = "long"]
fn the_whole_suite_on_wgpu_30() {
    check_on_wgpu_30(&Selection::default());
}

/// FXC has kernels of its own for segments, with and without windows.
#[test]
fn segments_as_fxc_gets_them() {
    let device = as_if_compiled_by(wycl::Device::by_default().wait().unwrap(), Compiler::Fxc);
    let only =
        ["segments, portable limits: f32 exact sum", "segments, cramped limits: f32 exact sum"];
    check_here(
        &device,
        &Selection { full: true, only: only.map(String::from).into(), ..Selection::default() },
    );
}

#[cfg(feature = "debian")]
mod debian {
    use super::*;

    const GL: [(&str, &str); 3] =
        [("WGPU_BACKEND", "gl"), ("LIBGL_ALWAYS_SOFTWARE", "1"), ("WGPU_ADAPTER_NAME", "llvmpipe")];

    #[test]
    fn lavapipe() {
        check(&[], &[("WGPU_BACKEND", "vulkan"), ("WGPU_ADAPTER_NAME", "llvmpipe")]);
    }

    #[test]
    fn lavapipe_in_the_strict_mode_of_wgpu() {
        let mut wycl = Command::new(built("wycl"));
        wycl.envs([("WGPU_BACKEND", "vulkan"), ("WGPU_STRICT_WEBGPU_COMPLIANCE", "1")]);
        let arguments = ["reduce", "argmax", "fixtures/clean.npy", "--device", "llvmpipe"];
        assert_eq!(succeed(wycl.args(arguments)), "5\n");
    }

    #[test]
    fn llvmpipe_through_gl() {
        check(&["--brief"], &GL);
    }

    #[test]
    #[ignore = "long"]
    fn the_whole_suite_through_gl() {
        check(&[], &GL);
    }

    /// Chromium runs more cases on it.
    #[test]
    fn swiftshader() {
        let mut wycl = Command::new(built("wycl"));
        wycl.env("VK_ICD_FILENAMES", "/usr/lib/chromium/vk_swiftshader_icd.json");
        succeed(wycl.args([
            "check",
            "--device",
            "swiftshader",
            "--only",
            "known answers",
            "--only",
            "portability:",
        ]));
    }

    /// The brief suite, the page and the smallest program. Debian's Python has its selenium.
    #[test]
    fn chromium() {
        succeed(Command::new("/usr/bin/python3").arg("browser/test_page.py"));
    }
}
