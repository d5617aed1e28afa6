//! How a closure becomes the kernel of a command group.

use std::fmt;
use std::sync::Arc;

use wycl_engine::Custom;
use wycl_engine::internal::Spec;
use wycl_reduce::internal::group::{exchange, fold};
use wycl_runtime::internal::{Code, Lowerable};
use wycl_runtime::{Handler, Kernel, Result};

use crate::closure::RawClosure;
use crate::lower::{Folding, KernelProgram, Work};
use crate::{Closure, NdItem};

/// A closure for a range of so many dimensions.
struct RustKernel(RawClosure, usize);

macro_rules! kernels {
    ($([$($generics:tt)*] $range:ty, $dimensions:expr, $signature:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Kernel<$range> for Closure<$signature> {
            fn code(self) -> Code {
                Code::Rust(Box::new(RustKernel(self.raw, $dimensions)))
            }
        }
    )*};
}

kernels! {
    [] (), 0, fn();
    [] [u64; 1], 1, fn(usize);
    [const N: usize] [u64; N], N, fn([usize; N]);
    [const N: usize] ([u64; N], [u32; N]), N, fn(NdItem<N>);
}

impl fmt::Debug for RustKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

impl Lowerable for RustKernel {
    fn declare(
        &self,
        handler: &mut Handler,
        range: [u64; 3],
        local_range: Option<[u32; 3]>,
    ) -> Result<Arc<str>> {
        let Self(closure, dimensions) = self;
        let handles = &closure.captures.accessors;
        if !handles.iter().all(|handle| handler.has_lent(handle)) {
            return Err(
                closure.mistake(format_args!("captures an accessor of another command group"))
            );
        }
        let variant = closure.instance.variant(*dimensions, local_range, handles);
        let KernelProgram {
            body,
            functions,
            values,
            reaches,
            aliases,
            algorithms,
            uses_sub_groups,
            ..
        } = variant.program(range, handles)?;

        handles.iter().zip(reaches).for_each(|(handle, reach)| handler.reach(handle, reach));
        let environment = handler.environment();
        environment.functions(functions.clone());
        aliases.iter().for_each(|(name, element)| environment.alias(name, element));
        closure.declare_values(values, environment)?;
        if *uses_sub_groups {
            handler.sub_groups();
        }
        for algorithm in algorithms {
            let (name, over) = (&algorithm.name, &algorithm.over);
            match &algorithm.work {
                Work::Exchange(element) => exchange(handler, name, element.clone(), over),
                Work::Fold(verb, folding) => {
                    fold(handler, name, self.spec(folding), *verb, over.clone())
                }
            }
        }
        Ok(Arc::clone(body))
    }
}

impl RustKernel {
    fn spec(&self, folding: &Folding) -> Result<Spec> {
        let (program, element) = match folding {
            Folding::Named(operator) => return operator.spec(),
            Folding::Closure(program, element) => (program, element),
        };
        let [value, accumulator, output] = [element; 3].map(Clone::clone);
        Custom::<bool>::of_types("the closure of a group algorithm", value, accumulator, output)
            .for_users()
            .with_environment(|environment| self.0.declare(program, environment))
            .combine(&*program.body)
            .spec()
    }
}
