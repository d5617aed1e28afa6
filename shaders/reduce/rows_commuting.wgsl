// Each invocation folds its shares in registers, and one tree joins them.

fn fold_piece(piece: Piece, local: u32) -> op_Acc {
    fold_group(local, fold_shares(piece, local));
    return get_slot(0u);
}
