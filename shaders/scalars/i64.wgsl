const VALUE_IS_SIGNED = true;

fn value_to_bits(value: wycl_i64) -> wycl_u64 { return wycl_u64_from_i64(value); }
fn value_from_bits(bits: wycl_u64) -> wycl_i64 { return wycl_i64_from_u64(bits); }
fn value_to_real(value: wycl_i64) -> f32 { return wycl_i64_to_f32(value); }
