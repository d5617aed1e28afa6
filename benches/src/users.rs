use anyhow::{Result, ensure};
use wycl::f16;
use wycl::prelude::*;

use crate::bare::Bare;
use crate::data::{BYTES, LEN, Uniform, check_near};
use crate::report::Report;
use crate::timing;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Bounds {
    low: [f32; 3],
    high: [f32; 3],
}

pub(crate) fn run(data: &Uniform, report: &Report) -> Result<()> {
    let (queue, ours) = (&data.queue, [("our sum", data.sum_rate)]);
    let addition = Custom::<f32>::binary("a + b");
    for (name, operator) in [
        ("user's addition", addition.clone().commutative()),
        ("user's addition in order", addition),
    ] {
        check_near(data.device.reduce(&operator).wait()?, data.total)?;
        report.row(name, timing::whole(queue, BYTES, |_| data.device.reduce(&operator))?, &ours);
    }
    dot_products(data, report)?;
    bounding_box(data, report)?;
    saxpy(data, report)?;
    accessors::<f32>(data, "f32", "+ 1.0", |n| n as f32, report)?;
    accessors::<f16>(data, "f16", "+ 1.0", |n| f16::from_f32(n as f32), report)?;
    accessors::<u8>(data, "u8", "+ 1u", |n| n as u8, report)?;
    accessors::<bool>(data, "bool", "== false", |n| n % 2 == 1, report)
}

fn dot_products(data: &Uniform, report: &Report) -> Result<()> {
    let (queue, ours) = (&data.queue, [("our sum", data.sum_rate)]);
    let (x, y) = (data.device.slice(..LEN / 2)?, data.device.slice(LEN / 2..)?);
    let expected = data
        .host
        .iter()
        .zip(&data.host[LEN as usize / 2..])
        .map(|(&x, &y)| f64::from(x) * f64::from(y))
        .sum();
    let products = Expression::<f32>::new(queue, "x * y").input("x", &x).input("y", &y);
    check_near(products.reduce(Sum).wait()?, expected)?;
    report.row("fused dot product", timing::whole(queue, BYTES, |_| products.reduce(Sum))?, &ours);

    let dot = queue.zeros::<f32>(1)?;
    let kernel = |h: &mut wycl::Handler| {
        h.read("x", &x);
        h.read("y", &y);
        h.reduction::<f32, _>("dot", &dot, Sum);
        h.parallel_for([x.len()], "dot_combine(x[id.x] * y[id.x]);")
    };
    queue.submit(kernel)?;
    check_near(dot.download().wait()?[0], expected)?;
    report.row("dot product by a reduction variable", timing::kernel(queue, BYTES, kernel)?, &ours);
    Ok(())
}

fn bounding_box(data: &Uniform, report: &Report) -> Result<()> {
    let host = data.host.as_chunks::<3>().0;
    let points = data.queue.upload(host)?;
    let operator = Custom::<[f32; 3], Bounds>::new("bounding box")
        .lift("Bounds(value, value)")
        .combine("Bounds(min(a.low, b.low), max(a.high, b.high))")
        .identity("Bounds(vec3(3e38), vec3(-3e38))")
        .commutative();
    let along = |start, pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| host.iter().map(|point| point[axis]).fold(start, pick))
    };
    ensure!(
        points.reduce(&operator).wait()?
            == Bounds { low: along(1.0, f32::min), high: along(0.0, f32::max) },
        "the box is wrong"
    );
    report.row(
        "bounding box",
        timing::whole(&data.queue, 12 * points.len(), |_| points.reduce(&operator))?,
        &[],
    );
    Ok(())
}

fn saxpy(data: &Uniform, report: &Report) -> Result<()> {
    let (queue, repeats) = (&data.queue, timing::repeats(BYTES));
    let (x, y) = (queue.upload(&data.host[..LEN as usize / 2])?, queue.zeros::<f32>(LEN / 2)?);
    let kernel = |h: &mut wycl::Handler| {
        h.read("x", &x);
        h.read_write("y", &y);
        h.constant("a", 2.0f32);
        h.parallel_for([y.len()], "y[id.x] += a * x[id.x];")
    };
    let bare = Bare::saxpy(&x, &y);
    queue.submit(kernel)?;
    bare.run(1)?;
    ensure!(
        y.download().wait()?.iter().zip(&data.host).all(|(y, x)| *y == 4.0 * x),
        "saxpy is wrong"
    );
    let theirs = timing::rate(BYTES * repeats as u64, || bare.run(repeats))?;
    report.row("saxpy", timing::kernel(queue, BYTES, kernel)?, &[("bare wgpu", theirs)]);
    Ok(())
}

/// Loads each element, takes it to the `next` one, and stores that, by index and by coordinates.
fn accessors<T: Element + PartialEq>(
    data: &Uniform,
    name: &str,
    next: &str,
    of: fn(u64) -> T,
    report: &Report,
) -> Result<()> {
    const SIDE: u64 = 1 << 13;
    let (queue, bytes) = (&data.queue, 2 * SIDE * SIDE * size_of::<T>() as u64);
    let from = |first| Vec::from_iter((0..SIDE * SIDE).map(|n| of(first + n % 101)));
    let (x, y) = (queue.upload(&from(0))?, queue.zeros::<T>(SIDE * SIDE)?);
    let (x_view, y_view) = (x.view([SIDE; 2])?, y.view([SIDE; 2])?);
    let by_index = |h: &mut wycl::Handler| {
        h.read("x", &x);
        h.write("y", &y);
        h.parallel_for([x.len()], &format!("y_store(id.x, x_load(id.x) {next});"))
    };
    let by_coordinates = |h: &mut wycl::Handler| {
        h.read_view("x", &x_view);
        h.read_write_view("y", &y_view);
        h.parallel_for([SIDE; 2], &format!("y_store(id.y, id.x, x_load(id.y, id.x) {next});"))
    };
    let by_index: &dyn Fn(&mut wycl::Handler) -> _ = &by_index;
    for (way, kernel) in [("accessors", by_index), ("views", &by_coordinates)] {
        y.fill(of(0))?;
        queue.submit(kernel)?;
        ensure!(y.download().wait()? == from(1), "{way} of {name} are wrong");
        report.row(
            &format!("load and store, {way} of {name}"),
            timing::kernel(queue, bytes, kernel)?,
            &[],
        );
    }
    Ok(())
}
