//! A softmax over each row, with one workgroup a row and SYCL's group algorithms.

use wycl::NdItem;
use wycl::prelude::*;

const ROWS: u64 = 8;
const COLUMNS: u64 = 1000;

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x =
        queue.upload(&(0..ROWS * COLUMNS).map(|n| 200.0 + (n as f32).sin()).collect::<Vec<_>>())?;

    queue.submit(|h| {
        let mut x = h.writer(&x);
        h.parallel_for_nd_range(
            [ROWS * 64],
            [64],
            gpu!(|item: NdItem<1>| {
                let first = item.group_id(0) * COLUMNS as usize;
                let row = &mut x[first..first + COLUMNS as usize];
                let peak = item.group().joint_reduce(row, Max);
                let mut own = 0.0;
                for n in (item.local_id(0)..row.len()).step_by(item.local_range(0)) {
                    row[n] = (row[n] - peak).exp();
                    own += row[n];
                }
                let total = item.group().reduce(own, Sum);
                for n in (item.local_id(0)..row.len()).step_by(item.local_range(0)) {
                    row[n] /= total;
                }
            }),
        )
    })?;

    let totals = x.view([ROWS, COLUMNS])?.reduce(Sum).axes([1]).wait()?;
    println!("each row sums to {:?}", totals.as_slice());
    assert!(totals.as_slice().iter().all(|total| (total - 1.0).abs() < 1e-5));
    Ok(())
}
