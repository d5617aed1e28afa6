//! Each case as the call that a user would make, and a check of some of its results against the host.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wycl::Random;
use wycl::prelude::*;
use wycl_dyn::ScalarType;
use wycl_engine::internal::AsSource;

use super::cases::{Case, Verb};
use super::values::{Number, Pool, Results, keys, offsets};
use crate::data::{each, random_bits};

type Outcome = wycl::Result<Vec<Results>>;
type Call<'a> = Box<dyn Fn() -> Outcome + Send + Sync + 'a>;
type Check<'a> = Box<dyn Fn(&[Results]) -> Result<()> + Send + Sync + 'a>;

pub(super) struct Trial<'a> {
    /// It makes new results, as PyTorch's does, unless it scatters.
    pub(super) call: Call<'a>,
    pub(super) check: Check<'a>,
}

fn trial<'a>(
    call: impl Fn() -> Outcome + Send + Sync + 'a,
    check: impl Fn(&[Results]) -> Result<()> + Send + Sync + 'a,
) -> Result<Trial<'a>> {
    Ok(Trial { call: Box::new(call), check: Box::new(check) })
}

fn one<O>(kept: wycl::Result<impl AsSource<O>>) -> Outcome {
    Ok(vec![Results::of(kept?)])
}

fn two<A, B>(kept: wycl::Result<(impl AsSource<A>, impl AsSource<B>)>) -> Outcome {
    kept.map(|(first, second)| vec![Results::of(first), Results::of(second)])
}

fn same(found: f64, expected: f64) -> Result<()> {
    near(found, (expected, 0.0))
}

fn near(found: f64, (expected, error): (f64, f64)) -> Result<()> {
    let agree = found == expected
        || (found - expected).abs() <= error
        || (found + expected).is_nan() && found.is_nan() == expected.is_nan();
    ensure!(agree, "expected {expected}, found {found}");
    Ok(())
}

/// What the operator of this name makes of `values`, and the error that a result may have.
fn folded(name: &str, values: impl ParallelIterator<Item = f64> + Clone) -> (f64, f64) {
    let total = |term: &(dyn Fn(f64) -> f64 + Sync)| values.clone().map(term).sum::<f64>();
    let (mean, slack) = (|| total(&|x| x) / total(&|_| 1.0), || 1e-5 * total(&f64::abs));
    match name {
        "sum" => (total(&|x| x), slack()),
        "mean" => (mean(), slack() / total(&|_| 1.0)),
        "count" => (total(&|_| 1.0), 0.0),
        "max" => (values.reduce(|| f64::NEG_INFINITY, f64::max), 0.0),
        "any" => (values.any(|x| x != 0.0).into(), 0.0),
        "var" => {
            let mean = mean();
            let variance = total(&|x| (x - mean).powi(2)) / total(&|_| 1.0);
            (variance, 1e-4 * variance)
        }
        _ => (total(&f64::exp).ln(), 1e-4),
    }
}

/// Whether `found` lies at `rank` among the sorted `values`, or between its two neighbours.
fn check_rank(
    found: f64,
    rank: f64,
    values: impl ParallelIterator<Item = f64> + Clone,
) -> Result<()> {
    let (below, up_to) =
        (values.clone().filter(|&x| x < found).count(), values.filter(|&x| x <= found).count());
    ensure!(
        below as f64 <= rank.ceil() && up_to as f64 > rank.floor(),
        "{found} is not at rank {rank}"
    );
    Ok(())
}

/// The elements of a case, with their Rust type.
struct Typed<'a, T> {
    case: &'a Case,
    pool: &'a Pool,
    x: View<T>,
    queue: Queue,
}

pub(super) fn of<'a>(case: &'a Case, pool: &'a Pool) -> Result<Trial<'a>> {
    use ScalarType::{Bf16, Bool, F16, F32, F64, I8, I16, I32, I64, U8};

    match case.scalar {
        Bool => Typed::<bool>::new(case, pool)?.reduce(),
        I8 => Typed::<i8>::new(case, pool)?.reduce(),
        I16 => Typed::<i16>::new(case, pool)?.reduce(),
        U8 => Typed::<u8>::new(case, pool)?.trial(),
        I32 => Typed::<i32>::new(case, pool)?.of_integers(),
        I64 => Typed::<i64>::new(case, pool)?.of_integers(),
        F16 => Typed::<f16>::new(case, pool)?.trial(),
        Bf16 => Typed::<bf16>::new(case, pool)?.trial(),
        F32 if case.verb == Verb::Sample => Typed::new(case, pool)?.sample(),
        F32 => Typed::<f32>::new(case, pool)?.trial(),
        F64 => Typed::<f64>::new(case, pool)?.trial(),
        other => unreachable!("no case has {other:?}"),
    }
}

/// Evaluates `$call` with `$operator` as the one of this `$name`.
macro_rules! by_name {
    ($name:expr, $operator:ident => $call:expr; $($text:literal $value:expr),+) => {
        match $name {
            $($text => { let $operator = $value; $call })+
            other => unreachable!("no case has {other}"),
        }
    };
}

impl<'a, T: Number> Typed<'a, T> {
    fn new(case: &'a Case, pool: &'a Pool) -> Result<Self> {
        let x = pool.view::<T>(&case.shape)?;
        Ok(Self { case, pool, queue: x.queue().clone(), x })
    }

    fn trial(self) -> Result<Trial<'a>> {
        match self.case.verb {
            Verb::Reduce => self.reduce(),
            Verb::Segments => self.segments(),
            Verb::Scan => self.scan(),
            Verb::Select => self.select(),
            Verb::Sort => self.sort(),
            Verb::Top => self.top(),
            Verb::Median | Verb::Quantiles => self.quantiles(),
            Verb::ByKey => self.by_key(),
            Verb::GroupBy => self.group_by(),
            Verb::Histogram => self.histogram(),
            Verb::Take => self.take(),
            Verb::Scatter => self.scatter(),
            Verb::Search => self.search(),
            Verb::Repeat => self.repeat(),
            Verb::Window => self.window(),
            Verb::Random => self.random(),
            Verb::Normalise => self.normalise(),
            other => unreachable!("{other:?} takes another type"),
        }
    }

    fn reduce(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let call = move || {
            by_name!(case.form, operator => one(x.reduce(operator).axes(&case.axes).to_device());
                "sum" Sum, "max" Max, "any" Any, "argmax" ArgMax.index_only(), "var" Variance, "logsumexp" LogSumExp)
        };
        trial(call, move |found| {
            let line = pool.last_line(case);
            if case.form != "argmax" {
                return near(found[0].last()?, folded(case.form, line));
            }
            let (peak, _) = folded("max", line.clone());
            same(found[0].last()?, line.position_first(|x| x == peak).unwrap_or(0) as f64)
        })
    }

    fn segments(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let host = offsets(case.len(), case.len() / case.count, case.is_skewed);
        let (offsets, start) = (queue.upload(&host)?, host[host.len() - 2] as usize);
        let call = move || by_name!(case.form, operator => one(x.reduce(operator).segments(&offsets).to_device()); "mean" Mean, "max" Max);
        trial(call, move |found| {
            near(found[0].last()?, folded(case.form, pool.last_line(case).skip(start)))
        })
    }

    fn scan(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let call = move || {
            by_name!(case.form, operator => one(x.scan(operator).axis(case.axes[0]).to_device());
                "sum" Sum, "logsumexp" LogSumExp)
        };
        trial(call, move |found| near(found[0].last()?, folded(case.form, pool.last_line(case))))
    }

    /// Both sides are given the mask.
    fn select(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let host =
            each(case.len(), |n| random_bits(!n - 1) % 1000 < case.count || n + 1 == case.len());
        let (keeps, kept) = (queue.upload(&host)?, host.par_iter().filter(|&&keeps| keeps).count());
        let call = move || match case.form {
            "values" => one(x.select(&keeps).to_device()),
            _ => one(keeps.nonzero().to_device()),
        };
        trial(call, move |found| {
            let last = case.len() - 1;
            same(found[0].len()? as f64, kept as f64)?;
            same(found[0].last()?, if case.form == "values" { pool.at(last) } else { last as f64 })
        })
    }

    fn sort(self) -> Result<Trial<'a>> {
        let (Self { case, pool, x, .. }, axis) = (&self, self.case.axes[0]);
        let (case, pool, x) = (*case, *pool, x.clone());
        let call = move || match case.form {
            "values" => one(x.sort().axis(axis).to_device()),
            "indices" => one(x.argsort().axis(axis).to_device()),
            _ => two(x.sort().axis(axis).with_indices::<u64>().to_device()),
        };
        trial(call, move |found| {
            let (line, rank) = (pool.last_line(case), case.line_len() / 3);
            let mut value = found[found.len() - 1].in_last_line(axis, rank)?;
            if case.form != "values" {
                value = line.clone().skip(value as usize).take(1).sum();
            }
            check_rank(value, rank as f64, line)
        })
    }

    fn top(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let (axis, k) = (case.axes[0], case.count);
        trial(
            move || two(x.top(k).axis(axis).to_device()),
            move |found| {
                let (line, value) = (pool.last_line(case), found[0].last()?);
                same(line.clone().skip(found[1].last()? as usize).take(1).sum(), value)?;
                check_rank(value, (case.line_len() - k) as f64, line)
            },
        )
    }

    fn quantiles(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let shares = Vec::from_iter((1..=case.count).map(|n| n as f64 / (case.count + 1) as f64));
        let last = shares.last().copied().unwrap_or(0.5);
        let call = move || match case.verb {
            Verb::Median => one(x.median().axes(&case.axes).to_device()),
            _ => one(x.quantiles(&shares).axes(&case.axes).to_device()),
        };
        trial(call, move |found| {
            check_rank(found[0].last()?, last * (case.line_len() - 1) as f64, pool.last_line(case))
        })
    }

    fn by_key(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let host = keys(case.shape[0], case.count, case.is_skewed);
        let keys = queue.upload(&host)?;
        let call = move || {
            by_name!(case.form, operator => one(x.reduce(operator).by_key(&keys, case.count).to_device());
                "sum" Sum, "mean" Mean, "max" Max, "var" Variance)
        };
        trial(call, move |found| {
            let members = pool.last_line(case).zip(&host).filter(|(_, key)| **key == host[0]);
            let place = (host[0] as u64 + 1) * (case.len() / case.shape[0]) - 1;
            near(found[0].at(place)?, folded(case.form, members.map(|(x, _)| x)))
        })
    }

    fn group_by(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let host = sparse_keys::<i64>(case);
        let keys = queue.upload(&host)?;
        trial(
            move || two(x.reduce(Sum).group_by(&keys).to_device()),
            move |found| {
                let largest = *host.par_iter().max().expect("there are keys");
                let members = pool.last_line(case).zip(&host).filter(|(_, key)| **key == largest);
                same(found[0].last()?, largest as f64)?;
                near(found[1].last()?, folded("sum", members.map(|(x, _)| x)))
            },
        )
    }

    fn histogram(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let [low, high] = if case.scalar.is_float() { [-4.0, 4.0] } else { [0.0, 256.0] };
        trial(
            move || one(x.histogram(Bins::even(case.count, low..=high)).to_device()),
            move |found| {
                let lower_half =
                    pool.last_line(case).filter(|&x| low <= x && x < f64::midpoint(low, high));
                same(found[0].within(0..case.count / 2)?.iter().sum(), lower_half.count() as f64)
            },
        )
    }

    /// Indices have 32 bits, unless PyTorch needs 64.
    fn take(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let count = if case.form == "along" { case.len() } else { case.shape[0] };
        let host = keys(count, case.line_len(), case.is_skewed);
        let (last, narrow) = (host[host.len() - 1] as usize, queue.upload(&host)?);
        let call: Call<'_> = match case.form {
            "along" => {
                let wide =
                    narrow.map::<i64>("wycl_i64_from_i32(x)").reshape(&case.shape).to_device()?;
                Box::new(move || one(x.take_along(&wide, 1).to_device()))
            }
            _ => Box::new(move || one(x.take(&narrow).axis(0).to_device())),
        };
        trial(call, move |found| {
            same(found[0].last()?, pool.last_line(case).skip(last).take(1).sum())
        })
    }

    /// Whole rows go to distinct places, as PyTorch's `index_copy_` needs.
    fn scatter(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, queue } = self;
        let rows = case.shape[0];
        let places = match case.form {
            "flat" => Random::new(1).integers(&queue, 0..rows as i64, [rows]).to_device()?,
            _ => Random::new(1).permutation::<i64>(&queue, [rows]).to_device()?,
        };
        let last = places.slice(0, rows - 1..)?.wait()?[0] as u64;
        let out = queue.zeros::<T>(case.len())?.view(&case.shape)?;
        let call = move || {
            let scatter = out.scatter(&places, &x).axis(0);
            let scatter = if case.form == "flat" { scatter } else { scatter.assume_distinct() };
            one(scatter.write_to(&out).map(|_| &out))
        };
        trial(call, move |found| {
            same(found[0].at((last + 1) * (case.len() / rows) - 1)?, pool.at(case.len() - 1))
        })
    }

    /// The keys are the first of the needles.
    fn search(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let set = pool.view::<T>(&[case.count])?;
        let sorted = set.sort().to_device()?;
        let call = move || match case.form {
            "places" => one(sorted.search(&x).to_device()),
            _ => one(x.isin(&set).to_device()),
        };
        trial(call, move |found| {
            [0, case.len() - 1].into_iter().try_for_each(|n| {
                let (keys, needle) = (pool.last_line(case).take(case.count as usize), pool.at(n));
                match case.form {
                    "places" => {
                        same(found[0].at(n)?, keys.filter(|&key| key < needle).count() as f64)
                    }
                    _ => same(found[0].at(n)?, keys.any(|key| key == needle).into()),
                }
            })
        })
    }

    /// The case has the shape of the results, whose number both sides are told.
    fn repeat(self) -> Result<Trial<'a>> {
        let Self { case, pool, queue, .. } = self;
        let (len, total) = (case.len() / case.count, case.len());
        let ends = offsets(total, len, case.is_skewed);
        let counts =
            queue.upload(&each(len, |n| (ends[n as usize + 1] - ends[n as usize]) as i32))?;
        let (x, owner) =
            (pool.view::<T>(&[len])?, ends.partition_point(|&end| end <= total as i64 / 3) - 1);
        trial(
            move || one(x.repeat(&counts, total).to_device()),
            move |found| same(found[0].at(total / 3)?, pool.at(owner as u64)),
        )
    }

    /// A series has a window at each element, and a picture at every other one.
    fn window(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let (side, is_picture) = (case.count, case.axes.len() > 1);
        let call = move || {
            by_name!(case.form, operator => one(match is_picture {
                true => x.reduce(operator).window([side; 2]).step(2).to_device(),
                false => x.reduce(operator).window(side).to_device(),
            }); "mean" Mean, "max" Max)
        };
        trial(call, move |found| {
            let rows = (0..if is_picture { side } else { 1 }).into_par_iter();
            let row = |n| {
                (0..side)
                    .into_par_iter()
                    .map(move |k| pool.at(n * case.shape[case.shape.len() - 1] + k))
            };
            near(found[0].at(0)?, folded(case.form, rows.flat_map(row)))
        })
    }

    fn random(self) -> Result<Trial<'a>> {
        let (Self { case, queue, .. }, random) = (self, Random::new(1));
        let call = move || match case.form {
            "uniform" => one(random.uniform::<f32>(&queue, &case.shape).to_device()),
            "normal" => one(random.normal(&queue, &case.shape).to_device()),
            "integers" => {
                one(random.integers(&queue, 0..case.len() as i64, &case.shape).to_device())
            }
            _ => one(random.permutation::<i64>(&queue, &case.shape).to_device()),
        };
        trial(call, move |found| match case.form {
            "uniform" => same(found[0].last()?, random.uniform_at(case.len() - 1).into()),
            "normal" => near(found[0].last()?, (random.normal_at(case.len() - 1).into(), 1e-3)),
            _ => near(
                found[0].within(0..1000)?.iter().sum::<f64>() / case.len() as f64,
                (500.0, 50.0),
            ),
        })
    }

    /// The weights and the biases of a norm are its first row.
    fn normalise(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let first_row = pool.view::<T>(&case.shape[1..])?;
        let (weights, biases) =
            (first_row.map::<T>("x").to_device()?, first_row.map::<T>("x").to_device()?);
        let call = move || {
            let total = || x.reduce(LogSumExp).axis(-1).keepdims();
            let normalised = match case.form {
                "softmax" => x.map::<T>("exp(x - total)").input("total", total()),
                "log_softmax" => x.map("x - total").input("total", total()),
                "layer_norm" => (x
                    .map("(x - moments._0) * inverseSqrt(moments._1 + 1e-5) * weight + bias"))
                .input("moments", x.reduce((Mean, Variance)).axis(-1).keepdims())
                .input("weight", &weights)
                .input("bias", &biases),
                _ => (x.map("x * inverseSqrt(square + 1e-5) * weight"))
                    .input("square", x.map::<f32>("x * x").reduce(Mean).axis(-1).keepdims())
                    .input("weight", &weights),
            };
            one(normalised.to_device())
        };
        trial(call, move |found| {
            let (row, x, weight) =
                (pool.last_line(case), pool.at(case.len() - 1), pool.at(case.shape[1] - 1));
            let of_row = |name| folded(name, row.clone()).0;
            let expected = match case.form {
                "softmax" => (x - of_row("logsumexp")).exp(),
                "log_softmax" => x - of_row("logsumexp"),
                "layer_norm" => {
                    (x - of_row("mean")) / (of_row("var") + 1e-5).sqrt() * weight + weight
                }
                _ => x / (of_row("var") + of_row("mean").powi(2) + 1e-5).sqrt() * weight,
            };
            let precision = if size_of::<T>() < 4 { 1e-2 } else { 1e-4 };
            near(found[0].last()?, (expected, precision * expected.abs() + 1e-6))
        })
    }
}

/// The keys of `case`, spread over the bits that `T` and an f64 hold.
fn sparse_keys<T: Number>(case: &Case) -> Vec<T> {
    let shift = if size_of::<T>() == 8 { 11 } else { 33 };
    let dense = keys(case.len(), case.count, case.is_skewed);
    dense.into_par_iter().map(|key| T::of((random_bits(key as u64) >> shift) as f64)).collect()
}

impl<'a, T: Number + wycl::Key + Ord> Typed<'a, T> {
    fn of_integers(self) -> Result<Trial<'a>> {
        match (self.case.verb, self.case.form) {
            (Verb::Unique, _) => self.unique(),
            (Verb::ByRuns, _) => self.runs(),
            (Verb::ByKey, "count") => self.counts(),
            _ => self.trial(),
        }
    }

    fn unique(self) -> Result<Trial<'a>> {
        let Self { case, queue, .. } = self;
        let host = sparse_keys::<T>(case);
        let x = queue.upload(&host)?;
        let call = move || match case.form {
            "values" => one(x.unique().to_device()),
            "counts" => two(x.unique().with_counts::<u64>().to_device()),
            _ => {
                let all = x.unique().all::<u64>();
                two((all.values, all.inverse).together().to_device())
            }
        };
        trial(call, move |found| {
            let largest = host.par_iter().max().expect("there are keys");
            same(found[0].last()?, largest.real())?;
            match case.form {
                "values" => Ok(()),
                "counts" => same(
                    found[1].last()?,
                    host.par_iter().filter(|key| *key == largest).count() as f64,
                ),
                _ => same(found[0].at(found[1].at(0)? as u64)?, host[0].real()),
            }
        })
    }

    fn runs(self) -> Result<Trial<'a>> {
        let Self { case, queue, .. } = self;
        let ends = offsets(case.len(), case.len() / case.count, case.is_skewed);
        let run = |(key, ends): (usize, &[i64])| {
            std::iter::repeat_n(T::of(key as f64), (ends[1] - ends[0]) as usize)
        };
        let x = queue
            .upload(&Vec::from_par_iter(ends.par_windows(2).enumerate().flat_map_iter(run)))?;
        trial(
            move || two(x.reduce(Count).by_runs(&x).to_device()),
            move |found| {
                same(
                    found[0].len()? as f64,
                    ends.par_windows(2).filter(|ends| ends[0] < ends[1]).count() as f64,
                )?;
                same(found[1].last()?, (ends[ends.len() - 1] - ends[ends.len() - 2]) as f64)
            },
        )
    }

    fn counts(self) -> Result<Trial<'a>> {
        let Self { case, queue, .. } = self;
        let host = keys(case.len(), case.count, case.is_skewed);
        let x = queue.upload(&each(case.len(), |n| T::of(host[n as usize].into())))?;
        trial(
            move || one(x.reduce(Count).by_key(&x, case.count).to_device()),
            move |found| {
                same(
                    found[0].at(host[0] as u64)?,
                    host.par_iter().filter(|&&key| key == host[0]).count() as f64,
                )
            },
        )
    }
}

impl<'a> Typed<'a, f32> {
    /// Half of the weights are zero.
    fn sample(self) -> Result<Trial<'a>> {
        let Self { case, pool, x, .. } = self;
        let weights = x.map(gpu!(|x: f32| x.max(0.0))).to_device()?;
        trial(
            move || one(weights.sample(Random::new(1)).draws(case.count).to_device()),
            move |found| {
                for (n, index) in (0..).zip(found[0].within(0..found[0].len()?.min(1000))?) {
                    let weight = pool.at(n / case.count * case.shape[1] + index as u64);
                    ensure!(weight > 0.0, "a weight of zero was drawn");
                }
                Ok(())
            },
        )
    }
}
