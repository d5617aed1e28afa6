//! Sources that are wide, long, or reach a call by many paths.

use wycl::Error;
use wycl::prelude::*;

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    a_query_on_five_columns,
    thirty_two_inputs,
    a_thousand_calls,
    a_call_is_reached_by_many_paths,
    a_chain_reuses_its_memory,
    too_many_steps_are_refused;
    slow: many_inputs_in_every_verb
);

const ROWS: u32 = 300;

/// The sum of `count` columns, each with its own weight, and the same on the host.
fn weighted(queue: &Queue, count: u32, seed: u32) -> wycl::Result<(Expression<u32>, Vec<u32>)> {
    let value = |column: u32, row: u32| scrambled((seed + column) * ROWS + row) >> 26;
    let terms = iota(count, |column| format!("{}u * c{column}", column + 1));
    let mut sum = Expression::new(queue, &terms.join(" + "));
    for column in 0..count {
        let (name, values) = (format!("c{column}"), iota(ROWS, |row| value(column, row)));
        sum = match column % 3 {
            0 => sum.input(&name, queue.upload(&Vec::from_iter(values.iter().map(|&x| x as u8)))?),
            _ => sum.input(&name, queue.upload(&values)?),
        };
    }
    Ok((sum, iota(ROWS, |row| (0..count).map(|column| (column + 1) * value(column, row)).sum())))
}

async fn a_query_on_five_columns(bench: &Bench) -> Checked {
    let host = [0, 1, 2, 3, 4].map(|column| iota(ROWS, |row| scrambled(5 * row + column) >> 29));
    let [price, group, a, b, c] = host.each_ref().map(|column| bench.portable.upload(column));
    let filter = a?.map::<bool>("x > 1u && b < 6u && c != 3u").input("b", b?).input("c", c?);
    let mut expected = [(0, 0); 8];
    for row in (0..ROWS as usize).filter(|&n| host[2][n] > 1 && host[3][n] < 6 && host[4][n] != 3) {
        let (sum, count) = &mut expected[host[1][row] as usize];
        (*sum, *count) = (*sum + u64::from(host[0][row]), *count + 1);
    }
    ensure_eq!(*price?.reduce((Sum, Count)).by_key(group?, 8).mask(filter).await?, expected);
    Ok(())
}

async fn thirty_two_inputs(bench: &Bench) -> Checked {
    let (sum, host) = weighted(&bench.portable, 32, 0)?;
    ensure_same(&sum.clone().await?, &host, "the stored map")?;
    ensure_eq!(sum.reduce(WrappingSum).await?, host.iter().sum::<u32>());

    let mut gathers =
        Expression::<u32>::new(&bench.portable, &iota(12, |n| format!("g{n}")).join(" + "));
    for n in 0..12u32 {
        let gather = Expression::<u32>::iota(&bench.portable, [2]).map::<u32>("table_load(1u - x)");
        gathers = gathers
            .input(&format!("g{n}"), gather.read("table", bench.portable.upload(&[n, 2 * n])?));
    }
    ensure_eq!(*gathers.await?, [132, 66]);

    // One buffer counts once, so nothing is stored.
    let x = bench.portable.upload(&host)?;
    let same = (0..8).fold(x.map::<u32>("x"), |sum, _| sum.map("x + y").input("y", &x));
    let plan = same.prepare(bench.portable.zeros(ROWS.into())?)?;
    ensure_eq!((plan.scratch_bytes(), same.await?[7]), (0, 9 * host[7]));
    Ok(())
}

/// Each kernel must have room for its own buffers, beside the inputs, tables and lengths of the source, a mask and keys.
async fn many_inputs_in_every_verb(bench: &Bench) -> Checked {
    let queue = &bench.portable;
    let (count, offsets) = (queue.upload(&[ROWS - 9])?, queue.upload(&[0u32, 100, ROWS - 9])?);
    for (inputs, tables, has_length) in [(4, 0, true), (3, 1, false), (2, 3, true), (9, 1, true)] {
        let operand = |seed| -> wycl::Result<_> {
            let (mut source, host) = weighted(queue, inputs, seed)?;
            for _ in 0..tables {
                source = source.map("x + table[0] - 5u").read("table", queue.upload(&[5u32])?);
            }
            if has_length {
                source = source
                    .map("x + zero")
                    .input("zero", queue.zeros::<u32>(ROWS.into())?.first(&count)?);
            }
            let plain = queue.upload(&host)?;
            Ok([source, if has_length { plain.first(&count)?.map("x") } else { plain.map("x") }])
        };
        let (sources, masks, keys, mut results) = (operand(0)?, operand(40)?, operand(80)?, vec![]);
        for ((x, mask), keys) in sources.iter().zip(&masks).zip(&keys) {
            let (mask, keys) = (&mask.map::<bool>("x % 3u > 0u"), &keys.map::<u32>("x % 5u"));
            let (floats, bins) = (x.map::<f32>("f32(x)"), || Bins::fitted(7));
            results.push([
                format!("{:?}", x.reduce(ArgMax).mask(mask).await?),
                format!("{:?}", x.reduce(Sum).mask(mask).segments(&offsets).await?),
                format!("{:?}", x.scan(Sum).mask(mask).await?),
                format!("{:?}", x.scan(Sum).mask(mask).segments(&offsets).await?),
                format!("{:?}", x.select(mask).await?),
                format!("{:?}", x.runs().offsets::<u32>().await?),
                format!("{:?}", x.sort().with_values(keys).await?),
                format!("{:?}", x.sort().segments(&offsets).values(keys).mask(mask).await?),
                format!("{:?}", x.unique().mask(mask).await?),
                format!("{:?}", x.top(3).mask(mask).await?),
                format!("{:?}", x.top(40).mask(mask).segments(&offsets).await?),
                format!("{:?}", x.median().mask(mask).await?),
                format!("{:?}", x.median().mask(mask).segments(&offsets).await?),
                format!("{:?}", x.reduce(Sum).by_key(keys, 5).mask(mask).await?),
                format!("{:?}", floats.reduce(Sum).by_key(keys, 500).mask(mask).await?),
                format!("{:?}", x.reduce(ArgMax).by_key(keys, 5000).mask(mask).await?),
                format!("{:?}", x.reduce(ArgMax).by_runs(keys).mask(mask).await?),
                format!("{:?}", x.histogram(bins()).mask(mask).await?),
                format!(
                    "{:?}",
                    x.histogram(bins()).weights(keys).mask(mask).segments(&offsets).await?
                ),
            ]);
        }
        ensure_same(&results[0], &results[1], &format!("{inputs} inputs and {tables} tables"))?;
    }
    Ok(())
}

async fn a_thousand_calls(bench: &Bench) -> Checked {
    let mut host = iota(40, scrambled);
    let mut chain = bench.native.upload(&host)?.map::<u32>("x");
    for _ in 0..1000 {
        chain = chain.scan(WrappingSum).to_expression();
        (1..40).for_each(|n| host[n] = host[n].wrapping_add(host[n - 1]));
    }
    ensure_same(&chain.await?, &host, "the running sums")
}

async fn a_call_is_reached_by_many_paths(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[1u32, 2])?;
    let twice = |x: &Expression<u32>| x.map::<u32>("x + y").input("y", x);
    let by_maps = (0..30).fold(x.scan(WrappingSum).map("x"), |x, _| twice(&x));
    ensure_eq!(*by_maps.await?, [1 << 30, 3 << 30]);
    let by_calls = (0..30).fold(x.map("x"), |x, _| twice(&x).scan(Max).map("x"));
    ensure_eq!(*by_calls.await?, [1 << 30, 2 << 30]);
    Ok(())
}

async fn a_chain_reuses_its_memory(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(1 << 16, |n| n % 3))?;
    let bytes = |calls| {
        let chain = (0..calls).fold(x.map::<u32>("x"), |x, _| x.scan(Max).to_expression());
        chain.prepare(&x).map(|plan| plan.scratch_bytes())
    };
    ensure!(bytes(20)? < 5 * (4 << 16) / 2, "{} bytes for two arrays", bytes(20)?);
    ensure_eq!(bytes(20)?, bytes(4)?);

    // No term is computed long before it is added, and a shorter result takes the memory of a longer one.
    let term = |n: u32| x.map::<u32>("x + n").constant("n", n).scan(Max);
    let add = |sum: Expression<u32>, n| {
        term(n).map::<u32>("x + sum").input("sum", sum).scan(Max).to_expression()
    };
    let sums = (0..30).fold(x.to_expression(), add).prepare(&x)?;
    let shorten =
        |x: Expression<u32>, n: u64| x.slice(0, ..(64 - n) << 10).scan(Max).to_expression();
    let shrinking = (0..30).fold(x.to_expression(), shorten).prepare(x.slice(..35 << 10)?)?;
    for (plan, arrays) in [(sums, 3), (shrinking, 2)] {
        ensure!(plan.scratch_bytes() < (2 * arrays + 1) << 17, "{} bytes", plan.scratch_bytes());
    }
    Ok(())
}

async fn too_many_steps_are_refused(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[1u32, 2])?;
    let chain = (0..70_000).fold(x.map::<u32>("x"), |x, _| x.transpose());
    ensure_error!(chain.await, Error::LimitExceeded { limit: 65_536, .. });
    Ok(())
}
