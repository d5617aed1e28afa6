//! Windows of data on the host, in bounded memory. What later windows need of a block stays on the device.

use std::marker::PhantomData;
use std::sync::Arc;

use wycl_engine::internal::{Built, Call, Graph, Grouping, Mapping, Operands};
use wycl_reduce::StreamPending;
use wycl_reduce::internal::{Flow, StreamOperands, stream_call, stream_pending};
use wycl_runtime::internal::{
    ElementType, MaybeSend, RawBuffer, array_of, decode_onto, pending, try_decode,
};
use wycl_runtime::{Array, Element, Error, Order, Pending, Result};

use crate::geometry::{Geometry, Lens, Slide};
use crate::verb::Windowing;

/// Gives `sink` the bytes of the results in row-major order, and returns their type and shape.
pub async fn window_stream<E: From<Error>>(
    operands: StreamOperands<'_>,
    windowing: &Windowing,
    mut sink: impl FnMut(&[u8]) -> Result<(), E>,
) -> Result<(ElementType, Vec<u64>), E> {
    operands.lens()?;
    let (mut shape, has_shape) = (operands.shape(), operands.data.shape.is_some());
    let slides = windowing.geometry.slides(&operands.grouping, &shape)?;
    let (first @ Slide { axis, .. }, inner) = (slides[0], shape[slides[0].axis + 1..].to_vec());
    let (lines, along, width) =
        (shape[..axis].iter().product::<u64>(), shape[axis], inner.iter().product::<u64>());
    let mut cutter = Cutter { windowing, slides: &slides, held: None, rows: 0, given: 0 };

    // No block has been read yet, so this finds the mistakes of an empty stream too.
    let (smallest, lone) =
        ([&[1, first.len], &inner[..]].concat(), Slide { before: 0, after: 0, ..first });
    let blank = Mapping::new(&operands.data.queue, "", operands.data.element.clone(), None)
        .broadcast(&smallest)
        .0;
    let outputs = blank.and_then(|blank| {
        Ok(cutter.call(Operands::of(blank), lone, 0).outputs()?[0].element.clone())
    });
    let element = outputs.map_err(Error::from)?;

    // What is held from the last block may double the next.
    let most = operands.block_len(2 * windowing.widest_bytes().max(element.size));
    let rows_each = (most / width.max(1)).max(first.len).max(2);
    let lines_each = if along > rows_each { 1 } else { (most / (along * width).max(1)).max(1) };
    let blocks = (0..lines).step_by(lines_each as usize).flat_map(|line| {
        let (inner, count) = (&inner, lines_each.min(lines - line));
        (0..along.div_ceil(rows_each).max(1)).map(move |n| {
            let left = along - n * rows_each;
            ([&[count, left.min(rows_each)], &inner[..]].concat(), left <= rows_each)
        })
    });
    let mut flow = Flow::new(operands, blocks)?;
    let mut give = |bytes: Vec<u8>| if bytes.is_empty() { Ok(()) } else { sink(&bytes) };
    while let Some((_, bytes)) =
        flow.next(|&is_last, block| cutter.advance(Some(block), is_last)).await?
    {
        give(bytes)?;
    }
    if !has_shape {
        shape[0] = flow.read;
        first.check(flow.read)?;
        give(cutter.advance(None, true).map_err(Error::from)?.await?)?;
    }
    slides.iter().for_each(|slide| shape[slide.axis] = slide.count(shape[slide.axis]));
    Ok((element, shape))
}

/// Takes blocks whose axis 1 is the first that has windows.
struct Cutter<'a> {
    windowing: &'a Windowing,
    slides: &'a [Slide],
    /// The last of the present line's rows so far.
    held: Option<Operands>,
    /// How many rows and results along that axis the present line has had.
    rows: u64,
    given: u64,
}

impl Cutter<'_> {
    /// The windows of `operands`, which start at `first_row` and have the windows `first` along axis 1.
    fn call(&self, operands: Operands, first: Slide, first_row: u64) -> Arc<Call> {
        let slides = [&[first], &self.slides[1..]].concat();
        let axes = Vec::from_iter(slides.iter().map(|slide| (slide.axis - first.axis + 1) as i32));
        let list = |entry: fn(&Slide) -> u64| Vec::from_iter(slides.iter().map(entry));
        let geometry = Geometry {
            lens: list(|slide| slide.len),
            steps: list(|slide| slide.step),
            before: list(|slide| slide.before),
            after: list(|slide| slide.after),
        };
        let each: u64 =
            axes[1..].iter().map(|&axis| operands.source.shape()[axis as usize]).product();
        let windowing =
            Windowing { geometry, first_index: first_row * each, ..self.windowing.clone() };
        Call::new(operands.by(Grouping::Axes(axes)), windowing)
    }

    /// Submits the windows that `block` completes.
    fn advance(&mut self, block: Option<Operands>, is_last: bool) -> Built<Pending<Vec<u8>>> {
        self.rows += block.as_ref().map_or(0, |block| block.source.shape()[1]);
        let all = match (self.held.take(), block) {
            (Some(held), Some(block)) => {
                let masks = held.mask.as_ref().zip(block.mask.as_ref());
                let mask = masks.map(|(held, block)| joined(held, block)).transpose()?;
                Operands { mask, ..Operands::of(joined(&held.source, &block.source)?) }
            }
            (held, block) => held.or(block).expect("a stream has a block"),
        };
        let (whole, rows) = (self.slides[0], self.rows);
        let from = |row: u64| -> Built<Operands> {
            let len = all.source.shape()[1];
            let cut = |own: &Graph| own.sliced(1, len - (rows - row)..len);
            Ok(Operands {
                mask: all.mask.as_ref().map(cut).transpose()?,
                ..Operands::of(cut(&all.source)?)
            })
        };
        // A window starts at a row, or so many places before that, or after the last one.
        let start = |window: u64| window.saturating_mul(whole.step);
        let row_of = |window| start(window).saturating_sub(whole.before).min(rows);
        let so_far = Slide { after: if is_last { whole.after } else { 0 }, ..whole };
        let (next, end) = (self.given, so_far.count(rows).max(self.given));
        (self.rows, self.given) = if is_last { (0, 0) } else { (rows, end) };
        self.held = (!is_last).then(|| from(row_of(end))).transpose()?;
        if next == end {
            return Ok(pending(async { Ok(Vec::new()) }));
        }
        let before = whole.before.saturating_sub(start(next));
        let after = so_far.after - start(next).saturating_sub(whole.before + rows);
        self.call(from(row_of(next))?, Slide { before, after, ..whole }, row_of(next))
            .download_bytes()
    }
}

/// `first` and then `second` along axis 1, in new memory.
fn joined(first: &Graph, second: &Graph) -> Built {
    let (mut shape, start) = (first.shape().to_vec(), first.shape()[1]);
    shape[1] += second.shape()[1];
    let both = RawBuffer::temporary(first.queue(), first.element(), shape.iter().product())?;
    let both = both.view(&shape, Order::RowMajor)?;
    for (part, range) in [(first, 0..start), (second, start..shape[1])] {
        let place = both.with(both.layout.slice(1, range, 1)?);
        Call::storing(part.clone())?.job(&[place.into()])?.run()?;
    }
    Ok(both.into())
}

/// The reductions of the windows of a [`Stream`](wycl_reduce::Stream). Await it for all its results, or take them a block
/// at a time. It has the options of [`Windows`](crate::Windows).
///
/// # Errors
/// Those of [`Windows`](crate::Windows) and of a [`StreamReduction`](wycl_reduce::StreamReduction);
/// [`InvalidView`](Error::InvalidView) for column-major data, which would arrive out of order.
#[must_use = "windows are reduced only when they are awaited"]
pub struct StreamWindows<'a, O> {
    pub(crate) operands: StreamOperands<'a>,
    pub(crate) windowing: Result<Windowing>,
    pub(crate) types: PhantomData<fn() -> O>,
}

impl<'a, O: Element> StreamWindows<'a, O> {
    crate::placing!();

    fn with(mut self, change: impl FnOnce(&mut Geometry)) -> Self {
        if let Ok(windowing) = &mut self.windowing {
            change(&mut windowing.geometry);
        }
        self
    }

    /// As [`Windows::axes`](crate::Windows::axes).
    pub fn axes(mut self, axes: impl AsRef<[i32]>) -> Self {
        self.operands.grouping = Grouping::Axes(axes.as_ref().to_vec());
        self
    }

    /// Leaves out NaN, as a mask would. Integers have none.
    pub fn skip_nan(mut self) -> Self {
        self.windowing.iter_mut().for_each(Windowing::skip_nan);
        self
    }

    /// Gives `sink` the results in row-major order, some at a time and never none.
    pub fn for_each(self, mut sink: impl FnMut(&[O]) + MaybeSend + 'a) -> StreamPending<'a, ()> {
        stream_pending(async move {
            let sink = |bytes: &[u8]| try_decode(bytes).map(|results| sink(&results));
            window_stream(self.operands, &self.windowing?, sink).await.map(drop)
        })
    }

    async fn results(self) -> Result<Array<O>> {
        let mut all = Vec::new();
        let (_, shape) =
            window_stream(self.operands, &self.windowing?, |bytes| decode_onto(bytes, &mut all))
                .await?;
        Ok(array_of(shape, all))
    }
}

stream_call!(StreamWindows<O> gives Array<O>, axis, mask);
