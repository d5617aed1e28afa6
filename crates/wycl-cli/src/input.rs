//! The arrays that a command reads.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wycl::{MAX_RANK, Order, Queue};
use wycl_engine::internal::builtin;
use wycl_keyed::internal::Edge;
use wycl_npy::{ArrayReader, Header, Values};
use wycl_reduce::internal::{RawStream, ReaderFeed, StreamOperands, reduce_stream};
use wycl_runtime::internal::{RawBuffer, RawView, block_on, resolve_axes};

use crate::file::ArrayFile;

const LISTED_NAMES: usize = 8;
/// A few bytes can claim any shape, as long as one axis is empty, and one key any number of groups.
pub(crate) const MAX_RESULTS_OF_NOTHING: u64 = 1 << 22;

pub(crate) type Input<'a> = ArrayReader<&'a mut (dyn Read + Send)>;

pub(crate) fn cannot_read(path: &Path) -> String {
    format!(
        "cannot read {}",
        if path == "-" { Path::new("standard input") } else { path }.display()
    )
}

/// Gives the file's array of that `name`, or else its only one, to `use_array`.
pub(crate) fn with_array<T>(
    path: &Path,
    name: Option<&str>,
    use_array: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    let (path, own) = located(path);
    with_chosen(path, name.or(own), "with --name", use_array)
}

/// The same for an array that `--name` does not apply to.
pub(crate) fn with_other<T>(
    given: &Path,
    use_array: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    let (path, name) = located(given);
    with_chosen(path, name, &format!("as {}:NAME", path.display()), use_array)
}

/// The file and the name in `FILE:NAME`. Either may have colons of its own, so the file is the longest that exists.
pub(crate) fn located(given: &Path) -> (&Path, Option<&str>) {
    let text = given.to_str().filter(|_| !given.exists()).unwrap_or_default();
    let mut splits =
        text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
    splits.find(|(path, _)| *path == "-" || path.exists()).unwrap_or((given, None))
}

fn with_chosen<T>(
    path: &Path,
    name: Option<&str>,
    how_to_pick: &str,
    use_array: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    let mut file = ArrayFile::open(path).with_context(|| cannot_read(path))?;
    let name = choose(&file, name, how_to_pick).with_context(|| cannot_read(path))?;
    file.with_array(&name, |input| use_array(&mut input.with_context(|| cannot_read(path))?))
}

pub(crate) fn choose(file: &ArrayFile, wanted: Option<&str>, how_to_pick: &str) -> Result<String> {
    let mut names = file.names()?;
    let listed = || match names.len().checked_sub(LISTED_NAMES) {
        Some(others @ 1..) => {
            format!("{:?} and {others} more, which `wycl describe` lists", &names[..LISTED_NAMES])
        }
        _ => format!("{names:?}"),
    };
    match wanted {
        Some(_) if matches!(file, ArrayFile::Npy(_)) => {
            bail!(
                "an array is picked {how_to_pick} from a .npz or .safetensors file, and this is not one"
            )
        }
        Some(name) if names.iter().any(|own| own == name) => Ok(name.into()),
        Some(name) => bail!("it has no array {name:?}, only {}", listed()),
        None if names.len() > 1 => {
            bail!("it holds several arrays; pick one {how_to_pick}: {}", listed())
        }
        None => Ok(names.remove(0)),
    }
}

/// Gives `input` to `verb`. If it has more axes than the library takes, and its shape does not matter, it is flattened.
pub(crate) fn within_rank<T>(
    input: &mut Input<'_>,
    needs_shape: bool,
    verb: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    if input.shape.len() <= MAX_RANK {
        return verb(input);
    }
    ensure!(
        !needs_shape,
        "the array has {} axes, and with these options the limit is {MAX_RANK}",
        input.shape.len()
    );
    if input.order == Order::RowMajor {
        input.shape = vec![input.count()];
        return verb(input);
    }
    let header = Header {
        scalar: input.scalar,
        shape: vec![input.count()],
        order: Order::RowMajor,
        is_big_endian: false,
    };
    verb(&mut Input::after(
        header,
        &mut Cursor::new(input.read_all()?.reordered().bytes),
        u64::MAX,
    )?)
}

/// Refuses to make a large result along `axes` of an array with no elements.
pub(crate) fn check_results(input: &Input<'_>, axes: Option<&[i32]>) -> Result<()> {
    let Some(axes) = axes.filter(|_| input.count() == 0) else { return Ok(()) };
    let reduced = resolve_axes(axes, input.shape.len())?;
    let results: u64 = input
        .shape
        .iter()
        .enumerate()
        .filter(|(axis, _)| !reduced.contains(axis))
        .map(|(_, len)| len)
        .product();
    ensure!(
        results <= MAX_RESULTS_OF_NOTHING,
        "the array is empty, and would give {results} results; the limit for that is {MAX_RESULTS_OF_NOTHING}"
    );
    Ok(())
}

/// The elements of `input` as its file has them.
pub(crate) fn stream<'a>(queue: &Queue, input: &'a mut Input<'_>) -> RawStream<'a> {
    let (shape, order, element) = (Some(input.shape.clone()), input.order, input.scalar.into());
    RawStream { shape, order, ..RawStream::new(queue, input, element) }
}

/// The same as one axis, for work to which their order does not matter.
pub(crate) fn flat_stream<'a>(queue: &Queue, input: &'a mut Input<'_>) -> StreamOperands<'a> {
    StreamOperands::of(RawStream { shape: Some(vec![input.count()]), ..stream(queue, input) })
}

/// `stream` in row-major order. A table in the other order is read whole, and reordered.
pub(crate) fn in_row_major_order(mut stream: RawStream<'_>) -> Result<RawStream<'_>> {
    if let Some((shape, scalar)) =
        stream.shape.clone().zip(stream.element.scalar()).filter(|_| stream.is_transposed())
    {
        let bytes = stream.feed.next(shape.iter().product::<u64>() as usize)?.into_owned();
        let bytes = Values { scalar, shape, bytes }.reordered().bytes;
        stream.feed = Box::new(ReaderFeed::new(Cursor::new(bytes), scalar.size() as usize));
    }
    Ok(RawStream { order: Order::RowMajor, ..stream })
}

/// The elements with all their bits, whatever their type.
pub(crate) fn as_edges(values: &Values) -> Vec<Edge> {
    match values.integers() {
        Some(integers) => integers.map(Edge::from).collect(),
        None => values.floats().into_iter().map(Edge::from).collect(),
    }
}

/// Refuses a pipe for a first pass, which the option `instead` would spare.
pub(crate) fn check_reads_twice(path: &Path, instead: &str) -> Result<()> {
    let (path, _) = located(path);
    let is_file = path != "-" && path.metadata().is_ok_and(|metadata| metadata.is_file());
    ensure!(is_file, "{} can be read only once, so give {instead}", path.display());
    Ok(())
}

/// The least and the greatest number of `operands`, or none if they have none.
pub(crate) fn extremes(operands: StreamOperands<'_>) -> Result<Option<[Edge; 2]>> {
    let scalar = operands.data.element.scalar().expect("a file has scalars");
    let (_, bytes, _) = block_on(reduce_stream(operands, &builtin::range(scalar)?, 0))?;
    let ends = as_edges(&Values { scalar, shape: vec![2], bytes });
    Ok(Some([ends[0], ends[1]]).filter(|[least, greatest]| least <= greatest))
}

/// Copies all of `stream` to the device, a block at a time.
pub(crate) fn upload(mut stream: RawStream<'_>) -> Result<RawView> {
    const BLOCK_LEN: u64 = 1 << 21;
    let shape = stream.shape.expect("a file has a shape");
    let all = RawBuffer::temporary(&stream.queue, stream.element, shape.iter().product())
        .context("the array must fit on the device")?;
    for start in (0..all.len).step_by(BLOCK_LEN as usize) {
        let block = all.slice(start..all.len.min(start + BLOCK_LEN))?;
        block.write(&stream.feed.next(block.len as usize)?)?;
        (stream.progress)(start + block.len);
    }
    Ok(all.view(&shape, stream.order)?)
}
