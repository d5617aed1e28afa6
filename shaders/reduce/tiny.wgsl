// Results of one to four elements: an invocation folds four of them, a group's width apart, and
// writes them itself. With the length a constant, counts and weights fold away.
//
// Prelude: GROUP_SIZE, LEN.

fn load_all(start: Cursor) -> Four {
    return Four(
        load(start),
        load(step_to(start, min(1u, LEN - 1u))),
        load(step_to(start, min(2u, LEN - 1u))),
        load(step_to(start, LEN - 1u)),
    );
}

fn fold_all(values: Four, start: Cursor) -> op_Acc {
    if LEN == 4u { return fold_four(values, start, 0u, 1u); }
    var acc = lift_at(values[0], start, 0u);
    if LEN > 1u { acc = op_combine(acc, lift_at(values[1], start, 1u)); }
    if LEN > 2u { acc = op_combine(acc, lift_at(values[2], start, 2u)); }
    return acc;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    index_base = wycl_u64(wycl_params.bases.x, wycl_params.bases.y);
    let results = vec4(wycl_private_group(id) * 4u * GROUP_SIZE + local) + vec4(0u, 1u, 2u, 3u) * GROUP_SIZE;
    let last = wycl_params.results - 1u;
    let a = locate_result(min(results.x, last));
    let b = locate_result(min(results.y, last));
    let c = locate_result(min(results.z, last));
    let d = locate_result(min(results.w, last));
    let of_a = load_all(a);
    let of_b = load_all(b);
    let of_c = load_all(c);
    let of_d = load_all(d);
    let acc_a = fold_all(of_a, a);
    let acc_b = fold_all(of_b, b);
    let acc_c = fold_all(of_c, c);
    let acc_d = fold_all(of_d, d);
    if results.x <= last { write(a, 0u, acc_a); }
    if results.y <= last { write(b, 0u, acc_b); }
    if results.z <= last { write(c, 0u, acc_c); }
    if results.w <= last { write(d, 0u, acc_d); }
}
