//! `C = alpha * A * B + beta * C` in tiles, for sides that are no multiples of a tile, and for a transposed `B`.

use wycl::NdItem;
use wycl::prelude::*;

use crate::{assert_near, drawn};

const TILE: usize = 8;

#[wycl::device]
fn blend(alpha: f32, product: f32, beta: f32, old: f32) -> f32 {
    alpha * product + beta * old
}

pub(crate) fn run(queue: &Queue) -> wycl::Result<()> {
    let ([m, n, k], alpha, beta) = ([21, 30, 45], 1.5, -0.5);
    let (left, right, before) = (drawn(3, m * k), drawn(4, n * k), drawn(5, m * n));
    let matrix =
        |host: &[f32], shape: [usize; 2]| queue.upload(host)?.view(shape.map(|len| len as u64));
    let (a, b, c) =
        (matrix(&left, [m, k])?, matrix(&right, [n, k])?.transpose(), matrix(&before, [m, n])?);

    queue.submit(|h| {
        let (a, b, mut c) = (h.reader(&a), h.reader(&b), h.writer(&c));
        let (range, tile) = ([m, n].map(|len| len.next_multiple_of(TILE) as u64), [TILE as u32; 2]);
        let (mut a_tile, mut b_tile) =
            (h.local_accessor::<f32>(tile), h.local_accessor::<f32>(tile));
        h.parallel_for_nd_range(
            range,
            tile,
            gpu!(|item: NdItem<2>| {
                let (row, column) = (item.global_id(0), item.global_id(1));
                let (y, x) = (item.local_id(0), item.local_id(1));
                let mut sum = 0.0;
                for first in (0..k).step_by(TILE) {
                    a_tile[[y, x]] =
                        if row < m && first + x < k { a[[row, first + x]] } else { 0.0 };
                    b_tile[[y, x]] =
                        if first + y < k && column < n { b[[first + y, column]] } else { 0.0 };
                    item.group().barrier();
                    for step in 0..TILE {
                        sum += a_tile[[y, step]] * b_tile[[step, x]];
                    }
                    item.group().barrier();
                }
                if row < m && column < n {
                    c[[row, column]] = blend(alpha, sum, beta, c[[row, column]]);
                }
            }),
        )
    })?;

    for (at, &found) in c.download().wait()?.iter().enumerate() {
        let product = (0..k).map(|step| left[at / n * k + step] * right[at % n * k + step]).sum();
        assert_near(found, blend(alpha, product, beta, before[at]), 1e-5);
    }
    println!("the product of {m} × {k} and {k} × {n} is the host's");
    Ok(())
}
