// Folds the share at `first` and those in the tiles after it, one after another.

fn fold_whole_tiles(row: Cursor, first: u32, tiles: u32) -> op_Acc {
    var acc = op_identity();
    for (var k = first; k < first + tiles * TILE; k += TILE) { acc = op_combine(acc, fold_whole_share(row, k)); }
    return acc;
}
