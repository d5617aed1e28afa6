// A product as a fraction of a moderate magnitude, and an exponent of 60 bits, so that only the result
// can overflow. The fraction is `high + low`, and so half as long again as a float: roundings to a
// float's own length lean one way for factors near 1, or that repeat. A zero, an infinity or a NaN is its
// own `high`, whatever the rest. The exponent is `laps` × 2^28 + `exponent`, which adds faster than an i64.
//
// `builtin/arithmetic.rs` gives IS_NARROW, for types of which a float holds the product of two.

const LAP = 1i << 28u;

// `high` has half of a float's digits, so two such have an exact product on a device with no fused `fma` too.
struct Long { rounded: Real, high: Real, low: Real }
struct Factor { fraction: Real, exponent: i32 }

// Whether a magnitude is from 2^least up to 2^most.
fn is_between(x: Real, least: i32, most: i32) -> bool {
    return (top_word(stored(x)) << 1u) - (u32(BIAS + least) << (SHIFT + 1u)) < (u32(most - least) << (SHIFT + 1u));
}

fn is_normal(x: Real) -> bool { return is_between(x, 1 - BIAS, BIAS + 1); }
// All digits of the product of two such are normal.
fn is_moderate(x: Real) -> bool { return is_between(x, -44, 44); }

// The multiplication makes a subnormal float normal, and gives a NaN a bit in its upper half.
fn factor_of(x: Real) -> Factor {
    let raised = stored(x * select(Real(0x1p64), Real(1.0), is_normal(x)));
    let fraction = with_top_word(raised, (top_word(raised) & ~EXPONENT_BITS) | ONE);
    return Factor(select(real(raised), real(fraction), is_normal(real(raised))), exponent_field(raised) - BIAS - select(64, 0, is_normal(x)));
}

fn long(x: Real) -> Long { return Long(x, upper_half(x), x - upper_half(x)); }

fn times(a: Long, b: Long) -> Long {
    let rounded = a.rounded * b.rounded;
    let high = upper_half(rounded);
    return Long(rounded, high, settled(a.high * b.high - high) + a.high * b.low + a.low * b.rounded);
}

fn pair(a: Real, b: Real) -> Long {
    if IS_NARROW { return long(a * b); }
    return times(long(a), long(b));
}

fn with_exponent(fraction: Long, exponent: i32) -> Acc { return Acc(stored(fraction.high), stored(fraction.low), exponent, 0); }
fn fraction_of(acc: Acc) -> Long { return Long(real(acc.high) + real(acc.low), real(acc.high), real(acc.low)); }

fn product_of(x: Real) -> Acc {
    let factor = factor_of(x);
    return with_exponent(long(factor.fraction), factor.exponent);
}

// Most values need no splitting before they are multiplied, and give the same digits without it.
fn product_of_four(values: vec4<Real>) -> Acc {
    var x = values;
    var exponent = 0;
    let front = x.x * x.y;
    let lows_are_normal = IS_NARROW | (min(min(abs(x.x), abs(x.y)), min(abs(x.z), abs(x.w))) > 0x1p-80);
    if !(is_moderate(front) & is_moderate(front * (x.z * x.w)) & lows_are_normal) {
        let factors = array(factor_of(x.x), factor_of(x.y), factor_of(x.z), factor_of(x.w));
        x = vec4(factors[0].fraction, factors[1].fraction, factors[2].fraction, factors[3].fraction);
        exponent = factors[0].exponent + factors[1].exponent + factors[2].exponent + factors[3].exponent;
    }
    return with_exponent(times(pair(x.x, x.y), pair(x.z, x.w)), exponent);
}

fn multiply(a: Acc, b: Acc) -> Acc {
    let product = times(fraction_of(a), fraction_of(b));
    // This is right for zeros, infinities and NaN.
    let rough = real(a.high) * real(b.high);
    let factor = from_top_word(2u * ONE - (top_word(stored(rough)) & EXPONENT_BITS));
    let high = select(rough, product.high * factor, is_normal(rough));
    let exponent = a.exponent + b.exponent + exponent_field(stored(rough)) - BIAS;
    return Acc(stored(high), stored(product.low * factor), exponent & (LAP - 1), a.laps + b.laps + (exponent >> 28u));
}

fn rounded_product(acc: Acc) -> Stored {
    if !is_normal(real(acc.high)) { return acc.high; }
    const FAR = 2 * BIAS - 2;
    let exponent = clamp(clamp(acc.laps, -2, 2) * LAP + acc.exponent, -FAR, FAR);
    return stored(times_power_of_two(fraction_of(acc).rounded, exponent));
}
