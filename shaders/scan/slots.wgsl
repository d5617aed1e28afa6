// Scans pieces of lines with any strides, through a slot of workgroup memory for each element. In each tile:
//
// 1. Each lane loads every LANES-th element into its slot, so that neighbours load adjacent memory.
// 2. Each lane folds its share, which is SHARE adjacent slots, and the team scans those totals.
// 3. Each lane scans its share from what lies before it, and leaves the results in the slots.
// 4. Each lane stores the results of the elements that it loaded, or four at a time where it WRITES_RUNS.
//
// Uses: lib/pieces

// A power of two. With heads it is at most 32.
const SHARE: u32 = 16;
// Whether a lane loads all of its elements at once, while the tile before them is scanned.
const LOADS_AHEAD: bool = true;
// Whether results are narrower than a word, and each four that the planner's rule names fill words.
const WRITES_RUNS: bool = true;
const RUN = 1u;
const TILE = LANES * SHARE;
const TERMS = PIECE_TERMS + 1u + SCAN_LEVELS;

// Element k of a team's tile has the slot k * TEAMS + team.
var<workgroup> slots: array<Shared, GROUP_SIZE * SHARE + GROUP_SIZE * SHARE / 32u>;

fn get_slot(own: u32, step: u32) -> op_Acc { return from_shared(slots[padded(own, step)]); }
fn set_slot(own: u32, step: u32, acc: op_Acc) { slots[padded(own, step)] = to_shared(acc); }

fn lift_element(value: op_Value, start: Cursor, k: u32) -> op_Acc {
    return op_lift(value, index_since_head(operator_index(step_to(start, k)), k));
}

var<private> ahead: array<op_Value, SHARE>;

// Loads every LANES-th element from `first`. Past the `end`, loads repeat the last.
fn load_ahead(start: Cursor, first: u32, end: u32) {
    for (var each = 0u; each < SHARE; each++) { ahead[each] = load(step_to(start, min(first + each * LANES, end - 1u))); }
}

// Lifts every LANES-th element from `first` into its slot. Those that do not count become the identity.
fn fill_slots(local: u32, start: Cursor, first: u32, end: u32) {
    if LOADS_AHEAD {
        for (var each = 0u; each < SHARE; each++) {
            var acc = op_identity();
            if first + each * LANES < end { acc = lift_element(ahead[each], start, first + each * LANES); }
            set_slot(local, each * GROUP_SIZE, acc);
        }
    } else {
        // Only this way takes a length on the device along any axis.
        for (var n = 0u; n < SHARE; n++) {
            let k = first + n * LANES;
            var acc = op_identity();
            if k < end && is_live(step_to(start, k)) { acc = lift_element(load(step_to(start, k)), start, k); }
            set_slot(local, n * GROUP_SIZE, acc);
        }
    }
}

// A lane's first slot, and a bit for each head in its share.
struct Share { first_slot: u32, heads: u32 }

fn element_in(share: Share, n: u32) -> Total {
    return Total(get_slot(share.first_slot, n * TEAMS), HAS_HEADS && ((share.heads >> n) & 1u) != 0u);
}

fn fold_share(share: Share) -> Total {
    var total = no_total();
    for (var nth = 0u; nth < SHARE; nth++) { total = joined(total, element_in(share, nth)); }
    return total;
}

fn scan_share(share: Share, start: Running) {
    var running = start;
    for (var nth = 0u; nth < SHARE; nth++) {
        let result = scan_element(&running, element_in(share, nth), wycl_params.is_exclusive != 0u);
        set_slot(share.first_slot, nth * TEAMS, result);
    }
}

// The result for element `k + step` of a team's tile.
fn result_at(team: u32, k: u32, step: u32) -> op_Output { return op_finish(get_slot(k * TEAMS + team, step * TEAMS)); }

fn store_tile(line: Line, team: u32, lane: u32, tile: u32, end: u32) {
    if !WRITES_RUNS {
        for (var nth = 0u; nth < SHARE; nth++) {
            let k = tile + lane + nth * LANES;
            let at = step_to(line.start, k);
            if k < end && is_live(at) { store_result(at.output, result_at(team, lane, nth * LANES)); }
        }
    } else if TEAMS == 1u {
        // The four results are adjacent elements of the line.
        for (var step = 0u; step < TILE; step += 4u * LANES) {
            let k = 4u * lane;
            if tile + k + step + 3u < end {
                var results: array<op_Output, 4>;
                for (var each = 0u; each < 4u; each++) { results[each] = result_at(0u, k, step + each); }
                store_run(step_to(line.start, tile + k + step).output, results);
            }
        }
        let rest = (end & ~3u) + lane;
        if rest < end && rest - tile < TILE { store_result(step_to(line.start, rest).output, result_at(0u, rest - tile, 0u)); }
    } else {
        // They are one element each of four lines.
        let first = locate_result(line.number & ~3u);
        for (var step = 0u; step < TILE; step += 4u * LANES) {
            let k = lane + team % 4u * LANES;
            if tile + k + step < end {
                var results: array<op_Output, 4>;
                for (var each = 0u; each < 4u; each++) { results[each] = result_at((team & ~3u) + each, k, step); }
                store_run(step_to(first, tile + k + step).output, results);
            }
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let piece = piece_of(wycl_private_group(id));
    let line = line_of(piece, local);
    let lane = local / TEAMS;
    let team = local % TEAMS;
    var running = into_piece(local, line.number, piece);
    if LOADS_AHEAD {
        if piece.begin < piece.end { load_ahead(line.start, piece.begin + lane, piece.end); }
    }
    clear_heads(local);

    for (var tile = piece.begin; tile < piece.end; tile += TILE) {
        mark_heads(local, tile);
        fill_slots(local, line.start, tile + lane, piece.end);
        if LOADS_AHEAD {
            if tile + TILE < piece.end { load_ahead(line.start, tile + TILE + lane, piece.end); }
        }
        barrier();

        let share = Share(lane * SHARE * TEAMS + team, heads_of(local, tile + lane * SHARE, piece.end));
        scan_lanes(local, fold_share(share));
        if !LEAVES_TOTALS {
            scan_share(share, into_lane(entered(running), local));
            barrier();
            if line.writes { store_tile(line, team, lane, tile, piece.end); }
            if WRITES_RUNS { barrier(); }
        }
        running = plus(running, total_of_all(local));
    }
    leave_total(local, line, piece, running.own);
}
