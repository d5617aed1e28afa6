// The second half of a radix sort's pass that never waits, after `count.wgsl`. A workgroup finds in the tree where its
// piece's keys of each digit go. It then loads, orders and writes the piece, a tile at a time.
//
// Uses: lib/sorted_tile, lib/digit_counts

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
    sorting: Pass,
    tree: Tree,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> counts: array<u32>;

fn team_barrier() { workgroupBarrier(); }
fn rank_in_team(counter: u32, lane: u32) -> u32 { return rank_by_counters(counter, lane); }

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    // A piece that is read first is one that the count read last.
    let piece = piece_at(wycl_params.lines.first_group + wycl_params.grid.groups - 1u - wycl_private_group(id));
    let duty = duty_for(counts[wycl_params.sorting.varying_at] | LOWEST_DIGIT);
    if !duty.sorts || piece.begin == piece.end {
        if duty.copies { copy_piece(local, piece); }
        return;
    }

    var earlier: ByDigit;
    var in_line: ByDigit;
    for (var each = 0u; each < OWN_DIGITS; each++) {
        let found = counts_of(piece, OWN_DIGITS * (local % KEEPERS) + each);
        earlier[each] = found.before;
        in_line[each] = found.total;
    }
    for (var start = piece.begin; start < piece.end; start += TILE) {
        let in_tile = rank_tile(local, piece.line, start, piece.end, duty.place);
        let shifts = start_teams(local, in_tile, in_line);
        order_tile(local);
        write_tile(local, piece.line, piece.end - start, duty.place, shifts, earlier);
        for (var each = 0u; each < OWN_DIGITS; each++) { earlier[each] += in_tile[each]; }
        workgroupBarrier();
    }
}
