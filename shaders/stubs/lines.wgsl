// What `lib/lines.wgsl` and its users can ask of a source. A real shader has generated code in place of this file.

// Offset `n` of the segments, as `sort/bounds.wgsl` left it. This takes one read-only binding.
fn bound(n: u32) -> u32 { return 0u; }
// An element as memory would hold it.
fn bits_of(element: op_Value) -> wycl_u64 { return wycl_u64(); }
// Whether the mask, if there is one, keeps it.
fn is_kept(element: op_Value) -> bool { return true; }
