//! A softmax over each row, with one workgroup a row and SYCL's group algorithms.

use wycl::prelude::*;

const ROWS: u64 = 8;
const COLUMNS: u64 = 1000;

const KERNEL: &str = "
    let first = group_id.x * columns;
    let peak = row_max(first, first + columns);
    var own = 0.0;
    for (var n = first + local_id.x; n < first + columns; n += local_range.x) {
        own += exp(x[n] - peak);
    }
    let total = group_sum(own);
    for (var n = first + local_id.x; n < first + columns; n += local_range.x) {
        x[n] = exp(x[n] - peak) / total;
    }";

fn main() -> wycl::Result<()> {
    let queue = Queue::new().wait()?;
    let x =
        queue.upload(&(0..ROWS * COLUMNS).map(|n| 200.0 + (n as f32).sin()).collect::<Vec<_>>())?;

    queue.submit(|h| {
        h.read_write("x", &x);
        h.constant("columns", COLUMNS as u32);
        h.joint_reduce::<f32>("row_max", "x", Max);
        h.reduce_over_group::<f32>("group_sum", Sum);
        h.parallel_for_nd_range([ROWS * 64], [64], KERNEL)
    })?;

    let totals = x.view([ROWS, COLUMNS])?.reduce(Sum).axes([1]).wait()?;
    println!("each row sums to {:?}", totals.as_slice());
    assert!(totals.as_slice().iter().all(|total| (total - 1.0).abs() < 1e-5));
    Ok(())
}
