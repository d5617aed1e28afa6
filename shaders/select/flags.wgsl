// The first pass of a selection. Elements are numbered in row-major order, and cut into tiles. A workgroup
// takes one tile, and writes a bit for each element that is kept, 32 to a word, and the count of those.
//
// A dispatch has one box of the source. A tile that an earlier box began is added to.
//
// Uses: lib/cursor, stubs/operator, stubs/source, stubs/length, stubs/ties

const GROUP_SIZE: u32 = 128;
const TILE = 32u * GROUP_SIZE;
// Elements are loaded one by one.
const RUN = 1u;
// Whether an element is kept if it starts a run of equal ones. Otherwise the source yields bools.
const FINDS_RUNS: bool = true;
// Whether sixteen loads are in flight at once.
const UNROLLS: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    // The number of the box's first element, and its elements.
    first: u32,
    len: u32,
    // The first element that gets its bit here. One before it is only there to be compared with.
    first_flagged: u32,
    // 1 if a bit is also set for the place after the last element of all, and the number of those.
    closes: u32,
    all_len: u32,
    // The first tile, and the words of `bits` and `counts` at which it has its own.
    first_tile: u32,
    bits_start: u32,
    counts_start: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> bits: array<u32>;
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;

// Bit n of an invocation's word is for its nth element. The padding spreads the words over the memory banks.
var<workgroup> held: array<u32, GROUP_SIZE + GROUP_SIZE / 32u>;
var<workgroup> count: atomic<u32>;

// 1 if element `number` is kept. Outside the box's `len` elements, the load repeats the last.
fn flag(number: u32, len: u32) -> u32 {
    let k = number - wycl_params.first;
    let at = min(k, len - 1u);
    var is_kept: bool;
    if FINDS_RUNS {
        is_kept = (number == 0u) | !ties(load(step_to(axis(ORIGIN), max(at, 1u) - 1u)), load(step_to(axis(ORIGIN), at)));
    } else {
        is_kept = is_true(load(step_to(axis(ORIGIN), at)));
    }
    return u32(is_kept & (k < len) & (number >= wycl_params.first_flagged));
}

fn four_flags(number: u32, len: u32) -> u32 {
    let front = flag(number, len) | (flag(number + GROUP_SIZE, len) << 1u);
    return front | (flag(number + 2u * GROUP_SIZE, len) << 2u) | (flag(number + 3u * GROUP_SIZE, len) << 3u);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let tile_start = (wycl_params.first_tile + group) * TILE;
    let len = live_len(axis(ORIGIN), wycl_params.len);

    // An invocation has every GROUP_SIZE-th element, so that neighbours load adjacent memory.
    var own = 0u;
    if len > 0u && tile_start < wycl_params.first + len {
        if UNROLLS {
            for (var n = 0u; n < 32u; n += 16u) {
                let number = tile_start + local + n * GROUP_SIZE;
                let front = four_flags(number, len) | (four_flags(number + 4u * GROUP_SIZE, len) << 4u);
                let back = four_flags(number + 8u * GROUP_SIZE, len) | (four_flags(number + 12u * GROUP_SIZE, len) << 4u);
                own |= (front | (back << 8u)) << n;
            }
        } else {
            for (var n = 0u; n < 32u; n++) { own |= flag(tile_start + local + n * GROUP_SIZE, len) << n; }
        }
    }
    held[local + local / 32u] = own;
    if local == 0u { atomicStore(&count, 0u); }
    workgroupBarrier();

    // Gather the bits of 32 adjacent elements.
    var word = 0u;
    for (var n = 0u; n < 32u; n++) {
        let holder = (32u * local + n) % GROUP_SIZE;
        word |= ((held[holder + holder / 32u] >> ((32u * local + n) / GROUP_SIZE)) & 1u) << n;
    }
    var closing = wycl_params.all_len;
    if HAS_LENGTH { closing = device_length(); }
    let closing_bit = closing - tile_start - 32u * local;
    if closing_bit < 32u { word |= wycl_params.closes << closing_bit; }

    let place = wycl_params.bits_start + group * GROUP_SIZE + local;
    if tile_start < wycl_params.first_flagged { word |= bits[place]; }
    bits[place] = word;
    atomicAdd(&count, countOneBits(word));
    workgroupBarrier();
    if local == 0u { counts[wycl_params.counts_start + group] = atomicLoad(&count); }
}
