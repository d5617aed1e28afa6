// The keys of the table `sorted` as a tree, in which one load takes a step past four fifths of them.
//
// A node has four keys in order, with a child before, between and after those. So node j of the level that is h above the
// leaves has the keys at (5 j + n) × 5^h − 1, for n from 1 to 4. The levels lie one after another from the root.
//
// Uses: index/levels, stubs/sorted

// One word of a key. Past the `len` keys it is the largest.
fn sample_of(place: u32, word: u32, len: u32) -> u32 {
    let words = words_of(sorted_load(place));
    return select(0xffffffffu, select(words[0], words[WORDS - 1u], word > 0u), place < len);
}

// Vector `n` of a tree with so many `nodes`. A node has one for each word of its keys.
fn samples_at(n: u32, nodes: u32, levels: u32, room: u32, len: u32) -> vec4<u32> {
    // Most nodes are leaves, so it counts from the end.
    var from_end = nodes - 1u - n / WORDS;
    var height = 0u;
    var gap = 1u;
    for (; height + 1u < levels && from_end >= nodes_at(height, room); height++) {
        from_end -= nodes_at(height, room);
        gap *= 5u;
    }
    let node = nodes_at(height, room) - 1u - from_end;
    // No place may wrap round.
    let places = min(5u * node + vec4(1u, 2u, 3u, 4u), vec4(room / gap + 1u)) * gap - 1u;
    let word = n % WORDS;
    return vec4(sample_of(places.x, word, len), sample_of(places.y, word, len), sample_of(places.z, word, len), sample_of(places.w, word, len));
}
