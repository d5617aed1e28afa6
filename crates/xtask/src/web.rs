use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{npm, setup, target_dir};

/// Compiles to WebAssembly by cargo's `command` with its `arguments`, and returns the folder of the modules.
pub(crate) fn compile(shell: &Shell, command: &str, arguments: &[&str]) -> Result<PathBuf> {
    // Its own folder, since the compiler may be another.
    let build = target_dir(shell).join("cross");
    cmd!(shell, "cargo {command} --profile web --target wasm32-unknown-unknown --target-dir {build} {arguments...}")
        .env("RUSTC", setup::rustc_for(shell, "wasm32-unknown-unknown")?)
        .run()?;
    Ok(build.join("wasm32-unknown-unknown/web"))
}

/// Builds the page, and the smallest program beside it. Returns their folder of static files.
pub(crate) fn build(shell: &Shell) -> Result<PathBuf> {
    let (wasm_bindgen, site) = (setup::wasm_bindgen(shell)?, target_dir(shell).join("site"));
    let modules =
        compile(shell, "build", &["--package", "wycl-web", "--lib", "--example", "minimal"])?;
    for module in ["wycl_web.wasm", "examples/minimal.wasm"].map(|name| modules.join(name)) {
        cmd!(shell, "{wasm_bindgen} --target web --no-typescript --remove-name-section --out-dir {site} {module}")
            .run()?;
    }
    let package = npm::build(shell)?;
    for file in shell
        .read_dir("crates/wycl-web/page")?
        .into_iter()
        .chain(["wycl.js", "wycl.wasm"].map(|name| package.join(name)))
    {
        shell.copy_file(file, &site)?;
    }
    Ok(site)
}

pub(crate) fn serve(site: &Path) -> Result<()> {
    let server = file_serve::ServerBuilder::new(site).hostname("127.0.0.1").build();
    println!("Serving {} at http://{}", site.display(), server.addr());
    Ok(server.serve()?)
}
