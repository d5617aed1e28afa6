//! The command on files as people have them, with NumPy's spellings.

use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::command::{assert_refused, capped, wycl};
use crate::succeed;

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

fn npy(dtype: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

fn piped(mut command: Command, bytes: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // It may refuse before it has read all.
    drop(child.stdin.take().unwrap().write_all(bytes));
    child.wait_with_output().unwrap()
}

fn texts(output: Output) -> [String; 2] {
    [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("fixtures/{name}")).unwrap()
}

#[test]
fn safetensors_come_from_files_and_pipes() {
    let bytes = fixture("model.safetensors");
    for (arguments, expected) in
        [("sum --name table --axis 1", "[9.0, 22.0, 21.0]\n"), ("argmin --name weights", "2\n")]
    {
        assert_eq!(succeed(&mut wycl(&format!("reduce {arguments} model.safetensors"))), expected);
        assert_eq!(texts(piped(wycl(&format!("reduce {arguments} -")), &bytes))[0], expected);
    }
    let saved = wycl("top 2 model.safetensors --name weights -o -").output().unwrap().stdout;
    assert_eq!(
        npyz::NpyFile::new(&saved[..]).unwrap().into_vec::<f32>().unwrap(),
        [2f32.powi(60), 1.5]
    );
    assert_eq!(succeed(&mut wycl("reduce sum model.safetensors --name quantised")), "2.0\n");

    // The length of this header starts with the bytes "PK".
    let header =
        format!("{:<1$}", r#"{"x":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}}"#, 0x4b50);
    let like_zip = [&0x4b50u64.to_le_bytes(), header.as_bytes(), &[3, 4]].concat();
    assert_eq!(succeed(wycl("reduce sum").arg(file_of(&like_zip).path())), "7\n");
    assert_refused(
        wycl("reduce sum").arg(file_of(&like_zip[..like_zip.len() - 1]).path()),
        1,
        "cut short",
    );
    assert_refused(
        wycl("reduce sum").arg(file_of(&like_zip[..99]).path()),
        1,
        "header is cut short",
    );
}

#[test]
fn every_array_of_a_file_is_described() {
    let printed = succeed(&mut wycl("describe model.safetensors --json"));
    assert_eq!(texts(piped(wycl("describe - --json"), &fixture("model.safetensors")))[0], printed);
    let mut rows: Vec<Value> = serde_json::from_str(&printed).unwrap();
    rows.sort_by_key(|row| row["name"].to_string());
    let [empty, holed, quantised, steps, table, weights] = &rows[..] else { panic!("{printed}") };
    let some =
        |row: &Value, keys: &str| Value::from_iter(keys.split(' ').map(|key| row[key].clone()));
    assert_eq!(some(empty, "shape min nan"), json!([[0, 3], null, 0]));
    assert_eq!(some(holed, "type min max mean nan inf"), json!(["f16", "-inf", 2.0, "-inf", 2, 1]));
    assert_eq!(some(quantised, "type mean"), json!(["f8_e4m3", 1.0]));
    assert_eq!(
        some(steps, "type min max mean"),
        json!(["i64", -1, (1i64 << 62) + 1, 2f64.powi(61)])
    );
    assert_eq!(some(weights, "type shape min"), json!(["bf16", [3], -2.0]));
    let variance =
        [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8].map(|x| (f64::from(x) - 52.0 / 12.0).powi(2) / 12.0);
    approx::assert_relative_eq!(
        table["std"].as_f64().unwrap(),
        variance.iter().sum::<f64>().sqrt(),
        max_relative = 1e-6
    );

    let printed = succeed(&mut wycl("describe with_nan.npy"));
    let cells: Vec<Vec<_>> =
        printed.lines().map(|line| line.split_whitespace().collect()).collect();
    assert_eq!(cells[0], ["name", "type", "shape", "min", "max", "mean", "std", "nan", "inf"]);
    assert_eq!(
        [&cells[1][..6], &cells[1][7..]].concat(),
        ["-", "f64", "[5]", "1.0", "5.0", "3.5", "1", "0"]
    );
    assert_eq!(succeed(&mut wycl("describe several.npz")).lines().count(), 3);
}

#[test]
fn an_odd_member_hides_no_other() {
    let mut archive = zip::ZipWriter::new(NamedTempFile::new().unwrap());
    for (name, bytes) in [
        ("old.npy", npy("|u1", false, "(1L,)", &[1])),
        ("metadata.pkl", vec![0x80]),
        ("good.npy", npy("|u1", false, "(2,)", &[3, 4])),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    let file = archive.finish().unwrap();
    assert_eq!(succeed(wycl("reduce sum --name good").arg(file.path())), "7\n");
    let printed = succeed(wycl("describe").arg(file.path()));
    assert!(printed.contains("Python 2") && printed.contains("3.5"), "{printed}");
    assert_refused(wycl("describe --name old").arg(file.path()), 1, "Python 2");

    let model = fixture("model.safetensors");
    let cut = file_of(&model[..model.len() - 1]);
    let [_, refusal] = texts(wycl("describe").arg(cut.path()).output().unwrap());
    assert!(refusal.contains("cut short") && !refusal.contains(", at "), "{refusal}");
}

#[test]
fn what_cannot_be_read_is_named_at_once() {
    let nested = |text: String| {
        [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
    };
    for (bytes, cause) in [
        (nested("[".repeat(40)), "more brackets"),
        (nested("[']',".repeat(40)), "more brackets"),
        (npy("<f4", false, &format!("({})", "1,".repeat(30_000)), &[0; 4]), "more text"),
        (npy("<f4", false, "(2L,)", &[0; 8]), "Python 2"),
        (npy("=f4", false, "(2,)", &[0; 8]), "byte order"),
        (npy("f4", false, "(2,)", &[0; 8]), "byte order"),
        (npy("<V2", false, "(2,)", &[0; 4]), "bfloat16"),
        (npy("<M8[10s]", false, "(1,)", &[0; 8]), "unsupported type"),
        (npy("<f4", false, "(0, 4000000000, 4000000000)", &[]), "past the limit"),
        (b"a,b\n1,2\n".into(), "wycl reads .npy, .npz and .safetensors files"),
        (b"\x89PNG\r\n\x1a\n".into(), "np.save"),
        (b"version https://git-lfs.github.com/spec/v1\n".into(), "git lfs pull"),
        (b"\xff\xff\xff\xff\0\0\0\0{".into(), "the limit is"),
        (fixture("torch.pt"), "torch.save"),
        (fixture("boastful.npz"), "cut short"),
    ] {
        assert_refused(
            capped(wycl("reduce sum -")).stdin(file_of(&bytes).reopen().unwrap()),
            1,
            cause,
        );
    }
    assert!(
        texts(piped(wycl("reduce sum - --where -"), &fixture("clean.npy")))[1]
            .contains("only one file")
    );
    assert!(texts(piped(wycl("reduce sum -"), &fixture("one.npz")))[1].contains("through a pipe"));
    assert!(
        texts(piped(wycl("histogram - --bins 2"), &fixture("clean.npy")))[1]
            .contains("give --range")
    );
}

#[test]
fn a_small_file_gives_a_short_answer() {
    let hollow = file_of(&npy("<f4", false, "(1099511627776, 0, 1)", &[]));
    let [printed, notes] = texts(wycl("reduce sum --axis 2").arg(hollow.path()).output().unwrap());
    assert!(printed == "[]\n" && notes.contains("[1099511627776, 0]"), "{printed}{notes}");
    assert_refused(wycl("reduce sum --axis 1").arg(hollow.path()), 1, "the array is empty");
    let by = |keys: &[u8], data: &[u8], cause| {
        let (keys, data) = (file_of(keys), file_of(data));
        assert_refused(wycl("reduce sum --by").arg(keys.path()).arg(data.path()), 1, cause);
    };
    by(
        &npy("<u4", false, "(0,)", &[]),
        &npy("<f4", false, "(0, 16777216)", &[]),
        "the array is empty",
    );
    let large_key = npy("<u4", false, "(1,)", &(1u32 << 28).to_le_bytes());
    by(&large_key, &large_key, "numbers any keys from 0");
    let boastful = npy("<f4", false, "(68719476736, 4)", &[0; 16]);
    assert!(texts(piped(wycl("reduce sum - --axis 1"), &boastful))[1].contains("ends early"));

    let member = |n| format!(r#""array {n}":{{"dtype":"U8","shape":[0],"data_offsets":[0,0]}}"#);
    let header = format!("{{{}}}", Vec::from_iter((0..500).map(member)).join(","));
    let [_, refusal] = texts(piped(
        wycl("reduce sum -"),
        &[&(header.len() as u64).to_le_bytes(), header.as_bytes()].concat(),
    ));
    assert!(refusal.contains("492 more") && refusal.len() < 400, "{refusal}");
}

#[test]
fn a_shape_that_does_not_matter_may_have_any_rank() {
    for (is_fortran, index) in [(false, "1\n"), (true, "3\n")] {
        let deep =
            file_of(&npy("|u1", is_fortran, "(2, 1, 1, 1, 1, 1, 1, 1, 3)", &[1, 9, 2, 3, 4, 5]));
        assert_eq!(succeed(wycl("reduce argmax").arg(deep.path())), index);
        assert_refused(wycl("reduce sum --axis 0").arg(deep.path()), 1, "9 axes");
    }
}

#[test]
fn numpy_s_spellings_work() {
    for (arguments, last, expected) in [
        ("reduce nanmax", "with_nan.npy", "5.0"),
        ("reduce nanmedian", "with_nan.npy", "4.0"),
        ("reduce amax clean.npy --axis", "(0, 1)", "9.0"),
        ("reduce product offsets.npy --axis", "None", "20"),
        ("reduce sum clean.npy --axis 1 --axis", "0", "52.0"),
        ("scan cumsum offsets.npy --axis", "(0,)", "[1, 3, 5, 10]"),
    ] {
        assert_eq!(succeed(wycl(arguments).arg(last)).trim(), expected, "{arguments}");
    }
    assert_refused(&mut wycl("sort clean.npy --axis 0,1"), 2, "one axis");
    assert_refused(&mut wycl("reduce cumsum clean.npy"), 2, "wycl scan");
}

#[test]
fn advice_and_notes_speak_of_the_command() {
    assert_refused(&mut wycl("reduce max empty.npy"), 1, "--initial");
    let folder = tempfile::tempdir().unwrap();
    let mut command = wycl("reduce max with_nan.npy --segments offsets.npy -o");
    let [_, notes] = texts(
        command.arg(folder.path().join("out.csv")).env_remove("XDG_RUNTIME_DIR").output().unwrap(),
    );
    assert!(
        notes.contains("1 of the 5 values")
            && notes.contains("will be a .npy file")
            && !notes.contains("error"),
        "{notes}"
    );
}
