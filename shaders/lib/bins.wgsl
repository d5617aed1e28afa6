// Counters in workgroup memory, for an operator with bins. Neighbouring invocations use different
// copies of the bins, in different banks, so equal values collide no more than others.

const BINS: u32 = 38;
const COPIES: u32 = 16;

var<workgroup> cells: array<atomic<i32>, BINS * COPIES>;
var<private> own_copy: u32;

fn wycl_bin_add(bin: u32, amount: i32) { atomicAdd(&cells[bin * COPIES + own_copy], amount); }
fn wycl_bin_total(bin: u32) -> i32 { return atomicLoad(&cells[bin * COPIES]); }

fn clear_bins(local: u32) {
    own_copy = local % COPIES;
    for (var cell = local; cell < BINS * COPIES; cell += GROUP_SIZE) { atomicStore(&cells[cell], 0); }
    workgroupBarrier();
}

// Adds up each bin's copies, for `wycl_bin_total`.
fn total_bins(local: u32) {
    workgroupBarrier();
    for (var bin = local; bin < BINS; bin += GROUP_SIZE) {
        var total = 0;
        for (var n = 0u; n < COPIES; n++) { total += atomicLoad(&cells[bin * COPIES + (n + local) % COPIES]); }
        atomicStore(&cells[bin * COPIES], total);
    }
    workgroupBarrier();
}
