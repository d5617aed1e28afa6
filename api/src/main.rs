//! Lists the public API, in Rust and in WGSL, and compares it with the committed listing.
//! With `--write` it replaces that listing.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use xshell::{Shell, cmd};

/// `wycl` re-exports `wycl_core`, which shows only the names that it re-exports from the others.
const CRATES: &[&str] = &[
    "wycl",
    "wycl_core",
    "wycl_runtime",
    "wycl_engine",
    "wycl_scan",
    "wycl_sort",
    "wycl_keyed",
    "wycl_index",
    "wycl_random",
    "wycl_window",
    "wycl_reduce",
    "wycl_argmax",
    "wycl_derive",
    "wycl_device",
    "wycl_macros",
    "wycl_mpi",
];
/// The names of the inner crates, and the automatic traits other than `Send` and `Sync`.
const UNPROMISED: [&str; 6] = [
    "pub mod wycl_",
    "Freeze for",
    "Unpin for",
    "UnwindSafe for",
    "StructuralPartialEq for",
    "TrivialClone for",
];
const WGSL_FILES: [&str; 5] =
    ["runtime/wide", "runtime/floats", "runtime/arithmetic", "runtime/native_f64", "lib/bins"];

fn main() -> Result<()> {
    let writes = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [flag] if flag == "--write" => true,
        _ => bail!("usage: wycl-api [--write]"),
    };
    let shell = Shell::new()?;
    shell.change_dir(shell.var("CARGO_MANIFEST_DIR")? + "/..");
    for (path, found) in [("api/rust.txt", rust(&shell)?), ("api/wgsl.txt", wgsl(&shell)?)] {
        if writes {
            shell.write_file(path, &found)?;
        }
        let listed = shell.read_file(path)?;
        ensure!(
            listed == found,
            "the API differs from {path}; see \"The public API\" in CONTRIBUTING.md\n{}",
            similar::TextDiff::from_lines(&listed, &found).unified_diff().context_radius(0)
        );
    }
    Ok(())
}

fn rust(shell: &Shell) -> Result<String> {
    cmd!(shell, "cargo doc --quiet --workspace --all-features --no-deps --lib")
        .quiet()
        .env("RUSTDOC", shell.current_dir().join("api/unstable-rustdoc"))
        .env("RUSTDOCFLAGS", "-Z unstable-options --output-format json")
        .run()?;
    let target =
        shell.current_dir().join(shell.var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    // Private modules and the standard library's own are free to move.
    let path = regex_lite::Regex::new(
        r"\b(?:core|alloc|std|wycl_runtime|wycl_engine|wycl_scan|wycl_sort|wycl_keyed|wycl_reduce|wycl_argmax|wycl_device|wycl_index|wycl_random|wycl_window)::(?:(wgpu\d+::)|[a-z_]+::)*",
    )?;
    // Where glam keeps a type depends on the processor.
    let glam = regex_lite::Regex::new(r"\bglam::(?:[a-z0-9_]+::)*")?;
    // Sorted, so that an item can move between crates too.
    let mut listing = BTreeSet::new();
    for name in CRATES {
        let json = target.join(format!("doc/{name}.json"));
        let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
        // The renderer drops the colon from a bound on an associated type.
        let items = api.items().map(|item| {
            glam.replace_all(&item.to_string(), "glam::")
                .replace("wycl_core", "wycl")
                .replace("<Scalarwycl_", "<Scalar: wycl_")
        });
        let lines = items.map(|item| format!("{}\n", path.replace_all(&item, "$1")));
        let is_promised = |line: &String| !UNPROMISED.iter().any(|words| line.contains(words));
        listing.extend(lines.filter(is_promised));
    }
    Ok(listing.into_iter().collect())
}

fn wgsl(shell: &Shell) -> Result<String> {
    let mut listing = String::new();
    for file in WGSL_FILES {
        for line in shell.read_file(format!("shaders/{file}.wgsl"))?.lines() {
            let declaration = match line.split_once(" wycl_") {
                Some((_, name)) if name.starts_with("private_") => continue,
                Some(("fn", _)) => line.split(" {").next().unwrap_or(line),
                Some(("struct", _)) => line,
                _ => continue,
            };
            listing += &format!("{declaration}\n");
        }
    }
    Ok(listing)
}
