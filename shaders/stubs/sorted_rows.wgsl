// What the first level of `keyed/rows.wgsl` has beside its source. A real shader has a read-only binding in place of this file.

// The place of each sorted row in the source.
var<private> tags: array<u32, 1>;
