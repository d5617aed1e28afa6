// Scans lines. A line is the elements of one running fold: a row, a column, or all of the data. It is
// cut into pieces, and a workgroup takes one piece of a block of consecutive lines, a tile at a time.
//
// Each line has a team, and each of the team's invocations, a lane, has SHARE adjacent elements of the
// tile. Neighbouring invocations are of neighbouring teams.
//
// A line of several pieces takes two passes. The first LEAVES_TOTALS, one for each piece. In the second,
// each piece starts from its carry, which is the total of all before it.
//
// A line may also start afresh at heads. That is how one line stands for many short rows, or for segments.
//
// Uses: lib/cursor, lib/runs, lib/offsets, lib/heads, lib/scan_lanes, lib/scan_slots, lib/scan_vectors, stubs/operator, stubs/source, stubs/length, stubs/store, stubs/vectors, stubs/carries, stubs/faults

const GROUP_SIZE: u32 = 256;
// The lanes of a team and the teams, whose product is GROUP_SIZE. They and SHARE are powers of two.
const LANES: u32 = 8;
const TEAMS: u32 = 32;
// With heads it is at most 32. Unless DEPTH is 0, it is 4 * DEPTH runs, which are all loaded at once.
const SHARE: u32 = 16;
// 0 to scan in slots, 1 to scan in vectors, and 2 to fold a total in any order.
const METHOD: u32 = 0;
// Whether a tile is scanned and stored with no loop. DEPTH is then not 0, and LANES is at most 256.
const IS_WRITTEN_OUT: bool = true;
const LEAVES_TOTALS: bool = false;
// 0 if there are none, 1 if a scan of the totals has left them, and 2 if a workgroup folds its own.
const CARRIES: u32 = 2;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    offsets: Offsets,
    heads: Heads,
    // The lines, their blocks, and the elements in a line and in a piece.
    lines: u32,
    blocks: u32,
    len: u32,
    piece_len: u32,
    // 1 if a result leaves out its own element.
    is_exclusive: u32,
    // Totals and carries lie as [piece][line]. These are the address of the first, and the bytes in one.
    totals_start: u32,
    total_bytes: u32,
    // The first piece that has a carry: 0, or 1 where the lines start here.
    first_carried: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// A lane's part of a piece's total. It goes a turn at a time from the back, so that the front, where the
// next pass starts, may still be in the cache.
fn fold_in_any_order(start: Cursor, lane: u32, begin: u32, end: u32) -> op_Acc {
    const TURN = 4u * DEPTH * LANES * RUN;
    var acc = op_identity();
    for (var turns = (max(end, begin) - begin + TURN - 1u) / TURN; turns > 0u; turns--) {
        let turn_end = begin + turns * TURN;
        acc = fold_lane(acc, start, turn_end - TURN + lane * RUN, LANES * RUN, min(turn_end, end));
    }
    return acc;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    var group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    // Find the piece. A second pass starts where the first ended, which may still be in the cache.
    if CARRIES > 0u { group = wycl_params.grid.groups - 1u - group; }
    let piece = group / wycl_params.blocks;
    var begin = piece * wycl_params.piece_len;
    let end = min(begin + wycl_params.piece_len, cut_to_length(wycl_params.len));
    if LEAVES_TOTALS { begin = last_tile_with_a_head(begin, end); }

    // Find the line. Past the last one, a team repeats that and writes nothing.
    let own_line = (group - piece * wycl_params.blocks) * TEAMS + local % TEAMS;
    let line = min(own_line, wycl_params.lines - 1u);
    let start = locate_result(line);
    let writes = own_line == line;

    var total = Stretch(op_identity(), false);
    if CARRIES == 1u {
        if piece >= wycl_params.first_carried { total.acc = load_carry(total_address(piece, line)); }
    } else if CARRIES == 2u {
        total.acc = fold_totals(local, line, select(0u, piece, begin < end));
    }

    if METHOD == 0u {
        total = scan_in_slots(local, start, line, writes, begin, end, total);
    } else if METHOD == 1u {
        total = scan_in_vectors(local, start, begin, end, total);
    } else {
        scan_lanes(local, Stretch(fold_in_any_order(start, local / TEAMS, begin, end), false));
        total = team_total(local);
    }

    if LEAVES_TOTALS {
        if writes && local < TEAMS { store_total(piece, line, total); }
    }
}
