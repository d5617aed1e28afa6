// Loads and lifts elements along the inner axes. Loading and folding are apart, so that a kernel
// can start many loads before it waits for one.
//
// Prelude: the operator as `op_`, Four (an array of its values), `load(at)`,
// NESTED (whether there are several inner axes).

fn step_to(start: Cursor, k: u32) -> Cursor {
    if NESTED { return locate(start, wycl_params.faster_axes.xy, SLOWEST_INNER, k); }
    return advance(start, SLOWEST_INNER, k);
}

fn lift_at(value: op_Value, start: Cursor, k: u32) -> op_Acc {
    return op_lift(value, operator_index(step_to(start, k)));
}

fn fold_one(start: Cursor, k: u32) -> op_Acc {
    let at = step_to(start, k);
    return op_lift(load(at), operator_index(at));
}

fn load_four(start: Cursor, k: u32, gap: u32) -> Four {
    return Four(
        load(step_to(start, k)),
        load(step_to(start, k + gap)),
        load(step_to(start, k + 2u * gap)),
        load(step_to(start, k + 3u * gap)),
    );
}

fn join_four(a: op_Acc, b: op_Acc, c: op_Acc, d: op_Acc) -> op_Acc {
    return op_combine(op_combine(a, b), op_combine(c, d));
}
