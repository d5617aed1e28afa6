//! Where a stream's elements come from.

use std::borrow::Cow;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};

use wycl_runtime::internal::encode;
use wycl_runtime::{Element, Error, Result};

/// Yields elements as a buffer holds them.
pub trait Feed: Send {
    /// The next `count` elements, or all that are left.
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>>;

    /// Whether elements are known to be left.
    fn has_more(&mut self) -> bool;
}

impl<F: Feed + ?Sized> Feed for &mut F {
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>> {
        F::next(self, count)
    }

    fn has_more(&mut self) -> bool {
        F::has_more(self)
    }
}

/// The error for data that has only `elements_read` of its `total`.
pub fn ended_early(elements_read: u64, total: u64) -> Error {
    let cause = format!("the data ends early: its shape has {total} elements");
    Error::Read { elements_read, kind: ErrorKind::UnexpectedEof, cause }
}

pub(super) struct SliceFeed<'a, T>(pub(super) &'a [T]);

impl<T: Element> Feed for SliceFeed<'_, T> {
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>> {
        Ok(encode(self.0.split_off(..count.min(self.0.len())).unwrap_or_default()))
    }

    fn has_more(&mut self) -> bool {
        !self.0.is_empty()
    }
}

/// Reads elements' bytes, and never more than it is asked for.
pub struct ReaderFeed<R> {
    reader: R,
    element_size: usize,
    elements_read: u64,
    block: Vec<u8>,
}

impl<R> ReaderFeed<R> {
    /// A feed of elements of `element_size` bytes.
    pub fn new(reader: R, element_size: usize) -> Self {
        Self { reader, element_size, elements_read: 0, block: Vec::new() }
    }
}

impl<R: Read + Send> Feed for ReaderFeed<R> {
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>> {
        self.block.clear();
        let bytes = count.saturating_mul(self.element_size) as u64;
        let outcome = self.reader.by_ref().take(bytes).read_to_end(&mut self.block);
        self.elements_read += (self.block.len() / self.element_size) as u64;
        let (kind, cause) = match outcome {
            Ok(len) if len.is_multiple_of(self.element_size) => {
                return Ok(Cow::Borrowed(&self.block));
            }
            Ok(_) => (ErrorKind::UnexpectedEof, "the data ends within an element".to_owned()),
            Err(error) => (error.kind(), error.to_string()),
        };
        Err(Error::Read { elements_read: self.elements_read, kind, cause })
    }

    fn has_more(&mut self) -> bool {
        false
    }
}

/// Joins and splits the user's chunks into blocks of the stream's own size.
pub(super) struct ChunkFeed<I: Iterator, T> {
    chunks: I,
    current: Option<I::Item>,
    used: usize,
    block: Vec<T>,
}

impl<T: Element, I: Iterator<Item: AsRef<[T]>>> ChunkFeed<I, T> {
    pub(super) fn new(chunks: I) -> Self {
        Self { chunks, current: None, used: 0, block: Vec::new() }
    }
}

impl<T: Element, I: Iterator<Item: AsRef<[T]> + Send> + Send> Feed for ChunkFeed<I, T> {
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>> {
        self.block.clear();
        while self.block.len() < count && self.has_more() {
            let rest = self.current.as_ref().map_or(&[][..], |chunk| &chunk.as_ref()[self.used..]);
            let taken = rest.len().min(count - self.block.len());
            self.block.extend(&rest[..taken]);
            self.used += taken;
        }
        Ok(encode(&self.block))
    }

    fn has_more(&mut self) -> bool {
        if self.current.as_ref().is_none_or(|chunk| chunk.as_ref().len() == self.used) {
            (self.current, self.used) = (self.chunks.find(|chunk| !chunk.as_ref().is_empty()), 0);
        }
        self.current.is_some()
    }
}

/// Where data is set aside, to be read from its end.
pub trait Shelf: Read + Write + Seek + Send {}

impl<S: Read + Write + Seek + Send> Shelf for S {}

/// Yields blocks from the last to the first, each in its own order.
pub(super) struct Backwards {
    pub(super) shelf: Box<dyn Shelf>,
    pub(super) element_size: u64,
    pub(super) left: u64,
}

pub(super) fn cannot_shelve(error: std::io::Error) -> Error {
    let cause = format!("the data cannot be set aside to be read from its end: {error}");
    Error::Read { elements_read: 0, kind: error.kind(), cause }
}

impl Feed for Backwards {
    fn next(&mut self, count: usize) -> Result<Cow<'_, [u8]>> {
        self.left -= count as u64;
        let mut block = vec![0; count * self.element_size as usize];
        self.shelf.seek(SeekFrom::Start(self.left * self.element_size)).map_err(cannot_shelve)?;
        self.shelf.read_exact(&mut block).map_err(cannot_shelve).map(|()| block.into())
    }

    fn has_more(&mut self) -> bool {
        false
    }
}
