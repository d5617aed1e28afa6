// Loads runs, and folds them. Loading and folding are apart, so that an invocation can start many
// loads before it waits for one.
//
// Everywhere, `k` counts elements from `start`, which is usually a result's first element. An
// invocation's runs start `gap` elements apart. Four such runs are a bundle, and the DEPTH bundles
// that it loads at once are a turn.

// Elements in a run: 1, 2, 4, 8 or 16.
const RUN: u32 = 16;
// 1, 2 or 4. With 0, RUN is 1 and a plain loop takes one element at a time, which keeps the code small.
const DEPTH: u32 = 4;
// Whether the operator needs its elements in order. An invocation's runs then follow each other.
const IN_ORDER: bool = false;
// Whether any four evenly spaced elements have evenly spaced indices, or the operator ignores those.
const HAS_EVEN_INDICES: bool = true;
// Whether the operator takes a run of 16 at once, or two of 8.
const LIFTS_SIXTEEN: bool = true;
// Whether a turn is folded while the next one loads.
const LOADS_AHEAD: bool = false;

alias Four = array<op_Value, 4>;
alias Bundle = array<Run, 4>;
alias Turn = array<Bundle, DEPTH>;

fn run_at(start: Cursor, k: u32) -> Run { return load_run(step_to(start, k)); }

fn load_bundle(start: Cursor, k: u32, gap: u32) -> Bundle {
    return Bundle(run_at(start, k), run_at(start, k + gap), run_at(start, k + 2u * gap), run_at(start, k + 3u * gap));
}

fn load_turn(start: Cursor, k: u32, gap: u32) -> Turn {
    var turn: Turn;
    for (var each = 0u; each < DEPTH; each++) { turn[each] = load_bundle(start, k + 4u * each * gap, gap); }
    return turn;
}

// The last one to three runs, of which none starts after `last`. Take each in turn from the front.
fn load_rest(start: Cursor, k: u32, gap: u32, last: u32) -> array<Run, 3> {
    let second = select(k, k + gap, k + gap <= last);
    let third = select(second, k + 2u * gap, k + 2u * gap <= last);
    return array(run_at(start, k), run_at(start, second), run_at(start, third));
}

fn without_front(rest: array<Run, 3>) -> array<Run, 3> { return array(rest[1], rest[2], rest[2]); }

fn combine_four(a: op_Acc, b: op_Acc, c: op_Acc, d: op_Acc) -> op_Acc {
    return op_combine(op_combine(a, b), op_combine(c, d));
}

fn lift_at(value: op_Value, start: Cursor, k: u32) -> op_Acc {
    return op_lift(value, operator_index(step_to(start, k)));
}

// Folds the elements k, k + gap, k + 2 gap and k + 3 gap.
fn fold_four(values: Four, start: Cursor, k: u32, gap: u32) -> op_Acc {
    if HAS_EVEN_INDICES {
        return op_lift_four(values, operator_index(step_to(start, k)), axis(FASTEST_INNER).index * gap);
    } else {
        return combine_four(
            lift_at(values[0], start, k),
            lift_at(values[1], start, k + gap),
            lift_at(values[2], start, k + 2u * gap),
            lift_at(values[3], start, k + 3u * gap),
        );
    }
}

fn fold_run(run: Run, start: Cursor, k: u32) -> op_Acc {
    let v = unpack(run, step_to(start, k));
    if RUN == 1u {
        return lift_at(v[0], start, k);
    } else if RUN == 2u {
        return op_combine(lift_at(v[0], start, k), lift_at(v[1], start, k + 1u));
    } else if RUN == 16u && LIFTS_SIXTEEN {
        return op_lift_sixteen(v, operator_index(step_to(start, k)), axis(FASTEST_INNER).index, 8u * axis(FASTEST_INNER).index);
    } else {
        var acc = fold_four(Four(v[0], v[1], v[2], v[3]), start, k, 1u);
        if RUN > 4u { acc = op_combine(acc, fold_four(Four(v[4], v[5], v[6], v[7]), start, k + 4u, 1u)); }
        if RUN > 8u {
            let third = fold_four(Four(v[8], v[9], v[10], v[11]), start, k + 8u, 1u);
            acc = op_combine(acc, op_combine(third, fold_four(Four(v[12], v[13], v[14], v[15]), start, k + 12u, 1u)));
        }
        return acc;
    }
}

fn fold_eights(first: Run, second: Run, start: Cursor, k: u32, gap: u32) -> op_Acc {
    let front = unpack(first, step_to(start, k));
    let back = unpack(second, step_to(start, k + gap));
    var values: array<op_Value, 16>;
    for (var each = 0u; each < 8u; each++) {
        values[each] = front[each];
        values[8u + each] = back[each];
    }
    return op_lift_sixteen(values, operator_index(step_to(start, k)), axis(FASTEST_INNER).index, gap * axis(FASTEST_INNER).index);
}

fn fold_bundle(runs: Bundle, start: Cursor, k: u32, gap: u32) -> op_Acc {
    if RUN == 8u && LIFTS_SIXTEEN {
        return op_combine(fold_eights(runs[0], runs[1], start, k, gap), fold_eights(runs[2], runs[3], start, k + 2u * gap, gap));
    } else if RUN > 2u {
        return combine_four(
            fold_run(runs[0], start, k),
            fold_run(runs[1], start, k + gap),
            fold_run(runs[2], start, k + 2u * gap),
            fold_run(runs[3], start, k + 3u * gap),
        );
    } else {
        // These runs are too short to hold a four, so fours are gathered from several.
        let a = unpack(runs[0], step_to(start, k));
        let b = unpack(runs[1], step_to(start, k + gap));
        let c = unpack(runs[2], step_to(start, k + 2u * gap));
        let d = unpack(runs[3], step_to(start, k + 3u * gap));
        if RUN == 1u {
            return fold_four(Four(a[0], b[0], c[0], d[0]), start, k, gap);
        } else if IN_ORDER {
            let front = fold_four(Four(a[0], a[1], b[0], b[1]), start, k, 1u);
            return op_combine(front, fold_four(Four(c[0], c[1], d[0], d[1]), start, k + 4u, 1u));
        } else {
            let fronts = fold_four(Four(a[0], b[0], c[0], d[0]), start, k, gap);
            return op_combine(fronts, fold_four(Four(a[1], b[1], c[1], d[1]), start, k + 1u, gap));
        }
    }
}

fn fold_two_bundles(front: Bundle, back: Bundle, start: Cursor, k: u32, gap: u32) -> op_Acc {
    return op_combine(fold_bundle(front, start, k, gap), fold_bundle(back, start, k + 4u * gap, gap));
}

fn fold_turn(turn: Turn, start: Cursor, k: u32, gap: u32) -> op_Acc {
    if DEPTH == 1u {
        return fold_bundle(turn[0], start, k, gap);
    } else if DEPTH == 2u {
        return fold_two_bundles(turn[0], turn[1], start, k, gap);
    } else {
        let front = fold_two_bundles(turn[0], turn[1], start, k, gap);
        return op_combine(front, fold_two_bundles(turn[2], turn[3], start, k + 8u * gap, gap));
    }
}

// Adds to `before` every `gap`th element from `first` up to `end`, loaded one by one.
fn fold_elements(before: op_Acc, start: Cursor, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = before;
    for (var k = first; k < end; k += gap) {
        let at = step_to(start, k);
        acc = op_combine(acc, op_lift(load(at), operator_index(at)));
    }
    return acc;
}

// As `fold_lane`, where less than a bundle is left.
fn fold_rest(before: op_Acc, start: Cursor, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = before;
    var k = first;
    if k + RUN <= end {
        var rest = load_rest(start, k, gap, end - RUN);
        for (; k + RUN <= end; k += gap) {
            acc = op_combine(acc, fold_run(rest[0], start, k));
            rest = without_front(rest);
        }
    }
    if RUN > 1u { acc = fold_elements(acc, start, k, 1u, end); }
    return acc;
}

// As `fold_lane`, in less code: it loads only one bundle at once.
fn fold_short_lane(before: op_Acc, start: Cursor, first: u32, gap: u32, end: u32) -> op_Acc {
    if DEPTH == 0u {
        return fold_elements(before, start, first, gap, end);
    } else {
        var acc = before;
        var k = first;
        for (; k + 3u * gap + RUN <= end; k += 4u * gap) {
            acc = op_combine(acc, fold_bundle(load_bundle(start, k, gap), start, k, gap));
        }
        return fold_rest(acc, start, k, gap, end);
    }
}

// Adds to `before` the runs that start at `first`, `first + gap` and so on. Nothing from `end` on
// is read: a run that would cross it is loaded element by element.
fn fold_lane(before: op_Acc, start: Cursor, first: u32, gap: u32, end: u32) -> op_Acc {
    if DEPTH == 0u {
        return fold_elements(before, start, first, gap, end);
    } else {
        var acc = before;
        var k = first;
        let turn_gap = 4u * DEPTH * gap;
        let turn_reach = turn_gap - gap + RUN;
        if !LOADS_AHEAD {
            for (; k + turn_reach <= end; k += turn_gap) {
                acc = op_combine(acc, fold_turn(load_turn(start, k, gap), start, k, gap));
            }
        } else if k + turn_reach <= end {
            var turn = load_turn(start, k, gap);
            for (; k + turn_reach <= end; k += turn_gap) {
                let next = load_turn(start, select(k, k + turn_gap, k + turn_gap + turn_reach <= end), gap);
                acc = op_combine(acc, fold_turn(turn, start, k, gap));
                turn = next;
            }
        }
        if DEPTH > 2u {
            if k + 7u * gap + RUN <= end {
                let front = load_bundle(start, k, gap);
                acc = op_combine(acc, fold_two_bundles(front, load_bundle(start, k + 4u * gap, gap), start, k, gap));
                k += 8u * gap;
            }
        }
        if DEPTH > 1u { return fold_short_lane(acc, start, k, gap, end); } else { return fold_rest(acc, start, k, gap, end); }
    }
}
