// The exponent of an f32, for `product.wgsl`.

const SHIFT = 23u;
const BIAS = 127;

fn top_word(x: Stored) -> u32 { return wycl_private_f32_bits(x); }
fn with_top_word(x: Stored, word: u32) -> Stored { return bitcast<f32>(word); }
