// The mean of integers, from a 128-bit sum, with no float arithmetic.

const WORDS = 4u;
const PRECISION = 53u;
const INFINITE_EXPONENT = 2047u;
const LEAST_SUBNORMAL_BIT = -1074;

fn total_of(bits: wycl_u64, count: u32) -> Acc {
    let sign = select(0u, 0u - (bits.hi >> 31u), VALUE_IS_SIGNED);
    return Acc(bits, wycl_u64(sign, sign), wycl_u64(count, 0u));
}

fn add_totals(a: Acc, b: Acc) -> Acc {
    let low = wycl_u64_add(a.low, b.low);
    let carry = wycl_u64(u32(wycl_u64_less(low, a.low)), 0u);
    return Acc(low, wycl_u64_add(wycl_u64_add(a.high, b.high), carry), wycl_u64_add(a.count, b.count));
}

fn mean(acc: Acc) -> wycl_f64 {
    if wycl_u64_equal(acc.count, wycl_u64()) { return wycl_f64(0u, 0x7ff80000u); }
    let bits = rounded_quotient(array(acc.low.lo, acc.low.hi, acc.high.lo, acc.high.hi), acc.count, LEAST_SUBNORMAL_BIT);
    return wycl_f64(bits.lo, bits.hi);
}
