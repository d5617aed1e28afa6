//! All of [wycl](https://docs.rs/wycl), on only the versions of wgpu that you choose. The crate
//! `wycl` always builds wgpu 31. A program on wgpu 30 is spared that by this line:
//!
//! ```toml
//! wycl = { package = "wycl-core", version = "0.2", features = ["wgpu30"] }
//! ```

#[cfg(not(any(feature = "wgpu30", feature = "wgpu31")))]
compile_error!("wycl-core needs the feature `wgpu30` or `wgpu31`");

pub use wycl_argmax::{ArgMax, ArgMin, Extremum, Index, IndexOnly};
pub use wycl_engine::{
    All, Any, AsU32, BitAnd, BitOr, BitXor, Components, Condition, Correlation, CountNonZero,
    Covariance, Custom, ExactMean, ExactSum, Expression, Float, Init, Integer, LogSumExp, Max,
    Mean, Min, Norm1, Norm2, Operator, OperatorSpec, Prefix, Product, Scalar, SkipNan, Source,
    StandardDeviation, Sum, Variance, WeightedMean, WithInit, WithLength, WithSkipNan, WithU32,
    WrappingSum,
};
pub use wycl_keyed::{
    Bins, ByKey, ByKeyStream, Histogram, HistogramStream, HistogramWithEdges, Key, KeyedReduction,
    KeyedStreamReduction, RunReduction, StreamHistogram, WithHistogram,
};
pub use wycl_reduce::{
    ArrayReduction, ArrayStreamReduction, HandlerExt, Offset, Partial, Reduce, Reduction, Stream,
    StreamPending, StreamReduction,
};
#[doc(hidden)]
pub use wycl_runtime::__derive;
#[cfg(feature = "wgpu30")]
pub use wycl_runtime::wgpu30;
#[cfg(feature = "wgpu31")]
pub use wycl_runtime::wgpu31;
pub use wycl_runtime::{
    Array, Atomic, Buffer, Capabilities, Device, DeviceKind, Download, Element, Encoder, Error,
    Event, Handler, Launch, MAX_RANK, Order, Pending, Place, Plan, Queue, Result, SourceLocation,
    Usage, View, bf16, f16, unravel_index,
};
pub use wycl_scan::{Partition, Runs, Scan, ScanStream, Scanning, Select, Selection, StreamScan};
pub use wycl_sort::{
    Interpolation, PairSorting, Quantile, Quantiles, Sort, Sorting, Top, Unique, UniqueCounts,
};

/// The traits, handles and operators that most programs use. It gains no names, since those could hide
/// a program's own: import newer items, such as [`Covariance`](struct@Covariance), from the crate.
pub mod prelude {
    pub use crate::{
        All, Any, ArgMax, ArgMin, BitAnd, BitOr, BitXor, Buffer, Custom, Element, ExactMean,
        ExactSum, Expression, HandlerExt, LogSumExp, Max, Mean, Min, Norm1, Norm2, Operator,
        Product, Queue, Reduce, StandardDeviation, Stream, Sum, Variance, View, WithInit,
        WithSkipNan, WrappingSum,
    };

    // Without their names, which programs may take from elsewhere.
    pub use crate::{
        ByKey as _, ByKeyStream as _, HistogramStream as _, Scan as _, ScanStream as _,
        Select as _, Sort as _, Source as _, WithHistogram as _, WithLength as _, WithU32 as _,
    };
}
