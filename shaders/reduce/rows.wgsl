// Long rows and whole buffers. A row is the elements of one result. It is cut into pieces, and a
// workgroup folds one piece and writes one value: the result, or a partial for the next pass.
//
// IN_ORDER says that the operator does not commute, and BINS how many counters it has in workgroup
// memory. A length on the device is shared out among all pieces anew. With DEPTH 0 elements are
// loaded one at a time, and otherwise in runs of RUN.
//
// Uses: lib/cursor, lib/runs, lib/tree, lib/bins, lib/results, stubs/operator, stubs/source, stubs/length, stubs/store

const GROUP_SIZE: u32 = 256;
// A piece is a whole number of tiles, and of each tile an invocation has this many elements.
const SHARE: u32 = 64;
const TILE = GROUP_SIZE * SHARE;
// Whether a run is 16 bytes that must start on a multiple of 16.
const ALIGNS_RUNS: bool = true;
// Whether the operator does nothing but count in bins, and so has no accumulators to join.
const ONLY_TALLIES: bool = false;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    writing: Writing,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// Folds the runs at `first`, `first + gap` and so on, as far as they lie in `lead..end`.
fn fold_share(row: Cursor, lead: u32, first: u32, gap: u32, end: u32) -> op_Acc {
    var acc = op_identity();
    var k = first;
    if ALIGNS_RUNS {
        if first < lead {
            acc = fold_elements(acc, row, lead, 1u, min(RUN, end));
            k += gap;
        }
    }
    return fold_lane(acc, row, k, gap, end);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    begin_walk();

    // Find the piece. Places count from the 16-byte boundary before the row, which is `lead`
    // elements before its first, so that runs are aligned wherever the row starts.
    let pieces = wycl_params.writing.pieces;
    let piece = group % pieces;
    let start = locate_result(group / pieces);
    let len = live_len(start, wycl_params.writing.len);
    var piece_len = wycl_params.writing.piece_len;
    if HAS_LENGTH { piece_len = (len + pieces * TILE - 1u) / (pieces * TILE) * TILE; }
    var lead = 0u;
    if ALIGNS_RUNS { lead = start.inputs.x / (16u / RUN) % RUN; }
    let row = advance(start, SLOWEST_INNER, 0u - lead);
    let begin = piece * piece_len;
    let end = select(min(begin + piece_len, lead + len), lead + len, piece + 1u == pieces);

    // Fold it. The total ends up with invocation 0.
    if BINS > 0u { clear_bins(local); }
    var total = op_identity();
    if IN_ORDER {
        // An invocation has adjacent elements of each tile, and a tree for each tile keeps the order.
        for (var tile = begin; tile < end; tile += TILE) {
            let first = tile + local * SHARE;
            join_group(local, fold_share(row, lead, first, RUN, min(first + SHARE, end)));
            if local == 0u { total = op_combine(total, get_slot(0u)); }
        }
    } else {
        // An invocation has every GROUP_SIZE-th run, so that neighbours load adjacent memory.
        if DEPTH > 0u {
            total = fold_share(row, lead, begin + local * RUN, GROUP_SIZE * RUN, end);
        } else {
            // The plain loop takes a tile at a time, which keeps the chain of additions short.
            for (var tile = begin; tile < end; tile += TILE) {
                total = op_combine(total, fold_share(row, lead, tile + local, GROUP_SIZE, min(tile + TILE, end)));
            }
        }
        if !ONLY_TALLIES {
            if !HAS_LENGTH || begin < end {
                join_group(local, total);
                total = get_slot(0u);
            }
        }
    }

    // Write it. With bins, the operator is one whose result is the real operator's partial.
    if BINS > 0u { total_bins(local); }
    if local == 0u && is_written(group / pieces) {
        if BINS > 0u {
            store_result(start.output + piece * wycl_params.writing.piece_stride, op_finish(total));
        } else {
            write(start.output, piece, total);
        }
    }
}
