// The totals of a scan. A head is an element at which a line starts afresh.
//
// Uses: stubs/operator, stubs/pinned

const HAS_HEADS: bool = true;

// The fold of some adjacent elements since the last head among them, and whether there was one.
struct Total { acc: op_Acc, is_cut: bool }

fn no_total() -> Total { return Total(op_identity(), false); }

fn joined(a: Total, b: Total) -> Total {
    if HAS_HEADS {
        if b.is_cut { return b; }
    }
    return Total(pinned(op_combine(a.acc, b.acc)), a.is_cut);
}
