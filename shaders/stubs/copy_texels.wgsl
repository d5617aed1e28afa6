// What a copy of texels reads and writes. A real shader has generated code and a texture in place of
// this file. Addresses are in bytes.

alias DestinationWord = u32;

fn load(address: u32) -> f32 { return 0.0; }
fn store(address: u32, texel: f32) {}
