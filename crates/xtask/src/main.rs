//! `cargo xtask demo | setup | test | web | npm | bench | platforms`: set-up, then the job.

mod npm;
mod platforms;
mod setup;
mod web;
mod wine;

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

const USAGE: &str = "usage: cargo xtask demo | setup | test | web [--build-only] \
                     | npm [test | bench] | bench SUITE… | platforms [--brief] [STEP…] | platforms STEP --only TEXT…";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    // Read now and not when compiling, since checkouts may share a build folder.
    shell.change_dir(Path::new(&shell.var("CARGO_MANIFEST_DIR")?).join("../.."));
    // Mesa's software adapter wants one.
    if shell.var_os("XDG_RUNTIME_DIR").is_none() {
        shell.set_var("XDG_RUNTIME_DIR", std::env::temp_dir());
    }
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => demo(&shell),
        ["setup"] => set_up_tests(&shell),
        ["test"] => test(&shell),
        ["web"] => web::serve(&web::build(&shell)?),
        ["web", "--build-only"] => web::build(&shell).map(|site| println!("{}", site.display())),
        ["npm"] => npm::pack(&shell).map(|tarball| println!("{}", tarball.display())),
        ["npm", "test"] => npm::test(&shell),
        ["npm", "bench"] => npm::bench(&shell),
        ["bench", ref suites @ ..] => Ok(cmd!(shell, "bash benches/run.sh {suites...}").run()?),
        ["platforms", "--brief", ref steps @ ..] => platforms::run(&shell, steps, true),
        ["platforms", step, ref only @ ..] if only.first() == Some(&"--only") => {
            platforms::run_cases(&shell, step, only)
        }
        ["platforms", ref steps @ ..] => platforms::run(&shell, steps, false),
        _ => bail!(USAGE),
    }
}

fn target_dir(shell: &Shell) -> PathBuf {
    shell.current_dir().join(shell.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// Does a `step`, and says how long it took.
fn timed<T>(name: &str, step: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    let outcome = step().with_context(|| format!("the step {name} failed"));
    eprintln!("{:5} s  {name}", start.elapsed().as_secs());
    outcome
}

fn demo(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo build --package wycl-cli").run()?;
    let wycl = target_dir(shell).join("debug/wycl");
    if cmd!(shell, "{wycl} devices").run().is_err() {
        setup::install(
            shell,
            "a software adapter, since there is no other",
            &setup::SOFTWARE_ADAPTER,
        )?;
    }
    for operator in ["argmax", "sum"] {
        cmd!(shell, "{wycl} reduce {operator} tests/fixtures/clean.npy").run()?;
    }
    Ok(())
}

fn set_up_tests(shell: &Shell) -> Result<()> {
    let packages = [&setup::SOFTWARE_ADAPTER[..], &setup::TEST_TOOLS, &setup::MPI].concat();
    setup::install(shell, "what the tests run on", &packages)
}

fn test(shell: &Shell) -> Result<()> {
    let mut selection = vec!["--workspace"];
    if setup::has_apt(shell) {
        set_up_tests(shell)?;
        shell.set_var("WYCL_SITE", timed("build the page", || web::build(shell))?);
        selection.push("--features=wycl-tests/debian");
    } else {
        eprintln!(
            "This is not Debian: testing on the default adapter, without the browser and MPI."
        );
        selection.push("--exclude=wycl-mpi");
    }
    let selection = &selection;
    // The tests run the command and the examples.
    timed(
        "build the tests",
        || Ok(cmd!(shell, "cargo build {selection...} --all-targets").run()?),
    )?;
    timed("run the tests", || Ok(cmd!(shell, "cargo test {selection...} --no-fail-fast").run()?))
}
