// The first pass of a scan whose totals may take their elements in any order. A lane loads and folds every
// LANES-th run of its piece, and the team's first lane stores the total of those.
//
// Uses: lib/pieces, lib/runs

// The libraries name these in what this kernel does not call.
const SHARE = 1u;
const TERMS = 1u;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let piece = piece_of(wycl_private_group(id));
    let line = line_of(piece, local);

    // Go a turn at a time from the back, so that the front, where the next pass starts, may still be in the cache.
    const TURN = 4u * DEPTH * LANES * RUN;
    var acc = op_identity();
    for (var turns = (max(piece.end, piece.begin) - piece.begin + TURN - 1u) / TURN; turns > 0u; turns--) {
        let end = piece.begin + turns * TURN;
        acc = fold_lane(acc, line.start, end - TURN + local / TEAMS * RUN, LANES * RUN, min(end, piece.end));
    }
    scan_lanes(local, Total(acc, false));
    leave_total(local, line, piece, total_of_all(local));
}
