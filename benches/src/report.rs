use std::cell::Cell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::timing::Rates;

/// Prints a tab-separated line for each piece of work.
pub(crate) struct Report {
    rivals: HashMap<(String, String), f64>,
    failures: Cell<usize>,
}

impl Report {
    pub(crate) fn new(rivals: Option<&Path>) -> Result<Self> {
        let text = rivals.map(std::fs::read_to_string).transpose()?.unwrap_or_default();
        let parse = |line: &str| {
            let [rival, work, rate] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
            Some(((rival.to_owned(), work.to_owned()), rate.parse().ok()?))
        };
        let rivals = text
            .lines()
            .map(|line| parse(line).with_context(|| format!("bad rival's line {line:?}")));
        Ok(Self { rivals: rivals.collect::<Result<_>>()?, failures: Cell::new(0) })
    }

    /// Shows a wrong result, so that a long suite can go on.
    pub(crate) fn fail(&self, error: &anyhow::Error) {
        println!("FAILED {error:#}");
        self.failures.update(|count| count + 1);
    }

    pub(crate) fn finish(&self) -> Result<()> {
        ensure!(self.failures.get() == 0, "{} cases failed", self.failures.get());
        Ok(())
    }

    pub(crate) fn rival(&self, rival: &str, work: &str) -> Option<f64> {
        self.rivals.get(&(rival.into(), work.into())).copied()
    }

    /// Shows the rate of ordinary calls beside each rival that did this `work`, and beside `others`.
    pub(crate) fn row(&self, work: &str, rates: Rates, others: &[(&str, f64)]) {
        let extra = format!(
            "\tas plans {:.0}\tscratch {} KiB",
            rates.planned,
            rates.scratch_bytes.div_ceil(1024)
        );
        self.line(work, rates.ordinary, others, &extra);
    }

    pub(crate) fn line(&self, work: &str, rate: f64, others: &[(&str, f64)], extra: &str) {
        let rivals = [
            "CUB",
            "CUDA",
            "PyTorch",
            "repeatable",
            "torch.compile",
            "CUDA graph",
            "pinned",
            "Burn",
            "lampshade",
        ]
        .into_iter();
        let rivals = rivals.filter_map(|rival| Some((rival, self.rival(rival, work)?)));
        let shown = |rate: f64| format!("{rate:.*}", if rate < 100.0 { 2 } else { 0 });
        let compare =
            |(name, other): (&str, f64)| format!("\t{name} {} ×{:.3}", shown(other), rate / other);
        println!(
            "{work}\t{}{}{extra}",
            shown(rate),
            rivals.chain(others.iter().copied()).map(compare).collect::<String>()
        );
    }
}
