//! Opens .npy, .npz and .safetensors files and indices of shards, which are told apart by content and not by name.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use wycl::{Order, bf16};
use wycl_dyn::ScalarType;
use wycl_npy::{Error, Header, Values};
use zip::ZipArchive;

use crate::converted::Converted;
use crate::input::Input;
use crate::shards::Shards;

/// The crate's own limit.
pub(crate) const MAX_TENSORS_HEADER_BYTES: u64 = 100_000_000;
/// No data deflates to less than this part of itself.
const MAX_DEFLATION: u64 = 1032;
/// The bytes by which the formats are known.
const START_BYTES: u64 = 24;
const FORMATS: &str = "wycl reads .npy, .npz and .safetensors files";

/// A file or a pipe, whose first bytes can be read twice.
pub(crate) struct Source {
    reader: io::Chain<Cursor<Vec<u8>>, BufReader<File>>,
    /// A pipe has none.
    len: Option<u64>,
    position: u64,
}

/// A file of one or more arrays.
pub(crate) enum ArrayFile {
    Npy(Source),
    Npz { archive: ZipArchive<BufReader<File>>, len: u64 },
    Tensors { source: Source, metadata: Metadata, data_start: u64 },
    Shards(Shards),
}

impl ArrayFile {
    /// `-` is standard input.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = if path == "-" { standard_input()? } else { File::open(path)? };
        let len = Some(file.metadata()?)
            .filter(|metadata| metadata.is_file())
            .map(|metadata| metadata.len());
        let (mut file, mut start) = (BufReader::new(file), Vec::new());
        file.by_ref().take(START_BYTES).read_to_end(&mut start)?;
        let source =
            |file| Source { reader: Cursor::new(start.clone()).chain(file), len, position: 0 };
        match start[..] {
            // The length of a header can start as a zip file does.
            [_, _, _, _, 0, 0, 0, 0, b'{' | b' ', ..] => Self::of_tensors(source(file)),
            [b'P', b'K', ..] => {
                let len = len.context("a .npz file has its contents listed at its end, so it cannot come through a pipe")?;
                Ok(Self::Npz {
                    archive: ZipArchive::new(file)
                        .context("the .npz file is damaged or cut short")?,
                    len,
                })
            }
            _ if start.trim_ascii_start().starts_with(b"{") => {
                Shards::of(source(file), path).map(Self::Shards)
            }
            _ if start.starts_with(b"version https://git-lfs") => {
                bail!("it is a Git LFS pointer, and not the data; `git lfs pull` fetches that")
            }
            _ if start.is_empty() || start.starts_with(wycl_npy::MAGIC) => {
                Ok(Self::Npy(source(file)))
            }
            _ => bail!(
                "it is not a valid .npy file. {FORMATS}; load other formats in NumPy, and write them with np.save"
            ),
        }
    }

    fn of_tensors(mut source: Source) -> Result<Self> {
        let (mut length, mut header) = ([0; 8], Vec::new());
        source.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        ensure!(
            length <= MAX_TENSORS_HEADER_BYTES,
            "its header claims {length} bytes, and the limit is {MAX_TENSORS_HEADER_BYTES}"
        );
        source.by_ref().take(length).read_to_end(&mut header)?;
        ensure!(header.len() as u64 == length, "the .safetensors header is cut short");
        let metadata = serde_json::from_slice(&header).context("not a valid .safetensors file")?;
        Ok(Self::Tensors { data_start: source.position, source, metadata })
    }

    /// Refuses a .safetensors file whose last arrays are missing, before time is spent on its first.
    pub(crate) fn check_is_whole(&mut self) -> Result<()> {
        if let Self::Shards(shards) = self {
            return shards.check_are_whole();
        }
        let Self::Tensors { source: Source { len: Some(len), .. }, metadata, data_start } = self
        else {
            return Ok(());
        };
        let (claimed, held) = (metadata.data_len() as u128, len.saturating_sub(*data_start));
        ensure!(claimed <= held.into(), Error::CutData { claimed, held });
        Ok(())
    }

    /// The type in which the file has that array, if it is read as another.
    pub(crate) fn narrow_type(&mut self, name: &str) -> Result<Option<String>> {
        match self {
            Self::Shards(shards) => shards.shard_with(name)?.narrow_type(name),
            Self::Tensors { metadata, .. } => {
                let narrow = metadata.info(name).filter(|info| widening(info.dtype).is_some());
                Ok(narrow.map(|info| info.dtype.to_string().to_ascii_lowercase()))
            }
            _ => Ok(None),
        }
    }

    /// The arrays' names, in the file's order. That of a .npy file is empty.
    pub(crate) fn names(&self) -> Result<Vec<String>> {
        let names = match self {
            Self::Npy(_) => vec![String::new()],
            Self::Npz { archive, .. } => {
                let has = |end| archive.file_names().any(|name| name.ends_with(end));
                ensure!(
                    has(".npy") || !has("data.pkl"),
                    "torch.save wrote it. {FORMATS}; write it with safetensors.torch.save_file"
                );
                archive
                    .file_names()
                    .filter_map(|name| name.strip_suffix(".npy"))
                    .map(String::from)
                    .collect()
            }
            Self::Tensors { metadata, .. } => metadata.offset_keys(),
            Self::Shards(shards) => shards.names(),
        };
        ensure!(!names.is_empty(), "it holds no array. {FORMATS}");
        Ok(names)
    }

    /// Gives the array with one of its names to `use_array`, or else why it cannot be read. An archive's member can
    /// only be lent. From a pipe, arrays must be taken in their order.
    pub(crate) fn with_array<T>(
        &mut self,
        name: &str,
        use_array: impl FnOnce(Result<Input<'_>, Error>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Npy(source) => {
                let len = source.len.unwrap_or(u64::MAX);
                use_array(Input::open(source, len))
            }
            Self::Npz { archive, len } => {
                let mut member = archive.by_name(&format!("{name}.npy")).context(DAMAGED)?;
                let len = member.size().min(len.saturating_mul(MAX_DEFLATION));
                let result = use_array(Input::open(&mut member, len))?;
                // The checksum is compared at the member's end.
                io::copy(&mut member, &mut io::sink()).context(DAMAGED).map(|_| result)
            }
            Self::Tensors { source, metadata, data_start } => {
                let info = metadata.info(name).expect("the name is one of its own");
                let start = data_start.saturating_add(info.data_offsets.0 as u64);
                source.move_to(start)?;
                let shape = info.shape.iter().map(|&len| len as u64).collect();
                let held = source.len.map_or(u64::MAX, |len| len.saturating_sub(start));
                let widen = widening(info.dtype);
                let scalar =
                    if widen.is_some() { Ok(ScalarType::U8) } else { scalar_of(info.dtype) };
                let header = scalar.map(|scalar| Header {
                    scalar,
                    shape,
                    order: Order::RowMajor,
                    is_big_endian: false,
                });
                match (header.and_then(|header| Input::after(header, source, held)), widen) {
                    (Ok(mut bytes), Some(widen)) => {
                        let table: [_; 256] = std::array::from_fn(|bits| {
                            bf16::from_f32(widen(bits as u8)).to_le_bytes()
                        });
                        let convert = |chunk: &Values| {
                            Ok(chunk
                                .bytes
                                .iter()
                                .flat_map(|&bits| table[usize::from(bits)])
                                .collect())
                        };
                        use_array(Converted::new(&mut bytes, &convert).as_input(ScalarType::Bf16))
                    }
                    (input, _) => use_array(input),
                }
            }
            Self::Shards(shards) => shards.shard_with(name)?.with_array(name, use_array),
        }
    }
}

const DAMAGED: &str = "the .npz file is damaged";

impl Source {
    /// Goes forward to byte `position`, or to the end if that comes first.
    fn move_to(&mut self, position: u64) -> io::Result<()> {
        let Some(len) = self.len else {
            let skipped = position.saturating_sub(self.position);
            return io::copy(&mut self.by_ref().take(skipped), &mut io::sink()).map(drop);
        };
        let (start, file) = self.reader.get_mut();
        start.set_position(START_BYTES);
        self.position = file.seek(SeekFrom::Start(position.min(len)))?;
        Ok(())
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&len| self.position += len as u64)
    }
}

/// As a file, so that one that the shell redirects has a length and can seek.
fn standard_input() -> io::Result<File> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if IS_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(io::Error::other("only one file can be -"));
    }
    cfg_select! {
        windows => std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned().map(File::from),
        _ => std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned().map(File::from),
    }
}

/// The value of a float of 8 bits, which a bf16 holds exactly.
fn widening(dtype: Dtype) -> Option<fn(u8) -> f32> {
    match dtype {
        Dtype::F8_E4M3 => Some(|bits| float8::F8E4M3::from_bits(bits).to_f32()),
        Dtype::F8_E5M2 => Some(|bits| float8::F8E5M2::from_bits(bits).to_f32()),
        _ => None,
    }
}

fn scalar_of(dtype: Dtype) -> Result<ScalarType, Error> {
    wycl_dyn::scalar_named(&dtype.to_string().to_ascii_lowercase())
        .ok_or_else(|| Error::ElementType(format!("the unsupported type {dtype}")))
}
