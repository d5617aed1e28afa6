//! The calls that look back on a discrete GPU, beside CUB. Each is timed under every tuning, once all of its results
//! have been compared with the host's.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wycl::prelude::*;
use wycl::{Capabilities, Event, Plan, Scalar};
use wycl_engine::internal::Tuning;

use crate::data::{each, random_bits, uniform};
use crate::report::Report;
use crate::sorts::time;
use crate::tune::Variant;

/// A length that is about 2 to this power, and that no tile divides. CUB uses the same.
pub(crate) fn about(power: u32) -> u64 {
    (1 << power) - 1003
}

/// Fails if the WGSL `differs` holds for any `x` that was found and its `expected`.
fn check_all<T: Element>(found: &Buffer<T>, expected: &Buffer<T>, differs: &str) -> Result<()> {
    let wrong = found
        .slice(..expected.len())?
        .map::<bool>(differs)
        .input("expected", expected)
        .reduce(Sum)
        .wait()?;
    ensure!(wrong == 0, "{wrong} results are wrong");
    Ok(())
}

const UNEQUAL: &str = "any(x != expected)";
const UNEQUAL_WIDE: &str = "x.lo != expected.lo || x.hi != expected.hi";
const FAR: &str = "!(abs(x - expected) <= 1e-5 * expected)";

#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) report: &'a Report,
    pub(crate) variants: &'a [Variant],
    /// If there are any, a row's name must contain one of these.
    pub(crate) only: &'a [String],
    /// Rows of more elements are left out.
    pub(crate) most_len: u64,
}

impl Rows<'_> {
    pub(crate) fn run(self) -> Result<()> {
        for power in [28, 24, 20] {
            let sums = |sum: &mut f64, x: f32| {
                *sum += f64::from(x);
                *sum as f32
            };
            self.scan("f32", power, uniform, Sum, (0.0, sums), FAR)?;
            let sums = |sum: &mut i64, x: i64| {
                *sum += x;
                *sum
            };
            self.scan("i64", power, |n| random_bits(n) as i64 >> 32, Sum, (0, sums), UNEQUAL_WIDE)?;
            let map = |n| [random_bits(n) as u32 | 1, (random_bits(n) >> 32) as u32];
            let compose =
                Custom::binary("vec2(a.x * b.x, a.y * b.x + b.y)").identity("vec2(1u, 0u)");
            let composed = |f: &mut [u32; 2], g: [u32; 2]| {
                *f = [f[0].wrapping_mul(g[0]), f[1].wrapping_mul(g[0]).wrapping_add(g[1])];
                *f
            };
            self.scan("affine maps", power, map, compose, ([1, 0], composed), UNEQUAL)?;
            self.select(power)?;
            self.runs(power)?;
        }
        let random = |n| random_bits(n) as u32;
        [20, 22, 24, 26]
            .into_iter()
            .try_for_each(|power| self.pairs("pairs", power, random, UNEQUAL))?;
        self.keys_alone(24)?;
        self.pairs("pairs with 64-bit keys", 24, random_bits, UNEQUAL_WIDE)?;
        self.pairs("pairs with equal keys", 24, |_| random(0), UNEQUAL)?;
        self.pairs("pairs with 16 keys", 24, |n| random(random_bits(n) % 16), UNEQUAL)?;
        self.pairs("pairs with rising keys", 24, |n| n as u32, UNEQUAL)?;

        let queue =
            &Queue::with_capabilities(self.queue.device(), &Capabilities::portable()).wait()?;
        let never_waiting =
            |(label, own): &Variant| (label.clone(), Tuning { look_back: None, ..own.clone() });
        let variants = &Vec::from_iter(self.variants.iter().map(never_waiting));
        Rows { queue, variants, ..self }.pairs("pairs under default limits", 24, random, UNEQUAL)
    }

    /// The name and the length of a row, if it is wanted.
    fn row(self, verb: &str, power: u32, what: &str) -> Option<(String, u64)> {
        let work = format!("{verb} about 2^{power} {what}");
        let is_named = self.only.is_empty() || self.only.iter().any(|text| work.contains(text));
        (is_named && about(power) <= self.most_len).then_some((work, about(power)))
    }

    /// `check` spoils the outputs, so that each tuning must write them anew, and then makes the call that it is given.
    fn time(
        self,
        work: &str,
        bytes: u64,
        call: impl Fn() -> wycl::Result<Event>,
        prepare: impl Fn() -> wycl::Result<Plan>,
        check: impl Fn(&dyn Fn() -> wycl::Result<Event>) -> Result<()>,
    ) -> Result<()> {
        for (label, tuning) in self.variants {
            tuning.clone().impose_on(self.queue);
            check(&call).map_err(|error| error.context(format!("{work}{label}")))?;
            if !label.is_empty() {
                print!("{}\t", label.trim_start());
            }
            time(self.report, work, self.queue, bytes, prepare()?, &call)?;
        }
        Ok(())
    }

    fn scan<T: Element + Copy + Default + Send, S>(
        self,
        what: &str,
        power: u32,
        element: impl Fn(u64) -> T + Send + Sync,
        operator: impl wycl::Operator<T, Output = T>,
        (mut state, step): (S, impl Fn(&mut S, T) -> T),
        differs: &str,
    ) -> Result<()> {
        let Some((work, len)) = self.row("scan of", power, what) else { return Ok(()) };
        let mut host = each(len, element);
        let (scan, results) = (self.queue.upload(&host)?.scan(operator), self.queue.zeros(len)?);
        host.iter_mut().for_each(|x| *x = step(&mut state, *x));
        let expected = self.queue.upload(&host)?;
        let (call, prepare) =
            (|| scan.clone().write_to(&results), || scan.clone().prepare(&results));
        self.time(&work, len * size_of::<T>() as u64, call, prepare, |call| {
            results.fill(T::default()).and_then(|_| call())?;
            check_all(&results, &expected, differs)
        })
    }

    fn select(self, power: u32) -> Result<()> {
        let Some((work, len)) = self.row("select half of", power, "f32") else { return Ok(()) };
        let (queue, mut host) = (self.queue, each(len, uniform));
        let (selection, room, count) =
            (queue.upload(&host)?.select("x < 0.5"), queue.zeros(len)?, queue.zeros(1)?);
        host.retain(|&x| x < 0.5);
        let (expected, kept) = (queue.upload(&host)?, room.first(&count)?);
        let (call, prepare) =
            (|| selection.clone().write_to(&kept), || selection.clone().prepare(&kept));
        self.time(&work, 4 * len, call, prepare, |call| {
            room.fill(1.0).and_then(|_| call())?;
            ensure!(count.download().wait()? == [host.len() as u32], "the count is wrong");
            check_all(&room, &expected, UNEQUAL)
        })
    }

    fn runs(self, power: u32) -> Result<()> {
        let Some((work, len)) = self.row("sums by runs of 64 among", power, "keys") else {
            return Ok(());
        };
        let (queue, host) = (self.queue, each(len, uniform));
        let reduction =
            queue.upload(&host)?.reduce(Sum).by_runs(queue.upload(&each(len, |n| n as u32 / 64))?);
        let expected =
            queue.upload(&Vec::from_iter(host.chunks(64).map(|run| run.iter().sum::<f32>())))?;
        let (firsts, sums) =
            (queue.zeros(expected.len())?.first(&queue.zeros(1)?)?, queue.zeros(expected.len())?);
        let call = || reduction.clone().write_to(&firsts, &sums);
        self.time(
            &work,
            8 * len,
            call,
            || reduction.clone().prepare(&firsts, &sums),
            |call| {
                sums.fill(0.0).and_then(|_| call())?;
                ensure!(
                    firsts.download().wait()?.iter().copied().eq(0..expected.len() as u32),
                    "the keys are wrong"
                );
                check_all(&sums, &expected, FAR)
            },
        )
    }

    /// Each key has its place as its value.
    fn pairs<K: Scalar + Ord + Copy + Default + Send + Sync>(
        self,
        what: &str,
        power: u32,
        key: impl Fn(u64) -> K + Send + Sync,
        differs: &str,
    ) -> Result<()> {
        let Some((work, len)) = self.row("sort of", power, what) else { return Ok(()) };
        let mut host = each(len, |n| (key(n), n as u32));
        let upload = |pairs: &[(K, u32)]| {
            let (keys, values): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
            anyhow::Ok((self.queue.upload(&keys)?, self.queue.upload(&values)?))
        };
        let (given, (keys, values)) = (upload(&host)?, upload(&host)?);
        host.par_sort_unstable();
        let (sort, expected) = (given.0.sort().with_values(&given.1), upload(&host)?);
        let (call, prepare) =
            (|| sort.clone().write_to(&keys, &values), || sort.clone().prepare(&keys, &values));
        self.time(&work, len * (size_of::<K>() as u64 + 4), call, prepare, |call| {
            keys.fill(K::default()).and_then(|_| values.fill(0)).and_then(|_| call())?;
            check_all(&keys, &expected.0, differs)
                .and_then(|()| check_all(&values, &expected.1, UNEQUAL))
        })
    }

    fn keys_alone(self, power: u32) -> Result<()> {
        let Some((work, len)) = self.row("sort of", power, "keys") else { return Ok(()) };
        let mut host = each(len, |n| random_bits(n) as u32);
        let (sort, keys) = (self.queue.upload(&host)?.sort(), self.queue.zeros(len)?);
        host.par_sort_unstable();
        let expected = self.queue.upload(&host)?;
        self.time(
            &work,
            4 * len,
            || sort.clone().write_to(&keys),
            || sort.clone().prepare(&keys),
            |call| {
                keys.fill(0).and_then(|_| call())?;
                check_all(&keys, &expected, UNEQUAL)
            },
        )
    }
}
