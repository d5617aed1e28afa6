// Scans a piece with any strides. Elements come and go through slots in workgroup memory, so that
// neighbours load and store adjacent memory.

// Whether results are narrower than a word, and each four that the planner's rule names fill words.
const WRITES_RUNS: bool = true;

// Element k of a team's tile has the slot k * TEAMS + team.
var<workgroup> slots: array<Shared, GROUP_SIZE * SHARE + GROUP_SIZE * SHARE / 32u>;

fn get_slot(own: u32, step: u32) -> op_Acc { return from_shared(slots[padded(own, step)]); }
fn set_slot(own: u32, step: u32, acc: op_Acc) { slots[padded(own, step)] = to_shared(acc); }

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

// Adds element n of a share to `earlier`, and leaves its result in its slot.
fn scan_slot(first_slot: u32, heads: u32, n: u32, earlier: op_Acc) -> op_Acc {
    var result = earlier;
    if HEADS > 0u {
        if ((heads >> n) & 1u) != 0u { result = op_identity(); }
    }
    let acc = op_combine(result, get_slot(first_slot, n * TEAMS));
    if !LEAVES_TOTALS {
        if wycl_params.is_exclusive == 0u { result = acc; }
        set_slot(first_slot, n * TEAMS, result);
    }
    return acc;
}

fn scan_slots(first_slot: u32, heads: u32, n: u32, earlier: op_Acc) -> op_Acc {
    let front = scan_slot(first_slot, heads, n + 1u, scan_slot(first_slot, heads, n, earlier));
    return scan_slot(first_slot, heads, n + 3u, scan_slot(first_slot, heads, n + 2u, front));
}

// Scans a lane's share in its slots, by itself. Bit n of `heads` says that element n is a head.
fn scan_share(first_slot: u32, heads: u32) -> op_Acc {
    var acc = op_identity();
    if IS_WRITTEN_OUT {
        acc = scan_slots(first_slot, heads, 0u, acc);
        if DEPTH > 1u { acc = scan_slots(first_slot, heads, 4u, acc); }
        if DEPTH > 2u { acc = scan_slots(first_slot, heads, 12u, scan_slots(first_slot, heads, 8u, acc)); }
    } else {
        for (var n = 0u; n < SHARE; n++) { acc = scan_slot(first_slot, heads, n, acc); }
    }
    return acc;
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

// Stores the nth of a lane's results, which are LANES apart.
fn store_one(start: Cursor, team: u32, lane: u32, tile: u32, end: u32, n: u32) {
    let k = tile + lane + n * LANES;
    let at = step_to(start, k);
    if k < end && is_live(at) { store_result(at.output, result_at(team, lane, n * LANES)); }
}

fn store_four(start: Cursor, team: u32, lane: u32, tile: u32, end: u32, n: u32) {
    store_one(start, team, lane, tile, end, n);
    store_one(start, team, lane, tile, end, n + 1u);
    store_one(start, team, lane, tile, end, n + 2u);
    store_one(start, team, lane, tile, end, n + 3u);
}

fn store_tile(start: Cursor, line: u32, team: u32, lane: u32, tile: u32, end: u32) {
    if !WRITES_RUNS {
        if IS_WRITTEN_OUT {
            store_four(start, team, lane, tile, end, 0u);
            if DEPTH > 1u { store_four(start, team, lane, tile, end, 4u); }
            if DEPTH > 2u {
                store_four(start, team, lane, tile, end, 8u);
                store_four(start, team, lane, tile, end, 12u);
            }
        } else {
            for (var n = 0u; n < SHARE; n++) { store_one(start, team, lane, tile, end, n); }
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

// Scans the tiles from `begin`, and returns the total up to `end`. A team stores results only if it `writes`.
fn scan_in_slots(local: u32, start: Cursor, line: u32, writes: bool, begin: u32, end: u32, earlier: Stretch) -> Stretch {
    let lane = local / TEAMS;
    let team = local % TEAMS;
    var carry = earlier;
    if DEPTH > 0u {
        if begin < end { load_ahead(start, begin + lane, end - 1u); }
    }
    clear_heads(local);
    for (var tile = begin; tile < end; tile += LANES * SHARE) {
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
        scan_lanes(local, Stretch(scan_share(lane * SHARE * TEAMS + team, heads), heads != 0u));
        let before = before_lane(local, carry);
        carry = joined(carry, team_total(local));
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
    return carry;
}
