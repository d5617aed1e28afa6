// Present only in shaders that use f64 arithmetic.

fn wycl_f64_to_native(x: wycl_f64) -> f64 { return bitcast<f64>(vec2(x.lo, x.hi)); }

fn wycl_f64_from_native(x: f64) -> wycl_f64 {
    let words = bitcast<vec2<u32>>(x);
    return wycl_f64(words.x, words.y);
}
