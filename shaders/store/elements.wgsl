// Stores a source's elements. They lie in rows, along the axis on which the output is finest. A team of
// invocations takes a piece of one row, and each of its lanes takes every `lanes`th run of that. A run
// fills whole words of the output, unless it is one element.
//
// Uses: lib/cursor, stubs/operator, stubs/source, stubs/length, stubs/stored

const GROUP_SIZE: u32 = 256;
// 1, 2 or 4.
const RUN: u32 = 4;
// The runs that an invocation loads before it stores one: 1, 4 or 8.
const DEPTH: u32 = 8;
const OUTPUT_BYTES: u32 = 1;
// Whether a row may start or end within a run.
const HAS_EDGES: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    // The elements of a row, and its pieces.
    len: u32,
    pieces: u32,
    // The teams of the dispatch, and the lanes of each as a power of two.
    teams: u32,
    lane_bits: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// The elements from `address` to the first that starts on a word.
fn lead_of(address: u32) -> u32 {
    let lead = select((0u - address * OUTPUT_BYTES) & 3u, (address >> 1u) & 1u, OUTPUT_BYTES % 2u == 0u);
    return select(lead, 0u, !HAS_EDGES || RUN == 1u || OUTPUT_BYTES % 4u == 0u);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    let invocation = group * GROUP_SIZE + local;
    let team = invocation >> wycl_params.lane_bits;
    if group >= wycl_params.grid.groups || team >= wycl_params.teams { return; }

    // Find the piece. The row's runs start after `lead` elements.
    let lanes = 1u << wycl_params.lane_bits;
    let number = team / wycl_params.pieces;
    let first = (team - number * wycl_params.pieces) * DEPTH * lanes + (invocation & (lanes - 1u));
    let start = locate_result(number);
    let len = live_len(start, wycl_params.len);
    let lead = min(lead_of(start.output), len);
    let row = step_to(start, lead);
    let runs = (len - lead) / RUN;

    // Load all of this lane's runs, and then store them. Past the last run, loads repeat that one.
    if first < runs {
        var held: array<Run, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) { held[each] = load_run(step_to(row, min(first + each * lanes, runs - 1u) * RUN)); }
        for (var each = 0u; each < DEPTH; each++) {
            let at = step_to(row, (first + each * lanes) * RUN);
            if first + each * lanes < runs {
                if RUN == 1u { store_element(at.output, unpack(held[each], at)[0]); } else { store_run(at.output, unpack(held[each], at)); }
            }
        }
    }

    // One lane stores the few elements before and after the runs.
    if HAS_EDGES {
        if RUN > 1u && first == 0u {
            for (var k = 0u; k < len - runs * RUN; k++) {
                let at = step_to(start, select(k + runs * RUN, k, k < lead));
                store_element(at.output, load(at));
            }
        }
    }
}
