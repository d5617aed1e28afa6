// The exponent of an f64, for `product.wgsl`.

const SHIFT = 20u;
const BIAS = 1023;

fn top_word(x: Stored) -> u32 { return x.hi; }
fn with_top_word(x: Stored, word: u32) -> Stored { return Stored(x.lo, word); }
