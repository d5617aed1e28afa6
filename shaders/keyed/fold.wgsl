// One pass of a reduction by key, for an operator that atomics can fold. The source yields each element with its group.
//
// A sum of floats takes two passes. The first finds each group's largest magnitude, and the second adds the elements as
// integers of 96 bits, in which that magnitude has 56.
//
// Uses: lib/cursor, lib/lines, lib/cells, lib/bad_keys, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/faults, stubs/keys, stubs/cells

// Whether a cell in workgroup memory starts with what the first pass found.
const NEEDS_OPENING: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    cells: Cells,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// It starts as zeros.
@group(0) @binding(2) var<storage, read_write> cells: array<atomic<u32>>;

fn likely_group(element: op_Value) -> Likely {
    let last = max(wycl_params.cells.group_count, 1u) - 1u;
    let counts = key_in(element) < wycl_params.cells.group_count;
    return Likely(min(key_in(element), last), counts, !counts);
}

fn exact_group(element: op_Value, tag: u32) -> u32 {
    if CHECKS_KEYS { check_key(element, tag, wycl_params.cells.group_count); }
    return key_in(element);
}

fn final_group(group: u32) -> u32 { return group; }

// The bits of a float, with the sign last, so that the largest has the largest magnitude. Subnormals share their unit with
// the least normal number, and count as that.
fn peak_of(bits: u32) -> u32 { return max((bits << 1u) | (bits >> 31u), 1u << 24u); }

// The 96 bits of `digits` × 2^(32 - shift), rounded down.
fn aligned(digits: i32, shift: u32) -> vec3<u32> {
    let high = digits >> min(shift, 31u);
    let low = select((digits << 1u) << (31u - shift % 32u), digits >> (min(shift, 63u) % 32u), shift >= 32u);
    return bitcast<vec3<u32>>(vec3(low, high, high >> 31u));
}

// A float in units of its group's `peak`. Beside a peak that is not finite, the low word counts +∞.
fn fixed_point(bits: u32, peak: u32) -> vec3<u32> {
    let exponent = max((bits >> 23u) & 0xffu, 1u);
    let magnitude = bitcast<i32>((bits & 0x7fffffffu) - ((exponent - 1u) << 23u));
    let words = aligned(select(magnitude, -magnitude, bits >= 0x80000000u), (peak >> 24u) - exponent);
    return vec3(select(words.x, u32(bits == 0x7f800000u), peak >= 0xff000000u), words.yz);
}

// The same for a word of `operators/norm.wgsl`. Their peak is the largest of them.
fn fixed_squares(word: u32, peak: u32) -> vec3<u32> {
    return aligned(select(0, bitcast<i32>((word & 0x7fffffu) | 0x800000u), word != 0u), (peak >> 23u) - (word >> 23u));
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    fold_piece(local, group_of(id));
}
