//! The calls that are timed, each with its result on the host.

use wycl::prelude::*;
use wycl::{Event, Result};

pub(super) const COPY: &str = "copy";
const ROW: usize = 256;
const BINS: usize = 4096;
const GROUPS: usize = 128;
const WINDOW: usize = 16;

pub(super) struct Host {
    /// All differ, and any bit is as likely set as not.
    words: Vec<u32>,
    sorted: Vec<u32>,
    /// Each is −1, 0 or 1, so that sums are exact in any order.
    signs: Vec<f32>,
    /// A permutation.
    places: Vec<u32>,
}

impl Host {
    /// `len` is a power of two.
    pub(super) fn of(len: u32) -> Self {
        // Each step can be undone, also within the low bits.
        let mix = |n: u32, mask: u32| {
            [0x2c1b_3c6d, 0x297a_2d39].iter().fold(n, |n, &odd| {
                let product = n.wrapping_add(1).wrapping_mul(odd) & mask;
                product ^ (product >> (mask.count_ones() / 2))
            })
        };
        let words: Vec<_> = (0..len).map(|n| mix(n, u32::MAX)).collect();
        let mut sorted = words.clone();
        sorted.sort_unstable();
        let signs = words.iter().map(|word| (word % 3) as f32 - 1.0).collect();
        Self { words, sorted, signs, places: (0..len).map(|n| mix(n, len - 1)).collect() }
    }

    pub(super) fn len(&self) -> u64 {
        self.words.len() as u64
    }

    fn below(&self, limit: usize) -> impl Iterator<Item = u32> {
        self.words.iter().map(move |word| word % limit as u32)
    }
}

/// The same on the device.
pub(super) struct Data {
    words: Buffer<u32>,
    sorted: Buffer<u32>,
    signs: Buffer<f32>,
    places: Buffer<u32>,
    bins: Buffer<u32>,
    keys: Buffer<u32>,
}

impl Data {
    pub(super) fn of(queue: &Queue, host: &Host) -> Result<Self> {
        Ok(Self {
            words: queue.upload(&host.words)?,
            sorted: queue.upload(&host.sorted)?,
            signs: queue.upload(&host.signs)?,
            places: queue.upload(&host.places)?,
            bins: queue.upload(&Vec::from_iter(host.below(BINS)))?,
            keys: queue.upload(&Vec::from_iter(host.below(GROUPS)))?,
        })
    }

    fn table(&self) -> Result<View<f32>> {
        self.signs.view([self.signs.len() / ROW as u64, ROW as u64])
    }

    /// A `call` into an output of its own, which must then hold what is `expected`.
    fn trial<'a, T: Element + PartialEq>(
        &self,
        expected: impl IntoIterator<Item = T>,
        call: impl Fn(&Buffer<T>) -> Result<Event> + 'a,
    ) -> Result<Trial<'a>> {
        let expected = Vec::from_iter(expected);
        let output = self.words.queue().zeros(expected.len() as u64)?;
        let written = output.clone();
        Ok(Trial {
            output_bytes: size_of_val(&*expected) as u64,
            call: Box::new(move || call(&output)),
            is_right: Box::new(move || Ok(written.download().wait()? == expected)),
        })
    }
}

pub(super) struct Trial<'a> {
    pub(super) call: Box<dyn Fn() -> Result<Event> + 'a>,
    pub(super) is_right: Box<dyn Fn() -> Result<bool>>,
    pub(super) output_bytes: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Verb {
    pub(super) name: &'static str,
    /// The buffers that it reads.
    pub(super) inputs: u64,
    pub(super) trial: MakeTrial,
}

type MakeTrial = for<'a> fn(&'a Data, &Host) -> Result<Trial<'a>>;

const fn verb(name: &'static str, inputs: u64, trial: MakeTrial) -> Verb {
    Verb { name, inputs, trial }
}

/// The sums of `terms` by their places among so many.
fn sums<T: Default + Clone + std::ops::AddAssign>(
    len: usize,
    terms: impl Iterator<Item = (u32, T)>,
) -> Vec<T> {
    let mut sums = vec![T::default(); len];
    terms.for_each(|(place, term)| sums[place as usize] += term);
    sums
}

pub(super) const VERBS: [Verb; 19] = [
    verb(COPY, 1, |on, host| on.trial(host.words.clone(), |out| out.copy_from(&on.words))),
    verb("map", 1, |on, host| {
        let expected = host.signs.iter().map(|x| 2.0 * x + 1.0);
        on.trial(expected, |out| on.signs.map::<f32>("2.0 * x + 1.0").write_to(out))
    }),
    verb("sum", 1, |on, host| {
        on.trial([host.signs.iter().sum::<f32>()], |out| on.signs.reduce(Sum).write_to(out))
    }),
    verb("sums of rows", 1, |on, host| {
        let expected = host.signs.chunks(ROW).map(|row| row.iter().sum::<f32>());
        on.trial(expected, |out| on.table()?.reduce(Sum).axis(1).write_to(out))
    }),
    verb("sums of columns", 1, |on, host| {
        let expected = sums(ROW, (0..ROW as u32).cycle().zip(host.signs.iter().copied()));
        on.trial(expected, |out| on.table()?.reduce(Sum).axis(0).write_to(out))
    }),
    verb("scan", 1, |on, host| {
        let expected = host.signs.iter().scan(0.0f32, |sum, x| {
            *sum += x;
            Some(*sum)
        });
        on.trial(expected, |out| on.signs.scan(Sum).write_to(out))
    }),
    verb("select", 1, |on, host| {
        let expected = host.words.iter().copied().filter(|word| word % 2 == 0);
        on.trial(expected, |out| on.words.select("x % 2u == 0u").write_to(out))
    }),
    verb("sort", 1, |on, host| on.trial(host.sorted.clone(), |out| on.words.sort().write_to(out))),
    verb("argsort", 1, |on, host| {
        let expected = sums(host.places.len(), host.places.iter().copied().zip(0u64..));
        on.trial(expected, |out| on.places.argsort().write_to(out))
    }),
    verb("unique", 1, |on, host| {
        let expected = std::collections::BTreeSet::from_iter(host.below(BINS));
        on.trial(expected, |out| on.bins.unique().write_to(out))
    }),
    verb("top 40", 1, |on, host| {
        on.trial(host.sorted.iter().rev().take(40).copied(), |out| {
            on.words.top(40).split().0.write_to(out)
        })
    }),
    verb("median", 1, |on, host| {
        let middle = &host.sorted[host.sorted.len() / 2 - 1..][..2];
        let expected = (f64::from(middle[0]) + f64::from(middle[1])) / 2.0;
        on.trial([expected], |out| on.words.median().write_to(out))
    }),
    verb("histogram", 1, |on, host| {
        let expected = sums(BINS, host.below(BINS).map(|bin| (bin, 1u64)));
        on.trial(expected, |out| {
            on.bins.histogram(Bins::even(BINS as _, 0.0..=BINS as f64)).write_to(out)
        })
    }),
    verb("sums by key", 2, |on, host| {
        let expected = sums(GROUPS, host.below(GROUPS).zip(host.signs.iter().copied()));
        on.trial(expected, |out| on.signs.reduce(Sum).by_key(&on.keys, GROUPS as _).write_to(out))
    }),
    verb("sums by runs", 2, |on, host| {
        let mut signs = host.signs.iter();
        let runs = host.sorted.chunk_by(|a, b| a >> 20 == b >> 20);
        let expected = runs.clone().map(|run| signs.by_ref().take(run.len()).sum::<f32>());
        let (keys, firsts) =
            (on.sorted.map::<u32>("x >> 20u"), on.sorted.queue().zeros(runs.count() as u64)?);
        on.trial(expected, move |out| on.signs.reduce(Sum).by_runs(&keys).write_to(&firsts, out))
    }),
    verb("take", 2, |on, host| {
        let expected = host.places.iter().map(|&place| host.words[place as usize]);
        on.trial(expected, |out| on.words.take(&on.places).write_to(out))
    }),
    verb("scatter", 2, |on, host| {
        let expected =
            sums(host.words.len(), host.places.iter().copied().zip(host.words.iter().copied()));
        on.trial(expected, |out| out.scatter(&on.places, &on.words).write_to(out))
    }),
    verb("search", 2, |on, host| {
        let mut order = Vec::from_iter(host.words.iter().zip(0u32..));
        order.sort_unstable();
        let expected = sums(order.len(), order.iter().map(|(_, place)| *place).zip(0u64..));
        on.trial(expected, |out| on.sorted.search(&on.words).write_to(out))
    }),
    verb("window", 1, |on, host| {
        let expected = host.signs.windows(WINDOW).map(|window| window.iter().sum::<f32>());
        on.trial(expected, |out| on.signs.reduce(Sum).window(WINDOW as u64).write_to(out))
    }),
];
