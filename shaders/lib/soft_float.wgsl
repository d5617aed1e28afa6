// The arithmetic of f64 on integers, so that every device has it, with the same bits. The exponent has no
// limit, so nothing overflows on the way; and there is no infinity or NaN.

// The number is digits × 2^exponent. Its digits are from 2^52 to 2^53, or 0 with the least exponent.
struct Real { is_negative: bool, digits: wycl_u64, exponent: i32 }

const EXPONENT_OF_ZERO = -100000;

fn is_zero(x: wycl_u64) -> bool { return (x.lo | x.hi) == 0u; }

fn shifted_left(x: wycl_u64, count: u32) -> wycl_u64 {
    let n = count % 32u;
    let short = wycl_u64(x.lo << n, (x.hi << n) | ((x.lo >> 1u) >> (31u - n)));
    return select_wide(short, wycl_u64(0u, short.lo), count >= 32u);
}

// `count` is below 64, as above.
fn shifted_right(x: wycl_u64, count: u32) -> wycl_u64 {
    let n = count % 32u;
    let short = wycl_u64((x.lo >> n) | ((x.hi << 1u) << (31u - n)), x.hi >> n);
    return select_wide(short, wycl_u64(short.hi, 0u), count >= 32u);
}

// The same for any `count`, but the lowest bit is set if any was lost. That is all that rounding needs.
fn shifted_sticking(x: wycl_u64, count: u32) -> wycl_u64 {
    let kept = shifted_right(x, min(count, 63u));
    return wycl_u64(kept.lo | u32(!wycl_u64_equal(shifted_left(kept, min(count, 63u)), x)), kept.hi);
}

// Drops `count` bits, at least 2, rounding to nearest and ties to even.
fn rounded_off(x: wycl_u64, count: u32) -> wycl_u64 {
    let longer = shifted_sticking(x, count - 2u);
    let rounds_up = (longer.lo >> 1u) & (longer.lo | (longer.lo >> 2u)) & 1u;
    return wycl_u64_add(shifted_right(longer, 2u), wycl_u64(rounds_up, 0u));
}

fn leading_zeros(x: wycl_u64) -> u32 {
    return select(31u - firstLeadingBit(x.hi | 1u), 63u - firstLeadingBit(x.lo | 1u), x.hi == 0u);
}

fn real(is_negative: bool, digits: wycl_u64, exponent: i32) -> Real {
    let zeros = leading_zeros(digits);
    let own_exponent = select(exponent + 11 - i32(zeros), EXPONENT_OF_ZERO, is_zero(digits));
    return Real(is_negative && !is_zero(digits), rounded_off(shifted_left(digits, zeros), 11u), own_exponent);
}

fn negated_if(x: Real, negates: bool) -> Real { return Real(x.is_negative != negates, x.digits, x.exponent); }

fn signed_digits(x: Real, exponent: i32) -> wycl_u64 {
    let digits = shifted_sticking(shifted_left(x.digits, 8u), u32(exponent - x.exponent));
    return select_wide(digits, wycl_u64_sub(wycl_u64(), digits), x.is_negative);
}

fn sum(a: Real, b: Real) -> Real {
    let exponent = max(a.exponent, b.exponent);
    let digits = wycl_u64_add(signed_digits(a, exponent), signed_digits(b, exponent));
    let is_negative = digits.hi >= 0x80000000u;
    return real(is_negative, select_wide(digits, wycl_u64_sub(wycl_u64(), digits), is_negative), exponent - 8);
}

fn long_product(a: u32, b: u32) -> wycl_u64 { return wycl_u64_mul(wycl_u64(a, 0u), wycl_u64(b, 0u)); }

fn product(a: Real, b: Real) -> Real {
    let low = long_product(a.digits.lo, b.digits.lo);
    let crossed = wycl_u64_add(long_product(a.digits.lo, b.digits.hi), long_product(a.digits.hi, b.digits.lo));
    let middle = wycl_u64_add(crossed, wycl_u64(low.hi, 0u));
    let high = shifted_left(wycl_u64_add(long_product(a.digits.hi, b.digits.hi), wycl_u64(middle.hi, 0u)), 20u);
    let digits = wycl_u64(high.lo | (middle.lo >> 12u) | u32(((middle.lo << 20u) | low.lo) != 0u), high.hi);
    return real(a.is_negative != b.is_negative, digits, a.exponent + b.exponent + 44);
}

// The number that a finite float of `width` bits has, given apart from its sign.
fn from_float(is_negative: bool, magnitude: wycl_u64, width: u32, fraction_bits: u32) -> Real {
    let field = max(shifted_right(magnitude, fraction_bits).lo, 1u) - 1u;
    let digits = wycl_u64_sub(magnitude, shifted_left(wycl_u64(field, 0u), fraction_bits));
    return real(is_negative, digits, i32(field) + least_exponent(width, fraction_bits));
}

// The bits of the nearest float, which is finite. A zero is +0.
fn to_float(x: Real, width: u32, fraction_bits: u32) -> wycl_u64 {
    let zeros = leading_zeros(x.digits);
    let field = x.exponent - i32(zeros) + 63 - i32(fraction_bits) - least_exponent(width, fraction_bits);
    let digits = rounded_off(shifted_left(x.digits, zeros), 63u - fraction_bits + u32(max(-field, 0)));
    // The leading digit, and any carry from rounding, add to the field.
    let magnitude = wycl_u64_add(digits, shifted_left(wycl_u64(u32(max(field, 0)), 0u), fraction_bits));
    return wycl_u64_add(magnitude, shifted_left(wycl_u64(u32(x.is_negative && !is_zero(magnitude)), 0u), width - 1u));
}

// That of a float's least subnormal.
fn least_exponent(width: u32, fraction_bits: u32) -> i32 { return 2 - i32(1u << (width - fraction_bits - 2u)) - i32(fraction_bits); }
