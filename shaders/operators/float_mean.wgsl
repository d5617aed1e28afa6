fn add_totals(a: Acc, b: Acc) -> Acc {
    return Acc(stored(real(a.sum) + real(b.sum)), stored(real(a.count) + real(b.count)));
}

fn mean(acc: Acc) -> Stored {
    if real(acc.count) == 0.0 { return stored_nan(); }
    return stored_quotient(acc.sum, real(acc.count));
}
