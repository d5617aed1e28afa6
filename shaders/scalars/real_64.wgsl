// Arithmetic in f64, for which Vulkan has neither `exp` nor `log`.

alias Real = f64;
alias Stored = wycl_f64;

// ln 2 in two parts. The first has trailing zeros, so its small multiples are exact.
const LN2_HIGH = 0.693147180369123816490lf;
const LN2_LOW = 1.90821492927058770002e-10lf;

// The place of the exponent's field in the top word, and its bias.
const SHIFT = 20u;
const BIAS = 1023;

fn top_word(x: Stored) -> u32 { return x.hi; }
fn with_top_word(x: Stored, word: u32) -> Stored { return Stored(x.lo, word); }
// The first 26 digits.
fn upper_half(x: Real) -> Real { return real(Stored(stored(x).lo & 0xf8000000u, stored(x).hi)); }
fn real(x: Stored) -> Real { return wycl_f64_to_native(x); }
fn stored(x: Real) -> Stored { return wycl_f64_from_native(x); }
fn stored_nan() -> Stored { return Stored(0u, 0x7ff80000u); }
fn stored_infinity(is_negative: bool) -> Stored { return Stored(0u, 0x7ff00000u | (u32(is_negative) << 31u)); }
fn stored_is_nan(x: Stored) -> bool { return wycl_f64_is_nan(x); }
fn stored_is_negative(x: Stored) -> bool { return (x.hi >> 31u) != 0u; }
fn stored_is_finite(x: Stored) -> bool { return (x.hi & 0x7ff00000u) != 0x7ff00000u; }
fn settled(x: Real) -> Real { return real(Stored(stored(x).lo + wycl_params.grid.zero, stored(x).hi)); }
fn value_to_real(value: Stored) -> Real { return real(value); }
fn value_difference(a: Stored, b: Stored) -> Real { return real(a) - real(b); }

// For finite x <= 0: e^x = 2^-n e^r with |r| <= ln(2) / 2, where 14 terms of the series suffice.
fn real_exp(x: Real) -> Real {
    if x < -700.0 { return 0.0; }
    let n = u32(0.5 - x * 1.4426950408889634);
    let r = fma(Real(n), LN2_LOW, fma(Real(n), LN2_HIGH, x));
    let tail = 1.0 / 3628800.0 + r * (1.0 / 39916800.0 + r * (1.0 / 479001600.0 + r * (1.0 / 6227020800.0)));
    let middle = 1.0 / 720.0 + r * (1.0 / 5040.0 + r * (1.0 / 40320.0 + r * (1.0 / 362880.0 + r * tail)));
    let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * middle)))));
    return series * real(Stored(0u, (1023u - n) << 20u));
}

// For finite x >= 1: x = 2^n m with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)).
fn real_log(x: Real) -> Real {
    let bits = stored(x);
    let n = (bits.hi - 0x3fe6a09eu) >> 20u;
    let m = real(Stored(bits.lo, bits.hi - (n << 20u)));
    let s = (m - 1.0) / (m + 1.0);
    var series = 0.0lf;
    for (var k = 23; k > 0; k -= 2) { series = series * s * s + 1.0 / Real(k); }
    return Real(n) * LN2_HIGH + (Real(n) * LN2_LOW + 2.0 * s * series);
}
