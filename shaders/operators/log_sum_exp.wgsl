// log(sum(exp(x))) as a peak and the sum of exp(x - peak), which cannot overflow.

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
        let leading = select(real(b.sum), real(a.sum), a_leads);
        return Acc(stored(peak), stored(leading + scale * select(real(a.sum), real(b.sum), a_leads)));
    }
    if precedence(a.peak) >= precedence(b.peak) { return a; }
    return b;
}

fn peak_of(x: Real) -> Acc { return Acc(stored(x), stored(1.0)); }

fn four_reals(values: array<Value, 4>) -> vec4<Real> {
    return vec4(value_to_real(values[0]), value_to_real(values[1]), value_to_real(values[2]), value_to_real(values[3]));
}

fn peak_of_finite(x: vec4<Real>) -> Acc {
    let peak = max(max(x.x, x.y), max(x.z, x.w));
    return Acc(stored(peak), stored((scaled(x.x, peak) + scaled(x.y, peak)) + (scaled(x.z, peak) + scaled(x.w, peak))));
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

fn logarithm(acc: Acc) -> Stored {
    if !stored_is_finite(acc.peak) { return acc.peak; }
    return stored(real(acc.peak) + real_log(real(acc.sum)));
}
