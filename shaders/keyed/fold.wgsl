// One pass of a reduction by key, for an operator that atomics can fold. The source yields each element with its group.
//
// A sum of floats takes two passes. The first finds each group's largest magnitude, and the second adds the elements as
// integers of 96 bits, in which that magnitude has 56.
//
// Uses: lib/cursor, lib/lines, lib/cells, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/status, stubs/cells

// Whether a key that names no group is reported.
const CHECKS_KEYS: bool = true;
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

fn is_counted(element: op_Value) -> bool { return key_in(element) < wycl_params.cells.group_count; }

fn likely_group(element: op_Value) -> u32 {
    if CHECKS_KEYS { return select(UNSURE, key_in(element), is_counted(element)); } else { return key_in(element); }
}

// The first bad position wins, as the largest complement.
fn exact_group(element: op_Value, tag: u32) -> u32 {
    if CHECKS_KEYS {
        if !is_counted(element) && is_kept(element) && ~(4u * tag) > atomicLoad(&status[0]) { atomicMax(&status[0], ~(4u * tag)); }
    }
    return key_in(element);
}

fn final_group(group: u32) -> u32 { return group; }

// The bits of a float, with the sign last, so that the largest has the largest magnitude.
fn peak_of(bits: u32) -> u32 { return (bits << 1u) | (bits >> 31u); }

// A float in units of its group's `peak`, rounded down. Beside a peak that is not finite, only +∞ is counted.
fn fixed_point(bits: u32, peak: u32) -> vec3<u32> {
    let exponent = max((bits >> 23u) & 0xffu, 1u);
    let magnitude = bitcast<i32>((bits & 0x7fffffffu) - ((exponent - 1u) << 23u));
    let digits = select(magnitude, -magnitude, bits >= 0x80000000u);
    let shift = max(peak >> 24u, 1u) - exponent;
    let high = digits >> min(shift, 31u);
    let low = select(digits << 1u << (31u - shift % 32u), digits >> (min(shift, 63u) % 32u), shift >= 32u);
    var words = bitcast<vec3<u32>>(vec3(low, high, high >> 31u));
    if peak >= 0xff000000u { words = vec3(u32(bits == 0x7f800000u), 0u, 0u); }
    return words;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    fold_piece(local, group_of(id));
}
