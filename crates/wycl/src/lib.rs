//! wycl reduces, scans, selects, sorts and groups data that is on a GPU, with NumPy's rules and the
//! same bits on every run. It is built on a compute runtime in the style of SYCL, over wgpu.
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
//! # The parts of a call
//!
//! A [`Queue`] is an open device. A call on it starts from a *source*, which is a [`Buffer`], a [`View`]
//! of one, an [`Expression`] or a [`Prefix`]. A *verb* then says what to compute. Each call is a [`Source`]
//! too, so calls chain.
//!
//! | Trait | Its verbs |
//! |---|---|
//! | [`Source`] | `map`, `zip` and `unzip`, which make other sources |
//! | [`Rearrange`] | `reshape`, `slice` and the like, for expressions and calls |
//! | [`Reduce`] | `reduce`, with an operator such as [`Sum`], or with your own [`Custom`] |
//! | [`ByKey`] | `by_key`, `by_runs` and `group_by`, which group a reduction |
//! | [`Scan`] | `scan`, which gives every running reduction |
//! | [`Select`] | `select`, `nonzero`, `partition` and `runs` |
//! | [`Sort`] | `sort`, `argsort`, `unique`, `top`, `median`, `quantile` and `quantiles` |
//! | [`Indexing`] | `take`, `scatter`, `search`, `isin`, `repeat` and `join` |
//! | [`WithHistogram`] | `histogram` |
//!
//! Your own code in a map, a condition or an operator is a Rust [`Closure`], which [`gpu!`] makes, or a string
//! of WGSL.
//!
//! No work starts until one of the [`Endings`] says where the results go. [`Together`] gives several sources one ending.
//!
//! | Ending | The results go |
//! |---|---|
//! | `.wait()` or `.await` | to the host. A browser has only the second |
//! | `.to_device()` | to new memory on the device, with no wait |
//! | `.write_to(place)` | to a buffer or view of yours, with no wait |
//! | `.prepare(place)` | to the same, each time that the [`Plan`] is run or recorded |
//!
//! # Results in WGSL
//!
//! Results on the device can be the source of another call, whose WGSL then sees them as follows.
//!
//! | Result | In WGSL |
//! |---|---|
//! | a `u64`, `i64` or `f64`, such as a count, an index or a sum of integers | a struct of the words `lo` and `hi` |
//! | a tuple, as from `(Min, Max)` | a struct with the fields `_0`, `_1` and so on |
//! | an array, as from the `Sum` of `[f32; 3]` | a vector if it has two to four scalars of up to 32 bits, and otherwise an `array` |
//! | an [`Extremum`] | a struct with the fields `index` and `value` |
//! | an [`Index`] | a struct with the field `bits` |
//!
//! # Beyond the verbs
//!
//! [`Queue::submit`] runs your own kernels, which capture what [`Accessors`] gives out. A [`Stream`] takes data
//! that is larger than the device.
//! [`wgpu31`] works on the buffers and textures of an existing wgpu program. The feature `wgpu30` adds
//! the same for wgpu 30, and the crate `wycl-core` gives that without building wgpu 31.

#[doc(inline)]
pub use wycl_core::*;
