// `reduce_over_group`.

fn fold_values(value: op_Value) -> op_Acc { return fold_for_all(op_lift(value, wycl_u64(member, 0u))); }

fn run(value: op_Value) -> op_Output { return op_finish(fold_values(value)); }
