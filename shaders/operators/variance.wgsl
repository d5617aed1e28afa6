// Variance in any merge order. The mean is kept as an offset from a pivot, one of the values,
// so that data far from zero loses nothing. `m2` is the sum of squared deviations. Where squares
// could leave the range, the pivot, the offset and the deviations are under a scale of `scalars/powers.wgsl`.
//
// `builtin/statistics.rs` gives TAKES_ROOT, `moments` to make an accumulator, `scale_of`, and `scaled` to
// multiply a value by a factor. A `pivot_of` a value is the same, but settled: NVIDIA's compiler would
// otherwise subtract first and scale then, which overflows.

fn distance_to(value: Value, factor: Real, pivot: Value) -> Real { return settled(in_units(value_difference(scaled(value, factor), pivot))); }

fn moments_of(value: Value) -> Acc {
    var m2 = stored(0.0);
    if !stored_is_finite(stored(value_to_real(value))) { m2 = stored_nan(); }
    let scale = scale_for(value_to_real(value));
    return moments(1.0, pivot_of(value, from_top_word(scale)), 0.0, m2, scale);
}

// With a pivot among only four values, the subtraction cancels at most two bits.
fn moments_of_four(values: array<Value, 4>) -> Acc {
    let scale = scale_for_four(four_reals(values));
    let factor = from_top_word(scale);
    let pivot = pivot_of(values[0], factor);
    let others = vec3(distance_to(values[1], factor, pivot), distance_to(values[2], factor, pivot), distance_to(values[3], factor, pivot));
    let total = others.x + others.y + others.z;
    let offset = total * 0.25;
    return moments(4.0, pivot, offset, stored(dot(others, others) - offset * total), scale);
}

fn merge_moments(a: Acc, b: Acc) -> Acc {
    if real(a.count) == 0.0 { return b; }
    if real(b.count) == 0.0 { return a; }
    let count = real(a.count) + real(b.count);
    let scale = min(scale_of(a), scale_of(b));
    let a_factor = rescaling(scale_of(a), scale);
    let b_factor = rescaling(scale_of(b), scale);
    let pivot = scaled(a.pivot, a_factor);
    let offset = real(a.offset) * a_factor;
    let distance = distance_to(b.pivot, b_factor, pivot) + (real(b.offset) * b_factor - offset);
    let shift = distance * (real(b.count) / count);
    let within = real(a.m2) * a_factor * a_factor + real(b.m2) * b_factor * b_factor;
    return moments(count, pivot, offset + shift, stored(within + shift * real(a.count) * distance), scale);
}

// Welford's step, under the scale that `acc` has. That serves for values up to 2^40 times as large.
fn with_value(acc: Acc, value: Value) -> Acc {
    let factor = from_top_word(scale_of(acc));
    if real(acc.count) == 0.0 || exponent_field(stored(value_to_real(scaled(value, factor)))) >= BIAS + 40 {
        return merge_moments(acc, moments_of(value));
    }
    let count = real(acc.count) + 1.0;
    let distance = distance_to(value, factor, acc.pivot) - real(acc.offset);
    let shift = distance / count;
    return moments(count, acc.pivot, real(acc.offset) + shift, stored(real(acc.m2) + shift * real(acc.count) * distance), scale_of(acc));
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
    let unit = unit_of(scale_of(acc)) + select(0, 32, HAS_LARGE_UNIT);
    if TAKES_ROOT { return stored(times_power_of_two(real(stored_root(variance)), unit)); }
    return stored(times_power_of_two(real(variance), 2 * unit));
}
