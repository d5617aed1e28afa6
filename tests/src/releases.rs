//! Holds the `release_*` programs to their purpose: none is ever edited.

/// Each program, and the checksum of its text without blanks.
const PROGRAMS: [(&str, u32); 9] = [
    (include_str!("release_0_1.rs"), 3_214_008_865),
    (include_str!("release_0_2.rs"), 4_155_925_029),
    (include_str!("release_0_2_keys.rs"), 3_842_124_279),
    (include_str!("release_0_2_scans.rs"), 1_744_260_101),
    (include_str!("release_0_2_sorts.rs"), 3_460_511_477),
    (include_str!("release_0_3.rs"), 2_823_941_087),
    (include_str!("release_0_3_closures.rs"), 3_820_698_854),
    (include_str!("release_0_3_frames.rs"), 4_237_680_639),
    (include_str!("release_0_3_kernels.rs"), 1_469_683_979),
];

#[test]
fn the_programs_are_unedited() {
    for (text, checksum) in PROGRAMS {
        assert_eq!(
            crc32fast::hash(text.split_whitespace().collect::<String>().as_bytes()),
            checksum
        );
    }
}

/// What the first release let a program write, which wider impls could take away.
#[test]
fn types_are_inferred_and_impls_stay_free() -> wycl::Result<()> {
    use wycl::prelude::*;
    use wycl::{Extremum, OperatorSpec, Partial, SkipNan};

    #[derive(Clone, Copy, Element)]
    struct Reading(f32);
    struct Latest;
    impl WithSkipNan for Latest {}
    impl Operator<Reading> for Latest {
        type Output = Reading;

        fn describe(&self) -> wycl::Result<OperatorSpec> {
            Custom::<Reading>::binary("b").describe()
        }
    }
    impl Operator<Reading> for SkipNan<Latest> {
        type Output = Reading;

        fn describe(&self) -> wycl::Result<OperatorSpec> {
            Custom::<Reading>::binary("if wycl_f32_is_nan(b._0) { return a; } return b;").describe()
        }
    }

    let queue = Queue::new().wait()?;
    let readings = queue.upload(&[2.0, f32::NAN].map(Reading))?;
    assert_eq!(readings.reduce(Latest.skip_nan()).wait()?.0, 2.0);
    let stored = queue.upload(&[1.0f32, 7.0])?.reduce(ArgMax).partial(0).wait()?.to_bytes();
    let best: Extremum<f32> = Partial::from_bytes(&stored)?.finish(&queue, ArgMax).wait()?;
    let least: i16 = queue.zeros(3)?.reduce(Min).wait()?;
    assert_eq!((best.index(), least), (Some(1), 0));
    Ok(())
}
