//! What the calls that users write have in common. Each is a [`Draft`] and its Rust types, and gets its endings and its
//! usual options from the two macros here.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::sync::Arc;

use wycl_runtime::internal::{Internal, Job, Origin, RawArray, blaming, decoded, started};
use wycl_runtime::{Array, Buffer, Element, Pending, Prefix, Result, View};

use crate::call::{Call, Operands, Verb};
use crate::graph::{Built, Graph};

/// A call that can still be given options, or the first mistake in building it.
#[derive(Clone)]
pub struct Draft<V>(Built<Arc<Call<V>>>);

impl<V: Verb + Clone> Draft<V> {
    /// The call of what `verb` makes for `source`, by the present call of `method`.
    #[track_caller]
    pub fn new(
        method: &'static str,
        source: Built,
        verb: impl FnOnce(&Graph) -> Result<V>,
    ) -> Self {
        let origin = Origin::of(method);
        Self(blaming(origin, || {
            let source = source?;
            let verb = verb(&source)?;
            Ok(Arc::new(Call::of(Operands { origin, ..Operands::of(source) }, verb)))
        }))
    }

    pub fn changed(self, change: impl FnOnce(&mut V, &mut Operands) -> Built<()>) -> Self {
        Self(self.0.and_then(|mut call| {
            let (verb, operands) = Arc::make_mut(&mut call).parts();
            blaming(operands.origin, || change(verb, operands)).map(|()| call)
        }))
    }

    /// The same for a change of the verb's own that cannot fail.
    pub fn with(self, change: impl FnOnce(&mut V)) -> Self {
        self.changed(|verb, _| {
            change(verb);
            Ok(())
        })
    }

    /// The call of another verb on these operands, by the present call of `method`.
    #[track_caller]
    pub fn turned<W: Verb>(
        self,
        method: &'static str,
        turn: impl FnOnce(&V, &mut Operands) -> Built<W>,
    ) -> Draft<W> {
        let origin = Origin::of(method);
        Draft(self.0.and_then(|call| {
            let mut operands = Operands { origin, ..call.operands.clone() };
            let verb = blaming(origin, || turn(&call.verb, &mut operands))?;
            Ok(Arc::new(Call::of(operands, verb)))
        }))
    }

    pub fn typed(&self) -> Built<Arc<Call<V>>> {
        self.0.clone()
    }

    pub fn call(&self) -> Built<Arc<Call>> {
        Ok(self.0.clone()?)
    }
}

/// Does the `work` of the present call of the ending `method`.
#[track_caller]
pub(crate) fn ending<T>(
    method: &'static str,
    call: Built<Arc<Call>>,
    work: impl FnOnce(Arc<Call>) -> Built<T>,
) -> Result<T> {
    Ok(blaming(Origin::of(method), || work(call?))?)
}

#[track_caller]
pub fn job_into(method: &'static str, call: Built<Arc<Call>>, places: &[RawArray]) -> Result<Job> {
    ending(method, call, |call| call.job(places))
}

#[track_caller]
pub fn fetch_one<T: Element>(call: Built<Arc<Call>>) -> Pending<T> {
    started(ending("to_host", call, |call| {
        call.download(|_, bytes: &[u8]| Ok(T::read_bytes(bytes)))
    }))
}

#[track_caller]
pub fn fetch_array<T: Element>(call: Built<Arc<Call>>) -> Pending<Array<T>> {
    started(ending("to_host", call, |call| call.download(decoded)))
}

#[track_caller]
pub fn fetch_both<A: Element, B: Element>(call: Built<Arc<Call>>) -> Pending<(Array<A>, Array<B>)> {
    started(ending("to_host", call, |call| call.download_both(decoded, decoded)))
}

/// What `to_device` gives.
pub trait Kept: Sized {
    fn take(arrays: &mut Vec<RawArray>) -> Result<Self>;

    #[track_caller]
    fn of(call: Built<Arc<Call>>) -> Result<Self> {
        Self::take(&mut ending("to_device", call, |call| call.to_device())?)
    }
}

impl<T> Kept for Buffer<T> {
    fn take(arrays: &mut Vec<RawArray>) -> Result<Self> {
        arrays.remove(0).view.as_buffer().map(Self::from_raw)
    }
}

impl<T> Kept for View<T> {
    fn take(arrays: &mut Vec<RawArray>) -> Result<Self> {
        Ok(Self::from_raw(arrays.remove(0)))
    }
}

impl<T> Kept for Prefix<T> {
    fn take(arrays: &mut Vec<RawArray>) -> Result<Self> {
        Ok(Self::from_raw(arrays.remove(0)))
    }
}

impl<A: Kept, B: Kept> Kept for (A, B) {
    fn take(arrays: &mut Vec<RawArray>) -> Result<Self> {
        Ok((A::take(arrays)?, B::take(arrays)?))
    }
}

/// Gives a call the endings, in the types of its own results. With one output it is a source too, and with two it can
/// be split into sources. Its first field must have a method `call`, as a [`Draft`] does.
#[doc(hidden)]
#[macro_export]
macro_rules! endings {
    ($name:ident<$($T:ident: $bound:ident),*> gives one $element:ty) => {
        $crate::endings!(@source $name<$($T: $bound),*> $element);
        $crate::endings!(@endings $name<$($T: $bound),*> [] fetch_one, $element, wycl_runtime::Buffer<$element>, output: $element);
    };
    ($name:ident<$($T:ident: $bound:ident),*> gives $kept:ident<$element:ty>) => {
        $crate::endings!(@source $name<$($T: $bound),*> $element);
        $crate::endings!(@endings $name<$($T: $bound),*> [] fetch_array, wycl_runtime::Array<$element>, wycl_runtime::$kept<$element>, output: $element);
    };
    ($name:ident<$($T:ident: $bound:ident),*> gives two $kept:ident, $a:ident: $A:ty, $b:ident: $B:ty) => {
        impl<$($T: $bound),*> $name<$($T),*> {
            /// Its two outputs as sources. An ending that reaches both runs the call once.
            pub fn split(self) -> ($crate::Expression<$A>, $crate::Expression<$B>) {
                let output = |n| self.0.call()?.output(n);
                ($crate::internal::expression_of(output(0)), $crate::internal::expression_of(output(1)))
            }
        }
        $crate::endings!(@debug $name<$($T),*>);
        $crate::endings!(@endings $name<$($T: $bound),*> [] fetch_both, (wycl_runtime::Array<$A>, wycl_runtime::Array<$B>),
            (wycl_runtime::$kept<$A>, wycl_runtime::$kept<$B>), $a: $A, $b: $B);
    };
    (@source $name:ident<$($T:ident: $bound:ident),*> $element:ty) => {
        #[doc(hidden)]
        impl<$($T: $bound),*> $crate::internal::AsSource<$element> for $name<$($T),*> {
            fn graph(&self) -> $crate::internal::Built {
                self.0.call()?.output(0)
            }
        }
        impl<$($T: $bound),*> $crate::Source<$element> for $name<$($T),*> {}
        impl<$($T: $bound),*> $crate::Rearrange<$element> for $name<$($T),*> {}
        $crate::endings!(@debug $name<$($T),*>);
    };
    (@debug $name:ident<$($T:ident),*>) => {
        impl<$($T),*> std::fmt::Debug for $name<$($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let shape = self.0.call().and_then(|call| Ok(call.outputs()?[0].seen_shape()));
                f.debug_tuple(stringify!($name)).field(&shape.map_err(|mistake| mistake.0)).finish()
            }
        }
    };
    (@endings $name:ident<$($T:ident: $bound:ident),*> [$($by:tt)?] $fetch:ident, $host:ty, $device:ty, $($place:ident: $element:ty),*) => {
        /// The [endings](wycl_engine::Endings), which have the rules for all calls.
        impl<$($T: $bound),*> $name<$($T),*> {
            /// Submits the work, and brings the results to the host.
            #[track_caller]
            pub fn to_host($($by)? self) -> wycl_runtime::Pending<$host> {
                $crate::internal::$fetch(self.0.call())
            }

            /// Runs the work, and blocks for the results.
            #[cfg(not(target_family = "wasm"))]
            #[track_caller]
            pub fn wait($($by)? self) -> wycl_runtime::Result<$host> {
                self.to_host().wait()
            }

            /// Submits the work into new row-major memory, and does not wait.
            #[track_caller]
            pub fn to_device($($by)? self) -> wycl_runtime::Result<$device> {
                $crate::internal::Kept::of(self.0.call())
            }

            /// Submits the work into memory of yours.
            #[track_caller]
            pub fn write_to($($by)? self, $($place: impl wycl_runtime::Place<$element>),*) -> wycl_runtime::Result<wycl_runtime::Event> {
                $crate::internal::job_into("write_to", self.0.call(), &[$(wycl_runtime::internal::raw_place($place)),*])?.run()
            }

            /// Makes a plan that does the same.
            #[track_caller]
            pub fn prepare($($by)? self, $($place: impl wycl_runtime::Place<$element>),*) -> wycl_runtime::Result<wycl_runtime::Plan> {
                $crate::internal::job_into("prepare", self.0.call(), &[$(wycl_runtime::internal::raw_place($place)),*])?.prepare()
            }
        }

        impl<$($T: $bound),*> IntoFuture for $name<$($T),*> {
            type Output = wycl_runtime::Result<$host>;
            type IntoFuture = wycl_runtime::Pending<$host>;

            #[track_caller]
            fn into_future(self) -> Self::IntoFuture {
                self.to_host()
            }
        }
    };
}

/// Within a call's `impl`, gives it these options. A grouping gives the type after `->`, which has the same fields.
#[doc(hidden)]
#[macro_export]
macro_rules! options {
    ($($option:ident $(-> $grouped:ident<$($T:ty),*>)?),*) => {
        $($crate::options!(@$option $($grouped<$($T),*>)?);)*
    };
    (@axis $grouped:ident<$($T:ty),*>) => {
        /// Takes the elements along `axis` together, for each place along the others. It counts from the end when
        /// negative. An index is the place along it.
        pub fn axis(self, axis: i32) -> $grouped<$($T),*> {
            let grouping = $crate::internal::Grouping::Axes(vec![axis]);
            $grouped(self.0.changed(|_, operands| operands.group(grouping)), std::marker::PhantomData)
        }
    };
    (@axes $grouped:ident<$($T:ty),*>) => {
        $crate::options!(@axis $grouped<$($T),*>);

        /// The same for several axes. An index is row-major over those.
        pub fn axes(self, axes: impl AsRef<[i32]>) -> $grouped<$($T),*> {
            let grouping = $crate::internal::Grouping::Axes(axes.as_ref().to_vec());
            $grouped(self.0.changed(|_, operands| operands.group(grouping)), std::marker::PhantomData)
        }
    };
    (@segments $grouped:ident<$($T:ty),*>) => {
        /// Takes each range `offsets[i]..offsets[i + 1]` of a source of rank 1 by itself. An index counts from its
        /// segment's start. Bad offsets surface when the results are read.
        pub fn segments<J: $crate::Offset>(self, offsets: impl $crate::Source<J>) -> $grouped<$($T),*> {
            let grouping = $crate::internal::AsSource::graph(&offsets).map($crate::internal::Grouping::Segments);
            $grouped(self.0.changed(|_, operands| operands.group(grouping?)), std::marker::PhantomData)
        }

        /// As `segments`, with offsets that are checked here and then uploaded.
        pub fn segments_from_host<J: $crate::Offset>(self, offsets: &[J]) -> $grouped<$($T),*> {
            $grouped(self.0.changed(|_, operands| operands.group_from_host(offsets)), std::marker::PhantomData)
        }
    };
    (@mask) => {
        /// Leaves out the elements for which `condition` is false, as NumPy's `where=`. They are not counted, may be NaN,
        /// and keep their place among the indices. A source of bools must broadcast to the source's shape.
        #[track_caller]
        pub fn mask(self, condition: impl $crate::Condition) -> Self {
            let origin = wycl_runtime::internal::Origin::of("mask");
            let draft = self.0.changed(|_, operands| {
                wycl_runtime::internal::blaming(origin, || operands.add_mask(condition.bools_for(&operands.source, origin)?))
            });
            Self(draft, std::marker::PhantomData)
        }
    };
    (@skip_nan) => {
        /// Leaves out NaN, as a mask would. Integers have none.
        pub fn skip_nan(self) -> Self {
            Self(self.0.changed($crate::internal::Verb::skip_nan), std::marker::PhantomData)
        }
    };
    (@keepdims) => {
        /// Keeps each axis whose elements are taken together, with length 1. Segments are unaffected.
        pub fn keepdims(self) -> Self {
            let draft = self.0.changed(|_, operands| {
                operands.keepdims = true;
                Ok(())
            });
            Self(draft, std::marker::PhantomData)
        }
    };
}
