// Stores maps that take reductions of their own rows. A team of invocations has one row. It takes a step of `fold.wgsl` for
// each reduction, and then one of `write.wgsl` for each output.
//
// A row is cut into units of 16 elements, and the few that are left are its edges. A unit is several runs, which lie far apart
// so that neighbouring lanes load adjacent memory. If any operator needs order, they lie together, as do a lane's units.
//
// Uses: lib/cursor, lib/lines, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/steps

const GROUP_SIZE: u32 = 256;
// Whether each lane holds its units in registers, so that the row is read once. Otherwise each step loads them again.
const HOLDS: bool = true;
// The units that a lane loads at once.
const DEPTH: u32 = 2;
const IN_ORDER: bool = false;

const RUNS = 16u / RUN;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // The address of each output's first element. Its rows follow each other.
    starts: vec4<u32>,
    teams: u32,
    lanes: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

// What the steps know of an invocation. A place counts elements from the start of the row.
struct wycl_private_Seat {
    team: u32,
    lane: u32,
    // Whether it is in a team, and whether that has a row.
    is_taken: bool,
    has_row: bool,
    row: u32,
    len: u32,
    // The places of the lane's units.
    first: u32,
    gap: u32,
    end: u32,
    // From one run of a unit to the next.
    run_gap: u32,
    // The edges before the units, and all edges.
    lead: u32,
    edges: u32,
}

var<private> wycl_private_seat: wycl_private_Seat;
var<private> start: Cursor;
var<private> held: array<Run, DEPTH * RUNS>;

fn cursor_at(place: u32) -> Cursor { return step_to(start, place); }

fn fresh_run(place: u32) -> Run { return load_run(cursor_at(place)); }

// What all rows share stays in the cache, and is not worth registers.
fn held_run(slot: u32, place: u32) -> Run { return with_shared_inputs(held[slot], fresh_run(place)); }

// Past the lane's last unit, loads repeat its first.
fn load_units(first: u32) {
    let seat = wycl_private_seat;
    for (var each = 0u; each < DEPTH; each++) {
        let place = select(first, first + each * seat.gap, first + each * seat.gap < seat.end);
        for (var each_run = 0u; each_run < RUNS; each_run++) { held[each * RUNS + each_run] = fresh_run(place + each_run * seat.run_gap); }
    }
}

fn seat_at(local: u32, group: u32) -> wycl_private_Seat {
    let lanes = wycl_params.lanes;
    let team = local / lanes;
    let lane = local - team * lanes;
    let is_taken = team < wycl_params.teams;
    let line = line_at(group * wycl_params.teams + team);
    start = line.start;

    // Runs start where they fill whole words of the outputs.
    let len = select(0u, line.end, is_taken);
    let lead = min((0u - line.number * len) % RUN, len);
    let units = (len - lead) / 16u;
    var seat = wycl_private_Seat(team, lane, is_taken, len > 0u, line.number, len, lead + lane * RUN, lanes * RUN, lead + units * RUN, units * RUN, lead, len - 16u * units);
    if IN_ORDER {
        let share = (units + lanes - 1u) / lanes * 16u;
        seat.first = lane * share;
        seat.gap = 16u;
        seat.end = min(seat.first + share, 16u * units);
        seat.run_gap = RUN;
    }
    return seat;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    wycl_private_seat = seat_at(local, group_of(id));
    if HOLDS {
        if wycl_private_seat.first < wycl_private_seat.end { load_units(wycl_private_seat.first); }
    }
    take_steps(local);
}
