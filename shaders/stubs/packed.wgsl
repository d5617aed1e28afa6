// The pairs between two passes of a radix sort. A real shader binds those that it uses.

@group(0) @binding(8) var<storage, read> given_packed: array<vec2<u32>>;
@group(0) @binding(9) var<storage, read_write> sorted_packed: array<vec2<u32>>;
