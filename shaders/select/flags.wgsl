// The first pass of a selection. Elements are numbered in row-major order, and cut into tiles. A workgroup
// takes one tile, and writes a bit for each element that is kept, 32 to a word, and the count of those.
//
// A dispatch has one box of the source. A tile that an earlier box began is added to.
//
// Uses: lib/kept_bits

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

var<workgroup> count: atomic<u32>;

// 1 if element `number` is kept. Outside the box's `len` elements, the load repeats the last.
fn flag(number: u32, len: u32) -> u32 {
    let k = number - wycl_params.first;
    let at = min(k, len - 1u);
    return u32(is_kept(load(step_to(axis(ORIGIN), at)), at, number == 0u) & (k < len) & (number >= wycl_params.first_flagged));
}

// The flags of an invocation's eight runs, of which the first starts at element `number`. All lie in the box.
fn flags_in_runs(number: u32) -> u32 {
    const GAP = RUN * GROUP_SIZE;
    let first = number - wycl_params.first;
    var runs: array<Run, 8>;
    for (var each = 0u; each < 8u; each++) { runs[each] = load_run(step_to(axis(ORIGIN), first + each * GAP)); }
    var flags = 0u;
    for (var each_run = 0u; each_run < 8u; each_run++) {
        let bools = unpack(runs[each_run], step_to(axis(ORIGIN), first + each_run * GAP));
        for (var each = 0u; each < RUN; each++) { flags |= u32(is_true(bools[each])) << (each_run * RUN + each); }
    }
    return flags;
}

// Those of single elements, with sixteen loads in flight.
fn flags_in_sixteens(number: u32, len: u32) -> u32 {
    var flags = 0u;
    for (var n = 0u; n < 32u; n += 16u) {
        for (var each = 0u; each < 16u; each++) { flags |= flag(number + (n + each) * GROUP_SIZE, len) << (n + each); }
    }
    return flags;
}

// Either in less code, and wherever they lie.
fn flags_one_by_one(number: u32, len: u32) -> u32 {
    var flags = 0u;
    for (var n = 0u; n < 32u; n++) { flags |= flag(number + n / RUN * RUN * GROUP_SIZE + n % RUN, len) << n; }
    return flags;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let group = wycl_private_group(id);
    if group >= wycl_params.grid.groups { return; }
    let tile_start = (wycl_params.first_tile + group) * TILE;
    let len = live_len(axis(ORIGIN), wycl_params.len);

    var own = 0u;
    if len > 0u && tile_start < wycl_params.first + len {
        if RUN > 1u {
            let is_within = tile_start >= wycl_params.first && tile_start + TILE <= wycl_params.first + len;
            if is_within { own = flags_in_runs(tile_start + local * RUN); } else { own = flags_one_by_one(tile_start + local * RUN, len); }
        } else if UNROLLS {
            own = flags_in_sixteens(tile_start + local, len);
        } else {
            own = flags_one_by_one(tile_start + local, len);
        }
    }
    if local == 0u { atomicStore(&count, 0u); }
    var closing = wycl_params.all_len;
    if HAS_LENGTH { closing = device_length(); }
    var word = trade_bits(local, own, closing - tile_start, wycl_params.closes);

    let place = wycl_params.bits_start + group * GROUP_SIZE + local;
    if tile_start < wycl_params.first_flagged { word |= bits[place]; }
    bits[place] = word;
    atomicAdd(&count, countOneBits(word));
    workgroupBarrier();
    if local == 0u { counts[wycl_params.counts_start + group] = atomicLoad(&count); }
}
