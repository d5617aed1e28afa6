//! A SYCL-style compute runtime over wgpu, and reductions on it at memory speed, with NumPy's answers.
//!
//! ```
//! use wycl::prelude::*;
//!
//! let queue = Queue::new().wait()?; // or `.await`
//! let x = queue.upload(&[3.0f32, 1.0, 4.0, 1.0, 5.0, 9.0])?;
//! assert_eq!(x.reduce(Sum).wait()?, 23.0);
//! assert_eq!(x.reduce(ArgMax).wait()?.index(), Some(5));
//! assert_eq!(x.view([2, 3])?.reduce(Max).axes([1]).wait()?.as_slice(), [4.0, 9.0]);
//! # Ok::<(), wycl::Error>(())
//! ```
//!
//! Start with [`Queue`], [`Buffer`] and [`Reduce`]. [`Custom`] and [`Expression`] take your own
//! WGSL, [`Queue::submit`] runs your own kernels, [`Stream`] takes data larger than the device,
//! and [`wgpu31`] works within an existing wgpu program.

pub use wycl_argmax::{ArgMax, ArgMin, Extremum, Index, IndexOnly};
pub use wycl_engine::{
    All, Any, BitAnd, BitOr, BitXor, Custom, ExactMean, ExactSum, Expression, Float, Init, Integer,
    LogSumExp, Max, Mean, Min, Norm1, Norm2, Operator, OperatorSpec, Product, Scalar, SkipNan,
    StandardDeviation, Sum, Variance, WithInit, WithSkipNan, WrappingSum,
};
pub use wycl_reduce::{
    ArrayReduction, ArrayStreamReduction, HandlerExt, Offset, Partial, Reduce, Reduction, Stream,
    StreamPending, StreamReduction,
};
#[doc(hidden)]
pub use wycl_runtime::__derive;
#[cfg(feature = "wgpu31")]
pub use wycl_runtime::wgpu31;
pub use wycl_runtime::{
    Array, Buffer, Capabilities, Device, DeviceKind, Download, Element, Encoder, Error, Event,
    Handler, Launch, MAX_RANK, Order, Pending, Plan, Queue, Result, SourceLocation, Usage, View,
    bf16, f16, unravel_index,
};

/// The traits, handles and operators that most programs use.
pub mod prelude {
    pub use crate::{
        All, Any, ArgMax, ArgMin, BitAnd, BitOr, BitXor, Buffer, Custom, Element, ExactMean,
        ExactSum, Expression, HandlerExt, LogSumExp, Max, Mean, Min, Norm1, Norm2, Operator,
        Product, Queue, Reduce, StandardDeviation, Stream, Sum, Variance, View, WithInit,
        WithSkipNan, WrappingSum,
    };
}
