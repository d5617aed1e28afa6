// Each invocation folds its shares in registers, and one tree joins them.

fn fold_piece(piece: Piece, local: u32) -> op_Acc {
    var acc = op_identity();
    for (var tile = piece.first_tile; tile < piece.end; tile += TILE) {
        acc = op_combine(acc, fold_share(piece, tile, local));
    }
    fold_group(local, acc);
    return get_slot(0u);
}
