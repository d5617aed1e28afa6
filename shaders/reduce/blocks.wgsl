// Short rows, columns and general strides. A workgroup has a block of consecutive results, and
// folds one piece of the elements of each. It writes one value for each of them: the result, or a
// partial for the next pass.
//
// Its invocations form teams. A team has a batch of results, and each of its invocations, a lane,
// takes some runs of each. A run is adjacent elements of one result, and a bundle is four runs that
// are loaded together. WRITES_RUNS says that results are narrower than a word.
//
// Uses: lib/cursor, lib/runs, lib/tree, lib/results, lib/block, stubs/operator, stubs/source, stubs/length, stubs/store

const GROUP_SIZE: u32 = 256;
// The results of a team: 1, 2 or 4. They are as far apart as there are teams.
const BATCH: u32 = 4;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    writing: Writing,
    teams: Teams,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// Folds the runs from `begin` up to `end` of each result of a batch, and puts each fold in a slot.
// It is `fold_lane` for several results at once, with a bundle of each in flight.
fn fold_batch(result: u32, begin: u32, end: u32, slot: u32) {
    // Past the last result a team repeats it, which keeps its loop free of branches.
    let results = result + vec4(0u, 1u, 2u, 3u) * wycl_params.teams.count;
    let starts = locate_four(min(results, vec4(wycl_params.writing.results - 1u)));
    let gap = wycl_params.teams.run_gap;
    var accs: array<op_Acc, BATCH>;
    for (var each = 0u; each < BATCH; each++) { accs[each] = op_identity(); }

    // Bundles are folded one trip after they are loaded. Otherwise, with a cheap operator, the
    // compiler saves registers by loading only a few runs at a time.
    var held: array<Bundle, BATCH>;
    var k = begin;
    loop {
        if k > begin {
            for (var each = 0u; each < BATCH; each++) { accs[each] = op_combine(accs[each], fold_bundle(held[each], starts[each], k - 4u * gap, gap)); }
        }
        if k + 3u * gap + RUN > end { break; }
        for (var each = 0u; each < BATCH; each++) { held[each] = load_bundle(starts[each], k, gap); }
        k += 4u * gap;
    }

    // Up to three whole runs are left.
    if k + RUN <= end {
        var rests: array<array<Run, 3>, BATCH>;
        for (var each = 0u; each < BATCH; each++) { rests[each] = load_rest(starts[each], k, gap, end - RUN); }
        for (; k + RUN <= end; k += gap) {
            for (var each = 0u; each < BATCH; each++) {
                accs[each] = op_combine(accs[each], fold_run(rests[each][0], starts[each], k));
                rests[each] = without_front(rests[each]);
            }
        }
    }

    // One lane may have a run that the end cuts short.
    if RUN > 1u {
        for (; k < end; k++) {
            for (var each = 0u; each < BATCH; each++) { accs[each] = op_combine(accs[each], lift_at(load(step_to(starts[each], k)), starts[each], k)); }
        }
    }

    let spacing = wycl_params.teams.count * wycl_params.teams.lanes;
    for (var each = 0u; each < BATCH; each++) { set_slot(slot + each * spacing, accs[each]); }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    let seat = seat_of(group, local);
    let block_len = wycl_params.teams.count * BATCH;
    let first = seat.block * block_len;

    // Fold this lane's runs. Result n of the block has the slots from n * lanes, one for each lane.
    if seat.is_taken {
        let slot = seat.team * wycl_params.teams.lanes + seat.lane;
        if BATCH > 1u {
            fold_batch(first + seat.team, seat.begin, seat.end, slot);
        } else {
            let start = locate_result(min(first + seat.team, wycl_params.writing.results - 1u));
            let end = min(seat.end, live_len(start, wycl_params.writing.len));
            set_slot(slot, fold_lane(op_identity(), start, seat.begin, wycl_params.teams.run_gap, end));
        }
    }
    write_block(local, first, min(block_len, wycl_params.writing.results - first), seat.piece);
}
