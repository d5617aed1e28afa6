// Spreads a value over the limbs. FXC cannot store to an array within a struct at a run-time index.
let parts = parts_of(value);
let words = select(vec3(0u), shifted_words(parts.significand, parts.place % 32u), parts.is_finite);
var limbs: array<u32, LIMBS>;
var carry = parts.sign;
for (var n = 0u; n < LIMBS; n++) {
    let k = n - parts.place / 32u;
    let word = select(select(select(0u, words.z, k == 2u), words.y, k == 1u), words.x, k == 0u);
    limbs[n] = (word ^ (0u - parts.sign)) + carry;
    carry &= u32(word == 0u);
}
return Acc(limbs, wycl_u64(u32(IS_MEAN), 0u), u32(!parts.is_finite) << special_kind(value));
