//! Checks and times the reductions of `cases.rs`.

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use wycl::prelude::*;
use wycl::{Error, Order, bf16, f16};
use wycl_dyn::{Operation, ScalarType};
use wycl_engine::internal::{self as engine, Grouping, Operands, Output};
use wycl_npy::Values;
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{Job, Layout, RawBuffer, RawView};

use crate::cases::Case;
use crate::data::random_bits;
use crate::report::Report;
use crate::timing;

/// Reductions in a row. The rival uses the same number.
const REPEATS: usize = 8;

/// Each element is one of 256 levels, which every type holds exactly. So one list of levels serves
/// all types, and the host can check a result from how often each level occurs.
fn value(scalar: ScalarType, level: u8) -> f64 {
    match scalar {
        ScalarType::Bool => f64::from(level / 128),
        _ if scalar.is_float() => f64::from(level) / 32.0,
        _ => f64::from(level / 2),
    }
}

fn upload(queue: &Queue, scalar: ScalarType, levels: &[u8]) -> Result<RawBuffer> {
    let bits = |value: f64| match scalar {
        ScalarType::F16 => f16::from_f64(value).to_bits().into(),
        ScalarType::Bf16 => bf16::from_f64(value).to_bits().into(),
        ScalarType::F32 => (value as f32).to_bits().into(),
        ScalarType::F64 => value.to_bits(),
        _ => value as u64,
    };
    let table: Vec<_> = (0..=255).map(|level| bits(value(scalar, level)).to_le_bytes()).collect();
    let size = scalar.size() as usize;
    let mut bytes = vec![0; levels.len()];
    (bytes.par_chunks_exact_mut(size).zip(levels))
        .for_each(|(element, &level)| element.copy_from_slice(&table[usize::from(level)][..size]));
    let buffer = RawBuffer::zeros(queue, scalar.into(), (levels.len() / size) as u64)?;
    buffer.write(&bytes)?;
    Ok(buffer)
}

/// The last result of `case`.
fn expected(case: &Case, levels: &[u8]) -> f64 {
    let whole = Layout::dense(&case.shape, Order::RowMajor, 1);
    let axes: Vec<_> = case.axes.iter().map(|&axis| axis as usize).collect();
    let mut rows = whole.select(&axes);
    rows.offset = whole.count() - rows.span(1).end;
    let (row_len, step) = (rows.shape.pop().unwrap_or(1), rows.strides.pop().unwrap_or(1));
    let (mut counts, mut first_seen) = ([0u64; 256], [u64::MAX; 256]);
    for row in 0..rows.count() {
        let elements = levels[rows.address(row) as usize..].iter().step_by(step as usize);
        for (index, &level) in (row * row_len..(row + 1) * row_len).zip(elements) {
            counts[usize::from(level)] += 1;
            first_seen[usize::from(level)] = first_seen[usize::from(level)].min(index);
        }
    }

    let seen = (0..=255).zip(counts).zip(first_seen).filter(|((_, count), _)| *count > 0);
    let seen: Vec<_> = seen
        .map(|((level, count), first)| (value(case.scalar, level), count as f64, first))
        .collect();
    let total =
        |term: &dyn Fn(f64) -> f64| seen.iter().map(|(x, count, _)| count * term(*x)).sum::<f64>();
    let (mean, max) = (total(&|x| x) / total(&|_| 1.0), seen[seen.len() - 1].0);
    match case.operator {
        "sum" => total(&|x| x),
        "max" => max,
        "any" => (max > 0.0).into(),
        "argmax" => seen
            .iter()
            .filter(|seen| seen.0 == max)
            .map(|seen| seen.2 as f64)
            .fold(f64::MAX, f64::min),
        "var" => total(&|x| (x - mean).powi(2)) / total(&|_| 1.0),
        _ => total(&f64::exp).ln(),
    }
}

struct Call {
    operands: Operands,
    verb: Reducing,
    output: RawView,
    results: RawBuffer,
}

impl Call {
    fn new(case: &Case, data: &RawBuffer) -> Result<Self> {
        let operation = Operation { name: case.operator, ..Operation::default() };
        let elements = data.slice(..case.shape.iter().product::<u64>())?;
        let view = elements.view(&case.shape, Order::RowMajor)?;
        let operands = Operands::of(view).by(Grouping::Axes(case.axes.clone()));
        let verb = Reducing::by(operation.describe(case.scalar)?);
        let Output { shape, element, .. } = engine::Verb::outputs(&verb, &operands)?.remove(0);
        let results = RawBuffer::zeros(&data.queue, element, shape.iter().product())?;
        Ok(Self { operands, verb, output: results.view(&shape, Order::RowMajor)?, results })
    }

    /// It makes a new call each time, as a user does.
    fn job(&self) -> wycl::Result<Job> {
        let call = engine::Call::new(self.operands.clone(), self.verb.clone());
        Ok(call.job(&[self.output.clone().into()])?)
    }

    fn check(&self, case: &Case, levels: &[u8]) -> Result<()> {
        let results = self.job()?.run().map(|_| &self.results)?;
        let bytes = results.slice(results.len - 1..)?.download(<[u8]>::to_vec).wait()?;
        let text =
            Values::new(&results.element, vec![], bytes).texts().next().context("no result")?;
        let (found, expected) =
            (text.parse().unwrap_or(f64::from(text == "true")), expected(case, levels));
        let tolerance =
            if results.element.scalar().is_some_and(ScalarType::is_float) { 1e-5 } else { 0.0 };
        let is_near = approx::relative_eq!(found, expected, max_relative = tolerance);
        ensure!(is_near, "{case}: expected {expected}, found {found}");
        Ok(())
    }
}

pub(crate) fn run(queue: &Queue, cases: &[Case], max_bytes: u64, report: &Report) -> Result<()> {
    let levels: Vec<u8> = (0..max_bytes / 8).flat_map(|n| random_bits(n).to_le_bytes()).collect();
    let floats = queue.zeros::<f32>(max_bytes / 4)?;
    floats.fill(0.3)?;
    let total = queue.zeros(1)?;
    let sum_rate = timing::calls(queue, max_bytes, REPEATS, |_| {
        floats.reduce(Sum).write_to(&total).map(drop)
    })?;

    let (mut of_rival, mut of_cheap, mut of_dear) = (Vec::new(), Vec::new(), Vec::new());
    for cases in cases.chunk_by(|a, b| a.scalar == b.scalar) {
        let data = upload(queue, cases[0].scalar, &levels)?;
        let applies = |case: &Case| match Call::new(case, &data)?.check(case, &levels) {
            Err(error) if matches!(error.downcast_ref(), Some(Error::F64Unsupported)) => Ok(false),
            checked => checked.map(|()| true),
        };
        // Compiling and the host's reference take far longer than the timing, so all cores share them.
        let applying = cases.par_iter().map(applies).collect::<Result<Vec<_>>>()?;
        for (case, _) in cases.iter().zip(applying).filter(|(_, applies)| *applies) {
            let call = Call::new(case, &data)?;
            let read = case.shape.iter().product::<u64>() * u64::from(case.scalar.size());
            let rates = timing::both_ways(
                queue,
                read,
                REPEATS,
                |_| call.job()?.run(),
                |_| call.job()?.prepare(),
            )?;
            let written = call.results.len * u64::from(call.results.element.size);
            let level = sum_rate * read as f64 / (read + written) as f64;
            report.row(&case.to_string(), rates, &[("our sum", level)]);
            of_rival.extend(
                report.rival("PyTorch", &case.to_string()).map(|rate| rates.ordinary / rate),
            );
            let is_cheap = matches!(case.operator, "sum" | "max" | "any");
            if is_cheap { &mut of_cheap } else { &mut of_dear }.push(rates.ordinary / level);
        }
    }
    summarise("all, to PyTorch", of_rival);
    summarise("sum, max and any, to our sum", of_cheap);
    summarise("argmax, var and logsumexp, to our sum", of_dear);
    Ok(())
}

fn summarise(name: &str, mut ratios: Vec<f64>) {
    ratios.sort_by(f64::total_cmp);
    if let Some(lowest) = ratios.first() {
        let (count, at) = (ratios.len(), |share: usize| ratios[ratios.len() / share]);
        println!(
            "{name}\t{count} cases\tlowest ×{lowest:.3}\t5th percentile ×{:.3}\tmedian ×{:.3}",
            at(20),
            at(2)
        );
    }
}
