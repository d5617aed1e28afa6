// Segments are balanced along a path that visits each element of a window of the data and, after
// a segment's last element, a marker for its end. Equal tiles of that path are equal work.
//
// Prelude: `offsets`, and `table`, which after two carried accumulators holds the first segment
// of each tile.

fn offset_at(n: u32) -> wycl_u64 {
    let word = (wycl_params.offsets_start + n * wycl_params.offsets_stride) / 4u;
    let lo = offsets[word];
    if wycl_params.offsets_are_wide != 0u { return wycl_u64(lo, offsets[word + 1u]); }
    return wycl_u64(lo, (0u - (lo >> 31u)) * wycl_params.offsets_are_signed);
}

fn window_start() -> wycl_u64 { return wycl_u64(wycl_params.window.x, wycl_params.window.y); }
fn window_end() -> wycl_u64 { return wycl_u64_add(window_start(), wycl_u64(wycl_params.elements, 0u)); }

// The offset within the window, whatever its value.
fn clipped_offset(n: u32) -> u32 {
    let offset = offset_at(n);
    let within = wycl_u64_sub(offset, window_start());
    let capped = select(min(within.lo, wycl_params.elements), wycl_params.elements, within.hi != 0u);
    return select(capped, 0u, wycl_u64_less(offset, window_start()));
}

fn marker(segment: u32) -> u32 { return clipped_offset(segment + 1u) + segment; }

fn first_segment(tile: u32) -> u32 { return table[wycl_params.table_start + tile]; }
