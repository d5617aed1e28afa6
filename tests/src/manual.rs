//! The manual's code and the mistakes that must not compile, as doctests.

#![cfg_attr(not(doctest), allow(missing_docs))]
#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
mod readme {}
#[doc = include_str!("../../crates/wycl/README.md")]
mod package_readme {}
#[doc = include_str!("../../docs/tutorial.md")]
mod tutorial {}
#[doc = include_str!("../../docs/recipes.md")]
mod recipes {}
#[doc = include_str!("../../docs/chains.md")]
mod chains {}
#[doc = include_str!("../../docs/reductions.md")]
mod reductions {}
#[doc = include_str!("../../docs/scans.md")]
mod scans {}
#[doc = include_str!("../../docs/sorting.md")]
mod sorting {}
#[doc = include_str!("../../docs/keys.md")]
mod keys {}
#[doc = include_str!("../../docs/indices.md")]
mod indices {}
#[doc = include_str!("../../docs/closures.md")]
mod closures {}
#[doc = include_str!("../../docs/windows.md")]
mod windows {}
#[doc = include_str!("../../docs/random.md")]
mod random {}
#[doc = include_str!("../../docs/operators.md")]
mod operators {}
#[doc = include_str!("../../docs/kernels.md")]
mod kernels {}
#[doc = include_str!("../../docs/wgsl.md")]
mod wgsl {}
#[doc = include_str!("../../docs/queues.md")]
mod queues {}
#[doc = include_str!("../../docs/renderers.md")]
mod renderers {}
#[doc = include_str!("../../docs/large-data.md")]
mod large_data {}

/// A field that is no element:
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, wycl::Element)]
/// struct Count(usize);
/// ```
/// A reduction of another type than the buffer's:
/// ```compile_fail,E0277
/// #[derive(Clone, Copy, wycl::Element)]
/// struct Own(u32);
/// impl wycl::Reduce<Own> for wycl::Buffer<f32> {}
/// ```
/// An exact sum of integers:
/// ```compile_fail,E0277
/// fn total(x: wycl::Buffer<u32>) { let _ = wycl::Reduce::reduce(&x, wycl::ExactSum); }
/// ```
/// A sum of `u32`, which is a `u64`, into a buffer of `u32`:
/// ```compile_fail,E0277
/// fn total(x: wycl::Buffer<u32>) { let _ = wycl::Reduce::reduce(&x, wycl::Sum).write_to(&x); }
/// ```
/// Atomics on 64 bits:
/// ```compile_fail,E0277
/// fn count(h: &mut wycl::Handler, x: wycl::Buffer<u64>) { h.atomic("x", &x); }
/// ```
mod mistakes {}

/// On the device, a method of `Vec2` must not stand in for a user's of that name on `Vec3`:
/// ```compile_fail,E0277
/// trait Flat { fn perp_dot(self, other: Self) -> f32; }
/// impl Flat for glam::Vec3 { fn perp_dot(self, other: Self) -> f32 { self.x * other.z - self.z * other.x } }
/// let _ = wycl::gpu!(|v: glam::Vec3| v.perp_dot(v));
/// ```
/// Before edition 2024, a `mut` variable in a pattern on a reference is a copy:
/// ```edition2021
/// # use wycl::prelude::*;
/// let closure = gpu!(|x: u32| {
///     let mut pair = (x, 1);
///     let (mut first, second) = &mut pair;
///     first += 10;
///     *second += first;
///     pair
/// });
/// let found = Queue::new().wait()?.upload(&[5u32])?.map(&closure).wait()?;
/// assert_eq!(found[0], closure.on_host().unwrap()(5));
/// # Ok::<(), wycl::Error>(())
/// ```
mod closures_of_other_kinds {}
