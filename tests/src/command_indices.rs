//! `wycl take`, `search`, `repeat` and `unique`.

use npyz::Order::{C, Fortran};

use crate::command::{assert_refused, read_npy, write_npy, wycl};
use crate::succeed;

#[test]
fn the_verbs_of_indices_give_numpy_s_answers() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    // The table is [[5, 1], [2, 8], [5, 1]], and the pairs are [[1, 0], [0, 0], [1, 1]].
    write_npy(&path("table"), &[3, 2], Fortran, [5i16, 2, 5, 1, 8, 1].into_iter());
    write_npy(&path("pairs"), &[3, 2], Fortran, [1u8, 0, 1, 0, 0, 1].into_iter());
    write_npy(&path("some"), &[3], C, [2i64, 0, 1].into_iter());
    write_npy(&path("last"), &[], C, [-1i32].into_iter());
    write_npy(&path("two"), &[], C, [2u64].into_iter());
    write_npy(&path("none"), &[0], C, [0f64; 0].into_iter());
    write_npy(&path("sorted"), &[4], C, [0.1f32, 1.0, 1.0, f32::NAN].into_iter());
    write_npy(&path("tenth"), &[1], C, [0.1f64].into_iter());
    write_npy(&path("far"), &[2], C, [(1i64 << 53) - 1, (1 << 53) + 1].into_iter());
    write_npy(&path("huge"), &[1], C, [i64::MAX].into_iter());
    let run = |arguments: &str| {
        let mut command = wycl(arguments);
        command.current_dir(folder.path());
        command
    };
    for (arguments, expected) in [
        ("take table --indices some", "[2,5,1]"),
        ("take table --indices some --axis 0", "[[5,1],[5,1],[2,8]]"),
        ("take table --indices pairs --axis -1 --along", "[[1,5],[2,2],[1,1]]"),
        ("take table --indices last --axis 1 --from-end", "[1,8,1]"),
        ("take table --indices none", "[]"),
        ("search sorted some", "[3,0,1]"),
        ("search sorted pairs --right --check-sorted", "[[3,0],[0,0],[3,3]]"),
        // The f32 nearest to a tenth is more than the f64.
        ("search sorted tenth --right", "[0]"),
        ("search far last", "0"),
        ("repeat some --counts two", "[2,2,0,0,1,1]"),
        ("repeat table --counts some --axis 0", "[[5,1],[5,1],[5,1]]"),
        ("repeat table --counts pairs", "[5,5,1]"),
        ("unique table --first", "[1,2,0,3]"),
        ("unique table --inverse", "[[2,0],[1,3],[2,0]]"),
        ("unique table --axis 0", "[[2,8],[5,1]]"),
        ("unique table --axis 0 --counts", "[1,2]"),
        ("unique table --axis 1 --inverse", "[1,0]"),
    ] {
        assert_eq!(
            succeed(&mut run(arguments)).split_whitespace().collect::<String>(),
            expected,
            "{arguments}"
        );
    }
    succeed(&mut run("search far far -o places.npy"));
    assert_eq!(read_npy::<i64>(&path("places.npy")), (vec![2], vec![0, 1]));
    for (arguments, status, cause) in [
        ("take table --indices last", 1, "only with --from-end"),
        (
            "take table --indices some --axis 1 --from-end",
            1,
            "the index at position 0 is out of range",
        ),
        ("take table --indices tenth", 1, "--indices takes integers, and 0.1 is none"),
        ("take table --indices some --axis 0 --along", 1, "the indices has the shape [3]"),
        ("search some some --check-sorted", 1, "the one at position 1 is out of order"),
        ("search table some", 1, "a row for each row"),
        ("repeat some --counts last", 1, "the count at position 0 is negative"),
        ("repeat table --counts some", 1, "the counts has the shape [3]"),
        ("repeat some --counts huge", 1, "past the limit"),
        ("unique table --first --inverse", 2, "cannot be used with"),
    ] {
        assert_refused(&mut run(arguments), status, cause);
    }
}
