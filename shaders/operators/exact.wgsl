// The exact sum: a two's complement number in units of the least subnormal, with 64 bits to
// spare, so that no order of additions can round or overflow. Long rows use bins instead, one for
// each digit and each kind of special value, and carry only once for each workgroup.
//
// Prelude: IS_MEAN, and a format's file.

const LEAST_SUBNORMAL_BIT = 0;
// Bits of `specials`, and the bins after the digits.
const PLUS_INFINITY = 0u;
const MINUS_INFINITY = 1u;
const NOT_A_NUMBER = 2u;
const COUNT_BIN = DIGITS + 3u;

struct Parts {
    sign: u32,
    // The place of the significand's lowest bit.
    place: u32,
    significand: wycl_u64,
    is_finite: bool,
}

fn special_kind(value: Value) -> u32 { return select(parts_of(value).sign, NOT_A_NUMBER, value_is_nan(value)); }

// The three words of `x << shift`, for a shift below 32.
fn shifted_words(x: wycl_u64, shift: u32) -> vec3<u32> {
    return (vec3(x.lo, x.hi, 0u) << vec3(shift)) | ((vec3(0u, x.lo, x.hi) >> vec3(1u)) >> vec3(31u - shift));
}

fn exact_result(acc: Acc) -> Output {
    let is_empty_mean = IS_MEAN && wycl_u64_equal(acc.count, wycl_u64());
    if is_empty_mean || acc.specials > (1u << MINUS_INFINITY) { return output_from_bits(quiet_nan()); }
    if acc.specials != 0u {
        let sign = acc.specials >> MINUS_INFINITY;
        return output_from_bits(above_fraction(INFINITE_EXPONENT + sign * (INFINITE_EXPONENT + 1u)));
    }
    var divisor = wycl_u64(1u, 0u);
    if IS_MEAN { divisor = acc.count; }
    return output_from_bits(rounded_quotient(acc.limbs, divisor));
}
