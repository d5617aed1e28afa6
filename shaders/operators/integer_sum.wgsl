// Four narrow integers add up in one word.
fn sum_four(values: array<Value, 4>) -> wycl_u64 {
    let front = wycl_u64_add(value_to_bits(values[0]), value_to_bits(values[1]));
    let total = wycl_u64_add(front, wycl_u64_add(value_to_bits(values[2]), value_to_bits(values[3])));
    if RANK_BITS > 16u { return total; }
    return wycl_u64(total.lo, select(0u, 0u - (total.lo >> 31u), VALUE_IS_SIGNED));
}
