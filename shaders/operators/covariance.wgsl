// Covariance and correlation in any merge order. As in `variance.wgsl`, each mean is an offset from one
// of the values, here `x` and `y`. `xy`, `xx` and `yy` are sums of products of deviations, and the last
// two stay zero unless CORRELATES.
//
// `builtin/pairs.rs` gives CORRELATES, and the `x_` and `y_` names for each side's type.

fn if_correlating(square: Real) -> Stored { return stored(select(Real(0.0), square, CORRELATES)); }

fn comoments_of(value: Value) -> Acc {
    var xy = stored(0.0);
    if !stored_is_finite(stored(x_real(value._0))) || !stored_is_finite(stored(y_real(value._1))) { xy = stored_nan(); }
    return Acc(value._0, value._1, stored(1.0), Stored(), Stored(), xy, Stored(), Stored());
}

fn comoments_of_four(values: array<Value, 4>) -> Acc {
    let x = values[0]._0;
    let y = values[0]._1;
    let xs = vec4(0.0, x_difference(values[1]._0, x), x_difference(values[2]._0, x), x_difference(values[3]._0, x));
    let ys = vec4(0.0, y_difference(values[1]._1, y), y_difference(values[2]._1, y), y_difference(values[3]._1, y));
    let x_offset = (xs.y + xs.z + xs.w) * 0.25;
    let y_offset = (ys.y + ys.z + ys.w) * 0.25;
    let dx = xs - x_offset;
    let dy = ys - y_offset;
    let xy = stored(dot(dx, dy));
    return Acc(x, y, stored(4.0), stored(x_offset), stored(y_offset), xy, if_correlating(dot(dx, dx)), if_correlating(dot(dy, dy)));
}

fn merge_comoments(a: Acc, b: Acc) -> Acc {
    if real(a.count) == 0.0 { return b; }
    if real(b.count) == 0.0 { return a; }
    let count = real(a.count) + real(b.count);
    let share = real(b.count) / count;
    let dx = x_difference(b.x, a.x) + (real(b.x_offset) - real(a.x_offset));
    let dy = y_difference(b.y, a.y) + (real(b.y_offset) - real(a.y_offset));
    // In this order no product is larger than the result.
    let weighted_x = settled(dx * share * real(a.count));
    let weighted_y = settled(dy * share * real(a.count));
    return Acc(
        a.x,
        a.y,
        stored(count),
        stored(real(a.x_offset) + dx * share),
        stored(real(a.y_offset) + dy * share),
        stored(real(a.xy) + real(b.xy) + weighted_x * dy),
        if_correlating(real(a.xx) + real(b.xx) + weighted_x * dx),
        if_correlating(real(a.yy) + real(b.yy) + weighted_y * dy),
    );
}

fn covariance(acc: Acc, ddof: u32) -> Stored {
    let freedom = real(acc.count) - Real(ddof);
    if stored_is_nan(acc.xy) { return acc.xy; }
    if freedom <= 0.0 {
        // NumPy divides by zero.
        if stored_is_finite(acc.xy) && real(acc.xy) == 0.0 { return stored_nan(); }
        return stored_infinity(stored_is_negative(acc.xy));
    }
    return stored(settled(real(stored_quotient(acc.xy, freedom)) * x_unit) * y_unit);
}

fn correlation(acc: Acc) -> Stored {
    let are_finite = stored_is_finite(acc.xy) && stored_is_finite(acc.xx) && stored_is_finite(acc.yy);
    if !are_finite || real(acc.xx) == 0.0 || real(acc.yy) == 0.0 { return stored_nan(); }
    return stored(clamp(settled(real(acc.xy) / sqrt(real(acc.xx))) / sqrt(real(acc.yy)), -1.0, 1.0));
}
