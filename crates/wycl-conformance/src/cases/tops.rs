//! Top-k, against the start of the standard library's stable sort.

use fastrand::Rng;
use wycl::prelude::*;
use wycl::{Error, Scalar, Top, bf16, f16};

use super::properties::random_shape;
use super::sorts::{queues, random_view};
use super::{iota, scrambled};
use crate::harness::{Bench, Checked, Limits, ensure_same};
use crate::reference::order::{Data, argsort, bits, lines, ragged_offsets};

cases!(
    known_answers,
    for_any_k_and_length,
    for_a_large_k,
    under_masks,
    within_segments,
    up_to_a_length_on_the_device,
    bad_input;
    slow: of_narrow_and_wide_elements,
    from_any_view_along_any_axis,
    of_every_type,
    of_millions
);

/// What a top-k is asked for. A line lists the row-major indices of its elements.
struct Asked<'a, T> {
    values: &'a [T],
    keeps: Option<&'a [bool]>,
    lines: Vec<Vec<usize>>,
    k: u64,
    wants_smallest: bool,
}

impl<'a, T: Scalar> Asked<'a, T> {
    fn of_all(values: &'a [T], k: u64, wants_smallest: bool) -> Self {
        Self {
            values,
            keeps: None,
            lines: vec![Vec::from_iter(0..values.len())],
            k,
            wants_smallest,
        }
    }

    /// Runs `top`, whose results lie along `axis`.
    async fn check(self, top: Top<T, u64>, axis: i32) -> Checked {
        let context =
            format!("{top:?} of {} along {axis}, smallest {}", T::NAME, self.wants_smallest);
        let (values, indices) = if self.wants_smallest { top.smallest() } else { top }.await?;
        let places = lines(indices.shape(), &[axis]);
        ensure_eq!(places.len(), self.lines.len());
        for (line, places) in self.lines.iter().zip(places) {
            let elements: Vec<_> = line.iter().map(|&n| self.values[n]).collect();
            let order = argsort(&elements, !self.wants_smallest);
            let kept = order.into_iter().filter(|&n| self.keeps.is_none_or(|keeps| keeps[line[n]]));
            let mut expected: Vec<_> = kept.map(|n| Some((n as u64, bits(&elements[n])))).collect();
            expected.resize(self.k as usize, None);
            let entry = |n: usize| {
                Some((indices.as_slice()[n], bits(&values.as_slice()[n])))
                    .filter(|entry| entry.0 != u64::MAX)
            };
            ensure_same(&places.into_iter().map(entry).collect::<Vec<_>>(), &expected, &context)?;
        }
        Ok(())
    }
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let equal = queue.upload(&vec![2.5f32; 100_000])?;
    ensure_eq!(equal.top(5).await?.1.as_slice(), [0, 1, 2, 3, 4]);
    ensure_eq!(equal.top(5).smallest().indices::<u32>().await?.1.as_slice(), [0, 1, 2, 3, 4]);
    let x = queue.upload(&[1.0f32, -f32::NAN, 7.0, -0.0, 0.0, 3.0])?;
    ensure_eq!(x.top(2).await?.1.as_slice(), [1, 2]);
    ensure_eq!(x.top(0).await?.1.shape(), [0]);
    let (values, indices) = x.view([3, 2])?.top(2).axis(0).smallest().await?;
    ensure_eq!(
        (values.as_slice(), indices.as_slice()),
        (&[0.0, 0.0, 1.0, 3.0][..], &[2, 1, 0, 2][..])
    );

    // Where too few are left, the values are those that `Max` and `Min` give for nothing.
    let (values, indices) = x.top(2).mask(x.map("x == 3.0")).indices::<i32>().await?;
    ensure!(
        values.as_slice()[1].is_nan() && indices.as_slice() == [5, -1],
        "{values:?} {indices:?}"
    );
    let top = queue.upload(&[4i8, -3])?.top(2).segments_from_host(&[0, 1]);
    ensure_eq!(top.clone().await?.0.as_slice(), [4, -128]);
    ensure_eq!(top.smallest().await?.0.as_slice(), [4, 127]);

    let mut into_itself = iota(9, |n| n * 5 % 9);
    let all = queue.upload(&into_itself)?;
    all.top(3).indices::<u32>().write_to(all.slice(..3)?, all.slice(3..6)?)?;
    into_itself[..6].copy_from_slice(&[8, 7, 6, 7, 5, 3]);
    ensure_eq!(all.download().await?, into_itself);
    Ok(())
}

/// Lengths and k that reach the registers, the network, and descents with both kinds of sort.
const SIZES: [(usize, u64); 12] = [
    (1, 1),
    (9, 2),
    (1000, 3),
    (100, 100),
    (1023, 17),
    (1025, 40),
    (2049, 1),
    (20_000, 10),
    (70_001, 40),
    (40_000, 300),
    (5000, 4999),
    (90_000, 1100),
];

async fn for_any_k_and_length(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(4);
    for (shift, (queue, most)) in queues(bench).into_iter().enumerate() {
        // A cramped queue takes a long source, but few candidates.
        for (round, (len, k)) in SIZES
            .into_iter()
            .filter(|&(len, k)| len <= most || k <= 10)
            .enumerate()
            .step_by(shift + 1)
        {
            let values = Data::in_turn(round + shift).draw::<f32>(len, rng);
            Asked::of_all(&values, k, round % 3 == 0)
                .check(queue.upload(&values)?.top(k), 0)
                .await?;
        }
    }
    Ok(())
}

async fn check_large_k<T: Scalar>(queue: &Queue, shape: [u64; 2], axis: i32, k: u64) -> Checked {
    let rng = &mut Rng::with_seed(k);
    for round in 0..3 {
        let values = Data::in_turn(round).draw::<T>((shape[0] * shape[1]) as usize, rng);
        let asked =
            Asked { lines: lines(&shape, &[axis]), ..Asked::of_all(&values, k, round == 1) };
        asked.check(queue.upload(&values)?.view(shape)?.top(k).axis(axis), axis).await?;
    }
    Ok(())
}

/// Lines of one piece and of several, whose last key is searched for.
async fn for_a_large_k(bench: &Bench) -> Checked {
    check_large_k::<f32>(&bench.native, [9, 1000], 1, 130).await?;
    check_large_k::<i64>(&bench.native, [20_001, 2], 0, 2000).await?;
    check_large_k::<f16>(bench.queue(Limits::Portable), [3, 30_000], 1, 200).await
}

async fn check_type<T: Scalar>(queue: &Queue) -> Checked {
    let rng = &mut Rng::with_seed(size_of::<T>() as u64);
    for (round, (len, k)) in [(300, 2), (30_000, 30)].into_iter().enumerate() {
        let values = Data::in_turn(round).draw::<T>(len, rng);
        for wants_smallest in [false, true] {
            Asked::of_all(&values, k, wants_smallest)
                .check(queue.upload(&values)?.top(k), 0)
                .await?;
        }
    }
    Ok(())
}

async fn of_narrow_and_wide_elements(bench: &Bench) -> Checked {
    check_type::<bf16>(&bench.native).await?;
    check_type::<i64>(&bench.native).await
}

async fn of_every_type(bench: &Bench) -> Checked {
    let queue = bench.queue(Limits::Portable);
    macro_rules! check {
        ($($scalar:ty),*) => { $(check_type::<$scalar>(queue).await?;)* };
    }
    check!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64);
    Ok(())
}

async fn of_millions(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(8);
    for (round, k) in [1, 10, 2000].into_iter().enumerate() {
        let values = Data::in_turn(round + 1).draw::<f32>(2_000_003, rng);
        Asked::of_all(&values, k, false).check(bench.native.upload(&values)?.top(k), 0).await?;
    }
    Ok(())
}

async fn from_any_view_along_any_axis(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(6);
    let chosen: [(&[u64], i32, u64); 5] = [
        (&[300, 64], 1, 2),
        (&[9000, 3], 0, 20),
        (&[12, 5000], 1, 18),
        (&[5, 70, 4], 1, 19),
        (&[31, 300], 0, 2),
    ];
    for ((queue, most), rounds) in queues(bench).into_iter().zip([10, 2, 10]) {
        for round in 0..rounds {
            let (shape, axis, k) = chosen.get(round).map_or_else(
                || {
                    let (shape, axes) = random_shape(rng, most.min(6000) as u64);
                    let len =
                        axes.first().map_or(shape.iter().product(), |&axis| shape[axis as usize]);
                    (shape, axes.first().copied(), rng.u64(1..=len.min(20)))
                },
                |&(shape, axis, k)| (shape.to_vec(), Some(axis), k),
            );
            let within = axis.map_or(Vec::from_iter(0..shape.len() as i32), |axis| vec![axis]);
            let lines = lines(&shape, &within);
            // A cramped workgroup sorts 32 entries, and each longer line needs room for its counts.
            if lines.len() * if lines[0].len() > 32 { 300 } else { k as usize } > most {
                continue;
            }
            let (view, values) = random_view::<i32>(queue, &shape, Data::in_turn(round % 2), rng)?;
            let top = axis.map_or(view.top(k), |axis| view.top(k).axis(axis));
            Asked { lines, ..Asked::of_all(&values, k, false) }
                .check(top, axis.unwrap_or(0))
                .await?;
        }
    }
    Ok(())
}

async fn under_masks(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.native, &mut Rng::with_seed(9));
    // The last key of all is among the few values, and must not lose to what is masked out.
    for (len, k, kept_in_256) in
        [(200, 2, 200), (200, 30, 20), (30_000, 20, 128), (30_000, 200, 1), (30_000, 600, 4)]
    {
        let (values, keeps) = (
            Data::FewValued.draw::<u32>(len, rng),
            Vec::from_iter((0..len).map(|_| rng.u8(..) < kept_in_256)),
        );
        let (x, mask) = (queue.upload(&values)?, queue.upload(&keeps)?);
        for wants_smallest in [false, true] {
            Asked { keeps: Some(&keeps), ..Asked::of_all(&values, k, wants_smallest) }
                .check(x.top(k).mask(&mask), 0)
                .await?;
        }
    }
    let x = queue.upload(&[f16::from_bits(0xfe01), f16::ONE, f16::MAX])?;
    let (values, _) =
        x.top(2).mask(&queue.upload(&[true])?).mask(&queue.upload(&[true, true, false])?).await?;
    ensure_eq!(values.as_slice().iter().map(bits).collect::<Vec<_>>(), [0xfe01, 0x3c00]);
    Ok(())
}

async fn within_segments(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(12);
    for (queue, len, k) in [
        (&bench.native, 100, 3),
        (&bench.native, 60_000, 20),
        (&bench.roomy, 2500, 2),
        (&bench.native, 60_000, 5),
        (&bench.native, 200_000, 300),
        (&bench.roomy, 9000, 2),
    ] {
        let (values, offsets) =
            (Data::in_turn(k as usize % 2).draw::<f32>(len, rng), ragged_offsets(len, rng));
        let lines = offsets
            .windows(2)
            .map(|pair| Vec::from_iter(pair[0] as usize..pair[1] as usize))
            .collect();
        let top = queue.upload(&values)?.top(k).segments(&queue.upload(&offsets)?);
        Asked { lines, ..Asked::of_all(&values, k, k == 5) }.check(top, 1).await?;
    }
    Ok(())
}

async fn up_to_a_length_on_the_device(bench: &Bench) -> Checked {
    let queue = &bench.native;
    for (capacity, k) in [(60, 2), (60, 20), (30_000, 20)] {
        let values = iota(capacity, |n| scrambled(n) >> 16);
        let (x, count) = (queue.upload(&values)?, queue.zeros::<u32>(1)?);
        for len in [0, 1, capacity * 2 / 3, capacity] {
            count.write(&[len])?;
            Asked::of_all(&values[..len as usize], k, false)
                .check(x.first(&count)?.top(k), 0)
                .await?;
        }
        count.write(&[2])?;
        let width = u64::from(capacity) / 3;
        let top = x.view([3, width])?.first(&count)?.top(k).axis(1);
        Asked { lines: lines(&[2, width], &[1]), ..Asked::of_all(&values, k, false) }
            .check(top.clone(), 1)
            .await?;
        let (found, indices) =
            (queue.upload(&vec![7; 3 * k as usize])?, queue.zeros::<u64>(3 * k)?);
        top.write_to(found.view([3, k])?, indices.view([3, k])?)?;
        ensure_eq!(found.slice(2 * k..)?.download().await?, vec![7; k as usize]);
        count.write(&[capacity + 1])?;
        ensure_error!(x.first(&count)?.top(k).await, Error::LengthPastCapacity);
    }
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&[3u32, 1, 2, 0, 5, 4])?, queue.upload(&[7u32; 2])?);
    ensure_error!(x.top(7).await, Error::InvalidArgument { name: "k", .. });
    ensure_error!(x.top(u64::MAX).await, Error::InvalidArgument { name: "k", .. });
    ensure_error!(x.view([2, 3])?.top(3).axis(0).await, Error::InvalidArgument { name: "k", .. });
    ensure_error!(x.top(1).axis(-2).await, Error::InvalidAxis { .. });
    ensure_error!(x.top(1).mask(&queue.upload(&[true; 4])?).await, Error::InvalidShape { .. });
    ensure_error!(
        x.top(3).indices().write_to(&out, &queue.zeros::<u32>(3)?),
        Error::InvalidShape { .. }
    );
    ensure_error!(x.top(2).indices().write_to(&out, &out), Error::OverlappingOutput { .. });
    ensure_error!(
        x.top(1).segments(&queue.upload(&[0, 4, 2])?).await,
        Error::InvalidOffsets { position: 2, .. }
    );
    ensure_error!(
        Expression::<u32>::iota(queue, [1 << 31]).top(1).await,
        Error::LimitExceeded { .. }
    );
    ensure_eq!(out.download().await?, [7; 2]);
    Ok(())
}
