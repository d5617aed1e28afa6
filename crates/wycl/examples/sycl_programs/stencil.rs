//! Jacobi's sweeps for Laplace's equation on a grid, with the largest change as a reduction variable.

use wycl::prelude::*;

use crate::{assert_near, drawn};

const ROWS: usize = 40;
const COLUMNS: usize = 70;
const SWEEPS: usize = 6;

#[wycl::device]
fn relaxed(grid: &[f32], at: usize) -> f32 {
    0.25 * (grid[at - COLUMNS] + grid[at - 1] + grid[at + 1] + grid[at + COLUMNS])
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let mut host = drawn(2, ROWS * COLUMNS);
    let (mut old, mut new, change) =
        (queue.upload(&host)?, queue.upload(&host)?, queue.zeros::<f32>(1)?);

    for _ in 0..SWEEPS {
        queue.submit(|h| {
            let (old, mut new, change) = (h.reader(&old), h.writer(&new), h.reducer(&change, Max));
            h.parallel_for(
                [ROWS as u64 - 2, COLUMNS as u64 - 2],
                gpu!(|[row, column]: [usize; 2]| {
                    let at = (row + 1) * COLUMNS + column + 1;
                    new[at] = relaxed(&old, at);
                    change.combine((new[at] - old[at]).abs());
                }),
            )
        })?;
        std::mem::swap(&mut old, &mut new);
    }

    let mut before = Vec::new();
    for _ in 0..SWEEPS {
        before = host.clone();
        for at in (1..ROWS - 1).flat_map(|row| row * COLUMNS + 1..(row + 1) * COLUMNS - 1) {
            host[at] = relaxed(&before, at);
        }
    }
    old.download()
        .wait()?
        .iter()
        .zip(&host)
        .for_each(|(&found, &expected)| assert_near(found, expected, 1e-6));
    let change = change.download().wait()?[0];
    assert_near(
        change,
        host.iter().zip(before).map(|(new, old)| (new - old).abs()).fold(0.0, f32::max),
        1e-6,
    );
    println!("sweep {SWEEPS} changed no point by more than {change:.4}");
    Ok(())
}
