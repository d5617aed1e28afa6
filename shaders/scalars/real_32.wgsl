// Arithmetic in f32. `Real` is the type to compute in, and `Stored` the element that holds it.

alias Real = f32;
alias Stored = f32;

// The place of the exponent's field in the top word, and its bias.
const SHIFT = 23u;
const BIAS = 127;

fn top_word(x: Stored) -> u32 { return wycl_private_f32_bits(x); }
fn with_top_word(x: Stored, word: u32) -> Stored { return bitcast<f32>(word); }
// The first 12 digits.
fn upper_half(x: Real) -> Real { return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u); }
fn real(x: Stored) -> Real { return x; }
fn stored(x: Real) -> Stored { return x; }
fn stored_nan() -> Stored { return wycl_f32_from_bits(0x7fc00000u); }
fn stored_infinity(is_negative: bool) -> Stored { return wycl_f32_from_bits(0x7f800000u | (u32(is_negative) << 31u)); }
fn stored_is_nan(x: Stored) -> bool { return wycl_f32_is_nan(x); }
fn stored_is_negative(x: Stored) -> bool { return bitcast<i32>(x) < 0; }
fn stored_is_finite(x: Stored) -> bool { return (wycl_private_f32_bits(x) & 0x7f800000u) != 0x7f800000u; }
// The same value, which no compiler can regroup with the arithmetic around it. NVIDIA's would too.
fn settled(x: Real) -> Real { return bitcast<f32>(bitcast<u32>(x) + wycl_params.grid.zero); }
fn real_exp(x: Real) -> Real { return exp(x); }
fn real_log(x: Real) -> Real { return log(x); }
