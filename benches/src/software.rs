//! A software adapter shares its cores with the rest of the machine, so the two sides take turns.

use anyhow::{Context, Result};
use wycl::prelude::*;

use crate::bare::Bare;
use crate::data::{check_near, sum, uniform};
use crate::report::Report;
use crate::timing::{self, take_turns};

const TURNS: usize = 15;

pub(crate) fn run(queue: &Queue, report: &Report) -> Result<()> {
    let host: Vec<_> = (0..1 << 24).map(uniform).collect();
    let (x, expected) = (queue.upload(&host)?, sum(host));
    let mut shapes = Vec::new();
    for group_size in [4, 8, 16, 64, 256] {
        for groups in [16, 64, 256, 1024] {
            let bare = Bare::sum(&x, group_size, groups);
            // A shape whose loops the driver cuts short, or whose chains lose too much, does not count.
            if check_near(bare.round_trip()?, expected).is_ok() {
                let rate = timing::rate(4 * x.len(), || bare.round_trip().map(drop))?;
                shapes.push((rate, format!("bare wgpu, {groups} groups of {group_size},"), bare));
            }
        }
    }
    let best = shapes.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    let (_, name, bare) = best.context("no bare kernel gives the right sum")?;
    let seconds =
        take_turns(TURNS, 5, expected, || Ok(x.reduce(Sum).wait()?), || bare.round_trip())?;
    let [ours, theirs] = seconds.map(|seconds| 4.0 * x.len() as f64 / seconds / 1e9);
    report.line("software sum 2^24", ours, &[(&name, theirs)], "");
    Ok(())
}
