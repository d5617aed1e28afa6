// Long rows: a workgroup folds one piece of one row, a tile at a time. In a tile, an invocation
// has a share of four chunks.
//
// Places count from the 16-byte boundary before the row, so that chunks are aligned wherever the
// row starts.
//
// Prelude: GROUP_SIZE, IN_ORDER, CHUNK (its elements), a chunk file, a file of shares, and `fold_piece`.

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

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.groups { return; }
    let piece = locate_piece(group);
    let total = fold_piece(piece, local);
    if local == 0u { write(piece.row, piece.number, total); }
}
