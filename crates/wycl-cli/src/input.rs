//! The arrays that a command reads.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wycl::{MAX_RANK, Order, Queue};
use wycl_engine::internal::builtin;
use wycl_keyed::internal::Edge;
use wycl_npy::{ArrayReader, Header, Values};
use wycl_reduce::internal::{Feed, ReaderFeed, StreamRequest};
use wycl_runtime::internal::{RawBuffer, RawView, block_on, resolve_axes};

use crate::file::ArrayFile;

const LISTED_NAMES: usize = 8;
/// A few bytes can claim any shape, as long as one axis is empty, and one key any number of groups.
pub(crate) const MAX_RESULTS_OF_NOTHING: u64 = 1 << 22;

pub(crate) type Input<'a> = ArrayReader<&'a mut dyn Read>;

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
    let mut file = ArrayFile::open(path).with_context(|| cannot_read(path))?;
    let name = choose(&file, name).with_context(|| cannot_read(path))?;
    file.with_array(&name, |input| use_array(&mut input.with_context(|| cannot_read(path))?))
}

pub(crate) fn choose(file: &ArrayFile, wanted: Option<&str>) -> Result<String> {
    let mut names = file.names()?;
    let listed = || match names.len().checked_sub(LISTED_NAMES) {
        Some(others @ 1..) => {
            format!("{:?} and {others} more, which `wycl describe` lists", &names[..LISTED_NAMES])
        }
        _ => format!("{names:?}"),
    };
    match wanted {
        Some(_) if matches!(file, ArrayFile::Npy(_)) => {
            bail!("--name picks from a .npz or .safetensors file, and this is not one")
        }
        Some(name) if names.iter().any(|own| own == name) => Ok(name.into()),
        Some(name) => bail!("it has no array {name:?}, only {}", listed()),
        None if names.len() > 1 => {
            bail!("it holds several arrays; pick one with --name: {}", listed())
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

/// The elements of `input` in row-major order. A table in the other order is read whole, and reordered.
pub(crate) fn in_row_major_order<'a>(input: &'a mut Input<'_>) -> Result<Box<dyn Feed + 'a>> {
    if input.order == Order::RowMajor || input.shape.iter().filter(|&&len| len > 1).count() < 2 {
        return Ok(Box::new(input));
    }
    let size = input.scalar.size() as usize;
    Ok(Box::new(ReaderFeed::new(Cursor::new(input.read_all()?.reordered().bytes), size)))
}

/// The elements with all their bits, whatever their type.
pub(crate) fn as_edges(values: &Values) -> Vec<Edge> {
    match values.integers() {
        Some(integers) => integers.map(Edge::from).collect(),
        None => values.floats().into_iter().map(Edge::from).collect(),
    }
}

/// The least and the greatest number in a file, from a pass of its own; or none if it has none. `instead` is the
/// option that spares that pass.
pub(crate) fn extremes(
    queue: &Queue,
    path: &Path,
    name: Option<&str>,
    instead: &str,
) -> Result<Option<[Edge; 2]>> {
    let is_file = path != "-" && path.metadata().is_ok_and(|metadata| metadata.is_file());
    ensure!(is_file, "{} can be read only once, so give {instead}", path.display());
    with_array(path, name, |input| {
        let scalar = input.scalar;
        let request = StreamRequest {
            shape: Some(vec![input.count()]),
            ..StreamRequest::new(queue, builtin::range(scalar)?)
        };
        let (_, bytes, _) = block_on(request.run(input, &mut drop))?;
        let ends = as_edges(&Values { scalar, shape: vec![2], bytes });
        Ok(Some([ends[0], ends[1]]).filter(|[least, greatest]| least <= greatest))
    })
}

/// Copies all of `input` to the device, a block at a time. `progress` is told how many elements are there.
pub(crate) fn upload(
    queue: &Queue,
    input: &mut Input<'_>,
    mut progress: impl FnMut(u64),
) -> Result<RawView> {
    const BLOCK_LEN: u64 = 1 << 21;
    let all = RawBuffer::temporary(queue, input.scalar.into(), input.count())
        .context("the array must fit on the device")?;
    for start in (0..all.len).step_by(BLOCK_LEN as usize) {
        let block = all.slice(start..all.len.min(start + BLOCK_LEN))?;
        block.write(&input.next(block.len as usize)?)?;
        progress(start + block.len);
    }
    Ok(all.view(&input.shape, input.order)?)
}
