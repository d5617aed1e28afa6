// `joint_reduce` over an accessor's elements from `first` up to `last`.
//
// Prelude: IN_ORDER, `load(i)`, `len()`.

// Bounds the chain of additions, and so a float sum's error.
const RUN = 1024u;

fn fold_range(first: u32, last: u32) -> op_Acc {
    // The range may be workgroup memory that others have just written.
    workgroupBarrier();
    let count = max(min(last, len()), first) - first;
    let share = (count + GROUP_SIZE - 1u) / GROUP_SIZE;
    let gap = select(GROUP_SIZE, 1u, IN_ORDER);
    var k = member * select(1u, share, IN_ORDER);
    let end = select(count, min(k + share, count), IN_ORDER);
    var total = op_identity();
    while k < end {
        var acc = op_identity();
        for (var n = 0u; n < RUN && k < end; n++) {
            acc = op_combine(acc, op_lift(load(first + k), wycl_u64(k, 0u)));
            k += gap;
        }
        total = op_combine(total, acc);
    }
    return fold_for_all(total);
}

fn run(first: u32, last: u32) -> op_Output { return op_finish(fold_range(first, last)); }
