// What the kernels of teams share. A workgroup has a block of consecutive results, and folds one
// piece of the elements of each. A kernel has a `Teams` among its parameters, as `teams`.

struct Teams {
    // The blocks of results in the dispatch.
    blocks: u32,
    // The teams of a workgroup, and the lanes of a team, a power of two. They fit in GROUP_SIZE.
    count: u32,
    lanes: u32,
    // 65,536 / count + 1, by which an invocation's number is divided without a division.
    count_inverse: u32,
    // 1 if neighbouring invocations are lanes of one team, and 0 if they are of neighbouring teams.
    // It is chosen so that they load adjacent memory.
    lanes_first: u32,
    // In elements: from one lane's first run to the next lane's, from one of a lane's runs to its
    // next, and from its first to its end. Lanes take turns, with one step, `lanes` steps and
    // `piece_len`; or in order each has one stretch of n elements, with n, one step and n. A piece
    // has equally many runs for each lane.
    lane_gap: u32,
    run_gap: u32,
    lane_reach: u32,
}

// An invocation's place. Its runs start at element `begin` of a result, and lie before `end`.
struct Seat { block: u32, piece: u32, team: u32, lane: u32, begin: u32, end: u32, is_taken: bool }

fn seat_of(group: u32, local: u32) -> Seat {
    let teams = wycl_params.teams;
    var piece = 0u;
    if group >= teams.blocks { piece = group / teams.blocks; }
    var lane = (local * teams.count_inverse) >> 16u;
    var team = local - lane * teams.count;
    if teams.lanes_first != 0u {
        lane = local & (teams.lanes - 1u);
        team = local >> firstLeadingBit(teams.lanes);
    }
    let begin = piece * wycl_params.writing.piece_len + lane * teams.lane_gap;
    let end = min(begin + teams.lane_reach, wycl_params.writing.len);
    return Seat(group - piece * teams.blocks, piece, team, lane, begin, end, local < teams.count * teams.lanes);
}

// Joins the lanes of the block's `count` results, and writes those. They are numbered from `first`,
// and the nth has the slots from n * lanes.
fn write_block(local: u32, first: u32, count: u32, piece: u32) {
    let lanes = wycl_params.teams.lanes;
    join_lanes(local, count * lanes, lanes);

    // Neighbouring invocations write neighbouring results: one each, or four that fill whole words.
    if WRITES_RUNS {
        let skew = first % 4u;
        for (var at = 4u * local; at < count + skew; at += 4u * GROUP_SIZE) {
            let n = max(at, skew) - skew;
            let end = min(at + 4u - skew, count);
            let slot = min(n + vec4(0u, 1u, 2u, 3u), vec4(end - 1u)) * lanes;
            write_four(first + n, end - n, piece, array(get_slot(slot.x), get_slot(slot.y), get_slot(slot.z), get_slot(slot.w)));
        }
    } else {
        for (var n = local; n < count; n += GROUP_SIZE) {
            if is_written(first + n) { write(place_of(first + n), piece, get_slot(n * lanes)); }
        }
    }
}
