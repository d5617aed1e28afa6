// Present only in shaders that use f64 arithmetic. naga's `bitcast` keeps the number of
// components, so the way from two words leads through u64.

fn wycl_f64_to_native(x: wycl_f64) -> f64 { return bitcast<f64>((u64(x.hi) << 32u) | u64(x.lo)); }

fn wycl_f64_from_native(x: f64) -> wycl_f64 {
    let bits = bitcast<u64>(x);
    return wycl_f64(u32(bits), u32(bits >> 32u));
}
