// Folds the share at `first` and those in the tiles after it, each while the next one loads.
// Tallying takes so long that the loads would otherwise stand idle.

fn fold_whole_tiles(row: Cursor, first: u32, tiles: u32) -> op_Acc {
    var acc = op_identity();
    if tiles == 0u { return acc; }
    let last = first + (tiles - 1u) * TILE;
    var a = load_chunk(row, first);
    var b = load_chunk(row, first + CHUNK_GAP);
    var c = load_chunk(row, first + 2u * CHUNK_GAP);
    var d = load_chunk(row, first + 3u * CHUNK_GAP);
    for (var k = first; k <= last; k += TILE) {
        let next = min(k + TILE, last);
        let next_a = load_chunk(row, next);
        let next_b = load_chunk(row, next + CHUNK_GAP);
        let next_c = load_chunk(row, next + 2u * CHUNK_GAP);
        let next_d = load_chunk(row, next + 3u * CHUNK_GAP);
        acc = op_combine(acc, fold_chunks(a, b, c, d, row, k));
        a = next_a;
        b = next_b;
        c = next_c;
        d = next_d;
    }
    return acc;
}
