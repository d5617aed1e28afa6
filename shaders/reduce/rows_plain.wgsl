// Folds an invocation's share of a tile in a loop, which keeps the code small. Chunks are not packed.

fn fold_share(piece: Piece, tile: u32, local: u32) -> op_Acc {
    let first = tile + local * SHARE_GAP;
    var acc = op_identity();
    for (var k = first; k < min(first + 4u * CHUNK_GAP, piece.end); k += MEMBER_GAP) {
        acc = op_combine(acc, fold_one(piece.row, k));
    }
    return acc;
}

fn fold_shares(piece: Piece, local: u32) -> op_Acc {
    var acc = op_identity();
    for (var tile = piece.first_tile; tile < piece.end; tile += TILE) {
        acc = op_combine(acc, fold_share(piece, tile, local));
    }
    return acc;
}
