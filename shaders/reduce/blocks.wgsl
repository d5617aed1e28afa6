// Short rows, columns and general strides: a workgroup folds one piece of a block of results.
//
// Its invocations form `width` teams of `lanes`. A team shares the elements of up to four
// results, which lie `width` apart. Whichever of team and lane walks adjacent memory varies
// fastest among the invocations.
//
// Prelude: GROUP_SIZE, BATCH (results of a team), UNROLLED.

// Past the last result a team repeats it, which keeps the loop free of branches.
fn locate_clamped(result: u32) -> Cursor { return locate_result(min(result, wycl_params.results - 1u)); }

fn fold_lane(first_result: u32, team: u32, lane: u32, piece: u32) {
    let width = wycl_params.width;
    let a = locate_clamped(first_result + team);
    let b = locate_clamped(first_result + team + width);
    let c = locate_clamped(first_result + team + 2u * width);
    let d = locate_clamped(first_result + team + 3u * width);
    var acc_a = op_identity();
    var acc_b = op_identity();
    var acc_c = op_identity();
    var acc_d = op_identity();

    let gap = wycl_params.step_gap;
    var k = piece * wycl_params.piece_len + lane * wycl_params.lane_gap;
    let end = min(k + wycl_params.lane_reach, wycl_params.len);
    if UNROLLED {
        for (; k + 3u * gap < end; k += 4u * gap) {
            let of_a = load_four(a, k, gap);
            let of_b = load_four(b, k, gap);
            let of_c = load_four(c, k, gap);
            let of_d = load_four(d, k, gap);
            acc_a = op_combine(acc_a, fold_four(of_a, a, k, gap));
            if BATCH > 1u { acc_b = op_combine(acc_b, fold_four(of_b, b, k, gap)); }
            if BATCH > 2u {
                acc_c = op_combine(acc_c, fold_four(of_c, c, k, gap));
                acc_d = op_combine(acc_d, fold_four(of_d, d, k, gap));
            }
        }
    }
    for (; k < end; k += gap) {
        let values = Four(load(step_to(a, k)), load(step_to(b, k)), load(step_to(c, k)), load(step_to(d, k)));
        acc_a = op_combine(acc_a, lift_at(values[0], a, k));
        if BATCH > 1u { acc_b = op_combine(acc_b, lift_at(values[1], b, k)); }
        if BATCH > 2u {
            acc_c = op_combine(acc_c, lift_at(values[2], c, k));
            acc_d = op_combine(acc_d, lift_at(values[3], d, k));
        }
    }

    let own = team * wycl_params.lanes + lane;
    let spacing = width * wycl_params.lanes;
    slots[slot(own)] = acc_a;
    if BATCH > 1u { slots[slot(own + spacing)] = acc_b; }
    if BATCH > 2u {
        slots[slot(own + 2u * spacing)] = acc_c;
        slots[slot(own + 3u * spacing)] = acc_d;
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.groups { return; }
    index_base = wycl_u64(wycl_params.bases.x, wycl_params.bases.y);
    let lanes = wycl_params.lanes;
    let width = wycl_params.width;
    let piece = group / wycl_params.blocks;
    let first_result = (group - piece * wycl_params.blocks) * width * BATCH;

    if local < width * lanes {
        let lanes_first = wycl_params.lanes_first != 0u;
        let fast_len = select(width, lanes, lanes_first);
        let slow = local / fast_len;
        let fast = local - slow * fast_len;
        fold_lane(first_result, select(fast, slow, lanes_first), select(slow, fast, lanes_first), piece);
    }

    let results = min(width * BATCH, wycl_params.results - first_result);
    fold_lanes(local, results * lanes, lanes);
    for (var n = local; n < results; n += GROUP_SIZE) {
        write(locate_result(first_result + n), piece, slots[slot(n * lanes)]);
    }
}
