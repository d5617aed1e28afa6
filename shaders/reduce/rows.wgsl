// Long rows: a workgroup folds one piece of one row, a tile at a time. In a tile, an invocation
// has a share of four chunks.
//
// Places count from the 16-byte boundary before the row, so that chunks are aligned wherever the
// row starts.
//
// Prelude: GROUP_SIZE, IN_ORDER, UNROLLED, and a chunk file.

const TILE = GROUP_SIZE * 4u * CHUNK;
// In order, a share is one run of elements. Otherwise adjacent invocations load adjacent memory.
const SHARE_GAP = select(select(1u, CHUNK, CHUNK_IS_PACKED), 4u * CHUNK, IN_ORDER);
const CHUNK_GAP = select(GROUP_SIZE * CHUNK, CHUNK, IN_ORDER);
const MEMBER_GAP = select(GROUP_SIZE, 1u, IN_ORDER || CHUNK_IS_PACKED);
const CHUNK_REACH = (CHUNK - 1u) * MEMBER_GAP;

struct Piece {
    // Place 0 of the row.
    row: Cursor,
    number: u32,
    first_tile: u32,
    begin: u32,
    end: u32,
}

fn locate_piece(group: u32) -> Piece {
    index_base = wycl_u64(wycl_params.bases.x, wycl_params.bases.y);
    let number = group % wycl_params.pieces;
    let start = locate_result(group / wycl_params.pieces);
    let lead = chunk_lead(start);
    let first_tile = number * wycl_params.piece_len;
    let is_last = number + 1u == wycl_params.pieces;
    let end = select(first_tile + wycl_params.piece_len, lead + wycl_params.len, is_last);
    return Piece(advance(start, SLOWEST_INNER, 0u - lead), number, first_tile, max(first_tile, lead), end);
}

// A share that crosses an end of the piece.
fn fold_ragged_share(piece: Piece, first: u32) -> op_Acc {
    var acc = op_identity();
    for (var k = first; k < min(first + 4u * CHUNK_GAP, piece.end); k += CHUNK_GAP) {
        if UNROLLED && k >= piece.begin && k + CHUNK_REACH < piece.end {
            acc = op_combine(acc, fold_chunk(load_chunk(piece.row, k), piece.row, k));
        } else {
            for (var member = k; member < min(k + CHUNK_REACH + 1u, piece.end); member += MEMBER_GAP) {
                if member >= piece.begin { acc = op_combine(acc, fold_one(piece.row, member)); }
            }
        }
    }
    return acc;
}

fn fold_share(piece: Piece, tile: u32, local: u32) -> op_Acc {
    let k = tile + local * SHARE_GAP;
    if UNROLLED && k >= piece.begin && k + 3u * CHUNK_GAP + CHUNK_REACH < piece.end {
        let a = load_chunk(piece.row, k);
        let b = load_chunk(piece.row, k + CHUNK_GAP);
        let c = load_chunk(piece.row, k + 2u * CHUNK_GAP);
        let d = load_chunk(piece.row, k + 3u * CHUNK_GAP);
        return join_four(
            fold_chunk(a, piece.row, k),
            fold_chunk(b, piece.row, k + CHUNK_GAP),
            fold_chunk(c, piece.row, k + 2u * CHUNK_GAP),
            fold_chunk(d, piece.row, k + 3u * CHUNK_GAP),
        );
    }
    return fold_ragged_share(piece, k);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.groups { return; }
    let piece = locate_piece(group);
    let total = fold_piece(piece, local);
    if local == 0u { write(piece.row, piece.number, total); }
}
