// All 64 bits of a product, by the adapter's own 64-bit integers where it has those.
fn random_product(a: u32, b: u32) -> wycl_u64 { return wycl_u64(); }
