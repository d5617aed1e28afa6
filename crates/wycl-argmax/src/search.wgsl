// Argmax and argmin. The best candidate has the highest score, and then the highest priority.
// A priority holds the index above a bit for the value's sign, which a score loses for zeros;
// priority 0 is no candidate.
//
// `operators.rs` declares LARGEST, LAST and KEEPS_SIGN, and `bits.rs` what depends on the element
// type. A score is worked on as two words, of which compilers drop the second where it is zero.

alias Words = vec2<u32>;

fn is_less(a: Words, b: Words) -> bool { return wycl_u64_less(wycl_u64(a.x, a.y), wycl_u64(b.x, b.y)); }
fn directed(rank: Words) -> Words { return select(rank ^ TOP, rank, LARGEST); }

// All ones for a float whose sign bit is set, and otherwise zero.
fn negative_mask(bits: Words) -> u32 {
    return select(0u, bitcast<u32>(bitcast<i32>(select(bits.x, bits.y, TOP.y > 0u)) >> 31u), IS_FLOAT);
}

// A rank is an unsigned number that sorts as its value does. A negative float's is raised by one,
// so that -0 ties with +0. NaN has the top score.
fn score_of(value: Value) -> Words {
    let mask = negative_mask(to_bits(value));
    let rank = select(to_bits(value) + SIGN, to_bits(value) ^ (Words(mask) | SIGN), IS_FLOAT);
    let tied = wycl_u64_sub(wycl_u64(rank.x, rank.y), wycl_u64(mask, mask));
    return select(directed(Words(tied.lo, tied.hi & TOP.y)), TOP, is_nan(value));
}

fn kept_sign(value: Value) -> u32 { return select(0u, negative_mask(to_bits(value)) & 1u, KEEPS_SIGN); }

// Maps the index of no element, all ones, to priority 0.
fn candidate(score: Words, index: wycl_u64, sign: u32) -> Acc {
    var order = wycl_u64(~index.lo, ~index.hi);
    if LAST { order = wycl_u64_add(index, wycl_u64(1u, 0u)); }
    return Acc(to_score(score), wycl_u64(order.lo * 2u + sign, order.hi * 2u + (order.lo >> 31u)));
}

fn index_of(acc: Acc) -> wycl_u64 {
    let order = wycl_u64((acc.priority.lo >> 1u) | (acc.priority.hi << 31u), acc.priority.hi >> 1u);
    if LAST || wycl_u64_equal(order, wycl_u64()) { return wycl_u64_sub(order, wycl_u64(1u, 0u)); }
    return wycl_u64(~order.lo, ~order.hi & 0x7fffffffu);
}

fn value_of(acc: Acc) -> Value {
    let tied = directed(from_score(acc.score));
    let raised_by = select(acc.priority.lo & 1u, 0u, all(from_score(acc.score) == TOP));
    let lowered = wycl_u64_sub(wycl_u64(tied.x, tied.y), wycl_u64(raised_by, 0u));
    let rank = Words(lowered.lo, lowered.hi);
    return from_bits((rank ^ (Words(negative_mask(~rank)) | SIGN)) & TOP);
}

fn better(a: Acc, b: Acc) -> Acc {
    let first = from_score(a.score);
    let second = from_score(b.score);
    let ties = (first.x == second.x) & (first.y == second.y);
    let take_b = is_less(first, second) | (ties & wycl_u64_less(a.priority, b.priority));
    let lo = select(a.priority.lo, b.priority.lo, take_b);
    return Acc(to_score(select(first, second, take_b)), wycl_u64(lo, select(a.priority.hi, b.priority.hi, take_b)));
}

// The best of a few, before any 64-bit index is made. `place` is its number, above the sign's bit.
struct Near { score: Words, place: u32 }

fn near(value: Value, n: u32) -> Near { return Near(score_of(value), 2u * n + kept_sign(value)); }

fn nearer(a: Near, b: Near) -> Near {
    let take_b = select(is_less(a.score, b.score), !is_less(b.score, a.score), LAST);
    return Near(select(a.score, b.score, take_b), select(a.place, b.place, take_b));
}

// A narrow score leaves room for the place in its own word, and one `max` compares both.
fn packed(value: Value, n: u32) -> u32 { return score_of(value).x * 16u + select(15u - n, n, LAST); }

fn top_of_four(a: Value, b: Value, c: Value, d: Value, n: u32) -> u32 {
    return max(max(packed(a, n), packed(b, n + 1u)), max(packed(c, n + 2u), packed(d, n + 3u)));
}

fn unpacked(top: u32) -> Near { return Near(Words(top >> 4u, 0u), 2u * (select(~top, top, LAST) & 15u)); }

fn placed(best: Near, index: wycl_u64, offset: u32) -> Acc { return candidate(best.score, wycl_u64_add(index, wycl_u64(offset, 0u)), best.place & 1u); }

fn nearest_of_four(a: Value, b: Value, c: Value, d: Value, n: u32) -> Near {
    return nearer(nearer(near(a, n), near(b, n + 1u)), nearer(near(c, n + 2u), near(d, n + 3u)));
}

fn best_of_four(v: array<Value, 4>, index: wycl_u64, step: u32) -> Acc {
    var best: Near;
    if TOP.x <= 0xffffu { best = unpacked(top_of_four(v[0], v[1], v[2], v[3], 0u)); } else { best = nearest_of_four(v[0], v[1], v[2], v[3], 0u); }
    return placed(best, index, (best.place >> 1u) * step);
}
