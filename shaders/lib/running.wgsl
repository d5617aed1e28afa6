// A scan on its way along a line.
//
// Elements lie in shares, those in blocks of lanes, those in tiles, and so on. At each of these levels, what comes
// before a part is the fold of the earlier parts' totals, from the first to the last. Most operators add all of that
// up once, and go on from there.
//
// A running sum of floats must never fall, and a zero must not move it. So it NESTS: it keeps a term for each level,
// and forms each result as `outer + (middle + (inner + own))`. A part's last result is then exactly where the next
// part starts. The kernel declares TERMS, which is how many levels it enters on the way to an element.
//
// Uses: lib/stretches

const NESTS: bool = true;

// The innermost term is the first. If `own` is cut, the terms no longer count.
struct Running { terms: array<Term, select(1u, TERMS, NESTS)>, own: Total }

fn running_from(acc: op_Acc) -> Running {
    var running: Running;
    if NESTS {
        for (var each = 0u; each < TERMS; each++) { running.terms[each] = op_identity(); }
    }
    running.own.acc = acc;
    return running;
}

// Steps over a part of the present level.
fn plus(running: Running, part: Total) -> Running { return Running(running.terms, joined(running.own, part)); }

// Steps into the next part, and so down one level.
fn entered(running: Running) -> Running {
    if NESTS {
        var within = running_from(op_identity());
        within.terms[0] = running.own.acc;
        if !running.own.is_cut {
            for (var each = 0u; each < TERMS - 1u; each++) { within.terms[each + 1u] = running.terms[each]; }
        }
        return within;
    } else {
        return running;
    }
}

// At the start of a level, steps over its `earlier` parts and into the next.
fn entered_after(running: Running, earlier: Total) -> Running {
    if NESTS { return entered(Running(running.terms, earlier)); } else { return plus(running, earlier); }
}

// Steps over an element, and returns the accumulator of its result.
fn scan_element(running: ptr<function, Running>, element: Total, is_exclusive: bool) -> op_Acc {
    if HAS_HEADS {
        if element.is_cut { (*running).own = Total(op_identity(), true); }
    }
    var result = (*running).own.acc;
    (*running).own.acc = pinned(op_combine(result, element.acc));
    if !is_exclusive { result = (*running).own.acc; }
    if NESTS {
        let own = result;
        for (var each = 0u; each < TERMS; each++) { result = pinned(op_combine((*running).terms[each], result)); }
        if (*running).own.is_cut { result = own; }
    }
    return result;
}
