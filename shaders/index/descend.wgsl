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

// The first node of a level, and the needle's node within that. Its digits in base 5 are the counts so far.
struct Descent { level_start: u32, found: u32 }

// After the leaves, it has found how many keys go before the needle.
fn descend(so_far: Descent, needle: Words, height: u32, room: u32) -> Descent {
    // A needle that is the largest may go past all nodes.
    let nodes = nodes_at(height, room);
    let node = min(so_far.found, nodes - 1u);
    return Descent(so_far.level_start + nodes, 5u * node + count_before(so_far.level_start + node, needle));
}
