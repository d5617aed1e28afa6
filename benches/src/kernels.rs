//! Kernels in Rust beside the same algorithms in WGSL on bare wgpu. `rivals/kernels.cu` has them in CUDA.
//!
//! The matrix product's rate is in GFLOP/s, and that of the n-body in billions of pairs a second. The others count the bytes
//! that are read and written.

use anyhow::{Result, ensure};
use wycl::prelude::*;
use wycl::{Handler, Launch, NdItem, Reducer, Table, TableMut};

use crate::bare::{Bare, memory};
use crate::calls::in_turns;
use crate::closures::time_small_calls;
use crate::data::{check_near, random_bits, uniform};
use crate::report::Report;
use crate::timing;

const GROUP: u32 = 256;

struct Suite<'a> {
    queue: &'a Queue,
    bytes: u64,
    report: &'a Report,
}

pub(crate) fn run(queue: &Queue, bytes: u64, report: &Report) -> Result<()> {
    let suite = Suite { queue, bytes, report };
    suite.saxpy()?;
    suite.product()?;
    suite.n_body()?;
    suite.jacobi()?;
    suite.histogram()?;
    suite.small_kernels()
}

/// A place and a mass.
type Body = [f32; 4];

#[wycl::device]
fn pull(on: Body, by: Body) -> [f32; 3] {
    let gap = [0, 1, 2].map(|axis| by[axis] - on[axis]);
    let nearness = (gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] + 0.01).sqrt().recip();
    let strength = by[3] * nearness * nearness * nearness;
    gap.map(|along| along * strength)
}

/// Updates a point within the border.
#[wycl::device]
fn relax(old: &Table<f32>, new: &mut TableMut<f32>, residual: &Reducer<f32>, [r, c]: [usize; 2]) {
    let mean =
        0.25 * (old[[r, c + 1]] + old[[r + 1, c]] + old[[r + 1, c + 2]] + old[[r + 2, c + 1]]);
    let change = mean - old[[r + 1, c + 1]];
    new[[r + 1, c + 1]] = mean;
    residual.combine(change * change);
}

impl Suite<'_> {
    /// Shows the first results of each to `check`, which must then clear them, and times `repeats` in a row. Each does
    /// `amount` of work.
    fn compare(
        &self,
        (work, amount, repeats): (&str, u64, usize),
        kernel: impl Fn(&mut Handler) -> Launch,
        bare: &Bare,
        check: impl Fn() -> Result<()>,
    ) -> Result<()> {
        self.queue.submit(&kernel)?;
        check()?;
        self.queue.run([])?.wait()?;
        bare.run(1)?;
        check()?;
        let [ours, theirs] = in_turns(
            || timing::calls(self.queue, amount, repeats, |_| self.queue.submit(&kernel).map(drop)),
            || timing::rate(amount * repeats as u64, || bare.run(repeats)),
        )?;
        self.report.line(work, ours, &[("bare wgpu", theirs)], "");
        Ok(())
    }

    fn uniform(&self, first: u64, len: u64) -> Result<(Vec<f32>, Buffer<f32>)> {
        let host = Vec::from_iter((first..first + len).map(uniform));
        let device = self.queue.upload(&host)?;
        Ok((host, device))
    }

    fn saxpy(&self) -> Result<()> {
        let (len, a) = (self.bytes / 8, 2.0f32);
        let ((host, x), y) = (self.uniform(0, len)?, self.queue.zeros::<f32>(len)?);
        let kernel = |h: &mut Handler| {
            let (x, mut y) = (h.reader(&x), h.writer(&y));
            h.parallel_for([len], gpu!(|i: usize| y[i] += a * x[i]))
        };
        let bare = Bare::new(self.queue).then(
            "saxpy",
            len,
            &[&x, &y].map(memory),
            [512, len.div_ceil(512 * 256)],
        );
        self.compare(("kernel: saxpy", 12 * len, 32), kernel, &bare, || {
            ensure!(taken(&y)?.iter().zip(&host).all(|(y, x)| *y == a * x), "saxpy is wrong");
            Ok(())
        })
    }

    fn product(&self) -> Result<()> {
        const TILE: usize = 16;
        let side = (self.bytes / 64).isqrt() / 16 * 16;
        let ((left, a), (right, b), c) = (
            self.uniform(0, side * side)?,
            self.uniform(side * side, side * side)?,
            self.queue.zeros(side * side)?,
        );
        let squares = [a.view([side; 2])?, b.view([side; 2])?, c.view([side; 2])?];
        let kernel = |h: &mut Handler| {
            let (a, b, mut c) =
                (h.reader(&squares[0]), h.reader(&squares[1]), h.writer(&squares[2]));
            let [mut a_tile, mut b_tile] =
                [(); 2].map(|()| h.local_accessor::<f32>([TILE as u32; 2]));
            h.parallel_for_nd_range(
                [side; 2],
                [TILE as u32; 2],
                gpu!(|item: NdItem<2>| {
                    let (row, column, y, x) =
                        (item.global_id(0), item.global_id(1), item.local_id(0), item.local_id(1));
                    let ([_, inner], mut sum) = (a.shape(), 0.0);
                    for tile in 0..inner / TILE {
                        a_tile[[y, x]] = a[[row, tile * TILE + x]];
                        b_tile[[y, x]] = b[[tile * TILE + y, column]];
                        item.group().barrier();
                        for k in 0..TILE {
                            sum += a_tile[[y, k]] * b_tile[[k, x]];
                        }
                        item.group().barrier();
                    }
                    c[[row, column]] = sum;
                }),
            )
        };
        let bare =
            Bare::new(self.queue).then("product", side, &[&a, &c, &b].map(memory), [side / 16; 2]);
        self.compare(("kernel: tiled matrix product", 2 * side.pow(3), 2), kernel, &bare, || {
            let (found, side) = (taken(&c)?, side as usize);
            samples(found.len()).try_for_each(|at| {
                let term = |k| {
                    f64::from(left[at / side * side + k]) * f64::from(right[k * side + at % side])
                };
                check_near(found[at], (0..side).map(term).sum())
            })
        })
    }

    fn n_body(&self) -> Result<()> {
        let len = (self.bytes >> 13).next_multiple_of(GROUP.into());
        let (host, bodies) = self.uniform(0, 4 * len)?;
        let (host, bodies, pulls) =
            (host.as_chunks::<4>().0, bodies.as_arrays::<4>()?, self.queue.zeros::<[f32; 4]>(len)?);
        let kernel = |h: &mut Handler| {
            let (bodies, mut pulls, mut tile) =
                (h.reader(&bodies), h.writer(&pulls), h.local_accessor::<Body>([GROUP]));
            h.parallel_for_nd_range(
                [len],
                [GROUP],
                gpu!(|item: NdItem<1>| {
                    let (i, local) = (item.global_id(0), item.local_id(0));
                    let (own, mut sum) = (bodies[i], [0.0; 3]);
                    for n in 0..bodies.len() / tile.len() {
                        tile[local] = bodies[n * tile.len() + local];
                        item.group().barrier();
                        for j in 0..tile.len() {
                            let one = pull(own, tile[j]);
                            sum = [0, 1, 2].map(|axis| sum[axis] + one[axis]);
                        }
                        item.group().barrier();
                    }
                    pulls[i] = [sum[0], sum[1], sum[2], 0.0];
                }),
            )
        };
        let bare = Bare::new(self.queue).then(
            "n_body",
            len,
            &[&bodies, &pulls].map(memory),
            [len / 256, 1],
        );
        self.compare(("kernel: tiled n-body", len * len, 2), kernel, &bare, || {
            let found = taken(&pulls)?;
            for (at, axis) in samples(host.len()).zip([0, 1, 2].into_iter().cycle()) {
                let expected =
                    host.iter().map(|&by| f64::from(pull(host[at], by)[axis])).sum::<f64>();
                ensure!(
                    (f64::from(found[at][axis]) - expected).abs() < 1e-3 * len as f64,
                    "a pull is wrong"
                );
            }
            Ok(())
        })
    }

    fn jacobi(&self) -> Result<()> {
        let side = (self.bytes / 16).isqrt() / 256 * 256;
        let (width, points) = (side + 2, side * side);
        let ((host, old), new, residual) = (
            self.uniform(0, width * width)?,
            self.queue.zeros(width * width)?,
            self.queue.zeros(1)?,
        );
        let grids = [old.view([width; 2])?, new.view([width; 2])?];
        let check = || {
            let (found, width, mut squares) = (taken(&new)?, width as usize, 0.0);
            for at in (1..width - 1).flat_map(|row| row * width + 1..(row + 1) * width - 1) {
                let mean =
                    0.25 * (host[at - width] + host[at - 1] + host[at + 1] + host[at + width]);
                ensure!((found[at] - mean).abs() < 1e-6, "a point is wrong");
                squares += f64::from(mean - host[at]).powi(2);
            }
            check_near(taken(&residual)?[0], squares)
        };
        let (partials, fewer) =
            (self.queue.zeros::<f32>(points / 256)?, self.queue.zeros::<f32>(64)?);
        let bare = |entry_point, rows| {
            Bare::new(self.queue)
                .then(
                    entry_point,
                    side,
                    &[&old, &new, &partials].map(memory),
                    [side / 256, side / rows],
                )
                .then("total", points / 256 / rows, &[&partials, &fewer].map(memory), [64, 1])
                .then("total", 64, &[&fewer, &residual].map(memory), [1, 1])
        };
        let by_points = |h: &mut Handler| {
            let (old, mut new, residual) =
                (h.reader(&grids[0]), h.writer(&grids[1]), h.reducer(&residual, Sum));
            h.parallel_for([side; 2], gpu!(|at: [usize; 2]| relax(&old, &mut new, &residual, at)))
        };
        self.compare(
            ("kernel: Jacobi sweep and residual", 8 * points, 32),
            by_points,
            &bare("jacobi_by_points", 1),
            check,
        )?;
        let by_strips = |h: &mut Handler| {
            let (old, mut new, residual) =
                (h.reader(&grids[0]), h.writer(&grids[1]), h.reducer(&residual, Sum));
            h.parallel_for_nd_range(
                [side / 16, side],
                [1, GROUP],
                gpu!(|item: NdItem<2>| {
                    for row in 0..16 {
                        relax(
                            &old,
                            &mut new,
                            &residual,
                            [16 * item.global_id(0) + row, item.global_id(1)],
                        );
                    }
                }),
            )
        };
        self.compare(
            ("kernel: the same in strips of 16 rows", 8 * points, 32),
            by_strips,
            &bare("jacobi_by_strips", 16),
            check,
        )
    }

    fn histogram(&self) -> Result<()> {
        let host = Vec::from_iter((0..self.bytes / 4).map(|n| random_bits(n) as u32));
        let (words, bins, mut expected) =
            (self.queue.upload(&host)?, self.queue.zeros::<u32>(256)?, [0; 256]);
        host.iter().for_each(|word| expected[*word as usize % 256] += 1);
        let groups = (words.len() >> 16).max(1);
        let kernel = |h: &mut Handler| {
            let (words, bins, local_bins) =
                (h.reader(&words), h.atomic_accessor(&bins), h.local_atomic_accessor::<u32>([256]));
            h.parallel_for_nd_range(
                [groups * 256],
                [256],
                gpu!(|item: NdItem<1>| {
                    let local = item.local_id(0);
                    local_bins[local].store(0);
                    item.group().barrier();
                    for i in (item.global_id(0)..words.len()).step_by(item.global_range(0)) {
                        local_bins[words[i] as usize % 256].fetch_add(1);
                    }
                    item.group().barrier();
                    bins[local].fetch_add(local_bins[local].load());
                }),
            )
        };
        let bare = Bare::new(self.queue).then(
            "histogram",
            words.len(),
            &[&words, &bins].map(memory),
            [groups, 1],
        );
        self.compare(("kernel: histogram by local atomics", self.bytes, 16), kernel, &bare, || {
            ensure!(taken(&bins)? == expected, "the counts are wrong");
            Ok(())
        })
    }

    /// The host can check the first one's indices. The second can panic.
    fn small_kernels(&self) -> Result<()> {
        let (queue, (_, x), y) = (self.queue, self.uniform(0, 96)?, self.queue.zeros::<f32>(96)?);
        let as_string = |a: f32, body: &str| {
            queue.submit(|h| {
                h.read("x", &x);
                h.read_write("y", &y);
                h.constant("a", a);
                h.parallel_for([96], body)
            })
        };
        let plain = |a: f32| {
            queue.submit(|h| {
                let (x, mut y) = (h.reader(&x), h.writer(&y));
                h.parallel_for([96], gpu!(|i: usize| y[i] += a * x[i]))
            })
        };
        time_small_calls(
            "small kernels a millisecond",
            [&plain, &|a| as_string(a, "y[id.x] += a * x[id.x];")],
            &y,
            self.report,
        )?;
        let checked = |a: f32| {
            queue.submit(|h| {
                let (x, mut y) = (h.reader(&x), h.writer(&y));
                h.parallel_for([96], gpu!(|i: usize| y[i] += a * x[i ^ 1]))
            })
        };
        let unchecked = |a| as_string(a, "y[id.x] += a * x[id.x ^ 1u];");
        time_small_calls(
            "the same with a check on the device",
            [&checked, &unchecked],
            &y,
            self.report,
        )
    }
}

/// Downloads `buffer`, and leaves zeros in it.
fn taken<T: Element + Default>(buffer: &Buffer<T>) -> Result<Vec<T>> {
    let values = buffer.download().wait()?;
    buffer.fill(T::default())?;
    Ok(values)
}

/// Some places below `len`, with the last among them.
fn samples(len: usize) -> impl Iterator<Item = usize> {
    (0..64).map(move |n| random_bits(n) as usize % len).chain([len - 1])
}
