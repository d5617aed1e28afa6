// The searches of `lib/tally.wgsl`, between dispatches. A real shader binds them only if it follows a count.

@group(0) @binding(9) var<storage, read_write> tallies: array<u32>;
