//! Scalars as their bits, and the order of those, for `lib/keys.wgsl`.

#![allow(missing_docs, reason = "only wycl's own crates use it")]

use std::ops::Range;

use wycl_engine::internal::{RawSource, computed};
use wycl_runtime::Result;
use wycl_runtime::internal::{ElementType, Params, ScalarType, Scope};

/// The order that a call wants.
#[derive(Clone, Debug)]
pub struct Keys {
    pub scalar: ScalarType,
    pub is_descending: bool,
    /// The bits of a key that count.
    pub compared: Range<u32>,
}

impl Keys {
    pub fn ascending(scalar: ScalarType) -> Self {
        Self { scalar, is_descending: false, compared: 0..8 * scalar.size() }
    }

    /// The order of unsigned words by some of their bits.
    pub fn of_words(compared: Range<u32>) -> Self {
        let scalar = if compared.end > 32 { ScalarType::U64 } else { ScalarType::U32 };
        Self { scalar, is_descending: false, compared }
    }

    /// The words that hold a key.
    pub fn words(&self) -> u32 {
        self.scalar.size().div_ceil(4)
    }

    /// Gives the settings, which depend only on the scalar.
    pub fn declare(&self, kernel: &mut Scope<'_>) {
        kernel.set("KEY_BITS", 8 * self.scalar.size());
        kernel.set("IS_SIGNED", self.scalar.is_float() || self.scalar.is_signed_integer());
        kernel.set("FRACTION_BITS", fraction_bits(self.scalar));
    }

    pub fn add_to(&self, params: Params) -> Params {
        let below = |bit: u32| ((1u128 << bit) - 1) as u64;
        params
            .wide("flipped", if self.is_descending { u64::MAX } else { 0 })
            .wide("compared", below(self.compared.end) - below(self.compared.start))
    }

    /// The bits of what `Max` or `Min` gives where nothing is left: NaN, or the integer that comes last.
    pub fn filler(&self) -> u64 {
        let (all, fraction) =
            (u64::MAX >> (64 - 8 * self.scalar.size()), fraction_bits(self.scalar));
        let lowest = if self.scalar.is_signed_integer() { all ^ (all >> 1) } else { 0 };
        match self.scalar {
            _ if fraction > 0 => all >> fraction << (fraction - 1),
            _ if self.is_descending => lowest,
            ScalarType::Bool => 1,
            _ => lowest ^ all,
        }
    }
}

fn fraction_bits(scalar: ScalarType) -> u32 {
    match scalar {
        ScalarType::Bf16 => 7,
        ScalarType::F16 => 10,
        ScalarType::F32 => 23,
        ScalarType::F64 => 52,
        _ => 0,
    }
}

/// The type that holds the bits of a scalar of `size` bytes.
pub fn bits_type(size: u32) -> ElementType {
    match size {
        1 => ScalarType::U8.into(),
        2 => ScalarType::U16.into(),
        4 => ScalarType::U32.into(),
        _ => ElementType::array(ScalarType::U32.into(), 2),
    }
}

/// The bits that memory would hold for each scalar of `source`. Those of a plain view are its own.
pub fn bits_of(source: &RawSource) -> Result<RawSource> {
    let scalar = source.scalar();
    let is_plain = !source.is_fused() && source.texture_width().is_none();
    let body = match scalar {
        ScalarType::Bool => "u32(x)",
        _ if is_plain => {
            let mut bits = source.clone();
            bits.views[0].element = bits_type(scalar.size());
            return Ok(bits);
        }
        ScalarType::U8 | ScalarType::I8 => "bitcast<u32>(x) & 0xffu",
        ScalarType::U16 | ScalarType::I16 => "bitcast<u32>(x) & 0xffffu",
        ScalarType::U32 | ScalarType::I32 => "bitcast<u32>(x)",
        ScalarType::F16 => "wycl_private_f16_bits(x)",
        ScalarType::Bf16 => "wycl_private_bf16_bits(x)",
        ScalarType::F32 => "wycl_private_f32_bits(x)",
        ScalarType::U64 | ScalarType::I64 | ScalarType::F64 => "vec2(x.lo, bitcast<u32>(x.hi))",
    };
    computed(body, bits_type(scalar.size()), &[("x", source)])
}

/// The pairs of `bits` and a word that says whether `mask` keeps them, or with no mask the bits alone.
pub fn with_mask(bits: &RawSource, mask: Option<&RawSource>) -> Result<RawSource> {
    let Some(mask) = mask else { return Ok(bits.clone()) };
    let pair = ElementType::tuple([bits.element().widened(), ScalarType::U32.into()]);
    computed("Value(x, u32(keeps))", pair, &[("x", bits), ("keeps", mask)])
}

/// The functions of `stubs/lines.wgsl` for an `element` that [`with_mask`] gave.
pub fn declare_element(kernel: &mut Scope<'_>, element: &ElementType) {
    let words: Vec<_> = element.scalars_of("element").into_iter().map(|(path, _)| path).collect();
    let (bits, is_kept) = match &words[..] {
        [bits @ .., keeps] if is_masked(element) => (bits, format!("{keeps} != 0u")),
        bits => (bits, "true".into()),
    };
    let (low, high) = (&bits[0], bits.get(1).map_or("0u", String::as_str));
    kernel.push(format!(
        "fn bits_of(element: op_Value) -> wycl_u64 {{ return wycl_u64({low}, {high}); }}\n\
         fn is_kept(element: op_Value) -> bool {{ return {is_kept}; }}"
    ));
}

pub(crate) fn is_masked(element: &ElementType) -> bool {
    matches!(element.kind, wycl_runtime::internal::Kind::Struct(..))
}
