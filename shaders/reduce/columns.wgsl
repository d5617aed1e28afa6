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
// Uses: lib/cursor, lib/runs, lib/tree, lib/results, stubs/operator, stubs/source, stubs/store

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    writing: Writing,
    // The results in a band.
    band_len: u32,
    // The blocks of teams, and the rows in a piece.
    blocks: u32,
    piece_len: u32,
    // The teams of a workgroup, and the lanes of a team, a power of two. They fit in GROUP_SIZE.
    teams: u32,
    lanes: u32,
    // In rows: from one lane's first run to the next lane's, from one of a lane's runs to its next,
    // and from its first to its end. Lanes take turns, with 1, `lanes` and `piece_len`; or in order
    // each has one stretch of n rows, with n, 1 and n. A piece has equally many rows for each lane.
    lane_gap: u32,
    run_gap: u32,
    lane_reach: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// For each of a team's results: its accumulator, and the top of its column.
alias Accs = array<op_Acc, 4>;
alias Tops = array<Cursor, 4>;

// A team's first result, and how many it has. Past the last team there are none.
struct Quartet { first: u32, count: u32 }

fn results_of(team: u32) -> Quartet {
    let teams_in_band = (wycl_params.band_len + 3u) / 4u;
    let band = team / teams_in_band;
    let within = 4u * (team - band * teams_in_band);
    let first = band * wycl_params.band_len + within;
    return Quartet(first, select(0u, min(wycl_params.band_len - within, 4u), first < wycl_params.writing.results));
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
    let gap = wycl_params.run_gap;
    let tops = Tops(locate_result(first), locate_result(first + 1u), locate_result(first + 2u), locate_result(first + 3u));
    var accs = Accs(op_identity(), op_identity(), op_identity(), op_identity());
    var k = begin;

    // A turn of 4 * DEPTH rows is folded one trip after it is loaded, which keeps all its loads in flight.
    var held: Turn;
    loop {
        if k > begin {
            let at = k - 4u * DEPTH * gap;
            accs = add_bundle(accs, held[0], tops, at, gap);
            if DEPTH > 1u { accs = add_bundle(accs, held[1], tops, at + 4u * gap, gap); }
            if DEPTH > 2u {
                accs = add_bundle(accs, held[2], tops, at + 8u * gap, gap);
                accs = add_bundle(accs, held[3], tops, at + 12u * gap, gap);
            }
        }
        if k + (4u * DEPTH - 1u) * gap >= end { break; }
        held = load_turn(tops[0], k, gap);
        k += 4u * DEPTH * gap;
    }

    // The rows that are left go four at a time, and then one by one.
    if DEPTH > 1u {
        for (; k + 3u * gap < end; k += 4u * gap) { accs = add_bundle(accs, load_bundle(tops[0], k, gap), tops, k, gap); }
    }
    if k < end {
        var rest = load_rest(tops[0], k, gap, end - 1u);
        for (; k < end; k += gap) {
            accs = add_run(accs, rest[0], tops, k);
            rest = without_front(rest);
        }
    }
    return accs;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    // Find the block and the piece. Neighbouring invocations are of neighbouring teams, so that
    // they load adjacent memory.
    let teams = wycl_params.teams;
    let lanes = wycl_params.lanes;
    let piece = group / wycl_params.blocks;
    let first_team = (group - piece * wycl_params.blocks) * teams;
    let lane = local / teams;
    let team = local - lane * teams;
    let own = results_of(first_team + team);

    // Fold this lane's rows. Result n of team t has the slots from (4 t + n) * lanes, one for each lane.
    if lane < lanes {
        let begin = piece * wycl_params.piece_len + lane * wycl_params.lane_gap;
        let end = select(0u, min(begin + wycl_params.lane_reach, wycl_params.writing.len), own.count > 0u);
        let accs = fold_columns(own.first, begin, end);
        let slot = 4u * team * lanes + lane;
        set_slot(slot, accs[0]);
        set_slot(slot + lanes, accs[1]);
        set_slot(slot + 2u * lanes, accs[2]);
        set_slot(slot + 3u * lanes, accs[3]);
    }

    // Join each result's lanes into its first slot.
    join_lanes(local, 4u * teams * lanes, lanes);

    // Narrow results are written together, by their team's first lane. Otherwise neighbouring
    // invocations write neighbouring results.
    if WRITES_RUNS {
        if lane == 0u && own.count > 0u {
            let slot = (4u * team + vec4(0u, 1u, 2u, 3u)) * lanes;
            write_four(own.first, own.count, piece, array(get_slot(slot.x), get_slot(slot.y), get_slot(slot.z), get_slot(slot.w)));
        }
    } else {
        for (var n = local; n < 4u * teams; n += GROUP_SIZE) {
            let quartet = results_of(first_team + n / 4u);
            if n % 4u < quartet.count { write(locate_result(quartet.first + n % 4u).output, piece, get_slot(n * lanes)); }
        }
    }
}
