//! The generator, for the host, for closures and for WGSL.

use wycl_device::device;
use wycl_engine::internal::Mapping;
use wycl_runtime::internal::{ElementType, Environment, Origin, Text};
use wycl_runtime::{Element, Queue, Result};
use wycl_shaders::random as wgsl;

/// A sequence of random numbers, of which any can be computed from its index alone. The generator is Philox4x32-10, which
/// is not for cryptography.
///
/// It has no state, so the same call gives the same numbers again. For others, take another [stream](Random::stream).
///
/// ```
/// # use wycl::{prelude::*, Error, Random};
/// # let queue = Queue::new().wait()?;
/// let random = Random::new(7);
/// let chances = random.uniform::<f32>(&queue, [1000]);
/// assert!((chances.reduce(Mean).wait()? - 0.5).abs() < 0.05);
/// assert_eq!(chances.wait()?[42], random.uniform_at(42));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Element)]
#[wycl(crate = wycl_runtime)]
pub struct Random {
    seed: u64,
    stream: u64,
}

#[device(crate = wycl_device)]
impl Random {
    /// Stream 0 of `seed`.
    pub fn new(seed: u64) -> Self {
        Self { seed, stream: 0 }
    }

    /// Another sequence of the same seed, which is independent of those with other numbers. A stream has streams of its own,
    /// so a function can number those that it needs from 0.
    #[must_use]
    pub fn stream(self, stream: u64) -> Self {
        Self {
            seed: self.seed,
            stream: self.stream.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(stream),
        }
    }

    /// The four words from index 4 × `block` on, for the work of one.
    pub fn block(self, block: u64) -> [u32; 4] {
        let (mut a, mut b) = (block as u32, (block >> 32) as u32);
        let (mut c, mut d) = (self.stream as u32, (self.stream >> 32) as u32);
        let (mut low, mut high) = (self.seed as u32, (self.seed >> 32) as u32);
        for _ in 0..10 {
            let (first, second) = (0xd251_1f53 * a as u64, 0xcd9e_8d57 * c as u64);
            a = (second >> 32) as u32 ^ b ^ low;
            b = second as u32;
            c = (first >> 32) as u32 ^ d ^ high;
            d = first as u32;
            low = low.wrapping_add(0x9e37_79b9);
            high = high.wrapping_add(0xbb67_ae85);
        }
        [a, b, c, d]
    }

    /// The 32 random bits at `index`.
    pub fn word(self, index: u64) -> u32 {
        self.block(index >> 2)[(index & 3) as usize]
    }

    /// Element `index` of [`uniform`](Random::uniform) for `f32`.
    pub fn uniform_at(self, index: u64) -> f32 {
        (self.word(index) >> 8) as f32 * (1.0 / 16_777_216.0)
    }

    /// Element `index` of [`normal`](Random::normal), within rounding.
    pub fn normal_at(self, index: u64) -> f32 {
        let (words, first) = (self.block(index >> 2), (index & 2) as usize);
        let chance = (words[first] as f32 + 0.5) * (1.0 / 4_294_967_296.0);
        let angle =
            std::f32::consts::TAU * ((words[first + 1] >> 8) as f32 * (1.0 / 16_777_216.0) - 0.5);
        (-2.0 * chance.ln()).max(0.0).sqrt()
            * if index & 1 == 0 { angle.cos() } else { angle.sin() }
    }
}

impl Random {
    /// Functions for WGSL of yours on `queue`, which takes a `Random` as a constant.
    ///
    /// `random_word(random.seed, random.stream, index)` is [`word`](Random::word), and `random_block` with the same
    /// arguments is [`block`](Random::block). Each argument is a `wycl_u64`.
    pub fn wgsl(queue: &Queue) -> String {
        wgsl::PHILOX.concat() + product_for(queue)
    }

    /// Lets the WGSL of `environment` know `seed` and `stream`, and gives it `random/draws.wgsl`.
    pub(crate) fn equip(self, queue: &Queue, environment: &mut Environment) -> Result<()> {
        let functions = || wgsl::DRAWS.concat() + product_for(queue);
        environment.functions(Text::written(("random", queue.capabilities().f64), functions));
        environment.fixed_constant(
            "stream",
            u64::element_type(),
            self.stream.to_le_bytes().into(),
        )?;
        environment.seed(self.seed)
    }

    /// A map whose `body` has all that.
    pub(crate) fn map(
        self,
        queue: &Queue,
        body: Text,
        value: ElementType,
        origin: Option<Origin>,
    ) -> Mapping {
        Mapping::own(queue, body, value, origin).with_environment(|own| self.equip(queue, own))
    }
}

/// What `stubs/product.wgsl` stands for. An adapter with f64 has 64-bit integers too.
fn product_for(queue: &Queue) -> &'static str {
    if queue.capabilities().f64 {
        "fn random_product(a: u32, b: u32) -> wycl_u64 { let both = u64(a) * u64(b); return wycl_u64(u32(both), u32(both >> 32u)); }"
    } else {
        "fn random_product(a: u32, b: u32) -> wycl_u64 { return wycl_u64_mul(wycl_u64(a, 0u), wycl_u64(b, 0u)); }"
    }
}
