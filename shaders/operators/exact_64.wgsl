// f64's format. Digits 16 bits apart keep the bins within workgroup memory.

const PRECISION = 53u;
const INFINITE_EXPONENT = 2047u;
const DIGIT_BITS = 16u;

fn parts_of(value: wycl_f64) -> Parts {
    let exponent = (value.hi >> 20u) & 0x7ffu;
    let place = max(exponent, 1u) - 1u;
    let significand = wycl_u64(value.lo, (value.hi & 0x7fffffffu) - (place << 20u));
    return Parts(value.hi >> 31u, place, significand, exponent != INFINITE_EXPONENT);
}

fn output_from_bits(bits: wycl_u64) -> wycl_f64 { return wycl_f64(bits.lo, bits.hi); }
fn quiet_nan() -> wycl_u64 { return wycl_u64(0u, 0x7ff80000u); }
