// Copies a length on the device, cut to its capacity, to where later passes read it.
//
// Uses: stubs/faults

// Whether the length may be past the capacity, which is then reported.
const MAY_OVERFLOW: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    // In words.
    given_at: u32,
    cut_at: u32,
    capacity: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> given: array<u32>;
@group(0) @binding(3) var<storage, read_write> cut: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() {
    let len = given[wycl_params.given_at];
    cut[wycl_params.cut_at] = min(len, wycl_params.capacity);
    if MAY_OVERFLOW {
        if len > wycl_params.capacity { wycl_private_report_long_length(0u); }
    }
}
