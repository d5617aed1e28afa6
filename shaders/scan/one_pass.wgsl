// Scans one line in one pass, where its results lie side by side from a multiple of 16 bytes.
//
// A workgroup has one tile. An invocation loads every GROUP_SIZE-th run of that, and keeps those in registers. The
// workgroup scans the runs' totals, and looks back for the total of the earlier tiles. Each invocation then stores one
// vector of results for each run that it loaded.
//
// Uses: lib/scan_vectors, lib/earlier_tiles, lib/totals, stubs/store, stubs/total_words

// Whether the line is cut into boxes. This one then counts as one piece of `lib/totals.wgsl`.
const CONTINUES: bool = false;
// Whether it has two such tiles, which take turns in workgroup memory and count as one. Only if it does not nest.
const HAS_HALVES: bool = false;
const WHOLE_TILE = TILE << u32(HAS_HALVES);
// Two for the earlier boxes, one for each upper level of the look-back, and the tile's own.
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

var<private> front_half: array<Run, RUNS>;
var<private> front_total: Total;

// The first half of a tile, or else its last.
fn tile_at(local: u32, number: u32, is_last: bool) -> Tile {
    let end = cut_to_length(wycl_params.len);
    return Tile(local, axis(ORIGIN), number * WHOLE_TILE + select(0u, WHOLE_TILE - TILE, is_last), end - end % RUN);
}

// It leaves the last half in `held`, and its totals in workgroup memory.
fn fold_tile(local: u32, number: u32) -> Total {
    let last = tile_at(local, number, true);
    if last.end > 0u {
        if HAS_HALVES {
            load_tile(tile_at(local, number, false));
            front_half = held;
        }
        load_tile(last);
    }
    if HAS_HALVES {
        let last_half = held;
        held = front_half;
        front_total = fold_vectors(tile_at(local, number, false), TileHeads());
        held = last_half;
        return joined(front_total, fold_vectors(last, TileHeads()));
    } else {
        return fold_vectors(last, TileHeads());
    }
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
    let tiles = (end + WHOLE_TILE - 1u) / WHOLE_TILE;
    if number >= tiles { return; }
    begin_walk();

    // Load the tile, post its total, and wait for the earlier ones.
    let total = look_back(local, number);
    let tile = tile_at(local, number, false);
    let before = up_to_tile();
    if HAS_HALVES {
        write_vectors(tile_at(local, number, true), TileHeads(), plus(before, front_total));
        held = front_half;
        fold_vectors(tile, TileHeads());
    }
    write_vectors(tile, TileHeads(), before);

    if local == 0u && number + 1u == tiles {
        // A box that another follows has only whole runs.
        if tile.end < end { write_rest(tile.start, tile.end, end, 0u, plus(before, total)); }
        if CONTINUES { store_total(FIRST_PIECE, 0u, with_earlier_tiles(total)); }
    }
}
