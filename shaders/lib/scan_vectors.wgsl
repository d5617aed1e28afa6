// Scans a piece of one line whose results lie side by side from a multiple of 16 bytes. Those of a run
// fill one such vector. An invocation loads every GROUP_SIZE-th run of a tile and keeps them in
// registers, so that only the runs' totals pass through workgroup memory.
//
// Steps are written out. NVIDIA's driver does not unroll naga's loops, and with those a scan of bytes
// is four times slower.

// The runs that an invocation loads, and those of its share. DEPTH is 1 or 2.
const RUNS = 4u * DEPTH;

// Each run of the tile has its total here, and later the total of all before it.
var<workgroup> run_totals: array<Shared, GROUP_SIZE * RUNS + GROUP_SIZE * RUNS / 32u>;
// Bit n says that element n of a share is a head.
var<workgroup> share_heads: array<u32, GROUP_SIZE>;

// An invocation's runs of a tile: the element at which the first starts, and the line's last whole run.
struct Loaded { local: u32, start: Cursor, first: u32, last: u32, heads: u32 }

fn run_start(loaded: Loaded, n: u32) -> u32 { return loaded.first + n * GROUP_SIZE * RUN; }

// Past the last run, loads repeat that one.
fn load_nth(loaded: Loaded, n: u32) -> Run { return run_at(loaded.start, min(run_start(loaded, n), loaded.last)); }

fn load_runs(loaded: Loaded, n: u32) -> Bundle {
    return Bundle(load_nth(loaded, n), load_nth(loaded, n + 1u), load_nth(loaded, n + 2u), load_nth(loaded, n + 3u));
}

// The bits for run n, out of those for several.
fn heads_in_run(heads: u32, n: u32) -> u32 {
    if HEADS > 0u { return (heads >> (n * RUN)) & ((1u << RUN) - 1u); } else { return 0u; }
}

// Gives each invocation the heads of the runs that it loads, for those of its share.
fn trade_heads(local: u32, heads: u32) -> u32 {
    share_heads[local] = heads;
    barrier();
    var traded = 0u;
    for (var n = 0u; n < RUNS; n++) {
        let place = n * GROUP_SIZE + local;
        traded |= heads_in_run(share_heads[place / RUNS], place % RUNS) << (n * RUN);
    }
    return traded;
}

// Replaces result n of a vector.
fn with_result(words: vec4<u32>, n: u32, result: op_Output) -> vec4<u32> {
    const BITS = 128u / RUN;
    let shift = n * BITS % 32u;
    let spared = ~((~0u >> (32u - min(BITS, 32u))) << shift);
    let is_own = vec4(0u, 32u, 64u, 96u) / max(BITS, 32u) == vec4(n * BITS / max(BITS, 32u));
    return select(words, (words & vec4(spared)) | (words_of(result) << vec4(shift)), is_own);
}

// The run from element `k`, as far as it is scanned.
struct Progress { start: Cursor, k: u32, heads: u32, acc: op_Acc, results: vec4<u32> }

fn take_one(progress: Progress, n: u32, value: op_Value) -> Progress {
    var before = progress.acc;
    if ((progress.heads >> n) & 1u) != 0u { before = op_identity(); }
    let acc = op_combine(before, lift_at(value, progress.start, progress.k + n));
    var results = progress.results;
    if !LEAVES_TOTALS {
        if wycl_params.is_exclusive == 0u { before = acc; }
        results = with_result(results, n, op_finish(before));
    }
    return Progress(progress.start, progress.k, progress.heads, acc, results);
}

fn take_two(progress: Progress, n: u32, a: op_Value, b: op_Value) -> Progress { return take_one(take_one(progress, n, a), n + 1u, b); }

fn take_four(progress: Progress, n: u32, values: Four) -> Progress {
    return take_two(take_two(progress, n, values[0], values[1]), n + 2u, values[2], values[3]);
}

fn scan_run(loaded: Loaded, n: u32, run: Run, before: op_Acc) -> Progress {
    let k = run_start(loaded, n);
    let v = unpack(run, step_to(loaded.start, k));
    var progress = take_two(Progress(loaded.start, k, heads_in_run(loaded.heads, n), before, vec4(0u)), 0u, v[0], v[1]);
    if RUN > 2u { progress = take_two(progress, 2u, v[2], v[3]); }
    if RUN > 4u { progress = take_four(progress, 4u, Four(v[4], v[5], v[6], v[7])); }
    if RUN > 8u { progress = take_four(take_four(progress, 8u, Four(v[8], v[9], v[10], v[11])), 12u, Four(v[12], v[13], v[14], v[15])); }
    return progress;
}

fn put_total(loaded: Loaded, n: u32, run: Run) {
    var acc = op_identity();
    if run_start(loaded, n) <= loaded.last {
        if HEADS > 0u { acc = scan_run(loaded, n, run, acc).acc; } else { acc = fold_run(run, loaded.start, run_start(loaded, n)); }
    }
    run_totals[padded(loaded.local, n * GROUP_SIZE)] = to_shared(acc);
}

fn put_totals(loaded: Loaded, n: u32, runs: Bundle) {
    put_total(loaded, n, runs[0]);
    put_total(loaded, n + 1u, runs[1]);
    put_total(loaded, n + 2u, runs[2]);
    put_total(loaded, n + 3u, runs[3]);
}

fn total_in_share(local: u32, heads: u32, n: u32) -> Stretch {
    return Stretch(from_shared(run_totals[padded(local * RUNS, n)]), heads_in_run(heads, n) != 0u);
}

// Adds four runs of a share to `before`.
fn add_totals(local: u32, heads: u32, n: u32, before: Stretch) -> Stretch {
    let front = joined(joined(before, total_in_share(local, heads, n)), total_in_share(local, heads, n + 1u));
    return joined(joined(front, total_in_share(local, heads, n + 2u)), total_in_share(local, heads, n + 3u));
}

// Adds one, and leaves `before` in its place.
fn swap_total(local: u32, heads: u32, n: u32, before: Stretch) -> Stretch {
    let own = total_in_share(local, heads, n);
    run_totals[padded(local * RUNS, n)] = to_shared(before.acc);
    return joined(before, own);
}

fn swap_totals(local: u32, heads: u32, n: u32, before: Stretch) -> Stretch {
    let front = swap_total(local, heads, n + 1u, swap_total(local, heads, n, before));
    return swap_total(local, heads, n + 3u, swap_total(local, heads, n + 2u, front));
}

fn write_run(loaded: Loaded, n: u32, run: Run) {
    let before = from_shared(run_totals[padded(loaded.local, n * GROUP_SIZE)]);
    let k = run_start(loaded, n);
    if k <= loaded.last { store_vector(step_to(loaded.start, k).output, scan_run(loaded, n, run, before).results); }
}

fn write_runs(loaded: Loaded, n: u32, runs: Bundle) {
    write_run(loaded, n, runs[0]);
    write_run(loaded, n + 1u, runs[1]);
    write_run(loaded, n + 2u, runs[2]);
    write_run(loaded, n + 3u, runs[3]);
}

// Scans the elements after the last whole run. Their vector keeps its other bytes, which no one else writes.
fn scan_rest(start: Cursor, first: u32, end: u32, before: Stretch) -> Stretch {
    var progress = Progress(start, first, 0u, before.acc, vec4(0u));
    if !LEAVES_TOTALS { progress.results = load_vector(step_to(start, first).output); }
    for (var k = first; k < end; k++) {
        progress.heads |= u32(is_head(k)) << (k - first);
        progress = take_one(progress, k - first, load(step_to(start, k)));
    }
    if !LEAVES_TOTALS { store_vector(step_to(start, first).output, progress.results); }
    return Stretch(progress.acc, before.is_cut || progress.heads != 0u);
}

// Scans the tiles from `begin`. Invocation 0 returns the total up to `end`.
fn scan_in_vectors(local: u32, start: Cursor, begin: u32, end: u32, earlier: Stretch) -> Stretch {
    let runs_end = end - end % RUN;
    var carry = earlier;
    clear_heads(local);
    for (var tile = begin; tile < runs_end; tile += GROUP_SIZE * SHARE) {
        // Load the runs, and meanwhile find the heads.
        var loaded = Loaded(local, start, tile + local * RUN, runs_end - RUN, 0u);
        var turn: Turn;
        turn[0] = load_runs(loaded, 0u);
        if DEPTH > 1u { turn[1] = load_runs(loaded, 4u); }
        open_tile(local, tile);
        if HEADS > 1u { barrier(); }
        let heads = heads_of(local, tile + local * SHARE, runs_end);
        if HEADS > 0u { loaded.heads = trade_heads(local, heads); }

        // Fold each run and each share, and scan the shares' totals.
        put_totals(loaded, 0u, turn[0]);
        if DEPTH > 1u { put_totals(loaded, 4u, turn[1]); }
        barrier();
        var own = add_totals(local, heads, 0u, Stretch(op_identity(), false));
        if DEPTH > 1u { own = add_totals(local, heads, 4u, own); }
        scan_lanes(local, Stretch(own.acc, heads != 0u));

        // Scan each run from what comes before it.
        if !LEAVES_TOTALS {
            let middle = swap_totals(local, heads, 0u, before_lane(local, carry));
            if DEPTH > 1u { swap_totals(local, heads, 4u, middle); }
            barrier();
            write_runs(loaded, 0u, turn[0]);
            if DEPTH > 1u { write_runs(loaded, 4u, turn[1]); }
        }
        carry = joined(carry, team_total(local));
    }
    if local == 0u && max(begin, runs_end) < end { carry = scan_rest(start, runs_end, end, carry); }
    return carry;
}
