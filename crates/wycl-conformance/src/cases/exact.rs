//! The exact sum, on the inputs that defeat other sums.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Float, Order};
use wycl_engine::internal::{Grouping, Operands};

use super::iota;
use crate::harness::{Bench, Checked, Limits};
use crate::matrix::Subject;
use crate::reference::{Rule, Type};

cases!(known_answers, beside_other_operators, hard_inputs_in_f32, hard_sums_in_f64; slow: hard_inputs_in_f64);

async fn known_answers(bench: &Bench) -> Checked {
    const NAN: u32 = 0x7fc0_0000;
    let inputs = [
        [1e8, 1.0, -1e8],
        [3e38, 3e38, -3e38],
        [3e38, 3e38, 0.0],
        [f32::INFINITY, -f32::INFINITY, 1.0],
        [-f32::NAN, 1.0, 2.0],
    ];
    for (input, bits) in
        inputs.iter().zip([1f32.to_bits(), 3e38f32.to_bits(), f32::INFINITY.to_bits(), NAN, NAN])
    {
        ensure_eq!(bench.native.upload(input)?.reduce(ExactSum).await?.to_bits(), bits);
    }
    ensure_eq!(bench.native.upload(&[1e8f32, 1.0])?.reduce(ExactSum.init(-1e8)).await?, 1.0);
    Ok(())
}

/// Each member of a tuple that has bins gets its own, and the others are folded beside them.
async fn beside_other_operators(bench: &Bench) -> Checked {
    // The large values cancel, and every other sum loses the small ones among them.
    let value = |n: u32| [3e30, (n % 1000) as f32, -3e30, f32::NAN][n as usize % 4];
    let values = iota(40_000, value);
    let total: u32 = (1..40_000).step_by(4).map(|n| n % 1000).sum();
    let odd_count = Custom::<f32, u32>::new("odd count")
        .lift("u32(abs(value) < 1e3) & u32(value)")
        .combine("a + b")
        .identity("0u")
        .commutative()
        .bins(2, "wycl_bin_add(u32(abs(value) < 1e3) & u32(value), 1);", "u32(wycl_bin_total(1u))");
    let last = Custom::<f32>::binary("b");
    for queue in [&bench.native, bench.queue(Limits::Portable)] {
        let x = queue.upload(&values)?;
        let found = x.reduce((ExactSum.init(0.5), Max, odd_count.clone()).skip_nan()).await?;
        ensure_eq!(found, (total as f32 + 0.5, 3e30, 10_000));
    }
    let x = bench.native.upload(&values)?.slice(..39_999)?;
    ensure_eq!(x.reduce((last, ExactSum.skip_nan())).await?, (-3e30, total as f32));
    Ok(())
}

fn hard_inputs(ty: Type, precision: u32) -> Vec<(&'static str, Vec<u64>)> {
    let mut rng = Rng::with_seed(4);
    let (sign, infinity) = (1 << (ty.bits() - 1), ty.float_bits(f64::INFINITY));
    let (least_normal, one) = (1u64 << (precision - 1), ty.float_bits(1.0));
    let half_unit = one - u64::from(precision) * least_normal;
    let wide: Vec<u64> = (0..2500).map(|_| rng.u64(..infinity) | (rng.u64(..2) * sign)).collect();
    let mut cancelling: Vec<u64> =
        wide.iter().flat_map(|&bits| [bits, bits ^ sign]).chain([3, one >> 3]).collect();
    rng.shuffle(&mut cancelling);
    let half_unit_of_largest = infinity - u64::from(precision + 1) * least_normal;
    vec![
        ("wide exponents", wide),
        ("cancellation", cancelling),
        ("halfway, down to even", vec![one, half_unit]),
        ("halfway, up to even", vec![(one + 1) | sign, half_unit | sign]),
        ("just past halfway", vec![one, half_unit, 1]),
        ("just short of halfway", vec![one + 1, half_unit, 1 | sign]),
        ("a tie that the lowest of four breaks", vec![one | sign, 0, half_unit | sign, 1 | sign]),
        ("a power of two, less the least", vec![(one + 42 * least_normal) | sign, 0, sign, 1]),
        ("subnormals", (0..999).map(|_| rng.u64(..least_normal) | (rng.u64(..2) * sign)).collect()),
        ("a mean below the least subnormal", vec![1 | sign, 0, 0]),
        ("halfway to overflow", vec![infinity - 1, half_unit_of_largest]),
        ("just short of overflow", vec![infinity - 1, half_unit_of_largest, 1 | sign]),
        ("full digits", vec![(one + 8 * least_normal) - 1; 70_000]),
        ("full digits at the top", vec![(infinity - 1) | sign; 70_000]),
    ]
}

async fn check<T: Float>(bench: &Bench, precision: u32, in_every_way: bool) -> Checked {
    let sum = Subject::new::<T>("exact sum", Rule::Exact { mean: false }, ExactSum);
    let mean = in_every_way
        .then(|| Subject::new::<T>("exact mean", Rule::Exact { mean: true }, ExactMean));
    for subject in [sum].into_iter().chain(mean) {
        for (name, bits) in hard_inputs(subject.ty, precision) {
            let sample = subject.sample_of(&bits);
            let buffer = subject.upload(&bench.native, &sample)?;
            let groups = [sample.numbers.clone(), sample.numbers];
            subject.check(&bench.native, Operands::of(buffer.flat()), &groups[..1], name).await?;
            if in_every_way && bits.len() < 10_000 {
                // Columns go through the wide accumulator and not the bins, and on a GPU four
                // values at a time.
                let queue = bench.queue(Limits::Portable);
                let doubled =
                    subject.sample_of(&bits.iter().flat_map(|&bits| [bits; 2]).collect::<Vec<_>>());
                let columns =
                    subject.upload(queue, &doubled)?.view(&[buffer.len, 2], Order::RowMajor)?;
                subject
                    .check(queue, Operands::of(columns).by(Grouping::Axes(vec![0])), &groups, name)
                    .await?;
            }
        }
    }
    Ok(())
}

async fn hard_inputs_in_f32(bench: &Bench) -> Checked {
    check::<f32>(bench, f32::MANTISSA_DIGITS, true).await
}

async fn hard_inputs_in_f64(bench: &Bench) -> Checked {
    check::<f64>(bench, f64::MANTISSA_DIGITS, true).await
}

async fn hard_sums_in_f64(bench: &Bench) -> Checked {
    check::<f64>(bench, f64::MANTISSA_DIGITS, false).await
}
