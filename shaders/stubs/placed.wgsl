// A pair's place, and the store of its element. That may instead keep the greater of two words, atomically.

fn place_in(pair: op_Value) -> u32 { return 0u; }
fn put(address: u32, pair: op_Value) {}
