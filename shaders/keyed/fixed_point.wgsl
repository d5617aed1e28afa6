// The f32 nearest to a sum that `fold.wgsl` left, by `operators/round.wgsl`.

const WORDS = 3u;
const PRECISION = 24u;
const INFINITE_EXPONENT = 255u;

fn float_of_sum(words: array<u32, 3>, peak: u32) -> f32 {
    var bits = rounded_quotient(words, wycl_u64(1u, 0u), 33 - i32(max(peak >> 24u, 1u))).lo;
    if peak >= 0xff000000u {
        let is_nan = peak > 0xff000001u || (peak == 0xff000001u && words[0] != 0u);
        bits = select(0x7f800000u | (peak << 31u), 0x7fc00000u, is_nan);
    }
    return wycl_f32_from_bits(bits);
}

// The same for words of `operators/norm.wgsl`: the sum under the exponent of 1, and then under the peak's.
fn squares_of_sum(words: array<u32, 3>, peak: u32) -> u32 {
    const TOO_LARGE = 509u << 23u;
    let field = peak & 0xff800000u;
    let growth = bitcast<u32>(float_of_sum(words, 127u << 24u)) - (127u << 23u);
    return select(field + min(growth, TOO_LARGE - field), peak, peak == 0u || peak >= TOO_LARGE);
}
