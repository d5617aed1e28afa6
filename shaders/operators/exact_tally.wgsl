// Adds a value to the bins of its digits, 16 bits at a time.
let parts = parts_of(value);
if IS_MEAN { wycl_bin_add(COUNT_BIN, 1); }
if !parts.is_finite {
    wycl_bin_add(DIGITS + special_kind(value), 1);
    return;
}
let digit = parts.place / DIGIT_BITS;
let words = shifted_words(parts.significand, parts.place % DIGIT_BITS);
let sign = 1 - 2 * i32(parts.sign);
const NEXT = 16u / DIGIT_BITS;
wycl_bin_add(digit, sign * i32(words.x & 0xffffu));
wycl_bin_add(digit + NEXT, sign * i32(words.x >> 16u));
if PRECISION + DIGIT_BITS > 33u {
    wycl_bin_add(digit + 2u * NEXT, sign * i32(words.y & 0xffffu));
    wycl_bin_add(digit + 3u * NEXT, sign * i32(words.y >> 16u));
    wycl_bin_add(digit + 4u * NEXT, sign * i32(words.z));
}
