// A tree of samples from the table `sorted`, in which a step reads one sector of memory where three steps of
// bisection would read three. Its nodes are numbered level by level, so the children of node n start at 8 n + 1.
// A node has the last key under each of its eight children, and those of the last level are blocks of eight keys.
//
// Uses: stubs/sorted

// The place in `sorted` of a node's sample.
fn sampled_place(node: u32, child: u32, levels: u32) -> u32 {
    let level = firstLeadingBit(7u * node + 1u) / 3u;
    let in_level = node - ((1u << (3u * level)) - 1u) / 7u;
    return ((8u * in_level + child + 1u) << (3u * (levels - level))) - 1u;
}

// One word of a sample. Past the keys it is the largest.
fn sample_of(node: u32, child: u32, word: u32, levels: u32, len: u32) -> u32 {
    let place = sampled_place(node, child, levels);
    let words = words_of(sorted_load(place));
    return select(0xffffffffu, select(words[0], words[WORDS - 1u], word > 0u), place < len);
}

// Vector `n` of the tree. A node has two for each word of its keys.
fn samples_at(n: u32, levels: u32, len: u32) -> vec4<u32> {
    let node = n / (2u * WORDS);
    let word = n / 2u % WORDS;
    let first = n % 2u * 4u;
    return vec4(
        sample_of(node, first, word, levels, len),
        sample_of(node, first + 1u, word, levels, len),
        sample_of(node, first + 2u, word, levels, len),
        sample_of(node, first + 3u, word, levels, len),
    );
}
