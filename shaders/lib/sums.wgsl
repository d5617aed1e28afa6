// Adds up one number from each invocation of a workgroup, whose size is a power of two. The kernel declares UNROLLS.
//
// Uses: lib/group_scan, lib/padding

alias Total = u32;
const SCAN_LEN = GROUP_SIZE;
const SCANS = 1u;
const FAN = 16u;

var<workgroup> addends: array<u32, GROUP_SIZE + GROUP_SIZE / 32u>;

fn no_total() -> u32 { return 0u; }
fn joined(a: u32, b: u32) -> u32 { return a + b; }
fn get_total(own: u32, step: u32) -> u32 { return addends[padded(own, step)]; }
fn set_total(own: u32, step: u32, total: u32) { addends[padded(own, step)] = total; }

// Of the earlier invocations, and of all.
struct Sums { before: u32, total: u32 }

// It ends in a barrier, so another call may follow at once.
fn sum_over_group(local: u32, addend: u32) -> Sums {
    set_total(local, 0u, addend);
    scan_totals(local);
    let sums = Sums(total_before(local), total_of_all(local));
    workgroupBarrier();
    return sums;
}
