//! The conformance suite on each adapter within reach.

use std::process::Command;

use wycl_conformance::{Outcome, Selection};
use wycl_runtime::internal::{Compiler, as_if_compiled_by};

use crate::{built, succeed};

fn check(environment: &[(&str, &str)]) {
    let report =
        succeed(Command::new(built("wycl")).arg("check").envs(environment.iter().copied()));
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
    check(&[]);
}

/// On the adapter of the same name as the default one.
#[test]
fn wgpu_30() {
    let wanted = wycl::Device::by_default().wait().unwrap();
    let devices = pollster::block_on(wycl_runtime::internal::wgpu30::devices());
    let is_wanted = |device: &&wycl::Device| {
        (device.name(), device.backend()) == (wanted.name(), wanted.backend())
    };
    check_here(devices.iter().find(is_wanted).unwrap(), &Selection::default());
}

/// FXC has kernels of its own for segments, with and without windows.
#[test]
fn segments_as_fxc_gets_them() {
    let device = as_if_compiled_by(wycl::Device::by_default().wait().unwrap(), Compiler::Fxc);
    let only =
        ["segments, portable limits: f32 exact sum", "segments, cramped limits: f32 exact sum"];
    check_here(&device, &Selection { full: true, only: only.map(String::from).into() });
}

#[cfg(feature = "debian")]
mod debian {
    use super::*;

    #[test]
    fn lavapipe() {
        check(&[("WGPU_BACKEND", "vulkan"), ("WGPU_ADAPTER_NAME", "llvmpipe")]);
    }

    #[test]
    fn lavapipe_in_the_strict_mode_of_wgpu() {
        let mut wycl = Command::new(built("wycl"));
        wycl.envs([("WGPU_BACKEND", "vulkan"), ("WGPU_STRICT_WEBGPU_COMPLIANCE", "1")]);
        let arguments = ["reduce", "argmax", "fixtures/clean.npy", "--device", "llvmpipe"];
        assert_eq!(succeed(wycl.args(arguments)), "5\n");
    }

    #[test]
    fn every_type_and_operator_on_lavapipe() {
        let mut wycl = Command::new(built("wycl"));
        succeed(wycl.env("WGPU_BACKEND", "vulkan").args([
            "check",
            "--full",
            "--only",
            "whole, native",
            "--device",
            "llvmpipe",
        ]));
    }

    /// These differ from the default cases in their types and layouts, so one adapter is enough.
    #[test]
    fn more_orders_and_keys_on_lavapipe() {
        let cases = [
            "sorts: of narrow",
            "sorts: from any",
            "sorts: carry",
            "sorts: take values",
            "sorts: in place",
            "tops: of narrow",
            "tops: from any",
            "quantiles: of narrow",
            "quantiles: from any",
            "keyed: of rows",
            "keyed: of streams",
            "histograms: of narrow",
            "histograms: of streams",
        ];
        let mut wycl = Command::new(built("wycl"));
        wycl.env("WGPU_BACKEND", "vulkan").args(["check", "--full", "--device", "llvmpipe"]);
        succeed(wycl.args(cases.iter().flat_map(|case| ["--only", case])));
    }

    #[test]
    fn llvmpipe_through_gl() {
        check(&[
            ("WGPU_BACKEND", "gl"),
            ("LIBGL_ALWAYS_SOFTWARE", "1"),
            ("WGPU_ADAPTER_NAME", "llvmpipe"),
        ]);
    }

    /// Chromium runs the whole suite on it, and so does `cargo xtask platforms`.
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

    /// The suite, the page and the smallest program. Debian's Python has its selenium.
    #[test]
    fn chromium() {
        succeed(Command::new("/usr/bin/python3").arg("browser/test_page.py"));
    }
}
