//! Fused sources.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Order};

use super::iota;
use super::properties::{group_along, random_shape};
use crate::harness::{Bench, Checked};
use crate::matrix::hash;

cases!(match_the_host_along_random_axes, nearest_centroid, masked_mean, bad_expressions);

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

async fn bad_expressions(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (two, three) = (queue.zeros::<f32>(2)?, queue.zeros::<f32>(3)?);
    let with_x = |body| Expression::<f32>::new(queue, body).input("x", &two);
    ensure_error!(with_x("x").input("y", &three).reduce(Sum).await, Error::ShapeMismatch { .. });
    ensure_error!(with_x("x").input("x", &two).reduce(Sum).await, Error::InvalidName { .. });
    ensure_error!(
        with_x("x").input("y", &bench.cramped.zeros::<f32>(2)?).reduce(Sum).await,
        Error::WrongDevice
    );
    let five =
        ["a", "b", "c", "d"].into_iter().fold(with_x("x"), |source, name| source.input(name, &two));
    ensure_error!(five.reduce(Sum).await, Error::LimitExceeded { requested: 5, limit: 4, .. });
    let at = super::operators::location(with_x("x * z").reduce(Sum).await)?;
    ensure_eq!((&*at.label, at.line, at.column), ("expression", 1, 5));
    Ok(())
}
