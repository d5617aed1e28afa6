// What all integers share. Each type's own file gives `value_to_bits`, sign-extended, and
// `value_from_bits`, which wraps.

fn sign_flip() -> wycl_u64 {
    let bit = u32(VALUE_IS_SIGNED) << ((RANK_BITS - 1u) % 32u);
    return wycl_u64(select(bit, 0u, RANK_BITS > 32u), select(0u, bit, RANK_BITS > 32u));
}

fn value_is_nan(value: Value) -> bool { return false; }
fn value_is_zero(value: Value) -> bool { return wycl_u64_equal(value_to_bits(value), wycl_u64()); }
fn value_rank(value: Value) -> Rank { return rank_from_bits(wycl_u64_add(value_to_bits(value), sign_flip())); }
fn value_from_rank(rank: Rank) -> Value { return value_from_bits(wycl_u64_sub(rank_to_bits(rank), sign_flip())); }

// Subtracts as integers, where the distance always fits, and only then rounds.
fn value_difference(a: Value, b: Value) -> f32 {
    if RANK_BITS <= 16u { return f32(bitcast<i32>(value_to_bits(a).lo - value_to_bits(b).lo)); }
    let is_negative = rank_less(value_rank(a), value_rank(b));
    let larger = rank_to_bits(rank_select(value_rank(a), value_rank(b), is_negative));
    let smaller = rank_to_bits(rank_select(value_rank(b), value_rank(a), is_negative));
    let distance = wycl_u64_to_f32(rank_to_bits(rank_from_bits(wycl_u64_sub(larger, smaller))));
    return select(distance, -distance, is_negative);
}
