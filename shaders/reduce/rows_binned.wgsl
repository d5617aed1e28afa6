// For an operator with bins: lifting an element adds to counters in workgroup memory, and
// invocation 0 collects them into the total. Neighbouring invocations use different copies of
// the bins, in different banks, so equal values collide no more than others.
//
// Prelude: BINS, COPIES, `result_collect()`.

var<workgroup> cells: array<atomic<i32>, BINS * COPIES>;
var<private> own_copy: u32;

fn wycl_bin_add(bin: u32, amount: i32) { atomicAdd(&cells[bin * COPIES + own_copy], amount); }
fn wycl_bin_total(bin: u32) -> i32 { return atomicLoad(&cells[bin * COPIES]); }

fn fold_piece(piece: Piece, local: u32) -> result_Acc {
    own_copy = local % COPIES;
    for (var cell = local; cell < BINS * COPIES; cell += GROUP_SIZE) { atomicStore(&cells[cell], 0); }
    workgroupBarrier();

    fold_shares(piece, local);
    workgroupBarrier();

    for (var bin = local; bin < BINS; bin += GROUP_SIZE) {
        var total = 0;
        for (var n = 0u; n < COPIES; n++) { total += atomicLoad(&cells[bin * COPIES + (n + local) % COPIES]); }
        atomicStore(&cells[bin * COPIES], total);
    }
    workgroupBarrier();

    if local == 0u { return result_collect(); }
    return result_Acc();
}
