// How a pass of a radix sort reads and writes its pairs. Between passes, the first two words of each may be packed in one
// vector: a key of 64 bits, or a narrower one with its value. Those lie in rows as long as the lines, from a buffer's start.
//
// Uses: lib/digits, lib/pairs, stubs/pairs, stubs/packed

const READS_PACKED: bool = true;
const WRITES_PACKED: bool = true;
const MOVES_VALUES = WRITES_VALUES || (WRITES_PACKED && KEY_BITS <= 32u);

struct Pair { bits: Bits, value: u32 }

// Past the end of the line, this gives another.
fn pair_at(line: Line, tag: u32) -> Pair {
    if READS_PACKED {
        let words = given_packed[line.number * wycl_params.lines.len + min(tag, wycl_params.lines.len - 1u)];
        if KEY_BITS > 32u { return Pair(Bits(words.x, words.y), value_at(line, tag)); } else { return Pair(Bits(words.x, 0u), words.y); }
    } else {
        return Pair(bits_of(element_at(line, tag)), value_at(line, tag));
    }
}

fn write_pair(line: Line, place: u32, pair: Pair) {
    if WRITES_PACKED { sorted_packed[line.number * wycl_params.lines.len + place] = vec2(pair.bits.lo, select(pair.value, pair.bits.hi, KEY_BITS > 32u)); }
    if WRITES_KEYS { write_key(line, place, pair.bits); }
    if WRITES_VALUES { write_value(line, place, pair.value); }
}

// Copies a piece as it is. The kernel says how many loads are in flight.
fn copy_piece(local: u32, piece: Piece) {
    for (var first = piece.begin + local; first < piece.end; first += COPY_DEPTH * GROUP_SIZE) {
        var copied: array<Pair, COPY_DEPTH>;
        for (var each = 0u; each < COPY_DEPTH; each++) { copied[each] = pair_at(piece.line, first + each * GROUP_SIZE); }
        for (var each = 0u; each < COPY_DEPTH; each++) {
            if first + each * GROUP_SIZE < piece.end { write_pair(piece.line, first + each * GROUP_SIZE, copied[each]); }
        }
    }
}
