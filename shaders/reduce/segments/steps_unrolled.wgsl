// Folds every `gap`th element from `first` up to `end`, with several loads in flight.

// Up to four elements, loaded together.
fn fold_few(k: u32, gap: u32, end: u32) -> op_Acc {
    let start = axis(ORIGIN);
    let places = min(vec4(k) + vec4(0u, 1u, 2u, 3u) * gap, vec4(end - 1u));
    let values = Four(
        load(step_to(start, places.x)),
        load(step_to(start, places.y)),
        load(step_to(start, places.z)),
        load(step_to(start, places.w)),
    );
    if k + 3u * gap < end { return fold_four(values, start, k, gap); }
    var acc = lift_at(values[0], start, k);
    if k + gap < end { acc = op_combine(acc, lift_at(values[1], start, places.y)); }
    if k + 2u * gap < end { acc = op_combine(acc, lift_at(values[2], start, places.z)); }
    return acc;
}

fn fold_rest(before: op_Acc, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = before;
    for (var k = first; k < end; k += 4u * gap) { acc = op_combine(acc, fold_few(k, gap, end)); }
    return acc;
}

fn fold_many(first: u32, gap: u32, end: u32) -> op_Acc {
    let start = axis(ORIGIN);
    var acc = op_identity();
    var k = first;
    for (; k + 15u * gap < end; k += 16u * gap) {
        let a = load_four(start, k, gap);
        let b = load_four(start, k + 4u * gap, gap);
        let c = load_four(start, k + 8u * gap, gap);
        let d = load_four(start, k + 12u * gap, gap);
        let sixteen = join_four(
            fold_four(a, start, k, gap),
            fold_four(b, start, k + 4u * gap, gap),
            fold_four(c, start, k + 8u * gap, gap),
            fold_four(d, start, k + 12u * gap, gap),
        );
        acc = op_combine(acc, sixteen);
    }
    if k + 7u * gap < end {
        let front = load_four(start, k, gap);
        let back = load_four(start, k + 4u * gap, gap);
        acc = op_combine(acc, op_combine(fold_four(front, start, k, gap), fold_four(back, start, k + 4u * gap, gap)));
        k += 8u * gap;
    }
    return fold_rest(acc, k, gap, end);
}
