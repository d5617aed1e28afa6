use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use wycl_runtime::internal::{
    Environment, Internal, RawView, Runtime, check_limit, element_count, mentions,
};
use wycl_runtime::{Buffer, Element, Error, Queue, Result, View};

use crate::source::{AsSource, Source};
use crate::space::MAX_INPUTS;
use crate::stages::{MAPPED, Stage, Stages};

/// Each is a call within a call, and compilers limit that depth.
const MAX_MAPS: u64 = 16;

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
    /// Those of the expression that this one maps.
    earlier: Stages,
    stage: Stage,
    error: Option<Error>,
    value: PhantomData<fn() -> T>,
}

impl<T: Element> Expression<T> {
    /// An expression with no inputs yet, and so of rank 0.
    pub fn new(queue: &Queue, body: &str) -> Self {
        let environment = Environment::new(&["index", "Value"]);
        let stage =
            Stage { body: body.into(), names: vec![], environment, value: T::element_type() };
        let error = T::element_type().check_size().err();
        Self {
            queue: queue.clone(),
            shape: vec![],
            views: vec![],
            earlier: Stages::default(),
            stage,
            error,
            value: PhantomData,
        }
    }

    /// Adds an input. There can be four, counting those of a mapped source, and their shapes
    /// broadcast together as in NumPy.
    pub fn input<E: Element>(mut self, name: &str, view: impl Into<View<E>>) -> Self {
        let view = view.into();
        self.stage.names.push(name.into());
        self.views.push(view.raw().clone());
        self.broadcast(view.shape()).attempt(|this| {
            this.queue.check_owns(view.queue())?;
            check_limit("inputs of an expression", this.views.len() as u64, MAX_INPUTS as u64)?;
            this.stage.environment.claim(name, &[])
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
            this.stage.environment.global(name, buffer.raw(), false)
        })
    }

    /// Adds a value for the body. Another value compiles nothing.
    pub fn constant<C: Element>(self, name: &str, value: C) -> Self {
        self.attempt(|this| this.stage.environment.constant(name, value))
    }

    /// Adds WGSL functions, structs and `const`s.
    pub fn functions(mut self, wgsl: &str) -> Self {
        self.stage.environment.functions(wgsl);
        self
    }

    fn attempt(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if self.error.is_none() {
            self.error = change(&mut self).err();
        }
        self
    }
}

impl<T> Expression<T> {
    /// All of its stages, or the first mistake in building it.
    fn stages(&self) -> Result<Stages> {
        self.error.clone().map_or(Ok(()), Err)?;
        let mut stages = self.earlier.clone();
        stages.in_order.push(self.stage.clone());
        // A kernel keeps one index for a source, so all stages that use it must count alike.
        if mentions(&self.stage.body, "index")
            && let Some(earlier) = stages.indexed_shape.replace(self.shape.clone())
            && element_count(&earlier) != element_count(&self.shape)
        {
            let cause = format!(
                "the expression uses `index`, and so does the one of shape {earlier:?} that it maps"
            );
            return Err(Error::InvalidView { shape: self.shape.clone(), cause });
        }
        Ok(stages)
    }
}

/// A source that an expression of one input can be made of: a [`Buffer`], a [`View`] or an [`Expression`].
pub trait Map<T: Element>: AsSource<T> {
    /// The expression of this source's shape in which `body` computes each element from the source's
    /// own, which it knows as `x`. Nothing is stored, so a narrow `U` is not rounded.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let velocities = queue.upload(&[[3.0f32, 0.0], [0.0, -4.0]])?;
    /// let energies = velocities.map::<f32>("0.5 * mass * dot(x, x)").constant("mass", 2.0f32);
    /// assert_eq!(energies.reduce(Sum).wait()?, 25.0);
    /// assert_eq!(energies.map::<bool>("x > 10.0").reduce(Sum).wait()?, 1);
    /// # Ok::<(), Error>(())
    /// ```
    fn map<U: Element>(&self, body: &str) -> Expression<U>;
}

impl<T: Element> Map<T> for Buffer<T> {
    fn map<U: Element>(&self, body: &str) -> Expression<U> {
        Expression::new(self.queue(), body).input(MAPPED, self)
    }
}

impl<T: Element> Map<T> for View<T> {
    fn map<U: Element>(&self, body: &str) -> Expression<U> {
        Expression::new(self.queue(), body).input(MAPPED, self)
    }
}

impl<T: Element> Map<T> for Expression<T> {
    fn map<U: Element>(&self, body: &str) -> Expression<U> {
        Expression::new(&self.queue, body).attempt(|this| {
            this.earlier = self.stages()?;
            check_limit("maps of one expression", this.earlier.in_order.len() as u64, MAX_MAPS)?;
            (this.shape, this.views) = (self.shape.clone(), self.views.clone());
            this.stage.environment.claim(MAPPED, &[])
        })
    }
}

#[doc(hidden)]
impl<T> AsSource<T> for Expression<T> {
    fn source(&self) -> Result<Source> {
        let stages = self.stages()?;
        let broadcast = |view: &RawView| {
            Ok(RawView { layout: view.layout.broadcast(&self.shape)?, ..view.clone() })
        };
        Ok(Source {
            queue: self.queue.clone(),
            shape: self.shape.clone(),
            views: self.views.iter().map(broadcast).collect::<Result<_>>()?,
            fused: Some(Arc::new(stages)),
        })
    }
}

impl<T> fmt::Debug for Expression<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Expression")
            .field("body", &self.stage.body)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
