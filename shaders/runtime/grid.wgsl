// The first parameter of every kernel. A dispatch is a grid, because one dimension holds only
// 65,535 workgroups. Its last row may have some to spare, numbered from `groups`.
struct wycl_Grid {
    groups: u32,
    width: u32,
    // The first word of the log in which the dispatch reports its faults.
    tray: u32,
    // A zero that no compiler can know of.
    zero: u32,
}

fn wycl_private_group(id: vec3<u32>) -> u32 { return id.y * wycl_params.grid.width + id.x; }
