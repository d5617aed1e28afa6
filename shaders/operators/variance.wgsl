// Variance in any merge order. The mean is kept as an offset from a pivot, one of the values,
// so that data far from zero loses nothing. `m2` is the sum of squared deviations.
//
// `builtin/statistics.rs` gives TAKES_ROOT, and CAN_OVERFLOW for types whose differences can.

fn difference(a: Value, b: Value) -> Real { return settled(in_units(value_difference(a, b))); }

fn moments_of(value: Value) -> Acc {
    var m2 = stored(0.0);
    if !stored_is_finite(stored(value_to_real(value))) { m2 = stored_nan(); }
    return Acc(stored(1.0), value, stored(0.0), m2);
}

// Infinity if all values are finite, and otherwise NaN. Testing their mean costs less than four tests do.
fn unbounded_m2(values: array<Value, 4>) -> Real {
    let front = fma(value_to_real(values[1]), 0.25, value_to_real(values[0]) * 0.25);
    let mean = fma(value_to_real(values[3]), 0.25, fma(value_to_real(values[2]), 0.25, front));
    return select(real(stored_nan()), real(stored_infinity(false)), stored_is_finite(stored(mean)));
}

fn moments_of_four(values: array<Value, 4>) -> Acc {
    let pivot = values[0];
    let others = vec3(difference(values[1], pivot), difference(values[2], pivot), difference(values[3], pivot));
    let offset = (others.x + others.y + others.z) * 0.25;
    let deviations = others - offset;
    var m2 = dot(deviations, deviations) + offset * offset;
    // A difference that overflows leads to NaN, where the sum of squares is really infinite.
    if CAN_OVERFLOW { m2 = select(unbounded_m2(values), m2, stored_is_finite(stored(offset))); }
    return Acc(stored(4.0), pivot, stored(offset), stored(m2));
}

fn merge_moments(a: Acc, b: Acc) -> Acc {
    if real(a.count) == 0.0 { return b; }
    if real(b.count) == 0.0 { return a; }
    let count = real(a.count) + real(b.count);
    let distance = difference(b.pivot, a.pivot) + (real(b.offset) - real(a.offset));
    let shift = distance * (real(b.count) / count);
    let within = real(a.m2) + real(b.m2);
    // In this order no product is larger than the result.
    var m2 = within + settled(shift * real(a.count)) * distance;
    // Beside an infinite sum of squares, the offset may be NaN.
    if CAN_OVERFLOW { m2 = select(within, m2, stored_is_finite(stored(within))); }
    return Acc(stored(count), a.pivot, stored(real(a.offset) + shift), stored(m2));
}

fn spread(acc: Acc, ddof: u32) -> Stored {
    let freedom = real(acc.count) - Real(ddof);
    if freedom <= 0.0 {
        // NumPy divides by zero.
        if stored_is_nan(acc.m2) { return acc.m2; }
        if stored_is_finite(acc.m2) && real(acc.m2) == 0.0 { return stored_nan(); }
        return stored_infinity(false);
    }
    let variance = stored_quotient(acc.m2, freedom);
    if TAKES_ROOT { return from_units(stored_root(variance)); }
    return from_units(from_units(variance));
}
