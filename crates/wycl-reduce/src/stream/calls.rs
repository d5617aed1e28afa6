//! What the calls on streams that users write have in common.

/// Gives such a call its endings and these options. It has a field `operands`, and an `async fn results(self)`.
#[doc(hidden)]
#[macro_export]
macro_rules! stream_call {
    ($name:ident<$($T:ident),*> gives $results:ty $(, $option:ident)*) => {
        impl<'a, $($T: wycl_runtime::Element),*> $name<'a, $($T),*> {
            $($crate::stream_call!(@$option 'a);)*

            /// Runs the work, and blocks for the results, which must fit in the host's memory.
            #[cfg(not(target_family = "wasm"))]
            #[track_caller]
            pub fn wait(self) -> wycl_runtime::Result<$results> {
                self.into_future().wait()
            }
        }

        impl<'a, $($T: wycl_runtime::Element),*> IntoFuture for $name<'a, $($T),*> {
            type Output = wycl_runtime::Result<$results>;
            type IntoFuture = $crate::StreamPending<'a, $results>;

            #[track_caller]
            fn into_future(self) -> Self::IntoFuture {
                let origin = wycl_runtime::internal::Origin::of(stringify!($name));
                let blame = move |error| wycl_runtime::internal::Mistake(error, origin).into();
                $crate::internal::stream_pending(async move { self.results().await.map_err(blame) })
            }
        }

        impl<$($T),*> std::fmt::Debug for $name<'_, $($T),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.operands.data.shape).finish()
            }
        }
    };
    (@axis $a:lifetime) => {
        /// Works along `axis`, as the same call on the device does.
        pub fn axis(mut self, axis: i32) -> Self {
            self.operands.grouping = wycl_engine::internal::Grouping::Axes(vec![axis]);
            self
        }
    };
    (@mask $a:lifetime) => {
        /// Leaves out the elements for which `condition` is false.
        pub fn mask(mut self, condition: impl $crate::StreamCondition<$a>) -> Self {
            self.operands.masks.push(condition.into());
            self
        }
    };
}
