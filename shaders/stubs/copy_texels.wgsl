// What a copy of texels reads and writes. A real shader has generated code and a texture in place of
// this file. Texels are numbered row by row, and addresses are in bytes.

alias DestinationWord = u32;

fn load(texel: u32) -> f32 { return 0.0; }
fn store(address: u32, value: f32) {}
