//! Tuples of sources: as one source of tuples, and as several under one ending.

use std::marker::PhantomData;
use std::sync::Arc;

use wycl_runtime::internal::{decoded, pending, raw_place, started};
use wycl_runtime::{Array, Element, Event, Pending, Place, Plan, Result, View};

use crate::call::Call;
use crate::expression::{AsSource, Expression, Source, expression_of};
use crate::graph::{Built, Mapping};
use crate::typed::{Kept, ending, job_into};

/// A tuple of elements, which [`Source::unzip`] takes apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple",
    note = "take a struct's fields with `map`"
)]
pub trait Columns: Element {
    /// A tuple with an [`Expression`] for each member.
    type Sources;

    #[doc(hidden)]
    fn sources_of(tuples: Built) -> Self::Sources;
}

/// A tuple of two to six sources, whose elements are the members of `T`.
pub trait Together<T> {
    /// Describes all of them under one ending, which gives a tuple or takes a place for each. They may have any shapes and
    /// lengths, and a call that several of them are made of runs once.
    ///
    /// ```
    /// # use wycl::{prelude::*, Error};
    /// # let queue = Queue::new().wait()?;
    /// let sorted = queue.upload(&[4u32, 9, 4])?.sort();
    /// let (values, offsets) = (sorted.runs().values(), sorted.runs().offsets::<u32>()).together().wait()?;
    /// assert_eq!((&*values, &*offsets), (&[4, 9][..], &[0, 2, 3][..]));
    /// # Ok::<(), Error>(())
    /// ```
    fn together(&self) -> Several<T>;
}

/// Several sources that have one ending. It has the rules and errors of [any other](crate::Endings).
#[must_use = "sources run only once they are given places"]
#[derive(Clone)]
pub struct Several<T>(Built<Arc<Call>>, PhantomData<fn() -> T>);

impl<T> std::fmt::Debug for Several<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Several").finish_non_exhaustive()
    }
}

/// `body` makes a tuple of the `members`, each under its name.
fn zipped<T: Element>(body: &str, members: &[(&'static str, Built)]) -> Built {
    let map = Mapping::own(members[0].1.clone()?.queue(), body, T::element_type(), None);
    let add = |map: Mapping, (name, member): &(&'static str, Built)| {
        map.input((*name).into(), member.clone(), "a member of the tuple of sources")
    };
    members.iter().fold(map, add).0
}

macro_rules! tuples {
    ($($T:ident $S:ident $name:ident $n:tt),*) => {
        #[doc(hidden)]
        impl<$($T: Element, $S: Source<$T>),*> AsSource<($($T,)*)> for ($($S,)*) {
            fn graph(&self) -> Built {
                let body = concat!("Value(", $(stringify!($name), ", ",)* ")");
                zipped::<($($T,)*)>(body, &[$((stringify!($name), self.$n.graph())),*])
            }
        }

        impl<$($T: Element, $S: Source<$T>),*> Source<($($T,)*)> for ($($S,)*) {}

        impl<$($T: Element),*> Columns for ($($T,)*) {
            type Sources = ($(Expression<$T>,)*);

            fn sources_of(tuples: Built) -> Self::Sources {
                let member = |body, element| tuples.clone()?.formula(body, element).0;
                ($(expression_of(member(concat!("x._", $n), $T::element_type())),)*)
            }
        }

        impl<$($T: Element, $S: Source<$T>),*> Together<($($T,)*)> for ($($S,)*) {
            fn together(&self) -> Several<($($T,)*)> {
                let sources = [$(self.$n.graph()),*].into_iter().collect::<Built<_>>();
                Several(sources.and_then(Call::of_all), PhantomData)
            }
        }

        impl<$($T: Element),*> Several<($($T,)*)> {
            /// Submits the work, and brings the results to the host.
            #[track_caller]
            pub fn to_host(self) -> Pending<($(Array<$T>,)*)> {
                started(ending("to_host", self.0, |call| {
                    let mut fetching = call.fetching()?;
                    $(let $name = fetching.next(decoded)?;)*
                    Ok(pending(async move { Ok(($($name.await?,)*)) }))
                }))
            }

            /// Runs the work, and blocks for the results.
            #[cfg(not(target_family = "wasm"))]
            #[track_caller]
            pub fn wait(self) -> Result<($(Array<$T>,)*)> {
                self.to_host().wait()
            }

            /// Submits the work into new row-major memory, and does not wait.
            #[track_caller]
            pub fn to_device(self) -> Result<($(View<$T>,)*)> {
                let mut arrays = ending("to_device", self.0, |call| call.to_device())?;
                Ok(($(<View<$T>>::take(&mut arrays)?,)*))
            }

            /// Submits the work into memory of yours.
            #[track_caller]
            pub fn write_to(self, $($name: impl Place<$T>),*) -> Result<Event> {
                job_into("write_to", self.0, &[$(raw_place($name)),*])?.run()
            }

            /// Makes a plan that does the same.
            #[track_caller]
            pub fn prepare(self, $($name: impl Place<$T>),*) -> Result<Plan> {
                job_into("prepare", self.0, &[$(raw_place($name)),*])?.prepare()
            }
        }

        impl<$($T: Element),*> IntoFuture for Several<($($T,)*)> {
            type Output = Result<($(Array<$T>,)*)>;
            type IntoFuture = Pending<($(Array<$T>,)*)>;

            #[track_caller]
            fn into_future(self) -> Self::IntoFuture {
                self.to_host()
            }
        }
    };
}

tuples!(A SA a 0, B SB b 1);
tuples!(A SA a 0, B SB b 1, C SC c 2);
tuples!(A SA a 0, B SB b 1, C SC c 2, D SD d 3);
tuples!(A SA a 0, B SB b 1, C SC c 2, D SD d 3, E SE e 4);
tuples!(A SA a 0, B SB b 1, C SC c 2, D SD d 3, E SE e 4, F SF f 5);
