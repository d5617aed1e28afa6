//! Rust closures beside the same work in WGSL. Each pair must agree before it is timed.

use anyhow::{Result, ensure};
use wycl::prelude::*;

use crate::calls::in_turns;
use crate::data::{check_near, each, uniform};
use crate::report::Report;
use crate::timing;

const CALLS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

/// A point of 16 dimensions.
type Point = [[f32; 4]; 4];

const NEAREST: &str = "
    var nearest = Value(0u, 3e38);
    for (var n = 0u; n < centres_len(); n++) {
        let centre = centres[n];
        let a = x[0] - centre[0];
        let b = x[1] - centre[1];
        let c = x[2] - centre[2];
        let d = x[3] - centre[3];
        let distance = dot(a, a) + dot(b, b) + dot(c, c) + dot(d, d);
        if distance < nearest._1 { nearest = Value(n, distance); }
    }
    return nearest;";

struct Pairs<'a> {
    queue: &'a Queue,
    bytes: u64,
    report: &'a Report,
}

impl Pairs<'_> {
    fn time<T: Element>(
        &self,
        work: &str,
        closure: impl Source<T>,
        string: impl Source<T>,
    ) -> Result<()> {
        let out = closure.to_device()?;
        let rate = |call: &dyn Fn() -> wycl::Result<wycl::Event>| {
            timing::calls(self.queue, self.bytes, CALLS, |_| call().map(drop))
        };
        let [ours, theirs] =
            in_turns(|| rate(&|| closure.write_to(&out)), || rate(&|| string.write_to(&out)))?;
        self.report.line(work, ours, &[("WGSL", theirs)], "");
        Ok(())
    }
}

pub(crate) fn run(queue: &Queue, bytes: u64, report: &Report) -> Result<()> {
    // A multiple of every element's length here.
    let len = bytes / 4 / 96 * 96;
    let (data, pairs) =
        (queue.upload(&each(len, uniform))?, Pairs { queue, bytes: 4 * len, report });

    let (x, y) = (data.slice(..len / 2)?, data.slice(len / 2..)?);
    let ours = x.zip(&y).map(gpu!(|(x, y): (f32, f32)| x * y)).reduce(Sum);
    let theirs = x.map::<f32>("x * y").input("y", &y).reduce(Sum);
    check_near(ours.clone().wait()?, theirs.clone().wait()?.into())?;
    pairs.time("dot product", ours, theirs)?;

    let points = data.as_arrays::<3>()?;
    let ours = Custom::<[f32; 3], Bounds>::new("bounding box")
        .lift(gpu!(|point: [f32; 3]| Bounds { low: point, high: point }))
        .combine(gpu!(|a: Bounds, b: Bounds| Bounds {
            low: [0, 1, 2].map(|n| a.low[n].min(b.low[n])),
            high: [0, 1, 2].map(|n| a.high[n].max(b.high[n])),
        }))
        .identity(gpu!(|| Bounds { low: [3e38; 3], high: [-3e38; 3] }));
    let theirs = Custom::<[f32; 3], Bounds>::new("bounding box")
        .lift("Bounds(value, value)")
        .combine("Bounds(min(a.low, b.low), max(a.high, b.high))")
        .identity("Bounds(vec3(3e38), vec3(-3e38))");
    let [ours, theirs] = [ours, theirs].map(|operator| points.reduce(operator.commutative()));
    ensure!(ours.clone().wait()? == theirs.clone().wait()?, "the boxes differ");
    pairs.time("bounding box", ours, theirs)?;

    let steps = data.as_arrays::<2>()?;
    let ours = Custom::binary(gpu!(|[a, b]: [f32; 2], [c, d]: [f32; 2]| [a * c, b * c + d]));
    let theirs = Custom::binary("vec2(a.x * b.x, a.y * b.x + b.y)");
    let [ours, theirs] = [ours.identity(gpu!(|| [1.0, 0.0])), theirs.identity("vec2(1.0, 0.0)")]
        .map(|operator| steps.scan(operator));
    let [found, expected] = [&ours, &theirs].map(|scan| scan.map::<f32>("x.y").reduce(Mean).wait());
    check_near(found?, expected?.into())?;
    pairs.time("affine scan", ours, theirs)?;

    let points = data.as_arrays::<4>()?.as_arrays::<4>()?;
    let centres = points.slice(..16)?;
    let ours = points.map(gpu!(|point: Point| {
        let mut nearest = (0, 3e38);
        for (n, centre) in centres.iter().enumerate() {
            let part = |k: usize| {
                (0..4).map(|axis| (point[k][axis] - centre[k][axis]).powi(2)).sum::<f32>()
            };
            let distance = part(0) + part(1) + part(2) + part(3);
            if distance < nearest.1 {
                nearest = (n as u32, distance);
            }
        }
        nearest
    }));
    let theirs = points.map::<(u32, f32)>(NEAREST).read("centres", &centres);
    let [found, expected] = [&ours, &theirs].map(|nearest| nearest.unzip().1.reduce(Mean).wait());
    check_near(found?, expected?.into())?;
    pairs.time("nearest of 16 centres", ours, theirs)?;

    let (table, places) = (data.slice(..4096)?, data.map::<u32>("u32(x * 4096.0)").to_device()?);
    let ours = places.map(gpu!(|at: u32| table[at as usize])).reduce(Sum);
    let theirs = places.map::<f32>("table[x]").read("table", &table).reduce(Sum);
    check_near(ours.clone().wait()?, theirs.clone().wait()?.into())?;
    pairs.time("sum of look-ups in a table", ours, theirs)?;

    small_calls(queue, &data.slice(..96)?, report)
}

pub(crate) type SmallCall<'a> = &'a dyn Fn(f32) -> wycl::Result<wycl::Event>;

/// The host's part, in calls a millisecond. Each is built anew, with a value that no other has had, and writes to `out`.
pub(crate) fn time_small_calls(
    work: &str,
    [closure, string]: [SmallCall<'_>; 2],
    out: &Buffer<f32>,
    report: &Report,
) -> Result<()> {
    let (queue, calls) = (out.queue(), std::cell::Cell::new(0.0f32));
    let rate = |call: SmallCall<'_>| {
        timing::calls(queue, 1_000_000, 256, |_| call(calls.replace(calls.get() + 1.0)).map(drop))
    };
    let [found, expected] = [closure, string]
        .map(|call| out.fill(0.0).and_then(|_| call(0.5)).and_then(|_| out.download().wait()));
    found?
        .into_iter()
        .zip(expected?)
        .try_for_each(|(found, expected)| check_near(found, expected.into()))?;
    let compiled = queue.usage().pipelines_compiled;
    let [ours, theirs] = in_turns(|| rate(closure), || rate(string))?;
    ensure!(queue.usage().pipelines_compiled == compiled, "a new value has compiled a shader");
    report.line(work, ours, &[("WGSL", theirs)], "");
    Ok(())
}

fn small_calls(queue: &Queue, x: &Buffer<f32>, report: &Report) -> Result<()> {
    let out = queue.zeros::<f32>(1)?;
    let pairs: [(&str, [SmallCall<'_>; 2]); 2] = [
        (
            "small maps a millisecond",
            [
                &|goal| x.map(gpu!(|x: f32| (x - goal) * (x - goal))).reduce(Sum).write_to(&out),
                &|goal| {
                    x.map::<f32>("(x - goal) * (x - goal)")
                        .constant("goal", goal)
                        .reduce(Sum)
                        .write_to(&out)
                },
            ],
        ),
        (
            "small operators a millisecond",
            [
                &|floor| x.reduce(gpu!(|a: f32, b: f32| a.max(b).max(floor))).write_to(&out),
                &|floor| {
                    x.reduce(Custom::binary("max(max(a, b), least)").constant("least", floor))
                        .write_to(&out)
                },
            ],
        ),
    ];
    pairs.into_iter().try_for_each(|(work, calls)| time_small_calls(work, calls, &out, report))
}
