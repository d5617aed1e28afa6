// What the kernels of `sample` are given. Addresses are in bytes.

// An element's field and its digits.
fn weight_of(element: op_Value) -> vec2<u32> { return vec2(0u); }
// A random number from 0 to `last`, for the result with this row-major `index`.
fn mark_of(index: u32, last: wycl_u64) -> wycl_u64 { return wycl_u64(); }
fn store_index(address: u32, index: u32) {}
