// Gives an operator an identity: an accumulator that says it is absent.

fn combine_present(a: Acc, b: Acc) -> Acc {
    if !a._0 { return b; }
    if !b._0 { return a; }
    return Acc(true, m0_combine(a._1, b._1));
}
