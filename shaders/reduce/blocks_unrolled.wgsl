// Folds one lane of BATCH results, with up to sixteen loads in flight. Compilers drop the loads
// of results beyond BATCH.

fn load_across(a: Cursor, b: Cursor, c: Cursor, d: Cursor, k: u32) -> Four {
    return Four(load(step_to(a, k)), load(step_to(b, k)), load(step_to(c, k)), load(step_to(d, k)));
}

fn fold_lane(result: u32, begin: u32, end: u32, own_slot: u32) {
    let apart = wycl_params.batch_gap;
    let a = locate_clamped(result);
    let b = locate_clamped(result + apart);
    let c = locate_clamped(result + 2u * apart);
    let d = locate_clamped(result + 3u * apart);
    var acc_a = op_identity();
    var acc_b = op_identity();
    var acc_c = op_identity();
    var acc_d = op_identity();

    let gap = wycl_params.step_gap;
    var k = begin;
    // Values are folded one turn after they are loaded. Otherwise, with a cheap operator, the
    // compiler saves registers by loading only a few at a time.
    var held: array<Four, 4>;
    loop {
        if k > begin {
            let at = k - 4u * gap;
            acc_a = op_combine(acc_a, fold_four(Four(held[0][0], held[1][0], held[2][0], held[3][0]), a, at, gap));
            if BATCH > 1u { acc_b = op_combine(acc_b, fold_four(Four(held[0][1], held[1][1], held[2][1], held[3][1]), b, at, gap)); }
            if BATCH > 2u {
                acc_c = op_combine(acc_c, fold_four(Four(held[0][2], held[1][2], held[2][2], held[3][2]), c, at, gap));
                acc_d = op_combine(acc_d, fold_four(Four(held[0][3], held[1][3], held[2][3], held[3][3]), d, at, gap));
            }
        }
        if k + 3u * gap >= end { break; }
        held[0] = load_across(a, b, c, d, k);
        held[1] = load_across(a, b, c, d, k + gap);
        held[2] = load_across(a, b, c, d, k + 2u * gap);
        held[3] = load_across(a, b, c, d, k + 3u * gap);
        k += 4u * gap;
    }
    if k < end {
        var values = load_across(a, b, c, d, k);
        var second = load_across(a, b, c, d, min(k + gap, end - 1u));
        let third = load_across(a, b, c, d, min(k + 2u * gap, end - 1u));
        for (; k < end; k += gap) {
            acc_a = op_combine(acc_a, lift_at(values[0], a, k));
            if BATCH > 1u { acc_b = op_combine(acc_b, lift_at(values[1], b, k)); }
            if BATCH > 2u {
                acc_c = op_combine(acc_c, lift_at(values[2], c, k));
                acc_d = op_combine(acc_d, lift_at(values[3], d, k));
            }
            values = second;
            second = third;
        }
    }

    let spacing = apart * wycl_params.lanes;
    set_slot(own_slot, acc_a);
    if BATCH > 1u { set_slot(own_slot + spacing, acc_b); }
    if BATCH > 2u {
        set_slot(own_slot + 2u * spacing, acc_c);
        set_slot(own_slot + 3u * spacing, acc_d);
    }
}
