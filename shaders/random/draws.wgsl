// Turns random words into numbers.
//
// Uses: random/philox

// The words of four elements. Those that need more than one take them from blocks that no index reaches.
struct Words { first: vec4<u32>, second: vec4<u32>, third: vec4<u32> }

fn words_of(seed: wycl_u64, stream: wycl_u64, block: wycl_u64, count: u32) -> Words {
    var words = Words(random_block(seed, stream, block), vec4(0u), vec4(0u));
    if count > 1u { words.second = random_block(seed, stream, wycl_u64(block.lo, block.hi | 0x40000000u)); }
    if count > 2u { words.third = random_block(seed, stream, wycl_u64(block.lo, block.hi | 0x80000000u)); }
    return words;
}

// (`word` × (`last` + 1) + `carry`) / 2^32, which cannot overflow.
fn scaled_word(word: u32, last: wycl_u64, carry: wycl_u64) -> wycl_u64 {
    let low = wycl_u64_add(wycl_u64_add(random_product(word, last.lo), wycl_u64(word, 0u)), wycl_u64(carry.lo, 0u));
    return wycl_u64_add(wycl_u64_add(random_product(word, last.hi), wycl_u64(low.hi, 0u)), wycl_u64(carry.hi, 0u));
}

// An integer from 0 to `last`: the words are the digits of a fraction of their number.
fn up_to(last: wycl_u64, words: Words, lane: u32) -> wycl_u64 {
    let third = scaled_word(random_pick(words.third, lane), last, wycl_u64());
    return scaled_word(random_pick(words.first, lane), last, scaled_word(random_pick(words.second, lane), last, third));
}

// The top `bits` of a word, as a fraction.
fn uniform_of(word: u32, bits: u32) -> f32 { return f32(word >> (32u - bits)) * bitcast<f32>((127u - bits) << 23u); }

// Box and Muller's method, in which two neighbours share their two words.
fn normal_of(words: vec4<u32>, lane: u32) -> f32 {
    let pair = select(words.xy, words.zw, (lane & 2u) != 0u);
    let radius = sqrt(max(-2.0 * log((f32(pair.x) + 0.5) * 0x1p-32f), 0.0));
    // WGSL bounds the error of a sine only from −π to π.
    let angle = 6.2831855 * (uniform_of(pair.y, 24u) - 0.5);
    return radius * select(cos(angle), sin(angle), (lane & 1u) != 0u);
}

// A round of Hoang, Morris and Rogaway's shuffle. `key.x` pairs off the numbers below `len`, and a hash of each pair with
// `key.y` says whether the two change places.
fn swapped_or_not(x: u32, key: vec2<u32>, len: u32) -> u32 {
    let partner = key.x - x + select(0u, len, x > key.x);
    var hash = (max(x, partner) ^ key.y) * 0x85ebca6bu;
    hash = (hash ^ (hash >> 15u)) * 0xc2b2ae35u;
    hash = (hash ^ (hash >> 13u)) * 0x9e3779b1u;
    return select(x, partner, hash >= 0x80000000u);
}
