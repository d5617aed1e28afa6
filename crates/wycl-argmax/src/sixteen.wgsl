// The best of sixteen elements of up to 16 bits, after `search.wgsl`.

// The f32 of a narrower float has room for the place in its low bits. NaN ends up beyond either infinity.
fn packed_floats(a: Value, b: Value, c: Value, d: Value, n: u32) -> vec4<i32> {
    let bits = bitcast<vec4<i32>>(vec4(to_bits(a).x, to_bits(b).x, to_bits(c).x, to_bits(d).x));
    let masks = select(~bits, bits, LARGEST) >> vec4(31u);
    let places = n + vec4(0u, 1u, 2u, 3u);
    let low = 2u * select(15u - places, places, LAST) + vec4(kept_sign(a), kept_sign(b), kept_sign(c), kept_sign(d));
    return ((bits & vec4(0x7fffffff)) ^ masks) - masks + vec4<i32>(low);
}

fn nearest_float(v: array<Value, 16>) -> Near {
    let a = packed_floats(v[0], v[1], v[2], v[3], 0u);
    let b = packed_floats(v[4], v[5], v[6], v[7], 4u);
    let c = packed_floats(v[8], v[9], v[10], v[11], 8u);
    let d = packed_floats(v[12], v[13], v[14], v[15], 12u);
    let highs = max(max(a, b), max(c, d));
    let lows = min(min(a, b), min(c, d));
    let top = max(max(highs.x, highs.y), max(highs.z, highs.w));
    if (top > 0x7f80001f) | (min(min(lows.x, lows.y), min(lows.z, lows.w)) < -0x7f800000) {
        let front = nearer(nearest_of_four(v[0], v[1], v[2], v[3], 0u), nearest_of_four(v[4], v[5], v[6], v[7], 4u));
        return nearer(front, nearer(nearest_of_four(v[8], v[9], v[10], v[11], 8u), nearest_of_four(v[12], v[13], v[14], v[15], 12u)));
    }
    let word = bitcast<u32>(top);
    return Near(Words((word & ~31u) + select(0x7fffffffu, 0x80000000u, LARGEST), 0u), (word ^ select(30u, 0u, LAST)) & 31u);
}

fn best_of_sixteen(v: array<Value, 16>, index: wycl_u64, step: u32, leap: u32) -> Acc {
    var best: Near;
    if IS_FLOAT {
        best = nearest_float(v);
    } else {
        let front = max(top_of_four(v[0], v[1], v[2], v[3], 0u), top_of_four(v[4], v[5], v[6], v[7], 4u));
        best = unpacked(max(front, max(top_of_four(v[8], v[9], v[10], v[11], 8u), top_of_four(v[12], v[13], v[14], v[15], 12u))));
    }
    return placed(best, index, ((best.place >> 1u) & 7u) * step + (best.place >> 4u) * leap);
}
