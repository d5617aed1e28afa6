// Scans lines. A line is the elements of one running fold: a row, a column, or all of the data. It is
// cut into pieces, and a workgroup takes one piece of a block of consecutive lines, a tile at a time.
//
// Each line has a team, and each of the team's invocations, a lane, has SHARE adjacent elements of the
// tile. Neighbouring invocations are of neighbouring teams. Elements come and go through slots in
// workgroup memory, so that neighbours load and store adjacent memory.
//
// A line of several pieces takes two passes. The first LEAVES_TOTALS, one for each piece, and those are
// scanned in turn. The second HAS_CARRIES: each piece starts from the total of all before it.
//
// A line may also start afresh at heads. That is how one line stands for many short rows, or for segments.
//
// Uses: lib/cursor, lib/runs, lib/offsets, lib/heads, stubs/operator, stubs/source, stubs/length, stubs/store, stubs/carries

const GROUP_SIZE: u32 = 256;
// The lanes of a team and the teams, whose product is GROUP_SIZE. They and SHARE are powers of two.
const LANES: u32 = 8;
const TEAMS: u32 = 32;
// With DEPTH 0 it is at most 32. Otherwise it is 4 * DEPTH, and all are loaded at once.
const SHARE: u32 = 16;
const LEAVES_TOTALS: bool = false;
// Whether those totals may take their elements in any order.
const FOLDS_IN_ANY_ORDER: bool = false;
const HAS_CARRIES: bool = true;
// Whether results are narrower than a word, and each four that the planner's rule names fill words.
const WRITES_RUNS: bool = true;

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

// Element k of a team's tile has the slot k * TEAMS + team. The padding spreads lanes over the memory banks.
var<workgroup> slots: array<Shared, GROUP_SIZE * SHARE + GROUP_SIZE * SHARE / 32u>;
// For each invocation: a running total up to the end of its share, and the heads that bear on it.
var<workgroup> totals: array<Shared, GROUP_SIZE>;
var<workgroup> lane_heads: array<u32, select(1u, GROUP_SIZE, HEADS > 0u)>;

// A slot's number comes in two parts that share no bit. The second is known once loops are unrolled.
fn padded(own: u32, step: u32) -> u32 { return (own + own / 32u) + (step + step / 32u); }
fn get_slot(own: u32, step: u32) -> op_Acc { return from_shared(slots[padded(own, step)]); }
fn set_slot(own: u32, step: u32, acc: op_Acc) { slots[padded(own, step)] = to_shared(acc); }
fn barrier() { if GROUP_SIZE > 1u { workgroupBarrier(); } }

// The fold of some elements since the last head among them, and whether there was one.
struct Stretch { acc: op_Acc, is_cut: bool }

fn joined(a: Stretch, b: Stretch) -> Stretch {
    if HEADS > 0u {
        if b.is_cut { return b; }
    }
    return Stretch(op_combine(a.acc, b.acc), a.is_cut);
}

fn get_total(local: u32) -> Stretch {
    if HEADS > 0u { return Stretch(from_shared(totals[local]), lane_heads[local] != 0u); } else { return Stretch(from_shared(totals[local]), false); }
}

fn set_total(local: u32, total: Stretch) {
    totals[local] = to_shared(total.acc);
    if HEADS > 0u { lane_heads[local] = u32(total.is_cut); }
}

fn lift_element(value: op_Value, start: Cursor, k: u32) -> op_Acc {
    return op_lift(value, index_since_head(operator_index(step_to(start, k)), k));
}

// The next tile's elements, which load while this one is scanned.
var<private> ahead: array<Four, DEPTH>;

// Four of a lane's elements, from the nth of those that follow element `first`. Past the `last`, loads repeat that.
fn load_four(start: Cursor, first: u32, n: u32, last: u32) -> Four {
    let k = min(first + (n + vec4(0u, 1u, 2u, 3u)) * LANES, vec4(last));
    return Four(load(step_to(start, k.x)), load(step_to(start, k.y)), load(step_to(start, k.z)), load(step_to(start, k.w)));
}

fn put_one(value: op_Value, start: Cursor, first: u32, n: u32, last: u32, local: u32) {
    var acc = op_identity();
    if first + n * LANES <= last { acc = lift_element(value, start, first + n * LANES); }
    set_slot(local, n * GROUP_SIZE, acc);
}

fn put_four(values: Four, start: Cursor, first: u32, n: u32, last: u32, local: u32) {
    put_one(values[0], start, first, n, last, local);
    put_one(values[1], start, first, n + 1u, last, local);
    put_one(values[2], start, first, n + 2u, last, local);
    put_one(values[3], start, first, n + 3u, last, local);
}

// Loads every LANES-th element from `first`.
fn load_ahead(start: Cursor, first: u32, last: u32) {
    ahead[0] = load_four(start, first, 0u, last);
    if DEPTH > 1u { ahead[1] = load_four(start, first, 4u, last); }
    if DEPTH > 2u {
        ahead[2] = load_four(start, first, 8u, last);
        ahead[3] = load_four(start, first, 12u, last);
    }
}

// Lifts those into their slots. The ones past the `last` become the identity.
fn put_tile(start: Cursor, first: u32, last: u32, local: u32) {
    put_four(ahead[0], start, first, 0u, last, local);
    if DEPTH > 1u { put_four(ahead[1], start, first, 4u, last, local); }
    if DEPTH > 2u {
        put_four(ahead[2], start, first, 8u, last, local);
        put_four(ahead[3], start, first, 12u, last, local);
    }
}

// Both in less code, with one load at a time. It also takes a length on the device along any axis.
fn put_one_by_one(start: Cursor, first: u32, last: u32, local: u32) {
    for (var n = 0u; n < SHARE; n++) {
        let k = first + n * LANES;
        var acc = op_identity();
        if k <= last && is_live(step_to(start, k)) { acc = lift_element(load(step_to(start, k)), start, k); }
        set_slot(local, n * GROUP_SIZE, acc);
    }
}

// Scans a lane's share in its slots, by itself. Bit n of `heads` says that element n is a head.
fn scan_share(first_slot: u32, heads: u32) -> op_Acc {
    var acc = op_identity();
    for (var n = 0u; n < SHARE; n++) {
        if HEADS > 0u {
            if ((heads >> n) & 1u) != 0u { acc = op_identity(); }
        }
        var result = acc;
        acc = op_combine(acc, get_slot(first_slot, n * TEAMS));
        if !LEAVES_TOTALS {
            if wycl_params.is_exclusive == 0u { result = acc; }
            set_slot(first_slot, n * TEAMS, result);
        }
    }
    return acc;
}

// Scans the lanes' own totals within each team, and leaves the results in `totals`. In each step, the
// back half of every span takes the total of its front half.
fn scan_lanes(local: u32, lane: u32, own: Stretch) {
    var total = own;
    set_total(local, total);
    if LANES > 1u {
        for (var half = 1u; half < LANES; half *= 2u) {
            workgroupBarrier();
            if (lane & half) != 0u {
                total = joined(get_total(local - ((lane & (half - 1u)) + 1u) * TEAMS), total);
                set_total(local, total);
            }
        }
        workgroupBarrier();
    }
}

// The result for element `k + step` of a team's tile, once `totals` has what comes before each share.
fn result_at(team: u32, k: u32, step: u32) -> op_Output {
    let owner = (k / SHARE * TEAMS + team) + step / SHARE * TEAMS;
    var acc = get_slot(k * TEAMS + team, step * TEAMS);
    var has_head = false;
    if HEADS > 0u { has_head = (lane_heads[owner] << (31u - (k + step) % SHARE)) != 0u; }
    if !has_head { acc = op_combine(from_shared(totals[owner]), acc); }
    return op_finish(acc);
}

fn store_tile(start: Cursor, line: u32, team: u32, lane: u32, tile: u32, end: u32) {
    if !WRITES_RUNS {
        for (var step = 0u; step < SHARE * LANES; step += LANES) {
            let at = step_to(start, tile + lane + step);
            if tile + lane + step < end && is_live(at) { store_result(at.output, result_at(team, lane, step)); }
        }
    } else if TEAMS == 1u {
        // The four results are adjacent elements of the line.
        for (var step = 0u; step < SHARE * LANES; step += 4u * LANES) {
            let k = 4u * lane;
            if tile + k + step + 3u < end {
                let results = array(result_at(0u, k, step), result_at(0u, k, step + 1u), result_at(0u, k, step + 2u), result_at(0u, k, step + 3u));
                store_run(step_to(start, tile + k + step).output, results);
            }
        }
        let rest = (end & ~3u) + lane;
        if rest < end && rest - tile < SHARE * LANES { store_result(step_to(start, rest).output, result_at(0u, rest - tile, 0u)); }
    } else {
        // They are one element each of four lines.
        let first = locate_result(line & ~3u);
        let front = team & ~3u;
        for (var step = 0u; step < SHARE * LANES; step += 4u * LANES) {
            let k = lane + team % 4u * LANES;
            if tile + k + step < end {
                let results = array(result_at(front, k, step), result_at(front + 1u, k, step), result_at(front + 2u, k, step), result_at(front + 3u, k, step));
                store_run(step_to(first, tile + k + step).output, results);
            }
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    var group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    // Find the piece. A second pass starts where the first ended, which may still be in the cache.
    if HAS_CARRIES { group = wycl_params.grid.groups - 1u - group; }
    let piece = group / wycl_params.blocks;
    let begin = piece * wycl_params.piece_len;
    let end = min(begin + wycl_params.piece_len, cut_to_length(wycl_params.len));

    // Find the line. Past the last one, a team repeats that and writes nothing.
    let lane = local / TEAMS;
    let team = local % TEAMS;
    let own_line = (group - piece * wycl_params.blocks) * TEAMS + team;
    let line = min(own_line, wycl_params.lines - 1u);
    let start = locate_result(line);
    let writes = own_line == line;
    let last_lane = GROUP_SIZE - TEAMS + team;
    let total_at = wycl_params.totals_start + (piece * wycl_params.lines + line) * wycl_params.total_bytes;

    var carry = Stretch(op_identity(), false);
    if HAS_CARRIES {
        if piece >= wycl_params.first_carried { carry.acc = load_carry(total_at); }
    }
    if !FOLDS_IN_ANY_ORDER {
        var first_tile = begin;
        if LEAVES_TOTALS { first_tile = last_tile_with_a_head(begin, end); }
        if DEPTH > 0u {
            if first_tile < end { load_ahead(start, first_tile + lane, end - 1u); }
        }
        clear_heads(local);
        for (var tile = first_tile; tile < end; tile += LANES * SHARE) {
            open_tile(local, tile);
            if DEPTH > 0u {
                put_tile(start, tile + lane, end - 1u, local);
                if tile + LANES * SHARE < end { load_ahead(start, tile + LANES * SHARE + lane, end - 1u); }
            } else {
                put_one_by_one(start, tile + lane, end - 1u, local);
            }
            barrier();

            // Scan each share, and then the shares' totals.
            let heads = heads_of(local, tile + lane * SHARE, end);
            scan_lanes(local, lane, Stretch(scan_share(lane * SHARE * TEAMS + team, heads), heads != 0u));
            var before = carry;
            if lane > 0u { before = joined(carry, get_total(local - TEAMS)); }
            carry = joined(carry, get_total(last_lane));
            barrier();

            // Put what comes before each share in front of its results, and store those.
            if !LEAVES_TOTALS {
                totals[local] = to_shared(before.acc);
                if HEADS > 0u { lane_heads[local] = heads; }
                barrier();
                if writes { store_tile(start, line, team, lane, tile, end); }
                if WRITES_RUNS { barrier(); }
            }
        }
    } else {
        // A total in any order needs no slots.
        scan_lanes(local, lane, Stretch(fold_lane(op_identity(), start, begin + lane, LANES, end), false));
        carry = get_total(last_lane);
    }

    if LEAVES_TOTALS {
        if writes && lane == 0u {
            store_partial(total_at, carry.acc);
            if HEADS > 0u { store_cut(total_at + wycl_params.total_bytes - 4u, u32(carry.is_cut)); }
        }
    }
}
