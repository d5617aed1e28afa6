//! The compilers behind wgpu whose faults wycl works around.

use crate::Error;
use crate::backend::Api;

/// What turns naga's output into the device's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// DX12's compiler, unless the program ships DXC.
    Fxc,
    /// Apple's, which wgpu leaves in fast math.
    Metal,
    /// A Vulkan or GL driver's own, which leaves tests of a float's bits alone.
    Driver,
    /// Mesa's for its software adapters, which is such a driver's too.
    Llvmpipe,
    /// DXC, a browser's, or a layer's over Metal. It may use fast math.
    Other,
}

impl Compiler {
    pub(crate) fn of(api: Api, adapter: &str, has_dxc: bool) -> Self {
        match api {
            Api::Metal => Self::Metal,
            Api::Dx12 if !has_dxc => Self::Fxc,
            Api::Vulkan | Api::Gl if adapter.starts_with("llvmpipe") => Self::Llvmpipe,
            Api::Vulkan | Api::Gl if !cfg!(target_vendor = "apple") => Self::Driver,
            _ => Self::Other,
        }
    }

    /// The WGSL for the zero of `floats.wgsl`. Where nothing must be hidden it is a constant, which
    /// makes a maximum of 16-bit floats up to 10% faster on an H200.
    pub(crate) fn zero(self) -> &'static str {
        if matches!(self, Self::Driver | Self::Llvmpipe) { "0u" } else { "wycl_params.grid.zero" }
    }
}

/// Whether an offset in a shader lies in an operator's or a user's text.
pub(crate) type IsUsers<'a> = &'a dyn Fn(usize) -> bool;

/// Words by which a compiler's refusal is known, and what to write instead.
type Advice = (&'static [&'static str], &'static str);

const FXC_ADVICE: [Advice; 3] = [
    (
        &["error X3500", "error X3511"],
        "FXC cannot store to a vector, or to an array in a struct, at a run-time index: write the \
         store as a plain statement, such as `s.items[i] = value;`, or copy the array to a `var` of its own",
    ),
    (
        &["error X3694", "error X3695"],
        "FXC refuses a store that every invocation of a workgroup makes to the same place: put it \
         under `if local_linear_id == 0u`",
    ),
    (
        &["error X3663", "error X4026"],
        "FXC refuses a barrier or a group algorithm that only some invocations of a workgroup may \
         reach: move it out of the `if` or loop",
    ),
];

const METAL_ADVICE: [Advice; 1] = [(
    &["no known conversion from", "no viable conversion from", "no viable overloaded '='"],
    "Metal takes an `alias` of an array for another type: give no variable or parameter the name of \
     that alias, or a name within it",
)];

impl Compiler {
    /// Puts advice before the compiler's own words, which are about code that the user has never seen.
    pub(crate) fn explain(self, error: Error) -> Error {
        let Error::Backend { cause } = &error else { return error };
        let known: &[Advice] = match self {
            _ if cfg!(target_family = "wasm") => return error,
            Self::Fxc => &FXC_ADVICE,
            Self::Metal => &METAL_ADVICE,
            Self::Driver | Self::Llvmpipe | Self::Other => &[],
        };
        match known.iter().find(|(signs, _)| signs.iter().any(|sign| cause.contains(sign))) {
            Some((_, advice)) => Error::Backend { cause: format!("{advice}\n{cause}") },
            None => error,
        }
    }
}
