//! Lists the WGSL files, so that no Rust has to: `sort/short.wgsl` becomes the constant `sort::SHORT`.

use std::fmt::Write;
use std::fs::{read_dir, read_to_string, write};
use std::path::Path;

/// The names in `folder` that `is_wanted`, in order and without their endings.
fn stems(folder: &str, is_wanted: fn(&Path) -> bool) -> Vec<String> {
    let entries = read_dir(folder).expect("the folder can be read");
    let paths = entries.map(|entry| entry.expect("the folder can be read").path());
    let mut stems: Vec<String> = paths
        .filter(|path| is_wanted(path))
        .filter_map(|path| Some(path.file_stem()?.to_str()?.into()))
        .collect();
    stems.sort();
    stems
}

fn text_of(file: &str) -> String {
    read_to_string(format!("{file}.wgsl"))
        .unwrap_or_else(|error| panic!("{file}.wgsl is used, and cannot be read: {error}"))
}

/// Adds `file` to `found`, and then all that it uses, directly or not.
fn follow(file: &str, found: &mut Vec<String>) {
    if !found.iter().any(|known| known == file) {
        found.push(file.into());
        let text = text_of(file);
        let lists = text.lines().filter_map(|line| line.strip_prefix("// Uses: "));
        lists.flat_map(|list| list.split(", ")).for_each(|used| follow(used, found));
    }
}

/// The constant that holds the text of `file` alone.
fn text_constant(file: &str) -> String {
    file.replace('/', "__").to_uppercase()
}

fn main() {
    let (mut texts, mut modules, mut all) = (String::new(), String::new(), String::new());
    for folder in stems(".", Path::is_dir) {
        let names = stems(&folder, |path| path.extension().is_some_and(|end| end == "wgsl"));
        if names.is_empty() {
            continue;
        }
        println!("cargo::rerun-if-changed={folder}");
        let mut items = String::new();
        for name in names.iter().filter(|_| folder != "stubs") {
            let (file, item) = (format!("{folder}/{name}"), name.to_uppercase());
            let (own, mut used) = (text_constant(&file), Vec::new());
            let _ = writeln!(texts, "const {own}: &str = wgsl!({file:?});");
            if folder == "lib" {
                continue;
            }
            follow(&file, &mut used);
            if used.len() == 1 && !text_of(&file).contains("@compute") {
                let _ = writeln!(items, "pub const {item}: &str = super::{own};");
                continue;
            }
            let (stubs, real): (Vec<_>, _) = used.iter().partition(|own| own.starts_with("stubs/"));
            let real = real.iter().map(|file| format!("super::{}", text_constant(file)));
            let real = Vec::from_iter(real).join(", ");
            let _ = writeln!(items, "pub const {item}: super::Files = &[{real}];");
            let _ = writeln!(all, "({file:?}, {folder}::{item}, &{stubs:?}),");
        }
        if !items.is_empty() {
            let _ = writeln!(modules, "pub mod {folder} {{\n{items}}}");
        }
    }
    let all = format!(
        "/// For tests: the name of each file that is [`Files`], those, and the names of its stubs.\n\
         pub const ALL: &[(&str, Files, &[&str])] = &[\n{all}];"
    );
    let folder = std::env::var_os("OUT_DIR").expect("cargo sets it");
    write(Path::new(&folder).join("files.rs"), texts + &modules + &all)
        .expect("the build folder can be written");
}
