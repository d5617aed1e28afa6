//! Installs what is missing, and says so first.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

pub(crate) const SOFTWARE_ADAPTER: [&str; 2] = ["libvulkan1", "mesa-vulkan-drivers"];
pub(crate) const TEST_TOOLS: [&str; 10] = [
    "libegl1",
    "libegl-mesa0",
    "libgl1-mesa-dri",
    "chromium",
    "chromium-driver",
    "python3-selenium",
    "glslang-tools",
    "libopenmpi-dev",
    "openmpi-bin",
    "libclang-dev",
];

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
    let sudo = (cmd!(shell, "id -u").read()? != "0").then_some("sudo");
    cmd!(shell, "env {sudo...} apt-get update -qq").run()?;
    Ok(cmd!(
        shell,
        "env {sudo...} env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq {missing...}"
    )
    .run()?)
}

fn cache_dir(shell: &Shell) -> Result<PathBuf> {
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

/// A `rustc` with the wasm target: the usual one, or conda-forge's where micromamba is at hand.
pub(crate) fn wasm_rustc(shell: &Shell) -> Result<PathBuf> {
    if shell.path_exists(
        cmd!(shell, "rustc --print target-libdir --target wasm32-unknown-unknown").read()?,
    ) {
        return Ok("rustc".into());
    }
    if cmd!(shell, "micromamba --version").read().is_err() {
        cmd!(shell, "rustup target add wasm32-unknown-unknown").run()?;
        return Ok("rustc".into());
    }
    let root = cache_dir(shell)?.join("rust-cross");
    if !root.join("bin/rustc").exists() {
        eprintln!("Installing Rust {CONDA_RUST} for wasm in {}", root.display());
        cmd!(shell, "micromamba create -y -q -p {root} -c conda-forge rust={CONDA_RUST} rust-std-wasm32-unknown-unknown={CONDA_RUST}").run()?;
    }
    Ok(root.join("bin/rustc"))
}
