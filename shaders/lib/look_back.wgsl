// The look-back, by which a kernel takes one pass. A workgroup has one tile. It posts what it has found on the binding
// `board`, and reads there what earlier tiles have. A kernel has a `LookBack` among its parameters, as `look_back`.
//
// Nothing promises that another workgroup is running. So each read has only so many tries, and a workgroup that runs out
// of them works out the missing tile itself. Timing decides who computes a value, and never its bits.

// Whether an atomic load sees other workgroups' stores. HLSL and GLSL have only plain loads, which a cache may serve.
const LOADS_ARE_COHERENT: bool = true;
const NO_TILE = 0xffffffffu;

struct LookBack {
    tiles: u32,
    // The tries of a workgroup's first wait. It waits no more once it has had to help.
    patience: u32,
    // For tests. Unless this is 0, one in so many tiles posts nothing of its own.
    withheld: u32,
    // For tests. 1 if the first workgroups take the last tiles.
    goes_backwards: u32,
}

// One more than the latest tile that an invocation has waited for in vain.
var<workgroup> missing: atomic<u32>;

// NO_TILE for a workgroup that the grid has to spare.
fn tile_of(id: vec3<u32>) -> u32 {
    let group = wycl_private_group(id);
    let tile = select(group, wycl_params.look_back.tiles - 1u - group, wycl_params.look_back.goes_backwards != 0u);
    return select(NO_TILE, tile, group < wycl_params.look_back.tiles);
}

fn is_withheld(tile: u32) -> bool {
    let period = wycl_params.look_back.withheld;
    return period != 0u && tile % period == 0u;
}

// Each word says by itself whether it is valid, so no order between words is needed.
fn post(word: u32, bits: u32) {
    if LOADS_ARE_COHERENT { atomicStore(&board[word], bits); } else { atomicExchange(&board[word], bits); }
}

fn peek(word: u32) -> u32 {
    if LOADS_ARE_COHERENT { return atomicLoad(&board[word]); } else { return atomicOr(&board[word], 0u); }
}

// A barrier must lie between this and `miss`.
fn forget_misses(local: u32) { if local == 0u { atomicStore(&missing, 0u); } }

fn miss(tile: u32) { atomicMax(&missing, tile + 1u); }

// What the workgroup must work out itself, or NO_TILE. It is a barrier too.
fn missing_tile() -> u32 { return workgroupUniformLoad(&missing) - 1u; }
