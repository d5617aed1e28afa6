// The offsets of a scan's segments. A real shader binds them only if it has any.

@group(0) @binding(8) var<storage, read> offsets: array<u32>;
// What `scan/offsets.wgsl` wrote.
@group(0) @binding(9) var<storage, read> table: array<u32>;
