// f32's format. With digits 8 bits apart, a shifted significand fits two additions.

const PRECISION = 24u;
const INFINITE_EXPONENT = 255u;
const DIGIT_BITS = 8u;

fn parts_of(value: f32) -> Parts {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 0xffu;
    let place = max(exponent, 1u) - 1u;
    // Taking the place from the exponent leaves the leading bit, where there is one.
    let significand = (bits & 0x7fffffffu) - (place << 23u);
    // The zero keeps fast math from dropping the test, as in `floats.wgsl`.
    let is_finite = exponent + wycl_private_zero() != INFINITE_EXPONENT;
    return Parts(bits >> 31u, place, wycl_u64(significand, 0u), is_finite);
}

// Values within 31 places of the largest add up in 64 bits, and are spread over the limbs together.
// For most data the first trip takes all four.
fn exact_of_four(values: array<f32, 4>) -> Acc {
    let parts = array(parts_of(values[0]), parts_of(values[1]), parts_of(values[2]), parts_of(values[3]));
    let places = vec4(parts[0].place, parts[1].place, parts[2].place, parts[3].place);
    var left = vec4(
        signed_significand(parts[0]).lo,
        signed_significand(parts[1]).lo,
        signed_significand(parts[2]).lo,
        signed_significand(parts[3]).lo,
    );
    var limbs = array<u32, LIMBS>();
    while any(left != vec4(0u)) {
        let live = select(vec4(31u), max(places, vec4(31u)), left != vec4(0u));
        let base = max(max(live.x, live.y), max(live.z, live.w)) - 31u;
        let taken = select(vec4(0u), left, places >= vec4(base));
        let shifts = (places - base) % 32u;
        let lo = taken << shifts;
        let hi = bitcast<vec4<u32>>((bitcast<vec4<i32>>(taken) >> vec4(1u)) >> (31u - shifts));
        let front = wycl_u64_add(wycl_u64(lo.x, hi.x), wycl_u64(lo.y, hi.y));
        let total = wycl_u64_add(front, wycl_u64_add(wycl_u64(lo.z, hi.z), wycl_u64(lo.w, hi.w)));
        limbs = add_limbs(limbs, spread(total, base));
        left -= taken;
    }
    let specials = specials_of(values[0]) | specials_of(values[1]) | specials_of(values[2]) | specials_of(values[3]);
    return Acc(limbs, wycl_u64(4u * u32(IS_MEAN), 0u), specials);
}

fn output_from_bits(bits: wycl_u64) -> f32 { return wycl_f32_from_bits(bits.lo); }
fn quiet_nan() -> wycl_u64 { return wycl_u64(0x7fc00000u, 0u); }
