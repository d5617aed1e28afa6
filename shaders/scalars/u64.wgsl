const VALUE_IS_SIGNED = false;

fn value_to_bits(value: wycl_u64) -> wycl_u64 { return value; }
fn value_from_bits(bits: wycl_u64) -> wycl_u64 { return bits; }
fn value_to_real(value: wycl_u64) -> f32 { return wycl_u64_to_f32(value); }
