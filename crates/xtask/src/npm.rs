//! `cargo xtask npm`: builds the npm package, and tries it as a stranger would.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{setup, target_dir, web};

const FROM_THE_ROOT: [&str; 2] = ["LICENSE-MIT", "LICENSE-APACHE"];
/// A struct is then moved by one instruction, and not word by word. That takes 24 kB off the gzipped size.
const SHORT_COPIES: &str = "-Cllvm-args=-max-store-memcpy=1";
const MANUAL: &str = "docs/javascript.md";
const INSTALL: [&str; 4] = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];

/// Builds the package's files, and returns their folder.
pub(crate) fn build(shell: &Shell) -> Result<PathBuf> {
    if cmd!(shell, "npm --version").read().is_err() {
        setup::install(shell, "Node.js and npm", &["npm"])?;
    }
    let (package, generated) =
        (shell.current_dir().join("js"), shell.current_dir().join("js/generated"));
    let module = web::compile(shell, "rustc", &["--package", "wycl-js", "--", SHORT_COPIES])?
        .join("wycl_js.wasm");
    let wasm_bindgen = setup::wasm_bindgen(shell)?;
    let _in_package = shell.push_dir(&package);
    ["generated", "dist"].into_iter().try_for_each(|folder| shell.remove_path(folder))?;
    cmd!(shell, "{wasm_bindgen} --target web --omit-default-module-path --remove-producers-section --out-dir {generated} {module}").run()?;
    cmd!(shell, "npm install {INSTALL...}").run()?;
    cmd!(shell, "npm run --silent build").run()?;
    // Functions of like names have like code, which gzip finds only if they lie near each other.
    cmd!(shell, "npm exec --no -- wasm-opt -Oz --reorder-functions-by-name --strip-debug {generated}/wycl_js_bg.wasm --output dist/wycl.wasm").run()?;
    Ok(package.join("dist"))
}

/// Builds the tarball, and returns its path.
pub(crate) fn pack(shell: &Shell) -> Result<PathBuf> {
    let (dist, folder) = (build(shell)?, target_dir(shell).join("npm"));
    shell.remove_path(&folder)?;
    copy_folder(shell, &dist, &folder.join("package/dist"))?;
    for file in ["js/package.json", "js/README.md"].into_iter().chain(FROM_THE_ROOT) {
        shell.copy_file(file, folder.join("package"))?;
    }
    // The manual comes with the pages that it refers to for the verbs' rules.
    let (manual, docs) = (shell.read_file(MANUAL)?, shell.create_dir(folder.join("package/docs"))?);
    shell.copy_file(MANUAL, &docs)?;
    for page in shell.read_dir("docs")? {
        if page.file_name().is_some_and(|name| manual.contains(&format!("]({}", name.display()))) {
            shell.copy_file(page, &docs)?;
        }
    }
    let _in_folder = shell.push_dir(&folder);
    Ok(folder.join(cmd!(shell, "npm pack --silent ./package").read()?))
}

/// Lints all JavaScript, and runs `js/tests` on the tarball.
pub(crate) fn test(shell: &Shell) -> Result<()> {
    let project = outside(shell, "tests")?;
    let checkout = shell.current_dir();
    cmd!(shell, "npm run --silent --prefix js lint").run()?;
    let _in_project = shell.push_dir(project);
    Ok(cmd!(shell, "node --test-reporter=spec package.test.js")
        .env("WYCL_CHECKOUT", checkout)
        .run()?)
}

/// Times the package beside its rivals, and a page's frames while it compiles.
pub(crate) fn bench(shell: &Shell) -> Result<()> {
    let project = outside(shell, "bench")?;
    for file in ["jobs.js", "plain.js"] {
        shell.copy_file(Path::new("crates/wycl-web/page").join(file), &project)?;
    }
    let _in_project = shell.push_dir(project);
    for script in ["run.js", "demos.js", "stall.js"] {
        cmd!(shell, "node {script}").run()?;
    }
    Ok(())
}

/// A copy of the project `js/{name}` outside the checkout, with the tarball installed.
fn outside(shell: &Shell, name: &str) -> Result<PathBuf> {
    if setup::has_apt(shell) {
        setup::install(shell, "a browser", &["chromium", "libvulkan1"])?;
    }
    let (tarball, project) = (pack(shell)?, setup::cache_dir(shell)?.join(format!("npm-{name}")));
    for entry in shell.read_dir(shell.create_dir(&project)?)? {
        shell.remove_path(if entry.ends_with("node_modules") {
            entry.join("wycl")
        } else {
            entry
        })?;
    }
    copy_folder(shell, &Path::new("js").join(name), &project)?;
    copy_folder(shell, Path::new("js/examples"), &project.join("examples"))?;
    shell.copy_file("js/tests/chromium.js", &project)?;
    let _in_project = shell.push_dir(&project);
    cmd!(shell, "npm install {INSTALL...} --no-save {tarball}").run()?;
    Ok(project.clone())
}

fn copy_folder(shell: &Shell, from: &Path, to: &Path) -> Result<()> {
    shell.create_dir(to)?;
    for entry in shell.read_dir(from)?.into_iter().filter(|entry| !entry.ends_with("node_modules"))
    {
        match entry.file_name().filter(|_| entry.is_dir()) {
            Some(name) => copy_folder(shell, &entry, &to.join(name))?,
            None => shell.copy_file(&entry, to)?,
        }
    }
    Ok(())
}
