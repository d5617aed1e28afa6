//! `cargo xtask platforms`: the long runs, and the code for DX12, Metal and Firefox, on Debian with no GPU.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use xshell::{Cmd, Shell, cmd};

use crate::wine::Wine;
use crate::{setup, target_dir, timed, web};

const STEPS: [&str; 12] = [
    "lavapipe",
    "as-others",
    "gl-and-wgpu-30",
    "swiftshader",
    "chromium",
    "firefox",
    "dx12",
    "dxc",
    "metal-types",
    "metal-run",
    "macos",
    "packages",
];
const BRIEF_STEPS: [&str; 3] = ["dx12", "metal-types", "metal-run"];

/// Each tuning at each size of workgroup memory, and each workaround. Those that rewrite shaders or submissions are
/// independent of each other and of the tuning, so they share runs.
const PRETENCES: [&str; 6] = [
    "software,16-kib,watchdog,receipts,short-bindings,exact-halves,flushed-halves",
    "software,32-kib,exchanged-stores,hidden-dividends,asked-sub-groups,no-indirect",
    "integrated,16-kib",
    "integrated,32-kib,small-groups,receipts",
    "discrete,16-kib",
    "discrete,32-kib",
];

/// Cases for each operator, for each kernel, and for users' WGSL.
const BRIEF_CASES: [&str; 25] = [
    "extremes:",
    "keyed: keep the accuracy",
    "histograms: known answers",
    "sorts: known answers",
    "tops: known answers",
    "quantiles: known answers",
    "quantiles: under masks",
    "scans: known answers",
    "selections: known answers",
    "lengths: within segments",
    "scan, native limits: f32 logsumexp",
    "atomics: floats",
    "groups: votes",
    "stored: in place",
    "whole, native limits: f32",
    "whole, native limits: i8 bitwise",
    "whole, native limits: i8 wrapping",
    "native limits: u32 hash in order",
    "specials, native limits: f32 logsumexp",
    "specials, native limits: f32 variance",
    "portability:",
    "groups: bools",
    "kernels: narrow stores",
    "kernels: constants",
    "accessors:",
];
/// The adapter under the Metal steps keeps no texels, so only DX12 runs these.
const BRIEF_TEXTURE_CASES: [&str; 2] = ["textures: levels", "textures: rendered"];
/// What the default suite lacks, and FXC has got wrong: special floats, and chains of bools.
const SLOW_DX12_CASES: [&str; 2] = ["specials, native limits: f32", "native limits: bool a"];
/// Each dispatch starts a program, so the cases with thousands of them are left out.
const METAL_CASES: [&str; 35] = [
    "oracle:",
    "language:",
    "geometry:",
    "rust_",
    "extremes:",
    "keyed: known answers",
    "keyed: keep the accuracy",
    "histograms: known answers",
    "histograms: of narrow",
    "histograms: on and beside",
    "sorts: known answers",
    "sorts: of narrow",
    "tops: known answers",
    "tops: of narrow",
    "quantiles: known answers",
    "quantiles: of narrow",
    "scans: known answers",
    "scan, native limits: f32",
    "selections: known answers",
    "lengths: within segments",
    "atomics:",
    "statistics: without",
    "statistics: far",
    "masks: hide",
    "components: nan",
    "specials, native limits",
    "whole, native limits: f32",
    "native limits: u32 hash in order",
    "whole: nan rules",
    "whole: subnormals",
    "axes: variance",
    "axes: logsumexp",
    "exact: known answers",
    "portability:",
    "groups:",
];
/// The cheapest to compile, and the dearest for each width of element.
const TIMED_OPERATORS: [&str; 10] = [
    "f32 sum",
    "f16 sum",
    "i16 sum",
    "f32 argmax",
    "f32 logsumexp",
    "u8 variance",
    "u8 logsumexp",
    "u64 variance",
    "f32 exact sum",
    "f64 exact sum",
];

/// The steps that can be given `--only TEXT`, any number of times.
pub(crate) fn run_cases(shell: &Shell, step: &str, only: &[&str]) -> Result<()> {
    match step {
        "dx12" => Ok(windows_wycl(shell)?
            .command("wine")?
            .args(["wycl.exe", "check"])
            .args(only)
            .run()?),
        "dxc" => dxc(shell, only),
        "metal-types" | "metal-run" => metal(shell, &[&[step], only].concat()),
        _ => bail!("only dx12, dxc, metal-types and metal-run take --only"),
    }
}

pub(crate) fn run(shell: &Shell, steps: &[&str], is_brief: bool) -> Result<()> {
    let usual: &[&str] = if is_brief { &BRIEF_STEPS } else { &STEPS };
    for &step in if steps.is_empty() { usual } else { steps } {
        timed(step, || match step {
            "lavapipe" => lavapipe(shell, &["--full"]),
            "as-others" => {
                PRETENCES.iter().try_for_each(|words| lavapipe(shell, &["--as-if", words]))
            }
            "gl-and-wgpu-30" => ignored_tests(shell),
            "swiftshader" => swiftshader(shell),
            "chromium" => chromium(shell),
            "firefox" => firefox(shell),
            "dx12" => dx12(shell, is_brief),
            "dxc" => dxc(shell, &[]),
            "metal-types" if is_brief => metal(shell, &["metal-types", "--brief"]),
            "metal-types" => metal(shell, &["metal-types"]),
            "metal-run" if is_brief => {
                metal(shell, &[&["metal-run"], &only(&BRIEF_CASES)[..]].concat())
            }
            "metal-run" => {
                metal(shell, &[&["metal-run", "--full"], &only(&METAL_CASES)[..]].concat())
            }
            "macos" => Ok(setup::macos_check(shell)?.args(["--package", "wycl-cli"]).run()?),
            "packages" => Ok(cmd!(shell, "bash tests/outside/check.sh --all").run()?),
            "fxc-times" => fxc_times(shell),
            _ => bail!("the steps are {}, and fxc-times", STEPS.join(", ")),
        })?;
    }
    Ok(())
}

fn only<'a>(cases: &[&'a str]) -> Vec<&'a str> {
    cases.iter().flat_map(|text| ["--only", text]).collect()
}

/// Builds `wycl-platforms`, with the features that the tests have, so that the two share a build.
fn helper(shell: &Shell) -> Result<PathBuf> {
    setup::install(shell, "what the workspace builds with", &setup::MPI)?;
    cmd!(shell, "cargo build --workspace --features=wycl-tests/debian --all-targets").run()?;
    Ok(target_dir(shell).join("debug/wycl-platforms"))
}

fn metal(shell: &Shell, arguments: &[&str]) -> Result<()> {
    setup::install(shell, "a compiler for MSL", &["clang-19"])?;
    Ok(shell.cmd(helper(shell)?).args(arguments).quiet().run()?)
}

/// A Wine that has `wycl.exe`.
fn windows_wycl(shell: &Shell) -> Result<Wine<'_>> {
    let (wine, build) = (Wine::set_up(shell)?, target_dir(shell).join("cross"));
    setup::windows_build(shell)?
        .args(["--package", "wycl-cli", "--target-dir"])
        .arg(&build)
        .run()?;
    shell.copy_file(build.join(setup::WINDOWS).join("debug/wycl.exe"), &wine.shared)?;
    Ok(wine)
}

fn dx12(shell: &Shell, is_brief: bool) -> Result<()> {
    let wine = windows_wycl(shell)?;
    let check = || Ok::<_, anyhow::Error>(wine.command("wine")?.args(["wycl.exe", "check"]));
    if is_brief {
        return Ok(check()?.args(only(&BRIEF_CASES)).args(only(&BRIEF_TEXTURE_CASES)).run()?);
    }
    shell.copy_file("tests/numpy/test_operators.py", &wine.shared)?;
    wine.command("python3")?.args(["test_operators.py", "wine", "wycl.exe"]).run()?;
    check()?.run()?;
    Ok(check()?.arg("--full").args(only(&SLOW_DX12_CASES)).run()?)
}

/// Has the helper write HLSL, and compiles it. Returns each file's name and seconds.
fn compile(
    shell: &Shell,
    compiler: &str,
    writing: &str,
    arguments: &[&str],
) -> Result<Vec<(String, f64)>> {
    let wine = Wine::set_up(shell)?;
    setup::install(shell, "a compiler for Windows", &setup::MINGW)?;
    let (program, folder) = (wine.shared.join("compile.exe"), wine.shared.join(compiler));
    cmd!(shell, "x86_64-w64-mingw32-gcc crates/wycl-platforms/directx/compile.c -o {program}")
        .run()?;
    shell.remove_path(&folder)?;
    shell.cmd(helper(shell)?).arg(writing).arg(&folder).args(arguments).quiet().run()?;

    let report =
        wine.command("wine")?.args(["compile.exe", compiler, compiler]).ignore_status().read()?;
    let timed = |line: &str| {
        let (seconds, name) = line.strip_prefix("ok\t")?.split_once('\t')?;
        Some((name.trim().to_owned(), seconds.parse().ok()?))
    };
    let compiled: Vec<_> = report.lines().filter_map(timed).collect();
    if compiled.len() != shell.read_dir(&folder)?.len() {
        let complaints: Vec<_> = report.lines().filter(|line| timed(line).is_none()).collect();
        bail!("not all of {} compiles:\n{}", folder.display(), complaints.join("\n"));
    }
    Ok(compiled)
}

fn dxc(shell: &Shell, only: &[&str]) -> Result<()> {
    println!("DXC compiles all {} shaders", compile(shell, "dxc", "hlsl", only)?.len());
    Ok(())
}

/// Prints the processor time that FXC takes over the kernels of each reduction.
fn fxc_times(shell: &Shell) -> Result<()> {
    let mut totals = BTreeMap::<_, f64>::new();
    for (file, seconds) in compile(shell, "fxc", "reductions", &TIMED_OPERATORS)? {
        *totals.entry(file.split('.').next().unwrap_or_default().to_owned()).or_default() +=
            seconds;
    }
    totals.iter().for_each(|(reduction, seconds)| println!("{reduction}\t{seconds:.2} s"));
    Ok(())
}

fn lavapipe(shell: &Shell, flags: &[&str]) -> Result<()> {
    setup::install(shell, "a software adapter", &setup::SOFTWARE_ADAPTER)?;
    let wycl = helper(shell)?.with_file_name("wycl");
    Ok(cmd!(shell, "{wycl} check {flags...} --device llvmpipe")
        .env("WGPU_BACKEND", "vulkan")
        .run()?)
}

fn ignored_tests(shell: &Shell) -> Result<()> {
    crate::set_up_tests(shell)?;
    helper(shell)?;
    Ok(cmd!(shell, "cargo test --workspace --features=wycl-tests/debian --tests -- --ignored")
        .run()?)
}

/// Has the Python `script` run the whole suite from the demo page.
fn in_browser<'a>(shell: &'a Shell, script: &str) -> Result<Cmd<'a>> {
    let python = cmd!(shell, "/usr/bin/python3 tests/browser/{script} -k conformance");
    Ok(python.env("WYCL_SITE", web::build(shell)?).env("WYCL_WHOLE_SUITE", "1"))
}

fn chromium(shell: &Shell) -> Result<()> {
    crate::set_up_tests(shell)?;
    Ok(in_browser(shell, "test_page.py")?.run()?)
}

fn swiftshader(shell: &Shell) -> Result<()> {
    setup::install(shell, "SwiftShader, which Chromium brings", &["chromium", "libvulkan1"])?;
    let wycl = helper(shell)?.with_file_name("wycl");
    Ok(cmd!(shell, "{wycl} check --device swiftshader")
        .env("VK_ICD_FILENAMES", "/usr/lib/chromium/vk_swiftshader_icd.json")
        .run()?)
}

fn firefox(shell: &Shell) -> Result<()> {
    let packages =
        [&setup::SOFTWARE_ADAPTER[..], &["libgtk-3-0", "libasound2", "python3-selenium"]].concat();
    setup::install(shell, "what Firefox runs on", &packages)?;
    let root = setup::conda(shell, "firefox", "bin/geckodriver", &["firefox", "geckodriver"])?;
    Ok(in_browser(shell, "test_firefox.py")?.env("WYCL_FIREFOX", root.join("bin")).run()?)
}
