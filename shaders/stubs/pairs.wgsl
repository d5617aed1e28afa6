// How a sort reads its values and writes its results. A real shader has generated code in place of this
// file, with a binding for each function that it calls. Addresses are in bytes.

fn load_value(address: u32) -> u32 { return 0u; }
fn store_value(address: u32, value: u32) {}
// Keys that are narrower than a word are stored by atomics.
fn store_key(address: u32, bits: Bits) {}
