use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{setup, target_dir};

/// Builds the page, and the smallest program beside it. Returns their folder of static files.
pub(crate) fn build(shell: &Shell) -> Result<PathBuf> {
    let (rustc, wasm_bindgen) = (setup::wasm_rustc(shell)?, setup::wasm_bindgen(shell)?);
    // Its own folder, since the compiler may be another.
    let (build, site) = (target_dir(shell).join("cross"), target_dir(shell).join("site"));
    cmd!(shell, "cargo build --package wycl-web --lib --example minimal --profile web --target wasm32-unknown-unknown --target-dir {build}")
        .env("RUSTC", rustc)
        .run()?;
    for module in ["wycl_web.wasm", "examples/minimal.wasm"] {
        let module = build.join("wasm32-unknown-unknown/web").join(module);
        cmd!(shell, "{wasm_bindgen} --target web --no-typescript --remove-name-section --out-dir {site} {module}")
            .run()?;
    }
    for file in shell.read_dir("crates/wycl-web/page")? {
        shell.copy_file(file, &site)?;
    }
    Ok(site)
}

pub(crate) fn serve(site: &Path) -> Result<()> {
    let server = file_serve::ServerBuilder::new(site).hostname("127.0.0.1").build();
    println!("Serving {} at http://{}", site.display(), server.addr());
    Ok(server.serve()?)
}
