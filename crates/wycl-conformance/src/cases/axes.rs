//! Views, axes and statistics.

use approx::relative_eq;
use wycl::prelude::*;
use wycl::{Capabilities, Error, Order, unravel_index};
use wycl_engine::internal::describe;
use wycl_reduce::internal::Request;
use wycl_runtime::internal::Internal;

use super::iota;
use crate::harness::{Bench, Checked, Limits};

cases!(
    known_answers,
    views_match_their_definitions,
    empty_axes,
    past_65535_groups,
    long_loops_are_not_cut_short,
    long_sums_do_not_stall,
    variance_far_from_zero,
    squares_of_wide_integers_fit,
    rows_that_straddle_cache_lines,
    logsumexp_does_not_overflow,
    extremes_at_either_end,
    indices_are_logical,
    results_chain_and_scatter,
    bad_shapes,
);

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let x = queue.upload(&iota(486, |n| n as f32))?.view([3, 2, 3, 3, 3, 3])?;
    ensure_eq!(x.reduce(Sum).axes([0, 1, 3, 4, 5]).await?.as_slice(), [34911.0, 39285.0, 43659.0]);

    let max = queue
        .upload(&iota(24, |n| n as i32))?
        .view([3, 2, 4])?
        .reduce(Max)
        .axes([0])
        .keepdims()
        .await?;
    ensure_eq!(
        (max.shape(), max.as_slice()),
        (&[1, 2, 4][..], &[16, 17, 18, 19, 20, 21, 22, 23][..])
    );

    let reversed = queue.upload(&iota(32768, |n| n as i32 + 1))?.view([2, 1024, 16])?.reverse(0)?;
    let sums = reversed.reduce(Sum).axes([-2]).await?;
    ensure_eq!(
        (sums.get([0, 0]), sums.get([1, 0]), sums.get([2, 0])),
        (Some(&25_158_656), Some(&8_381_440), None)
    );

    let swapped = queue.upload(&iota(1024, |n| n as f32))?.view([2, 2, 256])?.permute([0, 2, 1])?;
    ensure_eq!(swapped.reduce(Mean).axes([1, 2]).await?.as_slice(), [255.5, 767.5]);
    Ok(())
}

async fn views_match_their_definitions(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(13, |n| n as u8))?.slice(1..)?;
    let matrix = x.view([3, 4])?;
    let views: [(View<u8>, &[u8]); 7] = [
        (x.view_in([2, 6], Order::ColumnMajor)?.slice(1, ..2)?, &[1, 3, 2, 4]),
        (matrix.transpose().slice(0, 3..)?, &[4, 8, 12]),
        (matrix.slice_by(1, 1.., -2)?, &[4, 2, 8, 6, 12, 10]),
        (matrix.slice_by(1, .., 2)?.reshape([2, 3])?, &[1, 3, 5, 7, 9, 11]),
        (matrix.slice(0, 1..2)?.slice(1, ..2)?.broadcast([2, 2, 2])?, &[5, 6, 5, 6, 5, 6, 5, 6]),
        (x.view_strided(11, [2, 2], [-10, -1])?, &[12, 11, 2, 1]),
        (matrix.slice(0, 3..)?, &[]),
    ];
    for (view, expected) in views {
        ensure_eq!(view.download().await?.as_slice(), expected);
        ensure_eq!(
            view.reduce(Sum).await?,
            expected.iter().map(|&value| u64::from(value)).sum::<u64>()
        );
    }
    Ok(())
}

async fn empty_axes(bench: &Bench) -> Checked {
    let empty = bench.native.zeros::<f32>(0)?;
    ensure_eq!(
        empty.view([3, 0])?.reduce((Sum, Product)).axes([1]).await?.as_slice(),
        [(0.0, 1.0); 3]
    );
    ensure_eq!(empty.view([0, 2])?.reduce(Max).axes([1]).await?.shape(), [0]);
    ensure_error!(empty.view([3, 0])?.reduce(Max).axes([1]).await, Error::EmptyReduction { .. });
    Ok(())
}

async fn past_65535_groups(bench: &Bench) -> Checked {
    // With one invocation in a workgroup, a row of 16 elements takes a workgroup under any tuning.
    const ROWS: u32 = 70_001;
    let mut limits = Capabilities::portable();
    limits.max_group_size = 1;
    let values = iota(ROWS * 16, |n| n.wrapping_mul(2_654_435_761) >> 8);
    let sums: Vec<u32> = values.chunks(16).map(|row| row.iter().sum()).collect();
    let narrow = bench.within(&limits).await?;
    let rows = narrow.upload(&values)?.view([ROWS.into(), 16])?;
    let request =
        Request::new(rows.raw().clone(), describe::<u32, _>(&WrappingSum)?).along(vec![1]);
    ensure_eq!(request.passes()?[0].1, u64::from(ROWS));
    ensure!(rows.reduce(WrappingSum).axes([1]).await?.as_slice() == sums, "the rows' sums differ");

    // Every kernel fills a grid's rows in the same way, which low limits make short.
    let rows = bench.cramped.upload(&values[..30_001])?.view([30_001, 1])?;
    let lone = rows.reduce(WrappingSum).axes([1]).await?;
    ensure!(lone.as_slice() == &values[..30_001], "lone elements differ");
    Ok(())
}

async fn long_loops_are_not_cut_short(bench: &Bench) -> Checked {
    let ones = bench.native.upload(&vec![1u32; 200_000 * 64])?.view([200_000, 64])?;
    ensure_eq!(ones.reduce(Sum).axes([0]).await?.as_slice(), [200_000; 64]);
    Ok(())
}

async fn long_sums_do_not_stall(bench: &Bench) -> Checked {
    let ones = bench.native.upload(&[1.0f32; 2])?.view([2])?.broadcast([1 << 25, 2])?;
    ensure_eq!(ones.reduce(Sum).axes([0]).await?.as_slice(), [33_554_432.0; 2]);
    Ok(())
}

async fn variance_far_from_zero(bench: &Bench) -> Checked {
    let sample = Variance.ddof(1);
    ensure_eq!(
        bench.native.upload(&[10_000_001.0f32, 10_000_003.0, 10_000_002.0])?.reduce(sample).await?,
        1.0
    );
    ensure_eq!(
        bench.native.upload(&[1i32 << 30, (1 << 30) + 1, (1 << 30) + 2])?.reduce(sample).await?,
        1.0
    );
    ensure_eq!(
        bench.native.upload(&[i64::MIN, i64::MIN + 2, i64::MIN + 1])?.reduce(sample).await?,
        1.0
    );
    for queue in bench.queues() {
        let many = queue
            .upload(&iota(90_000, |n| 16_000_000.0 + (n % 3) as f32))?
            .reduce(Variance)
            .await?;
        ensure!(relative_eq!(many, 2.0 / 3.0, max_relative = 1e-5), "found {many}");
        // The squared distance overflows, and M2 does not.
        let huge = queue.upload(&[1.2e19f32, -1.2e19])?.reduce(Variance).await?;
        ensure!(relative_eq!(huge, 1.44e38, max_relative = 1e-6), "found {huge}");
    }
    Ok(())
}

async fn squares_of_wide_integers_fit(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(400, |n| if n % 2 == 0 { i64::MIN } else { i64::MAX }))?;
    let (deviation, variance, norm) = x.reduce((StandardDeviation, Variance, Norm2)).await?;
    let edge = 2f32.powi(63);
    for (found, expected) in [(deviation, edge), (variance, edge * edge), (norm, 20.0 * edge)] {
        ensure!(relative_eq!(found, expected, max_relative = 1e-6), "found {found}");
    }
    Ok(())
}

async fn rows_that_straddle_cache_lines(bench: &Bench) -> Checked {
    for (rows, columns) in [(33_001, 33), (16_384, 36)] {
        let values = iota(rows * columns, |n| n.wrapping_mul(2_654_435_761) >> 19);
        let x =
            bench.queue(Limits::Portable).upload(&values)?.view([rows as u64, columns as u64])?;
        let found = x.reduce((WrappingSum, ArgMax.last().index_only())).axes([0]).await?;
        for (n, (sum, index)) in found.into_vec().into_iter().enumerate() {
            let column = || values[n..].iter().step_by(columns as usize);
            let highest = (0..).zip(column()).max_by_key(|(_, value)| **value).map(|(at, _)| at);
            ensure_eq!((sum, index.get()), (column().sum(), highest));
        }
    }
    Ok(())
}

async fn logsumexp_does_not_overflow(bench: &Bench) -> Checked {
    const INFINITY: f32 = f32::INFINITY;
    let pairs = [
        [100.0, 100.0],
        [-200.0, -200.0],
        [-INFINITY, -INFINITY],
        [INFINITY, INFINITY],
        [3e38, -3e38],
    ];
    for (pair, expected) in pairs.iter().zip([100.693_146, -199.306_85, -INFINITY, INFINITY, 3e38])
    {
        let found = bench.native.upload(pair)?.reduce(LogSumExp).await?;
        ensure!(relative_eq!(found, expected, max_relative = 2e-7), "{pair:?} gave {found}");
    }
    Ok(())
}

async fn extremes_at_either_end(bench: &Bench) -> Checked {
    let shape = [9, 3, 5, 7];
    for order in [Order::RowMajor, Order::ColumnMajor] {
        for axis in 0..4 {
            let last = shape[axis as usize] - 1;
            for (high, low) in [(0, last), (last, 0)] {
                let x =
                    bench.native.upload(&iota(945, |n| (n as f32).sin()))?.view_in(shape, order)?;
                for (place, value) in [(high, 10.0f32), (low, -10.0)] {
                    let plane = x.slice(axis, place..=place)?;
                    let constant = Expression::<f32>::new(&bench.native, "c")
                        .constant("c", value)
                        .broadcast(plane.shape());
                    constant.reduce(Max).axes([]).write_to(plane)?;
                }
                for (argmax, argmin) in x.reduce((ArgMax, ArgMin)).axes([axis]).await?.into_vec() {
                    ensure_eq!((argmax.index(), argmin.index()), (Some(high), Some(low)));
                }
            }
        }
    }
    Ok(())
}

async fn indices_are_logical(bench: &Bench) -> Checked {
    let buffer = bench.native.upload(&[-5.0f32, 1.0, 0.0, 2.0, 1.5, 0.5, 3.0, 9.0])?;
    for order in [Order::RowMajor, Order::ColumnMajor] {
        let (argmax, argmin) = buffer.view_in([2, 2, 2], order)?.reduce((ArgMax, ArgMin)).await?;
        ensure_eq!((argmax.index(), argmin.index()), (Some(7), Some(0)));
    }
    let index =
        buffer.slice(..6)?.view_in([3, 2], Order::ColumnMajor)?.reduce(ArgMax).await?.index();
    ensure_eq!(unravel_index(index.unwrap_or(u64::MAX), [3, 2])?, [0, 1]);
    Ok(())
}

async fn results_chain_and_scatter(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let bytes = iota(30_000, |n| (n * 37 % 251) as u8);
        let rows = queue.upload(&bytes)?.view([10_000, 3])?;
        let target = queue.upload(&[255u8; 20_000])?;
        rows.reduce(Min).axes([1]).write_to(target.view([20_000])?.slice_by(0, .., -2)?)?;
        let expected: Vec<_> =
            bytes.chunks(3).rev().flat_map(|row| [255, row[0].min(row[1]).min(row[2])]).collect();
        ensure!(target.download().await? == expected, "a strided output of bytes is wrong");

        let square = queue.upload(&iota(9, |n| n))?.view([3, 3])?;
        square.reduce(WrappingSum).axes([1]).write_to(square.slice(0, ..1)?.reshape([3])?)?;
        ensure_eq!(square.download().await?.as_slice(), [3, 12, 21, 3, 4, 5, 6, 7, 8]);
    }
    Ok(())
}

async fn bad_shapes(bench: &Bench) -> Checked {
    let (x, out) = (bench.native.upload(&[1.0f32; 6])?, bench.native.upload(&[7.0f32; 2])?);
    let matrix = x.view([2, 3])?;
    ensure_error!(matrix.reduce(Sum).axes([2]).await, Error::InvalidAxis { axis: 2, rank: 2 });
    ensure_error!(matrix.reduce(Sum).axes([i32::MIN]).await, Error::InvalidAxis { .. });
    ensure_error!(matrix.reduce(Sum).axes([1, -1]).await, Error::RepeatedAxis { axis: 1 });
    ensure_error!(x.view([4, 2]), Error::InvalidView { .. });
    ensure_error!(x.view([1 << 40, 1 << 40, 0]), Error::InvalidView { .. });
    ensure_error!(x.view([1; 9]), Error::LimitExceeded { requested: 9, limit: 8, .. });
    ensure_error!(x.view_strided(0, [2, 2], [5, 1]), Error::InvalidView { .. });
    ensure_error!(x.view_strided(0, [2], [i64::MIN]), Error::InvalidView { .. });
    ensure_error!(matrix.transpose().reshape([6]), Error::InvalidView { .. });
    ensure_error!(
        matrix.broadcast([1 << 60, 2, 3])?.reduce(Sum).await,
        Error::LimitExceeded { .. }
    );
    ensure_error!(matrix.reduce(Sum).axes([0]).write_to(&out), Error::InvalidShape { .. });
    ensure_error!(
        matrix.reduce(Sum).axes([1]).write_to(out.view_strided(0, [2], [0])?),
        Error::OverlappingOutput { .. }
    );
    ensure_eq!(out.download().await?, [7.0; 2]);
    Ok(())
}
