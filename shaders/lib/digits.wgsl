// One pass of a radix sort, which orders the keys by one digit of 8 bits. Each line is cut into pieces, with a
// workgroup for each. A kernel has a `Pass` among its parameters, as `sorting`, and the binding `counts`.
//
// A digit that is the same in all keys needs no pass, but only the device knows which those are. So the first passes take
// the digits that vary, from the lowest. The first and the last pass always run, since they read the source and write the
// outputs. Those between them are skipped in twos, which leaves the pairs in the same buffer. A pass that must run and has
// no digit left copies them.
//
// Uses: lib/cursor, lib/keys, lib/lines, stubs/operator, stubs/source, stubs/length, stubs/lines

const DIGITS = 256u;

struct Pass {
    // The lowest bit of the lowest digit.
    first_bit: u32,
    pass_number: u32,
    passes: u32,
    pieces: u32,
    piece_len: u32,
    // The word of `counts` that has a bit for each digit that varies. It starts as zero.
    varying_at: u32,
}

// Piece `number` of its line has the tags from `begin` up to `end`.
struct Piece { line: Line, number: u32, begin: u32, end: u32 }

fn piece_at(group: u32) -> Piece {
    let line = line_at(group / wycl_params.sorting.pieces);
    let number = group % wycl_params.sorting.pieces;
    let begin = min(number * wycl_params.sorting.piece_len, line.end);
    return Piece(line, number, begin, min(begin + wycl_params.sorting.piece_len, line.end));
}

// A pass either `sorts` by the digit at `place`, or `copies`, or is skipped.
struct Duty { place: u32, sorts: bool, copies: bool }

fn duty_for(varying_digits: u32) -> Duty {
    let passes = wycl_params.sorting.passes;
    let number = wycl_params.sorting.pass_number;
    let needed = countOneBits(varying_digits);
    let taken = max(needed + (passes - needed) % 2u, min(passes, 2u + passes % 2u));
    let is_last = number + 1u == passes;
    let runs = is_last | (number + 1u < taken);
    var left = varying_digits;
    for (var each = 0u; each < 7u; each++) { left &= left - u32(each < select(number, taken - 1u, is_last)); }
    return Duty(firstTrailingBit(left) % 8u, runs & (left != 0u), runs & (left == 0u));
}

fn digit_in(key: Key, place: u32) -> u32 { return bits_from(key, wycl_params.sorting.first_bit + 8u * place) % DIGITS; }

fn digit_of(bits: Bits, place: u32) -> u32 { return digit_in(key_of(bits), place); }
