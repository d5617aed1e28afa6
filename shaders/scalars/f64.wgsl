// f64 on its bits alone, as for f32. Its arithmetic is in `real_64.wgsl`.

fn sign_mask(word: u32) -> u32 { return bitcast<u32>(bitcast<i32>(word) >> 31u); }

fn value_is_nan(value: wycl_f64) -> bool { return wycl_f64_is_nan(value); }
fn value_is_zero(value: wycl_f64) -> bool { return ((value.hi << 1u) | value.lo) == 0u; }

fn value_rank(value: wycl_f64) -> Rank {
    return Rank(value.lo ^ sign_mask(value.hi), value.hi ^ (sign_mask(value.hi) | 0x80000000u));
}

fn value_from_rank(rank: Rank) -> wycl_f64 {
    return wycl_f64(rank.lo ^ sign_mask(~rank.hi), rank.hi ^ (sign_mask(~rank.hi) | 0x80000000u));
}
