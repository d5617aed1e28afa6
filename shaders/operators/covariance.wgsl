// Covariance and correlation in any merge order. As in `variance.wgsl`, each mean is an offset from one
// of the values, here `x` and `y`, and each side may have its own scale. `xy`, `xx` and `yy` are sums of
// products of deviations, and the last two stay zero unless CORRELATES. A `vec2` has both sides.
//
// `builtin/pairs.rs` gives CORRELATES, `comoments` to make an accumulator, `scales_of`,
// and the `x_` and `y_` names for each side's type.

fn if_correlating(squares: vec2<Real>) -> vec2<Real> { return select(vec2<Real>(), squares, CORRELATES); }
fn factors_of(scales: vec2<u32>) -> vec2<Real> { return vec2(from_top_word(scales.x), from_top_word(scales.y)); }
fn scaled(value: Value, factors: vec2<Real>) -> Value { return Value(x_scaled(value._0, factors.x), y_scaled(value._1, factors.y)); }
fn pivots_of(value: Value, factors: vec2<Real>) -> Value { return Value(x_pivot_of(value._0, factors.x), y_pivot_of(value._1, factors.y)); }

fn distances_to(value: Value, factors: vec2<Real>, pivots: Value) -> vec2<Real> {
    let own = scaled(value, factors);
    return vec2(x_difference(own._0, pivots._0), y_difference(own._1, pivots._1));
}

fn comoments_of(value: Value) -> Acc {
    var xy = stored(0.0);
    if !stored_is_finite(stored(x_real(value._0))) || !stored_is_finite(stored(y_real(value._1))) { xy = stored_nan(); }
    let scales = vec2(scale_for(x_real(value._0)), scale_for(y_real(value._1)));
    return comoments(pivots_of(value, factors_of(scales)), 1.0, vec2<Real>(), xy, vec2<Real>(), scales);
}

fn comoments_of_four(values: array<Value, 4>) -> Acc {
    let scales = vec2(
        scale_for_four(vec4(x_real(values[0]._0), x_real(values[1]._0), x_real(values[2]._0), x_real(values[3]._0))),
        scale_for_four(vec4(y_real(values[0]._1), y_real(values[1]._1), y_real(values[2]._1), y_real(values[3]._1))),
    );
    let factors = factors_of(scales);
    let pivots = pivots_of(values[0], factors);
    let b = distances_to(values[1], factors, pivots);
    let c = distances_to(values[2], factors, pivots);
    let d = distances_to(values[3], factors, pivots);
    let totals = b + c + d;
    let offsets = totals * 0.25;
    let xy = b.x * b.y + c.x * c.y + d.x * d.y - offsets.x * totals.y;
    return comoments(pivots, 4.0, offsets, stored(xy), if_correlating(b * b + c * c + d * d - offsets * totals), scales);
}

fn rescalings(acc: Acc, scales: vec2<u32>) -> vec2<Real> {
    return vec2(rescaling(scales_of(acc).x, scales.x), rescaling(scales_of(acc).y, scales.y));
}

fn offsets_of(acc: Acc) -> vec2<Real> { return vec2(real(acc.x_offset), real(acc.y_offset)); }

// `xy`, `xx` and `yy` under other scales.
fn sums_of(acc: Acc, factors: vec2<Real>) -> vec3<Real> { return vec3(real(acc.xy), real(acc.xx), real(acc.yy)) * factors.xxy * factors.yxy; }

fn merge_comoments(a: Acc, b: Acc) -> Acc {
    if real(a.count) == 0.0 { return b; }
    if real(b.count) == 0.0 { return a; }
    let count = real(a.count) + real(b.count);
    let scales = min(scales_of(a), scales_of(b));
    let a_factors = rescalings(a, scales);
    let b_factors = rescalings(b, scales);
    let pivots = scaled(Value(a.x, a.y), a_factors);
    let offsets = offsets_of(a) * a_factors;
    let distances = distances_to(Value(b.x, b.y), b_factors, pivots) + (offsets_of(b) * b_factors - offsets);
    let shifts = distances * (real(b.count) / count);
    let sums = sums_of(a, a_factors) + sums_of(b, b_factors) + (shifts * real(a.count)).xxy * distances.yxy;
    return comoments(pivots, count, offsets + shifts, stored(sums.x), if_correlating(sums.yz), scales);
}

fn covariance(acc: Acc, ddof: u32) -> Stored {
    let freedom = real(acc.count) - Real(ddof);
    if stored_is_nan(acc.xy) || !stored_is_finite(acc.x_offset) || !stored_is_finite(acc.y_offset) { return stored_nan(); }
    if freedom <= 0.0 {
        // NumPy divides by zero.
        if stored_is_finite(acc.xy) && real(acc.xy) == 0.0 { return stored_nan(); }
        return stored_infinity(stored_is_negative(acc.xy));
    }
    let scaled = settled(real(stored_quotient(acc.xy, freedom)) * x_unit) * y_unit;
    return stored(times_power_of_two(scaled, unit_of(scales_of(acc).x) + unit_of(scales_of(acc).y)));
}

fn correlation(acc: Acc) -> Stored {
    let are_finite = stored_is_finite(acc.xy) && stored_is_finite(acc.xx) && stored_is_finite(acc.yy);
    if !are_finite || real(acc.xx) == 0.0 || real(acc.yy) == 0.0 { return stored_nan(); }
    return stored(clamp(settled(real(acc.xy) / sqrt(real(acc.xx))) / sqrt(real(acc.yy)), -1.0, 1.0));
}
