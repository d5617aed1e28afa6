//! The `wycl` command, on files that NumPy wrote.

use std::path::Path;
use std::process::{Command, Stdio};

use npyz::WriterBuilder;

use crate::{built, succeed};

pub(crate) fn wycl(arguments: &str) -> Command {
    let mut command = Command::new(built("wycl"));
    command.current_dir("fixtures").args(arguments.split(' '));
    command
}

/// The same command in 256 MiB of address space, where the tests have a way to ask for that.
pub(crate) fn capped(command: Command) -> Command {
    if !cfg!(feature = "debian") {
        return command;
    }
    let mut capped = Command::new("prlimit");
    capped.arg("--as=268435456").arg(command.get_program()).args(command.get_args());
    capped.current_dir("fixtures");
    capped
}

#[track_caller]
pub(crate) fn assert_refused(command: &mut Command, status: i32, cause: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && output.stdout.is_empty() && stderr.contains(cause),
        "{output:?}"
    );
}

pub(crate) fn read_npy<T: npyz::Deserialize>(path: &Path) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(std::fs::File::open(path).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

#[test]
fn a_seed_repeats_its_chain() {
    let [first, again] = [(); 2].map(|()| succeed(&mut wycl("check --chains 0 --seed 100")));
    assert!(first.starts_with("1 chains of ") && first == again, "{first}{again}");
    assert_refused(&mut wycl("check --seed 100"), 2, "--chains");
    assert_refused(&mut wycl("check --chains 1 --full"), 2, "--full");
}

#[test]
fn every_way_to_save_gives_the_same_result() {
    let files = [
        "clean.npy",
        "fortran.npy",
        "big_endian.npy",
        "version_2.npy",
        "version_3.npy",
        "one.npz",
        "several.npz --name table",
    ];
    for file in files {
        assert_eq!(succeed(&mut wycl(&format!("reduce argmax {file}"))), "5\n", "{file}");
        assert_eq!(
            succeed(&mut wycl(&format!("reduce sum {file} --axis -1 --keepdims"))),
            "[[9.0],\n [22.0],\n [21.0]]\n",
            "{file}"
        );
    }
}

#[test]
fn options_and_odd_shapes() {
    for (arguments, expected) in [
        ("max scalar.npy", "0.099975586"),
        ("prod empty.npy --axis 1", "[1, 1, 1]"),
        ("max empty.npy --axis 0", "[]"),
        ("max with_nan.npy", "NaN"),
        ("argmax with_nan.npy --skip-nan --last", "4"),
        ("exact-mean with_nan.npy --skip-nan", "3.5"),
        ("argmin with_nan.npy --segments offsets.npy", "[0, -1, 0]"),
    ] {
        assert_eq!(
            succeed(&mut wycl(&format!("reduce {arguments}"))).trim(),
            expected,
            "{arguments}"
        );
    }
}

#[test]
fn ddof_reaches_the_operator() {
    let printed = succeed(&mut wycl("reduce var offsets.npy --ddof 1"));
    approx::assert_relative_eq!(printed.trim().parse::<f32>().unwrap(), 3.0, max_relative = 1e-6);
}

#[test]
fn long_segments_stream_between_batches_of_short_ones() {
    let folder = tempfile::tempdir().unwrap();
    let (data, offsets) =
        (folder.path().join("data.npy"), [7i64, 9, 3_000_000, 3_000_000, 4_500_000, 5_999_999]);
    npyz::to_file_1d(&data, (0..6_000_000u32).map(|n| (n % 251) as u8)).unwrap();
    npyz::to_file_1d(folder.path().join("offsets.npy"), offsets).unwrap();
    let printed = succeed(wycl("reduce sum data.npy --segments offsets.npy").current_dir(&folder));
    let expected: Vec<i64> =
        offsets.windows(2).map(|ends| (ends[0]..ends[1]).map(|n| n % 251).sum()).collect();
    assert_eq!(printed, format!("{expected:?}\n"));
}

#[test]
fn an_output_file_is_whole_or_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out file.NPY");
    succeed(wycl("reduce argmax fortran.npy --axis 0 -o").arg(&out));
    assert_eq!(read_npy::<i64>(&out), (vec![4], vec![1, 1, 2, 2]));
    succeed(wycl("reduce sum clean.npy -o").arg(&out));
    assert_refused(wycl("reduce max empty.npy -o").arg(&out), 1, "max of no elements");
    assert_eq!(read_npy::<f32>(&out), (vec![], vec![52.0]));
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(succeed(wycl("reduce min").arg(&out)), "52.0\n");
}

#[test]
fn refusals_name_their_cause() {
    for (file, cause) in [
        ("objects.npy", "Python objects"),
        ("complex.npy", "complex numbers"),
        ("text.npy", "holds text"),
        ("records.npy", "holds records"),
        ("make.py", "not a valid .npy"),
    ] {
        assert_refused(&mut capped(wycl(&format!("reduce sum {file}"))), 1, cause);
    }
    for (arguments, status, cause) in [
        ("sum missing.npy", 1, "missing.npy"),
        ("sum several.npz", 1, "\"table\""),
        ("sum clean.npy --axis 2", 1, "axis 2"),
        ("sum clean.npy --device nonesuch", 1, "available"),
        ("sum with_nan.npy --segments bad_offsets.npy", 1, "position 2"),
        ("sum clean.npy --ddof 1", 2, "--ddof"),
        ("mode clean.npy", 2, "mode"),
    ] {
        assert_refused(&mut wycl(&format!("reduce {arguments}")), status, cause);
    }
    assert_refused(wycl("reduce sum clean.npy").env("WGPU_BACKEND", "noop"), 1, "no GPU adapter");
}

#[test]
fn damaged_files_are_refused() {
    let (clean, folder) =
        (std::fs::read("fixtures/clean.npy").unwrap(), tempfile::tempdir().unwrap());
    let header = String::from_utf8_lossy(&clean[10..128])
        .replace("(3, 4), }            ", "(3, 4000000000000), }");
    let boastful = [&clean[..10], header.as_bytes(), &clean[128..]].concat();
    let overflowing = header.replace("(3, 4000000000000), }      ", "(3, 9000000000000000000), }");
    let overflowing = [&clean[..10], overflowing.as_bytes(), &clean[128..]].concat();
    let endless_header = [&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..], &clean[10..]].concat();
    let archive = std::fs::read("fixtures/one.npz").unwrap();
    for (bytes, cause) in [
        (&overflowing[..], "claims 108000000000000000000"),
        (&endless_header, "longer than 64 KiB"),
        (&archive[..archive.len() - 30], "damaged or cut short"),
        (&clean[..0], "empty"),
        (&clean[..40], "header is cut"),
        (&clean[..150], "holds 22"),
        (&boastful, "claims 48000000000000"),
    ] {
        std::fs::write(folder.path().join("damaged"), bytes).unwrap();
        assert_refused(capped(wycl("reduce sum damaged")).current_dir(&folder), 1, cause);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let mut child =
        wycl("reduce sum clean.npy").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
#[cfg(unix)]
fn a_pipe_that_ends_early_is_refused() {
    let offsets = std::fs::read("fixtures/offsets.npy").unwrap();
    let (reader, mut writer) = std::io::pipe().unwrap();
    std::io::Write::write_all(&mut writer, &offsets[..128 + (offsets.len() - 128) / 2]).unwrap();
    drop(writer);
    assert_refused(
        wycl("reduce sum with_nan.npy --segments /dev/stdin").stdin(reader),
        1,
        "ends early",
    );
}

#[test]
fn a_file_can_go_to_standard_output() {
    let bytes = wycl("reduce max clean.npy -o -").output().unwrap().stdout;
    assert_eq!(npyz::NpyFile::new(&bytes[..]).unwrap().into_vec::<f32>().unwrap(), [9.0]);
}

#[test]
fn printed_floats_read_back_to_the_same_bits() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut bits: Vec<u64> =
        (0..2000).map(|_| rng.u64(..0x7ff << 52) >> rng.u8(..2) | rng.u64(..2) << 63).collect();
    bits.extend([1, 1 << 63, 0x7ff << 52]);
    npyz::to_file_1d(folder.path().join("x.npy"), bits.iter().map(|&bits| f64::from_bits(bits)))
        .unwrap();
    npyz::to_file_1d(folder.path().join("each.npy"), 0..=bits.len() as u16).unwrap();
    let printed = succeed(wycl("reduce max x.npy --segments each.npy").current_dir(&folder));
    let read = printed
        .trim()
        .trim_matches(['[', ']'])
        .split(", ")
        .map(|text| text.parse::<f64>().unwrap());
    assert!(read.map(f64::to_bits).eq(bits));
}

pub(crate) fn write_npy<T: npyz::AutoSerialize>(
    path: &Path,
    shape: &[u64],
    order: npyz::Order,
    values: impl Iterator<Item = T>,
) {
    use npyz::WriterBuilder;

    let file = std::io::BufWriter::new(std::fs::File::create(path).unwrap());
    let options = npyz::WriteOptions::new().default_dtype().shape(shape).order(order);
    let mut writer = options.writer(file).begin_nd().unwrap();
    writer.extend(values).unwrap();
    writer.finish().unwrap();
}

#[test]
fn masks_in_any_order_and_initial_values() {
    use npyz::Order::{C, Fortran};

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    // The data is [[1, 2, 4], [8, 16, 32]], and the whole mask keeps 1, 4 and 16.
    write_npy(&path("rows.npy"), &[2, 3], C, [1i16, 2, 4, 8, 16, 32].into_iter());
    write_npy(&path("columns.npy"), &[2, 3], Fortran, [1i16, 8, 2, 16, 4, 32].into_iter());
    write_npy(&path("c.npy"), &[2, 3], C, [true, false, true, false, true, false].into_iter());
    write_npy(
        &path("f.npy"),
        &[2, 3],
        Fortran,
        [true, false, false, true, true, false].into_iter(),
    );
    write_npy(&path("row.npy"), &[3], C, [false, true, true].into_iter());
    write_npy(&path("column.npy"), &[2, 1], C, [false, true].into_iter());
    let run = |arguments: &str| {
        let mut command = wycl(&format!("reduce {arguments}"));
        command.current_dir(folder.path());
        command
    };
    for data in ["rows.npy", "columns.npy"] {
        for (arguments, expected) in [
            ("sum # --where c.npy", "21"),
            ("sum # --where f.npy --axis 0", "[1, 16, 4]"),
            ("argmin # --where row.npy --axis 1", "[1, 1]"),
            ("max # --where column.npy --axis 1 --initial -5", "[-5, 32]"),
            ("any # --where column.npy --axis 1 --initial False", "[false, true]"),
            ("prod # --initial 3", "98304"),
        ] {
            assert_eq!(
                succeed(&mut run(&arguments.replace('#', data))).trim(),
                expected,
                "{arguments} of {data}"
            );
        }
    }
    assert_refused(
        &mut run("sum rows.npy --where rows.npy"),
        1,
        "takes bools, or 0 and 1, and the mask has",
    );
    assert_refused(&mut run("sum row.npy --where c.npy"), 1, "does not broadcast");
    assert_refused(&mut run("max rows.npy --initial 0.5"), 1, "the result's type i16");
    assert_refused(&mut run("mean rows.npy --initial 1"), 2, "--initial applies only to");

    // Several blocks, and a segment of its own among short ones.
    let len = 5_000_000;
    write_npy(&path("long.npy"), &[len], C, (0..len).map(|n| n as u32));
    write_npy(&path("odd.npy"), &[len], C, (0..len).map(|n| n % 2 == 1));
    write_npy(&path("offsets.npy"), &[3], C, [2, 10, len].into_iter());
    assert_eq!(
        succeed(&mut run("sum long.npy --where odd.npy")).trim(),
        (len * len / 4).to_string()
    );
    let sums = succeed(&mut run("sum long.npy --where odd.npy --segments offsets.npy"));
    assert_eq!(sums.trim(), format!("[24, {}]", len * len / 4 - 25));
}

#[test]
fn scans_and_selections_of_every_way_to_save() {
    let folder = tempfile::tempdir().unwrap();
    let columns = folder.path().join("columns.npy");
    npyz::to_file_1d(&columns, [true, false, false, true]).unwrap();
    for file in ["clean.npy", "fortran.npy", "big_endian.npy", "several.npz --name table"] {
        for (arguments, expected) in [
            ("scan max", "[3.0, 3.0, 4.0, 4.0, 5.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0, 9.0]"),
            (
                "scan argmin --axis -1 --exclusive --reverse",
                "[[1, 3, 3, -1],\n [2, 2, 3, -1],\n [1, 2, 3, -1]]",
            ),
            ("select", "[3.0, 1.0, 5.0, 6.0, 5.0, 8.0]"),
            ("select --axis 1", "[[3.0, 1.0],\n [5.0, 6.0],\n [5.0, 8.0]]"),
        ] {
            let mut command = wycl(&format!("{arguments} {file}"));
            if arguments.starts_with("select") {
                command.arg("--where").arg(&columns);
            }
            assert_eq!(succeed(&mut command).trim_end(), expected, "{arguments} {file}");
        }
    }
    for (arguments, expected) in [
        ("scan sum with_nan.npy --skip-nan --segments offsets.npy", "[3.0, 0.0, 1.0, 6.0, 11.0]"),
        ("scan sum empty.npy --axis 0", "[[],\n [],\n []]"),
        ("scan min scalar.npy", "[0.099975586]"),
        ("nonzero several.npz --name other", "[1, 2]"),
        ("nonzero empty.npy", "[]"),
    ] {
        assert_eq!(succeed(&mut wycl(arguments)).trim_end(), expected, "{arguments}");
    }
    assert_refused(&mut wycl("scan sum clean.npy --axis 2"), 1, "axis 2");
    assert_refused(&mut wycl("scan sum with_nan.npy --segments bad_offsets.npy"), 1, "position 2");
    assert_refused(&mut wycl("select clean.npy --where clean.npy"), 1, "takes bools");
    assert_refused(
        wycl("select clean.npy --axis 0 --where").arg(&columns),
        1,
        "needs the shape [3]",
    );
}

#[test]
fn scans_and_selections_go_on_from_block_to_block() {
    let folder = tempfile::tempdir().unwrap();
    let values: Vec<_> = (0..4_500_000u32).map(|n| (n % 251) as u8).collect();
    npyz::to_file_1d(folder.path().join("x.npy"), values.iter().copied()).unwrap();
    npyz::to_file_1d(folder.path().join("high.npy"), values.iter().map(|&x| x > 247)).unwrap();
    let run = |arguments: &str| {
        succeed(wycl(&format!("{arguments} -o out.npy")).current_dir(&folder));
        folder.path().join("out.npy")
    };
    let (_, sums) = read_npy::<u64>(&run("scan sum x.npy --reverse"));
    let steps = sums.iter().zip(sums[1..].iter().chain([&0])).map(|(sum, next)| sum - next);
    assert!(steps.eq(values.iter().map(|&x| u64::from(x))));
    let (_, high) = read_npy::<u8>(&run("select x.npy --where high.npy"));
    assert!(high.iter().eq(values.iter().filter(|&&x| x > 247)));
    let (_, places) = read_npy::<i64>(&run("nonzero high.npy"));
    assert!(places.into_iter().eq((0..4_500_000).filter(|n| n % 251 > 247)));
}

#[test]
fn orders_of_every_way_to_save() {
    for file in ["clean.npy", "fortran.npy", "big_endian.npy", "several.npz --name table"] {
        for (arguments, expected) in [
            ("sort --indices", "[1, 3, 6, 0, 9, 2, 4, 8, 10, 7, 11, 5]"),
            (
                "sort --axis 0 --descending",
                "[[5.0, 9.0, 5.0, 8.0],\n [5.0, 3.0, 4.0, 6.0],\n [3.0, 1.0, 2.0, 1.0]]",
            ),
            ("top 2 --axis -1 --smallest --indices", "[[1, 3],\n [2, 0],\n [1, 0]]"),
            ("quantile 0,0.5 --axis 1 --method higher", "[[1.0, 2.0, 3.0],\n [3.0, 6.0, 5.0]]"),
            ("reduce median", "4.5"),
            ("unique --counts", "[2, 1, 2, 1, 3, 1, 1, 1]"),
        ] {
            assert_eq!(
                succeed(&mut wycl(&format!("{arguments} {file}"))).trim_end(),
                expected,
                "{arguments} {file}"
            );
        }
    }
    for (arguments, expected) in [
        ("top 2 with_nan.npy", "[NaN, 5.0]"),
        ("top 0 empty.npy --axis 0", "[]"),
        ("quantile 1 with_nan.npy --skip-nan", "5.0"),
        ("quantile 0.5 empty.npy", "NaN"),
        ("reduce median with_nan.npy --skip-nan --segments offsets.npy", "[NaN, NaN, 5.0]"),
        ("sort with_nan.npy --segments offsets.npy --descending", "[3.0, NaN, 5.0, 5.0, 1.0]"),
        ("unique scalar.npy", "[0.099975586]"),
    ] {
        assert_eq!(succeed(&mut wycl(arguments)).trim_end(), expected, "{arguments}");
    }
    assert_refused(&mut wycl("top 5 clean.npy --axis 1"), 1, "above the length of 4");
    assert_refused(&mut wycl("quantile -0.5 clean.npy"), 1, "from 0 to 1");
    assert_refused(&mut wycl("reduce median clean.npy --where clean.npy"), 1, "takes bools");
}

#[test]
fn top_goes_on_from_block_to_block() {
    let folder = tempfile::tempdir().unwrap();
    let mut values = vec![1u8; 4_500_000];
    (values[4_400_000], values[2_500_001], values[7]) = (9, 8, 8);
    let file = std::fs::File::create(folder.path().join("x.npy")).unwrap();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[2_250_000, 2]);
    let mut writer = options.writer(std::io::BufWriter::new(file)).begin_nd().unwrap();
    writer.extend(values).and_then(|()| writer.finish()).unwrap();
    let run = |arguments| succeed(wycl(arguments).current_dir(&folder));
    assert_eq!(run("top 4 x.npy --indices"), "[4400000, 7, 2500001, 0]\n");
    assert_eq!(run("top 2 x.npy --indices --axis 0"), "[[2200000, 3],\n [0, 1250000]]\n");
}

#[test]
fn integers_of_64_bits_keep_all_their_bits() {
    let (folder, start) = (tempfile::tempdir().unwrap(), 1_767_225_600_000_000_001i64);
    let save = |name, offsets: &[i64]| {
        npyz::to_file_1d(folder.path().join(name), offsets.iter().map(|n| start + n)).unwrap()
    };
    save("x.npy", &[-1, 0, 4, 5, 10, 11]);
    save("edges.npy", &[0, 5, 10]);
    for (arguments, expected) in [
        ("histogram x.npy --edges edges.npy".into(), "[2, 2]".into()),
        (format!("histogram x.npy --bins 2 --range {start},{}", start + 10), "[2, 2]".into()),
        ("histogram x.npy --bins 3".into(), "[2, 2, 2]".into()),
        ("quantile 0.5 x.npy --method lower".into(), (start + 4).to_string()),
        ("quantile 0,0.5 x.npy --method higher".into(), format!("[{}, {}]", start - 1, start + 5)),
    ] {
        let mut command = Command::new(built("wycl"));
        command.current_dir(folder.path()).args(arguments.split(' '));
        assert_eq!(succeed(&mut command).trim_end(), expected, "{arguments}");
    }
}

#[test]
fn groups_and_histograms_of_every_way_to_save() {
    let folder = tempfile::tempdir().unwrap();
    let [keys, edges, mask] =
        ["keys.npy", "edges.npy", "mask.npy"].map(|name| folder.path().join(name));
    npyz::to_file_1d(&keys, [2i16, 0, 2]).unwrap();
    npyz::to_file_1d(&edges, [1u8, 3, 8]).unwrap();
    npyz::to_file_1d(&mask, [true, false, true, true]).unwrap();
    let run = |arguments: &str| {
        let mut command = Command::new(built("wycl"));
        let paths = [("KEYS", &keys), ("EDGES", &edges), ("MASK", &mask)];
        let argument =
            |word| paths.iter().find(|path| path.0 == word).map_or(Path::new(word), |path| path.1);
        command.current_dir("fixtures").args(arguments.split(' ').map(argument));
        command
    };
    for file in ["clean.npy", "fortran.npy", "big_endian.npy", "several.npz --name table"] {
        for (arguments, expected) in [
            ("reduce argmax --by KEYS", "[[1, 1, 1, 1],\n [-1, -1, -1, -1],\n [2, 2, 2, 2]]"),
            (
                "reduce sum --by KEYS --where MASK",
                "[[5.0, 0.0, 2.0, 6.0],\n [0.0, 0.0, 0.0, 0.0],\n [8.0, 0.0, 9.0, 9.0]]",
            ),
            ("histogram --bins 4", "[3, 3, 4, 2]"),
            ("histogram --bins 2 --range -4,4", "[0, 6]"),
            ("histogram --edges EDGES --weights clean.npy", "[4.0, 39.0]"),
        ] {
            assert_eq!(
                succeed(&mut run(&format!("{arguments} {file}"))).trim_end(),
                expected,
                "{arguments} {file}"
            );
        }
    }
    assert_eq!(succeed(&mut run("histogram with_nan.npy --bins 2")), "[1, 3]\n");
    assert_eq!(succeed(&mut run("histogram empty.npy --bins 2")), "[0, 0]\n");
    for (arguments, status, cause) in [
        ("reduce sum clean.npy --by KEYS --groups 2", 1, "position 0"),
        ("reduce sum clean.npy --by MASK", 1, "a key for each place"),
        ("reduce sum with_nan.npy --by with_nan.npy", 1, "takes integers"),
        ("histogram clean.npy --bins 0", 1, "at least one"),
        ("histogram clean.npy --edges KEYS", 1, "must rise"),
        ("histogram clean.npy --bins 2 --weights KEYS", 1, "the weights have the shape"),
        ("histogram clean.npy", 2, "--bins"),
    ] {
        assert_refused(&mut run(arguments), status, cause);
    }
}
