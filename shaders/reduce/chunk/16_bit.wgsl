fn fold_pair(words: vec2<u32>, row: Cursor, k: u32) -> op_Acc {
    let upper = words >> vec2(16u);
    let values = Four(decode(words.x, 0u), decode(upper.x, 0u), decode(words.y, 0u), decode(upper.y, 0u));
    return fold_four(values, row, k, 1u);
}

fn fold_chunk(words: vec4<u32>, row: Cursor, k: u32) -> op_Acc {
    return op_combine(fold_pair(words.xy, row, k), fold_pair(words.zw, row, k + 4u));
}
