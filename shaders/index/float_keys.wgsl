// The keys of floats, as `lib/keys.wgsl` has them, for a map whose keys have parts of several types.

fn float_key(bits: u32, sign: u32, infinity: u32) -> u32 {
    let magnitude = bits & (sign - 1u);
    let key = select(sign + magnitude, sign - magnitude, bits >= sign);
    return select(key, sign | (sign - 1u), magnitude > infinity);
}

fn f64_key(x: wycl_f64) -> wycl_u64 {
    let magnitude = wycl_u64(x.lo, x.hi & 0x7fffffffu);
    var key = wycl_u64(x.lo, x.hi | 0x80000000u);
    if x.hi >= 0x80000000u { key = wycl_u64_sub(wycl_u64(0u, 0x80000000u), magnitude); }
    if wycl_f64_is_nan(x) { key = wycl_u64(0xffffffffu, 0xffffffffu); }
    return key;
}
