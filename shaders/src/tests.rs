use std::fs::{read_dir, read_to_string};

use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{Files, STORE, group, keyed, quantile, reduce, runtime, scan, select, sort, top};

const ALL: &[Files] = &[
    runtime::ACCESSOR,
    runtime::COPY,
    runtime::COPY_VECTORS,
    runtime::COPY_TEXELS,
    runtime::LENGTH,
    runtime::NOTE,
    runtime::RANGE_KERNEL,
    runtime::ND_RANGE_KERNEL,
    reduce::ROWS,
    reduce::BLOCKS,
    reduce::COLUMNS,
    reduce::TINY,
    reduce::SEGMENTS_PARTITION,
    reduce::SEGMENTS_TILES,
    reduce::SEGMENTS_JOIN,
    runtime::SUB_GROUP_KERNEL,
    runtime::ATOMIC_INTEGER,
    runtime::ATOMIC_FLOAT,
    group::SUB_GROUP,
    STORE,
    scan::LINES,
    scan::OFFSETS,
    select::FLAGS,
    select::GATHER,
    sort::SHORT,
    sort::COUNT,
    sort::SCATTER,
    sort::SCATTER_SERIALLY,
    sort::TAKE,
    sort::BOUNDS,
    sort::SEGMENTS,
    top::BESTS,
    top::FRONTS,
    quantile::SHORT,
    quantile::COUNT,
    quantile::CHOOSE,
    keyed::FOLD,
    keyed::FEW,
    keyed::HISTOGRAM,
    keyed::LOCATE,
    keyed::FIT,
    keyed::STARTS,
    group::REDUCE,
    group::BROADCAST,
];

/// The files under `folder` that `text` says it uses.
fn used(text: &str, folder: &str) -> Vec<String> {
    let list = text.lines().find_map(|line| line.strip_prefix("// Uses: ")).unwrap_or_default();
    let paths = list.split(", ").filter(|path| path.starts_with(folder));
    paths.map(|path| read_to_string(format!("{path}.wgsl")).unwrap()).collect()
}

#[test]
fn each_file_is_valid_with_the_libraries_and_stubs_that_it_names() {
    for files in ALL {
        assert!(files[1..] == used(files[0], "lib/"), "other libraries:\n{}", files[0]);
        let mut source = files.concat() + &used(files[0], "stubs/").concat();
        if !source.contains("fn wycl_main") {
            source +=
                "struct wycl_Params { grid: wycl_Grid } var<private> wycl_params: wycl_Params;";
        }
        source += &runtime::LIBRARY.concat();
        source += runtime::KERNEL;
        source += "fn wycl_private_zero() -> u32 { return 0u; }";
        source += "@group(0) @binding(1) var<uniform> wycl_constants: array<vec4<u32>, 2>;";
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
        let checked = Validator::new(
            ValidationFlags::all(),
            Capabilities::default() | Capabilities::SUBGROUP,
        )
        .validate(&module);
        checked.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
    }
}

#[test]
fn every_kernel_is_listed_and_has_one_entry_point() {
    let mut kernels = 0;
    for folder in [
        "runtime",
        "reduce",
        "scan",
        "select",
        "sort",
        "top",
        "quantile",
        "keyed",
        "store",
        "group",
        "lib",
        "stubs",
        "operators",
        "scalars",
    ] {
        for path in read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let text = read_to_string(&path).unwrap();
            let entry_points = text.matches("@compute").count();
            let is_listed = ALL.iter().any(|files| files[0] == text);
            assert!(entry_points <= usize::from(is_listed), "{}", path.display());
            kernels += entry_points;
        }
    }
    assert_eq!(kernels, 38);
}

#[test]
fn every_reserved_word_is_found() {
    assert!(include_str!("../reserved_words.txt").split_ascii_whitespace().all(super::is_reserved));
}
