fn fold_chunk(words: vec4<u32>, row: Cursor, k: u32) -> op_Acc {
    let values = Four(decode(words.x, 0u), decode(words.y, 0u), decode(words.z, 0u), decode(words.w, 0u));
    return fold_four(values, row, k, 1u);
}
