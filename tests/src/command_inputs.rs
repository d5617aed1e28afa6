//! The command's masks, keys and offsets as people save them, and models as they are published.

use std::path::Path;
use std::process::Command;

use npyz::Order::{C, Fortran};
use serde_json::{Value, json};

use crate::command::{assert_refused, read_npy, write_npy, wycl};
use crate::succeed;

fn run_in(folder: &Path, arguments: &str) -> Command {
    let mut command = wycl(arguments);
    command.current_dir(folder);
    command
}

fn assert_prints(folder: &Path, cases: &[(&str, &str)]) {
    for (arguments, expected) in cases {
        let printed = succeed(&mut run_in(folder, arguments));
        assert_eq!(printed.split_whitespace().collect::<String>(), *expected, "{arguments}");
    }
}

/// Each tensor is a name, a type and its bytes, of which an element has one.
fn write_tensors(path: &Path, tensors: &[(&str, &str, &[u8])]) {
    let (mut header, mut data) = (json!({}), vec![]);
    for (name, dtype, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        header[name] = json!({ "dtype": dtype, "shape": [bytes.len()], "data_offsets": offsets });
        data.extend(*bytes);
    }
    let header = header.to_string();
    let parts = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data];
    std::fs::write(path, parts.concat()).unwrap();
}

#[test]
fn masks_keys_and_offsets_in_any_type_and_shape() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    // The table is [[1, 2, 3], [4, 5, 6], [7, 8, 9]], and the labels are [[0, 0, 1], [0, 2, 1], [2, 2, 1]].
    write_npy(&path("table"), &[3, 3], Fortran, [1f32, 4., 7., 2., 5., 8., 3., 6., 9.].into_iter());
    write_npy(&path("labels"), &[3, 3], Fortran, [0u8, 0, 2, 0, 2, 2, 1, 1, 1].into_iter());
    write_npy(&path("line"), &[3], C, [5f32, f32::NAN, 7.0].into_iter());
    write_npy(&path("first"), &[3], C, [true, false, false].into_iter());
    write_npy(&path("ends"), &[3], C, [1i64, 0, 1].into_iter());
    write_npy(&path("floats"), &[3], C, [2f64, 0.0, 2.0].into_iter());
    write_npy(&path("half"), &[3], C, [0f32, 0.5, 1.0].into_iter());
    write_npy(&path("stray"), &[3], C, [1i64, 9_000_000_001, 0].into_iter());
    write_npy(&path("offsets"), &[3], C, [0f64, 1.0, 3.0].into_iter());
    assert_prints(
        folder.path(),
        &[
            ("select table --where first", "[[1.0,2.0,3.0]]"),
            ("select table --where ends", "[[1.0,2.0,3.0],[7.0,8.0,9.0]]"),
            ("select table --where ends --axis 1", "[[1.0,3.0],[4.0,6.0],[7.0,9.0]]"),
            ("reduce sum line --where ends", "12.0"),
            ("reduce sum table --by floats", "[[4.0,5.0,6.0],[0.0,0.0,0.0],[8.0,10.0,12.0]]"),
            ("reduce sum table --by labels", "[7.0,18.0,20.0]"),
            ("reduce median table --by labels", "[2.0,6.0,7.0]"),
            ("reduce median table --by floats", "[[4.0,5.0,6.0],[NaN,NaN,NaN],[4.0,5.0,6.0]]"),
            ("reduce median line --by stray --where ends", "[7.0,5.0]"),
            ("reduce sum line --by stray --where ends", "[7.0,5.0]"),
            ("reduce nansum line --segments offsets", "[5.0,7.0]"),
            ("top 2 line --skip-nan", "[7.0,5.0]"),
            ("top 2 line --skip-nan --indices", "[2,0]"),
            ("quantile 0.5 line --where ends", "6.0"),
            ("quantile 0.5 floats --segments offsets", "[2.0,1.0]"),
            ("histogram table --bins 4 --give-edges", "[1.0,3.0,5.0,7.0,9.0]"),
        ],
    );
    succeed(&mut run_in(folder.path(), "scan sum first --exclusive -o counts.npy"));
    assert_eq!(read_npy::<i64>(&path("counts.npy")), (vec![3], vec![0, 1, 1]));
    for (arguments, cause) in [
        ("reduce sum line --where floats", "the mask has 2"),
        ("reduce sum line --by half", "0.5 is none"),
        ("reduce sum line --by stray", "numbers any keys from 0\n"),
        ("reduce median line --by floats --groups 2", "the key 2 names none"),
    ] {
        assert_refused(&mut run_in(folder.path(), arguments), 1, cause);
    }
    // That advice works.
    succeed(&mut run_in(folder.path(), "unique stray --inverse -o dense"));
    assert_prints(folder.path(), &[("reduce nansum line --by dense", "[7.0,5.0,0.0]")]);
}

#[test]
fn any_array_can_be_named() {
    let folder = tempfile::tempdir().unwrap();
    let tensors: [(_, _, &[u8]); 3] =
        [("data", "U8", &[1, 2, 4]), ("a:b", "U8", &[0, 1, 3]), ("kept", "BOOL", &[1, 0, 1])];
    write_tensors(&folder.path().join("csr"), &tensors);
    assert_prints(
        folder.path(),
        &[
            ("reduce sum csr --name data --segments csr:a:b", "[1,6]"),
            ("reduce sum csr:data --by csr:a:b --where csr:kept", "[1,0,0,4]"),
            ("histogram csr --name data --edges csr:a:b --weights csr:data", "[0,3]"),
            ("histogram csr:data --bins 3", "[1,1,1]"),
        ],
    );
    let unnamed = "reduce sum csr --name data --segments csr";
    assert_refused(&mut run_in(folder.path(), unnamed), 1, "pick one as csr:NAME");
}

#[test]
fn a_model_in_shards_and_floats_of_8_bits() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    // The largest, the least above zero, -1 and NaN; and the second type has an infinity.
    write_tensors(&path("one"), &[("e4", "F8_E4M3", &[0x7e, 0x01, 0xb8, 0x7f])]);
    write_tensors(&path("two"), &[("e5", "F8_E5M2", &[0x7b, 0x01, 0xbc, 0x7d, 0x7c])]);
    let index = |files: Value| {
        std::fs::write(path("index"), json!({ "weight_map": files }).to_string()).unwrap();
    };
    index(json!({ "e4": "one", "e5": "two" }));
    let rows: Value =
        serde_json::from_str(&succeed(&mut run_in(folder.path(), "describe index --json")))
            .unwrap();
    let some =
        |n: usize| Value::from_iter(["type", "min", "max", "nan"].map(|key| rows[n][key].clone()));
    assert_eq!(
        [some(0), some(1)],
        [json!(["f8_e4m3", -1.0, 448.0, 1]), json!(["f8_e5m2", -1.0, "inf", 1])]
    );
    for (name, expected) in [
        ("e4", vec![-1.0, 2f32.powi(-9), 448.0]),
        ("e5", vec![-1.0, 2f32.powi(-16), 57344.0, f32::INFINITY]),
    ] {
        succeed(&mut run_in(folder.path(), &format!("sort index --name {name} -o sorted")));
        let mut sorted = read_npy::<f32>(&path("sorted")).1;
        assert!(sorted.pop().unwrap().is_nan());
        assert_eq!(sorted, expected);
    }
    for (files, cause) in [
        (json!({ "e4": "one", "e5": "three" }), "cannot read the shard \"three\""),
        (json!({ "e4": "two" }), "which does not have it"),
        (json!({ "e4": "../one" }), "outside the folder"),
        (json!([]), "no index"),
    ] {
        index(files);
        assert_refused(&mut run_in(folder.path(), "describe index"), 1, cause);
    }
}

#[test]
fn a_file_s_text_stays_text() {
    const ACTIVE: &str = "\u{1b}[2J\u{7f}\u{9b}\u{202e}";
    let folder = tempfile::tempdir().unwrap();
    write_tensors(&folder.path().join("name"), &[(ACTIVE, "U8", &[1]), ("b", "F8_E8M0", &[2])]);
    write_tensors(&folder.path().join("type"), &[("a", ACTIVE, &[1])]);
    // The second takes the first one's name, and so leaves a gap.
    write_tensors(&folder.path().join("gap"), &[(ACTIVE, "U8", &[1]), (ACTIVE, "U8", &[2])]);
    for arguments in [
        "describe name",
        "describe name --json",
        "reduce sum name",
        "describe type",
        "describe gap",
    ] {
        let output = run_in(folder.path(), arguments).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(text.is_ascii() && !text.contains(['\u{1b}', '\u{7f}']), "{arguments}: {text:?}");
        assert!(text.contains("[2J"), "{arguments}: {text}");
    }
    let rows = succeed(&mut run_in(folder.path(), "describe name --json"));
    let rows: Vec<Value> = serde_json::from_str(&rows).unwrap();
    assert!(rows.iter().any(|row| row["name"] == ACTIVE));
    assert!(
        rows.iter().any(|row| row["error"].as_str().is_some_and(|why| why.contains("F8_E8M0")))
    );
}
