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
//! Start with [`Queue`], [`Buffer`] and [`Reduce`]. [`Custom`] and [`Source::map`] take your own
//! WGSL, [`Queue::submit`] runs your own kernels, [`Stream`] takes data larger than the device,
//! and [`wgpu31`] works on the buffers and textures of an existing wgpu program. The feature
//! `wgpu30` adds the same for wgpu 30, and the crate `wycl-core` gives that without building
//! wgpu 31.

#[doc(inline)]
pub use wycl_core::*;
