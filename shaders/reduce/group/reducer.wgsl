// A reduction variable: each invocation folds what it is given, and each workgroup leaves a partial.
//
// Prelude: PARTIAL_BYTES, `store_partial`.

var<private> acc: op_Acc;

fn begin(local: u32) { acc = op_identity(); }

fn combine(value: op_Value) { acc = op_combine(acc, op_lift(value, wycl_private_item)); }

fn end(local: u32, group: u32) {
    fold_group(local, acc);
    if local == 0u { store_partial(group * PARTIAL_BYTES, get_slot(0u)); }
}
