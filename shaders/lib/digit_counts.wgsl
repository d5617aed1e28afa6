// Reads the tree of counts that `lib/digit_tree.wgsl` describes.
//
// Uses: lib/digit_tree

// A line's keys that have a digit: those in earlier pieces, and all.
struct DigitCounts { before: u32, total: u32 }

fn counts_of(piece: Piece, digit: u32) -> DigitCounts {
    var found = DigitCounts();
    for (var level = 0u; level < wycl_params.tree.levels; level++) {
        let own_node = piece.number >> (4u * level);
        let first_node = own_node & ~15u;
        let last = select(own_node, last_node(level), level + 1u == wycl_params.tree.levels) - first_node;
        let start = node_start(piece.line, level, first_node) + digit;
        found.total = 0u;
        for (var each = 0u; each < 16u; each++) {
            let count = counts[start + min(each, last) * DIGITS];
            found.before += select(0u, count, each < own_node % 16u);
            found.total += select(0u, count, each <= last);
        }
    }
    return found;
}
