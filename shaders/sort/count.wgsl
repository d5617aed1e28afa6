// The first half of a radix sort's pass. A workgroup counts the digits in one piece, and enters them in the tree.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/digits, stubs/operator, stubs/source, stubs/length, stubs/lines

const GROUP_SIZE: u32 = 256;
// The loads that an invocation has in flight.
const DEPTH: u32 = 16;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    sorting: Pass,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// All levels but the first start as zeros.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

var<workgroup> bins: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let piece = piece_at(group_of(id));
    for (var digit = local; digit < DIGITS; digit += GROUP_SIZE) { atomicStore(&bins[digit], 0u); }
    workgroupBarrier();

    for (var first = piece.begin + local; first < piece.end; first += DEPTH * GROUP_SIZE) {
        var digits: array<u32, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) {
            digits[each] = digit_of(bits_of(element_at(piece.line, first + each * GROUP_SIZE)));
        }
        for (var each = 0u; each < DEPTH; each++) {
            // With a branch, a compiler would move each load into it.
            atomicAdd(&bins[digits[each]], u32(first + each * GROUP_SIZE < piece.end));
        }
    }
    workgroupBarrier();

    for (var digit = local; digit < DIGITS; digit += GROUP_SIZE) {
        let count = atomicLoad(&bins[digit]);
        atomicStore(&counts[node_start(piece.line, 0u, piece.number) + digit], count);
        for (var level = 1u; level < wycl_params.sorting.levels && count > 0u; level++) {
            atomicAdd(&counts[node_start(piece.line, level, piece.number >> (4u * level)) + digit], count);
        }
    }
}
