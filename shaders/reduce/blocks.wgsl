// Short rows, columns and general strides: a workgroup folds one piece of a block of results.
//
// Its invocations form `width` teams of `lanes`. A team shares the elements of up to four
// results, which lie `batch_gap` apart. Whichever of team and lane walks adjacent memory varies
// fastest among the invocations.
//
// Prelude: GROUP_SIZE, BATCH (results of a team), `fold_lane`.

// Past the last result a team repeats it, which keeps its loop free of branches.
fn locate_clamped(result: u32) -> Cursor { return locate_result(min(result, wycl_params.results - 1u)); }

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
        let team = select(fast, slow, lanes_first);
        let lane = select(slow, fast, lanes_first);
        let begin = piece * wycl_params.piece_len + lane * wycl_params.lane_gap;
        let end = min(begin + wycl_params.lane_reach, wycl_params.len);
        let own = team * wycl_params.team_gap;
        fold_lane(first_result + own, begin, end, own * lanes + lane);
    }

    let results = min(width * BATCH, wycl_params.results - first_result);
    fold_lanes(local, results * lanes, lanes);
    for (var n = local; n < results; n += GROUP_SIZE) {
        write(locate_result(first_result + n), piece, get_slot(n * lanes));
    }
}
