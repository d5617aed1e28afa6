// Scans one level of the pieces' totals in place, between the two passes of a scan. An invocation takes one span of one
// line, from its first part to its last. A part is a piece or a span of the level below, whose last slot has its total.
//
// Uses: lib/totals

const GROUP_SIZE: u32 = 64;
// The loads in flight.
const DEPTH: u32 = 8;

struct wycl_Params {
    grid: wycl_Grid,
    totals: Totals,
    first_group: u32,
    level: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> carries: array<u32>;

fn last_slot_of(part: u32) -> u32 { return FIRST_PIECE + ((part + 1u) << (wycl_params.level * wycl_params.totals.span_bits)) - 1u; }

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let totals = wycl_params.totals;
    let item = (wycl_params.first_group + wycl_private_group(id)) * GROUP_SIZE + local;
    let span = item / totals.lines;
    let line = item % totals.lines;
    // No piece lies after a part that is not whole.
    let end = min((span + 1u) << totals.span_bits, totals.pieces >> (wycl_params.level * totals.span_bits));

    var total = no_total();
    for (var first = span << totals.span_bits; first < end; first += DEPTH) {
        var parts: array<Total, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) { parts[each] = load_total(last_slot_of(first + each), line, first + each < end); }
        for (var each = 0u; each < DEPTH; each++) {
            total = joined(total, parts[each]);
            if first + each < end { store_total(last_slot_of(first + each), line, total); }
        }
    }
}
