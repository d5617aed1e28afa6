// A tree for each tile keeps the order. Only invocation 0 has the total.

fn fold_piece(piece: Piece, local: u32) -> op_Acc {
    var total = op_identity();
    for (var tile = piece.first_tile; tile < piece.end; tile += TILE) {
        fold_group(local, fold_share(piece, tile, local));
        if local == 0u { total = op_combine(total, get_slot(0u)); }
    }
    return total;
}
