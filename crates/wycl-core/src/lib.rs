//! All of [wycl](https://docs.rs/wycl), on only the versions of wgpu that you choose. The crate
//! `wycl` always builds wgpu 31. A program on wgpu 30 is spared that by this line:
//!
//! ```toml
//! wycl = { package = "wycl-core", version = "0.2", features = ["wgpu30"] }
//! ```

#[cfg(not(any(feature = "wgpu30", feature = "wgpu31")))]
compile_error!("wycl-core needs the feature `wgpu30` or `wgpu31`");

pub use wycl_argmax::{ArgMax, ArgMin, Extremum, Index, IndexOnly};
#[doc(hidden)]
pub use wycl_device::__device;
pub use wycl_device::{
    Accessor, Accessors, AtomicRef, Closure, Group, NdItem, Number, Reducer, SubGroup, Table,
    TableMut, device, gpu,
};
pub use wycl_engine::{
    All, Any, AsU32, BitAnd, BitOr, BitXor, Body, Columns, Components, Condition, Correlation,
    Count, CountNonZero, Covariance, Custom, Endings, ExactMean, ExactSum, Expression, Float, Init,
    Integer, LogSumExp, Max, Mean, Min, Norm1, Norm2, Offset, Operator, OperatorSpec, Product,
    Rearrange, Scalar, Several, SkipNan, Source, StandardDeviation, Step, Sum, Together, Variance,
    WeightedMean, WithInit, WithSkipNan, WithU32, WrappingSum,
};
pub use wycl_index::{Indexing, Joining, Repeating, Scattering, Searching, Subscript, Taking};
pub use wycl_keyed::{
    Bins, ByKey, ByKeyStream, Histogram, HistogramStream, HistogramWithEdges, Key, KeyedReduction,
    KeyedStreamReduction, RunReduction, StreamHistogram, WithHistogram,
};
pub use wycl_random::{Draws, Random, Sample, Sampling};
pub use wycl_reduce::{
    ArrayReduction, ArrayStreamReduction, HandlerExt, Partial, Reduce, Reduction, Stream,
    StreamCondition, StreamPending, StreamReduction,
};
#[doc(hidden)]
pub use wycl_runtime::__derive;
#[cfg(not(target_family = "wasm"))]
pub use wycl_runtime::Preparing;
#[cfg(feature = "wgpu30")]
pub use wycl_runtime::wgpu30;
#[cfg(feature = "wgpu31")]
pub use wycl_runtime::wgpu31;
pub use wycl_runtime::{
    Accessible, Array, Atomic, Buffer, Capabilities, Device, DeviceKind, Download, Element,
    Encoder, Error, Event, Handler, Kernel, Launch, MAX_RANK, Order, Pending, Place, Plan, Prefix,
    Queue, Result, SourceLocation, Usage, Value, View, WithLength, bf16, f16, unravel_index,
};
pub use wycl_scan::{
    Partition, Runs, Scan, ScanStream, Scanning, Select, SelectStream, Selection, StreamScan,
    StreamSelection,
};
pub use wycl_sort::{
    Grouped, Interpolation, PairSorting, Quantile, Quantiles, Sort, Sorting, StreamTop, Top,
    TopStream, Unique, UniqueAll, UniqueCounts,
};
pub use wycl_window::{Lens, StreamWindows, Window, Windows};

/// The traits, handles and operators that most programs use.
pub mod prelude {
    pub use crate::{
        All, Any, ArgMax, ArgMin, Bins, BitAnd, BitOr, BitXor, Buffer, Count, CountNonZero, Custom,
        Element, ExactMean, ExactSum, Expression, HandlerExt, LogSumExp, Max, Mean, Min, NdItem,
        Norm1, Norm2, Operator, Prefix, Product, Queue, Reduce, Source, StandardDeviation, Stream,
        Sum, Variance, View, WithInit, WithSkipNan, WrappingSum, bf16, f16, gpu,
    };

    // Without their names, which programs may take from elsewhere.
    pub use crate::{
        Accessors as _, ByKey as _, ByKeyStream as _, Endings as _, HistogramStream as _,
        Indexing as _, Rearrange as _, Sample as _, Scan as _, ScanStream as _, Select as _,
        SelectStream as _, Sort as _, Together as _, TopStream as _, Window as _,
        WithHistogram as _, WithLength as _, WithU32 as _,
    };
}
