use std::fmt;

use crate::origin::told;

/// The result of any fallible call in wycl.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The queue still works after every error but [`Error::DeviceLost`].
///
/// `Debug` gives the same message as `Display`, so that an error from `main` or `unwrap` is readable. On the thread that
/// got the error, the message ends with the call that it came from, and that call's file and line. Of two equal errors,
/// both name the later call.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// The system offers no adapter.
    #[error(
        "no GPU adapter found: install a Vulkan, Metal or DX12 driver, or use a browser with WebGPU"
    )]
    NoAdapter,
    /// Adapters exist, but none is the one asked for.
    #[error("no adapter matches {wanted}; available: {}", available.join(", "))]
    NoMatchingAdapter { wanted: String, available: Vec<String> },
    /// The adapter exists, but could not be opened.
    #[error("cannot open {name}: {cause}")]
    DeviceUnavailable { name: String, cause: String },
    /// The device is gone, and its buffers with it. Open a new queue.
    #[error("the device was lost: {cause}")]
    DeviceLost { cause: String },
    /// An allocation failed.
    #[error("out of memory")]
    OutOfMemory,
    /// A buffer or plan was used with a queue that did not make it.
    #[error("the buffer or plan belongs to another queue{}", told(self))]
    WrongDevice,
    /// A call that takes or gives wgpu's objects was made on a queue that wycl opened.
    #[error("wgpu's buffers and encoders go only with a queue from `adopt`")]
    NotAdopted,
    /// An object of one version of wgpu was used with a queue adopted from another.
    #[error(
        "the queue was adopted from wgpu {adopted}, and cannot work with objects of wgpu {given}"
    )]
    WrongVersion { adopted: u32, given: u32 },
    /// A request passes a limit of the device or of wycl.
    #[error("{what}: {requested} is past the limit of {limit}{}", told(self))]
    LimitExceeded { what: &'static str, requested: u64, limit: u64 },
    /// A slice or an index does not lie within its buffer or axis.
    #[error("the range {start}..{end} does not lie within a length of {len}{}", told(self))]
    OutOfRange { start: u64, end: u64, len: u64 },
    /// The shape of the named `input` does not go with the `expected` one.
    #[error("{input} has the shape {found:?}, which does not fit {expected:?}{}", told(self))]
    InvalidShape { input: String, expected: Vec<u64>, found: Vec<u64> },
    /// A shape and its strides do not describe usable memory.
    #[error("cannot view as {shape:?}: {cause}{}", told(self))]
    InvalidView { shape: Vec<u64>, cause: String },
    /// An axis does not exist.
    #[error("axis {axis} is out of range for rank {rank}{}", told(self))]
    InvalidAxis { axis: i32, rank: usize },
    /// An axis is named twice.
    #[error("axis {axis} is repeated{}", told(self))]
    RepeatedAxis { axis: usize },
    /// A number that a call was given, such as a quantile, cannot be used.
    #[error("{name} {cause}{}", told(self))]
    InvalidArgument { name: &'static str, cause: String },
    /// Two positions of an output share memory.
    #[error(
        "an output of shape {shape:?} with strides of {strides:?} bytes overlaps itself{}",
        told(self)
    )]
    OverlappingOutput { shape: Vec<u64>, strides: Vec<i64> },
    /// An output lies partly in the memory of an input, and not element for element.
    #[error(
        "the output overlaps an input; it must lie apart from it, or be the very same elements{}",
        told(self)
    )]
    OverlappingInput,
    /// The operator has no result for zero elements.
    #[error(
        "{operator} of no elements has no result, unless it is given an initial value{}",
        told(self)
    )]
    EmptyReduction { operator: String },
    /// The adapter has no f64 arithmetic.
    #[error(
        "this adapter has no f64 arithmetic; the exact sum and mean (ExactSum, ExactMean), \
         min, max, argmax and argmin work on f64 everywhere{}",
        told(self)
    )]
    F64Unsupported,
    /// The adapter has no sub-groups. [`Capabilities::sub_groups`](crate::Capabilities::sub_groups) tells beforehand.
    #[error(
        "this adapter has no sub-groups, or its device was opened without the feature SUBGROUP{}",
        told(self)
    )]
    SubGroupsUnsupported,
    /// An operator's description is incomplete, or it cannot be used this way.
    #[error("operator {operator}: {cause}{}", told(self))]
    InvalidOperator { operator: String, cause: String },
    /// WGSL does not compile. `location` points into the user's own text.
    #[error("{}{}", shader_report(message, location.as_deref()), told(self))]
    Shader { message: String, location: Option<Box<SourceLocation>> },
    /// A name cannot be declared in WGSL.
    #[error("the name `{name}` {cause}{}", told(self))]
    InvalidName { name: String, cause: String },
    /// One kernel would use a buffer twice, and write it.
    #[error(
        "`{first}` and `{second}` share a buffer that one of them writes; \
         use one read-write accessor, or two buffers{}",
        told(self)
    )]
    Aliased { first: String, second: String },
    /// A kernel's range or local size is unusable.
    #[error("invalid kernel range: {cause}{}", told(self))]
    InvalidRange { cause: String },
    /// A wgpu buffer cannot be wrapped as asked.
    #[error("cannot wrap the buffer: {cause}")]
    InvalidBuffer { cause: String },
    /// A wgpu texture cannot be read as asked.
    #[error("cannot read the texture: {cause}")]
    InvalidTexture { cause: String },
    /// A plan has no constant of this name and type.
    #[error("cannot set the constant `{name}`: {cause}")]
    InvalidConstant { name: String, cause: String },
    /// Segment offsets are missing, decrease, or lie outside the data.
    #[error("the segment offset at position {position} {cause}{}", told(self))]
    InvalidOffsets { position: u64, cause: String },
    /// A key is negative, or not below the number of groups. Of several such keys, this is the first.
    #[error(
        "the key at position {position} is negative, or not below the number of groups{}",
        told(self)
    )]
    InvalidKey { position: u64 },
    /// An index is negative, or past the end of what it indexes. Of several such indices, this is the first.
    #[error("the index at position {position} is out of range{}", told(self))]
    InvalidIndex { position: u64 },
    /// A number of copies is negative. Of several such counts, this is the first.
    #[error("the count at position {position} is negative{}", told(self))]
    InvalidCount { position: u64 },
    /// A key that was to be in order belongs before the one that it follows. Of several, this is the first.
    #[error(
        "the keys are not sorted: the one at position {position} is out of order{}",
        told(self)
    )]
    NotSorted { position: u64 },
    /// A repeat or a join has more results than its capacity. This is the first element whose results do not all fit.
    #[error(
        "there are more results than the capacity, from the element at position {position} on{}",
        told(self)
    )]
    TooManyResults { position: u64 },
    /// A weight to sample by is negative, infinite or NaN. Of several such weights, this is the first.
    #[error("the weight at position {position} is negative, infinite or NaN{}", told(self))]
    InvalidWeight { position: u64 },
    /// A row to sample from has no weight above zero. Of several such rows, this is the first.
    #[error("row {row} has no weight above zero, so nothing can be drawn from it{}", told(self))]
    ZeroWeights { row: u64 },
    /// A length that was read on the device is more than there is room for. The work stopped there.
    #[error("a length on the device is past its capacity{}", told(self))]
    LengthPastCapacity,
    /// Two sources that go together, element for element, have different lengths on the device.
    #[error("two sources that go together have different lengths on the device{}", told(self))]
    LengthsDiffer,
    /// Rust code on the device did what would have panicked on the host.
    #[error("the device panicked at {file}:{line}: {cause}{}", told(self))]
    Panicked { file: &'static str, line: u32, cause: &'static str },
    /// A partial result is damaged, or does not belong with the others.
    #[error("invalid partial result: {cause}")]
    InvalidPartial { cause: String },
    /// A stream's reader failed, or its data does not fit its shape.
    #[error("reading failed after {elements_read} elements: {cause}{}", told(self))]
    Read { elements_read: u64, kind: std::io::ErrorKind, cause: String },
    /// Another rank's part of a distributed reduction failed.
    #[error("rank {rank} failed: {cause}")]
    RankFailed { rank: u32, cause: String },
    /// wgpu or the driver refused work that wycl took to be valid.
    #[error("the GPU back end refused the work: {cause}{}", told(self))]
    Backend { cause: String },
}

impl Error {
    #[doc(hidden)]
    pub fn shape(input: &str, expected: &[u64], found: &[u64]) -> Self {
        Self::InvalidShape { input: input.into(), expected: expected.into(), found: found.into() }
    }

    #[doc(hidden)]
    pub fn argument(name: &'static str, cause: impl Into<String>) -> Self {
        Self::InvalidArgument { name, cause: cause.into() }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What can be wrong with a segment offset.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum OffsetFault {
    Decreases,
    PastEnd,
    Negative,
}

impl OffsetFault {
    /// The error for the offset at `position`.
    pub fn at(self, position: u64) -> Error {
        let cause = match self {
            Self::Decreases => "is less than the one before",
            Self::PastEnd => "is past the end of the data",
            Self::Negative => "is negative",
        };
        Error::InvalidOffsets { position, cause: cause.into() }
    }
}

/// Refuses `requested` when it is above `limit`.
pub fn check_limit(what: &'static str, requested: u64, limit: u64) -> Result<()> {
    if requested > limit { Err(Error::LimitExceeded { what, requested, limit }) } else { Ok(()) }
}

/// A place in WGSL text that the user gave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceLocation {
    /// Which text, such as `kernel` or `combine`.
    pub label: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// That line's text.
    pub source_line: String,
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { label, line, column, source_line } = self;
        let before = source_line.chars().take(column.saturating_sub(1));
        let indent: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
        write!(f, "in {label}, line {line}, column {column}:\n    {source_line}\n    {indent}^")
    }
}

fn shader_report(message: &str, location: Option<&SourceLocation>) -> String {
    match location {
        Some(location) => format!("WGSL error: {message}\n  {location}"),
        None => format!("shader error: {message}"),
    }
}
