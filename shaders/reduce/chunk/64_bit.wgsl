// A chunk has only two values, so fours are gathered from several chunks.

fn front(words: Chunk) -> op_Value { return decode(words.x, words.y); }
fn back(words: Chunk) -> op_Value { return decode(words.z, words.w); }

fn fold_chunk(words: Chunk, row: Cursor, k: u32) -> op_Acc {
    return op_combine(lift_at(front(words), row, k), lift_at(back(words), row, k + 1u));
}

fn fold_chunks(a: Chunk, b: Chunk, c: Chunk, d: Chunk, row: Cursor, k: u32) -> op_Acc {
    if IN_ORDER {
        return op_combine(
            fold_four(Four(front(a), back(a), front(b), back(b)), row, k, 1u),
            fold_four(Four(front(c), back(c), front(d), back(d)), row, k + 4u, 1u),
        );
    }
    return op_combine(
        fold_four(Four(front(a), front(b), front(c), front(d)), row, k, CHUNK_GAP),
        fold_four(Four(back(a), back(b), back(c), back(d)), row, k + 1u, CHUNK_GAP),
    );
}
