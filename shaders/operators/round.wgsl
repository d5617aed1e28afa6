// Divides a long two's complement number, and rounds once to a float's bits, ties to even.
//
// The operator's own file gives the number's WORDS, and the format's PRECISION and
// INFINITE_EXPONENT. An f32 comes in the low word.

const FRACTION_BITS = PRECISION - 1u;

fn doubled(x: wycl_u64, bit: u32) -> wycl_u64 { return wycl_u64(x.lo * 2u + bit, x.hi * 2u + (x.lo >> 31u)); }

fn above_fraction(field: u32) -> wycl_u64 {
    let word = field << (FRACTION_BITS % 32u);
    return wycl_u64(select(word, 0u, FRACTION_BITS > 32u), select(0u, word, FRACTION_BITS > 32u));
}

// `least_subnormal` is the bit of the number that has the weight of the format's least subnormal.
fn rounded_quotient(number: array<u32, WORDS>, divisor: wycl_u64, least_subnormal: i32) -> wycl_u64 {
    let sign = number[WORDS - 1u] >> 31u;
    var magnitude = number;
    var carry = sign;
    var top = -1;
    var bottom = -1;
    for (var n = 0u; n < WORDS; n++) {
        let limb = (magnitude[n] ^ (0u - sign)) + carry;
        magnitude[n] = limb;
        if limb != 0u {
            carry = 0u;
            top = i32(32u * n + firstLeadingBit(limb));
            bottom = select(bottom, i32(32u * n + firstTrailingBit(limb)), bottom < 0);
        }
    }
    if top < 0 { return wycl_u64(); }

    // Long division, until the quotient has one bit more than the float can hold.
    var quotient = wycl_u64();
    var remainder = wycl_u64();
    var position = top + 1;
    while position >= least_subnormal && wycl_u64_less(quotient, above_fraction(2u)) {
        position--;
        let at = u32(max(position, 0));
        remainder = doubled(remainder, (magnitude[at / 32u] >> (at % 32u)) & u32(position >= 0));
        let fits = !wycl_u64_less(remainder, divisor);
        if fits { remainder = wycl_u64_sub(remainder, divisor); }
        quotient = doubled(quotient, u32(fits));
    }

    let is_inexact = bottom < position || !wycl_u64_equal(remainder, wycl_u64());
    let rounds_up = quotient.lo & (u32(is_inexact) | (quotient.lo >> 1u)) & 1u;
    let kept = wycl_u64((quotient.lo >> 1u) | (quotient.hi << 31u), quotient.hi >> 1u);
    // The leading bit, and any carry from rounding, add to the exponent.
    let exponent = u32(position + 1 - least_subnormal);
    var bits = wycl_u64_add(wycl_u64_add(kept, wycl_u64(rounds_up, 0u)), above_fraction(exponent));
    if exponent + 1u >= INFINITE_EXPONENT { bits = above_fraction(INFINITE_EXPONENT); }
    return wycl_u64_add(bits, above_fraction(sign * (INFINITE_EXPONENT + 1u)));
}
