const VALUE_IS_SIGNED = false;

fn value_to_bits(value: u32) -> wycl_u64 { return wycl_u64_from_u32(value); }
fn value_from_bits(bits: wycl_u64) -> u32 { return bits.lo & rank_top(); }
fn value_to_real(value: u32) -> f32 { return f32(value); }
