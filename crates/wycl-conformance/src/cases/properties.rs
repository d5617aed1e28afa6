//! Random inputs for each type and operator: whole, along axes, on segments, streamed and scanned,
//! and for floats with special values, and for narrow types at any offset.

use std::collections::BTreeSet;

use fastrand::Rng;
use wycl::Accessible;
use wycl::{DeviceKind, Error, Order, Queue};
use wycl_engine::internal::{Call, Grouping, Operands};
use wycl_reduce::internal::{
    Pattern, RawStream, ReaderFeed, Reducing, Request, StreamOperands, reduce_stream,
};
use wycl_runtime::internal::{Layout, RawView, Runtime};

use super::runs::at_any_offset;
use super::scans::in_every_form;
use super::specials::in_every_kernel;
use crate::harness::{Case, Checked, Limits};
use crate::matrix::{Subject, subjects};
use crate::reference::{Number, Rule, group_along};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Property {
    Whole,
    Axes,
    Segments,
    Streamed,
    Specials,
    Runs,
    Scan,
}

pub(super) fn cases() -> Vec<Case> {
    use Property::{Axes, Runs, Scan, Segments, Specials, Streamed, Whole};

    let mut cases = Vec::new();
    for subject in subjects() {
        for limits in [Limits::Native, Limits::Portable, Limits::Cramped] {
            let applies = |property: &Property| match property {
                Whole | Axes => true,
                // Compiling dominates, so only three types and the operators that keep order have a GPU's kernels too.
                Scan => {
                    let is_chosen =
                        ["f32 ", "u8 ", "i64 "].iter().any(|ty| subject.name.starts_with(ty));
                    limits == Limits::Native || is_chosen || subject.name.ends_with("in order")
                }
                Segments => subject.takes_empty_segments(),
                // Only low limits cut small data into blocks.
                Streamed => limits == Limits::Cramped,
                Specials => subject.ty.is_float() && limits != Limits::Cramped,
                // One operator for each width of accumulator and of result, and those that keep order.
                Runs => {
                    let ends = [" sum", " max", " any", " argmax", " variance", " in order"];
                    let is_chosen = ends.iter().any(|end| subject.name.ends_with(end));
                    let is_light = !matches!(subject.rule, Rule::Exact { .. });
                    subject.ty.size < 4 && limits == Limits::Portable && is_chosen && is_light
                }
            };
            let properties =
                [Whole, Axes, Segments, Streamed, Specials, Runs, Scan].into_iter().filter(applies);
            cases.extend(properties.map(|property| case(property, limits, subject.clone())));
        }
    }
    cases
}

fn case(property: Property, limits: Limits, subject: Subject) -> Case {
    let name = format!("{property:?}, {limits:?} limits: ").to_lowercase() + &subject.name;
    let seed =
        name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(131).wrapping_add(byte.into()));
    let is_slow = !is_quick(property, limits, &subject);
    Case {
        name,
        is_slow,
        subject: Some(subject.name.clone()),
        run: Box::new(move |bench| {
            // Portable limits give every subject a GPU's kernels. A software adapter would take
            // half an hour to compile them all again for smaller workgroups.
            let queue = if is_slow && limits == Limits::Cramped {
                &bench.roomy
            } else {
                bench.queue(limits)
            };
            let (subject, mut rng) = (subject.clone(), Rng::with_seed(seed));
            Box::pin(async move {
                match property {
                    Property::Whole => whole(queue, &subject, &mut rng).await,
                    Property::Axes => axes(queue, &subject, &mut rng).await,
                    Property::Segments => segments(queue, &subject, &mut rng).await,
                    Property::Streamed => streamed(&bench.streaming, &subject, &mut rng).await,
                    Property::Runs => at_any_offset(queue, &subject, &mut rng).await,
                    Property::Scan => in_every_form(queue, &subject, &mut rng).await,
                    Property::Specials => in_every_kernel(queue, &subject, &mut rng).await,
                }
            })
        }),
    }
}

/// Compiling dominates, so the quick run has every type, every operator and every kernel, but
/// few of their combinations.
fn is_quick(property: Property, limits: Limits, subject: &Subject) -> bool {
    let (ty, operator) = subject.name.split_once(' ').unwrap_or_default();
    let is = |names: &[&str]| names.contains(&subject.name.as_str());
    match (property, limits) {
        (Property::Whole, Limits::Native) => {
            matches!(ty, "f32" | "i8")
                || matches!(operator, "sum" | "argmax")
                || operator.ends_with("in order")
        }
        (Property::Whole, Limits::Portable) => {
            is(&["f32 sum", "u8 argmax", "f16 sum", "i64 sum", "u32 hash in order"])
        }
        (Property::Whole, Limits::Cramped) => {
            is(&["f32 argmax", "u32 hash in order", "f32 exact sum"])
        }
        (Property::Axes | Property::Segments, Limits::Native) => {
            is(&["f32 argmax", "f32 variance", "f32 exact sum", "u32 hash in order"])
                || is(&["f16 sum", "bf16 max", "i16 argmax", "f64 mean", "f64 min"])
                || (property == Property::Segments && is(&["i64 L2 norm"]))
        }
        (Property::Specials, Limits::Native) => {
            is(&["f32 argmax", "f32 variance", "f32 logsumexp", "f32 exact sum", "f16 sum"])
        }
        (Property::Specials, _) => false,
        (Property::Scan, Limits::Native) => {
            is(&["f32 argmax", "f32 logsumexp", "f16 sum", "i16 first in order"])
        }
        (Property::Scan, Limits::Portable) => is(&["u8 max"]),
        (Property::Scan, Limits::Cramped) => false,
        (Property::Runs, _) => is(&["u8 hash in order", "bf16 max"]),
        (Property::Axes, Limits::Portable) => is(&["f32 sum", "u32 hash in order"]),
        _ => {
            is(&["i8 max", "u32 hash in order"])
                || (property == Property::Streamed && is(&["f32 argmax"]))
        }
    }
}

async fn whole(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    // Around the edges of chunks, tiles and pieces, for each tuning and width of element.
    let edges = [4, 16, 64, 256, 1024, 4096, 8192, 16_384];
    let around = edges.map(|edge| edge + rng.usize(..3) - 1);
    for (round, len) in
        [0, 1, 2, 3].into_iter().chain(around).chain([rng.usize(33_000..70_000)]).enumerate()
    {
        let (start, harsh) = (if rng.bool() { rng.usize(..20) } else { 0 }, round % 2 == 1);
        let sample = subject.sample(start + len + 5, harsh, rng);
        let buffer = subject.upload(queue, &sample)?.slice(start as u64..(start + len) as u64)?;
        let request = Operands::of(buffer.flat());
        if len == 0 && subject.needs_elements() {
            ensure_error!(
                Call::new(request, Reducing::by(subject.spec()?))
                    .outputs()
                    .map(drop)
                    .map_err(Error::from),
                Error::EmptyReduction { .. }
            );
        } else {
            let groups = [sample.numbers[start..start + len].to_vec()];
            subject.check(queue, request, &groups, &format!("from element {start}")).await?;
        }
    }
    Ok(())
}

pub(super) fn random_shape(rng: &mut Rng, budget: u64) -> (Vec<u64>, Vec<i32>) {
    let (rank, mut room) =
        (if rng.u8(..6) == 0 { rng.usize(..=8) } else { rng.usize(1..=4) }, budget);
    let len = |_| {
        let len = 1 + rng.u64(..room) / [1, 4, 40, 400][rng.usize(..4)];
        room = (room / len).max(2);
        len
    };
    let mut shape: Vec<_> = (0..rank).map(len).collect();
    rng.shuffle(&mut shape);
    (shape, (0..rank as i32).filter(|_| rng.bool()).collect())
}

/// Strides in elements, with steps, reversals and broadcasts, then the offset and buffer length.
pub(super) fn random_strides(shape: &[u64], rng: &mut Rng) -> (Vec<i64>, i64, usize) {
    let (mut order, mut strides): (Vec<_>, _) = ((0..shape.len()).collect(), vec![0; shape.len()]);
    rng.shuffle(&mut order);
    let (mut span, mut offset) = (1, rng.i64(0..5));
    for axis in order {
        let factor = [1, 1, 1, 1, -1, if span < 9 { 2 } else { 1 }, -1, 0][rng.usize(..8)];
        strides[axis] = span * factor;
        offset += (-strides[axis]).max(0) * (shape[axis] as i64 - 1);
        span *= (shape[axis] as i64 * factor.abs()).max(1);
    }
    (strides, offset, span as usize + 5)
}

async fn axes(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    // A row is long from a number of words, and not of elements.
    let long_rows: &[u64] = if subject.ty.size < 4 { &[2, 16_411] } else { &[3, 4099] };
    let one_of_each: [(&[u64], &[i32]); 7] = [
        (&[1100, 3], &[1]),
        (&[4, 1030], &[0]),
        (long_rows, &[1]),
        (&[301, 13], &[1]),
        (&[1500, 7], &[0]),
        (&[7, 9, 11], &[0, 2]),
        (&[2, 5, 2100], &[0, 2]),
    ];
    let mut reached = BTreeSet::new();
    for round in 0..17 {
        let (shape, axes) = one_of_each.get(round).map_or_else(
            || random_shape(rng, 6000),
            |(shape, axes)| (shape.to_vec(), axes.to_vec()),
        );
        let (strides, offset, len) = match round < one_of_each.len() {
            true => (
                Layout::dense(&shape, Order::RowMajor, 1).strides.to_vec(),
                0,
                shape.iter().product::<u64>() as usize,
            ),
            false => random_strides(&shape, rng),
        };
        let sample = subject.sample(len, round % 2 == 1, rng);
        let place = |at: &[u64]| {
            offset + at.iter().zip(&strides).map(|(&at, stride)| at as i64 * stride).sum::<i64>()
        };
        let groups = group_along(&shape, &axes, |at| sample.numbers[place(at) as usize]);

        let size = subject.ty.size as i64;
        let layout = Layout {
            offset: (offset * size) as u64,
            shape: shape[..].into(),
            strides: strides.iter().map(|stride| stride * size).collect(),
        };
        let view = RawView { layout, ..subject.upload(queue, &sample)?.flat() };
        let passes = Request::new(view.clone(), subject.spec()?).along(axes.clone()).passes()?;
        reached.extend(passes.into_iter().map(|(pattern, _)| pattern));
        let request = Operands {
            keepdims: rng.bool(),
            ..Operands::of(view).by(Grouping::Axes(axes.clone()))
        };
        subject
            .check(
                queue,
                request,
                &groups,
                &format!("{shape:?} with strides {strides:?} over {axes:?}"),
            )
            .await?;
    }
    let mut expected =
        BTreeSet::from([Pattern::LongRows, Pattern::ShortRows, Pattern::Columns, Pattern::Strided]);
    // Only a GPU's tuning unrolls, and only for small accumulators.
    if queue.tuned_for() != DeviceKind::Cpu
        && subject.rule == Rule::Hash
        && queue.capabilities().max_groups > 100
    {
        expected.insert(Pattern::Tiny);
    }
    ensure!(reached.is_superset(&expected), "only {reached:?} were reached");
    Ok(())
}

async fn segments(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    type Length = fn(&mut Rng) -> u64;
    let kinds: [(&str, usize, Length); 6] = [
        ("none", 0, |_| 0),
        ("tiny", 2500, |rng| rng.u64(..6)),
        ("medium", 90, |rng| rng.u64(10..140)),
        ("long", 4, |rng| rng.u64(400..5000)),
        ("giants among empties", 2500, |rng| if rng.u32(..1500) == 0 { 7000 } else { 0 }),
        ("a power law", 700, |rng| (1.0 / (rng.f64() + 2e-4)) as u64),
    ];
    for (round, (kind, count, length)) in kinds.into_iter().enumerate() {
        let mut offsets = vec![rng.u64(..3) * rng.u64(..1500)];
        (0..count).for_each(|n| offsets.push(offsets[n] + length(rng)));
        let sample =
            subject.sample((offsets[count] + rng.u64(..2) * 900) as usize, round % 2 == 1, rng);
        let groups: Vec<Vec<Number>> = offsets
            .windows(2)
            .map(|ends| sample.numbers[ends[0] as usize..ends[1] as usize].to_vec())
            .collect();
        let request = Operands::of(subject.upload(queue, &sample)?.flat())
            .by(Grouping::Segments(queue.upload(&offsets)?.array().into()));
        subject.check(queue, request, &groups, kind).await?;
    }
    Ok(())
}

async fn streamed(queue: &Queue, subject: &Subject, rng: &mut Rng) -> Checked {
    for round in 0..6 {
        let (shape, axes) =
            if round == 0 { (vec![40_000], vec![0]) } else { random_shape(rng, 8000) };
        let is_ordered = matches!(subject.rule, Rule::Hash | Rule::First | Rule::Last);
        let order = if round % 2 == 0 || (is_ordered && axes.len() > 1) {
            Order::RowMajor
        } else {
            Order::ColumnMajor
        };
        let sample = subject.sample(shape.iter().product::<u64>() as usize, round > 3, rng);
        let strides = Layout::dense(&shape, order, 1).strides;
        let place = |at: &[u64]| {
            at.iter()
                .zip(&strides)
                .map(|(&at, &stride)| at as usize * stride as usize)
                .sum::<usize>()
        };
        let groups = group_along(&shape, &axes, |at| sample.numbers[place(at)]);

        let (feed, operator) =
            (ReaderFeed::new(&sample.bytes[..], subject.ty.size), subject.spec()?);
        let data = RawStream {
            shape: Some(shape.clone()),
            order,
            ..RawStream::new(queue, feed, operator.value.clone())
        };
        let operands =
            StreamOperands { grouping: Grouping::Axes(axes.clone()), ..StreamOperands::of(data) };
        let results = reduce_stream(operands, &operator, 0).await;
        let (_, results, _) = results.map_err(|error| subject.excuse(queue, error))?;
        subject.judge(&results, &groups, &format!("{shape:?} in {order:?} over {axes:?}"))?;
    }
    Ok(())
}
