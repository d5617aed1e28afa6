// What both precisions share.
//
// Prelude: UNIT.

fn in_units(x: Real) -> Real { return x * (1.0 / UNIT); }

// For a finite, positive divisor. GPUs divide to within a few units; a step of correction makes
// quotients such as 9 / 3 exact.
fn stored_quotient(dividend: Stored, divisor: Real) -> Stored {
    if !stored_is_finite(dividend) { return dividend; }
    let estimate = real(dividend) / divisor;
    let corrected = stored(estimate + fma(-estimate, divisor, real(dividend)) / divisor);
    if stored_is_finite(corrected) { return corrected; }
    return stored(estimate);
}

fn stored_root(x: Stored) -> Stored {
    if stored_is_finite(x) && real(x) > 0.0 { return stored(sqrt(real(x))); }
    return x;
}

fn from_units(x: Stored) -> Stored {
    if UNIT == 1.0 { return x; }
    return stored(real(x) * UNIT);
}
