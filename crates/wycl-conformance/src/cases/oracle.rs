//! Generated closures give on the device what they give on the host.

use std::array::from_fn;

use fastrand::Rng;
use wycl::prelude::*;
use wycl_oracle::{TRIALS, Values};

use crate::harness::{Bench, Case, Checked, Failure};

const INPUTS: usize = 1500;
const IN_A_CASE: usize = 32;

pub(super) fn cases() -> Vec<Case> {
    let case = |name: String, trials: Vec<usize>| Case {
        name: format!("oracle: {name}"),
        is_slow: false,
        subject: None,
        run: Box::new(move |bench| Box::pin(agree(bench, trials.clone()))),
    };
    let (in_f64, portable): (Vec<_>, Vec<_>) =
        (0..TRIALS.len()).partition(|&n| TRIALS[n]().needs_f64);
    let groups = portable
        .chunks(IN_A_CASE)
        .map(|group| case(format!("closures from {} on", group[0]), group.into()));
    groups.chain([case("closures with f64 arithmetic".into(), in_f64)]).collect()
}

/// Mostly a number near a power of two or near zero, of either sign, in so many `bits`.
fn integer(rng: &mut Rng, bits: u32) -> u64 {
    let near = match rng.u8(..8) {
        0 => return rng.u64(..),
        1 => return rng.u64(..) >> rng.u32(64 - bits..64),
        // Digits of ones and of zeros are where a long division has to correct itself.
        2 => {
            return (0..4).fold(0, |all, _| {
                all << 16 | [0, 1, 0x7fff, 0x8000, 0xfffe, 0xffff][rng.usize(..6)]
            });
        }
        3 | 4 => 0,
        5 => 1 << (bits - 1),
        _ => (1 << rng.u32(..bits)) | (1 << rng.u32(..bits)),
    };
    let number = u64::wrapping_add_signed(near, rng.i64(-2..=2));
    if rng.u8(..4) == 0 { number.wrapping_neg() } else { number }
}

/// No f32 is subnormal or near that, since a device may take those for zero.
fn float(rng: &mut Rng) -> f64 {
    let special = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        // MinGW's `roundf` takes the last f32 below a half for a half.
        if cfg!(all(windows, target_env = "gnu")) { 0.499_999 } else { 0.499_999_97 },
        65_504.0,
        65_520.0,
        1e-7,
        1e-25,
        1e-300,
        1e300,
        f32::MAX.into(),
        f64::INFINITY,
    ];
    let size = match rng.u8(..12) {
        0 => return f64::NAN,
        1..=4 => special[rng.usize(..special.len())],
        5..=7 => integer(rng, 64) as f64 + [0.0, 0.5][rng.usize(..2)],
        8 => rng.f64() * 300.0,
        _ => (1.0 + rng.f64()) * 2f64.powi(rng.i32(-30..70)),
    };
    if rng.bool() { size } else { -size }
}

fn values(rng: &mut Rng) -> Values {
    Values {
        bools: from_fn(|_| rng.bool()),
        u8s: from_fn(|_| integer(rng, 8) as u8),
        i8s: from_fn(|_| integer(rng, 8) as i8),
        u16s: from_fn(|_| integer(rng, 16) as u16),
        i16s: from_fn(|_| integer(rng, 16) as i16),
        u32s: from_fn(|_| integer(rng, 32) as u32),
        i32s: from_fn(|_| integer(rng, 32) as i32),
        u64s: from_fn(|_| integer(rng, 64)),
        i64s: from_fn(|_| integer(rng, 64) as i64),
        f16s: from_fn(|_| f16::from_f32(float(rng) as f32)),
        bf16s: from_fn(|_| bf16::from_f32(float(rng) as f32)),
        f32s: from_fn(|_| float(rng) as f32),
        f64s: from_fn(|_| float(rng)),
        moderates: from_fn(|_| 6.0 * rng.f32() - 3.0),
        positives: from_fn(|_| 0.01 * 5000f32.powf(rng.f32())),
        units: from_fn(|_| 2.0 * rng.f32() - 1.0),
    }
}

async fn agree(bench: &Bench, trials: Vec<usize>) -> Checked {
    let mut rng = Rng::with_seed(trials[0] as u64);
    let inputs = Vec::from_iter((0..INPUTS).map(|_| values(&mut rng)));
    let needs_f64 = TRIALS[trials[0]]().needs_f64;
    let queue = if needs_f64 { &bench.native } else { &bench.portable };
    if needs_f64 && !queue.capabilities().f64 {
        return Err(Failure::Lacks("f64"));
    }
    let on_device = queue.upload(&inputs)?;
    for trial in trials.into_iter().map(|n| TRIALS[n]()) {
        let (found, host) = (
            on_device.map(&trial.closure).await?,
            trial.closure.on_host().expect("it captures nothing"),
        );
        for (n, (input, found)) in inputs.iter().zip(found.iter()).enumerate() {
            for ((output, expected), &found) in trial.outputs.iter().zip(host(*input)).zip(found) {
                let text = output.text;
                let Some([absolute, relative]) = output.bounds else {
                    ensure!(
                        found == expected,
                        "input {n}: expected {expected:#x}, found {found:#x} for {text}"
                    );
                    continue;
                };
                let [found, expected] = [found, expected].map(f64::from_bits);
                let is_near = expected.is_finite()
                    && (found - expected).abs() <= absolute + relative * expected.abs();
                let agrees = is_near || found == expected || (found.is_nan() && expected.is_nan());
                ensure!(agrees, "input {n}: expected {expected:e}, found {found:e} for {text}");
            }
        }
    }
    Ok(())
}
