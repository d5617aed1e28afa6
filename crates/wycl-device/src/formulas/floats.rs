//! The methods of floats. What only compares or moves bits needs no f64 arithmetic.

use std::cmp::Ordering;
use std::f32::consts;

use wycl_macros::formulas;

pub(super) static ALL: [&super::Formulas; 5] = [&EVERY, &HALF, &FULL, &DOUBLE, &SINGLE];

formulas! { EVERY for Half, Single, Double;
    pub fn to_bits(a);
    pub fn from_bits(bits);
    pub fn is_nan(a);
    fn magnitude(a) { (a.to_bits() << 1u32) >> 1u32 }
    fn infinity() { f32::INFINITY as _ }
    pub fn is_finite(a) { a.magnitude() < infinity().to_bits() }
    pub fn is_infinite(a) { a.magnitude() == infinity().to_bits() }
    pub fn is_sign_negative(a) { a.to_bits() != a.magnitude() }
    pub fn is_sign_positive(a) { a.to_bits() == a.magnitude() }
    pub fn copysign(a, sign) { from_bits(a.magnitude() | (sign.to_bits() ^ sign.magnitude())) }
    pub fn signum(a) { a.is_nan().pick(a, 1.0.copysign(a)) }

    pub fn min(a, b) { (a.is_nan() || b < a).pick(b, a) }
    pub fn max(a, b) { (a.is_nan() || b > a).pick(b, a) }
    pub fn clamp(a, low, high) {
        assert!(low <= high, "`clamp` has a minimum above its maximum, or a limit that is NaN");
        // Mesa's GL makes a `min` and a `max` of these, which lose NaN.
        a.is_nan().pick(a, (a < low).pick(low, (a > high).pick(high, a)))
    }
    pub fn partial_cmp(ref a, b) {
        let order = (a < b).pick(Ordering::Less, (a > b).pick(Ordering::Greater, Ordering::Equal));
        (!a.is_nan() && !b.is_nan()).then_some(order)
    }
    pub fn total_cmp(ref a, b) { a.rank().cmp(b.rank()) }
    fn rank(a) { a.is_sign_negative().pick(!a.magnitude().signed(), a.magnitude().signed()) }
}

formulas! { HALF for Half;
    pub fn to_f32(a) { a as f32 }
    pub fn to_f64(a) { a as f64 }
    pub fn from_f32(x) { x as _ }
    fn remainder(a, b) { (a as f32 % b as f32) as _ }
}

formulas! { FULL for Single, Double;
    pub fn sqrt(a);
    pub fn mul_add(a, b, c);
    pub fn abs(a) { from_bits(a.magnitude()) }
    pub fn fract(a) { a - a.trunc() }
    pub fn recip(a) { 1.0 / a }
    pub fn to_degrees(a) { a * 57.29577951308232 }
    pub fn to_radians(a) { a * 0.017453292519943295 }
    pub fn powi(a, n) {
        let mut power = 1.0;
        if n.unsigned_abs().is_known_below(9u32) {
            for _ in 0u32..n.unsigned_abs() { power *= a; }
        } else {
            let (mut base, mut left) = (a, n.unsigned_abs());
            while left > 0u32 {
                if left & 1u32 == 1u32 { power *= base; }
                (base, left) = (base * base, left >> 1u32);
            }
        }
        if n < 0i32 { 1.0 / power } else { power }
    }

    // WGSL's own `%` is far off where the quotient is large.
    fn remainder(a, b) {
        if !a.is_finite() || b.is_nan() || b.abs().to_bits() as u64 == 0u64 {
            f32::NAN as _
        } else if a.magnitude() < b.magnitude() {
            a
        } else {
            from_bits(a.magnitude().float_remainder(b.magnitude(), (bits() == 32u32).pick(23u32, 52u32))).copysign(a)
        }
    }
    pub fn rem_euclid(a, b) { let rest = a % b; (rest < 0.0).pick(rest + b.abs(), rest) }
    pub fn div_euclid(a, b) { let whole = (a / b).trunc(); (a % b < 0.0).pick(whole - b.signum(), whole) }
}

// Mesa's software adapters do not round an f64 above 2^24, and on the bits this needs no f64 arithmetic.
formulas! { DOUBLE for Double;
    pub fn trunc(a) { a.rounded(false, |_| 0u64) }
    pub fn floor(a) { a.rounded(a < 0.0, |unit| (a < 0.0).pick(unit - 1u64, 0u64)) }
    pub fn ceil(a) { -(-a).floor() }
    pub fn round(a) { a.rounded(a.abs() >= 0.5, |unit| unit >> 1u32) }
    pub fn round_ties_even(a) { a.rounded(a.abs() > 0.5, |unit| (unit >> 1u32) - (a.to_bits() & unit == 0u64) as u64) }
    // `bias` says what to add before the bits below `unit` are dropped.
    fn rounded(a, small_gives_one, bias) {
        let field = (a.magnitude() >> 52u32) as u32;
        let unit = 1u64 << (1075u32 - field);
        let whole = from_bits((a.to_bits() + bias(unit)) & !(unit - 1u64));
        (field >= 1075u32).pick(a, (field < 1023u32).pick(small_gives_one.pick(1.0, 0.0).copysign(a), whole))
    }
}

formulas! { SINGLE for Single;
    pub fn floor(a);
    pub fn ceil(a);
    pub fn trunc(a);
    pub fn round_ties_even(a);
    pub fn round(a) {
        let whole = a.trunc();
        (a.is_finite() && (a - whole).abs() >= 0.5).pick(whole + 1.0.copysign(a), whole)
    }
    pub fn exp(a);
    pub fn exp2(a);
    pub fn ln(a);
    pub fn log2(a);
    pub fn sin(a);
    pub fn cos(a);
    pub fn tan(a);
    pub fn asin(a);
    pub fn acos(a);
    pub fn atan(a);
    pub fn sinh(a);
    pub fn cosh(a);
    pub fn asinh(a);
    pub fn acosh(a);
    pub fn atanh(a);
    pub fn sin_cos(a) { (a.sin(), a.cos()) }
    pub fn log10(a) { a.log2() * consts::LOG10_2 }
    pub fn log(a, base) { a.log2() / base.log2() }
    pub fn cbrt(a) { a.abs().powf(1.0 / 3.0).copysign(a) }
    // Some drivers divide one infinite exponential by another.
    pub fn tanh(a) { (a.is_nan() || a.abs() > 10.0).pick(a.signum(), a.native_tanh()) }
    pub fn atan2(y, x) {
        let on_axis = (y == 0.0).pick(x.is_sign_negative().pick(consts::PI, 0.0), consts::FRAC_PI_2).copysign(y);
        (y.is_nan() || x.is_nan()).pick(f32::NAN, (y == 0.0 || x == 0.0).pick(on_axis, y.native_atan2(x)))
    }
    pub fn hypot(a, b) {
        let (long, short) = (a.abs().max(b.abs()), a.abs().min(b.abs()));
        let length = (short == 0.0).pick(long, long * (1.0 + (short / long) * (short / long)).sqrt());
        long.is_infinite().pick(long, (a.is_nan() || b.is_nan()).pick(f32::NAN, length))
    }
    // Near zero, series keep the digits that a sum with 1 would lose.
    pub fn exp_m1(a) {
        let series = a + a * a * (0.5 + a * (1.0 / 6.0 + a * (1.0 / 24.0 + a * (1.0 / 120.0 + a * (1.0 / 720.0)))));
        (a.abs() < 0.25).pick(series, a.exp() - 1.0)
    }
    pub fn ln_1p(a) {
        let ratio = a / (2.0 + a);
        let square = ratio * ratio;
        let series = 1.0 + square * (1.0 / 3.0 + square * (0.2 + square * (1.0 / 7.0)));
        (a.abs() < 0.25).pick(2.0 * ratio * series, (1.0 + a).ln())
    }
    // WGSL's `pow` is only for a finite base above zero.
    pub fn powf(a, b) {
        let (size, is_whole) = (a.abs(), b.trunc() == b);
        let is_extreme = size == 0.0 || size.is_infinite() || b.is_infinite();
        let power = is_extreme.pick(((size > 1.0) == (b > 0.0)).pick(f32::INFINITY, 0.0), size.native_pow(b));
        let is_negative = a.is_sign_negative() && is_whole && (0.5 * b).trunc() != 0.5 * b;
        let is_undefined = a.is_nan() || b.is_nan() || (a < 0.0 && a.is_finite() && !is_whole);
        let is_one = b == 0.0 || a == 1.0 || (size == 1.0 && b.is_infinite());
        is_one.pick(1.0, is_undefined.pick(f32::NAN, is_negative.pick(-power, power)))
    }
}
