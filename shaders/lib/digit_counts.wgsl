// Reads the tree of counts that `lib/digit_tree.wgsl` describes.
//
// Uses: lib/digit_tree

// A line's keys that have a digit: those in earlier pieces, and all.
struct DigitCounts { before: u32, total: u32 }

fn counts_of(piece: Piece, digit: u32) -> DigitCounts {
    var found = DigitCounts();
    let top = wycl_params.tree.levels - 1u;
    for (var level = 0u; level <= top; level++) {
        let own_node = piece.number >> (4u * level);
        let start = node_start(piece.line, level, own_node & ~15u) + digit;
        // Past the level's last node these are other words, which count for nothing.
        var nodes: array<u32, 16>;
        for (var each = 0u; each < 16u; each++) { nodes[each] = counts[start + each * DIGITS]; }
        for (var each = 0u; each < 15u; each++) { found.before += select(0u, nodes[each], each < own_node % 16u); }
        if level == top {
            for (var each = 0u; each < 16u; each++) { found.total += select(0u, nodes[each], each <= last_node(top)); }
        }
    }
    return found;
}
