//! Jobs as chains with one ending, beside the same steps with each result kept by `to_device`.

use anyhow::{Result, ensure};
use wycl::prelude::*;

use crate::calls::in_turns;
use crate::report::Report;
use crate::timing::{calls, repeats};

const COLUMNS: u64 = 4096;

/// What becomes of a result that a later step takes.
#[derive(Clone, Copy)]
enum Way {
    Chained,
    Stepwise,
}

impl Way {
    fn pass<T: Element>(self, result: impl Source<T>) -> wycl::Result<Expression<T>> {
        Ok(match self {
            Self::Chained => result.to_expression(),
            Self::Stepwise => result.to_device()?.to_expression(),
        })
    }
}

type Job = fn(&View<f32>, Way) -> wycl::Result<View<f32>>;

pub(crate) fn run(queue: &Queue, max_bytes: u64, report: &Report) -> Result<()> {
    let jobs: [(_, Job); 4] = [
        ("softmax", softmax),
        ("layer norm", layer_norm),
        ("top-p", top_p),
        ("select, sort, scan", select_sort_scan),
    ];
    for rows in [1, (max_bytes / 16 / COLUMNS).max(2)] {
        let noise =
            Expression::<f32>::new(queue, "f32((index.lo * 2654435761u) >> 8u) / 8388608.0 - 1.0");
        let x = noise.broadcast([rows, COLUMNS]).to_device()?;
        for (name, job) in jobs {
            // The ways add in different orders, and a layer norm's terms may cancel.
            let (chained, stepwise) = (job(&x, Way::Chained)?, job(&x, Way::Stepwise)?);
            let differs = (chained.zip(&stepwise))
                .map::<bool>("abs(x._0 - x._1) > 1e-5 * largest")
                .input("largest", stepwise.map::<f32>("abs(x)").reduce(Max));
            ensure!(!differs.reduce(Any).wait()?, "the two ways to {name} differ");
            let bytes = 4 * rows * COLUMNS;
            let rate =
                |way| calls(queue, bytes, repeats(64 * bytes) / 4, |_| job(&x, way).map(drop));
            let [chained, stepwise] = in_turns(|| rate(Way::Chained), || rate(Way::Stepwise))?;
            let work = format!("{name} of [{rows}, {COLUMNS}]");
            report.line(&work, chained, &[("step by step", stepwise)], "");
        }
    }
    Ok(())
}

fn softmax(x: &View<f32>, way: Way) -> wycl::Result<View<f32>> {
    let total = way.pass(x.reduce(LogSumExp).axis(-1).keepdims())?;
    x.map("exp(x - total)").input("total", total).to_device()
}

fn layer_norm(x: &View<f32>, way: Way) -> wycl::Result<View<f32>> {
    x.map("(x - mean) * inverseSqrt(variance + 1e-5) * weight + bias")
        .input("mean", way.pass(x.reduce(Mean).axis(-1).keepdims())?)
        .input("variance", way.pass(x.reduce(Variance).axis(-1).keepdims())?)
        .input("weight", x.slice(0, ..1)?)
        .input("bias", x.slice(0, ..1)?.reverse(1)?)
        .to_device()
}

/// The weight of each row's nucleus.
fn top_p(x: &View<f32>, way: Way) -> wycl::Result<View<f32>> {
    let best = way.pass(x.top(40).axis(-1).split().0)?;
    let running = way.pass(best.map::<f32>("exp(x)").scan(Sum).axis(-1))?;
    let total = way.pass(running.reduce(Max).axis(-1).keepdims())?;
    let reaches = running.map::<bool>("x >= 0.9 * total").input("total", total);
    running.reduce(Min).axis(-1).mask(reaches).to_device()
}

fn select_sort_scan(x: &View<f32>, way: Way) -> wycl::Result<View<f32>> {
    way.pass(way.pass(x.select("x > 0.0"))?.sort())?.scan(Sum).to_device()
}
