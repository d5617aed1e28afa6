// Folds accumulators in workgroup memory. Only neighbours are joined, so order is kept.
//
// Prelude: the operator as `op_`, Shared and its conversions, GROUP_SIZE, SLOTS.

var<workgroup> slots: array<Shared, SLOTS + SLOTS / 32u>;

// The padding spreads the tree's power-of-two strides over the memory banks.
fn padded(n: u32) -> u32 { return n + n / 32u; }
fn get_slot(n: u32) -> op_Acc { return from_shared(slots[padded(n)]); }
fn set_slot(n: u32, acc: op_Acc) { slots[padded(n)] = to_shared(acc); }

fn join_slots(n: u32, later: u32) {
    slots[padded(n)] = to_shared(op_combine(from_shared(slots[padded(n)]), from_shared(slots[padded(later)])));
}

// Folds each run of `lanes` among the first `count` slots into its first slot. `lanes` is a
// power of two, or all of `count`.
fn fold_lanes(local: u32, count: u32, lanes: u32) {
    for (var span = 1u; span < lanes; span *= 2u) {
        workgroupBarrier();
        let first = local * 2u * span;
        // FXC's time doubles with each loop around a line, so there is none where one turn is enough.
        if SLOTS > 2u * GROUP_SIZE {
            for (var n = first; n + span < count; n += GROUP_SIZE * 2u * span) { join_slots(n, n + span); }
        } else if first + span < count {
            join_slots(first, first + span);
        }
    }
    workgroupBarrier();
}

// Leaves the fold of every invocation's `acc` in slot 0.
fn fold_group(local: u32, acc: op_Acc) {
    set_slot(local, acc);
    fold_lanes(local, GROUP_SIZE, GROUP_SIZE);
}
