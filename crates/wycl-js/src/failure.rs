//! Errors, as the codes and messages that JavaScript gets.

use wasm_bindgen::JsValue;
use wycl_runtime::Error;

use crate::objects::object;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// What `js/src/errors.ts` makes an error of.
#[derive(Clone)]
pub struct Failure {
    code: &'static str,
    message: String,
}

impl Failure {
    pub(crate) fn destroyed() -> Self {
        Self { code: "destroyed", message: "the array or plan has been destroyed".into() }
    }

    pub(crate) fn dtype(message: String) -> Self {
        Self { code: "invalid-dtype", message }
    }
}

impl From<Failure> for JsValue {
    fn from(Failure { code, message }: Failure) -> Self {
        object(&[("code", code.into()), ("message", message.into())])
    }
}

impl From<wycl_dyn::Error> for Failure {
    fn from(error: wycl_dyn::Error) -> Self {
        match error {
            wycl_dyn::Error::Wycl(error) => error.into(),
            other => Self::dtype(other.to_string()),
        }
    }
}

impl From<wycl_runtime::internal::Mistake> for Failure {
    fn from(mistake: wycl_runtime::internal::Mistake) -> Self {
        mistake.0.into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match &error {
            Error::DeviceLost { .. } => "device-lost",
            Error::OutOfMemory => "out-of-memory",
            Error::LimitExceeded { .. } => "limit-exceeded",
            Error::F64Unsupported => {
                let message = "WebGPU has no f64 arithmetic; exact-sum, exact-mean, min, max, argmin, argmax, \
                               between, selections and sorts work on f64 all the same";
                return Self::dtype(message.into());
            }
            Error::InvalidShape { .. } | Error::InvalidView { .. } | Error::OutOfRange { .. } => {
                "invalid-shape"
            }
            Error::InvalidAxis { .. } | Error::RepeatedAxis { .. } => "invalid-axis",
            Error::OverlappingOutput { .. } | Error::OverlappingInput | Error::Aliased { .. } => {
                "overlap"
            }
            Error::EmptyReduction { operator } => {
                let operator = operator.trim_end_matches(" index");
                let advice = if operator.contains("arg") {
                    ""
                } else {
                    ", unless it has the option init or an identity"
                };
                return Self {
                    code: "empty-reduction",
                    message: [operator, " of no elements has no result", advice].concat(),
                };
            }
            Error::Shader { .. } | Error::InvalidName { .. } | Error::SubGroupsUnsupported => {
                "invalid-wgsl"
            }
            Error::InvalidBuffer { .. } => "invalid-buffer",
            Error::InvalidTexture { .. } => "invalid-texture",
            Error::InvalidOffsets { .. } => "invalid-offsets",
            Error::InvalidKey { .. } => "invalid-key",
            Error::InvalidIndex { .. } => "invalid-index",
            Error::InvalidCount { .. } => "invalid-count",
            Error::InvalidWeight { .. } | Error::ZeroWeights { .. } => "invalid-weight",
            Error::NotSorted { .. } => "not-sorted",
            Error::TooManyResults { .. } => "too-many-results",
            Error::LengthPastCapacity => "length-past-capacity",
            Error::LengthsDiffer => "invalid-shape",
            Error::Backend { .. } => "refused",
            _ => "invalid-argument",
        };
        Self { code, message: error.to_string() }
    }
}
