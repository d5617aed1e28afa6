// The scan over a workgroup, for all kernels. Each lane has put a total in its slot of workgroup memory.
//
// One invocation scans each FAN adjacent slots, in place and from the first to the last. The next level scans the last
// slots of those blocks in the same way. What lies before a lane is then one slot of each level.
//
// The kernel declares:
// - `Total`, `no_total()` and `joined(earlier, later)`.
// - SCAN_LEN, which is the lanes of a scan, and SCANS, which is the scans that lie side by side. Invocation and slot
//   `lane * SCANS + scan` go together.
// - FAN, a power of two, and UNROLLS.
// - `get_total(own, step)` and `set_total(own, step, total)`, for the slot `own + step`. The two share no bit, and
//   `step` is a constant in unrolled code.

const SCAN_LEVELS = u32(SCAN_LEN > 1u) + u32(SCAN_LEN > FAN) + u32(SCAN_LEN > FAN * FAN) + u32(SCAN_LEN > FAN * FAN * FAN)
    + u32(SCAN_LEN > FAN * FAN * FAN * FAN) + u32(SCAN_LEN > FAN * FAN * FAN * FAN * FAN);

fn lanes_in_block(level: u32) -> u32 { return 1u << (level * countTrailingZeros(FAN)); }

// It starts and ends with a barrier, unless a scan has only one lane.
fn scan_totals(local: u32) {
    for (var nth_level = 0u; nth_level < SCAN_LEVELS; nth_level++) {
        workgroupBarrier();
        let block = lanes_in_block(nth_level);
        let first = local / SCANS * FAN * block;
        if first + block < SCAN_LEN {
            let own = first * SCANS + local % SCANS;
            var total = get_total(own, (block - 1u) * SCANS);
            for (var nth = 0u; nth < FAN - 1u; nth++) {
                // With a power of two the test is a constant, and the loads need not wait for it.
                let last = (nth + 2u) * block - 1u;
                if last + select(first, 0u, countOneBits(SCAN_LEN) == 1u) < SCAN_LEN {
                    total = joined(total, get_total(own, last * SCANS));
                    set_total(own, last * SCANS, total);
                }
            }
        }
    }
    if SCAN_LEN > 1u { workgroupBarrier(); }
}

// The total of the blocks of one level that lie before this invocation's, within a block of the next.
fn earlier_blocks(local: u32, level: u32) -> Total {
    let block = lanes_in_block(level);
    let number = local / SCANS / block;
    var total = no_total();
    if number % FAN > 0u { total = get_total((number * block - 1u) * SCANS + local % SCANS, 0u); }
    return total;
}

fn total_before(local: u32) -> Total {
    var total = no_total();
    for (var nth_level = 0u; nth_level < SCAN_LEVELS; nth_level++) { total = joined(earlier_blocks(local, nth_level), total); }
    return total;
}

// SCAN_LEN must be a power of two.
fn total_of_all(local: u32) -> Total { return get_total(local % SCANS, (SCAN_LEN - 1u) * SCANS); }
