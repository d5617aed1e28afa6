// A user's kernel, and what reduction variables and group algorithms add to it. A real shader has
// those in place of this file, with a binding for each accessor.

// The body of a `parallel_for` over a range, and over an `nd_range`.
fn wycl_private_run_item(id: vec3<u32>) {}
fn wycl_private_run_nd_item(id: vec3<u32>, local_id: vec3<u32>, local_linear_id: u32, group_id: vec3<u32>, group_range: vec3<u32>) {}

// All invocations of a workgroup call these together, before their items and after them.
fn begin(local: u32) {}
fn end(local: u32, group: u32) {}

// The buffer that holds a range on the device, and the range's first word in it.
var<private> range_words: array<u32, 3>;
fn range_start() -> u32 { return 0u; }
