//! Sources as users write them, with their Rust types.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::rc::Rc;
use std::sync::Arc;

use wycl_runtime::internal::{Change, Origin, raw_place};
use wycl_runtime::{
    Accessible, Array, Buffer, Element, Event, Pending, Place, Plan, Prefix, Queue, Result, View,
};

use crate::Scalar;
use crate::call::Call;
use crate::graph::{Built, Graph, Mapping};
use crate::scalar::scalar_type;
use crate::tuples::Columns;
use crate::typed::{Kept, fetch_array, job_into};
use crate::untyped::declare_all;

/// A source whose elements `T` are computed when they are needed, mostly by WGSL of yours. It can be reduced with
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
pub struct Expression<T>(Mapping, PhantomData<fn() -> T>);

/// The caller knows that the element types agree.
pub fn expression_of<T>(source: Built) -> Expression<T> {
    Expression(Mapping(source), PhantomData)
}

impl<T: Element> Expression<T> {
    /// An expression with no inputs yet, and so of rank 0.
    #[track_caller]
    pub fn new(queue: &Queue, body: &str) -> Self {
        expression_of(Mapping::new(queue, body, T::element_type(), Origin::of("Expression::new")).0)
    }

    /// A source of rank 0 that has `value`, and so broadcasts to any shape. Another value compiles nothing.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (seen, ids) = (queue.zeros::<bool>(3)?, queue.upload(&[2u32, 0])?);
    /// assert_eq!(*seen.scatter(&ids, Expression::of(&queue, true)).wait()?, [true, false, true]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn of(queue: &Queue, value: T) -> Self {
        let map = Mapping::own(queue, "given", T::element_type(), Origin::of("Expression::of"));
        expression_of(map.knowing("given", value).0)
    }

    /// Gives the body the matching element of `source` as `name`. The shapes of all inputs broadcast together, as in NumPy.
    pub fn input<E: Element>(self, name: &str, source: impl Source<E>) -> Self {
        let what = &format!("the input `{name}`");
        Self(self.0.opened().input(name.to_owned().into(), source.graph(), what), PhantomData)
    }

    /// Broadcasts the expression to at least `shape`, as for one that has only its index.
    pub fn broadcast(self, shape: impl AsRef<[u64]>) -> Self {
        Self(self.0.opened().broadcast(shape.as_ref()), PhantomData)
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
    pub fn coordinates(self, name: &str) -> Self {
        Self(self.0.opened().coordinates(name), PhantomData)
    }

    /// Adds a source to read at any row-major index, like a kernel's read accessor. It is stored first unless it is a
    /// buffer, and must fit one binding.
    pub fn read<E: Element>(self, name: &str, source: impl Source<E>) -> Self {
        Self(self.0.opened().table(name, source.graph()), PhantomData)
    }

    /// Adds a value for the body. Another value compiles nothing.
    pub fn constant<C: Element>(self, name: &str, value: C) -> Self {
        Self(
            self.0.opened().with_environment(|environment| environment.constant(name, value)),
            PhantomData,
        )
    }

    /// Adds WGSL functions, structs and `const`s.
    pub fn functions(self, wgsl: &str) -> Self {
        Self(self.0.opened().with_environment(|own| declare_all(own, vec![], wgsl)), PhantomData)
    }

    /// Makes each `f64` that the body takes or gives WGSL's own `f64`, and not a `wycl_f64`. That needs
    /// an adapter with f64 arithmetic.
    pub fn native_f64(self) -> Self {
        let mapping = self.0.opened().with_environment(|environment| {
            environment.has_native_f64 = true;
            Ok(())
        });
        Self(mapping, PhantomData)
    }
}

impl<T: Scalar> Expression<T> {
    /// The numbers 0, 1, 2… in row-major order, as NumPy's `arange(n).reshape(shape)`. An integer type
    /// must be able to hold them all, and a float is rounded to nearest.
    #[track_caller]
    pub fn iota(queue: &Queue, shape: impl AsRef<[u64]>) -> Self {
        let origin = Origin::of("Expression::iota");
        Self(Mapping::iota(queue, shape.as_ref(), scalar_type::<T>(), origin), PhantomData)
    }
}

crate::endings!(@endings Expression<T: Element> [&] fetch_array, Array<T>, View<T>, output: T);

impl<T> fmt::Debug for Expression<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression")
            .field(&self.0.0.as_ref().map(Graph::shape).map_err(|mistake| &mistake.0))
            .finish()
    }
}

/// The types that are sources of elements `T`. It seals [`Source`].
pub trait AsSource<T> {
    /// The source, or the first mistake in building it.
    fn graph(&self) -> Built;
}

/// Elements on a device, or those that will be: a [`Buffer`], a [`View`], a [`Prefix`], an [`Expression`], a call with
/// one output, a tuple of sources, or a reference to any of these. Every source has every verb, and the [`Endings`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a source of `{T}`",
    note = "a source is a buffer, a view, an expression or a call; `split` gives the sources of a call with two outputs, and `Expression::of` makes one of a value"
)]
pub trait Source<T: Element>: AsSource<T> {
    /// The same source as an [`Expression`], for a loop or a branch that needs one type. That adds no work.
    fn to_expression(&self) -> Expression<T> {
        expression_of(self.graph())
    }

    /// The expression of this source's shape in which `body` computes each element from the source's
    /// own. It is a closure from `gpu!`, or WGSL that knows the element as `x`. Each is rounded to `U`, whether
    /// it is stored or not.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let velocities = queue.upload(&[[3.0f32, 0.0], [0.0, -4.0]])?;
    /// let mass = 2.0;
    /// let energies = velocities.map(gpu!(|[x, y]: [f32; 2]| 0.5 * mass * (x * x + y * y)));
    /// assert_eq!(energies.reduce(Sum).wait()?, 25.0);
    /// assert_eq!(energies.map::<bool>("x > 10.0").reduce(Sum).wait()?, 1);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn map<U: Element>(&self, body: impl Body<T, U>) -> Expression<U> {
        expression_of(body.map_of(self.graph(), Origin::of("map")))
    }

    /// The pairs of this source's elements and those of `other`. Their shapes broadcast together, or
    /// the error is [`InvalidShape`](wycl_runtime::Error::InvalidShape). A map of the pairs sees `x._0` and `x._1`.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error, WeightedMean};
    /// # let queue = Queue::new().wait()?;
    /// let (prices, amounts) = (queue.upload(&[2.0f32, 6.0])?, queue.upload(&[3u32, 1])?);
    /// assert_eq!(prices.zip(&amounts).reduce(WeightedMean).wait()?, 3.0);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    fn zip<U: Element>(&self, other: impl Source<U>) -> Expression<(T, U)> {
        let pair = <(T, U)>::element_type();
        let pairs = Mapping::of(self.graph(), "Value(x, second)", pair, Origin::of("zip")).exact();
        expression_of(pairs.input("second".into(), other.graph(), "the argument of `zip`").0)
    }

    /// A source for each member of this one's tuples. A tuple of sources is the reverse: a source of tuples.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let (ids, prices) = (queue.upload(&[7u32, 8, 9])?, queue.upload(&[2.0f32, -1.0, 4.0])?);
    /// let (ids, prices) = (&ids, &prices).select("x._1 > 0.0").unzip();
    /// let (ids, prices) = (ids, prices).together().wait()?;
    /// assert_eq!((&*ids, &*prices), (&[7, 9][..], &[2.0, 4.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn unzip(&self) -> T::Sources
    where
        T: Columns,
    {
        T::sources_of(self.graph())
    }
}

macro_rules! sources {
    ($($source:ty $(where $inner:ident)? = |$this:ident| $graph:expr;)*) => {$(
        #[doc(hidden)]
        impl<T $(, $inner: AsSource<T> + ?Sized)?> AsSource<T> for $source {
            fn graph(&self) -> Built {
                let $this = self;
                $graph
            }
        }

        impl<T: Element $(, $inner: Source<T> + ?Sized)?> Source<T> for $source {}
    )*};
}

sources! {
    Buffer<T> = |buffer| Ok(buffer.array().into());
    View<T> = |view| Ok(view.array().into());
    Prefix<T> = |prefix| Ok(prefix.array().into());
    Expression<T> = |expression| expression.0.0.clone();
    &S where S = |source| S::graph(source);
    &mut S where S = |source| S::graph(source);
    Box<S> where S = |source| S::graph(source);
    Rc<S> where S = |source| S::graph(source);
    Arc<S> where S = |source| S::graph(source);
}

/// The ways to run any [`Source`]. Nothing runs until one of them is called, and then all that the source is made of
/// runs as one job. A call that the job reaches twice runs once.
///
/// Each call has these endings itself too, with the types that suit it best: a whole reduction gives one value, and a
/// selection a [`Prefix`].
///
/// ```
/// # use wycl::{prelude::*, Error};
/// # let queue = Queue::new().wait()?;
/// fn shares(x: impl Source<f32>) -> wycl::Result<wycl::Array<f32>> {
///     x.map::<f32>("x / total").input("total", x.reduce(Sum)).wait()
/// }
/// assert_eq!(*shares(queue.upload(&[3.0, -2.0, 1.0])?.select("x > 0.0"))?, [0.75, 0.25]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// Each gives the first mistake in building the source, and has then changed no buffer. Besides those of the verbs, that
/// may be [`Shader`](wycl_runtime::Error::Shader), [`WrongDevice`](wycl_runtime::Error::WrongDevice),
/// [`LimitExceeded`](wycl_runtime::Error::LimitExceeded), [`OutOfMemory`](wycl_runtime::Error::OutOfMemory) or
/// [`DeviceLost`](wycl_runtime::Error::DeviceLost).
pub trait Endings<T: Element>: Source<T> {
    /// Submits the work, and brings the elements to the host, up to their length on the device if they have one.
    #[track_caller]
    fn to_host(&self) -> Pending<Array<T>> {
        fetch_array(self.graph().and_then(Call::storing))
    }

    /// Runs the work, and blocks for the elements.
    #[cfg(not(target_family = "wasm"))]
    #[track_caller]
    fn wait(&self) -> Result<Array<T>> {
        self.to_host().wait()
    }

    /// Submits the work into new row-major memory, and does not wait. That keeps any length on the device.
    #[track_caller]
    fn to_device(&self) -> Result<View<T>> {
        Kept::of(self.graph().and_then(Call::storing))
    }

    /// Submits the work into `output`. That may have any strides and may lie in a buffer that the work reads, but must not
    /// overlap itself ([`OverlappingOutput`](wycl_runtime::Error::OverlappingOutput)).
    ///
    /// It must have the results' shape ([`InvalidShape`](wycl_runtime::Error::InvalidShape)), or for flattened results
    /// that of their source. Only the elements that count are written, and a [`Prefix`] gets their number too. A prefix,
    /// and any output of a selection, may have other room. Too little gives the late error
    /// [`LengthPastCapacity`](wycl_runtime::Error::LengthPastCapacity), or is a wrong shape if the host can tell.
    #[track_caller]
    fn write_to(&self, output: impl Place<T>) -> Result<Event> {
        job_into("write_to", self.graph().and_then(Call::storing), &[raw_place(output)])?.run()
    }

    /// Makes a plan that does the same.
    #[track_caller]
    fn prepare(&self, output: impl Place<T>) -> Result<Plan> {
        job_into("prepare", self.graph().and_then(Call::storing), &[raw_place(output)])?.prepare()
    }
}

impl<T: Element, S: Source<T> + ?Sized> Endings<T> for S {}

/// An [`Expression`] or a call, whose shape can be changed as that of a [`View`] can. A mistake is reported by the ending.
///
/// Mostly nothing is stored for this. But a map that uses its index or its coordinates is stored whole, and so is what
/// NumPy would copy to reshape.
pub trait Rearrange<T: Element>: Source<T> {
    /// As [`View::reshape`].
    #[track_caller]
    fn reshape(&self, shape: impl AsRef<[u64]>) -> Expression<T> {
        changed("reshape", self.graph(), Change::Reshape(shape.as_ref().to_vec()))
    }

    /// As [`View::permute`].
    #[track_caller]
    fn permute(&self, axes: impl AsRef<[i32]>) -> Expression<T> {
        changed("permute", self.graph(), Change::Permute(axes.as_ref().to_vec()))
    }

    /// As [`View::transpose`].
    #[track_caller]
    fn transpose(&self) -> Expression<T> {
        changed("transpose", self.graph(), Change::Transpose)
    }

    /// As [`View::slice`]. Along a length on the device, the range is one of the capacity, and the result has as many of
    /// its elements as count.
    #[track_caller]
    fn slice(&self, axis: i32, range: impl RangeBounds<u64>) -> Expression<T> {
        changed("slice", self.graph(), Change::slice(axis, range, 1))
    }

    /// As [`View::slice_by`].
    #[track_caller]
    fn slice_by(&self, axis: i32, range: impl RangeBounds<u64>, step: i64) -> Expression<T> {
        changed("slice_by", self.graph(), Change::slice(axis, range, step))
    }
}

impl<T: Element> Rearrange<T> for Expression<T> {}

#[track_caller]
fn changed<T>(method: &'static str, source: Built, change: Change) -> Expression<T> {
    let origin = Origin::of(method);
    expression_of(source.and_then(|source| source.changed(change, origin)))
}

/// What computes a `U` from an element `T` in a [map](Source::map): a closure from `gpu!`, or WGSL.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot map elements of `{T}`",
    note = "write `gpu!(|x: {T}| …)`, or `gpu!(|x: {T}, index: usize| …)`"
)]
pub trait Body<T, U> {
    #[doc(hidden)]
    fn map_of(&self, source: Built, origin: Option<Origin>) -> Built;
}

#[diagnostic::do_not_recommend]
impl<T, U: Element, S: AsRef<str> + ?Sized> Body<T, U> for &S {
    fn map_of(&self, source: Built, origin: Option<Origin>) -> Built {
        Mapping::of(source, S::as_ref(self), U::element_type(), origin).0
    }
}

/// What says which elements count: a closure from `gpu!` that gives a `bool` for an element, WGSL that does so for `x`, or
/// any [`Source`] of `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a test of an element nor a source of `bool`",
    note = "give a test such as `gpu!(|x: f32| x > 0.0)`"
)]
pub trait Condition {
    #[doc(hidden)]
    fn bools_for(&self, source: &Graph, origin: Option<Origin>) -> Built;
}

impl Condition for &str {
    fn bools_for(&self, source: &Graph, origin: Option<Origin>) -> Built {
        Mapping::of(Ok(source.clone()), self, bool::element_type(), origin).0
    }
}

impl<S: Source<bool>> Condition for S {
    fn bools_for(&self, _: &Graph, _: Option<Origin>) -> Built {
        self.graph()
    }
}
