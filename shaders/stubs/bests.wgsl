// The arrays of `top/bests.wgsl` that only some steps have. A real shader binds those that it uses.

@group(0) @binding(8) var<storage, read> chosen: array<u32>;
@group(0) @binding(9) var<storage, read_write> candidate_keys: array<u32>;
