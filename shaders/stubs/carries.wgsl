// What a scan can ask of the memory between its passes, and of its offsets. A real shader has generated
// code in place of this file, and only the bindings that it needs. Addresses are in bytes.

@group(0) @binding(8) var<storage, read> offsets: array<u32>;
// What `scan/offsets.wgsl` wrote.
@group(0) @binding(9) var<storage, read> table: array<u32>;

fn load_carry(address: u32) -> op_Acc { return op_Acc(); }
// Whether a piece has a head is the last word of its total. It is stored to `output`.
fn load_cut(address: u32) -> u32 { return 0u; }
fn store_cut(address: u32, is_cut: u32) {}
