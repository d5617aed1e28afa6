//! Opens .npy and .npz files, which are told apart by content and not by name.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use wycl::{Order, Queue};
use wycl_engine::internal::builtin;
use wycl_npy::{ArrayReader, Values};
use wycl_reduce::internal::{Feed, ReaderFeed, StreamRequest};
use wycl_runtime::internal::{RawBuffer, RawView, block_on};

pub(crate) type Input<'a> = ArrayReader<&'a mut dyn Read>;

/// Gives the file's array to `use_array`. An archive's member can only be lent.
pub(crate) fn with_array<T>(
    path: &Path,
    name: Option<&str>,
    use_array: impl FnOnce(&mut Input<'_>) -> Result<T>,
) -> Result<T> {
    let cannot_read = || format!("cannot read {}", path.display());
    let file = File::open(path).with_context(cannot_read)?;
    let metadata = file.metadata().with_context(cannot_read)?;
    let mut file = BufReader::new(file);

    if !file.fill_buf().with_context(cannot_read)?.starts_with(b"PK") {
        ensure!(name.is_none(), "--name picks from a .npz file, and {} is not one", path.display());
        // A pipe has no length to check in advance.
        let len = if metadata.is_file() { metadata.len() } else { u64::MAX };
        return use_array(&mut Input::open(&mut file, len).with_context(cannot_read)?);
    }

    let mut archive = zip::ZipArchive::new(file)
        .context("the .npz file is damaged or cut short")
        .with_context(cannot_read)?;
    let member = choose(
        archive.file_names().filter_map(|member| member.strip_suffix(".npy")).collect(),
        name,
    );
    let mut member =
        archive.by_name(&member.with_context(cannot_read)?).with_context(cannot_read)?;
    let len = member.size();
    let result = use_array(&mut Input::open(&mut member, len).with_context(cannot_read)?)?;
    // The checksum is compared at the member's end.
    std::io::copy(&mut member, &mut std::io::sink()).with_context(cannot_read)?;
    Ok(result)
}

/// The elements of `input` in row-major order. A table in the other order is read whole, and reordered.
pub(crate) fn in_row_major_order<'a>(input: &'a mut Input<'_>) -> Result<Box<dyn Feed + 'a>> {
    if input.order == Order::RowMajor || input.shape.iter().filter(|&&len| len > 1).count() < 2 {
        return Ok(Box::new(input));
    }
    let size = input.scalar.size() as usize;
    Ok(Box::new(ReaderFeed::new(Cursor::new(input.read_all()?.reordered().bytes), size)))
}

/// The least and the greatest number in a file, from a pass of its own; or none if it has none. `instead` is the
/// option that spares that pass.
pub(crate) fn extremes(
    queue: &Queue,
    path: &Path,
    name: Option<&str>,
    instead: &str,
) -> Result<Option<[f64; 2]>> {
    let is_file = path.metadata().is_ok_and(|metadata| metadata.is_file());
    ensure!(is_file, "{} can be read only once, so give {instead}", path.display());
    with_array(path, name, |input| {
        let scalar = input.scalar;
        let request = StreamRequest {
            shape: Some(vec![input.count()]),
            ..StreamRequest::new(queue, builtin::range(scalar)?)
        };
        let (_, bytes, _) = block_on(request.run(input, &mut drop))?;
        let ends = Values { scalar, shape: vec![2], bytes }.floats();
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

fn choose(arrays: Vec<&str>, wanted: Option<&str>) -> Result<String> {
    match (wanted, &arrays[..]) {
        (_, []) => bail!("the archive holds no array"),
        (None, [only]) => Ok(format!("{only}.npy")),
        (None, _) => bail!("it holds several arrays; pick one with --name: {arrays:?}"),
        (Some(name), _) if arrays.contains(&name) => Ok(format!("{name}.npy")),
        (Some(name), _) => bail!("it has no array {name:?}, only {arrays:?}"),
    }
}
