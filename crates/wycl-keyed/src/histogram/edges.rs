//! A histogram's edges on the device, for `lib/edges.wgsl`.

use wycl_engine::internal::{Division, Inputs, Lines, RawSource, builtin, check_fits, mean_type};
use wycl_reduce::internal::Request;
use wycl_runtime::internal::{Arguments, Job, Params, RawBuffer, Runtime, ScalarType, encode};
use wycl_runtime::{Element, Result};
use wycl_shaders::keyed as wgsl;
use wycl_sort::internal::{Keys, bits_of, declare_element};

use super::bins::{Bins, Spacing, exceeds_f64, known_edges};
use super::edge::Edge;
use crate::planner::Planner;

/// The places in the range of the edges, at most.
const PLACES: f64 = (1 << 22) as f64;
/// With more, a bin has so few places that most are near an edge.
const MAX_GUESSED_BINS: u64 = 1 << 20;

pub(super) struct Edges {
    pub(super) values: RawBuffer,
    /// Those, and for 64-bit integers then the excess of each.
    words: RawBuffer,
    /// How far an edge lies from where it would if all were even, in places, if that is any help.
    skew: Option<u32>,
}

impl Edges {
    /// Puts the edges of `bins` on the device, or appends the work that fits them to what `mask` keeps of `source`.
    pub(super) fn of(
        job: &mut Job,
        bins: &Bins,
        source: &RawSource,
        mask: Option<&RawSource>,
    ) -> Result<Self> {
        let (count, scalar) = (bins.count()?, source.scalar());
        let element = mean_type(scalar);
        let words_each = element.size / 4 + u32::from(exceeds_f64(scalar));
        check_fits(job.queue(), count + 1, 4 * words_each)?;
        let word_count = (count + 1) * u64::from(words_each);
        let within = |words: RawBuffer, skew| {
            let (element, stride) = (element.clone(), element.size.into());
            Self {
                values: RawBuffer { element, stride, len: count + 1, ..words.clone() },
                words,
                skew,
            }
        };
        if let Spacing::Fitted { .. } = bins.0 {
            let words = job.scratch(u32::element_type(), word_count)?;
            let fitted = within(words, (count <= MAX_GUESSED_BINS).then_some(0));
            return fit(job, &fitted, source, mask).map(|()| fitted);
        }
        // Working out the edges and sending them takes longer than most histograms do.
        let (words, skew) = job
            .queue()
            .remembered_words((&bins.0, scalar), word_count, &|| Self::words_of(bins, scalar))?;
        Ok(within(words, skew))
    }

    /// The bytes of the edges, and their skew.
    fn words_of(bins: &Bins, scalar: ScalarType) -> Result<(Vec<u8>, Option<u32>)> {
        let (exact, count) = (known_edges(bins, scalar)?, bins.count()?);
        let (edges, bytes): (Vec<f64>, Vec<u8>);
        if exceeds_f64(scalar) {
            let excesses: Vec<_> = exact.iter().map(|edge| edge.excess).collect();
            edges = exact.iter().map(|edge| edge.nearest).collect();
            bytes = [encode(&edges), encode(&excesses)].concat();
        } else if mean_type(scalar).size == 4 {
            let singles = singles(&doubles(&exact));
            bytes = encode(&singles).into_owned();
            edges = singles.into_iter().map(f64::from).collect();
        } else {
            edges = doubles(&exact);
            bytes = encode(&edges).into_owned();
        }

        let (first, span) = (edges[0], edges[edges.len() - 1] - edges[0]);
        let distance =
            |(n, edge): (usize, &f64)| ((edge - first) / span - n as f64 / count as f64).abs();
        let skew = edges.iter().enumerate().map(distance).fold(0.0, f64::max) * PLACES;
        let helps =
            span.is_finite() && span > 0.0 && count <= MAX_GUESSED_BINS && skew < PLACES / 8.0;
        Ok((bytes, helps.then_some(skew.ceil() as u32)))
    }

    pub(super) fn bind(&self, params: Params, arguments: &mut Arguments) -> Params {
        arguments.bind("edges", self.words.covering());
        params.word("bins", self.values.len - 1).word("skew", self.skew.unwrap_or(u32::MAX))
    }
}

/// The f64 that part all other f64 as `edges` do. The last is rounded down, since its bin has it, and the others up.
fn doubles(edges: &[Edge]) -> Vec<f64> {
    let up = |edge: &Edge| if edge.excess > 0 { edge.nearest.next_up() } else { edge.nearest };
    let (last, others) = edges.split_last().expect("there is a bin");
    let down = if last.excess < 0 { last.nearest.next_down() } else { last.nearest };
    others.iter().map(up).chain([down]).collect()
}

/// The same for f32.
fn singles(edges: &[f64]) -> Vec<f32> {
    let up = |edge: f64| {
        if f64::from(edge as f32) < edge { (edge as f32).next_up() } else { edge as f32 }
    };
    let (last, others) = edges.split_last().expect("there is a bin");
    others.iter().copied().map(up).chain([-up(-last) + 0.0]).collect()
}

fn fit(job: &mut Job, edges: &Edges, source: &RawSource, mask: Option<&RawSource>) -> Result<()> {
    let (scalar, planner) = (source.scalar(), Planner::of(job.queue()));
    let mut inputs = Inputs { mask: mask.cloned(), ..Inputs::of(source.clone()) };
    let extremes = inputs.masked(&builtin::range(scalar)?)?;
    let ends = job.scratch(extremes.output.clone(), 1)?;
    Request::new(inputs.source, extremes).encode(job, &ends.flat())?;

    let ends = RawBuffer { element: scalar.into(), stride: scalar.size().into(), len: 2, ..ends };
    let lines = Lines::new(bits_of(&ends.flat().into())?, &[true])?;
    let keys = Keys::ascending(scalar);
    let group_size = planner.group_size();
    let bins = edges.values.len - 1;
    let pipeline = lines.pipeline(("fit edges", group_size, scalar), wgsl::FIT, &|_, kernel| {
        keys.declare(kernel);
        declare_element(kernel, &lines.source.element());
        kernel.set("GROUP_SIZE", group_size);
        kernel.set("GIVES_F64", edges.values.element.size == 8);
        Ok(())
    })?;
    let division =
        Division { groups: (bins + 1).div_ceil(group_size.into()), ..Division::default() };
    lines.dispatch(
        job,
        &pipeline,
        &lines.boxes(&planner.limits)?[0],
        division,
        |params, arguments| {
            arguments.bind("edges", edges.words.covering());
            keys.add_to(params).wide("share", (bins as f64).recip().to_bits()).word("bins", bins)
        },
    )
}
