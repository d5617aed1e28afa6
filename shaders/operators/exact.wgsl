// The exact sum: a two's complement number in units of the least subnormal, with 64 bits to
// spare, so that no order of additions can round or overflow. Long rows use bins instead, one for
// each digit and each kind of special value, and carry only once for each workgroup.
//
// `builtin/exact.rs` gives LIMBS, DIGITS and IS_MEAN, and the three functions that do something to
// every limb: `spread`, `add_limbs` and `leading_words`. It writes those out, because a loop would
// index the limbs at run time. That puts them in slow memory, and takes lavapipe seconds to compile.

// Bits of `specials`, and the bins after the digits.
const PLUS_INFINITY = 0u;
const MINUS_INFINITY = 1u;
const NOT_A_NUMBER = 2u;
const COUNT_BIN = DIGITS + 3u;

struct Parts {
    sign: u32,
    // The place of the significand's lowest bit.
    place: u32,
    significand: wycl_u64,
    is_finite: bool,
}

fn special_kind(value: Value) -> u32 { return select(parts_of(value).sign, NOT_A_NUMBER, value_is_nan(value)); }

// The three words of `x << shift`, for a shift below 32.
fn shifted_words(x: wycl_u64, shift: u32) -> vec3<u32> {
    return (vec3(x.lo, x.hi, 0u) << vec3(shift)) | ((vec3(0u, x.lo, x.hi) >> vec3(1u)) >> vec3(31u - shift));
}

// Limb `n` of the number `signed << place`. `spread(signed, place)` gives them all.
fn limb_of(signed: wycl_u64, place: u32, n: u32) -> u32 {
    let fill = sign_mask(signed.hi);
    let words = shifted_words(signed, place % 32u);
    let first = place / 32u;
    let above = select(words.z | (fill << (place % 32u)), fill, n > first + 2u);
    return select(select(select(above, words.y, n == first + 1u), words.x, n == first), 0u, n < first);
}

// A limb of a sum, and its carry. `add_limbs(a, b)` gives the whole sum.
fn add_limb(a: u32, b: u32, carry: u32) -> vec2<u32> {
    let partial = a + b;
    return vec2(partial + carry, u32(partial < a) | u32(partial + carry < partial));
}

// The words of a number that decide its rounding, from limb `first` up. The highest is all sign, and
// the lowest bit is set if any limb below them is not zero. `leading_words(limbs)` gives them.
const WORDS = 6u;
struct Leading { low: vec4<u32>, top: u32, fill: u32, first: u32 }

// Takes in the next lower limb.
fn slide(at: Leading, limb: u32) -> Leading {
    let moves = at.top == at.fill;
    let low = select(vec4(at.low.x | u32(limb != 0u), at.low.yzw), vec4(limb, at.low.xyz), moves);
    return Leading(low, select(at.top, at.low.w, moves), at.fill, at.first - u32(moves));
}

fn specials_of(value: Value) -> u32 { return u32(!parts_of(value).is_finite) << special_kind(value); }

fn signed_significand(parts: Parts) -> wycl_u64 {
    let kept = 0u - u32(parts.is_finite);
    let flip = 0u - parts.sign;
    let flipped = wycl_u64((parts.significand.lo & kept) ^ flip, (parts.significand.hi & kept) ^ flip);
    return wycl_u64_add(flipped, wycl_u64(parts.sign, 0u));
}

fn exact_of(value: Value) -> Acc {
    let parts = parts_of(value);
    return Acc(spread(signed_significand(parts), parts.place), wycl_u64(u32(IS_MEAN), 0u), specials_of(value));
}

fn exact_result(acc: Acc) -> Output {
    let is_empty_mean = IS_MEAN && wycl_u64_equal(acc.count, wycl_u64());
    if is_empty_mean || acc.specials > (1u << MINUS_INFINITY) { return output_from_bits(quiet_nan()); }
    if acc.specials != 0u {
        let sign = acc.specials >> MINUS_INFINITY;
        return output_from_bits(above_fraction(INFINITE_EXPONENT + sign * (INFINITE_EXPONENT + 1u)));
    }
    var divisor = wycl_u64(1u, 0u);
    if IS_MEAN { divisor = acc.count; }
    let leading = leading_words(acc.limbs);
    let number = array(leading.low.x, leading.low.y, leading.low.z, leading.low.w, leading.top, leading.fill);
    return output_from_bits(rounded_quotient(number, divisor, -32 * i32(leading.first)));
}
