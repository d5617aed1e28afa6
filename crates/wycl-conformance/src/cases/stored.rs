//! Stored expressions, iotas, coordinates and casts.

use std::fmt::Debug;

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, bf16, f16};

use super::properties::{random_shape, random_strides};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits};
use crate::reference::group_along;

cases!(
    words_in_any_layout,
    narrow_elements_in_any_layout,
    in_place_and_in_plans,
    iotas_and_coordinates,
    casts,
    bad_outputs;
    slow: every_pair_of_widths
);

/// Stores `body` of a strided input and of a broadcast one into a strided output, and checks all of the
/// output's buffer.
async fn check<T: Element, U: Element + PartialEq + Debug>(
    queue: &Queue,
    (trials, seed): (u32, u64),
    (element, body): (impl Fn(u32) -> T, &str),
    stored: impl Fn(u32) -> U,
) -> Checked {
    let mut rng = Rng::with_seed(seed);
    for _ in 0..trials {
        let shape = random_shape(&mut rng, 6000).0;
        let mut layout = |is_output: bool| loop {
            let (mut strides, mut offset, mut len) = random_strides(&shape, &mut rng);
            if rng.bool() {
                let padding = rng.i64(0..3);
                (offset, len) = (rng.i64(0..5), 1);
                for (stride, &own) in strides.iter_mut().zip(&shape).rev() {
                    (*stride, len) = (len as i64, len * own as usize + padding as usize);
                }
                len += 5;
            }
            if !is_output || !strides.contains(&0) {
                break (strides, offset, len);
            }
        };
        let ((from, from_offset, from_len), (to, to_offset, to_len)) =
            (layout(false), layout(true));
        let narrow: Vec<u64> = shape.iter().map(|&len| if rng.bool() { len } else { 1 }).collect();
        // Every type holds these sums exactly.
        let (values, shifts) = (
            iota(from_len as u32, |n| scrambled(n) >> 26),
            iota(narrow.iter().product::<u64>() as u32, |n| n % 61),
        );
        let x = queue.upload(&values.iter().map(|&n| element(n)).collect::<Vec<_>>())?;
        let mut expected = iota(to_len as u32, |n| stored(n % 7));
        let out = queue.upload(&expected)?;
        let source = x.view_strided(from_offset as u64, &shape, &from)?.map::<U>(body);
        let source = source.input("shift", queue.upload(&shifts)?.view(&narrow)?);
        source.write_to(out.view_strided(to_offset as u64, &shape, &to)?)?;

        let all: Vec<_> = (0..shape.len() as i32).collect();
        let places = group_along(&shape, &all, |at| {
            let place = |strides: &[i64], offset: i64| {
                (offset
                    + at.iter().zip(strides).map(|(&at, stride)| at as i64 * stride).sum::<i64>())
                    as usize
            };
            let shift =
                shifts[at.iter().zip(&narrow).fold(0, |n, (at, len)| n * len + at % len) as usize];
            (place(&to, to_offset), stored(values[place(&from, from_offset)] + shift))
        });
        places.concat().into_iter().for_each(|(place, value)| expected[place] = value);
        ensure!(
            out.download().await? == expected,
            "{shape:?} from {from:?} at {from_offset} to {to:?} at {to_offset}"
        );
    }
    Ok(())
}

async fn words_in_any_layout(bench: &Bench) -> Checked {
    for queue in [&bench.native, bench.queue(Limits::Cramped)] {
        check(queue, (25, 1), (|n| n as f32, "x + f32(shift)"), |n| n as f32).await?;
    }
    check(&bench.native, (10, 2), (|n| n, "vec3(x + shift, 1u, 2u)"), |n| [n, 1, 2]).await
}

async fn narrow_elements_in_any_layout(bench: &Bench) -> Checked {
    let half = |n| bf16::from_f32(n as f32);
    check(bench.queue(Limits::Portable), (12, 3), (half, "x + f32(shift)"), half).await?;
    check(&bench.cramped, (12, 4), (|n| n as u8, "vec3(x + shift, 1u, 2u)"), |n| [n as u8, 1, 2])
        .await
}

async fn every_pair_of_widths(bench: &Bench) -> Checked {
    for (seed, queue) in (10..).zip([bench.queue(Limits::Portable), &bench.cramped]) {
        let half = |n| f16::from_f32(n as f32);
        check(queue, (60, seed), (|n| n as u8, "x + shift"), |n| n as u8).await?;
        check(queue, (60, seed), (|n| n as u8, "f32(x + shift)"), half).await?;
        check(queue, (60, seed), (|n| n as i8, "f32(x) + f32(shift)"), |n| n as f32).await?;
        check(queue, (60, seed), (half, "u32(x) + shift"), |n| n as u8).await?;
        check(queue, (60, seed), (|n| n as f32, "x + f32(shift)"), half).await?;
        check(queue, (60, seed), (u64::from, "(x.lo + shift) % 2u == 1u"), |n| n % 2 == 1).await?;
        check(queue, (60, seed), (|n| [n as u16; 3], "wycl_u64(x.z + shift, 0u)"), u64::from)
            .await?;
    }
    Ok(())
}

async fn in_place_and_in_plans(bench: &Bench) -> Checked {
    let x = bench.native.upload(&iota(9, |n| n))?;
    let square = x.view([3, 3])?;
    let mut plan =
        square.transpose().map::<u32>("x * scale").constant("scale", 1u32).prepare(&square)?;
    plan.set_constant("scale", 10u32)?;
    plan.run()?;
    ensure_eq!(x.download().await?, [0, 30, 60, 10, 40, 70, 20, 50, 80]);
    let halves = x.map::<f16>("f32(x) / 3.0").to_device()?;
    ensure_eq!(halves.download().await?.as_slice()[3], f16::from_f32(10.0 / 3.0));
    ensure_eq!(square.slice(1, ..0)?.map::<u8>("x").await?.shape(), [3, 0]);
    // No axes reduce each element by itself.
    ensure_eq!(square.reduce(Sum).axes([]).await?.as_slice()[..3], [0, 30, 60]);
    Ok(())
}

async fn iotas_and_coordinates(bench: &Bench) -> Checked {
    let queue = &bench.native;
    ensure_eq!(Expression::<u8>::iota(queue, [2, 128]).await?.into_vec(), iota(256, |n| n as u8));
    ensure_eq!(Expression::<f32>::iota(queue, [77]).await?.into_vec(), iota(77, |n| n as f32));
    ensure_eq!(Expression::<f64>::iota(queue, [3000]).await?.into_vec(), iota(3000, f64::from));
    ensure_eq!(Expression::<i64>::iota(queue, [1000, 1000]).reduce(Sum).await?, 499_999_500_000);
    ensure_error!(Expression::<i8>::iota(queue, [129]).await, Error::LimitExceeded { .. });

    for queue in [&bench.native, &bench.cramped] {
        let (rows, columns) =
            (Expression::<u32>::iota(queue, [70, 1]), Expression::<u32>::iota(queue, [50]));
        let table = rows.zip(columns).map::<[u32; 4]>("vec4(x._0, x._1, at.y, at.z + 100u * at.x)");
        let found = table.broadcast([2, 70, 50]).coordinates("at").await?.into_vec();
        ensure_eq!(
            found,
            iota(7000, |n| [n / 50 % 70, n % 50, n / 50 % 70, n % 50 + n / 3500 * 100])
        );
    }
    let at = |body, shape: &[u64]| {
        Expression::<u32>::new(queue, body).broadcast(shape).coordinates("at")
    };
    ensure_eq!(at("at", &[4]).await?.into_vec(), [0, 1, 2, 3]);
    ensure_eq!(
        at("at[4] * at[1]", &[1, 3, 1, 1, 2]).reduce(Sum).axes([4]).await?.into_vec(),
        [0, 1, 2]
    );
    ensure_error!(at("at.x", &[1 << 16, 1 << 16]).reduce(Sum).await, Error::LimitExceeded { .. });
    Ok(())
}

async fn casts(bench: &Bench) -> Checked {
    let bytes = bench.native.upload(&iota(14, |n| n as u8))?;
    let triples = bytes.slice(1..13)?.as_arrays::<3>()?;
    ensure_eq!(triples.reduce(Max).await?, [10, 11, 12]);
    triples.slice(1..2)?.as_flattened()?.fill(0)?;
    ensure_eq!(bytes.download().await?[3..8], [3, 0, 0, 0, 7]);
    ensure_error!(bytes.as_arrays::<3>(), Error::InvalidView { cause, .. } if cause.contains("whole number"));
    ensure_error!(bytes.slice(1..13)?.as_arrays::<4>(), Error::InvalidView { cause, .. } if cause.contains("multiple of 4"));
    let every_other = bytes.view([14])?.slice_by(0, .., 2)?.as_buffer()?;
    ensure_error!(every_other.as_arrays::<7>(), Error::InvalidView { cause, .. } if cause.contains("gaps"));
    Ok(())
}

async fn bad_outputs(bench: &Bench) -> Checked {
    let (x, out) = (bench.native.upload(&[1u32, 2, 3])?, bench.native.upload(&[7u32; 4])?);
    let doubled = x.map::<u32>("2u * x");
    ensure_error!(doubled.write_to(&out), Error::InvalidShape { input, .. } if input == "the output");
    ensure_error!(
        doubled.write_to(out.view_strided(0, [3], [0])?),
        Error::OverlappingOutput { .. }
    );
    ensure_error!(doubled.write_to(bench.portable.zeros(3)?), Error::WrongDevice);
    ensure_error!(x.zip(&out).await, Error::InvalidShape { input, .. } if input.contains("zip"));
    ensure_eq!(out.download().await?, [7; 4]);
    Ok(())
}
