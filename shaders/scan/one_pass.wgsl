// Scans one line in one pass, where its results lie side by side from a multiple of 16 bytes.
//
// A workgroup has one tile. An invocation loads every GROUP_SIZE-th run of that, and keeps those in registers. The
// workgroup scans the runs' totals, and looks back for the total of the earlier tiles. Each invocation then stores one
// vector of results for each run that it loaded.
//
// Uses: lib/scan_vectors, lib/earlier_tiles, lib/totals, stubs/store, stubs/total_words

// Whether the line is cut into boxes. This one then counts as one piece of `lib/totals.wgsl`.
const CONTINUES: bool = false;
const TERMS = 2u * u32(CONTINUES) + TILE_LEVELS - 1u + TILE_TERMS;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    look_back: LookBack,
    totals: Totals,
    len: u32,
    // 1 if a result leaves out its own element.
    is_exclusive: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read_write> board: array<atomic<u32>>;

fn tile_at(local: u32, number: u32) -> Tile {
    let end = cut_to_length(wycl_params.len);
    return Tile(local, axis(ORIGIN), number * TILE, end - end % RUN);
}

fn fold_tile(local: u32, number: u32) -> Total {
    let tile = tile_at(local, number);
    if tile.end > 0u { load_tile(tile); }
    return fold_vectors(tile, TileHeads());
}

// Goes from the start of the line to that of the workgroup's tile.
fn up_to_tile() -> Running {
    var running = running_from(op_identity());
    if CONTINUES {
        for (var each = 0u; each < FIRST_PIECE; each++) { running = entered_after(running, earlier_boxes(each, 0u)); }
    }
    for (var each = 0u; each < TILE_LEVELS - 1u; each++) { running = entered_after(running, earlier_tiles(TILE_LEVELS - 1u - each)); }
    return plus(running, earlier_tiles(0u));
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let number = tile_of(id);
    let end = cut_to_length(wycl_params.len);
    let tiles = (end + TILE - 1u) / TILE;
    if number >= tiles { return; }
    begin_walk();

    let total = look_back(local, number);
    let tile = tile_at(local, number);
    let before = up_to_tile();
    write_vectors(tile, TileHeads(), before);

    if local == 0u && number + 1u == tiles {
        // A box that another follows has only whole runs.
        if tile.end < end { write_rest(tile.start, tile.end, end, 0u, plus(before, total)); }
        if CONTINUES { store_total(FIRST_PIECE, 0u, with_earlier_tiles(total)); }
    }
}
