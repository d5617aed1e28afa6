//! Faults that users have reported against other libraries' whole-buffer reductions.

use wycl::prelude::*;
use wycl::{Error, Extremum, Scalar, f16};

use super::iota;
use crate::harness::{Bench, Checked};

cases!(
    nan_rules,
    no_finite_identity_leaks,
    ties_and_zeros,
    subnormals_count,
    no_position_is_missed,
    integers_stay_integers,
    narrow_types_widen,
    init_counts_once,
    any_start,
    larger_than_one_binding,
    results_repeat,
    nothing_to_reduce,
    f64_needs_the_adapter,
    results_go_anywhere,
    plans_share_a_submission,
    new_lengths_compile_nothing,
);

async fn nan_rules(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[3.0, f32::NAN, 1.0, 5.0])?;
    let (max, argmax, argmin) = x.reduce((Max, ArgMax, ArgMin)).await?;
    ensure!(max.is_nan() && argmax.value().is_nan(), "max {max}, argmax {argmax:?}");
    ensure_eq!((argmax.index(), argmin.index()), (Some(1), Some(1)));
    ensure_eq!(
        x.reduce((Max, ArgMin, Sum, Mean).skip_nan()).await?,
        (5.0, Extremum::new(1.0, Some(2)), 9.0, 3.0)
    );
    let (max, argmin, sum, mean) =
        x.slice(1..2)?.reduce((Max, ArgMin, Sum, Mean).skip_nan()).await?;
    ensure!(
        max.is_nan() && argmin.index().is_none() && sum == 0.0 && mean.is_nan(),
        "{max} {argmin:?} {sum} {mean}"
    );
    Ok(())
}

async fn no_finite_identity_leaks(bench: &Bench) -> Checked {
    for (value, len) in [(f32::INFINITY, 10), (-f32::INFINITY, 2), (f32::MAX, 1), (f32::MIN, 5000)]
    {
        let first = Extremum::new(value, Some(0));
        let x = bench.native.upload(&vec![value; len])?;
        ensure_eq!(x.reduce((Min, Max, ArgMin, ArgMax)).await?, (value, value, first, first));
    }
    Ok(())
}

async fn ties_and_zeros(bench: &Bench) -> Checked {
    let sevens = iota(5000, |n| if [33, 1024, 4999].contains(&n) { 7.0f32 } else { 0.0 });
    for queue in bench.queues() {
        let (first, last) = queue.upload(&sevens)?.reduce((ArgMax, ArgMax.last())).await?;
        ensure_eq!((first.index(), last.index()), (Some(33), Some(4999)));
    }
    for zeros in [[0.0f32, -0.0], [-0.0, 0.0]] {
        let (min, max, argmin, argmax) =
            bench.native.upload(&zeros)?.reduce((Min, Max, ArgMin, ArgMax)).await?;
        ensure_eq!(
            [min, max, argmin.value(), argmax.value()].map(f32::to_bits),
            [-0.0, 0.0, zeros[0], zeros[0]].map(f32::to_bits)
        );
        ensure_eq!((argmin.index(), argmax.index()), (Some(0), Some(0)));
    }
    Ok(())
}

async fn subnormals_count(bench: &Bench) -> Checked {
    let x = bench.native.upload(&[0.0f32, 1.4e-45, -1.4e-45, 0.0])?;
    let (min, max, argmin, argmax) = x.reduce((Min, Max, ArgMin, ArgMax)).await?;
    ensure_eq!((min, max, argmin.index(), argmax.index()), (-1.4e-45, 1.4e-45, Some(2), Some(1)));
    Ok(())
}

/// Slides a window of `len` over a lone 1, which so takes every position, at every alignment.
async fn sweep<T: Scalar>(queue: &Queue, len: u64, one: T) -> Checked
where
    T::Sum: PartialEq + std::fmt::Debug,
{
    let (line, results) = (queue.zeros::<T>(2 * len - 1)?, queue.zeros(len)?);
    line.slice(len - 1..len)?.fill(one)?;
    let window = |position: u64| line.slice(len - 1 - position..2 * len - 1 - position);
    let plan = |position| {
        window(position)?
            .reduce((ArgMax.index_only(), Sum))
            .prepare(&results.slice(position..=position)?)
    };
    queue.run(&(0..len).map(plan).collect::<wycl::Result<Vec<_>>>()?)?;
    let total = line.slice(len - 1..len)?.reduce(Sum).await?;
    for (position, (index, sum)) in (0..).zip(results.download().await?) {
        ensure_eq!((index.get(), sum), (Some(position), total));
    }
    Ok(())
}

async fn no_position_is_missed(bench: &Bench) -> Checked {
    for (queue, lens) in [
        (&bench.native, [255, 256, 257]),
        (&bench.cramped, [63, 64, 1025]),
        (&bench.portable, [2, 17, 513]),
    ] {
        for len in lens {
            sweep(queue, len, 1.0f32).await?;
        }
    }
    for len in [255, 257, 1025] {
        sweep(&bench.cramped, len, 1u8).await?;
    }
    Ok(())
}

async fn integers_stay_integers(bench: &Bench) -> Checked {
    ensure_eq!(bench.native.upload(&[16_777_216i32, 1])?.reduce(Sum).await?, 16_777_217);
    ensure_eq!(bench.native.upload(&[i32::MAX, 1])?.reduce(Sum).await?, 2_147_483_648);
    ensure_eq!(bench.native.upload(&[1i64, 2, 3])?.reduce(Max).await?, 3);
    ensure_eq!(bench.portable.upload(&[u64::MAX; 3])?.reduce(Mean).await?, u64::MAX as f64);
    Ok(())
}

async fn narrow_types_widen(bench: &Bench) -> Checked {
    let hundreds = bench.native.upload(&[f16::from_f32(100.0); 1024])?;
    ensure_eq!((hundreds.reduce(Sum).await?, hundreds.reduce(Mean).await?), (102_400.0, 100.0));
    ensure_eq!(bench.native.upload(&[1u8; 25])?.reduce(Sum).await?, 25);
    ensure_eq!(bench.native.upload(&[1.0, 2.0, 3.0].map(f16::from_f32))?.reduce(Sum).await?, 6.0);
    Ok(())
}

async fn init_counts_once(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        for len in [0, 1, 2, 257, 100_000] {
            let ones = queue.upload(&vec![1.0f32; len])?;
            let operator = (
                Sum.init(10.0),
                Product.init(3.0),
                Max.init(0.5),
                ArgMin.init(Extremum::new(2.0, None)),
            );
            let (max, argmin) = if len == 0 {
                (0.5, Extremum::new(2.0, None))
            } else {
                (1.0, Extremum::new(1.0, Some(0)))
            };
            ensure_eq!(ones.reduce(operator).await?, (10.0 + len as f32, 3.0, max, argmin));
            let bytes = queue.upload(&vec![1i8; len])?;
            ensure_eq!(
                bytes.reduce((Sum.init(-1000), BitXor.init(4), All.init(false))).await?,
                (len as i64 - 1000, 4 + (len % 2) as i8, false)
            );
        }
    }
    Ok(())
}

async fn any_start(bench: &Bench) -> Checked {
    ensure_eq!(bench.native.upload(&iota(1003, |n| n))?.slice(3..)?.reduce(Sum).await?, 502_500);
    Ok(())
}

async fn larger_than_one_binding(bench: &Bench) -> Checked {
    let x = bench.portable.zeros::<u32>((1 << 25) + 1)?;
    x.slice(..1 << 16)?.fill(1)?;
    for power in 16..25 {
        x.slice(1 << power..2 << power)?.copy_from(&x.slice(..1 << power)?)?;
    }
    x.slice(1 << 25..)?.fill(1)?;
    ensure_eq!(x.reduce(Sum).await?, 33_554_433);
    Ok(())
}

async fn results_repeat(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(1 << 20, |n| (n as f32).sin()))?;
    let first = x.reduce(Sum).await?;
    for _ in 0..50 {
        ensure_eq!(x.reduce(Sum).await?.to_bits(), first.to_bits());
    }
    Ok(())
}

async fn nothing_to_reduce(bench: &Bench) -> Checked {
    let empty = bench.native.zeros::<f32>(0)?;
    ensure_error!(empty.reduce((Sum, Max)).await, Error::EmptyReduction { operator } if operator.contains("max"));
    ensure_eq!(empty.reduce(Sum).await?, 0.0);
    Ok(())
}

async fn f64_needs_the_adapter(bench: &Bench) -> Checked {
    let x = bench.portable.upload(&[0.1f64, 0.2, -7.0])?;
    ensure_error!(x.reduce(Sum).await, error @ Error::F64Unsupported if error.to_string().contains("exact sum"));
    ensure_eq!(x.reduce((Max, ArgMin)).await?, (0.2, Extremum::new(-7.0, Some(2))));
    Ok(())
}

async fn results_go_anywhere(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&[9u8, 4, 200, 7, 1, 3, 5])?;
    ensure_eq!(x.reduce(Sum).to_device()?.download().await?, [229]);
    x.slice(..4)?.reduce(Max).write_to(&x.slice(5..6)?)?.await?;
    ensure_eq!(x.download().await?, [9, 4, 200, 7, 1, 200, 5]);
    ensure_error!(x.reduce(Max).write_to(&x), Error::InvalidShape { .. });
    ensure_error!(x.reduce(Max).write_to(&bench.cramped.zeros(1)?), Error::WrongDevice);
    Ok(())
}

async fn plans_share_a_submission(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, totals, grand) =
        (queue.zeros::<u32>(40_000)?, queue.zeros::<u64>(4)?, queue.zeros::<u64>(1)?);
    let part = |n: u64| x.slice(n * 10_000..)?.reduce(Sum).prepare(&totals.slice(n..=n)?);
    let mut plans = (0..4).map(part).collect::<wycl::Result<Vec<_>>>()?;
    plans.push(totals.reduce(Sum).prepare(&grand)?);
    // This must not overtake the plans that read `x`.
    plans.push(queue.prepare(|h| {
        h.write("x", &x);
        h.parallel_for([x.len()], "x[id.x] = 0u;")
    })?);
    for value in [1, 7] {
        x.fill(value)?;
        queue.run(&plans)?;
        ensure_eq!(grand.download().await?, [100_000 * u64::from(value)]);
    }
    ensure_error!(bench.cramped.run(&plans), Error::WrongDevice);
    Ok(())
}

async fn new_lengths_compile_nothing(bench: &Bench) -> Checked {
    let x = bench.cramped.upload(&iota(70_000, |n| n as u16))?;
    x.slice(..2)?.reduce(Sum.init(0)).await?;
    let before = bench.cramped.usage().pipelines_compiled;
    for len in [0, 1, 5, 300, 9000, 60_000] {
        ensure_eq!(x.slice(1..=len)?.reduce(Sum.init(len)).await?, len + len * (len + 1) / 2);
    }
    ensure_eq!(bench.cramped.usage().pipelines_compiled, before);
    Ok(())
}
