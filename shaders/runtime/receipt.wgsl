// Ends a pass, so that `gpu/receipts.rs` can tell whether the device got that far.

const PLACE: u32 = 14;
const STEP: u32 = 1;

struct wycl_Params { grid: wycl_Grid }

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> head: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() { head[PLACE] += STEP; }
