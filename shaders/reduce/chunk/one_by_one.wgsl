// Folds the four chunks of a share, each by itself.

fn fold_chunks(a: Chunk, b: Chunk, c: Chunk, d: Chunk, row: Cursor, k: u32) -> op_Acc {
    return join_four(
        fold_chunk(a, row, k),
        fold_chunk(b, row, k + CHUNK_GAP),
        fold_chunk(c, row, k + 2u * CHUNK_GAP),
        fold_chunk(d, row, k + 3u * CHUNK_GAP),
    );
}
