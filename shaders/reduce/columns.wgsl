// Columns of elements that are narrower than a word. A column is the elements of one result, and
// neighbouring columns lie side by side in memory. So here a run is four elements of one row, each
// for a different result. RUN is 4, and `k` counts rows.
//
// Results whose columns lie side by side are a band. A team has four results of one band, or fewer
// at its end, and each of the team's invocations, a lane, takes some of their rows. A workgroup has
// a block of consecutive teams, and folds one piece of the rows. It writes one value for each of
// its results: the result, or a partial for the next pass.
//
// A lane loads a bundle of four runs together, and a turn of DEPTH bundles at once. WRITES_RUNS
// says that results are narrower than a word too.
//
// Uses: lib/cursor, lib/runs, lib/tree, lib/results, lib/block, stubs/operator, stubs/source, stubs/length, stubs/store

const GROUP_SIZE: u32 = 256;
// Whether a lane may have a whole turn. Without that loop, more invocations fit a processor.
const HAS_TURNS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    writing: Writing,
    // Here neighbouring invocations are of neighbouring teams, and a step is one row.
    teams: Teams,
    // The results in a band.
    band_len: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// For each of a team's results: its accumulator, and the top of its column.
alias Accs = array<op_Acc, 4>;
alias Tops = array<Cursor, 4>;

// The first result of a team, counted over all blocks. Past the last team it is the number of results.
fn first_result(team: u32) -> u32 {
    var first = 4u * team;
    let spare = (0u - wycl_params.band_len) % 4u;
    if spare > 0u { first -= spare * (first / (wycl_params.band_len + spare)); }
    return min(first, wycl_params.writing.results);
}

// Adds four rows, `gap` apart, to each of the four columns.
fn add_bundle(accs: Accs, runs: Bundle, tops: Tops, k: u32, gap: u32) -> Accs {
    let a = unpack(runs[0], step_to(tops[0], k));
    let b = unpack(runs[1], step_to(tops[0], k + gap));
    let c = unpack(runs[2], step_to(tops[0], k + 2u * gap));
    let d = unpack(runs[3], step_to(tops[0], k + 3u * gap));
    return Accs(
        op_combine(accs[0], fold_four(Four(a[0], b[0], c[0], d[0]), tops[0], k, gap)),
        op_combine(accs[1], fold_four(Four(a[1], b[1], c[1], d[1]), tops[1], k, gap)),
        op_combine(accs[2], fold_four(Four(a[2], b[2], c[2], d[2]), tops[2], k, gap)),
        op_combine(accs[3], fold_four(Four(a[3], b[3], c[3], d[3]), tops[3], k, gap)),
    );
}

fn add_run(accs: Accs, run: Run, tops: Tops, k: u32) -> Accs {
    let row = unpack(run, step_to(tops[0], k));
    return Accs(
        op_combine(accs[0], lift_at(row[0], tops[0], k)),
        op_combine(accs[1], lift_at(row[1], tops[1], k)),
        op_combine(accs[2], lift_at(row[2], tops[2], k)),
        op_combine(accs[3], lift_at(row[3], tops[3], k)),
    );
}

// Folds the rows `begin`, `begin + run_gap` and so on, up to `end`. At the end of a band a run
// reaches up to three elements too far, and those go to accumulators that are never output.
fn fold_columns(first: u32, begin: u32, end: u32) -> Accs {
    let gap = wycl_params.teams.run_gap;
    let tops = locate_four(first + vec4(0u, 1u, 2u, 3u));
    var accs = Accs(op_identity(), op_identity(), op_identity(), op_identity());
    var k = begin;

    // A turn of 4 * DEPTH rows is folded one trip after it is loaded, which keeps all its loads in flight.
    if HAS_TURNS {
        var held: Turn;
        loop {
            if k > begin {
                for (var each = 0u; each < DEPTH; each++) { accs = add_bundle(accs, held[each], tops, k - 4u * (DEPTH - each) * gap, gap); }
            }
            if k + (4u * DEPTH - 1u) * gap >= end { break; }
            held = load_turn(tops[0], k, gap);
            k += 4u * DEPTH * gap;
        }
    }

    // Less than a turn is left: up to three bundles, and up to three rows. All are loaded before any is folded.
    var bundles: array<Bundle, 3>;
    var rest_at = k;
    for (var each = 0u; each < DEPTH - u32(DEPTH > 0u); each++) {
        if rest_at + 3u * gap < end { bundles[each] = load_bundle(tops[0], rest_at, gap); rest_at += 4u * gap; }
    }
    var rest: array<Run, 3>;
    if rest_at < end { rest = load_rest(tops[0], rest_at, gap, end - 1u); }
    if DEPTH > 1u {
        for (; k < rest_at; k += 4u * gap) {
            accs = add_bundle(accs, bundles[0], tops, k, gap);
            if DEPTH > 2u { bundles = array(bundles[1], bundles[2], bundles[2]); }
        }
    }
    for (; k < end; k += gap) {
        accs = add_run(accs, rest[0], tops, k);
        rest = without_front(rest);
    }
    return accs;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    let seat = seat_of(group, local);
    let first_team = seat.block * wycl_params.teams.count;
    let first = first_result(first_team);
    let own = first_result(first_team + seat.team);
    let count = first_result(first_team + seat.team + 1u) - own;

    // Fold this lane's rows. Result n of the block has the slots from n * lanes, one for each lane.
    if seat.is_taken & (count > 0u) {
        let accs = fold_columns(own, seat.begin, seat.end);
        let lanes = wycl_params.teams.lanes;
        let slot = (own - first) * lanes + seat.lane;
        for (var each = 0u; each < 4u; each++) {
            if each < count { set_slot(slot + each * lanes, accs[each]); }
        }
    }
    write_block(local, first, first_result(first_team + wycl_params.teams.count) - first, seat.piece);
}
