// f32, and the 16-bit floats that widen to it. Ranks come from the bits: NaNs lie beyond the
// infinities at both ends, and -0 lies below +0.

fn sign_mask(word: u32) -> u32 { return bitcast<u32>(bitcast<i32>(word) >> 31u); }

fn value_is_nan(value: f32) -> bool { return wycl_f32_is_nan(value); }
fn value_is_zero(value: f32) -> bool { return (wycl_private_f32_bits(value) & 0x7fffffffu) == 0u; }

fn value_rank(value: f32) -> Rank {
    let bits = bitcast<u32>(value);
    return bits ^ (sign_mask(bits) | 0x80000000u);
}

fn value_from_rank(rank: Rank) -> f32 { return wycl_f32_from_bits(rank ^ (sign_mask(~rank) | 0x80000000u)); }
fn value_to_real(value: f32) -> f32 { return value; }
fn value_difference(a: f32, b: f32) -> f32 { return a - b; }
