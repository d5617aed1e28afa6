// Reductions and scans over a sub-group, by shuffles, for any operator. They keep order. A shader keeps
// only the functions that it exports.
//
// Uses: stubs/operator, stubs/shuffle

// Whether a scan leaves out each invocation's own value.
const IS_EXCLUSIVE: bool = false;

// The fold of the values up to this invocation's own.
fn fold_through(value: op_Value) -> op_Acc {
    let lane = wycl_private_sub_group.local_id;
    var acc = op_lift(value, wycl_u64(lane, 0u));
    for (var span = 1u; span < wycl_private_sub_group.width; span *= 2u) {
        let earlier = shuffle(acc, select(lane, (lane & ~(span - 1u)) - 1u, (lane & span) != 0u));
        if (lane & span) != 0u { acc = op_combine(earlier, acc); }
    }
    return acc;
}

fn fold_all(value: op_Value) -> op_Acc { return shuffle(fold_through(value), wycl_private_sub_group.local_range - 1u); }

fn reduce(value: op_Value) -> op_Output { return op_finish(fold_all(value)); }
fn reduce_init(value: op_Value, init: op_Output) -> op_Output { return op_finish(op_combine(op_seed(init), fold_all(value))); }

fn fold_scanned(value: op_Value) -> op_Acc {
    var acc = fold_through(value);
    if IS_EXCLUSIVE {
        let lane = wycl_private_sub_group.local_id;
        acc = shuffle(acc, max(lane, 1u) - 1u);
        if lane == 0u { acc = op_identity(); }
    }
    return acc;
}

fn scan(value: op_Value) -> op_Output { return op_finish(fold_scanned(value)); }
fn scan_init(value: op_Value, init: op_Output) -> op_Output { return op_finish(op_combine(op_seed(init), fold_scanned(value))); }
