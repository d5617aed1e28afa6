// Folds an invocation's share of a tile, with all of its loads in flight at once.

// A share that crosses an end of the piece.
fn fold_ragged_share(piece: Piece, first: u32) -> op_Acc {
    var acc = op_identity();
    for (var k = first; k < min(first + 4u * CHUNK_GAP, piece.end); k += CHUNK_GAP) {
        if k >= piece.begin && k + CHUNK_REACH < piece.end {
            acc = op_combine(acc, fold_chunk(load_chunk(piece.row, k), piece.row, k));
        } else {
            for (var member = k; member < min(k + CHUNK_REACH + 1u, piece.end); member += MEMBER_GAP) {
                if member >= piece.begin { acc = op_combine(acc, fold_one(piece.row, member)); }
            }
        }
    }
    return acc;
}

fn fold_share(piece: Piece, tile: u32, local: u32) -> op_Acc {
    let k = tile + local * SHARE_GAP;
    if k >= piece.begin && k + 3u * CHUNK_GAP + CHUNK_REACH < piece.end {
        let a = load_chunk(piece.row, k);
        let b = load_chunk(piece.row, k + CHUNK_GAP);
        let c = load_chunk(piece.row, k + 2u * CHUNK_GAP);
        let d = load_chunk(piece.row, k + 3u * CHUNK_GAP);
        return join_four(
            fold_chunk(a, piece.row, k),
            fold_chunk(b, piece.row, k + CHUNK_GAP),
            fold_chunk(c, piece.row, k + 2u * CHUNK_GAP),
            fold_chunk(d, piece.row, k + 3u * CHUNK_GAP),
        );
    }
    return fold_ragged_share(piece, k);
}
