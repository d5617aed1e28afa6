use std::fs::read_to_string;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::{ALL, LIBRARY, runtime};

#[test]
fn each_file_is_valid_with_the_libraries_and_stubs_that_it_names() {
    assert!(ALL.iter().any(|(name, ..)| *name == "reduce/rows"));
    for (name, files, stubs) in ALL {
        let mut source = files.concat();
        assert!(source.matches("@compute").count() <= 1, "{name} has several entry points");
        source.extend(stubs.iter().map(|stub| read_to_string(format!("{stub}.wgsl")).unwrap()));
        if !source.contains("fn wycl_main") {
            source +=
                "struct wycl_Params { grid: wycl_Grid } var<private> wycl_params: wycl_Params;";
        }
        source += &LIBRARY.concat();
        source += runtime::KERNEL;
        source += "fn wycl_private_zero() -> u32 { return 0u; }";
        source += "@group(0) @binding(1) var<uniform> wycl_constants: array<vec4<u32>, 2>;";
        let module = naga::front::wgsl::parse_str(&source)
            .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
        let checked = Validator::new(
            ValidationFlags::all(),
            Capabilities::default() | Capabilities::SUBGROUP | Capabilities::SUBGROUP_BARRIER,
        )
        .validate(&module);
        checked.unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(&source)));
    }
}

#[test]
fn every_reserved_word_is_found() {
    assert!(include_str!("../reserved_words.txt").split_ascii_whitespace().all(super::is_reserved));
}
