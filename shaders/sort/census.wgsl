// Prepares all passes of `one_pass.wgsl` in one read of the keys. A workgroup counts every digit of one piece, and adds
// that to `counts`, which starts as zeros and has a row for each line and digit's place. All workgroups also clear the board.
//
// Uses: lib/varying_digits, lib/look_back

const GROUP_SIZE: u32 = 256;
// The loads that an invocation has in flight.
const DEPTH: u32 = 16;
const PASSES: u32 = 4;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    // Its tiles are those of one line.
    look_back: LookBack,
    sorting: Pass,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> counts: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> board: array<atomic<u32>>;

// The last takes what lies past the piece.
var<workgroup> bins: array<atomic<u32>, PASSES * DIGITS + 1u>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let piece = piece_at(group_of(id));
    for (var word = piece.number * GROUP_SIZE + local; word < wycl_params.look_back.tiles * DIGITS; word += wycl_params.sorting.pieces * GROUP_SIZE) {
        atomicStore(&board[piece.line.number * wycl_params.look_back.tiles * DIGITS + word], 0u);
    }
    for (var bin = local; bin < PASSES * DIGITS; bin += GROUP_SIZE) { atomicStore(&bins[bin], 0u); }
    let first_key = begin_comparing(local, piece);
    workgroupBarrier();

    for (var first = piece.begin + local; first < piece.end; first += DEPTH * GROUP_SIZE) {
        var keys: array<Key, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) { keys[each] = key_of(bits_of(element_at(piece.line, min(first + each * GROUP_SIZE, piece.end - 1u)))); }
        for (var each = 0u; each < DEPTH; each++) {
            compare(keys[each], first_key);
            for (var each_place = 0u; each_place < PASSES; each_place++) {
                // With a branch, a compiler would move each load into it. NVIDIA adds equal constants at once.
                atomicAdd(&bins[select(PASSES * DIGITS, each_place * DIGITS + digit_in(keys[each], each_place), first + each * GROUP_SIZE < piece.end)], 1u);
            }
        }
    }
    end_comparing(local);

    for (var bin = local; bin < PASSES * DIGITS; bin += GROUP_SIZE) {
        let count = atomicLoad(&bins[bin]);
        if count > 0u { atomicAdd(&counts[piece.line.number * PASSES * DIGITS + bin], count); }
    }
}
