use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use wycl_runtime::internal::{
    Environment, Internal, RawView, Runtime, check_limit, element_count, mentions,
};
use wycl_runtime::{Buffer, Element, Error, Queue, Result, View};

use crate::source::{AsSource, Fused, Source};
use crate::space::MAX_INPUTS;

/// A source whose elements `T` are computed in WGSL as they are reduced, and never stored.
///
/// The body is one expression, or statements that `return`. It sees each input's element under
/// its name, and `index: wycl_u64`, the row-major index in the inputs' common shape. The first
/// mistake in building it is reported when it is reduced.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?);
/// let products = Expression::<f32>::new(&queue, "x * y").input("x", &x).input("y", &y);
/// assert_eq!(products.reduce(Sum).wait()?, 11.0);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Expression<T> {
    queue: Queue,
    shape: Vec<u64>,
    views: Vec<RawView>,
    fused: Fused,
    error: Option<Error>,
    value: PhantomData<fn() -> T>,
}

impl<T: Element> Expression<T> {
    /// An expression with no inputs yet, and so of rank 0.
    pub fn new(queue: &Queue, body: &str) -> Self {
        let environment = Environment::new(&["index", "Value"]);
        let fused = Fused {
            body: body.into(),
            names: vec![],
            environment,
            uses_index: mentions(body, "index"),
        };
        let error = T::element_type().check_size().err();
        Self {
            queue: queue.clone(),
            shape: vec![],
            views: vec![],
            fused,
            error,
            value: PhantomData,
        }
    }

    /// Adds one of up to four inputs. Their shapes broadcast together, as in NumPy.
    pub fn input<E: Element>(mut self, name: &str, view: impl Into<View<E>>) -> Self {
        let view = view.into();
        self.fused.names.push(name.into());
        self.views.push(view.raw().clone());
        self.broadcast(view.shape()).attempt(|this| {
            this.queue.check_owns(view.queue())?;
            check_limit("inputs of an expression", this.views.len() as u64, MAX_INPUTS as u64)?;
            this.fused.environment.claim(name, &[])
        })
    }

    /// Broadcasts the expression to at least `shape`, as for one that has only its index.
    pub fn broadcast(self, shape: impl AsRef<[u64]>) -> Self {
        self.attempt(|this| {
            let (found, mut common) = (shape.as_ref(), this.shape.clone());
            common.splice(..0, vec![1; found.len().saturating_sub(common.len())]);
            for (common, &len) in common.iter_mut().rev().zip(found.iter().rev()) {
                if *common == 1 {
                    *common = len;
                } else if len != 1 && len != *common {
                    return Err(Error::ShapeMismatch {
                        expected: this.shape.clone(),
                        found: found.to_vec(),
                    });
                }
            }
            element_count(&common).map(|_| this.shape = common)
        })
    }

    /// Adds a buffer to read at any index, like a kernel's read accessor. It must fit one binding.
    pub fn read<E: Element>(self, name: &str, buffer: &Buffer<E>) -> Self {
        self.attempt(|this| {
            this.queue.check_owns(buffer.queue())?;
            this.fused.environment.global(name, buffer.raw(), false)
        })
    }

    /// Adds a value for the body. Another value compiles nothing.
    pub fn constant<C: Element>(self, name: &str, value: C) -> Self {
        self.attempt(|this| this.fused.environment.constant(name, value))
    }

    /// Adds WGSL functions, structs and `const`s.
    pub fn functions(mut self, wgsl: &str) -> Self {
        self.fused.environment.functions(wgsl);
        self
    }

    fn attempt(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if self.error.is_none() {
            self.error = change(&mut self).err();
        }
        self
    }
}

#[doc(hidden)]
impl<T> AsSource<T> for Expression<T> {
    fn source(&self) -> Result<Source> {
        self.error.clone().map_or(Ok(()), Err)?;
        let broadcast = |view: &RawView| {
            Ok(RawView { layout: view.layout.broadcast(&self.shape)?, ..view.clone() })
        };
        Ok(Source {
            queue: self.queue.clone(),
            shape: self.shape.clone(),
            views: self.views.iter().map(broadcast).collect::<Result<_>>()?,
            fused: Some(Arc::new(self.fused.clone())),
        })
    }
}

impl<T> fmt::Debug for Expression<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Expression")
            .field("body", &self.fused.body)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
