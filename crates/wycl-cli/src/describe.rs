//! `wycl describe`, which gives the statistics of every array in a file, from one pass over each.

use std::io::{BufWriter, Write, stdout};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::{Value, json};
use tabwriter::TabWriter;
use wycl::Queue;
use wycl_dyn::ScalarType;
use wycl_engine::internal::{Spec, builtin};
use wycl_npy::{Error, Values};
use wycl_reduce::internal::reduce_stream;
use wycl_runtime::internal::{ElementType, Kind, block_on};

use crate::arguments::Describe;
use crate::file::ArrayFile;
use crate::input::{Input, cannot_read, choose, flat_stream, located};
use crate::{escape, select_device};

const STATISTICS: [&str; 6] = ["min", "max", "mean", "std", "nan", "inf"];

/// Its name, and what is known of it or why nothing is.
type Row = (String, Result<Summary, Error>);

struct Summary {
    type_name: String,
    shape: Vec<u64>,
    /// Each of [`STATISTICS`] that it has, as the shortest text that reads back to the same bits.
    statistics: [Option<String>; 6],
}

pub(crate) fn run(arguments: &Describe) -> Result<()> {
    let (path, own) = located(&arguments.file);
    let mut file = ArrayFile::open(path).with_context(|| cannot_read(path))?;
    let names = match arguments.name.as_deref().or(own) {
        Some(name) => choose(&file, Some(name), "with --name").map(|name| vec![name]),
        None => file.check_is_whole().and_then(|()| file.names()),
    };
    let (names, is_alone) =
        (names.with_context(|| cannot_read(path))?, matches!(file, ArrayFile::Npy(_)));
    let has_others = names.len() > 1;
    let queue = Queue::on(&select_device(arguments.device.name.as_deref())?).wait()?;
    let (bar, mut rows) =
        (ProgressBar::new(names.len() as u64).with_finish(ProgressFinish::AndClear), Vec::new());
    for name in bar.wrap_iter(names.into_iter()) {
        let narrow_type = file.narrow_type(&name).with_context(|| cannot_read(path))?;
        let summary = file.with_array(&name, |input| match input {
            // One array of another type should not hide the others.
            Err(error @ (Error::ElementType(_) | Error::Unusual(_) | Error::Bfloat16))
                if has_others =>
            {
                Ok(Err(error))
            }
            input => summarise(&queue, &mut input?, narrow_type).map(Ok),
        });
        let place = || {
            if is_alone { cannot_read(path) } else { format!("{}, at {name:?}", cannot_read(path)) }
        };
        let summary = summary.with_context(place)?;
        rows.push((name, summary));
    }
    let mut out = BufWriter::new(stdout().lock());
    if arguments.json { write_json(&mut out, &rows) } else { write_table(&mut out, &rows) }?;
    Ok(out.flush()?)
}

fn summarise(queue: &Queue, input: &mut Input<'_>, narrow_type: Option<String>) -> Result<Summary> {
    let (scalar, shape) = (input.scalar, input.shape.clone());
    let mut statistics = [None, None, None, None, Some("0".into()), Some("0".into())];
    if input.count() > 0 {
        let (places, members): (Vec<_>, Vec<_>) = operators(queue, scalar)?
            .into_iter()
            .enumerate()
            .filter_map(|(place, operator)| Some((place, operator?)))
            .unzip();
        let output = wycl_dyn::tuple(members.iter().map(|member| member.output.clone()).collect())?;
        let operator = Spec::tuple(members, output.clone());
        let (_, bytes, _) = block_on(reduce_stream(flat_stream(queue, input), &operator, 0))?;
        let Kind::Struct(_, fields) = &output.kind else { unreachable!("a tuple is a struct") };
        for (place, field) in places.into_iter().zip(fields.iter()) {
            statistics[place] =
                Values::new(&field.element, vec![], bytes[field.offset as usize..].to_vec())
                    .texts()
                    .next();
        }
    }
    let type_name = narrow_type.unwrap_or_else(|| ElementType::from(scalar).to_string());
    Ok(Summary { type_name, shape, statistics })
}

/// An operator for each of [`STATISTICS`] that must be computed, and can be on this adapter.
fn operators(queue: &Queue, scalar: ScalarType) -> wycl::Result<[Option<Spec>; 6]> {
    let has_arithmetic = scalar != ScalarType::F64 || queue.capabilities().f64;
    let mean = if has_arithmetic { builtin::mean(scalar) } else { builtin::exact_mean(scalar) };
    let deviation = has_arithmetic.then(|| builtin::standard_deviation(scalar, 0)).transpose()?;
    let [min, max, mean, deviation] =
        [Some(builtin::min(scalar)?), Some(builtin::max(scalar)?), Some(mean?), deviation]
            .map(|operator| operator.map(Spec::skipping_nan));
    let [nan, infinite] = [builtin::count_nan, builtin::count_infinite]
        .map(|count| scalar.is_float().then(|| count(scalar)));
    Ok([min, max, mean, deviation, nan.transpose()?, infinite.transpose()?])
}

fn write_table(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    let mut table = TabWriter::new(out);
    writeln!(table, "name\ttype\tshape\t{}", STATISTICS.join("\t"))?;
    for (name, summary) in rows {
        let name = if name.is_empty() { "-".into() } else { name.escape_debug().to_string() };
        match summary {
            Ok(Summary { type_name, shape, statistics }) => {
                let statistics =
                    statistics.each_ref().map(|text| text.as_deref().unwrap_or("-")).join("\t");
                writeln!(table, "{name}\t{type_name}\t{shape:?}\t{statistics}")
            }
            Err(error) => {
                let error = escape::message(&error.to_string()).replace('\n', "\\n");
                writeln!(table, "{name}{}\t{error}", "\t-".repeat(2 + STATISTICS.len()))
            }
        }?;
    }
    Ok(table.flush()?)
}

fn write_json(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    let object = |(name, summary): &Row| match summary {
        Ok(Summary { type_name, shape, statistics }) => {
            let mut object = json!({ "name": name, "type": type_name, "shape": shape });
            for (key, text) in STATISTICS.into_iter().zip(statistics) {
                // JSON has no number for NaN or an infinity, so those stay text.
                object[key] = text
                    .as_ref()
                    .map_or(Value::Null, |text| text.parse().unwrap_or_else(|_| json!(text)));
            }
            object
        }
        Err(error) => json!({ "name": name, "error": error.to_string() }),
    };
    let text = format!("{:#}", Value::from_iter(rows.iter().map(object)));
    Ok(writeln!(out, "{}", escape::json(&text))?)
}
