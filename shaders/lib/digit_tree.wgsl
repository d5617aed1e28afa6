// The counts of a pass that never waits. A kernel has a `Tree` among its parameters, as `tree`.
//
// They form a tree for each line. Level 0 has a node for each piece, and a node of the next level has the sums of 16.
// So a piece finds its places in few loads, with no pass to scan the counts.
//
// Uses: lib/digits

// The first count finds which digits vary, so its own is taken to.
const LOWEST_DIGIT = 1u;

struct Tree {
    // The levels, of which the last has at most 16 nodes; and the word of `counts` at which each starts.
    levels: u32,
    level_starts: vec4<u32>,
}

fn last_node(level: u32) -> u32 { return (wycl_params.sorting.pieces - 1u) >> (4u * level); }

// The word at which a node has its count of the digit 0.
fn node_start(line: Line, level: u32, node: u32) -> u32 {
    return wycl_params.tree.level_starts[level] + (line.number * (last_node(level) + 1u) + node) * DIGITS;
}
