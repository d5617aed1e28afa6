// Scans a tile whose results lie side by side from a multiple of 16 bytes. Those of a run fill one such vector,
// which the invocation that loaded the run stores. So RUN is 4 for results of 32 bits, and 2 for those of 64.
//
// Uses: lib/held_runs, stubs/vectors

// The heads of a tile, as one invocation needs them.
struct TileHeads {
    // A bit for each element of its share, and for each of the runs that it loads.
    in_share: u32,
    in_runs: u32,
    // A bit for each of those runs that has a head before it in its share.
    before_runs: u32,
}

fn element_total(value: op_Value, start: Cursor, k: u32, heads: u32) -> Total {
    return Total(pinned(lift_at(value, start, k)), (heads & 1u) != 0u);
}

// Loads nothing. It returns the tile's total.
fn fold_vectors(tile: Tile, heads: TileHeads) -> Total {
    for (var each_run = 0u; each_run < RUNS; each_run++) {
        var acc = op_identity();
        if has_run(tile, each_run) { acc = fold_held(held[each_run], tile.start, run_start(tile, each_run), bits_of_run(heads.in_runs, each_run)); }
        set_run_total(tile, each_run, acc);
    }
    return scan_shares(tile.local, heads.in_share);
}

fn fold_held(run: Run, start: Cursor, k: u32, heads: u32) -> op_Acc {
    if HAS_HEADS || NESTS {
        let values = unpack(run, step_to(start, k));
        var total = no_total();
        for (var each = 0u; each < RUN; each++) { total = joined(total, element_total(values[each], start, k + each, heads >> each)); }
        return total.acc;
    } else {
        return fold_run(run, start, k);
    }
}

// Replaces result n of a vector.
fn with_result(words: vec4<u32>, n: u32, acc: op_Acc) -> vec4<u32> {
    const BITS = 128u / RUN;
    let shift = n * BITS % 32u;
    let spared = ~((~0u >> (32u - min(BITS, 32u))) << shift);
    let is_own = vec4(0u, 32u, 64u, 96u) / max(BITS, 32u) == vec4(n * BITS / max(BITS, 32u));
    return select(words, (words & vec4(spared)) | (words_of(op_finish(acc)) << vec4(shift)), is_own);
}

fn write_run(run: Run, start: Cursor, k: u32, heads: u32, before: Running) {
    let values = unpack(run, step_to(start, k));
    var running = before;
    var words = vec4(0u);
    for (var each = 0u; each < RUN; each++) {
        let element = element_total(values[each], start, k + each, heads >> each);
        words = with_result(words, each, scan_element(&running, element, wycl_params.is_exclusive != 0u));
    }
    store_vector(step_to(start, k).output, words);
}

// Scans each run from what lies before it, where the tile starts at `before`.
fn write_vectors(tile: Tile, heads: TileHeads, before: Running) {
    spread(tile.local, heads.in_share, before);
    for (var each = 0u; each < RUNS; each++) {
        let running = into_run(tile, each, before, ((heads.before_runs >> each) & 1u) != 0u);
        if has_run(tile, each) { write_run(held[each], tile.start, run_start(tile, each), bits_of_run(heads.in_runs, each), running); }
    }
}

// Scans the elements from `first` up to `end`, which follow the last whole run, as a tile of their own. Their vector keeps
// its other bytes, which no one else writes.
fn write_rest(start: Cursor, first: u32, end: u32, heads: u32, before: Running) {
    var running = entered(before);
    var words = load_vector(step_to(start, first).output);
    for (var k = first; k < end; k++) {
        let element = element_total(load(step_to(start, k)), start, k, heads >> (k - first));
        words = with_result(words, k - first, scan_element(&running, element, wycl_params.is_exclusive != 0u));
    }
    store_vector(step_to(start, first).output, words);
}
