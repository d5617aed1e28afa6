// What `scatter.wgsl` does, for software adapters and small workgroups. An invocation takes a share of its
// workgroup's piece in order, with counters of its own, so there are only two barriers.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/digits, lib/digit_counts, lib/pairs, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/pairs

const GROUP_SIZE: u32 = 8;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
    sorting: Pass,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> counts: array<u32>;

// For each digit and invocation, first the keys in its share, and then the place of the next.
var<workgroup> counters: array<u32, DIGITS * GROUP_SIZE>;
var<workgroup> totals: array<u32, DIGITS>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let piece = piece_at(group_of(id));
    if piece.begin == piece.end { return; }
    let share = (piece.end - piece.begin + GROUP_SIZE - 1u) / GROUP_SIZE;
    let begin = piece.begin + local * share;
    let end = min(begin + share, piece.end);

    for (var digit = 0u; digit < DIGITS; digit++) { counters[digit * GROUP_SIZE + local] = 0u; }
    for (var tag = begin; tag < end; tag++) { counters[digit_of(bits_of(element_at(piece.line, tag))) * GROUP_SIZE + local]++; }
    workgroupBarrier();

    for (var digit = local; digit < DIGITS; digit += GROUP_SIZE) {
        let found = counts_of(piece, digit);
        totals[digit] = found.total;
        var before = found.before;
        for (var counter = digit * GROUP_SIZE; counter < (digit + 1u) * GROUP_SIZE; counter++) {
            let count = counters[counter];
            counters[counter] = before;
            before += count;
        }
    }
    workgroupBarrier();
    var smaller = 0u;
    for (var digit = 0u; digit < DIGITS; digit++) {
        counters[digit * GROUP_SIZE + local] += smaller;
        smaller += totals[digit];
    }

    for (var tag = begin; tag < end; tag++) {
        let bits = bits_of(element_at(piece.line, tag));
        let counter = digit_of(bits) * GROUP_SIZE + local;
        let place = counters[counter];
        counters[counter] = place + 1u;
        if WRITES_KEYS { write_key(piece.line, place, bits); }
        if VALUES > 0u { write_value(piece.line, place, value_at(piece.line, tag)); }
    }
}
