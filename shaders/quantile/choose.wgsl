// Finds quantiles by selection. A workgroup makes one search at a time. From the counts of a round it learns the next
// digit of both keys, and after the last round it writes the result.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/bounds, lib/tally, lib/sums, lib/soft_float, lib/numbers, lib/quantiles, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/tallies

// Whether the workgroup makes all rounds by itself, in a line of one piece. Otherwise it follows `count.wgsl`.
const COUNTS: bool = true;

const OWN_BINS = BINS / GROUP_SIZE;
const UNROLLS = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    quantiles: Quantiles,
    tally: Tally,
    // Where most segments may be empty, a workgroup takes several of them, which lie this far apart.
    lines_each: u32,
    lines_apart: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

// For both keys, the digit and the rank among the keys that have it.
var<workgroup> chosen: array<vec2<u32>, 2>;

fn with_digit(key: Key, digit: u32, unknown_bits: u32) -> Key {
    return wycl_u64_add(key, shifted_left(Key(digit, 0u), digit_start(unknown_bits)));
}

// What is known once the bins have the counts of the next digit.
fn learn(local: u32, search: u32, before: Known, unknown_bits: u32) -> Known {
    var known = before;
    var own_sum = 0u;
    for (var n = 0u; n < OWN_BINS; n++) { own_sum += atomicLoad(&bins[local * OWN_BINS + n]); }
    let sums = sum_over_group(local, own_sum);
    if unknown_bits == KEY_BITS {
        known = Known(Key(), Key(), vec2(wycl_params.lines.wanted - 1u), sums.total, atomicLoad(&bins[NANS]));
        if !FINDS_LAST {
            let ranks = ranks_of(search, sums.total);
            known.ranks = vec2(ranks.low, ranks.high);
        }
    }
    let least = ~atomicLoad(&bins[LEAST]);

    // The invocation whose bins hold a rank says which of them does. In an empty line, none does.
    var rests = known.ranks - sums.before;
    if rests.x < own_sum || rests.y < own_sum {
        for (var digit = local * OWN_BINS; digit < (local + 1u) * OWN_BINS; digit++) {
            let count = atomicLoad(&bins[digit]);
            if rests.x < count { chosen[0] = vec2(digit, rests.x); }
            if rests.y < count { chosen[1] = vec2(digit, rests.y); }
            rests -= count;
        }
    }
    workgroupBarrier();
    let low = chosen[0];
    let high = select(vec2(least, 0u), chosen[1], wycl_u64_equal(known.low, known.high));
    return Known(with_digit(known.low, low.x, unknown_bits), with_digit(known.high, high.x, unknown_bits), vec2(low.y, high.y), known.count, known.nans);
}

fn recall(word: u32) -> Known {
    let low = Key(tallies[word], tallies[word + 1u]);
    let high = Key(tallies[word + 2u], tallies[word + 3u]);
    return Known(low, high, vec2(tallies[word + 4u], tallies[word + 5u]), tallies[word + 6u], tallies[word + 7u]);
}

fn remember(word: u32, known: Known) {
    let words = array(known.low.lo, known.low.hi, known.high.lo, known.high.hi, known.ranks.x, known.ranks.y, known.count, known.nans);
    for (var each = 0u; each < 8u; each++) { tallies[word + each] = words[each]; }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let search = group_of(id) % wycl_params.tally.searches_each;
    let item = group_of(id) / wycl_params.tally.searches_each;
    let piece_len = wycl_params.tally.piece_len;
    var line = line_at(item);
    var known = Known();

    if COUNTS {
        for (var n = 0u; n < wycl_params.lines_each; n++) {
            let next = line_at(item + n * wycl_params.lines_apart);
            if HAS_SEGMENTS {
                if next.begin >= bound(wycl_params.lines.count) { break; }
            }
            // An empty line takes no round, and a long one none here.
            var found = Known();
            for (var unknown_bits = select(0u, KEY_BITS, next.end - next.begin - 1u < piece_len); unknown_bits > 0u; unknown_bits = digit_start(unknown_bits)) {
                count_digits(local, next, next.begin, next.end, round_after(found, unknown_bits));
                found = learn(local, search, found, unknown_bits);
            }
            if local == n { known = found; }
        }
        line = line_at(item + min(local, wycl_params.lines_each) * wycl_params.lines_apart);
        if !line.is_there || line.end - line.begin > piece_len { return; }
    } else {
        var long = LongLine(line, line.number, line.is_there);
        if HAS_SEGMENTS {
            long = segment_around((item + 1u) * piece_len - 1u);
            long.is_long = long.is_long && long.number == item;
            line = long.line;
        }
        if !long.is_long { return; }
        let first_word = search_start(long, search);
        for (var bin = local; bin < KNOWN; bin += GROUP_SIZE) {
            atomicStore(&bins[bin], tallies[first_word + bin]);
            tallies[first_word + bin] = 0u;
        }
        known = recall(first_word + KNOWN);
        storageBarrier();
        workgroupBarrier();
        known = learn(local, search, known, wycl_params.tally.unknown_bits);
        if local == 0u { remember(first_word + KNOWN, known); }
        if wycl_params.tally.unknown_bits > DIGIT_BITS { return; }
    }
    if FINDS_LAST {
        if local == 0u {
            output[4u * line.number] = known.low.lo;
            output[4u * line.number + 1u] = known.low.hi;
            output[4u * line.number + 2u] = known.ranks.x;
        }
    } else if local < wycl_params.lines_each {
        write_quantile(line, search, known.low, known.high, ranks_of(search, known.count).weight, known.count == 0u || known.nans > 0u);
    }
}
