// Adds the total of a box to what came before it, for the next box of the same lines. An invocation has one line.
//
// Each box is added to the near boxes' total, and now and then that is added to the far ones'. So neither is a long
// chain of additions.
//
// Uses: lib/totals

const GROUP_SIZE: u32 = 64;

struct wycl_Params {
    grid: wycl_Grid,
    totals: Totals,
    first_group: u32,
    // 1 if the near boxes now join the far ones.
    merges: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> carries: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let line = (wycl_params.first_group + wycl_private_group(id)) * GROUP_SIZE + local;
    if wycl_private_group(id) >= wycl_params.grid.groups || line >= wycl_params.totals.lines { return; }

    // Go from the inside out, as the box's last result did.
    var total = no_total();
    for (var step = 0u; step <= SPAN_LEVELS + wycl_params.merges; step++) {
        var term: Total;
        if step < SPAN_LEVELS {
            term = earlier_in_span(wycl_params.totals.pieces, line, step);
        } else {
            term = earlier_boxes(NEAR_BOXES + SPAN_LEVELS - step, line);
        }
        total = joined(term, total);
    }
    store_total(NEAR_BOXES - wycl_params.merges, line, total);
    // The other slot is now empty, or has been so.
    if wycl_params.merges != 0u || wycl_params.totals.has_earlier == 0u { store_total(FAR_BOXES + wycl_params.merges, line, no_total()); }
}
