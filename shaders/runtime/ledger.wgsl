// Passes a late error from one word of the ledger to another, or clears a word. Of two errors the
// larger stays, which is the one at the earlier position.

struct wycl_Params {
    grid: wycl_Grid,
    word: u32,
}

// Both uniforms are entries of one table, so that a dispatch chooses its words by its offsets alone.
// The parameters name the word that is written, and the constants the word that is read.
@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> ledger: array<u32>;
// A plan's own report, or a zero.
@group(0) @binding(3) var<storage, read> status: array<u32>;

@compute @workgroup_size(1)
fn wycl_main() {
    let written = wycl_params.word;
    let source = wycl_constants[1].x;
    ledger[written] = select(max(max(ledger[written], ledger[source]), status[0]), 0u, written == source);
}
