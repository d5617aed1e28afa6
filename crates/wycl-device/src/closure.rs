//! A closure as users hold it, and how it becomes a map, a condition or a step of an operator.

use std::fmt;
use std::sync::Arc;

use wycl_engine::internal::{Built, Graph, Mapping};
use wycl_engine::{Body, Condition, Custom, Operator, OperatorSpec, Step, WithInit, WithSkipNan};
use wycl_reduce::StreamCondition;
use wycl_reduce::internal::StreamMask;
use wycl_runtime::internal::{ElementType, Environment, Mistake, Origin};
use wycl_runtime::{Element, Error, Result, Value};

use crate::captures::Captures;
use crate::entries::{Entry, Slot};
use crate::lower::{Program, ValueUse};
use crate::site::{Instance, Site};

/// A closure for the GPU, as [`gpu!`](crate::gpu) makes it. `S` is its signature, such as `fn(f32) -> bool`.
///
/// It holds a copy of each value that it captures and a handle of each source, so it borrows nothing. One that takes
/// two elements and gives a third is an [`Operator`], which folds them in order.
///
/// ```
/// # use wycl::{prelude::*, Closure, Error};
/// # let queue = Queue::new().wait()?;
/// fn above(limit: f32) -> Closure<fn(f32) -> bool> {
///     gpu!(|x: f32| x > limit)
/// }
/// let x = queue.upload(&[3.0f32, 1.0, 4.0])?;
/// let product = gpu!(|a: f32, b: f32| a * b).init(1.0);
/// assert_eq!(x.select(above(2.0)).reduce(product).wait()?, 12.0);
/// assert!(above(2.0).on_host().unwrap()(3.0));
/// # Ok::<(), Error>(())
/// ```
#[must_use]
pub struct Closure<S: Signature> {
    pub(crate) raw: RawClosure,
    host: Arc<S::Host>,
}

#[derive(Clone)]
pub(crate) struct RawClosure {
    pub(crate) instance: &'static Instance,
    pub(crate) captures: Captures,
    name: Option<String>,
}

/// The type of a function of up to two parameters.
pub trait Signature {
    type Host: ?Sized;
    type Output;
}

macro_rules! signatures {
    ($(($($parameter:ident),*))*) => {$(
        impl<$($parameter,)* R> Signature for fn($($parameter),*) -> R {
            type Host = dyn Fn($($parameter),*) -> R + Send + Sync;
            type Output = R;
        }
    )*};
}

signatures!(()(A)(A, B));

/// The end of what `gpu!` expands to.
pub fn closure<S: Signature>(
    host: Arc<S::Host>,
    _: Slot<S::Output>,
    site: &'static Site,
    entries: &[Entry],
    captures: Captures,
) -> Closure<S> {
    Closure { raw: RawClosure { instance: site.instance(entries), captures, name: None }, host }
}

impl<S: Signature> Closure<S> {
    /// The same code for the host to call. There is none if it has captured a source or an accessor, whose elements
    /// are on the device.
    pub fn on_host(&self) -> Option<&S::Host> {
        let Captures { tables, accessors, .. } = &self.raw.captures;
        (tables.is_empty() && accessors.is_empty()).then_some(&*self.host)
    }

    /// Gives it a name. A plan then knows its capture `limit` as `"name.limit"`, apart from those of other closures.
    /// As an operator by itself it has that name in errors and stored partial results, in place of its own text.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.raw.name = Some(name.into());
        self
    }
}

impl<S: Signature> Clone for Closure<S> {
    fn clone(&self) -> Self {
        Self { raw: self.raw.clone(), host: Arc::clone(&self.host) }
    }
}

impl<S: Signature> fmt::Debug for Closure<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Closure").field(&self.raw.name()).finish()
    }
}

impl RawClosure {
    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(self.instance.site.text)
    }

    pub(crate) fn mistake(&self, cause: fmt::Arguments<'_>) -> Error {
        let tree = self.instance.site.tree;
        Error::argument("the closure", format!("at {}:{} {cause}", tree.file, tree.line))
    }

    /// Gives `environment` the functions of `program`, and the captured values.
    pub(crate) fn declare(&self, program: &Program, environment: &mut Environment) -> Result<()> {
        environment.functions(program.functions.clone());
        self.declare_values(&program.values, environment)
    }

    pub(crate) fn declare_values(
        &self,
        values: &[ValueUse],
        environment: &mut Environment,
    ) -> Result<()> {
        let mut scalars = self.captures.scalars.iter();
        for value in values {
            let bytes = value.packing.bytes(&mut scalars)?;
            let name = self
                .name
                .as_ref()
                .map_or_else(|| value.name.into(), |own| format!("{own}.{}", value.name));
            environment.capture((name, value.spelling), &value.ty, bytes)?;
        }
        Ok(())
    }

    fn map(&self, source: Built, result: ElementType, origin: Option<Origin>) -> Built {
        let program = self.instance.program("map").map_err(|error| Mistake(error, origin))?;
        let mut shapes = Vec::new();
        for (table, source) in program.tables.iter().zip(&self.captures.tables) {
            let (shape, Some((rank, spelling))) =
                (source.as_ref().map_err(Clone::clone)?.shape(), &table.shape)
            else {
                continue;
            };
            if shape.len() != *rank as usize {
                let cause = format_args!(
                    "takes `{}` for a source of rank {rank}, but that has the shape {shape:?}",
                    table.name
                );
                return Err(Mistake(self.mistake(cause), origin));
            }
            let lens =
                shape.iter().flat_map(|&len| u32::try_from(len).unwrap_or(u32::MAX).to_le_bytes());
            shapes.push((spelling, ElementType::array(u32::element_type(), *rank), lens.collect()));
        }
        let map = Mapping::of_text(source, program.body.clone(), result, origin)
            .exact()
            .with_environment(|environment| {
                environment.loads_whole_items = true;
                self.declare(program, environment)?;
                shapes.into_iter().try_for_each(|(name, element, bytes)| {
                    environment.fixed_constant(name, element, bytes)
                })
            });
        let tables = program.tables.iter().zip(&self.captures.tables);
        tables.fold(map, |map, (table, source)| map.table(&table.spelling, source.clone())).0
    }

    /// A condition goes with a source of any type, so only here can the two be compared.
    fn bools_for(&self, taken: &ElementType, source: &Graph, origin: Option<Origin>) -> Built {
        let given = source.element();
        if *taken != given {
            let cause = format_args!(
                "takes `{}`, but the elements are `{}`; to test another source, pass `other.map(gpu!(…))`",
                taken.name(),
                given.name()
            );
            return Err(Mistake(self.mistake(cause), origin));
        }
        self.map(Ok(source.clone()), bool::element_type(), origin)
    }

    fn step(&self, name: &'static str, environment: &mut Environment) -> Result<String> {
        let program = self.instance.program(name)?;
        if let Some(table) = program.tables.first() {
            let cause = format_args!(
                "captures the source `{}`, which a step of an operator cannot; read that in a `map` first",
                table.name
            );
            return Err(self.mistake(cause));
        }
        // An earlier closure may have been this step.
        if !environment.texts().is_empty() {
            environment.forget(name, program.functions.lines().next().unwrap_or_default());
        }
        self.declare(program, environment).map(|()| String::from(&*program.body))
    }
}

/// The type in which a closure takes an element's index.
#[diagnostic::on_unimplemented(
    message = "a closure's second parameter is the element's index, which is a `usize` or a `u64` and not `{Self}`",
    note = "for two sources, `zip` them and take one tuple"
)]
pub trait Position {}

impl Position for usize {}
impl Position for u64 {}

/// What takes an element, with or without its index. Each closure can also be given by reference.
macro_rules! of_elements {
    ($([$($by:tt)?] $($index:ident)?;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, U: Value $(, $index: Position)?> Body<T, U> for $($by)? Closure<fn(T $(, $index)?) -> U> {
            fn map_of(&self, source: Built, origin: Option<Origin>) -> Built {
                self.raw.map(source, U::value_type().element, origin)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: Element $(, $index: Position)?> Condition for $($by)? Closure<fn(T $(, $index)?) -> bool> {
            fn bools_for(&self, source: &Graph, origin: Option<Origin>) -> Built {
                self.raw.bools_for(&T::element_type(), source, origin)
            }
        }

        steps!([$($by)?] [T, A $(, $index: Position)?] (T, u64), fn(T $(, $index)?) -> A);
    )*};
}

macro_rules! steps {
    ([$($by:tt)?] [$($generics:tt)*] $takes:ty, $signature:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Step<$takes, A> for $($by)? Closure<$signature> {
            fn into_body(self, name: &'static str, environment: &mut Environment) -> Result<String> {
                self.raw.step(name, environment)
            }

            fn operator_name(&self) -> Option<String> {
                Some(self.raw.name().into())
            }
        }
    };
    ($($by:tt)*) => {$(
        steps!($by [A] (), fn() -> A);
        steps!($by [T, A] [T; 1], fn(T) -> A);
        steps!($by [A] [A; 2], fn(A, A) -> A);
    )*};
}

of_elements!([]; [&]; [] I; [&] I;);
steps!([][&]);

impl<T: Element> Operator<T> for Closure<fn(T, T) -> T> {
    type Output = T;

    fn describe(&self) -> Result<OperatorSpec> {
        Custom::<T>::binary(self).describe()
    }
}

impl<T> WithInit for Closure<fn(T, T) -> T> {}
impl<T> WithSkipNan for Closure<fn(T, T) -> T> {}

// A stream's blocks would each count from 0, so its test takes no index.
impl<T: Element> StreamCondition<'_> for Closure<fn(T) -> bool> {}

#[doc(hidden)]
impl<T: Element> From<Closure<fn(T) -> bool>> for StreamMask<'_> {
    fn from(Closure { raw, .. }: Closure<fn(T) -> bool>) -> Self {
        let taken = T::element_type();
        Self::Test(Box::new(move |block: &Graph| raw.bools_for(&taken, block, None)))
    }
}
