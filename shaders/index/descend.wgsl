// Walks down the table `tree`, which `samples.wgsl` describes. Keys have one or two words.
//
// Uses: index/levels, stubs/sorted

// How many of a node's keys go before the needle.
fn count_before(node: u32, needle: Words) -> u32 {
    let first = tree[node * WORDS];
    let last = tree[node * WORDS + WORDS - 1u];
    let own = vec4(needle[WORDS - 1u]);
    var before = select(last < own, last <= own, IS_RIGHT);
    if WORDS > 1u { before = select(first < vec4(needle[0]), before, first == vec4(needle[0])); }
    return u32(before.x) + u32(before.y) + u32(before.z) + u32(before.w);
}

// How many of the `len` keys go before the needle. Those counts are its digits in base 5.
fn descend(needle: Words, levels: u32, room: u32, len: u32) -> u32 {
    var level_start = 0u;
    var found = 0u;
    for (var height = levels - 1u; height < levels; height--) {
        // A needle that is the largest may go past all nodes.
        let nodes = nodes_at(height, room);
        found = min(found, nodes - 1u);
        found = 5u * found + count_before(level_start + found, needle);
        level_start += nodes;
    }
    return min(found, len);
}
