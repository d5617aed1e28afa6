// Folds accumulators in workgroup memory. Only neighbours are joined, so order is kept.
//
// Prelude: the operator as `op_`, Shared and its conversions, GROUP_SIZE, SLOTS.

var<workgroup> slots: array<Shared, SLOTS + SLOTS / 32u>;

// The padding spreads the tree's power-of-two strides over the memory banks.
fn get_slot(n: u32) -> op_Acc { return from_shared(slots[n + n / 32u]); }
fn set_slot(n: u32, acc: op_Acc) { slots[n + n / 32u] = to_shared(acc); }

// Folds each run of `lanes` among the first `count` slots into its first slot. `lanes` is a
// power of two, or all of `count`.
fn fold_lanes(local: u32, count: u32, lanes: u32) {
    for (var span = 1u; span < lanes; span *= 2u) {
        workgroupBarrier();
        for (var n = local * 2u * span; n + span < count; n += GROUP_SIZE * 2u * span) {
            set_slot(n, op_combine(get_slot(n), get_slot(n + span)));
        }
    }
    workgroupBarrier();
}

// Leaves the fold of every invocation's `acc` in slot 0.
fn fold_group(local: u32, acc: op_Acc) {
    set_slot(local, acc);
    fold_lanes(local, GROUP_SIZE, GROUP_SIZE);
}
