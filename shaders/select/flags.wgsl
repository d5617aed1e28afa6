// The first pass of a selection. Elements are numbered in row-major order, and cut into tiles. A workgroup
// takes one tile, and writes a bit for each element that is kept, 32 to a word, and the count of those.
//
// A dispatch has one box of the source. A tile that an earlier box began is added to.
//
// Uses: lib/cursor, stubs/operator, stubs/source, stubs/length, stubs/ties

const GROUP_SIZE: u32 = 128;
const TILE = 32u * GROUP_SIZE;
// The adjacent elements that an invocation loads together: 1 or 4.
const RUN: u32 = 4;
// Whether an element is kept if it starts a run of equal ones. Otherwise the source yields bools.
const FINDS_RUNS: bool = true;
// Whether sixteen single loads are in flight at once.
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

fn load_runs(k: vec4<u32>) -> array<Run, 4> {
    let origin = axis(ORIGIN);
    return array(load_run(step_to(origin, k.x)), load_run(step_to(origin, k.y)), load_run(step_to(origin, k.z)), load_run(step_to(origin, k.w)));
}

fn flags_of_run(run: Run, k: u32) -> u32 {
    let bools = unpack(run, step_to(axis(ORIGIN), k));
    let front = u32(is_true(bools[0])) | (u32(is_true(bools[1])) << 1u);
    return front | (u32(is_true(bools[2])) << 2u) | (u32(is_true(bools[3])) << 3u);
}

fn flags_of_runs(runs: array<Run, 4>, k: vec4<u32>) -> u32 {
    let front = flags_of_run(runs[0], k.x) | (flags_of_run(runs[1], k.y) << 4u);
    return front | (flags_of_run(runs[2], k.z) << 8u) | (flags_of_run(runs[3], k.w) << 12u);
}

// The flags of an invocation's eight runs, of which the first starts at element `number`. All lie in the box.
fn flags_in_runs(number: u32) -> u32 {
    const GAP = RUN * GROUP_SIZE;
    let k = number - wycl_params.first + vec4(0u, 1u, 2u, 3u) * GAP;
    let front = load_runs(k);
    let back = load_runs(k + 4u * GAP);
    return flags_of_runs(front, k) | (flags_of_runs(back, k + 4u * GAP) << 16u);
}

// The same in less code, and wherever they lie.
fn flags_one_by_one(number: u32, len: u32) -> u32 {
    var flags = 0u;
    for (var n = 0u; n < 32u; n++) { flags |= flag(number + n / RUN * RUN * GROUP_SIZE + n % RUN, len) << n; }
    return flags;
}

// The bits of run n of an invocation's word, in their places.
fn gather_run(local: u32, n: u32) -> u32 {
    let run = 32u / RUN * local + n;
    let holder = run % GROUP_SIZE;
    return ((held[holder + holder / 32u] >> (run / GROUP_SIZE * RUN)) & ((1u << RUN) - 1u)) << (n * RUN);
}

fn gather_four(local: u32, n: u32) -> u32 {
    return gather_run(local, n) | gather_run(local, n + 1u) | gather_run(local, n + 2u) | gather_run(local, n + 3u);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let tile_start = (wycl_params.first_tile + group) * TILE;
    let len = live_len(axis(ORIGIN), wycl_params.len);

    // An invocation has every GROUP_SIZE-th run, so that neighbours load adjacent memory.
    var own = 0u;
    if len > 0u && tile_start < wycl_params.first + len {
        if RUN > 1u {
            let is_within = tile_start >= wycl_params.first && tile_start + TILE <= wycl_params.first + len;
            if is_within { own = flags_in_runs(tile_start + local * RUN); } else { own = flags_one_by_one(tile_start + local * RUN, len); }
        } else if UNROLLS {
            for (var n = 0u; n < 32u; n += 16u) {
                let number = tile_start + local + n * GROUP_SIZE;
                let front = four_flags(number, len) | (four_flags(number + 4u * GROUP_SIZE, len) << 4u);
                let back = four_flags(number + 8u * GROUP_SIZE, len) | (four_flags(number + 12u * GROUP_SIZE, len) << 4u);
                own |= (front | (back << 8u)) << n;
            }
        } else {
            own = flags_one_by_one(tile_start + local, len);
        }
    }
    held[local + local / 32u] = own;
    if local == 0u { atomicStore(&count, 0u); }
    workgroupBarrier();

    // Gather the bits of 32 adjacent elements.
    var word = 0u;
    if RUN > 1u {
        word = gather_four(local, 0u) | gather_four(local, 4u);
    } else {
        for (var n = 0u; n < 32u; n++) { word |= gather_run(local, n); }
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
