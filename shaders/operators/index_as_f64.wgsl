// The body of an iota of f64, made of bits so that every adapter has it. `index` is below 2^53.

if (index.lo | index.hi) == 0u { return wycl_f64(); }
let top = select(firstLeadingBit(index.lo), 32u + firstLeadingBit(index.hi), index.hi != 0u);
let shift = 52u - top;
let scale = 1u << (shift % 32u);
let significand = wycl_u64_mul(index, wycl_u64(select(scale, 0u, shift >= 32u), select(0u, scale, shift >= 32u)));
return wycl_f64(significand.lo, significand.hi + ((1022u + top) << 20u));
