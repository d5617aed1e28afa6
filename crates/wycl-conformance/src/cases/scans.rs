//! Scans, against a serial fold.

use fastrand::Rng;
use wycl::Accessible;
use wycl::prelude::*;
use wycl::{Error, Order, Scanning};
use wycl_engine::internal::{Call, Grouping, Operands};
use wycl_runtime::internal::Layout;
use wycl_scan::internal::Scanner;

use super::properties::{random_shape, random_strides};
use super::{COMPOSE, compose, iota, scrambled};
use crate::harness::{Bench, Checked, IS_REHEARSAL, Limits, ensure_same};
use crate::matrix::{Subject, hash};
use crate::reference::{Rule, lines_of};

cases!(
    known_answers,
    a_running_sum_does_not_stall,
    keep_their_order,
    along_any_axis_of_any_view,
    within_segments,
    from_masks_and_expressions,
    narrow_results_spare_their_neighbours,
    dense_results_of_every_width,
    many_columns_and_many_pieces,
    in_place,
    streamed,
    repeat_bit_for_bit,
    bad_input
);

/// Whether a scan is exclusive, and whether it is reversed.
type Form = (bool, bool);

const FORMS: [Form; 4] = [(false, false), (true, false), (false, true), (true, true)];

fn in_form<T: Element, O: Element>(
    scan: Scanning<T, O>,
    (is_exclusive, is_reversed): Form,
) -> Scanning<T, O> {
    let scan = if is_exclusive { scan.exclusive() } else { scan };
    if is_reversed { scan.reverse() } else { scan }
}

/// The scan of `line` under [`hash`], which depends on the order and on each index. `None` is masked out.
pub(super) fn serial_hashes(line: &[Option<u32>], (is_exclusive, is_reversed): Form) -> Vec<u32> {
    let (mut results, mut total) = (vec![0; line.len()], [1, 0]);
    for step in 0..line.len() {
        let n = if is_reversed { line.len() - 1 - step } else { step };
        let own = line[n].map_or([1, 0], |value| [31, value.wrapping_add(n as u32)]);
        let next = if is_reversed { compose(own, &total) } else { compose(total, &own) };
        (results[n], total) = (if is_exclusive { total[1] } else { next[1] }, next);
    }
    results
}

fn expected_hashes(values: &[Option<u32>], lines: &[Vec<usize>], form: Form) -> Vec<u32> {
    let mut results = vec![0; values.len()];
    for line in lines {
        let scanned = serial_hashes(&line.iter().map(|&n| values[n]).collect::<Vec<_>>(), form);
        line.iter().zip(scanned).for_each(|(&n, result)| results[n] = result);
    }
    results
}

fn segments_of(offsets: &[u64], len: usize) -> Vec<Vec<usize>> {
    let ends: Vec<_> =
        [0].into_iter().chain(offsets.iter().map(|&offset| offset as usize)).chain([len]).collect();
    ends.windows(2).map(|ends| (ends[0]..ends[1]).collect()).collect()
}

fn all_of(values: &[u32]) -> Vec<Option<u32>> {
    values.iter().copied().map(Some).collect()
}

/// Whole, along rows and columns and within segments. The host's reference takes a whole fold for each
/// result, so it judges some of them.
pub(super) async fn in_every_form(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    let shapes: [(&[u64], Option<i32>); 4] =
        [(&[17_001], None), (&[301, 13], Some(1)), (&[700, 12], Some(0)), (&[3000], None)];
    for (round, (shape, axis)) in shapes.into_iter().enumerate() {
        let sample = subject.sample(shape.iter().product::<u64>() as usize, rng.bool(), rng);
        let mut operands =
            Operands::of(subject.upload(queue, &sample)?.view(shape, Order::RowMajor)?);
        operands.grouping = axis.map_or(Grouping::Whole, |axis| Grouping::Axes(vec![axis]));
        let mut request = Scanner::by(subject.spec()?);
        let has_identity = !matches!(subject.rule, Rule::First | Rule::Last);
        (request.is_exclusive, request.is_reversed) = (has_identity && rng.bool(), rng.bool());
        let mut lines = lines_of(shape, axis);
        if round == 3 {
            let offsets = [40, 41, 41, 75, 2900];
            (operands.grouping, lines) = (
                Grouping::Segments(queue.upload(&offsets)?.array().into()),
                segments_of(&offsets, 3000),
            );
        }
        let results =
            Call::new(operands, request.clone()).download(|_, bytes: &[u8]| Ok(bytes.to_vec()));
        let results = results.map_err(|mistake| subject.excuse(queue, mistake.into()))?.await?;
        lines.retain(|line| !line.is_empty() && !IS_REHEARSAL.get());
        let size = request.operator.output.size as usize;
        for trial in 0..24.min(lines.len() * 24) {
            let line = &lines[rng.usize(..lines.len())];
            let n =
                [0, line.len() - 1].get(trial).copied().unwrap_or_else(|| rng.usize(..line.len()));
            let own = usize::from(!request.is_exclusive);
            let range = if request.is_reversed { n + 1 - own..line.len() } else { 0..n + own };
            let group: Vec<_> = line[range.clone()].iter().map(|&n| sample.numbers[n]).collect();
            let context = || {
                format!("{shape:?} along {axis:?}, elements {range:?} of the line from {}", line[0])
            };
            subject.judge_one(
                &results[line[n] * size..][..size],
                &group,
                range.start as u64,
                &context,
            )?;
        }
    }
    Ok(())
}

async fn known_answers(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let far_apart = queue.upload(&[1.0f32, 1e20, 2.0])?;
    ensure_eq!(far_apart.scan(Sum).exclusive().await?.as_slice(), [0.0, 1.0, 1e20]);
    ensure_eq!(far_apart.scan(Sum).exclusive().reverse().await?.as_slice(), [1e20, 2.0, 0.0]);
    ensure_eq!(far_apart.slice(..0)?.scan(Max).await?.shape(), [0]);

    let x = queue.upload(&[3.0f32, f32::NAN, 5.0, 1.0])?;
    ensure_eq!(
        x.scan(Sum.skip_nan().init(10.0)).exclusive().await?.as_slice(),
        [10.0, 13.0, 13.0, 18.0]
    );
    let both = x.scan((Mean.skip_nan(), ArgMin.index_only().skip_nan().as_u32())).await?;
    ensure_eq!(both.as_slice(), [(3.0, 0), (3.0, 0), (4.0, 0), (3.0, 3)]);

    let table = queue.upload(&[1u8, 2, 3, 4, 5, 6])?.view([2, 3])?;
    let (flat, down) = (table.transpose().scan(Sum).await?, table.scan(Sum).axis(-2).await?);
    ensure_eq!((flat.shape(), flat.as_slice()), (&[6][..], &[1, 5, 7, 12, 15, 21][..]));
    ensure_eq!((down.shape(), down.as_slice()), (&[2, 3][..], &[1, 2, 3, 5, 7, 9][..]));
    ensure_eq!(table.slice(0, ..1)?.slice(1, 2..)?.reshape([])?.scan(Sum).await?.as_slice(), [3]);
    Ok(())
}

async fn a_running_sum_does_not_stall(bench: &Bench) -> Checked {
    // A serial sum of ones stops at 2²⁴. Starting near there takes less memory than the 2²⁵ would.
    let len = if bench.native.device().kind() == wycl::DeviceKind::Cpu { 1 << 16 } else { 1 << 25 };
    let x = bench.native.zeros::<f32>(len)?;
    x.fill(1.0)?;
    x.slice(..64)?.fill(((1 << 25) - len + 64) as f32 / 64.0)?;
    x.scan(Sum).write_to(&x)?;
    ensure_eq!(x.slice(len - 1..)?.download().await?, [33_554_432.0]);
    Ok(())
}

async fn keep_their_order(bench: &Bench) -> Checked {
    let maps = iota(70_001, |n| [scrambled(n) | 1, scrambled(n + 1) >> 3]);
    let fold = |total: &mut [u32; 2], map: &[u32; 2]| {
        *total = compose(*total, map);
        Some(*total)
    };
    let expected: Vec<_> = maps.iter().scan([1, 0], fold).collect();
    for queue in [&bench.native, bench.queue(Limits::Portable), bench.queue(Limits::Cramped)] {
        let x = queue.upload(&maps)?;
        // Around the edges of shares, tiles and pieces.
        for len in [1, 2, 17, 511, 512, 2049, 4096, 16_385, maps.len()] {
            let found = x.slice(..len as u64)?.scan(Custom::binary(COMPOSE)).await?;
            ensure_same(found.as_slice(), &expected[..len], "affine maps")?;
        }
    }
    Ok(())
}

async fn along_any_axis_of_any_view(bench: &Bench) -> Checked {
    let one_of_each: [(&[u64], i32); 8] = [
        (&[1100, 3], 1),
        (&[37, 301], 1),
        (&[3, 9001], 1),
        (&[4, 1030], 0),
        (&[150, 71], 0),
        (&[5003, 3], 0),
        (&[30, 21, 5], 1),
        (&[500, 1], 1),
    ];
    for (limits, rounds) in [(Limits::Native, 30), (Limits::Portable, 11), (Limits::Cramped, 11)] {
        // A GPU's kernels take long to compile on a software adapter, so few limits get those.
        let queue = if limits == Limits::Cramped { &bench.roomy } else { bench.queue(limits) };
        let rng = &mut Rng::with_seed(rounds as u64 + limits as u64);
        for round in 0..rounds {
            let (shape, axis) = one_of_each.get(round).map_or_else(
                || {
                    let (shape, axes) = random_shape(rng, 5000);
                    (shape, axes.last().copied())
                },
                |(shape, axis)| (shape.to_vec(), Some(*axis)),
            );
            let count = shape.iter().product::<u64>();
            let (mut strides, mut offset, mut len) =
                (Layout::dense(&shape, Order::RowMajor, 1).strides.to_vec(), 0, count as usize);
            if round >= one_of_each.len() {
                (strides, offset, len) = random_strides(&shape, rng);
            }
            let memory = iota(len as u32, scrambled);
            let layout = Layout {
                offset: offset as u64,
                shape: shape[..].into(),
                strides: strides[..].into(),
            };
            let values: Vec<_> =
                (0..count).map(|n| Some(memory[layout.address(n) as usize])).collect();
            let form = FORMS[round % if limits == Limits::Portable { 2 } else { 4 }];
            let scan =
                queue.upload(&memory)?.view_strided(offset as u64, &shape, &strides)?.scan(hash());
            let found = in_form(axis.into_iter().fold(scan, Scanning::axis), form).await?;
            let context =
                format!("{limits:?}, {shape:?} with strides {strides:?} along {axis:?}, {form:?}");
            ensure_same(
                found.as_slice(),
                &expected_hashes(&values, &lines_of(&shape, axis), form),
                &context,
            )?;
        }
    }
    Ok(())
}

fn random_offsets(kind: usize, rng: &mut Rng) -> Vec<u64> {
    type DrawLength = fn(&mut Rng) -> u64;
    let kinds: [(usize, DrawLength); 5] = [
        (0, |_| 0),
        (900, |rng| rng.u64(..6)),
        (4, |rng| rng.u64(400..9000)),
        (12_000, |rng| if rng.u32(..4000) == 0 { 2500 } else { 0 }),
        (700, |rng| (1.0 / (rng.f64() + 2e-4)) as u64),
    ];
    let ((count, length), mut offsets) = (kinds[kind], vec![rng.u64(..2) * rng.u64(..1500)]);
    (0..count).for_each(|n| offsets.push(offsets[n] + length(rng)));
    offsets
}

async fn within_segments(bench: &Bench) -> Checked {
    let rng = &mut Rng::with_seed(17);
    for (queue, forms) in
        [(&bench.native, 4), (&bench.roomy, 4), (bench.queue(Limits::Portable), 2)]
    {
        for round in 0..10 {
            let (mut offsets, form) = (random_offsets(round % 5, rng), FORMS[round % forms]);
            offsets.truncate(queue.capabilities().max_binding_bytes as usize / 9);
            let values = iota((offsets[offsets.len() - 1] + rng.u64(..2) * 900) as u32, scrambled);
            let narrow: Vec<_> = offsets.iter().map(|&offset| offset as i32).collect();
            let scan = queue.upload(&values)?.scan(hash());
            let scan = if round < 5 {
                scan.segments(&queue.upload(&narrow)?)
            } else {
                scan.segments_from_host(&offsets)
            };
            let expected =
                expected_hashes(&all_of(&values), &segments_of(&offsets, values.len()), form);
            ensure_same(
                in_form(scan, form).await?.as_slice(),
                &expected,
                &format!("round {round}, {form:?}"),
            )?;
        }
    }
    let x = bench.native.upload(&[1u32, 2, 3, 4])?.scan(WrappingSum.init(100));
    ensure_eq!(
        x.segments_from_host(&[0u32, 2, 4]).exclusive().await?.as_slice(),
        [100, 101, 100, 103]
    );
    Ok(())
}

async fn from_masks_and_expressions(bench: &Bench) -> Checked {
    let (queue, shape) = (&bench.native, [23, 141]);
    let (bytes, weights) =
        (iota(23 * 141, |n| scrambled(n) as u8), iota(141, |n| scrambled(n) >> 9));
    let keeps = iota(23, |n| n % 3 != 1);
    let source = queue
        .upload(&bytes)?
        .view(shape)?
        .map::<u32>("x * w + index.lo")
        .input("w", &queue.upload(&weights)?);
    let mask = queue.upload(&keeps)?.view([23, 1])?;
    let value = |n: usize| u32::from(bytes[n]) * weights[n % 141] + n as u32;
    let values: Vec<_> = (0..bytes.len()).map(|n| keeps[n / 141].then(|| value(n))).collect();
    for (axis, form) in [(None, FORMS[1]), (Some(0), FORMS[2]), (Some(1), FORMS[0])] {
        let found =
            in_form(axis.into_iter().fold(source.scan(hash()).mask(&mask), Scanning::axis), form)
                .await?;
        ensure_same(
            found.as_slice(),
            &expected_hashes(&values, &lines_of(&shape, axis), form),
            &format!("{axis:?}"),
        )?;
    }
    Ok(())
}

async fn narrow_results_spare_their_neighbours(bench: &Bench) -> Checked {
    const UNTOUCHED: u8 = 0xa5;
    let queue = bench.queue(Limits::Portable);
    for (shape, axis) in [([1, 9003], 1), ([700, 7], 1), ([131, 44], 0)] {
        let bytes = iota((shape[0] * shape[1]) as u32, |n| (scrambled(n) >> 9) as u8);
        let sums = queue.upload(&bytes)?.view(shape)?.scan(WrappingSum).axis(axis);
        for start in [4, 1] {
            let mut expected = vec![UNTOUCHED; start + bytes.len() + 5];
            let target = queue.upload(&expected)?;
            sums.clone()
                .write_to(target.slice(start as u64..(start + bytes.len()) as u64)?.view(shape)?)?;
            for line in lines_of(&shape, Some(axis)) {
                line.into_iter().fold(0, |sum: u8, n| {
                    expected[start + n] = sum.wrapping_add(bytes[n]);
                    expected[start + n]
                });
            }
            ensure_same(&target.download().await?, &expected, &format!("{shape:?} to {start}"))?;
        }
    }
    Ok(())
}

/// Scans `values` in rows of each length and within segments, into the front of a longer buffer. `add` is the
/// host's form of `operator`, whose identity is zero.
async fn check_dense<
    T: Element + Copy,
    O: Element + Copy + Default + PartialEq + std::fmt::Debug,
>(
    queue: &Queue,
    values: &[T],
    operator: impl wycl::Operator<T, Output = O> + Copy,
    add: impl Fn(O, T) -> O,
) -> Checked {
    let (x, offsets) =
        (queue.upload(values)?, [3u64, 4, 4, 37, 4096, 4101, 30_000, 40_001, 40_002]);
    for (round, [rows, len]) in
        [[1, 1], [1, 4099], [1, 40_003], [1, 40_003], [1, 40_003], [5001, 7], [39, 1001]]
            .into_iter()
            .enumerate()
    {
        let count = (rows * len) as usize;
        let (part, mut lines) = (x.slice(..rows * len)?, lines_of(&[rows, len], Some(1)));
        let scan = match round {
            3 | 4 => {
                lines = segments_of(&offsets, count);
                part.scan(operator).segments_from_host(&offsets)
            }
            _ => part.view([rows, len])?.scan(operator).axis(1),
        };
        let (mut expected, form) =
            (vec![add(O::default(), values[1]); count + 20], FORMS[round % 2]);
        let target = queue.upload(&expected)?;
        let shape: &[u64] = if matches!(round, 3 | 4) { &[len] } else { &[rows, len] };
        in_form(scan, form).write_to(target.slice(..rows * len)?.view(shape)?)?;
        for line in lines {
            line.into_iter().fold(O::default(), |before, n| {
                expected[n] = if form.0 { before } else { add(before, values[n]) };
                add(before, values[n])
            });
        }
        let context = format!("{} bytes, round {round}", size_of::<O>());
        ensure_same(&target.download().await?, &expected, &context)?;
    }
    Ok(())
}

/// A GPU stores these 16 bytes at a time, and lines end anywhere within those.
async fn dense_results_of_every_width(bench: &Bench) -> Checked {
    let (words, queue) = (iota(40_003, |n| scrambled(n) >> 7), bench.queue(Limits::Portable));
    let bytes = iota(40_003, |n| words[n as usize] as u8);
    check_dense(queue, &bytes, WrappingSum, u8::wrapping_add).await?;
    check_dense(queue, &iota(40_003, |n| words[n as usize] as i16), WrappingSum, i16::wrapping_add)
        .await?;
    check_dense(queue, &bytes, Sum, |sum: u64, byte| sum + u64::from(byte)).await?;
    for queue in [queue, bench.queue(Limits::Cramped)] {
        check_dense(queue, &words, WrappingSum, u32::wrapping_add).await?;
    }
    Ok(())
}

/// On a GPU the first table takes one pass with a tile of its own, and the others two passes and more.
async fn many_columns_and_many_pieces(bench: &Bench) -> Checked {
    let is_software = bench.native.device().kind() == wycl::DeviceKind::Cpu;
    let tall = if is_software { 20_000 } else { 9_000_000 };
    for (queue, [rows, columns]) in [
        (&bench.native, [300, 3100]),
        (bench.queue(Limits::Portable), [tall / 4, 5]),
        (&bench.native, [tall, 3]),
    ] {
        let mut sums = iota(rows * columns, scrambled);
        let table = queue.upload(&sums)?.view([rows, columns].map(u64::from))?;
        for n in columns as usize..sums.len() {
            sums[n] = sums[n].wrapping_add(sums[n - columns as usize]);
        }
        let found = table.scan(WrappingSum).axis(0).await?;
        ensure_same(found.as_slice(), &sums, &format!("{rows} rows of {columns}"))?;
    }
    Ok(())
}

async fn in_place(bench: &Bench) -> Checked {
    let values = iota(24_000, scrambled);
    for queue in [&bench.native, &bench.roomy] {
        for (axis, form) in [(None, FORMS[1]), (Some(0), FORMS[0]), (Some(1), FORMS[0])] {
            let x = queue.upload(&values)?.view([600, 40])?;
            let plan =
                in_form(axis.into_iter().fold(x.scan(hash()), Scanning::axis), form).prepare(&x)?;
            ensure!(
                plan.scratch_bytes() < 4 * 24_000 / 4,
                "{} bytes of scratch memory",
                plan.scratch_bytes()
            );
            plan.run()?;
            let expected = expected_hashes(&all_of(&values), &lines_of(&[600, 40], axis), form);
            ensure_same(x.download().await?.as_slice(), &expected, &format!("along {axis:?}"))?;
        }
    }
    // Other parts of the same buffer take a detour.
    let x = bench.native.upload(&[1u32, 2, 3, 4, 5, 6])?;
    x.slice(..3)?.scan(WrappingSum).write_to(x.slice(3..)?)?;
    ensure_eq!(x.download().await?, [1, 2, 3, 1, 3, 6]);
    let [even, odd] = [0, 1].map(|first| x.view_strided(first, [3], [2]));
    even?.scan(WrappingSum).write_to(odd?)?;
    ensure_eq!(x.download().await?, [1, 1, 3, 4, 3, 7]);
    Ok(())
}

async fn streamed(bench: &Bench) -> Checked {
    let (queue, rng) = (&bench.streaming, &mut Rng::with_seed(3));
    let values = iota(6000, scrambled);
    let hashes =
        |shape: &[u64], axis, form| expected_hashes(&all_of(&values), &lines_of(shape, axis), form);
    let unknown_length =
        Stream::from_chunks(queue, values.chunks(777)).scan(hash()).exclusive().await?;
    ensure_same(unknown_length.as_slice(), &hashes(&[6000], None, FORMS[1]), "chunks")?;
    for (shape, axis) in [([5, 2, 600], 1), ([2, 750, 4], 1), ([60, 25, 4], 1), ([3, 2, 1000], 2)] {
        let found =
            Stream::from_slice(queue, &values).with_shape(shape).scan(hash()).axis(axis).await?;
        ensure_eq!(found.shape(), shape);
        ensure_same(
            found.as_slice(),
            &hashes(&shape, Some(axis), FORMS[0]),
            &format!("{shape:?}"),
        )?;
    }
    let short = Stream::from_slice(queue, &values).with_shape([6001]).scan(hash());
    ensure_error!(short.await, Error::Read { elements_read: 6000, .. });

    for (round, form) in FORMS.into_iter().enumerate() {
        let offsets: Vec<_> =
            random_offsets(round + 1, rng).into_iter().map(|offset| offset.min(6000)).collect();
        let scan = Stream::from_chunks(queue, values.chunks(777)).scan(hash()).segments(&offsets);
        let scan = if form.0 { scan.exclusive() } else { scan };
        let found = if form.1 { scan.reverse() } else { scan }.await?;
        ensure_same(
            &found,
            &expected_hashes(&all_of(&values), &segments_of(&offsets, 6000), form),
            &format!("{form:?}"),
        )?;
    }
    Ok(())
}

async fn repeat_bit_for_bit(bench: &Bench) -> Checked {
    let len =
        if bench.native.device().kind() == wycl::DeviceKind::Cpu { 100_000 } else { 20_000_000 };
    let values = iota(len, |n| f32::from(scrambled(n) as i16) / 777.0);
    let (x, mut total, mut magnitude) = (bench.native.upload(&values)?, 0.0, 0.0);
    let first = x.scan(Sum).await?.into_vec();
    for (n, (&value, &found)) in values.iter().zip(&first).enumerate() {
        (total, magnitude) = (total + f64::from(value), magnitude + f64::from(value.abs()));
        ensure!(
            (f64::from(found) - total).abs() <= magnitude * 2e-6,
            "result {n} is {found}, and not {total}"
        );
    }
    for _ in 0..4 {
        ensure_same(x.scan(Sum).await?.as_slice(), &first, "a later run")?;
    }
    Ok(())
}

async fn bad_input(bench: &Bench) -> Checked {
    let queue = &bench.native;
    let (x, out) = (queue.upload(&[1u32; 6])?, queue.upload(&[7u32; 8])?);
    let sums = || x.scan(WrappingSum);
    ensure_error!(sums().axis(1).await, Error::InvalidAxis { axis: 1, rank: 1 });
    ensure_error!(sums().write_to(&out), Error::InvalidShape { .. });
    ensure_error!(sums().write_to(out.view_strided(0, [6], [0])?), Error::OverlappingOutput { .. });
    ensure_error!(sums().mask(&queue.upload(&[true; 4])?).await, Error::InvalidShape { .. });
    ensure_error!(sums().write_to(bench.portable.zeros(6)?), Error::WrongDevice);
    ensure_error!(
        out.slice(..6)?.scan(WrappingSum).write_to(out.slice(1..7)?),
        Error::OverlappingInput
    );
    ensure_error!(sums().write_to(x.view([6])?.reverse(0)?), Error::OverlappingInput);
    ensure_error!(x.scan(Custom::binary("b")).exclusive().await, Error::InvalidOperator { .. });
    ensure_error!(
        x.view([2, 3])?.scan(WrappingSum).segments_from_host(&[0u32]).await,
        Error::InvalidShape { .. }
    );
    ensure_error!(
        sums().segments_from_host(&[0u32, 7]).await,
        Error::InvalidOffsets { position: 1, .. }
    );

    let bad = queue.upload(&[0, 4, 2, -1, 6i32])?;
    let event = sums().segments(&bad).write_to(out.slice(1..7)?)?;
    ensure_error!(event.await, Error::InvalidOffsets { position: 2, .. });
    ensure_eq!(
        (out.slice(..1)?.download().await?, out.slice(7..)?.download().await?),
        (vec![7], vec![7])
    );
    Ok(())
}
