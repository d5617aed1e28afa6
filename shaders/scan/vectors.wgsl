// Scans pieces of lines whose results lie side by side from a multiple of 16 bytes. A workgroup has one line.
//
// In each tile, an invocation loads every GROUP_SIZE-th run and keeps those in registers. Once the workgroup has
// scanned the runs' totals, it stores one vector of results for each of them.
//
// Uses: lib/pieces, lib/scan_vectors

const TERMS = PIECE_TERMS + TILE_TERMS;

// Bit n of an invocation's word says that element n of its share is a head.
var<workgroup> share_heads: array<u32, GROUP_SIZE>;

// Each invocation finds the heads of its share, and takes those of the runs that it loads from the others.
fn find_heads(tile: Tile) -> TileHeads {
    var heads = TileHeads();
    if HAS_HEADS {
        mark_heads(tile.local, tile.first);
        if HAS_OFFSETS { barrier(); }
        heads.in_share = heads_of(tile.local, tile.first + tile.local * SHARE, tile.end);
        share_heads[tile.local] = heads.in_share;
        barrier();
        for (var n = 0u; n < RUNS; n++) {
            let place = n * GROUP_SIZE + tile.local;
            let others = share_heads[place / RUNS];
            heads.in_runs |= bits_of_run(others, place % RUNS) << (n * RUN);
            if NESTS { heads.before_runs |= u32((others & ((1u << (place % RUNS * RUN)) - 1u)) != 0u) << n; }
        }
    }
    return heads;
}

// Takes the elements after the last whole run, and returns the piece's total.
fn finish_piece(start: Cursor, first: u32, end: u32, before: Running) -> Total {
    var heads = 0u;
    var rest = no_total();
    for (var k = first; k < end; k++) {
        heads |= u32(is_head(k)) << (k - first);
        if LEAVES_TOTALS { rest = joined(rest, element_total(load(step_to(start, k)), start, k, heads >> (k - first))); }
    }
    if !LEAVES_TOTALS { write_rest(start, first, end, heads, before); }
    return joined(before.own, rest);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let piece = piece_of(wycl_private_group(id));
    let line = line_of(piece, local);
    let runs_end = piece.end - piece.end % RUN;
    var running = into_piece(local, line.number, piece);
    clear_heads(local);

    for (var first = piece.begin; first < runs_end; first += TILE) {
        let tile = Tile(local, line.start, first, runs_end);
        load_tile(tile);
        let heads = find_heads(tile);
        let total = fold_vectors(tile, heads);
        if !LEAVES_TOTALS { write_vectors(tile, heads, running); }
        running = plus(running, total);
    }
    var total = running.own;
    if local == 0u && max(piece.begin, runs_end) < piece.end { total = finish_piece(line.start, runs_end, piece.end, running); }
    leave_total(local, line, piece, total);
}
