//! The ranges of kernels in Rust, their reduction variables and their plans.

use wycl::prelude::*;
use wycl::{Handler, NdItem, Reducer};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases! {
    have_their_last_dimension_fastest,
    give_an_nd_item_its_ids,
    come_from_the_device,
    have_reduction_variables,
    compile_nothing_for_new_values_and_lengths,
}

async fn have_their_last_dimension_fastest(bench: &Bench) -> Checked {
    // The second cuts the range into several dispatches.
    for queue in [&bench.portable, &bench.cramped] {
        let out = queue.zeros::<[u32; 3]>(5 * 7 * 11)?;
        let cube = out.view([5, 7, 11])?;
        queue.submit(|h| {
            let mut cube = h.writer(&cube);
            h.parallel_for([5, 7, 11], gpu!(|at: [usize; 3]| cube[at] = at.map(|n| n as u32)))
        })?;
        ensure_same(
            &out.download().await?,
            &iota(385, |n| [n / 77, n / 11 % 7, n % 11]),
            "a cube",
        )?;
    }
    Ok(())
}

#[wycl::device]
fn ids_along(item: NdItem<3>, dimension: usize) -> [u32; 6] {
    let ids = [item.global_id(dimension), item.local_id(dimension), item.group_id(dimension)];
    let ranges =
        [item.global_range(dimension), item.local_range(dimension), item.group_range(dimension)];
    [ids[0], ids[1], ids[2], ranges[0], ranges[1], ranges[2]].map(|n| n as u32)
}

async fn give_an_nd_item_its_ids(bench: &Bench) -> Checked {
    let (queue, range, local) = (&bench.portable, [4, 9, 10], [2, 3, 5]);
    let out = queue.zeros::<[[u32; 6]; 4]>(360)?;
    queue.submit(|h| {
        let mut out = h.writer(&out);
        h.parallel_for_nd_range(
            range.map(u64::from),
            local,
            gpu!(|item: NdItem<3>| {
                let (i, group) = (item.global_linear_id(), item.group());
                for dimension in 0..3 {
                    out[i][dimension] = ids_along(item, dimension);
                }
                let places = [
                    item.local_linear_id(),
                    item.group_linear_id(),
                    item.local_id(2),
                    usize::from(group.leader()),
                ];
                out[i][3] = [
                    places[0],
                    places[1],
                    places[2],
                    places[3],
                    group.local_linear_range(),
                    group.group_linear_range(),
                ]
                .map(|n| n as u32);
            }),
        )
    })?;
    let expected = iota(360, |n| {
        let at = [n / 90, n / 10 % 9, n % 10];
        let [a, b, c] = [0, 1, 2].map(|d| {
            [at[d], at[d] % local[d], at[d] / local[d], range[d], local[d], range[d] / local[d]]
        });
        let own = (a[1] * 3 + b[1]) * 5 + c[1];
        [a, b, c, [own, (a[2] * 3 + b[2]) * 2 + c[2], c[1], (own == 0).into(), 30, 12]]
    });
    ensure_same(&out.download().await?, &expected, "ids")
}

async fn come_from_the_device(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (out, range) = (queue.zeros::<u32>(6 * 8)?, queue.upload(&[3u32, 5])?);
    let table = out.view([6, 8])?;
    let plain = queue.prepare(|h| {
        let mut table = h.writer(&table);
        h.parallel_for([6, 8], gpu!(|at: [usize; 2]| table[at] += 1)).range_from(&range)
    })?;
    let grouped = queue.prepare(|h| {
        let mut table = h.writer(&table);
        let kernel = gpu!(|item: NdItem<2>| table[[item.global_id(0), item.global_id(1)]] +=
            10 * item.global_range(0) as u32);
        h.parallel_for_nd_range([6, 8], [2, 4], kernel).range_from(&range)
    })?;
    for [rows, columns] in [[3, 5], [6, 2], [0, 8]] {
        out.fill(0)?;
        range.write(&[rows, columns])?;
        plain.run()?;
        grouped.run()?;
        let (all_rows, all_columns) = (rows.next_multiple_of(2), columns.next_multiple_of(4));
        let expected = iota(48, |n| {
            u32::from(n / 8 < rows && n % 8 < columns)
                + 10 * all_rows * u32::from(n / 8 < all_rows && n % 8 < all_columns)
        });
        ensure_same(&out.download().await?, &expected, "a range from the device")?;
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Span {
    low: i16,
    high: i16,
}

#[wycl::device]
fn add_digits(total: &Reducer<u32>, mut number: u32) {
    while number > 0 {
        total.combine(number % 10);
        number /= 10;
    }
}

async fn have_reduction_variables(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(37 * 91, |n| (scrambled(n) >> 17) as i16));
    let x = queue.upload(&host)?.view([37, 91])?;
    let (digits, peak, span, unused) =
        (queue.zeros(1)?, queue.zeros(1)?, queue.zeros(1)?, queue.upload(&[5.0f32])?);
    let widest = gpu!(|a: Span, b: Span| Span { low: a.low.min(b.low), high: a.high.max(b.high) });
    let widest = Custom::binary(widest)
        .identity(gpu!(|| Span { low: i16::MAX, high: i16::MIN }))
        .commutative();
    queue.submit(|h| {
        let _unused = h.reducer::<f32, _>(&unused, Sum);
        let (x, digits, peak, span) = (
            h.reader(&x),
            h.reducer(&digits, Sum),
            h.reducer::<i16, _>(&peak, ArgMax),
            h.reducer(&span, &widest),
        );
        h.parallel_for(
            [37, 91],
            gpu!(|at: [usize; 2]| {
                add_digits(&digits, x[at] as u32);
                peak.combine(x[at]);
                span.combine(Span { low: x[at], high: x[at] });
            }),
        )
    })?;
    let digits_of =
        |x: &i16| x.to_string().bytes().map(|digit| u64::from(digit - b'0')).sum::<u64>();
    ensure_eq!(digits.download().await?, [host.iter().map(digits_of).sum::<u64>()]);
    let (low, high) = host.iter().fold((i16::MAX, 0), |(low, high), &x| (low.min(x), high.max(x)));
    ensure_eq!(span.download().await?, [Span { low, high }]);
    ensure_eq!(
        peak.download().await?[0].index(),
        host.iter().position(|&x| x == high).map(|at| at as u64)
    );
    ensure_eq!(unused.download().await?, [0.0]);
    Ok(())
}

async fn compile_nothing_for_new_values_and_lengths(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (x, y) = (queue.upload(&iota(100, |n| n as f32))?, queue.zeros::<f32>(100)?);
    let saxpy = |h: &mut Handler, a: f32, len: u64| {
        let (x, mut y) = (h.reader(&x), h.writer(&y));
        h.parallel_for([len], gpu!(|i: usize| y[i] += a * x[i]))
    };
    queue.submit(|h| saxpy(h, 1.0, 100))?;
    let compiled = queue.usage().pipelines_compiled;
    queue.submit(|h| saxpy(h, 2.0, 60))?;
    let mut plan = queue.prepare(|h| saxpy(h, 4.0, 30))?;
    plan.run()?;
    plan.set_constant("a", 8.0f32)?;
    plan.run()?;
    ensure_eq!(queue.usage().pipelines_compiled, compiled);
    let expected = iota(100, |n| (n * (1 + 2 * u32::from(n < 60) + 12 * u32::from(n < 30))) as f32);
    ensure_same(&y.download().await?, &expected, "saxpy")
}
