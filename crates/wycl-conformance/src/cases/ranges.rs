//! Kernels over views, over a range from the device, and on WGSL's own f64.

use wycl::Error;
use wycl::prelude::*;

use super::iota;
use crate::harness::{Bench, Checked, Failure};

cases!(
    views_by_coordinates,
    range_from_the_device,
    nd_range_from_the_device,
    a_kernel_stops_itself,
    native_f64
);

async fn views_by_coordinates(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (values, out) = (iota(4 * 5 * 7, |n| n as u16), queue.upload(&[9u8; 70])?);
    let source = queue.upload(&values)?.view([4, 5, 7])?.permute([2, 0, 1])?.reverse(1)?.slice_by(
        2,
        1..,
        2,
    )?;
    let target = out.slice(3..66)?.view([9, 7])?.slice(0, 1..5)?.transpose();
    let scale = queue.upload(&[2u32])?.view([])?;
    queue.submit(|h| {
        h.read_view("source", &source);
        h.read_view("scale", &scale);
        h.read_write_view("out", &target);
        let body = "var total = out_load(id.x, id.y);
            for (var k = 0u; k < source_shape(2u); k++) { total += scale_load() * source_load(id.x, id.y, k); }
            out_store(id.x, id.y, total);";
        // The items outside the view store nothing.
        h.parallel_for([8, 6], body)
    })?;
    let mut expected = [9u8; 70];
    for (i, j) in (0..28).map(|n| (n % 7, n / 7)) {
        let total: u16 = [1, 3].iter().map(|k| 2 * values[(3 - j) * 35 + k * 7 + i]).sum();
        expected[3 + (j + 1) * 7 + i] = (9 + total) as u8;
    }
    ensure_eq!(out.download().await?, expected);

    let repeated = out.view([1, 70])?.broadcast([2, 70])?;
    let overlapping = queue.submit(|h| {
        h.read_write_view("out", &repeated);
        h.single_task("")
    });
    ensure_error!(overlapping, Error::OverlappingOutput { .. });
    Ok(())
}

async fn range_from_the_device(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let (marks, total, lens) =
            (queue.zeros::<u32>(90)?, queue.zeros::<u64>(1)?, queue.zeros::<u32>(3)?.slice(1..)?);
        let plan = queue.prepare(|h| {
            h.read_write("marks", &marks);
            h.reduction::<u32, _>("total", &total, Sum);
            h.parallel_for([10, 9], "marks[10u * id.y + id.x] += 1u; total_combine(1u);")
                .range_from(&lens)
        })?;
        for [width, height] in [[0, 9], [1, 1], [10, 9], [11, 2], [7, 4], [u32::MAX, 0]] {
            lens.write(&[width, height])?;
            marks.fill(0)?;
            plan.run()?;
            if width > 10 {
                ensure_error!(marks.download().await, Error::LengthPastCapacity);
                ensure_error!(total.download().await, Error::LengthPastCapacity);
            } else {
                ensure_eq!(
                    marks.download().await?,
                    iota(90, |n| u32::from(n % 10 < width && n / 10 < height))
                );
                ensure_eq!(total.download().await?, [u64::from(width * height)]);
            }
        }
        ensure_error!(
            queue.submit(|h| h.parallel_for([5], "").range_from(&lens)),
            Error::InvalidShape { .. }
        );
    }

    // More items than the workgroups take at once.
    let (marks, len) = (bench.native.zeros::<u32>(1_200_000)?, bench.native.upload(&[1_100_001])?);
    bench.native.submit(|h| {
        h.read_write("marks", &marks);
        h.parallel_for([marks.len()], "marks[id.x] += id.x;").range_from(&len)
    })?;
    ensure!(
        marks.download().await? == iota(1_200_000, |n| if n <= 1_100_000 { n } else { 0 }),
        "the marks differ"
    );
    Ok(())
}

async fn nd_range_from_the_device(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for len in [0u32, 9, 32] {
        let (out, total, range) =
            (queue.zeros::<u32>(32)?, queue.upload(&[77u32])?, queue.upload(&[len])?);
        queue.submit(|h| {
            h.write("out", &out);
            h.reduce_over_group::<u32>("group_sum", WrappingSum);
            h.reduction::<u32, _>("total", &total, WrappingSum);
            h.parallel_for_nd_range(
                [32],
                [8],
                "out[id.x] = group_sum(group_range.x); total_combine(1u);",
            )
            .range_from(&range)
        })?;
        let items = len.next_multiple_of(8);
        ensure_eq!(
            (out.download().await?, total.download().await?),
            (iota(32, |n| if n < items { items } else { 0 }), vec![items])
        );
    }
    Ok(())
}

async fn a_kernel_stops_itself(bench: &Bench) -> Checked {
    let (steps, range) = (bench.native.zeros::<u32>(3000)?, bench.native.upload(&[3000u32])?);
    for _ in 0..9 {
        bench.native.submit(|h| {
            h.read_write("steps", &steps);
            h.write("range", &range);
            let body = "steps[id.x] += 1u; if id.x == 0u && steps[0] == 4u { range[0] = 0u; }";
            h.parallel_for([3000], body).range_from(&range)
        })?;
    }
    ensure!(steps.download().await? == [4; 3000], "not every item took four steps");
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Body {
    tag: u32,
    place: [f64; 3],
}

async fn native_f64(bench: &Bench) -> Checked {
    let squares = bench.portable.upload(&[1.0f64])?.map::<f64>("x * x").native_f64();
    ensure_error!(squares.reduce(Max).await, Error::F64Unsupported);
    let queue = &bench.native;
    if !queue.capabilities().f64 {
        return Err(Failure::Lacks("f64"));
    }
    // These need more than 24 bits, and fewer than 53.
    let values = iota(8, |n| f64::from(n + (1 << 20)) + 0.25);
    let (x, total, running) =
        (queue.upload(&values)?, queue.zeros::<f64>(1)?, queue.zeros::<f64>(8)?);
    let squared: f64 = values.iter().map(|value| value * value).sum();
    ensure_eq!(
        x.map::<f64>("x * x + shift").constant("shift", 0.5).native_f64().reduce(Sum).await?,
        squared + 4.0
    );
    let norm = Custom::<f64, (f64, u32), f64>::new("mean square")
        .lift("Acc(value * value, 1u)")
        .combine("Acc(a._0 + b._0, a._1 + b._1)")
        .finish("acc._0 / f64(acc._1)");
    ensure_eq!(x.reduce((norm.native_f64(), Min)).await?, (squared / 8.0, values[0]));

    let bodies =
        queue.upload(&iota(8, |tag| Body { tag, place: [1.0, 2.0, values[tag as usize]] }))?;
    queue.submit(|h| {
        h.read("x", &x);
        h.read_write("bodies", &bodies);
        h.write("running", &running);
        h.local::<f64>("held", 8);
        h.constant("step", 0.125);
        h.reduction::<f64, _>("total", &total, Sum);
        h.reduce_over_group::<f64>("highest", Max);
        h.joint_inclusive_scan::<f64>("scan", "held", "running", Sum);
        h.native_f64();
        let body = "held[id.x] = x[id.x] + step;
            scan(0u, 8u, 0u);
            total_combine(x[id.x] * x[id.x]);
            let body = bodies_load(id.x);
            bodies_store(id.x, Body(body.tag, body.place * step + highest(x_load(id.x))));";
        h.parallel_for_nd_range([8], [8], body)
    })?;
    ensure_eq!(total.download().await?, [squared]);
    ensure_eq!(
        running.download().await?,
        iota(8, |n| values[..=n as usize].iter().map(|value| value + 0.125).sum::<f64>())
    );
    let moved = |tag| Body {
        tag,
        place: [1.0, 2.0, values[tag as usize]].map(|at| at * 0.125 + values[7]),
    };
    ensure_eq!(bodies.download().await?, iota(8, moved));
    Ok(())
}
