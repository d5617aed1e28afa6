use std::io::{self, BufReader, BufWriter, Seek, SeekFrom, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::{NamedTempFile, SpooledTempFile};
use wycl_npy::{Values, ValuesReader};
use wycl_runtime::internal::ElementType;

use crate::note;

const MAX_EMPTY_LISTS: u64 = 1000;
/// More than this of a [`Spool`] goes to the folder for temporary files.
const SPOOL_MEMORY_BYTES: usize = 32 << 20;

/// Bytes of any size that are set aside, so that nothing is output unless all went well.
pub(crate) struct Spool(SpooledTempFile);

impl Spool {
    pub(crate) fn new() -> Self {
        Self(SpooledTempFile::new(SPOOL_MEMORY_BYTES))
    }

    /// Another such file, for a stream that is read from its end.
    pub(crate) fn shelf() -> Box<dyn wycl_reduce::internal::Shelf> {
        Box::new(Self::new().0)
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.0.write_all(bytes).context(CANNOT_SPOOL)
    }

    /// The file, at byte `place`.
    pub(crate) fn at(&mut self, place: u64) -> Result<&mut SpooledTempFile> {
        if place > SPOOL_MEMORY_BYTES as u64 {
            self.0.roll().context(CANNOT_SPOOL)?;
        }
        self.0.seek(SeekFrom::Start(place)).context(CANNOT_SPOOL)?;
        Ok(&mut self.0)
    }

    /// Its bytes, as an array of results.
    pub(crate) fn into_values(
        mut self,
        element: &ElementType,
        shape: Vec<u64>,
    ) -> Result<ValuesReader> {
        self.at(0)?;
        Ok(ValuesReader {
            data: Box::new(BufReader::new(self.0)),
            ..Values::new(element, shape, vec![]).into_reader()
        })
    }
}

pub(crate) const CANNOT_SPOOL: &str =
    "cannot use a temporary file; TMPDIR names the folder for those";

/// Where the result goes.
pub(crate) enum Output {
    Text,
    /// A file that takes the place of the path only once it is whole.
    File(NamedTempFile, PathBuf),
    /// A pipe or a device, which cannot be replaced.
    Special(Box<dyn Write>),
}

impl Output {
    /// Fails before the work is done if the place is not writable.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Text) };
        // Behind the second may be a file that the shell appends to.
        if path == "-" || path == "/dev/stdout" {
            return Ok(Self::Special(Box::new(stdout())));
        }
        if path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("npy")) {
            note(format_args!(
                "{} will be a .npy file, whatever its name; without -o the result is text",
                path.display()
            ));
        }
        let open = || {
            let old = path.metadata().ok();
            if old.as_ref().is_some_and(|old| !old.is_file()) {
                return std::fs::File::create(path).map(|file| Self::Special(Box::new(file)));
            }
            let target =
                if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
            let folder = target.parent().unwrap_or(&target);
            // Made as any new file is, and not private as a temporary one.
            let file =
                tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
            old.map_or(Ok(()), |old| file.as_file().set_permissions(old.permissions()))?;
            Ok(Self::File(file, target))
        };
        open().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn write(self, mut values: ValuesReader) -> Result<()> {
        let mut write_npy = |file: &mut dyn Write| {
            let mut buffered = BufWriter::new(file);
            values.write_npy(&mut buffered).and_then(|()| buffered.flush())
        };
        match self {
            Self::Text => {
                let mut out = BufWriter::new(stdout().lock());
                let mut shape = values.shape.clone();
                if shape.contains(&0)
                    && shape.iter().take_while(|&&len| len > 0).product::<u64>() > MAX_EMPTY_LISTS
                {
                    note(format_args!("the result is empty, and has the shape {shape:?}"));
                    shape = vec![0];
                }
                write_nested(&mut out, &shape, 0, &mut values)?;
                Ok(writeln!(out).and_then(|()| out.flush())?)
            }
            Self::Special(mut file) => Ok(write_npy(&mut file)?),
            Self::File(mut file, path) => {
                let written = write_npy(&mut file).and_then(|()| file.as_file().sync_all());
                let replaced = written.and_then(|()| Ok(file.persist(&path).map(drop)?));
                replaced.with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}

/// Nested lists, with a line for each innermost one.
fn write_nested(
    out: &mut impl Write,
    shape: &[u64],
    depth: usize,
    values: &mut ValuesReader,
) -> io::Result<()> {
    let Some((&len, inner)) = shape.split_first() else {
        return write!(out, "{}", values.next_text()?);
    };
    let separator =
        if inner.is_empty() { ", ".to_owned() } else { format!(",\n{}", " ".repeat(depth + 1)) };
    write!(out, "[")?;
    for n in 0..len {
        write!(out, "{}", if n > 0 { &separator } else { "" })?;
        write_nested(out, inner, depth + 1, values)?;
    }
    write!(out, "]")
}
