use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use wycl_runtime::internal::{
    ElementType, Environment, Internal, RawView, Runtime, ScalarType, check_limit, element_count,
    mentions,
};
use wycl_runtime::{Buffer, Element, Error, Queue, Result, View};

use crate::Scalar;
use crate::length::Length;
use crate::scalar::scalar_type;
use crate::source::{AsSource, RawSource};
use crate::space::MAX_INPUTS;
use crate::stages::{Stage, Stages};

/// Each is a call within a call, and compilers limit that depth.
const MAX_STAGES: u64 = 32;

/// A source whose elements `T` are computed in WGSL when they are needed. It can be reduced with
/// nothing stored, or [stored](Expression::to_device) itself.
///
/// The body is one expression, or statements that `return`. It sees each input's element under
/// its name, and `index: wycl_u64`, the row-major index in the inputs' common shape. The first
/// mistake in building it is reported when it is used.
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?);
/// let products = Expression::<f32>::new(&queue, "x * y").input("x", &x).input("y", &y);
/// assert_eq!(products.reduce(Sum).wait()?, 11.0);
/// assert_eq!(products.wait()?.as_slice(), [3.0, 8.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Expression<T> {
    queue: Queue,
    shape: Vec<u64>,
    views: Vec<RawView>,
    /// With the shape of the source that brought it.
    length: Option<(Length, Vec<u64>)>,
    /// Those of the sources that it is made of.
    earlier: Vec<Stage>,
    stage: Stage,
    error: Option<Error>,
    value: PhantomData<fn() -> T>,
}

impl<T: Element> Expression<T> {
    /// An expression with no inputs yet, and so of rank 0.
    pub fn new(queue: &Queue, body: &str) -> Self {
        Self::of_type(queue, body, T::element_type())
    }

    /// The same for elements `value`, whatever `T` is.
    pub(crate) fn of_type(queue: &Queue, body: &str, value: ElementType) -> Self {
        let error = value.check_size().err();
        let stage = Stage {
            body: body.into(),
            taken: vec![],
            inputs: vec![],
            coordinates: None,
            environment: Environment::new(&["index", "Value"]),
            value,
            needs_rounding: true,
            shape: None,
        };
        let (shape, views, length, earlier) = Default::default();
        Self {
            queue: queue.clone(),
            shape,
            views,
            length,
            earlier,
            stage,
            error,
            value: PhantomData,
        }
    }

    /// Adds an input. There can be four, counting those of the sources that the expression is made of,
    /// and their shapes broadcast together as in NumPy.
    pub fn input<E: Element>(self, name: &str, view: impl Into<View<E>>) -> Self {
        let view = view.into();
        self.broadcast(view.shape()).attempt(|this| {
            this.stage.inputs.push(name.into());
            this.add_views(view.queue(), vec![view.raw().clone()])?;
            this.stage.environment.claim(name, &[])
        })
    }

    /// Broadcasts the expression to at least `shape`, as for one that has only its index.
    pub fn broadcast(self, shape: impl AsRef<[u64]>) -> Self {
        self.attempt(|this| {
            let (expected, found) = (this.shape.clone(), shape.as_ref().to_vec());
            this.shape =
                common_shape(&expected, &found).ok_or(Error::ShapeMismatch { expected, found })?;
            element_count(&this.shape).map(drop)
        })
    }

    /// Lets the body see its element's coordinates as `name`, with axis 0 first. They are a `u32` for
    /// rank 1, a vector of them up to rank 4, and an array above that. The expression must have fewer
    /// than 2³² elements.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let matrix = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?.view([2, 2])?;
    /// let lower = matrix.map::<f32>("select(0.0, x, at[1] <= at[0])").coordinates("at");
    /// assert_eq!(lower.wait()?.as_slice(), [1.0, 0.0, 3.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn coordinates(mut self, name: &str) -> Self {
        self.stage.coordinates = Some(name.into());
        self.attempt(|this| this.stage.environment.claim(name, &[]))
    }

    /// Adds a buffer to read at any index, like a kernel's read accessor. It must fit one binding.
    pub fn read<E: Element>(self, name: &str, buffer: &Buffer<E>) -> Self {
        self.attempt(|this| {
            this.queue.check_owns(buffer.queue())?;
            this.stage.environment.read(name, buffer.raw())
        })
    }

    /// Adds a value for the body. Another value compiles nothing.
    pub fn constant<C: Element>(self, name: &str, value: C) -> Self {
        self.with_environment(|environment| environment.constant(name, value))
    }

    /// Adds WGSL functions, structs and `const`s.
    pub fn functions(mut self, wgsl: &str) -> Self {
        self.stage.environment.functions(wgsl);
        self
    }

    /// Makes each `f64` that the body takes or gives WGSL's own `f64`, and not a `wycl_f64`. That needs
    /// an adapter with f64 arithmetic.
    pub fn native_f64(mut self) -> Self {
        self.stage.environment.has_native_f64 = true;
        self
    }

    /// Gives the body the elements of `source` as `name`, before it has any input. An error about
    /// the source's shape calls it `what`.
    pub(crate) fn taking(self, name: &'static str, source: Result<RawSource>, what: &str) -> Self {
        self.attempt(|this| {
            let RawSource { queue, shape, views, length, fused, .. } = source?;
            let misfit = || Error::InvalidShape {
                input: what.into(),
                expected: this.shape.clone(),
                found: shape.clone(),
            };
            this.shape = common_shape(&this.shape, &shape).ok_or_else(misfit)?;
            element_count(&this.shape)?;
            if let Some(length) = length {
                let own = this.broadcast_length()?;
                this.length = Some((length, shape));
                Length::common(own, this.broadcast_length()?)?;
            }
            match fused {
                Some(fused) => this.earlier.extend_from_slice(fused.stages()),
                None => this.earlier.push(Stage {
                    inputs: vec!["x".into()],
                    value: views[0].element.clone(),
                    ..Expression::<bool>::new(&queue, "x").exact().stage
                }),
            }
            check_limit(
                "maps, zips and masks in an expression",
                this.earlier.len() as u64,
                MAX_STAGES,
            )?;
            this.add_views(&queue, views)?;
            this.stage.taken.push(name);
            this.stage.environment.claim(name, &[])
        })
    }

    fn add_views(&mut self, owner: &Queue, views: Vec<RawView>) -> Result<()> {
        self.queue.check_owns(owner)?;
        self.views.extend(views);
        check_limit("inputs of an expression", self.views.len() as u64, MAX_INPUTS as u64)
    }

    /// For a body of wycl's own, whose values fit their type.
    pub(crate) fn exact(mut self) -> Self {
        self.stage.needs_rounding = false;
        self
    }

    /// Changes what the body can use besides its inputs.
    pub(crate) fn with_environment(
        self,
        change: impl FnOnce(&mut Environment) -> Result<()>,
    ) -> Self {
        self.attempt(|this| change(&mut this.stage.environment))
    }

    fn attempt(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if self.error.is_none() {
            self.error = change(&mut self).err();
        }
        self
    }
}

impl<T: Scalar> Expression<T> {
    /// The numbers 0, 1, 2… in row-major order, as NumPy's `arange(n).reshape(shape)`. An integer type
    /// must be able to hold them all, and a float is rounded to nearest.
    pub fn iota(queue: &Queue, shape: impl AsRef<[u64]>) -> Self {
        Self::iota_of(queue, shape.as_ref(), scalar_type::<T>())
    }

    pub(crate) fn iota_of(queue: &Queue, shape: &[u64], scalar: ScalarType) -> Self {
        let body = match scalar.widened() {
            ScalarType::Bool => "index.lo != 0u",
            ScalarType::U32 => "index.lo",
            ScalarType::I32 => "i32(index.lo)",
            ScalarType::U64 => "index",
            ScalarType::I64 => "wycl_i64_from_u64(index)",
            ScalarType::F64 => wycl_shaders::operators::INDEX_AS_F64,
            _ => "wycl_u64_to_f32(index)",
        };
        let bits = match scalar {
            ScalarType::Bool => 1,
            _ if scalar.is_float() => f64::MANTISSA_DIGITS,
            _ => (8 * scalar.size() - u32::from(scalar.is_signed_integer())).min(63),
        };
        Self::of_type(queue, body, scalar.into()).broadcast(shape).attempt(|this| {
            check_limit("elements of an iota of this type", element_count(&this.shape)?, 1 << bits)
        })
    }
}

/// The source of elements of the type `value` that `body` computes from those of the named `sources`, of
/// which there is at least one.
pub fn computed(
    body: &str,
    value: ElementType,
    sources: &[(&'static str, &RawSource)],
) -> Result<RawSource> {
    let expression = Expression::<bool>::of_type(&sources[0].1.queue, body, value).exact();
    let take = |expression: Expression<bool>, &(name, source): &(_, &RawSource)| {
        expression.taking(name, Ok(source.clone()), "the source")
    };
    sources.iter().fold(expression, take).source()
}

/// A source of `words` as integers of 32 or 64 bits.
pub fn as_integers(words: &RawSource, integer: &ElementType) -> Result<RawSource> {
    computed(
        if integer.size == 8 { "Value(x, 0)" } else { "Value(x)" },
        integer.clone(),
        &[("x", words)],
    )
}

/// The shape that NumPy would broadcast both to.
pub(crate) fn common_shape(first: &[u64], second: &[u64]) -> Option<Vec<u64>> {
    let mut common = [&vec![1; second.len().saturating_sub(first.len())], first].concat();
    for (common, &len) in common.iter_mut().rev().zip(second.iter().rev()) {
        if *common == 1 {
            *common = len;
        } else if len != 1 && len != *common {
            return None;
        }
    }
    Some(common)
}

/// Elements on a device: a [`Buffer`], a [`View`], a [`Prefix`](crate::Prefix) or an [`Expression`], or a
/// reference to one. Its methods make expressions, which store nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer, view or expression of `{T}`",
    note = "a mask has elements of `bool`; make one with `.map::<bool>(\"x != 0u\")`"
)]
pub trait Source<T: Element>: AsSource<T> {
    /// The expression of this source's shape in which `body` computes each element from the source's
    /// own, which it knows as `x`. Each is rounded to `U`, whether it is stored or not.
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
    fn map<U: Element>(&self, body: &str) -> Expression<U> {
        Expression::new(self.own_queue(), body).taking("x", self.source(), "the source")
    }

    /// The pairs of this source's elements and those of `other`. Their shapes broadcast together, or
    /// the error is [`Error::InvalidShape`]. A map of the pairs sees `x._0` and `x._1`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, WeightedMean};
    /// # let queue = Queue::new().wait()?;
    /// let (prices, amounts) = (queue.upload(&[2.0f32, 6.0])?, queue.upload(&[3u32, 1])?);
    /// assert_eq!(prices.zip(&amounts).reduce(WeightedMean).wait()?, 3.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn zip<U: Element>(&self, other: impl Source<U>) -> Expression<(T, U)> {
        let pairs = Expression::new(self.own_queue(), "Value(first, second)").exact();
        let first = pairs.taking("first", self.source(), "the source");
        first.taking("second", other.source(), "the argument of `zip`")
    }
}

impl<T: Element> Source<T> for Buffer<T> {}
impl<T: Element> Source<T> for View<T> {}
impl<T: Element> Source<T> for Expression<T> {}
impl<T: Element, S: Source<T> + ?Sized> Source<T> for &S {}

impl<T> Expression<T> {
    /// Its length on the device, for its present shape.
    fn broadcast_length(&self) -> Result<Option<Length>> {
        let Some((length, shape)) = &self.length else { return Ok(None) };
        let axis = length.axis + self.shape.len() - shape.len();
        if self.shape[axis] != shape[length.axis] {
            let input = "the source with a length on the device".into();
            return Err(Error::InvalidShape {
                input,
                expected: self.shape.clone(),
                found: shape.clone(),
            });
        }
        Ok(Some(length.along(axis)))
    }
}

#[doc(hidden)]
impl<T> AsSource<T> for Expression<T> {
    fn own_queue(&self) -> &Queue {
        &self.queue
    }

    fn source(&self) -> Result<RawSource> {
        self.error.clone().map_or(Ok(()), Err)?;
        let is_placed = self.stage.coordinates.is_some() || mentions(&self.stage.body, "index");
        let own = Stage { shape: is_placed.then(|| self.shape.clone()), ..self.stage.clone() };
        let stages = self.earlier.iter().cloned().chain([own]).collect();
        let broadcast = |view: &RawView| {
            Ok(RawView { layout: view.layout.broadcast(&self.shape)?, ..view.clone() })
        };
        Ok(RawSource {
            queue: self.queue.clone(),
            shape: self.shape.clone(),
            views: self.views.iter().map(broadcast).collect::<Result<_>>()?,
            length: self.broadcast_length()?,
            in_place: Default::default(),
            fused: Some(Arc::new(Stages::new(stages, self.shape.len())?)),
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
