//! `wycl reduce --window`.

use npyz::Order::{C, Fortran};

use crate::command::{assert_refused, read_npy, write_npy, wycl};
use crate::succeed;

#[test]
fn windows_give_numpy_s_answers_across_blocks() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    // The table is [[3, 1, 4], [1, 5, 9]].
    write_npy(&path("table"), &[2, 3], Fortran, [3i16, 1, 1, 5, 4, 9].into_iter());
    write_npy(&path("ends"), &[3], C, [true, false, true].into_iter());
    let run = |arguments: &str| {
        let mut command = wycl(&format!("reduce {arguments}"));
        command.current_dir(folder.path());
        command
    };
    for (arguments, expected) in [
        ("sum table --window 3", "[8,6,10,15]"),
        ("sum table --window 3 --step 3 --where ends --initial 1", "[8,11]"),
        ("max table --window 2 --axis -1", "[[3,4],[5,9]]"),
        ("argmax table --window 2,2 --axis 0,1", "[[4,5]]"),
        ("median table --window 2 --axis 0", "[[2.0,3.0,6.5]]"),
    ] {
        let printed = succeed(&mut run(arguments));
        assert_eq!(String::from_iter(printed.split_whitespace()), expected, "{arguments}");
    }
    for (arguments, status, cause) in [
        ("sum table --window 7", 1, "has the length 7, but axis 0 has 6 places"),
        ("sum table --window 2 --step 0", 1, "the step cannot be 0"),
        ("sum table --window 2,2", 1, "needs --axis"),
        ("sum table --step 2", 2, "--window"),
    ] {
        assert_refused(&mut run(arguments), status, cause);
    }

    write_npy(&path("long"), &[1_000_000], C, 0..1_000_000i32);
    succeed(&mut run("min long --window 3000 --step 7 -o least.npy"));
    assert!(read_npy::<i32>(&path("least.npy")).1.into_iter().eq((0..=997_000).step_by(7)));
}
