// A dispatch is a grid, because one dimension holds only 65,535 groups. Its last row may have
// groups to spare, numbered from `wycl_params.groups`.
fn wycl_private_group(id: vec3<u32>) -> u32 { return id.y * wycl_params.grid_width + id.x; }
