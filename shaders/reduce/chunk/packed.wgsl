// A chunk of adjacent scalars, loaded 16 bytes at a time.
//
// Prelude: SCALAR_BYTES, `vectors`, `decode(low, high)`, and the file for the scalar's width.

const CHUNK = max(16u / SCALAR_BYTES, 4u);
const CHUNK_IS_PACKED = true;

fn chunk_lead(row: Cursor) -> u32 { return row.inputs.x / SCALAR_BYTES % CHUNK; }
fn vector_at(row: Cursor, k: u32) -> u32 { return (row.inputs.x + k * SCALAR_BYTES) / 16u; }
