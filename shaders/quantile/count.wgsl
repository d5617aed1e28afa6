// One round of the searches in long lines. A workgroup counts one piece for one search, and adds its bins to
// those of that search.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/bounds, lib/tally, stubs/operator, stubs/source, stubs/length, stubs/lines

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    tally: Tally,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// It starts as zeros.
@group(0) @binding(2) var<storage, read_write> tallies: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    // The searches of one piece run together, so that they share its memory in the cache.
    let search = group_of(id) % wycl_params.tally.searches_each;
    let item = group_of(id) / wycl_params.tally.searches_each;
    let piece_len = wycl_params.tally.piece_len;
    let start = (wycl_params.lines.first / piece_len + item % wycl_params.tally.pieces) * piece_len;

    var long: LongLine;
    if HAS_SEGMENTS {
        // A piece meets at most two long segments: one at its start, and one that starts within it.
        let is_second = item >= wycl_params.tally.pieces;
        long = segment_around(start + select(0u, piece_len - 1u, is_second));
        long.is_long = long.is_long && (!is_second || bound(long.line.number) > start);
    } else {
        let line = line_at(item / wycl_params.tally.pieces);
        long = LongLine(line, line.number, true);
    }
    let begin = max(start, long.line.begin);
    let end = min(start + piece_len, long.line.end);
    if !long.is_long || begin >= end { return; }

    let first_word = search_start(long, search);
    var known = Known();
    known.low = Key(atomicLoad(&tallies[first_word + KNOWN]), atomicLoad(&tallies[first_word + KNOWN + 1u]));
    known.high = Key(atomicLoad(&tallies[first_word + KNOWN + 2u]), atomicLoad(&tallies[first_word + KNOWN + 3u]));
    count_digits(local, long.line, begin, end, round_after(known, wycl_params.tally.unknown_bits));
    for (var bin = local; bin < KNOWN; bin += GROUP_SIZE) {
        let count = atomicLoad(&bins[bin]);
        if bin >= BINS {
            atomicMax(&tallies[first_word + bin], count);
        } else if count > 0u {
            atomicAdd(&tallies[first_word + bin], count);
        }
    }
}
