// Finds the keys at two ranks of a line, a digit at a time from the top. Each round counts the next digit of the
// keys that start as the sought ones do. A kernel has a `Tally` among its parameters, as `tally`.

const GROUP_SIZE: u32 = 256;
const DIGIT_BITS: u32 = 11;
// The loads that an invocation has in flight.
const DEPTH: u32 = 8;
const SKIPS_NAN: bool = true;

// The bins of the first key come first. The second has its own only once the two are known to differ. The last
// word counts NaN.
const BINS = 1u << DIGIT_BITS;
const NANS = 2u * BINS;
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

// The high bits of both keys, and their ranks among the keys that start so; and the line's elements and NaNs.
struct Known { low: Key, high: Key, ranks: vec2<u32>, count: u32, nans: u32 }

var<workgroup> bins: array<atomic<u32>, KNOWN>;

// The lowest bit of the next digit.
fn digit_start(unknown_bits: u32) -> u32 { return unknown_bits - min(unknown_bits, DIGIT_BITS); }

fn starts_alike(a: Key, b: Key, unknown_bits: u32) -> bool {
    var differing = (a.lo ^ b.lo) >> 1u >> (min(unknown_bits, 32u) - 1u);
    if KEY_BITS > 32u { differing |= select((a.hi ^ b.hi) >> (max(unknown_bits, 32u) % 32u), 0u, unknown_bits == 64u); }
    return differing == 0u;
}

// Counts the elements with the tags from `begin` up to `end`, in fresh bins.
fn count_digits(local: u32, line: Line, begin: u32, end: u32, known: Known, unknown_bits: u32) {
    for (var bin = local; bin < KNOWN; bin += GROUP_SIZE) { atomicStore(&bins[bin], 0u); }
    workgroupBarrier();
    let first_bit = digit_start(unknown_bits);
    let digit_mask = (1u << (unknown_bits - first_bit)) - 1u;
    var has_nan = false;
    for (var first = begin + local; first < end; first += DEPTH * GROUP_SIZE) {
        var elements: array<op_Value, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) { elements[each] = element_at(line, min(first + each * GROUP_SIZE, end - 1u)); }
        for (var each = 0u; each < DEPTH; each++) {
            let bits = bits_of(elements[each]);
            var counts = is_kept(elements[each]) && first + each * GROUP_SIZE < end;
            if SKIPS_NAN { counts = counts && !is_nan(bits); } else { has_nan = has_nan || (counts && is_nan(bits)); }
            let key = ascending_key(bits);
            let is_like_low = starts_alike(key, known.low, unknown_bits);
            if counts && (is_like_low || starts_alike(key, known.high, unknown_bits)) {
                atomicAdd(&bins[select(BINS, 0u, is_like_low) + (bits_from(key, first_bit) & digit_mask)], 1u);
            }
        }
    }
    if has_nan { atomicAdd(&bins[NANS], 1u); }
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
