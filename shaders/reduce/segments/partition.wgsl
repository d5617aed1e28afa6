// Finds the segment in which each tile starts, and checks the offsets.
//
// Prelude: GROUP_SIZE, `status`.

// The first bad position wins, as the largest complement. The low bits say what is wrong.
fn check_offset(n: u32) {
    let offset = offset_at(n);
    var fault = u32(wycl_u64_less(offset, offset_at(max(n, 1u) - 1u)));
    if wycl_u64_less(wycl_u64(wycl_params.window.z, wycl_params.window.w), offset) {
        fault = 2u + ((offset.hi >> 31u) & wycl_params.offsets_are_signed);
    }
    if fault != 0u { atomicMax(&status[0], ~((wycl_params.first_offset + n) * 4u + fault)); }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.groups { return; }
    let invocation = group * GROUP_SIZE + local;

    if invocation <= wycl_params.tiles {
        let start = invocation * wycl_params.tile_len;
        var low = 0u;
        var high = min(wycl_params.segments, start);
        while low < high {
            let middle = (low + high) / 2u;
            if marker(middle) < start { low = middle + 1u; } else { high = middle; }
        }
        table[wycl_params.table_start + invocation] = low;
    }

    if wycl_u64_equal(window_start(), wycl_u64()) {
        for (var n = invocation; n <= wycl_params.segments; n += wycl_params.groups * GROUP_SIZE) {
            check_offset(n);
        }
    }
}
