// The first half of a radix sort's pass that never waits. A workgroup counts the digits in one piece, and enters them in
// the tree. The first pass also finds which digits vary.
//
// Uses: lib/digit_tree, lib/varying_digits

const GROUP_SIZE: u32 = 256;
// The loads that an invocation has in flight.
const DEPTH: u32 = 16;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    sorting: Pass,
    tree: Tree,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// All levels but the first start as zeros.
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;

// The last takes what lies past the piece.
var<workgroup> bins: array<atomic<u32>, DIGITS + 1u>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    var piece = piece_at(group_of(id));
    let first_key = begin_comparing(local, piece);
    // A pass that does not sort counts nothing. It cannot return, since FXC and browsers take a load of an atomic to vary.
    let duty = duty_for(atomicLoad(&counts[wycl_params.sorting.varying_at]) | LOWEST_DIGIT);
    piece.end = select(piece.begin, piece.end, duty.sorts);
    for (var digit = local; digit < DIGITS; digit += GROUP_SIZE) { atomicStore(&bins[digit], 0u); }
    workgroupBarrier();

    for (var first = piece.begin + local; first < piece.end; first += DEPTH * GROUP_SIZE) {
        var keys: array<Key, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) { keys[each] = key_of(bits_of(element_at(piece.line, min(first + each * GROUP_SIZE, piece.end - 1u)))); }
        for (var each = 0u; each < DEPTH; each++) {
            compare(keys[each], first_key);
            // With a branch, a compiler would move each load into it. NVIDIA adds equal constants at once.
            atomicAdd(&bins[select(DIGITS, digit_in(keys[each], duty.place), first + each * GROUP_SIZE < piece.end)], 1u);
        }
    }
    if wycl_params.sorting.pass_number == 0u { end_comparing(local); } else { workgroupBarrier(); }

    for (var digit = local; digit < DIGITS && duty.sorts; digit += GROUP_SIZE) {
        let count = atomicLoad(&bins[digit]);
        atomicStore(&counts[node_start(piece.line, 0u, piece.number) + digit], count);
        for (var level = 1u; level < wycl_params.tree.levels && count > 0u; level++) {
            atomicAdd(&counts[node_start(piece.line, level, piece.number >> (4u * level)) + digit], count);
        }
    }
}
