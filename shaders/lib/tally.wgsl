// Finds the keys at two ranks of a line, a digit at a time from the top. Each round counts the next digit of the
// keys that start as the sought ones do. A kernel has a `Tally` among its parameters, as `tally`.

const GROUP_SIZE: u32 = 256;
const DIGIT_BITS: u32 = 11;
// The loads that an invocation has in flight.
const DEPTH: u32 = 8;
const SKIPS_NAN: bool = true;
// Whether it finds the last of the `wanted` entries of a top-k, in that call's order, and no quantile.
const FINDS_LAST: bool = false;

// The bins are those of the first key. The ranks follow each other, so once the second key is known to start
// otherwise, it is the least that starts so. The word LEAST has the complement of that digit, and NANS marks a NaN.
const BINS = 1u << DIGIT_BITS;
const LEAST = BINS;
const NANS = BINS + 1u;
// Between dispatches, a search is kept in `tallies`: its bins, and then what is known.
const KNOWN = NANS + 1u;
const SEARCH_WORDS = KNOWN + 8u;

struct Tally {
    // The low bits of the keys that are not known before this dispatch.
    unknown_bits: u32,
    // A line with more elements than this is cut into pieces of this length.
    piece_len: u32,
    // The pieces that the box has of a line, and a line's searches: one for each quantile.
    pieces: u32,
    searches_each: u32,
}

// The high bits of both keys, and their ranks among the keys that start so; and the line's elements, and 1 if any is NaN.
struct Known { low: Key, high: Key, ranks: vec2<u32>, count: u32, nans: u32 }

var<workgroup> bins: array<atomic<u32>, KNOWN>;

// The lowest bit of the next digit.
fn digit_start(unknown_bits: u32) -> u32 { return unknown_bits - min(unknown_bits, DIGIT_BITS); }

// What a round looks for.
struct Round { low: Key, high: Key, known_bits: Key, first_bit: u32, digit_mask: u32 }

fn round_after(known: Known, unknown_bits: u32) -> Round {
    let known_bits = Key(0xfffffffeu << (min(unknown_bits, 32u) - 1u), select(~0u << (max(unknown_bits, 32u) % 32u), 0u, unknown_bits == 64u));
    let first_bit = digit_start(unknown_bits);
    return Round(known.low, known.high, known_bits, first_bit, (1u << (unknown_bits - first_bit)) - 1u);
}

fn starts_alike(a: Key, b: Key, known_bits: Key) -> bool {
    var differing = (a.lo ^ b.lo) & known_bits.lo;
    if KEY_BITS > 32u { differing |= (a.hi ^ b.hi) & known_bits.hi; }
    return differing == 0u;
}

// Counts the elements with the tags from `begin` up to `end`, in fresh bins. Beside a NaN, the counts do not matter.
fn count_digits(local: u32, line: Line, begin: u32, end: u32, sought: Round) {
    for (var bin = local; bin < KNOWN; bin += GROUP_SIZE) { atomicStore(&bins[bin], 0u); }
    workgroupBarrier();
    var has_nan = false;
    var least = ~0u;
    for (var first = begin + local; first < end; first += DEPTH * GROUP_SIZE) {
        // All but the counting comes first, so that no branch keeps the loads apart.
        var digits: array<u32, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) {
            let element = element_within(line, min(first + each * GROUP_SIZE, end - 1u));
            let bits = bits_of(element);
            var counts = is_kept(element);
            if SKIPS_NAN { counts = counts & !is_nan(bits); } else { has_nan = has_nan | (counts & is_nan(bits)); }
            var key = key_of_number(bits);
            if FINDS_LAST { key = key_of(bits); }
            let digit = bits_from(key, sought.first_bit) & sought.digit_mask;
            least = min(least, select(~0u, digit, counts & starts_alike(key, sought.high, sought.known_bits)));
            digits[each] = select(BINS, digit, counts & starts_alike(key, sought.low, sought.known_bits) & (first + each * GROUP_SIZE < end));
        }
        for (var each = 0u; each < DEPTH; each++) {
            if digits[each] < BINS { atomicAdd(&bins[digits[each]], 1u); }
        }
    }
    if least < BINS { atomicMax(&bins[LEAST], ~least); }
    if has_nan { atomicMax(&bins[NANS], 1u); }
    workgroupBarrier();
}

// A long line, and its number among those that have searches in `tallies`.
struct LongLine { line: Line, number: u32, is_long: bool }

// The segment that has the element `tag`. A long one is numbered by the piece of the source in which it starts.
fn segment_around(tag: u32) -> LongLine {
    let n = max(bounds_up_to(tag, wycl_params.lines.count), 1u) - 1u;
    let is_long = bound(n) <= tag && tag < bound(n + 1u) && bound(n + 1u) - bound(n) > wycl_params.tally.piece_len;
    return LongLine(line_at(n), bound(n) / wycl_params.tally.piece_len, is_long);
}

fn search_start(line: LongLine, search: u32) -> u32 { return (line.number * wycl_params.tally.searches_each + search) * SEARCH_WORDS; }
