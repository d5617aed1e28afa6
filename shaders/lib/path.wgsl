// Segments are balanced along a path that visits each element of a window of the data and, after
// a segment's last element, a marker for its end. Equal tiles of that path are equal work.
//
// A kernel has a `Path` among its parameters, as `path`, and the binding `table`.

struct Path {
    // The window's first element, within all the data.
    window_start: vec2<u32>,
    // The elements and the segments of the window.
    elements: u32,
    segments: u32,
    tiles: u32,
    // Elements and markers in a tile.
    tile_len: u32,
    // The word of `table` from which it holds the first segment of each tile.
    table_start: u32,
    // 1 if the data takes several windows, so that a segment can go on from one to the next.
    is_windowed: u32,
}

fn window_start() -> wycl_u64 { return wycl_u64(wycl_params.path.window_start.x, wycl_params.path.window_start.y); }
fn window_end() -> wycl_u64 { return wycl_u64_add(window_start(), wycl_u64(wycl_params.path.elements, 0u)); }

// The offset within the window, whatever its value.
fn clipped_offset(n: u32) -> u32 {
    let offset = offset_at(n);
    let within = wycl_u64_sub(offset, window_start());
    let capped = select(min(within.lo, wycl_params.path.elements), wycl_params.path.elements, within.hi != 0u);
    return select(capped, 0u, wycl_u64_less(offset, window_start()));
}

// The place on the path of a segment's marker.
fn marker(segment: u32) -> u32 { return clipped_offset(segment + 1u) + segment; }

fn first_segment(tile: u32) -> u32 { return table[wycl_params.path.table_start + tile]; }
