//! Each example asserts its own result.

use std::process::Command;

use crate::{built, succeed};

#[test]
fn every_example_runs() {
    let sources: Vec<_> = std::fs::read_dir("../crates/wycl/examples")
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!sources.is_empty());
    for source in sources {
        assert!(
            !succeed(&mut Command::new(built("examples").join(source.file_stem().unwrap())))
                .is_empty()
        );
    }
}

#[test]
#[cfg(feature = "debian")]
fn one_two_and_three_ranks_give_the_one_buffer_result() {
    use wycl::prelude::*;

    let values: Vec<f32> = (0..300_000).map(|n| (n as f32).tan()).collect();
    let total =
        Queue::new().wait().unwrap().upload(&values).unwrap().reduce(ExactSum).wait().unwrap();
    let peak = (0..values.len()).max_by(|&a, &b| values[a].total_cmp(&values[b]));
    let is_root = succeed(Command::new("id").arg("-u")).trim() == "0";
    for ranks in ["1", "2", "3"] {
        let on_loopback = "--oversubscribe -H localhost:3 --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo";
        let mut mpirun = Command::new("mpirun");
        mpirun.args(is_root.then_some("--allow-run-as-root")).args(on_loopback.split(' '));
        let printed =
            succeed(mpirun.args(["--timeout", "300", "-n", ranks]).arg(built("examples/ranks")));
        assert_eq!(
            printed,
            format!("exact sum {total:?}, argmax {peak:?}, last {:?}\n", values[299_999])
        );
    }
}
