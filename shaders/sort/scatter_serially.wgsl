// What `scatter.wgsl` does, for software adapters and small workgroups. An invocation takes a share of its
// workgroup's piece in order, with counters of its own, so there are only two barriers.
//
// Uses: lib/moved_pairs, lib/digit_counts

const GROUP_SIZE: u32 = 8;
const COPY_DEPTH = 1u;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
    sorting: Pass,
    tree: Tree,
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
    let duty = duty_for(counts[wycl_params.sorting.varying_at] | LOWEST_DIGIT);
    if !duty.sorts || piece.begin == piece.end {
        if duty.copies { copy_piece(local, piece); }
        return;
    }
    let share = (piece.end - piece.begin + GROUP_SIZE - 1u) / GROUP_SIZE;
    let begin = piece.begin + local * share;
    let end = min(begin + share, piece.end);

    for (var digit = 0u; digit < DIGITS; digit++) { counters[digit * GROUP_SIZE + local] = 0u; }
    for (var tag = begin; tag < end; tag++) { counters[digit_of(pair_at(piece.line, tag).bits, duty.place) * GROUP_SIZE + local]++; }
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
        let pair = pair_at(piece.line, tag);
        let counter = digit_of(pair.bits, duty.place) * GROUP_SIZE + local;
        let place = counters[counter];
        counters[counter] = place + 1u;
        write_pair(piece.line, place, pair);
    }
}
