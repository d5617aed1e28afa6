// A chunk of adjacent scalars, loaded 16 bytes at a time.
//
// Prelude: SCALAR_BYTES, `vectors`, `decode(low, high)`, and the file for the scalar's width.

alias Chunk = vec4<u32>;
const CHUNK_IS_PACKED = true;

fn chunk_lead(row: Cursor) -> u32 { return row.inputs.x / SCALAR_BYTES % CHUNK; }
// SwiftShader does not turn a division into a shift.
fn load_chunk(row: Cursor, k: u32) -> Chunk { return vectors[(row.inputs.x + k * SCALAR_BYTES) >> 4u]; }
