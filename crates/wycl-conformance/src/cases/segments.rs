//! Segments: kinds of offsets, sources and faults. The properties cover their results.

use wycl::prelude::*;
use wycl::{Capabilities, DeviceKind, Error, Offset};
use wycl_runtime::internal::Runtime;

use super::iota;
use crate::harness::{Bench, Checked};

cases!(
    every_kind_of_offsets,
    a_sparse_product,
    many_tiles_repeat,
    long_segments_share_a_tile,
    bad_offsets
);

async fn sums<I: Offset>(x: &Buffer<u32>, offsets: [I; 5]) -> Checked {
    let on_device = x.queue().upload(&offsets)?.slice(1..)?;
    ensure_eq!(x.reduce(Sum.init(100)).segments(&on_device).await?.as_slice(), [105, 100, 122]);
    ensure_eq!(
        x.reduce(Sum.init(100)).segments_from_host(&offsets[1..]).await?.as_slice(),
        [105, 100, 122]
    );
    Ok(())
}

async fn every_kind_of_offsets(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(10, |n| n))?;
    sums(&x, [99u32, 2, 4, 4, 8]).await?;
    sums(&x, [99i32, 2, 4, 4, 8]).await?;
    sums(&x, [99u64, 2, 4, 4, 8]).await?;
    sums(&x, [99i64, 2, 4, 4, 8]).await?;
    let first = Custom::binary("a");
    ensure_error!(
        x.reduce(&first).segments_from_host(&[0, 1]).await,
        Error::InvalidOperator { .. }
    );
    let backwards = x.view([10])?.reverse(0)?.reduce(Custom::binary("b").init(77));
    ensure_eq!(backwards.segments_from_host(&[0, 0, 3]).await?.as_slice(), [77, 7]);
    Ok(())
}

async fn a_sparse_product(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let (values, columns, x) =
            (iota(9000, |n| n % 13), iota(9000, |n| (n * n % 500) as u16), iota(500, |n| n));
        let offsets = iota(134, |n| n * (n + 1) / 2);
        let products = Expression::<u32>::new(queue, "value * x[column] + index.lo")
            .input("value", &queue.upload(&values)?)
            .input("column", &queue.upload(&columns)?)
            .read("x", &queue.upload(&x)?);
        let row = |ends: &[u32]| {
            (ends[0]..ends[1])
                .map(|n| u64::from(values[n as usize] * x[columns[n as usize] as usize] + n))
                .sum()
        };
        ensure_eq!(
            products.reduce(Sum).segments_from_host(&offsets).await?.into_vec(),
            offsets.windows(2).map(row).collect::<Vec<u64>>()
        );
    }
    Ok(())
}

async fn many_tiles_repeat(bench: &Bench) -> Checked {
    let values = iota(1 << 21, |n| (n as f32).sin() + 1.0);
    let offsets = [0u32, 3, 40, 700, 1_900_000, 1_900_000, 1 << 21];
    let reduction = bench.native.upload(&values)?.reduce(Sum).segments_from_host(&offsets);
    let first = reduction.clone().await?;
    for (ends, &found) in offsets.windows(2).zip(first.as_slice()) {
        let expected: f64 =
            values[ends[0] as usize..ends[1] as usize].iter().map(|&value| f64::from(value)).sum();
        ensure!(
            approx::relative_eq!(f64::from(found), expected, max_relative = 2e-6),
            "expected {expected}, found {found}"
        );
    }
    for _ in 0..5 {
        ensure_eq!(reduction.clone().await?, first);
    }
    Ok(())
}

async fn long_segments_share_a_tile(bench: &Bench) -> Checked {
    // With few workgroups, a small input gets full tiles. These hold from 2 to 20 segments.
    let mut limits = Capabilities::portable();
    limits.max_groups = 4;
    let queue = bench.within(&limits).await?;
    queue.tune_for(DeviceKind::DiscreteGpu);
    let mut offsets = vec![0u32];
    for n in 0..150 {
        offsets.push(offsets[n] + 513 + 30_000 / (1 + n as u32));
    }
    let values = iota(offsets[150], |n| n.wrapping_mul(n) % 1009);

    let hash = Custom::<u32, [u32; 2], u32>::new("hash")
        .identity("vec2(0u, 1u)")
        .lift("vec2(value, 31u)")
        .combine("vec2(a.x * b.y + b.x, a.y * b.y)")
        .finish("acc.x");
    let on_host = |ends: &[u32]| {
        let segment = &values[ends[0] as usize..ends[1] as usize];
        segment.iter().fold(0u32, |hash, &value| hash.wrapping_mul(31).wrapping_add(value))
    };
    ensure_eq!(
        queue.upload(&values)?.reduce(hash).segments_from_host(&offsets).await?.into_vec(),
        offsets.windows(2).map(on_host).collect::<Vec<_>>()
    );
    Ok(())
}

async fn bad_offsets(bench: &Bench) -> Checked {
    for queue in [&bench.native, &bench.cramped] {
        let x = queue.upload(&[1u32; 5000])?;
        for (at, offset, word) in
            [(2500, 7, "less"), (0, -1, "negative"), (2999, 5001, "past"), (1, i64::MAX, "past")]
        {
            let mut offsets = iota(3000, i64::from);
            offsets[at] = offset;
            // Disorder after the first fault must neither hide it nor hang.
            offsets.iter_mut().skip(at + 1).step_by(2).for_each(|offset| *offset = 5000 - *offset);
            let on_device = x.reduce(Sum).segments(&queue.upload(&offsets)?);
            for reduction in [on_device, x.reduce(Sum).segments_from_host(&offsets)] {
                ensure_error!(reduction.await, Error::InvalidOffsets { position, cause } if *position == at as u64 && cause.contains(word));
            }
        }
        ensure_error!(
            x.reduce(Sum).segments(&queue.zeros::<u32>(0)?).await,
            Error::InvalidOffsets { position: 0, .. }
        );
        ensure_error!(
            x.reduce(Sum).segments(&queue.upload(&[5001u32])?).await,
            Error::InvalidOffsets { position: 0, .. }
        );
        ensure_error!(
            x.view([50, 100])?.reduce(Sum).segments_from_host(&[0, 1]).await,
            Error::InvalidShape { .. }
        );
    }
    Ok(())
}
