// log(sum(exp(x))) as a peak, and the sum of exp(x - peak) over the rest of the elements. That cannot
// overflow, and small terms are not lost beside the peak's own 1.
//
// `builtin/statistics.rs` gives SERIES_LIMIT.

// Halving keeps the difference finite.
fn scaled(x: Real, peak: Real) -> Real { return real_exp(2.0 * max(0.5 * x - 0.5 * peak, -400.0)); }

// Among peaks that are not both finite: NaN, then +inf, then a number, then -inf.
fn precedence(peak: Stored) -> u32 {
    let if_infinite = select(2u, 0u, stored_is_negative(peak));
    return select(select(if_infinite, 3u, stored_is_nan(peak)), 1u, stored_is_finite(peak));
}

fn merge_peaks(a: Acc, b: Acc) -> Acc {
    if stored_is_finite(a.peak) & stored_is_finite(b.peak) {
        let peak = max(real(a.peak), real(b.peak));
        let scale = scaled(min(real(a.peak), real(b.peak)), peak);
        let a_leads = real(a.peak) >= real(b.peak);
        let leading = select(real(b.rest), real(a.rest), a_leads);
        return Acc(stored(peak), stored(leading + scale * (1.0 + select(real(a.rest), real(b.rest), a_leads))));
    }
    if precedence(a.peak) >= precedence(b.peak) { return a; }
    return b;
}

fn peak_of(x: Real) -> Acc { return Acc(stored(x), Stored()); }

fn peak_of_finite(x: vec4<Real>) -> Acc {
    let higher = max(x.xy, x.zw);
    let lower = min(x.xy, x.zw);
    let peak = max(higher.x, higher.y);
    return Acc(stored(peak), stored(scaled(lower.x, peak) + scaled(lower.y, peak) + scaled(min(higher.x, higher.y), peak)));
}

fn peak_of_four(values: array<Value, 4>) -> Acc {
    let x = four_reals(values);
    let front_is_finite = stored_is_finite(stored(x.x)) & stored_is_finite(stored(x.y));
    if front_is_finite & stored_is_finite(stored(x.z)) & stored_is_finite(stored(x.w)) { return peak_of_finite(x); }
    var acc = peak_of(x.x);
    var rest = x;
    for (var n = 1; n < 4; n++) {
        rest = vec4(rest.y, rest.z, rest.w, rest.x);
        acc = merge_peaks(acc, peak_of(rest.x));
    }
    return acc;
}

// GPUs give the logarithm near 1 only to a fixed number of places, so there this takes the series of
// 2 atanh(x / (2 + x)). Nine terms suffice for f32 below 1, and for f64 below a quarter.
fn log_one_plus(x: Real) -> Real {
    let s = x / (2.0 + x);
    let z = s * s;
    let tail = 1.0 / 11.0 + z * (1.0 / 13.0 + z * (1.0 / 15.0 + z * (1.0 / 17.0)));
    let series = 1.0 + z * (1.0 / 3.0 + z * (1.0 / 5.0 + z * (1.0 / 7.0 + z * (1.0 / 9.0 + z * tail))));
    return select(real_log(1.0 + x), 2.0 * s * series, x < SERIES_LIMIT);
}

fn logarithm(acc: Acc) -> Stored {
    if !stored_is_finite(acc.peak) { return acc.peak; }
    return stored(real(acc.peak) + log_one_plus(real(acc.rest)));
}
