// Adds a value to the bins of its digits, 16 bits at a time. What a special value adds to the
// digits does not matter, and adding it anyway keeps the additions out of a branch.
let parts = parts_of(value);
if IS_MEAN { wycl_bin_add(COUNT_BIN, 1); }
if !parts.is_finite { wycl_bin_add(DIGITS + special_kind(value), 1); }
let digit = parts.place / DIGIT_BITS;
let sign = 1 - 2 * i32(parts.sign);
const NEXT = 16u / DIGIT_BITS;
if PRECISION + DIGIT_BITS <= 32u {
    let signed = (sign * bitcast<i32>(parts.significand.lo)) << (parts.place % DIGIT_BITS);
    wycl_bin_add(digit, signed & 0xffff);
    wycl_bin_add(digit + NEXT, signed >> 16u);
} else {
    let words = shifted_words(parts.significand, parts.place % DIGIT_BITS);
    wycl_bin_add(digit, sign * i32(words.x & 0xffffu));
    wycl_bin_add(digit + NEXT, sign * i32(words.x >> 16u));
    wycl_bin_add(digit + 2u * NEXT, sign * i32(words.y & 0xffffu));
    wycl_bin_add(digit + 3u * NEXT, sign * i32(words.y >> 16u));
    wycl_bin_add(digit + 4u * NEXT, sign * i32(words.z));
}
