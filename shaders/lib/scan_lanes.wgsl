// Scans what the invocations of a scan have folded. Each line has a team of them, which are its lanes.
// Neighbouring invocations are of neighbouring teams.
//
// Uses: lib/group_scan, lib/padding, lib/running

// Both are powers of two.
const LANES: u32 = 8;
const TEAMS: u32 = 32;
const GROUP_SIZE = LANES * TEAMS;
const FAN: u32 = 8;
// Whether a tile is scanned and stored with no loop.
const UNROLLS: bool = true;

const SCAN_LEN = LANES;
const SCANS = TEAMS;

var<workgroup> lane_totals: array<Shared, GROUP_SIZE + GROUP_SIZE / 32u>;
var<workgroup> lane_cuts: array<u32, GROUP_SIZE + GROUP_SIZE / 32u>;

fn get_total(own: u32, step: u32) -> Total {
    var total = Total(from_shared(lane_totals[padded(own, step)]), false);
    if HAS_HEADS { total.is_cut = lane_cuts[padded(own, step)] != 0u; }
    return total;
}

fn set_total(own: u32, step: u32, total: Total) {
    lane_totals[padded(own, step)] = to_shared(total.acc);
    if HAS_HEADS { lane_cuts[padded(own, step)] = u32(total.is_cut); }
}

fn barrier() { if GROUP_SIZE > 1u { workgroupBarrier(); } }

fn scan_lanes(local: u32, own: Total) {
    set_total(local, 0u, own);
    scan_totals(local);
}

// Goes from where the lanes start into the share of invocation `local`, which takes SCAN_LEVELS terms.
fn into_lane(start: Running, local: u32) -> Running {
    var running = start;
    if NESTS {
        for (var each = 0u; each < SCAN_LEVELS; each++) {
            running = entered_after(running, earlier_blocks(local, SCAN_LEVELS - 1u - each));
        }
    } else if LANES > 1u {
        running = plus(running, total_before(local));
    }
    return running;
}
