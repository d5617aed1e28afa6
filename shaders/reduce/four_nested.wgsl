// Folds four elements that may lie on different rows of the inner axes.

fn fold_four(values: Four, start: Cursor, k: u32, gap: u32) -> op_Acc {
    return join_four(
        lift_at(values[0], start, k),
        lift_at(values[1], start, k + gap),
        lift_at(values[2], start, k + 2u * gap),
        lift_at(values[3], start, k + 3u * gap),
    );
}
