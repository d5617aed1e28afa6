fn load_chunk(row: Cursor, k: u32) -> Four {
    let front = vectors[vector_at(row, k)];
    let back = vectors[vector_at(row, k) + 1u];
    return Four(decode(front.x, front.y), decode(front.z, front.w), decode(back.x, back.y), decode(back.z, back.w));
}

fn fold_chunk(values: Four, row: Cursor, k: u32) -> op_Acc { return fold_four(values, row, k, 1u); }
