//! Calls as the sources of other calls, and the lengths that travel between them.

use wycl::prelude::*;
use wycl::{Array, Error};

use super::{iota, scrambled};
use crate::harness::{Bench, Checked, ensure_same};

cases!(
    a_length_travels,
    a_length_is_left_or_replaced_only_on_request,
    one_selected_side_is_refused,
    two_selected_sides_are_paired,
    a_prefix_is_a_place,
    a_prefix_is_an_accessor,
    offsets_have_a_length,
    every_operand_may_be_a_call,
    results_change_their_shape,
    masked_sorts_keep_bits_and_indices,
    layer_norm,
    generic_code,
    a_mistake_names_its_step_and_changes_nothing,
);

fn signed(queue: &Queue) -> wycl::Result<Buffer<f32>> {
    queue.upload(&[8.0, -2.0, 1.0, 4.0])
}

async fn a_length_travels(bench: &Bench) -> Checked {
    async fn least_and_middle(x: impl Source<f32>) -> wycl::Result<[(f32, f32, usize); 2]> {
        let stored = x.to_device()?;
        Ok([
            (x.reduce(Min).await?, x.median().await?, x.to_host().await?.len()),
            (stored.reduce(Min).await?, stored.median().await?, stored.download().await?.len()),
        ])
    }
    let x = signed(&bench.native)?;
    let (lazy, kept) = (x.select("x > 0.0"), x.select("x > 0.0").to_device()?);
    for kept in [lazy.to_expression(), kept.to_expression(), kept.map("x")] {
        ensure_eq!(least_and_middle(kept.sort()).await?, [(1.0, 4.0, 3); 2]);
        ensure_eq!(least_and_middle(kept.scan(Sum)).await?, [(8.0, 9.0, 3); 2]);
        ensure_eq!(least_and_middle(kept.sort().with_values(&kept).split().1).await?[0].0, 1.0);
        ensure_eq!(least_and_middle(kept).await?, [(1.0, 4.0, 3); 2]);
    }

    let table = bench.native.upload(&iota(12, |n| (n * 5 % 12) as f32 + 1.0))?.view([4, 3])?;
    let rows = table.select(bench.native.upload(&[false, true, false, true])?).axis(0);
    ensure_eq!(*rows.reduce(Max).axis(1).to_device()?.download().await?, [9.0, 10.0]);
    ensure_eq!(*rows.transpose().reduce(Min).axis(1).await?, [4.0, 3.0, 2.0]);
    ensure_eq!(*rows.sort().await?, [2.0, 3.0, 4.0, 8.0, 9.0, 10.0]);
    ensure_eq!(*rows.transpose().sort().axis(1).await?, [4.0, 10.0, 3.0, 9.0, 2.0, 8.0]);
    ensure_eq!(
        *rows.transpose().scan(Max).to_device()?.download().await?,
        [4.0, 10.0, 10.0, 10.0, 10.0, 10.0]
    );
    ensure_eq!(rows.top(1).axis(1).split().0.reduce(Min).await?, 9.0);
    let weights = bench.native.upload(&[1.0f32, 0.0, 2.0])?.map::<f32>("x").broadcast([4, 3]);
    ensure_eq!(rows.map::<f32>("x * weight").input("weight", weights).reduce(Sum).await?, 34.0);
    let nothing = table.slice(0, ..0)?.first_along(1, &bench.native.upload(&[2])?)?;
    ensure_eq!(nothing.scan(Sum).to_device()?.download().await?.len(), 0);
    ensure_eq!(rows.median().axis(1).reduce(Count).await?, 2);
    Ok(())
}

async fn a_length_is_left_or_replaced_only_on_request(bench: &Bench) -> Checked {
    let (queue, kept) = (&bench.native, signed(&bench.native)?.select("x > 0.0").to_device()?);
    let sorted = kept.sort().to_device()?;
    ensure_eq!(sorted.as_buffer()?.download().await?, [1.0, 4.0, 8.0, 0.0]);
    ensure_eq!(sorted.as_view()?.reduce(Min).await?, 0.0);
    ensure_eq!(
        *sorted.first(&kept.count()?)?.zip(&kept).await?,
        [(1.0, 8.0), (4.0, 1.0), (8.0, 4.0)]
    );
    ensure_eq!(*sorted.first(&queue.upload(&[2])?)?.download().await?, [1.0, 4.0]);
    ensure_error!(sorted.slice(0, 1..), Error::InvalidView { .. });
    ensure_error!(sorted.reshape([2, 2]), Error::InvalidView { .. });
    for (range, expected) in
        [(0..2, &[1.0, 4.0][..]), (1..4, &[4.0, 8.0]), (3..4, &[]), (2..2, &[])]
    {
        ensure_eq!(*kept.sort().slice(0, range.clone()).await?, *expected);
        let doubled = sorted.map::<f32>("2.0 * x").slice(-1, range).to_device()?;
        ensure_eq!(doubled.reduce(Sum).await?, 2.0 * expected.iter().sum::<f32>());
    }
    ensure_error!(kept.sort().slice_by(0, .., -1).await, Error::InvalidView { .. });
    let through_a_view = queue.submit(|h| {
        h.read_view("x", &sorted);
        h.single_task("_ = x_load(0u);")
    });
    ensure_error!(through_a_view, Error::InvalidView { .. });
    let one = queue.upload(&[1u32])?.select("x > 5u").to_device()?;
    let as_a_variable = queue.submit(|h| {
        h.reduction::<u32, _>("peak", &one, Max);
        h.parallel_for([4], "peak_combine(id.x);")
    });
    ensure_error!(as_a_variable, Error::InvalidView { .. });
    Ok(())
}

async fn one_selected_side_is_refused(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, signed(&bench.native)?);
    let (keys, kept) = (queue.upload(&[0u32, 0, 1, 1])?, x.select("x > 0.0").to_device()?);
    let some_keys = keys.select(x.map::<bool>("x > 0.0"));
    for refused in [
        kept.reduce(Sum).by_key(&keys, 2).await.map(drop),
        x.reduce(Sum).by_key(&some_keys, 2).await.map(drop),
        kept.zip(&x).await.map(drop),
        x.zip(kept.scan(Sum).to_device()?).await.map(drop),
        kept.sort().values(&keys).await.map(drop),
        kept.reduce(Sum).mask(keys.map::<bool>("x > 0u")).await.map(drop),
        kept.histogram(Bins::fitted(2)).weights(&x).await.map(drop),
        kept.reduce(Sum).by_runs(&keys).await.map(drop),
    ] {
        ensure_error!(refused, Error::InvalidArgument { cause, .. }
            if ["mask", "select both", "`first`"].iter().all(|way| cause.contains(way)));
    }
    ensure_eq!(*kept.as_buffer()?.reduce(Sum).by_key(&keys, 2).await?, [9.0, 4.0]);
    ensure_eq!(*kept.reduce(Sum).by_key(keys.first(&kept.count()?)?, 2).await?, [9.0, 4.0]);
    ensure_eq!(kept.zip(Expression::<u32>::iota(queue, [4])).await?.last(), Some(&(4.0, 2)));
    ensure_eq!(kept.zip(x.reduce(Min)).await?.last(), Some(&(4.0, -2.0)));
    Ok(())
}

async fn two_selected_sides_are_paired(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, signed(&bench.native)?);
    let (keys, keeps) = (queue.upload(&[0u32, 0, 1, 1])?, x.map::<bool>("x > 0.0"));
    let pairs = [(8.0, 0), (1.0, 1), (4.0, 1)];
    ensure_eq!(*x.select(&keeps).zip(keys.select(&keeps)).await?, pairs);
    ensure_eq!(*x.select(&keeps).to_device()?.zip(keys.select(&keeps).to_device()?).await?, pairs);
    ensure_eq!(*x.select(&keeps).reduce(Sum).by_key(keys.select(&keeps), 2).await?, [8.0, 5.0]);

    let uneven = x.select(&keeps).zip(keys.select("x > 0u")).map::<f32>("x._0").reduce(Sum);
    let total = uneven.to_device()?;
    ensure_error!(total.download().await, Error::LengthsDiffer);
    total.fill(2.0)?;
    ensure_eq!(total.download().await?, [2.0]);
    Ok(())
}

async fn a_prefix_is_a_place(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, signed(&bench.native)?);
    let (room, count) = (queue.upload(&[7.0f32; 6])?, queue.upload(&[1u32])?);
    let (sorted, place) = (x.select("x > 0.0").sort(), room.first(&count)?);
    sorted.clone().write_to(&place)?;
    ensure_eq!(room.download().await?, [1.0, 4.0, 8.0, 7.0, 7.0, 7.0]);
    ensure_eq!(count.download().await?, [3]);
    x.scan(Sum).write_to(&place)?;
    ensure_eq!(*place.download().await?, [8.0, 6.0, 7.0, 11.0]);
    place.sort().write_to(&place)?;
    ensure_eq!(*place.download().await?, [6.0, 7.0, 8.0, 11.0]);
    sorted.clone().write_to(room.slice(..4)?)?;
    ensure_eq!(room.download().await?, [1.0, 4.0, 8.0, 11.0, 7.0, 7.0]);

    let short = room.slice(..2)?.first(&count)?;
    sorted.write_to(&short)?;
    ensure_error!(short.download().await, Error::LengthPastCapacity);
    ensure_error!(x.sort().write_to(&short), Error::InvalidShape { .. });
    Ok(())
}

async fn a_prefix_is_an_accessor(bench: &Bench) -> Checked {
    let (queue, kept) = (&bench.native, signed(&bench.native)?.select("x > 0.0").to_device()?);
    let seen = queue.zeros::<f32>(2)?;
    queue.submit(|h| {
        h.read_write("v", &kept);
        h.parallel_for([kept.capacity()], "v_store(id.x, v_load(id.x) + 1.0);")
    })?;
    queue.submit(|h| {
        h.read("v", &kept);
        h.write("seen", &seen);
        h.single_task("seen[0] = f32(v_len()); seen[1] = v_load(v_len() - 1u);")
    })?;
    ensure_eq!(seen.download().await?, [3.0, 5.0]);
    ensure_eq!(kept.as_buffer()?.download().await?, [9.0, 2.0, 5.0, 0.0]);
    let last = Expression::<f32>::new(queue, "v_load(v_len() - 1u) + v_load(v_len())");
    ensure_eq!(*last.read("v", kept.sort()).await?, [9.0]);
    Ok(())
}

async fn offsets_have_a_length(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let shops = queue.upload(&[70u32, 9, 70, 70, 3, 9])?;
    let (shops, prices) =
        shops.sort().with_values(queue.upload(&[2.0f32, 3.0, 8.0, 4.0, 1.0, 6.0])?).split();
    let offsets = shops.runs().offsets::<u32>();
    let kept = offsets.clone().to_device()?;
    ensure_eq!(*prices.median().segments(&offsets).await?, [1.0, 4.5, 4.0]);
    ensure_eq!(
        *prices.reduce(Sum).segments(&kept).to_device()?.download().await?,
        [1.0, 9.0, 14.0]
    );
    ensure_eq!(*prices.scan(Sum).segments(&kept).await?, [1.0, 3.0, 9.0, 2.0, 10.0, 14.0]);
    ensure_eq!(*prices.sort().segments(&offsets).await?, [1.0, 3.0, 6.0, 2.0, 4.0, 8.0]);
    ensure_eq!(*prices.top(1).segments(&offsets).await?.0, [1.0, 6.0, 8.0]);
    let halves = prices.histogram(Bins::even(2, 0.0..=8.0)).segments(&kept).await?;
    ensure_eq!((halves.shape(), &*halves), (&[3, 2][..], &[1, 0, 1, 1, 1, 2][..]));
    let fitted = queue.upload(&[f32::INFINITY, 1.0, 2.0, 3.0, 50.0])?.histogram(Bins::fitted(2));
    let (counts, edges) = fitted.segments_from_host(&[1, 4]).with_edges().await?;
    ensure_eq!((&*counts, &*edges), (&[1, 2][..], &[1.0, 2.0, 3.0][..]));
    let sizes = prices.reduce(Count).segments(&offsets);
    ensure_eq!(sizes.reduce(Min).await?, 1);
    Ok(())
}

async fn every_operand_may_be_a_call(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[3u32, 0, 2, 1])?;
    let (sorted, running) = (x.sort(), x.scan(WrappingSum));
    let is_late = x.map::<bool>("x == 2u").scan(Any);
    ensure_eq!(running.reduce(Sum).mask(&is_late).await?, 11);
    ensure_eq!(*running.select(&is_late).await?, [5, 6]);
    ensure_eq!(*running.reduce(Sum).by_key(x.argsort(), 4).await?, [6, 3, 5, 3]);
    ensure_eq!(*sorted.reduce(Sum).by_runs(&running).split().1.await?, [1, 2, 3]);
    ensure_eq!(*running.reduce(Sum).segments(&sorted).await?, [3, 3, 5]);
    ensure_eq!(*sorted.histogram(Bins::even(2, 0.0..=4.0)).weights(&running).await?, [6, 11]);
    ensure_eq!(*x.sort().values(&running).await?, [3, 6, 5, 3]);
    ensure_eq!(*x.map::<u32>("table[x]").read("table", &running).await?, [6, 3, 5, 3]);

    let (values, counts) = running.unique().with_counts::<u32>().split();
    ensure_eq!(*values.zip(&counts).await?, [(3, 2), (5, 1), (6, 1)]);
    let (counts, edges) = running.histogram(Bins::fitted(3)).with_edges().split();
    ensure_eq!(*counts.zip(edges.slice(0, 1..)).await?, [(2, 4.0), (0, 5.0), (2, 6.0)]);
    let (odd, even) = running.partition("x % 2u == 1u").split();
    ensure_eq!(*odd.reduce(Sum).zip(even.reduce(Sum)).await?, [(11, 6)]);
    Ok(())
}

async fn results_change_their_shape(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(24, scrambled))?.view([2, 3, 4])?;
    let (plain, placed) = (x.map::<u32>("x >> 3u"), x.map::<u32>("x + index.lo"));
    let broad = x.zip(x.reduce(Max).axis(1).keepdims()).map::<u32>("x._1 - x._0");
    for source in [plain, placed, broad, x.scan(WrappingSum).axis(1).map("x")] {
        let stored = source.to_device()?;
        let lazy = source.permute([2, 0, 1]).slice_by(0, 1.., -2).transpose().slice(0, 1..);
        let eager = stored.permute([2, 0, 1])?.slice_by(0, 1.., -2)?.transpose().slice(0, 1..)?;
        let expected = eager.download().await?;
        ensure_eq!(lazy.clone().await?, expected);
        ensure_eq!(*lazy.reshape([4, 2]).await?, *expected);
        ensure_eq!(
            source.reshape([6, 4]).reduce(Max).axis(0).await?,
            stored.reduce(Max).axes([0, 1]).await?
        );
    }
    ensure_error!(x.sort().reshape([5]).await, Error::InvalidView { .. });
    ensure_error!(x.sort().slice(1, ..).await, Error::InvalidAxis { .. });
    Ok(())
}

async fn masked_sorts_keep_bits_and_indices(bench: &Bench) -> Checked {
    let bits = [0x7c01, 0x4000, 0x3c00, 0xfe55, 0x4200, 0x0001];
    let x = bench.native.upload(&bits.map(f16::from_bits))?.view([2, 3])?;
    let sort = x.sort().mask(bench.native.upload(&[true, false, true])?);
    let bits_at = |places: &[usize]| Vec::from_iter(places.iter().map(|&n| bits[n]));
    let bits_of = |found: Array<f16>| Vec::from_iter(found.iter().map(|x| x.to_bits()));
    let (keys, indices) = sort.clone().with_indices::<u32>().await?;
    ensure_eq!((bits_of(keys), &*indices), (bits_at(&[5, 2, 0, 3]), &[5, 2, 0, 3][..]));
    ensure_eq!(bits_of(sort.clone().values(&x).await?), bits_at(&[5, 2, 0, 3]));
    let (keys, indices) = sort.clone().axis(1).with_indices::<u64>().await?;
    ensure_eq!((bits_of(keys), &*indices), (bits_at(&[2, 0, 1, 5, 3, 4]), &[2, 0, 1, 2, 0, 1][..]));
    ensure_eq!(bits_of(sort.axis(1).descending().values(&x).await?), bits_at(&[0, 2, 1, 3, 5, 4]));
    Ok(())
}

async fn layer_norm(bench: &Bench) -> Checked {
    let (queue, host) = (&bench.portable, iota(6 * 50, |n| (scrambled(n) % 1000) as f32 / 10.0));
    let (weights, biases) = (iota(50, |n| n as f32 - 7.0), iota(50, |n| 0.5 * n as f32));
    let x = queue.upload(&host)?.view([6, 50])?;
    let normed = x
        .map::<f32>("(x - mean) / sqrt(variance + 1e-5) * weight + bias")
        .input("mean", x.reduce(Mean).axis(-1).keepdims())
        .input("variance", x.reduce(Variance).axis(-1).keepdims())
        .input("weight", queue.upload(&weights)?)
        .input("bias", queue.upload(&biases)?);
    for (row, found) in host.chunks(50).zip(normed.await?.chunks(50)) {
        let mean = row.iter().sum::<f32>() / 50.0;
        let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / 50.0;
        for n in 0..50 {
            let expected = (row[n] - mean) / (variance + 1e-5).sqrt() * weights[n] + biases[n];
            ensure!((found[n] - expected).abs() < 1e-3, "{} for {expected}", found[n]);
        }
    }
    Ok(())
}

async fn generic_code(bench: &Bench) -> Checked {
    async fn verbs(x: impl Source<f32>) -> wycl::Result<(f32, f32, Array<u64>, usize)> {
        let (last, bins) = (x.scan(Sum).reduce(Max), x.histogram(Bins::fitted(2)));
        Ok((x.reduce(Sum).await?, last.await?, bins.await?, x.sort().nonzero().await?.len()))
    }
    let x = signed(&bench.native)?;
    let expected = verbs(&x).await?;
    ensure_eq!((expected.0, expected.1, &*expected.2, expected.3), (11.0, 11.0, &[2, 2][..], 4));
    ensure_eq!(verbs(x.view([2, 2])?).await?, expected);
    ensure_eq!(verbs(x.select("true")).await?, expected);
    ensure_eq!(verbs(Box::new(x.map::<f32>("x"))).await?, expected);
    ensure_same(&Vec::from_iter(x.sort().await?), &[-2.0, 1.0, 4.0, 8.0], "an array's elements")
}

async fn a_mistake_names_its_step_and_changes_nothing(bench: &Bench) -> Checked {
    let (queue, x) = (&bench.native, signed(&bench.native)?);
    let (three, keys) = (queue.zeros::<f32>(3)?, queue.upload(&[0u32, 5, 1, 1])?);
    let steps = [
        (x.scan(Sum).axis(2).map::<f32>("x"), "scan", line!()),
        (x.zip(&three).map("x._0"), "zip", line!()),
        (x.top(9).split().0, "top", line!()),
        (x.sort().reshape([3]), "reshape", line!()),
    ];
    let mistakes_in_wgsl = [
        (x.map::<f32>("x + typo"), "map", line!()),
        (x.map::<f32>("typo + f32(index.lo)").transpose(), "map", line!()),
        (x.scan(Sum).mask("x > nothing").map("x"), "mask", line!()),
    ];
    // A browser finds these only after the call has returned.
    let found_at_once = mistakes_in_wgsl.into_iter().filter(|_| !cfg!(target_family = "wasm"));
    for (step, name, line) in steps.into_iter().chain(found_at_once) {
        let chain = step.map::<f32>("x + 1.0").sort().scan(Sum).zip(x.scan(Max)).map::<f32>("x._0");
        let message = chain.write_to(&x).err().map(|error| error.to_string()).unwrap_or_default();
        ensure!(message.ends_with(&format!("`{name}` at {}:{line}", file!())), "{message}");
        ensure_eq!(x.download().await?, [8.0, -2.0, 1.0, 4.0]);
    }
    let (kept, line) = (x.select("x > 0.0").zip(x.select("x != -2.0")), line!());
    let message =
        kept.zip(x.select("true")).await.err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(
        message.ends_with(&format!("`zip` at {}:{line}, or a later step", file!())),
        "{message}"
    );
    let (late, line) = (x.reduce(Sum).by_key(&keys, 2), line!());
    let message = late.sort().await.err().map(|error| error.to_string()).unwrap_or_default();
    ensure!(message.ends_with(&format!("`by_key` at {}:{line}", file!())), "{message}");
    Ok(())
}
