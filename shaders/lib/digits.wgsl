// One pass of a radix sort, which orders the keys by one digit of 8 bits. Each line is cut into pieces, with a
// workgroup for each. A kernel has a `Pass` among its parameters, as `sorting`, and the binding `counts`.
//
// The counts of the digits form a tree for each line. Level 0 has a node for each piece, and a node of the
// next level has the sums of 16. So a piece finds its places in few loads, with no pass to scan the counts.

const DIGITS = 256u;

struct Pass {
    // The digit's lowest bit.
    first_bit: u32,
    pieces: u32,
    piece_len: u32,
    // The levels, of which the last has at most 16 nodes; and the word of `counts` at which each starts.
    levels: u32,
    level_starts: vec4<u32>,
}

// Piece `number` of its line has the tags from `begin` up to `end`.
struct Piece { line: Line, number: u32, begin: u32, end: u32 }

fn piece_at(group: u32) -> Piece {
    let line = line_at(group / wycl_params.sorting.pieces);
    let number = group % wycl_params.sorting.pieces;
    let begin = min(number * wycl_params.sorting.piece_len, line.end);
    return Piece(line, number, begin, min(begin + wycl_params.sorting.piece_len, line.end));
}

fn digit_of(bits: Bits) -> u32 { return bits_from(key_of(bits), wycl_params.sorting.first_bit) % DIGITS; }

fn last_node(level: u32) -> u32 { return (wycl_params.sorting.pieces - 1u) >> (4u * level); }

// The word at which a node has its count of the digit 0.
fn node_start(line: Line, level: u32, node: u32) -> u32 {
    return wycl_params.sorting.level_starts[level] + (line.number * (last_node(level) + 1u) + node) * DIGITS;
}
