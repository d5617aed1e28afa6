// Appends a note to the queue's log, which `gpu/log.rs` reads. The log starts with a word for each kind of fault, and
// then the number of its notes.

const FAULT_KINDS: u32 = 6;
const HEAD_WORDS: u32 = 16;

struct wycl_Params {
    grid: wycl_Grid,
    // The notes that the log has room for.
    capacity: u32,
    // Both in words.
    first_note: u32,
    length_at: u32,
    // For the note that ends a recorded plan, its number and how many notes it has made before. Otherwise 0.
    stamp: u32,
    earlier_notes: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> notes: array<u32>;
@group(0) @binding(3) var<storage, read> lengths: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() {
    // The first kind of fault that the call has found. The next call starts with none.
    var fault = vec2(0u);
    for (var kind = 0u; kind < FAULT_KINDS; kind++) {
        if fault.y == 0u { fault = vec2(kind, notes[kind]); }
        notes[kind] = 0u;
    }
    let count = notes[HEAD_WORDS - 1u];
    notes[HEAD_WORDS - 1u] = count + 1u;
    if count < wycl_params.capacity {
        let at = wycl_params.first_note + 4u * count;
        notes[at] = wycl_params.stamp;
        notes[at + 1u] = fault.x;
        notes[at + 2u] = fault.y;
        notes[at + 3u] = select(lengths[wycl_params.length_at], wycl_params.earlier_notes, wycl_params.stamp != 0u);
    }
}
