//! Fused sources.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Order};

use super::iota;
use super::properties::random_shape;
use crate::harness::{Bench, Checked};
use crate::matrix::hash;
use crate::reference::group_along;

cases!(
    match_the_host_along_random_axes,
    nearest_centroid,
    masked_mean,
    maps_of_maps,
    narrow_maps_are_rounded_stored_or_not,
    bad_expressions
);

async fn match_the_host_along_random_axes(bench: &Bench) -> Checked {
    let mut rng = Rng::with_seed(3);
    for queue in [&bench.native, &bench.cramped] {
        for _ in 0..20 {
            let (shape, axes) = random_shape(&mut rng, 5000);
            let narrow: Vec<u64> =
                shape.iter().map(|&len| if rng.bool() { len } else { 1 }).collect();
            let x =
                iota(shape.iter().product::<u64>() as u32, |n| n.wrapping_mul(2_654_435_761) >> 20);
            let y = iota(narrow.iter().product::<u64>() as u32, |n| (n * 7) as u8);
            let shift = rng.u32(..1000);
            let source = Expression::<u32>::new(queue, "x * y + index.lo % 5u + shift")
                .input("x", queue.upload(&x)?.view_in(&shape, Order::ColumnMajor)?)
                .input("y", queue.upload(&y)?.view(&narrow)?)
                .constant("shift", shift);

            let row_major = |at: &[u64], shape: &[u64]| {
                at.iter().zip(shape).fold(0, |n, (at, len)| n * len + at % len) as usize
            };
            let column_major = |at: &[u64]| {
                at.iter().zip(&shape).rev().fold(0, |n, (at, len)| n * len + at) as usize
            };
            let value = |at: &[u64]| {
                x[column_major(at)] * u32::from(y[row_major(at, &narrow)])
                    + row_major(at, &shape) as u32 % 5
                    + shift
            };
            let groups = group_along(&shape, &axes, value);
            let hashes = source.reduce(hash()).axes(&axes).await?;
            let argmaxes = source.reduce(ArgMax).axes(&axes).await?;
            ensure_eq!(
                (hashes.as_slice().len(), argmaxes.as_slice().len()),
                (groups.len(), groups.len())
            );
            for ((group, hash), argmax) in
                groups.iter().zip(hashes.into_vec()).zip(argmaxes.into_vec())
            {
                let step = |hash: u32, (value, index): (&u32, u32)| {
                    hash.wrapping_mul(31).wrapping_add(value + index)
                };
                ensure_eq!(hash, group.iter().zip(0..).fold(0, step));
                ensure_eq!(
                    argmax.index(),
                    group
                        .iter()
                        .position(|value| Some(value) == group.iter().max())
                        .map(|n| n as u64)
                );
            }
        }
    }
    Ok(())
}

async fn nearest_centroid(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let centroids = [[0.0f32, 0.0, 0.0], [10.0, 0.0, 0.0], [0.0, 10.0, 5.0]];
    let points =
        iota(500, |n| centroids[(n * n % 3 + n % 2) as usize].map(|x| x + (n as f32).sin()));
    let distances = Expression::<f32>::new(queue, "distance(point, centroid)")
        .input("point", queue.upload(&points)?.view([500, 1])?)
        .input("centroid", &queue.upload(&centroids)?);
    let nearest = distances.reduce(ArgMin.index_only()).axes([1]).await?;
    ensure_eq!(
        nearest.as_slice().iter().map(|index| index.get()).collect::<Vec<_>>(),
        iota(500, |n| Some((n * n % 3 + n % 2).into()))
    );
    Ok(())
}

async fn masked_mean(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let masked = Expression::<f32>::new(queue, "select(wycl_f32_from_bits(0x7fc00000u), x, keep)")
        .input("x", &queue.upload(&[1.0f32, 50.0, 3.0])?)
        .input("keep", &queue.upload(&[true, false, true])?);
    ensure_eq!(masked.reduce(Mean.skip_nan()).await?, 2.0);
    Ok(())
}

/// Each map has its own names, and the index of its own shape.
async fn maps_of_maps(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let (bytes, rows) = (iota(3000, |n| (n * 7) as u8), iota(3, |n| n * 1000));
        let numbered = queue.upload(&bytes)?.map::<[u32; 2]>("vec2(twice(x) + shift, index.lo)");
        let numbered = numbered
            .constant("shift", 5u32)
            .functions("fn twice(n: u32) -> u32 { return 2u * n; }");
        let table = numbered
            .map::<u32>("x.x * x.y + row + shift")
            .input("row", queue.upload(&rows)?.view([3, 1])?)
            .constant("shift", 9u32)
            .map::<u32>("return twice(x);")
            .functions("fn twice(n: u32) -> u32 { return n + n; }");
        let value = |at: &[u64]| {
            let (byte, row) = (u64::from(bytes[at[1] as usize]), u64::from(rows[at[0] as usize]));
            2 * ((2 * byte + 5) * at[1] + row + 9)
        };
        for axes in [&[0, 1][..], &[0], &[1]] {
            let groups = group_along(&[3, 3000], axes, value);
            let expected: Vec<u64> = groups.iter().map(|group| group.iter().sum()).collect();
            ensure_eq!(table.reduce(Sum).axes(axes).await?.into_vec(), expected);
        }
        let numbered = table.map::<u32>("x ^ index.lo").await?.into_vec();
        ensure_eq!(
            numbered,
            iota(9000, |n| value(&[(n / 3000).into(), (n % 3000).into()]) as u32 ^ n)
        );
    }

    let x = bench.native.upload(&[1u32, 2])?;
    let look_up = |source: Expression<u32>, table: &[u32]| {
        let table = bench.native.upload(table)?;
        Ok::<_, Error>(source.map::<u32>("table_load(x)").read("table", &table))
    };
    let twice = look_up(look_up(x.map("x"), &[2, 1, 0])?, &[100, 200, 400])?;
    ensure_eq!(twice.reduce(Sum).await?, 300);
    let chain = |len| (0..len).fold(x.map::<u32>("x"), |source, _| source.map("3u * x + index.lo"));
    ensure_eq!(chain(16).reduce(Sum).await?, 3 * 3u64.pow(16) + (3u64.pow(16) - 1) / 2);
    let long = [0, 1].map(|n| (0..70).fold(n + 1, |x: u32, _| x.wrapping_mul(3).wrapping_add(n)));
    ensure_eq!(*chain(70).await?, long);
    ensure_error!(chain(1).input("x", &x).reduce(Sum).await, Error::InvalidName { .. });
    let misnamed = chain(0).constant("if", 1u32).map::<u32>("x");
    ensure_error!(misnamed.reduce(Sum).await, Error::InvalidName { name, .. } if name == "if");
    let misspelt = chain(0).map::<u32>("x + y").map::<u32>("x");
    ensure_error!(misspelt.reduce(Sum).await, Error::Shader { location: Some(at), .. } if at.source_line == "x + y");
    Ok(())
}

async fn narrow_maps_are_rounded_stored_or_not(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let words = queue.upload(&[300u32, 200])?;
    let bytes = words.map::<u8>("x");
    ensure_eq!(bytes.reduce((Max, Min, Sum)).await?, (200, 44, 244));
    ensure_eq!(bytes.map::<u32>("x / 2u").await?.as_slice(), [22, 100]);
    let mixed = words.map::<([i8; 2], u32)>("Value(vec2(i32(x), -i32(x)), x)");
    let parts = mixed.map::<[i32; 3]>("vec3(x._0, i32(x._1))").await?;
    ensure_eq!(parts.as_slice(), [[44, -44, 300], [-56, 56, 200]]);

    let floats = queue.upload(&[1.0001f32, 1.0002, 2.0, 70_000.0])?;
    let halves = floats.map::<wycl::f16>("x");
    let runs = halves.runs().values().await?.into_vec();
    ensure_eq!(runs, [1.0, 2.0, f32::INFINITY].map(wycl::f16::from_f32));
    ensure_eq!(floats.map::<wycl::bf16>("x").reduce(Sum).await?, 4.0 + 70_144.0);
    Ok(())
}

async fn bad_expressions(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (two, three) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
    let with_x = |body| Expression::<f32>::new(queue, body).input("x", &two);
    ensure_error!(with_x("x").input("y", &three).reduce(Sum).await, Error::InvalidShape { .. });
    ensure_error!(with_x("x").input("x", &two).reduce(Sum).await, Error::InvalidName { .. });
    ensure_error!(
        with_x("x").input("y", &bench.cramped.zeros::<f32>(2)?).reduce(Sum).await,
        Error::WrongDevice
    );
    let many = (0..128).fold(with_x("x"), |source, n| source.input(&format!("x{n}"), &two));
    ensure_error!(many.reduce(Sum).await, Error::LimitExceeded { requested: 129, limit: 128, .. });
    let at = super::operators::location(with_x("x * z").reduce(Sum).await)?;
    ensure_eq!((&*at.label, at.line, at.column), ("expression", 1, 5));
    Ok(())
}
