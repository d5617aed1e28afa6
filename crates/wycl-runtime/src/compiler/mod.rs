//! The compilers behind wgpu whose faults wycl works around.

#[cfg(not(target_family = "wasm"))]
mod fxc;
#[cfg(not(target_family = "wasm"))]
mod metal;
#[cfg(not(target_family = "wasm"))]
mod rewrite;
#[cfg(test)]
mod tests;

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
    /// DXC, a browser's, or a layer's over Metal. It may use fast math.
    Other,
}

impl Compiler {
    pub(crate) fn of(api: Api, has_dxc: bool) -> Self {
        match api {
            Api::Metal => Self::Metal,
            Api::Dx12 if !has_dxc => Self::Fxc,
            Api::Vulkan | Api::Gl if !cfg!(target_vendor = "apple") => Self::Driver,
            _ => Self::Other,
        }
    }

    /// The WGSL for the zero of `floats.wgsl`. Where nothing must be hidden it is a constant, which
    /// makes a maximum of 16-bit floats up to 10% faster on an H200.
    pub(crate) fn zero(self) -> &'static str {
        if self == Self::Driver { "0u" } else { "wycl_params.grid.zero" }
    }
}

/// Words by which a compiler's refusal is known, and what to write instead.
#[cfg(not(target_family = "wasm"))]
type Advice = (&'static [&'static str], &'static str);

/// A browser mends shaders by itself.
#[cfg(target_family = "wasm")]
impl Compiler {
    pub(crate) fn mend(self, _: &str, _: &dyn Fn(usize) -> bool) -> Option<String> {
        None
    }

    pub(crate) fn explain(self, error: crate::Error) -> crate::Error {
        error
    }
}

#[cfg(not(target_family = "wasm"))]
impl Compiler {
    /// A shader with the meaning of `source`, and without what this compiler gets wrong, if
    /// there is any such thing in it.
    pub(crate) fn mend(self, source: &str, is_users: &dyn Fn(usize) -> bool) -> Option<String> {
        match self {
            Self::Fxc => rewrite::rewrite(source, &fxc::RULES, is_users),
            Self::Metal => rewrite::rewrite(source, &metal::RULES, is_users),
            Self::Driver | Self::Other => None,
        }
    }

    /// Puts advice before the compiler's own words, which are about code that the user has never seen.
    pub(crate) fn explain(self, error: crate::Error) -> crate::Error {
        let crate::Error::Backend { cause } = &error else { return error };
        let known: &[Advice] = match self {
            Self::Fxc => &fxc::ADVICE,
            Self::Metal => &metal::ADVICE,
            Self::Driver | Self::Other => &[],
        };
        match known.iter().find(|(signs, _)| signs.iter().any(|sign| cause.contains(sign))) {
            Some((_, advice)) => crate::Error::Backend { cause: format!("{advice}\n{cause}") },
            None => error,
        }
    }
}
