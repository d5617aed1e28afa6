// 64-bit integers as pairs of words. Users' WGSL may call all of these.

struct wycl_u64 { lo: u32, hi: u32 }
struct wycl_i64 { lo: u32, hi: i32 }

fn wycl_u64_from_u32(x: u32) -> wycl_u64 { return wycl_u64(x, 0u); }
fn wycl_i64_from_i32(x: i32) -> wycl_i64 { return wycl_i64(bitcast<u32>(x), x >> 31u); }
fn wycl_u64_from_i64(x: wycl_i64) -> wycl_u64 { return wycl_u64(x.lo, bitcast<u32>(x.hi)); }
fn wycl_i64_from_u64(x: wycl_u64) -> wycl_i64 { return wycl_i64(x.lo, bitcast<i32>(x.hi)); }

fn wycl_u64_add(a: wycl_u64, b: wycl_u64) -> wycl_u64 {
    let lo = a.lo + b.lo;
    return wycl_u64(lo, a.hi + b.hi + u32(lo < a.lo));
}

fn wycl_u64_sub(a: wycl_u64, b: wycl_u64) -> wycl_u64 {
    return wycl_u64(a.lo - b.lo, a.hi - b.hi - u32(a.lo < b.lo));
}

fn wycl_u64_mul(a: wycl_u64, b: wycl_u64) -> wycl_u64 {
    // WGSL has no high half of a product, so build it from 16-bit halves.
    let x = vec2(a.lo & 0xffffu, a.lo >> 16u);
    let y = vec2(b.lo & 0xffffu, b.lo >> 16u);
    let first = x.y * y.x + ((x.x * y.x) >> 16u);
    let second = x.x * y.y + (first & 0xffffu);
    let high = x.y * y.y + (first >> 16u) + (second >> 16u);
    return wycl_u64(a.lo * b.lo, high + a.lo * b.hi + a.hi * b.lo);
}

fn wycl_u64_equal(a: wycl_u64, b: wycl_u64) -> bool { return (a.lo == b.lo) & (a.hi == b.hi); }

fn wycl_u64_less(a: wycl_u64, b: wycl_u64) -> bool {
    return (a.hi < b.hi) | ((a.hi == b.hi) & (a.lo < b.lo));
}

fn wycl_u64_to_f32(x: wycl_u64) -> f32 { return f32(x.hi) * 4294967296.0 + f32(x.lo); }

fn wycl_i64_add(a: wycl_i64, b: wycl_i64) -> wycl_i64 {
    return wycl_i64_from_u64(wycl_u64_add(wycl_u64_from_i64(a), wycl_u64_from_i64(b)));
}

fn wycl_i64_sub(a: wycl_i64, b: wycl_i64) -> wycl_i64 {
    return wycl_i64_from_u64(wycl_u64_sub(wycl_u64_from_i64(a), wycl_u64_from_i64(b)));
}

fn wycl_i64_mul(a: wycl_i64, b: wycl_i64) -> wycl_i64 {
    return wycl_i64_from_u64(wycl_u64_mul(wycl_u64_from_i64(a), wycl_u64_from_i64(b)));
}

fn wycl_i64_equal(a: wycl_i64, b: wycl_i64) -> bool { return (a.lo == b.lo) & (a.hi == b.hi); }

fn wycl_i64_less(a: wycl_i64, b: wycl_i64) -> bool {
    return (a.hi < b.hi) | ((a.hi == b.hi) & (a.lo < b.lo));
}

fn wycl_i64_to_f32(x: wycl_i64) -> f32 {
    let bits = wycl_u64_from_i64(x);
    let negated = wycl_u64_sub(wycl_u64(), bits);
    return select(wycl_u64_to_f32(bits), -wycl_u64_to_f32(negated), x.hi < 0);
}
