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
    let a = starts[0];
    let b = starts[1];
    let c = starts[2];
    let d = starts[3];
    let gap = wycl_params.teams.run_gap;
    var acc_a = op_identity();
    var acc_b = op_identity();
    var acc_c = op_identity();
    var acc_d = op_identity();

    // Bundles are folded one trip after they are loaded. Otherwise, with a cheap operator, the
    // compiler saves registers by loading only a few runs at a time.
    var held: array<Bundle, BATCH>;
    var k = begin;
    loop {
        if k > begin {
            acc_a = op_combine(acc_a, fold_bundle(held[0], a, k - 4u * gap, gap));
            acc_b = op_combine(acc_b, fold_bundle(held[1], b, k - 4u * gap, gap));
            if BATCH > 2u {
                acc_c = op_combine(acc_c, fold_bundle(held[2], c, k - 4u * gap, gap));
                acc_d = op_combine(acc_d, fold_bundle(held[3], d, k - 4u * gap, gap));
            }
        }
        if k + 3u * gap + RUN > end { break; }
        held[0] = load_bundle(a, k, gap);
        held[1] = load_bundle(b, k, gap);
        if BATCH > 2u {
            held[2] = load_bundle(c, k, gap);
            held[3] = load_bundle(d, k, gap);
        }
        k += 4u * gap;
    }

    // Up to three whole runs are left.
    if k + RUN <= end {
        var rest_a = load_rest(a, k, gap, end - RUN);
        var rest_b = load_rest(b, k, gap, end - RUN);
        var rest_c = load_rest(c, k, gap, end - RUN);
        var rest_d = load_rest(d, k, gap, end - RUN);
        for (; k + RUN <= end; k += gap) {
            acc_a = op_combine(acc_a, fold_run(rest_a[0], a, k));
            acc_b = op_combine(acc_b, fold_run(rest_b[0], b, k));
            rest_a = without_front(rest_a);
            rest_b = without_front(rest_b);
            if BATCH > 2u {
                acc_c = op_combine(acc_c, fold_run(rest_c[0], c, k));
                acc_d = op_combine(acc_d, fold_run(rest_d[0], d, k));
                rest_c = without_front(rest_c);
                rest_d = without_front(rest_d);
            }
        }
    }

    // One lane may have a run that the end cuts short.
    if RUN > 1u {
        for (; k < end; k++) {
            acc_a = op_combine(acc_a, lift_at(load(step_to(a, k)), a, k));
            acc_b = op_combine(acc_b, lift_at(load(step_to(b, k)), b, k));
            if BATCH > 2u {
                acc_c = op_combine(acc_c, lift_at(load(step_to(c, k)), c, k));
                acc_d = op_combine(acc_d, lift_at(load(step_to(d, k)), d, k));
            }
        }
    }

    let spacing = wycl_params.teams.count * wycl_params.teams.lanes;
    set_slot(slot, acc_a);
    set_slot(slot + spacing, acc_b);
    if BATCH > 2u {
        set_slot(slot + 2u * spacing, acc_c);
        set_slot(slot + 3u * spacing, acc_d);
    }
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
