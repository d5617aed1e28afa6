// A chunk of four elements of any source, loaded one by one.

alias Chunk = Four;
const CHUNK_IS_PACKED = false;

fn chunk_lead(row: Cursor) -> u32 { return 0u; }
fn load_chunk(row: Cursor, k: u32) -> Four { return load_four(row, k, MEMBER_GAP); }
fn fold_chunk(chunk: Four, row: Cursor, k: u32) -> op_Acc { return fold_four(chunk, row, k, MEMBER_GAP); }
