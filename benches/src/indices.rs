//! Takes, scatters, searches, repeats and groups by ordinary calls, beside PyTorch. A rate is of four bytes
//! for each element of the work.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wycl::prelude::*;

use crate::data::{check_near, each, random_bits, uniform};
use crate::report::Report;
use crate::timing::Timer;

fn below(end: u64) -> impl Fn(u64) -> u32 + Send + Sync {
    move |n| (random_bits(n) % end) as u32
}

impl Timer<'_> {
    fn checked<T: Element + PartialEq, S: Source<T>>(
        &self,
        work: &str,
        len: u64,
        call: impl Fn() -> S,
        expected: &[T],
    ) -> Result<()> {
        ensure!(*call().wait()? == *expected, "{work} is wrong");
        self.time(work, len, || call().to_device())
    }

    fn takes_and_scatters(&self, power: u32) -> Result<()> {
        let (queue, len) = (self.queue, 1 << power);
        let (host, random) = (each(len, uniform), each(len, below(len)));
        let (x, at) = (queue.upload(&host)?, queue.upload(&random)?);
        let expected = each(len, |n| host[random[n as usize] as usize]);
        self.checked(&format!("take of 2^{power}"), len, || x.take(&at), &expected)?;
        let (rows, table) = (each(len / 256, below(len / 256)), x.view([len / 256, 256])?);
        let (at, expected) = (
            queue.upload(&rows)?,
            each(len, |n| host[256 * rows[n as usize / 256] as usize + n as usize % 256]),
        );
        self.checked(
            &format!("take of 2^{power} in rows of 256"),
            len,
            || table.take(&at).axis(0),
            &expected,
        )?;

        let mut distinct = each(len, |n| n as u32);
        distinct.par_sort_unstable_by_key(|&n| random_bits(n.into()));
        for (kind, indices) in [("distinct", distinct), ("last wins", random)] {
            let (at, out, mut expected) =
                (queue.upload(&indices)?, queue.zeros::<f32>(len)?, vec![0.0; len as usize]);
            indices.iter().zip(&host).for_each(|(&index, &x)| expected[index as usize] = x);
            let call = || match out.scatter(&at, &x) {
                scatter if kind == "distinct" => scatter.assume_distinct().write_to(&out),
                scatter => scatter.write_to(&out),
            };
            call()?;
            ensure!(out.download().wait()? == expected, "the scatter is wrong");
            self.time(&format!("scatter of 2^{power}, {kind}"), len, call)?;
        }
        Ok(())
    }

    fn searches(&self, power: u32) -> Result<()> {
        let (queue, len) = (self.queue, 1 << power);
        let (set, mut needles) =
            (each(len, below(1 << 30)), each(len, |n| below(1 << 30)(len + n)));
        let mut keys = set.clone();
        keys.par_sort_unstable();
        let (x, set, sorted) = (queue.upload(&needles)?, queue.upload(&set)?, queue.upload(&keys)?);
        let expected = each(len, |n| keys.binary_search(&needles[n as usize]).is_ok());
        self.checked(&format!("isin of 2^{power}"), len, || x.isin(&set), &expected)?;
        for kind in ["random", "sorted"] {
            let places =
                each(len, |n| keys.partition_point(|&key| key < needles[n as usize]) as u32);
            let (x, work) = (queue.upload(&needles)?, format!("search of 2^{power}, {kind}"));
            self.checked(&work, len, || sorted.search(&x).indices::<u32>(), &places)?;
            needles.par_sort_unstable();
        }
        Ok(())
    }

    fn repeats(&self, power: u32) -> Result<()> {
        let len = 1u64 << (power - 3);
        // Zipf's counts, in an order that an odd factor mixes.
        let zipf = |n: u64| (len / 2 / (n * 40_503 % len + 1)) as u32;
        for (kind, counts) in [("even", each(len, |_| 8)), ("power law", each(len, zipf))] {
            let host = each(len, uniform);
            let expected = Vec::from_iter(
                host.iter()
                    .zip(&counts)
                    .flat_map(|(&x, &count)| std::iter::repeat_n(x, count as usize)),
            );
            let (x, counts, total) =
                (self.queue.upload(&host)?, self.queue.upload(&counts)?, expected.len() as u64);
            self.checked(
                &format!("repeat to about 2^{power}, {kind}"),
                total,
                || x.repeat(&counts, total),
                &expected,
            )?;
        }
        Ok(())
    }

    fn groups(&self, power: u32) -> Result<()> {
        let len = 1 << power;
        let (ids, host) =
            (each(len, |n| random_bits(below(len / 16)(n).into())), each(len, uniform));
        let (keys, x) = (self.queue.upload(&ids)?, self.queue.upload(&host)?);
        let unique = || {
            let all = keys.unique().all::<u64>();
            (all.values, all.inverse).together()
        };
        let (values, inverse) = unique().wait()?;
        ensure!(
            values.is_sorted_by(|a, b| a < b)
                && inverse.iter().map(|&n| &values[n as usize]).eq(&ids),
            "unique is wrong"
        );
        self.time(&format!("unique of 2^{power} with the inverse"), len, || unique().to_device())?;

        let mut expected = HashMap::<_, f64>::new();
        ids.iter().zip(host).for_each(|(id, x)| *expected.entry(id).or_default() += f64::from(x));
        let (groups, sums) = x.reduce(Sum).group_by(&keys).wait()?;
        ensure!(*groups == *values, "the groups are wrong");
        groups.iter().zip(sums).try_for_each(|(id, sum)| check_near(sum, expected[id]))?;
        self.time(&format!("group_by sums of 2^{power}"), len, || {
            x.reduce(Sum).group_by(&keys).to_device()
        })
    }
}

/// With `bytes` of a gibibyte, the sizes are those that PyTorch is timed on.
pub(crate) fn run(queue: &Queue, bytes: u64, report: &Report) -> Result<()> {
    let (timer, power) = (Timer { queue, report }, bytes.ilog2() - 4);
    timer.takes_and_scatters(power)?;
    timer.searches(power - 2)?;
    timer.repeats(power)?;
    timer.groups(power - 2)
}
