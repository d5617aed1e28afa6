// Reduces each stretch of equal keys in one pass. An element is a key with its value, and a head is one whose key differs
// from the one before. The operator's accumulator has the fold since the last head, and the number of heads.
//
// A workgroup has one tile. An invocation loads every GROUP_SIZE-th run of that, each with the key before it, and keeps
// those in registers. After a scan of the runs' totals and a look-back, it knows what lies before each of its runs. At
// each head it stores the key, and the result that ends there. The last tile stores the last result, and the count.
//
// Uses: lib/held_runs, lib/earlier_tiles, stubs/store, stubs/total_words, stubs/runs_of_keys

const TERMS = 1u;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    look_back: LookBack,
    len: u32,
    // The results that the outputs have room for. For each output, its address and its stride.
    room: u32,
    key_places: vec2<u32>,
    result_places: vec2<u32>,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read_write> board: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> count: array<u32>;

// A bit for each element that the invocation holds. SHARE is at most 32.
var<private> heads: u32;

fn tile_at(local: u32, number: u32) -> Tile {
    let end = live_len(axis(ORIGIN), wycl_params.len);
    return Tile(local, axis(ORIGIN), number * TILE, end - end % RUN);
}

fn element_before(k: u32) -> op_Value { return load(step_to(axis(ORIGIN), max(k, 1u) - 1u)); }

fn is_head(before: op_Value, element: op_Value, k: u32) -> bool { return (k == 0u) | !keys_tie(before, element); }

fn add_element(acc: op_Acc, element: op_Value, k: u32, starts: bool) -> op_Acc {
    return op_combine(acc, with_heads(lift_at(element, axis(ORIGIN), k), u32(starts)));
}

fn fold_tile(local: u32, number: u32) -> Total {
    let tile = tile_at(local, number);
    var befores: array<op_Value, RUNS>;
    if tile.end > 0u {
        load_tile(tile);
        for (var each = 0u; each < RUNS; each++) { befores[each] = element_before(min(run_start(tile, each), tile.end)); }
    }
    heads = 0u;
    for (var each_run = 0u; each_run < RUNS; each_run++) {
        var acc = op_identity();
        if has_run(tile, each_run) {
            let k = run_start(tile, each_run);
            let elements = unpack(held[each_run], step_to(tile.start, k));
            var before = befores[each_run];
            for (var each = 0u; each < RUN; each++) {
                let starts = is_head(before, elements[each], k + each);
                heads |= u32(starts) << (each_run * RUN + each);
                acc = add_element(acc, elements[each], k + each, starts);
                before = elements[each];
            }
        }
        set_run_total(tile, each_run, acc);
    }
    return scan_shares(local, 0u);
}

// Stores the result that `acc` has folded, if it has met a head.
fn close(acc: op_Acc) {
    let rank = heads_in(acc) - 1u;
    if rank < wycl_params.room { store_result(wycl_params.result_places.x + rank * wycl_params.result_places.y, op_finish(acc)); }
}

fn write_element(acc: op_Acc, element: op_Value, k: u32, starts: bool) -> op_Acc {
    if starts {
        close(acc);
        if heads_in(acc) < wycl_params.room { store_key(wycl_params.key_places.x + heads_in(acc) * wycl_params.key_places.y, element); }
    }
    return add_element(acc, element, k, starts);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let number = tile_of(id);
    let end = live_len(axis(ORIGIN), wycl_params.len);
    if number > end / TILE { return; }
    begin_walk();

    let total = look_back(local, number);
    let tile = tile_at(local, number);
    let before = running_from(with_earlier_tiles(no_total()).acc);
    spread(local, 0u, before);
    for (var each_run = 0u; each_run < RUNS; each_run++) {
        let own = bits_of_run(heads, each_run);
        if own != 0u {
            let k = run_start(tile, each_run);
            let elements = unpack(held[each_run], step_to(tile.start, k));
            var acc = into_run(tile, each_run, before, false).own.acc;
            for (var each = 0u; each < RUN; each++) { acc = write_element(acc, elements[each], k + each, ((own >> each) & 1u) != 0u); }
        }
    }

    if local == 0u && number == end / TILE {
        var acc = plus(before, total).own.acc;
        for (var k = tile.end; k < end; k++) {
            let element = load(step_to(tile.start, k));
            acc = write_element(acc, element, k, is_head(element_before(k), element, k));
        }
        close(acc);
        count[0] = heads_in(acc);
    }
}
