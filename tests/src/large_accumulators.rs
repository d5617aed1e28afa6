//! Users' operators that index accumulators of hundreds of bytes. Most compilers take seconds over
//! them, so they are not in the conformance suite.

use wycl::prelude::*;

#[test]
fn a_histogram_fills_the_largest_accumulator() -> wycl::Result<()> {
    let histogram = Custom::<u32, [u32; 256]>::new("histogram")
        .lift("var counts = Acc(); counts[value % 256u] = 1u; return counts;")
        .combine("var sum = a; for (var n = 0u; n < 256u; n++) { sum[n] += b[n]; } return sum;")
        .identity("Acc()")
        .commutative();
    // Its loops take far more trips than Mesa allows one invocation.
    let values: Vec<u32> = (0..20_000).map(|n| n * n / 7).collect();
    let mut expected = [0; 256];
    values.iter().for_each(|value| expected[*value as usize % 256] += 1);
    assert_eq!(Queue::new().wait()?.upload(&values)?.reduce(histogram).wait()?, expected);
    Ok(())
}

/// Its 70 words are no whole number of the trips that move them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Element)]
struct Ledger {
    sums: [u64; 17],
    latest: [[i32; 18]; 2],
}

impl Ledger {
    fn of(values: &[u32]) -> Self {
        let mut ledger = Self::default();
        for &value in values {
            ledger.sums[value as usize % 17] += u64::from(value);
            ledger.latest[value as usize % 2][value as usize % 18] = -(value as i32);
        }
        ledger
    }
}

#[test]
fn structs_of_arrays_are_folded_in_order_along_axes_and_over_segments() -> wycl::Result<()> {
    let lift = "var ledger = Ledger();
        ledger.sums[value % 17u].lo = value;
        ledger.latest[value % 2u][value % 18u] -= i32(value);
        return ledger;";
    let combine = "var both = a;
        for (var n = 0; n < 17; n++) { both.sums[n] = wycl_u64_add(a.sums[n], b.sums[n]); }
        for (var n = 0; n < 36; n++) {
            if b.latest[n % 2][n / 2] != 0 { both.latest[n % 2][n / 2] = b.latest[n % 2][n / 2]; }
        }
        return both;";
    let ledger = Custom::<u32, Ledger>::new("ledger").lift(lift).combine(combine).identity("Acc()");
    let values: Vec<u32> = (1..=6000).map(|n| n * 357_913 % 1_000_000_007).collect();
    let x = Queue::new().wait()?.upload(&values)?;

    let rows = x.view([60, 100])?.reduce(ledger.clone()).axes([1]).wait()?;
    assert_eq!(rows.as_slice(), values.chunks(100).map(Ledger::of).collect::<Vec<_>>());

    let offsets: Vec<u32> = (0..40).map(|n| n * n / 9).chain([300, 301, 6000]).collect();
    let segments = offsets.windows(2).map(|ends| &values[ends[0] as usize..ends[1] as usize]);
    let found = x.reduce(ledger).segments_from_host(&offsets).wait()?;
    assert_eq!(found.as_slice(), segments.map(Ledger::of).collect::<Vec<_>>());
    Ok(())
}
