// f32's format. With digits 8 bits apart, a shifted significand fits two additions.

const PRECISION = 24u;
const INFINITE_EXPONENT = 255u;
const DIGIT_BITS = 8u;

fn parts_of(value: f32) -> Parts {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 0xffu;
    let place = max(exponent, 1u) - 1u;
    // Taking the place from the exponent leaves the leading bit, where there is one.
    let significand = (bits & 0x7fffffffu) - (place << 23u);
    // The zero keeps fast math from dropping the test, as in `floats.wgsl`.
    let is_finite = exponent + wycl_private_zero() != INFINITE_EXPONENT;
    return Parts(bits >> 31u, place, wycl_u64(significand, 0u), is_finite);
}

fn output_from_bits(bits: wycl_u64) -> f32 { return wycl_f32_from_bits(bits.lo); }
fn quiet_nan() -> wycl_u64 { return wycl_u64(0x7fc00000u, 0u); }
