use std::io::{self, BufWriter, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use wycl_npy::Values;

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

    pub(crate) fn write(self, values: &Values) -> Result<()> {
        let write_npy = |file: &mut dyn Write| {
            let mut buffered = BufWriter::new(file);
            values.write_npy(&mut buffered).and_then(|()| buffered.flush())
        };
        match self {
            Self::Text => {
                let mut out = BufWriter::new(stdout().lock());
                write_nested(&mut out, &values.shape, 0, &mut values.texts())?;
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
    texts: &mut impl Iterator<Item = String>,
) -> io::Result<()> {
    let Some((&len, inner)) = shape.split_first() else {
        return write!(out, "{}", texts.next().unwrap_or_default());
    };
    let separator =
        if inner.is_empty() { ", ".to_owned() } else { format!(",\n{}", " ".repeat(depth + 1)) };
    write!(out, "[")?;
    for n in 0..len {
        write!(out, "{}", if n > 0 { &separator } else { "" })?;
        write_nested(out, inner, depth + 1, texts)?;
    }
    write!(out, "]")
}
