// Folds an invocation's share of a tile, with all of its loads in flight at once.
//
// Prelude: UNROLLED_EDGES, `fold_whole_tiles`.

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

fn fold_whole_share(row: Cursor, k: u32) -> op_Acc {
    let a = load_chunk(row, k);
    let b = load_chunk(row, k + CHUNK_GAP);
    let c = load_chunk(row, k + 2u * CHUNK_GAP);
    let d = load_chunk(row, k + 3u * CHUNK_GAP);
    return fold_chunks(a, b, c, d, row, k);
}

fn fold_share(piece: Piece, tile: u32, local: u32) -> op_Acc {
    let k = tile + local * SHARE_GAP;
    if k >= piece.begin && k + 3u * CHUNK_GAP + CHUNK_REACH < piece.end { return fold_whole_share(piece.row, k); }
    return fold_ragged_share(piece, k);
}

// The shares of all tiles, in no order. Whole tiles have a loop with no branch, because a software
// adapter pays for both sides of one.
fn fold_shares(piece: Piece, local: u32) -> op_Acc {
    let has_lead = piece.begin > piece.first_tile;
    let first = piece.first_tile + select(0u, TILE, has_lead);
    let tiles = (max(piece.end, first) - first) / TILE;
    let last = first + tiles * TILE;
    var acc = fold_whole_tiles(piece.row, first + local * SHARE_GAP, tiles);
    for (var edge = select(last, piece.first_tile, has_lead); edge < piece.end; edge = max(edge + TILE, last)) {
        if UNROLLED_EDGES {
            acc = op_combine(acc, fold_share(piece, edge, local));
        } else {
            acc = op_combine(acc, fold_ragged_share(piece, edge + local * SHARE_GAP));
        }
    }
    return acc;
}
