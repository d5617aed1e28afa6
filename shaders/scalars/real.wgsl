// What both precisions share.
//
// `builtin/mod.rs` gives HAS_LARGE_UNIT, for integers that are squared in units of 2^32.

// Works on the exponent's bits: a driver may move a factor out of a sum of squares, which then overflows.
fn in_units(x: Real) -> Real {
    if !HAS_LARGE_UNIT || x == 0.0 { return x; }
    return Real(bitcast<f32>(bitcast<u32>(f32(x)) - (32u << 23u)));
}

// For a finite, positive divisor. GPUs divide to within a few units; a step of correction makes
// quotients such as 9 / 3 exact.
fn stored_quotient(dividend: Stored, divisor: Real) -> Stored {
    if !stored_is_finite(dividend) { return dividend; }
    let estimate = settled(real(dividend) / divisor);
    let corrected = stored(estimate + fma(-estimate, divisor, real(dividend)) / divisor);
    if stored_is_finite(corrected) { return corrected; }
    return stored(estimate);
}

fn stored_root(x: Stored) -> Stored {
    if stored_is_finite(x) && real(x) > 0.0 { return stored(sqrt(real(x))); }
    return x;
}

fn from_units(x: Stored) -> Stored {
    if !HAS_LARGE_UNIT { return x; }
    return stored(real(x) * 0x1p32);
}
