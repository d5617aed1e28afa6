// Fills each line's row with its peak and the total of each block. A team has one block.
//
// Uses: lib/cursor, lib/lines, lib/shares, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/sampled

const GROUP_SIZE: u32 = 256;
const TEAMS = GROUP_SIZE / LANES;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    blocks: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> peaks: array<u32>;
@group(0) @binding(3) var<storage, read_write> totals: array<vec2<u32>>;

// Each lane's sums of the low and the high halves of its shares, which cannot overflow.
var<workgroup> halves: array<vec2<u32>, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }

    // Neighbouring invocations read neighbouring weights, also where the lines are columns.
    let are_columns = wycl_params.lines.are_columns != 0u;
    let team = select(local / LANES, local % TEAMS, are_columns);
    let lane = select(local % LANES, local / TEAMS, are_columns);
    let item = group_of(id) * TEAMS + team;
    let faster_len = select(wycl_params.blocks, wycl_params.lines.count, are_columns);
    let slower = item / faster_len;
    let faster = item - slower * faster_len;
    let number = select(slower, faster, are_columns);
    let block = select(faster, slower, are_columns);

    let line = line_at(number);
    let peak = peaks[line.number];
    var own = vec2(0u);
    for (var each = 0u; each < DEPTH; each++) {
        let share = share_at(line, block * BLOCK + each * LANES + lane, peak);
        own += vec2(share & 0xffffu, share >> 16u);
    }
    halves[lane * TEAMS + team] = own;
    workgroupBarrier();

    if lane == 0u && number < wycl_params.lines.count && block < wycl_params.blocks {
        var all = vec2(0u);
        for (var each = 0u; each < LANES; each++) { all += halves[each * TEAMS + team]; }
        let high = all.y + (all.x >> 16u);
        totals[row_start(line) + 1u + block] = vec2((high << 16u) | (all.x & 0xffffu), high >> 16u);
        if block == 0u { totals[row_start(line)] = vec2(peak, 0u); }
    }
}
