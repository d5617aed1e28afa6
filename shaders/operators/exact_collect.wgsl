// Carries the bins' totals into limbs.
var limbs: array<u32, LIMBS>;
var carry = 0;
const DIGIT_MASK = (1i << DIGIT_BITS) - 1;
for (var n = 0u; n < LIMBS; n++) {
    var limb = 0u;
    for (var bit = 0u; bit < 32u; bit += DIGIT_BITS) {
        let digit = (32u * n + bit) / DIGIT_BITS;
        let total = select(0, wycl_bin_total(min(digit, DIGITS)), digit < DIGITS);
        // The total and the carry together could overflow, but not their low digits.
        let low = (total & DIGIT_MASK) + (carry & DIGIT_MASK);
        limb |= u32(low & DIGIT_MASK) << bit;
        carry = (total >> DIGIT_BITS) + (carry >> DIGIT_BITS) + (low >> DIGIT_BITS);
    }
    limbs[n] = limb;
}
var specials = 0u;
for (var kind = PLUS_INFINITY; kind <= NOT_A_NUMBER; kind++) {
    specials |= u32(wycl_bin_total(DIGITS + kind) != 0) << kind;
}
return Acc(limbs, wycl_u64(u32(wycl_bin_total(COUNT_BIN)), 0u), specials);
