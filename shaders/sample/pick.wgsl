// Draws indices, given the running sums of each line's row. An invocation has one draw. It searches for the block in which
// the sum passes its mark, and then walks through that block.
//
// Uses: lib/cursor, lib/lines, lib/shares, lib/bisection, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/sampled, stubs/faults

const GROUP_SIZE: u32 = 256;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    blocks: u32,
    // The table of the results, as `address_in` takes it.
    drawn: vec3<u32>,
    // The stride of the draws among the row-major results.
    pitch: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read> running: array<vec2<u32>>;

// The line's peak and the shares of so many blocks, added up.
fn sum_before(line: Line, block: u32) -> wycl_u64 {
    let sum = running[row_start(line) + block];
    return wycl_u64(sum.x, sum.y);
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    // A line with no draws is still checked.
    let draws = wycl_params.lines.wanted;
    let item = group_of(id) * GROUP_SIZE + local;
    let line = line_at(item / max(draws, 1u));
    if is_spare(id) || !line.is_there { return; }
    let peak = sum_before(line, 0u);
    let total = wycl_u64_sub(sum_before(line, wycl_params.blocks), peak);
    if (total.lo | total.hi) == 0u { wycl_private_report_no_weight(line.number); }
    if draws == 0u { return; }

    let draw = item % draws;
    let pitch = wycl_params.pitch;
    let index = (line.number / pitch * draws + draw) * pitch + line.number % pitch;
    let mark = wycl_u64_add(peak, mark_of(index, wycl_u64_sub(total, wycl_u64(1u, 0u))));
    var span = Span(0u, wycl_params.blocks - 1u);
    while is_open(span) { span = halved(span, !wycl_u64_less(mark, sum_before(line, middle_of(span) + 1u))); }

    // Each round loads its weights together, and counts those that leave the sum at or below the mark.
    var sum = sum_before(line, span.low);
    var found = span.low * BLOCK;
    for (var round = 0u; round < DEPTH && !wycl_u64_less(mark, sum); round++) {
        let first = found;
        for (var each = 0u; each < LANES; each++) {
            sum = wycl_u64_add(sum, wycl_u64(share_at(line, first + each, peak.lo), 0u));
            found += u32(!wycl_u64_less(mark, sum));
        }
    }
    store_index(address_in(wycl_params.drawn, line, draw), min(found, wycl_params.lines.len - 1u));
}
