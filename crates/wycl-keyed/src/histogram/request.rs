//! Checks a histogram, and turns it into dispatches.

use wycl_engine::internal::{
    Division, Length, Lines, RawSource, Spec, Table, Verb, Written, as_integers, axes_within,
    builtin, check_fits, declare_idle, mean_type,
};
use wycl_runtime::internal::{ElementType, Job, RawView, Runtime, check_limit, element_count};
use wycl_runtime::{Element, Error, Order, Queue, Result};
use wycl_shaders::keyed as wgsl;
use wycl_sort::internal::{Keys, bits_of, declare_element, scalar_of, with_mask};

use super::bins::Bins;
use super::edges::Edges;
use crate::by_key::KeyedRequest;
use crate::planner::{Planner, Work};

/// What each bin gets.
#[derive(Clone)]
#[allow(missing_docs)]
pub enum Tallied {
    /// The number of its values, as an integer of this type.
    Counts(ElementType),
    /// The sum of their weights, which have the source's shape, by this operator.
    Weights(RawSource, Spec),
}

impl Tallied {
    /// The sums of these scalars.
    pub fn weights(weights: RawSource) -> Result<Self> {
        let sum = builtin::sum(scalar_of(&weights))?;
        Ok(Self::Weights(weights, sum))
    }
}

/// A histogram, before it has places for its counts, and for its edges if it `gives_edges`.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct HistogramRequest {
    pub source: RawSource,
    /// It has the source's shape.
    pub mask: Option<RawSource>,
    pub bins: Bins,
    pub tallied: Tallied,
    /// With none, all are counted together.
    pub axes: Option<Vec<i32>>,
    pub gives_edges: bool,
}

impl HistogramRequest {
    /// The counts of all of `source`, which has scalars.
    pub fn new(source: RawSource, bins: Bins) -> Self {
        Self {
            source,
            mask: None,
            bins,
            tallied: Tallied::Counts(u64::element_type()),
            axes: None,
            gives_edges: false,
        }
    }

    fn is_within(&self) -> Result<Vec<bool>> {
        axes_within(self.source.shape.len(), self.axes.as_deref())
    }

    fn weights(&self) -> Option<&RawSource> {
        if let Tallied::Weights(weights, _) = &self.tallied { Some(weights) } else { None }
    }

    fn sources(&self) -> impl Iterator<Item = &RawSource> {
        [&self.source].into_iter().chain(&self.mask).chain(self.weights())
    }

    /// The counts of `lines`, as words in the results' `shape`.
    fn count(
        &self,
        job: &mut Job,
        lines: Lines,
        edges: &Edges,
        shape: &[u64],
    ) -> Result<RawSource> {
        let (planner, keys, bins) = (
            Planner::of(job.queue()),
            Keys::ascending(scalar_of(&self.source)),
            edges.values.len - 1,
        );
        let lines = if planner.tuning.keyed.words_in_flight > 0 {
            lines.in_vectors(&planner.limits)
        } else {
            lines
        };
        let of_bytes =
            (keys.scalar.size() == 1).then(|| planner.fold(Work::of(&lines, 256, 1, false)));
        let of_bytes = of_bytes.filter(|folding| !folding.kernel.shares_slots);
        let folding = of_bytes.unwrap_or_else(|| planner.fold(Work::of(&lines, bins, 1, true)));
        let pipeline = lines.pipeline(
            ("histogram", folding.kernel, keys.scalar),
            wgsl::HISTOGRAM,
            &|_, kernel| {
                keys.declare(kernel);
                declare_element(kernel, &lines.source.element());
                folding.kernel.declare(kernel);
                kernel.set("COUNTS_BYTES", of_bytes.is_some());
                kernel.set("NEEDS_OPENING", false);
                Ok(())
            },
        )?;
        let cells = job.scratch(u32::element_type(), element_count(shape)?)?;
        job.clear(&cells)?;
        for part in lines.boxes(&planner.limits)? {
            let division = Division {
                groups: folding.workgroups(part.outputs(), part.elements_each()),
                ..Division::default()
            };
            lines.dispatch(job, &pipeline, &part, division, |params, arguments| {
                arguments.bind("cells", cells.covering());
                folding.add_to(edges.bind(keys.add_to(params), arguments), [1, bins])
            })?;
        }
        Ok(cells.view(shape, Order::RowMajor)?.into())
    }

    /// The sums of the weights, in the results' `shape`.
    fn weigh(
        &self,
        job: &mut Job,
        lines: &Lines,
        edges: &Edges,
        (weights, sum): (&RawSource, &Spec),
        shape: &[u64],
    ) -> Result<RawSource> {
        let (planner, keys) = (Planner::of(job.queue()), Keys::ascending(scalar_of(&self.source)));
        let (found, group_size) = (
            Table::scratch(job, u32::element_type(), lines.count(), lines.len())?,
            planner.group_size(),
        );
        let pipeline =
            lines.pipeline(("locate", group_size, keys.scalar), wgsl::LOCATE, &|_, kernel| {
                keys.declare(kernel);
                declare_element(kernel, &lines.source.element());
                kernel.set("GROUP_SIZE", group_size);
                Ok(())
            })?;
        for part in lines.boxes(&planner.limits)? {
            let groups = (part.outputs() * part.elements_each()).div_ceil(group_size.into());
            lines.dispatch(
                job,
                &pipeline,
                &part,
                Division { groups, ..Division::default() },
                |params, arguments| {
                    Table::bind(
                        Some(&found),
                        ["output", "found"],
                        edges.bind(keys.add_to(params), arguments),
                        arguments,
                    )
                },
            )?;
        }
        let (mut weights, sums) =
            (weights.clone(), job.scratch(sum.output.clone(), element_count(shape)?)?);
        weights.length.clone_from(&lines.source.length);
        let bins = found.unfolded(&weights.shape, &lines.is_within)?.into();
        KeyedRequest {
            skips_invalid_keys: true,
            ..KeyedRequest::new(weights, sum.clone(), bins, sums.len)
        }
        .encode(job, &[sums.flat()])?;
        Ok(sums.view(shape, Order::RowMajor)?.into())
    }
}

impl Verb for HistogramRequest {
    fn queue(&self) -> &Queue {
        &self.source.queue
    }

    fn output_shape(&self) -> Result<Vec<u64>> {
        let kept =
            self.source.shape.iter().zip(self.is_within()?).filter(|(_, is_within)| !is_within);
        let shape: Vec<_> = kept.map(|(&len, _)| len).chain([self.bins.count()?]).collect();
        if let Some(weights) = self.weights() {
            self.queue().check_owns(&weights.queue)?;
            if weights.shape != self.source.shape {
                let (expected, found) = (self.source.shape.clone(), weights.shape.clone());
                return Err(Error::InvalidShape {
                    input: "the source of the weights".into(),
                    expected,
                    found,
                });
            }
            let strays = self
                .sources()
                .filter(|source| source.length.as_ref().is_some_and(|length| length.axis > 0));
            check_limit(
                "lengths on the device along another axis than the first, with weights",
                strays.count() as u64,
                0,
            )?;
        }
        check_fits(self.queue(), element_count(&shape)?, 4).map(|()| shape)
    }

    fn second_shape(&self) -> Option<Vec<u64>> {
        self.bins.count().ok().map(|bins| vec![bins + 1])
    }

    fn output_elements(&self) -> Vec<ElementType> {
        let tallied = match &self.tallied {
            Tallied::Counts(element) => element.clone(),
            Tallied::Weights(_, sum) => sum.output.clone(),
        };
        [tallied]
            .into_iter()
            .chain(self.gives_edges.then(|| mean_type(scalar_of(&self.source))))
            .collect()
    }

    fn has_length(&self) -> bool {
        self.axes.is_some() && self.sources().any(|source| source.length.is_some())
    }

    fn encode(&self, job: &mut Job, outputs: &[RawView]) -> Result<Written> {
        let (shape, is_within, mut source) =
            (self.output_shape()?, self.is_within()?, self.source.clone());
        source.length = self
            .sources()
            .try_fold(None, |length, source| Length::common(length, source.length.clone()))?;
        let (source, mut mask) = (source.checked(job)?.into_owned(), self.mask.clone());
        mask.iter_mut().for_each(|mask| mask.length = None);
        let (edges, bits) = (
            Edges::of(job, &self.bins, &source, mask.as_ref())?,
            with_mask(&bits_of(&source)?, mask.as_ref())?.checked(job)?.into_owned(),
        );
        if source.shape.contains(&0) {
            declare_idle(job, self.sources())?;
        }
        let mut results = match &self.tallied {
            Tallied::Weights(weights, sum) => {
                self.weigh(job, &Lines::new(bits, &is_within)?, &edges, (weights, sum), &shape)?
            }
            Tallied::Counts(element) => {
                let counts =
                    self.count(job, Lines::in_any_order(bits, &is_within)?, &edges, &shape)?;
                as_integers(&counts, element)?
            }
        };
        let place = |axis: usize| is_within[..axis].iter().filter(|is_within| !**is_within).count();
        results.length = source
            .length
            .filter(|length| !is_within[length.axis])
            .map(|length| length.along(place(length.axis)));

        for (found, output) in [&results, &edges.values.flat().into()].into_iter().zip(outputs) {
            let output = RawView { layout: output.layout.reshape(&found.shape)?, ..output.clone() };
            job.overwrites(&output, Length::bound(found.length.as_ref()));
            found.store(job, &output)?;
        }
        Ok(Written::new(results.length, &shape))
    }
}
