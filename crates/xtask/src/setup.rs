//! Installs what is missing, and says so first.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Cmd, Shell, cmd};

pub(crate) const SOFTWARE_ADAPTER: [&str; 2] = ["libvulkan1", "mesa-vulkan-drivers"];
pub(crate) const TEST_TOOLS: [&str; 6] = [
    "libegl1",
    "libegl-mesa0",
    "libgl1-mesa-dri",
    "chromium",
    "chromium-driver",
    "python3-selenium",
];
pub(crate) const MPI: [&str; 3] = ["libopenmpi-dev", "openmpi-bin", "libclang-dev"];
pub(crate) const MINGW: [&str; 1] = ["gcc-mingw-w64-x86-64-win32"];

pub(crate) const WINDOWS: &str = "x86_64-pc-windows-gnu";
const WASM_BINDGEN: &str = "0.2.130";
const CONDA_RUST: &str = "1.96.0";

pub(crate) fn has_apt(shell: &Shell) -> bool {
    cfg!(target_os = "linux") && cmd!(shell, "apt-get --version").read().is_ok()
}

pub(crate) fn install(shell: &Shell, purpose: &str, packages: &[&str]) -> Result<()> {
    ensure!(has_apt(shell), "install {purpose}: on Debian, that is {}", packages.join(" "));
    let is_missing = |package: &&&str| {
        let status = cmd!(shell, "dpkg-query --status").arg(package).ignore_stderr().read();
        !status.is_ok_and(|status| status.contains("install ok installed"))
    };
    let missing: Vec<_> = packages.iter().filter(is_missing).copied().collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Installing {purpose}: {}", missing.join(" "));
    let sudo = sudo(shell)?;
    cmd!(shell, "env {sudo...} apt-get update -qq").run()?;
    Ok(cmd!(
        shell,
        "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {missing...}"
    )
    .run()?)
}

/// What goes before a command that needs root.
pub(crate) fn sudo(shell: &Shell) -> Result<Option<&'static str>> {
    Ok((cmd!(shell, "id -u").read()? != "0").then_some("sudo"))
}

pub(crate) fn cache_dir(shell: &Shell) -> Result<PathBuf> {
    let home = || std::env::home_dir().map(|home| home.join(".cache"));
    Ok(shell
        .var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(home)
        .context("no home folder")?
        .join("wycl"))
}

pub(crate) fn wasm_bindgen(shell: &Shell) -> Result<PathBuf> {
    let root = cache_dir(shell)?.join(format!("wasm-bindgen-{WASM_BINDGEN}"));
    if !root.join("bin").exists() {
        eprintln!("Installing wasm-bindgen {WASM_BINDGEN} in {}", root.display());
        cmd!(
            shell,
            "cargo install wasm-bindgen-cli --version {WASM_BINDGEN} --debug --root {root}"
        )
        .run()?;
    }
    Ok(root.join("bin/wasm-bindgen"))
}

/// The conda-forge environment `name`, with `packages` added if the file `proof` is not in it.
pub(crate) fn conda(shell: &Shell, name: &str, proof: &str, packages: &[&str]) -> Result<PathBuf> {
    let root = cache_dir(shell)?.join(name);
    if !root.join(proof).exists() {
        eprintln!("Installing {} in {}", packages.join(" "), root.display());
        let verb = if root.join("conda-meta").exists() { "install" } else { "create" };
        let installed =
            cmd!(shell, "micromamba {verb} -y -q -p {root} -c conda-forge {packages...}").run();
        installed.context("this comes from conda-forge, through micromamba")?;
    }
    Ok(root)
}

/// `None` once the usual Rust has `target`. Where micromamba is at hand it is not asked to get it:
/// the result is then the folder of conda-forge's Rust, with `package`, which holds the file `proof`.
fn other_rust(shell: &Shell, target: &str, package: &str, proof: &str) -> Result<Option<PathBuf>> {
    if shell.path_exists(cmd!(shell, "rustc --print target-libdir --target {target}").read()?) {
        return Ok(None);
    }
    if cmd!(shell, "micromamba --version").read().is_err() {
        cmd!(shell, "rustup target add {target}").run()?;
        return Ok(None);
    }
    let packages = ["rust", package].map(|package| format!("{package}={CONDA_RUST}"));
    conda(shell, "rust-cross", proof, &packages.each_ref().map(String::as_str)).map(Some)
}

/// A `rustc` with the standard library of `target`.
pub(crate) fn rustc_for(shell: &Shell, target: &str) -> Result<PathBuf> {
    let root =
        other_rust(shell, target, &format!("rust-std-{target}"), &format!("lib/rustlib/{target}"))?;
    Ok(root.map_or("rustc".into(), |root| root.join("bin/rustc")))
}

/// `cargo build` for Windows.
pub(crate) fn windows_build(shell: &Shell) -> Result<Cmd<'_>> {
    install(shell, "a linker for Windows", &MINGW)?;
    let Some(root) = other_rust(shell, WINDOWS, "rust-src", "lib/rustlib/src")? else {
        return Ok(cmd!(shell, "cargo build --target {WINDOWS}"));
    };
    // conda-forge has no standard library for this target, so it is built, start-up files and all.
    let (rustc, libraries) = (root.join("bin/rustc"), root.join("lib/rustlib"));
    let objects = shell.create_dir(libraries.join(WINDOWS).join("lib"))?;
    for name in ["rsbegin", "rsend"] {
        let source = libraries.join(format!("src/rust/library/rtstartup/{name}.rs"));
        cmd!(shell, "{rustc} --emit=obj --target {WINDOWS} -o {objects}/{name}.o {source}")
            .env("RUSTC_BOOTSTRAP", "1")
            .quiet()
            .run()?;
    }
    let build =
        cmd!(shell, "{root}/bin/cargo build --target {WINDOWS} -Zbuild-std=std,panic_unwind");
    Ok(build.env("RUSTC", rustc).env("RUSTC_BOOTSTRAP", "1"))
}

/// `cargo check` for macOS.
pub(crate) fn macos_check(shell: &Shell) -> Result<Cmd<'_>> {
    const TARGET: &str = "aarch64-apple-darwin";
    // In a folder shared with the build for Windows, each would make the other start over.
    let folder = crate::target_dir(shell).join("apple");
    Ok(cmd!(shell, "cargo check --target {TARGET} --target-dir {folder}")
        .env("RUSTC", rustc_for(shell, TARGET)?)
        // A dependency assembles a file for the target. A check links nothing, so that may be skipped.
        .env("TARGET_CC", "true")
        .env("TARGET_AR", shell.current_dir().join("crates/xtask/empty-archive")))
}
