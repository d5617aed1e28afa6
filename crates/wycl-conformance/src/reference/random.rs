//! Random integers and samples, by the manual's rules.

use wycl::Random;

/// The integer below `end` that element `index` makes of so many `words`.
pub(crate) fn below(random: Random, index: u64, end: u128, words: u64) -> u128 {
    let word = |part: u64| u128::from(random.block((index / 4) | part << 62)[index as usize % 4]);
    (0..words).rev().fold(0, |carry, part| (word(part) * end + carry) >> 32)
}

/// What the results with these row-major `indices` draw from one row of `weights`, whose largest is a normal float.
pub(crate) fn drawn(
    random: Random,
    weights: &[f64],
    indices: impl Iterator<Item = u64>,
) -> Vec<u32> {
    let peak = weights.iter().copied().fold(0.0, f64::max);
    let power_below = f64::from_bits(peak.to_bits() >> 52 << 52);
    let mut total = 0;
    let running = Vec::from_iter(weights.iter().map(|weight| {
        total += (weight / power_below * f64::from(1u32 << 31)) as u128;
        total
    }));
    let pick = |mark| running.partition_point(|&sum| sum <= mark) as u32;
    indices.map(|index| pick(below(random, index, total, 3))).collect()
}
