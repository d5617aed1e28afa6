// Copies a length on the device, cut to its capacity, to where later passes read it.
//
// Uses: stubs/status

// Whether the length may be past the capacity, which is then reported.
const MAY_OVERFLOW: bool = true;

// As `ledger.rs` reads it.
const LENGTH_PAST_CAPACITY = 3u;

struct wycl_Params {
    grid: wycl_Grid,
    // In words.
    given_at: u32,
    cut_at: u32,
    capacity: u32,
    // 1 if nothing has cleared the status.
    starts_status: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> given: array<u32>;
@group(0) @binding(3) var<storage, read_write> cut: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() {
    let len = given[wycl_params.given_at];
    cut[wycl_params.cut_at] = min(len, wycl_params.capacity);
    if MAY_OVERFLOW {
        if wycl_params.starts_status != 0u { atomicStore(&status[0], 0u); }
        if len > wycl_params.capacity { atomicMax(&status[0], LENGTH_PAST_CAPACITY); }
    }
}
