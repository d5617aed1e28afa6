//! `wycl histogram`, which takes a file a block at a time.

use std::io::{BufWriter, IsTerminal, Write, stdout};

use anyhow::{Result, ensure};
use wycl::{Bins, Element, Queue};
use wycl_keyed::internal::{Edge, data_bins, even_bins, given_bins, histogram_stream, known_edges};
use wycl_npy::Values;
use wycl_reduce::internal::StreamOperands;
use wycl_runtime::internal::{block_on, encode};

use crate::arguments::Histogram;
use crate::input::{
    Input, as_edges, check_reads_twice, extremes, flat_stream, in_row_major_order, stream,
    with_array, with_other,
};
use crate::output::Output;
use crate::start;

const BAR_WIDTH: f64 = 50.0;

pub(crate) fn run(arguments: &Histogram) -> Result<()> {
    let files = &arguments.files;
    let output = Output::open(files.output.as_deref())?;
    let (counts, edges) =
        with_array(&files.file, files.name.as_deref(), |input| match &arguments.weights {
            Some(path) => with_other(path, |weights| count(arguments, input, Some(weights))),
            None => count(arguments, input, None),
        })?;
    if arguments.give_edges {
        return output.write(values_of(&edges).into_reader());
    }
    if files.output.is_none() && stdout().is_terminal() {
        let mut out = BufWriter::new(stdout().lock());
        return Ok(draw(&mut out, &counts, &edges).and_then(|()| out.flush())?);
    }
    output.write(counts.into_reader())
}

fn bins_for(arguments: &Histogram, queue: &Queue) -> Result<Bins> {
    let Histogram { files, bins, range, edges, .. } = arguments;
    if let Some(path) = edges {
        return with_other(path, |edges| {
            ensure!(
                edges.shape.len() == 1,
                "edges have one dimension, and {} has the shape {:?}",
                path.display(),
                edges.shape
            );
            Ok(given_bins(as_edges(&edges.read_all()?)))
        });
    }
    let count = bins.expect("clap requires the bins or their edges");
    let ends = match range {
        Some(ends) => return Ok(even_bins(count, *ends)),
        None => {
            check_reads_twice(&files.file, "--range")?;
            with_array(&files.file, files.name.as_deref(), |input| {
                extremes(flat_stream(queue, input))
            })?
        }
    };
    Ok(ends.map_or(Bins::even(count, 0.0..=1.0), |ends| data_bins(count, ends)))
}

/// The counts or the sums of the weights, and the edges.
fn count(
    arguments: &Histogram,
    input: &mut Input<'_>,
    weights: Option<&mut Input<'_>>,
) -> Result<(Values, Vec<Edge>)> {
    if let Some(weights) = &weights {
        ensure!(
            weights.shape == input.shape,
            "the weights have the shape {:?}, and the data {:?}",
            weights.shape,
            input.shape
        );
    }
    let (scalar, is_weighted) = (input.scalar, weights.is_some());
    let mut operands = StreamOperands::of(start(&arguments.files, input)?);
    let bins = bins_for(arguments, &operands.data.queue)?;
    let edges = known_edges(&bins, scalar)?;
    operands.other = weights.map(|weights| stream(&operands.data.queue, weights));
    // Where both files have the same order, that order does not matter.
    if let Some(weights) = operands.other.take_if(|weights| weights.order != operands.data.order) {
        (operands.data, operands.other) =
            (in_row_major_order(operands.data)?, Some(in_row_major_order(weights)?));
    }
    let (element, bytes) = block_on(histogram_stream(operands, &bins))?;
    let element = if is_weighted { element } else { i64::element_type() };
    Ok((Values::new(&element, vec![edges.len() as u64 - 1], bytes), edges))
}

/// As f64, unless that would round a whole one.
fn values_of(edges: &[Edge]) -> Values {
    fn of<T: Element>(all: Option<Vec<T>>) -> Option<Values> {
        all.map(|all| {
            Values::new(&T::element_type(), vec![all.len() as u64], encode(&all).into_owned())
        })
    }
    let floats = of(Some(Vec::from_iter(edges.iter().map(|edge| edge.nearest))));
    let is_exact = |edge: &Edge| edge.integer().is_none_or(|whole| edge.nearest as i128 == whole);
    let integers = || edges.iter().map(|edge| edge.integer());
    let whole = || {
        of::<i64>(integers().map(|whole| whole?.try_into().ok()).collect())
            .or_else(|| of::<u64>(integers().map(|whole| whole?.try_into().ok()).collect()))
    };
    (!edges.iter().all(is_exact)).then(whole).flatten().or(floats).expect("floats are always there")
}

/// Whole edges in full, and others with enough decimals for three digits of the narrowest bin.
fn texts_of(edges: &[Edge]) -> Vec<String> {
    if edges.iter().all(|edge| edge.integer().is_some()) {
        return edges.iter().map(Edge::to_string).collect();
    }
    let edges: Vec<_> = edges.iter().map(|edge| edge.nearest).collect();
    let narrowest = edges.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    let decimals = (2.0 - narrowest.log10().floor()).max(0.0) as usize;
    let is_long = decimals > 9 || edges.iter().any(|edge| edge.abs() >= 1e15);
    let text = |edge| if is_long { format!("{edge:e}") } else { format!("{edge:.decimals$}") };
    edges.into_iter().map(text).collect()
}

/// A line for each bin: its edges, its count, and a bar.
fn draw(out: &mut impl Write, counts: &Values, edges: &[Edge]) -> std::io::Result<()> {
    let edges = texts_of(edges);
    let (texts, heights) = (counts.texts().collect::<Vec<_>>(), counts.floats());
    let [edge_width, count_width] =
        [&edges, &texts].map(|texts| texts.iter().map(String::len).max().unwrap_or(0));
    let highest = heights.iter().copied().filter(|height| height.is_finite()).fold(0.0, f64::max);
    for (n, (text, height)) in texts.iter().zip(heights).enumerate() {
        let bar = "█".repeat((height / highest * BAR_WIDTH).ceil().clamp(0.0, BAR_WIDTH) as usize);
        let close = if n + 1 == texts.len() { ']' } else { ')' };
        writeln!(
            out,
            "[{:>edge_width$}, {:>edge_width$}{close}  {text:>count_width$}  {bar}",
            edges[n],
            edges[n + 1]
        )?;
    }
    Ok(())
}

#[test]
fn bars_have_their_edges_and_go_with_the_counts() {
    let counts = Values::new(
        &i64::element_type(),
        vec![3],
        [100i64, 0, 1].into_iter().flat_map(i64::to_le_bytes).collect(),
    );
    let mut drawn = Vec::new();
    draw(&mut drawn, &counts, &[-0.5, 0.0, 0.5, 1.0].map(Edge::from)).unwrap();
    let expected = format!(
        "[-0.500,  0.000)  100  {}\n[ 0.000,  0.500)    0  \n[ 0.500,  1.000]    1  █\n",
        "█".repeat(50)
    );
    assert_eq!(String::from_utf8(drawn).unwrap(), expected);
}

#[test]
fn large_edges_are_shown_in_full() {
    let edges = [(1i128 << 60) + 1, u64::MAX.into()];
    assert_eq!(texts_of(&edges.map(Edge::from)), edges.map(|edge| edge.to_string()));
}
