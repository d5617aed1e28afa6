// What a user's kernel can do with an operator: reduce and scan over a workgroup or over an accessor's
// elements, and a reduction variable. A shader keeps only the functions that it exports.
//
// Uses: lib/tree, lib/group_scan, stubs/operator, stubs/group, stubs/store

const GROUP_SIZE: u32 = 256;
const IN_ORDER: bool = false;
// Whether a scan leaves out each element's own value.
const IS_EXCLUSIVE: bool = false;
const PARTIAL_BYTES: u32 = 4;
// Bounds the chain of additions, and so a float sum's error.
const MAX_CHAIN = 1024u;

var<private> member: u32;

fn begin(local: u32) { member = local; }

// Gives every invocation the group's fold. It ends in a barrier, so another call may follow at once.
fn join_for_all(acc: op_Acc) -> op_Acc {
    join_group(member, acc);
    return from_shared(workgroupUniformLoad(&slots[0]));
}

fn fold_values(value: op_Value) -> op_Acc { return join_for_all(op_lift(value, wycl_u64(member, 0u))); }

fn reduce(value: op_Value) -> op_Output { return op_finish(fold_values(value)); }

fn reduce_init(value: op_Value, init: op_Output) -> op_Output {
    return op_finish(op_combine(op_seed(init), fold_values(value)));
}

// Folds the accessor's elements from `first` up to `last`.
fn fold_range(first: u32, last: u32) -> op_Acc {
    // The range may be workgroup memory that others have just written.
    workgroupBarrier();
    let count = max(min(last, accessor_len()), first) - first;
    let share = (count + GROUP_SIZE - 1u) / GROUP_SIZE;
    let gap = select(GROUP_SIZE, 1u, IN_ORDER);
    var k = member * select(1u, share, IN_ORDER);
    let end = select(count, min(k + share, count), IN_ORDER);
    var total = op_identity();
    while k < end {
        var acc = op_identity();
        for (var n = 0u; n < MAX_CHAIN && k < end; n++) {
            acc = op_combine(acc, op_lift(accessor_load(first + k), wycl_u64(k, 0u)));
            k += gap;
        }
        total = op_combine(total, acc);
    }
    return join_for_all(total);
}

fn joint(first: u32, last: u32) -> op_Output { return op_finish(fold_range(first, last)); }

fn joint_init(first: u32, last: u32, init: op_Output) -> op_Output {
    return op_finish(op_combine(op_seed(init), fold_range(first, last)));
}

// What `lib/group_scan.wgsl` scans. It stays in loops, since a user's operator may be large.
alias Total = op_Acc;
const SCAN_LEN = GROUP_SIZE;
const SCANS = 1u;
const FAN = 4u;
const UNROLLS = false;

fn no_total() -> op_Acc { return op_identity(); }
fn joined(a: op_Acc, b: op_Acc) -> op_Acc { return op_combine(a, b); }
fn get_total(own: u32, step: u32) -> op_Acc { return get_slot(own + step); }
fn set_total(own: u32, step: u32, acc: op_Acc) { set_slot(own + step, acc); }

// Gives every invocation the fold of `acc` over those before it.
fn fold_before(acc: op_Acc) -> op_Acc {
    set_slot(member, acc);
    scan_totals(member);
    let before = total_before(member);
    workgroupBarrier();
    return before;
}

fn scan_from(start: op_Acc, value: op_Value) -> op_Output {
    let own = op_lift(value, wycl_u64(member, 0u));
    let before = op_combine(start, fold_before(own));
    if IS_EXCLUSIVE { return op_finish(before); } else { return op_finish(op_combine(before, own)); }
}

fn scan(value: op_Value) -> op_Output { return scan_from(op_identity(), value); }
fn scan_init(value: op_Value, init: op_Output) -> op_Output { return scan_from(op_seed(init), value); }

// Scans the accessor's elements from `first` up to `last` into the other's from `result` on, and returns the
// end of those. Each invocation takes a stretch and reads it twice, so no barrier lies within a loop.
fn joint_scan_from(start: op_Acc, first: u32, last: u32, result: u32) -> u32 {
    workgroupBarrier();
    let count = max(min(last, accessor_len()), first) - first;
    let share = (count + GROUP_SIZE - 1u) / GROUP_SIZE;
    let end = min((member + 1u) * share, count);
    var total = op_identity();
    for (var k = member * share; k < end; k++) { total = op_combine(total, op_lift(accessor_load(first + k), wycl_u64(k, 0u))); }
    let before = op_combine(start, fold_before(total));
    var own = op_identity();
    for (var k = member * share; k < end; k++) {
        let with_this = op_combine(own, op_lift(accessor_load(first + k), wycl_u64(k, 0u)));
        if !IS_EXCLUSIVE { own = with_this; }
        accessor_store(result + k, op_finish(op_combine(before, own)));
        own = with_this;
    }
    storageBarrier();
    workgroupBarrier();
    return result + count;
}

fn joint_scan(first: u32, last: u32, result: u32) -> u32 { return joint_scan_from(op_identity(), first, last, result); }

fn joint_scan_init(first: u32, last: u32, result: u32, init: op_Output) -> u32 {
    return joint_scan_from(op_seed(init), first, last, result);
}

// With a reduction variable, each invocation folds what it is given, and each workgroup leaves a partial.
var<private> variable: op_Acc;

fn begin_variable(local: u32) { variable = op_identity(); }

fn add_to_variable(value: op_Value) { variable = op_combine(variable, op_lift(value, wycl_private_item)); }

fn end_variable(local: u32, group: u32) {
    join_group(local, variable);
    if local == 0u { store_partial(group * PARTIAL_BYTES, get_slot(0u)); }
}
