// Whether floats are equal, where NaN equals NaN and -0 equals +0. The bits decide, since a comparison
// may take a subnormal for zero.

fn f32_ties(a: f32, b: f32) -> bool {
    let x = wycl_private_f32_bits(a);
    let y = wycl_private_f32_bits(b);
    return (x == y) | (((x | y) << 1u) == 0u) | (wycl_f32_is_nan(a) & wycl_f32_is_nan(b));
}

fn f64_ties(a: wycl_f64, b: wycl_f64) -> bool {
    let are_zero = (((a.hi | b.hi) << 1u) | a.lo | b.lo) == 0u;
    return ((a.lo == b.lo) & (a.hi == b.hi)) | are_zero | (wycl_f64_is_nan(a) & wycl_f64_is_nan(b));
}
