// Folds every `gap`th element from `first` up to `end`, in a loop that keeps the code small.

fn fold_rest(before: op_Acc, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = before;
    for (var k = first; k < end; k += gap) { acc = op_combine(acc, fold_one(axis(ORIGIN), k)); }
    return acc;
}

fn fold_many(first: u32, gap: u32, end: u32) -> op_Acc { return fold_rest(op_identity(), first, gap, end); }
