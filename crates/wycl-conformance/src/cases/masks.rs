//! Masks.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{CountNonZero, Error, Partial};

use super::properties::random_shape;
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};
use crate::matrix::hash;
use crate::reference::group_along;

cases!(
    match_the_host_along_random_axes,
    hide_nan_from_every_statistic,
    over_segments_and_in_partials,
    bad_masks
);

async fn match_the_host_along_random_axes(bench: &Bench) -> Checked {
    let mut rng = Rng::with_seed(21);
    for queue in [&bench.native, &bench.cramped] {
        for _ in 0..15 {
            let (shape, axes) = random_shape(&mut rng, 5000);
            let narrow: Vec<u64> =
                shape.iter().map(|&len| if rng.u8(..3) > 0 { len } else { 1 }).collect();
            let values = iota(shape.iter().product::<u64>() as u32, |n| scrambled(n) >> 24);
            let keeps: Vec<_> =
                (0..narrow.iter().product()).map(|_: u64| rng.u8(..3) > 0).collect();
            let (x, mask) =
                (queue.upload(&values)?.view(&shape)?, queue.upload(&keeps)?.view(&narrow)?);
            let found = x.reduce((hash(), ArgMax.index_only())).axes(&axes).mask(&mask).await?;

            let place = |at: &[u64], shape: &[u64]| {
                at.iter().zip(shape).fold(0, |n, (at, len)| n * len + at % len) as usize
            };
            let groups = group_along(&shape, &axes, |at| {
                keeps[place(at, &narrow)].then(|| values[place(at, &shape)])
            });
            ensure_eq!(found.as_slice().len(), groups.len());
            for (group, (hash, index)) in groups.iter().zip(found.into_vec()) {
                let kept =
                    || group.iter().zip(0..).filter_map(|(value, index)| Some(((*value)?, index)));
                let in_order = kept().fold(0u32, |hash, (value, index)| {
                    hash.wrapping_mul(31).wrapping_add(value + index)
                });
                let best = kept().min_by_key(|(value, _)| !value).map(|(_, index)| index.into());
                ensure_eq!((hash, index.get()), (in_order, best));
            }
        }
    }
    Ok(())
}

async fn hide_nan_from_every_statistic(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let values = iota(9000, |n| if n % 3 == 0 { f32::NAN } else { (n % 4) as f32 });
    let (x, valid) = (queue.upload(&values)?, queue.upload(&iota(9000, |n| n % 3 != 0))?);
    let (total, mean, variance, exact, count) =
        x.reduce((Sum, Mean, Variance, ExactSum, CountNonZero)).mask(&valid).await?;
    ensure_eq!((total, mean, exact, count), (9000.0, 1.5, 9000.0, 4500));
    ensure!((variance - 1.25).abs() < 1e-5, "{variance}");
    ensure_eq!(x.reduce(Sum.init(1.0)).mask(&valid).mask(x.map("x > 2.0")).await?, 4501.0);

    let as_gpu = bench.queue(Limits::Portable);
    let keeps = as_gpu.upload(&iota(9000, |n| n % 3 != 0))?;
    ensure_eq!(as_gpu.upload(&values)?.reduce(Mean).mask(keeps).await?, 1.5);

    let nothing = queue.upload(&[false])?;
    let (mean, peak, index) =
        x.reduce((Mean, Max, ArgMin.index_only().as_u32())).mask(&nothing).await?;
    ensure!(mean.is_nan() && peak.is_nan() && index == u32::MAX, "{mean}, {peak}, {index}");
    Ok(())
}

async fn over_segments_and_in_partials(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = Expression::<u32>::iota(queue, [3000]);
    let sums =
        x.reduce(Sum).mask(x.map("x % 2u == 1u")).segments_from_host(&[0, 1, 10, 3000]).await?;
    ensure_eq!(sums.into_vec(), [0, 25, 1500 * 1500 - 25]);

    let masked = x.reduce(ArgMax).mask(x.map("x < 7u")).partial(0).await?;
    let plain = queue.upload(&[6u32, 2])?.reduce(ArgMax).partial(3000).await?;
    let best =
        Partial::merge(queue, ArgMax, [&plain, &masked]).await?.finish(queue, ArgMax).await?;
    ensure_eq!((best.value(), best.index()), (6, Some(6)));
    Ok(())
}

async fn bad_masks(bench: &Bench) -> Checked {
    let (x, mask) =
        (bench.native.upload(&[1u32, 2])?, bench.native.upload(&[true, false, true, true])?);
    for misfit in [mask.view([4])?, mask.view([2, 2])?] {
        ensure_error!(x.reduce(Sum).mask(misfit).await, Error::InvalidShape { input, .. } if input == "the mask");
    }
    ensure_error!(x.reduce(Sum).mask(bench.portable.upload(&[true])?).await, Error::WrongDevice);
    ensure_error!(
        x.reduce(Custom::binary("b")).mask(mask.slice(..2)?).await,
        Error::InvalidOperator { .. }
    );
    ensure_eq!(x.reduce(Custom::binary("b").init(9)).mask(mask.slice(..2)?).await?, 1);
    Ok(())
}
