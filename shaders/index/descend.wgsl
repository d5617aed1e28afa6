// Walks down the table `tree`, which `samples.wgsl` describes. Keys have one or two words.
//
// Uses: stubs/sorted

// 1 for each of four samples that goes before the needle. Their first words are vector `n` of the tree.
fn go_before(n: u32, needle: Words) -> vec4<u32> {
    let first = tree[n];
    let last = tree[n + 2u * (WORDS - 1u)];
    let own = vec4(needle[WORDS - 1u]);
    let by_last = select(last < own, last <= own, IS_RIGHT);
    return vec4<u32>(select(first < vec4(needle[0]), by_last, first == vec4(needle[0])));
}

// The block of eight keys in which the needle belongs, as far as that lies within `len`.
fn descend(needle: Words, levels: u32, len: u32) -> vec2<u32> {
    var node = 0u;
    var block = 0u;
    for (var level = 0u; level < levels; level++) {
        // The last level has no nodes for what lies past the keys.
        let n = min(node * 2u * WORDS, tree_len() - 2u * WORDS);
        let before = go_before(n, needle) + go_before(n + 1u, needle) * vec4(1u, 1u, 1u, 0u);
        let child = before.x + before.y + before.z + before.w;
        node = 8u * node + 1u + child;
        block = 8u * block + child;
    }
    return min(vec2(8u * block, 8u * block + 8u), vec2(len));
}
