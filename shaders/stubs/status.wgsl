// The word in which a kernel reports an error. A real shader binds it only if it may have one.

@group(0) @binding(9) var<storage, read_write> status: array<atomic<u32>>;
