// Folds the windows along one axis, in time that does not grow with them.
//
// A team loads a tile of one line into slots, and each of its lanes then has SHARE adjacent ones. A window that starts in a
// share is the rest of that share, some whole shares, and the start of another. The lane folds the rests backwards and the
// starts forwards. The whole shares are the same for all its windows, and come from totals that grow fourfold each round.
//
// A window that is too long for a tile has a gap. The slots hold where the tile's windows start, one share that stands for
// the gap, and where they end. An earlier call has folded a gap from each block of `starts` places on. A line's index
// is the address of its first.
//
// Uses: lib/cursor, stubs/operator, stubs/source, stubs/length, stubs/store, stubs/window

// Both are powers of two.
const LANES: u32 = 256;
const TEAMS: u32 = 1;
// It is odd, so that the lanes' slots lie in different banks. No window is shorter.
const SHARE: u32 = 9;
// Whether neighbouring invocations are of neighbouring lines.
const ARE_COLUMNS: bool = false;
const HAS_GAP: bool = true;
// Whether a slot holds its element's accumulator, and not the element. Later it holds a result.
const LIFTS_FIRST: bool = true;
// Whether slots hold elements, and the operator has `op_absorb`.
const ABSORBS: bool = false;
const SLOT_WORDS: u32 = 1;
const UNROLLS: bool = true;
const GROUP_SIZE = LANES * TEAMS;
const RUN = 1u;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    first_group: u32,
    lines: u32,
    // The elements of a line, and the places of padding before those.
    len: u32,
    before: u32,
    // The windows of a line, the places from one to the next, and the bytes from one's result to the next.
    windows: u32,
    step: u32,
    result_stride: u32,
    // The tiles of a line, and the places at which each may start a window, which are whole shares.
    tiles: u32,
    starts: u32,
    // The slots of a window, and the places that it has beyond those.
    window_slots: u32,
    skipped: u32,
    // The bytes from one tile's gap to the next.
    gap_stride: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

var<workgroup> slots: array<u32, GROUP_SIZE * SHARE * SLOT_WORDS>;
var<workgroup> totals: array<Shared, GROUP_SIZE>;

// An invocation's place. Slot 0 has element `first`, which wraps if that is padding, and `len` elements count.
struct Seat { team: u32, lane: u32, line: Cursor, tile: u32, first: u32, len: u32, is_there: bool }

fn seat_of(group: u32, local: u32) -> Seat {
    let blocks = (wycl_params.lines + TEAMS - 1u) / TEAMS;
    let team = select(local / LANES, local % TEAMS, ARE_COLUMNS);
    let lane = select(local % LANES, local / TEAMS, ARE_COLUMNS);
    let faster = select(wycl_params.tiles, blocks, ARE_COLUMNS);
    let parts = vec2(group / faster, group % faster);
    let tile = select(parts.y, parts.x, ARE_COLUMNS);
    let number = select(parts.x, parts.y, ARE_COLUMNS) * TEAMS + team;
    let line = locate_result(min(number, wycl_params.lines - 1u));
    let is_there = number < wycl_params.lines && (wycl_params.walk.limited == 2u * SLOWEST_INNER || is_live(line));
    return Seat(team, lane, line, tile, tile * wycl_params.starts - wycl_params.before, live_len(line, wycl_params.len), is_there);
}

// The place of a team's item `n`, where each team has so many.
fn place_of(seat: Seat, n: u32, count: u32) -> u32 { return select(seat.team * count + n, n * TEAMS + seat.team, ARE_COLUMNS); }

fn slot_address(seat: Seat, slot: u32) -> u32 { return place_of(seat, slot, LANES * SHARE) * SLOT_WORDS * 4u; }

fn element_in(seat: Seat, slot: u32) -> u32 {
    if HAS_GAP { return seat.first + slot + select(0u, wycl_params.skipped, slot >= wycl_params.starts); } else { return seat.first + slot; }
}

fn lifted(value: op_Value, counts: bool) -> op_Acc {
    var acc = op_identity();
    if counts { acc = op_lift(value, wycl_u64()); }
    return acc;
}

fn load_tile(seat: Seat) {
    // Padding loads the last element, so that no branch keeps the loads apart.
    var values: array<op_Value, SHARE>;
    for (var nth = 0u; nth < SHARE; nth++) {
        values[nth] = load(step_to(seat.line, min(element_in(seat, seat.lane + nth * LANES), wycl_params.len - 1u)));
    }
    for (var nth = 0u; nth < SHARE; nth++) {
        let slot = seat.lane + nth * LANES;
        if LIFTS_FIRST {
            put_acc(slot_address(seat, slot), lifted(values[nth], element_in(seat, slot) < seat.len));
        } else {
            put_value(slot_address(seat, slot), values[nth]);
        }
    }
}

// The accumulator of the nth slot from `slot` on, where no gap starts between those.
fn acc_in(seat: Seat, slot: u32, n: u32) -> op_Acc {
    let address = slot_address(seat, slot + n);
    if LIFTS_FIRST { return get_acc(address); } else { return lifted(get_value(address), element_in(seat, slot) + n < seat.len); }
}

// `acc` with the element of that slot, which `is_earlier` than its own or later.
fn extended(acc: op_Acc, seat: Seat, slot: u32, n: u32, is_earlier: bool) -> op_Acc {
    if ABSORBS {
        if element_in(seat, slot) + n >= seat.len { return acc; }
        return op_absorb(acc, get_value(slot_address(seat, slot + n)));
    } else {
        if is_earlier { return op_combine(acc_in(seat, slot, n), acc); }
        return op_combine(acc, acc_in(seat, slot, n));
    }
}

fn total_of(seat: Seat, lane: u32) -> op_Acc {
    var acc = op_identity();
    if lane < LANES { acc = from_shared(totals[place_of(seat, lane, LANES)]); }
    return acc;
}

// The fold of the `count` shares after the lane's own, whose total is `own`. Each round takes one digit of that number.
fn fold_shares(seat: Seat, own: op_Acc, count: u32) -> op_Acc {
    var folded = op_identity();
    var total = own;
    var next = seat.lane + 1u;
    var span = 1u;
    for (var left = count; left > 0u; left /= 4u) {
        totals[place_of(seat, seat.lane, LANES)] = to_shared(total);
        workgroupBarrier();
        for (var nth = 0u; nth < 3u; nth++) {
            if nth < left % 4u { folded = op_combine(folded, total_of(seat, next + nth * span)); }
        }
        if left >= 4u {
            for (var nth = 0u; nth < 3u; nth++) { total = op_combine(total, total_of(seat, seat.lane + (nth + 1u) * span)); }
            workgroupBarrier();
        }
        next += left % 4u * span;
        span *= 4u;
    }
    return folded;
}

// Neighbouring lanes store neighbouring results.
fn store_tile(seat: Seat) {
    let step = wycl_params.step;
    let start = seat.tile * wycl_params.starts;
    let first = (start + step - 1u) / step + seat.lane;
    let end = select(0u, min((start + wycl_params.starts + step - 1u) / step, wycl_params.windows), seat.is_there);
    for (var nth = 0u; nth < SHARE; nth++) {
        let number = first + nth * LANES;
        if number < end { store_result(seat.line.output + number * wycl_params.result_stride, get_result(slot_address(seat, number * step - start))); }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let seat = seat_of(wycl_params.first_group + wycl_private_group(id), local);
    load_tile(seat);
    workgroupBarrier();

    // Fold the rest of the share from each of its slots.
    let own = seat.lane * SHARE;
    var rests: array<op_Acc, SHARE>;
    var total = acc_in(seat, own, SHARE - 1u);
    rests[SHARE - 1u] = total;
    for (var nth = 0u; nth < SHARE - 1u; nth++) {
        total = extended(total, seat, own, SHARE - 2u - nth, true);
        rests[SHARE - 2u - nth] = total;
    }
    if HAS_GAP {
        if own == wycl_params.starts { total = load_gap(wycl_params.walk.index_base.x + seat.line.index + (seat.tile + 1u) * wycl_params.gap_stride); }
    }

    // Go on to the end of the lane's first window, and from there to that of each other.
    let shares = wycl_params.window_slots / SHARE;
    var beyond = fold_shares(seat, total, shares - 1u);
    var results: array<op_Output, SHARE>;
    if own < wycl_params.starts {
        for (var nth = 0u; nth < SHARE - 1u; nth++) {
            if nth < wycl_params.window_slots % SHARE { beyond = extended(beyond, seat, own + shares * SHARE, nth, false); }
        }
        for (var nth = 0u; nth < SHARE; nth++) {
            results[nth] = op_finish(op_combine(rests[nth], beyond));
            if nth + 1u < SHARE { beyond = extended(beyond, seat, own + wycl_params.window_slots, nth, false); }
        }
    }
    workgroupBarrier();
    for (var nth = 0u; nth < SHARE; nth++) { put_result(slot_address(seat, own + nth), results[nth]); }
    workgroupBarrier();
    store_tile(seat);
}
