// A product as a fraction, of a magnitude from 1 up to 2, and an exponent of 64 bits, so that only the
// result can overflow. A zero, an infinity or a NaN is its own fraction, whatever the exponent.
//
// `product_32.wgsl` or `product_64.wgsl` gives SHIFT, BIAS and a float's top word.

struct Factor { fraction: Stored, exponent: i32 }

fn exponent_field(x: Stored) -> i32 { return i32(top_word(x) >> SHIFT) & (2 * BIAS + 1); }

fn is_normal(x: Stored) -> bool { return bitcast<u32>(exponent_field(x) - 1) < u32(2 * BIAS); }

// For a normal float, and a normal result.
fn times_power(x: Stored, exponent: i32) -> Stored { return with_top_word(x, top_word(x) + (bitcast<u32>(exponent) << SHIFT)); }

// For any float but a subnormal one.
fn split(x: Stored) -> Factor {
    let exponent = select(0, exponent_field(x) - BIAS, is_normal(x));
    return Factor(times_power(x, -exponent), exponent);
}

fn factor_of(x: Stored) -> Factor {
    let is_tiny = exponent_field(x) == 0;
    let parts = split(stored(real(x) * select(Real(1.0), Real(0x1p64), is_tiny)));
    return Factor(parts.fraction, parts.exponent - select(0, 64, is_tiny));
}

fn widened(factor: Factor) -> Acc { return Acc(factor.fraction, wycl_i64_from_i32(factor.exponent)); }

fn product_of_any_four(values: array<Value, 4>) -> Acc {
    let a = factor_of(values[0]);
    let b = factor_of(values[1]);
    let c = factor_of(values[2]);
    let d = factor_of(values[3]);
    let all = split(stored((real(a.fraction) * real(b.fraction)) * (real(c.fraction) * real(d.fraction))));
    return widened(Factor(all.fraction, all.exponent + a.exponent + b.exponent + c.exponent + d.exponent));
}

// Whether a magnitude is from 2^-60 up to 2^60, so that two such have a normal product.
fn is_moderate(x: Stored) -> bool { return (top_word(x) << 1u) - (u32(BIAS - 60) << (SHIFT + 1u)) < (120u << (SHIFT + 1u)); }

// Most values need no splitting before they are multiplied, and give the same bits without it.
fn product_of_four(values: array<Value, 4>) -> Acc {
    let front = stored(settled(real(values[0]) * real(values[1])));
    let back = stored(settled(real(values[2]) * real(values[3])));
    if is_moderate(front) & is_moderate(back) {
        let all = stored(real(front) * real(back));
        let fraction = with_top_word(all, (top_word(all) & ~(u32(2 * BIAS + 1) << SHIFT)) | (u32(BIAS) << SHIFT));
        return widened(Factor(fraction, exponent_field(all) - BIAS));
    }
    return product_of_any_four(values);
}

fn multiply(a: Acc, b: Acc) -> Acc {
    let both = real(a.fraction) * real(b.fraction);
    let carries = abs(both) >= 2.0;
    let exponent = wycl_i64_add(wycl_i64_add(a.exponent, b.exponent), wycl_i64(u32(carries), 0));
    return Acc(stored(both * select(Real(1.0), Real(0.5), carries)), exponent);
}

fn rounded(acc: Acc) -> Stored {
    if !is_normal(acc.fraction) { return acc.fraction; }
    let low = bitcast<i32>(acc.exponent.lo);
    let far = select(4 * BIAS, -4 * BIAS, acc.exponent.hi < 0);
    let exponent = clamp(select(far, low, acc.exponent.hi == (low >> 31u)), -4 * BIAS, 4 * BIAS);
    if exponent > BIAS { return stored_infinity(stored_is_negative(acc.fraction)); }
    // The last factor is 1, unless the result is subnormal or zero.
    let normal = max(exponent, 1 - BIAS);
    let rest = times_power(stored(Real(1.0)), max(exponent - normal, -64));
    return stored(real(times_power(acc.fraction, normal)) * real(rest));
}
