//! The examples' whole jobs, beside the same in PyTorch. A rate is of four bytes for each element of the work.

#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/k_means.rs"]
mod k_means;
#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/neighbours.rs"]
mod neighbours;
#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/queries.rs"]
mod queries;
#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/sampling.rs"]
mod sampling;
#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/sparse_formats.rs"]
mod sparse_formats;
#[allow(dead_code, reason = "only its job is timed")]
#[path = "../../crates/wycl/examples/splat_tiles.rs"]
mod splat_tiles;

use anyhow::{Result, ensure};
use wycl::Random;
use wycl::prelude::*;

use crate::data::{each, uniform};
use crate::report::Report;
use crate::timing::Timer;

const VOCABULARY: u64 = 128_256;
const CLUSTERS: u64 = 32;

impl Timer<'_> {
    fn sampling(&self, rows: u64) -> Result<()> {
        let host = each(rows * VOCABULARY, |n| f16::from_f32(-(1.0 - uniform(n)).ln()));
        let logits = self.queue.upload(&host)?.view([rows, VOCABULARY])?;
        let tokens = || sampling::next_tokens(&logits, Random::new(1));
        for (row, &token) in host.chunks(VOCABULARY as usize).zip(tokens().wait()?.iter()) {
            ensure!(
                row.iter().filter(|&&logit| logit > row[token as usize]).count() < 40,
                "a token is not among the best"
            );
        }
        self.time(&format!("sampling for {rows} rows"), rows * VOCABULARY, || tokens().to_device())
    }

    fn neighbours(&self, count: u64) -> Result<()> {
        let host = neighbours::particles(count);
        let (points, last) = (self.queue.upload(&host)?, count as u32 - 1);
        let expected =
            (0..last).filter(|&n| neighbours::are_near(host[n as usize], host[last as usize]));
        let found = neighbours::pairs(&points).wait()?;
        ensure!(
            found.iter().filter(|pair| pair.0 == last).map(|pair| pair.1).eq(expected),
            "the neighbours are wrong"
        );
        self.time(&format!("neighbours of {count} particles"), count, || {
            neighbours::pairs(&points).to_device()
        })
    }

    fn k_means(&self, count: u64) -> Result<()> {
        let host = each(16 * count, uniform);
        let (points, centres) =
            (self.queue.upload(&host)?, self.queue.upload(&host[..16 * CLUSTERS as usize])?);
        let [first, second] = [(); 2].map(|()| k_means::step(&points, &centres));
        // The points lie 4/3 from their own mean.
        ensure!(
            second.clone()? < first? && (0.9..4.0 / 3.0).contains(&second?),
            "k-means does not converge"
        );
        self.time(&format!("a step of k-means on {count} points"), count, || {
            k_means::step(&points, &centres)
        })
    }

    fn queries(&self, items: u64) -> Result<()> {
        let warehouse = queries::Warehouse::random(items as usize);
        let tables = warehouse.upload(self.queue)?;
        warehouse.check_summary(&tables.pricing_summary()?);
        warehouse.check_priorities(&tables.shipping_priority()?);
        self.time(&format!("a summary of {items} items"), items, || tables.pricing_summary())?;
        self.time(&format!("a join of {items} items"), items, || tables.shipping_priority())
    }

    fn splats_and_matrices(&self, len: u64) -> Result<()> {
        let scene = splat_tiles::scene(len);
        let splats = self.queue.upload(&scene)?;
        let capacity = splat_tiles::bin(&splats, 4 * len).wait()?.0.len() as u64;
        let tiles = splat_tiles::bin(&splats, capacity).wait()?;

        let (side, host) = (len / 16, sparse_formats::entries(len, len / 16));
        let coo = self.queue.upload(&host)?;
        let both = || {
            let csr = sparse_formats::from_coo(&coo, side);
            let flipped = sparse_formats::transposed(&csr, side, len);
            (csr.0, csr.1, csr.2, flipped.0, flipped.1, flipped.2).together()
        };
        let found = both().wait()?;
        let flipped = host.iter().map(|&(row, column, x)| (column, row, x));
        rayon::scope(|scope| {
            scope.spawn(|_| splat_tiles::check(&scene, tiles));
            scope.spawn(|_| {
                sparse_formats::check(host.iter().copied(), (found.0, found.1, found.2))
            });
            scope.spawn(|_| sparse_formats::check(flipped, (found.3, found.4, found.5)));
        });
        self.time(&format!("tiles of {len} splats"), len, || {
            splat_tiles::bin(&splats, capacity).to_device()
        })?;
        self.time(&format!("CSR and its transpose of {len} entries"), len, || both().to_device())
    }
}

/// With `bytes` of a gibibyte, the sizes are those that PyTorch is timed on.
pub(crate) fn run(queue: &Queue, bytes: u64, report: &Report) -> Result<()> {
    let (timer, scaled) = (Timer { queue, report }, |len: u64| ((len * bytes) >> 30).max(1));
    timer.sampling(scaled(64))?;
    timer.neighbours(scaled(1_000_000))?;
    timer.k_means(scaled(4_000_000))?;
    timer.queries(scaled(10_000_000))?;
    timer.splats_and_matrices(scaled(10_000_000))
}
