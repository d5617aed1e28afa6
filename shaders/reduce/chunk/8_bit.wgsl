fn fold_word(word: u32, row: Cursor, k: u32) -> op_Acc {
    let values = Four(decode(word, 0u), decode(word >> 8u, 0u), decode(word >> 16u, 0u), decode(word >> 24u, 0u));
    return fold_four(values, row, k, 1u);
}

fn fold_chunk(words: vec4<u32>, row: Cursor, k: u32) -> op_Acc {
    return join_four(
        fold_word(words.x, row, k),
        fold_word(words.y, row, k + 4u),
        fold_word(words.z, row, k + 8u),
        fold_word(words.w, row, k + 12u),
    );
}
