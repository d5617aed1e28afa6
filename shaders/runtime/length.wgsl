// Copies a length on the device, cut to its capacity, to where later passes read it.
//
// Uses: stubs/faults, stubs/length

// Whether the length may be past the capacity, which is then reported.
const MAY_OVERFLOW: bool = true;
// Whether there is another length, which it must equal.
const HAS_LENGTH: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    // In words.
    given_at: u32,
    cut_at: u32,
    capacity: u32,
    less: u32,
    factor: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> given: array<u32>;
@group(0) @binding(3) var<storage, read_write> cut: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() {
    var len = given[wycl_params.given_at];
    if MAY_OVERFLOW {
        if len > wycl_params.capacity { wycl_private_report_long_length(0u); }
    }
    if HAS_LENGTH {
        if len != device_length() { wycl_private_report_other_length(0u); }
        len = min(len, device_length());
    }
    len = min(len, wycl_params.capacity);
    cut[wycl_params.cut_at] = (len - min(len, wycl_params.less)) * wycl_params.factor;
}
