// Folds one lane of one result into `own_slot`, in a loop that keeps the code small.

fn fold_lane(result: u32, begin: u32, end: u32, own_slot: u32) {
    let start = locate_clamped(result);
    var acc = op_identity();
    for (var k = begin; k < end; k += wycl_params.step_gap) { acc = op_combine(acc, fold_one(start, k)); }
    set_slot(own_slot, acc);
}
