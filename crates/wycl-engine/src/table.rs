//! Arrays with a row for each line, which is how the kernels address all but their source.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::ops::Range;

use wycl_runtime::internal::{
    Arguments, Binding, ElementType, Job, Length, Params, RawArray, RawBuffer, RawView,
    check_limit, sort_few,
};
use wycl_runtime::{Order, Queue, Result};

use crate::source::RawSource;
use crate::tuning::Limits;

/// A view of rank 2 that fits one binding.
#[derive(Clone)]
pub struct Table {
    pub view: RawView,
}

/// The axes across the lines, and then those within.
fn row_order(is_within: &[bool]) -> Vec<usize> {
    let mut axes: Vec<_> = (0..is_within.len()).collect();
    sort_few(&mut axes, |&at| is_within[at]);
    axes
}

/// The rows and the columns of an array of `shape` as a table.
fn folded(shape: &[u64], is_within: &[bool]) -> [u64; 2] {
    [false, true].map(|wanted| {
        shape.iter().zip(is_within).filter(|(_, is)| **is == wanted).map(|(len, _)| len).product()
    })
}

/// Refuses an array that no binding holds.
pub fn check_fits(queue: &Queue, count: u64, size: u32) -> Result<()> {
    let what = "bytes of an array that must fit one binding";
    check_limit(what, count.saturating_mul(size.into()), Limits::of(queue).binding_bytes)
}

impl Table {
    pub fn dense(buffer: &RawBuffer, rows: u64, columns: u64) -> Result<Self> {
        Ok(Self { view: buffer.view(&[rows, columns], Order::RowMajor)? })
    }

    pub fn scratch(job: &mut Job, element: ElementType, rows: u64, columns: u64) -> Result<Self> {
        check_fits(job.queue(), rows.saturating_mul(columns), element.size)?;
        Self::dense(&job.scratch(element, rows * columns)?, rows, columns)
    }

    /// Scratch memory of any size under this `shape`, in which each line lies together.
    pub fn lines_together(
        job: &mut Job,
        element: ElementType,
        shape: &[u64],
        is_within: &[bool],
    ) -> Result<RawView> {
        let [rows, columns] = folded(shape, is_within);
        Self::dense(&job.scratch(element, rows * columns)?, rows, columns)?
            .unfolded(shape, is_within)
    }

    /// `view` with a row for each line, if its strides allow that.
    pub fn of(view: &RawView, is_within: &[bool]) -> Option<Self> {
        let (span, shape) =
            (view.layout.span(view.element.size), folded(&view.layout.shape, is_within));
        let layout = view.layout.select(&row_order(is_within)).reshape(&shape).ok()?;
        let fits = span.end - span.start <= Limits::of(&view.queue).binding_bytes;
        fits.then(|| Self { view: view.with(layout) })
    }

    /// The reverse: this table under the `shape` of a source.
    pub fn unfolded(&self, shape: &[u64], is_within: &[bool]) -> Result<RawView> {
        let order = row_order(is_within);
        let mut places: Vec<_> = (0..order.len()).collect();
        sort_few(&mut places, |&place| order[place]);
        let ordered: Vec<_> = order.iter().map(|&at| shape[at]).collect();
        Ok(self.view.with(self.view.layout.reshape(&ordered)?.select(&places)))
    }

    pub fn only_columns(&self, columns: Range<u64>) -> Result<Self> {
        Ok(Self { view: self.view.with(self.view.layout.slice(1, columns, 1)?) })
    }

    pub fn only_rows(&self, rows: Range<u64>) -> Result<Self> {
        Ok(Self { view: self.view.with(self.view.layout.slice(0, rows, 1)?) })
    }

    pub fn rows(&self) -> u64 {
        self.view.layout.shape[0]
    }

    pub fn columns(&self) -> u64 {
        self.view.layout.shape[1]
    }

    pub fn binding(&self) -> Binding {
        Binding::covering(&self.view.storage, self.view.layout.span(self.view.element.size))
    }

    /// Binds a table, if there is one, to `slot`, and sets the parameter `name` to what `address_in` takes.
    pub fn bind(
        table: Option<&Self>,
        [slot, name]: [&'static str; 2],
        params: Params,
        arguments: &mut Arguments,
    ) -> Params {
        let Some(table) = table else { return params.words(name, &[0; 3]) };
        let (binding, layout) = (table.binding(), &table.view.layout);
        let start = binding.local(layout.offset);
        arguments.bind(slot, binding);
        params.words(name, &[start, layout.strides[0] as u32, layout.strides[1] as u32])
    }
}

/// Where kernels write an output: to the output itself, or to scratch memory that is copied there at the end.
pub struct Destination {
    pub table: Table,
    /// The scratch memory, in the output's shape, and the output.
    detour: Option<[RawView; 2]>,
    length: Option<Length>,
}

impl Destination {
    /// It is the output itself if that is a table that `suits` the kernels.
    pub fn new(
        job: &mut Job,
        RawArray { view: output, length }: &RawArray,
        is_within: &[bool],
        suits: impl FnOnce(&Table) -> bool,
    ) -> Result<Self> {
        let length = length.clone();
        if let Some(table) = Table::of(output, is_within).filter(suits) {
            return Ok(Self { table, detour: None, length });
        }
        let [rows, columns] = folded(&output.layout.shape, is_within);
        let table = Table::scratch(job, output.element.clone(), rows, columns)?;
        let between = table.unfolded(&output.layout.shape, is_within)?;
        Ok(Self { table, detour: Some([between, output.clone()]), length })
    }

    /// Appends the copy, if there is one.
    pub fn finish(self, job: &mut Job) -> Result<()> {
        let Some([between, output]) = self.detour else { return Ok(()) };
        RawSource::from(between).up_to(self.length.as_ref()).store(job, &output)
    }
}
