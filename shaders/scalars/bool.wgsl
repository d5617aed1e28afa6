const VALUE_IS_SIGNED = false;

fn value_to_bits(value: bool) -> wycl_u64 { return wycl_u64(u32(value), 0u); }
fn value_from_bits(bits: wycl_u64) -> bool { return (bits.lo & 1u) != 0u; }
fn value_to_real(value: bool) -> f32 { return f32(value); }
