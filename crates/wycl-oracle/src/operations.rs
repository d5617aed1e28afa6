//! The operations that closures are made of, for `build.rs`.
//!
//! `Own` is the type in question, and `$u32` any expression of that type. `$leaf` is an input of the own type, for what
//! could see the sign of a zero or of a NaN that was computed. `$moderate`, `$positive` and `$unit` are inputs of f32.
//!
//! Operators may overflow. Methods such as `pow` do not, since the linker may take those from a crate that checks.

/// The types that have it, the type of its result, and some texts.
pub(crate) type Operation = (&'static str, &'static str, &'static [&'static str]);

pub(crate) const CASTS: &str = "u8 i8 u16 i16 u32 i32 u64 i64 f32 f64";
const INTEGERS: &str = "u8 i8 u16 i16 u32 i32 u64 i64";
const SIGNED: &str = "i8 i16 i32 i64";
const UNSIGNED: &str = "u8 u16 u32 u64";
const FLOATS: &str = "f16 bf16 f32 f64";

/// These give the host's bits, so each can be an operand of another.
pub(crate) const EXACT: &[Operation] = &[
    (
        INTEGERS,
        "Own",
        &[
            "$Own + $Own",
            "$Own - $Own",
            "$Own * $Own",
            "($Own & $Own) | ($Own ^ !$Own)",
            "$Own << $u32",
            "$Own >> $i8",
            "($Own << 3) ^ ($Own >> $u64)",
            "{ let (a, b) = ($Own, $Own); if a.checked_div(b).is_some() { a / b } else { a } }",
            "{ let (a, b) = ($Own, $Own); if a.checked_rem(b).is_some() { a % b } else { b } }",
            "$Own / 7 + $Own % 10",
            "{ let b = $Own; if b == 0 { 1 } else { $Own.wrapping_div(b) ^ $Own.wrapping_rem(b) } }",
            "{ let (a, b) = ($Own, $Own); match a.checked_div(b) { Some(q) => q + a.div_euclid(b) * a.rem_euclid(b), None => a } }",
            "$Own.wrapping_add($Own).wrapping_mul($Own).wrapping_sub($Own.wrapping_neg())",
            "$Own.wrapping_shl($u32) ^ $Own.wrapping_shr($u32)",
            "$Own.saturating_add($Own)",
            "$Own.saturating_sub($Own)",
            "$Own.saturating_mul($Own)",
            "$Own.checked_add($Own).unwrap_or(5) ^ $Own.checked_sub($Own).unwrap_or(9)",
            "$Own.checked_mul($Own).map_or(3, |product| product + 1)",
            "$Own.min($Own) - $Own.max($Own)",
            "{ let (a, b) = ($Own, $Own); $Own.clamp(a.min(b), a.max(b)) }",
            "($Own % 6).pow(3) + $Own.wrapping_pow($u32)",
            "$Own.rotate_left($u32) ^ $Own.rotate_right($u32)",
            "$Own.reverse_bits() - $Own.swap_bytes()",
            "Own::from_le_bytes($Own.to_le_bytes().map(|byte| byte * 3 + $u8))",
            "{ let mut s = $Own; s += $Own; s *= $Own; s >>= 1; s -= $Own; s ^= $Own; s }",
            "{ let (mut s, a) = ($Own, $Own); for n in (0..$u8 % 7).rev() { if n == 4 { continue; } s = s * 3 + a; if s % 5 == 0 { break; } } s }",
            "{ let a = $Own; (a.saturating_sub(3)..=a).step_by(2).fold($Own, |all, n| all * 5 + n) }",
            "match $Own { 0 => $Own, n @ 1..=99 if $bool => n, Own::MAX => 7, _ => $Own }",
            "[$Own, $Own, $Own][$u8 as usize % 3]",
            "$bool as Own",
        ],
    ),
    (
        INTEGERS,
        "u32",
        &[
            "$Own.count_ones() + 100 * $Own.count_zeros()",
            "$Own.leading_zeros() + 100 * $Own.trailing_zeros()",
            "$Own.leading_ones() + 100 * $Own.trailing_ones() + 10_000 * $Own.max(1).ilog2()",
            "{ let (a, b) = ($Own, $Own); u32::from(a.overflowing_add(b).1) + 2 * u32::from(a.overflowing_sub(b).1) + 4 * u32::from(a.overflowing_mul(b).1) }",
        ],
    ),
    (INTEGERS, "u64", &["u64::from($Own.abs_diff($Own))"]),
    (INTEGERS, "i8", &["$Own.cmp(&$Own).reverse().then($Own.partial_cmp(&$Own).unwrap()) as i8"]),
    (
        SIGNED,
        "Own",
        &[
            "-$Own",
            "$Own.max(-Own::MAX).abs() + $Own.signum()",
            "$Own.wrapping_abs() ^ ($Own.unsigned_abs() >> 1).cast_signed()",
        ],
    ),
    (SIGNED, "bool", &["$Own.is_negative() != $Own.is_positive()"]),
    (
        UNSIGNED,
        "Own",
        &[
            "$Own.div_ceil($Own.max(1)) ^ ($Own / 2).next_multiple_of($Own / 2 + 1)",
            "($Own / 2).next_power_of_two() ^ $Own.midpoint($Own)",
        ],
    ),
    (UNSIGNED, "bool", &["$Own.is_power_of_two() ^ $Own.is_multiple_of($Own)"]),
    (
        "bool u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64",
        "u8",
        &[
            "{ let (a, b) = ($Own, $Own); [a == b, a != b, a < b, a <= b, a > b, a >= b].iter().fold(0u8, |all, &holds| 2 * all + holds as u8) }",
        ],
    ),
    (
        "bool",
        "bool",
        &[
            "$bool && !$bool || $bool",
            "($bool & $bool) | ($bool ^ $bool)",
            "($u8, $f32) < ($u8, $f32)",
            "($bool, $i64) >= ($bool, $i64)",
            "[$bool, $bool] != [$bool, $bool]",
            "$bool.then_some($i16) <= $bool.then(|| $i16)",
            "($i32..$i32).contains(&$i32) ^ ($f32..=$f32).contains(&$f32)",
        ],
    ),
    (
        "usize",
        "u64",
        &[
            "($u16 as usize * $u16 as usize + $u8 as usize) as u64",
            "($u32 as usize / ($u8 as usize + 1) % 1000) as u64",
            "(($u16 as usize) << ($u8 % 16) | $u32 as usize >> ($u8 % 64)) as u64",
            "($u32 as usize).saturating_sub($u16 as usize).abs_diff($u32 as usize).div_ceil(3) as u64",
            "(($u8 as usize).pow($u32 % 5) ^ ($u16 as usize).next_power_of_two()) as u64",
            "($f32.min(1e9) as usize + $f64.min(3e9) as usize) as u64",
        ],
    ),
    (
        FLOATS,
        "Own",
        &[
            "-$Own",
            "$Own.min($Own)",
            "$Own.max($Own)",
            "$Own % $Own",
            "$leaf.signum()",
            "$leaf.copysign($leaf)",
            "{ let (a, b) = ($Own, $Own); if a <= b { $Own.clamp(a, b) } else { a } }",
        ],
    ),
    (
        FLOATS,
        "u8",
        &[
            "{ let a = $Own; u8::from(a.is_nan()) + 2 * u8::from(a.is_finite()) + 4 * u8::from(a.is_infinite()) }",
            "u8::from($leaf.is_sign_negative()) + 2 * u8::from($leaf.is_sign_positive())",
        ],
    ),
    (
        FLOATS,
        "i8",
        &[
            "$leaf.total_cmp(&$leaf) as i8",
            "$Own.partial_cmp(&$Own).map_or(9, |order| order as i8)",
        ],
    ),
    (FLOATS, "u64", &["u64::from(Own::from_bits($leaf.to_bits()).to_bits())"]),
    (
        "f32 f64",
        "Own",
        &[
            "$Own.abs()",
            "$Own.floor()",
            "$Own.ceil()",
            "$Own.trunc()",
            "$Own.round()",
            "$Own.round_ties_even()",
        ],
    ),
    ("f16 bf16", "Own", &["Own::from_f32($f32)", "Own::from($u8)"]),
    ("f16 bf16", "f32", &["$Own.to_f32()"]),
    ("f16 bf16", "f64", &["$Own.to_f64()"]),
    // A factor is an input, since a driver may take the product of a constant zero and an infinity for zero.
    ("f16", "f16", &["$f16 + $f16", "$f16 - $f16", "$leaf * $leaf + $f16"]),
];

const ULP: f64 = f32::EPSILON as f64;
/// A device may take a result that is any smaller for zero.
const TINY: f64 = f32::MIN_POSITIVE as f64;

/// Each comes with an absolute and a relative error, whose sum is what WGSL allows or follows from that.
pub(crate) const INEXACT: &[(Operation, [f64; 2])] = &[
    (
        (
            "f32",
            "f32",
            &[
                "$leaf + $leaf",
                "$leaf - $leaf",
                "$leaf * $leaf",
                "$moderate.fract()",
                "$moderate.rem_euclid($positive)",
            ],
        ),
        [TINY, ULP],
    ),
    (("bf16", "bf16", &["$leaf + $leaf", "$leaf - $leaf", "$leaf * $leaf"]), [TINY, 0.0]),
    (
        ("f16 bf16", "Own", &["Own::from_f32($moderate) / Own::from_f32($positive)"]),
        [1e-7, 1.0 / 128.0],
    ),
    (
        (
            "f32",
            "f32",
            &[
                "$moderate / $positive",
                "$positive.recip()",
                "$moderate.to_degrees()",
                "$moderate.to_radians()",
            ],
        ),
        [0.0, 3.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &[
                "$positive.sqrt()",
                "$moderate.hypot($moderate)",
                "$moderate.powi(3)",
                "$positive.powi(-2)",
            ],
        ),
        [0.0, 8.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &["$positive.mul_add($positive, $positive)", "$positive.powi($i8 as i32 % 12)"],
        ),
        [0.0, 16.0 * ULP],
    ),
    (("f32", "f32", &["($moderate * 4.0).round().div_euclid(-2.0)"]), [0.0, 0.0]),
    (
        ("f32", "f32", &["$moderate.exp()", "$moderate.exp2()", "$moderate.cosh()"]),
        [0.0, 16.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &[
                "$moderate.exp_m1()",
                "($unit * 1e-9).exp_m1()",
                "$positive.ln_1p()",
                "($unit * 1e-9).ln_1p()",
            ],
        ),
        [0.0, 32.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &["$positive.ln()", "$positive.log2()", "$positive.log10()", "$positive.log(7.0)"],
        ),
        [4.0 * ULP, 8.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &["$positive.powf($moderate)", "$moderate.powf(($i8 % 5) as f32)", "$moderate.cbrt()"],
        ),
        [0.0, 128.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &[
                "$leaf.powf(0.0)",
                "0f32.powf($leaf)",
                "$leaf.powf(f32::INFINITY)",
                "(-$positive).powf(0.5)",
                "(-1f32).powf($leaf.trunc() % 8.0)",
            ],
        ),
        [0.0, 128.0 * ULP],
    ),
    (
        ("f32", "f32", &["$moderate.sin()", "$moderate.cos()", "$moderate.sin_cos().1"]),
        [1.0 / 2048.0, 0.0],
    ),
    (("f32", "f32", &["$unit.tan()", "$unit.asin()", "$unit.acos()"]), [1.0 / 256.0, 0.0]),
    (
        (
            "f32",
            "f32",
            &[
                "$moderate.atan()",
                "$moderate.atan2($moderate)",
                "0f32.atan2($leaf)",
                "$leaf.atan2(0.0)",
            ],
        ),
        [TINY, 4096.0 * ULP],
    ),
    (
        (
            "f32",
            "f32",
            &[
                "$moderate.sinh()",
                "$leaf.tanh()",
                "$moderate.asinh()",
                "($positive + 1.5).acosh()",
                "(0.9 * $unit).atanh()",
            ],
        ),
        [1e-5, 32.0 * ULP],
    ),
];

/// The same for what needs an adapter with f64 arithmetic, whose functions may be no better than those of f32.
pub(crate) const IN_F64: &[(Operation, [f64; 2])] = &[
    (
        (
            "f64",
            "f64",
            &["$leaf + $leaf", "$leaf - $leaf", "$leaf * $leaf", "f64::from($moderate).fract()"],
        ),
        [f64::MIN_POSITIVE, f64::EPSILON],
    ),
    (
        (
            "f64",
            "f64",
            &[
                "f64::from($moderate) / f64::from($positive)",
                "f64::from($positive).sqrt()",
                "f64::from($positive).powi(-3)",
            ],
        ),
        [0.0, 8.0 * ULP],
    ),
];
