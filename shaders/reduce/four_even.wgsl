// Folds four elements whose indices are evenly spaced, which an operator may do in one go.

fn fold_four(values: Four, start: Cursor, k: u32, gap: u32) -> op_Acc {
    return op_lift_four(values, operator_index(step_to(start, k)), axis(SLOWEST_INNER).others.x * gap);
}
