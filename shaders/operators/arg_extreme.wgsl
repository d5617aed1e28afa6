// Argmax and argmin. The best candidate has the highest score, and then the highest priority.
// A priority holds the index above a bit for the value's sign, which a score loses for zeros;
// priority 0 is no candidate.
//
// Prelude: LARGEST, LAST, KEEPS_SIGN, and `extreme.wgsl`.

fn tied_score(value: Value) -> Rank {
    return rank_select(directed(value_tied_rank(value)), rank_top(), value_is_nan(value));
}

fn is_negative(value: Value) -> bool {
    let rank = rank_to_bits(value_rank(value));
    return KEEPS_SIGN & VALUE_IS_FLOAT & (select(rank.lo, rank.hi, RANK_BITS > 32u) < 0x80000000u);
}

// Maps the index of no element, all ones, to priority 0.
fn candidate(score: Rank, index: wycl_u64, negative: bool) -> Acc {
    var order = wycl_u64(~index.lo, ~index.hi);
    if LAST { order = wycl_u64_add(index, wycl_u64(1u, 0u)); }
    return Acc(score, wycl_u64(order.lo * 2u + u32(negative), order.hi * 2u + (order.lo >> 31u)));
}

fn index_of(acc: Acc) -> wycl_u64 {
    let order = wycl_u64((acc.priority.lo >> 1u) | (acc.priority.hi << 31u), acc.priority.hi >> 1u);
    if LAST || wycl_u64_equal(order, wycl_u64()) { return wycl_u64_sub(order, wycl_u64(1u, 0u)); }
    return wycl_u64(~order.lo, ~order.hi & 0x7fffffffu);
}

// A negative number's tied rank is one above its rank.
fn value_of(acc: Acc) -> Value {
    let is_nan = VALUE_IS_FLOAT & rank_equal(acc.score, rank_top());
    let excess = select(acc.priority.lo & 1u, 0u, is_nan);
    return value_from_rank(rank_from_bits(wycl_u64_sub(rank_to_bits(directed(acc.score)), wycl_u64(excess, 0u))));
}

fn better(a: Acc, b: Acc) -> Acc {
    let take_b = rank_less(a.score, b.score)
        | (rank_equal(a.score, b.score) & wycl_u64_less(a.priority, b.priority));
    let lo = select(a.priority.lo, b.priority.lo, take_b);
    return Acc(rank_select(a.score, b.score, take_b), wycl_u64(lo, select(a.priority.hi, b.priority.hi, take_b)));
}

// The best of four, before any 64-bit index is made. `place` is 0 to 3, above the sign's bit.
struct Near { score: Rank, place: u32 }

fn near(value: Value, n: u32) -> Near { return Near(tied_score(value), 2u * n + u32(is_negative(value))); }

fn nearer(a: Near, b: Near) -> Near {
    let take_b = select(rank_less(a.score, b.score), !rank_less(b.score, a.score), LAST);
    return Near(rank_select(a.score, b.score, take_b), select(a.place, b.place, take_b));
}

// A narrow score leaves room for the place in its own word, and one `max` compares both.
fn packed(value: Value, n: u32) -> u32 { return rank_to_bits(tied_score(value)).lo * 4u + select(3u - n, n, LAST); }

fn best_of_four(values: array<Value, 4>, index: wycl_u64, step: u32) -> Acc {
    var best: Near;
    if RANK_BITS <= 16u {
        let top = max(max(packed(values[0], 0u), packed(values[1], 1u)), max(packed(values[2], 2u), packed(values[3], 3u)));
        best = Near(rank_from_bits(wycl_u64(top >> 2u, 0u)), 2u * (select(~top, top, LAST) & 3u));
    } else {
        best = nearer(nearer(near(values[0], 0u), near(values[1], 1u)), nearer(near(values[2], 2u), near(values[3], 3u)));
    }
    return candidate(best.score, wycl_u64_add(index, wycl_u64((best.place >> 1u) * step, 0u)), (best.place & 1u) != 0u);
}
