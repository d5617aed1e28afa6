// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
//
// Uses: stubs/product

fn philox_round(counter: vec4<u32>, key: vec2<u32>, round: u32) -> vec4<u32> {
    let bumped = key + round * vec2(0x9e3779b9u, 0xbb67ae85u);
    let first = random_product(0xd2511f53u, counter.x);
    let second = random_product(0xcd9e8d57u, counter.z);
    return vec4(second.hi ^ counter.y ^ bumped.x, second.lo, first.hi ^ counter.w ^ bumped.y, first.lo);
}

fn philox_five_rounds(counter: vec4<u32>, key: vec2<u32>, first: u32) -> vec4<u32> {
    let two = philox_round(philox_round(counter, key, first), key, first + 1u);
    return philox_round(philox_round(philox_round(two, key, first + 2u), key, first + 3u), key, first + 4u);
}

// The words of the elements from 4 × `block` on. It has no loop, which planners would have to count.
fn random_block(seed: wycl_u64, stream: wycl_u64, block: wycl_u64) -> vec4<u32> {
    let key = vec2(seed.lo, seed.hi);
    return philox_five_rounds(philox_five_rounds(vec4(block.lo, block.hi, stream.lo, stream.hi), key, 0u), key, 5u);
}

fn random_block_of(index: wycl_u64) -> wycl_u64 { return wycl_u64((index.lo >> 2u) | (index.hi << 30u), index.hi >> 2u); }

fn random_pick(words: vec4<u32>, lane: u32) -> u32 {
    let pair = select(words.xy, words.zw, (lane & 2u) != 0u);
    return select(pair.x, pair.y, (lane & 1u) != 0u);
}

fn random_word(seed: wycl_u64, stream: wycl_u64, index: wycl_u64) -> u32 {
    return random_pick(random_block(seed, stream, random_block_of(index)), index.lo);
}
