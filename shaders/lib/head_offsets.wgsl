// The offsets of a scan's segments, as the heads of its line. A kernel has a `Heads` among its parameters, as `heads`.
// Everywhere, `k` counts elements in the order of the scan.
//
// Uses: lib/offsets, lib/bisection, stubs/faults

struct Heads {
    // The offset that makes element 0 a head.
    window_start: vec2<u32>,
    // From one head to the next, where they are evenly spaced.
    period: u32,
    offset_count: u32,
    // 1 if the scan runs backwards, and so takes the offsets from the last.
    is_reversed: u32,
    // The elements of the line, and those of a tile.
    line_len: u32,
    tile_len: u32,
    // The word of `table` from which it holds the number of offsets before each tile.
    table_start: u32,
}

// Offset n in the order of the scan.
fn met_offset(n: u32) -> wycl_u64 {
    return offset_at(select(n, wycl_params.heads.offset_count - 1u - n, wycl_params.heads.is_reversed != 0u));
}

// One more than the element that offset n makes a head. It is 0 before the line, and stops past its end.
fn head_after(n: u32) -> u32 {
    var near = wycl_u64(wycl_params.heads.window_start.x, wycl_params.heads.window_start.y);
    var far = met_offset(n);
    if wycl_params.heads.is_reversed != 0u {
        far = near;
        near = met_offset(n);
    }
    let distance = wycl_u64_sub(far, near);
    let len = wycl_params.heads.line_len;
    return select(select(min(distance.lo, len), len, distance.hi != 0u) + 1u, 0u, wycl_u64_less(far, near));
}

// The first offset in `range` whose head is not before element k.
fn first_offset_from(k: u32, range: vec2<u32>) -> u32 {
    var span = Span(range.x, range.y);
    while is_open(span) { span = halved(span, head_after(middle_of(span)) <= k); }
    return span.low;
}
