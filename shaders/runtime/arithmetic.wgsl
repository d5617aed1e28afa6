// The rest of the arithmetic of the element types, with Rust's results, on every adapter. A shader gets only the
// functions that it calls. Each calls only those above it, and none has a loop, which planners would have to count.

fn wycl_u8_wrap(x: u32) -> u32 { return x & 0xffu; }
fn wycl_u16_wrap(x: u32) -> u32 { return x & 0xffffu; }
fn wycl_i8_wrap(x: i32) -> i32 { return bitcast<i32>(bitcast<u32>(x) << 24u) >> 24u; }
fn wycl_i16_wrap(x: i32) -> i32 { return bitcast<i32>(bitcast<u32>(x) << 16u) >> 16u; }
fn wycl_f16_round(x: f32) -> f32 { return unpack2x16float(wycl_private_f16_bits(x)).x; }
fn wycl_bf16_round(x: f32) -> f32 { return wycl_f32_from_bits(wycl_private_bf16_bits(x) << 16u); }

fn wycl_private_either(no: wycl_u64, yes: wycl_u64, which: bool) -> wycl_u64 {
    return wycl_u64(select(no.lo, yes.lo, which), select(no.hi, yes.hi, which));
}

fn wycl_private_negated_if(x: wycl_u64, negates: bool) -> wycl_u64 {
    return wycl_private_either(x, wycl_u64_sub(wycl_u64(), x), negates);
}

fn wycl_private_magnitude(x: wycl_i64) -> wycl_u64 { return wycl_private_negated_if(wycl_u64_from_i64(x), x.hi < 0); }

// For 0 it gives 63.
fn wycl_private_leading_zeros(x: wycl_u64) -> u32 {
    return select(31u - firstLeadingBit(x.hi | 1u), 63u - firstLeadingBit(x.lo | 1u), x.hi == 0u);
}

// A shift takes its count modulo 64.
fn wycl_u64_shl(x: wycl_u64, count: u32) -> wycl_u64 {
    let n = count & 31u;
    let short = wycl_u64(x.lo << n, (x.hi << n) | ((x.lo >> 1u) >> (31u - n)));
    return wycl_private_either(short, wycl_u64(0u, short.lo), (count & 32u) != 0u);
}

fn wycl_u64_shr(x: wycl_u64, count: u32) -> wycl_u64 {
    let n = count & 31u;
    let short = wycl_u64((x.lo >> n) | ((x.hi << 1u) << (31u - n)), x.hi >> n);
    return wycl_private_either(short, wycl_u64(short.hi, 0u), (count & 32u) != 0u);
}

fn wycl_i64_shl(x: wycl_i64, count: u32) -> wycl_i64 { return wycl_i64_from_u64(wycl_u64_shl(wycl_u64_from_i64(x), count)); }

fn wycl_i64_shr(x: wycl_i64, count: u32) -> wycl_i64 {
    let fill = bitcast<u32>(x.hi >> 31u);
    let shifted = wycl_u64_shr(wycl_u64(x.lo ^ fill, bitcast<u32>(x.hi) ^ fill), count);
    return wycl_i64(shifted.lo ^ fill, bitcast<i32>(shifted.hi ^ fill));
}

// One step of long division in base 2^16, which gives a digit and what is left. `divisor` has its top bit set and is
// above `left`, so the estimate from its upper half is at most two too high.
fn wycl_private_next_digit(left: u32, brought_down: u32, divisor: u32) -> vec2<u32> {
    let upper = (divisor >> 16u) | 0x8000u;
    let lower = divisor & 0xffffu;
    var digit = left / upper;
    var rest = left - digit * upper;
    if digit > 0xffffu || digit * lower > ((rest << 16u) | brought_down) {
        digit -= 1u;
        rest += upper;
        if rest <= 0xffffu && (digit > 0xffffu || digit * lower > ((rest << 16u) | brought_down)) { digit -= 1u; }
    }
    return vec2(digit, ((left << 16u) | brought_down) - digit * divisor);
}

// `x.hi` is below `divisor`.
fn wycl_private_word_quotient(x: wycl_u64, divisor: u32) -> u32 {
    let zeros = 31u - firstLeadingBit(divisor | 1u);
    let scaled = wycl_u64_shl(x, zeros);
    let first = wycl_private_next_digit(scaled.hi, scaled.lo >> 16u, divisor << zeros);
    return (first.x << 16u) | wycl_private_next_digit(first.y, scaled.lo & 0xffffu, divisor << zeros).x;
}

// As in WGSL, a division by zero gives `a`.
fn wycl_u64_div(a: wycl_u64, b: wycl_u64) -> wycl_u64 {
    if b.hi == 0u {
        let divisor = max(b.lo, 1u);
        let high = a.hi / divisor;
        return wycl_u64(wycl_private_word_quotient(wycl_u64(a.lo, a.hi - high * divisor), divisor), high);
    }
    // The quotient by the top 32 bits of `b` is right, or one too high.
    let zeros = wycl_private_leading_zeros(b);
    let estimate = wycl_private_word_quotient(wycl_u64_shr(a, 1u), wycl_u64_shl(b, zeros).hi) >> (31u - zeros);
    let least = max(estimate, 1u) - 1u;
    let rest = wycl_u64_sub(a, wycl_u64_mul(wycl_u64(least, 0u), b));
    return wycl_u64(least + u32(!wycl_u64_less(rest, b)), 0u);
}

fn wycl_u64_rem(a: wycl_u64, b: wycl_u64) -> wycl_u64 {
    let divisor = wycl_u64(b.lo | u32((b.lo | b.hi) == 0u), b.hi);
    return wycl_u64_sub(a, wycl_u64_mul(wycl_u64_div(a, divisor), divisor));
}

fn wycl_i64_div(a: wycl_i64, b: wycl_i64) -> wycl_i64 {
    let quotient = wycl_u64_div(wycl_private_magnitude(a), wycl_private_magnitude(b));
    return wycl_i64_from_u64(wycl_private_negated_if(quotient, (a.hi ^ b.hi) < 0));
}

fn wycl_i64_rem(a: wycl_i64, b: wycl_i64) -> wycl_i64 {
    let rest = wycl_u64_rem(wycl_private_magnitude(a), wycl_private_magnitude(b));
    return wycl_i64_from_u64(wycl_private_negated_if(rest, a.hi < 0));
}

// An integer that orders numbers as they compare, so that both zeros are equal.
fn wycl_private_f64_rank(x: wycl_f64) -> wycl_i64 {
    return wycl_i64_from_u64(wycl_private_negated_if(wycl_u64(x.lo, x.hi & 0x7fffffffu), x.hi >= 0x80000000u));
}

fn wycl_f64_equal(a: wycl_f64, b: wycl_f64) -> bool {
    return wycl_i64_equal(wycl_private_f64_rank(a), wycl_private_f64_rank(b)) && !wycl_f64_is_nan(a);
}

fn wycl_f64_less(a: wycl_f64, b: wycl_f64) -> bool {
    return wycl_i64_less(wycl_private_f64_rank(a), wycl_private_f64_rank(b)) && !wycl_f64_is_nan(a) && !wycl_f64_is_nan(b);
}

// The f64 that is nearest to `digits` × 2^`exponent`, which is not subnormal.
fn wycl_private_nearest_f64(is_negative: bool, digits: wycl_u64, exponent: i32) -> wycl_f64 {
    let zeros = wycl_private_leading_zeros(digits);
    let top = wycl_u64_shl(digits, zeros);
    let rounds_up = (top.lo & 0x7ffu) + ((top.lo >> 11u) & 1u) > 0x400u;
    // The leading digit, and any carry from rounding, add to the field of the exponent.
    let field = select(u32(exponent + 1085) - zeros, 0u, top.hi == 0u);
    let bits = wycl_u64_add(wycl_u64_shr(top, 11u), wycl_u64(u32(rounds_up), field << 20u));
    return wycl_f64(bits.lo, bits.hi | (u32(is_negative) << 31u));
}

fn wycl_f64_from_u64(x: wycl_u64) -> wycl_f64 { return wycl_private_nearest_f64(false, x, 0); }
fn wycl_f64_from_i64(x: wycl_i64) -> wycl_f64 { return wycl_private_nearest_f64(x.hi < 0, wycl_private_magnitude(x), 0); }

fn wycl_f64_from_f32(x: f32) -> wycl_f64 {
    let bits = wycl_private_f32_bits(x);
    let field = (bits >> 23u) & 0xffu;
    let digits = wycl_u64((bits & 0x7fffffu) | (min(field, 1u) << 23u), 0u);
    let wide = wycl_private_nearest_f64(bits >= 0x80000000u, digits, i32(max(field, 1u)) - 150);
    return wycl_f64(wide.lo, wide.hi | select(0u, 0x7ff00000u, field == 0xffu));
}

fn wycl_f64_to_f32(x: wycl_f64) -> f32 {
    // The top 31 digits, of which the last is set if any after it is.
    let digits = 0x40000000u | ((x.hi & 0xfffffu) << 10u) | (x.lo >> 22u) | u32((x.lo & 0x3fffffu) != 0u);
    let field = i32((x.hi >> 20u) & 0x7ffu) - 897;
    let rounded = wycl_private_round_off(digits, u32(7 - clamp(field, -24, 0))) + (u32(clamp(field, 0, 254)) << 23u);
    let magnitude = select(select(min(rounded, 0x7f800000u), 0u, field < -24), 0x7fc00000u, wycl_f64_is_nan(x));
    return wycl_f32_from_bits(magnitude | (x.hi & 0x80000000u));
}

// As Rust's `as`, which rounds toward zero, saturates, and gives 0 for NaN.
fn wycl_f64_to_u64(x: wycl_f64) -> wycl_u64 {
    let field = x.hi >> 20u;
    let top = wycl_u64_shl(wycl_u64(x.lo, x.hi | 0x100000u), 11u);
    let whole = wycl_private_either(wycl_u64_shr(top, 1086u - field), wycl_u64(~0u, ~0u), field > 1086u);
    return wycl_private_either(whole, wycl_u64(), field < 1023u || field > 0x7ffu || wycl_f64_is_nan(x));
}

fn wycl_f64_to_i64(x: wycl_f64) -> wycl_i64 {
    let whole = wycl_f64_to_u64(wycl_f64(x.lo, x.hi & 0x7fffffffu));
    let is_negative = x.hi >= 0x80000000u;
    let most = wycl_private_either(wycl_u64(~0u, 0x7fffffffu), wycl_u64(0u, 0x80000000u), is_negative);
    return wycl_i64_from_u64(wycl_private_negated_if(wycl_private_either(whole, most, whole.hi >= 0x80000000u), is_negative));
}

// It rounds once, where the conversions in wide.wgsl may round twice.
fn wycl_private_nearest_f32(is_negative: bool, x: wycl_u64) -> f32 {
    let zeros = wycl_private_leading_zeros(x);
    let top = wycl_u64_shl(x, zeros);
    let digits = (top.hi >> 1u) | (top.hi & 1u) | u32(top.lo != 0u);
    let magnitude = select(wycl_private_round_off(digits, 7u) + ((189u - zeros) << 23u), 0u, top.hi == 0u);
    return wycl_f32_from_bits(magnitude | (u32(is_negative) << 31u));
}

// SwiftShader's own conversion rounds twice from 2^31 on. Here only the sum rounds.
fn wycl_private_f32_from_u32(x: u32) -> f32 { return f32(x >> 16u) * 65536.0 + f32(x & 0xffffu); }
fn wycl_private_f32_from_u64(x: wycl_u64) -> f32 { return wycl_private_nearest_f32(false, x); }
fn wycl_private_f32_from_i64(x: wycl_i64) -> f32 { return wycl_private_nearest_f32(x.hi < 0, wycl_private_magnitude(x)); }

// WGSL's own conversions stop at the last f32 that fits, and leave NaN open.
fn wycl_private_f32_to_u32(x: f32) -> u32 {
    let bits = wycl_private_f32_bits(x);
    let inside = u32(wycl_f32_from_bits(select(bits, 0u, bits >= 0x4f800000u)));
    return select(inside, ~0u, bits - 0x4f800000u <= 0x30000000u);
}

fn wycl_private_f32_to_i32(x: f32) -> i32 {
    let bits = wycl_private_f32_bits(x);
    let magnitude = bits & 0x7fffffffu;
    let inside = i32(wycl_f32_from_bits(select(bits, 0u, magnitude >= 0x4f000000u)));
    return select(inside, bitcast<i32>(0x7fffffffu + (bits >> 31u)), magnitude - 0x4f000000u <= 0x30800000u);
}
