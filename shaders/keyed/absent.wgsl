// Before `rows.wgsl`: an invocation gives one line of one group the result of no elements.
//
// Uses: lib/cursor, lib/lines, lib/bisection, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/store

const GROUP_SIZE: u32 = 256;
// Whether it leaves out the groups that the sorted keys name, since the operator may panic on no elements.
const IS_CAREFUL: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // A table, as `address_in` takes it.
    results: vec3<u32>,
    group_count: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let item = group_of(id) * GROUP_SIZE + local;
    let key = item / wycl_params.lines.count;
    if is_spare(id) || key >= wycl_params.group_count { return; }
    var span = Span(0u, select(0u, wycl_params.lines.len - 1u, IS_CAREFUL));
    while is_open(span) { span = halved(span, keys[middle_of(span)] < key); }
    if keys[span.low] != key {
        store_result(address_in(wycl_params.results, line_at(item - key * wycl_params.lines.count), key), op_finish(op_identity()));
    }
}
