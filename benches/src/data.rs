use anyhow::{Result, ensure};
use rayon::prelude::*;
use wycl::prelude::*;

use crate::timing;

pub(crate) const LEN: u64 = 1 << 28;
pub(crate) const BYTES: u64 = 4 * LEN;

/// SplitMix64's output for position `n`. The CUB program fills its inputs the same way.
pub(crate) fn random_bits(n: u64) -> u64 {
    let x = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// In [0, 1), a multiple of 2⁻²⁴, so that sums in f64 are exact.
pub(crate) fn uniform(n: u64) -> f32 {
    (random_bits(n) >> 40) as f32 / 16_777_216.0
}

pub(crate) fn sum(values: impl IntoIterator<Item = f32>) -> f64 {
    values.into_iter().map(f64::from).sum()
}

/// The first position of the greatest value.
pub(crate) fn argmax<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> Option<u64> {
    values
        .into_iter()
        .zip(0..)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|best| best.1)
}

pub(crate) fn check_near(found: impl Into<f64>, expected: f64) -> Result<()> {
    let found = found.into();
    ensure!(
        approx::relative_eq!(found, expected, max_relative = 1e-5),
        "expected {expected}, found {found}"
    );
    Ok(())
}

/// 1 GiB of uniform f32, on the host and on the device.
pub(crate) struct Uniform {
    pub(crate) queue: Queue,
    pub(crate) host: Vec<f32>,
    pub(crate) device: Buffer<f32>,
    pub(crate) total: f64,
    /// The rate of the whole-buffer sum, which other rates are compared with.
    pub(crate) sum_rate: f64,
}

impl Uniform {
    pub(crate) fn new(queue: &Queue) -> Result<Self> {
        let host: Vec<_> = (0..LEN).map(uniform).collect();
        let (device, total) = (queue.upload(&host)?, sum(host.iter().copied()));
        check_near(device.reduce(Sum).wait()?, total)?;
        let sum_rate = timing::whole(queue, BYTES, |_| device.reduce(Sum))?.ordinary;
        Ok(Self { queue: queue.clone(), host, device, total, sum_rate })
    }
}

/// A value for each index, made on all cores.
pub(crate) fn each<T: Send>(len: u64, of: impl Fn(u64) -> T + Send + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(of).collect()
}
