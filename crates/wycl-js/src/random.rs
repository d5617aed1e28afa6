//! Reads the descriptors of random sources.

use half::{bf16, f16};
use wasm_bindgen::JsValue;
use wycl_dyn::ScalarType;
use wycl_engine::internal::AsSource;
use wycl_random::Random;
use wycl_random::internal::call_of_draws;
use wycl_runtime::Queue;

use crate::failure::Result;
use crate::objects::Js;
use crate::sources::scalar_of;
use crate::steps::Step;

/// A bigint of up to 64 bits, with or without a sign.
pub(crate) fn integer_of(value: Js) -> i128 {
    i128::try_from(JsValue::from(value)).unwrap_or_default()
}

/// From its seed, and then the number of each stream.
pub(crate) fn random_of(path: &Js) -> Random {
    let mut numbers = path.items().map(|number| integer_of(number) as u64);
    let random = Random::new(numbers.next().unwrap_or_default());
    numbers.fold(random, Random::stream)
}

pub(crate) fn draws_of(queue: &Queue, described: &Js) -> Result<Step> {
    use ScalarType::{Bf16, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32};

    let (random, shape) = (random_of(&described.get("random")), &*described.get("shape").lengths());
    let [first, last] = ["first", "last"].map(|end| integer_of(described.get(end)));
    macro_rules! integers {
        ($T:ty) => {
            call_of_draws(random.integers(queue, first as $T..=last as $T, shape))
        };
    }
    Ok(Step::Call(match (&*described.text("distribution"), scalar_of(described)?) {
        ("permutation", _) => {
            return Ok(Step::Source(random.permutation::<u32>(queue, shape).graph()?));
        }
        ("normal", _) => call_of_draws(random.normal(queue, shape)),
        (_, F16) => call_of_draws(random.uniform::<f16>(queue, shape)),
        (_, Bf16) => call_of_draws(random.uniform::<bf16>(queue, shape)),
        (_, F32) => call_of_draws(random.uniform::<f32>(queue, shape)),
        (_, F64) => call_of_draws(random.uniform::<f64>(queue, shape)),
        (_, U8) => integers!(u8),
        (_, I8) => integers!(i8),
        (_, U16) => integers!(u16),
        (_, I16) => integers!(i16),
        (_, U32) => integers!(u32),
        (_, I32) => integers!(i32),
        (_, I64) => integers!(i64),
        _ => integers!(u64),
    }?))
}
