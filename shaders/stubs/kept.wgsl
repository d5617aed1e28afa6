// What a partition can ask of its count. A real shader has generated code in place of this file, with
// one read-only binding.

// The elements that all tiles keep.
fn kept_in_all() -> u32 { return 0u; }
