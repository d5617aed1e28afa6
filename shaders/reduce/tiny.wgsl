// Results of one to four elements. An invocation folds four whole results and writes them itself,
// with no workgroup memory. With the length a constant, counts and weights fold away.
//
// Uses: lib/cursor, lib/runs, lib/results, stubs/operator, stubs/source, stubs/length, stubs/store

const GROUP_SIZE: u32 = 256;
// The elements of a result. RUN is this too if they are one run, and otherwise it is 1.
const LEN: u32 = 4;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    writing: Writing,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// Reads all of a result. Places that it does not need repeat its last run.
fn load_result(start: Cursor) -> Bundle {
    const LAST = LEN - RUN;
    return Bundle(load_run(start), run_at(start, min(1u, LAST)), run_at(start, min(2u, LAST)), run_at(start, LAST));
}

fn fold_result(runs: Bundle, start: Cursor) -> op_Acc {
    if RUN > 1u {
        return fold_run(runs[0], start, 0u);
    } else if LEN == 4u {
        return fold_bundle(runs, start, 0u, 1u);
    } else {
        var acc = fold_run(runs[0], start, 0u);
        for (var each = 0u; each < LEN - 1u; each++) { acc = op_combine(acc, fold_run(runs[each + 1u], start, each + 1u)); }
        return acc;
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    begin_walk();

    // An invocation's results lie a workgroup's width apart, so that neighbours load and write
    // adjacent memory. Narrow results are adjacent instead, so that they fill words.
    let first = wycl_private_group(id) * 4u * GROUP_SIZE;
    var results = first + local + vec4(0u, 1u, 2u, 3u) * GROUP_SIZE;
    if WRITES_RUNS { results = first + 4u * local + vec4(0u, 1u, 2u, 3u); }

    // Load all four before any is folded. Past the last result, that one is repeated.
    let last = wycl_params.writing.results - 1u;
    let at = locate_four(min(results, vec4(last)));
    let runs = array(load_result(at[0]), load_result(at[1]), load_result(at[2]), load_result(at[3]));
    let accs = array(fold_result(runs[0], at[0]), fold_result(runs[1], at[1]), fold_result(runs[2], at[2]), fold_result(runs[3], at[3]));

    if WRITES_RUNS {
        if results.x <= last { write_four(results.x, min(last - results.x + 1u, 4u), 0u, accs); }
    } else {
        for (var each = 0u; each < 4u; each++) {
            if results[each] <= last { write(at[each].output, 0u, accs[each]); }
        }
    }
}
