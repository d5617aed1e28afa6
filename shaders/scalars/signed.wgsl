const VALUE_IS_SIGNED = true;

fn value_to_bits(value: i32) -> wycl_u64 { return wycl_u64_from_i64(wycl_i64_from_i32(value)); }
fn value_from_bits(bits: wycl_u64) -> i32 { return bitcast<i32>(bits.lo << (32u - RANK_BITS)) >> (32u - RANK_BITS); }
fn value_to_real(value: i32) -> f32 { return f32(value); }
